// An 8 x 16 by 16 x 16 product through the driver functions. The weights and the micro-op are loaded by an earlier run.
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

void* VTADeviceAlloc(void);
void VTADeviceFree(void*);
int VTADeviceRun(void*, uint32_t, uint32_t, uint32_t);
void* VTAMemAlloc(size_t, int);
void VTAMemFree(void*);
uint32_t VTAMemGetPhyAddr(void*);
void VTAMemCopyFromHost(void*, const void*, size_t);
void VTAMemCopyToHost(void*, const void*, size_t);
void VTAFlushCache(void*, uint32_t, int);
void VTAInvalidateCache(void*, uint32_t, int);

typedef struct { uint64_t low, high; } word;
enum { LOAD, STORE, GEMM, FINISH, POP_PREV = 8, POP_NEXT = 16, PUSH_PREV = 32, PUSH_NEXT = 64, RESET = 128 };
enum { UOP, WGT, INP, ACC, OUT };

static word transfer(uint64_t head, uint64_t memory, void* buffer, uint64_t element_bytes, uint64_t count) {
  return (word){head | memory << 7 | VTAMemGetPhyAddr(buffer) / element_bytes << 26, 1 | count << 16};
}

static word gemm(uint64_t flags) { return (word){GEMM | flags | 1ull << 21 | 8ull << 35 | 1ull << 49, 1 | 1 << 22}; }

static void* upload(const void* data, size_t size) {
  void* buffer = VTAMemAlloc(size, 0);
  VTAMemCopyFromHost(buffer, data, size);
  VTAFlushCache(buffer, VTAMemGetPhyAddr(buffer), size);
  return buffer;
}

static int run(void* device, const word* words, int count) {
  void* stream = upload(words, count * sizeof *words);
  const int status = VTADeviceRun(device, VTAMemGetPhyAddr(stream), count, 1000);
  VTAMemFree(stream);
  return status;
}

int main(void) {
  int8_t x[8][16], w[16][16], y[8][16] = {{0}};
  const uint32_t uop = 0;
  for (int i = 0; i < 256; ++i) x[i / 16 % 8][i % 16] = i % 7 - 3, w[i / 16][i % 16] = i % 5 - 2;
  void *device = VTADeviceAlloc(), *inputs = upload(x, sizeof x), *outputs = upload(y, sizeof y);
  const word setup[] = {transfer(LOAD, UOP, upload(&uop, 4), 4, 1),
                        transfer(LOAD | PUSH_NEXT, WGT, upload(w, sizeof w), 256, 1), {FINISH | POP_PREV, 0}};
  const word product[] = {transfer(LOAD | PUSH_NEXT, INP, inputs, 16, 8), gemm(RESET), gemm(POP_PREV | PUSH_NEXT),
                          transfer(STORE | POP_PREV | PUSH_PREV, OUT, outputs, 16, 8), {FINISH | POP_NEXT, 0}};
  int wrong = run(device, setup, 3) + run(device, product, 5);
  VTAInvalidateCache(outputs, VTAMemGetPhyAddr(outputs), sizeof y);
  VTAMemCopyToHost(y, outputs, sizeof y);
  for (int i = 0; i < 128; ++i) {
    int sum = 0;
    for (int k = 0; k < 16; ++k) sum += x[i / 16][k] * w[i % 16][k];
    wrong += y[i / 16][i % 16] != (int8_t)sum;
  }
  printf("%d wrong; a run that hangs returns %d\n", wrong, run(device, product + 4, 1));
  VTADeviceFree(device);
  return 0;
}
