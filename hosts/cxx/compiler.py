"""The one way to build host code: preprocess a file, compile its text to a cached object, and link the objects.

A user's code is built against the host's own libstdc++ where that is installed, since the user's libraries were built
for it, and otherwise against the bundled libc++. davsim's own code takes the bundled headers and links no C++ library.
"""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from davsim.base.errors import CompileError
from davsim.base.files import cache_folder
from davsim.base.fingerprint import digest
from davsim.base.progress import announce
from davsim.frontend.clang import toolchain
from davsim.frontend.clang.cache import built, code_digest
from davsim.frontend.source import older_clang, precompiled
from davsim.frontend.source.diagnostics import explain
from davsim.frontend.source.unit import Source, expand
from davsim.hosts.cxx import dialect

_ALLOWED_BY_GCC = ("c++11-narrowing", "register", "reserved-user-defined-literal", "enum-enum-conversion")
_CXX = ("-std=gnu++17", *(f"-Wno-{warning}" for warning in _ALLOWED_BY_GCC))
_CODE = ("-fsigned-char", "-fno-strict-aliasing", "-ffp-contract=off", "-ferror-limit=0")
_TO_IR = ("-Xclang", "-disable-llvm-passes", "-fdebug-compilation-dir=/", "-S", "-emit-llvm", "-o-")
_INGREDIENTS = (
    "hosts/cxx/compiler.py",
    "hosts/cxx/dialect.py",
    "frontend/source/older_clang.py",
    "frontend/source/precompiled.py",
    "frontend/source/tokens.py",
)
_OBJECT = "host.o"
_MOST_SYMBOLS = 20

Item = TypeVar("Item")
Made = TypeVar("Made")


class IrPass(NamedTuple):
    """A change to a file's unoptimised IR."""

    run: Callable[[str, Path], str]
    """Takes the IR, and the object's folder, where it may leave files of its own. Returns the new IR."""
    ingredients: tuple[str, ...]
    """The files that hold its code, as for `code_digest`."""
    flags: tuple[str, ...] = ()
    """For compiling the new IR."""
    key: str = ""
    """Whatever else decides what it does."""
    level: str = "-O1"


class UndefinedSymbolsError(CompileError):
    def __init__(self, advice: str, symbols: Sequence[str]) -> None:
        self.advice, self.symbols = advice, symbols
        self.listed = list(symbols[:_MOST_SYMBOLS])
        if len(symbols) > _MOST_SYMBOLS:
            self.listed.append(f"and {len(symbols) - _MOST_SYMBOLS} more")
        super().__init__("\n  ".join([f"cannot link; {advice}:", *self.listed]))


def in_parallel(build: Callable[[Item], Made], items: Iterable[Item]) -> list[Made]:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(build, items))


def is_c(path: Path) -> bool:
    return path.suffix == ".c"


def _language(path: Path) -> list[str]:
    return ["-xc"] if is_c(path) else ["-xc++", *_CXX]


def _installed_flags() -> list[str]:
    return ["-resource-dir", str(toolchain.root() / "lib")]


@cache
def has_libstdcxx() -> bool:
    try:
        toolchain.clang(["-E", "-xc++", *_installed_flags(), "-"], "#include <bits/c++config.h>\n#include <stdio.h>")
    except CompileError:
        return False
    return True


def preprocess(source: Source, *flags: str) -> str:
    if has_libstdcxx():
        system_flags = _installed_flags()
    else:
        system_flags = [*toolchain.system_flags(cxx=not is_c(source.path)), *toolchain.installed_library_flags()]
    return expand(source, [*_language(source.path), *flags], system_flags)


