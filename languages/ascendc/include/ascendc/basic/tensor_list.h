// Lists of tensors
#pragma once

namespace AscendC {

/// ListTensorDesc, TensorDesc: the shapes and addresses of an operator's dynamic input, with `GetDataPtr`, `GetDesc`,
/// `GetSize`; `SetShapeAddr`, `GetDim`, `GetShape`
template <class T>
class TensorDesc {
public:
    void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
    uint64_t GetDim() const { return dim_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(uint32_t axis) const { return shape_[axis]; }
    T* GetDataPtr() const { return data_; }
    GlobalTensor<T> GetDataObj() const {
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_);
        return tensor;
    }

private:
    friend class ListTensorDesc;
    uint64_t dim_ = 0, index_ = 0;
    uint64_t* shape_ = nullptr;
    T* data_ = nullptr;
};

// In 64-bit words: the offset in bytes of the addresses; for each tensor, its rank in the low half of a word and then
// its sizes; the addresses. A tensor of no dimensions still has one word of size.
class ListTensorDesc {
public:
    ListTensorDesc() {}
    ListTensorDesc(void* data, uint32_t length = UINT32_MAX, uint32_t count = UINT32_MAX) { Init(data, length, count); }
    void Init(void* data, uint32_t = UINT32_MAX, uint32_t = UINT32_MAX) {
        words_ = static_cast<uint64_t*>(data);
        addresses_ = words_ + words_[0] / sizeof(uint64_t);
    }

    template <class T> T* GetDataPtr(uint32_t index) const { return reinterpret_cast<T*>(addresses_[index]); }
    template <class T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index) const {
        const uint64_t* entry = words_ + 1;
        for (uint32_t i = 0; i < index; i++) entry = Next(entry);
        desc.dim_ = static_cast<uint32_t>(entry[0]);
        desc.index_ = index;
        desc.data_ = GetDataPtr<T>(index);
        for (uint64_t axis = 0; axis < desc.dim_; axis++) desc.shape_[axis] = entry[1 + axis];
    }
    uint32_t GetSize() const {
        uint32_t count = 0;
        for (const uint64_t* entry = words_ + 1; entry < addresses_; entry = Next(entry)) count++;
        return count;
    }

private:
    static const uint64_t* Next(const uint64_t* entry) {
        const uint32_t rank = entry[0];
        return entry + 1 + (rank == 0 ? 1 : rank);
    }

    uint64_t *words_ = nullptr, *addresses_ = nullptr;
};

}  // namespace AscendC
