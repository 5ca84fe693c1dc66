"""The instructions behind an element: a walk back through the rows, from each byte to the last row that wrote it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.footprints import bytes_of
from davsim.isa.model.records import READ, WRITE
from davsim.sim.debug.why.arrays import Named
from davsim.sim.debug.why.launch import Launch, SourceLine, bytes_in
from davsim.sim.debug.why.probe import Probe, probing
from davsim.sim.debug.why.scalars import ScalarInput, Scalars
from davsim.sim.debug.why.touches import LOCAL, first_key

MOST_STEPS = 2000
_NO_KEYS = np.empty(0, np.int64)


@dataclass(eq=False)
class Source:
    """The bytes of one operand that matter."""

    operand: str
    keys: Array
    makers: "list[Step]" = field(default_factory=list)
    """The latest first."""
    given: Array = field(default_factory=lambda: _NO_KEYS)
    """Where the host holds those that no launch wrote."""
    is_unwritten: bool = False
    """Whether any are local bytes that nothing wrote."""
    values: Array | None = None


@dataclass(eq=False)
class Step:
    """One executed instruction."""

    launch: Launch
    position: int
    made: Array
    """The keys of its results that matter. A scalar load has none."""
    sources: list[Source]
    scalar: ScalarInput | None
    loads: "list[Step]" = field(default_factory=list)
    """Those behind its scalar."""
    values: Array | None = None

    @property
    def line(self) -> SourceLine:
        return self.launch.line(self.position)

    @property
    def computes(self) -> bool:
        return self.launch.arithmetic(self.position) is not None

    def makers(self) -> "Iterator[Step]":
        for source in self.sources:
            yield from source.makers
        yield from self.loads


@dataclass(eq=False)
class Chain:
    array: Named
    element: int
    root: Source
    steps: list[Step] = field(default_factory=list)
    """The latest first."""
    is_cut: bool = False
    """Whether it goes on beyond MOST_STEPS."""

    @property
    def name(self) -> str:
        return self.array.spell([self.element])

    def sources(self) -> Iterator[Source]:
        yield self.root
        for step in self.steps:
            yield from step.sources

    def given(self) -> Array:
        return np.unique(np.concatenate([source.given for source in self.sources()]))


@dataclass(frozen=True, eq=False)
class _Wanted:
    """Bytes of global memory whose writer, if they have one, is in an earlier launch."""

    source: Source
    host_addresses: Array
    seen: Array | None


class Walker:
    """It remembers what it has learnt of the launches, for the next chain. Close it after the last."""

    def __init__(self, launches: Sequence[Launch]) -> None:
        self.launches = launches
        self._tools: dict[Launch, tuple[Probe, Scalars]] = {}
        self._stack = ExitStack()

    def close(self) -> None:
        self._stack.close()

    def chain(self, array: Named, element: int) -> Chain:
        chain = Chain(array, element, Source("", _NO_KEYS))
        wanted = [_Wanted(chain.root, array.bytes_of(element), None)]
        for launch in reversed(self.launches):
            wanted = self._through(launch, chain, wanted)
        for item in wanted:
            _give(item.source, item.host_addresses)
        return chain

    def _through(self, launch: Launch, chain: Chain, wanted: list[_Wanted]) -> list[_Wanted]:
        walk, passed = _Walk(launch), []
        for item in wanted:
            keys = launch.from_host(item.host_addresses)
            own = (keys >= 0) & launch.may_write(keys)
            if own.any() and item.seen is not None and np.any(bytes_in(launch.after, keys[own]) != item.seen[own]):
                _give(item.source, item.host_addresses)  # The host has changed them since.
                continue
            walk.want(item.source, keys[own])
            if not own.all():
                passed.append(
                    _Wanted(item.source, item.host_addresses[~own], None if item.seen is None else item.seen[~own])
                )
        if walk.is_done:
            return passed
        if launch not in self._tools:
            self._tools[launch] = self._stack.enter_context(probing(launch)), Scalars(launch)
        while not chain.is_cut and (position := walk.next_position()) >= 0:
            if len(chain.steps) == MOST_STEPS:
                chain.is_cut = True
                walk.give_up()
            else:
                chain.steps.append(walk.take(position, *self._tools[launch]))
        return [*passed, *walk.left()]


def _give(source: Source, host_addresses: Array) -> None:
    source.given = np.union1d(source.given, host_addresses)


class _Walk:
    """Through one launch."""

    def __init__(self, launch: Launch) -> None:
        self._launch, self._position = launch, len(launch.work)
        self._sources: list[Source] = []
        self._keys, self._readers = _NO_KEYS, _NO_KEYS
        """Ascending, each with the index of a source that waits for its writer."""
        self._loads: dict[int, list[Step]] = {}
        """By position, the steps that wait for a scalar load."""
        self._inputs: list[tuple[Source, Array]] = []

    @property
    def is_done(self) -> bool:
        return not len(self._keys) and not self._loads

    def want(self, source: Source, keys: Array) -> None:
        may_write = self._launch.may_write(keys)
        if not may_write.all():
            self._inputs.append((source, keys[~may_write]))
        keys = np.concatenate([self._keys, keys[may_write]])
        readers = np.concatenate([self._readers, np.full(len(keys) - len(self._keys), len(self._sources))])
        order = np.argsort(keys, kind="stable")
        self._keys, self._readers = keys[order], readers[order]
        self._sources.append(source)

    def next_position(self) -> int:
        load = max(self._loads, default=-1)
        return max(self._launch.last_touch(self._keys, WRITE, self._position, load) if len(self._keys) else -1, load)

    def take(self, position: int, probe: Probe, scalars: Scalars) -> Step:
        launch, self._position = self._launch, position
        written = launch.touched(position, WRITE, self._keys)
        step = Step(launch, position, np.unique(self._keys[written]), [], scalars.of(position))
        for reader in np.unique(self._readers[written]).tolist():
            self._sources[reader].makers.append(step)
        self._keys, self._readers = self._keys[~written], self._readers[~written]
        if position in self._loads:
            for user in self._loads.pop(position):
                user.loads.append(step)
            reads = launch.accesses(position, READ)
            inputs = {int(reads["operand"][0]): bytes_of(reads) + first_key(launch.row(position), reads["space"][0])}
        else:
            inputs = probe.inputs(position, step.made)
        for operand, keys in inputs.items():
            step.sources.append(Source(launch.form(position).op.operands[operand].name, keys))
            self.want(step.sources[-1], keys)
        for load in step.scalar.loads if step.scalar else ():
            self._loads.setdefault(load, []).append(step)
        return step

    def give_up(self) -> None:
        self._keys, self._readers = _NO_KEYS, _NO_KEYS

    def left(self) -> Iterator[_Wanted]:
        """What the launch found in memory."""
        launch = self._launch
        waiting = [(self._sources[reader], self._keys[self._readers == reader]) for reader in np.unique(self._readers)]
        for source, keys in (*self._inputs, *waiting):
            hosts = launch.to_host(keys)
            source.is_unwritten |= bool(np.any((keys >= LOCAL) | (hosts < 0)))
            if np.any(hosts >= 0):
                yield _Wanted(source, hosts[hosts >= 0], bytes_in(launch.kept.before, keys[hosts >= 0]))
