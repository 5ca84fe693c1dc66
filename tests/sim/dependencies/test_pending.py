from hypothesis import given
from hypothesis import strategies as st

from davsim.isa.model.records import ATOMIC, READ, WRITE
from davsim.sim.dependencies.footprint import Footprint, Rows
from davsim.sim.dependencies.pending import Activity, Pending
from davsim.sim.graph import Graph

ROWS = st.builds(Rows, st.integers(0, 60), st.integers(1, 6), st.integers(6, 12), st.integers(1, 3))
TOUCHES = st.lists(st.tuples(st.sampled_from([READ, WRITE, ATOMIC]), ROWS), min_size=1, max_size=3)


def bytes_of(rows):
    return {start + i for start in rows.starts() for i in range(rows.width_bytes)}


def contended(first, second):
    pairs = [(a, b) for mode, a in first for other, b in second if mode != other or mode == WRITE]
    return set().union(*(bytes_of(a) & bytes_of(b) for a, b in pairs))


def activity(touches, owner=None):
    return Activity("work", (), owner, lambda: Footprint.of_rows(*touches))


@given(TOUCHES, TOUCHES)
def test_a_clash_is_made_of_contended_bytes(first, second):
    clash, expected = Footprint.of_rows(*first).clash(Footprint.of_rows(*second)), contended(first, second)
    assert bool(clash) == bool(expected)
    if clash:
        assert clash.start < clash.end and set(range(clash.start, clash.end)) <= expected


@given(st.lists(TOUCHES, min_size=1, max_size=4), st.lists(st.tuples(*[st.integers(0, 3)] * 3), max_size=25))
def test_races_match_a_comparison_of_all_pairs(kinds, steps):
    """Each step is work on a stream, which may wait for another. Stream 3 is the host, which all work follows."""
    graph, pending, done = Graph(), Pending(), []
    latest = [graph.add()] * 4
    for stream, awaited, kind in steps:
        if stream == 3:
            latest[3] = graph.join(latest[3], latest[awaited])
            pending.forget(latest[3])
            continue
        work = latest[stream] = graph.add([latest[stream], latest[awaited], latest[3]])
        touches = kinds[kind % len(kinds)]
        racing = [other for other, theirs in done if not work.follows(other) and contended(touches, theirs)]
        last = {other for other in racing if not any(later.follows(other) for later in racing)}
        assert {race.earlier.owner for race in pending.races(work, activity(touches))} == last
        pending.add(work, activity(touches, work))
        done.append((work, touches))


def test_a_loop_on_one_stream_is_kept_once():
    graph, pending = Graph(), Pending()
    work = graph.add()
    for step in range(1000):
        work = graph.add([work])
        pending.add(work, activity([(WRITE, Rows(64 * (step % 2), 64))]))
    assert len(pending) <= 3


def test_work_that_is_waited_for_is_never_measured():
    def measure():
        raise AssertionError("measured")

    graph, pending = Graph(), Pending()
    work = graph.add()
    for _ in range(3):
        work, launch = graph.add([work]), Activity("launch", (), None, measure)
        assert pending.races(work, launch) == []
        pending.add(work, launch)
        pending.forget(work)
    assert len(pending) == 0
