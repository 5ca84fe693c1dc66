// High level: activations
#pragma once

#include "elementwise.h"

namespace AscendC::DavsimLowering::DavsimHighLevel {

// e = 1 + exp(e), the denominator of a sigmoid.
template <typename T>
DAVSIM_INLINE void OnePlusExp(const Lanes<T>& e) {
    e = Exp(e);
    e += 1;
}

// y = x / e. With `highPerformance`, the vendor's Gelu multiplies by an estimated reciprocal.
template <bool estimated, typename T>
DAVSIM_INLINE void Divide(const Lanes<T>& y, const Lanes<T>& x, const Lanes<T>& e) {
    if constexpr (estimated) e = EstimatedReciprocal(e), y = x * e;
    else y = x / e;
}

// y = x / (1 + exp(-beta x)), which writes `spare` before its last read of x.
template <bool estimated = false, typename T>
DAVSIM_INLINE void Swished(const Lanes<T>& y, const Lanes<T>& x, const Lanes<T>& spare, Exactly<T> beta) {
    spare = x * -beta;
    OnePlusExp(spare);
    Divide<estimated>(y, x, spare);
}

template <typename T>
DAVSIM_INLINE void SigmoidOf(Lanes<T> y, Lanes<T> x, const Registers& t) {
    const Lanes<T> e = t[0].As<T>();
    e = x * -1;
    OnePlusExp(e);
    y = static_cast<T>(1);
    y /= e;
}

// The tanh form, written as a sigmoid.
template <bool estimated = false>
DAVSIM_INLINE void Gelued(const Floats& y, const Floats& x, const Floats& e) {
    e = x * x;
    e *= -0.0713548163f;
    e -= 1.59576912f;
    e *= x;
    OnePlusExp(e);
    Divide<estimated>(y, x, e);
}

template <bool estimated> ASCENDC_FORMULA(GeluOf) { Gelued<estimated>(y, x, t[0]); }
template <bool estimated> ASCENDC_FORMULA(FasterGeluOf) { Swished<estimated>(y, x, t[0], 1.702f); }

// It opens downwards, and stays at zero from 2.5 on.
template <typename T>
DAVSIM_INLINE void Parabola(const Lanes<T>& gap, const Lanes<T>& magnitude) {
    constexpr float SCALE = 0.7071f, KNEE = 1.769f;
    gap = magnitude * SCALE;
    gap = Min(gap, KNEE);
    gap -= KNEE;
    gap *= gap;
    gap *= -0.1444f;
}

// max(x, 0) plus |x| times the parabola.
// The vendor takes the sign of x as x / |x|, so an estimate of that scales all but x / 2.
template <bool estimated>
ASCENDC_FORMULA(FasterGeluV2Of) {
    const Floats magnitude = t[0], gap = t[1];
    magnitude = Abs(x);
    Parabola(gap, magnitude);
    if constexpr (estimated) {
        gap += .5f;
        gap *= magnitude;
        magnitude += 1e-12f;
        magnitude = EstimatedReciprocal(magnitude);
        magnitude *= x;
        magnitude = Abs(magnitude);
        y = x * .5f;
        return y = PlusProduct(gap, magnitude);
    }
    magnitude = Min(magnitude, 4.f);
    y = Max(x, 0.f);
    y = PlusProduct(gap, magnitude);
}

// With u the sigmoid's argument, x e^min(u, 0) / (1 + e^-|u|): in half, e^-u would overflow before the result vanishes.
template <bool estimated>
ASCENDC_HALF_FORMULA(GeluOfHalf) {
    const Lanes<half> u = t[0].As<half>(), e = t[1].As<half>();
    u = x * x;
    u *= x;
    u *= 0.044715f;
    u += x;
    u *= 1.59576912f;
    e = u * -1;
    e = Min(e, u);
    OnePlusExp(e);
    Divide<estimated>(y, x, e);
    u = Min(u, 0);
    u = Exp(u);
    y *= u;
}

template <bool estimated>
ASCENDC_HALF_FORMULA(FasterGeluOfHalf) { Swished<estimated>(y, x, t[0].As<half>(), 1.702f); }

// The 1e-12 by which the manual's sign avoids 0 / 0 is zero in half, so x = 0 gives a NaN.
template <bool estimated>
ASCENDC_HALF_FORMULA(FasterGeluV2OfHalf) {
    const Lanes<half> sign = t[0].As<half>(), gate = t[1].As<half>();
    sign = Abs(x);
    Parabola(gate, sign);
    gate += .5f;
    Divide<estimated>(sign, x, sign);
    gate *= sign;
    gate += .5f;
    y = x * gate;
}

// On float the gate is computed in the destination, with no scratch.
DAVSIM_INLINE Floats Gate(const Floats& y, const Registers& t) { return t.need.registers > 0 ? t[0] : y; }

ASCENDC_FORMULA_OF_TWO(SwiGluOf, float beta) {
    Swished(Gate(y, t), b, Gate(y, t), beta);
    y = a * Gate(y, t);
}
ASCENDC_FORMULA_OF_TWO(GeGluOf) {
    Gelued(Gate(y, t), b, Gate(y, t));
    y = a * Gate(y, t);
}
ASCENDC_FORMULA_OF_TWO(ReGluOf) {
    Gate(y, t) = Max(b, 0.f);
    y = a * Gate(y, t);
}

template <typename T> constexpr Need GATED{__is_same(T, float) ? 0 : 1};

namespace Functions {
constexpr Function SwiGLU{{}, Reported::SwiGLU, {}, {3, 3, FLOAT_BYTES, 16}, FLOAT_REREADS};
constexpr Function GeGLU{{}, Reported::GeGLU, {}, {2, 2, FLOAT_BYTES, 16}, FLOAT_REREADS};
constexpr Function ReGlu{{}, Reported::ReGlu, {}, {3}, FLOAT_REREADS};
}  // namespace Functions

// The vendor's Gelu has `arrays` in the tensors' type or, for half with `highPrecision`, one more and all in float.
template <typename T>
constexpr Terms GeluTerms(int arrays, bool highPrecision) {
    const Cut cut = highPrecision && __is_same(T, half) ? Cut{arrays + 1} : Cut{arrays, arrays, sizeof(T)};
    Terms terms{cut, Reported::Gelu(0).least, InPlace::ALLOWED};
    terms.endsOverScratch = cut.elementBytes == sizeof(T);
    return terms;
}

template <typename T>
inline void SwishInType(ASCENDC_DST_SRC, Work work, int64_t count, T beta) {
    MapInType(dst, src, work, count, {{}, 0, InPlace::WRONG}, [=](auto y, auto x) { Swished(y, x, y, beta); });
}

}  // namespace AscendC::DavsimLowering::DavsimHighLevel

