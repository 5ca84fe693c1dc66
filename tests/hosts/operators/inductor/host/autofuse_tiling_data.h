#pragma once
#include <stdint.h>

struct GroupTilingData {
  uint32_t s0, tile_size;
};
struct AutofuseTilingData {
  uint32_t block_dim, ub_size;
  GroupTilingData group;
};
