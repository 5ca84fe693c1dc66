// Which bits of the scalar program's own memory are unset, and where each byte's come from. Part of cores.c.
// frontend/ir/unset/flow.py inserts the calls, and isa/model/calls.py says what an origin is.
#pragma once

// What a variable starts as: zeros, whose unset bits the module's tables give. See frontend/ir/unset/variables.py.
char __davsim_unset[64 << 20] __attribute__((aligned(64)));

// The unset bits and the origin of a value that is being loaded, stored or returned, and those of a call's arguments.
uint8_t __davsim_bits[4096] __attribute__((aligned(64))), __davsim_passed[256][128] __attribute__((aligned(64)));
uint32_t __davsim_origin;

// For the byte at an address and those after it. An origin means nothing where no bit is unset.
struct unset { uint8_t* bits; uint32_t* origins; };

static int within(int64_t address, int64_t size, int64_t start, int64_t end) {
  return address >= start && address <= end && size >= 0 && size <= end - address;
}

static int is_variable_start(int64_t address, int64_t size) {
  return within(address, size, (int64_t)__davsim_unset, (int64_t)__davsim_unset + running->variables.bytes);
}

static struct unset unset_in(const struct area* area, int64_t offset) {
  return (struct unset){(uint8_t*)area->bits + offset, (uint32_t*)area->origins + offset};
}

// Null for constants, and for any other memory that is always set.
static inline struct unset unset_at(int64_t address, int64_t size) {
  if (within(address, size, running->stack, running->stack + running->stack_bytes))
    return unset_in(&running->stack_area, address - running->stack);
  if (within(address, size, running->writable_start, running->module_end))
    return unset_in(&running->data_area, address - running->writable_start);
  if (is_variable_start(address, size)) return unset_in(&running->variables, address - (int64_t)__davsim_unset);
  return (struct unset){0};
}

// The sizes of numbers get by without a call of the C library.
static inline void copy_small(void* to, const void* from, int64_t size) {
  if (size == 8) memcpy(to, from, 8);
  else if (size == 4) memcpy(to, from, 4);
  else if (size == 2) memcpy(to, from, 2);
  else if (size == 1) memcpy(to, from, 1);
  else memcpy(to, from, size);
}

static inline int any_unset(const uint8_t* bits, int64_t size) {
  if (size == 8) return *(const uint64_t*)bits != 0;
  if (size == 4) return *(const uint32_t*)bits != 0;
  uint8_t found = 0;
  for (int64_t i = 0; i < size; ++i) found |= bits[i];
  return found != 0;
}

// Copies the unset bits of these bytes, and returns the origin of the first, or 0 if there is none.
static inline uint32_t read_unset(int64_t address, int64_t size, uint8_t* bits) {
  const struct unset found = unset_at(address, size);
  copy_small(bits, found.bits ? found.bits : (uint8_t*)__davsim_unset, size);
  if (!any_unset(bits, size)) return 0;
  int64_t first = 0, last = size - 1;
  while (!bits[first]) ++first;
  while (!bits[last]) --last;
  return found.origins[first] | (found.origins[first] == found.origins[last] ? 0 : SEVERAL);
}

// With an origin of 0 all bits are set, whatever `bits` holds.
static inline void write_unset(int64_t address, int64_t size, const uint8_t* bits, uint32_t origin) {
  const struct unset found = unset_at(address, size);
  if (!found.bits) return;
  if (origin && any_unset(bits, size)) {
    copy_small(found.bits, bits, size);
    for (int64_t i = 0; i < size; ++i) found.origins[i] = origin;
  } else if (size <= 8) {
    copy_small(found.bits, __davsim_unset, size);
  } else {
    memset(found.bits, 0, size);
  }
}

void __davsim_read_unset(int64_t address, int64_t size) { __davsim_origin = read_unset(address, size, __davsim_bits); }

void __davsim_write_unset(int64_t address, int64_t size, uint32_t origin) {
  write_unset(address, size, __davsim_bits, origin);
}

void __davsim_copy_unset(int64_t to, int64_t from, int64_t size) {
  const struct unset target = unset_at(to, size), source = unset_at(from, size);
  if (!target.bits || !source.bits || !any_unset(source.bits, size)) {
    write_unset(to, size, NULL, 0);
    return;
  }
  memmove(target.bits, source.bits, size);
  memmove(target.origins, source.origins, size * sizeof *source.origins);
}
