import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from davsim.sim.engine.memory import GlobalMemory

RANGES = st.tuples(st.integers(0, 149), st.integers(1, 150))


@given(st.lists(st.tuples(RANGES, st.sampled_from([0, 1, 255])), max_size=6), RANGES)
def test_labels_are_those_that_were_set(changes, asked):
    allocation, expected = GlobalMemory().map("x", np.zeros(150, np.uint8)), np.zeros(150, np.uint8)
    for (start, size), label in changes:
        expected[start : start + size] = label
        allocation.set_labels(start, expected[start : start + size])
    start, end = asked[0], min(sum(asked), 150)
    assert allocation.labels(start, end).tolist() == expected[start:end].tolist()
    assert allocation.is_defined(start, end) == (not expected[start:end].any())
    assert allocation.computed_from_undefined()[0].tolist() == np.flatnonzero(expected == 255).tolist()
