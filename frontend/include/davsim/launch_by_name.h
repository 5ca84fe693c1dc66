// The body of each aclrtlaunch_KERNEL.h. The arguments are converted to the kernel's types at the launch.
// hosts/cxx/stubs.py defines davsim_launch_KERNEL beside the kernel.
#pragma once
#include "acl/acl_base.h"
#include "davsim/values.h"

#ifndef ACLRT_LAUNCH_KERNEL
#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
#endif

#define DAVSIM_LAUNCH_BY_NAME(kernel)                                                                        \
  extern "C" uint32_t davsim_launch_##kernel(uint32_t, aclrtStream, const davsim::Value*, int64_t);          \
  extern "C++" template <class... Arguments>                                                                 \
  uint32_t aclrtlaunch_##kernel(uint32_t blocks, aclrtStream stream, const Arguments&... arguments) {        \
    const davsim::Value values[] = {davsim::value_of(arguments)..., {}};                                     \
    return davsim_launch_##kernel(blocks, stream, values, sizeof...(arguments));                             \
  }
