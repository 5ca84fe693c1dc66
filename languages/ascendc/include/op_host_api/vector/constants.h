// Names that the vendor's tiling headers leave visible in `AscendC`.
#pragma once

#include "../../op_host/graph/tensor.h"

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

// A file that holds a kernel has the kernel's own.
#ifndef __CCE__
constexpr uint32_t BLOCK_CUBE = 16, ONE_BLK_SIZE = 32, TWO_TIMES = 2;
constexpr int32_t CUBE_MAX_SIZE = 256;
constexpr uint32_t REGION_PROPOSAL_DATA_SIZE_V200 = 8, REGION_PROPOSAL_DATA_SIZE_HALF_V220 = 4,
                   REGION_PROPOSAL_DATA_SIZE_FLOAT_V220 = 2;
#endif

}  // namespace AscendC
