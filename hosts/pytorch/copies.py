"""`Tensor.copy_` to, from and within the device.

A copy waits for its stream unless it is `non_blocking`, its host memory is pinned, and nothing has to be converted.
"""

import numpy as np
import torch

from davsim.hosts.acl.streams import Stream
from davsim.hosts.pytorch.npu import Npu
from davsim.hosts.pytorch.operators import run_operator
from davsim.hosts.pytorch.views import Shape, View
from davsim.isa.model.records import READ, WRITE
from davsim.sim.dependencies.footprint import Rows


def copy_from(npu: Npu, source: torch.Tensor, target: torch.Tensor, non_blocking: bool = False) -> torch.Tensor:
    if not (source.is_cpu or target.is_cpu):
        run_operator(npu, torch.ops.aten.copy_.default, target, source)
    elif target.numel():
        with npu.session.calling("copy_"), torch._C.DisableTorchFunctionSubclass():
            copy, stream = _Copy(npu, source, target, non_blocking), npu.allocator.stream
            if copy.waits:
                npu.runtime.captures.refuse_blocking(stream)
            npu.runtime.captures.submit(stream, copy.run)
    return target


class _Copy:
    """Between the host and the device."""

    def __init__(self, npu: Npu, source: torch.Tensor, target: torch.Tensor, non_blocking: bool) -> None:
        self._npu, self._to_host = npu, target.is_cpu
        self._host, self._device = (target, source) if target.is_cpu else (source, target)
        self._is_pinned = npu.runtime.memory.block_at(self._host.data_ptr()) is not None
        is_alike = (source.dtype, source.shape, source.stride()) == (target.dtype, target.shape, target.stride())
        self.waits = not (non_blocking and self._is_pinned and is_alike)

    def run(self, stream: Stream) -> None:
        npu, host, view = self._npu, self._host, self._npu.view_of(self._device)
        host_mode, device_mode = (WRITE, READ) if self._to_host else (READ, WRITE)
        touched = [(device_mode, view.footprint)]
        if self._is_pinned:
            touched.append((host_mode, Shape.of(host)))
        npu.queue("the copy to the host" if self._to_host else "the copy to the device", stream, touched)
        if self._to_host:
            host.copy_(view.values)
            npu.outputs.note_read([view.block])
            if npu.runtime.memory.tracks and not view.is_defined():
                self._judge(view)
        else:
            view.values.copy_(host)
            view.mark_stored(None)
        if self.waits:
            npu.wait_for(stream)
        elif npu.runtime.races.checks:
            npu.runtime.watch(host_mode, Rows(host.data_ptr(), host.nbytes), stream.latest)

    def _judge(self, view: View) -> None:
        npu, host, undefined = self._npu, self._host, view.undefined().any(axis=-1, keepdims=True)
        findings = npu.taken_by_host(view, "the host copies back")
        doubts = [finding for finding in findings if finding.severity == "error"]
        for finding in findings:
            if finding not in doubts:
                npu.runtime.misuse.add(finding)
        if doubts:
            npu.host_copies.follow(host, np.broadcast_to(undefined, (*host.shape, host.element_size())), doubts)
