// Tiling structures of the high-level API
#pragma once

#include "structs.h"

/// TCubeTiling: how a Matmul is cut into cores, L1 panels and base blocks
#define ASCENDC_GLOBAL_TILING(Name, Type) using AscendC::tiling::Name;
ASCENDC_TILINGS(ASCENDC_GLOBAL_TILING)
#undef ASCENDC_GLOBAL_TILING
