"""What the basic API orders, leaves behind and needs. The expectations are those of the vendor's source and manual."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import davsim
from support.ascendc import Snippets

vector = Snippets(
    "contracts",
    """
extern "C" __global__ __aicore__ void contracts(int which, GM_ADDR x, GM_ADDR z, GM_ADDR flags, bool faulty) {
    GlobalTensor<float> in, out;
    GlobalTensor<int32_t> shared;
    in.SetGlobalBuffer((__gm__ float*)x), out.SetGlobalBuffer((__gm__ float*)z);
    shared.SetGlobalBuffer((__gm__ int32_t*)flags);
    TPipe pipe;
    TBuf<> arena;
    pipe.InitBuffer(arena, 160 * 1024);
    const auto a = arena.Get<float>(), b = a[4096], c = a[8192], zeros = a[12288];
    const auto bits = zeros.ReinterpretCast<uint8_t>();
    const auto offsets = zeros.ReinterpretCast<uint32_t>();
    const auto scratch = [&](int bytes) { return arena.GetWithOffset<uint8_t>(bytes - 32 * faulty, 65536); };
    const auto work = [&](int bytes) { return scratch(bytes).ReinterpretCast<float>(); };
    DataCopy(a, in, 4096);
    Duplicate(b, 0.f, 3 * 4096);
    Barrier();
    CASES
}
""",
    auto_sync=False,
)
cube = Snippets(
    "cube_contracts",
    """
