// y = x * factor + shift, for the first `count` elements. `seen` gets the shapes of x that the tiling function saw.
#include "../op_kernel/affine_tiling.h"
#include "register/op_def_registry.h"

constexpr uint32_t WITH_SHIFT = 2;

static int64_t Digits(const gert::Shape& shape) {
    int64_t digits = 0;
    for (size_t axis = 0; axis < shape.GetDimNum(); axis++) digits = digits * 100 + shape[axis];
    return digits;
}

static ge::graphStatus Tile(gert::TilingContext* context) {
    const gert::RuntimeAttrs* attrs = context->GetAttrs();
    const gert::StorageShape* shape = context->GetInputShape(0);
    const int64_t count = *attrs->GetInt(1);
    *context->GetTilingData<AffineTiling>() = {
        count < 0 ? shape->GetStorageShape().GetShapeSize() : count, Digits(shape->GetOriginShape()),
        Digits(shape->GetStorageShape()), context->GetInputDesc(0)->GetStorageFormat(), *attrs->GetFloat(0),
        attrs->GetFloat(2) ? *attrs->GetFloat(2) : 0};
    context->SetBlockDim(1);
    return count < -1 ? ge::GRAPH_FAILED : ge::GRAPH_SUCCESS;
}

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

namespace ops {
class Affine : public OpDef {
public:
    explicit Affine(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_FRACTAL_NZ}).AutoContiguous();
        Output("y").DataType({ge::DT_FLOAT, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_FRACTAL_NZ});
        Output("seen").ParamType(OPTIONAL).DataType({ge::DT_INT64, ge::DT_INT64}).FormatList({ge::FORMAT_ND});
        Attr("factor").Float();
        Attr("count").Int();
        Attr("shift").AttrType(OPTIONAL).Version(WITH_SHIFT).Float(0);
        SetInferShape(InferShape);
        AICore().SetTiling(Tile).AddConfig("ascend910b");
    }
};
OP_ADD(Affine);
}  // namespace ops
