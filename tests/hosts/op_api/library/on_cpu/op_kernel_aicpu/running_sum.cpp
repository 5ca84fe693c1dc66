// y = factor * (the running sum along each row of x) + that row's shift. `fault` names a way to go wrong.
#include "cpu_kernel.h"
#include "log.h"
#include "status.h"

namespace aicpu {

class RunningSum : public CpuKernel {
    uint32_t Compute(CpuKernelContext& context) override {
        const std::string fault = context.GetAttr("fault")->GetString();
        KERNEL_CHECK_FALSE(fault != "fail", KERNEL_STATUS_PARAM_INVALID, "told to %s", fault.c_str());
        KERNEL_CHECK_FALSE(!context.Input(0)->GetData(), KERNEL_STATUS_PARAM_INVALID, "the first input is left out");
        const Tensor *x = context.Input(1), *y = context.Output(0);
        const auto *reals = static_cast<float*>(x->GetData());
        const auto *wholes = static_cast<int16_t*>(x->GetData());
        auto* results = static_cast<float*>(y->GetData());
        const int64_t columns = x->GetTensorShape()->GetDimSize(1);
        float sum = 0;
        for (int64_t i = 0; i < x->NumElements() - (fault == "tail"); i++) {
            sum = (i % columns ? sum : 0) + (x->GetDataType() == DT_FLOAT ? reals[i] : wholes[i]);
            results[i] = context.GetAttr("factor")->GetFloat() * sum + context.GetAttr("shifts")->GetListInt()[i / columns];
        }
        if (fault == "overrun") results[100] = 0;
        return KERNEL_STATUS_OK;
    }
};

REGISTER_CPU_KERNEL("RunningSum", RunningSum);

}  // namespace aicpu