extern "C" __global__ __cube__ void contracts(int which, GM_ADDR x, GM_ADDR z, GM_ADDR flags, bool faulty) {
    GlobalTensor<float> out;
    out.SetGlobalBuffer((__gm__ float*)z);
    TPipe pipe;
    LocalTensor<half> l1(TPosition::A1, 0, 4096), a(TPosition::A2, 0, 2048), b(TPosition::B2, 0, 2048);
    LocalTensor<float> c(TPosition::CO1, 0, 4096);
    Fill(a, {1, 4, 0, 1}), Fill(b, {1, 4, 0, 1});
    Barrier();
    const MmadParams sizes(16, 32, 16, 0, false, true);
    Mmad(c, a, b, sizes);
    Barrier();
    FixpipeParamsV220 store(32, 16, 16, 32, false);
    CASES
}
""",
)
X = np.arange(1, 4097, dtype="f4")


def run(snippets, which, faulty=False, block_dim=1):
    z = np.zeros(4096, "f4")
    result = snippets.kernel.run(which, X, z, np.zeros(1024, "i4"), faulty, block_dim=block_dim, timing=False)
    return result.findings, z


def fault(code, kind, words="", snippets=vector, block_dim=1):
    which = snippets.add(code.replace("; ", ";\n") + ";")
    return pytest.param(snippets, which, kind, words, block_dim, id=code[:70])


MEND = "if (!faulty) Barrier()"
TO_L1 = "Fixpipe<half, float, CFG_NZ>(l1, c, FixpipeParamsV220(16, 16, 16, 16, false, F322F16))"


@pytest.mark.parametrize(
    ("snippets", "which", "kind", "words", "block_dim"),
    [
        # Calls that order nothing.
        fault(f"DataCopy(out, a, 64); {MEND}; pipe.Reset(); DataCopy(a, in, 64)", "race"),
        fault(
            f"TBufPool<TPosition::VECCALC> pool; DataCopy(out, a, 64); {MEND}; pool.Reset(); DataCopy(a, in, 64)",
            "race",
        ),
        fault(f"InitOutput(out, 64, 0.f); {MEND}; DataCopy(out, a, 64)", "race"),
        fault("InitGlobalMemory(out, 64, 1.f); InitGlobalMemory(out[64], 64, 1.f + faulty)", "race"),
        fault(
            f"uint64_t kept; GatherMask(b, a, 1, false, 0, {{1, 1, 8, 0}}, kept); {MEND}; DataCopy(out, b, 32)", "race"
        ),
        fault(
            f"Compare(bits, a, b, CMPMODE::LT, 64); {MEND}; Select(c, bits, a, b, SELMODE::VSEL_CMPMASK_SPR, 64)",
            "race",
        ),
        fault(
            "const int64_t core = GetBlockIdx(); if (core == 0) DataCopy(out, a, 64);"
            "const auto turns = work(1024).ReinterpretCast<int32_t>(); InitDetermineComputeWorkspace(shared, turns);"
            "if (!faulty) WaitPreBlock(shared, turns);"
            "if (core == 1) DataCopy(b, out, 64); if (!faulty) NotifyNextBlock(shared, turns)",
            "race",
            block_dim=2,
        ),
        fault(
            "GroupBarrier<PipeMode::MTE3_MODE> group(flags, 1, 1);"
            f"if (GetBlockIdx() == 0) {{ DataCopy(b, out, 64); {MEND}; DataCopy(out[64], a, 64); group.Arrive(0); }}"
            "else { group.Wait(0); DataCopy(out, a, 128); }",
            "race",
            block_dim=2,
        ),
        fault(f"{TO_L1}; {MEND}; {TO_L1}", "race", snippets=cube),
        # A live pipe holds three flags of a cube core.
        fault(
            "SetFlag<HardEvent::M_MTE1>(3 - faulty); WaitFlag<HardEvent::M_MTE1>(3 - faulty)", "flag", "set twice", cube
        ),
        fault(
            "WaitFlag<HardEvent::M_MTE1>(2 + faulty); Barrier(); SetFlag<HardEvent::M_MTE1>(2 + faulty)",
            "deadlock",
            "",
            cube,
        ),
        # Scratch.
        fault("ReduceMax(b, a, work(256), 2048)", "out-of-bounds", "needs 256 bytes of scratch, and has 224"),
        fault("ReduceMin(b, a, work(256), 2050)", "out-of-bounds", "needs 256 bytes"),
        fault("ReduceMax(b, a, work(576), 4096, true)", "out-of-bounds", "needs 576 bytes"),
        fault("ReduceSum(b, a, work(256), 64, 64, 8)", "out-of-bounds", "needs 256 bytes"),
        fault("Sort<float, true>(b, a, offsets, work(256 * 3), 3)", "out-of-bounds", "needs 768 bytes"),
        fault(
            "Transpose(b, a, scratch(3072), {1, 4, 4, 8, TransposeType::TRANSPOSE_NCHW2NHWC})",
            "out-of-bounds",
            "needs 3072 bytes",
        ),
        fault("SyncAll(shared, work(96).ReinterpretCast<int32_t>())", "out-of-bounds", "needs 96 bytes", block_dim=3),
        fault(
            "InitDetermineComputeWorkspace(shared, work(64).ReinterpretCast<int32_t>())", "out-of-bounds", "needs 64"
        ),
        fault(
            "LocalTensor<float> kept(TPosition::VECCALC, 184 * 1024 + 128 * !faulty, 64); DataCopy(kept, in, 64);"
            "Barrier(); Select(b, bits, a, 7.f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);"
            "Barrier(); DataCopy(out, kept, 64)",
            "overlap",
            "overwrites data that is still needed",
        ),
        # Operands.
        fault(
            "Duplicate(b, 0.f, 16384); Barrier();Gather(a[20480], a, b.ReinterpretCast<uint32_t>(), 0, 16383 + faulty)",
            "bad-operand",
            "eight bits",
        ),
        fault("SetMaskCount(); Abs(b, a, faulty ? 16 : 4, 1, {}); SetMaskNorm()", "out-of-bounds"),
        fault("Brcb(a, a, 1 + faulty, {1, 8})", "overlap", "a later repeat"),
        fault("Brcb(b, a, 1, BrcbRepeatParams(!faulty, 8))", "bad-operand", "block stride of 0"),
        fault("WholeReduceMax(b[2 - faulty], a, 64, 1, 1, 1, 8)", "misaligned", "8 B"),
        fault("Mmad(c[faulty ? 16 : 256], a, b, sizes)", "misaligned", "1024 B", cube),
        fault("store.nSize -= 8 * faulty; Fixpipe<float, float, CFG_NZ>(out, c, store)", "bad-operand", "of 16", cube),
        fault("store.dstStride *= !faulty; Fixpipe(out, c, store)", "bad-operand", "dst_stride of 0", cube),
    ],
)
def test_a_broken_contract_is_an_error(snippets, which, kind, words, block_dim):
    assert not run(snippets, which, False, block_dim)[0]
    findings = run(snippets, which, True, block_dim)[0]
    assert any((found.kind, found.severity) == (kind, "error") and words in found.message for found in findings), (
        findings
    )


def leaves(call, lanes):
    probe = "Barrier(); Adds<float, false>(b, a, 0.f, MASK_PLACEHOLDER, 1, {}); Barrier(); DataCopy(out, b, 64);"
    return pytest.param(vector.add(f"SetVectorMask<float>(9); {call}; {probe}"), list(lanes), id=call)


@pytest.mark.parametrize(
    ("which", "lanes"),
    [
        leaves("Abs(c, a, 5)", range(64)),
        leaves("Compare(bits, a, c, CMPMODE::LT, 64, 1, {})", range(9)),
        leaves("Compares(bits, a, 1.f, CMPMODE::LT, 64, 1, {})", range(9)),
        leaves("Select<float, uint8_t, false>(c, bits, a, 0.f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 5, 1, {})", range(5)),
        leaves("Gather(c, a, offsets, 0, 70)", range(6)),
        leaves("uint64_t kept; GatherMask(c, a, 1, true, 5, {1, 1, 8, 0}, kept)", [0, 2]),
        leaves("CreateVecIndex(c, 0.f, 8)", range(9)),
        leaves("CreateVecIndex(c, 0.f, 20)", range(4)),
        leaves("CreateVecIndex(c, 0.f, 64)", range(8)),
        leaves("CreateVecIndex(c, 0.f, 140)", range(12)),
        leaves("ReduceMax(c, a, zeros, 10)", range(10)),
        leaves("ReduceMax(c, a, zeros, 100)", range(2)),
        leaves("ReduceMax(c, a, zeros, 256)", [0]),
        leaves("ReduceMax(c, a, zeros, 4096)", [0, 2]),
        leaves("ReduceMax(c, a, zeros, 192, true)", [0, 2, 4]),
        leaves("ReduceSum(c, a, zeros, 64, 6, 8)", [1, 2]),
        leaves("SyncAll(shared, zeros.ReinterpretCast<int32_t>())", range(9)),
    ],
)
def test_the_mask_that_a_call_leaves(which, lanes):
    findings, z = run(vector, which)
    assert not findings
    assert_array_equal(np.flatnonzero(z), lanes)


def gives(code, expected):
    return pytest.param(vector.add(f"{code};"), expected, id=code[:70])


@pytest.mark.parametrize(
    ("which", "expected"),
    [
        gives("ReduceMax(b, a, c, 300); DataCopy(out, b, 8)", [300, 0]),
        gives("ReduceMax(b, a, a, 4090); DataCopy(out, b, 8)", [4090, 0]),
        gives("ReduceSum(b, a, c, 2, 2, 8); DataCopy(out, b, 8)", [1 + 2 + 65 + 66, 0]),
        gives("ReduceMax(b, a, a, 300, true); DataCopy(out, b, 8)", [300, np.uint32(299).view("f4")]),
        gives(
            "uint64_t odd[] = {10, 0}; CreateVecIndex(b, 1.f, odd, 2, 1, 1); Barrier(); DataCopy(out, b, 16)",
            [0, 2, 0, 4, 0, 0, 0, 0, 0, 66, 0, 68],
        ),
        gives(
            "TQue<TPosition::VECIN, 0> queue; pipe.InitBuffer(queue, 2, 32); LocalTensor<float> t, u;"
            "queue.AllocTensor(t), queue.AllocTensor(u); DataCopy(t, in, 8), DataCopy(u, in[8], 8);"
            "queue.EnQue(t), queue.EnQue(u); queue.DeQue(u), queue.DeQue(t); Barrier();"
            "DataCopy(out, t, 8), DataCopy(out[8], u, 8); Barrier(); queue.FreeTensor(t), queue.FreeTensor(u)",
            X[:16],
        ),
    ],
)
def test_right_kernels_that_count_on_the_library(which, expected):
    findings, z = run(vector, which)
    assert not findings
    assert_array_equal(z[: len(expected)], expected)


SELECT_INTEGERS = vector.add("Select(offsets, bits, offsets, 0u, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);")


def test_select_takes_only_half_and_float():
    with pytest.raises(davsim.CompileError, match="only half and float"):
        run(vector, SELECT_INTEGERS)


def test_what_the_vendors_headers_rule_out_does_not_compile():
    ruled_out = Snippets("ruled_out", 'extern "C" __global__ __aicore__ void k(int which) {\nCASES\n}')
    calls = {
        "TQue<TPosition::VECIN, 0>().AllocTensor<float>();": "takes only AllocTensor",
        "LocalTensor<float> t; TQue<TPosition::VECIN, 1>().DeQue(t);": "only a queue of depth 0 takes DeQue",
        "SetCtrlSpr<59, 59>(0);": "only bit 48",
        "SetFlag<HardEvent::S_FIX>(0);": "S_FIX",
    }
    for call in calls:
        ruled_out.add(call)
    with pytest.raises(davsim.CompileError) as raised:
        _ = ruled_out.kernel
    assert [words for words in calls.values() if words not in str(raised.value)] == []
