// A matmul, a mixed kernel that doubles its result on the vector cores, and a host program for the second.
#include <cstdio>
#include <pto/pto-inst.hpp>
#include <vector>

#include "acl/acl.h"
#include "runtime/rt.h"

using namespace pto;

constexpr int M = 32, K = 64, N = 48;

template <class T, int rows, int columns>
using Matrix = GlobalTensor<T, Shape<1, 1, 1, rows, columns>, pto::Stride<1, 1, 1, columns, 1>>;
template <int rows, int columns>
using Staged = Tile<TileType::Mat, half, rows, columns, BLayout::ColMajor, rows, columns, SLayout::RowMajor, 512>;

template <pipe_t from, pipe_t to> AICORE void then() {
  set_flag(from, to, EVENT_ID0);
  wait_flag(from, to, EVENT_ID0);
}

AICORE void multiply(__gm__ half* a, __gm__ half* b, __gm__ float* c) {
  Matrix<half, M, K> aGlobal(a);
  Matrix<half, K, N> bGlobal(b);
  Matrix<float, M, N> cGlobal(c);
  Staged<M, K> aStaged;
  Staged<K, N> bStaged;
  TileLeft<half, M, K> left;
  TileRight<half, K, N> right;
  TileAcc<float, M, N> product;
  TASSIGN(aStaged, 0);
  TASSIGN(bStaged, 0x8000);
  TASSIGN(left, 0);
  TASSIGN(right, 0);
  TASSIGN(product, 0);

  set_atomic_none();
  TLOAD(aStaged, aGlobal);
  TLOAD(bStaged, bGlobal);
  then<PIPE_MTE2, PIPE_MTE1>();
  TMOV(left, aStaged);
  TMOV(right, bStaged);
#ifndef FORGET_TO_WAIT
  then<PIPE_MTE1, PIPE_M>();
#endif
  TMATMUL(product, left, right);
  then<PIPE_M, PIPE_FIX>();
  TSTORE(cGlobal, product);
}

__global__ __cube__ void matmul(__gm__ half* a, __gm__ half* b, __gm__ float* c) { multiply(a, b, c); }

template <class T> __global__ AICORE void doubled(__gm__ T* a, __gm__ T* b, __gm__ float* c, uint64_t flags) {
  set_ffts_base_addr(flags);
#ifdef __DAV_C220_CUBE__
  multiply(a, b, c);
  ffts_cross_core_sync(PIPE_FIX, 1 | 2 << 4 | 3 << 8);
#else
  Matrix<float, M / 2, N> own(c + get_subblockid() * M / 2 * N);
  Tile<TileType::Vec, float, M / 2, N> tile;
  TASSIGN(tile, 0);
  set_atomic_none();
  set_mask_norm();
  set_vector_mask(-1, -1);
  wait_flag_dev(3);
  TLOAD(tile, own);
  then<PIPE_MTE2, PIPE_V>();
  TADD(tile, tile, tile);
  then<PIPE_V, PIPE_MTE3>();
  TSTORE(own, tile);
#endif
}

int main() {
  std::vector<aclFloat16> threes(K * N, aclFloatToFloat16(3));
  std::vector<float> c(M * N);
  void *in, *out;
  uint64_t flags;
  uint32_t size;
  aclrtSetDevice(0);
  rtGetC2cCtrlAddr(&flags, &size);
  aclrtMalloc(&in, 2 * K * N, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc(&out, 4 * M * N, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(in, 2 * K * N, threes.data(), 2 * K * N, ACL_MEMCPY_HOST_TO_DEVICE);
  doubled<<<1, nullptr, nullptr>>>((half*)in, (half*)in, (float*)out, flags);
  aclrtSynchronizeDevice();
  aclrtMemcpy(c.data(), 4 * M * N, out, 4 * M * N, ACL_MEMCPY_DEVICE_TO_HOST);
  printf("corners %g %g\n", c.front(), c.back());
}
