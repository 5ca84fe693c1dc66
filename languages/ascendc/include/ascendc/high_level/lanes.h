// Vector instructions written as assignments, for the high-level calls. None of it is public.
//
// Each assignment to `Lanes` is one instruction under the current mask, and a barrier after it.
#pragma once

#include "contract.h"

#define ASCENDC_STEP(...)                                                  \
    Step {                                                                 \
        [=](const auto& d) __attribute__((always_inline)) { __VA_ARGS__; } \
    }

namespace AscendC::DavsimLowering::DavsimHighLevel {

// An instruction that waits for its destination.
template <typename F> struct Step {
    F Into;
};
template <typename F> Step(F) -> Step<F>;

ASCENDC_OUTLINED void ScreenLanes(const TBuffAddr* tensor, uint32_t address, int64_t repeats, int64_t blockStride,
                                  int64_t repeatStride, int64_t perRepeat, int64_t perBlock) {
    TBuffAddr at = *tensor;
    at.bufferAddr = address;
    ScreenRepeats(ASCENDC_PIECES(at), -1, repeats, blockStride, repeatStride, perRepeat, perBlock);
}

// An operand. Strides are in blocks, and an instruction repeats as often as its destination says.
template <typename T>
struct Lanes {
    using Element = T;

    uint32_t address;
    uint8_t repeats = 1, blockStride = 1, repeatStride = 8;
    const TBuffAddr* tensor = nullptr;  // The kernel's own, whose bounds are checked; null for scratch.

    template <typename U> DAVSIM_INLINE Lanes<U> As() const {
        return {address, repeats, blockStride, repeatStride, tensor};
    }
    // The same memory for narrower elements, which lie packed in a conversion to or from `Wide`.
    template <typename U, typename Wide = T>
    DAVSIM_INLINE Lanes<U> Packed() const {
        return {address, repeats, 1, DENSE<U, Wide>, tensor};
    }

    DAVSIM_INLINE Lanes After(int64_t elements) const {
        return {static_cast<uint32_t>(address + Bytes<T>(elements)), repeats, blockStride, repeatStride, tensor};
    }

    DAVSIM_INLINE Stored<T>* At() const {
        if (tensor) ScreenLanes(tensor, address, repeats, blockStride, repeatStride, PER_REPEAT<T>, PER_BLOCK<T>);
        return reinterpret_cast<Stored<T>*>(uint64_t{address});
    }

    template <typename F>
    DAVSIM_INLINE void operator=(const Step<F>& step) const {
        step.Into(*this);
        pipe_barrier(PIPE_V);
    }
    DAVSIM_INLINE void operator=(T value) const {
        *this = ASCENDC_STEP(vector_dup(d.At(), value, d.repeats, d.blockStride, 1, d.repeatStride, 0));
    }
    DAVSIM_INLINE void operator=(const Lanes& a) const {
        if (a.address != address || a.repeatStride != repeatStride)
            *this = ASCENDC_STEP(
                vcopy(d.At(), a.At(), d.repeats, d.blockStride, a.blockStride, d.repeatStride, a.repeatStride));
    }
    // Converts, to the nearest value.
    template <typename U>
    DAVSIM_INLINE void operator=(const Lanes<U>& a) const {
        constexpr bool exact = BITS<T> > BITS<U> && !std::is_integral_v<T>;
        *this = Converted<exact ? RoundMode::CAST_NONE : RoundMode::CAST_RINT>(a);
    }
    // For the last instruction of a call that ends without a barrier.
    template <typename F> DAVSIM_INLINE void Finally(const Step<F>& step) const { step.Into(*this); }

    template <typename B> DAVSIM_INLINE void operator+=(const B& b) const { *this = *this + b; }
    template <typename B> DAVSIM_INLINE void operator-=(const B& b) const { *this = *this - b; }
    template <typename B> DAVSIM_INLINE void operator*=(const B& b) const { *this = *this * b; }
    template <typename B> DAVSIM_INLINE void operator/=(const B& b) const { *this = *this / b; }

