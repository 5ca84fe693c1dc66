"""The L2 model, which moves lines in groups, against a cache that keeps each line by itself."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from davsim.isa.davinci.costs.l2 import LINE_BYTES, visit_l2
from davsim.isa.model.costs import Conditions
from davsim.isa.model.records import ACCESS, EDGE, READ, ROW, WRITE, Stream

shapes = st.tuples(
    st.sampled_from([0, 32, 480, 512, 2048, 1 << 33]),
    st.sampled_from([32, 512, 600]),
    st.sampled_from([(1, 0), (3, 640), (4, 1024)]),
    st.sampled_from([(1, 0), (2, 8192)]),
)


def plain_cache(accesses, capacity, passes):
    """Per access: its lines, and those that it fetched. The lines of the oldest access leave together."""
    used, counts = {}, []
    for turn, (address, stride, outer_stride, size, count, outer_count, mode, _, _) in enumerate(accesses * passes):
        starts = [address + i * stride + j * outer_stride for i in range(count) for j in range(outer_count)]
        lines = {n for start in starts for n in range(start // LINE_BYTES, (start + size - 1) // LINE_BYTES + 1)}
        counts.append((len(lines), len(lines - used.keys()) * (mode == READ)))
        used |= dict.fromkeys(lines, turn)
        while len(used) > capacity:
            oldest = min(used.values())
            used = {line: last for line, last in used.items() if last != oldest}
    return counts[-len(accesses) :]


@settings(max_examples=200)
@given(st.lists(shapes, min_size=1, max_size=5), st.randoms(use_true_random=False), st.integers(0, 40), st.booleans())
def test_groups_of_lines_hit_and_miss_as_single_lines_do(tiles, random, capacity, warm):
    accesses = [
        (address, stride, outer_stride, size, count, outer_count, random.choice([READ, READ, WRITE]), 0, 0)
        for address, size, (count, stride), (outer_count, outer_stride) in random.choices(tiles, k=30)
    ]
    rows = np.zeros(len(accesses), ROW)
    rows["access_start"], rows["access_count"] = range(len(rows)), 1
    tables = {"operands": np.zeros(0, np.int64), "accesses": np.array(accesses, ACCESS), "edges": np.zeros(0, EDGE)}
    visits = visit_l2(
        Stream(rows=rows, order=np.arange(len(rows)), ops=(), **tables), capacity * LINE_BYTES, Conditions(warm)
    )
    assert visits[["lines", "fetched"]].tolist() == plain_cache(accesses, capacity, 1 + warm)
