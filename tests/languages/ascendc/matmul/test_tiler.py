"""The host's tilings keep the rules in the manual's page on TCubeTiling."""

import numpy as np
import pytest

from davsim.hosts.pyasc.tilers import Tiler, enumerations
from davsim.isa.davinci.generation import load_chip
from support.matmul import tile

BITS = {"FLOAT16": 16, "FLOAT": 32, "INT8": 8, "INT4": 4}


def units(size, unit):
    return -(-size // unit)


def test_tilings_are_legal():
    rng = np.random.default_rng(0)
    for _ in range(2000):
        m, n, k = (int(2 ** rng.uniform(0, 14)) for _ in range(3))
        name, cores, bias, split = rng.choice(list(BITS)), rng.integers(1, 49), *rng.integers(2, size=2).tolist()
        l1, l0c = rng.choice([512 << 10, 100_000]), rng.choice([128 << 10, 32 << 10])
        calls = {"SetDim": cores, "SetBufferSpace": (l1, l0c, -1, -1), "EnableMultiCoreSplitK": split}
        t = tile(m, n, k, name, transposed=rng.integers(2, size=2).tolist(), bias=bias, **calls)
        a, b = (base * t.baseK * BITS[name] // 8 for base in (t.baseM, t.baseN))
        assert (t.M, t.N, t.Ka, t.Kb, t.isBias) == (m, n, k, k, bias)
        assert 0 < t.singleCoreM <= m and 0 < t.singleCoreN <= n and (split or t.singleCoreK == k)
        assert t.usedCoreNum == units(m, t.singleCoreM) * units(n, t.singleCoreN) * units(k, t.singleCoreK) <= cores
        assert t.baseM % 16 == t.baseN % 16 == t.baseK % max(16, 256 // BITS[name]) == 0
        assert a * t.dbL0A <= 65536 and b * t.dbL0B <= 65536 and 4 * t.baseM * t.baseN * t.dbL0C <= l0c
        assert t.depthA1 / (t.stepM * t.stepKa) in (1, 2) and t.depthB1 / (t.stepN * t.stepKb) in (1, 2)
        assert a * t.depthA1 + b * t.depthB1 + 4 * t.baseN * bias <= l1 and 4 * t.baseN * bias <= 1024
        along_a, along_b = (units(t.singleCoreK, t.baseK * step) for step in (t.stepKa, t.stepKb))
        assert (along_a == 1 or t.stepM == 1) and (along_b == 1 or t.stepN == 1)
        assert along_a % along_b == 0 or along_b % along_a == 0


def test_a_large_product_gets_the_manuals_recommendation():
    t = tile(5120, 4096, 4096, SetDim=20)
    assert (t.usedCoreNum, t.baseM, t.baseN, t.baseK, t.dbL0A, t.dbL0B) == (20, 128, 256, 64, 2, 2)
    assert t.depthA1 == 2 * t.stepM * t.stepKa and t.depthB1 == 2 * t.stepN * t.stepKb


def test_ties():
    assert tile(1024, 1024, 64, SetDim=2).singleCoreM == 512
    assert tile(1024, 64, 64, SetDim=2, SetFixSplit=(64, 32, -1)).singleCoreN == 32


def test_requests_are_kept():
    t = tile(1024, 640, 256, SetDim=2, SetFixSplit=(256, 128, -1), SetTraverse=2)
    assert (t.baseM, t.baseN, t.iterateOrder, t.singleCoreM % 256, t.singleCoreN % 128) == (256, 128, 1, 0, 0)
    t = tile(1000, 1000, 64, SetDim=8, SetSingleShape=(500, 250, -1), SetOrgShape=(1024, 2048, 80, 96))
    assert (t.usedCoreNum, t.singleCoreM, t.singleCoreN, t.M, t.N, t.Ka, t.Kb) == (8, 500, 250, 1024, 2048, 80, 96)
    t = tile(1000, 1000, 64, SetDim=20, SetAlignSplit=(96, 80, -1), SetSingleRange=(300, -1, -1, -1, 400, -1))
    assert t.singleCoreM % 96 == t.singleCoreN % 80 == 0 and t.singleCoreM <= 300 and t.singleCoreN >= 400


def test_a_split_that_is_refused_leaves_the_choice_to_the_tiler(capfd):
    tiler = Tiler(load_chip("910B3"))
    tiler.call("SetShape", 512, 512, 16)
    assert tiler.call("SetFixSplit", 20, 32, -1)[0] == -1 and "whole fractals" in capfd.readouterr().err
    free = list(vars(tile(512, 512, 16)).values())
    assert tiler.call("GetTiling")[1][: len(free)] == free


def test_ub_limits_only_the_blocks_that_the_tiler_chooses():
    names = enumerations()
    calls = {"SetCType": (names["TPosition"]["VECIN"], 0, names["DataType"]["DT_FLOAT"])}
    calls["SetBufferSpace"] = (-1, -1, 4096, -1)
    chosen, fixed = tile(512, 512, 64, **calls), tile(512, 512, 64, SetFixSplit=(32, 256, -1), **calls)
    assert 4 * chosen.baseM * chosen.baseN == 4096 and (fixed.baseM, fixed.baseN) == (32, 256)


@pytest.mark.parametrize(
    ("arguments", "calls", "reason"),
    [
        ((0, 16, 16), {}, "must be positive"),
        ((16, 16, 16, "INT32"), {}, "must be DT_FLOAT16, DT_BF16"),
        ((512, 512, 16), {"SetFixSplit": (256, 256, -1)}, "no base block fits"),
        ((512, 512, 16), {"SetSingleRange": (64, -1, -1, -1, -1, -1)}, "no split over the cores"),
    ],
)
def test_a_failure_says_why(arguments, calls, reason, capfd):
    assert tile(*arguments, **calls) is None
    assert reason in capfd.readouterr().err
