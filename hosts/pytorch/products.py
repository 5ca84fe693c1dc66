"""torch's matrix products, summed as the simulated cube sums: in float32, in order of k, with one rounding a term.

A device runs them on its cube, so tests expect a kernel that also goes through k in order to give the very same bits.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload

from davsim.base.arrays import Array
from davsim.base.jit import jit
from davsim.base.raw import multiply_add

_RANKS = {"mm": 2, "addmm": 2, "bmm": 3, "baddbmm": 3}
_TYPES = (torch.float16, torch.bfloat16, torch.float32)
_TILE_DEPTH, _TILE_COLUMNS = 64, 512
"""Of the part of b that stays in the CPU's cache."""


def as_on_cube(operator: OpOverload[..., Any]) -> Callable[..., Any]:
    """What computes the operator, from CPU tensors that are given by name."""
    is_product = operator.namespace == "aten" and operator._opname in _RANKS
    return partial(_product, operator) if is_product and operator._overloadname in ("default", "out") else operator


def _product(operator: OpOverload[..., Any], /, **operands: Any) -> Any:
    """Other types, scaled sums and wrong operands are left to torch."""
    *bias, a, b = (value for name, value in operands.items() if isinstance(value, Tensor) and name != "out")
    rank, out = _RANKS[operator._opname], operands.get("out")
    types = {tensor.dtype for tensor in operands.values() if isinstance(tensor, Tensor)}
    shapes_agree = a.dim() == b.dim() == rank and (*a.shape[:-2], a.shape[-1]) == b.shape[:-1]
    is_scaled = operands.get("alpha", 1) != 1 or operands.get("beta", 1) != 1
    if types != {a.dtype} or a.dtype not in _TYPES or not shapes_agree or is_scaled:
        return operator(**operands)
    sums = torch.zeros(*a.shape[:-1], b.shape[-1], dtype=torch.float32, device="cpu")
    if bias:
        sums.copy_(bias[0].detach())
    matrices = [tensor.detach() if rank == 3 else tensor.detach()[None] for tensor in (sums, a, b)]
    for index in range(len(matrices[0])):
        _accumulate(*(batch[index].float().resolve_neg().contiguous().numpy() for batch in matrices))
    return sums.to(a.dtype) if out is None else out.resize_(sums.shape).copy_(sums)


@jit
def _accumulate(sums: Array, a: Array, b: Array) -> None:
    depth, columns = b.shape
    for left in range(0, columns, _TILE_COLUMNS):
        for top in range(0, depth, _TILE_DEPTH):
            for row in range(len(a)):
                totals = sums[row, left : left + _TILE_COLUMNS]
                for k in range(top, min(top + _TILE_DEPTH, depth)):
                    factor, terms = a[row, k], b[k, left : left + _TILE_COLUMNS]
                    for column in range(len(totals)):
                        totals[column] = multiply_add(factor, terms[column], totals[column])
