"""The C++ library that host code is built against, and the link.

It is the host's own libstdc++ where that is installed, since the user's libraries were built for it. Otherwise it is
the bundled libc++.
"""

import os
import re
import shlex
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from davsim.base.errors import CompileError
from davsim.base.files import cache_folder
from davsim.base.progress import announce
from davsim.frontend.clang import toolchain

_MOST_SYMBOLS = 20


def _installed_flags() -> list[str]:
    return ["-resource-dir", str(toolchain.root() / "lib")]


@cache
def has_libstdcxx() -> bool:
    try:
        toolchain.clang(["-E", "-xc++", *_installed_flags(), "-"], "#include <bits/c++config.h>\n#include <stdio.h>")
    except CompileError:
        return False
    return True


def system_flags(*, cxx: bool) -> list[str]:
    if has_libstdcxx():
        return _installed_flags()
    return [*toolchain.system_flags(cxx=cxx), *toolchain.installed_library_flags()]


def link(inputs: Sequence[str | Path], executable: Path) -> None:
    arguments = [*inputs, "-lpthread", "-ldl", "-o", executable]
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
        raise _explain(str(error)) from None


def _explain(output: str) -> CompileError:
    missing = list(dict.fromkeys(re.findall(r"error: undefined symbol: (.*)", output)))
    if "main" in missing:
        return CompileError("no file defines main(); for a kernel alone, use `davsim run`")
    if not missing:
        lines = [re.sub(r"^\S+: error: ", "", line) for line in output.splitlines() if "error" in line]
        return CompileError("cannot link: " + "\n".join(lines or [output]))
    lines = [f"  {name}" for name in missing[:_MOST_SYMBOLS]]
    lines += [f"  and {len(missing) - _MOST_SYMBOLS} more"] * (len(missing) > _MOST_SYMBOLS)
    advice = "add the files or libraries (-l) that define"
    if not has_libstdcxx() and "std::__cxx11" in output:
        advice = "a library was built for libstdc++; install g++, or give the library's sources. Nothing defines"
    return CompileError("\n".join([f"cannot link; {advice}:", *lines]))
