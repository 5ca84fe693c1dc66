"""Runs PyPTO's own control flow and scheduler for one call, in a forked process.

PyPTO calls its model from another thread while it holds the interpreter's lock, and ends the process on some errors.
"""

import ctypes
import json
import os
import signal
import sys
import tempfile
import traceback
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import pypto

from davsim.base.errors import Error
from davsim.base.files import read_text
from davsim.hosts.pypto import tools
from davsim.hosts.pypto.batches import Batches
from davsim.hosts.tasks.channel import Channel, Handler, ending
from davsim.sim.tasks.graph import TaskGraph

_LAST_LINES = 12
_LIBRARIES = Path(pypto.__file__).parent / "lib"
_SETTINGS_VARIABLE = "TILEFWK_CONFIG_PATH"


def simulate(graph: TaskGraph, batches: Batches, tensors: Sequence[Any], addresses: Sequence[int]) -> None:
    """Of the function that was compiled last."""
    channel, model = Channel(graph), tools.model_library(_LIBRARIES / "include")
    with tempfile.TemporaryFile() as log, warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # The child needs none of the other threads.
        sys.stdout.flush()
        sys.stderr.flush()
        with tools.toolkit():
            child = os.fork()
            if child == 0:
                _in_child(channel, model, log.fileno(), tensors, addresses)
        try:
            handlers = batches.handlers
            channel.serve(handlers | {"run": _while_stopped(child, handlers["run"])})
        finally:
            os.kill(child, signal.SIGKILL)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if not (batches.has_ended or graph.has_stopped):
            log.seek(0)
            said = log.read().decode(errors="replace").splitlines()[-_LAST_LINES:]
            when = "before its last task" if batches.has_started else "before it gave davsim any task"
            raise Error("\n  ".join([f"PyPTO's simulation {ending(status)} {when}; no output was computed", *said]))


def _while_stopped(child: int, handler: Handler) -> Handler:
    """PyPTO's other threads would spin meanwhile."""

    def handle(*fields: str) -> int | None:
        os.kill(child, signal.SIGSTOP)
        try:
            return handler(*fields)
        finally:
            os.kill(child, signal.SIGCONT)

    return handle


def _turn_off_estimate() -> None:
    """PyPTO's own estimate of cycles comes first, and fails on operations that it does not know, such as `floor`.

    In mode 1 it steps through nothing, and given a file that is absent it reads no function. These settings come only
    from PyPTO's file of them, so it is made to read that again.
    """
    settings = json.loads(read_text(os.environ.get(_SETTINGS_VARIABLE) or _LIBRARIES / "configs/tile_fwk_config.json"))
    settings["global"]["simulation"]["args"] += ["-m", "1", "-f", f"{os.devnull}/none"]
    library = ctypes.CDLL(str(_LIBRARIES / "libtile_fwk_interface.so"))
    manager = library._ZN3npu8tile_fwk13ConfigManager8InstanceEv
    manager.restype = ctypes.c_void_p
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(settings, file)
        file.flush()
        os.environ[_SETTINGS_VARIABLE] = file.name
        library._ZN3npu8tile_fwk13ConfigManager10InitializeEv(ctypes.c_void_p(manager()))


def _in_child(channel: Channel, model: Path, log: int, tensors: Sequence[Any], addresses: Sequence[int]) -> NoReturn:
    try:
        os.setpgid(0, 0)  # A stopped process can bring a hangup on its whole group.
        for stream in (1, 2):
            os.dup2(log, stream)
        if not ctypes.CDLL(str(model)).davsim_connect(*map(ctypes.c_int64, channel.connection)):
            raise OSError("cannot map the graph's memory")
        pypto.set_runtime_options(run_mode=int(pypto.RunMode.SIM))
        _turn_off_estimate()
        data = [
            pypto.pypto_impl.DeviceTensorData(tensor.dtype, address, list(tensor.ori_shape))
            for tensor, address in zip(tensors, addresses, strict=True)
        ]
        os.write(2, os.fsencode(pypto.pypto_impl.CostModelRunOnceDataFromHost(data, [])))
    except BaseException:
        os.write(2, os.fsencode(traceback.format_exc(limit=0)))
    os._exit(1)
