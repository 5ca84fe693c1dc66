// High level: logarithms, powers and hyperbolic functions
#pragma once

#include "elementwise.h"

namespace AscendC::DavsimLowering::DavsimHighLevel {

constexpr float LOG2_OF_E = 1.44269504f, LOG10_OF_E = 0.434294482f;

ASCENDC_FORMULA(Log2Of) {
    y = Ln(x);
    y *= LOG2_OF_E;
}

// v = ln(1 + v), for v from 0 up. The second term puts back what rounding the sum lost.
DAVSIM_INLINE void LogOfOnePlus(const Floats& v, const Floats& sum, const Floats& lost) {
    sum = v + 1.f;
    v = Min(v, 0x1p30f);
    lost = v + 1.f;
    lost -= 1.f;
    lost = v - lost;
    lost /= sum;
    v = Ln(sum);
    v += lost;
}

// Above this, asinh and acosh grow like the logarithm, and squares are in danger of overflow.
constexpr float LOGARITHMIC = 0x1p20f;
DAVSIM_INLINE void AddLogOfExcess(const Floats& y, const Floats& r, const Floats& magnitude, const Floats& spare) {
    spare = magnitude * (1 / LOGARITHMIC);
    spare = Max(spare, 1.f);
    spare = Ln(spare);
    y = r + spare;
}

ASCENDC_FORMULA(AsinhOf) {
    const Floats v = t[0], square = t[1], root = t[2];
    v = Abs(x);
    v = Min(v, LOGARITHMIC);
    square = v * v;
    root = square + 1.f;
    root = Sqrt(root);
    root += 1.f;
    square /= root;
    v += square;
    LogOfOnePlus(v, t[1], t[2]);
    t[1] = Abs(x);
    AddLogOfExcess(v, v, t[1], t[1]);
    WithSignOf(y, x, v, t[1], t);
}

ASCENDC_FORMULA(AcoshOf) {
    const Floats v = t[0], below = t[1], above = t[2];
    v = Min(x, LOGARITHMIC);
    above = v + 1.f;
    v -= 1.f;
    below = Sqrt(v);
    above = Sqrt(above);
    v = PlusProduct(below, above);
    LogOfOnePlus(v, t[1], t[2]);
    AddLogOfExcess(y, v, x, t[1]);
}

ASCENDC_FORMULA(AtanhOf) {
    const Floats v = t[0], gap = t[1];
    v = Abs(x);
    gap = v * -.5f;
    gap += .5f;
    v /= gap;
    LogOfOnePlus(v, t[1], t[2]);
    v *= .5f;
    WithSignOf(y, x, v, t[1], t);
}

// up = e^x / 2 and down = e^-x / 2, by way of e^(x/2) so that neither overflows before its sum does.
DAVSIM_INLINE void HalvedExponentials(const Floats& up, const Floats& down, const Floats& x, const Floats& spare) {
    up = x * .5f;
    down = x * -.5f;
    up = Exp(up);
    down = Exp(down);
    spare = up * .5f;
    up *= spare;
    spare = down * .5f;
    down *= spare;
}

// y = x P(x^2) where |x| < limit, and `far` elsewhere: near zero, a difference of exponentials cancels.
template <typename... Coefficients>
DAVSIM_INLINE void OddNearZero(const Floats& y, const Floats& x, const Floats& far, const Registers& t, float limit,
                               Coefficients... coefficients) {
    const Floats square = t[1], near = t[2];
    square = x * x;
    t.Bits() = square < limit * limit;
    Polynomial(near, square, coefficients...);
    near *= x;
    y = Pick(near, far);
}

ASCENDC_FORMULA(CoshOf) {
    HalvedExponentials(t[0], t[1], x, y);
    y = t[0] + t[1];
}

ASCENDC_FORMULA(SinhOf) {
    HalvedExponentials(t[0], t[1], x, t[2]);
    t[0] -= t[1];
    OddNearZero(y, x, t[0], t, 1.f, 0.000203939897f, 0.00832991209f, 0.166667342f, 1.f);
}

ASCENDC_FORMULA(TanhOf) {
    const Floats e = t[0];
    e = Min(x, 10.f);
    e *= 2.f;
    e = Exp(e);
    t[1] = e + 1.f;
    e -= 1.f;
    e /= t[1];
    OddNearZero(y, x, e, t, .3f, -0.0502224378f, 0.133125976f, -0.333329618f, 1.f);
}

// e^(b ln a), as the manual defines it, with C's results for whole exponents and for a base of one.
ASCENDC_FORMULA_OF_TWO(PowerOf) {
    const Floats r = t[0], u = t[1], v = t[2];
    u = Floor(b);
    t.Bits() = u == b;
    u = Abs(a);
    u = Pick(u, a);
    u = Ln(u);
    r = u * b;
    v = 0.f;
    t.Bits() = u == 0.f;
    r = Pick(v, r);
    t.Bits() = b == 0.f;
    r = Pick(v, r);
    r = Exp(r);

    u = 1.f;
    u /= a;
    u += a;  // Negative for -0 and -inf too.
    WithSignOf(u, u, r, v, t);
    v = b * .5f;
    v = Floor(v);
    v *= -2.f;
    v += b;
    t.Bits() = v == 1.f;
    y = Pick(u, r);
}

using Integers = Lanes<int32_t>;
DAVSIM_INLINE Integers IntegerSource(const LocalTensor<int32_t>& src, int64_t first, const Integers&) {
    return From(src, first);
}
DAVSIM_INLINE Integers IntegerSource(int32_t scalar, int64_t, const Integers& spare) { return spare = scalar, spare; }

// Squares and multiplies, wrapping as C does. The steps cannot depend on a tensor's values, so those take all 31.
template <typename A, typename B>
ASCENDC_OUTLINED void IntegerPower(const LocalTensor<int32_t>& dst, const A& bases, const B& exponents, Work work,
                                   int64_t count, Terms terms) {
    ASCENDC_VECTOR_ONLY Under(
        terms, work, count, Of(dst, count), Of(bases, count), Of(exponents, count), [&](Call& call) {
            InParts<int32_t>({4}, call.room, {}, count, [&](const Registers& t, int64_t first) {
                const Integers r = t[0].As<int32_t>(), base = t[1].As<int32_t>(), factor = t[2].As<int32_t>();
                const Integers spare = t[3].As<int32_t>();
                const auto exponent = [&] { return IntegerSource(exponents, first, spare); };
                int steps = 31;
                if constexpr (__is_same(B, int32_t)) steps = exponents < 0 ? 1 : 32 - __builtin_clz(exponents | 1);

                // A negative exponent gives zero, unless the base is 1 or -1.
                base = IntegerSource(bases, first, base);
                Confine(r, base, 2);
                r *= r;
                r -= 1;
                r *= r;
                r = Min(r, 1);
                factor = exponent() >> 31;
                r *= factor;
                r += 1;
                for (int step = 0; step < steps; step++) {
                    spare = exponent() << (31 - step);
                    spare.As<uint32_t>() = spare.As<uint32_t>() >> 31;
                    factor = base - 1;
                    factor *= spare;
                    factor += 1;
                    r *= factor;
                    base *= base;
                }
                From(dst, first) = r;
            });
        });
}

// Over its bases, the vendor's float sequence loses their signs, which only an odd exponent needs.
template <typename T> inline bool MayBeOdd(const LocalTensor<T>&) { return true; }
inline bool MayBeOdd(float exponent) { return __builtin_fabsf(exponent - 2 * __builtin_floorf(exponent / 2)) == 1; }

template <typename T, typename A, typename B>
inline void RaiseTo(const LocalTensor<T>& dst, const A& bases, const B& exponents, Work work, int64_t count) {
    ASCENDC_TYPES(Power, T, half, float, int32_t);
    constexpr bool integers = __is_same(T, int32_t), twoTensors = __is_same(A, B);
    Terms terms{{Reported::PowerArrays(sizeof(T), integers, twoTensors)},
                Reported::Power(0, sizeof(T), integers, twoTensors).least};
    terms.start = Edge::BARRIER;
    if constexpr (integers) {
        terms.overFirst = InPlace::WRONG;
        IntegerPower(dst, bases, exponents, work, count, terms);
    } else {
        terms.cut.fixedBytes = REPEAT_BYTES;
        if (__is_same(T, float) && MayBeOdd(exponents)) terms.overFirst = InPlace::WRONG;
        if (__is_same(T, float)) terms.overSecond = InPlace::WRONG;
        MapTwo<PowerOf>(dst, bases, exponents, work, count, {4, true}, terms);
    }
}

// e^floor(x) times the series of the rest, up to the power `degree`. The vendor's floor is an int32_t, so below -2^31
// the series overflows and the result is a NaN.
template <int degree>
ASCENDC_FORMULA(ExpSeriesOf) {
    const Floats whole = t[0], rest = t[1];
    whole = Floor(x);
    Confine(whole, whole, 0x1p31f);
    rest = x - whole;
    y = 1.f;
    for (int power = degree; power > 0; power--) {
        y *= rest;
        y *= 1.f / power;
        y += 1.f;
    }
    whole = Exp(whole);
    y *= whole;
}

// With no Taylor terms, the vendor's `Exp` is the basic one.
template <int degree, typename T>
inline void Exponential(const LocalTensor<T>& dst, const LocalTensor<T>& src, Work work, int64_t count, bool reuse) {
    if (degree == 0) return MapInType(dst, src, work, count, {}, [](auto y, auto x) { y.Finally(Exp(x)); });
    const int arrays = Reported::ExpArrays(sizeof(T), reuse);
    Terms terms{{arrays, arrays, FLOAT_BYTES, PER_BLOCK<T>}, Reported::FloatArrays(arrays, 0).least};
    terms.consumes = reuse && __is_same(T, float);
    if (terms.consumes) terms.overFirst = InPlace::WRONG;
    Map<ExpSeriesOf<degree>>(dst, src, work, count, {2}, terms);
}

template <typename T>
inline void ScaledLogarithm(const LocalTensor<T>& dst, const LocalTensor<T>& src, Work work, int64_t count, T scale) {
    MapInType(dst, src, work, count, {}, [=](auto y, auto x) { y = Ln(x), y.Finally(y * scale); });
}

namespace Functions {
constexpr Function Sinh{{3, true}, Reported::Sinh, {1}, {2}}, Cosh{{2}, Reported::Cosh, {2}, {3}};
constexpr Function Tanh{{3, true}, Reported::Tanh, {1}, {2}}, Asinh{{3, true}, Reported::Asinh, {3}, {3}};
constexpr Function Acosh{{3}, Reported::Acosh, {1}, {2}}, Atanh{{3, true}, Reported::Atanh, {1}, {2}, HALF_ENDS_OPEN};
}  // namespace Functions

}  // namespace AscendC::DavsimLowering::DavsimHighLevel

