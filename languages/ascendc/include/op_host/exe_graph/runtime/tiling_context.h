// What an operator's host functions are given. hosts/op_host/driver.cpp fills these in.
#pragma once
#include <cstring>
#include <new>

#include "../../platform/platform_info.h"
#include "tensor.h"

namespace gert {

// Where the tensors of one declared input or output lie among all. An absent optional input has none.
struct AnchorInstanceInfo {
    size_t start, count;
    size_t GetInstanceStart() const { return start; }
    size_t GetInstanceNum() const { return count; }
};

struct DavsimTensors {
    std::vector<Tensor> all;
    std::vector<AnchorInstanceInfo> declared;

    Tensor* At(size_t index) { return index < all.size() ? &all[index] : nullptr; }
    const AnchorInstanceInfo* Info(size_t index) const { return index < declared.size() ? &declared[index] : nullptr; }
    Tensor* At(size_t index, size_t item) {
        return Info(index) && item < declared[index].count ? At(declared[index].start + item) : nullptr;
    }
};

struct ComputeNodeInfo {
    const char* GetNodeName() const { return name.c_str(); }
    const char* GetNodeType() const { return name.c_str(); }
    size_t GetInputsNum() const { return inputs.all.size(); }
    size_t GetOutputsNum() const { return outputs.all.size(); }
    size_t GetIrInputsNum() const { return inputs.declared.size(); }
    size_t GetIrOutputsNum() const { return outputs.declared.size(); }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t index) const { return inputs.Info(index); }
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t index) const { return outputs.Info(index); }
    const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const { return inputs.At(index); }
    const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const { return outputs.At(index); }
    const RuntimeAttrs* GetAttrs() const { return &attrs; }

    std::string name;
    mutable DavsimTensors inputs, outputs;
    RuntimeAttrs attrs;
};

// The four ways to ask about an input: by its place among all tensors, or among the declared inputs.
#define DAVSIM_INPUT_GETTERS(Result, What, from)                                                                \
    Result GetInput##What(size_t index) const { return from(node.inputs.At(index)); }                           \
    Result GetOptionalInput##What(size_t index) const { return from(node.inputs.At(index, 0)); }                \
    Result GetRequiredInput##What(size_t index) const { return from(node.inputs.At(index, 0)); }                \
    Result GetDynamicInput##What(size_t index, size_t item) const { return from(node.inputs.At(index, item)); }

class ExtendedKernelContext {
public:
    explicit ExtendedKernelContext(ComputeNodeInfo& info) : node(info) {}
    const char* GetNodeName() const { return node.GetNodeName(); }
    const char* GetNodeType() const { return node.GetNodeType(); }
    const char* GetKernelName() const { return node.GetNodeName(); }
    const char* GetKernelType() const { return node.GetNodeType(); }
    const ComputeNodeInfo* GetComputeNodeInfo() const { return &node; }
    size_t GetComputeNodeInputNum() const { return node.GetInputsNum(); }
    size_t GetComputeNodeOutputNum() const { return node.GetOutputsNum(); }
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t index) const { return node.inputs.Info(index); }
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t index) const { return node.outputs.Info(index); }
    const RuntimeAttrs* GetAttrs() const { return node.GetAttrs(); }
    const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return node.outputs.At(index); }
    DAVSIM_INPUT_GETTERS(const CompileTimeTensorDesc*, Desc, )

protected:
    ComputeNodeInfo& node;
};

class InferShapeContext : public ExtendedKernelContext {
    static Shape* ShapeOf(Tensor* tensor) { return tensor ? &tensor->MutableOriginShape() : nullptr; }

public:
    using ExtendedKernelContext::ExtendedKernelContext;
    DAVSIM_INPUT_GETTERS(const Shape*, Shape, ShapeOf)
    DAVSIM_INPUT_GETTERS(const Tensor*, Tensor, )
    Shape* GetOutputShape(size_t index) {
        if (node.outputs.At(index)) node.outputs.At(index)->davsimUsed = true;
        return ShapeOf(node.outputs.At(index));
    }
};

