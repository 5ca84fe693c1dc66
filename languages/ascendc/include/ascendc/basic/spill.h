// Spilling to GM
#pragma once

// The members of TPipe that copy, which come after the copies.
namespace AscendC {

template <typename T>
inline GlobalTensor<T> TPipe::Spilled(int32_t offset) const {
    if (spill_ == nullptr) DavsimLowering::Refuse("needs InitSpmBuffer with a workspace first");
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<T*>(spill_) + offset);
    return tensor;
}

template <typename T, typename Amount>
inline void TPipe::WriteSpmBuffer(const LocalTensor<T>& src, const Amount& amount, int32_t offset) {
    DavsimLowering::Order<HardEvent::V_MTE3>();
    DavsimLowering::Order<HardEvent::MTE2_MTE3>();
    DataCopy(Spilled<T>(offset), src, amount);
    DavsimLowering::Order<HardEvent::MTE3_V>();
    DavsimLowering::Order<HardEvent::MTE3_MTE2>();
}

template <typename T, typename Amount>
inline void TPipe::ReadSpmBuffer(const LocalTensor<T>& dst, const Amount& amount, int32_t offset) {
    DavsimLowering::Order<HardEvent::V_MTE2>();
    DataCopy(dst, Spilled<T>(offset), amount);
    DavsimLowering::Order<HardEvent::MTE2_V>();
    DavsimLowering::Order<HardEvent::MTE2_MTE3>();
}

}  // namespace AscendC
