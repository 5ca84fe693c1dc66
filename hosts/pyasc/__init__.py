"""davsim as the compiler, the device and the host library of pyasc."""

import importlib.metadata
from typing import Any

from davsim.base.errors import Error
from davsim.base.files import PathLike
from davsim.isa.targets import load_machine
from davsim.sim.options import options_from, takes_options
from davsim.sim.result import Result

_RELEASE = "1.1."
"""The back end replaces parts of pyasc that are not public."""


@takes_options()
def use_pyasc(chip: PathLike | None = None, **options: Any) -> list[Result]:
    """From now on pyasc's kernels run on davsim. Returns a list that gains the `Result` of each launch.

    Without a `chip`, the one given to pyasc's `set_platform` is modelled. The options hold for every
    launch. Findings are also printed to standard error.

    >>> launches = davsim.use_pyasc("910B3")
    >>> add[8](x, y, z, x.size)
    >>> launches[-1].ok
    True
    """
    options_from(options)
    if chip is not None:
        load_machine(chip)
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
