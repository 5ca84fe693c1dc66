"""The tree of variables that an editor shows at one stop. A node's children are listed only when it is opened."""

from collections.abc import Callable

import numpy as np

from davsim._cli.debugging import views
from davsim._cli.debugging.protocol import Json
from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.isa.model.records import GLOBAL_SPACE
from davsim.isa.numerics.dtypes import short_name
from davsim.sim.debug.moment import Moment
from davsim.sim.debug.tensors import Masked, Tensor, as_text

_SHOWN_ELEMENTS = 6
_MOST_CHILDREN = 10_000
"""For an editor that does not ask for elements a page at a time."""
Children = Callable[[slice], list[Json]]


class Inspection:
    def __init__(self) -> None:
        self._nodes: list[tuple[str, Children]] = []
        """By reference, from 1. A tensor's node has its name."""

    def scopes(self, moment: Moment) -> list[Json]:
        scopes: dict[str, Callable[[], list[Json]]] = {
            "Local tensors": lambda: [self._tensor(moment, item) for item in moment.local_tensors().values()],
            "Arrays": lambda: [self._tensor(moment, item) for item in moment.subject.arrays],
            "Scalars": lambda: [self.value(*item) for item in (moment.variables | moment.numbers()).items()],
            "Queues": lambda: [_leaf(*pair) for pair in views.queues(moment)],
            "Flags": lambda: [_leaf(*pair) for pair in views.flags(moment)],
        }
        return [
            {"name": name, "variablesReference": self._add("", _paged(listed)), "expensive": name == "Scalars"}
            for name, listed in scopes.items()
        ]

    def children(self, reference: int, start: int, count: int) -> list[Json]:
        return self._node(reference)[1](slice(start, start + (count or _MOST_CHILDREN)))

    def expression_of(self, reference: int | None, child: str) -> str:
        return (self._node(reference)[0] if reference else "") + child

    def value(self, name: str, values: Masked) -> Json:
        shown = _leaf(name, as_text(values, _SHOWN_ELEMENTS)) | {"type": short_name(values.dtype)}
        if values.ndim == 0:
            return shown
        return shown | self._elements("", values.size, lambda offsets: values.ravel()[offsets])

    def _tensor(self, moment: Moment, tensor: Tensor) -> Json:
        recording, count = moment.subject.playback.recording, tensor.size_bytes // tensor.dtype.itemsize
        prefix = f"{recording.machine.memories[GLOBAL_SPACE].name}." if tensor.space == GLOBAL_SPACE else ""
        elements = self._elements(prefix + tensor.name, count, lambda offsets: moment.read(tensor, offsets))
        return {"name": tensor.name, "value": views.home(recording, tensor), "type": tensor.type_text, **elements}

    def _elements(self, name: str, count: int, read: Callable[[Array], Masked]) -> Json:
        def children(page: slice) -> list[Json]:
            offsets = np.arange(*page.indices(count))
            values = read(offsets)
            return [_leaf(f"[{at}]", as_text(values[i : i + 1].reshape(()), 1)) for i, at in enumerate(offsets)]

        return {"variablesReference": self._add(name, children), "indexedVariables": count}

    def _add(self, name: str, children: Children) -> int:
        self._nodes.append((name, children))
        return len(self._nodes)

    def _node(self, reference: int) -> tuple[str, Children]:
        if not 1 <= reference <= len(self._nodes):
            raise ArgumentError(f"there is no variable {reference} at this stop")
        return self._nodes[reference - 1]


def _paged(listed: Callable[[], list[Json]]) -> Children:
    return lambda page: listed()[page]


def _leaf(name: str, value: str) -> Json:
    return {"name": name, "value": value, "variablesReference": 0}
