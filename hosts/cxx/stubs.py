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
_DECLARATIONS = """declare void @davsim_at(ptr)
declare i32 @davsim_kernel(i64, i64, i64, ...)
declare i32 @davsim_kernel_with_values(i64, i64, i32, ptr, ptr, i64)
"""
_REAL_TYPES = {2: "half", 4: "float", 8: "double"}
LAUNCHER = "davsim_launch_"
"""Before a kernel's name, the function that its aclrtlaunch header calls."""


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
    text += "".join(string_constant(f"@davsim.place{number}", place) for place, number in places.items())
    return _with_launchers(text, unit, kernels) + _DECLARATIONS, kernels


def string_constant(symbol: str, text: str) -> str:
    data = text.encode(errors="surrogateescape") + b"\0"
    escaped = "".join(f"\\{byte:02X}" for byte in data)
    return f'{symbol} = private constant [{len(data)} x i8] c"{escaped}"\n'


def _with_launchers(module: str, unit: int, kernels: list[KernelInfo]) -> str:
    """Adds the two functions that launch each kernel by name: one for our header, and the vendor's, which a project may
    declare by itself."""
    definitions = {}
    for index, kernel in enumerate(kernels):
        if kernel.name.isidentifier():
            identity = f"i64 {unit}, i64 {index}"
            given = "i32 %blocks, ptr %stream, ptr %values, i64 %count"
            definitions[LAUNCHER + kernel.name] = (given, [f"@davsim_kernel_with_values({identity}, {given})"])
            definitions[f"aclrtlaunch_{kernel.name}"] = _vendors_launcher(kernel, identity)
    if definitions and "@davsim_configure(" not in module:
        module += "declare i32 @davsim_configure(i64, i64, ptr)\n"
    for name, (parameters, (*lines, call)) in definitions.items():
        module = re.sub(rf"^declare [^@\n]*@{name}\(.*\n", "", module, flags=re.MULTILINE)
        if not re.search(rf"^define [^@\n]*@{name}\(", module, re.MULTILINE):
            body = "".join(f"  {line}\n" for line in [*lines, f"%status = call i32 {call}", "ret i32 %status"])
            module += f"define weak i32 @{name}({parameters}) {{\n{body}}}\n"
    return module


def _vendors_launcher(kernel: KernelInfo, identity: str) -> tuple[str, list[str]]:
    """Its parameters, and its lines, of which the last is the call that gives its result. Structs come by address."""
    parameters, addresses = ["i32 %blocks", "ptr %stream"], []
    lines = ["%wide = zext i32 %blocks to i64", "call i32 @davsim_configure(i64 %wide, i64 0, ptr %stream)"]
    for index, (_, _, ctype) in enumerate(kernel.parameters):
        if ctype.kind == "struct":
            parameters.append(f"ptr %at{index}")
        else:
            is_real = ctype.kind in ("f", "bfloat")
            kind = _REAL_TYPES.get(ctype.size_bytes, "fp128") if is_real else f"i{8 * ctype.size_bytes}"
            parameters.append(f"{kind} %value{index}")
            lines += [f"%at{index} = alloca {kind}", f"store {kind} %value{index}, ptr %at{index}"]
        addresses.append(f"ptr %at{index}")
    return ", ".join(parameters), [*lines, _kernel_call(identity, addresses)]


def _kernel_call(identity: str, addresses: list[str]) -> str:
    return f"(i64, i64, i64, ...) @davsim_kernel({', '.join([identity, f'i64 {len(addresses)}', *addresses])})"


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
        addresses.append(f"ptr {address}")
        parameters.append(Member(debug.name(node) or f"arg{len(parameters) + 1}", 0, ctype))
    lines.append(f"%davsim.status = call i32 {_kernel_call(identity, addresses)}")
    call = "".join(f"  {line}\n" for line in lines)
    return function.body.replace("  ret void", f"{call}  ret void"), tuple(parameters)
