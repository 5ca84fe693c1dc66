// An operator that hands back what reaches its kernel. The attribute `fault` makes its tiling function misbehave.
#include "echo_tiling.h"
#include "op_common/log/log.h"
#include "platform/platform_ascendc.h"
#include "register/op_def_registry.h"
#include "scratch.h"
#ifdef BROKEN
#include "a_header_of_some_other_toolkit.h"
#endif

static ge::graphStatus Tile(gert::TilingContext* context) {
    const gert::RuntimeAttrs* attrs = context->GetAttrs();
    const std::string fault = attrs->GetStr(3);
    gert::TilingData* raw = context->GetRawTilingData();
    if (!fault.empty()) OP_LOGE(context, "about to %s", fault.c_str());
    if (fault == "fail") return ge::GRAPH_FAILED;
    if (fault == "follow null") return context->GetOptionalInputShape(1)->GetStorageShape().GetDimNum();
    if (fault == "overflow") std::memset(raw->GetData(), 0, raw->GetCapacity() + 1);
    if (fault == "oversize") return raw->SetDataSize(raw->GetCapacity() + 1), ge::GRAPH_SUCCESS;
    if (fault == "throw") throw std::runtime_error("out of ideas");
    if (fault == "exit") std::exit(0);
    if (fault == "skip the blocks") return ge::GRAPH_SUCCESS;

    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    context->SetBlockDim(1);
    context->GetWorkspaceSizes(1)[0] = (fault == "skimp" ? 0 : platform.GetLibApiWorkSpaceSize()) + ScratchBytes();
    if (const gert::Tensor* bias = context->GetOptionalInputTensor(1)) {
        optiling::BiasedTiling tiling;
        tiling.set_bias(bias->GetData<int64_t>()[0]);
        tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
        raw->SetDataSize(tiling.GetDataSize());
        return context->SetTilingKey(20);
    }
    optiling::EchoTiling tiling;
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
    tiling.set_cores(platform.GetCoreNumAiv());
    tiling.set_ubBytes(ubBytes);
    tiling.set_tensors(context->GetIrInputInstanceInfo(0)->GetInstanceNum());
    tiling.inner.set_flag(*attrs->GetBool(2));
    tiling.inner.set_scale(*attrs->GetFloat(1));
    std::copy_n(attrs->GetListInt(0)->GetData(), attrs->GetListInt(0)->GetSize(), tiling.inner.get_sizes());
    tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(tiling.GetDataSize());
    return context->SetTilingKey(10);
}

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = {12};
    for (size_t i = 0; context->GetDynamicInputShape(0, i); i++) {
        *context->GetOutputShape(1 + i) = *context->GetDynamicInputShape(0, i);
    }
    return ge::GRAPH_SUCCESS;
}

namespace ops {
class Echo : public OpDef {
public:
    explicit Echo(const char* name) : OpDef(name) {
        Input("xs").ParamType(DYNAMIC).DataType({ge::DT_FLOAT, ge::DT_INT16});
        Input("bias").ParamType(OPTIONAL).DataType({ge::DT_INT64, ge::DT_INT64}).ValueDepend(REQUIRED);
        Output("seen").DataType({ge::DT_INT64, ge::DT_INT64}).InitValue(0);
        Output("ys").ParamType(DYNAMIC).DataType({ge::DT_FLOAT, ge::DT_INT16});
        Attr("sizes").ListInt();
        Attr("scale").AttrType(OPTIONAL).Float(2.5);
        Attr("flag").AttrType(OPTIONAL).Bool(false);
        Attr("fault").AttrType(OPTIONAL).String("");
        SetInferShape(InferShape);
        AICore().SetTiling(Tile).AddConfig("ascend910b");
    }
};
OP_ADD(Echo);
}  // namespace ops
