"""A line's operands before and after it, held against numpy."""

import numpy as np
import pytest

import davsim
from support import EXAMPLES, pto_include

TILE = 64


@pytest.fixture(scope="module")
def added():
    """Two blocks take five tiles in turn, and the last tile is ragged."""
    x, y = np.random.default_rng(0).normal(size=(2, 4 * TILE + 5)).astype(np.float32)
    z = davsim.output(x.shape, x.dtype)
    tiling = {"length": x.size, "tileLength": TILE}
    return davsim.compile(EXAMPLES / "ascendc_add/add.cpp").run(x, y, z, tiling, block_dim=2, timing=False), x, y, z


@pytest.mark.parametrize(
    ("choice", "tile"), [({}, 0), ({"hit": 2}, 2), ({"hit": -1}, 4), ({"core": 1}, 1), ({"block": 1, "hit": 2}, 3)]
)
def test_each_visit_has_its_own_tile(added, choice, tile):
    result, x, y, _ = added
    seen, part = davsim.watch(result, "add.cpp:41", **choice), slice(tile * TILE, (tile + 1) * TILE)
    assert list(seen.before) == ["zLocal", "xLocal", "yLocal"]
    assert seen.before["xLocal"].tolist() == x[part].tolist()
    assert seen.after["zLocal"].tolist() == (x + y)[part].tolist()
    # The queue has two buffers, so a core's third tile finds the sums of its first.
    assert seen.before["zLocal"].tolist() == ((x + y)[:5].tolist() if tile == 4 else [None] * TILE)


def test_a_store_shows_the_part_of_the_array_and_changes_nothing(added):
    result, x, y, z = added
    seen = davsim.watch(result, 47, core="vector1")
    assert seen.indices["z"].tolist() == list(range(TILE, 2 * TILE))
    assert seen.before["z"].mask.all() and seen.after["z"].tolist() == (x + y)[TILE : 2 * TILE].tolist()
    assert "z[64:128]  f32, written" in str(seen) and "(64 unwritten)" in str(seen)
    assert (z == x + y).all()


@pytest.mark.parametrize(
    ("line", "choice", "words"),
    [
        ("add.cpp:37", {}, "add.cpp:37 issues no instruction in this run; the nearest line .* add.cpp:38"),
        ("add.cpp:900", {}, "is not among its 50 lines; the nearest line .* add.cpp:50"),
        ("ad.cpp:41", {}, "did you mean 'add.cpp'"),
        ("add.cpp", {}, "write FILE:LINE"),
        (41, {"core": 7}, "the nearest that does is vector core 1"),
        (41, {"core": "cube0"}, "the nearest that does is vector core 0"),
        (41, {"block": 2}, "the nearest that does is block 1"),
        (41, {"hit": 4}, "the nearest is hit 3 of 3"),
        (41, {"hit": 1.5}, "whole number"),
    ],
)
def test_what_does_not_exist_names_the_nearest(added, line, choice, words):
    with pytest.raises(davsim.ArgumentError, match=words):
        davsim.watch(added[0], line, **choice)


def test_an_instruction_that_waits_in_its_pipe_is_seen_when_it_runs(tmp_path):
    (tmp_path / "k.cpp").write_text("""extern "C" __global__ __aicore__ void k(__gm__ float* x) {
      __ubuf__ float *in = (__ubuf__ float*)0, *out = (__ubuf__ float*)0x1000;
      set_mask_norm(); set_vector_mask(-1, -1);
      wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
      vmuls(out, in, 2.0f, 1, 1, 1, 8, 8);
      copy_gm_to_ubuf(in, x, 0, 1, 4, 0, 0);
      set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    }""")
    x = np.arange(32, dtype=np.float32)
    seen = davsim.watch(davsim.compile(tmp_path / "k.cpp").run(x, timing=False), 5)
    assert seen.before["in"].tolist() == x.tolist() + [None] * 32
    assert seen.after["out"].tolist() == (2 * x).tolist() + [None] * 32
    assert "vmuls out[0:64] <- in[0:64], 2.0" in str(seen)


def test_pto_tiles():
    x, y = np.random.default_rng(1).normal(size=(2, 8, 64)).astype(np.float32)
    kernel = davsim.compile(EXAMPLES / "pto/add.cpp", entry="add<float, 8>", include_dirs=[pto_include()])
    seen = davsim.watch(kernel.run(x, y, davsim.output(x.shape, x.dtype), timing=False), "add.cpp:21")
    assert (seen.before["a"].tolist(), seen.before["b"].tolist()) == (x.ravel().tolist(), y.ravel().tolist())
    assert seen.after["a"].tolist() == (x + y).ravel().tolist()


def test_a_run_that_kept_no_inputs_says_how_to():
    x = np.ones(1024, np.float32)
    result = davsim.compile(EXAMPLES / "race/scale.cpp").run(x, x.copy(), x.size, values=False, timing=False)
    with pytest.raises(davsim.ArgumentError, match="precision=True"):
        davsim.watch(result, 8)
