"""The pass over host code: a kernel's body ships its arguments, and each acl call says which line it is on."""

import re
from dataclasses import replace

from davsim.frontend.c_types import Member
from davsim.frontend.ir.debug_info import DebugInfo
from davsim.frontend.ir.prepare import KernelInfo, find_kernels
from davsim.frontend.ir.text import NAME, Function, functions
from davsim.frontend.source.library import is_library

_DEVICE_CALL = re.compile(
    r"^  [^@\n]*\b(?:call|invoke) [^@\n]*@(?:acl(?!Float)\w+|rt[A-Z]\w*|davsim_configure|_Z\d+aclrtlaunch_\w+)\("
    r".*(?:\n +to label .*)?!dbg (!\d+)",
    re.MULTILINE,
)
_VARIABLE = re.compile(rf"#dbg_declare\(ptr (%{NAME}), (!\d+), !DIExpression\((DW_OP_deref)?")
_DECLARATIONS = "declare void @davsim_at(ptr)\ndeclare void @davsim_kernel(i64, i64, i64, ...)\n"


def plant(module: str, unit: int) -> tuple[str, list[KernelInfo]]:
    """`module` is unoptimised. A kernel tells `unit` and its place in the list when it is called."""
    debug = DebugInfo(module, is_library)
    defined = functions(module) if "davsim.kernel" in module else []
    found = {kernel.symbol: kernel for kernel in find_kernels(module, defined, debug)}
    pieces, kernels, done = [], list[KernelInfo](), 0
    for function in defined:
        if function.name in found:
            body, parameters = _shipping(function, debug, f"i64 {unit}, i64 {len(kernels)}")
            kernels.append(replace(found[function.name], parameters=parameters))
            pieces += [module[done : function.span[0]], f"{function.header}\n{body}}}"]
            done = function.span[1]
    places: dict[str, int] = {}

    def with_place(call: re.Match[str]) -> str:
        frame = debug.frames(call[1])[0]
        number = places.setdefault(f"{frame.file}:{frame.line}", len(places))
        return f"  call void @davsim_at(ptr @davsim.place{number})\n{call[0]}"

    text = _DEVICE_CALL.sub(with_place, "".join([*pieces, module[done:]]))
    for place, number in places.items():
        data = place.encode(errors="surrogateescape") + b"\0"
        escaped = "".join(f"\\{byte:02X}" for byte in data)
        text += f'@davsim.place{number} = private constant [{len(data)} x i8] c"{escaped}"\n'
    return text + _DECLARATIONS, kernels


def _shipping(function: Function, debug: DebugInfo, identity: str) -> tuple[str, tuple[Member, ...]]:
    """However the ABI passes a parameter, the debug information says where the function has put it together."""
    lines, addresses, parameters = list[str](), [], list[Member]()
    for address, node, indirect in _VARIABLE.findall(function.body):
        ctype = debug.ctype(debug.fields(node).get("type"))
        if ctype.kind == "struct" and ctype.size_bytes == 1 and not ctype.members:
            continue  # An empty struct is not passed at all.
        if indirect:
            lines.append(f"%davsim.{len(lines)} = load ptr, ptr {address}")
            address = f"%davsim.{len(lines) - 1}"
        addresses.append(f", ptr {address}")
        parameters.append(Member(debug.name(node) or f"arg{len(parameters) + 1}", 0, ctype))
    lines.append(f"call void (i64, i64, i64, ...) @davsim_kernel({identity}, i64 {len(addresses)}{''.join(addresses)})")
    call = "".join(f"  {line}\n" for line in lines)
    return function.body.replace("  ret void", f"{call}  ret void"), tuple(parameters)
