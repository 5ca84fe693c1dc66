// Helpers of the vendor's operator libraries
#pragma once
#include <kernel_operator.h>

namespace Ops::Base {

/// Ops::Base::GetUbBlockSize, Ops::Base::GetVRegSize: in `op_kernel/platform_util.h`
constexpr uint32_t GetUbBlockSize() { return AscendC::ONE_BLK_SIZE; }
constexpr uint32_t GetVRegSize() { return AscendC::ONE_REPEAT_BYTE_SIZE; }

}  // namespace Ops::Base
