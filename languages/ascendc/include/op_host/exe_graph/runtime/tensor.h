// Shapes, tensors and attributes, as shape inference and tiling functions see them.
#pragma once
#include <initializer_list>
#include <limits>
#include <vector>

#include "../../graph/types.h"

namespace gert {

class Shape {
public:
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();

    Shape() = default;
    Shape(const std::initializer_list<int64_t>& dims) {
        for (const int64_t dim : dims) AppendDim(dim);
    }
    size_t GetDimNum() const { return rank_; }
    void SetDimNum(size_t rank) { rank_ = rank; }
    bool IsScalar() const { return rank_ == 0; }
    void SetScalar() { rank_ = 0; }
    int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? dims_[axis] : kInvalidDimValue; }
    void SetDim(size_t axis, int64_t size) {
        if (axis >= kMaxDimNum) return;
        dims_[axis] = size;
        if (rank_ < axis) rank_ = axis;
    }
    Shape& AppendDim(int64_t size) {
        if (rank_ < kMaxDimNum) dims_[rank_++] = size;
        return *this;
    }
    int64_t GetShapeSize() const {
        int64_t size = 1;
        for (size_t axis = 0; axis < rank_; axis++) {
            if (__builtin_mul_overflow(size, dims_[axis], &size)) return kInvalidDimValue;
        }
        return size;
    }
    const int64_t& operator[](size_t axis) const { return dims_[axis]; }
    int64_t& operator[](size_t axis) { return dims_[axis]; }
    bool operator==(const Shape& other) const {
        return rank_ == other.rank_ && __builtin_memcmp(dims_, other.dims_, rank_ * sizeof(int64_t)) == 0;
    }
    bool operator!=(const Shape& other) const { return !(*this == other); }

private:
    size_t rank_ = 0;
    int64_t dims_[kMaxDimNum] = {};
};

class StorageShape {
public:
    StorageShape() = default;
    StorageShape(const std::initializer_list<int64_t>& origin, const std::initializer_list<int64_t>& storage)
        : origin_(origin), storage_(storage) {}
    const Shape& GetShape() const { return origin_; }
    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    Shape& MutableShape() { return origin_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }
    bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
    bool operator!=(const StorageShape& other) const { return !(*this == other); }

private:
    Shape origin_, storage_;
};

// Axes that a format adds to the original shape. No tensor of davsim's has any.
class ExpandDimsType {
public:
    int64_t GetFullSize() const { return 0; }
    bool IsExpandIndex(uint64_t) const { return false; }
    ge::graphStatus Expand(Shape&) const { return ge::GRAPH_SUCCESS; }
    ge::graphStatus Expand(const Shape& shape, Shape& result) const { return result = shape, ge::GRAPH_SUCCESS; }
};

// Only a view has strides, and davsim's tensors are contiguous.
class Stride : public Shape {
public:
    int64_t GetStride(size_t axis) const { return GetDim(axis); }
};

class StorageFormat {
public:
    StorageFormat() = default;
    StorageFormat(ge::Format origin, ge::Format storage, const ExpandDimsType&) : origin_(origin), storage_(storage) {}
    ExpandDimsType GetExpandDimsType() const { return {}; }
    ge::Format GetOriginFormat() const { return origin_; }
    ge::Format GetStorageFormat() const { return storage_; }
    void SetOriginFormat(ge::Format format) { origin_ = format; }
    void SetStorageFormat(ge::Format format) { storage_ = format; }

private:
    ge::Format origin_{}, storage_{};
};

class CompileTimeTensorDesc : public StorageFormat {
public:
    ge::DataType GetDataType() const { return type_; }
    void SetDataType(ge::DataType type) { type_ = type; }
    const StorageFormat& GetFormat() const { return *this; }

private:
    ge::DataType type_{};
};

enum TensorPlacement { kOnDeviceHbm, kOnHost, kFollowing, kOnDeviceP2p, kTensorPlacementEnd };
using TensorAddress = void*;
using ConstTensorAddress = void* const;

