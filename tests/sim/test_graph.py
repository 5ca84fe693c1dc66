from hypothesis import given
from hypothesis import strategies as st

from davsim.sim.graph import Graph


@given(st.lists(st.lists(st.integers(0, 40), max_size=3), max_size=40))
def test_follows_is_the_transitive_closure(choices):
    graph, works, ancestors = Graph(), [], []
    for chosen in choices:
        direct = {number % len(works) for number in chosen if works}
        ancestors.append(direct.union(*(ancestors[number] for number in direct)))
        works.append(graph.add(works[number] for number in direct))
        assert works[-1].after == tuple(sorted(direct))
    for work, expected in zip(works, ancestors, strict=True):
        assert {other.number for other in works if work.follows(other)} == expected


def test_two_streams_that_wait_for_each_other_stay_two_chains():
    graph = Graph()
    first, second = graph.add(), graph.add()
    for _ in range(100):
        first, second = graph.add([first, second]), graph.add([second])
    assert len(first.reach) == 2
