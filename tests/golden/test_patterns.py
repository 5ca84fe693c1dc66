import numpy as np
import pytest

from davsim.golden import layouts
from davsim.golden.patterns import describe_places, describe_values

GOLDEN = np.random.default_rng(0).normal(size=(32, 48))
CORES = [f"core {index}" for index in range(4)]


@pytest.mark.parametrize(
    ("shape", "where", "words"),
    [
        (1000, np.s_[:], "every element"),
        (1000, np.s_[960:], "tail only: the last 40 elements, from 960 on"),
        (1000, np.s_[:16], "head only: the first 16"),
        (1000, np.arange(1000) % 200 >= 35, "the last 165 of every 200"),
        (1000, np.s_[250:500], "one core: only elements written by core 1"),
        (1000, np.s_[250:], "every core but core 0"),
        (1000, np.s_[1::2], "every 2nd element, from 1 on"),
        (1000, np.s_[5::11], "every 11th element, from 5 on"),
        (1024, np.arange(1024) % 128 >= 64, "tail only: the last 64 of every 128"),
        (1024, np.arange(1024) % 32 < 3, "positions 0 to 2 of every 32"),
        ((8, 100), np.s_[:, 96:], "tail only: the last 4 elements of every row"),
        ((8, 100), np.s_[:, ::4], "every 4th element"),
        ((8, 100), np.s_[[1, 6]], "only rows 1, 6"),
        (1000, [3, 260, 271, 520, 999], "scattered over 0.5%"),
    ],
)
def test_places(shape, where, words):
    bad = np.zeros(shape, bool)
    bad[where] = True
    assert words in "; ".join(describe_places(bad, np.arange(bad.size) * 4 // bad.size, CORES))


@pytest.mark.parametrize(
    ("actual", "golden", "words"),
    [
        (GOLDEN.T, GOLDEN, "transposed: the last two axes"),
        (GOLDEN.T, GOLDEN.ravel(), "transposed, taking the golden as 32 by 48"),
        (layouts.to_nz(GOLDEN), GOLDEN, "the output is in FRACTAL_NZ order"),
        (np.roll(GOLDEN, 16), GOLDEN, "the element 16 earlier"),
        (-GOLDEN, GOLDEN, "-1 times the golden"),
        (GOLDEN + 3, GOLDEN, "the golden plus 3"),
        (np.zeros_like(GOLDEN), GOLDEN, "all 0"),
        (GOLDEN[::-1], GOLDEN, "wrong order"),
    ],
)
def test_values(actual, golden, words):
    actual = actual.reshape(golden.shape)
    [said] = describe_values(actual, golden, actual != golden, 1e-3)
    assert words in said


def test_unrelated_values_have_no_relation():
    assert describe_values(np.exp(GOLDEN), GOLDEN, np.ones(GOLDEN.shape, bool), 1e-3) == []
