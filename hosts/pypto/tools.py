"""Stand-ins for the parts of the vendor's toolkit that PyPTO's simulation looks for."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from davsim.base.fingerprint import digest
from davsim.frontend.clang import toolchain
from davsim.frontend.clang.cache import built
from davsim.hosts.cxx import compiler
from davsim.hosts.tasks import channel

COMMAND_SUFFIX = ".command"
_COMPILER = f'#!/bin/sh\nfor source; do :; done\nprintf "%s\\n" "$@" > "$source{COMMAND_SUFFIX}"\n'
"""Only notes its arguments beside the source, which is the last of them."""
_MODEL = "libtile_fwk_simulation_pv.so"


@contextmanager
def toolkit() -> Iterator[None]:
    """PyPTO writes the C++ of its leaves only where it finds a toolkit. It must not find one while it is imported."""

    def write(folder: Path) -> None:
        (folder / "bisheng").write_text(_COMPILER)
        (folder / "bisheng").chmod(0o755)

    folder = built("pypto", digest(_COMPILER), write)
    changes = {"ASCEND_HOME_PATH": str(folder), "PATH": f"{folder}{os.pathsep}{os.environ.get('PATH', os.defpath)}"}
    before = {name: os.environ.get(name) for name in changes}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


def model_library(wheel_include: Path) -> Path:
    path = Path(__file__).with_name("model.cpp")
    folders = (Path(channel.__file__).parent, wheel_include)
    flags = ["-E", "-P", "-xc++", *(f"-I{folder}" for folder in folders), *toolchain.system_flags(cxx=True)]
    code = compiler.compile_object(path, toolchain.clang([*flags, path]), "-O1", "-fno-rtti", "-fno-exceptions")

    def link(folder: Path) -> None:
        toolchain.run("ld.lld", ["-shared", "-znoexecstack", "-soname", _MODEL, code, "-o", folder / _MODEL])

    return built("pypto", code.parent.name, link) / _MODEL
