// The body of each aclrtlaunch_KERNEL.h. The arguments are converted to the kernel's types at the launch.
#pragma once
#include "acl/acl_base.h"
#include "davsim/values.h"

extern "C" int64_t davsim_call(const char* name, int64_t count, const int64_t* words);

#ifndef ACLRT_LAUNCH_KERNEL
#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
#endif

#define DAVSIM_LAUNCH_BY_NAME(kernel)                                                                             \
  template <class... Arguments>                                                                                   \
  uint32_t aclrtlaunch_##kernel(uint32_t blocks, aclrtStream stream, const Arguments&... arguments) {             \
    const davsim::Value values[] = {davsim::value_of(arguments)..., {}};                                          \
    const int64_t words[] = {(int64_t) #kernel, sizeof #kernel - 1, blocks, (int64_t)stream, (int64_t)values,     \
                             sizeof...(arguments)};                                                               \
    return davsim_call("launch_by_name", 6, words);                                                               \
  }
