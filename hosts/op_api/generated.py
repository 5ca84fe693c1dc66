"""The aclnn interface that the vendor's build generates from an operator's definition."""

import re
from typing import NamedTuple

from davsim.hosts.op_api.entries import FIRST_CALL
from davsim.hosts.projects.definition import TYPE_NAMES, Definition, Tensor

_ATTRIBUTE_TYPES = {
    "Bool": "bool",
    "Int": "int64_t",
    "Float": "double",
    "String": "const char*",
    **{f"List{kind}": f"const acl{kind}Array*" for kind in ("Bool", "Int", "Float")},
}
_FIRST_TAIL = "uint64_t* workspaceSize, aclOpExecutor** executor"
_SECOND = "void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream"


class Parameter(NamedTuple):
    role: str
    """`input`, `attribute` or `output`."""
    name: str
    c_type: str


def parameters(definition: Definition, version: int, *, arrays: bool) -> list[Parameter]:
    """Of the function that runs the tiling. With `arrays`, an input whose values the host reads is given as those.

    An output with the name of an input has no parameter of its own. Nor has a list of lists, which aclnn cannot pass.
    """
    inputs = [tensor for tensor in definition.inputs if not tensor.virtual and tensor.version <= version]
    taken = {tensor.name for tensor in definition.inputs}
    attributes = [item for item in definition.attributes if item.kind in _ATTRIBUTE_TYPES and item.version <= version]
    outputs = [t for t in definition.outputs if not t.virtual and t.name not in taken and t.version <= version]
    return [
        *(Parameter("input", tensor.name, _tensor_type(tensor, arrays)) for tensor in inputs),
        *(Parameter("attribute", item.name, _ATTRIBUTE_TYPES[item.kind]) for item in attributes),
        *(Parameter("output", tensor.name, _tensor_type(tensor, False)) for tensor in outputs),
    ]


def _tensor_type(tensor: Tensor, arrays: bool) -> str:
    if tensor.passed_as == "Array" and arrays:
        first = TYPE_NAMES[tensor.types[0]] if tensor.types else "INT64"
        return f"const acl{'Bool' if first == 'BOOL' else 'Int' if 'INT' in first else 'Float'}Array*"
    if tensor.passed_as.startswith("Scalar"):
        return f"const acl{tensor.passed_as}*"
    return "const aclTensorList*" if tensor.dynamic else "const aclTensor*"


def header_names(prefix: str, operator: str) -> set[str]:
    """Releases of the vendor's build differ in how they split a run of capitals."""
    boundaries = (r"(?<=.)(?=[A-Z])", r"(?<=[^A-Z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])")
    return {f"{prefix}_{re.sub(boundary, '_', operator).lower()}.h" for boundary in boundaries}


def header(name: str, definition: Definition, version: int) -> str:
    """`name` is that of the second call."""
    lines = ["#pragma once", '#include "aclnn/acl_meta.h"', "#ifdef __cplusplus", 'extern "C" {', "#endif"]
    with_arrays, with_tensors = (parameters(definition, version, arrays=arrays) for arrays in (True, False))
    first_calls = {name: with_arrays}
    if with_tensors != with_arrays:
        first_calls[f"{name}Tensor"] = with_tensors
    for stem, items in first_calls.items():
        # The prefix keeps a name such as `default` or `executor` apart from the language's and the interface's own.
        own = [f"{item.c_type} {item.role}_{re.sub(r'[^A-Za-z0-9]', '_', item.name)}" for item in items]
        lines.append(f"aclnnStatus {stem}{FIRST_CALL}({', '.join([*own, _FIRST_TAIL])});")
    return "\n".join([*lines, f"aclnnStatus {name}({_SECOND});", "#ifdef __cplusplus", "}", "#endif\n"])
