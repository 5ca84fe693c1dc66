"""Tensors that carry a layout."""

import numpy as np
import pytest

import davsim

HEAD = """
#include "kernel_operator.h"
using namespace AscendC;
using Fixed = Layout<Shape<Std::Int<4>, Std::Int<16>>, Stride<Std::Int<16>, Std::Int<1>>>;
using Rows = TensorTrait<float, TPosition::VECIN, Fixed>;
"""
TRANSPOSE = """
static_assert(is_tensorTrait_v<Rows> && __is_same(PrimT<Rows>, float) && __is_same(PrimT<half>, half));
static_assert(MakeLayout(MakeShape(MakeShape(16, 2), MakeShape(16, 3)),
                         MakeStride(MakeStride(16, 256), MakeStride(1, 512))).GetSize() == 32 * 48);

extern "C" __global__ __vector__ void transpose(GM_ADDR x, GM_ADDR y) {
    const auto columns = MakeLayout(MakeShape(4, 16), MakeStride(1, 4));
    GlobalTensor<decltype(MakeTensorTrait<float, TPosition::GM>(columns))> in;
    in.SetGlobalBuffer((__gm__ float*)x);
    in.SetTensorTrait(MakeTensorTrait<float, TPosition::GM>(columns));

    LocalMemAllocator<> allocator;
    const auto rows = allocator.Alloc<Rows>();
    const auto second = allocator.Alloc<decltype(MakeTensorTrait<float, TPosition::VECIN>(columns))>(columns);
    for (int row = 0; row < Std::get<0>(in.GetShape()); row++)
        for (int column = 0; column < Std::get<0>(second.GetLayout().GetShape<1>()); column++) {
            const auto place = MakeCoord(row, column);
            rows.SetValue(rows.GetLayout()(place), in[64].GetValue(in[64].GetLayout()(place)));
        }
    const LocalTensor<float> plain = second;
    Adds(plain, LocalTensor<Rows>(0).ReinterpretCast<float>(), float(allocator.GetCurAddr()), second.GetSize());
    SetFlag<HardEvent::V_MTE3>(0), WaitFlag<HardEvent::V_MTE3>(0);
    GlobalTensor<float> out;
    out.SetGlobalBuffer((__gm__ float*)y);
    DataCopy(out, plain, 64);
}
"""


def test_layouts_place_elements_and_size_tensors(tmp_path):
    (tmp_path / "k.cpp").write_text(HEAD + TRANSPOSE)
    x, y = np.arange(128, dtype=np.float32), davsim.output((4, 16), np.float32)
    assert not davsim.compile(tmp_path / "k.cpp").run(x, y, block_dim=1, timing=False).findings
    np.testing.assert_array_equal(y, x[64:].reshape(16, 4).T + 2 * y.nbytes)


def test_a_call_does_not_take_one(tmp_path):
    body = "__global__ __vector__ void k() { LocalTensor<Rows> a(0), b(256); DataCopy(a, b, 64); }"
    (tmp_path / "k.cpp").write_text(HEAD + body)
    with pytest.raises(davsim.Error, match="tensor with a layout"):
        davsim.compile(tmp_path / "k.cpp")
