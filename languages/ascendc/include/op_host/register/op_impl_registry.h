// Where an operator's host functions are registered, by the operator's name.
#pragma once
#include <functional>
#include <map>
#include <set>

#include "../exe_graph/runtime/tiling_context.h"
#include "../graph/operator.h"
#include "../graph/utils/type_utils.h"

namespace gert {

using KernelStatus = ge::graphStatus;

// A tiling function that may run on the device's CPU runs on the host all the same.
enum TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

struct OpImplKernelRegistry {
    using InferShapeKernelFunc = ge::graphStatus (*)(InferShapeContext*);
    using InferShapeRangeKernelFunc = ge::graphStatus (*)(InferShapeRangeContext*);
    using InferDataTypeKernelFunc = ge::graphStatus (*)(InferDataTypeContext*);
    using TilingKernelFunc = ge::graphStatus (*)(TilingContext*);
    using TilingParseFunc = ge::graphStatus (*)(TilingParseContext*);
};

class OpImplRegisterV2 : public OpImplKernelRegistry {
    using Self = OpImplRegisterV2;

public:
    static std::map<std::string, Self>& DavsimAll() {
        static std::map<std::string, Self> all;
        return all;
    }

    Self& InferShape(InferShapeKernelFunc function) { return inferShape = function, *this; }
    Self& InferDataType(InferDataTypeKernelFunc function) { return inferType = function, *this; }
    Self& InferShapeRange(InferShapeRangeKernelFunc) { return *this; }
    Self& GenSimplifiedKey(ge::graphStatus (*)(TilingContext*, char*)) { return *this; }
    Self& InferOutDataTypeSameWithFirstInput() {
        return InferDataType([](InferDataTypeContext* context) {
            for (size_t i = 0; i < context->GetComputeNodeOutputNum(); i++) {
                context->SetOutputDataType(i, context->GetInputDataType(0));
            }
            return ge::GRAPH_SUCCESS;
        });
    }
    Self& Tiling(TilingKernelFunc function, size_t = 0) { return tiling = function, *this; }
    template <class CompileInfo> Self& TilingParse(TilingParseFunc function) {
        makeCompileInfo = []() -> void* { return new CompileInfo(); };
        return parse = function, *this;
    }
    Self& InputsDataDependency(std::initializer_list<int32_t> inputs) { return readInputs.insert(inputs), *this; }
    Self& TilingInputsDataDependency(std::initializer_list<int32_t> inputs,
                                     std::initializer_list<TilingPlacement> = {}) {
        return InputsDataDependency(inputs);
    }
    Self& HostInputs(std::initializer_list<int32_t> inputs) { return InputsDataDependency(inputs); }
    Self& OutputShapeDependOnCompute(std::initializer_list<int32_t>) { return *this; }
    Self& NullableOutputs(std::initializer_list<int32_t>) { return *this; }
    // Callbacks for a graph, and for the aclnn layer.
#define DAVSIM_NEVER_CALLED(Name) template <class... Functions> Self& Name(Functions...) { return *this; }
    DAVSIM_NEVER_CALLED(InferFormat) DAVSIM_NEVER_CALLED(CheckSupport) DAVSIM_NEVER_CALLED(OpSelectFormat)
    DAVSIM_NEVER_CALLED(CalcOpParam) DAVSIM_NEVER_CALLED(GenerateTask) DAVSIM_NEVER_CALLED(GetOpSpecificInfo)
    DAVSIM_NEVER_CALLED(OpExecuteFunc) DAVSIM_NEVER_CALLED(Op2StageExecuteFuncs)
    DAVSIM_NEVER_CALLED(ExceptionDumpParseFunc)
#undef DAVSIM_NEVER_CALLED
    // These follow the declared attributes.
    template <class T = int64_t> Self& PrivateAttr(const char* name, const T& value = {}) {
        for (const auto& known : privateAttrs) {
            if (known.first == name) return *this;
        }
        privateAttrs.emplace_back(name, Stored(value));
        return *this;
    }

    InferShapeKernelFunc inferShape = nullptr;
    InferDataTypeKernelFunc inferType = nullptr;
    TilingKernelFunc tiling = nullptr;
    TilingParseFunc parse = nullptr;
    void* (*makeCompileInfo)() = nullptr;
    std::set<int32_t> readInputs;
    std::vector<std::pair<std::string, const void*>> privateAttrs;

private:
    static const void* Stored(const char* text) { return text; }
    template <class T> static const void* Stored(const std::vector<T>& list) {
        return new ContinuousVector((new std::vector<T>(list))->data(), list.size());
    }
    template <class T> static const void* Stored(const T& number) {
        if constexpr (std::is_integral<T>::value) return new int64_t(number);
        else return new float(number);
    }
};
using OpImplRegister = OpImplRegisterV2;

}  // namespace gert

namespace optiling {
using SinkTilingFunc = std::function<ge::graphStatus(gert::TilingContext*)>;
}

#define DAVSIM_JOIN_(left, right) left##right
#define DAVSIM_JOIN(left, right) DAVSIM_JOIN_(left, right)
#define IMPL_OP(name) static auto& DAVSIM_JOIN(davsimImpl, __COUNTER__) = ::gert::OpImplRegisterV2::DavsimAll()[#name]
#define IMPL_OP_OPTILING(name) IMPL_OP(name)
#define DEVICE_IMPL_OP_OPTILING(name) IMPL_OP(name)  // The function runs on the host all the same.
#define IMPL_OP_CT(name) IMPL_OP(name)
#define IMPL_OP_INFERSHAPE(name) IMPL_OP(name)
