"""Sends every way of running a PyPTO function to davsim, whichever run mode the program asks for."""

import os
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, NoReturn

import pypto

from davsim.base.errors import ArgumentError, NotModelledError
from davsim.hosts.pypto import tools
from davsim.hosts.pypto.batches import Batches
from davsim.hosts.pypto.simulation import simulate
from davsim.hosts.pypto.tensors import Tensors
from davsim.hosts.python.session import Session
from davsim.hosts.tasks.leaves import Leaf
from davsim.languages.pto.checkout import PtoHeaders
from davsim.sim.tasks.graph import TaskGraph

_PTO_VARIABLE = "PTO_TILE_LIB_CODE_PATH"
_ON_A_DEVICE = ("LaunchKernel", "LaunchKernelTorch", "DeviceRunOnceDataFromHost", "OperatorDeviceRunOnceDataFromDevice")
_CHIP_NAME = "rtGetSocVersion"
_SIM = 1


def _choose_platform(session: Session) -> None:
    """PyPTO asks once for the chip's name. With none it takes its own figures for A2 and A3, and needs no driver."""
    usual = session.handlers[_CHIP_NAME]
    session.handlers[_CHIP_NAME] = (lambda _runtime: 1, 0)
    try:
        pypto.pypto_impl.GetNPUArch()
    finally:
        session.handlers[_CHIP_NAME] = usual


class Backend:
    def __init__(self, session: Session, needed: str) -> None:
        """`needed` says which of PTO's commits fits this release."""
        self._session, self._needed = session, needed
        self._function, self._names = "", list[str]()
        """Of the function that was compiled last, and its parameters."""
        self._leaves: dict[Hashable, Leaf] = {}

    def install(self) -> None:
        _choose_platform(self._session)
        entry, runtime = pypto.frontend.parser.entry, pypto.runtime
        pypto.function = self._compiling(pypto.function)
        for module in (pypto, pypto.cost_model, entry):
            module._cost_model_run_once_data_from_host = lambda inputs, outputs: self._run([*inputs, *outputs])
        for module in (pypto, runtime):
            module._device_run_once_data_from_host = lambda *tensors: self._run(tensors)
        for name in _ON_A_DEVICE:
            setattr(pypto.pypto_impl, name, self._refusal(name))
        for owner, method in (
            (entry.JitCallableWrapper, "__call__"),
            (runtime._JIT, "__call__"),
            (runtime._JIT, "init_run_mode"),
        ):
            setattr(owner, method, self._simulated(getattr(owner, method)))

    def _headers(self) -> PtoHeaders:
        root = os.environ.get(_PTO_VARIABLE)
        return PtoHeaders(Path(root) if root else None, _PTO_VARIABLE, self._needed)

    def _require_headers(self) -> None:
        """Without them, PyPTO would end the process."""
        with self._session.calling("pypto"):
            self._headers().include_folder()

    def _simulated(self, method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def call(function: Any, *arguments: Any, **keywords: Any) -> Any:
            if method.__name__ == "__call__":  # PyPTO's parser would wrap the error in one of its own.
                self._require_headers()
                # After an operation that it has refused, PyPTO would give that one's line to all later ones.
                while pypto._utils._source_location_depth > 0:
                    pypto._utils.clear_source_location()
            function._runtime_options = {**function._runtime_options, "run_mode": _SIM}
            function._run_mode = _SIM
            return method(function, *arguments, **keywords)

        return call

    def _compiling(self, original: Callable[..., Any]) -> Callable[..., Any]:
        @contextmanager
        @wraps(original)
        def function(name: str, *arguments: Any) -> Iterator[Any]:
            self._require_headers()
            self._function = name
            self._names = [argument.name for argument in arguments if isinstance(argument, pypto.Tensor)]
            pypto.set_runtime_options(run_mode=_SIM)
            with tools.toolkit(), original(name, *arguments) as recorder:
                yield recorder

        return function

    def _refusal(self, name: str) -> Callable[..., NoReturn]:
        def refuse(*_: Any) -> NoReturn:
            with self._session.calling(name):
                raise NotModelledError(
                    f"pypto_impl.{name} is not modelled; call a function that pypto.frontend.jit made"
                )

        return refuse

    def _run(self, tensors: Sequence[Any]) -> None:
        session = self._session
        with session.calling(self._function):
            if pypto.get_host_options().get("compile_stage"):
                session.runtime.notes.append(
                    f"{self._function} was not run, since compile_stage ends PyPTO's work early"
                )
                return
            if len(tensors) != len(self._names) or any(getattr(item, "ori_shape", None) is None for item in tensors):
                raise ArgumentError(f"{self._function} takes {len(self._names)} tensors, each made by pypto.from_torch")
            graph = TaskGraph(session.device, self._function)
            copies = Tensors(session, graph, tensors, [name or f"tensor {n}" for n, name in enumerate(self._names)])
            folder = Path(pypto.pypto_impl.LogTopFolder()).absolute()
            batches = Batches(graph, session.machine, self._headers(), folder, copies.addresses, self._leaves)
            simulate(graph, batches, tensors, copies.addresses)
            copies.copy_back()
            if result := graph.result():
                session.report(result)
            else:
                session.runtime.notes.append(f"{self._function} has no task for these arguments, and changed no tensor")
