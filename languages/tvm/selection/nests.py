"""Gathers each store with the loops and guards around it, as far out as its iterations may run in any order.

Whether TVM calls a loop serial, unrolled or vectorised plays no part.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations, permutations

from davsim.languages.tvm.ir.indices import Index, Var
from davsim.languages.tvm.ir.overlap import may_overlap
from davsim.languages.tvm.ir.statements import If, Instruction, Kernel, Loop, Statement, Store, only_at_first
from davsim.languages.tvm.ir.values import Access, Number, loads, parts


@dataclass(frozen=True, eq=False)
class Nest:
    """A store for all values of the axes at which no guard is negative. Those it does not index stay in order."""

    axes: tuple[Var, ...]
    guards: tuple[Index, ...]
    store: Store

    @property
    def accesses(self) -> list[Access]:
        return [self.store.target, *loads(self.store.value)]

    def indices(self, of_access: Callable[[Access], tuple[Index, ...]]) -> Iterator[Index]:
        yield from self.guards
        yield from (part.index for part in parts(self.store.value) if isinstance(part, Number))
        for access in self.accesses:
            yield from of_access(access)

    def replaced(self, axes: tuple[Var, ...], values: dict[Var, Index | int]) -> "Nest":
        guards = (guard.replace(values) for guard in self.guards)
        store = self.store.mapped(lambda index: index.replace(values))
        return Nest(axes, tuple(guard for guard in guards if guard.low < 0), store)


@dataclass(frozen=True)
class Around:
    """A loop or a condition that stays as it is."""

    statement: Loop | If
    body: list["Item"]


Item = Nest | Instruction | Around


def gather(kernel: Kernel, body: list[Statement]) -> list[Item]:
    items: list[Item] = []
    for statement in body:
        if isinstance(statement, Store):
            items.append(Nest((), (), statement))
        elif isinstance(statement, Instruction):
            items.append(statement)
        else:
            inner = gather(kernel, statement.body)
            nests = [item for item in inner if isinstance(item, Nest)]
            wider = _widened(kernel, statement, nests) if len(nests) == len(inner) else None
            items += [Around(statement, inner)] if wider is None else wider
    return items


def nests_in(items: list[Item]) -> Iterator[Nest]:
    for item in items:
        if isinstance(item, Nest):
            yield item
        elif isinstance(item, Around):
            yield from nests_in(item.body)


def _widened(kernel: Kernel, outer: Loop | If, nests: list[Nest]) -> list[Nest] | None:
    if isinstance(outer, If):
        return [Nest(nest.axes, outer.guards + nest.guards, nest.store) for nest in nests]
    var = outer.var
    if var in kernel.turns or not _may_distribute(var, nests):
        return None
    wider = []
    for nest in nests:
        guards = nest.guards if outer.extent.constant else (outer.extent - 1 - var.index, *nest.guards)
        whole = Nest((var, *nest.axes), guards, nest.store)
        if only_at_first(nest.guards, var):
            wider.append(whole.replaced(nest.axes, {var: 0}))
            continue
        whole = _unfused(kernel, whole, var)
        if not _is_parallel(whole, len(whole.axes) - len(nest.axes)):
            return None
        wider.append(whole)
    return wider


def _may_distribute(var: Var, nests: list[Nest]) -> bool:
    """Whether each nest can have a loop of its own. Stages that take turns with transfers are left to do so."""
    uses_gm = any(access.buffer.memory == "GM" for nest in nests for access in nest.accesses)
    if uses_gm and len({nest.store.block for nest in nests}) > 1:
        return False
    for first, second in combinations(nests, 2):
        if only_at_first(first.guards, var):
            continue
        pairs = [(second.store.target, access) for access in first.accesses]
        pairs += [(access, first.store.target) for access in second.accesses]
        if any(may_overlap(*pair, _outside((*first.axes, *second.axes)), var) for pair in pairs):
            return False
    return True


def _outside(axes: tuple[Var, ...]) -> Callable[[Var], bool]:
    return lambda var: var not in axes


def _is_parallel(nest: Nest, new_axes: int) -> bool:
    target = nest.store.target
    for depth, axis in enumerate(nest.axes[:new_axes]):
        if axis in target.offset.variables and may_overlap(target, target, _outside(nest.axes[depth:]), axis):
            return False
    others = (access for access in loads(nest.store.value) if access != target)
    return not any(may_overlap(target, access, _outside(nest.axes)) for access in others)


def _unfused(kernel: Kernel, nest: Nest, axis: Var) -> Nest:
    """An axis that is divided by a constant becomes two."""
    divisors = [
        division.b.constant or 0
        for index in nest.indices(lambda access: access.indices)
        for division in index.divisions()
        if division.a.atom is axis
    ]
    size = max(divisors, default=0)
    if size < 2 or math.isinf(axis.high):
        return nest
    outer = Var(kernel.names.fresh(f"{axis}_outer"), 0, axis.high // size)
    inner = Var(kernel.names.fresh(f"{axis}_inner"), 0, size - 1)
    at = nest.axes.index(axis)
    bounded = Nest(nest.axes, (axis.index * -1 + int(axis.high), *nest.guards), nest.store)
    split = bounded.replaced(
        (*nest.axes[:at], outer, inner, *nest.axes[at + 1 :]), {axis: outer.index * size + inner.index}
    )
    return _unfused(kernel, split, inner)


def fused(kernel: Kernel, nest: Nest, across_rows: bool) -> Nest:
    """Two axes become one wherever the outer goes on from the end of the inner."""
    for outer, inner in permutations(nest.axes, 2):
        if (shorter := _fuse(kernel, nest, outer, inner, across_rows)) is not None:
            return fused(kernel, shorter, across_rows)
    return nest


def _fuse(kernel: Kernel, nest: Nest, outer: Var, inner: Var, across_rows: bool) -> Nest | None:
    reduced = [axis for axis in nest.axes if axis not in nest.store.target.offset.variables]
    keeps_order = outer not in reduced or reduced[reduced.index(outer) + 1 :][:1] == [inner]
    if math.isinf(inner.high) or not keeps_order:
        return None
    size = int(inner.high) + 1

    def continues(index: Index) -> bool:
        stride = index.stride(inner)
        return stride is not None and index.stride(outer) == stride * size

    def flattened(access: Access) -> Access:
        is_kept = not across_rows or all(map(continues, access.indices))
        return access if is_kept else Access(access.buffer, (access.offset,))

    # A limit on the rows is a limit on their elements too.
    guards = tuple(
        guard * size + (size - 1) - inner.index if (guard.step(outer), guard.step(inner)) == (-1, 0) else guard
        for guard in nest.guards
    )
    trial = Nest(nest.axes, guards, nest.store.mapped(lambda index: index, flattened))
    if not all(map(continues, trial.indices(lambda access: access.indices))):
        return None
    both = Var(kernel.names.fresh(f"{outer}_{inner}"), 0, (outer.high + 1) * size - 1)
    axes = tuple(both if axis is inner else axis for axis in nest.axes if axis is not outer)
    return trial.replaced(axes, {outer: 0, inner: both.index})
