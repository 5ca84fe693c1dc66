#pragma once
#include <cstdint>

struct AffineTiling {
    int64_t count, origin, stored, format;
    float factor, shift;
};
