// Vector arithmetic
#pragma once

// The leading arguments of the intrinsics, from the parameters `dst`, `src` (or `src0` and `src1`), `repeats` and `p`.
#define ASCENDC_UNARY_OPERANDS(Lane)                                                  \
    DavsimLowering::Strided<Lane>(dst, 0, repeats, p.dstBlkStride, p.dstRepStride),         \
    DavsimLowering::Strided<Lane>(src, 1, repeats, p.srcBlkStride, p.srcRepStride)
#define ASCENDC_UNARY_STRIDES repeats, p.dstBlkStride, p.srcBlkStride, p.dstRepStride, p.srcRepStride
#define ASCENDC_BINARY_OPERANDS(Lane)                                                 \
    DavsimLowering::Strided<Lane>(dst, 0, repeats, p.dstBlkStride, p.dstRepStride),         \
    DavsimLowering::Strided<Lane>(src0, 1, repeats, p.src0BlkStride, p.src0RepStride),      \
    DavsimLowering::Strided<Lane>(src1, 2, repeats, p.src1BlkStride, p.src1RepStride)
#define ASCENDC_BINARY_STRIDES \
    repeats, p.dstBlkStride, p.src0BlkStride, p.src1BlkStride, p.dstRepStride, p.src0RepStride, p.src1RepStride

// The body of a count form: its repeat form, in counter mode.
#define ASCENDC_COUNTED(isSetMask, ...)                        \
    if constexpr (isSetMask) DavsimLowering::StartCounting(count);   \
    __VA_ARGS__;                                               \
    if constexpr (isSetMask) DavsimLowering::StopCounting()

// Kernels pass these as function pointers, so the repeat forms deduce the types of the mask and of the repeats.
#define ASCENDC_UNARY(Name, intrinsic, ...)                                                                       \
    template <typename T, bool isSetMask = true, typename Mask, typename Repeats>                                 \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, Mask mask, Repeats repeats,            \
                     const UnaryRepeatParams& p) {                                                                \
        ASCENDC_TYPES(Name, T, __VA_ARGS__);                                                                      \
        if constexpr (g_coreType == AIV && SupportType<T, __VA_ARGS__>()) {                                       \
            DavsimLowering::Apply<T, isSetMask>(mask);                                                                  \
            intrinsic(ASCENDC_UNARY_OPERANDS(T), ASCENDC_UNARY_STRIDES);                                          \
        }                                                                                                         \
    }                                                                                                             \
    template <typename T>                                                                                         \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count) {                \
        ASCENDC_COUNTED(true, Name<T, false>(dst, src, 0, 1, {}));                                                \
    }

#define ASCENDC_BINARY_REPEATS(Name, intrinsic, ...)                                                              \
    template <typename T, bool isSetMask = true, typename Mask, typename Repeats>                                 \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,           \
                     Mask mask, Repeats repeats, const BinaryRepeatParams& p) {                                   \
        ASCENDC_TYPES(Name, T, __VA_ARGS__);                                                                      \
        if constexpr (g_coreType == AIV && SupportType<T, __VA_ARGS__>()) {                                       \
            DavsimLowering::Apply<T, isSetMask>(mask);                                                                  \
            intrinsic(ASCENDC_BINARY_OPERANDS(T), ASCENDC_BINARY_STRIDES);                                        \
        }                                                                                                         \
    }

#define ASCENDC_BINARY(Name, intrinsic, ...)                                                                      \
    ASCENDC_BINARY_REPEATS(Name, intrinsic, __VA_ARGS__)                                                          \
    template <typename T>                                                                                         \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,           \
                     const int32_t& count) {                                                                      \
        ASCENDC_COUNTED(true, Name<T, false>(dst, src0, src1, 0, 1, {}));                                         \
    }

// The count form also takes 32-bit integers, but it counts 16-bit halves of them.
#define ASCENDC_BITWISE(Name, intrinsic, ...)                                                                     \
    ASCENDC_BINARY_REPEATS(Name, intrinsic, __VA_ARGS__)                                                          \
    template <typename T>                                                                                         \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,           \
                     const int32_t& count) {                                                                      \
        using Half = LocalTensor<uint16_t>;                                                                       \
        ASCENDC_COUNTED(                                                                                          \
            true, Name<uint16_t, false>(Half(dst.address_), Half(src0.address_), Half(src1.address_), 0, 1, {})); \
    }

