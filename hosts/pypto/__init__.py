"""davsim as the cores of the vendor's PyPTO, through its simulation with values."""

import importlib.metadata
import logging
import os

from davsim.base.errors import Error
from davsim.hosts.python.session import Session

_PTO_COMMITS = {"0.1.2": "66228909", "0.1.3": "66228909"}
"""The releases whose simulation computes values, each with a commit of pto-isa that fits it."""
_NO_VALUES = "has no simulation that computes values, so its outputs would stay unchanged"
_REFUSALS = {
    "0.1.0": _NO_VALUES,
    "0.1.1": "has a simulation that hangs unless each of its threads gets a processor of its own",
    "0.2.0": _NO_VALUES,
}


def install(session: Session) -> None:
    version = importlib.metadata.version("pypto")
    if version not in _PTO_COMMITS:
        cause = _REFUSALS.get(version, "has not been tested, and davsim stands in for a private part of it")
        raise Error(
            f"pypto {version} {cause}; davsim works with {' and '.join(_PTO_COMMITS)}. Run: pip install 'davsim[pypto]'"
        )
    if os.environ.get("ASCEND_HOME_PATH"):
        raise Error("pypto was imported with ASCEND_HOME_PATH set, and so uses the vendor's toolkit; unset it")
    for library in ("filelock", "h5py", "numba"):  # Importing PyPTO turns on the debug log of every library.
        logging.getLogger(library).setLevel(logging.WARNING)

    from davsim.hosts.pypto.backend import Backend

    session.has_kernels = True
    Backend(session, f"pypto {version} needs commit {_PTO_COMMITS[version]}").install()
