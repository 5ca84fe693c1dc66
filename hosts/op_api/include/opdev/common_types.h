// The classes behind aclnn's handles, and the functions on their types, formats and shapes.
#pragma once
#include <complex>
#include <memory>
#include <vector>

#include <host/opdev/fp16_t.h>
#include "../channel.h"
#include "log/log.h"

namespace op {

using Shape = gert::Shape;
using StorageShape = gert::StorageShape;
using StorageFormat = gert::StorageFormat;
using TensorPlacement = gert::TensorPlacement;
using Tensor = gert::Tensor;
using DataType = ge::DataType;
using Format = ge::Format;

// The second parameter is how many items the vendor's class holds without allocating.
template <class T, size_t = 8> struct FVector : std::vector<T> {
    using std::vector<T>::vector;
};
struct DavsimFlag {
    DavsimFlag(bool given = false) : value(given) {}
    operator bool() const { return value; }
    bool value;
};
// std::vector<bool> has no data().
template <size_t N> struct FVector<bool, N> : std::vector<DavsimFlag> {
    using std::vector<DavsimFlag>::vector;
    bool* data() const { return (bool*)std::vector<DavsimFlag>::data(); }
};

const uint16_t DIM_0 = 0, DIM_1 = 1, DIM_2 = 2, DIM_3 = 3, DIM_4 = 4, DIM_5 = 5, DIM_6 = 6, DIM_7 = 7, DIM_8 = 8;
constexpr uint64_t MAX_DIM_NUM = Shape::kMaxDimNum;
constexpr uint32_t kDataTypeSizeBitOffset = ge::kDataTypeSizeBitOffset;
using Strides = FVector<int64_t, MAX_DIM_NUM>;
using ShapeVector = Strides;

inline void ToShape(const int64_t* sizes, uint64_t rank, Shape& shape) {
    shape.SetScalar();
    for (uint64_t axis = 0; sizes && axis < rank; axis++) shape.AppendDim(sizes[axis]);
}
inline void ToShape(const ShapeVector& sizes, Shape& shape) { ToShape(sizes.data(), sizes.size(), shape); }
inline ShapeVector ToShapeVector(const Shape& shape) { return ShapeVector(&shape[0], &shape[0] + shape.GetDimNum()); }
inline void ToContiguousStrides(const Shape& shape, Strides& strides) {
    strides.assign(shape.GetDimNum(), 1);
    for (size_t axis = strides.size(); axis > 1; axis--) strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
}

inline size_t TypeSize(DataType type) { return ge::GetSizeByDataType(type); }
inline int64_t CalcShapeBytes(int64_t count, DataType type, bool roundsUp = false) {
    return (count * ge::DavsimBits(type) + (roundsUp ? 7 : 0)) / 8;
}
constexpr DataType ToOpDataType(aclDataType type) { return type == ACL_DT_UNDEFINED ? ge::DT_UNDEFINED : DataType(type); }
constexpr aclDataType ToAclDataType(DataType type) { return type == ge::DT_UNDEFINED ? ACL_DT_UNDEFINED : aclDataType(type); }
inline Format ToOpFormat(aclFormat format) { return format == ACL_FORMAT_UNDEFINED ? ge::FORMAT_MAX : Format(format); }
inline aclFormat ToAclFormat(Format format) { return aclFormat(format); }
inline DataType ToDataType(const std::string& name) { return ge::TypeUtils::SerialStringToDataType(name); }
inline Format ToFormat(const std::string& name) { return ge::TypeUtils::SerialStringToFormat(name); }
inline Format GetPrimaryFormat(Format format) { return Format(ge::GetPrimaryFormat(format)); }
using ge::GetFormatFromSub;
using ge::GetPrimaryFormat;
using ge::GetSubFormat;
using ge::HasC0Format;
using ge::HasSubFormat;

inline bool CheckType(DataType type, const std::initializer_list<DataType>& allowed) {
    return std::count(allowed.begin(), allowed.end(), type) != 0;
}
inline bool DavsimNameHas(DataType type, const char* part) { return Ops::Base::ToString(type).find(part) != std::string::npos; }
inline bool IsComplexType(DataType type) { return DavsimNameHas(type, "COMPLEX"); }
inline bool IsFloatingType(DataType type) { return DavsimNameHas(type, "FLOAT") || CheckType(type, {ge::DT_DOUBLE, ge::DT_BF16}); }
inline bool IsIntegralType(DataType type, bool withBool = false) {
    if (type == ge::DT_BOOL) return withBool;
    return ge::DavsimBits(type) >= 8 && (DavsimNameHas(type, "DT_INT") || DavsimNameHas(type, "DT_UINT"));
}
inline bool IsRealNumberType(DataType type) { return IsFloatingType(type) || IsIntegralType(type); }
inline bool IsNumberType(DataType type) { return IsRealNumberType(type) || IsComplexType(type); }
// As in torch: a value may only go up the order of bool, whole, real and complex.
inline bool CanCast(DataType from, DataType to) {
    const auto rank = [](DataType type) { return IsComplexType(type) ? 3 : IsFloatingType(type) ? 2 : type != ge::DT_BOOL; };
    return rank(from) <= rank(to);
}
inline DataType PromoteType(DataType first, DataType second) { return davsim::Ask<DataType>("PromoteType", first, second); }
inline bool IsPrivateFormat(Format format) { return davsim::Ask<bool>("IsPrivateFormat", format); }

template <class T> constexpr DataType DavsimTypeOf() {
    constexpr DataType whole[2][4] = {{ge::DT_UINT8, ge::DT_UINT16, ge::DT_UINT32, ge::DT_UINT64},
                                      {ge::DT_INT8, ge::DT_INT16, ge::DT_INT32, ge::DT_INT64}};
    if constexpr (std::is_same_v<T, bool>) return ge::DT_BOOL;
    else if constexpr (std::is_same_v<T, fp16_t>) return ge::DT_FLOAT16;
    else if constexpr (std::is_same_v<T, bfloat16>) return ge::DT_BF16;
    else if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? ge::DT_FLOAT : ge::DT_DOUBLE;
    else return whole[std::is_signed_v<T>][__builtin_ctz(sizeof(T))];
}

}  // namespace op

