"""What a host program hands to an operator: aclnn's tensors, lists, arrays and scalars, and aclop's descriptors."""

import math
import struct
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.hosts.acl.handles import Handle
from davsim.hosts.acl.operators.functions import real_of
from davsim.hosts.acl.operators.plans import element_type
from davsim.hosts.acl.runtime import Handlers, Runtime
from davsim.hosts.op_api.views import View
from davsim.hosts.projects.definition import TYPE_BITS, type_text

HANDLERS = Handlers()
serves = HANDLERS.serves

UNDEFINED_TYPE = -1
"""In a descriptor, for an optional tensor that is left out."""
_ELEMENTS = {"Int": np.int64, "Float": np.float32, "Bool": np.bool_}


@dataclass(kw_only=True)
class Tensor(Handle):
    """A descriptor is one with no address."""

    view: View


@dataclass(kw_only=True)
class TensorList(Handle):
    items: list[View | None]


@dataclass(kw_only=True)
class Values(Handle):
    """An array, a scalar or a list of scalars. They are on the host."""

    items: Array


@dataclass(kw_only=True)
class Buffer(Handle):
    address: int
    size_bytes: int


@dataclass
class Attributes(Handle):
    by_name: dict[str, Any] = field(default_factory=dict)


def _array(runtime: Runtime, address: int, count: int) -> Array:
    """The name of the call says what it is an array of."""
    dtype = np.dtype(next(dtype for word, dtype in _ELEMENTS.items() if word in runtime.misuse.call.name))
    return np.frombuffer(runtime.get(address, count * dtype.itemsize), dtype)


def _destroy(runtime: Runtime, kind: type[Handle], handle: int) -> None:
    if handle:
        runtime.handles.destroy(kind, handle)


# aclnn


@serves("aclCreateTensor", value=True)
def create_tensor(
    runtime: Runtime,
    sizes: int,
    rank: int,
    number: int,
    strides: int,
    offset: int,
    layout: int,
    storage_sizes: int,
    storage_rank: int,
    address: int,
) -> int:
    shape = runtime.words(sizes, rank)
    if any(size < 0 for size in shape):
        raise runtime.misuse.refuse("bad-operand", f"is given the shape {list(shape)}")
    steps, stored = (
        runtime.words(strides, rank) if strides else (),
        runtime.words(storage_sizes, storage_rank) if storage_sizes else (),
    )
    if not TYPE_BITS.get(number):
        raise runtime.not_modelled(f"the type {type_text(number)}")
    return runtime.handles.create(Tensor(view=View.created(shape, number, steps, offset, layout, stored, address)))


@serves("aclCreateTensorList", value=True)
def create_tensor_list(runtime: Runtime, address: int, count: int) -> int:
    items = [runtime.handles.get(Tensor, handle).view if handle else None for handle in runtime.words(address, count)]
    return runtime.handles.create(TensorList(items=items))


@serves("aclCreateScalar", value=True)
def create_scalar(runtime: Runtime, address: int, number: int) -> int:
    dtype = element_type(runtime, number)
    return runtime.handles.create(Values(items=np.frombuffer(runtime.get(address, dtype.itemsize), dtype).reshape(())))


@serves("aclCreateScalarList", value=True)
def create_scalar_list(runtime: Runtime, address: int, count: int) -> int:
    items = [runtime.handles.get(Values, handle).items for handle in runtime.words(address, count)]
    return runtime.handles.create(Values(items=np.array(items)))


@serves("aclCreateIntArray", "aclCreateFloatArray", "aclCreateBoolArray", value=True)
def create_array(runtime: Runtime, address: int, count: int) -> int:
    return runtime.handles.create(Values(items=_array(runtime, address, count)))


@serves("aclDestroyTensor", "aclDestroyTensorDesc")
def destroy_tensor(runtime: Runtime, handle: int) -> None:
    _destroy(runtime, Tensor, handle)


@serves("aclDestroyTensorList")
def destroy_tensor_list(runtime: Runtime, handle: int) -> None:
    _destroy(runtime, TensorList, handle)


@serves("aclDestroyScalar", "aclDestroyScalarList", "aclDestroyIntArray", "aclDestroyFloatArray", "aclDestroyBoolArray")
def destroy_values(runtime: Runtime, handle: int) -> None:
    _destroy(runtime, Values, handle)


@serves("aclGetDataType")
def tensor_type(runtime: Runtime, handle: int, result: int) -> None:
    runtime.put(result, struct.pack("i", runtime.handles.get(Tensor, handle).view.type))


