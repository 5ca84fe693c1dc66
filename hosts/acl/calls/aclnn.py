"""The aclnn interface that the vendor's build generates from an operator's definition."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from davsim.frontend.source.unit import Source
from davsim.hosts.cxx import calls
from davsim.hosts.cxx.generated import folder_with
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


def first_calls(definition: Definition) -> dict[str, list[Parameter]]:
    """The functions that run the tiling. There is a second, which takes tensors, if the first takes an input's values.

    An output with the name of an input has no parameter of its own. Nor has a list of lists, which aclnn cannot pass.
    """

    def parameters(*, arrays: bool) -> list[Parameter]:
        inputs = [Parameter("input", t.name, _tensor_type(t, arrays)) for t in definition.inputs if not t.virtual]
        taken = {tensor.name for tensor in definition.inputs}
        attributes = [item for item in definition.attributes if item.kind in _ATTRIBUTE_TYPES]
        outputs = [tensor for tensor in definition.outputs if not tensor.virtual and tensor.name not in taken]
        return [
            *inputs,
            *(Parameter("attribute", item.name, _ATTRIBUTE_TYPES[item.kind]) for item in attributes),
            *(Parameter("output", tensor.name, _tensor_type(tensor, False)) for tensor in outputs),
        ]

    found = {f"aclnn{definition.name}GetWorkspaceSize": parameters(arrays=True)}
    if parameters(arrays=False) not in found.values():
        found[f"aclnn{definition.name}TensorGetWorkspaceSize"] = parameters(arrays=False)
    return found


def _tensor_type(tensor: Tensor, arrays: bool) -> str:
    if tensor.passed_as == "Array" and arrays:
        first = TYPE_NAMES[tensor.types[0]] if tensor.types else "INT64"
        return f"const acl{'Bool' if first == 'BOOL' else 'Int' if 'INT' in first else 'Float'}Array*"
    if tensor.passed_as.startswith("Scalar"):
        return f"const acl{tensor.passed_as}*"
    return "const aclTensorList*" if tensor.dynamic else "const aclTensor*"


def header_names(operator: str) -> set[str]:
    """Releases of the vendor's build differ in how they split a run of capitals."""
    boundaries = (r"(?<=.)(?=[A-Z])", r"(?<=[^A-Z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])")
    return {f"aclnn_{re.sub(boundary, '_', operator).lower()}.h" for boundary in boundaries}


def is_written_by_hand(operator: str, project: Path) -> bool:
    """Such an interface has parameters of its own choosing, and may call other operators."""
    sources = (Path(name).with_suffix(".cpp") for name in header_names(operator))
    return any(
        (project / part / name).is_file() for name in sources for part in ("op_api", "op_host", "op_host/op_api")
    )


def _header(definition: Definition) -> str:
    lines = ["#pragma once", '#include "aclnn/acl_meta.h"', "#ifdef __cplusplus", 'extern "C" {', "#endif"]
    for name, parameters in first_calls(definition).items():
        # The prefix keeps a name such as `default` or `executor` apart from the language's and the interface's own.
        own = [f"{item.c_type} {item.role}_{re.sub(r'[^A-Za-z0-9]', '_', item.name)}" for item in parameters]
        lines.append(f"aclnnStatus {name}({', '.join([*own, _FIRST_TAIL])});")
    return "\n".join([*lines, f"aclnnStatus aclnn{definition.name}({_SECOND});", "#ifdef __cplusplus", "}", "#endif\n"])


def generate(definitions: Sequence[Definition]) -> Source:
    """A C file that defines the operators' aclnn functions. Their headers are in its folder."""
    files = {name: _header(definition) for definition in definitions for name in sorted(header_names(definition.name))}
    files["aclnn.c"] = '#include "aclnn/acl_meta.h"\n' + calls.bodies(calls.declarations("".join(files.values())))
    return Source(folder_with(files) / "aclnn.c")
