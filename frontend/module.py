"""A unit, or LLVM IR from another compiler, compiled to a shared library, with what the IR pass learnt about it."""

import pickle
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from davsim.base.errors import CompileError, Error
from davsim.base.fingerprint import digest
from davsim.base.progress import announce
from davsim.frontend import codegen, dialect
from davsim.frontend.c_types import CType
from davsim.frontend.clang.cache import built, code_digest
from davsim.frontend.ir import lone_cores
from davsim.frontend.ir.announcements import SourceVariable, with_variables_announced
from davsim.frontend.ir.debug_info import DebugInfo
from davsim.frontend.ir.gm_variables import GmVariable, marked_symbols, move_to_gm
from davsim.frontend.ir.instrument import Instrumented, instrument
from davsim.frontend.ir.prepare import KernelInfo, prepare
from davsim.frontend.language import BuildRules, rules_digest
from davsim.frontend.source.library import is_library
from davsim.frontend.source.syntax import GM_NOTE
from davsim.frontend.source.unit import Unit
from davsim.frontend.structs import is_plain
from davsim.isa.model.instruction import SYMBOL_PREFIX
from davsim.isa.model.machine import Machine
from davsim.isa.model.target import Target

_MATHEMATICS = re.compile(
    r"(?:l?l?abs|(?:sqrt|cbrt|exp2?|expm1|log|log2|log10|log1p|pow|a?(?:sin|cos|tan)h?|atan2|erfc?|fmod|ldexp|floor|ceil"
    r"|trunc|l?l?round|l?l?rint|nearbyint|fabs|fmin|fmax|hypot)f?)"
)
UNDEFINED = "which has no definition"
_LIBRARY, _FACTS = "module.so", "module.pickle"


@dataclass(frozen=True)
class Module:
    library: Path
    kernels: tuple[KernelInfo, ...]
    code: Instrumented
    language: BuildRules
    user_files: tuple[str, ...]
    structs: tuple[CType, ...]
    """The user's own that hold only numbers. A kernel may read one through a byte pointer."""
    gm_variables: tuple[GmVariable, ...] = ()
    checks_plain_pointers: bool = False
    """Every pointer into UB says so, which makes a plain pointer near zero a null pointer."""
    marks: tuple[str, ...] = ()
    """For `KernelFacts.marks`."""
    variables: tuple[SourceVariable, ...] = ()
    """Those that a module from `with_variables` announces."""
    unit: Unit | None = field(default=None, repr=False, compare=False)
    """What it was built from, if that is C++."""

    def callees(self, kernel: KernelInfo) -> dict[str, int]:
        """Every function and intrinsic that a kernel can reach, with a site that calls it."""
        found: dict[str, int] = {}
        pending = [kernel.symbol]
        while pending:
            fresh = {name: site for name, site in self.code.calls.get(pending.pop(), {}).items() if name not in found}
            found |= fresh
            pending += fresh
        return found

    def forms(self, kernel: KernelInfo) -> dict[str, int]:
        called = self.callees(kernel).items()
        return {name.removeprefix(SYMBOL_PREFIX): site for name, site in called if name.startswith(SYMBOL_PREFIX)}


def compile_unit(unit: Unit, *, lone_type: str = "") -> Module:
    """Raises clang's own message.

    With `lone_type`, a kernel type that has no cross-core flags, each use of one is reported as it runs."""
    key = digest(unit.text, unit.address_spaces, lone_type)
    return replace(_cached(key, unit.language, lambda library: _build_unit(unit, lone_type, library)), unit=unit)


def with_variables(module: Module) -> Module:
    """The same code for a debugger, with the user's variables in memory. It is not fit for timing."""
    unit = module.unit
    assert unit

    def build(library: Path) -> Module:
        announce(f"compiling {unit.source.path.name} with its variables")
        text = codegen.to_ir(unit)
        debug, in_gm = DebugInfo(text, is_library), marked_symbols(text) if GM_NOTE in unit.text else []
        text, variables = with_variables_announced(dialect.without_device_marks(text), debug)
        text, _ = move_to_gm(prepare(text, debug)[0], in_gm, unit.source.path.name)
        code = _link(codegen.optimise(text), unit.language, unit.source.machine.target, library)
        return replace(module, library=library, code=code, variables=variables, unit=None)

    return _cached(digest(unit.text, unit.address_spaces, "with variables"), unit.language, build)


