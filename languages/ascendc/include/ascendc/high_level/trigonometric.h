// High level: trigonometric functions
#pragma once

#include "elementwise.h"

namespace AscendC::DavsimLowering::DavsimHighLevel {

constexpr float HALF_TURN = 3.14159265f;

// r = sin(r), for r within a quarter turn of zero.
DAVSIM_INLINE void SineNearZero(const Floats& y, const Floats& r, const Floats& square, const Floats& p) {
    square = r * r;
    Polynomial(p, square, 2.59614717e-06f, -0.000198048045f, 0.00833298825f, -0.166666552f, 1.f);
    y = p * r;
}

// Takes a multiple of pi off x. Both the multiple and pi come in parts of twelve bits, so the products are exact.
template <bool cosine>
ASCENDC_FORMULA(Sinusoid) {
    constexpr float PI[] = {0x1.922p+1f, -0x1.2aep-17f, -0x1.deap-30f, 0x1.184698p-43f}, COARSE = 2048;
    const Floats r = t[0], coarse = t[1], fine = t[2];
    coarse = x * (1 / (COARSE * HALF_TURN));
    coarse = Nearest(coarse);
    r = x;
    r = PlusProduct(coarse, -COARSE * PI[0]);
    fine = r * (1 / HALF_TURN);
    fine = PlusProduct(coarse, -COARSE * (PI[1] + PI[2]) / HALF_TURN);
    if constexpr (cosine) fine = Floor(fine), fine += .5f;
    else fine = Nearest(fine);
    r = PlusProduct(fine, -PI[0]);
    r = PlusProduct(coarse, -COARSE * PI[1]);
    r = PlusProduct(fine, -PI[1]);
    r = PlusProduct(coarse, -COARSE * PI[2]);
    r = PlusProduct(fine, -PI[2]);
    r = PlusProduct(coarse, -COARSE * PI[3]);
    r = PlusProduct(fine, -PI[3]);
    Confine(r, r, 1.6f);  // Keeps the result in range where x is too large to reduce.

    // An odd multiple changes the sign.
    if constexpr (cosine) fine += .5f;
    coarse = fine * .5f;
    coarse = Floor(coarse);
    coarse *= 4.f;
    coarse = PlusProduct(fine, -2.f);
    coarse += 1.f;
    r *= coarse;
    SineNearZero(y, r, t[1], t[2]);
    Confine(y, y, 1.f);
}

ASCENDC_FORMULA(SinOf) { Sinusoid<false>(y, x, t); }
ASCENDC_FORMULA(CosOf) { Sinusoid<true>(y, x, t); }
ASCENDC_FORMULA(TanOf) {
    CosOf(t[3], x, t);
    SinOf(y, x, t);
    y /= t[3];
}

// Beyond one, atan(x) is a quarter turn less atan(1 / x).
ASCENDC_FORMULA(AtanOf) {
    const Floats v = t[0], square = t[1], p = t[2];
    square = Abs(x);
    t.Bits() = square < 1.f;
    square = Max(square, 1.f);
    Confine(v, x, 1.f);
    y = v * (HALF_TURN / 2);
    v /= square;
    square = v * v;
    Polynomial(p, square, 0.00284985197f, -0.016068479f, 0.0426912755f, -0.0750427395f, 0.106409244f, -0.142036423f,
               0.199926198f, -0.333330721f, 1.f);
    p *= v;
    y -= p;
    y = Pick(p, y);
}

DAVSIM_INLINE void GapsToOne(const Floats& below, const Floats& above, const Floats& x) {
    below = x * -1.f;
    below += 1.f;
    above = x + 1.f;
}

ASCENDC_FORMULA(AsinOf) {
    GapsToOne(t[0], t[1], x);
    t[0] *= t[1];
    t[0] = Sqrt(t[0]);
    y = x / t[0];
    AtanOf(y, y, t);
}

ASCENDC_FORMULA(AcosOf) {
    GapsToOne(t[0], t[1], x);
    t[0] = Sqrt(t[0]);
    t[1] = Sqrt(t[1]);
    y = t[0] / t[1];
    AtanOf(y, y, t);
    y *= 2.f;
}

namespace Functions {
constexpr Function Sin{{3}, Reported::Sin, {3}, {4}}, Cos{{3}, Reported::Cos, {3}, {4}};
constexpr Function Tan{{4}, Reported::Tan, {4}, {5}}, Atan{{3, true}, Reported::Atan, {5}, {6}};
constexpr Function Asin{{3, true}, Reported::Asin, {4, 2}, {3}, FLOAT_REREADS | HALF_REREADS};
constexpr Function Acos{Asin.need, Reported::Acos, {4, 2}, {3}, Asin.traits | FLOAT_ENDS_OPEN | HALF_ENDS_OPEN};
}  // namespace Functions

}  // namespace AscendC::DavsimLowering::DavsimHighLevel

namespace AscendC {

/// Sin, Cos, Tan: for half and float, accurate up to 10^6 in magnitude
ASCENDC_FUNCTION(Sin)
ASCENDC_FUNCTION(Cos)
ASCENDC_FUNCTION(Tan)

/// Asin, Acos, Atan: for half and float
ASCENDC_FUNCTION(Asin)
ASCENDC_FUNCTION(Acos)
ASCENDC_FUNCTION(Atan)

}  // namespace AscendC
