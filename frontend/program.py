"""A kernel ready to launch: which function it is, which cores run it, and its module for each."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from davsim.base.errors import ArgumentError, CompileError, FileError, NotModelledError, suggest
from davsim.base.files import read_bytes, read_text
from davsim.frontend.dialect import DialectError
from davsim.frontend.ir.prepare import KernelInfo
from davsim.frontend.language import BuildRules, KernelFacts, installed, likely_language
from davsim.frontend.module import Module, compile_unit
from davsim.frontend.source import syntax
from davsim.frontend.source.architectures import refuse_guarded_kernels, refuse_other_architectures
from davsim.frontend.source.diagnostics import POINTER_MISMATCH, errors_in, explain, only_in_launches
from davsim.frontend.source.unit import ENTRY_VARIABLE, Source, Unit, preprocess
from davsim.isa.model.instruction import Form, Trait
from davsim.isa.model.machine import Machine
from davsim.isa.model.target import Layout, Target
from davsim.isa.targets import declared_form, owner_of

_BY_RATIO = {"0:1": ("vector",), "1:0": ("cube",), "1:1": ("cube", "vector"), "1:2": ("cube", "vector", "vector")}
_CORES_NOTE = "davsim.cores="


class NoKernelError(CompileError):
    """The file compiles, but instantiates no kernel."""


@dataclass(frozen=True)
class Part:
    """A kernel as built for one kind of core."""

    module: Module
    kernel: KernelInfo
    target: Target[Machine]

    @property
    def forms(self) -> list[Form]:
        """Those that it can reach."""
        return [declared_form(self.target, symbol) for symbol in self.module.forms(self.kernel)]


@dataclass(frozen=True)
class Program:
    core: str
    layout: tuple[str, ...]
    parts: dict[str, Part]
    """By kind of core. Where two cores of a kind run different code, the second's is under `part_key`."""
    sources: dict[str, str]
    auto_sync: bool = True
    """Whether it was built with the compiler's automatic synchronisation, if its language has any."""

    def with_auto_sync(self, setting: bool | None) -> "Program":
        """None changes nothing."""
        return self if setting is None else replace(self, auto_sync=bool(setting))

    @property
    def main(self) -> Part:
        return self.parts[self.layout[-1]]

    def part_key(self, place: int) -> str:
        """The key of `parts` for this place in the layout."""
        own = f"{self.layout[place]} {place}"
        return own if own in self.parts else self.layout[place]


class DeviceCode:
    """The kernels of one file. It is built for a kind of core only when a kernel needs that."""

    def __init__(self, source: Source, machine: Machine, core: str | None) -> None:
        """`core` overrides what the kernels declare."""
        self._core, self._layouts = machine.target.layout_name(core), machine.target.layouts
        self.source, self._machine = replace(source, machine=machine), machine
        refuse_other_architectures(self.source)
        self._modules: dict[str, Module] = {}
        self.expected_language: BuildRules | None = None
        """Spares a second preprocessing of a file whose own text does not show its language."""

    def with_source(self, source: Source) -> "DeviceCode":
        """The same file under other macros."""
        code = DeviceCode(source, self._machine, self._core)
        code.expected_language = self.expected_language
        return code

    def module(self, kind: str) -> Module:
        if kind not in self._modules:
            self._modules[kind] = build_module(self.source, kind, expected=self.expected_language)
            self.expected_language = self._modules[kind].language
        return self._modules[kind]

    def first_kind(self) -> str:
        """A kind of core for which the file has now been built: the likeliest, to spare a second build."""
        if self._modules:
            return next(iter(self._modules))
        kinds = list(self._layouts[self._core][-1:]) if self._core else ["vector", "cube"]
        text = read_text(self.source.path)
        if _has_words_of("cube", text) and not _has_words_of("vector", text):
            kinds.reverse()
        try:
            self.module(kinds[0])
        except CompileError as error:
            # Only code that asks which core it is for can compile for one and not for the other.
            if len(kinds) == 1 or not _tests_for("any", text) or isinstance(error, DialectError):
                raise
            try:
                self.module(kinds[1])
            except CompileError:
                raise error from None
        return next(iter(self._modules))

    def program(self, choose: Callable[[Module], KernelInfo]) -> Program:
        @cache
        def part(kind: str) -> Part:
            return Part(self.module(kind), choose(self.module(kind)), self._machine.target)

        @cache
        def facts(kind: str) -> KernelFacts:
            own = part(kind)
            text = "\n".join(_sources(own).values())
            callees, marks = own.module.callees(own.kernel), own.module.marks
            return KernelFacts(own.kernel.annotations, callees, marks, self.source.defines, text, pipes)

        def pipes(kind: str) -> set[str]:
            return {self._machine.pipes[form.instruction.pipe] for form in part(kind).forms}

        first = self.first_kind()
        language = part(first).module.language
        declared = declared_layout(part(first)) or language.declared_layout(facts(first))
        if self._core:
            layout = declared if self._core == "mix" and declared and len(declared) > 1 else self._layouts[self._core]
        else:
            layout = declared or self._layouts[language.likely_cores(facts(first)) or _detect_core(first, part)]
        core = "mix" if len(layout) > 1 else layout[0]
        parts = {kind: part(kind) for kind in layout}
        lone_type = ""
        if core in parts:
            lone_type = self.source.lone_type or parts[core].module.language.lone_type(facts(core))
        if lone_type and any(Trait.CROSS_CORE in form.instruction.traits for form in parts[core].forms):
            module = build_module(self.source, core, lone_type=lone_type)
            parts[core] = Part(module, choose(module), self._machine.target)
        return assemble(core, layout, parts, self._machine)


