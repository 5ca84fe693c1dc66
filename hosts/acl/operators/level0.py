"""The built-in operators that op_api code calls around its kernels, with the vendor's checks of their arguments.

A ValueError is the caller's fault, and the caller gets a null tensor. Only Contiguous and ViewCopy heed strides.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.hosts.acl.operators.computed import add_computed
from davsim.hosts.acl.operators.layouts import group_size, layout_of
from davsim.hosts.acl.operators.plans import Plan, element_type
from davsim.hosts.acl.runtime import Runtime
from davsim.hosts.op_api.views import ND, Shape, View
from davsim.hosts.projects.definition import FORMAT_NAMES, PLAIN_FORMATS, TYPE_BITS, TYPES, type_text

_HALVES = {TYPES["FLOAT16"], TYPES["BF16"]}


def _require(condition: object, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)


def _sizes(items: Sequence[int] | Array) -> Shape:
    return tuple(map(int, items))


def _axes(axes: Sequence[int] | Array, rank: int) -> tuple[int, ...]:
    """Counted from the first. One that is out of range is a ValueError."""
    return tuple(range(rank).index(axis + rank if axis < 0 else axis) for axis in _sizes(axes))


def _as_it_lies(x: View) -> View:
    return x.reshaped(x.shape if x.format in PLAIN_FORMATS else x.stored_shape)


def _like(x: View, shape: Sequence[int], number: int | None = None) -> View:
    """A temporary in the formats of `x`."""
    fresh = View.dense(shape, x.type if number is None else number, x.format)
    return replace(fresh, view_format=x.view_format, origin_format=x.origin_format)


def _moved(plan: Plan, name: str, x: View, move: Callable[[Array], Array]) -> View:
    shape = move(np.broadcast_to(np.uint8(0), x.shape)).shape
    return add_computed(plan, name, move, [x.reshaped(x.shape)], _like(x, shape))


# Views and copies


def contiguous(plan: Plan, x: View) -> View:
    if x.is_contiguous:
        return x.reshaped(x.shape)
    return add_computed(plan, "Contiguous", np.asarray, [x], _like(x, x.shape))


def _redirected(x: View, y: View) -> View:
    """Whatever writes the temporary `x` then writes `y` itself."""
    _require(not y.storage.is_temporary, "its target must be a tensor of the caller's")
    x.storage.is_temporary, x.storage.address, x.storage.offset = False, y.storage.address, y.offset + y.storage.offset
    return y


def view_copy(plan: Plan, x: View, y: View) -> View:
    _require(not y.storage.is_temporary, "its target must be a tensor of the caller's")
    _require(x.type == y.type, f"the types {type_text(x.type)} and {type_text(y.type)} differ")
    _require(
        x.format in (y.format, ND), f"the formats {FORMAT_NAMES.get(x.format)} and {FORMAT_NAMES.get(y.format)} differ"
    )
    _require(x.shape == y.shape or x.count == y.count == 1, f"the shapes {list(x.shape)} and {list(y.shape)} differ")
    if x.is_contiguous and y.is_contiguous and x.host is None:
        if x.storage.is_temporary:
            plan.check([("the target of ViewCopy", y)])
            return _redirected(x, y)
        if x.storage.address + x.start_bytes == y.storage.address + y.start_bytes:
            return y
    if x.format not in PLAIN_FORMATS:
        return tensor_move(plan, x, y)
    return add_computed(plan, "ViewCopy", lambda items: items.reshape(y.shape), [x], y)


def pick_view(plan: Plan, x: View) -> View:
    _require(x.has_no_gaps, "the tensor has gaps or repeats")
    return x.reshaped(x.shape)


def review_to_out(plan: Plan, x: View, y: View) -> View:
    _require(y.has_no_gaps, "its target has gaps or repeats")
    return _redirected(x, y)


def tensor_move(plan: Plan, x: View, y: View) -> View:
    source = _as_it_lies(x)
    add_computed(plan, "TensorMove", np.asarray, [source], y.reshaped(source.shape))
    return y


def copy_to_device(plan: Plan, x: View) -> View:
    return _moved(plan, "CopyToNpu", x, np.asarray)


def _relabelled(x: View, change: Callable[[Array], Array]) -> View:
    _require(x.is_contiguous, "the tensor is not contiguous")
    return x.reshaped(change(np.broadcast_to(np.uint8(0), x.shape)).shape)


def reshape(plan: Plan, x: View, shape: Array) -> View:
    _require(all(shape), "the shape has no elements")
    return _relabelled(x, lambda items: items.reshape(_sizes(shape)))


def squeeze(plan: Plan, x: View, axes: Sequence[int]) -> View:
    chosen = _axes(axes, len(x.shape)) or range(len(x.shape))
    return _relabelled(x, lambda items: items.squeeze(tuple({axis for axis in chosen if x.shape[axis] == 1})))


def unsqueeze(plan: Plan, x: View, axes: Sequence[int]) -> View:
    return _relabelled(x, lambda items: np.expand_dims(items, _sizes(axes)))


def reformat(plan: Plan | None, x: View, layout: int) -> View:
    """With no plan, the caller's own tensor is to become this one."""
    name = FORMAT_NAMES.get(layout, "")
    if name in ("NCHW", "NHWC", "HWCN", "NCDHW", "NDHWC", "DHWCN"):
        _require(len(x.shape) == len(name), f"the shape {list(x.shape)} does not fit {name}")
    return (x.reshaped(x.shape) if plan else x).reformatted(layout)


