// Unlisted: macros
#pragma once

#ifdef __DAV_C220_CUBE__
#define SPLIT_CORE_CUBE
#else
#define SPLIT_CORE_VEC
#endif
#define ASCEND_IS_AICORE constexpr(false)
#define ASCENDC_HOST __host__
#define ASCENDC_AICORE __aicore__
#define ASCENDC_HOST_AICORE __host_aicore__
#define __WORKGROUP_LOCAL__
#define __local_mem__ __ubuf__
#define UB_ADDR __ubuf__ uint8_t*
#define ASCENDC_SHAPE(rank, ...) rank, (const uint32_t[]){__VA_ARGS__}
#define QBUF_MAX_LEN 64
#define QBUFPOOL_MAX_LEN 16
#define ONE_CORE_DUMP_SIZE (1024 * 1024)

// Checks and logs of the vendor's debug builds, and requests to its build.
#define DEBUG_CODE(...)
#define MIX_LOG(...)
#define ASCENDC_DEBUG_ASSERT(...)
#define ASCENDC_DEBUG_WARNING(...)
#define ASCENDC_CHECK_VALUE_RANGE(...)
#define ASCENDC_CHECK_TENSOR_PTR_ALIGN(...)
#define ASCENDC_CHECK_TPOSITION(...)
#define ASCENDC_REPORT_CHECK_ERROR(...)
#define ASCENDC_REPORT_NOT_SUPPORT(...)
#define ASCENDC_REPORT_OVERFLOW_MEM(...)
#define ENABLE_FEATURE_FOR_COMPILE(...)

// The modes that an operator may be built in. Each is on if the build defines its name with an underscore after it.
#define IMPL_MODE_IS(mode) constexpr(ASCENDC_EXPANDS(mode##_, #mode "_"))
#define ASCENDC_EXPANDS(macro, name) (__builtin_strcmp(DAVSIM_TEXT(macro), name) != 0)

// The framework's rarer types and formats.
// DT_UNDEFINED is left out, since the helpers that sample programs share have an enumerator of that name.
#ifndef DT_QINT8
#define DT_DUAL_SUB_INT8 14
#define DT_DUAL_SUB_UINT8 15
#define DT_QINT8 18
#define DT_QINT16 19
#define DT_QINT32 20
#define DT_QUINT8 21
#define DT_QUINT16 22
#define DT_RESOURCE 23
#define DT_STRING_REF 24
#define DT_DUAL 25
#define DT_VARIANT 26
#define DT_INT2 31
#define DT_UINT2 32
#define DT_FLOAT6_E3M2 38
#define DT_FLOAT6_E2M3 39
#define DT_MAX 42
#define FORMAT_NC1C0HWPAD 5
#define FORMAT_NHWC1C0 6
#define FORMAT_FSR_NCHW 7
#define FORMAT_FRACTAL_DECONV 8
#define FORMAT_C1HWNC0 9
#define FORMAT_FRACTAL_DECONV_TRANSPOSE 10
#define FORMAT_FRACTAL_DECONV_SP_STRIDE_TRANS 11
#define FORMAT_NC1HWC0_C04 12
#define FORMAT_CHWN 14
#define FORMAT_FRACTAL_DECONV_SP_STRIDE8_TRANS 15
#define FORMAT_NC1KHKWHWC0 17
#define FORMAT_BN_WEIGHT 18
#define FORMAT_FILTER_HWCK 19
#define FORMAT_HASHTABLE_LOOKUP_LOOKUPS 20
#define FORMAT_HASHTABLE_LOOKUP_KEYS 21
#define FORMAT_HASHTABLE_LOOKUP_VALUE 22
#define FORMAT_HASHTABLE_LOOKUP_OUTPUT 23
#define FORMAT_HASHTABLE_LOOKUP_HITS 24
#define FORMAT_C1HWNCoC0 25
#define FORMAT_MD 26
#define FORMAT_FRACTAL_ZZ 28
#define FORMAT_CN 34
#define FORMAT_NC 35
#define FORMAT_DHWNC 36
#define FORMAT_FRACTAL_Z_3D_TRANSPOSE 37
#define FORMAT_FRACTAL_ZN_LSTM 38
#define FORMAT_FRACTAL_Z_G 39
#define FORMAT_RESERVED 40
#define FORMAT_NULL 42
#define FORMAT_ND_RNN_BIAS 43
#define FORMAT_FRACTAL_ZN_RNN 44
#define FORMAT_NYUV 45
#define FORMAT_NYUV_A 46
#define FORMAT_NCL 47
#endif
