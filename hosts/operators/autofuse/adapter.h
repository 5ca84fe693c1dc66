// Registers Autofuse's solver as an operator's tiling function. solver.py defines the macros, and passes the attributes.
#pragma once

struct DavsimLimits {
    uint32_t valid, vectorCores, cubeCores, ubBytes, reserved[10];
};

uint32_t GetWorkspaceSize(const AutofuseTilingData&);
#if DAVSIM_FOR_INDUCTOR
extern "C" int64_t AutofuseTiling(DAVSIM_SIZE_TYPES AutofuseTilingData*, uint32_t*, uint32_t*, DavsimLimits*);
#else
extern "C" int64_t AutofuseTiling(DAVSIM_SIZE_TYPES AutofuseTilingData*, uint32_t*, uint32_t*, uint32_t, uint32_t);
#endif
extern "C" int64_t GenerateTopnSolutions(DAVSIM_SIZE_TYPES const vector<map<string, string>>&, int64_t,
                                         vector<AutofuseTilingData>&, vector<int64_t>&, vector<int64_t>&, DavsimLimits*);
extern "C" void DavsimConstantTiling(void* data, size_t bytes);

namespace {

enum { kGiven, kVectorCores, kUbBytes, kSolution, kFirstSize };

int64_t Solve(const gert::RuntimeAttrs& attrs, AutofuseTilingData& data) {
    const auto size = [&](size_t index) { return *attrs.GetInt(kFirstSize + index); };
    const int64_t solution = *attrs.GetInt(kSolution);
    DavsimLimits limits{1, uint32_t(*attrs.GetInt(kVectorCores)), 0, uint32_t(*attrs.GetInt(kUbBytes))};
    uint32_t workspace = 0, blocks = 0;
#if DAVSIM_HAS_SEARCH
    if (solution >= 0) {
        vector<AutofuseTilingData> found;
        vector<int64_t> workspaces, blockCounts;
        if (GenerateTopnSolutions(DAVSIM_SIZES {}, solution + 1, found, workspaces, blockCounts, &limits)) return -1;
        if (solution < int64_t(found.size())) return data = found[solution], 0;
        std::cerr << "there is no solution " << solution << "; the search finds " << found.size() << ", from 0\n";
        return -1;
    }
#endif
#if DAVSIM_FOR_INDUCTOR
    return AutofuseTiling(DAVSIM_SIZES &data, &workspace, &blocks, &limits);
#else
    return AutofuseTiling(DAVSIM_SIZES &data, &workspace, &blocks, limits.vectorCores, limits.ubBytes);
#endif
}

// The launch follows from the data alone, whether that is the solver's or the user's.
ge::graphStatus Tile(gert::TilingContext* context) {
    AutofuseTilingData& data = *context->GetTilingData<AutofuseTilingData>();
    const auto& given = *context->GetAttrs()->GetListInt(kGiven);
    if (given.GetSize()) {
        std::copy_n(given.GetData(), std::min(given.GetSize(), sizeof(data)), reinterpret_cast<uint8_t*>(&data));
    } else {
#if DAVSIM_HAS_CONSTANT
        DavsimConstantTiling(&data, sizeof(data));
#else
        if (Solve(*context->GetAttrs(), data) != 0) return ge::GRAPH_FAILED;
#endif
    }
    const int64_t key = DavsimKey(data);
    if (key < 0) {
        std::cerr << "FindBestTilingKey has no kernel for the keys in this tiling data\n";
        return ge::GRAPH_FAILED;
    }
    context->SetTilingKey(key);
    context->SetBlockDim(data.block_dim);
    *context->GetWorkspaceSizes(1) = GetWorkspaceSize(data);
    return ge::GRAPH_SUCCESS;
}

}  // namespace

#define DAVSIM_REGISTER(name) IMPL_OP_OPTILING(name).Tiling(Tile)
DAVSIM_REGISTER(DAVSIM_KERNEL);
