"""Comparisons, reductions, gathers, transposes and sorts against numpy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support.ascendc import VectorSnippets

snippets = VectorSnippets("rearranging")
rng = np.random.default_rng(0)


def distinct(count, dtype="f4"):
    """Whole numbers, so that sums are exact in any order."""
    return rng.permutation(count).astype(dtype)


def bits_of(flags):
    return np.packbits(flags, bitorder="little")


@pytest.mark.parametrize(
    ("which", "reference"),
    [
        (snippets.add("Compare(dst, a, b, CMPMODE::LT, n)", "float", "uint8_t"), np.less),
        (snippets.add("Compare(dst, a, b, CMPMODE::GE, 64, n / 64, {})", "float", "uint8_t"), np.greater_equal),
        (snippets.add("CompareScalar(dst, a, 99.f, CMPMODE::GT, n)", "float", "uint8_t"), lambda a, b: a > 99),
        (snippets.add("Compares(dst, a, 99.f, CMPMODE::NE, n)", "float", "uint8_t"), lambda a, b: a != 99),
    ],
)
def test_compare(which, reference):
    a, b = distinct(320), distinct(320)
    assert_array_equal(snippets.run(which, "u1", a, b, n=320)[:41], [*bits_of(reference(a, b)), 0])


def select(rest):
    compare = "auto bits = spare.Get<uint8_t>(); Compare(bits, a, b, CMPMODE::LT, 384); PipeBarrier<PIPE_V>();"
    return snippets.add(f"{compare} Select(dst, bits, a, {rest})")


@pytest.mark.parametrize(
    ("which", "reference"),
    [
        (select("b, SELMODE::VSEL_TENSOR_TENSOR_MODE, n"), np.minimum),
        (select("-1.f, SELMODE::VSEL_TENSOR_SCALAR_MODE, n"), lambda a, b: np.where(a < b, a, -1)),
        (select("b, SELMODE::VSEL_CMPMASK_SPR, n"), lambda a, b: np.where(np.tile((a < b)[:64], 6), a, b)),
    ],
)
def test_select(which, reference):
    a, b = distinct(384), distinct(384)
    assert_array_equal(snippets.run(which, "f4", a, b, n=333)[:334], [*reference(a, b)[:333], 0])


KEEP = "uint64_t kept; GatherMask(dst, a, {}, kept); dst.SetValue(1000, kept)"
EVEN = snippets.add(KEEP.format("1, false, 0, {1, 3, 8, 0}"), "uint32_t")
PICKED = snippets.add(KEEP.format("b, true, n, {1, 1, 0, 0}"), "uint32_t")


def test_gather_mask():
    a, picks = distinct(192, "u4"), rng.random(192) < 0.3
    got = snippets.run(EVEN, "u4", a)
    assert_array_equal(got[: got[1000]], a[::2])
    got = snippets.run(PICKED, "u4", a, bits_of(picks), n=150)
    assert_array_equal(got[: got[1000]], a[:150][picks[:150]])


SUM = snippets.add("ReduceSum(dst, a, work, n)")
SUM_OF_ROWS = snippets.add("ReduceSum(dst, a, work, 5, n, 1)")
MOST = snippets.add("ReduceMax(dst, a, work, n)")
LEAST_AT = snippets.add("ReduceMin(dst, a, work, n, true)")
MOST_OF_ROWS_AT = snippets.add("ReduceMax(dst, a, work, 5, n, 1, true)")


@pytest.mark.parametrize("n", [1, 63, 64, 333, 4097])
def test_whole_reductions(n):
    a = distinct(n + 1)
    assert_array_equal(snippets.run(SUM, "f4", a, n=n)[:2], [a[:n].sum(), 0])
    assert_array_equal(snippets.run(MOST, "f4", a, n=n)[:2], [a[:n].max(), 0])
    got = snippets.run(LEAST_AT, "f4", a, n=n)
    assert (got[0], got.view("u4")[1]) == (a[:n].min(), a[:n].argmin())


@pytest.mark.parametrize("rows", [1, 70, 300])
def test_whole_reductions_under_a_mask(rows):
    a = distinct(rows * 8).reshape(rows, 8)
    assert snippets.run(SUM_OF_ROWS, "f4", a, n=rows)[0] == a[:, :5].sum()
    got = snippets.run(MOST_OF_ROWS_AT, "f4", a, n=rows)
    assert got[0] == a[:, :5].max() == a.ravel()[got.view("u4")[1]]


def part(call, reference):
    return pytest.param(snippets.add(call), reference, id=call)


@pytest.mark.parametrize(
    ("which", "reference"),
    [
        part("WholeReduceSum(dst, a, 50, 4, 1, 1, 8)", lambda a: a.reshape(4, 64)[:, :50].sum(1)),
        part("RepeatReduceSum(dst, a, 4, 50, 0, 1, 1, 8)", lambda a: a.reshape(4, 64)[:, :50].sum(1)),
        part(
            "ReduceRepeat<ReduceType::MAX>(dst, a, 50, 4, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE)",
            lambda a: a.reshape(4, 64)[:, :50].max(1),
        ),
        part("BlockReduceSum(dst, a, 4, 64, 1, 1, 8)", lambda a: a.reshape(32, 8).sum(1)),
        part("ReduceDataBlock<ReduceType::MIN>(dst, a, 64, 4, 1, 1, 8)", lambda a: a.reshape(32, 8).min(1)),
        part("PairReduceSum(dst, a, 4, 64, 1, 1, 8)", lambda a: a.reshape(128, 2).sum(1)),
        part("Brcb(dst, a, 3, {1, 8})", lambda a: a[:24].repeat(8)),
        part("Copy(dst, a, 64, 2, {1, 2, 8, 16})", lambda a: a.reshape(16, 2, 8)[:, 0].ravel()),
        part("DataCopy(dst, a, {3, 1, 2, 0})", lambda a: a[:72].reshape(3, 24)[:, :8].ravel()),
        part("CreateVecIndex(dst, 3.f, 64, 2, 1, 8)", lambda a: 3 + np.arange(128)),
        part(
            "Transpose(dst, a, spare.Get<uint8_t>(), {2, 4, 4, 8, TransposeType::TRANSPOSE_NCHW2NHWC})",
            lambda a: a.reshape(2, 4, 32).transpose(0, 2, 1).ravel(),
        ),
        part(
            "Transpose(dst, a, spare.Get<uint8_t>(), {2, 4, 4, 8, TransposeType::TRANSPOSE_NHWC2NCHW})",
            lambda a: a.reshape(2, 32, 4).transpose(0, 2, 1).ravel(),
        ),
        part(
            "LocalTensor<float> to[16], from[16]; for (int i = 0; i < 16; i++) to[i] = dst[8 * i], from[i] = a[16 * i];"
            "TransDataTo5HD(to, from, {false, false, 2, 16, 1})",
            lambda a: a.reshape(16, 16).T.ravel(),
        ),
    ],
)
def test_partial_reductions_and_moves(which, reference):
    a = distinct(256)
    expected = reference(a)
    assert_array_equal(snippets.run(which, "f4", a)[: expected.size + 1], [*expected, 0])


GATHER = snippets.add("Gather(dst, a, second.Get<uint32_t>(), 6, n)", "half")
GATHER_BLOCKS = snippets.add("Gatherb(dst, a, second.Get<uint32_t>(), 2, {1, 8})", "uint16_t")
TRANSPOSE = snippets.add("Transpose(dst, a)", "half")


def test_gather_and_transpose():
    a, picks = distinct(512, "f2"), rng.integers(0, 500, 333)
    assert_array_equal(snippets.run(GATHER, "f2", a, (2 * picks).astype("u4"), n=333)[:334], [*a[picks + 3], 0])
    blocks = rng.integers(0, 32, 16)
    got = snippets.run(GATHER_BLOCKS, "f2", a, (32 * blocks).astype("u4"))
    assert_array_equal(got[:256], a.reshape(32, 16)[blocks].ravel())
    assert_array_equal(snippets.run(TRANSPOSE, "f2", a)[:256], a[:256].reshape(16, 16).T.ravel())


BYTE_IMAGES = "Transpose(dst, a, spare.Get<uint8_t>(), {{2, 3, 8, 8, TransposeType::TRANSPOSE_{}}})"


@pytest.mark.parametrize(
    ("which", "shape"),
    [
        (snippets.add(BYTE_IMAGES.format("NCHW2NHWC"), "int8_t"), (2, 3, 64)),
        (snippets.add(BYTE_IMAGES.format("NHWC2NCHW"), "int8_t"), (2, 64, 3)),
    ],
)
def test_transpose_of_bytes(which, shape):
    a = rng.integers(-128, 128, shape, "i1")
    assert_array_equal(snippets.run(which, "i1", a)[:385], [*a.transpose(0, 2, 1).ravel(), 0])


INTERPOLATE = snippets.add(
    "BilinearInterpolation(dst, a, second.Get<uint32_t>(), a[512], 100, 3, n, 1, 144, 2, spare.Get<uint8_t>())", "half"
)


@pytest.mark.parametrize("per_block", [False, True])
def test_bilinear_interpolation(per_block):
    a, blocks = rng.integers(-9, 9, 560).astype("f2"), rng.integers(0, 32, (2, 3, 8))
    weights = a[512:].reshape(2, 3, 8, 1) if per_block else a[512:518].reshape(2, 3, 1, 1)
    sums = (a[:512].reshape(32, 16)[blocks] * weights).sum(1).reshape(2, 128)
    got = snippets.run(INTERPOLATE, "f2", a, (32 * blocks).astype("u4"), n=per_block)
    assert_array_equal(got[:288].reshape(2, 144), np.pad(sums[:, :100], ((0, 0), (0, 44))))


SORT = (
    "LocalTensor<{0}> scores; Concat(scores, a, work, n / 16); auto sorted = work[GetSortLen<{0}>(2048)];"
    "Sort<{0}, true>(sorted, scores, second.Get<uint32_t>(), work, n / 32); PipeBarrier<PIPE_V>();"
    "Extract(dst, out.Get<uint32_t>()[4096], sorted, n / 32)"
)


@pytest.mark.parametrize("runs", [1, 3, 5, 16, 37])
@pytest.mark.parametrize(
    ("which", "dtype"),
    [(snippets.add(SORT.format(name), name), code) for name, code in (("float", "f4"), ("half", "f2"))],
)
def test_a_full_sort_is_stable(which, dtype, runs):
    scores = rng.integers(0, 200, 32 * runs).astype(dtype)
    order = np.argsort(-scores, kind="stable")
    got = snippets.run(which, dtype, scores, np.arange(scores.size, dtype="u4"), n=scores.size)
    assert_array_equal(got[: scores.size], scores[order])
    assert_array_equal(got.view("u4")[4096:][: scores.size], order)
