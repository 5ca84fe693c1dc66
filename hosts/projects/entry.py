"""The source that the vendor's build generates around an operator's kernel: macros, tiling structs and an entry."""

from collections.abc import Mapping
from dataclasses import replace

from davsim.base.errors import CompileError
from davsim.frontend.source.unit import ENTRY_VARIABLE, Source
from davsim.hosts.cxx.generated import folder_with
from davsim.hosts.projects.definition import FORMAT_NAMES, TYPE_NAMES, Slot, c_type
from davsim.hosts.projects.dispatch import Function, Instance, Survey
from davsim.hosts.projects.headers import include_line
from davsim.hosts.projects.project import plain
from davsim.languages.ascendc.includes import INCLUDE


def type_macros(kinds: Mapping[Slot, tuple[int, int]]) -> dict[str, str]:
    """From each tensor's type and format. An output with the name of an input is known as `NAME_ref`."""
    macros: dict[str, str] = {}
    for (side, name), (number, layout) in kinds.items():
        if side == "output" and ("input", name) in kinds:
            name += "_ref"
        macros[f"DTYPE_{name.upper()}"] = c_type(number)
        macros[f"ORIG_DTYPE_{name.upper()}"] = str(number) if number in TYPE_NAMES else "DT_UNDEFINED"
        if name.upper() not in FORMAT_NAMES.values():
            macros[f"FORMAT_{name.upper()}"] = str(layout)
    return macros


def kernel_function(survey: Survey, *names: str) -> Function:
    """The kernel that has one of the `names`, which are tried in order, or else the file's only kernel."""
    kernels = {plain(kernel.name): kernel for kernel in survey.kernels}
    for name in (*map(plain, names), *(kernels if len(kernels) == 1 else ())):
        if name in kernels:
            return kernels[name]
    found = ", ".join(kernel.name for kernel in kernels.values()) or "none"
    raise CompileError(f"{survey.path}: no __global__ function is named after {names[-1]}; it has {found}")


def wrapped(
    source: Source,
    function: Function,
    instance: Instance,
    *,
    has_workspace: bool,
    structs: str,
    default_struct: str,
    constant: bytes | None,
) -> Source:
    """`constant` is the tiling data of a static shape."""
    lines = ['#include "kernel_operator.h"', f'#include "{INCLUDE}/davsim/operator_entry.h"', structs]
    if default_struct:
        lines += ["#undef DAVSIM_DEFAULT_TILING", f"#define DAVSIM_DEFAULT_TILING {default_struct}"]
    if constant is not None:
        lines.append(
            f"constexpr unsigned char davsim_static_tiling[] = {{{', '.join(map(str, constant + bytes(1)))}}};"
        )
        lines.append(f'#include "{INCLUDE}/davsim/static_tiling.h"')
    names = function.parameters
    callee = function.name + instance.arguments if function.is_template else function.name
    cores = f"__mix__{instance.ratio}" if instance.ratio else ""
    lines += [
        include_line(source.path),
        "namespace davsim_operator {",
        f"__global__ {cores} void {function.name}({', '.join(f'uint8_t* {name}' for name in names)}) {{",
    ]
    if has_workspace:
        lines.append(f"    {names[-2]} = SplitWorkspace({names[-2]});")
    lines += [
        f"    ::{callee}({', '.join(f'Pointer{{{name}}}' for name in names)});",
        "}\n}",
        f'extern "C" {{ auto* {ENTRY_VARIABLE} = &davsim_operator::{function.name}; }}\n',
    ]
    name = source.path.name
    return replace(source, path=folder_with({name: "\n".join(lines)}) / name, lone_type=instance.lone_type)
