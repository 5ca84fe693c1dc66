"""The scalar program's variables at any moment.

A recording does not hold them, and the optimiser keeps few. So when one is first asked for, the kernel is built again
with its variables in memory. That build is launched on the same inputs, and paused at the same instruction.
"""

import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import replace
from functools import cached_property

import numpy as np

from davsim.base.errors import ArgumentError, Error
from davsim.frontend.c_types import CType
from davsim.frontend.ir.announcements import SERVICE, SourceVariable
from davsim.frontend.module import with_variables
from davsim.frontend.program import Program
from davsim.frontend.source import tokens
from davsim.frontend.structs import is_plain
from davsim.isa.model.sites import Frame
from davsim.sim.cores.compiled import CompiledRun
from davsim.sim.cores.execution import Position
from davsim.sim.debug.tensors import Masked
from davsim.sim.debug.visits import Visits
from davsim.sim.engine.hardware import Hardware
from davsim.sim.options import Options
from davsim.sim.precision.relaunches import Relaunches
from davsim.sim.services import Request

_Runner = tuple[int, int]
"""A core and a block."""
_Mark = tuple[int, Frame | None, int]
"""An instruction of one runner, in terms that hold for both builds, which differ in their scalar loads and stores.

First comes the number of other instructions before it. For a scalar access, its line and the number of those on that
line since the last other instruction follow.
"""


class Variables:
    def __init__(self, relaunches: Relaunches, visits: Visits) -> None:
        self._relaunches, self._visits = relaunches, visits
        self._launch: _Launch | None = None

    def close(self) -> None:
        if self._launch:
            self._launch.run.close()
        self._launch = None

    @cached_property
    def _program(self) -> Program:
        program = self._relaunches.program
        if any(part.module.unit is None for part in program.parts.values()):
            raise ArgumentError("scalar variables can be shown only for a kernel in C++")
        parts = {key: replace(part, module=with_variables(part.module)) for key, part in program.parts.items()}
        return replace(program, parts=parts)

    def at(self, row: int, frame: Frame) -> dict[str, Masked]:
        """Those that a line of the row's call chain can see, just before the row. Members are named as `a.b`."""
        recording = self._visits.recording
        runner, mark = (int(recording.rows["core"][row]), int(recording.rows["block"][row])), self._mark(row)
        if not (self._launch and self._launch.run_to(runner, mark)):
            self.close()
            self._launch = _Launch(self._relaunches, self._program)
            if not self._launch.run_to(runner, mark):
                raise ArgumentError("scalar variables cannot be shown at this load or store; step to another line")
        source, found = recording.sources.get(frame.file, ""), dict[str, Masked]()
        for variable, request in self._launch.announced[runner].items():
            if _is_visible(variable, frame, source):
                found |= _read(variable, request)
        # A member of `this` goes by its own name, unless a local variable has that.
        return {name.removeprefix("this."): value for name, value in sorted(found.items(), key=_is_local)}

    def _mark(self, row: int) -> _Mark:
        recording, rows = self._visits.recording, self._visits.rows_beside(row)
        rows = rows[rows <= row]
        is_access = np.array([_is_access(op.name) for op in recording.ops])[recording.rows["op"][rows]]
        others = np.flatnonzero(~is_access[:-1])
        if not is_access[-1]:
            return len(others), None, 0
        lines = [self._visits.chain(at)[-1] for at in rows[others[-1] + 1 if len(others) else 0 :].tolist()]
        return len(others), lines[-1], lines.count(lines[-1]) - 1


class _Launch:
    """Of the build with variables."""

    def __init__(self, relaunches: Relaunches, program: Program) -> None:
        hardware = Hardware(relaunches.machine, relaunches.before.snapshot())
        hardware.registers[:] = relaunches.registers
        self._program, self._cores = program, relaunches.machine.cores
        options = Options(check=False, limits=relaunches.limits)
        self.run = CompiledRun(hardware, program, relaunches.arguments, relaunches.block_dim, options)
        self.run.services = {SERVICE: self._hear}
        self.announced: dict[_Runner, dict[SourceVariable, Request]] = {}
        """The latest comes last."""
        self._counts: Counter[_Runner] = Counter()
        self._accesses: dict[_Runner, Counter[Frame]] = {}
        self._paused: tuple[_Runner, _Mark] | None = None
        self._has_ended = False

    def run_to(self, runner: _Runner, mark: _Mark) -> bool:
        """Returns False once it is past that instruction."""
        with redirect_stdout(io.StringIO()):
            while self._paused != (runner, mark):
                if self._has_ended or self._counts[runner] > mark[0]:
                    return False
                reached = self.run.advance(pausing=True)
                self._has_ended = not isinstance(reached, Position)
                self._paused = self._count(reached) if isinstance(reached, Position) else None
        return True

    def _count(self, position: Position) -> tuple[_Runner, _Mark]:
        runner = self._cores.index(position.core), position.block
        self.announced.setdefault(runner, {})
        count, accesses = self._counts[runner], self._accesses.setdefault(runner, Counter())
        if _is_access(position.instruction):
            accesses[position.frame] += 1
            return runner, (count, position.frame, accesses[position.frame] - 1)
        self._counts[runner] += 1
        accesses.clear()
        return runner, (count, None, 0)

    def _hear(self, request: Request) -> int:
        assert self.run.scheduler.current
        module = self._program.parts[self._program.part_key(self.run.scheduler.current.part)].module
        known = self.announced.setdefault((request.core, request.block), {})
        variable = module.variables[request.arguments[0]]
        known.pop(variable, None)
        known[variable] = request
        return 0


def _is_access(instruction: str) -> bool:
    return instruction.startswith("scalar_")


def _is_local(item: tuple[str, Masked]) -> bool:
    return not item[0].startswith("this.")


def _is_visible(variable: SourceVariable, frame: Frame, source: str) -> bool:
    """Whether it is declared above the line, in a block that has not been closed."""
    own = variable.frame
    if (own.file, own.function) != (frame.file, frame.function) or own.line > frame.line:
        return False
    if variable.is_parameter:
        return True
    lines = source.split("\n")
    is_counter = re.search(rf"\bfor\s*\([^;]*\b{re.escape(variable.name)}\b", lines[own.line - 1]) is not None
    below = "\n".join(lines[own.line - is_counter : frame.line - 1])
    depths = np.cumsum([{"{": 1, "}": -1}[token[0]] for token in tokens.scan(below) if token[0] in ("{", "}")])
    return bool((own.line < frame.line or is_counter) and (depths >= is_counter).all())


def _read(variable: SourceVariable, request: Request) -> dict[str, Masked]:
    """Nothing if it points outside the core's own data, as into global memory."""
    address = request.arguments[1]
    try:
        if variable.is_indirect:
            address = int.from_bytes(request.read(address, 8), "little")
        return dict(_members(variable.name, variable.ctype, request.read(address, variable.ctype.size_bytes)))
    except Error:
        return {}


def _members(name: str, ctype: CType, data: bytes) -> Iterator[tuple[str, Masked]]:
    """The numbers and the arrays of numbers in an object."""
    if ctype.dtype is not None:
        yield name, np.ma.asarray(np.frombuffer(data, ctype.dtype, 1).reshape(()))
    elif ctype.element and ctype.kind == "array" and ctype.element.dtype is not None:
        yield name, np.ma.asarray(np.frombuffer(data[: ctype.size_bytes], ctype.element.dtype))
    for member in ctype.members:
        if is_plain(member.ctype):
            yield from _members(f"{name}.{member.name}", member.ctype, data[member.offset :])