#define ASCENDC_WITH_SCALAR(Name, intrinsic, ...)                                                                 \
    template <typename T, bool isSetMask = true, typename Mask, typename Repeats>                                 \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalar, Mask mask,            \
                     Repeats repeats, const UnaryRepeatParams& p) {                                               \
        ASCENDC_TYPES(Name, T, __VA_ARGS__);                                                                      \
        if constexpr (g_coreType == AIV && SupportType<T, __VA_ARGS__>()) {                                       \
            const T value = scalar;                                                                               \
            DavsimLowering::Apply<T, isSetMask>(mask);                                                                  \
            intrinsic(ASCENDC_UNARY_OPERANDS(T), value, ASCENDC_UNARY_STRIDES);                                   \
        }                                                                                                         \
    }                                                                                                             \
    ASCENDC_SCALAR_FORMS(Name)

// The count form, and the forms that name the scalar's type as a second template argument.
#define ASCENDC_SCALAR_FORMS(Name)                                                                                \
    template <typename T, bool isSetMask = true>                                                                  \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalar, const int32_t& count) { \
        ASCENDC_COUNTED(isSetMask, Name<T, false>(dst, src, scalar, 0, 1, {}));                                   \
    }                                                                                                             \
    template <typename T, typename U, bool isSetMask = true>                                                      \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DavsimLowering::Exactly<U>& scalar,    \
                     const int32_t& count) {                                                                      \
        Name<T, isSetMask>(dst, src, scalar, count);                                                              \
    }                                                                                                             \
    template <typename T, typename U, bool isSetMask = true>                                                      \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DavsimLowering::Exactly<U>& scalar,    \
                     DavsimLowering::Mask mask, int64_t repeats, const UnaryRepeatParams& p) {                          \
        Name<T, isSetMask>(dst, src, scalar, mask, repeats, p);                                                   \
    }

// A binary call whose result has a type T of its own. The body names the intrinsic for T and U.
#define ASCENDC_MIXED(Name, ...)                                                                                  \
    template <typename T, typename U, bool isSetMask = true>                                                      \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,           \
                     DavsimLowering::Mask mask, int64_t repeats, const BinaryRepeatParams& p) {                         \
        using Lane = DavsimLowering::Wider<T, U>;                                                                       \
        ASCENDC_VECTOR_ONLY {                                                                                     \
            DavsimLowering::Apply<Lane, isSetMask>(mask);                                                               \
            __VA_ARGS__ static_assert(sizeof(T) == 0, #Name " does not take this pair of types on A2 and A3");    \
        }                                                                                                         \
    }                                                                                                             \
    template <typename T, typename U>                                                                             \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,           \
                     const int32_t& count) {                                                                      \
        ASCENDC_COUNTED(true, Name<T, U, false>(dst, src0, src1, 0, 1, DavsimLowering::DENSE_BINARY<T, U>));            \
    }
#define ASCENDC_PAIR(Dst, Src, intrinsic, ...)               \
    if constexpr (__is_same(T, Dst) && __is_same(U, Src))    \
        intrinsic(ASCENDC_BINARY_OPERANDS(Lane), ASCENDC_BINARY_STRIDES, ##__VA_ARGS__); \
    else

namespace AscendC {

ASCENDC_UNARY(Exp, vexp, half, float)
ASCENDC_UNARY(Ln, vln, half, float)
ASCENDC_UNARY(Abs, vabs, half, float)
ASCENDC_UNARY(Reciprocal, vrec, half, float)
ASCENDC_UNARY(Sqrt, vsqrt, half, float)
ASCENDC_UNARY(Rsqrt, vrsqrt, half, float)
ASCENDC_UNARY(Relu, vrelu, half, float, int32_t)
ASCENDC_UNARY(Not, vnot, int16_t, uint16_t)

ASCENDC_BINARY(Add, vadd, half, float, int16_t, int32_t)
ASCENDC_BINARY(Sub, vsub, half, float, int16_t, int32_t)
ASCENDC_BINARY(Mul, vmul, half, float, int16_t, int32_t)
ASCENDC_BINARY(Div, vdiv, half, float)
ASCENDC_BINARY(Max, vmax, half, float, int16_t, int32_t)
ASCENDC_BINARY(Min, vmin, half, float, int16_t, int32_t)
ASCENDC_BINARY(AddRelu, vaddrelu, half, float, int16_t)
ASCENDC_BINARY(SubRelu, vsubrelu, half, float, int16_t)
ASCENDC_BINARY(FusedMulAdd, vmadd, half, float)
ASCENDC_BINARY(MulAddRelu, vmaddrelu, half, float)
ASCENDC_BINARY(FusedMulAddRelu, vmaddrelu, half, float)
ASCENDC_BITWISE(And, vand, int16_t, uint16_t)
ASCENDC_BITWISE(Or, vor, int16_t, uint16_t)

ASCENDC_WITH_SCALAR(Adds, vadds, half, float, int16_t, int32_t)
ASCENDC_WITH_SCALAR(Muls, vmuls, half, float, int16_t, int32_t)
ASCENDC_WITH_SCALAR(Maxs, vmaxs, half, float, int16_t, int32_t)
ASCENDC_WITH_SCALAR(Mins, vmins, half, float, int16_t, int32_t)
ASCENDC_WITH_SCALAR(LeakyRelu, vlrelu, half, float)
ASCENDC_WITH_SCALAR(ShiftLeft, vshl, int16_t, uint16_t, int32_t, uint32_t)

/// ShiftRight: `vshr`, for int16_t, uint16_t, int32_t, uint32_t
template <typename T, bool isSetMask = true>
inline void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& distance, DavsimLowering::Mask mask,
                       int64_t repeats, const UnaryRepeatParams& p, bool round = false) {
    ASCENDC_TYPES(ShiftRight, T, int16_t, uint16_t, int32_t, uint32_t);
    ASCENDC_VECTOR_ONLY {
        const T value = distance;
        DavsimLowering::Apply<T, isSetMask>(mask);
        vshr(ASCENDC_UNARY_OPERANDS(T), value, ASCENDC_UNARY_STRIDES, round && std::is_signed_v<T>);
    }
}
ASCENDC_SCALAR_FORMS(ShiftRight)
template <typename T, typename U, bool isSetMask = true>
inline void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DavsimLowering::Exactly<U>& distance,
                       DavsimLowering::Mask mask, int64_t repeats, const UnaryRepeatParams& p, bool round) {
    ShiftRight<T, isSetMask>(dst, src, distance, mask, repeats, p, round);
}

