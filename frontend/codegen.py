"""clang's three steps from a preprocessed unit to a shared library, and the flags that keep a kernel's meaning."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from davsim.base.errors import CompileError
from davsim.frontend.clang import toolchain
from davsim.frontend.source import older_clang, precompiled
from davsim.frontend.source.unit import LANGUAGE_FLAGS, Unit
from davsim.frontend.traps import SANITIZERS

# Plain -O1 changes what a kernel does, since it assumes that the code is portable C++ for the host.
_SEMANTICS = (
    "-fno-delete-null-pointer-checks",  # UB starts at address 0.
    "-fno-strict-aliasing",
    "-fno-strict-overflow",
    "-fno-strict-float-cast-overflow",
    "-fno-finite-loops",
    "-fsigned-char",
    "-ftrivial-auto-var-init=zero",  # The same result on every run. ir/unset/variables.py marks these zeros unset.
    *("-Xclang", "-no-enable-noundef-analysis"),
    *("-ffp-contract=off", "-Xclang", "-ffloat16-excess-precision=none", "-Xclang", "-fbfloat16-excess-precision=none"),
    *(f"-fsanitize={SANITIZERS}", f"-fsanitize-trap={SANITIZERS}", "-fno-sanitize-merge", "-fno-sanitize-ignorelist"),
    "-fstack-clash-protection",
    *("-fno-math-errno", "-fno-threadsafe-statics", "-fno-c++-static-destructors", "-fignore-exceptions"),
)
_TO_IR = ("-O1", "-S", "-emit-llvm", "-o-", "-")
_FRONT = (
    "-xc++-cpp-output",
    "-fno-discard-value-names",
    "-fdebug-compilation-dir=/",
    "-Xclang",
    "-disable-llvm-passes",
)
_OPTIMISE = ("-xir", "-fno-unroll-loops", "-mllvm", "-disable-loop-idiom-all")


def to_ir(unit: Unit) -> str:
    """LLVM's text as the source gives it, with no optimisation yet. Unset members are named by its debug types."""
    if unit.source.shares_headers:
        with suppress(CompileError):  # What has to be mended may be inside the headers.
            return _to_ir(unit)
    return _to_ir(replace(unit, source=replace(unit.source, shares_headers=False)))


def _to_ir(unit: Unit) -> str:
    flags = [*_FRONT, *LANGUAGE_FLAGS, *_SEMANTICS]
    headers, text = precompiled.split(unit, [*flags, "-O1"])
    arguments = [*flags, *headers, "-g", *_TO_IR]
    while True:
        try:
            return toolchain.clang(arguments, text)
        except CompileError as error:
            mended = older_clang.with_specialisations_ordered(text, str(error))
            mended = older_clang.with_members_deferred(mended, str(error))
            if mended == text:
                raise
            text = mended


def optimise(text: str) -> str:
    return toolchain.clang([*_OPTIMISE, *_TO_IR], text)


def to_library(text: str, library: Path) -> None:
    code = library.with_suffix(".o")
    # Unoptimised code keeps every live value on the stack, which is how a core that spins is recognised.
    toolchain.clang(["-xir", "-O0", "-c", "-o", code, "-"], text)
    toolchain.link([code], library)
    code.unlink()
