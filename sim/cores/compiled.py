"""Runs a compiled kernel: each core has a scalar program, which hands the engine its instructions."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError, Error, NotModelledError
from davsim.base.jit import entry_point
from davsim.frontend import native, traps
from davsim.frontend.ir.instrument import StaticSite
from davsim.frontend.ir.unset.variables import Variable
from davsim.frontend.program import Part, Program
from davsim.isa.model.calls import Status
from davsim.isa.model.columns import rows_of
from davsim.isa.model.instruction import Form
from davsim.isa.model.machine import Machine
from davsim.isa.model.records import AUTOMATIC, Op
from davsim.isa.model.sites import Site, SiteTrait
from davsim.sim import services
from davsim.sim.cores import deadlock, explain, lone_cores, printing
from davsim.sim.cores.execution import Execution, Position
from davsim.sim.cores.scheduler import Hooks, Runner, Scheduler
from davsim.sim.engine import issue, unset_operands
from davsim.sim.engine.code import Adapter
from davsim.sim.engine.engine import ONE_AT_A_TIME, Engine
from davsim.sim.engine.hardware import Hardware
from davsim.sim.language import Language
from davsim.sim.options import Options
from davsim.sim.services import Remark, Request, Service
from davsim.traces.recording import LaunchRecord, Recording

TaskArguments = Callable[[int, int], Sequence[bytes]]
"""Those of one core of a task, by its block and its place in the block's layout."""

MOST_BLOCKS = 65535
_AS_A_TASK = {"block": 0, "blocks": 1, "subblock": 0}
"""A runtime that hands out tasks does not set the registers that number blocks."""
_COMMON_SERVICES: Mapping[str, Service] = {
    "assertion": printing.assertion,
    "core_number": services.core_number,
    "cross_core_flag": lone_cores.CrossCoreFlag(),
    "not_modelled": services.not_modelled,
    "note": services.note,
    "printf": printing.printf,
}


def check_block_dim(block_dim: object) -> None:
    if isinstance(block_dim, bool) or not isinstance(block_dim, int | np.integer) or not 1 <= block_dim <= MOST_BLOCKS:
        raise ArgumentError(f"block_dim must be a whole number from 1 to {MOST_BLOCKS}, not {block_dim!r}")


def _notes_on(recording: Recording, forms: dict[Op, Form]) -> tuple[str, ...]:
    """Of the instructions that ran."""
    noted = rows_of(recording, lambda op: bool(forms[op].instruction.note))
    ops = (recording.ops[op] for op in np.unique(recording.rows["op"][noted]))
    return tuple(dict.fromkeys(forms[op].instruction.note for op in ops))


def _language_of(part: Part) -> Language:
    language = part.module.language
    if not isinstance(language, Language):
        raise Error(
            f"the language {language.name!r} has only build rules; derive it from {Language.__module__}.Language"
        )
    return language


def _service(language: Language, name: str) -> Service:
    found = language.services.get(name) or _COMMON_SERVICES.get(name)
    if found is None:
        raise NotModelledError(f"the service {name!r} of the language {language.name}")
    return found


class _Numbering:
    """One numbering of sites, variables and forms over the program's modules."""

    def __init__(self, program: Program) -> None:
        symbols = sorted({symbol for part in program.parts.values() for symbol in part.module.forms(part.kernel)})
        target = program.main.target
        numbers = {symbol: len(target.pointer_forms) + i for i, symbol in enumerate(symbols)}
        self.forms = [*target.pointer_forms, *map(target.form, symbols)]
        self.sites: list[StaticSite] = []
        self.languages: list[Language] = []
        """By site."""
        self.variables: list[Variable] = []
        self.bases: dict[str, dict[str, int]] = {}
        self.site_forms: dict[str, Array] = {}
        for kind, part in program.parts.items():
            sites = part.module.code.sites
            self.bases[kind] = {"site_base": len(self.sites), "variable_base": len(self.variables)}
            self.site_forms[kind] = np.array([numbers.get(site.form, 0) for site in sites], np.int32)
            self.sites += sites
            self.languages += [_language_of(part)] * len(sites)
            self.variables += part.module.code.unset.variables


