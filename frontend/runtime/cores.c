// Runs a kernel's scalar program as one coroutine per core, and carries what it does to the engine.
// The IR pass inserts the calls to the `__davsim_` functions. Python schedules the coroutines (see native.py).
#define _GNU_SOURCE
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

// These mirror native.py and isa/model/calls.py.
enum status {
  PROCEED = 1, NEEDS_CODE, BLOCKED, POLLING, SLICE, STOPPED, FINISHED, TRAPPED, REQUEST, HELD, DELAYED, PAUSED
};
enum trap { WILD_READ, WILD_WRITE, NO_SCALAR_ACCESS, STACK_OVERFLOW, SIGNALLED, OUT_OF_MEMORY };
enum space { PLAIN, SPACE_GM, SPACE_UB };
enum form { USE = -1, GM_LOAD = 0, UB_LOAD = 2, STATUS_LOAD = 4 };  // Each store follows its load.

struct call {
  int64_t form, site, place, scalar_ops, operands, result;
  int64_t unset, unset_bits, unset_origins, result_bits, result_label, continues;
};

// A place is a site together with the place from which its function was called. Place 0 is the launch itself.
struct place { int32_t caller, site, next; };
#define BUCKETS 4096

// One launch.
struct control {
  struct call call;
  int64_t issue, engine, status_address, status_word, global_start, global_end, local_end;
  int64_t branches_left, trap, details[5];
  int64_t pausing, place_count, place_capacity;
  struct place* places;
  int32_t buckets[BUCKETS];
};

struct area { int64_t bits, origins, bytes; };  // See unset.h.

struct task {
  int64_t entry, arguments, stack, stack_bytes, module_start, module_end, writable_start, site_base, site_forms;
  int64_t plain_is_checked, block, blocks, subblock, subblocks;
  int64_t frame, caller, work, continues, variable_base;
  int64_t transferred;  // Bytes of the copy under way, which the kernel's own frames do not show.
  struct area stack_area, data_area, variables;
  ucontext_t context;
};

// Read and written by the kernel's code.
int64_t __davsim_operands[512], __davsim_work, __davsim_block, __davsim_blocks, __davsim_subblock, __davsim_subblocks;
int32_t __davsim_caller;
int64_t __davsim_continues;  // Cleared by each call into a library, and set by each instruction.

static struct control* control;
static struct task* running;
static __thread int in_kernel;
static ucontext_t scheduler;
static int64_t outcome;

static int64_t unset_bits[64], unset_origins[64];

#define LABEL_BITS 8
#define SEVERAL (1u << 31)
#include "unset.h"

#define NOTE_FRAME() (running->frame = (int64_t)__builtin_frame_address(0))
#define ENGINE_STACK_BYTES (256 << 10)

static void yield(int64_t status) {
  outcome = status;
  swapcontext(&running->context, &scheduler);
}

static _Noreturn void trap(int64_t reason, int64_t first, int64_t second) {
  control->trap = reason, control->details[0] = first, control->details[1] = second;
  for (;;) yield(TRAPPED);
}

static int32_t place_of(int32_t site) {
  struct place* places = control->places;
  site += running->site_base;
  int32_t* bucket = &control->buckets[(site + __davsim_caller * 61u) % BUCKETS];
  for (int32_t at = *bucket; at; at = places[at].next)
    if (places[at].site == site && places[at].caller == __davsim_caller) return at;
  for (int32_t at = __davsim_caller; at; at = places[at].caller)
    if (places[at].site == site) return at;  // Recursion adds no places.
  if (control->place_count >= control->place_capacity) {
    const int64_t capacity = control->place_capacity * 2 + 1024;
    places = realloc(places, sizeof *places * capacity);
    if (!places) trap(OUT_OF_MEMORY, 0, 0);
    control->places = places, control->place_capacity = capacity;
  }
  places[control->place_count] = (struct place){__davsim_caller, site, *bucket};
  return *bucket = control->place_count++;
}

void __davsim_at(int32_t site) { control->call.place = place_of(site); }

int32_t __davsim_enter(int32_t site) {
  const int32_t caller = __davsim_caller;
  control->call.place = __davsim_caller = place_of(site);
  if ((int64_t)__builtin_frame_address(0) < running->stack + ENGINE_STACK_BYTES) trap(STACK_OVERFLOW, 0, 0);
  return caller;
}

void __davsim_trap(int32_t site, int32_t reason) {
  __davsim_at(site);
  trap(reason, 0, 0);
}

void __davsim_loop(int32_t site) {
  if (--control->branches_left > 0) return;
  NOTE_FRAME();
  __davsim_at(site);
  yield(SLICE);
}

// Up to 8 bytes of the scalar program's, with their unset bits and the origin of those.
struct word { int64_t value, bits; uint32_t origin; };

