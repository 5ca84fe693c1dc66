"""Tensors whose arrays do not show their shape: tiled and packed ones, and outputs that nothing infers."""

import numpy as np
import pytest

import davsim

HOST = """
#include "register/op_def_registry.h"
static ge::graphStatus Tile(gert::TilingContext* context) {
    const gert::StorageShape& x = *context->GetInputShape(0);
    if (x.GetOriginShape().GetDimNum() > 3) return ge::GRAPH_FAILED;
    const int64_t seen[] = {
        context->GetInputDesc(0)->GetOriginFormat(), context->GetInputDesc(0)->GetStorageFormat(),
        x.GetOriginShape().GetShapeSize(), x.GetStorageShape().GetShapeSize(),
        context->GetOutputShape(0)->GetStorageShape().GetShapeSize(), *context->GetAttrs()->GetInt(0)};
    if (seen[5] < 0) {
        std::puts("dest func LegacyGenTiling pointer is null.");
        return ge::GRAPH_FAILED;
    }
    context->GetRawTilingData()->Append(seen, 6);
    return context->SetBlockDim(1);
}
namespace ops {
struct Head : OpDef {
    explicit Head(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_INT8, ge::DT_INT8, ge::DT_INT4})
            .Format({ge::FORMAT_ND, ge::FORMAT_FRACTAL_NZ, ge::FORMAT_ND});
        Input("other").ParamType(OPTIONAL).DataTypeList({ge::DT_INT8});
        Output("y").DataType({ge::DT_INT8, ge::DT_INT8, ge::DT_INT4})
            .Format({ge::FORMAT_ND, ge::FORMAT_FRACTAL_NZ, ge::FORMAT_ND});
        Attr("bytes").Int();
        AICore().SetTiling(Tile).AddConfig("ascend910b");
    }
};
OP_ADD(Head);
}"""
KERNEL = """
#include "kernel_operator.h"
extern "C" __global__ __aicore__ void head(GM_ADDR x, GM_ADDR other, GM_ADDR to, GM_ADDR workspace, GM_ADDR tiling) {
    if (TILING_KEY_VAR != 0) return;
    for (int i = 0; i < ((__gm__ int64_t*)tiling)[5]; i++) to[i] = x[i % 2];
}"""
ND, NCHW, NZ = 2, 0, 29
TILED = np.ones((1, 1, 16, 32), np.int8)


@pytest.fixture(scope="module")
def head(tmp_path_factory):
    folder = tmp_path_factory.mktemp("head")
    for part, text in (("op_host", HOST), ("op_kernel", KERNEL)):
        (folder / part).mkdir()
        (folder / part / "head.cpp").write_text(text)
    return davsim.compile_op(folder)


def seen(result):
    return np.frombuffer(result.tiling.data, np.int64)[:5].tolist()


@pytest.mark.parametrize(("text", "original"), [("NZ:[10,20]", ND), ("FRACTAL_NZ:NCHW[1, 10, 20]", NCHW)])
def test_the_host_sees_the_original_shape_and_format(head, text, original):
    outputs = {"y": davsim.output(4, np.int8)}
    result = head.run({"x": TILED}, attrs={"bytes": 4}, formats={"x": text}, outputs=outputs)
    assert result.ok
    assert seen(result) == [original, NZ, 200, 512, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("NZ:10,20", "is not a format such as"),
        ("NZ:[10,20]", "y: give the shape that it has in FRACTAL_NZ with --out"),
        ("NZ", "(?s)GRAPH_FAILED.*x is in FRACTAL_NZ.*--format 'x=FRACTAL_NZ:ND"),
    ],
)
def test_what_a_tiled_tensor_lacks_is_named(head, text, message):
    with pytest.raises(davsim.Error, match=message):
        head.run({"x": TILED}, attrs={"bytes": 4}, formats={"x": text})


@pytest.mark.parametrize(("text", "message"), [("NZ:[20,30]", "does not fit"), ("NZ:[1],[2]", "2 shapes, for 1")])
def test_an_original_must_go_with_its_array(head, text, message):
    with pytest.raises(davsim.ArgumentError, match=message):
        head.run({"x": TILED}, attrs={"bytes": 4}, formats={"x": text}, outputs={"y": davsim.output(4, np.int8)})


def test_bytes_hold_int4(head):
    result = head.run({"x": np.array([[0x21, 0xF3]] * 3, np.uint8)}, attrs={"bytes": 6})
    assert result.ok
    assert seen(result) == [ND, ND, 12, 12, 12]
    assert result.outputs["y"].tolist() == [[0x21, 0xF3]] * 3
    assert "x holds int4" in str(result)
    with pytest.raises(davsim.ArgumentError, match="give int4 as u8"):
        head.run({"x": np.zeros(2, np.int32)}, attrs={"bytes": 6})


@pytest.mark.parametrize("size_bytes", [2, 1000])
def test_a_kernel_is_not_blamed_for_a_doubtful_guess(head, size_bytes):
    x, attrs = np.ones(8, np.int8), {"bytes": size_bytes}
    inputs = {"x": x, "other": np.ones(3, np.int8)}
    with pytest.raises(davsim.ArgumentError, match="nothing infers the shape of y, and the kernel does not fit"):
        head.run(inputs, attrs=attrs)
    assert head.run(inputs, attrs=attrs, outputs={"y": davsim.output(size_bytes, np.int8)}).ok
    assert not head.run(inputs, attrs=attrs, outputs={"y": davsim.output(8, np.int8)}).ok
    assert not head.run({"x": x, "other": x}, attrs=attrs).ok  # An element-wise operator has its inputs' shape.


def test_a_tiler_in_the_toolkits_closed_library_is_named(head):
    with pytest.raises(davsim.NotModelledError, match=r"(?s)needs LegacyGenTiling of libophost_comm_legacy.*--tiling"):
        head.run({"x": np.ones(8, np.int8)}, attrs={"bytes": -1})


def test_a_kernel_that_does_nothing_gets_a_note(head):
    ones = np.ones(8, np.int8)
    result = head.run({"x": ones}, attrs={"bytes": 8}, outputs={"y": ones.copy()}, tiling_key=1)
    assert "ran no instruction; it may have no branch for tiling key 1" in str(result)
