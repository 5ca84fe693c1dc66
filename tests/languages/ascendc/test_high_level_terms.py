"""What the high-level calls demand and leave behind. The figures are from the vendor's source for A2 and A3."""

import numpy as np
import pytest

import davsim
from support.high_level import Calls

CALLS = Calls("terms")
X = np.linspace(-2, 2, 512, dtype="f4")
ORDER = "PipeBarrier<PIPE_V>()"


def findings(which, *arrays, **options):
    result, _ = CALLS.result(which, *arrays or (X,), timing=False, **options)
    return result.findings


def the_finding(which, *arrays, **options):
    (found,) = findings(which, *arrays, **options)
    assert found.locations[0].file.endswith("terms.cpp")
    return f"{found.severity}: {found.message}"


def norm(change="", call="RmsNorm(dst, a, b, work, 1.f, t)", tiling="RmsTiling(5, 64, 64)"):
    return CALLS.add(f"auto t = {tiling}; if (m) {{ {change}; }} {call}")


SHAPE = "SoftMaxShapeInfo{8, 64, 8, 64}"
SOFT_TILING = f"SoftMaxTilingFunc({SHAPE}, 4, 2048)"
SUM_OF_ROWS = "uint32_t shape[] = {4, 128}; ReduceSum<T, Pattern::Reduce::AR, REUSE>(dst, a, work, shape, true)"
LEAST = {
    "Tanh": (CALLS.add("Tanh(dst, a, work, 512)"), 128),
    "Sum": (CALLS.add("Sum(dst, a, work, {1, 2048, 2048})"), 128),
    "SoftMax": (CALLS.add(f"SoftMax(dst, a, work, {{}}, {SHAPE})", "f2"), 4 * (64 + 16 + 64)),
    "RmsNorm": (norm(), 4 * (8 + 2 * 64)),
    "ReduceSum": (CALLS.add(SUM_OF_ROWS.replace("REUSE", "false")), 4 * 64 * 4),
}


@pytest.mark.parametrize("name", LEAST)
def test_too_little_scratch_is_an_error_that_gives_the_size(name):
    which, least = LEAST[name]
    expected = f"error: {name} needs {least} bytes of scratch, and its sharedTmpBuffer has {least - 32}"
    assert the_finding(which, scratch=least - 32) == expected
    assert all(found.severity == "warning" for found in findings(which, scratch=least))


def test_less_than_the_documented_minimum_is_a_warning_if_it_works():
    assert "warning: Tanh has 128 bytes" in the_finding(LEAST["Tanh"][0], scratch=128)
    np.testing.assert_allclose(CALLS.run(LEAST["Tanh"][0], "f4", X, scratch=256)[:512], np.tanh(X), atol=1e-6)


FULL = CALLS.add(
    "TBuf<> all; pipe.InitBuffer(all, TOTAL_UB_SIZE - pipe.GetQueueEndAddress<TPosition::VECCALC>() - m);"
    "Sum(dst, a, {1, 2048, 2048})"
)
LONG_MEAN = CALLS.add("Mean(dst, a, work, {1, 2048, 2048})")
HALF_TANH = CALLS.add("Tanh(dst, a, work, 512)", "f2")


def test_without_a_buffer_the_pipe_has_to_leave_enough():
    assert the_finding(FULL, m=224) == "error: Sum needs 128 bytes of scratch, and the pipe has left it 96 bytes of UB"
    assert not findings(FULL, m=256)


def test_a_minimum_that_the_vendor_itself_overruns_is_a_warning():
    assert the_finding(LONG_MEAN, scratch=32).endswith("the vendor's code writes 128 for this shape")
    got = CALLS.run(LONG_MEAN, "f4", X**2, scratch=32, tolerated=["writes 128"])
    assert got[0] == pytest.approx((X**2).sum() / 2048, rel=1e-5)


def test_scratch_that_only_the_vendor_could_work_in_is_not_judged():
    with pytest.raises(davsim.Error, match="Tanh in 256 bytes of scratch"):
        findings(HALF_TANH, scratch=256)


# Ones in all of `work`, the call, and then `work` into `dst`.
KEPT = CALLS.add(
    f"""auto kept = work.ReinterpretCast<T>(); Duplicate(kept, 1.f, 3072); {ORDER};
    if (m) Erf(b, a, work, 64); else Floor(b, a, work, 64);
    {ORDER}; Adds(dst, kept, 0.f, 3072)"""
)


def test_data_in_the_scratch_is_lost_where_the_vendor_writes():
    lost = np.isnan(CALLS.run(KEPT, "f4", X, m=1, scratch=12288)[:3072]).reshape(3, 1024)
    assert lost[:, :64].all()
    assert not lost[1:, 64:].any()
    assert (CALLS.run(KEPT, "f4", X, scratch=12288)[:3072] == 1).all()