# Moves


def transpose(plan: Plan, x: View, axes: Array) -> View:
    _require(x.is_contiguous, "the tensor is not contiguous")
    return _moved(plan, "Transpose", x, lambda items: items.transpose(_sizes(axes)))


def take_slice(plan: Plan, x: View, starts: Array, sizes: Array) -> View:
    ends = [whole if size == -1 else start + size for start, size, whole in zip(starts, sizes, x.shape, strict=True)]
    _require(all(0 <= a <= b <= whole for a, b, whole in zip(starts, ends, x.shape, strict=True)), "it is out of range")
    return _moved(plan, "Slice", x, lambda items: items[tuple(map(slice, starts, ends))])


def pad(plan: Plan, x: View, widths: View) -> View:
    if widths.host is None:
        raise plan.runtime.not_modelled("l0op::Pad by widths that are on the device")
    pairs = np.frombuffer(widths.host, element_type(plan.runtime, widths.type)).reshape(len(x.shape), 2)
    return _moved(plan, "Pad", x, lambda items: np.pad(items, pairs))


def broadcast(plan: Plan, x: View, shape: Array) -> View:
    return _moved(plan, "BroadcastTo", x, lambda items: np.broadcast_to(items, _sizes(shape)))


def fill(plan: Plan, value: View, shape: Array) -> View:
    return add_computed(plan, "Fill", np.asarray, [value.reshaped(())], View.dense(_sizes(shape), value.type))


def filled_like(name: str, value: int, plan: Plan, x: View) -> View:
    return add_computed(plan, name, lambda: value, [], _like(x, x.shape))


def stored_as(runtime: Runtime, x: View, c0: int | None = None) -> View:
    """`x` with the stored shape that its format gives to its original shape."""
    plain = x.reshaped(x.origin_shape)
    if x.format in PLAIN_FORMATS:
        return plain
    layout = layout_of(x.origin_shape, x.origin_format, x.format, c0 or group_size(x.type))
    if layout is None:
        formats = f"{FORMAT_NAMES.get(x.origin_format)} as {FORMAT_NAMES.get(x.format)}"
        raise runtime.not_modelled(f"storing the shape {list(x.origin_shape)} of {formats}")
    return replace(plain, stored_shape=layout.stored_shape)


def convert_format(plan: Plan, x: View, target: int, *, widens: bool = False) -> View:
    """With `widens`, elements of 4 B come in groups of 16."""
    if x.format == target:
        return x
    result = replace(View.dense(x.origin_shape, x.type, x.origin_format), format=target)
    if x.format in PLAIN_FORMATS and target not in PLAIN_FORMATS:
        result = stored_as(plan.runtime, result, 16 if widens and TYPE_BITS[x.type] == 32 else None)
        layout = layout_of(x.origin_shape, x.origin_format, target, result.stored_shape[-1])
        assert layout
        add_computed(plan, "TransData", layout.stored, [x.reshaped(x.origin_shape)], _as_it_lies(result))
        return result
    layout = layout_of(x.origin_shape, target, x.format, x.stored_shape[-1] if x.stored_shape else 1)
    if layout is None:
        raise plan.runtime.not_modelled(
            f"l0op::TransData from {FORMAT_NAMES.get(x.format)} to {FORMAT_NAMES.get(target)}"
        )
    return add_computed(plan, "TransData", layout.plain, [x.reshaped(layout.stored_shape)], result)


