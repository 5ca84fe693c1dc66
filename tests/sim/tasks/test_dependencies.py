"""Missing edges, each with its fixed twin."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from davsim.isa.model.records import READ, WRITE
from davsim.sim.check import check
from davsim.sim.dependencies import needs
from davsim.traces.recording import Touch
from davsim.traces.stored import hdf5
from support.tasks import LOAD, STORE, add, leaf, new_graph, task, tensor


def three_tensors(graph, size=64):
    return [tensor(graph, name, np.arange(size))[0] for name in "xyz"]


def messages(graph):
    return [finding.message for finding in graph.result().findings]


@pytest.mark.parametrize("fixed", [False, True])
def test_a_missing_edge_is_reported_though_the_values_are_right(fixed):
    graph = new_graph()
    (x, _), (y, _), (z, values) = (tensor(graph, name, np.arange(64)) for name in "xyz")
    graph.run([add(0, x, y, 1), add(1, y, z, 2, after=[0] if fixed else [])])
    result = graph.result()
    np.testing.assert_array_equal(values, np.arange(64) + 3)
    assert result.ok == fixed
    if not fixed:
        (finding,) = result.findings
        assert finding.message == "task 1 reads y[0x0000:0x0100] while task 0 may still be writing it"
        noted = [(place.line, place.note) for place in finding.locations if place.note != "called from here"]
        assert noted == [(STORE, "write"), (100, "submitted here"), (LOAD, "read"), (101, "submitted here")]
        assert finding.fix == "make task 1 wait for task 0"


@pytest.mark.parametrize("fixed", [False, True])
def test_a_write_after_a_read(fixed):
    graph = new_graph()
    x, y, z = three_tensors(graph)
    graph.run([add(0, x, y), add(1, z, x, after=[0] if fixed else [])])
    assert messages(graph) == ([] if fixed else ["task 1 writes x[0x0000:0x0100] while task 0 may still be reading it"])


@pytest.mark.parametrize(("second_column", "is_clean"), [(16, True), (8, False)])
def test_column_slices_of_one_matrix_race_only_if_they_share_bytes(second_column, is_clean):
    graph = new_graph()
    x, y, _ = three_tensors(graph, 4 * 32)
    graph.run([add(n, x, y + 4 * column, rows=4, width=16, pitch=32) for n, column in enumerate((0, second_column))])
    assert messages(graph) == (
        [] if is_clean else ["task 1 writes y[0x0020:0x0040] while task 0 may still be writing it"]
    )


def test_a_path_through_tasks_that_run_nothing_is_an_order():
    graph = new_graph()
    x, y, z = three_tensors(graph)
    graph.run([add(0, x, y), task(1, None, after=[0]), task(2, None, after=[1]), add(3, y, z, after=[2])])
    assert messages(graph) == []


def test_atomic_updates_need_no_order_among_themselves_but_a_reader_needs_them_all():
    graph = new_graph()
    x, y, z = three_tensors(graph)
    graph.run([add(0, x, y, kernel="accumulate"), add(1, x, y, kernel="accumulate"), add(2, y, z, after=[1])])
    assert messages(graph) == ["task 2 reads y[0x0000:0x0100] while task 0 may still be updating it"]


@pytest.mark.parametrize(("offset", "kinds"), [(64, []), (4, ["cache"])])
def test_scalar_stores_of_two_tasks_must_not_share_a_cache_line(offset, kinds):
    graph = new_graph()
    _, y, _ = three_tensors(graph)
    graph.run([task(0, leaf("put"), y, 1), task(1, leaf("put"), y + offset, 2)])
    assert [finding.kind for finding in graph.result().findings] == kinds


@pytest.mark.parametrize("mode", [READ, WRITE])
def test_what_the_runtime_touches_itself_counts(mode):
    graph = new_graph()
    x, y, _ = three_tensors(graph)
    graph.run([add(0, x, y), task(1, None, touches=(Touch(mode, x + 8, 4),))])
    assert messages(graph) == (
        ["task 1 writes x[0x0008:0x000c] while task 0 may still be reading it"] if mode == WRITE else []
    )


def test_scratch_that_each_core_has_for_itself_needs_no_order():
    graph = new_graph()
    x, _, _ = three_tensors(graph)
    scratch = graph.memory.allocate("spill", 256, private=True).address
    graph.run([add(0, x, scratch), add(1, x, scratch)])
    assert messages(graph) == []


@pytest.mark.parametrize(("kernel", "count"), [("add", 1), ("add_and_wait", 0)])
def test_a_runtime_that_does_not_drain_the_pipes_needs_tasks_that_do(kernel, count):
    graph = new_graph(drains=False)
    x, y, _ = three_tensors(graph)
    graph.run([add(0, x, y, kernel=kernel)])
    assert [(found.severity, found.locations[0].line) for found in graph.result().findings] == [
        ("warning", STORE)
    ] * count


def test_a_stored_trace_still_shows_the_missing_edge(tmp_path):
    graph = new_graph()
    x, y, z = three_tensors(graph)
    graph.run([add(0, x, y), add(1, y, z)])
    result = graph.result()
    result.trace.save(tmp_path / "graph.h5")
    assert check(hdf5.load(tmp_path / "graph.h5")) == result.findings != []


@st.composite
def random_graphs(draw):
    """For each task: its edges, whether it accumulates, and where it reads and writes two rows of 32 floats."""
    places = st.integers(0, 24).map(lambda block: 8 * block)
    return [
        (
            draw(st.sets(st.integers(0, number - 1))) if number else set(),
            draw(st.booleans()),
            draw(places),
            draw(places),
        )
        for number in range(draw(st.integers(2, 6)))
    ]


def conflicts(tasks):
    def floats(start):
        return {start + 64 * row + column for row in range(2) for column in range(32)}

    for (i, (_, atomic_i, read_i, write_i)), (j, (_, atomic_j, read_j, write_j)) in itertools.combinations(
        enumerate(tasks), 2
    ):
        both_write = floats(write_i) & floats(write_j) if not (atomic_i and atomic_j) else set()
        if both_write or floats(read_i) & floats(write_j) or floats(write_i) & floats(read_j):
            yield i, j


def unordered(pairs, edges, count):
    reaches = np.eye(count, dtype=int)
    for earlier, later in edges:
        reaches[earlier, later] = 1
    reaches = np.linalg.matrix_power(reaches, count)
    return {pair for pair in pairs if not reaches[pair]}


@given(random_graphs(), st.sampled_from([3, 1 << 21]))
def test_the_check_agrees_with_comparing_every_pair(tasks, uses_at_once):
    graph = new_graph(timing=False, check=False)
    x, _ = tensor(graph, "x", np.zeros(320))
    graph.run(
        [
            add(n, x + 4 * read, x + 4 * write, after=sorted(after), rows=2, width=32, pitch=64, kernel=kernel)
            for n, (after, atomic, read, write) in enumerate(tasks)
            for kernel in ["accumulate" if atomic else "add"]
        ]
    )
    recording = graph.result().trace._recording
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(needs, "_USES_AT_ONCE", uses_at_once)
        found = needs.needs_of(recording, recording.graphs[0])
    pairs, edges = list(conflicts(tasks)), {(earlier, n) for n, (after, *_) in enumerate(tasks) for earlier in after}
    missing = {(need["earlier"]["task"], need["later"]["task"]) for need in needs.unmet(recording.graphs[0], found)}
    assert missing <= unordered(pairs, edges, len(tasks))
    assert not unordered(pairs, edges | missing, len(tasks))
    if not missing:
        assert not unordered(pairs, edges - set(needs.needless_edges(recording.graphs[0], found)), len(tasks))
