import numpy as np
import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

import davsim
from davsim import strategies

SEARCH = settings(max_examples=100)


@pytest.mark.parametrize(
    "fails",
    [
        lambda n: n % 16 != 0,
        lambda n: n % 128 == 127,
        lambda n: n > 4096 and n % 4096 == 1,
        lambda n: n % 4096 == 0,
        lambda n: n > 8192 and n % 4096 != 0,
        lambda n: n > 255 * 128,
    ],
)
def test_lengths_shrink_to_the_smallest_that_fails(fails):
    assert find(strategies.lengths("f16", tile=4096), fails, settings=SEARCH) == next(filter(fails, range(1, 1 << 16)))


def test_shapes_shrink_on_every_side():
    shapes = strategies.shapes("f32", tile=(32, 64))
    assert find(shapes, lambda shape: shape[0] > 32 and shape[1] % 64 == 0, settings=SEARCH) == (33, 64)


@given(st.data(), st.integers(0, 500), st.integers(64, 5000), st.integers(1, 64))
def test_bounds_and_multiples_hold(data, least, span, step):
    n = data.draw(strategies.lengths("FP32", tile=100, min_value=least, max_value=least + span, multiple_of=step))
    assert least <= n <= least + span and n % step == 0
    shape = data.draw(strategies.shapes(dims=3, max_side=(5, 99, 999), multiple_of=(1, 2, step), max_elements=4000))
    assert np.prod(shape) <= 4000 and shape[0] <= 5 and shape[1] % 2 == shape[2] % step == 0


def test_block_counts_reach_every_core_and_no_further():
    for chip, core, cores in (("910B3", "vector", 40), ("910B3", "mix", 20), ("910A", "vector", 32)):
        assert find(strategies.block_dims(chip, core=core), lambda n, cores=cores: n >= cores, settings=SEARCH) == cores
    assert find(strategies.dtypes("half", "Float32"), lambda dtype: dtype.itemsize == 4) == np.float32


def test_an_empty_range_is_refused():
    with pytest.raises(davsim.Error, match="no size from 1 to 10 is a multiple of 16"):
        strategies.lengths(max_value=10, multiple_of=16)


def smallest_failure(kernel, lengths):
    def run(point):
        n, blocks = point
        x, z = np.ones(n, np.float16), davsim.output(n, np.float16)
        return kernel.run(x, z, n, block_dim=blocks, timing=False), davsim.compare(z, 2 * x)

    def fails(point):
        result, comparison = run(point)
        return not (result.ok and comparison.ok)

    point = find(st.tuples(lengths, strategies.block_dims()), fails, settings=SEARCH)
    return point, *run(point)


def test_a_planted_tail_bug_is_found_and_shrunk(data):
    kernel = davsim.compile(data / "scale.cpp", defines={"LOSE_TAIL": 1})
    point, _, comparison = smallest_failure(kernel, strategies.lengths("f16", tile=256))
    assert point == (513, 1)
    assert comparison.unwritten == 1


@pytest.mark.parametrize(("least", "smallest"), [(1, (1, 1)), (256, (257, 2))])
def test_a_planted_zero_trip_race_is_found_and_shrunk(data, least, smallest):
    kernel = davsim.compile(data / "scale.cpp", defines={"TRUST_LOOP": 1})
    point, result, _ = smallest_failure(kernel, strategies.lengths("f16", tile=256, min_value=least))
    assert point == smallest
    [race] = result.findings
    assert race.kind == "race"
    assert sorted(place.text.partition("// ")[2] for place in race.locations) == ["loads the tail", "scales the tail"]
