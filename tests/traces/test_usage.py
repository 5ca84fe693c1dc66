import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from davsim.traces import usage
from support.recordings import pipeline


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 30), st.integers(0, 9))))
def test_own_cycles_sum_to_the_union(intervals):
    groups, start, length = np.array(intervals, np.int64).reshape(-1, 3).T
    own = usage.own_cycles(groups, start, start + length)
    for group in range(3):
        cycles = {cycle for g, first, count in intervals if g == group for cycle in range(first, first + count)}
        assert own[groups == group].sum() == len(cycles)


def test_work_in_flight_together_counts_once():
    vector, load = usage.pipe_use(pipeline(tiles=2, cores=3))
    assert (load.pipe, load.instructions, load.busy_cycles, load.stalled_cycles) == ("MTE2", 12, 250, 0)
    assert (vector.pipe, vector.busy_cycles, vector.stalled_cycles) == ("V", 80, 120)
    assert usage.summary(pipeline()).splitlines()[:2] == [
        "290 cycles, 0.16 us on 910B3",
        "  busy on vector cores: V 28%, MTE2 86%",
    ]
