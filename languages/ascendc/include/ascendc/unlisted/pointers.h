// Unlisted: vector calls on pointers
#pragma once

namespace AscendC {

namespace DavsimLowering {

// It has no size and no buffer, so only the checks on instructions apply to it.
template <typename T>
inline LocalTensor<T> TensorAt(T* pointer) {
    return LocalTensor<T>(TBuffAddr{.bufferAddr = static_cast<uint32_t>(reinterpret_cast<uint64_t>(pointer))});
}

}  // namespace DavsimLowering

/// CastImpl, AddImpl, SubImpl, MulImpl, DivImpl, MaxImpl, MinImpl, AndImpl, OrImpl, AddsImpl, MulsImpl, MaxsImpl,
/// MinsImpl, ExpImpl, LnImpl, AbsImpl, ReciprocalImpl, SqrtImpl, RsqrtImpl, ReluImpl, NotImpl: as their public twins,
/// with pointers into UB for tensors
template <typename T, typename U>
inline void CastImpl(T* dst, U* src, const RoundMode& mode, uint32_t count) {
    Cast(DavsimLowering::TensorAt(dst), DavsimLowering::TensorAt(src), mode, count);
}
template <typename T, typename U, bool isSetMask = true>
inline void CastImpl(T* dst, U* src, const RoundMode& mode, DavsimLowering::Mask mask, uint8_t repeats,
                     const UnaryRepeatParams& p) {
    Cast<T, U, isSetMask>(DavsimLowering::TensorAt(dst), DavsimLowering::TensorAt(src), mode, mask, repeats, p);
}

// `Kind` is UNARY, BINARY or SCALAR.
#define ASCENDC_UNARY_TAKES T *dst, T *src
#define ASCENDC_UNARY_PASSES DavsimLowering::TensorAt(dst), DavsimLowering::TensorAt(src)
#define ASCENDC_BINARY_TAKES ASCENDC_UNARY_TAKES, T *other
#define ASCENDC_BINARY_PASSES ASCENDC_UNARY_PASSES, DavsimLowering::TensorAt(other)
#define ASCENDC_SCALAR_TAKES ASCENDC_UNARY_TAKES, const T &scalar
#define ASCENDC_SCALAR_PASSES ASCENDC_UNARY_PASSES, scalar
#define ASCENDC_ON_POINTERS(Name, Kind, Strides)                                                                   \
    template <typename T> inline void Name##Impl(ASCENDC_##Kind##_TAKES, const int32_t& count) {                   \
        Name(ASCENDC_##Kind##_PASSES, count);                                                                      \
    }                                                                                                              \
    template <typename T, bool isSetMask = true>                                                                   \
    inline void Name##Impl(ASCENDC_##Kind##_TAKES, DavsimLowering::Mask mask, uint8_t repeats, const Strides& p) { \
        Name<T, isSetMask>(ASCENDC_##Kind##_PASSES, mask, repeats, p);                                             \
    }
#define ASCENDC_FOUR_ON_POINTERS(Kind, Strides, A, B, C, D)                     \
    ASCENDC_ON_POINTERS(A, Kind, Strides) ASCENDC_ON_POINTERS(B, Kind, Strides) \
    ASCENDC_ON_POINTERS(C, Kind, Strides) ASCENDC_ON_POINTERS(D, Kind, Strides)
ASCENDC_FOUR_ON_POINTERS(BINARY, BinaryRepeatParams, Add, Sub, Mul, Div)
ASCENDC_FOUR_ON_POINTERS(BINARY, BinaryRepeatParams, Max, Min, And, Or)
ASCENDC_FOUR_ON_POINTERS(SCALAR, UnaryRepeatParams, Adds, Muls, Maxs, Mins)
ASCENDC_FOUR_ON_POINTERS(UNARY, UnaryRepeatParams, Exp, Ln, Abs, Reciprocal)
ASCENDC_FOUR_ON_POINTERS(UNARY, UnaryRepeatParams, Sqrt, Rsqrt, Relu, Not)
#undef ASCENDC_FOUR_ON_POINTERS
#undef ASCENDC_ON_POINTERS

}  // namespace AscendC
