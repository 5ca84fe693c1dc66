"""Placement on cores, times, and the report."""

import json
from dataclasses import replace

import numpy as np
import pytest

from davsim.isa.targets import load_machine
from davsim.sim.advice import analyse
from davsim.sim.check import check
from davsim.sim.timing import estimate, retime
from davsim.traces.joining import join
from davsim.traces.stored import hdf5
from davsim.traces.stored.validation import validate
from davsim.traces.tasks import timed_spans
from support.tasks import add, diamond, leaf, new_graph, task, tensor

WIDTH = 8192


def spans(result):
    recording = result.trace._recording
    return timed_spans(recording, recording.graphs[0], recording.timing)


def independent(count, *, chained=False, width=WIDTH, **options):
    graph = new_graph(**options)
    x, y = (tensor(graph, name, np.zeros(count * width))[0] for name in "xy")
    tasks = [
        add(n, x + 4 * width * n, y + 4 * width * n, width=width, after=[n - 1] if chained and n else [])
        for n in range(count)
    ]
    graph.run(tasks)
    return graph.result()


def assert_legal(recording):
    validate(recording)
    for graph in recording.graphs:
        own = timed_spans(recording, graph, recording.timing)
        by_core = own[np.lexsort((own["start"], own["core"]))]
        assert np.all((by_core["start"][1:] >= by_core["end"][:-1]) | (np.diff(by_core["core"]) > 0))
        ends = []
        for number, record in enumerate(graph.tasks):
            ready, mine = max((ends[n] for n in record.after), default=0), own[own["task"] == number]
            assert np.all(mine["start"] >= ready)
            ends.append(mine["end"].max(initial=ready))


def test_independent_tasks_fill_the_cores_and_then_queue():
    result = independent(60, width=64)
    assert_legal(result.trace._recording)
    cores = result.trace._recording.machine.cores
    assert {cores[core].kind for core in spans(result)["core"]} == {"vector"}
    assert np.bincount(np.bincount(spans(result)["core"])).tolist()[1:] == [20, 20]


def test_a_task_pays_a_tasks_start_and_not_a_launchs():
    one, five = independent(1, width=64), independent(5, chained=True, width=64)
    recording = one.trace._recording
    as_launch = estimate(replace(recording, graphs=())).cycles
    own = int(spans(one)["end"][0] - spans(one)["start"][0])
    start = recording.machine.chip.timing
    each = own + start["task.dispatch_cycles"].value + start["launch.start_cycles"].value
    assert five.cycles - one.cycles == pytest.approx(4 * each, rel=0.05)
    assert each < as_launch


def test_tasks_that_run_together_share_bandwidth():
    alone, together = (np.mean(own["end"] - own["start"]) for own in (spans(independent(n)) for n in (1, 40)))
    assert together > 1.5 * alone


def test_a_task_finds_in_l2_what_another_wrote():
    def second_task(reads_own_output):
        graph = new_graph()
        x, y, other, z = (tensor(graph, name, np.zeros(WIDTH))[0] for name in ("x", "y", "other", "z"))
        graph.run([add(0, x, y, width=WIDTH), add(1, y if reads_own_output else other, z, width=WIDTH, after=[0])])
        own = spans(graph.result())[1]
        return own["end"] - own["start"]

    assert second_task(True) < 0.9 * second_task(False)


def tangled():
    """Wide tasks, tasks that run nothing, and blocks that wait for one another."""
    graph, rng = new_graph(), np.random.default_rng(0)
    x, y, z, out = (tensor(graph, name, np.zeros(30 * 50 * 64))[0] for name in ("x", "y", "z", "out"))
    tasks = []
    for n in range(30):
        after, blocks, start = (
            sorted(set(rng.integers(0, n, 2).tolist())) if n else [],
            int(rng.choice([1, 3, 50])),
            n * 50,
        )

        def adding(block, place, start=start):
            return x, y + 256 * (start + block), 1, 1, 64, 64

        def exchanging(block, place, start=start):
            return x, z + 256 * (start + block), z + 256 * (start + (block + 1) % 30), out + 256 * (start + block)

        if n % 5 == 2:
            tasks.append(task(n, None, after=after))
        elif n % 7 == 3:
            tasks.append(task(n, leaf("exchange"), after=after, blocks=30, arguments=exchanging))
        else:
            tasks.append(task(n, leaf("add"), after=after, blocks=blocks, arguments=adding))
    graph.run(tasks)
    return graph.result()


