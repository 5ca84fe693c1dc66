// An operator's definition: its inputs, outputs and attributes, and the types that it supports on each chip.
#pragma once
#include <deque>

#include "op_impl_registry.h"

namespace optiling {
using OP_CHECK_FUNC = ge::graphStatus (*)(const ge::Operator&, ge::AscendString&);
using PARAM_GENERALIZE_FUNC = ge::graphStatus (*)(const ge::Operator&, const ge::AscendString&, ge::AscendString&);
// Registers a callback for a graph, which davsim never calls.
struct OpCheckFuncHelper {
    template <class... Args> OpCheckFuncHelper(const Args&...) {}
};
}  // namespace optiling

#define FUNC_CHECK_SUPPORTED "check_supported"
#define FUNC_OP_SELECT_FORMAT "op_select_format"
#define FUNC_GET_OP_SUPPORT_INFO "get_op_support_info"
#define FUNC_GET_SPECIFIC_INFO "get_op_specific_info"

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope { ALL, TILING };
enum class FormatCheckOption { DEFAULT, STRICT };
enum class HcclServerType { AICPU, AICORE, CCU, MAX };
enum class CommentSection { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT, SECTION_MAX };
enum class ScalarType { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16, INVALID_DTYPE };

struct ScalarNum {
    double value = 0;
    ScalarNum() = default;
    template <class T> ScalarNum(T number) : value(number) {}
};
struct InitValueEntry {
    ScalarType type;
    ScalarNum number;
};
using ScalarVar = InitValueEntry;

// Settings that only concern the framework's own build and calling layers.
#define DAVSIM_ACCEPTED(Name) template <class... Args> auto& Name(Args&&...) { return *this; }

struct OpParamDef {
    OpParamDef& ParamType(Option value) { return option = value, *this; }
    OpParamDef& DataType(std::vector<ge::DataType> values) { return types = values, anyType = false, *this; }
    OpParamDef& DataTypeList(std::vector<ge::DataType> values) { return types = values, anyType = true, *this; }
    OpParamDef& Format(std::vector<ge::Format> values) { return formats = values, anyFormat = false, *this; }
    OpParamDef& FormatList(std::vector<ge::Format> values) { return formats = values, anyFormat = true, *this; }
    OpParamDef& UnknownShapeFormat(std::vector<ge::Format>) { return *this; }
    OpParamDef& UnknownShapeFormatList(std::vector<ge::Format>) { return *this; }
    OpParamDef& DataTypeForBinQuery(std::vector<ge::DataType>) { return *this; }
    OpParamDef& FormatForBinQuery(std::vector<ge::Format>) { return *this; }
    OpParamDef& ValueDepend(Option, DependScope = DependScope::ALL) {
        return readByHost = true, passedAs = passedAs.empty() ? "Array" : passedAs, *this;
    }
    OpParamDef& Scalar() { return passedAs = "Scalar", *this; }
    OpParamDef& ScalarList() { return passedAs = "ScalarList", *this; }
    OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL) {
        if (what == FollowType::ALL || what == FollowType::DTYPE) typeOf = input;
        if (what == FollowType::ALL || what == FollowType::SHAPE) shapeOf = input;
        return *this;
    }
    OpParamDef& OutputShapeDependOnCompute() { return shapeFromKernel = true, *this; }
    OpParamDef& InitValue(uint64_t value) { return initial = {static_cast<double>(value)}, *this; }
    OpParamDef& InitValue(const InitValueEntry& entry) { return initial = {entry.number.value}, *this; }
    OpParamDef& InitValue(std::initializer_list<InitValueEntry> entries) {
        return InitValue(std::vector<InitValueEntry>(entries));
    }
    OpParamDef& InitValue(const std::vector<InitValueEntry>& entries) {
        initial.clear();
        for (const InitValueEntry& entry : entries) initial.push_back(entry.number.value);
        return *this;
    }
    OpParamDef& AutoContiguous() { return views = "copied", *this; }
    OpParamDef& IgnoreContiguous() { return views = "kept", *this; }
    OpParamDef& Version(uint32_t number) { return version = number, *this; }
    DAVSIM_ACCEPTED(To) DAVSIM_ACCEPTED(Comment)

    std::string name, typeOf, shapeOf, passedAs, views;
    uint32_t version = 0;
    Option option = REQUIRED;
    std::vector<ge::DataType> types;
    std::vector<ge::Format> formats;
    std::vector<double> initial;
    bool anyType = false, anyFormat = false, readByHost = false, shapeFromKernel = false;
};

