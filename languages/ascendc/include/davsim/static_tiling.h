// For a static shape, tiling data is a constant of the kernel: the bytes of davsim_static_tiling.
#pragma once

template <class T, size_t offset>
constexpr T davsim_constant_tiling() {
    struct { unsigned char bytes[sizeof(T)]; } copy{};
    for (size_t i = 0; i < sizeof(T) && offset + i < sizeof(davsim_static_tiling); i++) {
        copy.bytes[i] = davsim_static_tiling[offset + i];
    }
    return __builtin_bit_cast(T, copy);
}

#undef DAVSIM_READ_TILING
#undef DAVSIM_POINT_AT_TILING
#define DAVSIM_READ_TILING(name, tiling, offset, ...) \
    constexpr __VA_ARGS__ name = davsim_constant_tiling<__VA_ARGS__, offset>();
#define DAVSIM_POINT_AT_TILING(name, tiling, ...)             \
    DAVSIM_READ_TILING(name##_value, tiling, 0, __VA_ARGS__) \
    const __VA_ARGS__* name = &name##_value;
