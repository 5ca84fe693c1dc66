#include "aclnn_scale.h"

#include "aclnnInner_affine_v2.h"
#include "aclnn_kernels/cast.h"
#include "aclnn_kernels/common/op_error_check.h"
#include "aclnn_kernels/contiguous.h"
#include "aclnn_kernels/transdata.h"
#include "affine.h"
#include "level0/add.h"
#include "opdev/aicpu/aicpu_task.h"
#include "opdev/platform.h"

using namespace op;

namespace l0op {
const aclTensor* Sort(const aclTensor* x, aclOpExecutor* executor);
}

// Gives each row's sum of (the transpose, without its first row, with a row of zeros after it) + 1.
static const aclTensor* Rearranged(const aclTensor* x, aclOpExecutor* executor) {
    const auto array = [&](FVector<int64_t> items) { return executor->AllocIntArray(items.data(), items.size()); };
    x = l0op::Slice(l0op::Transpose(x, array({1, 0}), executor), array({1, 0}), array({-1, -1}), executor);
    x = l0op::Pad(x, executor->ConvertToTensor(array({0, 1, 0, 0}), DataType::DT_INT32), executor);
    x = l0op::Add(x, executor->ConvertToTensor(executor->AllocScalar(1), x->GetDataType()), executor);
    return l0op::UnsqueezeNd(l0op::ReduceSumOp(x, array({-1}), false, executor), int64_t(0), executor);
}

aclnnStatus aclnnScaleGetWorkspaceSize(const aclTensor* x, const char* name, float factor, int64_t count, aclTensor* y,
                                       aclTensor* seen, uint64_t* size, aclOpExecutor** result) {
    L2_DFX_PHASE_1(aclnnScale, DFX_IN(x), DFX_OUT(y));
    const std::string route = name;
    OP_CHECK_MAX_DIM(x, 2, return ACLNN_ERR_PARAM_INVALID);
    CHECK_RET(GetCurrentPlatformInfo().GetSocVersion() == SocVersion::ASCEND910B, ACLNN_ERR_RUNTIME_ERROR);
    auto unique = CREATE_EXECUTOR();
    aclOpExecutor* executor = unique.get();
    if (route != "strided") x = l0op::Contiguous(x, executor);
    x = l0op::Cast(x, PromoteType(x->GetDataType(), DataType::DT_FLOAT), executor);
    if (route == "sort") x = l0op::Sort(x, executor);
    if (route == "rearrange") x = Rearranged(x, executor);
    if (route == "nz") x = l0op::TransData(x, Format::FORMAT_FRACTAL_NZ, 0, executor);
    if (route == "cpu") return ADD_TO_LAUNCHER_LIST_AICPU(Affine, OP_ATTR_NAMES(), OP_INPUT(x), OP_OUTPUT(y));
    x = l0op::Affine(x, factor, count, seen, executor);
    CHECK_RET(x != nullptr, ACLNN_ERR_INNER_NULLPTR);
    if (route == "nz") x = l0op::TransData(x, Format::FORMAT_ND, 0, executor);
    x = l0op::Cast(x, y->GetDataType(), executor);
    CHECK_RET(l0op::ViewCopy(x, y, executor) != nullptr, ACLNN_ERR_INNER_NULLPTR);
    *size = route == "skimp" ? 0 : executor->GetWorkspaceSize();
    unique.ReleaseTo(result);
    return ACLNN_SUCCESS;
}

aclnnStatus aclnnScale(void* workspace, uint64_t size, aclOpExecutor* executor, aclrtStream stream) {
    return CommonOpExecutorRun(workspace, size, executor, stream);
}

aclnnStatus aclnnShiftGetWorkspaceSize(const aclTensor* x, const aclScalar* shift, aclTensor* y, uint64_t* size,
                                       aclOpExecutor** executor) {
    return aclnnInnerAffineV2GetWorkspaceSize(x, 1, -1, shift->ToDouble(), y, nullptr, size, executor);
}

aclnnStatus aclnnShift(void* workspace, uint64_t size, aclOpExecutor* executor, aclrtStream stream) {
    return aclnnInnerAffineV2(workspace, size, executor, stream);
}
