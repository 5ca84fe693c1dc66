"""Follows an output's undefined bytes on the CPU, to tell spare room from results that a kernel failed to write.

The copy becomes a tensor of our own class, as does each that is computed from those bytes. Taking a value of theirs out
of torch is an error. So is never taking a part that is free of them, since nothing then shows where the results end.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.lib.stride_tricks import as_strided

from davsim.base.arrays import Array
from davsim.hosts.python.session import Session
from davsim.hosts.pytorch.undefined import Spread, tensors_in
from davsim.traces.findings import Finding

_NOTE = "only a warning: the host takes the written bytes and uses none of these, so they are spare room"
_ABOUT_LAYOUT = frozenset(
    ("__len__", "__hash__", "size", "stride", "dim", "ndimension", "numel", "nelement", "element_size",
     "storage_offset", "is_contiguous", "is_floating_point", "is_complex", "is_signed", "is_conj", "is_neg",
     "is_pinned", "get_device", "result_type")
)  # fmt: skip
"""Functions that read no value."""
_VIEW_ATTRIBUTES = frozenset(("T", "mT", "H", "mH", "data", "real", "imag"))


@dataclass(eq=False)
class _Doubt:
    """The errors that stand unless the bytes prove to be spare room."""

    session: Session
    errors: list[Finding]
    is_narrowed: bool = False

    def confirm(self) -> None:
        errors, self.errors = self.errors, []
        if errors:
            with self.session.calling("the host"):
                misuse = self.session.runtime.misuse
                used = misuse.locate(misuse.call, "used by the host")
                for error in errors:
                    known = {(at.file, at.line) for at in error.locations}
                    more = tuple(at for at in used[:1] if (at.file, at.line) not in known)
                    misuse.add(replace(error, locations=(*error.locations, *more)))


@dataclass(eq=False)
class _Shadow:
    """Of a storage on the CPU."""

    undefined: Array
    doubts: set[_Doubt]

    def of(self, tensor: torch.Tensor) -> Array:
        item_bytes = tensor.element_size()
        strides = (*(stride * item_bytes for stride in tensor.stride()), 1)
        return as_strided(self.undefined[tensor.storage_offset() * item_bytes :], (*tensor.shape, item_bytes), strides)


class PartlyUnwritten(torch.Tensor):  # type: ignore[misc]
    """A tensor on the CPU that holds bytes which the device never wrote."""

    _shadow: _Shadow

    @classmethod
    def __torch_function__(
        cls, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        with torch._C.DisableTorchFunctionSubclass():
            return _apply(func, (tuple(args), kwargs or {}))


def _follow(tensor: torch.Tensor, undefined: Array, doubts: set[_Doubt], shadow: _Shadow | None = None) -> None:
    """`shadow` is that of its storage, if that has one."""
    if type(tensor) not in (torch.Tensor, PartlyUnwritten) or tensor.device.type != "cpu":
        _confirm(doubts)
        return
    shadow = shadow or _Shadow(np.zeros(tensor.untyped_storage().nbytes(), np.bool_), set())
    shadow.of(tensor)[...] = undefined
    shadow.doubts |= doubts
    tensor.__class__ = PartlyUnwritten
    tensor.__dict__["_shadow"] = shadow


def _confirm(doubts: set[_Doubt]) -> None:
    for doubt in doubts:
        doubt.confirm()


def _apply(function: Callable[..., Any], operands: tuple[tuple[Any, ...], dict[str, Any]]) -> Any:
    def run(given: Any) -> Any:
        return function(*given[0], **given[1])

    tensors = tensors_in(operands)
    followed = [item for item in tensors if isinstance(item, PartlyUnwritten) and item._shadow.of(item).any()]
    doubts = {doubt for item in followed for doubt in item._shadow.doubts if doubt.errors}
    if not doubts or _is_about_layout(function, operands[0]):
        return run(operands)
    if any(item.device.type != "cpu" for item in tensors):
        _confirm(doubts)
        return run(operands)
    spread = Spread(run, operands, {id(item): item._shadow.of(item).copy() for item in followed})
    returned = run(operands)
    results, is_clean = tensors_in(returned), True
    if returned is not None and not (results and all(item.device.type == "cpu" for item in results)):
        _confirm(doubts)
        return returned
    # Only the first operand is ever changed in place.
    changed = [(item, spread.in_operand(item)) for item in tensors[:1] if returned is None or returned is item]
    for tensor, undefined in changed or [(item, spread.in_result(index, item)) for index, item in enumerate(results)]:
        shadow = next((item._shadow for item in followed if _shares_storage(item, tensor)), None)
        if undefined is not None:
            _follow(tensor, undefined, doubts, shadow)
            is_clean = False
        elif shadow and changed:
            shadow.of(tensor)[...] = False
    for doubt in doubts:
        doubt.is_narrowed |= is_clean
    return returned


def _is_about_layout(function: Any, arguments: tuple[Any, ...]) -> bool:
    name = getattr(function, "__name__", "")
    if name == "__get__":
        return function.__self__.__name__ not in _VIEW_ATTRIBUTES
    return name in _ABOUT_LAYOUT or (name == "type" and len(arguments) == 1)


def _shares_storage(first: torch.Tensor, second: torch.Tensor) -> bool:
    return bool(first.untyped_storage()._cdata == second.untyped_storage()._cdata)


class HostCopies:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._doubts: list[_Doubt] = []

    def follow(self, copy: torch.Tensor, undefined: Array, errors: list[Finding]) -> None:
        self._doubts = [doubt for doubt in self._doubts if doubt.errors]
        self._doubts.append(_Doubt(self._session, errors))
        with torch._C.DisableTorchFunctionSubclass():
            _follow(copy, undefined, {self._doubts[-1]})

    def settle(self) -> None:
        for doubt in self._doubts:
            for error in doubt.errors:
                spare = replace(error, severity="warning", fix=None, notes=(*error.notes, _NOTE))
                self._session.runtime.misuse.add(spare if doubt.is_narrowed else error)
            doubt.errors = []
        self._doubts = []