def build_program(source: Source, machine: Machine, entry: str | None, core: str | None) -> Program:
    code = DeviceCode(source, machine, core)
    return code.program(lambda module: _named_kernel(module, code.source, entry))


def declared_layout(part: Part) -> Layout | None:
    """From `__vector__`, `__cube__` or `__mix__`."""
    for note in sorted(part.kernel.annotations):
        if note.startswith(_CORES_NOTE):
            ratio, frame = note.removeprefix(_CORES_NOTE), part.kernel.frame
            if ratio not in _BY_RATIO:
                raise CompileError(
                    f"{frame.file}:{frame.line}: __mix__({ratio.replace(':', ', ')}) is not a ratio of cube cores to "
                    "vector cores; write (1, 2), (1, 1), (1, 0) or (0, 1)"
                )
            return _BY_RATIO[ratio]
    return None


def assemble(core: str, layout: tuple[str, ...], parts: dict[str, Part], machine: Machine) -> Program:
    parts = {kind: parts[kind] for kind in layout}
    for part in parts.values():
        _refuse_other_chips(part, machine)
    return Program(
        core, layout, parts, {file: text for part in parts.values() for file, text in _sources(part).items()}
    )


def combine(programs: Sequence[Program]) -> Program:
    """One block of several cores, each of which runs one of these programs for a single core."""
    if len(programs) == 1:
        return programs[0]
    parts: dict[str, Part] = {}
    for place, program in enumerate(programs):
        if parts.setdefault(program.core, program.main) is not program.main:
            parts[f"{program.core} {place}"] = program.main
    sources = {file: text for program in programs for file, text in program.sources.items()}
    return Program("mix", tuple(program.core for program in programs), parts, sources)


def _sources(part: Part) -> dict[str, str]:
    sources = {}
    for file in part.module.user_files:
        with suppress(FileError):  # A #line directive can name a file that is not here.
            sources[file] = read_text(file)
    return sources


def build_module(source: Source, kind: str, *, lone_type: str = "", expected: BuildRules | None = None) -> Module:
    """With address spaces if the code allows; see the prelude."""
    errors: list[CompileError] = []

    def attempt(unit: Unit) -> Module | None:
        try:
            return compile_unit(unit, lone_type=lone_type)
        except DialectError:
            raise
        except CompileError as error:
            errors.append(error)
            return None

    unit = preprocess(source, kind, language=likely_language(read_bytes(source.path), expected))
    module = attempt(unit)
    if module is None and unit.address_spaces and unit.language.address_spaces == "preferred":
        module = attempt(preprocess(source, kind, address_spaces=False))
    elif module is None and not unit.address_spaces and only_in_launches(errors[0]):
        if POINTER_MISMATCH.search(str(errors[0])):
            module = attempt(replace(unit, text=syntax.with_pointers_converted(unit.text)))
        module = module or attempt(_without_launches(unit, errors[0]))
    if module is None:
        fewest = min(errors, key=lambda error: len(errors_in(str(error))))
        raise explain(fewest, unit.language.other_obstacles(unit.text))
    return module