struct OpAttrDef {
    OpAttrDef& AttrType(Option value) { return option = value, *this; }
#define DAVSIM_ATTRIBUTE(Name, Type, field)                \
    OpAttrDef& Name() { return kind = #Name, *this; }      \
    OpAttrDef& Name(Type value) { return field = value, hasDefault = true, Name(); }
    DAVSIM_ATTRIBUTE(Bool, bool, integer)
    DAVSIM_ATTRIBUTE(Int, int64_t, integer)
    DAVSIM_ATTRIBUTE(Float, float, real)
    DAVSIM_ATTRIBUTE(String, const char*, text)
    DAVSIM_ATTRIBUTE(ListBool, std::vector<bool>, flags)
    DAVSIM_ATTRIBUTE(ListInt, std::vector<int64_t>, integers)
    DAVSIM_ATTRIBUTE(ListFloat, std::vector<float>, reals)
    DAVSIM_ATTRIBUTE(ListListInt, std::vector<std::vector<int64_t>>, lists)
#undef DAVSIM_ATTRIBUTE
    OpAttrDef& Version(uint32_t number) { return version = number, *this; }
    DAVSIM_ACCEPTED(Comment)

    std::string name, kind = "Int", text;
    uint32_t version = 0;
    Option option = REQUIRED;
    bool hasDefault = false;
    int64_t integer = 0;
    float real = 0;
    std::vector<bool> flags;
    std::vector<int64_t> integers;
    std::vector<float> reals;
    std::vector<std::vector<int64_t>> lists;
};

struct DavsimParams {
    OpParamDef& Input(const char* name) { return Named(davsimInputs, name); }
    OpParamDef& Output(const char* name) { return Named(davsimOutputs, name); }

    std::deque<OpParamDef> davsimInputs, davsimOutputs;

protected:
    template <class T> static T& Named(std::deque<T>& items, const char* name) {
        for (T& item : items) {
            if (item.name == name) return item;
        }
        items.emplace_back().name = name;
        return items.back();
    }
};

// Its inputs and outputs replace those of the same names, on one chip.
struct OpAICoreConfig : DavsimParams {
    OpAICoreConfig(const char* = nullptr) {}
    OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value) { return settings[key] = value, *this; }
    DAVSIM_ACCEPTED(DynamicCompileStaticFlag) DAVSIM_ACCEPTED(DynamicFormatFlag) DAVSIM_ACCEPTED(DynamicRankSupportFlag)
    DAVSIM_ACCEPTED(DynamicShapeSupportFlag) DAVSIM_ACCEPTED(NeedCheckSupportFlag) DAVSIM_ACCEPTED(PrecisionReduceFlag)

    std::map<std::string, std::string> settings;
};

struct OpAICoreDef {
    OpAICoreDef& SetTiling(gert::OpImplKernelRegistry::TilingKernelFunc function) { return tiling = function, *this; }
    OpAICoreDef& AddConfig(const char* chip, const OpAICoreConfig& config = {}) {
        return configs[chip] = config, *this;
    }
    optiling::OP_CHECK_FUNC GetCheckSupport() const { return nullptr; }
    DAVSIM_ACCEPTED(SetCheckSupport) DAVSIM_ACCEPTED(SetOpSelectFormat) DAVSIM_ACCEPTED(SetOpSupportInfo)
    DAVSIM_ACCEPTED(SetOpSpecInfo) DAVSIM_ACCEPTED(SetParamGeneralize)
    OpAICoreDef& LaunchWithZeroEleOutputTensors(bool launches) { return launchesEmpty = launches, *this; }

