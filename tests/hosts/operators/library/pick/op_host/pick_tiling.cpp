#include "../op_kernel/pick_key.h"
#include "log/log.h"
#include "register/op_impl_registry.h"

uint8_t FirstPick();

struct Figures {
    uint8_t start;
};

static ge::graphStatus Parse(gert::TilingParseContext* context) {
    OP_LOGD("a message with no name");
    context->GetCompiledInfo<Figures>()->start = FirstPick();
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Tile(gert::TilingContext* context) {
    auto* tiling = context->GetTilingData<picking::PickTiling>();
    tiling->start = context->GetCompileInfo<Figures>()->start;
    tiling->length = context->GetInputTensor(0)->GetShapeSize();
    const size_t rank = context->GetInputShape(0)->GetStorageShape().GetDimNum();
    int64_t zeros[rank] = {0};
    const int64_t step = zeros[0] + *context->GetAttrs()->GetInt(0);
    ASCENDC_TPL_SEL_PARAM(context, context->GetInputDesc(0)->GetDataType(), std::abs(step), step < 0);
    return context->SetBlockDim(1);
}

IMPL_OP_OPTILING(Pick).Tiling(Tile).TilingParse<Figures>(Parse);
