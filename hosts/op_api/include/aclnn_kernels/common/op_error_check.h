// Checks of an aclnn function's arguments. Each logs what is wrong and then runs `leave`.
#pragma once
#include "../../opdev/op_executor.h"

const int32_t NCHW_N_DIM = 0, NCHW_C_DIM = 1, NHWC_N_DIM = 0, NHWC_C_DIM = 3;

// A statement that needs no semicolon, since some projects leave it out.
#define DAVSIM_REQUIRE(condition, leave, ...) \
    if (!(condition)) {                       \
        OP_LOGE(0, __VA_ARGS__);              \
        leave;                                \
    }
#define DAVSIM_TEXT(value) op::ToString(value).GetString()
#define DAVSIM_REQUIRE_TYPE(condition, tensor, wanted, leave) \
    DAVSIM_REQUIRE(condition, leave, "%s is %s, not %s", #tensor, DAVSIM_TEXT((tensor)->GetDataType()), DAVSIM_TEXT(wanted))
#define DAVSIM_REQUIRE_SHAPE(condition, tensor, relation, shape, leave)                                      \
    DAVSIM_REQUIRE(condition, leave, "%s has the shape %s, which %s %s", #tensor, DAVSIM_TEXT((tensor)->GetViewShape()), \
                   relation, DAVSIM_TEXT(shape))
#define DAVSIM_REQUIRE_RANK(tensor, relation, rank, leave)                                                  \
    DAVSIM_REQUIRE((tensor)->GetViewShape().GetDimNum() relation size_t(rank), leave,                       \
                   "%s has the shape %s, and its rank must be " #relation " %zu", #tensor, DAVSIM_TEXT((tensor)->GetViewShape()), size_t(rank))

inline bool IsNullptr(const void* argument, const char* name) {
    DAVSIM_REQUIRE(argument, return true, "%s is null", name)
    return false;
}

#define OP_CHECK_NULL(argument, leave) DAVSIM_REQUIRE((argument) != nullptr, leave, "%s is null", #argument)
#define OP_CHECK_COMM_INPUT(size, executor) \
    DAVSIM_REQUIRE(size && executor, return ACLNN_ERR_PARAM_NULLPTR, "a pointer for a result is null")
#define OP_CHECK_INFERSHAPE(failed, leave, ...) DAVSIM_REQUIRE(!(failed), leave, __VA_ARGS__)
#define OP_CHECK_ADD_TO_LAUNCHER_LIST_AICORE OP_CHECK_INFERSHAPE
#define OP_CHECK_TENSORLIST_SIZE_EQUAL(first, second, leave) \
    DAVSIM_REQUIRE((first)->Size() == (second)->Size(), leave, "%s and %s differ in length", #first, #second)

#define OP_CHECK_DTYPE_NOT_SUPPORT(tensor, types, leave) \
    DAVSIM_REQUIRE_TYPE(CheckType((tensor)->GetDataType(), types), tensor, types, leave)
#define OP_CHECK_DTYPE_NOT_MATCH(tensor, type, leave) DAVSIM_REQUIRE_TYPE((tensor)->GetDataType() == type, tensor, type, leave)
#define OP_CHECK_DTYPE_NOT_SAME(tensor, other, leave) OP_CHECK_DTYPE_NOT_MATCH(tensor, (other)->GetDataType(), leave)
#define OP_CHECK_RESULT_DTYPE_CAST_FAILED(from, to, leave) \
    DAVSIM_REQUIRE(op::CanCast(from, to), leave, "a result of %s cannot be stored as %s", DAVSIM_TEXT(from), DAVSIM_TEXT(to))

#define OP_CHECK_SHAPE_NOT_EQUAL_WITH_EXPECTED_SIZE(tensor, shape, leave) \
    DAVSIM_REQUIRE_SHAPE((tensor)->GetViewShape() == shape, tensor, "is not", shape, leave)
#define OP_CHECK_SHAPE_NOT_EQUAL(tensor, other, leave) \
    OP_CHECK_SHAPE_NOT_EQUAL_WITH_EXPECTED_SIZE(tensor, (other)->GetViewShape(), leave)
#define OP_CHECK_BROADCAST_WITH_SHAPE(tensor, shape, leave) \
    DAVSIM_REQUIRE_SHAPE(op::CheckBroadcastShape((tensor)->GetViewShape(), shape), tensor, "does not broadcast with", shape, leave)
#define OP_CHECK_BROADCAST(tensor, other, leave) OP_CHECK_BROADCAST_WITH_SHAPE(tensor, (other)->GetViewShape(), leave)
#define OP_CHECK_BROADCAST_AND_INFER_SHAPE(tensor, other, result, leave)                                     \
    DAVSIM_REQUIRE_SHAPE(op::BroadcastInferShape((tensor)->GetViewShape(), (other)->GetViewShape(), result), \
                         tensor, "does not broadcast with", (other)->GetViewShape(), leave)
#define OP_CHECK_WRONG_DIMENSION(tensor, rank, leave) DAVSIM_REQUIRE_RANK(tensor, ==, rank, leave)
#define OP_CHECK_MAX_DIM(tensor, rank, leave) DAVSIM_REQUIRE_RANK(tensor, <=, rank, leave)
#define OP_CHECK_MIN_DIM(tensor, rank, leave) DAVSIM_REQUIRE_RANK(tensor, >=, rank, leave)

inline bool CheckDims(const aclTensor* tensor) {
    for (const int64_t size : op::ToShapeVector(tensor->GetViewShape())) {
        DAVSIM_REQUIRE(size <= INT32_MAX, return false, "an axis of %ld is too long", size)
    }
    return true;
}

inline bool CheckReduceOutShape(const aclTensor* inferred, const aclTensor* out) {
    if (inferred->Numel() == 1 && out->Numel() == 1) return true;
    OP_CHECK_SHAPE_NOT_EQUAL(out, inferred, return false)
    return true;
}

inline bool CheckNCDimValid(const aclTensor* self, const aclTensor* out) {
    const op::Format format = self->GetStorageFormat();
    DAVSIM_REQUIRE(format == ge::FORMAT_NCHW || format == ge::FORMAT_NHWC, return false, "the format must be NCHW or NHWC")
    for (const int32_t axis : {NCHW_N_DIM, format == ge::FORMAT_NCHW ? NCHW_C_DIM : NHWC_C_DIM}) {
        DAVSIM_REQUIRE(self->GetViewShape()[axis] == out->GetViewShape()[axis], return false, "the shapes differ in axis %d", axis)
    }
    return true;
}
