"""Random programs as recordings, and happens-before worked out the slow and obvious way."""

import itertools
import random
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from davsim.isa.davinci.common.hardware import GM, MTE2, MTE3, UB, S, V
from davsim.isa.model.records import ACCESS, ATOMIC, EDGE, READ, ROW, WRITE, Kind, Op, Scope
from davsim.isa.model.sites import Frame, Site
from davsim.isa.targets import load_machine
from davsim.traces.recording import LaunchRecord, Recording

MACHINE = load_machine("910B3")
FIRST_VECTOR_CORE = 20
PIPES = (S, V, MTE2, MTE3)


class Step(NamedTuple):
    kind: Kind
    pipe: int
    channel: int = 0
    scope: Scope = Scope.CORE
    accesses: tuple = ()


def random_recording(seed, cores, length, caution):
    """`caution`, from 0 to 1, is how much synchronisation there is."""
    rng = random.Random(seed)
    rounds = rng.randrange(3) if cores > 1 else 0
    return record([_program(rng, length, caution, rounds) for _ in range(cores)], rng)


def _access(rng, spaces, mode):
    space, unit = rng.choice(spaces), rng.choice((1, 8, 32))
    size, count, outer_count = unit * rng.randint(1, 3), rng.choice((1, 1, 3)), rng.choice((1, 1, 2))
    far = rng.choice((0, 0, 1 << 20)) if space == GM else 0
    return (
        far + unit * rng.randrange(256 // unit),
        unit * rng.randrange(6),
        unit * rng.randrange(20),
        size,
        count,
        outer_count,
        mode,
        space,
        0,
    )


def _program(rng, length, caution, rounds):
    steps = []
    for _ in range(length):
        pipe = rng.choice(PIPES)
        spaces = (UB,) if pipe == V else (UB, UB, GM)
        modes = rng.choices((READ, READ, WRITE, READ | WRITE), k=rng.randint(1, 2))
        accesses = tuple(_access(rng, spaces, mode) for mode in modes)
        if rng.random() < 0.2:
            accesses = _access(rng, (GM,), READ | WRITE | ATOMIC), _access(rng, (UB,), READ)
        steps.append(Step(Kind.WORK, pipe, accesses=accesses))
        while rng.random() < caution * 0.8:
            source, target = rng.sample(PIPES, 2)
            source = pipe if rng.random() < 0.6 and pipe != target else source
            channel = (source * 8 + target) * 8
            pair = [Step(Kind.SIGNAL, source, channel), Step(Kind.WAIT, target, channel)]
            barrier, fence = [Step(Kind.BARRIER, rng.choice(PIPES[1:]))], [Step(Kind.FENCE, S)]
            for step in rng.choices((pair, barrier, fence), (4, 2, 1 + 8 * caution**4))[0]:
                # Some waits come before their sets.
                steps.insert(len(steps) - (rng.randrange(4) if rng.random() < 0.15 else 0), step)
    for place in sorted(rng.choices(range(len(steps) + 1), k=rounds), reverse=True):
        steps[place:place] = (
            Step(Kind.SIGNAL, rng.choice(PIPES[1:]), 0, Scope.PEERS),
            Step(Kind.WAIT, S, 0, Scope.REMOTE),
        )
    return steps


def record(programs, rng):
    """Runs one list of steps per core in a random legal order. Each row has a source line of its own."""
    steps = [(FIRST_VECTOR_CORE + core, step) for core, program in enumerate(programs) for step in program]
    rows, accesses = np.zeros(len(steps), ROW), []
    signals, waits = defaultdict(list), defaultdict(list)
    for number, (core, step) in enumerate(steps):
        row = rows[number]
        row["kind"], row["pipe"], row["channel"], row["scope"] = step[:4]
        row["core"], row["block"], row["site"], row["event"] = core, core - FIRST_VECTOR_CORE, number, -1
        row["access_start"], row["access_count"] = len(accesses), len(step.accesses)
        accesses += step.accesses
        if step.kind in (Kind.SIGNAL, Kind.WAIT):
            (signals if step.kind == Kind.SIGNAL else waits)[core, step.scope != Scope.CORE, step.channel].append(
                number
            )
    for (core, across, channel), numbers in [*signals.items(), *waits.items()]:
        for number, signal in zip(
            numbers, signals[FIRST_VECTOR_CORE if across else core, across, channel], strict=False
        ):
            rows["event"][number] = signal
    recording = Recording(
        rows=rows,
        operands=np.zeros(0, np.int64),
        accesses=np.array(accesses, ACCESS),
        edges=np.zeros(0, EDGE),
        order=np.zeros(0, np.int32),
        ops=(Op("step", (), "other"),),
        machine=MACHINE,
        sites=tuple(Site((Frame("random.cpp", number + 1, "k", False),)) for number in range(len(rows))),
        sources={},
        launches=(LaunchRecord("k", len(programs), "vector"),),
        regions=(),
    )
    order, needs = [], [_must_follow(rows, number) for number in range(len(rows))]
    while ready := [number for number, need in enumerate(needs) if number not in order and need <= set(order)]:
        order.append(rng.choice(ready))
    recording.order = np.array(order, np.int32)
    return recording


def _must_follow(rows, number):
    row = rows[number]
    earlier = (np.arange(len(rows)) < number) & (rows["core"] == row["core"])
    held = earlier & ((rows["pipe"] == row["pipe"]) | (rows["pipe"] == S) | (row["kind"] == Kind.FENCE))
    signals = (rows["kind"] == Kind.SIGNAL) & (rows["event"] == row["event"]) & (row["kind"] == Kind.WAIT)
    return set(np.flatnonzero(held | signals).tolist())


def happens_before(recording):
    """For each row that ran, the set of rows that are finished when it starts."""
    done = {}
    kind, pipe, core, event = (recording.rows[name].tolist() for name in ("kind", "pipe", "core", "event"))

    def drained(numbers):
        return set().union(*({other} | done[other] for other in numbers))

    def pipe_up_to(last):
        return [other for other in range(last + 1) if (core[other], pipe[other]) == (core[last], pipe[last])]

    for number in recording.order.tolist():
        earlier = [other for other in range(number) if core[other] == core[number]]
        # A row starts after the earlier rows of its pipe have started, and after it is issued.
        known = set().union(*(done[other] for other in earlier if pipe[other] in (S, pipe[number])))
        if kind[number] == Kind.FENCE:
            known |= drained(earlier)
        elif kind[number] == Kind.BARRIER:
            known |= drained(pipe_up_to(number)[:-1])
        elif kind[number] == Kind.WAIT:
            for signal in range(len(kind)):
                if kind[signal] == Kind.SIGNAL and event[signal] == event[number]:
                    known |= drained(pipe_up_to(signal))
        done[number] = known
    for number in done:
        if pipe[number] == S:
            done[number] = done[number] | set(pipe_up_to(number)[:-1])
    return done


def byte_set(access):
    places = itertools.product(range(access["outer_count"]), range(access["count"]), range(access["size"]))
    return {int(access["address"] + j * access["outer_stride"] + i * access["stride"] + k) for j, i, k in places}


def conflicting_pairs(recording):
    """Every pair of rows, in the order in which they ran, that touch one byte and are not both reads or both atomic."""
    touched = {
        number: [
            (
                int(access["mode"]),
                (int(access["space"]), access["space"] and recording.rows["core"][number]),
                byte_set(access),
            )
            for access in recording.footprint(number)
        ]
        for number in recording.order.tolist()
    }
    return {
        (first, second)
        for first, second in itertools.combinations(touched, 2)
        for (mode, memory, some), (other_mode, other_memory, others) in itertools.product(
            touched[first], touched[second]
        )
        if memory == other_memory and (mode | other_mode) & WRITE and not mode & other_mode & ATOMIC and some & others
    }
