"""Local addresses go by the names that the kernel's source gives them."""

import numpy as np
import pytest

import davsim
from davsim.traces.names import spelling
from davsim.traces.stored import hdf5
from support import EXAMPLES

ASCENDC = """#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void k(GM_ADDR y) {
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float*)y);
    TPipe pipe;
    TQue<TPosition::VECOUT, 1> queue;
    TBuf<> rstdBuf, arena;
    pipe.InitBuffer(queue, 2, 256);
    pipe.InitBuffer(rstdBuf, 64);
    pipe.InitBuffer(arena, 1024);
    LocalTensor<float> rstdLocal = rstdBuf.Get<float>();
    auto table = arena.GetWithOffset<float>(64, 512);
    Duplicate(table[8], 1.f, 8);
    LocalTensor<float> outLocal = queue.AllocTensor<float>();
    Duplicate(outLocal,  // a comment, with a comma
              rstdLocal.GetValue(1), 64);
    queue.EnQue(outLocal);
    outLocal = queue.DeQue<float>();
    DataCopy(yGm, outLocal, 64);
    queue.FreeTensor(outLocal);
}
"""


def listed(recording):
    core = int(recording.rows["core"][0])
    return {(item.name, item.address, item.size_bytes, item.dtype) for item in recording.buffers_of(core)}


def test_tensors_views_and_queues_have_names(tmp_path):
    (tmp_path / "k.cpp").write_text(ASCENDC)
    result = davsim.compile(tmp_path / "k.cpp").run(davsim.output(64, np.float32), timing=False)
    assert "never written, at rstdLocal[1]" in str(result.findings[0])
    assert listed(result.trace._recording) == {
        ("queue#0", 0, 256, ""),
        ("queue#1", 256, 256, ""),
        ("outLocal", 0, 256, "f32"),
        ("rstdBuf", 512, 64, ""),
        ("rstdLocal", 512, 8, "f32"),
        ("arena", 576, 1024, ""),
        ("table", 576 + 512, 256, "f32"),
    }
    result.trace.save(tmp_path / "t.h5")
    assert listed(hdf5.load(tmp_path / "t.h5")) == listed(result.trace._recording)


def test_pointers_have_names_and_other_bytes_keep_their_address():
    x = np.ones(2048, np.float32)
    result = davsim.compile(EXAMPLES / "race/scale.cpp").run(x, x.copy(), x.size, timing=False)
    recording, row = result.trace._recording, result.findings[0]._rows[0]
    assert "reads in[0:1024] while" in result.findings[0].message
    assert listed(recording) == {("in", 0, 4096, "f32"), ("out", 0x1000, 4096, "f32")}
    ub = int(recording.buffers_at(row)[0].space)
    assert recording.name_bytes(ub, 0x1004, 0x1008, row) == "out[1]"
    assert recording.name_bytes(ub, 0x1002, 0x1008, row) == "out[0x0002:0x0008]"
    assert recording.name_bytes(ub, 0x2000, 0x2020, row) == "UB[0x2000:0x2020]"


@pytest.mark.parametrize(
    ("text", "variable", "is_whole"),
    [
        ("x", "x", True),
        ("this->tiles.a", "tiles.a", True),
        ("(__ubuf__ half*)x", "x", True),
        ("reinterpret_cast<__ubuf__ half*>(x)", "x", True),
        ("x.template ReinterpretCast<half>()", "x", True),
        ("gamma.Get<float>()", "gamma", True),
        ("gamma.Get<float>()[8]", "gamma", False),
        ("x[i * 64]", "x", False),
        ("x + 64", "x", False),
        ("(__ubuf__ half*)0x100", "", False),
        ("odd ? a : b", "", False),
    ],
)
def test_arguments(text, variable, is_whole):
    assert spelling.read_argument(text)[1:3] == (variable, is_whole)


@pytest.mark.parametrize(
    ("source", "dtype"),
    [
        ("__ubuf__ half* x = 0;", "f16"),
        ("__ubuf__ float *w = 0, *x = (__ubuf__ float*)64;", "f32"),
        ("void f(uint32_t n, const LocalTensor<T>& x) {", ""),
        ("LocalTensor<half> x; }\nvoid g() { auto x = q.DeQue<int32_t>();", "i32"),
        ("Tile<TileType::Vec, float, 16, 64> a, x, c;", "f32"),
    ],
)
def test_declared_types(source, dtype):
    assert spelling.declared_type(source, "x") == dtype
