"""The high-level calls on matrices, against numpy in float64."""

import ml_dtypes
import numpy as np
import pytest

import davsim
from support.high_level import Calls

CALLS = Calls("rows")
# Rows, length and scratch: several batches, rows longer than a stride can be, a few long rows, and little scratch. A
# call gets more only if it asks for more, and then exactly that.
SHAPES = [(1, 5, 0), (21, 77, 8192), (70, 64, 20000), (2, 2101, 8192), (3, 700, 0), (19, 130, 1792), (19, 24, 0)]
shapes = pytest.mark.parametrize(("m", "n", "scratch"), SHAPES)
TOLERANCE = {"f4": {"rtol": 2e-5, "atol": 2e-6}, "f2": {"rtol": 1e-3, "atol": 1e-3}}
# Results after the first lie at these bytes of `dst`, and inputs after the second at these bytes of `b`.
SLOTS = (20480, 24576, 28672)
SLOT_NAMES = "".join(
    f"auto out{i} = At<U>(out, {start}), in{i} = At<U>(second, {start});" for i, start in enumerate(SLOTS)
)


def add(code, dtype="f4", statistics="T", target=None):
    return CALLS.add(f"using U = {statistics}; {SLOT_NAMES} {code}", dtype, target)


def matrix(m, n, dtype, seed=0, padding=np.nan):
    """Padded to whole blocks with something that would spoil a result, and its valid part in float64."""
    width = -(-n * np.dtype(dtype).itemsize // 32) * 32 // np.dtype(dtype).itemsize
    x = np.full((m, width), padding, dtype)
    x[:, :n] = np.random.default_rng(seed).uniform(-3, 4, (m, n))
    return x, x[:, :n].astype(float)


def with_slots(first, *others):
    data = np.zeros(32768, np.uint8)
    for start, array in zip((0, *SLOTS), (first, *others), strict=False):
        raw = np.ascontiguousarray(array).ravel().view(np.uint8)
        data[start : start + raw.size] = raw
    return data


def slot(got, index, dtype, *shape):
    return got.view(np.uint8)[SLOTS[index] :].view(dtype)[: np.prod(shape)].reshape(shape)


def check(got, exact, dtype=None):
    np.testing.assert_allclose(got, np.broadcast_to(exact, got.shape), **TOLERANCE[dtype or got.dtype.str[1:]])


def run_in(scratch, which, dtype, *arrays, tolerated=(), **sizes):
    scratch = max(scratch, CALLS.least_scratch(which, **sizes))
    return CALLS.run(which, dtype, *arrays, scratch=scratch, tolerated=tolerated, **sizes)


def run_rows(which, x, n, scratch, b=()):
    got = run_in(scratch, which, x.dtype, x, b, m=len(x), n=n, k=x.shape[1])
    return got, got[: x.size].reshape(x.shape)[:, :n]


def by_pattern(name, pattern, dtype, reuse="false"):
    call = f"{name}<T, Pattern::Reduce::{pattern}, {reuse}>(dst, a, work, shape, true)"
    return add(f"uint32_t shape[] = {{m, n}}; {call}", dtype)


REDUCTIONS = {
    "Sum": (add("Sum(dst, a, work, {m, k, n})"), "f4", lambda x: x.sum(1)),
    "Mean": (add("Mean<T, float>(dst, a, {m, k, n})", "f2"), "f2", lambda x: x.mean(1)),
    "MeanRA": (by_pattern("ReduceMean", "RA", "f4"), "f4", lambda x: x.mean(0)),
    "MeanAR": (by_pattern("ReduceMean", "AR", "f4"), "f4", lambda x: x.mean(1)),
    "MaxAR": (by_pattern("ReduceMax", "AR", "f4"), "f4", lambda x: x.max(1)),
    "MinAR": (by_pattern("ReduceMin", "AR", "f2"), "f2", lambda x: x.min(1)),
    "SumAR in the source": (by_pattern("ReduceSum", "AR", "f4", "true"), "f4", lambda x: x.sum(1)),
    "MaxAR in the source": (by_pattern("ReduceMax", "AR", "f2", "true"), "f2", lambda x: x.max(1)),
    "MinRA": (by_pattern("ReduceMin", "RA", "f2"), "f2", lambda x: x.min(0)),
    "ProdAR": (by_pattern("ReduceProd", "AR", "f4"), "f4", lambda x: x.prod(1)),
    "AnyAR": (by_pattern("ReduceAny", "AR", "u1"), "u1", lambda x: x.any(1)),
    "AnyRA": (by_pattern("ReduceAny", "RA", "u1"), "u1", lambda x: x.any(0)),
}


@shapes
@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions(name, m, n, scratch):
    which, dtype, function = REDUCTIONS[name]
    x, _ = matrix(m, n, "f4" if dtype == "u1" else dtype)
    if dtype == "u1":
        x = np.pad(x[:, :n] > 3.9, ((0, 0), (0, -n % 32)), constant_values=name == "AnyAR").astype(dtype)
    if name == "ProdAR":
        x = 1 + x / 100
    exact = function(x[:, :n].astype(float))
    got, _ = run_rows(which, x, n, scratch)
    check(got[: exact.size].astype(float), exact, "f2" if dtype == "f2" else "f4")
    assert not got[exact.size :].any()


XOR_SUM = add("ReduceXorSum(dst, a, b, work, n)", "i2")


@pytest.mark.parametrize("n", [3, 700, 3000])
def test_a_sum_of_exclusive_ors_saturates(n):
    a, b = np.random.default_rng(0).integers(0, 64, (2, n), dtype="i2")
    assert run_in(0, XOR_SUM, "i2", a, b, n=n)[0] == min((a ^ b).sum(), 32767)


SCANS = {
    (dtype, axis): add(
        f"static constexpr CumSumConfig config{{{axis}, false, true}}; auto last = At<T>(out, 20480);"
        "CumSum<T, config>(dst, last, a, work, {m, k})",
        dtype,
    )
    for dtype, axis in [("f4", 1), ("f2", 1), ("f2", 0)]
}


@pytest.mark.parametrize(("m", "n", "scratch"), [(1, 5, 0), (21, 77, 0), (70, 64, 20000), (2, 500, 0)])
@pytest.mark.parametrize(("dtype", "axis"), SCANS)
def test_running_sums(dtype, axis, m, n, scratch):
    x, _ = matrix(m, n, dtype, padding=1)
    got, sums = run_rows(SCANS[dtype, axis], x, x.shape[1], scratch)
    check(sums, x.astype(float).cumsum(axis))
    np.testing.assert_array_equal(slot(got, 0, dtype, x.shape[1]), sums[-1])


INFO = "SoftMaxTiling tiling; SoftMaxShapeInfo info{m, k, m, n};"
SOFTMAX = {
    (dtype, statistics): add(f"{INFO} SoftMax<T>(dst, out0, out1, a, work, tiling, info)", dtype, c_type)
    for dtype, statistics, c_type in [("f4", "f4", "T"), ("f2", "f2", "T"), ("f2", "f4", "float")]
}


def softmax(x):
    e = np.exp(x - x.max(1, keepdims=True))
    return e / e.sum(1, keepdims=True), e.sum(1, keepdims=True), x.max(1, keepdims=True)


@shapes
@pytest.mark.parametrize(("dtype", "statistics"), SOFTMAX)
def test_softmax_and_its_statistics(dtype, statistics, m, n, scratch):
    x, exact = matrix(m, n, dtype)
    x[:, 0] = exact[:, 0] = -np.inf
    got, y = run_rows(SOFTMAX[dtype, statistics], x, n, scratch)
    expected, *others = softmax(exact)
    np.testing.assert_allclose(y, expected, rtol=TOLERANCE[dtype]["rtol"], atol=6e-8)
    for index, other in enumerate(others):
        check(slot(got, index, statistics, m, 32 // np.dtype(statistics).itemsize), other)


VARIANTS = {
    "in place, by its tiling": add(
        "SoftMax(a, a, SoftMaxTilingFunc({m, k}, 4, 4096), {m, k, m, k}); PipeBarrier<PIPE_V>();"
        "Adds(dst, a, 0.f, m * k)",
    ),
    "log": add(f"{INFO} LogSoftMax(dst, out0, out1, a, work, {{}}, info)"),
    "simple": add(
        f"{INFO} SoftMax(b, in0, in1, a, tiling, info);"
        "PipeBarrier<PIPE_V>(); SimpleSoftMax(dst, in0, in1, a, tiling, info)"
    ),
    "nz": add(f"{INFO} SoftMax<T, false, false, true>(dst, out0, out1, a, work, tiling, info)"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_other_softmaxes(name):
    x, exact = matrix(32, 77, "f4", padding=-np.inf)
    expected = softmax(exact)[0]
    if name == "nz":
        x = x.reshape(32, 5, 16).transpose(1, 0, 2).reshape(32, 80)
    y = run_rows(VARIANTS[name], x, 77, 8192)[0][: x.size]
    y = y.reshape(5, 32, 16).transpose(1, 0, 2) if name == "nz" else y
    check(y.reshape(32, 80)[:, :77], np.log10(expected) if name == "log" else expected)


FLASH = {
    "v2": add(f"{INFO} SoftmaxFlashV2<T, true>(dst, out0, out1, a, out2, in0, in1, work, tiling, info)"),
    "v1": add(f"{INFO} SoftmaxFlash(dst, out0, out1, a, out2, in0, in1, work, tiling, true, info)"),
    "packed": add(
        f"{INFO} static constexpr SoftmaxConfig config{{false, 0, 0, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC}};"
        "tiling = SoftMaxFlashV2TilingFunc(info, 2, 2, 20000, true, false, false, true);"
        "SoftmaxFlashV2<T, true, false, false, false, config>(dst, b, out0, out1, a, out2, in0, in1, tiling, info)",
        "f2",
    ),
}


@shapes
@pytest.mark.parametrize("name", FLASH)
def test_flash_updates(name, m, n, scratch):
    dtype, copies = ("f2", 1) if name == "packed" else ("f4", 8)
    x, exact = matrix(m, n, dtype)
    old_sum, old_max = np.random.default_rng(1).uniform(3, 5, (2, m, 1)).astype(dtype)
    got, y = run_rows(FLASH[name], x, n, scratch, with_slots((), old_sum.repeat(copies), old_max.repeat(copies)))
    new_max = np.maximum(exact.max(1, keepdims=True), old_max)
    e, decay = np.exp(exact - new_max), np.exp(old_max - new_max)
    new_sum = e.sum(1, keepdims=True) + decay * old_sum
    check(y, e / new_sum if name == "v1" else e)
    for index, expected in enumerate((new_sum, new_max, decay * old_sum / new_sum if name == "v1" else decay)):
        check(slot(got, index, dtype, m, copies), expected)


GRADIENT = add(
    f"{INFO} SoftmaxGrad(dst, b, a, work, tiling, false, info); SoftmaxGradFront(out0, b, a, tiling, info)", "f2"
)


@shapes
def test_softmax_gradient(m, n, scratch):
    (x, exact), (grad, exact_grad) = matrix(m, n, "f2"), matrix(m, n, "f2", 1)
    got, y = run_rows(GRADIENT, x, n, scratch, grad)
    dot = (exact * exact_grad).sum(1, keepdims=True)
    check(y, (exact_grad - dot) * exact)
    check(slot(got, 0, "f2", m, 16), dot)


ADJUST = add(
    f"{INFO} out0.SetValue(0, (int32_t)AdjustSoftMaxRes(dst, a, 0x40000000, 7.f, info)); PipeBarrier<PIPE_ALL>()"
)


def test_rows_with_a_given_maximum_are_filled():
    got = CALLS.run(ADJUST, "f4", np.float32([1, 2, 3]).repeat(8), m=3, n=16, k=16)
    assert got[:48].tolist() == [0] * 16 + [7] * 16 + [0] * 16
    assert slot(got, 0, "f4", 1) == 1


SEPARATE = """LayerNormSeparateTiling t; DavsimHighLevel::PlanSeparateNorm(t, {m, 2}, n, k);
    t.firstTmpStartPos = 72, t.secondTmpStartPos = 72 + 2 * k;"""
NORMS = {
    "rms": (add("RmsNorm(dst, a, b, work, T(.25), RmsTiling(m, n, k))", "f2"), "f2"),
    "rms of floats": (add("RmsNorm(dst, a, b, work, T(.25), RmsTiling(m, n, k))"), "f4"),
    "layer": (
        add("LayerNorm(dst, out0, out1, a, b, b, work, T(.25), NormTiling<LayerNormTiling>(m, n, k))", "f2"),
        "f2",
    ),
    "separate": (add(f"{SEPARATE} LayerNorm(dst, out0, out1, a, b, b, .25f, work, {{m, n, k}}, t)"), "f4"),
    "deep": (add("DeepNorm(dst, out0, out1, a, a, b, b, work, 2.f, .25f, NormTiling<DeepNormTiling>(m, n, k))"), "f4"),
    "given": (add("Normalize(dst, out1, in0, in1, a, b, b, work, .25f, {m, n, k})"), "f4"),
}


@shapes
@pytest.mark.parametrize("name", NORMS)
def test_normalising_rows(name, m, n, scratch):
    which, dtype = NORMS[name]
    name = name.split()[0]
    n = {"layer": -(-n // 16) * 16, "given": max(n, 9)}.get(
        name, n
    )  # The one sums padding, the other needs two blocks.
    (x, exact), (gamma, exact_gamma) = matrix(m, n, dtype), matrix(1, n, dtype, 1)
    exact *= 3 if name == "deep" else 1
    mean = exact.mean(1, keepdims=True) * (name != "rms")
    variance = ((exact - mean) ** 2).mean(1, keepdims=True)
    got, y = run_rows(which, x, n, scratch, with_slots(gamma, mean.astype(dtype), variance.astype(dtype)))
    check(y, (exact - mean) / np.sqrt(variance + 0.25) * exact_gamma + exact_gamma * (name != "rms"))
    if name not in ("rms", "given"):
        check(slot(got, 0, dtype, m, 1), mean)
    if name != "rms":
        check(slot(got, 1, dtype, m, 1), variance if name in ("layer", "deep") else (variance + 0.25) ** -0.5)


NORM_GRADIENT = add(
    """auto t = Shaped<LayerNormGradTiling>(m, n, k);
    DavsimHighLevel::PlanNormGradient(t, {m, 2});
    t.pdVarTensorPos = 2 * k, t.pdMeanTensorPos = 4 * k;
    t.x1TensorPos = 6 * k, t.x2TensorPos = 8 * k, t.x3TensorPos = 10 * k;
    LayerNormGrad(dst, a, b, a, in1, in0, in2, work, .25f, t);
    auto affine = Shaped<LayerNormGradBetaTiling>(m, n, k);
    DavsimHighLevel::PlanAffineGradient(affine, {m, 2});
    LayerNormGradBeta(out0, out1, a, b, work, affine)"""
)


@pytest.mark.parametrize(("m", "n"), [(21, 80), (2, 704), (3, 8)])
def test_layer_norm_gradients(m, n):
    (x, exact), (dy, exact_dy), (gamma, exact_gamma) = (matrix(rows, n, "f4", i) for i, rows in enumerate((m, m, 1)))
    mean, variance = exact.mean(1, keepdims=True), exact.var(1, keepdims=True)
    got, dx = run_rows(NORM_GRADIENT, x, n, 0, with_slots(dy, mean.astype("f4"), variance.astype("f4"), gamma))
    scale, g = (variance + 0.25) ** -0.5, exact_dy * exact_gamma
    normalised = (exact - mean) * scale
    check(dx, scale * (g - g.mean(1, keepdims=True) - normalised * (g * normalised).mean(1, keepdims=True)))
    check(slot(got, 0, "f4", n), (exact_dy * normalised).sum(0))
    check(slot(got, 1, "f4", n), exact_dy.sum(0))


GROUP_NORM = add(
    "GroupNormTiling t; t.n = 2, t.g = 2, t.d = 3, t.hw = n, t.hwAlignSize = k, t.c = 6;"
    "PlaceCopies(t, 3 * k, 4), DavsimHighLevel::PlanGroupNorm(t, {4, 1});"
    "GroupNorm(dst, out0, out1, a, b, b, work, T(.25), t)",
    "f2",
)
BATCH_NORM = add(
    "BatchNormTiling t; t.originalBLength = m, PlaceCopies(t, 16 * m, k), DavsimHighLevel::PlanBatchNorm(t, {k, 16});"
    "BatchNorm(dst, out0, out1, a, b, b, work, .25f, t)"
)


@pytest.mark.parametrize("n", [16, 150])
def test_group_norm(n):
    (x, exact), gamma = matrix(12, n, "f2"), np.arange(1, 7, dtype="f2")
    got, y = run_rows(GROUP_NORM, x, n, 0, gamma)
    groups, channels = exact.reshape(4, -1), np.tile(gamma, 2)[:, None]
    mean, variance = groups.mean(1, keepdims=True), groups.var(1, keepdims=True)
    check(y, (((groups - mean) / np.sqrt(variance + 0.25)).reshape(12, n) + 1) * channels)
    check(slot(got, 0, "f2", 4, 1), mean)
    check(slot(got, 1, "f2", 4, 1), variance)


def test_batch_norm():
    (x, exact), gamma = matrix(6, 600, "f4"), np.arange(1, 7, dtype="f4")
    got, y = run_rows(BATCH_NORM, x, 600, 8192, gamma)
    check(y, ((exact - exact.mean(0)) / np.sqrt(exact.var(0) + 0.25) + 1) * gamma[:, None])
    check(slot(got, 0, "f4", 600), exact.mean(0))
    check(slot(got, 1, "f4", 600), exact.var(0))


WELFORD = add(
    """const uint32_t tiles = (n + k - 1) / k, head = n - (tiles - 1) * k;
    for (uint32_t i = 0; i < tiles; i++)
        WelfordUpdate(in0, in1, in0, in1, a[i * k], work, {1, k, i + 1 < tiles ? k : head, 1.f / (i + 1)});
    const WelfordFinalizePara p{tiles, k, tiles, head, tiles - 1, k - head, 1.f / k, 1.f / n};
    if (m) WelfordFinalize(out0, out1, in0, in1, b.ReinterpretCast<int32_t>(), p);
    else WelfordFinalize(out0, out1, in0, in1, p)""",
    "f2",
    "float",
)


@pytest.mark.parametrize(("n", "counted"), [(800, 0), (777, 0), (777, 1)])
def test_welford_gives_the_mean_and_variance(n, counted):
    x, exact = matrix(1, n, "f2")
    got = CALLS.run(
        WELFORD,
        "f4",
        x,
        np.bincount(np.arange(n) % 160).astype("i4"),
        m=counted,
        n=n,
        k=160,
        tolerated=["WelfordUpdate has the same memory"],
    )
    check(np.float32([slot(got, index, "f4", 1)[0] for index in (0, 1)]), [exact.mean(), exact.var()])


RANGES = {dtype: add("ArithProgression<T>(dst, -7, 3, n)", dtype) for dtype in ("f4", "f2", "i4")}


@pytest.mark.parametrize("n", [1, 9, 5001])
@pytest.mark.parametrize("dtype", RANGES)
def test_progressions(dtype, n):
    got = CALLS.run(RANGES[dtype], dtype, n=n)[: n + 1]
    np.testing.assert_allclose(got, [*range(-7, 3 * n - 7, 3), 0], rtol=1e-3 * (dtype == "f2"))


BROADCASTS = {
    dtype: add(
        """const uint32_t to[] = {m, n}, row[] = {1, n}, column[] = {m, 1}, all[] = {m * n}, one[] = {1};
        if (k == 0) BroadCast<T, 2, 0>(dst, a, to, row);
        if (k == 1) Broadcast<T, 2, 1>(dst, a, to, column, work);
        if (k == 2) Broadcast<T, 1, 0>(dst, a, all, one, work)""",
        dtype,
    )
    for dtype in ("f4", "f2", "i1")
}


@pytest.mark.parametrize(("m", "n"), [(1, 5), (7, 1), (37, 96), (300, 3), (150, 32), (2, 2112), (5, 333)])
@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("dtype", BROADCASTS)
def test_broadcasts(dtype, axis, m, n):
    shape = [(1, n), (m, 1), (1, 1)][axis]
    x = np.random.default_rng(0).uniform(-100, 100, shape).astype(dtype)
    if axis == 0 and m > 1 < n and x.nbytes % 32:
        with pytest.raises(davsim.Error, match="BroadCast along axis 0 needs rows of whole 32-byte blocks"):
            CALLS.run(BROADCASTS[dtype], dtype, x, m=m, n=n, k=axis)
        return
    got = run_in(0, BROADCASTS[dtype], dtype, x, m=m, n=n, k=axis)
    np.testing.assert_array_equal(got[: m * n + 1], [*np.broadcast_to(x, (m, n)).ravel(), 0])


PADDING = add(
    """PadTiling uneven{m, n}, even{m, k};
    DavsimHighLevel::PlanUnalignedPad(uneven, 1, 2), DavsimHighLevel::PlanAlignedPad(even, 2);
    Pad(dst, a, {1, 2, 9}, work, uneven); PipeBarrier<PIPE_V>();
    UnPad(out0, dst, {0, 5}, {m, k}); Pad(out1, dst, {0, 4, -1}, even)""",
    "f2",
)


def test_padding_and_unpadding():
    x = np.arange(24 * 29, dtype="f2").reshape(24, 29)
    got, padded = (
        CALLS.run(PADDING, "f2", x, m=24, n=29, k=32, scratch=1024),
        np.pad(x, ((0, 0), (1, 2)), constant_values=9),
    )
    np.testing.assert_array_equal(got[: padded.size], padded.ravel())
    np.testing.assert_array_equal(slot(got, 0, "f2", 24, 27), padded[:, :27])
    np.testing.assert_array_equal(slot(got, 1, "f2", 24, 32), np.where(np.arange(32) < 28, padded, -1))


TRANSPOSE = add(
    "const auto heads = k == 7 ? DavsimHighLevel::Heads{1, 1, m, n} : DavsimHighLevel::Heads{m, n, 16, 32};"
    "Transpose(dst, a, work, static_cast<TransposeType>(k), DavsimHighLevel::TransposePlan(k, heads, 16, 256))",
    "i2",
)
TRANSPOSE_FLOATS = add("Transpose(dst, a, TransposeType::TRANSPOSE_ND2ND_ONLY, {8, m, n, m / 16, m, n / 8})")


def test_a_matrix_of_floats_is_transposed():
    x = np.arange(32 * 48, dtype="f4").reshape(32, 48)
    np.testing.assert_array_equal(CALLS.run(TRANSPOSE_FLOATS, "f4", x, m=32, n=48)[: x.size], x.T.ravel())


def fractal(x):
    x = np.pad(x, [*[(0, 0)] * (x.ndim - 2), (0, -x.shape[-2] % 16), (0, 0)])
    return np.moveaxis(x.reshape(*x.shape[:-1], -1, 16), -2, -3).ravel()


@pytest.mark.parametrize("scenario", range(1, 8))
def test_changes_of_layout(scenario):
    x = np.arange(1, 1 + 2 * 3 * 16 * 32, dtype="i2").reshape(2, 3, 16, 32)
    swapped = x.swapaxes(1, 2)
    merged, plain = swapped.reshape(2, 16, 96), x.reshape(48, 64)
    sources = [fractal(x)] * 2 + [fractal(merged)] * 2 + [fractal(x)] * 2 + [plain]
    expected = [swapped, fractal(swapped), fractal(x), x, merged, fractal(merged), plain.T][scenario - 1].ravel()
    m, n = (48, 64) if scenario == 7 else (2, 3)
    got = run_in(0, TRANSPOSE, "i2", sources[scenario - 1], m=m, n=n, k=scenario)
    np.testing.assert_array_equal(got[: expected.size], expected)


BF16 = ml_dtypes.bfloat16
DEQUANT = {
    name: (add(f"AscendDequant(dst, a, {scale}, work, {{m, k, n}})", "i4", target=target), dtype)
    for name, (scale, target, dtype) in {
        "row": ("b.ReinterpretCast<bfloat16_t>()", "bfloat16_t", BF16),
        "words": ("b.ReinterpretCast<uint64_t>()", "f2", np.float16),
        "scalar": ("2.5f", "f4", np.float32),
    }.items()
}


@shapes
@pytest.mark.parametrize("name", DEQUANT)
def test_dequantising(name, m, n, scratch):
    (which, dtype), (x, _) = DEQUANT[name], matrix(m, n, "i4", padding=0)
    scale = np.random.default_rng(1).uniform(1, 9, n).astype(BF16) if name != "scalar" else np.float32(2.5)
    given = scale.astype("f4").view("u4").astype("u8") | 7 << 40 if name == "words" else scale
    got = run_in(scratch, which, dtype, x, given, m=m, n=n, k=x.shape[1])
    width = x.shape[1] if name == "scalar" else -(-n // 16) * 16
    np.testing.assert_array_equal(
        got[: m * width].reshape(m, -1)[:, :n], (x[:, :n] * scale.astype(float)).astype(dtype)
    )


QUANT = add(
    "k ? AscendQuant(dst, a, work, b, b, n, n, m * n) : AscendQuant(dst, a, 40.f, 3.f, m * n)", "f4", target="i1"
)


@pytest.mark.parametrize("by_channel", [0, 1])
def test_quantising(by_channel):
    x, scale = matrix(21, 96, "f4")[0], np.linspace(1, 50, 96, dtype="f4")
    got = CALLS.run(QUANT, "i1", x, scale, m=21, n=96, k=by_channel, scratch=512)
    halves = x.astype("f2") * scale.astype("f2") + scale.astype("f2") if by_channel else x.astype("f2") * 40 + 3
    np.testing.assert_array_equal(got[: x.size], np.rint(halves).clip(-128, 127).ravel())


ANTIQUANT = {
    (source, dtype): add(
        f"""auto f = b.ReinterpretCast<{target}>(); a.SetSize(64 * 192);
        if (k == 0) AscendAntiQuant<T, {target}, false>(dst, a, f[512], f, work, 64, {{2, 192, 2, 192}});
        if (k == 1) AscendAntiQuant<T, {target}, true>(dst, a, f[512], f, 192, {{64, 3, 64, 3}});
        if (k == 2) AscendAntiQuant<T, {target}, false>(dst, a, {target}(3), {target}(.5), work, 64)""",
        source,
        target=target,
    )
    for source, target, dtype in [("i1", "bfloat16_t", BF16), ("int4b_t", "half", np.float16)]
}


@pytest.mark.parametrize("form", range(3))
@pytest.mark.parametrize(("source", "dtype"), ANTIQUANT)
def test_antiquantising(source, dtype, form):
    rng = np.random.default_rng(0)
    x, factors = rng.integers(-8, 8, (64, 192), dtype="i1"), (rng.integers(1, 20, (2, 512)) / 4).astype(dtype)
    given = x if source == "i1" else x[:, ::2] & 15 | x[:, 1::2] << 4
    scale, offset = [
        factors[:, :384].reshape(2, 2, 192).repeat(32, 1),
        factors[:, :192].reshape(2, 64, 3).repeat(64, 2),
        np.array([0.5, 3]),
    ][form].astype(float)
    got = run_in(0, ANTIQUANT[source, dtype], dtype, given, factors, k=form)
    np.testing.assert_array_equal(got[: x.size], ((x + offset) * scale).astype(dtype).ravel())


MASKED = add(
    """auto mask = b.ReinterpretCast<uint8_t>();
    DropOut(dst, a, mask, work, .5f, {m, n, k});
    if (k >= n) Select(out0, T(9), a, mask, work, {m, n, k})""",
    "f2",
)


@pytest.mark.parametrize(("n", "mask_length"), [(80, 80), (80, 96), (80, 10), (80, 14), (592, 96)])
def test_masks_of_bytes_and_of_bits(n, mask_length):
    x, _ = matrix(6, n, "f2")
    mask = np.random.default_rng(1).integers(0, 2 if mask_length >= n else 256, (6, mask_length), dtype="u1")
    got = CALLS.run(MASKED, "f2", x, mask, m=6, n=n, k=mask_length, scratch=1536 if mask_length >= n else 512)
    kept = (mask if mask_length >= n else np.unpackbits(mask, axis=1, bitorder="little"))[:, :n]
    np.testing.assert_array_equal(got[: x.size].reshape(x.shape), np.where(kept, 2 * x, 0))
    if mask_length >= n:
        np.testing.assert_array_equal(slot(got, 0, "f2", 6, n), np.where(kept, x, 9))


TOP = {
    small: add(
        f"TopkTiling t; t.maskOffset = 16 * m; DavsimHighLevel::{plan};"
        f"TopK<T, false, false, false, TopKMode::TOPK_{mode}>(dst, out0, a, in0, {{}}, work, 5, t, "
        "{int(m), int(k), int(n)}, sizeof(T) == 4)",
        dtype,
        "int32_t",
    )
    for small, (mode, dtype, plan) in enumerate(
        [
            ("NORMAL", "f4", "PlanTopK(t, k, 5, 4, false)"),
            ("NSMALL", "f2", "PlanSmallTopK(t, m * k, 5, 2, false, false)"),
        ]
    )
}


@pytest.mark.parametrize(("small", "n"), [(0, 32), (0, 700), (1, 29)])
def test_top_elements(small, n):
    x = np.pad(matrix(7, n, "f2" if small else "f4")[0][:, :n], ((0, 0), (0, -n % 32)), constant_values=np.nan)
    got = run_in(0, TOP[small], x.dtype, x, m=7, n=n, k=x.shape[1])
    order, width = np.argsort(x[:, :n] if small else -x[:, :n], kind="stable")[:, :5], 5 if small else 8
    np.testing.assert_array_equal(slot(got, 0, "i4", 7, width)[:, :5], order)
    np.testing.assert_array_equal(got[: 7 * width].reshape(7, width)[:, :5], np.take_along_axis(x, order, 1))


FORMATS = add(
    """static constexpr TransDataConfig tile{DataFormat::NCDHW, DataFormat::NDC1HWC0},
        untile{tile.dstFormat, tile.srcFormat}, weigh{DataFormat::NCDHW, DataFormat::FRACTAL_Z_3D},
        unweigh{weigh.dstFormat, weigh.srcFormat};
    const auto layout = MakeLayout(MakeShape(2, 19, 2, 2, 3), MakeStride());
    const TransDataParams<decltype(layout), decltype(layout)> p{layout, layout};
    if (k) TransData<weigh>(dst, a, work, p), TransData<unweigh>(out0, dst, work, p);
    else TransData<tile>(dst, a, work, p), TransData<untile>(out0, dst, p)""",
    "i2",
)


@pytest.mark.parametrize("weights", [0, 1])
def test_five_axes_to_tiles_and_back(weights):
    x = np.arange(1, 1 + 2 * 19 * 2 * 16, dtype="i2").reshape(2, 19, 2, 16)
    got = CALLS.run(FORMATS, "i2", x, k=weights, scratch=65536)
    tiles = np.pad(x[..., :6], ((0, 14 * weights), (0, 13), (0, 0), (0, 0))).reshape(-1, 2, 16, 2, 6)
    expected = tiles.transpose((3, 1, 4, 0, 2) if weights else (0, 3, 1, 4, 2)).ravel()
    np.testing.assert_array_equal(got[: expected.size], expected)
    np.testing.assert_array_equal(slot(got, 0, "i2", *x.shape)[..., :6], x[..., :6])


SHIFTED = add(
    "SoftmaxFlashV3<T, U, true>(dst, out0, out1, out2, a, out.Get<T>()[15360], in0, in1, in2, work,"
    "DavsimHighLevel::SoftMaxPlan<SoftMaxTiling>(m, k, 8, 1), {m, k, m, k, 3, 8, .5f})",
    "f2",
    "float",
)


@pytest.mark.parametrize(("m", "n"), [(8, 512), (8, 640), (2, 4224)])
def test_flash_with_shifts(m, n):
    x, exact = matrix(m, n, "f2")
    old_mean, old_sum, old_max = old = np.random.default_rng(1).uniform(3, 5, (3, m, 1)).astype("f4")
    got, y = run_rows(SHIFTED, x, n, 0, with_slots((), *old.repeat(8, 2)))
    local = (exact[:, :512].reshape(m, 8, 64).sum(2) + exact[:, 512:].reshape(m, -1, 8, 8).sum((1, 3))) * 8 / n
    mean = (exact.mean(1, keepdims=True) + 2 * old_mean) / 3
    shifted, earlier = exact + local.repeat(n // 8, 1) - mean, old_max + old_mean - mean
    top = np.maximum(shifted.max(1, keepdims=True), earlier)
    check(y, np.exp(shifted - top))
    total = np.exp(shifted - top).sum(1, keepdims=True) + np.exp(earlier - top) * old_sum
    for index, expected in enumerate((mean, total, top)):
        check(slot(got, index, "f4", m, 8), expected)
    check(got[15360:][: m * 16].reshape(m, 16), np.exp(earlier - top))


TOP_GIVEN = add(
    "TopkTiling t; DavsimHighLevel::PlanTopK(t, 32, 3, 4, true);"
    "TopK<T, true, true>(dst, out0, a, in0, b.ReinterpretCast<bool>(), work, 3, t, {2, 32, 30})",
    "f4",
    "int32_t",
)


def test_top_elements_with_given_indices_and_a_finished_row():
    given = with_slots(np.array([False, True]), np.arange(100, 132, dtype="i4"))
    got = CALLS.run(TOP_GIVEN, "f4", np.arange(64, dtype="f4"), given)
    assert slot(got, 0, "i4", 2, 8)[:, :3].tolist() == [[129, 128, 127], [30, 30, 30]]


def test_floats_broadcast_in_one_repeat_of_scratch():
    x = np.arange(37, dtype="f4")
    got = CALLS.run(BROADCASTS["f4"], "f4", x, m=37, n=16, k=1, scratch=256)
    np.testing.assert_array_equal(got[: 37 * 16], x.repeat(16))
