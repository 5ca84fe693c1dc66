// Helpers of the vendor's operator libraries
#pragma once

/// Ops::Base::CeilDiv, Ops::Base::FloorDiv, Ops::Base::CeilAlign, Ops::Base::FloorAlign: in `op_kernel/math_util.h`
#include <kernel_operator.h>

#include "../../op_host/util/math_util.h"

namespace Ops::Base {

// Kernels mix the types of the two numbers.
#define ASCENDC_MIXED_NUMBERS(Name) \
    template <class T, class U> constexpr T Name(T value, U other) { return Name<T>(value, static_cast<T>(other)); }
ASCENDC_MIXED_NUMBERS(CeilDiv)
ASCENDC_MIXED_NUMBERS(FloorDiv)
ASCENDC_MIXED_NUMBERS(CeilAlign)
ASCENDC_MIXED_NUMBERS(FloorAlign)
#undef ASCENDC_MIXED_NUMBERS

}  // namespace Ops::Base
