// What a kernel for the AI CPU is written against. program.py generates cpu_types.h, and leads the vendor's other names here.
#pragma once
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include <host/securec.h>
#include "base/alog_pub.h"
#include "cpu_types.h"

namespace aicpu {

enum KernelStatus : uint32_t { KERNEL_STATUS_OK, KERNEL_STATUS_PARAM_INVALID, KERNEL_STATUS_INNER_ERROR };

struct TensorShape {
    std::vector<int64_t> GetDimSizes() const { return davsimSizes; }
    int32_t GetDims() const { return davsimSizes.size(); }
    int64_t GetDimSize(int32_t axis) const { return axis >= 0 && axis < GetDims() ? davsimSizes[axis] : 0; }
    int64_t NumElements() const { return std::accumulate(davsimSizes.begin(), davsimSizes.end(), int64_t(1), std::multiplies<>()); }
    Format GetFormat() const { return davsimFormat; }
    bool GetUnknownRank() const { return false; }

    std::vector<int64_t> davsimSizes;
    Format davsimFormat;
};

struct Tensor {
    void* GetData() const { return davsimData; }
    uint64_t GetDataSize() const { return davsimBytes; }
    int64_t CalcDataSizeByShape() const { return davsimBytes; }
    DataType GetDataType() const { return davsimType; }
    std::shared_ptr<TensorShape> GetTensorShape() const { return std::make_shared<TensorShape>(davsimShape); }
    int64_t NumElements() const { return davsimShape.NumElements(); }

    void* davsimData;
    uint64_t davsimBytes;
    DataType davsimType;
    TensorShape davsimShape;
};

// A getter for another kind than the one that was given has an empty answer.
struct AttrValue {
    std::string GetString() const { return davsimText; }
    std::vector<int64_t> GetListInt() const { return davsimWholes; }
    std::vector<float> GetListFloat() const { return davsimReals; }
    std::vector<bool> GetListBool() const { return davsimTruths; }
    int64_t GetInt() const { return davsimWholes.empty() ? 0 : davsimWholes[0]; }
    float GetFloat() const { return davsimReals.empty() ? 0 : davsimReals[0]; }
    bool GetBool() const { return !davsimTruths.empty() && davsimTruths[0]; }
    DataType GetDataType() const { return DataType(GetInt()); }

    std::string davsimText;
    std::vector<int64_t> davsimWholes;
    std::vector<float> davsimReals;
    std::vector<bool> davsimTruths;
};

struct CpuKernelContext {
    std::string GetOpType() const { return davsimType; }
    uint32_t GetInputsSize() const { return davsimInputs.size(); }
    uint32_t GetOutputsSize() const { return davsimOutputs.size(); }
    Tensor* Input(uint32_t index) const { return index < GetInputsSize() ? &davsimInputs[index] : nullptr; }
    Tensor* Output(uint32_t index) const { return index < GetOutputsSize() ? &davsimOutputs[index] : nullptr; }
    AttrValue* GetAttr(const std::string& name) const { return davsimAttributes.count(name) ? &davsimAttributes[name] : nullptr; }

    std::string davsimType;
    mutable std::vector<Tensor> davsimInputs, davsimOutputs;
    mutable std::map<std::string, AttrValue> davsimAttributes;
};

class CpuKernel {
public:
    virtual ~CpuKernel() = default;
    virtual uint32_t Compute(CpuKernelContext& context) = 0;
};

bool DavsimRegister(const std::string& type, std::function<std::shared_ptr<CpuKernel>()> make);

}  // namespace aicpu

#define REGISTER_CPU_KERNEL(type, Class) \
    static const bool davsimRegistered##Class = ::aicpu::DavsimRegister(type, [] { return std::make_shared<Class>(); })

#define KERNEL_LOG_DEBUG(...) DAVSIM_LOG(DLOG_DEBUG, __VA_ARGS__)
#define KERNEL_LOG_INFO(...) DAVSIM_LOG(DLOG_INFO, __VA_ARGS__)
#define KERNEL_LOG_WARN(...) DAVSIM_LOG(DLOG_WARN, __VA_ARGS__)
#define KERNEL_LOG_ERROR(...) DAVSIM_LOG(DLOG_ERROR, __VA_ARGS__)
#define KERNEL_CHECK_FALSE(condition, result, ...) \
    if (!(condition)) {                            \
        KERNEL_LOG_ERROR(__VA_ARGS__);             \
        return result;                             \
    }
#define KERNEL_CHECK_NULLPTR(pointer, result, ...) KERNEL_CHECK_FALSE((pointer) != nullptr, result, __VA_ARGS__)
