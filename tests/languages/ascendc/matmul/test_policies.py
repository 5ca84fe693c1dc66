"""Matmul's policies: the stock ones, those that derive from them, and those with modules of their own."""

import re
from pathlib import Path

import numpy as np
import pytest

import davsim
from support.matmul import tile

SOURCE = Path(__file__).with_name("policies.cpp")
HOW = re.findall(r"(\w+),", re.search(r"enum How \{(.*?)\}", SOURCE.read_text())[1])
ALL = np.ones((3, 3))


@pytest.fixture(scope="module")
def run():
    kernel = davsim.compile(SOURCE)

    def launch(how, k=48):
        a, b = np.random.default_rng(0).integers(-4, 5, (2, 48, k)).astype(np.float16)
        b, c = b.reshape(k, 48), np.zeros((48, 48), np.float32)
        tiling = vars(tile(48, 48, k, SetFixSplit=(16, 16, 16)))
        return kernel.run(HOW.index(how), a, b, c, tiling, block_dim=1, timing=False), c, a.astype(np.float32) @ b

    return launch


@pytest.mark.parametrize(
    ("how", "blocks"),
    [("DERIVED", ALL), ("BUFFERED", ALL), ("SHAPED", ALL), ("UPPER", np.triu(ALL)), ("LOWER", np.tril(ALL))],
)
def test_a_policy_computes_its_blocks_of_the_product(run, how, blocks):
    result, c, product = run(how)
    assert not result.findings
    np.testing.assert_array_equal(c, product * np.kron(blocks, np.ones((16, 16))))
    assert any("usual schedule" in note for note in result.trace._recording.notes) == (how == "BUFFERED")


def test_nbuffer33_holds_three_blocks_along_k(run):
    assert any("three base blocks along K" in found.message for found in run("BUFFERED", k=64)[0].findings)


@pytest.mark.parametrize(("how", "module"), [("OWN_MODULE", "CopyCubeInB"), ("SPECIALISED", "Context")])
def test_a_module_of_ones_own_is_refused_by_name(run, how, module):
    with pytest.raises(davsim.Error, match=f"its own {module} module"):
        run(how)
