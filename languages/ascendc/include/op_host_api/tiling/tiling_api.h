// The host's half of the high-level API: tiling classes, and the functions that fill them in.
#pragma once

#include <iostream>  // Programs count on the vendor's header to bring it in.

#include "../../op_host/tiling/platform/platform_ascendc.h"
#include "tiling_classes.h"

#include "hccl/hccl_tiling.h"
#include "matmul/matmul_tiling.h"
#if __has_include("../vector.h")
#include "../vector.h"
#endif
