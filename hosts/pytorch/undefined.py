"""Which bytes of an operator's results depend on undefined bytes of its operands.

The operator is run on copies in which those bytes are NaN or -1, large, and zero in turn. What differs between the runs
is undefined. So `where`, indexing and reductions need no rules of their own.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from davsim.base.arrays import Array

_LARGE = 0x7B
"""Repeated, it is a large finite number in each real type."""


def tensors_in(values: Any) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


def _bytes_of(tensor: torch.Tensor) -> Array:
    """With an axis for those of each element. It is a view if the tensor is contiguous."""
    flat = tensor.detach().resolve_conj().resolve_neg().contiguous().view(-1)
    data: Array = flat.as_strided(flat.shape, (1,)).view(torch.uint8).numpy()
    return data.reshape(*tensor.shape, tensor.element_size())


def _patterns(dtype: torch.dtype) -> list[list[int]]:
    """Whole numbers stay small, since they may be sizes."""
    if dtype == torch.bool:
        return [[1], [0], [0]]
    large = [_LARGE] * dtype.itemsize if dtype.is_floating_point else [_LARGE] + [0] * (dtype.itemsize - 1)
    return [[0xFF] * dtype.itemsize, large, [0] * dtype.itemsize]


class Spread:
    """`undefined` has the undefined bytes of some operands, by their `id`."""

    def __init__(self, run: Callable[[Any], Any], operands: Any, undefined: Mapping[int, Array]) -> None:
        self._undefined, self._operands = undefined, tensors_in(operands)
        self._trials: list[tuple[dict[int, torch.Tensor], list[torch.Tensor]]] | None
        try:
            self._trials = [self._trial(run, operands, number) for number in range(3)]
        except (RuntimeError, IndexError, ValueError):  # As when such a byte is an index.
            self._trials = None

    def _trial(
        self, run: Callable[[Any], Any], operands: Any, number: int
    ) -> tuple[dict[int, torch.Tensor], list[torch.Tensor]]:
        copies = {id(item): item.detach().clone(memory_format=torch.contiguous_format) for item in self._operands}
        for key, mask in self._undefined.items():
            np.copyto(_bytes_of(copies[key]), np.array(_patterns(copies[key].dtype)[number], np.uint8), where=mask)
        random_state = torch.get_rng_state()
        try:
            return copies, tensors_in(run(tree_map_only(torch.Tensor, lambda item: copies[id(item)], operands)))
        finally:
            torch.set_rng_state(random_state)

    def in_operand(self, operand: torch.Tensor) -> Array | None:
        """After the operator has changed it. None if all of it is defined."""
        return self._differing(operand, [copies[id(operand)] for copies, _ in self._trials or ()])

    def in_result(self, index: int, result: torch.Tensor) -> Array | None:
        """`index` counts the tensors among the results."""
        return self._differing(result, [results[index] for _, results in self._trials or () if index < len(results)])

    def _differing(self, real: torch.Tensor, versions: Sequence[torch.Tensor]) -> Array | None:
        shape = (*real.shape, real.element_size())
        if not versions or any(version.shape != real.shape for version in versions):
            return np.ones(shape, np.bool_) if real.numel() else None
        first, *others = map(_bytes_of, versions)
        differs = np.logical_or.reduce([(first != other).any(axis=-1, keepdims=True) for other in others])
        if real.dtype == torch.bool:  # A comparison may give one answer for all three.
            for operand in self._operands:
                if id(operand) in self._undefined and operand.dtype != torch.bool and operand.shape == real.shape:
                    differs = differs | self._undefined[id(operand)].any(axis=-1, keepdims=True)
        return np.broadcast_to(differs, shape) if differs.any() else None