    bool launchesEmpty = false;
    gert::OpImplKernelRegistry::TilingKernelFunc tiling = nullptr;
    std::map<std::string, OpAICoreConfig> configs;
};

struct OpMC2Def {
    OpMC2Def& HcclGroup(const char*) { return davsimHasGroup = true, *this; }
    OpMC2Def& HcclGroup(std::vector<const char*>) { return davsimHasGroup = true, *this; }
    DAVSIM_ACCEPTED(HcclServerType)

    bool davsimHasGroup = false;
};

// A kernel for a CPU, beside the one for the AI cores.
struct OpAICPUDef {
    DAVSIM_ACCEPTED(Engine) DAVSIM_ACCEPTED(FlagPartial) DAVSIM_ACCEPTED(ComputeCost) DAVSIM_ACCEPTED(FlagAsync)
    DAVSIM_ACCEPTED(OpKernelLib) DAVSIM_ACCEPTED(KernelSo) DAVSIM_ACCEPTED(FunctionName) DAVSIM_ACCEPTED(UserDefined)
    DAVSIM_ACCEPTED(ExtendCfgInfo)
};
using OpHostCPUDef = OpAICPUDef;

class OpDef : public DavsimParams {
    using Registry = gert::OpImplKernelRegistry;

public:
    explicit OpDef(const char* name) : davsimName(name) {}
    OpAttrDef& Attr(const char* name) { return Named(davsimAttrs, name); }
    OpAICoreDef& AICore() { return davsimCore; }
    OpMC2Def& MC2() { return davsimCollective; }
    OpAICPUDef& AICPU() { return cpu_; }
    OpHostCPUDef& HostCPU() { return cpu_; }
    OpDef& SetInferShape(Registry::InferShapeKernelFunc function) { return Impl().InferShape(function), *this; }
    OpDef& SetInferDataType(Registry::InferDataTypeKernelFunc function) {
        return Impl().InferDataType(function), *this;
    }
    DAVSIM_ACCEPTED(SetInferShapeRange) DAVSIM_ACCEPTED(FormatMatchMode) DAVSIM_ACCEPTED(EnableFallBack)
    DAVSIM_ACCEPTED(Comment)

    gert::OpImplRegisterV2& Impl() const { return gert::OpImplRegisterV2::DavsimAll()[davsimName]; }

    std::string davsimName;
    std::deque<OpAttrDef> davsimAttrs;
    OpAICoreDef davsimCore;
    OpMC2Def davsimCollective;

private:
    OpAICPUDef cpu_;
};

#undef DAVSIM_ACCEPTED

// Definitions are made once the program has started, since they may use globals that are initialised after them.
struct DavsimDefinition {
    const char *name, *file;
    OpDef* (*make)();
    const char* chip;
    OpAICoreConfig (*configure)();
};
inline std::vector<DavsimDefinition>& DavsimDefinitions() {
    static std::vector<DavsimDefinition> all;
    return all;
}

}  // namespace ops

#define DAVSIM_DEFINE(...) \
    static const bool DAVSIM_JOIN(davsimDefined, __COUNTER__) = \
        (::ops::DavsimDefinitions().push_back({__VA_ARGS__}), true)
#define OP_ADD(Name, ...) DAVSIM_DEFINE(#Name, __FILE__, []() -> ::ops::OpDef* { return new Name(#Name); })
#define REGISTER_OP_AICORE_CONFIG(Name, chip, function) DAVSIM_DEFINE(#Name, __FILE__, nullptr, #chip, function)
