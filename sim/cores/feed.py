"""Runs a fixed list of instructions on one core, for a machine that has no scalar program."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import entry_point, from_python, native
from davsim.base.raw import call, record
from davsim.isa.model.calls import CALL, Status
from davsim.isa.model.instruction import Form
from davsim.isa.model.sites import Site
from davsim.sim.cores import deadlock, explain
from davsim.sim.engine import issue
from davsim.sim.engine.engine import Device, Engine
from davsim.sim.engine.state import ENGINE
from davsim.sim.limits import Limits
from davsim.traces.recording import Launch, Recording

_CALL_BYTES = CALL.itemsize
_BATCH = 1024
"""Instructions between chances for Ctrl-C."""


@dataclass(frozen=True)
class Listing:
    name: str
    language: str
    forms: Sequence[Form]
    form_numbers: Array
    arguments: Array
    """int64, a row for each instruction."""
    places: Array
    """Each instruction's index into `sites`."""
    sites: tuple[Site, ...]
    sources: dict[str, str]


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


def feed(device: Device, listing: Listing, limits: Limits, *, values: bool, definedness: bool) -> Recording:
    calls = np.zeros(len(listing.places), CALL)
    arguments = np.ascontiguousarray(listing.arguments)
    calls["form"], calls["place"] = listing.form_numbers, listing.places
    calls["operands"] = arguments.ctypes.data + arguments.strides[0] * np.arange(len(calls))
    with Engine(device, listing.forms, limits, computes=values, tracks=definedness) as engine:
        engine.begin_block(0, 0)
        done = 0
        while done < len(calls) and not engine.state["stopped"]:
            end = min(done + _BATCH, len(calls))
            done = from_python(_feed)(engine.address, entry_point(issue.issue), calls.ctypes.data, done, end)
            if done < end and not engine.state["stopped"]:
                engine.compile_needed(int(calls["form"][done]))
        stuck = [] if engine.state["stopped"] else deadlock.stuck_rows(engine)
        entry = Launch(
            listing.name, 1, device.machine.cores[0].kind, not (stuck or engine.state["stopped"]), listing.language
        )
        recording = engine.finish(listing.sites, listing.sources, entry)
        recording.findings = [
            *explain.execution_findings(recording, engine, []),
            *deadlock.findings(recording, stuck, []),
        ]
        return recording
