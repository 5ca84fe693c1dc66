// Its size is a multiple of 1,024.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "autofuse_tiling_data.h"

struct ResLimit {
  uint32_t valid_num, aiv_num, aic_num, ub_size, resv[10];
};

uint32_t GetWorkspaceSize(const AutofuseTilingData& t) { return t.group.s0 * 4; }

static AutofuseTilingData WithTile(uint32_t s0, uint32_t tile, const ResLimit& limit) {
  return {std::min(s0 / tile, limit.aiv_num), limit.ub_size - 256, {s0, tile}};
}

extern "C" int64_t AutofuseTiling(uint32_t s0, AutofuseTilingData* tiling, uint32_t* workspaceSize, uint32_t* blockDim,
                                  ResLimit* res_limit = nullptr) {
  *tiling = WithTile(s0, 256, *res_limit);
  *blockDim = tiling->block_dim, *workspaceSize = GetWorkspaceSize(*tiling);
  return 0;
}

extern "C" int64_t GenerateTopnSolutions(uint32_t s0, const std::vector<std::map<std::string, std::string>>& configs,
                                         int64_t topn, std::vector<AutofuseTilingData>& tiling_datas,
                                         std::vector<int64_t>& workspaces, std::vector<int64_t>& block_dims,
                                         ResLimit* res_limit = nullptr) {
  for (uint32_t tile : {256, 8, 1024}) {
    if (int64_t(tiling_datas.size()) == topn) break;
    tiling_datas.push_back(WithTile(s0, tile, *res_limit));
    workspaces.push_back(GetWorkspaceSize(tiling_datas.back()));
    block_dims.push_back(tiling_datas.back().block_dim);
  }
  return 0;
}