REUSING = {
    name: [
        CALLS.add(f"{code}; {ORDER}; Adds(dst[512], a, 0.f, 512)".replace("REUSE", reuse))
        for reuse in ("false", "true")
    ]
    for name, code in {
        "Sin": "Sin<T, REUSE>(dst, a, work, 512)",
        "ReduceSum": SUM_OF_ROWS,
        "SoftMax": f"SoftMax<T, REUSE>(dst, a, work, {{}}, {SHAPE})",
        "LayerNorm": "LayerNorm<T, REUSE>(dst, b[512], b[1024], a, b, b, work, 1.f, "
        "NormTiling<LayerNormTiling>(8, 64, 64))",
    }.items()
}


@pytest.mark.parametrize("name", REUSING)
def test_a_source_that_is_reused_is_lost(name):
    kept, reused = (CALLS.run(which, "f4", X, X) for which in REUSING[name])
    np.testing.assert_allclose(reused[:512], kept[:512], atol=1e-4)
    np.testing.assert_array_equal(kept[512:1024], X)
    assert np.isnan(reused[512:1024]).all()


OVERLAPS = {
    code: (CALLS.add(code, dtype), verdict)
    for code, dtype, verdict in [
        ("Silu(a, a, 512)", "f2", "error: Silu has the same memory"),
        ("Asin(a, a, work, 512)", "f4", "error: Asin has the same memory"),
        ("Sin<T, true>(a, a, work, 512)", "f4", "error: Sin has the same memory"),
        ("Power(a, a, 3.f, work, 512)", "f4", "error: Power has the same memory"),
        ("Power(a, a, 2.f, work, 512)", "f4", "warning: Power has the same memory"),
        ("Tanh(a, a, work, 512)", "f4", "warning: Tanh has the same memory"),
        ("Frac(a, a, work, 512)", "f2", "warning: Frac has the same memory"),
        ("Tanh(a[8], a, work, 64)", "f4", "error: Tanh has a destination at UB[0x8020] that overlaps"),
        ("Tanh(dst, a, dst.ReinterpretCast<uint8_t>(), 512)", "f4", "error: Tanh overwrites its sharedTmpBuffer"),
        (
            "LocalTensor<T> top; PopStackBuffer<T, TPosition::VECCALC>(top); Tanh(top, a, 512)",
            "f4",
            "error: Tanh takes",
        ),
        ("Gelu(a, a, work, 512)", "f4", None),
    ]
}


@pytest.mark.parametrize("code", OVERLAPS)
def test_operands_that_share_memory(code):
    which, verdict = OVERLAPS[code]
    assert the_finding(which).startswith(verdict) if verdict else not findings(which)


LAYER = {
    "call": "LayerNorm(dst, b[512], b[1024], a, b, b, work, 1.f, t)",
    "tiling": "NormTiling<LayerNormTiling>(5, 64, 64)",
}
SOFT = {"call": f"SoftMax(dst, b, b[512], a, work, t, {SHAPE})", "tiling": SOFT_TILING}
TILINGS = {
    "mainBsLength = 0": norm("t = Shaped<RmsNormTiling>(5, 64, 64)"),
    "loopRound = 1, where it needs 2": norm("t.loopRound = 1"),
    "reciprocalOfHLength = 0.5, where it needs 0.015625": norm("t.reciprocalOfHLength = .5f"),
    "secondTmpStartPos = 16, where it needs 144": norm("t.secondTmpStartPos = t.firstTmpStartPos", **LAYER),
    "bshCurLength = 64, where it needs 128": norm(LAYER["call"], **LAYER),  # The first call leaves the tail's there.
    "tailM = 0, where it needs 2": norm("t.tailM = 0", **SOFT),
    "maskVreducev2FourBytes = 6, where it needs 8": CALLS.add(
        "TopkTiling t; DavsimHighLevel::PlanTopK(t, 64, 4 - m, 4, false);"
        "TopK(dst, b.ReinterpretCast<int32_t>(), a, {}, {}, work, 4, t, {1, 64, 64})"
    ),
}


@pytest.mark.parametrize("field", TILINGS)
def test_a_wrong_field_of_a_tiling_is_named(field):
    assert not findings(TILINGS[field], X, X)
    finding = the_finding(TILINGS[field], X, X, m=1)
    assert finding.split()[1] in ("RmsNorm", "LayerNorm", "SoftMax", "TopK")
    assert finding.endswith(f"has a tiling with {field}")


NO_SHAPE = CALLS.add(f"SoftMax(dst, a, work, {SOFT_TILING})")
NO_BASIC_BLOCK = CALLS.add("SoftMax<T, false, true>(dst, b, b[512], a, work, {}, {8, 40, 8, 40})")


