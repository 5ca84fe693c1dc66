#include "aclnn_kernels/contiguous.h"
#include "opdev/aicpu/aicpu_task.h"

extern "C" aclnnStatus aclnnOnCpuGetWorkspaceSize(const aclTensor* x, const char* fault, aclTensor* y, uint64_t* size,
                                                  aclOpExecutor** result) {
    auto unique = CREATE_EXECUTOR();
    aclOpExecutor* executor = unique.get();
    const aclTensor* absent = nullptr;
    const int64_t shifts[] = {10, 20};
    if (std::string(fault) == "other") ADD_TO_LAUNCHER_LIST_AICPU(Other, OP_ATTR_NAMES(), OP_INPUT(y));
    const auto status = ADD_TO_LAUNCHER_LIST_AICPU(RunningSum, OP_ATTR_NAMES({"fault", "factor", "shifts"}),
                                                   OP_INPUT(absent, l0op::Contiguous(x, executor)), OP_OUTPUT(y),
                                                   OP_ATTR(fault, 0.5f, executor->AllocIntArray(shifts, 2)));
    *size = executor->GetWorkspaceSize();
    unique.ReleaseTo(result);
    return status;
}

extern "C" aclnnStatus aclnnOnCpu(void* workspace, uint64_t size, aclOpExecutor* executor, aclrtStream stream) {
    return CommonOpExecutorRun(workspace, size, executor, stream);
}
