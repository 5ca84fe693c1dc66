// High level: activations
#pragma once

#include "elementwise.h"

namespace AscendC::Lowering::HighLevel {

// e = 1 + exp(e), the denominator of a sigmoid.
template <typename T>
DAVSIM_INLINE void OnePlusExp(const Lanes<T>& e) {
    e = Exp(e);
    e += 1;
}

// y = x / (1 + exp(-beta x)), which writes `spare` before its last read of x.
template <typename T>
DAVSIM_INLINE void Swished(const Lanes<T>& y, const Lanes<T>& x, const Lanes<T>& spare, Exactly<T> beta) {
    spare = x * -beta;
    OnePlusExp(spare);
    y = x / spare;
}

ASCENDC_FORMULA(SigmoidOf) {
    t[0] = x * -1.f;
    OnePlusExp(t[0]);
    y = 1.f;
    y /= t[0];
}

// The tanh form, written as a sigmoid.
DAVSIM_INLINE void Gelued(const Floats& y, const Floats& x, const Floats& e) {
    e = x * x;
    e *= -0.0713548163f;
    e -= 1.59576912f;
    e *= x;
    OnePlusExp(e);
    y = x / e;
}

ASCENDC_FORMULA(GeluOf) { Gelued(y, x, t[0]); }
ASCENDC_FORMULA(FasterGeluOf) { Swished(y, x, t[0], 1.702f); }

// max(x, 0) less a parabola in |x| that reaches zero at 2.5.
ASCENDC_FORMULA(FasterGeluV2Of) {
    constexpr float SCALE = 0.7071f, KNEE = 1.769f;
    const Floats magnitude = t[0], gap = t[1];
    magnitude = Abs(x);
    gap = magnitude * SCALE;
    gap = Min(gap, KNEE);
    gap -= KNEE;
    gap *= gap;
    gap *= -0.1444f;
    magnitude = Min(magnitude, 4.f);
    y = Max(x, 0.f);
    y = PlusProduct(gap, magnitude);
}

ASCENDC_FORMULA_OF_TWO(SwiGluOf, float beta) {
    Swished(t[0], b, t[0], beta);
    y = a * t[0];
}
ASCENDC_FORMULA_OF_TWO(GeGluOf) {
    Gelued(t[0], b, t[0]);
    y = a * t[0];
}
ASCENDC_FORMULA_OF_TWO(ReGluOf) {
    t[0] = Max(b, 0.f);
    y = a * t[0];
}

}  // namespace AscendC::Lowering::HighLevel

namespace AscendC {

/// Sigmoid: for half and float
ASCENDC_FUNCTION(Sigmoid, Sigmoid)

/// Swish, Silu: computed in the tensors' type with no scratch, so `dst` must not be `src`
template <typename T, bool isReuseSource = false>
inline void Swish(ASCENDC_DST_SRC, uint32_t count, const T beta) {
    ASCENDC_TYPES(Swish, T, half, float);
    HighLevel::MapInType(dst, src, count, [=](auto y, auto x) { HighLevel::Swished(y, x, y, beta); });
}
template <typename T, bool isReuseSource = false>
inline void Silu(ASCENDC_DST_SRC, uint32_t count) {
    ASCENDC_TYPES(Silu, T, half, float);
    Swish(dst, src, count, static_cast<T>(1));
}

/// Gelu, FasterGelu, FasterGeluV2: the manual's formulas, always computed in float
#define ASCENDC_GELU(Name, need)                                                                                       \
    ASCENDC_TWO_FORMS(Name, (typename T, bool highPrecision = false, bool highPerformance = false), (ASCENDC_DST_SRC), \
                      (const uint32_t count), {                                                                        \
                          ASCENDC_TYPES(Name, T, half, float);                                                         \
                          HighLevel::Map<HighLevel::Name##Of, HighLevel::Needs::need>(dst, src, work, count);          \
                      })
ASCENDC_GELU(Gelu, Sigmoid)
ASCENDC_GELU(FasterGelu, Sigmoid)
ASCENDC_GELU(FasterGeluV2, FasterGeluV2)
#undef ASCENDC_GELU

/// SwiGLU, GeGLU, ReGlu: `src0` times an activation of `src1`
ASCENDC_FOUR_FORMS(SwiGLU, (ASCENDC_DST_SRCS, const float& beta), src0, {
    ASCENDC_TYPES(SwiGLU, T, half, float);
    HighLevel::MapTwo<HighLevel::SwiGluOf, HighLevel::Needs::Glu>(dst, src0, src1, work, count, beta);
})
ASCENDC_FOUR_FORMS(GeGLU, (ASCENDC_DST_SRCS), src0, {
    ASCENDC_TYPES(GeGLU, T, half, float);
    HighLevel::MapTwo<HighLevel::GeGluOf, HighLevel::Needs::Glu>(dst, src0, src1, work, count);
})
ASCENDC_FOUR_FORMS(ReGlu, (ASCENDC_DST_SRCS), src0, {
    ASCENDC_TYPES(ReGlu, T, half, bfloat16_t, float);
    HighLevel::MapTwo<HighLevel::ReGluOf, HighLevel::Needs::Glu>(dst, src0, src1, work, count);
})

}  // namespace AscendC
