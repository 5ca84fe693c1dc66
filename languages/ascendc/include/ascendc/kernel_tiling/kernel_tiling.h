// Tiling structures of the high-level API
#pragma once

#include "collective.h"
#include "structs.h"

/// TCubeTiling: how a Matmul is cut into cores, L1 panels and base blocks
#define ASCENDC_GLOBAL_TILING(Name, Type) using AscendC::tiling::Name;
ASCENDC_TILINGS(ASCENDC_GLOBAL_TILING)
#undef ASCENDC_GLOBAL_TILING

/// convert_from_bytes: a tiling that is known when compiling, from its bytes
template <typename T>
constexpr T convert_from_bytes(const uint8_t* bytes) {
    struct { uint8_t bytes[sizeof(T)]; } copy{};
    for (unsigned i = 0; i < sizeof(T); i++) copy.bytes[i] = bytes[i];
    return __builtin_bit_cast(T, copy);
}
