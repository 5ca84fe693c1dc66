// Vector instructions written as assignments, for the high-level calls. None of it is public.
//
// Each assignment to `Lanes` is one instruction under the current mask, and a barrier after it.
#pragma once

#include "scratch_sizes.h"

#define ASCENDC_STEP(...)                                                  \
    Step {                                                                 \
        [=](const auto& d) __attribute__((always_inline)) { __VA_ARGS__; } \
    }

namespace AscendC::Lowering::HighLevel {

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

// Every call stands between barriers, and leaves a full mask in normal mode.
struct Call {
    DAVSIM_INLINE Call() { pipe_barrier(PIPE_V); }
    DAVSIM_INLINE ~Call() { StopCounting(); }
};

// Scratch memory: the kernel's `sharedTmpBuffer`, or by default what its pipe has not handed out.
struct Work {
    Work() : address(currentPipe != nullptr ? Least(FirstUnused(), TOTAL_UB_SIZE) : TMP_UB_OFFSET) {
        bytes = TOTAL_UB_SIZE - address;
    }
    Work(const LocalTensor<uint8_t>& tensor) : address(tensor.GetPhyAddr()), bytes(tensor.GetLength()) {}

    // A kernel may give only what the vendor's sequence takes. Then the API's own part of UB serves, if it is free.
    Work AtLeast(int64_t wanted) const {
        if (bytes >= wanted) return *this;
        Work spare;
        spare.bytes = Smaller(spare.bytes, TMP_UB_SIZE);
        spare.address = TOTAL_UB_SIZE - spare.bytes;
        return spare.bytes > bytes ? spare : *this;
    }

    uint32_t address, bytes;
};

ASCENDC_OUTLINED void RefuseScratch() {
    Refuse(
        "has too little scratch: give it a sharedTmpBuffer of the size that its host helper reports, "
        "or leave that much of UB free");
}

// Scratch, laid out as a `Need` says for as many lanes as fit.
struct Registers {
    uint32_t address, lanes, count, statistics;

    DAVSIM_INLINE Floats operator[](int index) const { return {address + index * 4 * lanes}; }
    DAVSIM_INLINE Lanes<uint8_t> Bits() const { return {address + count * 4 * lanes}; }
    DAVSIM_INLINE Floats Statistic(int index) const {
        return {static_cast<uint32_t>(statistics + index * Groups(lanes, 8 * LANES) * REPEAT_BYTES)};
    }

    // Makes `Pick` follow the bits.
    void PointAtBits() const {
        const auto word = Bits().As<uint32_t>();
        StartCounting(PER_BLOCK<uint32_t>);
        word = word.address;
        set_cmpmask(word.At());
        pipe_barrier(PIPE_V);
    }
};

// `repeats` is the whole of the work. The lanes are whole repeats if one fits, or else a multiple of `fewest`.
ASCENDC_OUTLINED Registers Allot(Need need, Work work, int64_t repeats, int64_t elementBytes, int64_t fewest = LANES) {
    const uint32_t count = need.Registers(elementBytes);
    if (need.Bytes(LANES, elementBytes) == 0) return {0, static_cast<uint32_t>(Larger(repeats, 1) * LANES), 0};
    work = work.AtLeast(need.Bytes(LANES, elementBytes));
    const int64_t bytes = Smaller(work.bytes, need.Most(repeats, elementBytes));
    int64_t lanes = Smaller(Larger(repeats, 1), bytes / (count * REPEAT_BYTES) + 1) * LANES;
    while (lanes > 0 && need.Bytes(lanes, elementBytes) > bytes) lanes -= lanes > LANES ? LANES : fewest;
    if (lanes == 0) RefuseScratch();
    need.statistics = 0;
    return {work.address, static_cast<uint32_t>(lanes), count,
            static_cast<uint32_t>(work.address + need.Bytes(lanes, elementBytes))};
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

}  // namespace AscendC::Lowering::HighLevel

namespace AscendC {
namespace HighLevel = Lowering::HighLevel;
}
