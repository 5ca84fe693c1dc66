"""davsim as the compiler, the device and the host library of pyasc."""

import importlib.metadata
import sys
from typing import Any

from davsim.base.errors import Error
from davsim.base.files import PathLike
from davsim.frontend.program import Program
from davsim.hosts.kernels.kernel import launch_with_arrays
from davsim.hosts.python.session import Session
from davsim.hosts.python.values import launch_with_values
from davsim.isa.model.machine import Machine
from davsim.isa.targets import load_machine
from davsim.sim.device import Device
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
    machine, results = None if chip is None else load_machine(chip), list[Result]()
    _require_release()

    from davsim.hosts.pyasc.backend import Backend

    def run(machine: Machine, program: Program, values: list[Any], block_dim: int) -> None:
        results.append(launch_with_arrays(Device(machine, options_from(options)), program, values, block_dim))
        for finding in results[-1].findings:
            print(finding, file=sys.stderr)

    Backend(lambda: machine, run).install()
    return results


def install(session: Session) -> None:
    _require_release()

    from davsim.hosts.pyasc.backend import Backend

    def run(_machine: Machine, program: Program, values: list[Any], block_dim: int) -> None:
        launch_with_values(session, program, values, block_dim)

    Backend(lambda: session.machine, run).install()


def _require_release() -> None:
    try:
        version = importlib.metadata.version("pyasc")
    except importlib.metadata.PackageNotFoundError:
        raise Error(
            "pyasc is not installed; run: pip install 'davsim[pyasc]'. Its wheels need Python 3.11 or 3.12, "
            "and a glibc newer than 2.28"
        ) from None
    if not version.startswith(_RELEASE):
        raise Error(f"davsim works with pyasc {_RELEASE}x, not {version}; run: pip install 'davsim[pyasc]'")