// Other launches may run meanwhile, and pass their own operands through the same variables.
static __attribute__((noinline)) void pause_before_issue(void) {
  char operands[sizeof __davsim_operands], bits[sizeof unset_bits], origins[sizeof unset_origins];
  memcpy(operands, __davsim_operands, sizeof operands);
  memcpy(bits, unset_bits, sizeof bits), memcpy(origins, unset_origins, sizeof origins);
  yield(PAUSED);
  memcpy(__davsim_operands, operands, sizeof operands);
  memcpy(unset_bits, bits, sizeof bits), memcpy(unset_origins, origins, sizeof origins);
}

static struct word issue(int64_t form, int32_t site) {
  struct call* call = &control->call;
  call->form = form, call->site = site + running->site_base, call->place = place_of(site);
  call->scalar_ops = __davsim_work, call->continues = __davsim_continues;
  if (form != USE) __davsim_work = 0, __davsim_continues = 1;
  if (control->pausing && form != USE) pause_before_issue();
  int64_t status;
  while ((status = ((int64_t (*)(int64_t))control->issue)(control->engine)) == NEEDS_CODE) yield(status);
  const struct word result = {call->result, call->result_bits, call->place << LABEL_BITS | call->result_label};
  call->unset = 0;
  if (status != PROCEED) yield(status);
  return result;
}

int64_t __davsim_issue(int32_t site) {
  NOTE_FRAME();
  const struct word result = issue(((int32_t*)running->site_forms)[site], site);
  memcpy(__davsim_bits, &result.bits, sizeof result.bits), __davsim_origin = result.origin;
  return result.value;
}

// Gives the unset bits of an argument of the next instruction. The engine numbers the variables of all modules in one.
void __davsim_operand(int32_t argument, int64_t bits, uint32_t origin) {
  if (!bits) return;
  control->call.unset |= 1LL << argument, unset_bits[argument] = bits;
  unset_origins[argument] = origin % (1 << LABEL_BITS) ? origin & ~SEVERAL : origin + (running->variable_base << LABEL_BITS);
}

void __davsim_use(uint32_t origin, int32_t site, int32_t use) {
  if (!origin) return;
  __davsim_operand(0, -1, origin);
  control->call.result = use;
  issue(USE, site);
}

int64_t davsim_request(const char* service, int64_t a, int64_t b, int64_t c, int64_t d) {
  memcpy(control->details, (int64_t[]){(int64_t)service, a, b, c, d}, sizeof control->details);
  yield(REQUEST);
  return control->call.result;
}

// Accesses through pointers. Only the core's own stack and the module's data are the host's memory.

static int is_native(int64_t address, int64_t size, int writes) {
  return within(address, size, running->stack, running->stack + running->stack_bytes) ||
         within(address, size, writes ? running->writable_start : running->module_start, running->module_end) ||
         (!writes && is_variable_start(address, size));
}

static struct word access_word(int64_t address, int64_t size, int space, int writes, struct word stored, int32_t site) {
  int form = GM_LOAD;
  const int is_null = space == PLAIN && running->plain_is_checked && address < 4096;
  if (space == PLAIN && address == control->status_address) form = STATUS_LOAD, address = control->status_word;
  else if (space == SPACE_UB || (space == PLAIN && !is_null && within(address, 0, 0, control->local_end))) form = UB_LOAD;
  else if (space > SPACE_UB || (space == PLAIN && !within(address, 0, control->global_start, control->global_end))) {
    __davsim_at(site);
    trap(space > SPACE_UB ? NO_SCALAR_ACCESS : writes ? WILD_WRITE : WILD_READ, address, space);
  }
  __davsim_operands[0] = address, __davsim_operands[1] = size, __davsim_operands[2] = stored.value;
  __davsim_operand(2, stored.bits, stored.origin);
  return issue(form + writes, site);
}

static void transfer(int64_t to, int to_space, int64_t from, int from_space, int64_t size, int32_t site) {
  const int to_native = is_native(to, size, 1), from_native = is_native(from, size, 0);
  if (to_native && from_native) {
    memmove((void*)to, (void*)from, size);
    __davsim_copy_unset(to, from, size);
    return;
  }
  const int backward = to > from && to - from < size;
  for (uint64_t done = 0; done < (uint64_t)size; done += 8) {
    const int64_t part = (uint64_t)size - done < 8 ? size - done : 8, offset = backward ? size - done - part : done;
    struct word word = {0};
    running->transferred = done;
    if (from_native) {
      copy_small(&word.value, (char*)from + offset, part);
      word.origin = read_unset(from + offset, part, (uint8_t*)&word.bits);
    } else {
      word = access_word(from + offset, part, from_space, 0, word, site);
    }
    if (to_native) {
      copy_small((char*)to + offset, &word.value, part);
      write_unset(to + offset, part, (uint8_t*)&word.bits, word.origin);
    } else {
      access_word(to + offset, part, to_space, 1, word, site);
    }
  }
  running->transferred = 0;
}

void __davsim_copy(int64_t to, int32_t to_space, int64_t from, int32_t from_space, int64_t size, int32_t site) {
  NOTE_FRAME();
  transfer(to, to_space, from, from_space, size, site);
}

