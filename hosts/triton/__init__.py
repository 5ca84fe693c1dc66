"""davsim as the device of Triton-Ascend."""

import importlib.metadata
from contextlib import suppress

from davsim.base.errors import Error
from davsim.hosts.python.session import Session
from davsim.languages.triton.package import INSTALL

_VERSION = "3.2.0"
"""The driver replaces parts of it that are not public, so only the tested release."""


def install(session: Session) -> None:
    """torch imports whatever Triton it finds, so one that davsim cannot use is refused only when it needs a device."""
    from davsim.hosts.triton import refusal

    if cause := _why_unusable():
        refusal.install(session, Error(cause))
        return
    from davsim.hosts.triton import benchmarks, compiler, driver, later_names

    compiler.install()
    later_names.install()
    driver.install(session)
    benchmarks.install(session)


def _why_unusable() -> str | None:
    versions = {}
    for name in ("triton", "triton-ascend"):
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    if "triton-ascend" not in versions or "triton" in versions:
        return (
            "stock Triton is installed, and it cannot share an environment with Triton-Ascend, which has the same "
            f"module name; run: pip uninstall triton triton-ascend. Then {INSTALL}"
        )
    if (version := versions["triton-ascend"]) != _VERSION:
        return f"davsim is tested only with triton-ascend {_VERSION}, and {version} is installed; {INSTALL}"
    return None