@serves("aclGetFormat")
def tensor_format(runtime: Runtime, handle: int, result: int) -> None:
    runtime.put(result, struct.pack("i", runtime.handles.get(Tensor, handle).view.format))


@serves("aclGetTensorListSize")
def count_tensors(runtime: Runtime, handle: int, result: int) -> None:
    runtime.put(result, len(runtime.handles.get(TensorList, handle).items))


@serves("aclGetScalarListSize", "aclGetIntArraySize", "aclGetFloatArraySize", "aclGetBoolArraySize")
def count_values(runtime: Runtime, handle: int, result: int) -> None:
    runtime.put(result, runtime.handles.get(Values, handle).items.size)


# aclop


@serves("aclDataTypeSize", value=True)
def type_size(runtime: Runtime, number: int) -> int:
    return 0 if number == UNDEFINED_TYPE else element_type(runtime, number).itemsize


@serves("aclCreateTensorDesc", value=True)
def create_descriptor(runtime: Runtime, number: int, rank: int, sizes: int, layout: int) -> int:
    return runtime.handles.create(Tensor(view=View.dense(runtime.words(sizes, rank), number, layout)))


@serves("aclGetTensorDescType", value=True)
def described_type(runtime: Runtime, handle: int) -> int:
    return runtime.handles.get(Tensor, handle).view.type


@serves("aclGetTensorDescFormat", value=True)
def described_format(runtime: Runtime, handle: int) -> int:
    return runtime.handles.get(Tensor, handle).view.format


@serves("aclGetTensorDescElementCount", value=True)
def described_elements(runtime: Runtime, handle: int) -> int:
    return math.prod(max(size, 0) for size in runtime.handles.get(Tensor, handle).view.shape)


@serves("aclGetTensorDescSize", value=True)
def described_bytes(runtime: Runtime, handle: int) -> int:
    return described_elements(runtime, handle) * type_size(runtime, described_type(runtime, handle))


@serves("aclGetTensorDescNumDims", value=True)
def described_rank(runtime: Runtime, handle: int) -> int:
    return len(runtime.handles.get(Tensor, handle).view.shape)


@serves("aclGetTensorDescDimV2")
def described_size(runtime: Runtime, handle: int, axis: int, result: int) -> None:
    shape = runtime.handles.get(Tensor, handle).view.shape
    if not 0 <= axis < len(shape):
        raise runtime.misuse.refuse("bad-operand", f"asks for axis {axis} of the shape {list(shape)}")
    runtime.put(result, struct.pack("q", shape[axis]))


@serves("aclCreateDataBuffer", value=True)
def create_buffer(runtime: Runtime, address: int, size_bytes: int) -> int:
    return runtime.handles.create(Buffer(address=address, size_bytes=size_bytes))


@serves("aclDestroyDataBuffer")
def destroy_buffer(runtime: Runtime, handle: int) -> None:
    _destroy(runtime, Buffer, handle)


@serves("aclGetDataBufferAddr", value=True)
def buffer_address(runtime: Runtime, handle: int) -> int:
    return runtime.handles.get(Buffer, handle).address


@serves("aclGetDataBufferSizeV2", value=True)
def buffer_size(runtime: Runtime, handle: int) -> int:
    return runtime.handles.get(Buffer, handle).size_bytes


@serves("aclopCreateAttr", value=True)
def create_attributes(runtime: Runtime) -> int:
    return runtime.handles.create(Attributes())


@serves("aclopDestroyAttr")
def destroy_attributes(runtime: Runtime, handle: int) -> None:
    _destroy(runtime, Attributes, handle)


@serves("aclopSetAttrInt", "aclopSetAttrBool", "aclopSetAttrFloat", "aclopSetAttrString")
def set_attribute(runtime: Runtime, handle: int, name: int, word: int) -> None:
    kind = runtime.misuse.call.name.removeprefix("aclopSetAttr")
    value = {"String": runtime.text, "Float": real_of, "Bool": bool, "Int": int}[kind](word)
    runtime.handles.get(Attributes, handle).by_name[runtime.text(name)] = value


@serves("aclopSetAttrListInt", "aclopSetAttrListBool", "aclopSetAttrListFloat")
def set_list_attribute(runtime: Runtime, handle: int, name: int, count: int, address: int) -> None:
    runtime.handles.get(Attributes, handle).by_name[runtime.text(name)] = _array(runtime, address, count)
