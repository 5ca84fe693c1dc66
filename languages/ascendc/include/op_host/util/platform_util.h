// The chip's figures, as the vendor's operator libraries ask for them.
#pragma once
#include "../log/log.h"
#include "../tiling/platform/platform_ascendc.h"

namespace Ops::Base {

template <class Context> uint32_t GetAivCoreNum(Context*) { return fe::DavsimPlatform().vectorCores; }
template <class Context> uint32_t GetAicCoreNum(Context*) { return fe::DavsimPlatform().cubeCores; }
template <class Context> uint32_t GetUbSize(Context*) {
    uint64_t size = 0;
    platform_ascendc::PlatformAscendC().GetCoreMemSize(platform_ascendc::CoreMemType::UB, size);
    return size;
}
template <class Context> uint32_t GetUbBlockSize(Context*) { return 32; }
template <class Context> uint32_t GetVRegSize(Context*) { return 256; }
template <class Context> uint32_t GetCacheLineSize(Context*) { return 256; }
template <class Context> uint32_t GetSectorCacheLineSize(Context*) { return 128; }
// The vendor's header gives these figures of later chips on any chip.
template <class Context> uint32_t GetNddmaDcacheSize(Context*) { return 8 << 10; }
template <class Context> uint32_t GetSimtMaxDCacheSize(Context*) { return 128 << 10; }
template <class Context> uint32_t GetSimtMaxThreadNum(Context*) { return 2048; }
template <class Context> uint32_t GetWorkspaceSize(Context*) {
    return platform_ascendc::PlatformAscendC().GetLibApiWorkSpaceSize();
}

}  // namespace Ops::Base
