// High level: rounding and simple arithmetic
#pragma once

#include "elementwise.h"

namespace AscendC::Lowering::HighLevel {

ASCENDC_FORMULA(FloorOf) { y = Floor(x); }
ASCENDC_FORMULA(CeilOf) { y = Ceil(x); }
ASCENDC_FORMULA(TruncOf) { y = Trunc(x); }
ASCENDC_FORMULA(RoundOf) { y = Nearest(x); }
ASCENDC_FORMULA(FracOf) {
    t[0] = Trunc(x);
    y = x - t[0];
}

// Keeps the leading twelve bits, so that the product of two such numbers is exact.
DAVSIM_INLINE void Shorten(const Floats& y, const Floats& x) {
    const auto bits = y.As<uint32_t>();
    bits = x.As<uint32_t>() >> 12;
    bits = bits << 12;
}

// Long division, which is exact. Each step takes eleven bits off the quotient.
ASCENDC_FORMULA_OF_TWO(FmodOf, int steps) {
    const Floats rest = t[0], divisor = t[1], high = t[2], low = t[3], quotient = t[4], spare = t[5];
    rest = Abs(a);
    divisor = Abs(b);
    Shorten(high, divisor);
    low = divisor - high;
    for (int step = 0; step < steps; step++) {
        quotient = rest / divisor;
        quotient = Trunc(quotient);
        Shorten(quotient, quotient);
        quotient *= -1.f;
        rest = PlusProduct(quotient, high);
        rest = PlusProduct(quotient, low);
    }
    t.Bits() = rest < 0.f;  // A quotient was rounded up.
    spare = rest + divisor;
    rest = Pick(spare, rest);
    spare = Abs(a);
    t.Bits() = spare < divisor;  // Which covers an infinite divisor.
    rest = Pick(spare, rest);
    WithSignOf(y, a, rest, spare, t);
}

template <typename T>
inline void SignInType(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count) {
    MapInType(dst, src, count, [](Lanes<T> y, Lanes<T> x) {
        const T scale = sizeof(T) == 2 ? 0x1p12f : 0x1p75f;  // Twice this takes the least subnormal to one or more.
        y = x * scale;
        y *= scale;
        Confine(y, y, 1);
    });
}

template <typename T>
ASCENDC_OUTLINED void ExclusiveOr(ASCENDC_DST_SRCS, Work work, int64_t count) {
    ASCENDC_VECTOR_ONLY
        InParts<Needs::Xor, T>(work, count, [&](const Registers& t, int64_t first) {
            const Lanes<T> y = From(dst, first), a = From(src0, first), b = From(src1, first), both = t[0].As<T>();
            both = a & b;
            both = ~both;
            y = a | b;
            y = y & both;
        });
}

template <typename T, typename U>
ASCENDC_OUTLINED void AddScaled(const LocalTensor<T>& dst, const LocalTensor<U>& src, float scale, Work work,
                                int64_t count) {
    ASCENDC_VECTOR_ONLY
        InParts<Needs::Axpy, U>(work, count, [&](const Registers& t, int64_t first) {
            t[0] = Widened(From<float>(src, first), t[0]) * scale;
            const Floats y = Widened(From<float>(dst, first), t[1]);
            y += t[0];
            From<float>(dst, first) = y;
        });
}

}  // namespace AscendC::Lowering::HighLevel

namespace AscendC {

/// Floor, Ceil, Trunc, Round, Frac: exact, for half and float. `Round` takes ties to even
ASCENDC_FUNCTION(Floor, InFloat)
ASCENDC_FUNCTION(Ceil, InFloat)
ASCENDC_FUNCTION(Trunc, InFloat)
ASCENDC_FUNCTION(Round, InFloat)
ASCENDC_FUNCTION(Frac, Frac)

/// Fmod, FmodConfig, FmodAlgo: exact for quotients below 2^44, or 2^127 with `ITERATION_COMPENSATION`
constexpr uint32_t FMOD_ITERATION_NUM_MAX = 11;
enum class FmodAlgo { NORMAL, ITERATION_COMPENSATION };
struct FmodConfig {
    FmodAlgo algo = FmodAlgo::NORMAL;
    uint32_t iterationNum = FMOD_ITERATION_NUM_MAX;
};
constexpr FmodConfig DEFAULT_FMOD_CONFIG;
ASCENDC_FOUR_FORMS(Fmod, (ASCENDC_DST_SRCS), src0, {
    ASCENDC_TYPES(Fmod, T, half, float);
    HighLevel::MapTwo<HighLevel::FmodOf, HighLevel::Needs::Fmod>(dst, src0, src1, work, count,
                                                                 ((config.algo != FmodAlgo::NORMAL) || ...) ? 13 : 5);
})

/// Sign, ClampMin, ClampMax: for half and float
ASCENDC_FOUR_FORMS(Sign, (ASCENDC_DST_SRC), src, {
    ASCENDC_TYPES(Sign, T, half, float);
    HighLevel::SignInType(dst, src, count);
})
#define ASCENDC_CLAMP(Name, Bound)                                                                                   \
    ASCENDC_TWO_FORMS(                                                                                               \
        Name, (typename T, bool isReuseSource = false), (ASCENDC_DST_SRC), (const T scalar, const uint32_t count), { \
            ASCENDC_TYPES(Name, T, half, float);                                                                     \
            HighLevel::MapInType(dst, src, count, [=](auto y, auto x) { y = HighLevel::Bound(x, scalar); });         \
        })
ASCENDC_CLAMP(ClampMin, Max)
ASCENDC_CLAMP(ClampMax, Min)
#undef ASCENDC_CLAMP

/// Xor: for int16_t and uint16_t
ASCENDC_FOUR_FORMS(Xor, (ASCENDC_DST_SRCS), src0, {
    ASCENDC_TYPES(Xor, T, int16_t, uint16_t);
    HighLevel::ExclusiveOr(dst, src0, src1, work, count);
})

/// Axpy: with `sharedTmpBuffer`, computed in float
template <typename T, typename U, bool isReuseSource = false>
inline void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U scalar, const LocalTensor<uint8_t>& work,
                 const uint32_t count) {
    ASCENDC_TYPES(Axpy, T, U, float);
    ASCENDC_TYPES(Axpy, U, half, float);
    HighLevel::AddScaled(dst, src, scalar, work, count);
}

}  // namespace AscendC