def test_a_softmax_needs_a_shape_that_suits_it():
    assert the_finding(NO_SHAPE).startswith("error: SoftMax has no shape")
    assert the_finding(NO_BASIC_BLOCK).endswith("multiple of 64 with isBasicBlock, and srcK is 40")


FEW_ROWS = "spare.Get<uint8_t>(6 * 80 * 4)"
# Whether the vendor's code has a barrier before its first instruction, and after its last.
EDGES = {
    call: (
        CALLS.add(f"Adds(a, b, 0.f, 512); if (m != 1) {ORDER}; {call}; if (m != 2) {ORDER}; Adds(b, dst, 0.f, 512)"),
        edges,
    )
    for call, edges in {
        "Tanh(dst, a, work, 512)": (False, True),
        "Sigmoid(dst, a, work, 512)": (True, True),
        "Log(dst, a, 512)": (False, False),
        f"SoftMax(dst, a, work, {{}}, {SHAPE})": (True, False),
        f"SoftMax<T, false, false, true>(dst, b, b[64], a, work, {{}}, {SHAPE})": (False, True),
        f"SoftMax<T, false, false, true>(dst, b, b[64], a, {FEW_ROWS}, {{}}, {SHAPE})": (False, False),
        "AscendQuant(dst.ReinterpretCast<int8_t>(), a, work, 1.f, 0.f, 512)": (False, True),
        "AscendDequant(dst, b.ReinterpretCast<int32_t>(), a, work, {1, 512, 512})": (False, True),
        "AscendDequant(dst, a.ReinterpretCast<int32_t>(), 2.f, work, {1, 512, 512})": (True, True),
        "a.SetSize(512); "
        "AscendAntiQuant<int8_t, half, false>(dst.ReinterpretCast<half>(), a.ReinterpretCast<int8_t>(), half(1), "
        "work, 32)": (False, True),
        "DropOut(dst, b, a.ReinterpretCast<uint8_t>(), work, .5f, {1, 512, 512})": (False, True),
        "uint32_t to[] = {8, 64}, from[] = {8, 1}; Broadcast<T, 2, 1>(dst, a, to, from, work)": (False, True),
        "uint32_t to[] = {8, 64}, from[] = {1, 64}; Broadcast<T, 2, 0>(dst, a, to, from, work)": (True, True),
        "PadTiling t; t.srcHeight = 8, t.srcWidth = 64, t.srcOriWidth = 62; DavsimHighLevel::PlanAlignedPad(t, 4); "
        "Pad(dst, a, {0, 2, 0}, work, t)": (False, False),
        "auto type = TransposeType::TRANSPOSE_ND2ND_ONLY; "
        "Transpose(dst, a, work, type, DavsimHighLevel::TransposePlan(int(type), {1, 1, 16, 32}, 8, 0))": (
            False,
            False,
        ),
        "Transpose(dst, a, work, {1, 2, 16, 16, TransposeType::TRANSPOSE_NCHW2NHWC})": (False, True),
    }.items()
}


@pytest.mark.parametrize("call", EDGES)
def test_a_call_has_only_the_barriers_of_the_vendor(call):
    which, edges = EDGES[call]
    assert not findings(which, X, X + 3)
    for omitted, ordered in enumerate(edges, 1):
        assert {found.kind for found in findings(which, X, X + 3, m=omitted)} == (set() if ordered else {"race"})


AFTER_SUM = CALLS.add(
    f"Sum(b, a, work, {{1, 320, 320}}); {ORDER}; Duplicate<T, false>(dst, 1.f, MASK_PLACEHOLDER, 1, 1, 8)"
)


def test_sum_leaves_its_last_count_in_the_mask():
    assert CALLS.run(AFTER_SUM, "f4", X)[:8].tolist() == [1, 0, 1, 0, 0, 0, 0, 0]


HALF_SUM = CALLS.add("Sum(dst, a, work, {1, 512, 512})", "f2")
QUICK = CALLS.add(
    "if (m == 0) Gelu<T, false, true>(dst, a, work, 512); else FasterGeluV2<T, false, true>(dst, a, work, 512)"
)


def test_halves_are_summed_in_half():
    x = np.repeat(np.float16([1000, -100, -100, -700]), 128)  # The first repeat overflows, and the whole would not.
    assert not np.isclose(CALLS.run(HALF_SUM, "f2", x)[0], x.sum(dtype=float), rtol=0.1)


@pytest.mark.parametrize("form", [0, 1])
def test_a_quick_gelu_estimates_its_reciprocal(form):
    result, got = CALLS.result(QUICK, X, m=form, timing=False)
    assert "vrec" in {op.name for op in np.array(result.trace._recording.ops)[result.trace._recording.rows["op"]]}
    gelu = X / (1 + np.exp(-1.59576912 * (X + 0.044715 * X**3)))
    np.testing.assert_allclose(got.view("f4")[:512], gelu, atol=0.03)
