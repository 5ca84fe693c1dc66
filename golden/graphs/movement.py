"""Operators that rearrange, select or create elements."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.golden import layouts
from davsim.golden.graphs.table import listed, operator, single

Shape = Sequence[int]


@operator("Reshape", exact=True, attribute_operands={1: "shape"})
def _reshape(x: Array, *, shape: Shape) -> Array:
    return x.reshape(shape)


@operator("EquivFormat", exact=True)
def _same(x: Array) -> Array:
    return x


@operator("ExpandDims", exact=True, attribute_operands={1: "axis"})
def _expand_dims(x: Array, *, axis: Any) -> Array:
    return np.expand_dims(x, listed(axis))


@operator("Transpose", exact=True, attribute_operands={1: "perm"})
def _transpose(x: Array, *, perm: Any = ()) -> Array:
    return x.transpose(listed(perm) or None)


@operator("Tile", exact=True, attribute_operands={1: "multiples"})
def _tile(x: Array, *, multiples: Any) -> Array:
    return np.tile(x, multiples)


@operator("BroadcastTo", exact=True, attribute_operands={1: "shape"})
def _broadcast_to(x: Array, *, shape: Shape) -> Array:
    return np.broadcast_to(x, shape)


@operator("Concat")
def _concat(first: Array, *others: Array, axis: Any = 0) -> Array:
    return np.concatenate((first, *others), single(axis))


@operator("StridedSlice", attribute_operands={1: "begin", 2: "end", 3: "strides"})
def _strided_slice(
    x: Array,
    *,
    begin: Any,
    end: Any,
    strides: Any = (),
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Array:
    index: list[slice | int | None] = []
    steps = listed(strides) or [1] * len(listed(begin))
    for axis, (start, stop, step) in enumerate(zip(listed(begin), listed(end), steps, strict=True)):
        if new_axis_mask >> axis & 1:
            index += [None, slice(None)] if axis < x.ndim else [None]
        elif ellipsis_mask >> axis & 1:
            index.append(slice(None))
        elif shrink_axis_mask >> axis & 1:
            index.append(0 if begin_mask >> axis & 1 else start)
        else:
            index.append(slice(None if begin_mask >> axis & 1 else start, None if end_mask >> axis & 1 else stop, step))
    return x[tuple(index)]


@operator("PadAkg")
def _pad(x: Array, *, head: Shape, tail: Shape, pad_val: float = 0) -> Array:
    return np.pad(x, list(zip(head, tail, strict=True)), constant_values=pad_val)


@operator("UnPadAkg")
def _unpad(x: Array, *, tail: Shape) -> Array:
    return layouts.cropped(x, [size - cut for size, cut in zip(x.shape[-len(tail) :], tail, strict=True)])


@operator("TransData", exact=True)
def _trans_data(x: Array, *, src_format: str, dst_format: str, shape: Shape | None = None) -> Array:
    return layouts.convert(x, src_format, dst_format, shape)


@operator("LayoutTransform")
def _layout_transform(x: Array, *, src_format: str, dst_format: str) -> Array:
    return layouts.convert_blocked(x, src_format, dst_format)


@operator("StandardNormal", typed_like="float32")
def _standard_normal(*, shape: Shape, seed: int = 0) -> Array:
    return np.random.default_rng(seed).standard_normal(shape)


@operator("OneHot", typed_like=1, attribute_operands={1: "depth"}, indices=lambda _, a: {0: single(a["depth"])})
def _one_hot(indices: Array, on: Array, off: Array, *, depth: Any, axis: Any = -1) -> Array:
    hot = indices[..., None] == np.arange(single(depth))
    return np.where(np.moveaxis(hot, -1, single(axis)), on, off)


@operator("Gather", attribute_operands={2: "axis"}, indices=lambda shapes, a: {1: shapes[0][single(a.get("axis", 0))]})
def _gather(x: Array, indices: Array, *, axis: Any = 0) -> Array:
    return np.asarray(np.take(x, indices, single(axis)))


def _coordinates(x: Array, indices: Array) -> tuple[tuple[Array, ...], Array]:
    """The tuples along the last axis that lie inside `x`, as an index, and which ones those are."""
    inside = np.all((indices >= 0) & (indices < x.shape[: indices.shape[-1]]), axis=-1)
    return tuple(indices[inside].T), inside


@operator("GatherNd", indices=lambda shapes, _: {1: shapes[0][: shapes[1][-1]]})
def _gather_nd(x: Array, indices: Array) -> Array:
    index, inside = _coordinates(x, indices)
    result = np.zeros(indices.shape[:-1] + x.shape[indices.shape[-1] :], x.dtype)
    result[inside] = x[index]
    return result


@operator("TensorScatterAdd", indices=lambda shapes, _: {1: shapes[0][: shapes[1][-1] if shapes[1][1:] else 1]})
def _scatter_add(x: Array, indices: Array, updates: Array) -> Array:
    tuples = indices.reshape(-1, indices.shape[-1] if indices.ndim > 1 else 1)
    index, inside = _coordinates(x, tuples)
    result = x.copy()
    np.add.at(result, index, updates.reshape(len(tuples), *x.shape[tuples.shape[1] :])[inside])
    return result


@operator(
    "UnsortedSegmentSum", attribute_operands={2: "num_segments"}, indices=lambda _, a: {1: single(a["num_segments"])}
)
def _segment_sum(x: Array, segments: Array, *, num_segments: Any) -> Array:
    return _scatter_add(np.zeros((single(num_segments), *x.shape[segments.ndim :]), x.dtype), segments.ravel(), x)
