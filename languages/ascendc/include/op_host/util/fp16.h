// 16-bit floats for host code.
#pragma once
#include <host/opdev/fp16_t.h>

namespace Ops::Base {
using ::op::bfloat16;
using ::op::fp16_t;
}  // namespace Ops::Base
