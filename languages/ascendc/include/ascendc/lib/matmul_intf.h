// Matmul
#pragma once

#include "kernel_operator.h"
#include "kernel_tiling/kernel_tiling.h"
#include "../unlisted/matmul.h"

#include "matmul/config.h"
#include "matmul/helpers.h"
#include "matmul/policies.h"
#include "matmul/job.h"
#include "matmul/feeding.h"
#include "matmul/cube.h"
#include "matmul/messages.h"
#include "matmul/batches.h"
#include "matmul/batch_calls.h"
#include "matmul/object.h"

namespace matmul {
using namespace AscendC;
}

/// REGIST_MATMUL_OBJ, ASCENDC_CUBE_ONLY: the cube core serves its vector cores' calls, or with that macro makes its own
#ifdef ASCENDC_CUBE_ONLY
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) ((void)(pipe), AscendC::DavsimMatmulParts::InitAll(__VA_ARGS__))
#else
// The kernel type's key is one that no tiling has, so that any type that the kernel declares comes first.
#define REGIST_MATMUL_OBJ(...) ASCENDC_MATMUL_SESSION(ASCENDC_SESSION_NAME(__COUNTER__), __VA_ARGS__)
#define ASCENDC_SESSION_NAME(number) ASCENDC_JOINED_NAME(davsimMatmulSession, number)
#define ASCENDC_JOINED_NAME(stem, number) stem##number
#define ASCENDC_MATMUL_SESSION(session, pipe, workspace, ...)                                  \
    KERNEL_TASK_TYPE(-2, KERNEL_TYPE_MIX_AIC_1_2);                                             \
    const AscendC::DavsimMatmulParts::MatmulSession session(((void)(pipe), workspace), __VA_ARGS__); \
    if (session.served) return
#endif
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ
