#pragma once
#include "aclnn/aclnn_base.h"
#include "aclnn_util.h"

extern "C" {
// `route` says what to do around the kernel.
ACLNN_API aclnnStatus aclnnScaleGetWorkspaceSize(const aclTensor* x, const char* route, float factor, int64_t count,
                                                 aclTensor* y, aclTensor* seen, uint64_t* size, aclOpExecutor** executor);
ACLNN_API aclnnStatus aclnnScale(void* workspace, uint64_t size, aclOpExecutor* executor, aclrtStream stream);
ACLNN_API aclnnStatus aclnnShiftGetWorkspaceSize(const aclTensor* x, const aclScalar* shift, aclTensor* y, uint64_t* size,
                                                 aclOpExecutor** executor);
ACLNN_API aclnnStatus aclnnShift(void* workspace, uint64_t size, aclOpExecutor* executor, aclrtStream stream);
}
