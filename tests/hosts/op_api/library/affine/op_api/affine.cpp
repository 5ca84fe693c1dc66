#include "affine.h"

#include "opdev/make_op_executor.h"
#include "opdev/op_dfx.h"

namespace l0op {
OP_TYPE_REGISTER(Affine);

const aclTensor* Affine(const aclTensor* x, float factor, int64_t count, aclTensor* seen, aclOpExecutor* executor) {
    L0_DFX(Affine, x, factor);
    aclTensor* y = executor->AllocTensor(x->GetDataType(), x->GetStorageFormat(), x->GetOriginalFormat());
    CHECK_RET(INFER_SHAPE(Affine, OP_INPUT(x), OP_OUTPUT(y), OP_ATTR(factor, count)) == ACLNN_SUCCESS, nullptr);
    const auto status = ADD_TO_LAUNCHER_LIST_AICORE(Affine, OP_INPUT(x), OP_OUTPUT(y, seen), OP_ATTR(factor, count));
    return status == ACLNN_SUCCESS ? y : nullptr;
}
}  // namespace l0op
