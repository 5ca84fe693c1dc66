// The log of the aclnn layer, which some shape inference borrows. Only its errors have an argument before the format.
#pragma once
#include "../log/log.h"

#undef OP_LOGD
#undef OP_LOGI
#undef OP_LOGW
#define OP_LOGD(...) DAVSIM_LOG(DLOG_DEBUG, __VA_ARGS__)
#define OP_LOGI(...) DAVSIM_LOG(DLOG_INFO, __VA_ARGS__)
#define OP_LOGW(...) DAVSIM_LOG(DLOG_WARN, __VA_ARGS__)
#define OP_CHECK(condition, log, leave) OP_CHECK_IF(!(condition), log, leave)
