"""Matmul called from vector cores. Inputs are small whole numbers, so every product is exact."""

import re
from pathlib import Path

import numpy as np
import pytest

import davsim
from support.matmul import tile, to_nz

SOURCE = Path(__file__).with_name("mixed.cpp")
HOW = re.findall(r"(\w+),", re.search(r"enum How \{(.*?)\}", SOURCE.read_text(), re.S)[1])
CORES, M, N, K = 4, 100, 152, 96
RNG = np.random.default_rng(0)
A, B = (RNG.integers(-4, 5, shape).astype(np.float16) for shape in ((CORES, M, K), (K, N)))
BIAS = RNG.integers(-9, 9, N).astype(np.float32)
SUMS = A.astype(np.float32) @ B.astype(np.float32) + BIAS


@pytest.fixture(scope="module")
def kernel():
    return davsim.compile(SOURCE)


def run(kernel, how, c, tiling, inputs=(A, B, BIAS), **options):
    return kernel.run(HOW.index(how), *inputs, c, davsim.workspace(17 << 20), vars(tiling), block_dim=2, **options)


def check(kernel, how, expected, *arguments, **options):
    c = davsim.output(expected.shape, expected.dtype)
    result = run(kernel, how, c, *arguments, **options)
    assert not result.findings, "\n".join(map(str, result.findings))
    np.testing.assert_array_equal(c, expected)
    return result


@pytest.mark.parametrize(
    "how", ["ALL", "LATER", "BLOCKS", "AHEAD", "TWO_PLACES", "FROM_UB", "GM_TO_TSCM", "UB_TO_TSCM", "PADDED"]
)
def test_every_way_to_a_product(kernel, how):
    assert kernel.core == "mix"
    check(kernel, how, np.maximum(SUMS, 0), tile(M, N, K, bias=True, SetFixSplit=(48, 64, 32)))


@pytest.mark.parametrize("how", ["BLOCKS", "AHEAD"])
def test_more_blocks_than_the_ring_has_messages_in_a_hostile_order(kernel, how):
    check(kernel, how, np.maximum(SUMS, 0), tile(M, N, K, bias=True, SetFixSplit=(16, 16, -1)), schedule="adversarial")


def test_working_ahead_saves_time(kernel):
    tiling = tile(M, N, K, bias=True, SetFixSplit=(32, 64, -1))
    ahead, in_turn = (check(kernel, how, np.maximum(SUMS, 0), tiling) for how in ("AHEAD", "BLOCKS"))
    assert ahead.cycles < in_turn.cycles
    assert "cycles inside high-level calls (Matmul) are those of davsim" in ahead.trace.report()


def test_values_off_gives_the_same_cycles(kernel):
    tiling, c = tile(M, N, K, bias=True, SetFixSplit=(48, 64, 32)), np.zeros_like(SUMS)
    result = run(kernel, "AHEAD", c, tiling, values=False)
    assert not result.findings and not c.any()
    assert result.cycles == run(kernel, "AHEAD", c, tiling).cycles


def test_partial_sums_stay_in_l0c(kernel):
    check(kernel, "PARTIAL_SUMS", SUMS, tile(M, N, K, bias=True))


def test_each_sequential_block_has_the_room_of_a_whole_one(kernel):
    c, expected = np.zeros((2, CORES, 2, 64 * 160), np.float32)
    expected[:, 0, : 64 * N], expected[:, 1, : 36 * N] = (x.reshape(CORES, -1) for x in np.split(SUMS, [64], axis=1))
    assert not run(kernel, "SEQUENTIAL", c, tile(M, N, K, bias=True, SetFixSplit=(64, 160, -1))).findings
    np.testing.assert_array_equal(c, expected)


def test_rows_in_ub_are_as_far_apart_as_in_the_original_shape(kernel):
    check(kernel, "NARROW", SUMS[..., :16], tile(M, N, K, bias=True))


def test_a_scalar_operand(kernel):
    check(kernel, "COLUMN_SUMS", np.tile(B.astype(np.float32).sum(axis=0), (CORES, 1)), tile(1, N, K))