/// Axpy, MulAddDst: `vaxpy` and `vmla`, for half, float, and half into float
template <typename T, typename U, bool isSetMask = true>
inline void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U& scalar, DavsimLowering::Mask mask,
                 int64_t repeats, const UnaryRepeatParams& p) {
    ASCENDC_TYPES(Axpy, T, half, float);
    ASCENDC_VECTOR_ONLY {
        const U value = scalar;
        DavsimLowering::Apply<T, isSetMask>(mask);
        vaxpy(ASCENDC_UNARY_OPERANDS(T), value, ASCENDC_UNARY_STRIDES);
    }
}
template <typename T, typename U>
inline void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U& scalar, const int32_t& count) {
    ASCENDC_COUNTED(true, Axpy<T, U, false>(dst, src, scalar, 0, 1, DavsimLowering::DENSE_UNARY<T, U>));
}
ASCENDC_MIXED(MulAddDst,
              ASCENDC_PAIR(half, half, vmla) ASCENDC_PAIR(float, float, vmla) ASCENDC_PAIR(float, half, vmla))

/// MulCast, AddReluCast, SubReluCast: arithmetic with a narrower result
ASCENDC_MIXED(MulCast, ASCENDC_PAIR(int8_t, half, vmulconv_f162s8) ASCENDC_PAIR(uint8_t, half, vmulconv_f162u8))
ASCENDC_MIXED(AddReluCast, ASCENDC_PAIR(int8_t, half, vaddreluconv_f162s8, false)
                               ASCENDC_PAIR(int8_t, int16_t, vaddreluconv_s162s8, false)
                                   ASCENDC_PAIR(half, float, vaddreluconv_f322f16, false))
ASCENDC_MIXED(SubReluCast, ASCENDC_PAIR(int8_t, half, vsubreluconv_f162s8, false)
                               ASCENDC_PAIR(int8_t, int16_t, vsubreluconv_s162s8, false)
                                   ASCENDC_PAIR(half, float, vsubreluconv_f322f16, false))

namespace DavsimLowering {

// `dst = src0 + src1`, which waits for its destination.
template <typename Operation>
struct WholeTensorOperation {
    Operation Into;
};
template <typename Operation> WholeTensorOperation(Operation) -> WholeTensorOperation<Operation>;

}  // namespace DavsimLowering

#define ASCENDC_OPERATOR(symbol, ...)                                                        \
    template <typename T>                                                                    \
    inline auto operator symbol(const LocalTensor<T>& src0, const LocalTensor<T>& src1) {    \
        return DavsimLowering::WholeTensorOperation{[=](const auto& dst) { __VA_ARGS__; }};        \
    }
ASCENDC_OPERATOR(+, Add(dst, src0, src1, dst.GetSize()))
ASCENDC_OPERATOR(-, Sub(dst, src0, src1, dst.GetSize()))
ASCENDC_OPERATOR(*, Mul(dst, src0, src1, dst.GetSize()))
ASCENDC_OPERATOR(/, Div(dst, src0, src1, dst.GetSize()))
ASCENDC_OPERATOR(&, And(dst, src0, src1, dst.GetLength() / 2))
ASCENDC_OPERATOR(|, Or(dst, src0, src1, dst.GetLength() / 2))

}  // namespace AscendC
