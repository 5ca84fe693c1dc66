#pragma once
#include <stdint.h>

#include "kernel_tiling/kernel_tiling.h"

struct AutofuseTilingData {
  uint32_t block_dim;
  uint32_t ub_size;
  uint32_t tiling_key;
  uint32_t s0;
  uint32_t s1;
  uint32_t tile_size;
  uint32_t queue_size;
};
