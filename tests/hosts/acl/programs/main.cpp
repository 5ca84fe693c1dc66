// Does what each of its arguments names. Tests find a line by the comment at its end.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>

#include "acl/acl.h"
#include "aclrtlaunch_show.h"
#include "runtime/rt.h"
#include "shared.h"

void launch(const std::string& what, float* x, void* stream);
const char* arrows();

const size_t kBytes = 128 * sizeof(float);
const auto kIn = ACL_MEMCPY_HOST_TO_DEVICE, kOut = ACL_MEMCPY_DEVICE_TO_HOST;
float host[256], *x, *fresh, *pinned;
aclrtStream stream, other;
aclrtEvent start, end;
aclmdlRI model;

void query() {
  uint32_t cubes, size;
  uint64_t flags;
  int64_t vectors;
  rtGetAiCoreCount(&cubes);
  rtGetC2cCtrlAddr(&flags, &size);
  aclrtGetDeviceInfo(0, ACL_DEV_ATTR_VECTOR_CORE_NUM, &vectors);
  printf("%s %u %ld %d %g %s\n", aclrtGetSocName(), cubes, vectors, flags != 0,
         aclFloat16ToFloat(aclFloatToFloat16(1.5f)), arrows());
}

void copy_around() {
  aclrtMemset(fresh, kBytes, 0, kBytes);
  aclrtMemcpy2dAsync(fresh, 16, x + 1, 8, 4, 3, ACL_MEMCPY_DEVICE_TO_DEVICE, stream);
  aclrtMemcpyAsync(pinned, kBytes, fresh, kBytes, kOut, stream);
  aclrtSynchronizeStream(stream);
  printf("copied %g %g %g %g\n", pinned[0], pinned[1], pinned[4], pinned[8]);
}

void step(const std::string& what) {
  Big big = {{0, 0, 0, 0, 9}};
  float ms;
  if (what == "sync") printf("sync %d\n", aclrtSynchronizeStream(stream));
  else if (what == "fetch") aclrtMemcpy(host, kBytes, x, kBytes, kOut);  // fetch: copy
  else if (what == "print") printf("values %g %g\n", host[3], host[100]);
  else if (what == "query") query();
  else if (what == "copy_around") copy_around();
  else if (what == "by_name") ACLRT_LAUNCH_KERNEL(show)(1, stream, (void*)x, 4, 2, Pair{1, 2}, &big, 3, false);
  else if (what == "thread") std::thread(launch, "scale", x, stream).join();
  else if (what == "start") aclrtRecordEvent(start, stream);
  else if (what == "end") aclrtRecordEvent(end, stream), aclrtStreamWaitEvent(other, end), aclrtSynchronizeStream(other);
  else if (what == "elapsed") aclrtEventElapsedTime(&ms, start, end), printf("elapsed %f\n", ms * 1000);  // elapsed: call
  else if (what == "past") aclrtMemcpy(x + 1, kBytes, host, kBytes, kIn);  // past: copy
  else if (what == "past_pinned") aclrtMemcpy(x, kBytes, pinned + 1, kBytes, kIn);  // past_pinned: copy
  else if (what == "no_room") aclrtMemcpy(x, 4, host, 8, kIn);  // no_room: copy
  else if (what == "backwards") aclrtMemcpy(x, 8, host, 8, kOut);  // backwards: copy
  else if (what == "unwritten") aclrtMemcpy(host, kBytes, fresh, kBytes, kOut);  // unwritten: copy
  else if (what == "half_written") aclrtMemset(fresh, kBytes, 1, kBytes / 2);
  else if (what == "free") aclrtFree(x);  // free: call
  else if (what == "free_inside") aclrtFree(x + 8);  // free_inside: call
  else if (what == "free_pinned") aclrtFree(pinned);  // free_pinned: call
  else if (what == "destroy") aclrtDestroyStream(stream);  // destroy: call
  else if (what == "touch") printf("%g\n", *(volatile float*)x);
  else if (what == "wild") aclrtMemcpy(x, 8, (void*)64, 8, kIn);  // wild: copy
  else if (what == "capture") aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);
  else if (what == "fork") aclrtRecordEvent(start, stream), aclrtStreamWaitEvent(other, start), launch("scale", x, other);
  else if (what == "join") aclrtRecordEvent(end, other), aclrtStreamWaitEvent(stream, end);
  else if (what == "captured") aclmdlRICaptureEnd(stream, &model);
  else if (what == "replay") aclmdlRIExecuteAsync(model, stream);
  else if (what == "stop_on_failure") aclrtSetStreamFailureMode(stream, ACL_STOP_ON_FAILURE);
  else if (what == "abort") abort();
  else if (what == "exit") exit(3);
  else launch(what, x, stream);
}

int main(int count, char** arguments) {
  aclInit(nullptr);
  aclrtSetDevice(0);
  aclrtCreateStream(&stream), aclrtCreateStream(&other);
  aclrtCreateEvent(&start), aclrtCreateEvent(&end);
  aclrtMalloc((void**)&x, kBytes, ACL_MEM_MALLOC_HUGE_FIRST);  // x: allocation
  aclrtMalloc((void**)&fresh, kBytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMallocHost((void**)&pinned, kBytes);
  for (int i = 0; i < 256; ++i) host[i] = i;
  aclrtMemcpy(x, kBytes, host, kBytes, kIn);
  for (int i = 1; i < count; ++i) step(arguments[i]);
}