template <class T> struct aclArray {
    T& operator[](uint64_t index) { return davsimItems[index]; }
    const T& operator[](uint64_t index) const { return davsimItems[index]; }
    uint64_t Size() const { return davsimCount; }
    const T* GetData() const { return davsimItems; }
    ge::AscendString ToString() const { return davsim::Ask<const char*>("ToString", DavsimElements()); }
    davsim::Elements DavsimElements() const { return {op::DavsimTypeOf<T>(), davsimItems, int64_t(davsimCount)}; }

    T* davsimItems;
    uint64_t davsimCount;
};
struct aclIntArray : aclArray<int64_t> {};
struct aclFloatArray : aclArray<float> {};
struct aclBoolArray : aclArray<bool> {};
struct aclScalarList : aclArray<aclScalar*> {};
struct aclTensorList : aclArray<aclTensor*> {
    ge::AscendString ToString() const { return davsim::Ask<const char*>("ToString", this); }
};

struct aclScalar {
    const void* GetData() const { return davsimBytes; }
    uint64_t Size() const { return op::TypeSize(davsimType); }
    op::DataType GetDataType() const { return davsimType; }
    ge::AscendString ToString() const { return davsim::Ask<const char*>("ToString", this); }
#define DAVSIM_CONVERSION(Name, T) \
    T To##Name() const { return *static_cast<const T*>(davsim::Ask<aclScalar*>("convert", this, op::DavsimTypeOf<T>())->GetData()); }
    DAVSIM_CONVERSION(Float, float) DAVSIM_CONVERSION(Double, double) DAVSIM_CONVERSION(Bool, bool)
    DAVSIM_CONVERSION(Int8, int8_t) DAVSIM_CONVERSION(Int16, int16_t) DAVSIM_CONVERSION(Int32, int32_t)
    DAVSIM_CONVERSION(Int64, int64_t) DAVSIM_CONVERSION(Uint8, uint8_t) DAVSIM_CONVERSION(Uint16, uint16_t)
    DAVSIM_CONVERSION(Uint32, uint32_t) DAVSIM_CONVERSION(Uint64, uint64_t) DAVSIM_CONVERSION(Fp16, op::fp16_t)
    DAVSIM_CONVERSION(Bf16, op::bfloat16)
#undef DAVSIM_CONVERSION
    template <class T> bool CheckOverflows() const { return davsim::Ask<bool>("CheckOverflows", this, op::DavsimTypeOf<T>()); }

    op::DataType davsimType;
    const void* davsimBytes;
};

struct aclTensor {
    const op::Shape& GetViewShape() const { return davsimShape; }
    const op::Shape& GetStorageShape() const { return davsimStoredShape; }
    const op::Shape& GetOriginalShape() const { return davsimOriginShape; }
    const op::Strides& GetViewStrides() const { return davsimStrides; }
    int64_t GetViewOffset() const { return davsimOffset; }
    op::Format GetViewFormat() const { return davsimViewFormat; }
    op::Format GetStorageFormat() const { return davsimFormat; }
    op::Format GetOriginalFormat() const { return davsimOriginFormat; }
    op::DataType GetDataType() const { return davsimType; }
    void SetViewShape(const op::Shape& shape) { davsimShape = shape, op::ToContiguousStrides(shape, davsimStrides); }
    void SetStorageShape(const op::Shape& shape) const { davsimStoredShape = shape; }
    void SetOriginalShape(const op::Shape& shape) const { davsimOriginShape = shape; }
    void SetViewStrides(const op::Strides& strides) { davsimStrides = strides; }
    void SetViewOffset(int64_t offset) const { davsimOffset = offset; }
    void SetViewFormat(op::Format format) { davsimViewFormat = format; }
    void SetStorageFormat(op::Format format) { davsimFormat = format; }
    void SetOriginalFormat(op::Format format) { davsimOriginFormat = format; }
    void SetDataType(op::DataType type) { davsimType = type; }
    int64_t Size() const { return davsimStoredShape.GetShapeSize(); }
    int64_t Numel() const { return davsimShape.GetShapeSize(); }
    bool IsEmpty() const { return Numel() == 0; }
    ge::AscendString ToString() const { return davsim::Ask<const char*>("ToString", this); }

