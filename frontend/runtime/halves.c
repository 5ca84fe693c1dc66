// The 16-bit float conversions that clang calls on hosts with no instruction for them.
#include <stdint.h>

#define BITS(type, value) ((union { __typeof__(value) from; type to; }){value}.to)

// Rounds to nearest, ties to even, into a format with this many fraction bits and 15 - that many exponent bits.
static uint16_t narrow(double value, int fraction_bits) {
  const uint64_t bits = BITS(uint64_t, value), fraction = bits & ((1ull << 52) - 1);
  const int bias = (1 << (14 - fraction_bits)) - 1, exponent = (int)(bits >> 52 & 0x7FF) - 1023 + bias;
  const uint16_t sign = bits >> 63 << 15, infinity = 0x7FFF >> fraction_bits << fraction_bits;
  if (value != value) return sign | 0x7FFF;
  if (exponent > 2 * bias) return sign | infinity;
  const int dropped = 52 - fraction_bits + (exponent < 1 ? 1 - exponent : 0);
  if (dropped > 53) return sign;
  const uint64_t whole = fraction | 1ull << 52;
  const uint64_t kept = (whole + (1ull << (dropped - 1)) - 1 + (whole >> dropped & 1)) >> dropped;
  return sign | (((exponent < 1 ? 0 : exponent - 1) << fraction_bits) + kept);
}

_Float16 __truncdfhf2(double value) { return BITS(_Float16, narrow(value, 10)); }
_Float16 __truncsfhf2(float value) { return BITS(_Float16, narrow(value, 10)); }

// A __bf16 travels in the same register as a _Float16, and naming the type here would make these call themselves.
_Float16 __truncdfbf2(double value) { return BITS(_Float16, narrow(value, 7)); }
_Float16 __truncsfbf2(float value) { return BITS(_Float16, narrow(value, 7)); }

float __extendhfsf2(_Float16 value) {
  const uint32_t bits = BITS(uint16_t, value), magnitude = (bits & 0x7FFF) << 13;
  const float unsigned_value = magnitude >= 0x7C00u << 13 ? BITS(float, magnitude | 0x7F800000u) : BITS(float, magnitude) * 0x1p112f;
  return bits >> 15 ? -unsigned_value : unsigned_value;
}

double __extendhfdf2(_Float16 value) { return __extendhfsf2(value); }