class InferDataTypeContext : public ExtendedKernelContext {
    static ge::DataType TypeOf(const Tensor* tensor) { return tensor ? tensor->GetDataType() : ge::DT_UNDEFINED; }

public:
    using ExtendedKernelContext::ExtendedKernelContext;
    DAVSIM_INPUT_GETTERS(ge::DataType, DataType, TypeOf)
    ge::DataType GetOutputDataType(size_t index) const { return TypeOf(node.outputs.At(index)); }
    ge::graphStatus SetOutputDataType(size_t index, ge::DataType type) {
        if (!node.outputs.At(index)) return ge::GRAPH_FAILED;
        node.outputs.At(index)->SetDataType(type);
        return ge::GRAPH_SUCCESS;
    }
};

// Only a graph with unknown shapes needs ranges, so davsim never calls a function that takes this.
class InferShapeRangeContext : public ExtendedKernelContext {
public:
    const Range<Shape>* GetInputShapeRange(size_t index) const;
    const Range<Shape>* GetOptionalInputShapeRange(size_t index) const;
    const Range<Shape>* GetRequiredInputShapeRange(size_t index) const;
    const Range<Shape>* GetDynamicInputShapeRange(size_t index, size_t item) const;
    const TensorRange* GetInputTensorRange(size_t index) const;
    Range<Shape>* GetOutputShapeRange(size_t index);
};

// Nor does it choose formats, generate tasks or launch other operators. Their callbacks only have to be registered.
class KernelContext;
class InferFormatContext;
class OpCheckContext;
class ExeResGenerationContext;
class OpExecuteContext;
class OpExecutePrepareContext;
class OpExecuteLaunchContext;

struct Dim3 {
    Dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
    uint32_t x, y, z;
};

class TilingData {
public:
    TilingData(void* data, size_t capacity) : data_(data), capacity_(capacity) {}
    size_t GetCapacity() const { return capacity_; }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }
    void* GetData() { return data_; }
    const void* GetData() const { return data_; }
    template <class T> ge::graphStatus Append(const T& value) { return Append(&value, 1); }
    template <class T> ge::graphStatus Append(const T* values, size_t count) {
        if (size_ + count * sizeof(T) > capacity_) return ge::GRAPH_FAILED;
        std::memcpy(static_cast<char*>(data_) + size_, values, count * sizeof(T));
        size_ += count * sizeof(T);
        return ge::GRAPH_SUCCESS;
    }
    void* Expand(size_t bytes) {
        if (size_ + bytes > capacity_) return nullptr;
        size_ += bytes;
        return static_cast<char*>(data_) + size_ - bytes;
    }
    template <class T> TilingData& operator<<(const T& value) { return Append(value), *this; }

private:
    void* data_;
    size_t capacity_, size_ = 0;
};

class TilingParseContext : public ExtendedKernelContext {
public:
    TilingParseContext(ComputeNodeInfo& info, void* compileInfo) : ExtendedKernelContext(info), info_(compileInfo) {}
    const char* GetCompiledJson() const { return "{}"; }
    template <class T> T* GetCompiledInfo() { return static_cast<T*>(info_); }
    fe::PlatFormInfos* GetPlatformInfo() const { return &fe::DavsimPlatform(); }

private:
    void* info_;
};

class TilingContext : public ExtendedKernelContext {
    static const StorageShape* ShapeOf(const Tensor* tensor) { return tensor ? &tensor->GetShape() : nullptr; }
    static const Stride* NoStride(const Tensor*) { return nullptr; }
    static int64_t NoOffset(const Tensor*) { return -1; }

public:
    static constexpr size_t kMostWorkspaces = 16;

