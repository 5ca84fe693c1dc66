#pragma once
#include "opdev/op_executor.h"

namespace l0op {
const aclTensor* Affine(const aclTensor* x, float factor, int64_t count, aclTensor* seen, aclOpExecutor* executor);
}
