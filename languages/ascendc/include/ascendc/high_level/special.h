// High level: the error and gamma functions
#pragma once

#include "exponential.h"
#include "trigonometric.h"

namespace AscendC::DavsimLowering::DavsimHighLevel {

// Away from zero, the polynomial gives the logarithm of erfc.
ASCENDC_FORMULA(ErfOf) {
    const Floats far = t[0], v = t[1];
    v = Abs(x);
    v = Min(v, 4.f);
    v -= .8f;
    Polynomial(far, v, 0.0001671996f, -0.00199266127f, 0.0117980922f, -0.050215248f, -0.815646768f, -2.30704546f,
               -1.35518718f);
    far = Exp(far);
    far -= 1.f;
    t.Bits() = x < 0.f;
    v = far * -1.f;
    far = Pick(far, v);
    OddNearZero(y, x, far, t, .8f, -0.000653523486f, 0.00508513022f, -0.0268208068f, 0.112831131f, -0.376126021f,
                1.12837911f);
}

// e^(-a^2) P((a - 2) / (a + 2)) / (a + 2) for a = |x|. The square is taken in two parts, of which the large one is
// exact.
ASCENDC_FORMULA(ErfcOf) {
    const Floats r = t[0], a = t[1], u = t[2], v = t[3];
    t.Bits() = x < 0.f;
    a = Abs(x);
    a = Min(a, 10.25f);
    u = a - 2.f;
    v = a + 2.f;
    u /= v;
    Polynomial(r, u, -4.5066703e-05f, -0.000526351039f, -0.000726915954f, 0.00304054655f, 0.00643496867f,
               -0.0215021744f, -0.0364358164f, 0.279471457f, -0.687160909f, 1.02158272f);
    r /= v;
    u = a * 64.f;
    u = Nearest(u);
    u *= 1 / 64.f;
    v = u - a;
    a += u;
    v *= a;
    v = Exp(v);
    r *= v;
    v = u * -1.f;
    v *= u;
    v = Exp(v);
    r *= v;
    v = r * -1.f;
    v += 2.f;
    y = Pick(v, r);
}

// angle = pi times the distance from x to the nearest whole number.
DAVSIM_INLINE void AngleToWhole(const Floats& angle, const Floats& x) {
    angle = Nearest(x);
    angle = x - angle;
    angle *= HALF_TURN;
}

// Below 3.5: lgamma(2 + u) - ln(v), where v has the factors that the recurrence takes off. Above: Stirling's series.
// Below zero: reflection.
// On float, the vendor's series starts from an estimated reciprocal.
template <bool estimated>
ASCENDC_FORMULA(LogGamma) {
    const Floats r = t[0], a = t[1], u = t[2], v = t[3], p = t[4];
    a = Abs(x);
    t.Bits() = a < 1.5f;
    u = a - 2.f;
    p = a - 1.f;
    u = Pick(p, u);
    v = 1.f;
    v = Pick(a, v);
    t.Bits() = a < .5f;
    u = Pick(a, u);
    p = a + 1.f;
    p *= a;
    v = Pick(p, v);
    Polynomial(r, u, -8.53362417e-06f, 6.2080333e-05f, -0.000214601663f, 0.00052825379f, -0.00120587263f,
               0.00288882013f, -0.00738254329f, 0.020580722f, -0.0673525184f, 0.322467029f, 0.422784328f);
    r *= u;
    v = Ln(v);
    r -= v;

    if constexpr (estimated) u = EstimatedReciprocal(a);
    else u = 1.f, u /= a;
    v = u * u;
    Polynomial(p, v, -1 / 1680.f, 1 / 1260.f, -1 / 360.f, 1 / 12.f);
    p *= u;
    p += 0.418938533f;  // ln(2 pi) / 2 - 1 / 2
    u = Ln(a);
    u -= 1.f;
    v = a - .5f;
    p = PlusProduct(u, v);
    t.Bits() = a < 3.5f;
    r = Pick(r, p);

    u = Max(x, -0x1p24f);
    AngleToWhole(v, u);
    u = Abs(v);
    SineNearZero(u, u, v, p);
    u *= 1 / HALF_TURN;
    u = Ln(u);
    a = Min(a, 0x1p24f);
    a = Ln(a);
    u += a;
    v = Min(r, 0x1p100f);
    u += v;
    u *= -1.f;
    t.Bits() = x < 0.f;
    y = Pick(u, r);
}

// Six steps of the recurrence, then the asymptotic series. Below zero: reflection.
ASCENDC_FORMULA(DigammaOf) {
    const Floats r = t[0], a = t[1], u = t[2], v = t[3], one = t[4];
    t.Bits() = x < 0.f;
    one = 1.f;
    a = one - x;
    a = Pick(a, x);
    u = a + 6.f;
    r = Ln(u);
    u = one / u;
    r = PlusProduct(u, -.5f);
    u *= u;
    Polynomial(v, u, 1 / 240.f, -1 / 252.f, 1 / 120.f, -1 / 12.f);
    r = PlusProduct(u, v);
    for (int step = 5; step >= 0; step--) {
        u = a + static_cast<float>(step);
        u = one / u;
        r -= u;
    }

    AngleToWhole(a, x);
    u = Abs(a);
    u *= -1.f;
    u += HALF_TURN / 2;
    SineNearZero(u, u, v, one);
    SineNearZero(a, a, v, one);
    u /= a;
    u *= -HALF_TURN;
    u += r;
    y = Pick(u, r);
}

namespace Functions {
constexpr Function Erf{{3, true}, Reported::Erf, {3}, {4}}, Erfc{{4, true}, Reported::Erfc, {5}, {6}};
constexpr Function Lgamma{{5, true}, Reported::Lgamma, {8}, {13}, HALF_ENDS_OPEN};
constexpr Function Digamma{{5, true}, Reported::Digamma, {7}, {8}, FLOAT_REREADS};
}  // namespace Functions

}  // namespace AscendC::DavsimLowering::DavsimHighLevel

namespace AscendC {

/// Erf, Erfc, Lgamma, Digamma: for half and float
ASCENDC_FUNCTION(Erf)
ASCENDC_FUNCTION(Erfc)
ASCENDC_FOUR_FORMS(Lgamma, (ASCENDC_DST_SRC), src, {
    ASCENDC_TYPES(Lgamma, T, half, float);
    constexpr DavsimHighLevel::Function function = DavsimHighLevel::Functions::Lgamma;
    DavsimHighLevel::Map<DavsimHighLevel::LogGamma<__is_same(T, float)>>(dst, src, work, count, function.need,
                                                             function.For<T>(isReuseSource));
})
ASCENDC_FUNCTION(Digamma)

}  // namespace AscendC
