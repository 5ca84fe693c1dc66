"""Where Matmul finds its operands and puts its results. Inputs are small whole numbers, so every product is exact."""

import re
from pathlib import Path

import numpy as np
import pytest

import davsim
from support.matmul import tile

SOURCE = Path(__file__).with_name("layouts.cpp")
HOW = re.findall(r"(\w+),", re.search(r"enum How \{(.*?)\}", SOURCE.read_text())[1])
M, N, K = 23, 80, 40
RNG = np.random.default_rng(0)
A, B = (RNG.integers(-4, 5, (6, rows, K)).astype(np.float16) for rows in (M, N))
PRODUCTS = A.astype(np.float32) @ B.swapaxes(1, 2)


@pytest.fixture(scope="module")
def check():
    kernel = davsim.compile(SOURCE)

    def check(how, a, b, expected, *, m=M, counts=(6, 6), **fields):
        tiling = vars(tile(M, N, K, transposed=(0, 1), SetFixSplit=(16, 32, 16))) | fields
        call = {"how": HOW.index(how), "m": m, "countA": counts[0], "countB": counts[1]}
        c = np.zeros(expected.shape, np.float32)
        result = kernel.run(np.ascontiguousarray(a), np.ascontiguousarray(b), c, tiling, call, timing=False)
        assert not result.findings, "\n".join(map(str, result.findings))
        np.testing.assert_array_equal(c, expected)

    return check


def axes(operand, *sizes):
    return {f"{operand}LayoutInfo{axis}": size for axis, size in zip("BSNGD", sizes, strict=True)}


def in_columns(c):
    return c.reshape(*c.shape[:-1], -1, 16).swapaxes(-2, -3)


def test_a_column_of_fractals_has_as_many_rows_as_c(check):
    check("FRACTALS", A[0], B[0], in_columns(PRODUCTS[0]))


def test_so_has_one_in_a_batch(check):
    check("STACKS_TO_FRACTALS", A, B, in_columns(PRODUCTS))


def test_callbacks_get_blocks_along_k_and_n_and_the_place_of_each_result(check):
    check("CALLBACKS", A[0], B[0], PRODUCTS[0], Kb=0)


def test_operands_in_l1_need_no_more_of_it(check):
    check("ALL_IN_L1", A[0], B[0], PRODUCTS[0])


def test_operands_of_a_batch_are_dense_whatever_the_original_shape(check):
    check("STACKS", A, B, PRODUCTS, M=100, Ka=3 * K, Kb=3 * K)


def test_a_tail_moves_the_operands_of_a_batch_together_but_not_its_results(check):
    check("STACKS", A[:, :9], B, np.pad(PRODUCTS[:, :9], ((0, 0), (0, M - 9), (0, 0))), m=9)


def test_a_batch_of_heads_goes_on_to_the_next_sequence(check):
    a, b = (x.reshape(2, 3, -1, K).swapaxes(1, 2) for x in (A, B))
    check("HEADS", a, b, PRODUCTS, **axes("A", 2, M, 3, 1, K), **axes("B", 2, N, 3, 1, K))


@pytest.mark.parametrize(
    ("of_a", "of_b", "taken"),
    [
        ((1, 2, 3), (1, 2, 1), [0, 0, 0, 1, 1, 1]),
        ((1, 3, 2), (1, 1, 2), [0, 1, 0, 1, 0, 1]),
        ((3, 2, 1), (1, 2, 1), [0, 1, 0, 1, 0, 1]),
    ],
    ids=["G", "N", "B"],
)
def test_an_operand_is_broadcast_along_the_axis_that_it_lacks(check, of_a, of_b, taken):
    layouts = axes("A", of_a[0], M, *of_a[1:], K) | axes("B", of_b[0], N, *of_b[1:], K)
    expected = A.astype(np.float32) @ B[taken].swapaxes(1, 2)
    check("STACKS", A, B[:2], expected, counts=(6, 2), CLayoutInfoG=of_a[2], **layouts)
