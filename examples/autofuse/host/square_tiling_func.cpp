// A solver with the interface of Autofuse's. It takes the largest tile that fits, and then as few blocks as it can.
#include <algorithm>

#include "autofuse_tiling_data.h"
#include "dlog_pub.h"

uint32_t GetWorkspaceSize(const AutofuseTilingData&) { return 0; }

extern "C" int64_t AutofuseTiling(uint32_t s0, uint32_t s1, AutofuseTilingData* tiling, uint32_t* workspaceSize,
                                  uint32_t* blockDim, uint32_t aiv_num, uint32_t ub_size) {
  const uint32_t tile = ub_size / 4 / 32 * 8;
  if (tile == 0) {
    dlog_error(0, "%u bytes do not hold four buffers", ub_size);
    return -1;
  }
  const uint32_t tiles = (s0 * s1 + tile - 1) / tile;
  *blockDim = std::clamp(tiles, 1u, aiv_num);
  *workspaceSize = GetWorkspaceSize(*tiling) + (16 << 20);
  // The kernel has a second buffer in each queue if some block has a second tile.
  *tiling = {*blockDim, ub_size, tiles > aiv_num, s0, s1, tile, tile * 4};
  return 0;
}

#ifndef __CCE_KT_TEST__
extern "C" int64_t FindBestTilingKey(AutofuseTilingData& t) {
  if (t.tiling_key == 0) {
    return 0;
  } else if (t.tiling_key == 1) {
    return 1;
  }
  return -1;
}
#endif