void __davsim_set(int64_t to, int32_t space, int8_t byte, int64_t size, int32_t site, uint32_t origin) {
  NOTE_FRAME();
  const uint64_t every_byte = 0x0101010101010101u;
  const struct word word = {every_byte * (uint8_t)byte, origin ? every_byte * __davsim_bits[0] : 0, origin};
  if (is_native(to, size, 1)) {
    memset((void*)to, byte, size);
    write_unset(to, size, NULL, 0);
    for (int64_t i = 0; word.bits && i < size; ++i) write_unset(to + i, 1, __davsim_bits, origin);
    return;
  }
  for (uint64_t done = 0; done < (uint64_t)size; done += 8)
    access_word(to + done, (uint64_t)size - done < 8 ? size - done : 8, space, 1, word, site);
}

// Returns where the kernel is to load from. A value from the device waits in the operand area.
void* __davsim_load(int64_t address, int32_t space, int64_t size, int32_t site) {
  if (is_native(address, size, 0)) {
    __davsim_read_unset(address, size);
    return (void*)address;
  }
  NOTE_FRAME();
  char value[size];
  transfer((int64_t)value, PLAIN, address, space, size, site);
  __davsim_read_unset((int64_t)value, size);
  copy_small(__davsim_operands, value, size);
  return __davsim_operands;
}

// The kernel has left the value in the operand area.
void __davsim_store(int64_t address, int32_t space, int64_t size, int32_t site, uint32_t origin) {
  if (is_native(address, size, 1)) {
    copy_small((void*)address, __davsim_operands, size);
    __davsim_write_unset(address, size, origin);
    return;
  }
  NOTE_FRAME();
  char value[size];
  copy_small(value, __davsim_operands, size);
  __davsim_write_unset((int64_t)value, size, origin);
  transfer(address, space, (int64_t)value, PLAIN, size, site);
}

// What Python calls.

static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
#define FAULT_SIGNALS (sizeof fault_signals / sizeof *fault_signals)
static struct sigaction earlier_actions[FAULT_SIGNALS];
static stack_t earlier_stack;

void davsim_end(void) {
  for (size_t i = 0; i < FAULT_SIGNALS; ++i) sigaction(fault_signals[i], &earlier_actions[i], NULL);
  sigaltstack(&earlier_stack, NULL);
}

static void on_fault(int number, siginfo_t* info, void* unused) {
  if (!in_kernel) {  // Not the kernel's doing: let it happen again, to whoever handled it before.
    davsim_end();
    raise(number);
    return;
  }
  const int overflow = number == SIGSEGV && llabs((int64_t)info->si_addr - running->stack) < (64 << 10);
  control->trap = overflow ? STACK_OVERFLOW : SIGNALLED, control->details[0] = number, outcome = TRAPPED;
  setcontext(&scheduler);
}

void davsim_begin(struct control* launch) {
  static char signal_stack[256 << 10];
  control = launch;
  control->call.operands = (int64_t)__davsim_operands;
  control->call.unset_bits = (int64_t)unset_bits, control->call.unset_origins = (int64_t)unset_origins;
  sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, &earlier_stack);
  const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  for (size_t i = 0; i < FAULT_SIGNALS; ++i) sigaction(fault_signals[i], &action, &earlier_actions[i]);
}

void davsim_release(struct control* launch) {
  free(launch->places);
  launch->places = NULL, launch->place_count = launch->place_capacity = 0;
}

static void run_kernel(void) {
  ((void (*)(int64_t))running->entry)(running->arguments);
  yield(FINISHED);
}

int64_t davsim_task_bytes(void) { return sizeof(struct task); }

void davsim_start(struct task* task) {
  getcontext(&task->context);
  task->context.uc_stack = (stack_t){.ss_sp = (void*)task->stack, .ss_size = task->arguments - task->stack};
  makecontext(&task->context, run_kernel, 0);
}

int64_t davsim_resume(struct task* task) {
  running = task, __davsim_caller = task->caller, __davsim_work = task->work, __davsim_continues = task->continues;
  __davsim_block = task->block, __davsim_blocks = task->blocks;
  __davsim_subblock = task->subblock, __davsim_subblocks = task->subblocks;
  in_kernel = 1;
  swapcontext(&scheduler, &task->context);
  in_kernel = 0;
  task->caller = __davsim_caller, task->work = __davsim_work, task->continues = __davsim_continues;
  return outcome;
}

static int note_extent(struct dl_phdr_info* module, size_t unused, void* data) {
  int64_t *extent = data, start = INT64_MAX, writable = INT64_MAX, end = 0;
  for (const ElfW(Phdr)* segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; ++segment) {
    const int64_t first = module->dlpi_addr + segment->p_vaddr;
    if (segment->p_type != PT_LOAD) continue;
    if (first < start) start = first;
    if (first < writable && segment->p_flags & PF_W) writable = first;
    end = first + segment->p_memsz;
  }
  if (extent[0] < start || extent[0] >= end) return 0;
  extent[0] = start, extent[1] = writable, extent[2] = end;
  return 1;
}

// Given an address inside a module in extent[0], gives the module's start, the start of its data, and its end.
void davsim_module_extent(int64_t* extent) { dl_iterate_phdr(note_extent, extent); }
