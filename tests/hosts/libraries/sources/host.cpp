#include "acl/acl.h"
#include "aclrtlaunch_guarded.h"
#include "aclrtlaunch_weigh.h"
#include "tiling/platform/platform_ascendc.h"

struct Pair { int32_t first, second; };

extern "C" {

void call_weigh(void* out) {
    const Pair pair = {10, 3};
    ACLRT_LAUNCH_KERNEL(weigh)(1, nullptr, out, 2, 1.5, &pair);
}
void call_guarded(void* out) { ACLRT_LAUNCH_KERNEL(guarded)(1, nullptr, out); }
int vector_cores() { return platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAiv(); }
int unmap() { return aclrtUnmapMem(nullptr); }

}
