"""Where the device's built-in operators give something else than the CPU's, and tests count on it."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload

from davsim.hosts.pytorch.products import as_on_cube

_SATURATED = (torch.int32, torch.int64)


def as_on_device(operator: OpOverload[..., Any]) -> Callable[..., Any]:
    """What computes the operator, from CPU tensors that are given by name."""
    departure = _DEPARTURES.get(operator._opname) if operator.namespace == "aten" else None
    return partial(departure, operator) if departure else as_on_cube(operator)


def _saturated(reals: Tensor, dtype: torch.dtype) -> Tensor:
    """As the vector unit converts. A CPU gives the most negative integer for all that does not fit."""
    limits = torch.iinfo(dtype)
    is_high, is_low = reals >= 2.0 ** (limits.bits - 1), reals <= -(2.0 ** (limits.bits - 1))
    return reals.nan_to_num(0, 0, 0).to(dtype).masked_fill(is_high, limits.max).masked_fill(is_low, limits.min)


def _copy(operator: OpOverload[..., Any], /, **operands: Any) -> Any:
    if operands["src"].is_floating_point() and operands["self"].dtype in _SATURATED:
        operands["src"] = _saturated(operands["src"].double(), operands["self"].dtype)
    return operator(**operands)


def _fill(operator: OpOverload[..., Any], /, **operands: Any) -> Any:
    """The device takes any number for a tensor of integers, where a CPU refuses one that does not fit."""
    dtype, value = operands["self"].dtype, operands["value"]
    number = value.item() if isinstance(value, Tensor) and value.dim() == 0 else value
    if isinstance(number, int | float) and not (dtype.is_floating_point or dtype.is_complex or dtype is torch.bool):
        limits = torch.iinfo(dtype)
        whole = int(number) if math.isfinite(number) else _saturated(torch.tensor(number), torch.int32).item()
        wrapped = (whole - limits.min) % (1 << limits.bits) + limits.min
        return operands["self"].fill_(wrapped)
    return operator(**operands)


def _floor_divide(operator: OpOverload[..., Any], /, **operands: Any) -> Any:
    """A CPU has none for booleans."""
    given = {name: value for name, value in operands.items() if name != "out"}
    if not all(isinstance(value, Tensor) and value.dtype is torch.bool for value in given.values()):
        return operator(**operands)
    quotients = (given["self"].byte() // given["other"].byte()).bool()
    return operands["out"].resize_(quotients.shape).copy_(quotients) if "out" in operands else quotients


def _uniform(operator: OpOverload[..., Any], /, **operands: Any) -> Any:
    """A CPU has none for integers."""
    target = operands["self"]
    if target.is_floating_point() or target.is_complex():
        return operator(**operands)
    return target.copy_(operator(**operands | {"self": torch.empty(target.shape, dtype=torch.float32, device="cpu")}))


_DEPARTURES: dict[str, Callable[..., Any]] = {
    "copy_": _copy,
    "fill_": _fill,
    "floor_divide": _floor_divide,
    "uniform_": _uniform,
}