    // Views share their storage, which Python keeps.
    op::TensorPlacement GetPlacement() const { return davsimHost ? gert::kOnHost : gert::kOnDeviceHbm; }
    void* GetData() const { return davsimHost ? davsimHost : davsim::Ask<void*>("GetData", this); }
    void* GetStorageAddr() const { return davsimHost ? davsimHost : davsim::Ask<void*>("storage", this, "address"); }
    int64_t GetStorageOffset() const { return davsim::Ask<int64_t>("storage", this, "offset"); }
    bool IsFromWorkspace() const { return davsim::Ask<bool>("storage", this, "is_temporary"); }
    void SetStorageAddr(void* address) const { davsim::Ask<void>("set_storage", this, "address", int64_t(address)); }
    void SetStorageOffset(int64_t offset) { davsim::Ask<void>("set_storage", this, "offset", offset); }
    void SetFromWorkspace(bool value) const { davsim::Ask<void>("set_storage", this, "is_temporary", value); }

    int64_t davsimStorage;
    op::DataType davsimType;
    op::Format davsimViewFormat, davsimFormat, davsimOriginFormat;
    mutable int64_t davsimOffset;
    op::Strides davsimStrides;
    mutable op::Shape davsimShape, davsimStoredShape, davsimOriginShape;
    // The elements of a tensor on the host.
    void* davsimHost;
    int64_t davsimHostBytes;
};

namespace op {

inline bool IsContiguous(const aclTensor* tensor) { return !tensor || davsim::Ask<bool>("IsContiguous", tensor); }
inline bool CanPickViewAsContiguous(const aclTensor* tensor) { return davsim::Ask<bool>("CanPickViewAsContiguous", tensor); }
inline bool CanPickViewAsContiguous(std::initializer_list<const aclTensor*> tensors) {
    return std::all_of(tensors.begin(), tensors.end(), [&](const aclTensor* tensor) {
        const aclTensor* first = *tensors.begin();
        return tensor->GetViewShape() == first->GetViewShape() && tensor->GetViewStrides() == first->GetViewStrides() &&
               CanPickViewAsContiguous(tensor);
    });
}
inline bool BroadcastInferShape(const Shape& first, const Shape& second, Shape& result) {
    const auto* sizes = davsim::Ask<aclIntArray*>("BroadcastInferShape", first, second);
    if (sizes) ToShape(sizes->GetData(), sizes->Size(), result);
    return sizes != nullptr;
}
inline bool CheckBroadcastShape(const Shape& first, const Shape& second) {
    Shape unused;
    return BroadcastInferShape(first, second, unused);
}

inline ge::AscendString ToString(const std::string& text) { return text.c_str(); }
inline ge::AscendString ToString(DataType type) { return Ops::Base::ToString(type).c_str(); }
inline ge::AscendString ToString(Format format) { return Ops::Base::ToString(format).c_str(); }
inline ge::AscendString ToString(const Shape& shape) { return Ops::Base::ToString(shape).c_str(); }
inline ge::AscendString ToString(const Strides& strides) {
    Shape shape;
    return ToShape(strides, shape), ToString(shape);
}
inline ge::AscendString ToString(const std::initializer_list<DataType>& types) {
    std::string text;
    for (const DataType type : types) text += (text.empty() ? "" : ", ") + Ops::Base::ToString(type);
    return ("[" + text + "]").c_str();
}

}  // namespace op

// The caller frees the copy, with delete[].
inline aclnnStatus DavsimCopyOut(const op::Strides& items, int64_t** copy, uint64_t* count) {
    std::copy(items.begin(), items.end(), *copy = new int64_t[*count = items.size()]);
    return ACLNN_SUCCESS;
}
#define DAVSIM_GETTER(Name, items)                                                            \
    inline aclnnStatus aclGet##Name(const aclTensor* tensor, int64_t** copy, uint64_t* count) { \
        return tensor ? DavsimCopyOut(items, copy, count) : ACLNN_ERR_PARAM_NULLPTR;           \
    }
DAVSIM_GETTER(ViewShape, op::ToShapeVector(tensor->GetViewShape()))
DAVSIM_GETTER(StorageShape, op::ToShapeVector(tensor->GetStorageShape()))
DAVSIM_GETTER(ViewStrides, tensor->GetViewStrides())
#undef DAVSIM_GETTER

inline ge::AscendString ToString(aclDataType type) { return op::ToString(op::ToOpDataType(type)); }
template <class T> auto ToString(const T* object) -> decltype(object->ToString()) { return object ? object->ToString() : "null"; }