def compile_ir(key: str, write: Callable[[], str], language: BuildRules, target: Target[Machine]) -> Module:
    """For a language that is not C++. `write` gives LLVM IR with debug lines, unless the cache has this `key`.

    The IR marks its kernels, calls the intrinsics and numbers the address spaces as that of a CCE C file does.
    """

    def build(library: Path) -> Module:
        text = write()
        prepared, kernels = prepare(text, DebugInfo(text, is_library))
        code = _link(codegen.optimise(prepared), language, target, library)
        user_files = {frame.file for site in code.sites for frame in site.frames if not frame.library}
        return Module(library, tuple(kernels), code, language, tuple(sorted(user_files)), structs=())

    return _cached(digest(key, target.name), language, build)


def _cached(key: str, language: BuildRules, build: Callable[[Path], Module]) -> Module:
    """`build` takes the path of the library to write."""

    def fill(folder: Path) -> None:
        facts = vars(build(folder / _LIBRARY)) | {"library": None, "language": None}
        (folder / _FACTS).write_bytes(pickle.dumps(facts))

    folder = built("modules", digest(key, language.name, rules_digest(), code_digest("frontend/**/*.py")), fill)
    facts = pickle.loads((folder / _FACTS).read_bytes())
    return Module(**facts | {"library": folder / _LIBRARY, "language": language})


def _build_unit(unit: Unit, lone_type: str, library: Path) -> Module:
    announce(f"compiling {unit.source.path.name}")
    text, target = codegen.to_ir(unit), unit.source.machine.target
    checks_plain_pointers = unit.address_spaces and not re.search(
        r"addrspacecast \(?ptr addrspace\(2\) .* to ptr[,)]", text
    )
    debug = DebugInfo(text, is_library)
    structs = tuple(filter(is_plain, debug.user_structs()))
    as_written = dialect.DeviceFunctions(text, debug, unit.text)
    in_gm = marked_symbols(text) if GM_NOTE in unit.text else []
    marks = tuple(re.findall(r"^define [^@\n]*@(_Z\d+davsim_\w+)", text, re.MULTILINE))
    text, kernels = prepare(dialect.without_device_marks(text), debug)
    text, variables = move_to_gm(text, in_gm, unit.source.path.name)
    text = codegen.optimise(text)
    if kernels and "!DILocation(" not in text:  # Checks and automatic synchronisation go by them.
        raise Error(f"{unit.source.path}: internal error: the optimiser dropped the source lines; please report it")
    dialect.check(as_written, text, unit.language)
    if lone_type:
        text = lone_cores.with_flags_reported(text, lone_type, target)
    code = _link(text, unit.language, target, library)
    user_files = tuple(sorted(file for file in unit.files if file.startswith("/") and not is_library(file)))
    return Module(
        library, tuple(kernels), code, unit.language, user_files, structs, variables, checks_plain_pointers, marks
    )


def _link(optimised: str, language: BuildRules, target: Target[Machine], library: Path) -> Instrumented:
    text, code = instrument(optimised, DebugInfo(optimised, is_library), language, target)
    _refuse_undefined(code)
    codegen.to_library(text, library)
    return code


def unmangled(symbol: str) -> str:
    """A C++ function's name with its scopes, as far as its first template arguments."""
    start = re.match(r"_Z(NK?)?", symbol)
    rest, parts = symbol[start.end() :] if start else "", list[str]()
    while start and (length := re.match(r"\d+", rest)) and (start[1] or not parts):
        end = length.end() + int(length[0])
        parts.append(rest[length.end() : end])
        rest = rest[end:]
    return "::".join(parts) or symbol


def _refuse_undefined(code: Instrumented) -> None:
    """The host's C library would follow a kernel's pointers unguarded, so only its arithmetic may be called."""
    called = {name: site for calls in code.calls.values() for name, site in calls.items() if name not in code.calls}
    lines = [
        f"{frame.file}:{frame.line}:1: error: device code calls '{unmangled(name)}', {UNDEFINED}"
        for name, site in called.items()
        if not name.startswith((SYMBOL_PREFIX, "davsim_")) and not _MATHEMATICS.fullmatch(name)
        for frame in sorted(code.sites[site].frames, key=lambda frame: frame.library)[:1]
    ]
    if lines:
        raise CompileError("\n".join(lines))
