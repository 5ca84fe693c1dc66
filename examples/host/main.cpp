// Adds two vectors, then adds the second again, with the kernel in ../add/add.cpp.
#include <cstdio>
#include <vector>

#include "acl/acl.h"

extern "C" __global__ __aicore__ void add(__gm__ float* x, __gm__ float* y, __gm__ float* z, int64_t n);

int main() {
  const int64_t n = 100000;
  const size_t bytes = n * sizeof(float);
  std::vector<float> x(n), y(n, 0.5f), z(n);
  for (int64_t i = 0; i < n; ++i) x[i] = i;

  aclInit(nullptr);
  aclrtSetDevice(0);
  aclrtStream stream;
  aclrtCreateStream(&stream);
  float *xDevice, *yDevice, *zDevice;
  aclrtMalloc((void**)&xDevice, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc((void**)&yDevice, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc((void**)&zDevice, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(xDevice, bytes, x.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);
  aclrtMemcpy(yDevice, bytes, y.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);

  add<<<8, nullptr, stream>>>(xDevice, yDevice, zDevice, n);
  add<<<4, nullptr, stream>>>(zDevice, yDevice, xDevice, n);
  aclrtSynchronizeStream(stream);
  aclrtMemcpy(z.data(), bytes, xDevice, bytes, ACL_MEMCPY_DEVICE_TO_HOST);

  for (float* pointer : {xDevice, yDevice, zDevice}) aclrtFree(pointer);
  aclrtDestroyStream(stream);
  aclrtResetDevice(0);
  aclFinalize();

  int64_t wrong = 0;
  for (int64_t i = 0; i < n; ++i) wrong += z[i] != x[i] + 1;
  printf("%ld wrong\n", wrong);
  return wrong != 0;
}