    TilingContext(ComputeNodeInfo& info, void* compileInfo, TilingData data)
        : ExtendedKernelContext(info), info_(compileInfo), data_(data) {}
    DAVSIM_INPUT_GETTERS(const StorageShape*, Shape, ShapeOf)
    DAVSIM_INPUT_GETTERS(const Tensor*, Tensor, )
    const StorageShape* GetOutputShape(size_t index) const { return ShapeOf(node.outputs.At(index)); }
    const void* GetCompileInfo() const { return info_; }
    template <class T> const T* GetCompileInfo() const { return static_cast<const T*>(info_); }
    fe::PlatFormInfos* GetPlatformInfo() const { return &fe::DavsimPlatform(); }
    // No tensor is a view.
    DAVSIM_INPUT_GETTERS(const Stride*, Stride, NoStride)
    DAVSIM_INPUT_GETTERS(int64_t, Offset, NoOffset)
    const Stride* GetOutputStride(size_t) const { return nullptr; }
    int64_t GetOutputOffset(size_t) const { return -1; }
    bool InputIsView(size_t) const { return false; }
    bool OptionalInputIsView(size_t) const { return false; }
    bool RequiredInputIsView(size_t) const { return false; }
    bool DynamicInputIsView(size_t, size_t) const { return false; }
    bool OutputIsView(size_t) const { return false; }
    // Threads are for later chips.
    ge::graphStatus SetSimtBlockDim(const Dim3& threads);
    ge::graphStatus SetSimtGridDim(const Dim3& blocks);
    int32_t GetDeterministic() const { return 0; }
    int32_t GetDeterministicLevel() const { return 0; }

    TilingData* GetRawTilingData() { return &data_; }
    template <class T> T* GetTilingData() {
        davsimStruct = __PRETTY_FUNCTION__;
        data_.SetDataSize(sizeof(T));
        return sizeof(T) <= data_.GetCapacity() ? static_cast<T*>(data_.GetData()) : nullptr;
    }
    size_t GetWorkspaceNum() const { return workspaceCount_; }
    size_t* GetWorkspaceSizes(size_t count) {
        if (count > kMostWorkspaces) return nullptr;
        workspaceCount_ = count;
        return workspaces_;
    }

#define DAVSIM_SETTING(Type, Name, field)                                      \
    ge::graphStatus Set##Name(Type value) { return field = value, ge::GRAPH_SUCCESS; } \
    Type Get##Name() const { return field; }
    DAVSIM_SETTING(uint64_t, TilingKey, key_)
    DAVSIM_SETTING(uint32_t, BlockDim, blocks_)
    DAVSIM_SETTING(uint32_t, SimdNumBlocks, blocks_)
    DAVSIM_SETTING(uint32_t, AicpuBlockDim, cpuBlocks_)
    DAVSIM_SETTING(uint32_t, AicpuNumBlocks, cpuBlocks_)
    DAVSIM_SETTING(uint32_t, DynUBufSize, localBytes_)
    DAVSIM_SETTING(uint32_t, ScheduleMode, scheduleMode_)
    DAVSIM_SETTING(uint32_t, LocalMemorySize, localBytes_)
    DAVSIM_SETTING(int32_t, TilingCond, condition_)
#undef DAVSIM_SETTING
    ge::graphStatus SetNeedAtomic(bool needed) { return atomic_ = needed, ge::GRAPH_SUCCESS; }
    bool NeedAtomic() const { return atomic_; }

    // Names the type that GetTilingData was asked for.
    const char* davsimStruct = "";

private:
    void* info_;
    TilingData data_;
    size_t workspaces_[kMostWorkspaces] = {}, workspaceCount_ = 0;
    uint64_t key_ = 0;
    uint32_t blocks_ = 0, cpuBlocks_ = 0, scheduleMode_ = 0, localBytes_ = 0;
    int32_t condition_ = 0;
    bool atomic_ = false;
};

#undef DAVSIM_INPUT_GETTERS

}  // namespace gert
