"""The rules of timing on a made-up machine, and the two engines against each other."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from davsim.base.errors import ArgumentError
from davsim.isa.model.costs import COST, Costs, SharedPath
from davsim.isa.model.machine import Core, Machine
from davsim.isa.model.records import ACCESS, EDGE, INHERITED_EVENT, NO_EVENT, REREAD, ROW, EdgeKind, Kind
from davsim.sim.timing import estimate
from davsim.traces.recording import LaunchRecord, Recording

engines = pytest.mark.parametrize("engine", ["simpy", "replay"])


class Toy(Machine):
    pipes = ("issue", "a", "b", "c")
    cores = tuple(Core("toy", index) for index in range(6))

    def __init__(self, costs):
        self.given = costs

    def costs(self, stream, conditions):
        return self.given

    describe = None


def record(rows, *, edges=(), stuck=(), depth=4, **overheads):
    """Each row is a dict of ROW and COST fields."""
    table, costs = np.zeros(len(rows), ROW), np.zeros(len(rows), COST)
    table["event"], table["site"] = NO_EVENT, range(len(rows))
    for index, row in enumerate(rows):
        for name, value in row.items():
            (costs if name in COST.names else table)[name][index] = value
    paths = (SharedPath("memory", 10), SharedPath("reads", 37), SharedPath("writes", 20))
    return Recording(
        rows=table,
        operands=np.zeros(0, np.int64),
        accesses=np.zeros(0, ACCESS),
        edges=np.array(list(edges), EDGE),
        order=np.array([row for row in range(len(rows)) if row not in stuck], np.int32),
        ops=(),
        machine=Toy(Costs(rows=costs, paths=paths, queue_depths=(depth,) * 4, **overheads)),
        sites=(),
        sources={},
        launches=(LaunchRecord("k", 1, "toy"),) * (int(table["launch"].max(initial=0)) + 1),
        regions=(),
    )


def work(pipe, busy, **fields):
    return {"pipe": pipe, "busy": busy, **fields}


def sync(kind, pipe, event=NO_EVENT, **fields):
    return {"kind": kind, "pipe": pipe, "event": event, **fields}


@engines
def test_latency_is_hidden_in_a_stream_and_exposed_by_a_barrier(engine):
    step = work(1, 10, latency=20)
    assert estimate(record([step, step]), engine=engine).end.tolist() == [30, 40]
    assert estimate(record([step, sync(Kind.BARRIER, 1), step]), engine=engine).end.tolist() == [30, 30, 60]


@engines
def test_a_signal_follows_earlier_work_without_holding_later_work(engine):
    rows = [sync(Kind.WAIT, 2, 3), work(2, 1), work(1, 10, latency=20), sync(Kind.SIGNAL, 1, 3, latency=5), work(1, 2)]
    timing = estimate(record(rows), engine=engine)
    assert (timing.start.tolist(), timing.end.tolist()) == ([0, 35, 0, 10, 10], [35, 36, 30, 35, 12])


@engines
def test_a_round_of_signals_releases_at_the_last(engine):
    rows = [row for core in (0, 1) for row in (work(1, 10 + 90 * core, core=core), sync(Kind.SIGNAL, 1, 1, core=core))]
    assert estimate(record([*rows, sync(Kind.WAIT, 0, 1, core=2)]), engine=engine).end[-1] == 100


@engines
def test_a_full_queue_holds_back_other_pipes(engine):
    timing = estimate(record([work(1, 100)] * 4 + [work(2, 1)], depth=2), engine=engine)
    assert timing.issue.tolist() == [0, 0, 0, 100, 100]


@engines
def test_transfers_in_flight_share_a_path_equally(engine):
    rows = [work(1, 5, core=core, traffic=(size, 0, 0)) for core, size in enumerate((1000, 1000, 100))]
    assert estimate(record(rows), engine=engine).end.tolist() == [210, 210, 30]


@engines
def test_blocks_and_launches_follow_one_another(engine):
    rows = [work(1, 10), work(2, 10, block=2), work(1, 10, core=1, block=1), work(1, 10, launch=1)]
    timing = estimate(record(rows, launch_cycles=100, dispatch_cycles=18, block_cycles=20), engine=engine)
    assert (timing.start.tolist(), timing.cycles) == ([120, 150, 123, 280], 290)


@engines
def test_gated_work_overlaps_its_source_and_a_polled_read_does_not(engine):
    rows = [work(1, 50), work(1, 100), work(2, 30), work(0, 5, core=1)]
    timing = estimate(record(rows, edges=[(1, 2, EdgeKind.GATE), (1, 3, EdgeKind.POLL)]), engine=engine)
    assert (timing.start.tolist(), timing.end.tolist()) == ([0, 50, 50, 150], [50, 150, 150, 155])


@pytest.mark.parametrize("turns", [1, 40])
def test_the_number_of_recorded_spins_does_not_matter(turns):
    read = work(0, 50, core=1, site=99)
    rows = [work(1, 100), read, *[work(0, 7, core=1, site=98), {**read, "marks": REREAD}] * turns]
    assert estimate(record(rows, edges=[(0, len(rows) - 1, EdgeKind.POLL)])).cycles == 150


@engines
def test_faulty_kernels_are_timed_as_far_as_they_go(engine):
    timing = estimate(record([work(1, 10), sync(Kind.WAIT, 2), work(2, 5)], stuck=(1, 2)), engine=engine)
    assert (timing.end.tolist(), timing.cycles) == ([10, -1, -1], 10)
    assert "did not finish" in timing.notes[0]
    timing = estimate(record([sync(Kind.WAIT, 2, 9), *[work(2, 5)] * 8, sync(Kind.SIGNAL, 1, 9)]), engine=engine)
    assert timing.cycles == 40
    assert "full issue queue" in timing.notes[0]
    assert estimate(record([], launch_cycles=7), engine=engine).cycles == 7


def test_a_misspelt_option_is_refused():
    with pytest.raises(ArgumentError, match="did you mean 'warm'"):
        estimate(record([]), l2="warn")


def random_recording(seed):
    """Small costs make many ties. A wait or an edge may look ahead, so some programs overflow or never finish."""
    random = np.random.default_rng(seed)
    count, cores, scale = random.integers(1, 250), random.integers(1, 7), random.choice([1, 0.37, 9])
    rows, signals, blocks = [], [], [*range(cores)]
    for index in range(count):
        core = random.integers(cores)
        blocks[core] += cores * (random.random() < 0.03)
        kind = random.choice(7, p=[0.5, 0.17, 0.17, 0.06, 0.03, 0.04, 0.03])
        row = sync(kind, random.integers(4), core=core, block=blocks[core], launch=index > 170)
        row |= dict(zip(("issue", "busy", "latency"), random.integers(0, 4, 3) * scale, strict=True))
        row["traffic"] = random.choice([0, 0, 0, 10, 37, 370], 3)
        if kind == Kind.SIGNAL:
            signals.append(signals[-1] if signals and random.random() < 0.1 else index)
            row["event"] = signals[-1]
        elif kind == Kind.WAIT:
            row["event"] = random.choice([*signals[-8:], INHERITED_EVENT, index + random.integers(9)])
        rows.append(row)
    targets = random.integers(count, size=random.integers(12))
    edges = [(max(target - random.integers(1, 9), 0), target, random.integers(2)) for target in targets if target]
    stuck = set(random.integers(count, size=random.integers(3)).tolist())
    overheads = dict(zip(("launch_cycles", "dispatch_cycles", "block_cycles"), random.integers(0, 3, 3), strict=True))
    return record(rows, edges=edges, stuck=stuck, depth=random.integers(1, 6), **overheads)


@settings(max_examples=150)
@given(st.integers(0, 1 << 32))
def test_the_replay_equals_the_model(seed):
    model, replay = (estimate(random_recording(seed), engine=engine) for engine in ("simpy", "replay"))
    assert (model.cycles, model.notes) == (replay.cycles, replay.notes)
    for column in ("issue", "start", "end"):
        assert getattr(model, column).tolist() == getattr(replay, column).tolist()
