"""Operators whose cube and vector cores register Matmul differently."""

import numpy as np
import pytest

import davsim

HOST = """
#include "register/op_def_registry.h"
#include "tiling/tiling_api.h"
#include "../op_kernel/plan.h"
static ge::graphStatus Tile(gert::TilingContext* context) {
    Plan& plan = *context->GetTilingData<Plan>();
    matmul_tiling::MatmulApiTiling tiler;
    tiler.SetShape(32, 32, 32);
    tiler.GetTiling(plan.cube);
    plan.served = *context->GetAttrs()->GetInt(0);
    context->GetWorkspaceSizes(1)[0] = 16 << 20;
    return context->SetBlockDim(1);
}
namespace ops {
struct Square : OpDef {
    explicit Square(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT16});
        Output("y").DataType({ge::DT_FLOAT});
        Attr("served").Int();
        AICore().SetTiling(Tile).AddConfig("ascend910b");
    }
};
OP_ADD(Square);
}"""
PLAN = """
#include "kernel_tiling/kernel_tiling.h"
struct Plan { AscendC::tiling::TCubeTiling cube; int32_t served; };"""
KERNEL = """
#include "kernel_operator.h"
#include "lib/matmul_intf.h"
#include "plan.h"
using namespace AscendC;
using Halves = MatmulType<TPosition::GM, CubeFormat::ND, half>;
using Floats = MatmulType<TPosition::GM, CubeFormat::ND, float>;
extern "C" __global__ __aicore__ void square(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(plan, tiling);
    TPipe pipe;
    GlobalTensor<half> in;
    GlobalTensor<float> out;
    in.SetGlobalBuffer((__gm__ half*)x), out.SetGlobalBuffer((__gm__ float*)y);
    Matmul<Halves, Halves, Floats> mm;
    const auto multiply = [&] { mm.SetTensorA(in), mm.SetTensorB(in), mm.IterateAll(out); };
    if (g_coreType == AIC && !plan.served) return mm.Init(&plan.cube), multiply();
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, g_coreType == AIV && plan.served == 2 ? nullptr : &plan.cube);
    if (plan.served && GetBlockIdx() == 0) multiply();
}"""


@pytest.fixture(scope="module")
def square(tmp_path_factory):
    folder = tmp_path_factory.mktemp("square")
    for name, text in {"op_host/square.cpp": HOST, "op_kernel/plan.h": PLAN, "op_kernel/square.cpp": KERNEL}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return davsim.compile_op(folder)


@pytest.mark.parametrize("served", [0, 1, 2], ids=["it works alone", "it serves", "it alone has the tiling"])
def test_what_the_cube_core_does(square, served):
    x = np.random.default_rng(0).integers(-4, 5, (32, 32)).astype(np.float16)
    result = square.run({"x": x}, attrs={"served": served}, timing=False)
    assert not result.findings, "\n".join(map(str, result.findings))
    np.testing.assert_array_equal(result.outputs["y"], x.astype(np.float32) @ x)