def test_batches_of_heads(kernel):
    q, k = (RNG.integers(-4, 5, shape).astype(np.float16) for shape in ((CORES, 20, 3, 40), (50, 3, 40)))
    bias = RNG.integers(-9, 9, (3, 1, 50)).astype(np.float32)
    layouts = {"SetALayout": (1, 20, 3, 1, 40), "SetBLayout": (1, 50, 3, 1, 40), "SetCLayout": (1, 20, 3, 1, 50)}
    tiling = tile(20, 50, 40, transposed=(0, 1), bias=True, SetBatchNum=3, **layouts)
    check(kernel, "BATCH", np.einsum("cshd,thd->chst", q, k, dtype=np.float32) + bias, tiling, (q, k, bias))


def test_a_sum_over_groups_of_heads_is_added_to_c(kernel):
    q, k = (RNG.integers(-4, 5, shape).astype(np.float16) for shape in ((CORES, 20, 2, 3, 40), (50, 2, 3, 40)))
    layouts = {"SetALayout": (1, 20, 2, 3, 40), "SetBLayout": (1, 50, 2, 3, 40), "SetCLayout": (1, 20, 2, 1, 50)}
    tiling = tile(20, 50, 40, transposed=(0, 1), SetBatchNum=6, **layouts)
    c = np.ones((CORES, 6, 20, 50), np.float32)
    expected = c.copy()
    expected[:, :2] += np.einsum("csngd,tngd->cnst", q, k, dtype=np.float32)
    assert not run(kernel, "GROUP_SUMS", c, tiling, (q, k, None)).findings
    np.testing.assert_array_equal(c, expected)


def test_one_b_for_a_batch(kernel):
    a, b = (RNG.integers(-4, 5, shape).astype(np.float16) for shape in ((CORES * 3, 32, 40), (40, 48)))
    tiling = tile(32, 48, 40, c="FLOAT16", SetBatchInfoForNormal=(3, 1, 32, 48, 40))
    check(kernel, "BROADCAST", np.stack(list(map(to_nz, a @ b))), tiling, (a, b, None))


@pytest.mark.parametrize("how", ["ROWS_PADDED", "ROWS_PADDED_AHEAD"])
def test_get_tensor_c_pads_ragged_rows_with_zeros(kernel, how):
    expected = np.pad(SUMS[..., :21], ((0, 0), (0, 0), (0, 3)))
    inputs = (A, B[:, :21].copy(), BIAS[:21].copy())
    check(kernel, how, expected, tile(M, 21, K, bias=True, SetFixSplit=(112, 32, -1)), inputs)


def test_a_product_in_tscm_is_the_next_ones_operand(kernel):
    b = B[:, :K].copy()
    expected = A.astype(np.float32) @ b @ b + BIAS[:K]
    check(kernel, "CHAIN", expected, tile(M, K, K, bias=True, SetFixSplit=(48, 64, 32)), (A, b, BIAS))


def test_reading_a_result_that_was_not_awaited_is_a_race(kernel):
    result = run(kernel, "UNAWAITED", np.zeros_like(SUMS), tile(M, N, K, bias=True))
    lines = SOURCE.read_text().splitlines()
    races = [finding for finding in result.findings if finding.kind == "race"]
    assert any("DataCopy(sums, spare" in lines[place.line - 1] for race in races for place in race.locations)


def test_a_fault_on_the_cube_core_names_the_call_that_asked_for_the_work(kernel):
    result = run(kernel, "ALL", np.zeros_like(SUMS), tile(M, N, K, bias=True), (A, B[: K // 2].copy(), BIAS))
    found = next(finding for finding in result.findings if finding.kind == "out-of-bounds")
    assert ["IterateAll" in place.text for place in found.locations if place.note == "asked for here"] == [True]


def test_a_missing_workspace_is_explained(kernel):
    with pytest.raises(davsim.CompileError, match="needs the system workspace"):
        kernel.run(0, A, B, BIAS, np.zeros_like(SUMS), None, vars(tile(M, N, K)))