def test_a_tangled_graph_is_timed_legally_by_both_engines_and_on_another_chip():
    result = tangled()
    recording = result.trace._recording
    assert result.findings == [] and not any("did not finish" in note for note in recording.timing.notes)
    assert_legal(recording)
    np.testing.assert_array_equal(*(estimate(recording, engine=engine).end for engine in ("simpy", "replay")))
    larger = retime(recording, load_machine("910B1"))
    assert_legal(larger)
    assert len(np.unique(larger.rows["core"])) == 48 and check(larger) == []


def test_the_report_follows_the_critical_path_through_tasks():
    result = diamond()
    report = analyse(result.trace._recording)
    chain = [(link.task, link.waited_for) for link in report.critical_tasks]
    assert chain == [("task 0", "launch"), ("task 2", "dependency"), ("task 3", "dependency")]
    recording = result.trace._recording
    on_path = recording.graphs[0].task_of_launch[recording.rows["launch"][report._critical_rows]]
    assert set(on_path) == {0, 2, 3} and sum(report.critical_cycles.values()) == report.cycles
    cube, vector = report.idle_cores
    assert (cube.used, cube.idle, cube.all_idle, vector.blocks) == (0, 1, 1, 5)
    assert 0.95 < vector.idle < 1 and vector.all_idle < vector.idle
    assert report.kernel == "example" and report.needless_edges == ()
    assert "Critical tasks: 3 in a row" in result.trace.report()


def test_an_edge_that_no_data_needs_is_named_with_its_cost():
    plain, slowed = diamond(), diamond(extra=[1])
    report = analyse(slowed.trace._recording)
    assert [(edge.earlier, edge.later) for edge in report.needless_edges] == [("task 1", "task 2")]
    (advice,) = (advice for advice in report.advice if advice.kind == "needless-edges")
    assert advice.saved_cycles == pytest.approx(slowed.cycles - plain.cycles, rel=0.05)


def test_graphs_in_a_row_are_one_trace(tmp_path):
    first = new_graph()
    parts = [diamond(first), diamond(new_graph(first._device), extra=[1])]
    hdf5.save(join([part.trace._recording for part in parts]), tmp_path / "both.h5")
    both = hdf5.load(tmp_path / "both.h5")
    assert_legal(both)
    assert check(both) == [] and len({region.address for region in both.regions}) == 10
    assert estimate(both).cycles == pytest.approx(sum(part.cycles for part in parts), rel=0.01)
    assert len(analyse(both, advise=False).critical_tasks) == 3 + 4


@pytest.mark.parametrize("change", [{"after": (4,)}, {"launch": 9}, {"launch": -1}, {"after": (-1,)}])
def test_a_damaged_graph_is_refused(change):
    recording = diamond().trace._recording
    (graph,) = recording.graphs
    damaged = replace(graph, tasks=(*graph.tasks[:2], replace(graph.tasks[2], **change), *graph.tasks[3:]))
    with pytest.raises(ValueError, match="task"):
        validate(replace(recording, graphs=(damaged,)))


def test_perfetto_gets_a_slice_for_each_task(tmp_path):
    diamond().trace.save_perfetto(tmp_path / "graph.json")
    events = [
        event
        for event in json.loads((tmp_path / "graph.json").read_text())["traceEvents"]
        if event.get("cat") == "task"
    ]
    assert sorted(event["name"] for event in events if event["ph"] == "X") == [f"task {n}" for n in range(5)]
    assert [event["ph"] for event in events].count("s") == 3
