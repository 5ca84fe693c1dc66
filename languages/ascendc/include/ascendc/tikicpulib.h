// CPU debug programs
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <iostream>
#include <vector>

#include "acl/acl.h"
#include "davsim/launch.h"

#ifdef __CCE__
#include <kernel_operator.h>
#endif

extern "C" int64_t davsim_call(const char* name, int64_t count, const int64_t* words);

// The program and the device do not share memory, so each launch copies it there and back (hosts/acl/shared.py).
namespace davsim::cpu_debug {

inline int64_t Ask(const char* name, int64_t word = 0) { return davsim_call(name, 1, &word); }

template <typename T> inline T OnDevice(T value) { return value; }
template <typename T> inline T* OnDevice(T* pointer) { return (T*)Ask("shared_on_device", (int64_t)pointer); }

template <typename Kernel, typename... Arguments>
inline void Call(Kernel kernel, Arguments... arguments) { kernel(OnDevice(arguments)...); }

}  // namespace davsim::cpu_debug

/// GmAlloc, GmFree, SetKernelMode, KernelMode, ICPU_RUN_KF: in `tikicpulib.h`. The cores are those that the kernel
/// declares or needs, whatever the mode
enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE };

namespace AscendC {

using ::KernelMode;
inline void SetKernelMode(KernelMode) {}

inline void* GmAlloc(size_t bytes) { return (void*)davsim::cpu_debug::Ask("GmAlloc", bytes); }
inline void GmFree(void* pointer) { davsim::cpu_debug::Ask("GmFree", (int64_t)pointer); }

}  // namespace AscendC

/// ICPU_SET_TILING_KEY: the key of the launches that follow. Without it, `ICPU_RUN_KF` has the key 0
#define ICPU_SET_TILING_KEY(key) ((void)davsim::cpu_debug::Ask("set_tiling_key", (int64_t)(key)))

#define ICPU_RUN_KF(kernel, blocks, ...)                \
    do {                                                \
        davsim::cpu_debug::Ask("shared_copy_in");       \
        davsim_configure(blocks, {}, nullptr);          \
        davsim::cpu_debug::Call(kernel, ##__VA_ARGS__); \
        davsim::cpu_debug::Ask("shared_copy_out");      \
    } while (false)