def _slots(machine: Machine, layout: Sequence[str], block_dim: int) -> list[tuple[int, ...]]:
    """The groups of cores that each run one block at a time.

    A mixed block takes a cube core and the vector cores beside it, whether or not it uses them all.
    """
    by_kind = {kind: [i for i, core in enumerate(machine.cores) if core.kind == kind] for kind in layout}
    count = min(len(cores) // layout.count(kind) for kind, cores in by_kind.items())
    if count == 0:
        raise ArgumentError(f"{machine.name} has too few cores for a block of {' + '.join(layout)}")
    return [
        tuple(
            by_kind[kind][slot * (len(by_kind[kind]) // count) + layout[:i].count(kind)]
            for i, kind in enumerate(layout)
        )
        for slot in range(min(count, block_dim))
    ]


class CompiledRun:
    def __init__(
        self,
        hardware: Hardware,
        program: Program,
        arguments: Sequence[bytes] | TaskArguments,
        block_dim: int,
        options: Options,
        adapt: Adapter | None = None,
    ) -> None:
        """`arguments` holds the bytes of each of the kernel's parameters. `adapt` changes what instructions compute."""
        self.program, self.arguments, self.block_dim, self.limits = program, arguments, block_dim, options.limits
        self.numbering = numbering = _Numbering(program)
        slots = _slots(hardware.machine, program.layout, block_dim)
        tracks = options.check or not options.values
        with ONE_AT_A_TIME:
            engine = Engine(hardware, numbering.forms, self.limits, computes=options.values, tracks=tracks, adapt=adapt)
        engine.origins = replace(engine.origins, variables=numbering.variables if options.check else None)
        self.engine, self.control = engine, native.new_control(program.main.target)
        self.known_sites = [Site((program.main.kernel.frame,))]
        self.remarks: list[Remark] = []
        self.notes: list[str] = []
        self.services: Mapping[str, Service] = {}
        """The caller's own, which come before the language's."""
        self.reached = {
            kind: np.zeros(len(part.module.code.block_lines), np.uint8) for kind, part in program.parts.items()
        }
        self.control.issue, self.control.engine = entry_point(issue.issue), engine.address
        engine.set(call=native.address_of(self.control))
        if any("loop" in site.feeds for site in numbering.sites):
            self.wait_sites = np.array(["loop" in site.feeds or site.is_returned for site in numbering.sites])
            engine.set(wait_sites=self.wait_sites.ctypes.data)
        engine.set(follow=entry_point(unset_operands.follow) if engine.state["track"] else 0)
        self.scheduler = Scheduler(engine, self.control, slots, block_dim, Hooks(self.start, self.finish, self.serve))
        self.turns = self.scheduler.run(self.limits.branches)

    def advance(self, *, pausing: bool) -> Position | Execution:
        self.control.pausing = pausing
        try:
            with ONE_AT_A_TIME, native.running(self.control):
                return self.position(next(self.turns))
        except StopIteration as end:
            outcome = end.value
        with closing(self):
            execution = self.conclude(outcome)
        # A launch that passed a limit is as large as one can be, and is neither checked nor timed.
        if not any(finding.kind == "limit" for finding in execution.recording.findings):
            self.run_passes(execution)
        return execution

    def run_passes(self, execution: Execution) -> None:
        """Those of the language. The origins of undefined bytes name rows, which inserted ones move."""
        recording = _language_of(self.program.main).finish(execution.recording, auto_sync=self.program.auto_sync)
        rows = self.engine.origins.table["row"]
        if len(recording.rows) > len(execution.recording.rows) and (rows >= 0).any():
            issued = np.flatnonzero(recording.rows["marks"] & AUTOMATIC == 0)
            execution.origins = self.engine.origins.with_rows(np.where(rows < 0, rows, issued[rows]))
        execution.recording = recording

    def close(self) -> None:
        with ONE_AT_A_TIME:
            self.turns.close()
            self.engine.close()
        native.release(self.control)

    def position(self, runner: Runner) -> Position:
        return Position(
            instruction=self.numbering.forms[self.control.form].instruction.name,
            site=self.sites()[self.control.place],
            core=self.engine.hardware.machine.cores[runner.core],
            block=runner.block,
            issued=int(self.engine.state["rows"]["count"]),
        )

    def conclude(self, outcome: str) -> Execution:
        engine, scheduler = self.engine, self.scheduler
        if outcome == "limit" and scheduler.current:
            message = f"stopped after {self.limits.branches:,} turns of scalar loops"
            fix = explain.raise_limit_advice("branches")
            self.remarks.append(Remark("limit", "error", message, scheduler.current.place, scheduler.current.core, fix))
        stuck_rows = deadlock.stuck_rows(engine) if outcome == "stuck" else []
        recording = self.record(complete=outcome == "finished")
        recording.findings = explain.execution_findings(recording, engine, self.remarks)
        if outcome == "stuck":
            spinning = [
                (runner.core, runner.place, runner.status is Status.POLLING)
                for runner in scheduler.waiting
                if runner.parked
            ]
            recording.findings += deadlock.findings(recording, stuck_rows, spinning)
        forms = {form.op: form for form in self.numbering.forms}
        recording.notes += (*_notes_on(recording, forms), *dict.fromkeys(self.notes))
        return Execution(recording, forms, self.coverage(), engine.origins)

    def start(self, runner: Runner) -> native.Task:
        layout, numbering = self.program.layout, self.numbering
        kind = layout[runner.part]
        geometry = {"block": runner.block, "blocks": self.block_dim}
        geometry |= {"subblock": layout[: runner.part].count(kind), "subblocks": layout.count(kind)}
        key, arguments = self.program.part_key(runner.part), self.arguments
        if callable(arguments):
            arguments, geometry = arguments(runner.block, runner.part), geometry | _AS_A_TASK
        return native.Task(
            self.program.parts[key], arguments, numbering.site_forms[key], geometry | numbering.bases[key]
        )

    def finish(self, runner: Runner, task: native.Task) -> None:
        self.reached[self.program.part_key(runner.part)] |= task.close()

    def serve(self, runner: Runner, task: native.Task, status: Status) -> bool:
        control = self.control
        try:
            if status is Status.TRAPPED:
                kind, message = traps.describe(traps.Trap(control.trap), control.details[0])
                self.remarks.append(Remark(kind, "error", message, control.place, runner.core))
                return False
            if status is Status.NEEDS_CODE:
                self.engine.compile_needed(control.form)
                return True
            request = Request(
                self.engine,
                task,
                runner.core,
                runner.block,
                control.place,
                tuple(control.details[1:]),
                self.remarks,
                self.notes,
                site=lambda: self.sites()[control.place],
                call_chains=lambda: [Site(static.frames) for static in self.numbering.sites],
            )
            language = _language_of(self.program.parts[self.program.part_key(runner.part)])
            name = request.text(control.details[0])
            control.result = (self.services.get(name) or _service(language, name))(request)
            return not request.stop
        except NotModelledError as error:
            what = str(error)
            if status is Status.NEEDS_CODE:
                what = f"{self.numbering.forms[control.form].instruction.name} with {error}"
            raise explain.not_modelled_at(self.sites()[control.place], what) from None

    def sites(self) -> list[Site]:
        """By place, as far as the cores have come."""
        sites = self.known_sites
        for caller, number in native.places(self.control, len(sites)):
            static, outer = self.numbering.sites[number], sites[caller]
            feeds, traits = set(static.feeds), set(static.traits)
            if static.is_returned and "loop" in outer.feeds:
                feeds.add("loop")
            if SiteTrait.OUTLINED in outer.traits:
                traits.add(SiteTrait.OUTLINED)
            frames = (*static.frames, *outer.frames) if caller else static.frames
            sites.append(self.numbering.languages[number].describe(Site(frames, frozenset(feeds), frozenset(traits))))
        return sites

    def record(self, *, complete: bool) -> Recording:
        engine, program, language = self.engine, self.program, _language_of(self.program.main)
        entry = LaunchRecord(
            program.main.kernel.name, self.block_dim, program.core, complete, language.name, language.conventions
        )
        return engine.finish(tuple(self.sites()), program.sources, entry)

    def coverage(self) -> dict[str, dict[int, bool]]:
        files: dict[str, dict[int, bool]] = {}
        for kind, part in self.program.parts.items():
            for lines, reached in zip(part.module.code.block_lines, self.reached[kind].tolist(), strict=True):
                for file, line in lines:
                    files.setdefault(file, {})[line] = bool(reached) or files.get(file, {}).get(line, False)
        return files
