"""Stands in for `simpler.worker.Worker` on one chip. Each run of a scene is one task graph."""

import ctypes
import subprocess
from collections import Counter
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import Error, NotModelledError
from davsim.hosts.python.session import Session
from davsim.hosts.simpler.requests import Requests
from davsim.hosts.simpler.scene import RUNTIME, Scene
from davsim.hosts.simpler.task_interface import CallConfig, HostTensor, TaskArgs, TensorArgType
from davsim.hosts.tasks.channel import Channel, ending
from davsim.sim.engine.memory import Allocation
from davsim.sim.tasks.graph import TaskGraph
from davsim.traces.findings import Finding

_CHIP_LEVEL = 2
_TENSOR_UNIT_BYTES = 1024
"""simpler stages a call's tensors on multiples of this."""


class Worker:
    def __init__(self, session: Session, level: int, platform: str = "a2a3", runtime: str = RUNTIME, **_: Any) -> None:
        self._session = session
        with session.calling("Worker"):
            if level != _CHIP_LEVEL:
                raise NotModelledError(f"simpler's level {level} is not modelled; davsim is one chip, which is level 2")
            if not platform.startswith("a2a3") or runtime != RUNTIME:
                raise NotModelledError(f"simpler's {runtime} on {platform} is not modelled; only {RUNTIME} on a2a3 is")

    def init(self) -> None:
        """There is no driver to start."""

    def close(self) -> None:
        """Nothing outlasts a run."""

    def register(self, scene: Scene) -> Scene:
        return scene

    def make_tensor_arg(self, tensor: Any, shapes: tuple[int, ...], dtype: int) -> HostTensor:
        return HostTensor(tensor, shapes, dtype)

    def run(self, scene: Scene, args: TaskArgs, config: CallConfig | None = None) -> None:
        with self._session.calling(scene.name):
            graph = TaskGraph(self._session.device, scene.name, drains=False)
            names = args.names or [f"tensor {number}" for number in range(len(args.tensors))]
            copies = [_staged(graph, name, *entry) for name, entry in zip(names, args.tensors, strict=True)]
            cores = Counter(core.kind for core in self._session.machine.cores)
            window = int(np.max((config or CallConfig()).runtime_env.ring_task_window))
            words = [cores["cube"], cores["vector"], window, len(copies)]
            for (tensor, _), copy in zip(args.tensors, copies, strict=True):
                words += [copy.address, tensor.data_type, len(tensor.shape), *tensor.shape]
            _orchestrate(graph, scene, [*words, len(args.scalars), *args.scalars])
            for (tensor, tag), copy in zip(args.tensors, copies, strict=True):
                if tag != TensorArgType.INPUT:
                    _bytes_of(tensor)[:] = copy.data
            if result := graph.result():
                self._session.report(result)
        if graph.has_stopped:
            raise RuntimeError(f"{scene.name} did not finish")


def _bytes_of(given: HostTensor) -> Array:
    size_bytes = given.tensor.numel() * given.tensor.element_size()
    return np.ctypeslib.as_array((ctypes.c_uint8 * size_bytes).from_address(given.tensor.data_ptr()))


def _staged(graph: TaskGraph, name: str, tensor: HostTensor, tag: TensorArgType) -> Allocation:
    """simpler copies no output to the device, and no input back."""
    copy = graph.memory.add_tensor(name, _bytes_of(tensor), is_output=tag == TensorArgType.OUTPUT_EXISTING)
    copy.padding_bytes = -len(copy.data) % _TENSOR_UNIT_BYTES
    if tag == TensorArgType.INPUT:
        del graph.memory.results[copy]
    return copy


def _orchestrate(graph: TaskGraph, scene: Scene, words: list[int]) -> None:
    channel, requests = Channel(graph), Requests(graph, scene)
    command = [str(scene.executable), scene.entry, scene.configuration, *map(str, [*channel.connection, *words])]
    with subprocess.Popen(command, pass_fds=channel.descriptors) as process:
        channel.serve(requests.handlers)
    if not requests.has_started:
        raise Error(f"{scene.source}: the orchestration {ending(process.returncode)} before it began")
    if not (requests.has_ended or graph.has_stopped):
        where = " after this line" if requests.last_line else f" in {scene.source.name}"
        message = f"the orchestration {ending(process.returncode)}{where}"
        graph.report(Finding("crash", "error", message, requests.last_line), stops=True)
