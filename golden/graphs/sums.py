"""Operators that combine many elements: reductions, matrix products, windows and sparse rows."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.golden import layouts
from davsim.golden.graphs.table import Rounder, listed, operator, single

Shape = Sequence[int]


def _reduction(name: str, function: np.ufunc) -> None:
    @operator(name, attribute_operands={1: "axis"})
    def reduce(
        x: Array, *, axis: Any = (), keep_dims: bool = False, skip_mode: bool = False, enable_atomic_add: bool = False
    ) -> Any:
        return function.reduce(x, listed(axis) or (() if skip_mode else None), keepdims=keep_dims)


def _scan(name: str, function: np.ufunc) -> None:
    @operator(name, attribute_operands={1: "axis"})
    def scan(x: Array, *, axis: Any = 0, exclusive: bool = False, reverse: bool = False) -> Array:
        direction = slice(None, None, -1 if reverse else 1)
        running = function.accumulate(np.moveaxis(x, single(axis), 0)[direction])
        if exclusive:
            running = np.concatenate([np.full_like(running[:1], function.identity), running[:-1]])
        return np.moveaxis(running[direction], 0, single(axis))


_reduction("ReduceSum", np.add)
_reduction("ReduceProd", np.multiply)
_reduction("ReduceMax", np.maximum)
_reduction("ReduceMin", np.minimum)
_scan("CumSum", np.add)
_scan("CumProd", np.multiply)


@operator("ElemAny")
def _any(x: Array, *, dst_type: Any = None) -> Array:
    return np.array([np.any(x)])


def _product(a: Array, b: Array) -> Array:
    """Sums of 8-bit products are exact in float64, where numpy is far quicker."""
    if a.dtype.kind in "fc":
        return np.asarray(a @ b)
    wide = np.float64 if max(a.itemsize, b.itemsize) == 1 else np.int64
    return np.asarray(a.astype(wide) @ b.astype(wide)).astype(np.int64)


@operator("MatMul BatchMatMul")
def _matmul(
    a: Array,
    b: Array,
    bias: Array | None = None,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
    left_format: str = "",
    right_format: str = "",
    pri_format: str = "",
    dst_type: Any = None,
    formats: Sequence[str],
    rounded: Rounder,
) -> Array:
    def matrix(x: Array, format: str, transposed: bool) -> Array:
        x = layouts.from_nz(x) if format == "FRACTAL_NZ" and x.ndim >= 4 else x
        return np.swapaxes(x, -1, -2) if transposed else x

    left = matrix(a, left_format or pri_format or formats[0], transpose_a)
    right = matrix(b, right_format or pri_format or formats[1], transpose_b)
    depths = left.shape[-1], right.shape[-2]
    padded = (left.ndim < a.ndim or right.ndim < b.ndim) and abs(depths[0] - depths[1]) < 2 * layouts.FRACTAL
    if depths[0] != depths[1] and not padded:
        raise ValueError(f"cannot multiply {left.shape} by {right.shape}")
    product = _product(left[..., : min(depths)], right[..., : min(depths), :])
    if bias is not None:
        missing = product.shape[-1] - bias.shape[-1]
        if right.ndim < b.ndim and bias.ndim == 1 and 0 < missing < layouts.FRACTAL:
            bias = np.pad(bias, (0, missing))
        product = rounded(product) + bias
    return layouts.to_nz(product) if formats[-1] == "FRACTAL_NZ" else product


def _taps(nchw: Array, size: Shape, stride: Shape, dilation: Shape) -> Iterator[tuple[tuple[int, int], Array]]:
    """For each position in a window, what lies under it in every placement of the window."""
    spans = [(size[axis] - 1) * dilation[axis] + 1 for axis in (0, 1)]
    windows = np.lib.stride_tricks.sliding_window_view(nchw, spans, (2, 3))
    windows = windows[:, :, :: stride[0], :: stride[1], :: dilation[0], :: dilation[1]]
    return (((y, x), windows[..., y, x]) for y in range(size[0]) for x in range(size[1]))


def _pair(value: Any) -> tuple[int, ...]:
    return (listed(value) * 2)[-2:]


@operator("Conv2D")
def _convolution(
    x: Array,
    weights: Array,
    *,
    pad_list: Shape = (0, 0, 0, 0),
    stride: Any = 1,
    dilation: Any = 1,
    data_format: str = "",
    is_depth_wise: bool = False,
    kernel_size: Any = None,
    dst_type: Any = None,
    formats: Sequence[str],
) -> Array:
    """The number of groups follows from the channels of the data and of the filter."""
    layout = "NC1HWC0" if x.ndim == 5 else "NCHW" if data_format == "NCHW" and formats[0] != "NHWC" else "NHWC"
    data = layouts.convert(x, layout, "NCHW", None)
    if formats[1] == "FRACTAL_Z" or (x.ndim, weights.ndim) == (5, 4):
        if kernel_size is None:
            raise ValueError("a FRACTAL_Z filter needs the attribute 'kernel_size'")
        oihw = layouts.from_fractal_z(weights, _pair(kernel_size))
        lanes = weights.shape[-2]
    elif weights.ndim == 6:
        oihw = layouts.convert_blocked(weights, "OIHW1i1o", "OIHW")
        lanes = weights.shape[-1]
    else:
        oihw, lanes = layouts.convert(weights, layout, "NCHW", None), 1
    left, right, top, bottom = pad_list
    data = np.pad(data, ((0, 0), (0, 0), (top, bottom), (left, right)))
    groups = data.shape[1] // oihw.shape[1]
    filters = oihw.reshape(groups, -1, *oihw.shape[1:])
    total: Any = 0
    for (row, column), under in _taps(data, oihw.shape[2:], _pair(stride), _pair(dilation)):
        batch, _, height, width = under.shape
        columns = under.reshape(batch, groups, oihw.shape[1], height * width)
        total += _product(filters[..., row, column].copy(), columns).reshape(batch, -1, height, width)
    return layouts.to_nc1hwc0(total, lanes) if x.ndim == 5 else layouts.convert(total, "NCHW", layout, None)


@operator("Pool2D")
def _pool(
    x: Array,
    *,
    pool_type: str,
    global_: bool = False,
    kernel_size: Any = None,
    strides: Any = 1,
    pad: Shape = (),
    round_mode: Any = 0,
    data_layout: str = "NCHW",
) -> Array:
    if pool_type not in ("avg", "max") or (kernel_size is None and not global_):
        raise ValueError("needs a pool_type of 'avg' or 'max', and either 'kernel_size' or 'global'")
    data = np.moveaxis(x, 3, 1) if data_layout == "NHWC" else x
    size = data.shape[2:4] if global_ else _pair(kernel_size)
    stride = _pair(strides)
    top, left, bottom, right = pad if len(pad) == 4 and not global_ else (0, 0, 0, 0)
    data = np.pad(data, [(0, 0), (0, 0), (top, bottom), (left, right), (0, 0)][: data.ndim])
    ceiling = str(round_mode).lower() not in ("0", "false", "floor")

    def starts(axis: int) -> range:
        return range(0, data.shape[2 + axis] - size[axis] + (stride[axis] if ceiling else 1), stride[axis])

    def along(values: Array, axis: int) -> Array:
        """Windows that rounding up adds are cut short at the edge."""
        reduce = np.mean if pool_type == "avg" else np.max
        lines = np.moveaxis(values, 2 + axis, 0)
        return np.stack([reduce(lines[start : start + size[axis]], axis=0) for start in starts(axis)], 2 + axis)

    result = along(along(data, 0), 1)
    return np.moveaxis(result, 1, 3) if data_layout == "NHWC" else result


def _rows(row_starts: Array, columns: Array) -> Array:
    """The row of each stored element."""
    return np.searchsorted(row_starts[1:-1], np.arange(len(columns)), side="right")


def _sum_by(places: Array, values: Array, count: int) -> Array:
    total = np.zeros((count, *values.shape[1:]), values.dtype)
    np.add.at(total, places, values)
    return total


@operator("CSRGather", typed_like=2)
def _csr_gather(row_starts: Array, columns: Array, dense: Array, *, dense_shape: Shape) -> Array:
    return np.broadcast_to(dense, (*dense_shape, *dense.shape[len(dense_shape) :]))[_rows(row_starts, columns), columns]


@operator("CSRMul", typed_like=2)
def _csr_mul(row_starts: Array, columns: Array, values: Array, dense: Array, *, dense_shape: Shape) -> Array:
    return np.asarray(values * _csr_gather(row_starts, columns, dense, dense_shape=dense_shape))


@operator("CSRDiv", typed_like=2, domain=lambda *operands: np.abs(operands[3]) > 0.01, limited=(3,))
def _csr_div(row_starts: Array, columns: Array, values: Array, dense: Array, *, dense_shape: Shape) -> Array:
    return np.asarray(values / _csr_gather(row_starts, columns, dense, dense_shape=dense_shape))


@operator("CSRMV CSRMM", typed_like=2)
def _csr_product(row_starts: Array, columns: Array, values: Array, dense: Array, *, dense_shape: Shape) -> Array:
    terms = values.reshape(-1, *[1] * (dense.ndim - 1)) * dense[columns]
    return _sum_by(_rows(row_starts, columns), terms, dense_shape[0])


@operator("CSRReduceSum", typed_like=2)
def _csr_sum(row_starts: Array, columns: Array, values: Array, *, dense_shape: Shape, axis: Any) -> Array:
    summed = single(axis) % len(dense_shape)
    if summed > 1:
        raise ValueError("sums over axis 0 or 1 only")
    places = _rows(row_starts, columns) if summed else columns
    return np.expand_dims(_sum_by(places, values, dense_shape[1 - summed]), summed)
