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


@given(st.lists(st.tuples(st.lists(st.integers(0, 40), max_size=3), st.booleans()), max_size=30))
def test_launches_before_are_those_with_no_launch_between(choices):
    graph, works, launches = Graph(), [], []
    for chosen, is_launch in choices:
        work = graph.add([works[number % len(works)] for number in chosen if works], is_launch=is_launch)
        before = [launch for launch in launches if work.follows(launch)]
        nearest = [launch for launch in before if not any(other.follows(launch) for other in before)]
        assert work.launches_before == tuple(map(launches.index, nearest))
        works.append(work)
        if is_launch:
            launches.append(work)