# Arithmetic


def _widened(items: Array) -> Array:
    return items.astype(np.float32) if items.dtype.name in ("float16", "bfloat16") else items


def _elementwise(
    name: str, function: Callable[..., Any], plan: Plan, *operands: Any, number: int | None = None
) -> View:
    """The operands are tensors and then numbers."""
    tensors = [item for item in operands if isinstance(item, View)]
    numbers, first, types = operands[len(tensors) :], tensors[0], {item.type for item in tensors}
    if len(types) > 1:
        _require(len(types - _HALVES) == 1 and TYPES["FLOAT"] in types, "its tensors differ in type")
        number = TYPES["FLOAT"]
    inputs = list(map(_as_it_lies, tensors))
    output = _like(first, np.broadcast_shapes(*(item.shape for item in inputs)), number)
    add_computed(
        plan,
        name,
        lambda *arrays: function(*map(_widened, arrays), *numbers),
        inputs,
        output,
        lambda *labels: reduce(np.maximum, labels),
    )
    if first.format in PLAIN_FORMATS:
        return output
    return replace(output.reshaped(first.shape), stored_shape=output.shape, origin_shape=first.origin_shape)


def cast(plan: Plan, x: View, number: int) -> View:
    return x if x.type == number else _elementwise("Cast", np.asarray, plan, x, number=number)


def _divide(plan: Plan, x: View, y: View) -> View:
    if element_type(plan.runtime, x.type).kind in "iub":
        raise plan.runtime.not_modelled("a level-0 division of whole numbers")
    return _elementwise("Div", np.divide, plan, x, y)


def reduce_sum(plan: Plan, x: View, axes: Array, keeps: bool) -> View:
    chosen = _axes(axes, len(x.shape)) if x.shape else ()
    shape = [1 if axis in chosen else size for axis, size in enumerate(x.shape) if keeps or axis not in chosen]
    return add_computed(
        plan,
        "ReduceSumOp",
        lambda items: _widened(items).sum(chosen, keepdims=keeps),
        [x.reshaped(x.shape)],
        View.dense(shape, TYPES["INT64"] if x.type == TYPES["BOOL"] else x.type),
        lambda labels: labels.max(chosen, keepdims=keeps, initial=0),
    )


OPERATORS: dict[str, Callable[..., View]] = {
    "Contiguous": contiguous,
    "ViewCopy": view_copy,
    "PickViewAsContiguous": pick_view,
    "ReViewToOut": review_to_out,
    "TensorMove": tensor_move,
    "CopyToNpu": copy_to_device,
    "Reshape": reshape,
    "SqueezeNd": squeeze,
    "UnsqueezeNd": unsqueeze,
    "ReFormat": reformat,
    "Transpose": transpose,
    "Slice": take_slice,
    "Pad": pad,
    "BroadcastTo": broadcast,
    "Expand": broadcast,
    "Fill": fill,
    "ZerosLike": partial(filled_like, "ZerosLike", 0),
    "OnesLike": partial(filled_like, "OnesLike", 1),
    "TransData": convert_format,
    "TransDataSpecial": partial(convert_format, widens=True),
    "Cast": cast,
    "CastOnlyForConvBackward": cast,
    "Abs": partial(_elementwise, "Abs", np.abs),
    "Add": partial(_elementwise, "Add", np.add),
    "Sub": partial(_elementwise, "Sub", np.subtract),
    "Mul": partial(_elementwise, "Mul", np.multiply),
    "Muls": partial(_elementwise, "Muls", np.multiply),
    "Maximum": partial(_elementwise, "Maximum", np.maximum),
    "Minimum": partial(_elementwise, "Minimum", np.minimum),
    "Axpy": partial(_elementwise, "Axpy", lambda x, y, factor: x + y * factor),
    "Div": _divide,
    "RealDiv": _divide,
    "ReduceSumOp": reduce_sum,
}
"""By the names in hosts/op_api/include/aclnn_kernels. Each takes the plan and then what the header passes on."""