    template <RoundMode mode, typename U>
    static DAVSIM_INLINE auto Converted(const Lanes<U>& a) {
        return ASCENDC_STEP(Convert<T, U>(d.At(), a.At(), mode, d.repeats,
                                          {d.blockStride, a.blockStride, d.repeatStride, a.repeatStride}));
    }
};
using Floats = Lanes<float>;

// A tensor from an element on, for instructions in counter mode beside operands of type `Wide`.
template <typename Wide = void, typename T>
DAVSIM_INLINE Lanes<T> From(const LocalTensor<T>& tensor, int64_t first = 0) {
    constexpr uint8_t stride = DENSE<T, std::conditional_t<std::is_void_v<Wide>, T, Wide>>;
    return {static_cast<uint32_t>(tensor.GetPhyAddr(first)), 1, 1, stride, &tensor.address_};
}

#define ASCENDC_ONE_STRIDES d.repeats, d.blockStride, a.blockStride, d.repeatStride, a.repeatStride
#define ASCENDC_TWO_STRIDES \
    d.repeats, d.blockStride, a.blockStride, b.blockStride, d.repeatStride, a.repeatStride, b.repeatStride
#define ASCENDC_ONE(name, intrinsic)                                         \
    template <typename T> DAVSIM_INLINE auto name(const Lanes<T>& a) {       \
        return ASCENDC_STEP(intrinsic(d.At(), a.At(), ASCENDC_ONE_STRIDES)); \
    }
#define ASCENDC_SCALAR(name, intrinsic, value)                                       \
    template <typename T> DAVSIM_INLINE auto name(const Lanes<T>& a, Exactly<T> b) { \
        return ASCENDC_STEP(intrinsic(d.At(), a.At(), value, ASCENDC_ONE_STRIDES));  \
    }
#define ASCENDC_TWO(name, intrinsic, ...)                                                           \
    template <typename T> DAVSIM_INLINE auto name(const Lanes<T>& a, const Lanes<T>& b) {           \
        return ASCENDC_STEP(intrinsic(d.At(), a.At(), b.At(), ASCENDC_TWO_STRIDES, ##__VA_ARGS__)); \
    }
#define ASCENDC_EITHER(name, intrinsic) \
    ASCENDC_TWO(name, intrinsic)        \
    ASCENDC_SCALAR(name, intrinsic##s, b)

ASCENDC_EITHER(operator+, vadd)
ASCENDC_EITHER(operator*, vmul)
ASCENDC_EITHER(Min, vmin)
ASCENDC_EITHER(Max, vmax)
ASCENDC_TWO(operator-, vsub)
ASCENDC_SCALAR(operator-, vadds, static_cast<T>(-b))
ASCENDC_TWO(operator/, vdiv)
ASCENDC_TWO(operator&, vand)
ASCENDC_TWO(operator|, vor)
ASCENDC_SCALAR(operator<<, vshl, b)
ASCENDC_SCALAR(operator>>, vshr, b)
ASCENDC_ONE(operator~, vnot)
ASCENDC_ONE(Abs, vabs)
ASCENDC_ONE(Exp, vexp)
ASCENDC_ONE(Ln, vln)
ASCENDC_ONE(Sqrt, vsqrt)
ASCENDC_ONE(EstimatedReciprocal, vrec)
ASCENDC_ONE(Nearest, vconv_f322f32r)
ASCENDC_ONE(Floor, vconv_f322f32f)
ASCENDC_ONE(Ceil, vconv_f322f32c)
ASCENDC_ONE(Trunc, vconv_f322f32z)

// The destination plus a times b.
ASCENDC_TWO(PlusProduct, vmla)
ASCENDC_SCALAR(PlusProduct, vaxpy, b)

// Comparisons go to the call's bits. `Pick` gives a where the last one held, and b elsewhere.
ASCENDC_TWO(operator<, vcmpv_lt)
ASCENDC_TWO(operator==, vcmpv_eq)
ASCENDC_SCALAR(operator<, vcmpvs_lt, b)
ASCENDC_SCALAR(operator==, vcmpvs_eq, b)
ASCENDC_TWO(Pick, vsel, static_cast<int64_t>(SELMODE::VSEL_TENSOR_TENSOR_MODE))

#undef ASCENDC_ONE_STRIDES
#undef ASCENDC_TWO_STRIDES
#undef ASCENDC_ONE
#undef ASCENDC_SCALAR
#undef ASCENDC_TWO
#undef ASCENDC_EITHER

// p = the polynomial in x whose coefficients are given, highest first.
template <typename... Rest>
DAVSIM_INLINE void Polynomial(const Floats& p, const Floats& x, float highest, float next, Rest... rest) {
    p = x * highest;
    p += next;
    ((p *= x, p += rest), ...);
}

template <typename T>
DAVSIM_INLINE void Confine(const Lanes<T>& y, const Lanes<T>& x, Exactly<T> limit) {
    y = Min(x, limit);
    y = Max(y, -limit);
}

// The scratch of davsim's own sequence. It works on so many lanes at a time, and needs for them
struct Need {
    int registers = 0;     // so many arrays with a float for each lane,
    bool selects = false;  // perhaps a bit for each lane,
    int statistics = 0;    // and, in a call on rows, so many arrays with a block for each repeat.

    // Blocks are spread eight at a time, unless the call is `narrow` and so takes one row at a time.
    static constexpr int64_t StatisticBytes(int64_t lanes, bool narrow) {
        return narrow ? BLOCK_BYTES : Groups(lanes, 8 * LANES) * REPEAT_BYTES;
    }
    constexpr int64_t BitsBytes(int64_t lanes) const { return selects ? Padded(Groups(lanes, 8), BLOCK_BYTES) : 0; }
    constexpr int64_t Bytes(int64_t lanes, bool narrow) const {
        return registers * FLOAT_BYTES * lanes + BitsBytes(lanes) + statistics * StatisticBytes(lanes, narrow);
    }
};

// Scratch, laid out as a `Need` says.
struct Registers {
    uint32_t address, lanes;
    Need need;
    bool narrow;

    DAVSIM_INLINE Floats operator[](int index) const { return {address + index * 4 * lanes}; }
    DAVSIM_INLINE Lanes<uint8_t> Bits() const { return {(*this)[need.registers].address}; }
    DAVSIM_INLINE Floats Statistic(int index) const {
        const int64_t offset = need.BitsBytes(lanes) + index * Need::StatisticBytes(lanes, narrow);
        return {static_cast<uint32_t>(Bits().address + offset)};
    }

    // Makes `Pick` follow the bits. It overwrites register 0.
    void PointAtBits() const {
        const auto word = (*this)[0].As<uint32_t>();
        StartCounting(PER_BLOCK<uint32_t>);
        word = Bits().address;
        set_cmpmask(word.At());
        pipe_barrier(PIPE_V);
    }
};

inline void RequireRoom(const Work& room, int64_t bytes) {
    if (room.bytes < bytes) davsim_request("no_room", (int64_t)room.call, bytes, room.bytes);
}

// `repeats` is the whole of the work. The lanes are whole repeats if one fits, or else a multiple of `fewest`.
ASCENDC_OUTLINED Registers Allot(Need need, const Work& room, int64_t repeats, int64_t fewest) {
    constexpr int64_t AMPLE_BYTES = 16 * 1024;  // More than this, or than the source as floats, gains little.
    const uint32_t address = room.address;
    int64_t lanes = Larger(repeats, 1) * LANES;
    if (need.registers == 0) return {address, static_cast<uint32_t>(lanes), need, false};
    const int64_t bytes = Smaller(room.bytes, Larger(AMPLE_BYTES, lanes * FLOAT_BYTES));
    lanes = Smaller(lanes, bytes / (need.registers * REPEAT_BYTES) * LANES);
    while (lanes > 0 && need.Bytes(lanes, false) > bytes) lanes -= LANES;
    if (lanes > 0) return {address, static_cast<uint32_t>(lanes), need, false};

    RequireRoom(room, need.Bytes(fewest, true));
    for (lanes = LANES; need.Bytes(lanes, true) > bytes;) lanes -= fewest;
    return {address, static_cast<uint32_t>(lanes), need, true};
}

// Calls `body(first, count)` for each part of `total` elements, with the count in the mask.
template <typename F>
DAVSIM_INLINE void EachPart(int64_t total, int64_t part, F body) {
    WriteMaskMode(true);
    for (int64_t first = 0; first < total; first += part) {
        WriteMask(0, Least(part, total - first));
        body(first, Least(part, total - first));
    }
}

// The kernel ordered its tensors for the vector unit, so the scalar unit reads them between two of its instructions.
struct ScalarReads {
    ScalarReads() { Order<HardEvent::V_S>(); }
    ~ScalarReads() { Order<HardEvent::S_V>(); }
};

// 0, 1, 2, ... in so many lanes of a register.
inline void Ramp(const Floats& ramp, int64_t count) {
    CreateVecIndex(LocalTensor<float>(TPosition::VECCALC, ramp.address, count), 0.f, count);
    pipe_barrier(PIPE_V);
}

// Elements from byte offsets after `base`.
template <typename T>
DAVSIM_INLINE auto Gathered(const Lanes<T>& offsets, uint32_t base) {
    return ASCENDC_STEP(vgather(d.template As<Word<typename std::decay_t<decltype(d)>::Element>>().At(),
                                offsets.template As<uint32_t>().At(), base, d.repeatStride, d.repeats));
}

// Elements as floats: where they are, or converted into `spare`.
template <typename T>
DAVSIM_INLINE Floats Widened(const Lanes<T>& x, const Floats& spare) {
    if constexpr (__is_same(T, float)) return x;
    else return spare = x, spare;
}

// Where to compute a result for `y`. Assigning that to `y` afterwards converts it, or does nothing.
template <typename T>
DAVSIM_INLINE Floats Staging(const Lanes<T>& y, const Floats& spare) {
    if constexpr (__is_same(T, float)) return y;
    else return spare;
}

}  // namespace AscendC::DavsimLowering::DavsimHighLevel

namespace AscendC {
namespace DavsimHighLevel = DavsimLowering::DavsimHighLevel;
}
