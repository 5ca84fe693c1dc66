// Calls the operators of library/. Each pair of arguments is a function and a variant of the call.
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "aclnn_affine.h"
#include "aclnn_affine_v2.h"
#include "aclnnop/aclnn_scale.h"

extern "C" int aclnnBrokenGetWorkspaceSize(uint64_t*, aclOpExecutor**);
extern "C" int aclnnOnCpuGetWorkspaceSize(aclTensor*, const char*, aclTensor*, uint64_t*, aclOpExecutor**);
extern "C" int aclnnOnCpu(void*, uint64_t, aclOpExecutor*, aclrtStream);

using Shape = std::vector<int64_t>;
constexpr int64_t COUNT = 12;

// As torch describes one: its storage has one dimension.
aclTensor* tensor(void* memory, aclDataType type, Shape shape, Shape strides, int64_t offset = 0, aclFormat format = ACL_FORMAT_ND) {
  return aclCreateTensor(shape.data(), shape.size(), type, strides.data(), offset, format, &COUNT, 1, memory);
}

// 0, 1, 2 and so on, or else unwritten.
template <class T> void* allocate(bool fills = true) {
  std::vector<T> values(COUNT);
  std::iota(values.begin(), values.end(), 0);
  void* memory;
  aclrtMalloc(&memory, COUNT * sizeof(T), ACL_MEM_MALLOC_HUGE_FIRST);
  if (fills) aclrtMemcpy(memory, COUNT * sizeof(T), values.data(), COUNT * sizeof(T), ACL_MEMCPY_HOST_TO_DEVICE);
  return memory;
}

template <class T> void show(const char* name, void* memory, size_t count) {
  std::vector<T> values(count);
  aclrtMemcpy(values.data(), count * sizeof(T), memory, count * sizeof(T), ACL_MEMCPY_DEVICE_TO_HOST);  // copy: back
  printf("%s", name);
  for (T value : values) printf(" %.9g", double(value));
  puts("");
}

void call(const std::string& function, const std::string& variant) {
  void *from = allocate<float>(), *to = allocate<float>(), *shapes = allocate<int64_t>(), *workspace = nullptr;
  aclTensor *x = tensor(from, ACL_FLOAT, {2, 3}, {1, 4}, 1), *y = tensor(to, ACL_FLOAT, {2, 3}, {3, 1}, 2);
  aclTensor* seen = tensor(shapes, ACL_INT64, {3}, {1});
  if (variant == "gaps") y = tensor(to, ACL_FLOAT, {2, 3}, {6, 2});
  if (variant == "rearrange") y = tensor(to, ACL_FLOAT, {1, 3}, {3, 1});
  if (variant == "shape") y = tensor(to, ACL_FLOAT, {3, 2}, {2, 1});
  if (variant == "cast" || variant == "race") x = tensor(from = allocate<int16_t>(), ACL_INT16, {2, 3}, {3, 1});
  if (variant == "unwritten") y = tensor(to = allocate<int32_t>(false), ACL_INT32, {2, 3}, {3, 1});
  if (variant == "tail") y = tensor(to = allocate<float>(false), ACL_FLOAT, {2, 3}, {3, 1});
  if (variant == "garbage") x = tensor(allocate<float>(false), ACL_FLOAT, {2, 3}, {3, 1});
  if (variant == "padding") y = tensor(to, ACL_FLOAT, {2, 3}, {3, 1}, 7);
  if (variant == "gaps_padding") y = tensor(to, ACL_FLOAT, {2, 3}, {6, 2}, 2);
  if (variant == "beyond") y = tensor(to, ACL_FLOAT, {2, 3}, {30, 1}, 7);
  if (variant == "null") x = nullptr;
  if (variant == "empty") x = y = tensor(to, ACL_FLOAT, {0}, {1}), seen = nullptr;
  if (variant == "rank") {
    x = tensor(from, ACL_FLOAT, {1, 2, 3}, {6, 3, 1}, 0, ACL_FORMAT_NCL);
    y = tensor(to, ACL_FLOAT, {1, 2, 3}, {6, 3, 1}, 0, ACL_FORMAT_NCL);
  }
  const int64_t count = variant == "tiling" ? -2 : variant == "unwritten" || variant == "part" ? 4 : -1;
  int32_t shift = 7;
  uint64_t size = 0;
  aclOpExecutor* executor;
  int status = 0;
  auto second = aclnnAffine;
  if (function == "affine") status = aclnnAffineGetWorkspaceSize(x, 2, count, y, seen, &size, &executor);
  if (function == "v2") second = aclnnAffineV2, status = aclnnAffineV2GetWorkspaceSize(x, 2, count, 0.5, y, seen, &size, &executor);
  if (function == "scale") status = aclnnScaleGetWorkspaceSize(x, variant.c_str(), 2, count, y, seen, &size, &executor);
  if (function == "shift") second = aclnnShift, status = aclnnShiftGetWorkspaceSize(x, aclCreateScalar(&shift, ACL_INT32), y, &size, &executor);
  if (function == "broken") aclnnBrokenGetWorkspaceSize(&size, &executor);
  if (function == "on_cpu") second = aclnnOnCpu, status = aclnnOnCpuGetWorkspaceSize(x, variant.c_str(), y, &size, &executor);
  if (size) aclrtMalloc(&workspace, size, ACL_MEM_MALLOC_HUGE_FIRST);
  if (!status && function == "scale") status = aclnnScale(workspace, size, executor, nullptr);  // call: second
  else if (!status) status = second(workspace, size, executor, nullptr);
  if (variant == "race") aclrtMemset(from, 2, 0, 2);  // host: clear
  if (variant == "free") aclrtFree(workspace);  // host: free
  aclrtSynchronizeStream(nullptr);
  printf("status %d\n", status);
  show<float>("y", to, variant == "unwritten" || variant == "tail" ? 6 : COUNT);
  show<int64_t>("seen", shapes, 3);
}

int main(int count, char** arguments) {
  aclInit(nullptr), aclrtSetDevice(0);
  for (int i = 1; i + 1 < count; i += 2) call(arguments[i], arguments[i + 1]);
}
