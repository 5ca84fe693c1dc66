#pragma once
#include "register/tilingdata_base.h"

namespace optiling {
constexpr uint32_t MOST_SIZES = 3;

BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF(uint8_t, flag);
TILING_DATA_FIELD_DEF_ARR(int16_t, MOST_SIZES, sizes);
TILING_DATA_FIELD_DEF(float, scale);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(InnerOp, Inner)

BEGIN_TILING_DATA_DEF(EchoTiling)
TILING_DATA_FIELD_DEF(uint16_t, cores);
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
TILING_DATA_FIELD_DEF(int8_t, tensors);
TILING_DATA_FIELD_DEF(uint64_t, ubBytes);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Echo, EchoTiling)

BEGIN_TILING_DATA_DEF(BiasedTiling)
TILING_DATA_FIELD_DEF(int64_t, bias);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Echo_20, BiasedTiling)
}  // namespace optiling
