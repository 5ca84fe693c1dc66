#pragma once
#include <stdint.h>

struct Pair { int32_t first; double second; };
struct Big { int64_t words[5]; };
