"""What an executor holds: the steps of one call of an operator, and the temporary tensors between them."""

import math
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

import numpy as np

from davsim.base.errors import NotModelledError
from davsim.hosts.acl.misuse import Code
from davsim.hosts.acl.runtime import Runtime
from davsim.hosts.acl.streams import Stream
from davsim.hosts.op_api.views import Storage, View
from davsim.hosts.projects.definition import numpy_type, type_text
from davsim.isa.model.records import WRITE
from davsim.sim.dependencies.footprint import Rows


def element_type(runtime: Runtime, number: int) -> np.dtype[Any]:
    try:
        return numpy_type(number, "")
    except NotModelledError:
        raise runtime.not_modelled(f"the type {type_text(number)}") from None


class Run:
    """One run of a plan. Each temporary has an allocation of its own, so that an overrun of it shows."""

    def __init__(self, plan: "Plan", workspace: int | None, stream: Stream, cleanup: ExitStack) -> None:
        self.runtime, self.stream = plan.runtime, stream
        self._plan, self._workspace, self._cleanup = plan, workspace, cleanup
        self._temporaries: dict[Storage, int] = {}

    def _allocated(self, name: str, size_bytes: int) -> int:
        block = self.runtime.memory.allocate(max(size_bytes, 1), on_device=True, name=name)
        self._cleanup.callback(self.runtime.memory.free, block)
        self._cleanup.callback(self.runtime.unwritten.forget, block)
        return block.address

    def placed(self, name: str, data: bytes) -> int:
        """The address of a copy on the device."""
        address = self._allocated(name, len(data))
        self.runtime.memory.store(address, data)
        return address

    def address(self, view: View, name: str) -> int:
        """Of its first element. `name` is what findings call it."""
        storage = view.storage
        if view.host is not None:
            return self.placed(name, view.host) + view.start_bytes
        if storage.is_temporary and storage not in self._temporaries:
            self._temporaries[storage] = self._allocated(name, self._plan.storage_bytes[storage])
        base = self._temporaries.get(storage, storage.address)
        address = base and base + view.start_bytes
        self.runtime.memory.view(address, min(view.extent_bytes, 1), name)  # It may have been freed since the check.
        return address

    def workspace(self) -> int:
        if self._workspace is None:
            size_bytes = self._plan.kernel_bytes
            self._workspace = self._allocated("workspace", size_bytes) if size_bytes else 0
        return self._workspace


class Plan:
    def __init__(self, runtime: Runtime, operator: str = "") -> None:
        """`operator` is given if a generated function makes the plan."""
        self.runtime, self.operator = runtime, operator
        self.kernel_bytes = 0
        """The largest workspace that one of its kernels needs."""
        self.reported_bytes = 0
        """The size of the workspace, as the first call gives it."""
        self.storage_bytes: dict[Storage, int] = {}
        self._steps: list[Callable[[Run], None]] = []

    def check(self, views: Iterable[tuple[str, View]]) -> None:
        """That the caller's tensors lie in their allocations. Each comes with its name."""
        for name, view in views:
            if any(stride < 0 for stride, _ in view.axes):
                raise self.runtime.not_modelled(f"a negative stride ({name})")
            if view.host is None and not view.storage.is_temporary:
                address = view.storage.address and view.storage.address + view.start_bytes
                self.runtime.memory.view_before_padding(address, view.extent_bytes, name)

    def add(self, step: Callable[[Run], None], views: Iterable[View]) -> None:
        """`views` are what the step uses."""
        for view in views:
            end = view.start_bytes + max(view.extent_bytes, view.bytes_of(math.prod(view.stored_shape)))
            self.storage_bytes[view.storage] = max(self.storage_bytes.get(view.storage, 0), end)
        self._steps.append(step)

    @property
    def workspace_bytes(self) -> int:
        """On a device, the temporaries are in the workspace too."""
        return self.kernel_bytes + sum(size for storage, size in self.storage_bytes.items() if storage.is_temporary)

    def submit(self, workspace: int | None, size_bytes: int, stream: int) -> None:
        """With no `workspace`, one is allocated."""
        runtime = self.runtime
        if workspace is not None and 0 <= size_bytes < self.workspace_bytes:
            what = f"is given a workspace of {size_bytes:,} B, and needs {self.workspace_bytes:,} B"
            raise runtime.misuse.refuse("out-of-bounds", what, code=Code.ACLNN_INVALID)
        runtime.captures.submit(runtime.contexts.own_stream(stream), lambda on: self._run(workspace, on))

    def _run(self, workspace: int | None, stream: Stream) -> None:
        if workspace is not None:
            self.runtime.memory.view(workspace, self.workspace_bytes, "the workspace")
            if temporary_bytes := self.workspace_bytes - self.kernel_bytes:
                self.runtime.races.check_call(stream, (WRITE, Rows(workspace + self.kernel_bytes, temporary_bytes)))
        with ExitStack() as cleanup:
            run = Run(self, workspace, stream, cleanup)
            for step in self._steps:
                step(run)
