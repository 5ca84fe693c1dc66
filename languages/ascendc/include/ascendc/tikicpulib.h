// CPU debug programs
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <vector>

#include "acl/acl.h"
#include "davsim/launch.h"

#ifdef __CCE__
#include <kernel_operator.h>
#endif

namespace davsim::cpu_debug {

// The program and the device do not share memory, so each launch copies all of it there and back.
struct Shared {
    char *host, *device;
    size_t bytes;
};

inline std::vector<Shared>& Allocations() {
    static std::vector<Shared> all;
    return all;
}

inline aclrtStream Stream() {
    static aclrtStream stream = nullptr;
    if (stream == nullptr) {
        aclrtSetDevice(0);
        aclrtCreateStream(&stream);
    }
    return stream;
}

template <typename T> inline T OnDevice(T value) { return value; }
template <typename T>
inline T* OnDevice(T* pointer) {
    for (const Shared& shared : Allocations())
        if (size_t offset = (uintptr_t)pointer - (uintptr_t)shared.host; offset <= shared.bytes)
            return (T*)(shared.device + offset);
    return pointer;
}

// Lists of tensors hold the addresses of other allocations.
inline void Translate(const Shared& holder, char* Shared::*from, char* Shared::*to) {
    for (char** word = (char**)holder.host; (char*)(word + 1) <= holder.host + holder.bytes; word++)
        for (const Shared& shared : Allocations())
            if (*word == shared.*from) *word = shared.*to;
}

inline void CopyIn() {
    for (const Shared& shared : Allocations()) {
        Translate(shared, &Shared::host, &Shared::device);
        aclrtMemcpy(shared.device, shared.bytes, shared.host, shared.bytes, ACL_MEMCPY_HOST_TO_DEVICE);
    }
}

inline void CopyOut() {
    aclrtSynchronizeStream(Stream());
    for (const Shared& shared : Allocations()) {
        aclrtMemcpy(shared.host, shared.bytes, shared.device, shared.bytes, ACL_MEMCPY_DEVICE_TO_HOST);
        Translate(shared, &Shared::device, &Shared::host);
    }
}

template <typename Kernel, typename... Arguments>
inline void Call(Kernel kernel, Arguments... arguments) { kernel(OnDevice(arguments)...); }

}  // namespace davsim::cpu_debug

/// GmAlloc, GmFree, SetKernelMode, KernelMode, ICPU_RUN_KF: in `tikicpulib.h`. The cores are those that the kernel
/// declares or needs, whatever the mode
enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE };

namespace AscendC {

using ::KernelMode;
inline void SetKernelMode(KernelMode) {}

inline void* GmAlloc(size_t bytes) {
    using namespace davsim::cpu_debug;
    bytes += bytes == 0;
    Shared shared{(char*)calloc(bytes + 1, 1), nullptr, bytes};
    Stream();
    aclrtMalloc((void**)&shared.device, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    Allocations().push_back(shared);
    return shared.host;
}

inline void GmFree(void* pointer) {
    auto& all = davsim::cpu_debug::Allocations();
    for (auto shared = all.begin(); shared != all.end(); ++shared) {
        if (shared->host != pointer) continue;
        aclrtFree(shared->device);
        free(pointer);
        all.erase(shared);
        return;
    }
}

}  // namespace AscendC

#define ICPU_RUN_KF(kernel, blocks, ...)                              \
    do {                                                              \
        davsim::cpu_debug::CopyIn();                                  \
        davsim_configure(blocks, {}, davsim::cpu_debug::Stream());    \
        davsim::cpu_debug::Call(kernel, ##__VA_ARGS__);               \
        davsim::cpu_debug::CopyOut();                                 \
    } while (false)
