"""Whether two accesses can touch the same element."""

import math
from collections.abc import Callable

from davsim.languages.tvm.ir.indices import Index, Var
from davsim.languages.tvm.ir.values import Access


def may_overlap(first: Access, second: Access, is_fixed: Callable[[Var], bool], carrier: Var | None = None) -> bool:
    """Fixed variables have the same value in both, `carrier` is larger in the second, and the rest have any values."""
    if first.buffer is not second.buffer:
        return False
    pairs = [(first.offset, second.offset)]
    if len(first.indices) == len(second.indices):
        pairs += zip(first.indices, second.indices, strict=True)
    for earlier, later in pairs:
        moved = {var: Var(f"{var}'", *var.bounds).index for var in later.variables if not is_fixed(var)}
        if carrier:
            if later.stride(carrier) is None:
                continue
            moved[carrier] = carrier.index + Var("distance", 1, max(carrier.high, 1)).index
        if _is_never_zero(later.replace(moved) - earlier):
            return False
    return True


def _is_never_zero(difference: Index) -> bool:
    if difference.low > 0 or difference.high < 0:
        return True
    for unit in {abs(coefficient) for _, coefficient in difference.terms}:
        low, high = difference.split(unit)[1].bounds
        if math.isfinite(high - low) and (low - 1) // unit == high // unit:
            return True
    return False
