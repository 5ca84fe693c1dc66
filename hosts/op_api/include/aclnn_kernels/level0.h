// The other built-in operators that davsim computes. The vendor's libraries declare them in their own `level0` headers.
#pragma once
#include "layout.h"

namespace l0op {

#define DAVSIM_BINARY(Name) DAVSIM_LEVEL0(Name, (const aclTensor* x, const aclTensor* y, aclOpExecutor* executor), x, y)
DAVSIM_BINARY(Add) DAVSIM_BINARY(Sub) DAVSIM_BINARY(Mul) DAVSIM_BINARY(Div) DAVSIM_BINARY(RealDiv)
DAVSIM_BINARY(Maximum) DAVSIM_BINARY(Minimum) DAVSIM_BINARY(TensorMove)
#undef DAVSIM_BINARY
DAVSIM_LEVEL0(Muls, (const aclTensor* x, float factor, aclOpExecutor* executor), x, factor)
DAVSIM_LEVEL0(Axpy, (const aclTensor* x, const aclTensor* y, float factor, aclOpExecutor* executor), x, y, factor)
DAVSIM_LEVEL0(ReduceSumOp, (const aclTensor* x, const aclIntArray* axes, bool keeps, aclOpExecutor* executor), x, axes, keeps)
DAVSIM_LEVEL0(Abs, (const aclTensor* x, aclOpExecutor* executor), x)
DAVSIM_LEVEL0(ZerosLike, (const aclTensor* x, aclOpExecutor* executor), x)
DAVSIM_LEVEL0(OnesLike, (const aclTensor* x, aclOpExecutor* executor), x)
DAVSIM_LEVEL0(Fill, (const aclTensor*, const aclTensor* value, const aclIntArray* shape, aclOpExecutor* executor), value, shape)
DAVSIM_LEVEL0(BroadcastTo, (const aclTensor* x, const aclIntArray* shape, aclOpExecutor* executor), x, shape)
DAVSIM_LEVEL0(Expand, (const aclTensor* x, const aclIntArray* shape, aclOpExecutor* executor), x, shape)
DAVSIM_LEVEL0(SqueezeNd, (const aclTensor* x, const aclIntArray* axes, aclOpExecutor* executor), x, axes)
DAVSIM_LEVEL0(SqueezeNd, (const aclTensor* x, int64_t axis, aclOpExecutor* executor), x, std::tuple(axis))
DAVSIM_LEVEL0(UnsqueezeNd, (const aclTensor* x, const aclIntArray* axes, aclOpExecutor* executor), x, axes)
DAVSIM_LEVEL0(UnsqueezeNd, (const aclTensor* x, int64_t axis, aclOpExecutor* executor), x, std::tuple(axis))

}  // namespace l0op
