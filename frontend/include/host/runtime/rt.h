// The runtime's own calls, below acl. Their bodies come about as those of acl/acl_rt.h do.
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef int32_t rtError_t;
typedef void* rtStream_t;
typedef uint32_t rtMemType_t;
typedef enum tagRtMemcpyKind {
  RT_MEMCPY_HOST_TO_HOST, RT_MEMCPY_HOST_TO_DEVICE, RT_MEMCPY_DEVICE_TO_HOST, RT_MEMCPY_DEVICE_TO_DEVICE,
} rtMemcpyKind_t;

static const int32_t RT_ERROR_NONE = 0;
#define RT_STREAM_PRIORITY_DEFAULT 0
#define RT_MEMORY_DEFAULT 0u
#define RT_MEMORY_HBM 2u

#ifdef __cplusplus
extern "C" {
#endif

rtError_t rtSetDevice(int32_t deviceId);
rtError_t rtDeviceReset(int32_t deviceId);
rtError_t rtDeviceSynchronize(void);
rtError_t rtGetAiCoreCount(uint32_t* count);
rtError_t rtGetSocVersion(char* version, uint32_t maxLength);
rtError_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* length);
rtError_t rtStreamCreate(rtStream_t* stream, int32_t priority);
rtError_t rtStreamDestroy(rtStream_t stream);
rtError_t rtStreamSynchronize(rtStream_t stream);
rtError_t rtMalloc(void** devPtr, uint64_t size, rtMemType_t type, uint16_t moduleId);
rtError_t rtFree(void* devPtr);
rtError_t rtMemset(void* devPtr, uint64_t destMax, uint32_t value, uint64_t count);
rtError_t rtMemcpy(void* dst, uint64_t destMax, const void* src, uint64_t count, rtMemcpyKind_t kind);

#ifdef __cplusplus
}
#endif