def _without_launches(unit: Unit, error: CompileError) -> Unit:
    """The vendor's build of an operator never checks host code, and kernel files carry launchers that are stale."""
    first = errors_in(str(error))[0][0]
    note = f"{first.file}:{first.line}: this launch does not compile, and was left out: {first.message}"
    text = syntax.with_run_note(syntax.without_launches(unit.text), syntax.KERNEL_NOTE, note, unit.language)
    return replace(unit, text=text)


def _named_kernel(module: Module, source: Source, entry: str | None) -> KernelInfo:
    kernels = [kernel for kernel in module.kernels if ENTRY_VARIABLE in kernel.annotations] or module.kernels
    names = [kernel.name for kernel in kernels]
    if not kernels:
        refuse_guarded_kernels(source)
        raise NoKernelError(
            f"{source.path}: no __global__ function; name a template kernel with its arguments in `entry`"
        )
    if entry is not None and not source.instantiate:
        short = entry.rpartition("::")[2]
        kernels = [kernel for kernel in kernels if short in (kernel.symbol, kernel.name.partition("<")[0])]
        if not kernels:
            raise ArgumentError(f"{source.path}: no kernel named {entry!r}; {suggest(entry, names)}")
    if len(kernels) > 1:
        raise ArgumentError(
            f"{source.path}: several kernels; choose the entry from {', '.join(k.name for k in kernels)}"
        )
    return kernels[0]


def needed_cores(part: Part) -> set[str]:
    """The kinds of core that alone can run some of its instructions, and `mix` if it signals between cores."""
    return {kind for form in part.forms for kind in part.target.kinds_needed(form)}


def core_for(vector: Part, cube: Part) -> str:
    """Judged by what each kind of core would do with the kernel."""
    on_vector, on_cube = needed_cores(vector), needed_cores(cube)
    if "mix" in on_vector | on_cube:
        # Vector cores may also signal among themselves, in code that a cube core could not run.
        if ("vector" in on_cube) != ("cube" in on_vector):
            return "vector" if "vector" in on_cube else "cube"
        return "mix"
    if "cube" not in on_cube:
        return "vector"
    return "mix" if "vector" in on_vector else "cube"


def _has_words_of(kind: str, text: str) -> bool:
    return any(re.search(item.core_words[kind], text) for item in installed() if kind in item.core_words)


def _tests_for(kind: str, text: str) -> bool:
    """Whether the code asks if it is being built for this kind of core, or with `any` for which kind."""
    return any(re.search(item.core_tests[kind], text) for item in installed() if kind in item.core_tests)


def _detect_core(first: str, part: Callable[[str], Part]) -> str:
    needs, text = needed_cores(part(first)), "".join(_sources(part(first)).values())
    if needs == {first} and not _tests_for("any", text):
        return first
    try:
        return core_for(part("vector"), part("cube"))
    except CompileError:
        # Code for one kind of core need not compile for the other, unless it has a part for that one.
        if needs - {first, "mix"} or _tests_for("cube" if first == "vector" else "vector", text):
            raise
        return first


def _refuse_other_chips(part: Part, machine: Machine) -> None:
    lines = {}
    for symbol, site in part.module.forms(part.kernel).items():
        owner, name = owner_of(machine.target, symbol), symbol.partition(".")[0]
        if owner is not machine.target:
            frame = min(part.module.code.sites[site].frames, key=lambda frame: frame.library)
            lines[name] = (
                f"{frame.file}:{frame.line}: {machine.name} has no {name}; choose a chip such as {owner.usual_chip}"
            )
    if lines:
        raise NotModelledError("\n".join(lines.values()))
