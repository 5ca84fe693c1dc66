"""The clang and the linker inside the `ziglang` package. Kernels need nothing of the host's own toolchain."""

import errno
import importlib.util
import os
import platform
import signal
import subprocess
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from davsim.base.errors import CompileError, Error, FileError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_GLIBC_MINOR = 28
_LIBCXX_SETTINGS = {
    "ABI_VERSION": 1,
    "ABI_NAMESPACE": "__1",
    "HARDENING_MODE": "_LIBCPP_HARDENING_MODE_NONE",
    "ASSERTION_SEMANTIC_DEFAULT": "_LIBCPP_ASSERTION_SEMANTIC_IGNORE",
    "DISABLE_VISIBILITY_ANNOTATIONS": 1,
    "PSTL_BACKEND_SERIAL": 1,
    "HAS_MUSL_LIBC": 0,
    "HAS_VENDOR_AVAILABILITY_ANNOTATIONS": 0,
    **{f"HAS_{name}": 1 for name in ("THREADS", "MONOTONIC_CLOCK", "TERMINAL", "FILESYSTEM", "RANDOM_DEVICE")},
    **{f"HAS_{name}": 1 for name in ("LOCALIZATION", "UNICODE", "WIDE_CHARACTERS", "TIME_ZONE_DATABASE")},
}


@cache
def root() -> Path:
    spec = importlib.util.find_spec("ziglang")
    if spec is None or spec.origin is None:
        raise Error("the ziglang package, which holds the compiler, is missing; reinstall davsim")
    return Path(spec.origin).parent


@cache
def target() -> str:
    if platform.system() != "Linux" or platform.machine() not in ("x86_64", "aarch64"):
        raise Error(f"davsim runs on Linux on x86-64 or aarch64, not on {platform.system()} on {platform.machine()}")
    return f"{platform.machine()}-unknown-linux-gnu"


def identity() -> tuple[str, int]:
    """Changes when the compiler does."""
    return target(), (root() / "zig").stat().st_size


def system_flags(*, cxx: bool) -> list[str]:
    """The bundled C and C++ headers, in place of the host's."""
    family = "x86" if target().startswith("x86") else "aarch64"
    libc = (f"{family}-linux-gnu", "generic-glibc", f"{family}-linux-any", "any-linux-any")
    folders = ["libcxx/include", "libcxxabi/include"] if cxx else []
    folders += ["include", *(f"libc/include/{name}" for name in libc)]
    return [
        "-nostdinc",
        f"-D__GLIBC_MINOR__={_GLIBC_MINOR}",
        *(f"-isystem{root() / 'lib' / folder}" for folder in folders),
        *(f"-D_LIBCPP_{name}={value}" for name, value in _LIBCXX_SETTINGS.items() if cxx),
    ]


def installed_library_flags() -> list[str]:
    """The host's headers, for what the bundled ones lack."""
    folders = ("/usr/local/include", f"/usr/include/{platform.machine()}-linux-gnu", "/usr/include")
    return [f"-idirafter{folder}" for folder in folders]


def run(
    tool: str, arguments: Sequence[str | Path], text: str = "", environment: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Source may be in any encoding, so text passes through as bytes do."""
    command, data = [root() / "zig", tool, *arguments], text.encode(errors="surrogateescape")
    try:
        done = subprocess.run(command, input=data, capture_output=True, check=False, env=environment)
    except OSError as error:
        raise Error(f"{command[0]}: cannot run the compiler: {error.strerror}") from None
    if done.returncode:
        raise _failure(tool, done.returncode, os.fsdecode(done.stderr).strip())
    return done


def _failure(tool: str, status: int, output: str) -> Error:
    """Only a CompileError blames the source. Callers answer one by trying another way, or by leaving a file out."""
    causes = [cause for cause in map(os.strerror, _NO_ROOM) if cause in output]
    if status == -signal.SIGXFSZ:
        causes.append("a file is past the size limit of this process (ulimit -f)")
    if causes:
        return FileError(f"the compiler cannot write: {causes[0]}; make room, or set DAVSIM_CACHE_DIR")
    if -status in (signal.SIGKILL, signal.SIGTERM, signal.SIGXCPU):
        return Error(f"the compiler was stopped ({signal.strsignal(-status)}); is memory or processor time short?")
    ending = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"ended with status {status}"
    return CompileError(output or f"{tool} {ending}")


def clang(arguments: Sequence[str | Path], text: str = "") -> str:
    """Runs clang with `text` as its standard input, and returns its standard output."""
    quiet = ("-w", "-fno-caret-diagnostics", "-fno-color-diagnostics", "-fno-crash-diagnostics")
    done = run("clang", [f"--target={target()}", "-fPIC", *quiet, *arguments], text)
    return done.stdout.decode(errors="surrogateescape")


def link(objects: Sequence[Path], library: Path) -> None:
    """All data goes in one writable segment that is complete once loaded, so that it can be copied for each core."""
    run("ld.lld", ["-shared", "-znow", "-znorelro", "-znoexecstack", "-Bsymbolic", *objects, "-o", library])
