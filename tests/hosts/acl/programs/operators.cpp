// Calls two operator projects through aclnn and aclop, and kernels that it compiles. Each argument names a step.
#include <cstdio>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "acl/acl_rt_compile.h"
#include "aclnn/aclnn_base.h"
#include "aclnn_echo.h"
#include "aclnn_rms_norm.h"

using Shape = std::vector<int64_t>;

const char* SOURCE = R"""(#include "factor.h"
template <class T> __global__ __aicore__ void scaled(T value) { printf("scaled %d\n", int(value * FACTOR + OFFSET)); }
extern "C" __global__ __aicore__ void plain(int32_t a, int64_t b) { printf("plain %d %ld\n", a, b); }
)""";

template <class T> void* upload(const std::vector<T>& values) {
  void* memory;
  const size_t bytes = values.size() * sizeof(T);
  aclrtMalloc(&memory, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(memory, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);
  return memory;
}

template <class T> void show(const char* name, void* memory, size_t count) {
  std::vector<T> values(count);
  aclrtSynchronizeStream(nullptr);
  aclrtMemcpy(values.data(), count * sizeof(T), memory, count * sizeof(T), ACL_MEMCPY_DEVICE_TO_HOST);
  printf("%s", name);
  for (T value : values) printf(" %.9g", double(value));
  puts("");
}

aclTensor* tensor(void* memory, Shape shape, aclDataType type, int64_t offset = 0, const int64_t* strides = nullptr) {
  return aclCreateTensor(shape.data(), shape.size(), type, strides, offset, ACL_FORMAT_ND, nullptr, 0, memory);
}

void norm(const std::string& step) {
  void *x = upload<float>({9, 1, 2, 3, -4, 5, 6}), *y = upload(std::vector<float>(6));
  const int64_t strides[] = {step == "strided" ? 1 : 3, step == "strided" ? 2 : 1};
  aclTensor* input = tensor(x, {2, 3}, step == "type" ? ACL_INT32 : ACL_FLOAT, step == "overrun" ? 18 : 1, strides);
  aclTensor* gamma = step == "tiling" ? tensor(x, {2}, ACL_FLOAT) : nullptr;
  aclTensor* output = step == "null" ? nullptr : tensor(y, {2, 3}, ACL_FLOAT);
  uint64_t size;
  aclOpExecutor* executor;
  int status = aclnnRmsNormGetWorkspaceSize(input, gamma, 0.5, output, &size, &executor);  // first
  if (step == "freed") aclrtFree(x);
  if (step == "repeat") aclSetAclOpExecutorRepeatable(executor);
  for (int calls = 1 + (step == "repeat" || step == "reuse"); calls && !status; --calls) {
    status = aclnnRmsNorm(nullptr, size, executor, nullptr);  // second
  }
  printf("status %d\n", status);
  show<float>("y", y, 6);
}

void by_name(const char* name) {
  void *x = upload<float>({1, 2, 3, -4, 5, 6}), *y = upload(std::vector<float>(6));
  const int64_t shape[] = {2, 3};
  aclTensorDesc* described[] = {aclCreateTensorDesc(ACL_FLOAT, 2, shape, ACL_FORMAT_ND),
                                aclCreateTensorDesc(ACL_DT_UNDEFINED, 0, nullptr, ACL_FORMAT_UNDEFINED)};
  const size_t bytes = aclGetTensorDescSize(described[0]);
  aclDataBuffer *inputs[] = {aclCreateDataBuffer(x, bytes), aclCreateDataBuffer(nullptr, 0)};
  aclDataBuffer* output = aclCreateDataBuffer(y, bytes);
  aclopAttr* attributes = aclopCreateAttr();
  aclopSetAttrFloat(attributes, "eps", 0.5f);
  printf("status %d\n", aclopExecuteV2(name, 2, described, inputs, 1, described, &output, attributes, nullptr));
  show<float>("y", y, 6);
}

void echo(const std::string& step) {
  void *x = upload<int16_t>({1, 2, 3, 4, 5}), *y = upload(std::vector<int16_t>(5)), *seen = upload(Shape(12, -1));
  aclTensor* xs[] = {tensor(x, {2, 2}, ACL_INT16), tensor(x, {1}, ACL_INT16, 4)};
  aclTensor* ys[] = {tensor(y, {2, 2}, ACL_INT16, 1), tensor(y, {1}, ACL_INT16)};
  const int64_t sizes[] = {5, 6, -7}, bias = 100;
  uint64_t size;
  aclOpExecutor* executor;
  aclnnEchoGetWorkspaceSize(aclCreateTensorList(xs, 2), step == "biased" ? aclCreateIntArray(&bias, 1) : nullptr,
                            aclCreateIntArray(sizes, 3), 1.5, true, nullptr, tensor(seen, {12}, ACL_INT64),
                            aclCreateTensorList(ys, 2), &size, &executor);
  void* workspace;
  aclrtMalloc(&workspace, size, ACL_MEM_MALLOC_HUGE_FIRST);
  printf("status %d\n", aclnnEcho(workspace, size - (step == "skimp"), executor, nullptr));  // second
  show<int64_t>("seen", seen, 12);
  show<int16_t>("ys", y, 5);
}

void compile(const std::string& step) {
  const char *header = "#define FACTOR 3", *name = "factor.h", *lowered;
  const char* options[] = {"--npu-arch=dav-2201", step == "broken" ? "-DOFFSET=absent" : "-DOFFSET=1"};
  aclrtcProg program;
  aclrtcCreateProg(&program, SOURCE, "scale", 1, &header, &name);
  aclrtcAddNameExpr(program, "scaled<float>");
  size_t size;
  if (const int status = aclrtcCompileProg(program, 2, options)) {  // compile
    aclrtcGetCompileLogSize(program, &size);
    char log[size] = {0};
    aclrtcGetCompileLog(program, log);
    printf("status %d, log: %s", status, log);
    return;
  }
  aclrtcGetBinDataSize(program, &size);
  std::vector<char> data(size);
  aclrtcGetBinData(program, data.data());
  aclrtcGetLoweredName(program, "scaled<float>", &lowered);
  aclrtBinHandle binary;
  if (aclrtBinaryLoadFromData(data.data(), size - (step == "cut"), nullptr, &binary)) return;  // load
  aclrtFuncHandle function;
  aclrtBinaryGetFunction(binary, lowered, &function);
  float value = 2.0f;
  void* arguments[] = {&value};
  aclrtLaunchKernelWithArgsArray(function, 2, nullptr, nullptr, arguments);

  aclrtBinaryGetFunction(binary, "plain", &function);
  aclrtArgsHandle list;
  aclrtParamHandle last;
  int32_t a = -3, b[] = {8, 0};
  aclrtKernelArgsInit(function, &list);
  aclrtKernelArgsAppend(list, &a, 4, &last), aclrtKernelArgsAppend(list, b, 8, &last);
  b[0] = 9, aclrtKernelArgsParaUpdate(list, last, b, 8);
  aclrtKernelArgsFinalize(list);
  if (step == "unloaded") aclrtBinaryUnLoad(binary);
  aclrtLaunchKernelWithConfig(function, 1, nullptr, nullptr, list, nullptr);  // launch
}

int main(int, char** words) {
  aclnnInit(nullptr);
  aclrtSetDevice(0);
  for (++words; *words; words += 2) {
    const std::string route = words[0];
    if (route == "norm") norm(words[1]);
    if (route == "aclop") by_name(words[1]);
    if (route == "echo") echo(words[1]);
    if (route == "rtc") compile(words[1]);
  }
  return aclnnFinalize();
}