namespace AscendC {

/// Sigmoid: for half and float, computed in that type
ASCENDC_FOUR_FORMS(Sigmoid, (ASCENDC_DST_SRC), src, {
    ASCENDC_TYPES(Sigmoid, T, half, float);
    DavsimHighLevel::Terms terms{{1, 1, sizeof(T), DavsimLowering::PER_BLOCK<T>}, DavsimHighLevel::REPEAT_BYTES};
    terms.start = DavsimHighLevel::Edge::BARRIER;
    if constexpr (__is_same(T, half)) DavsimHighLevel::MapHalves<DavsimHighLevel::SigmoidOf<T>>(dst, src, work, count, {1}, terms);
    else DavsimHighLevel::Map<DavsimHighLevel::SigmoidOf<T>>(dst, src, work, count, {1}, terms);
})

/// Swish, Silu: computed in the tensors' type with no scratch, so `dst` must not be `src`
template <typename T, bool isReuseSource = false>
inline void Swish(ASCENDC_DST_SRC, uint32_t count, const T beta) {
    ASCENDC_TYPES(Swish, T, half, float);
    DavsimHighLevel::SwishInType(dst, src, DavsimHighLevel::Work(), count, beta);
}
template <typename T, bool isReuseSource = false>
inline void Silu(ASCENDC_DST_SRC, uint32_t count) {
    ASCENDC_TYPES(Silu, T, half, float);
    DavsimHighLevel::SwishInType(dst, src, DavsimHighLevel::Work(), count, static_cast<T>(1));
}

/// Gelu, FasterGelu, FasterGeluV2: the manual's formulas, in the tensors' type or, with `highPrecision`, in float
#define ASCENDC_GELU(Name, registers, halfRegisters, arrays)                                                           \
    ASCENDC_TWO_FORMS(                                                                                                 \
        Name, (typename T, bool highPrecision = false, bool highPerformance = false), (ASCENDC_DST_SRC),               \
        (const uint32_t count), {                                                                                      \
            ASCENDC_TYPES(Name, T, half, float);                                                                       \
            const DavsimHighLevel::Terms terms = DavsimHighLevel::GeluTerms<T>(arrays, highPrecision);                             \
            if constexpr (__is_same(T, half) && !highPrecision)                                                        \
                DavsimHighLevel::MapHalves<DavsimHighLevel::Name##OfHalf<highPerformance>>(dst, src, work, count, {halfRegisters}, \
                                                                               terms);                                 \
            else DavsimHighLevel::Map<DavsimHighLevel::Name##Of<highPerformance>>(dst, src, work, count, {registers}, terms);      \
        })
ASCENDC_GELU(Gelu, 1, 2, 2)
ASCENDC_GELU(FasterGelu, 1, 1, 1)
ASCENDC_GELU(FasterGeluV2, 2, 2, 3)
#undef ASCENDC_GELU

/// SwiGLU, GeGLU, ReGlu: `src0` times an activation of `src1`
ASCENDC_FOUR_FORMS(SwiGLU, (ASCENDC_DST_SRCS, const float& beta), src0, {
    ASCENDC_TYPES(SwiGLU, T, half, float);
    DavsimHighLevel::MapTwo<DavsimHighLevel::SwiGluOf>(dst, src0, src1, work, count, DavsimHighLevel::GATED<T>,
                                           DavsimHighLevel::Functions::SwiGLU.For<T>(false), beta);
})
ASCENDC_FOUR_FORMS(GeGLU, (ASCENDC_DST_SRCS), src0, {
    ASCENDC_TYPES(GeGLU, T, half, float);
    DavsimHighLevel::MapTwo<DavsimHighLevel::GeGluOf>(dst, src0, src1, work, count, DavsimHighLevel::GATED<T>,
                                          DavsimHighLevel::Functions::GeGLU.For<T>(false));
})
ASCENDC_FOUR_FORMS(ReGlu, (ASCENDC_DST_SRCS), src0, {
    ASCENDC_TYPES(ReGlu, T, half, bfloat16_t, float);
    DavsimHighLevel::Terms terms = DavsimHighLevel::Functions::ReGlu.For<T>(false);
    terms.overSecond = DavsimHighLevel::InPlace::HARMLESS;
    DavsimHighLevel::MapTwo<DavsimHighLevel::ReGluOf>(dst, src0, src1, work, count, DavsimHighLevel::GATED<T>, terms);
})

}  // namespace AscendC