struct TensorPlacementUtils {
    static bool IsOnDeviceHbm(TensorPlacement place) { return place == kOnDeviceHbm; }
    static bool IsOnDeviceP2p(TensorPlacement place) { return place == kOnDeviceP2p; }
    static bool IsOnDevice(TensorPlacement place) { return IsOnDeviceHbm(place) || IsOnDeviceP2p(place); }
    static bool IsOnHostFollowing(TensorPlacement place) { return place == kFollowing; }
    static bool IsOnHostNotFollowing(TensorPlacement place) { return place == kOnHost; }
    static bool IsOnHost(TensorPlacement place) { return IsOnHostFollowing(place) || IsOnHostNotFollowing(place); }
};

class Tensor : public CompileTimeTensorDesc {
public:
    Tensor() = default;
    Tensor(const StorageShape& shape, const StorageFormat& format, TensorPlacement placement, ge::DataType type,
           TensorAddress data)
        : shape_(shape), data_(data), placement_(placement) {
        MutableFormat() = format;
        SetDataType(type);
    }
    Tensor(const StorageShape& shape, const StorageFormat& format, ge::DataType type)
        : Tensor(shape, format, kOnDeviceHbm, type, nullptr) {}
    StorageFormat& MutableFormat() { return *this; }
    void SetPlacement(TensorPlacement placement) { placement_ = placement; }
    // Its address, size and placement.
    const Tensor& GetTensorData() const { return *this; }
    const StorageShape& GetShape() const { return shape_; }
    StorageShape& GetShape() { return shape_; }
    const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
    const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
    Shape& MutableOriginShape() { return shape_.MutableOriginShape(); }
    Shape& MutableStorageShape() { return shape_.MutableStorageShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), GetDataType()); }
    TensorPlacement GetPlacement() const { return placement_; }
    const void* GetAddr() const { return davsimUsed = true, data_; }
    void* GetAddr() { return davsimUsed = true, data_; }
    template <class T> const T* GetData() const { return static_cast<const T*>(GetAddr()); }
    template <class T> T* GetData() { return static_cast<T*>(GetAddr()); }
    void DavsimPlace(void* data, TensorPlacement placement) { data_ = data, placement_ = placement; }

    // Host code has asked for the data of this input, or inferred the shape of this output.
    mutable bool davsimUsed = false;

private:
    StorageShape shape_;
    void* data_ = nullptr;
    TensorPlacement placement_ = kOnDeviceHbm;
};

using TensorV2 = Tensor;

template <class T>
class Range {
public:
    Range(T* min = nullptr, T* max = nullptr) : min_(min), max_(max) {}
    T* GetMin() const { return min_; }
    T* GetMax() const { return max_; }
    void SetMin(T* min) { min_ = min; }
    void SetMax(T* max) { max_ = max; }

private:
    T *min_, *max_;
};
using TensorRange = Range<Tensor>;

class ContinuousVector {
public:
    ContinuousVector(void* data = nullptr, size_t size = 0) : data_(data), size_(size) {}
    size_t GetSize() const { return size_; }
    size_t GetCapacity() const { return size_; }
    const void* GetData() const { return data_; }
    void* MutableData() { return data_; }

private:
    void* data_;
    size_t size_;
};

template <class T>
class TypedContinuousVector : public ContinuousVector {
public:
    const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
    T* MutableData() { return static_cast<T*>(ContinuousVector::MutableData()); }
};

class ContinuousVectorVector : public TypedContinuousVector<ContinuousVector> {
public:
    const ContinuousVector* Get(size_t index) const { return index < GetSize() ? GetData() + index : nullptr; }
};

// As in the framework, nothing checks that an attribute is asked for as the type that it has.
class RuntimeAttrs {
public:
    size_t GetAttrNum() const { return davsimValues.size(); }
    template <class T> const T* GetAttrPointer(size_t index) const {
        return index < GetAttrNum() ? static_cast<const T*>(davsimValues[index]) : nullptr;
    }
    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    auto GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
    auto GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
    auto GetListListFloat(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }
    auto GetListListInt(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }

    std::vector<const void*> davsimValues;
};

}  // namespace gert
