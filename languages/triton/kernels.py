"""A kernel that can be launched, from the last module that the vendor's open compiler writes for it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

from davsim.base.errors import CompileError, NotModelledError
from davsim.base.fingerprint import digest
from davsim.base.progress import announce
from davsim.frontend.c_types import CType, Member
from davsim.frontend.clang.cache import code_digest
from davsim.frontend.module import compile_ir
from davsim.frontend.program import Part, Program, assemble
from davsim.isa.model.machine import Machine
from davsim.languages.triton import package
from davsim.languages.triton.language import LANGUAGE, LOCKS, WORKSPACE
from davsim.languages.triton.linking import Linker
from davsim.languages.triton.writer import SPACES

_ENTRY = re.compile(r"^  func\.func @(\w+)\(.*hacc\.entry.*hivm\.func_core_type<(AIC|AIV)>", re.MULTILINE)
_NOT_INLINED = "is too large to inline all of its library, so its scalar time is overstated"
_KINDS = {"AIC": "cube", "AIV": "vector"}
POINTER = CType("pointer", "pointer", 8, CType("void", "bytes", 0))
_INDEX = CType("int32", "i", 4)
_BEFORE = {"ffts_base": CType("uint64", "u", 8), LOCKS: POINTER, WORKSPACE: POINTER}
_AFTER = {"grid_x": _INDEX, "grid_y": _INDEX, "grid_z": _INDEX}


@dataclass(frozen=True)
class TritonKernel:
    program: Program
    """Its parameters are the cross-core flags' base, the locks, the workspace, the user's, and the grid's sizes."""
    workspace_bytes: int
    """For each block."""
    locks: int
    """Of 8 bytes each."""
    lock_value: int
    """What each starts as."""

    @property
    def notes(self) -> tuple[str, ...]:
        """For each launch."""
        has_calls = any(len(part.module.code.calls) > 1 for part in self.program.parts.values())
        return (f"{self.program.main.kernel.name} {_NOT_INLINED}",) if has_calls else ()


def build_kernel(module: str, name: str, parameters: Mapping[str, CType], machine: Machine) -> TritonKernel:
    """`parameters` are those of the user's that are no constants."""
    entries = {_KINDS[kind]: symbol for symbol, kind in _ENTRY.findall(module)}
    if not entries:
        raise CompileError(f"the compiler's module for {name} has no kernel")
    core = "mix" if len(entries) > 1 else next(iter(entries))
    if core not in machine.target.layouts:
        raise NotModelledError(f"Triton-Ascend has no code for the {machine.name}")
    members = tuple(Member(name, 0, ctype) for group in (_BEFORE, parameters, _AFTER) for name, ctype in group.items())

    @cache
    def lowered() -> str:
        announce(f"compiling {name}")
        return package.lowered(re.sub(r"#hivm\.address_space<(\w+)>", lambda found: str(SPACES[found[1]]), module))

    def part(kind: str) -> Part:
        key = digest(module, name, kind, package.VERSION, code_digest("languages/triton/*.py", "isa/**/*.py"))
        built = compile_ir(
            key, lambda: Linker(lowered(), kind, machine.target).module(entries[kind], name), LANGUAGE, machine.target
        )
        return Part(built, replace(built.kernels[0], parameters=members), machine.target)

    program = assemble(core, machine.target.layouts[core], {kind: part(kind) for kind in entries}, machine)
    figures = ("workspace_shape", "sync_block_lock_num", "sync_block_lock_init")
    return TritonKernel(program, *(_host_figure(module, figure) for figure in figures))


def _host_figure(module: str, figure: str) -> int:
    """The compiler tells the launcher each in a function that returns a constant. It is 0 if there is none."""
    function = re.search(rf"^  func\.func @\w+_infer_{figure}_function\(.*\n((?:    .*\n)*)", module, re.MULTILINE)
    if function is None:
        return 0
    constant = re.fullmatch(r"    (%\S+) = arith\.constant (-?\d+) .*\n    return \1 .*\n", function[1])
    if constant is None:
        raise NotModelledError(f"a {figure} that the compiler computes at each launch is not modelled")
    return int(constant[2])