namespace AscendC {

/// Log, Log2, Log10: for half and float
ASCENDC_FOUR_FORMS(Log, (ASCENDC_DST_SRC), src, {
    ASCENDC_TYPES(Log, T, half, float);
    DavsimHighLevel::MapInType(dst, src, work, count, {}, [](auto y, auto x) { y.Finally(DavsimHighLevel::Ln(x)); });
})
ASCENDC_FOUR_FORMS(Log10, (ASCENDC_DST_SRC), src, {
    ASCENDC_TYPES(Log10, T, half, float);
    DavsimHighLevel::ScaledLogarithm<T>(dst, src, work, count, DavsimHighLevel::LOG10_OF_E);
})
ASCENDC_FOUR_FORMS(Log2, (ASCENDC_DST_SRC), src, {
    ASCENDC_TYPES(Log2, T, half, float);
    if constexpr (__is_same(T, float)) DavsimHighLevel::ScaledLogarithm(dst, src, work, count, DavsimHighLevel::LOG2_OF_E);
    else DavsimHighLevel::Map<DavsimHighLevel::Log2Of>(dst, src, work, count, {}, {{1}, DavsimHighLevel::Reported::Log2(0, 2).least});
})

/// Exp: with a number of Taylor terms for the fraction of each element
ASCENDC_TWO_FORMS(Exp, (typename T, uint8_t taylorExpandLevel, bool isReuseSource = false), (ASCENDC_DST_SRC),
                  (const uint32_t count), {
                      ASCENDC_TYPES(Exp, T, half, float);
                      DavsimHighLevel::Exponential<taylorExpandLevel>(dst, src, work, count, isReuseSource);
                  })

/// Power: of two tensors or of a tensor and a scalar, for half, float and int32_t
ASCENDC_FOUR_FORMS(Power, (ASCENDC_DST_SRCS), src0, { DavsimHighLevel::RaiseTo(dst, src0, src1, work, count); })
ASCENDC_FOUR_FORMS(Power, (ASCENDC_DST_SRC, const T& exponent), src,
                   { DavsimHighLevel::RaiseTo(dst, src, exponent, work, count); })
ASCENDC_FOUR_FORMS(Power, (const LocalTensor<T>& dst, const T& base, const LocalTensor<T>& src), src,
                   { DavsimHighLevel::RaiseTo(dst, base, src, work, count); })

/// Sinh, Cosh, Tanh, Asinh, Acosh, Atanh: for half and float
ASCENDC_FUNCTION(Sinh)
ASCENDC_FUNCTION(Cosh)
ASCENDC_FUNCTION(Tanh)
ASCENDC_FUNCTION(Asinh)
ASCENDC_FUNCTION(Acosh)
ASCENDC_FUNCTION(Atanh)

}  // namespace AscendC
