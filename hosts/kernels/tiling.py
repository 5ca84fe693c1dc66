"""Tiling data: named values for a parameter that the kernel declares as bytes and reads as a struct."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from davsim.base.errors import ArgumentError
from davsim.frontend.c_types import CType, Member, encode
from davsim.frontend.program import Program
from davsim.frontend.structs import struct_with


def tiling_position(parameters: Sequence[Member]) -> int:
    """That of the parameter which is named after it, or else of the last."""
    named = [i for i, parameter in enumerate(parameters) if "tiling" in parameter.name.lower()]
    return named[-1] if named else len(parameters) - 1


def with_tiling(program: Program, args: Sequence[Any], tiling: Any) -> list[Any]:
    """The arguments with `tiling` in its place, and with named values for byte pointers turned into bytes."""
    parameters, values = program.main.kernel.parameters, list(args)
    structs = [struct for part in program.parts.values() for struct in part.module.structs]
    if tiling is not None:
        if len(values) >= len(parameters):
            raise ArgumentError(f"tiling= is given, but the {len(values)} other arguments leave no parameter for it")
        values.insert(tiling_position(parameters), tiling)
    if len(values) != len(parameters):
        return values
    return [_laid_out(value, parameter, structs) for value, parameter in zip(values, parameters, strict=True)]


def _laid_out(value: Any, parameter: Member, structs: Sequence[CType]) -> Any:
    target = parameter.ctype.element
    if parameter.ctype.kind != "pointer" or (target and target.kind == "struct"):
        return value
    if isinstance(value, np.ndarray | np.void) and value.dtype.names and value.size == 1:
        # Unless the kernel has a struct of just these fields, the value's own layout is all there is to go by.
        struct = struct_with(value.dtype.names, structs, parameter.name)
        fits = struct is not None and {member.name for member in struct.members} == set(value.dtype.names)
        if struct is not None and fits and "tiling" in (parameter.name + struct.name).lower():
            return encode(value, struct, parameter.name)
        return value.tobytes() if isinstance(value, np.void) else value
    if not isinstance(value, Mapping):
        return value
    struct = struct_with(value, structs, parameter.name)
    if struct is None:
        known = ", ".join(dict.fromkeys(item.name for item in structs if item.name))
        raise ArgumentError(
            f"{parameter.name}: no struct that the kernel uses has the fields {', '.join(map(str, value))}; "
            + (f"its structs are {known}" if known else "pass bytes instead")
        )
    return encode(value, struct, parameter.name)
