"""Logged instructions as records, with the footprints of those whose operands can be decoded."""

from collections import defaultdict
from functools import lru_cache
from typing import Any

import numpy as np

from davsim._interop.vendor_dump.logs import Executed, Logged
from davsim.base.arrays import Array
from davsim.base.errors import FileError
from davsim.isa.davinci import dump_decoding
from davsim.isa.davinci.common.hardware import REGISTERS
from davsim.isa.davinci.profiler_names import SubCore
from davsim.isa.model import planning
from davsim.isa.model.footprints import ends
from davsim.isa.model.machine import Machine
from davsim.isa.model.records import ACCESS, GLOBAL_SPACE, ROW, Kind, Op
from davsim.isa.model.rules import Rule
from davsim.isa.model.sites import Frame, Site
from davsim.traces.coverage import NO_MEMORY, UNDECODED
from davsim.traces.recording import LOG_LINE

_FIELDS = ("op", "site", "core", "block", "operand_start", "access_start", "access_count")
_PLANNED = ("kind", "pipe", "channel", "scope", "mode")
_GLOBAL_BYTES = 1 << 56


class Rows:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.executed: list[Executed] = []
        self.ops: dict[Op, int] = {}
        self.sites: list[Site] = []
        self.lines: dict[str, dict[int, str]] = defaultdict(dict)
        """The text of the lines that a site or a finding can name."""
        self.operands: list[int] = []
        self.broken: dict[int, Rule] = {}
        """By row."""
        self._site_numbers: dict[tuple[int, str], int] = {}
        self._values: list[tuple[int, ...]] = []
        self._footprints: list[bytes] = []
        self._access_count = 0
        self._decode = lru_cache(1 << 16)(self._decode_anew)

    def add_core(self, core: SubCore, block: int, executed: list[Executed]) -> None:
        registers, index = self.machine.registers, self.machine.cores.index(core.core)
        for item in executed:
            logged = item.logged
            try:
                detail = dump_decoding.without_serial(logged.detail)
                op, plan, registers = self._decode(
                    logged.name, logged.encoding, logged.pipe, detail, registers, core.core.kind
                )
            except ValueError as error:
                raise FileError(f"{logged.file}:{logged.line}: {error}; is the dump truncated?") from None
            if plan.operands or dump_decoding.affects_others(logged.name):
                self._keep_text(logged)
            if plan.broken:
                self.broken[len(self._values)] = plan.broken
            places = (len(self.operands), self._access_count, len(plan.accesses))
            self._values.append(
                (op, self._site(logged), index, block, *places, *(plan.fields[name] for name in _PLANNED))
            )
            self.operands += plan.operands
            self._footprints.append(plan.accesses.tobytes())
            self._access_count += len(plan.accesses)
        self.executed += executed

    def finish(self) -> tuple[Array, Array]:
        rows = np.zeros(len(self._values), ROW)
        for name, column in zip((*_FIELDS, *_PLANNED), np.array(self._values).T, strict=True):
            rows[name] = column
        return rows, np.frombuffer(b"".join(self._footprints), ACCESS).copy()

    def log_lines(self) -> Array:
        """For each row, its own line. Files are numbered as in `lines`."""
        numbers = {file: number for number, file in enumerate(self.lines)}
        return np.array([(numbers[item.logged.file], item.logged.line) for item in self.executed], LOG_LINE)

    def _keep_text(self, logged: Logged) -> None:
        self.lines[logged.file][logged.line] = f"{logged.pc:#x} {logged.name} {logged.detail}"

    def _site(self, logged: Logged) -> int:
        """An address is one site for all cores, so that findings and cycles are folded by it."""
        site = self._site_numbers.setdefault((logged.pc, logged.name), len(self.sites))
        if site == len(self.sites) or logged.file not in self.lines:
            self._keep_text(logged)
        if site == len(self.sites):
            self.sites.append(Site((Frame(logged.file, logged.line, hex(logged.pc), False),)))
        return site

    def _decode_anew(
        self, name: str, encoding: int, pipe: int, detail: str, registers: tuple[int, ...], core_kind: str
    ) -> tuple[int, planning.Plan, tuple[int, ...]]:
        """The op, its plan, and the registers after it."""
        decoded = dump_decoding.decode(name, encoding, detail, registers)
        if decoded is None and name in dump_decoding.FLAGS_AND_BARRIERS:
            raise ValueError(f"{name} lacks its pipes or its flag")
        plan = decoded and planning.plan(self.machine, *decoded, registers)
        if decoded is None or plan is None or (plan.broken and plan.broken.fatal) or not self._fits(plan, core_kind):
            harmless = dump_decoding.touches_no_memory(name, pipe)
            op = Op(name, (), NO_MEMORY if harmless else UNDECODED)
            return self.ops.setdefault(op, len(self.ops)), _plain(pipe), registers
        if plan.fields["kind"] == Kind.STATE:
            registers = tuple(decoded.values.get(key, value) for key, value in zip(REGISTERS, registers, strict=True))
        return self.ops.setdefault(decoded.form.op, len(self.ops)), plan, registers

    def _fits(self, plan: planning.Plan, core_kind: str) -> bool:
        """The simulator ran the instruction, so a footprint outside its memory means that it was misread."""
        spaces: list[Any] = plan.accesses["space"].tolist()
        sizes = [
            _GLOBAL_BYTES if space == GLOBAL_SPACE else self.machine.memories[space].size_bytes for space in spaces
        ]
        starts = plan.accesses["address"]
        inside = (starts >= 0) & (starts < sizes) & (ends(plan.accesses) <= sizes)
        return bool(inside.all()) and all(self.machine.has_memory(core_kind, space) for space in spaces)


@lru_cache
def _plain(pipe: int) -> planning.Plan:
    return planning.Plan((), np.zeros(0, ACCESS), {**dict.fromkeys(_PLANNED, 0), "pipe": pipe}, None)
