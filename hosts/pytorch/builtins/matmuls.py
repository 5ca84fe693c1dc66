"""Quantised and grouped matrix products. Operands of int32 hold packed int4."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate, pairwise

import torch
from torch import Tensor
from torch.nn.functional import gelu, relu, silu

from davsim.hosts.pytorch.builtins.layers import npu_fast_gelu
from davsim.hosts.pytorch.builtins.quantisation import npu_trans_quant_param, quantised, scale_and_offset, unpacked
from davsim.hosts.pytorch.builtins.table import builtin, builtin_as, not_modelled, refuse_given

_GROUPED = "npu_grouped_matmul"
_ACTIVATIONS: dict[int, Callable[[Tensor], Tensor]] = {
    0: lambda values: values,
    1: relu,
    2: partial(gelu, approximate="tanh"),
    4: npu_fast_gelu,
    5: silu,
}
_SPLITS_K = 2


def _operands(operator: str, x: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    """Unpacked. A transposed weight is packed along k, and any other along n."""
    is_quantised = x.dtype in (torch.int8, torch.int32)
    if (is_quantised and weight.dtype != x.dtype) or (not is_quantised and x.element_size() == 1):
        raise not_modelled(operator, f"operands of {x.dtype} and {weight.dtype}")
    if x.dtype == torch.int32:
        x = unpacked(x, -1)
    if weight.dtype == torch.int32:
        weight = unpacked(weight, -1 if weight.shape[-2] == x.shape[-1] else -2)
    return x, weight


def _product(
    x: Tensor, weight: Tensor, bias: Tensor | None, scale: Tensor | None, row_scale: Tensor | None, dtype: torch.dtype
) -> Tensor:
    """Before it is rounded to `dtype`. A bias of whole numbers is added before scaling, and a real one after."""
    values = x.float() @ weight.float() if x.is_floating_point() else x.double() @ weight.double()
    if bias is not None and not bias.is_floating_point():
        values = values + bias
    if dtype == torch.int32:
        return values
    values = values.float()
    if scale is not None:
        factor, offset = scale_and_offset(scale)
        values = values * factor + (offset if dtype == torch.int8 else 0)
    if row_scale is not None:
        values = values * row_scale.unsqueeze(-1)
    return values + bias.float() if bias is not None and bias.is_floating_point() else values


def _rounded(values: Tensor, dtype: torch.dtype) -> Tensor:
    return values.to(dtype) if dtype.is_floating_point else quantised(values, dtype)


@builtin()
def npu_quant_matmul(
    x1: Tensor,
    x2: Tensor,
    scale: Tensor,
    *,
    offset: Tensor | None = None,
    pertoken_scale: Tensor | None = None,
    bias: Tensor | None = None,
    output_dtype: torch.dtype | None = None,
    x1_dtype: int | None = None,
    x2_dtype: int | None = None,
    pertoken_scale_dtype: int | None = None,
    scale_dtype: int | None = None,
    group_sizes: list[int] | None = None,
    y_scale: Tensor | None = None,
) -> Tensor:
    name, dtype = "npu_quant_matmul", output_dtype or torch.int8
    refuse_given(name, x1_dtype=x1_dtype, x2_dtype=x2_dtype, pertoken_scale_dtype=pertoken_scale_dtype)
    refuse_given(name, scale_dtype=scale_dtype, group_sizes=group_sizes, y_scale=y_scale)
    if x1.is_floating_point():
        raise not_modelled(name, f"operands of {x1.dtype}")
    if scale.numel() != scale.shape[-1] or (offset is not None and dtype != torch.int8):
        raise not_modelled(name, "a scale for each group, or an offset for a result that is not int8,")
    if scale.dtype == torch.float32 and pertoken_scale is None and dtype in (torch.int8, torch.float16):
        scale = npu_trans_quant_param(scale, offset)  # As torch_npu does, which shortens the scale.
    return _rounded(_product(*_operands(name, x1, x2), bias, scale, pertoken_scale, dtype), dtype)


def _groups(group_list: Tensor | list[int], kind: int | None) -> list[tuple[int, slice]]:
    """The number of each group, and its part of the axis that is split."""
    if isinstance(group_list, Tensor) and group_list.is_meta:
        return []
    items = group_list.tolist() if isinstance(group_list, Tensor) else group_list
    numbers, amounts = zip(*(items if kind == 2 else enumerate(items)), strict=True)
    ends = accumulate(amounts) if kind else amounts
    return [(number, slice(*bounds)) for number, bounds in zip(numbers, pairwise([0, *ends]), strict=True)]


def _dequantised(weight: Tensor, scale: Tensor, offset: Tensor | None) -> Tensor:
    """Scales of two axes are for equal runs of rows."""
    scale = torch.atleast_2d(scale)
    runs = weight.to(scale.dtype).unflatten(0, (len(scale), -1))
    if offset is not None:
        runs = runs + torch.atleast_2d(offset).unsqueeze(1)
    return (runs * scale.unsqueeze(1)).flatten(0, 1)


_GROUPED_SCHEMA = (
    "(Tensor[] x, Tensor[] weight, *, Tensor[]? bias=None, Tensor[]? scale=None, Tensor[]? offset=None, "
    "Tensor[]? antiquant_scale=None, Tensor[]? antiquant_offset=None, Tensor[]? per_token_scale=None, "
    "{}? group_list=None, Tensor[]? activation_input=None, Tensor[]? activation_quant_scale=None, "
    "Tensor[]? activation_quant_offset=None, int? split_item=0, int? group_type=None, int? group_list_type=0, "
    "int? act_type=0, int[]? tuning_config=None, ScalarType? output_dtype=None, int? x_dtype=None, "
    "int? weight_dtype=None, int? scale_dtype=None, int? per_token_scale_dtype=None) -> Tensor[]"
)


@builtin_as(_GROUPED_SCHEMA.format("Tensor"), List=_GROUPED_SCHEMA.format("int[]"))
def npu_grouped_matmul(
    x: list[Tensor],
    weight: list[Tensor],
    *,
    bias: list[Tensor] | None = None,
    scale: list[Tensor] | None = None,
    antiquant_scale: list[Tensor] | None = None,
    antiquant_offset: list[Tensor] | None = None,
    per_token_scale: list[Tensor] | None = None,
    group_list: Tensor | list[int] | None = None,
    split_item: int | None = 0,
    group_type: int | None = None,
    group_list_type: int | None = 0,
    act_type: int | None = 0,
    tuning_config: list[int] | None = None,
    output_dtype: torch.dtype | None = None,
    **others: object,
) -> list[Tensor]:
    """Rows after the last group are zeros."""
    refuse_given(_GROUPED, **others)
    if (act_type or 0) not in _ACTIVATIONS:
        raise not_modelled(_GROUPED, f"act_type={act_type}")
    if group_type not in (None, -1, 0, _SPLITS_K):
        raise not_modelled(_GROUPED, f"group_type={group_type}")
    dtype, is_joined = output_dtype or x[0].dtype, split_item in (2, 3)
    if group_type == _SPLITS_K:
        refuse_given(f"{_GROUPED} along k", bias=bias, scale=scale, antiquant_scale=antiquant_scale)
        if group_list is None or len(x) > 1 or len(weight) > 1 or not is_joined:
            raise not_modelled(_GROUPED, "group_type=2 and several operands or results")
        products = x[0].new_zeros(len(group_list), len(x[0]), weight[0].shape[-1], dtype=dtype)
        for number, part in _groups(group_list, group_list_type):
            products[number] = x[0][:, part].float() @ weight[0][part].float()
        return [products]

    def own(tensors: list[Tensor] | None, number: int) -> Tensor | None:
        """What goes with a weight is stacked if the weights are."""
        return (tensors[0] if weight[0].dim() == 3 else tensors)[number] if tensors else None

    def multiply(number: int, rows: Tensor, row_scale: Tensor | None) -> Tensor:
        matrix, factor = own(weight, number), own(scale, number)
        assert matrix is not None
        if factor is not None and factor.dim() and factor.numel() != factor.shape[-1]:
            raise not_modelled(_GROUPED, "a scale for each run of a weight's rows")
        rows, matrix = _operands(_GROUPED, rows, matrix)
        if (weight_scale := own(antiquant_scale, number)) is not None:
            matrix = _dequantised(matrix, weight_scale, own(antiquant_offset, number))
        values = _product(rows, matrix, own(bias, number), factor, row_scale, dtype)
        return _rounded(_ACTIVATIONS[act_type or 0](values), dtype)

    if len(x) > 1 or group_list is None:
        results = [multiply(at, rows, per_token_scale[at] if per_token_scale else None) for at, rows in enumerate(x)]
        return [torch.cat(results)] if is_joined else results

    def multiply_part(number: int, part: slice) -> Tensor:
        return multiply(number, x[0][part], per_token_scale[0][part] if per_token_scale else None)

    results = [multiply_part(*group) for group in _groups(group_list, group_list_type)]
    if not is_joined:
        return results
    joined = torch.cat(results) if results else multiply_part(0, slice(0))
    return [torch.cat([joined, joined.new_zeros(len(x[0]) - len(joined), joined.shape[-1])])]
