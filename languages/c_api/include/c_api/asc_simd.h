// Ascend C's C API for A2 and A3, lowered to CCE intrinsics.
//
// Integers are wider here than in the manual, so that a value too large for an instruction is reported.
#pragma once

#if !defined(DAVSIM_HOST) && !defined(__DAV_C220_VEC__) && !defined(__DAV_C220_CUBE__)
#error "davsim has the C API only for A2 and A3"
#endif

#include "parts/common.h"
#include "parts/scalar.h"
#include "parts/sync.h"
#include "parts/copy.h"
#include "parts/vector.h"
#include "parts/convert.h"
#include "parts/cube.h"
#include "parts/arrays.h"
