"""A kernel ready to launch: which function it is, which cores run it, and its module for each."""

from contextlib import suppress
from dataclasses import dataclass

from davsim.frontend.diagnostics import errors_in, explain
from davsim.frontend.ir.prepare import KernelInfo
from davsim.frontend.module import Module, compile_unit
from davsim.frontend.unit import ENTRY_VARIABLE, Source, preprocess
from davsim.isa.davinci import hardware
from davsim.isa.davinci.table import form_named
from davsim.isa.errors import ArgumentError, CompileError, FileError, NotModelledError, suggest
from davsim.isa.files import read_text
from davsim.isa.machine import Machine

LAYOUTS = {
    "unified": ("unified",),
    "vector": ("vector",),
    "cube": ("cube",),
    "mix": ("cube", "vector", "vector"),
}
"""The cores that run one block."""


@dataclass(frozen=True)
class Part:
    """A kernel as built for one kind of core."""

    module: Module
    kernel: KernelInfo


@dataclass(frozen=True)
class Program:
    core: str
    layout: tuple[str, ...]
    parts: dict[str, Part]
    sources: dict[str, str]

    @property
    def main(self) -> Part:
        return self.parts[self.layout[-1]]


def build_program(source: Source, machine: Machine, entry: str | None, core: str | None) -> Program:
    if core is not None and core not in LAYOUTS:
        raise ArgumentError(f"core={core!r}: {suggest(str(core), ('vector', 'cube', 'mix'))}")
    if machine.revision == hardware.Revision.C100:
        core = "unified"
    elif core == "unified":
        raise ArgumentError(f"{machine.name} has separate cube and vector cores; use vector, cube or mix")
    parts = {kind: _part(source, kind, entry) for kind in dict.fromkeys(LAYOUTS[core or "vector"])}
    if core is None:
        core = _detect_core(source, entry, parts)
    return assemble(core, LAYOUTS[core], parts, machine)


def assemble(core: str, layout: tuple[str, ...], parts: dict[str, Part], machine: Machine) -> Program:
    parts = {kind: parts[kind] for kind in layout}
    for part in parts.values():
        _refuse_other_chips(part, machine)
    return Program(
        core, layout, parts, {file: text for part in parts.values() for file, text in _sources(part).items()}
    )


def _sources(part: Part) -> dict[str, str]:
    sources = {}
    for file in part.module.user_files:
        with suppress(FileError):  # A #line directive can name a file that is not here.
            sources[file] = read_text(file)
    return sources


def build_module(source: Source, kind: str, *, signatures: bool = True) -> Module:
    """With address spaces if the code allows; see the prelude."""
    unit = preprocess(source, kind)
    try:
        return compile_unit(unit, signatures=signatures)
    except CompileError as error:
        errors = [error]
    if unit.address_spaces and unit.language == "cce":
        try:
            return compile_unit(preprocess(source, kind, address_spaces=False), signatures=signatures)
        except CompileError as error:
            errors.append(error)
    raise explain(min(errors, key=lambda error: len(errors_in(str(error)))))


def _part(source: Source, kind: str, entry: str | None) -> Part:
    module = build_module(source, kind)
    kernels = [kernel for kernel in module.kernels if ENTRY_VARIABLE in kernel.annotations] or module.kernels
    names = [kernel.name for kernel in kernels]
    if not kernels:
        raise CompileError(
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
    return Part(module, kernels[0])


def needed_cores(part: Part) -> set[str]:
    """The kinds of core that alone can run some of its instructions, and `mix` if it signals between cores."""
    needs = set()
    for form in map(form_named, part.module.forms(part.kernel)):
        spaces = {info.space for info in form.op.operands}
        needs |= {"mix"} if form.op.cost == "cross_core" or form.op.name == "set_ffts_base_addr" else set()
        needs |= {"vector"} if spaces & set(hardware.MISSING_SPACES["cube"]) else set()
        needs |= {"cube"} if spaces & set(hardware.MISSING_SPACES["vector"]) else set()
    return needs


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


def _detect_core(source: Source, entry: str | None, parts: dict[str, Part]) -> str:
    """Adds the cube's part to `parts` if it has to be built."""
    tests_core = any("__DAV_" in text or "ASCEND_IS_" in text for text in _sources(parts["vector"]).values())
    if not tests_core and needed_cores(parts["vector"]) == {"vector"}:
        return "vector"
    try:
        parts["cube"] = _part(source, "cube", entry)
    except CompileError:
        if "cube" in needed_cores(parts["vector"]):
            raise
        return "vector"
    return core_for(parts["vector"], parts["cube"])


def _refuse_other_chips(part: Part, machine: Machine) -> None:
    lines = {}
    for symbol, site in part.module.forms(part.kernel).items():
        instruction = form_named(symbol).instruction
        if instruction.revisions is not None and machine.revision not in instruction.revisions:
            frame = min(part.module.code.sites[site].frames, key=lambda frame: frame.library)
            other = "910A" if hardware.Revision.C100 in instruction.revisions else "910B3"
            lines[instruction.name] = (
                f"{frame.file}:{frame.line}: {machine.name} has no {instruction.name}; choose a chip such as {other}"
            )
    if lines:
        raise NotModelledError("\n".join(lines.values()))
