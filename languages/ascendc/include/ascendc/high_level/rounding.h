// High level: rounding and simple arithmetic
#pragma once

#include "elementwise.h"

namespace AscendC::DavsimLowering::DavsimHighLevel {

ASCENDC_FORMULA(FloorOf) { y = Floor(x); }
ASCENDC_FORMULA(CeilOf) { y = Ceil(x); }
ASCENDC_FORMULA(TruncOf) { y = Trunc(x); }
ASCENDC_FORMULA(RoundOf) { y = Nearest(x); }
ASCENDC_FORMULA(FracOf) {
    const Floats whole = t.need.registers > 0 ? t[0] : y;
    whole = Trunc(x);
    y = x - whole;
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
inline void SignInType(const LocalTensor<T>& dst, const LocalTensor<T>& src, Work work, int64_t count) {
    const Terms terms{{3, 2, sizeof(T)}, Reported::Sign.For(0, sizeof(T), false).least, InPlace::WRONG};
    MapInType(dst, src, work, count, terms, [](Lanes<T> y, Lanes<T> x) {
        const T scale = sizeof(T) == 2 ? 0x1p12f : 0x1p75f;  // Twice this takes the least subnormal to one or more.
        y = x * scale;
        y *= scale;
        Confine(y, y, 1);
    });
}

template <typename T>
ASCENDC_OUTLINED void ExclusiveOr(ASCENDC_DST_SRCS, Work work, int64_t count) {
    const Terms terms{{1, 1, sizeof(T)}, Reported::Xor.For(0, sizeof(T), false).least, InPlace::WRONG};
    ASCENDC_VECTOR_ONLY Under(terms, work, count, Of(dst, count), Of(src0, count), Of(src1, count), [&](Call& call) {
        InParts<T>({1}, call.room, {}, count, [&](const Registers& t, int64_t first) {
            const Lanes<T> y = From(dst, first), a = From(src0, first), b = From(src1, first), both = t[0].As<T>();
            both = a & b;
            both = ~both;
            y = a | b;
            y = y & both;
        });
    });
}

template <typename T>
ASCENDC_OUTLINED void AddScaledHalves(const LocalTensor<T>& dst, const LocalTensor<half>& src, float scale, Work work,
                                      int64_t count) {
    constexpr int arrays = __is_same(T, half) ? 2 : 1;
    const Terms terms{{arrays}, Reported::Axpy.For(0, sizeof(half), false).least,
                      __is_same(T, half) ? InPlace::HARMLESS : InPlace::WRONG};
    ASCENDC_VECTOR_ONLY Under(terms, work, count, Of(dst, count), Of(src, count), {}, [&](Call& call) {
        InParts<half>({arrays}, call.room, {}, count, [&](const Registers& t, int64_t first) {
            t[0] = Widened(From<float>(src, first), t[0]) * scale;
            const Floats y = Widened(From<float>(dst, first), t[1]);
            y += t[0];
            From<float>(dst, first) = y;
        });
    });
}

namespace Functions {
// On float, `Ceil` and `Trunc` write no scratch, but they still divide by its size.
constexpr Function Floor{{}, Reported::Floor, {}, {1}}, Round{{}, Reported::Round, {}, {1}};
constexpr Function Ceil{{}, Reported::Ceil, {1, 0}, {1}}, Trunc{{}, Reported::Trunc, {1, 0}, {1}};
constexpr Function Frac{{}, Reported::Frac, {}, {2}, FLOAT_REREADS};
constexpr Function Fmod{{6, true}, Reported::Fmod, {1, 0}, {4, 3}, FLOAT_REREADS};
}  // namespace Functions

}  // namespace AscendC::DavsimLowering::DavsimHighLevel

namespace AscendC {

/// Floor, Ceil, Trunc, Round, Frac: exact, for half and float. `Round` takes ties to even
#define ASCENDC_ROUNDING(Name, Instruction)                                                                   \
    ASCENDC_FOUR_FORMS(Name, (ASCENDC_DST_SRC), src, {                                                        \
        ASCENDC_TYPES(Name, T, half, float);                                                                  \
        constexpr DavsimHighLevel::Terms terms = DavsimHighLevel::Functions::Name.For<T>(false);                          \
        if constexpr (__is_same(T, half)) DavsimHighLevel::Map<DavsimHighLevel::Name##Of>(dst, src, work, count, {}, terms); \
        else DavsimHighLevel::MapInType(dst, src, work, count, terms,                                               \
                                  [](auto y, auto x) { y.Finally(DavsimHighLevel::Instruction(x)); });              \
    })
ASCENDC_ROUNDING(Floor, Floor)
ASCENDC_ROUNDING(Round, Nearest)
#undef ASCENDC_ROUNDING
ASCENDC_FUNCTION(Ceil)
ASCENDC_FOUR_FORMS(Trunc, (ASCENDC_DST_SRC), src, {
    ASCENDC_TYPES(Trunc, T, half, float);
    DavsimHighLevel::Terms terms = DavsimHighLevel::Functions::Trunc.For<T>(false);
    terms.overFirst = DavsimHighLevel::InPlace::ALLOWED;
    DavsimHighLevel::Map<DavsimHighLevel::TruncOf>(dst, src, work, count, {}, terms);
})
ASCENDC_FOUR_FORMS(Frac, (ASCENDC_DST_SRC), src, {
    ASCENDC_TYPES(Frac, T, half, float);
    DavsimHighLevel::Map<DavsimHighLevel::FracOf>(dst, src, work, count, {__is_same(T, half) ? 1 : 0},
                                      DavsimHighLevel::Functions::Frac.For<T>(false));
})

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
    DavsimHighLevel::Terms terms = DavsimHighLevel::Functions::Fmod.For<T>(false);
    terms.start = DavsimHighLevel::Edge::BARRIER;
    DavsimHighLevel::MapTwo<DavsimHighLevel::FmodOf>(dst, src0, src1, work, count, DavsimHighLevel::Functions::Fmod.need, terms,
                                         ((config.algo != FmodAlgo::NORMAL) || ...) ? 13 : 5);
})

