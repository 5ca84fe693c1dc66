// The built-in operators that the vendor's aclnn_kernels headers declare. hosts/acl/operators/level0.py computes them.
#pragma once
#include "../opdev/make_op_executor.h"

// driver.cpp gives them their bodies. The names after the parameters are what it passes on.
#ifndef DAVSIM_LEVEL0
#define DAVSIM_LEVEL0(Name, parameters, ...) const aclTensor* Name parameters;
#endif

namespace l0op {

DAVSIM_LEVEL0(Contiguous, (const aclTensor* x, aclOpExecutor* executor), x)
DAVSIM_LEVEL0(ViewCopy, (const aclTensor* x, const aclTensor* y, aclOpExecutor* executor), x, y)
DAVSIM_LEVEL0(PickViewAsContiguous, (const aclTensor* x, aclOpExecutor* executor), x)
DAVSIM_LEVEL0(ReViewToOut, (const aclTensor* x, const aclTensor* y, aclOpExecutor* executor), x, y)
DAVSIM_LEVEL0(Cast, (const aclTensor* x, op::DataType type, aclOpExecutor* executor), x, type)
DAVSIM_LEVEL0(CastOnlyForConvBackward, (const aclTensor* x, op::DataType type, aclOpExecutor* executor), x, type)
DAVSIM_LEVEL0(Reshape, (const aclTensor* x, const op::Shape& shape, aclOpExecutor* executor), x, shape)
DAVSIM_LEVEL0(Reshape, (const aclTensor* x, const aclIntArray* shape, aclOpExecutor* executor), x, shape)
DAVSIM_LEVEL0(Transpose, (const aclTensor* x, const aclIntArray* axes, aclOpExecutor* executor), x, axes)
DAVSIM_LEVEL0(Slice, (const aclTensor* x, const aclIntArray* starts, const aclIntArray* sizes, aclOpExecutor* executor), x, starts, sizes)
DAVSIM_LEVEL0(Pad, (const aclTensor* x, const aclTensor* widths, aclOpExecutor* executor), x, widths)
DAVSIM_LEVEL0(ReFormat, (const aclTensor* x, const op::Format& format, aclOpExecutor* executor = nullptr), x, format)
DAVSIM_LEVEL0(TransData, (const aclTensor* x, op::Format format, int64_t groups, aclOpExecutor* executor), x, format)
DAVSIM_LEVEL0(TransDataSpecial, (const aclTensor* x, op::Format format, int64_t groups, aclOpExecutor* executor), x, format)

// Not computed.
const aclTensor* Transpose(const aclTensor* x, const aclTensor* y, const aclTensor* axes, aclOpExecutor* executor);
const aclTensor* Slice(const aclTensor* x, const aclTensor* y, const aclTensor* starts, const aclTensor* sizes, aclOpExecutor* executor);

}  // namespace l0op
