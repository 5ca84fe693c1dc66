#include "register/op_def_registry.h"

namespace ops {
class Pick : public OpDef {
public:
    explicit Pick(const char* name) : OpDef(name) {
        OpAICoreConfig config;
        config.Input("x").DataTypeList({ge::DT_FLOAT, ge::DT_INT32});
        Output("y").Follow("x").OutputShapeDependOnCompute();
        Attr("step").Int();
        AICore().AddConfig("ascend910b", config);
    }
};
OP_ADD(Pick);
}  // namespace ops
