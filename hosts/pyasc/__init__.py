"""davsim as the compiler, the device and the host library of pyasc."""

import importlib.metadata
import inspect
from typing import Any

from davsim.base.errors import ArgumentError, Error, suggest
from davsim.base.files import PathLike
from davsim.hosts.kernels.kernel import Kernel
from davsim.isa.davinci.common.chip import load_chip
from davsim.sim.result import Result

_RELEASE = "1.1."
"""The back end replaces parts of pyasc that are not public."""


def use_pyasc(chip: PathLike | None = None, **options: Any) -> list[Result]:
    """From now on pyasc's kernels run on davsim. Returns a list that gains the `Result` of each launch.

    Without a `chip`, the one given to pyasc's `set_platform` is modelled. `options` are keywords of `Kernel.run`, for
    every launch. Findings are also printed to standard error.

    >>> launches = davsim.use_pyasc("910B3")
    >>> add[8](x, y, z, x.size)
    >>> launches[-1].ok
    True
    """
    known = [name for name in inspect.signature(Kernel.run).parameters if name not in ("self", "args", "block_dim")]
    known = [name for name in known if not name.startswith("tiling")]
    for name in options.keys() - known:
        raise ArgumentError(f"use_pyasc has no option {name!r}; {suggest(name, known)}")
    if chip is not None:
        load_chip(chip)
    try:
        version = importlib.metadata.version("pyasc")
    except importlib.metadata.PackageNotFoundError:
        raise Error(
            "pyasc is not installed; run: pip install 'davsim[pyasc]'. Its wheels need Python 3.11 or 3.12, "
            "and a glibc newer than 2.28"
        ) from None
    if not version.startswith(_RELEASE):
        raise Error(f"davsim works with pyasc {_RELEASE}x, not {version}; run: pip install 'davsim[pyasc]'")

    from davsim.hosts.pyasc.backend import Backend

    backend = Backend(chip, options)
    backend.install()
    return backend.results
