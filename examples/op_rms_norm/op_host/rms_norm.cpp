// y = x / sqrt(mean(x * x) + eps) along the last axis, times gamma if that is given.
#include <cstdio>

#include "register/op_def_registry.h"
#include "rms_norm_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

// The kernel keeps seven rows in UB, each of at most four bytes an element.
constexpr uint64_t BYTES_PER_COLUMN = 7 * sizeof(float);

static ge::graphStatus Tile(gert::TilingContext* context) {
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    const gert::StorageShape* gamma = context->GetOptionalInputShape(1);
    if (shape.IsScalar() || shape.GetShapeSize() == 0) {
        std::printf("x has no rows\n");
        return ge::GRAPH_FAILED;
    }
    const int64_t columns = shape.GetDim(shape.GetDimNum() - 1), rows = shape.GetShapeSize() / columns;
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
    if ((columns + 16) * BYTES_PER_COLUMN > ubBytes) {
        std::printf("a row of %ld elements does not fit in %lu bytes of UB\n", columns, ubBytes);
        return ge::GRAPH_FAILED;
    }
    if (gamma != nullptr && gamma->GetStorageShape().GetShapeSize() != columns) {
        std::printf("gamma must have %ld elements\n", columns);
        return ge::GRAPH_FAILED;
    }

    const int64_t rowsPerBlock = (rows + platform.GetCoreNumAiv() - 1) / platform.GetCoreNumAiv();
    RmsNormTilingData tiling;
    tiling.set_rows(rows);
    tiling.set_columns(columns);
    tiling.set_rowsPerBlock(rowsPerBlock);
    tiling.set_eps(*context->GetAttrs()->GetFloat(0));
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetTilingKey(gamma == nullptr ? 1 : 2);
    context->SetBlockDim((rows + rowsPerBlock - 1) / rowsPerBlock);
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

class RmsNorm : public OpDef {
public:
    explicit RmsNorm(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).FormatList({ge::FORMAT_ND});
        Input("gamma").ParamType(OPTIONAL).DataType({ge::DT_FLOAT, ge::DT_FLOAT}).FormatList({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).FormatList({ge::FORMAT_ND});
        Attr("eps").AttrType(OPTIONAL).Float(1e-6);
        SetInferShape(InferShape);
        AICore().SetTiling(optiling::Tile).AddConfig("ascend910b").AddConfig("ascend910_93");
    }
};

OP_ADD(RmsNorm);

}  // namespace ops
