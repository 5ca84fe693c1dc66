"""Starts the session of a Python program, and gives each framework its device when the program imports it."""

import importlib
import sys
from functools import partial
from pathlib import Path
from types import ModuleType

import wrapt

from davsim.base.errors import Error
from davsim.hosts.python.session import Session
from davsim.hosts.simpler.checkout import CheckoutFinder
from davsim.isa.model.machine import Machine
from davsim.sim.options import Options

_FRAMEWORKS = {
    "torch": "davsim.hosts.pytorch.install",
    "triton": "davsim.hosts.triton",
    "asc": "davsim.hosts.pyasc",
    "tvm": "davsim.hosts.tvm.install",
    "pypto": "davsim.hosts.pypto",
    "simpler": "davsim.hosts.simpler.install",
    "tilelang": "davsim.hosts.tilelang",
}
"""By the module that a program imports, ours that has `install(session)`."""
_STAND_INS = Path(__file__).parent.parent / "pytorch" / "site"
"""Holds our `torch_npu`."""

_session: Session | None = None


def start(machine: Machine, options: Options) -> Session:
    """A second call changes the chip and the options of the same session."""
    global _session
    if _session is not None:
        _session.configure(machine, options)
        return _session
    if "torch_npu" in sys.modules:
        raise Error("torch_npu is already imported, and torch has room for one such device; start davsim before it")
    _session = Session(machine, options)
    sys.path.insert(0, str(_STAND_INS))
    sys.meta_path.append(CheckoutFinder())
    for name, module in _FRAMEWORKS.items():
        wrapt.register_post_import_hook(partial(_install, module, _session), name)
    return _session


def _install(module: str, session: Session, _imported: ModuleType) -> None:
    try:
        importlib.import_module(module).install(session)
    except Error as error:
        session.fail(error)
        raise


def current_session() -> Session | None:
    return _session


def advice_for(error: BaseException) -> str | None:
    """If an import failed for want of an extra, or of something that davsim does not provide."""
    name = (error.name or "") if isinstance(error, ImportError) else ""
    if name == "torch":
        return "PyTorch is not installed; install its CPU build, and then run: pip install 'davsim[torch]'"
    if name.partition(".")[0] in ("torch_npu", "torchair"):
        return f"{error}; davsim provides only the part of torch_npu that docs/pytorch.md lists"
    return None