def preprocess_own(path: Path, *flags: str, appended: str = "") -> str:
    """A file of davsim's own, followed by `appended`. It includes only headers that davsim ships, so this is cached."""
    text = path.read_text() + appended
    arguments = ["-E", "-P", *_language(path), *flags, *toolchain.system_flags(cxx=not is_c(path)), "-"]

    def build(folder: Path) -> None:
        (folder / "text").write_bytes(os.fsencode(toolchain.clang(arguments, text)))

    folder = built("host", digest(text, arguments, code_digest("frontend/include/**/*.h", "languages/**/*.h")), build)
    return os.fsdecode((folder / "text").read_bytes())


def compile_object(path: Path, text: str, *flags: str, precompile: bool = False, ir_pass: IrPass | None = None) -> Path:
    """`text` is the file at `path`, preprocessed. With `precompile`, the headers that `-include` named are parsed once
    for all files that start with them."""
    language = ["-xcpp-output"] if is_c(path) else ["-xc++-cpp-output", *_CXX]
    options = [*language, *_CODE, *([ir_pass.level] if ir_pass else []), *flags]

    def build(folder: Path) -> None:
        announce(f"compiling {path.name} for the host")
        headers, rest = precompiled.split_text(text, options) if precompile else ([], text)
        rest, to_object = dialect.with_true_lines(rest), ["-c", "-o", str(folder / _OBJECT)]
        if ir_pass is None:
            _compile([*options, *headers, *to_object], rest)
        else:
            module = ir_pass.run(_compile([*options, *headers, *_TO_IR], rest), folder)
            toolchain.clang(["-xir", ir_pass.level, *ir_pass.flags, *to_object, "-"], module)

    ingredients = code_digest(*_INGREDIENTS, *(ir_pass.ingredients if ir_pass else ()))
    return built("host", digest(text, options, ingredients, ir_pass.key if ir_pass else ""), build) / _OBJECT


def _compile(arguments: Sequence[str], text: str) -> str:
    try:
        return toolchain.clang([*arguments, "-"], text)
    except CompileError as error:
        mended = dialect.with_arrays_zeroed(text, str(error))
        if mended == text:
            mended = older_clang.with_specialisations_ordered(text, str(error))
        if mended == text:
            raise explain(error) from None
    return _compile(arguments, mended)


def link_own(object_file: Path, name: str) -> Path:
    """A cached shared library, from an object of davsim's own code."""
    key = digest(object_file.parent.name, name, code_digest("frontend/clang/toolchain.py"))
    return built("host", key, lambda folder: toolchain.link([object_file], folder / name)) / name


def link(inputs: Sequence[str | Path], output: Path) -> None:
    """`inputs` are objects, libraries and options, as for g++. `output` is a program, or with `-shared` a library."""
    arguments = [*inputs, "-lpthread", "-ldl", "-o", output]
    try:
        if has_libstdcxx():
            # The driver knows where this system keeps its start-up files, but would run the system's linker.
            plan = toolchain.run("clang", ["--driver-mode=g++", f"--target={toolchain.target()}", "-###", *arguments])
            toolchain.run("ld.lld", [*shlex.split(os.fsdecode(plan.stderr).splitlines()[-1])[1:], "--error-limit=0"])
        else:
            announce("linking (the first link builds the C++ library, which takes minutes)")
            folders = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), str(cache_folder("zig")))
            toolchain.run("c++", ["-w", *arguments], environment={**os.environ, **folders})
    except CompileError as error:
        raise _link_failure(str(error)) from None


def _link_failure(output: str) -> CompileError:
    missing = list(dict.fromkeys(re.findall(r"error: undefined symbol: (.*)", output)))
    if "main" in missing:
        return CompileError("no file defines main(); for a kernel alone, use `davsim run`")
    if not missing:
        lines = [re.sub(r"^\S+: error: ", "", line) for line in output.splitlines() if "error" in line]
        return CompileError("cannot link: " + "\n".join(lines or [output]))
    advice = "add the files or libraries (-l) that define"
    if not has_libstdcxx() and "std::__cxx11" in output:
        advice = "a library was built for libstdc++; install g++, or give the library's sources. Nothing defines"
    return UndefinedSymbolsError(advice, missing)
