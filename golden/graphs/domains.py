"""Inputs that keep every operator of a graph inside its domain, and are otherwise as varied as they can be.

Domains are met by trial, which needs no rule for how each operator maps a range. Every input starts with both signs.
While some operator is out of its domain, the inputs behind it are redrawn from narrower ranges, as few as will do.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from davsim.base.arrays import Array
from davsim.golden.graphs.nodes import Node, Value, ancestry, blamed_on, run
from davsim.golden.inputs import ORDINARY, Spread, draw, plant_edges

_NARROWER = (
    Spread(0.5, 2, 0),
    Spread(0.1, 0.9, 0),
    Spread(0.25, 2, 1),
    Spread(0.1, 0.9, 1),
    Spread(1.1, 2, 1),
    Spread(0.01, 0.1, 0),
    Spread(0.01, 0.1, 1),
    Spread(0.25, 2, -1),
    Spread(4, 8, 1),
    Spread(50, 100, 1),
)
_CARRIERS = ("Reshape", "ExpandDims", "EquivFormat", "Cast", "Transpose", "BroadcastTo", "Tile", "StridedSlice")
_TRIAL_ELEMENTS = 1 << 28
"""How much arithmetic the search may do, beyond one trial of each range."""


def _index_inputs(nodes: Sequence[Node], inputs: Sequence[Value], random: np.random.Generator) -> dict[str, Array]:
    makers = {node.result.name: node for node in nodes}
    given = {value.name: value for value in inputs}

    def origin(value: Value) -> str:
        while value.name in makers and makers[value.name].operator.name in _CARRIERS:
            value = makers[value.name].operands[0]
        return value.name

    made: dict[str, Array] = {}
    for node in nodes:
        with blamed_on(node):
            shapes = [operand.shape for operand in node.operands]
            if "dense_shape" in node.attributes:
                rows, columns = node.attributes["dense_shape"][:2]
                stored = np.sort(random.choice(rows * columns, shapes[1][0], replace=False))
                made[origin(node.operands[0])] = np.searchsorted(stored, np.arange(rows + 1) * columns)
                made[origin(node.operands[1])] = stored % columns
            limits = node.operator.indices(shapes, node.attributes) if node.operator.indices else {}
            for position, limit in limits.items():
                if (name := origin(node.operands[position])) in given:
                    shape = given[name].shape
                    drawn = random.integers(0, limit if np.shape(limit) == shape[-1:] else np.min(limit), shape)
                    made[name] = np.minimum(made.get(name, drawn), drawn)
    return {
        name: np.resize(made[name], value.shape).astype(value.dtype) for name, value in given.items() if name in made
    }


class _OutOfDomainError(Exception):
    pass


class _Search:
    def __init__(self, nodes: Sequence[Node], inputs: Sequence[Value], fixed: dict[str, Array], seed: int) -> None:
        self.nodes, self.inputs, self.fixed, self.seed = nodes, inputs, fixed, seed
        self.spreads = {value.name: ORDINARY for value in inputs if value.name not in fixed}
        self.watched = [node for node in nodes if node.operator.domain]
        self.budget = _TRIAL_ELEMENTS

    def arrays(self, spreads: dict[str, Spread], names: set[str]) -> dict[str, Array]:
        return self.fixed | {
            value.name: draw(
                np.random.default_rng([self.seed, index + 1]), value.shape, value.dtype, spreads[value.name]
            )
            for index, value in enumerate(self.inputs)
            if value.name in spreads and value.name in names
        }

    def offender(self, spreads: dict[str, Spread], watched: Sequence[Node]) -> Node | None:
        """The first of `watched` that these ranges put out of its domain."""
        nodes, names = ancestry(self.nodes, (node.result.name for node in watched))
        found = []

        def watch(node: Node, operands: list[Array]) -> None:
            self.budget -= int(np.prod(node.result.shape)) + 1000
            if node in watched and node.operator.domain:
                with blamed_on(node):
                    inside = np.all(node.operator.domain(*operands))
                if not inside:
                    found.append(node)
                    raise _OutOfDomainError

        with suppress(_OutOfDomainError):
            run(nodes, self.arrays(spreads, names), (), False, watch)
        return found[0] if found else None

    def candidates(self, suspects: list[str]) -> Iterator[dict[str, Spread]]:
        for spread in _NARROWER:
            yield dict.fromkeys(suspects, spread)
        # A difference needs its two sides in different ranges.
        for rest in _NARROWER[2:4]:
            for spread in _NARROWER[2:]:
                for name in suspects if len(suspects) > 1 else ():
                    if self.budget > 0:
                        yield dict.fromkeys(suspects, rest) | {name: spread}

    def repair(self, node: Node) -> None:
        watched = self.watched[: self.watched.index(node) + 1]
        _, behind = ancestry(self.nodes, (node.operands[position].name for position in node.operator.limited))
        suspects = [name for name in self.spreads if name in behind]
        for change in self.candidates(suspects) if suspects else ():
            if self.offender(self.spreads | change, watched) is None:
                before, self.spreads = self.spreads, self.spreads | change
                for name in suspects if len(suspects) > 1 else ():
                    restored = self.spreads | {name: before[name]}
                    if self.budget > 0 and self.offender(restored, watched) is None:
                        self.spreads = restored
                return
        self.watched.remove(node)  # nothing helps; the comparison reports any NaN that comes of it


def make_inputs(
    nodes: Sequence[Node], inputs: Sequence[Value], zeroed: set[str], seed: int, edges: Sequence[str]
) -> list[Array]:
    fixed = _index_inputs(nodes, inputs, np.random.default_rng([seed, 0]))
    fixed |= {value.name: np.zeros(value.shape, value.dtype) for value in inputs if value.name in zeroed}
    search = _Search(nodes, inputs, fixed, seed)
    while node := search.offender(search.spreads, search.watched):
        search.repair(node)
    arrays = search.arrays(search.spreads, set(search.spreads))
    for position, name in enumerate(search.spreads):
        plant_edges(arrays[name], edges, position)
    return [arrays[value.name] for value in inputs]
