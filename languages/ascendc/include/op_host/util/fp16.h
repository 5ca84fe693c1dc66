// 16-bit floats for host code.
#pragma once
#include <cstdint>

namespace Ops::Base {

struct fp16_t {
    uint16_t val = 0;
    fp16_t() = default;
    fp16_t(uint16_t bits) : val(bits) {}
    template <class T> fp16_t(T number) : val(__builtin_bit_cast(uint16_t, static_cast<_Float16>(number))) {}
    float toFloat() const { return __builtin_bit_cast(_Float16, val); }
    operator float() const { return toFloat(); }
    int IsInf() const { return (val & 0x7FFF) != 0x7C00 ? 0 : val >> 15 ? -1 : 1; }
};

struct bfloat16 {
    uint16_t value = 0;
    bfloat16() = default;
    bfloat16(float number) : value(__builtin_bit_cast(uint16_t, static_cast<__bf16>(number))) {}
    operator float() const { return __builtin_bit_cast(float, static_cast<uint32_t>(value) << 16); }
};

}  // namespace Ops::Base