/// Sign, ClampMin, ClampMax: for half and float
ASCENDC_FOUR_FORMS(Sign, (ASCENDC_DST_SRC), src, {
    ASCENDC_TYPES(Sign, T, half, float);
    DavsimHighLevel::SignInType(dst, src, work, count);
})
#define ASCENDC_CLAMP(Name, Bound)                                                                                   \
    ASCENDC_TWO_FORMS(                                                                                               \
        Name, (typename T, bool isReuseSource = false), (ASCENDC_DST_SRC), (const T scalar, const uint32_t count), { \
            ASCENDC_TYPES(Name, T, half, float);                                                                     \
            DavsimHighLevel::MapInType(dst, src, work, count, {},                                                          \
                                 [=](auto y, auto x) { y.Finally(DavsimHighLevel::Bound(x, scalar)); });                   \
        })
ASCENDC_CLAMP(ClampMin, Max)
ASCENDC_CLAMP(ClampMax, Min)
#undef ASCENDC_CLAMP

/// Xor: for int16_t and uint16_t
ASCENDC_FOUR_FORMS(Xor, (ASCENDC_DST_SRCS), src0, {
    ASCENDC_TYPES(Xor, T, int16_t, uint16_t);
    DavsimHighLevel::ExclusiveOr(dst, src0, src1, work, count);
})

/// Axpy: with `sharedTmpBuffer`, computed in float
template <typename T, typename U, bool isReuseSource = false>
inline void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U scalar, const LocalTensor<uint8_t>& work,
                 const uint32_t count) {
    ASCENDC_TYPES(Axpy, T, U, float);
    ASCENDC_TYPES(Axpy, U, half, float);
    if constexpr (__is_same(U, half)) DavsimHighLevel::AddScaledHalves(dst, src, scalar, work, count);
    else DavsimHighLevel::MapInType(dst, src, work, count, {}, [=](auto y, auto x) { y.Finally(PlusProduct(x, scalar)); });
}

}  // namespace AscendC
