"""A TVM `PrimFunc` or `IRModule` as a reference, built for the CPU. TVM is imported only once one is given."""

import importlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.golden.tensors import as_array
from davsim.isa.numerics.dtypes import numpy_dtype


def is_tvm(value: object) -> bool:
    return type(value).__module__.startswith("tvm.") and type(value).__name__ in ("PrimFunc", "IRModule")


def evaluate_tvm(function: Any, inputs: Sequence[Any]) -> list[Array]:
    """Builds a TVM `PrimFunc` or `IRModule` for the CPU, runs it on copies of `inputs`, and returns its outputs.

    The outputs of a `PrimFunc` are its parameters after the inputs, which start at zero; if it has no more, they are
    the final values of all its buffers. A module is entered at `main`, or at its only function, which may be in Relax.
    """
    if not is_tvm(function):
        raise ArgumentError(f"expected a TVM PrimFunc or IRModule, not {type(function).__name__}")
    tvm = importlib.import_module("tvm")
    name, entry = _entry(function)
    if len(inputs) > len(entry.params):
        raise ArgumentError(f"the TVM function takes {len(entry.params)} arguments, but there are {len(inputs)} inputs")
    in_relax = type(entry).__name__ != "PrimFunc"
    values = [as_array(value, f"input {index}") for index, value in enumerate(inputs)]
    given = values if in_relax else _arguments(entry, values)
    try:
        arguments = [tvm.runtime.tensor(np.array(v, order="C")) if isinstance(v, np.ndarray) else v for v in given]
        if in_relax:
            machine = tvm.relax.VirtualMachine(tvm.compile(function, target="llvm"), tvm.cpu())
            returned = machine[name](*arguments)
            return [tensor.numpy() for tensor in ([returned] if hasattr(returned, "numpy") else returned)]
        if entry is function:
            function = tvm.IRModule({name: entry.with_attr("global_symbol", name)})
        tvm.compile(function, target="llvm")[name](*arguments)
    except Exception as error:  # TVM raises many types
        raise ArgumentError(f"TVM could not build or run the reference: {str(error).strip()}") from None
    return [tensor.numpy() for tensor in arguments[len(inputs) :] or arguments if hasattr(tensor, "numpy")]


def _entry(function: Any) -> tuple[str, Any]:
    if type(function).__name__ == "PrimFunc":
        return "main", function
    names = [variable.name_hint for variable in function.get_global_vars()]
    if "main" not in names and len(names) != 1:
        raise ArgumentError(f"the TVM module needs a function called main, or only one; it has {names}")
    name = "main" if "main" in names else names[0]
    return name, function[name]


def _arguments(entry: Any, inputs: Sequence[Array]) -> list[Any]:
    """Symbolic sizes of outputs are taken from the inputs."""
    sizes: dict[str, int] = {}
    arguments: list[Any] = []
    for index, parameter in enumerate(entry.params):
        buffer = entry.buffer_map.get(parameter) if hasattr(entry, "buffer_map") else parameter
        value = inputs[index] if index < len(inputs) else None
        if getattr(buffer, "shape", None) is None:
            if value is None or value.size != 1:
                raise ArgumentError(f"the TVM function's parameter {parameter.name} needs a number")
            sizes[parameter.name] = value.item()
            arguments.append(value.item())
            continue
        dtype, sides = numpy_dtype(str(buffer.dtype)), list(buffer.shape)
        if value is not None and value.ndim == len(sides):
            sizes |= {side.name: size for side, size in zip(sides, value.shape, strict=True) if hasattr(side, "name")}
        shape = tuple(_size(side, sizes) for side in sides)
        if value is None:
            if -1 in shape:
                raise ArgumentError(
                    f"the shape {sides} of the TVM output {buffer.name} does not follow from the inputs"
                )
            value = np.zeros(shape, dtype)
        elif -1 not in shape and value.ndim == 1 and value.size == np.prod(shape):
            value = value.reshape(shape)
        if not np.can_cast(value.dtype, dtype) or (-1 not in shape and value.shape != shape):
            held = f"{value.dtype} {value.shape}"
            raise ArgumentError(f"the TVM function takes {buffer.name} as {dtype} {sides}, not {held}")
        arguments.append(value.astype(dtype))
    return arguments


def _size(side: Any, sizes: dict[str, int]) -> int:
    return int(side.value) if hasattr(side, "value") else sizes.get(getattr(side, "name", ""), -1)
