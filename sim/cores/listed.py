"""Runs a fixed list of instructions on one core, for a machine that has no scalar program."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import entry_point, from_python, native
from davsim.base.raw import call, record
from davsim.isa.model.calls import CALL, Status
from davsim.isa.model.instruction import Form
from davsim.isa.model.records import Op
from davsim.isa.model.sites import Site
from davsim.sim.cores import deadlock, explain
from davsim.sim.cores.execution import Execution, Position
from davsim.sim.engine import issue
from davsim.sim.engine.engine import ONE_AT_A_TIME, Engine
from davsim.sim.engine.hardware import Hardware
from davsim.sim.engine.state import ENGINE
from davsim.sim.language import Language
from davsim.sim.options import Options
from davsim.traces.recording import LaunchRecord, Recording

_CALL_BYTES = CALL.itemsize
_BATCH = 1024
"""Instructions between chances for Ctrl-C."""


@dataclass(frozen=True)
class Listing:
    name: str
    language: Language
    forms: Sequence[Form]
    form_numbers: Array
    arguments: Array
    """int64, a row for each instruction."""
    places: Array
    """Each instruction's index into `sites`."""
    sites: tuple[Site, ...]
    sources: dict[str, str]
    idle_forms: Sequence[Form] = ()
    """For a machine whose synchronisation does not depend on data: the forms again, touching no memory. They run
    first, so that a deadlock is found whatever is wrong with the memory that was given."""


@native
def _feed(address: int, issuer: int, calls: int, start: int, end: int) -> int:
    """Returns the index of the first call that was not taken."""
    engine = record(address, ENGINE, 0)
    for index in range(start, end):
        engine.call = calls + index * _CALL_BYTES
        status = call(issuer, (address,))
        if status == Status.NEEDS_CODE or status == Status.STOPPED:
            return index
    return end


class ListedRun:
    def __init__(self, hardware: Hardware, listing: Listing, options: Options) -> None:
        self._listing, self._done, self._is_paused = listing, 0, False
        self._rehearsal = _rehearse(hardware, listing, options)
        self._arguments = np.ascontiguousarray(listing.arguments)
        self._calls = calls = np.zeros(len(listing.places), CALL)
        calls["form"], calls["place"] = listing.form_numbers, listing.places
        calls["operands"] = self._arguments.ctypes.data + self._arguments.strides[0] * np.arange(len(calls))
        with ONE_AT_A_TIME:
            tracks = options.check and options.values
            self._engine = Engine(hardware, listing.forms, options.limits, computes=options.values, tracks=tracks)
            self._engine.begin_block(0, 0)

    def advance(self, *, pausing: bool) -> Position | Execution:
        if self._rehearsal and not self._rehearsal.launches[0].complete:
            self.close()
            return Execution(self._rehearsal, self._forms())
        end = self._done + int(self._is_paused) if pausing else len(self._calls)
        with ONE_AT_A_TIME:
            self._issue_until(end)
        self._is_paused = self._done < len(self._calls) and not self._engine.state["stopped"]
        if self._is_paused:
            return self._position()
        with closing(self):
            return Execution(self._recording(), self._forms())

    def close(self) -> None:
        with ONE_AT_A_TIME:
            self._engine.close()

    def _issue_until(self, end: int) -> None:
        engine, calls = self._engine, self._calls
        while self._done < end and not engine.state["stopped"]:
            stop = min(self._done + _BATCH, end)
            self._done = from_python(_feed)(
                engine.address, entry_point(issue.issue), calls.ctypes.data, self._done, stop
            )
            if self._done < stop and not engine.state["stopped"]:
                engine.compile_needed(int(calls["form"][self._done]))

    def _position(self) -> Position:
        listing, upcoming = self._listing, self._calls[self._done]
        name, core = listing.forms[upcoming["form"]].instruction.name, self._engine.hardware.machine.cores[0]
        return Position(name, listing.sites[upcoming["place"]], core, block=0, issued=self._done)

    def _forms(self) -> dict[Op, Form]:
        return {form.op: form for form in self._listing.forms}

    def _recording(self) -> Recording:
        engine, listing = self._engine, self._listing
        stuck = [] if engine.state["stopped"] else deadlock.stuck_rows(engine)
        complete = not (stuck or engine.state["stopped"])
        kind, language = engine.hardware.machine.cores[0].kind, listing.language
        entry = LaunchRecord(listing.name, 1, kind, complete, language.name, language.conventions)
        recording = engine.finish(listing.sites, listing.sources, entry)
        recording.findings = [
            *explain.execution_findings(recording, engine, []),
            *deadlock.findings(recording, stuck, []),
        ]
        return recording


def _rehearse(hardware: Hardware, listing: Listing, options: Options) -> Recording | None:
    if not listing.idle_forms:
        return None
    stand_in = Hardware(hardware.machine)
    stand_in.raised = hardware.raised
    idle = replace(listing, forms=listing.idle_forms, idle_forms=())
    ended = ListedRun(stand_in, idle, Options(values=False, limits=options.limits)).advance(pausing=False)
    assert isinstance(ended, Execution)
    return ended.recording
