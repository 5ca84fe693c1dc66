"""Before optimisation: find the kernels, give each an entry point, and keep the optimiser from changing them."""

import re
from dataclasses import dataclass

from davsim.frontend.c_types import Member
from davsim.frontend.ir import library_calls
from davsim.frontend.ir.debug_info import DebugInfo
from davsim.frontend.ir.text import NAME, Function, functions, typed_value, unescape
from davsim.frontend.ir.unset.divisions import with_unset_quotients
from davsim.frontend.ir.unset.variables import mark_unset
from davsim.frontend.source.unit import ENTRY_VARIABLE
from davsim.isa.model.sites import Frame

ENTRY_PREFIX = "davsim_entry_"

_WORKSPACE_VARIABLE = "@davsim_workspace"
"""If a library defines this, it is set to the system workspace before a kernel starts, as by the vendor's compiler."""
_SYSTEM_WORKSPACE_BYTES = 16 << 20
_MARKED_WORKSPACE = re.compile(r"@llvm\.var\.annotation[\w.]*\(ptr (%[\w$]+)\.addr,")

_ANNOTATION = re.compile(rf"\{{ ptr (?:addrspacecast \(ptr addrspace\(1\) )?@({NAME})(?: to ptr\))?, ptr @({NAME}),")
_LINKAGE = re.compile(r"^define (?:(?:linkonce_odr|weak_odr|weak|available_externally|internal|dso_local|hidden) )*")
_COMDAT = re.compile(rf" comdat(?:\(\${NAME}\))?(?= |$)")
# With these, the optimiser drops reloads after a wait, and reads memory that the kernel never would.
_PROMISES = re.compile(r" (?:noalias|dereferenceable(?:_or_null)?\(\d+\))(?=[ ,)])")
# Device code has no constructors at load, so the ones in a file with host code are the host's.
_UNWANTED = re.compile(
    r"^(?:\s+#dbg_|\s+call void @llvm\.var\.annotation"
    r"|@llvm\.(?:global\.annotations|global_[cd]tors|(?:compiler\.)?used) =).*\n",
    re.MULTILINE,
)
# Signatures have been read by now. Without these lists the optimiser carries no variables and few types along.
# A vector type keeps its list, or else the optimiser would find the debug information invalid and drop all of it.
_TYPE_LISTS = re.compile(
    r"(?<!DIFlagVector), (?:retainedNodes|retainedTypes|enums|imports|globals|elements|templateParams): !\d+"
)


@dataclass(frozen=True)
class KernelInfo:
    symbol: str
    name: str
    """As in the source, with any template arguments."""
    frame: Frame
    parameters: tuple[Member, ...]
    annotations: frozenset[str]


def annotations_in(module: str) -> dict[str, set[str]]:
    """By the symbol of a function or a variable."""
    annotations: dict[str, set[str]] = {}
    for line in re.findall(r"^@llvm\.global\.annotations = .*", module, re.MULTILINE):
        for symbol, string in _ANNOTATION.findall(line):
            for text in re.findall(rf'^@{re.escape(string)} = .* c"(.*)\\00"', module, re.MULTILINE):
                annotations.setdefault(symbol, set()).add(unescape(text))
    return annotations


def find_kernels(module: str, defined: list[Function], debug: DebugInfo) -> list[KernelInfo]:
    annotations = annotations_in(module)
    for symbol in re.findall(rf"^@{ENTRY_VARIABLE} = .* ptr @({NAME})", module, re.MULTILINE):
        annotations.setdefault(symbol, set()).update(("davsim.kernel", ENTRY_VARIABLE))
    kernels = []
    for function in defined:
        if "davsim.kernel" in annotations.get(function.name, ()):
            node = function.location
            notes = frozenset(annotations[function.name])
            kernels.append(
                KernelInfo(function.name, debug.name(node), debug.scope(node), tuple(debug.parameters(node)), notes)
            )
    return kernels


def prepare(module: str, debug: DebugInfo) -> tuple[str, list[KernelInfo]]:
    """Entry point `i` takes an array of pointers, one to each argument of kernel `i`."""
    # Most of the text is debug information, which no pattern below needs to pass over.
    module, marker, metadata = module.partition("\n!llvm.")
    module = with_unset_quotients(mark_unset(module, debug), debug)
    defined = functions(module)
    kernels = find_kernels(module, defined, debug)
    by_symbol = {kernel.symbol: kernel for kernel in kernels}
    marked = library_calls.marked_bodies(defined, debug)
    pieces, entries, done = [], {}, 0
    for function in defined:
        header = _COMDAT.sub("", function.header)
        # What no kernel reaches, host code included, is then dropped.
        header = _LINKAGE.sub("define " if function.name in by_symbol else "define internal ", header)
        pieces += [module[done : function.span[0]], f"{header}\n{marked.get(function.name, function.body)}}}"]
        done = function.span[1]
        if function.name in by_symbol:
            kernel = by_symbol[function.name]
            workspace = _workspace_parameter(function) if f"\n{_WORKSPACE_VARIABLE} = " in module else None
            entries[kernel.symbol] = _entry_point(kernels.index(kernel), function, kernel, workspace)
    text = _UNWANTED.sub("", _PROMISES.sub("", "".join([*pieces, module[done:]])))
    text = re.sub(
        rf"^(@{NAME} = )(?:dso_local |weak_odr )*"
        r"(?=(?:thread_local |unnamed_addr |addrspace\(\d+\) )*(?:global|constant|alias) )",
        r"\1internal ",
        text,
        flags=re.MULTILINE,
    )
    # Merging two calls would lose the line of each. `sanitize_memory` rules out branches that the source never takes.
    text = re.sub(r"^(attributes #\d+ = \{)", r"\1 nomerge sanitize_memory", text, flags=re.MULTILINE)
    metadata = marker + _TYPE_LISTS.sub("", metadata)
    return "".join([text, metadata, library_calls.DECLARATION, *entries.values()]), kernels


def _workspace_parameter(function: Function) -> str | None:
    """The one that is marked `__kfc_workspace__`, or else named like it."""
    if marked := _MARKED_WORKSPACE.search(function.body):
        return marked[1]
    pointers = [name for kind, name in map(typed_value, function.parameters) if kind == "ptr"]
    return min((name for name in pointers if "workspace" in name.lower().replace("_", "")), key=len, default=None)


def _entry_point(number: int, function: Function, kernel: KernelInfo, workspace: str | None) -> str:
    lines, passed, argument, marked = [], [], -1, _MARKED_WORKSPACE.search(function.body)
    for i, parameter in enumerate(function.parameters):
        kind, name = typed_value(parameter)
        # The ABI passes a small struct as its words, named after it, and a large one by its address.
        second_word = name.rstrip('"').endswith(".coerce1")
        if not second_word:
            argument += 1
        is_struct = argument < len(kernel.parameters) and kernel.parameters[argument].ctype.kind == "struct"
        lines += [f"%s{i} = getelementptr ptr, ptr %arguments, i64 {argument}", f"%a{i} = load ptr, ptr %s{i}"]
        if "byval(" in parameter or (is_struct and kind == "ptr" and ".coerce" not in name):
            lines.append(f"%v{i} = getelementptr i8, ptr %a{i}, i64 0")
        else:
            lines += [
                f"%w{i} = getelementptr i64, ptr %a{i}, i64 {int(second_word)}",
                f"%v{i} = load {kind}, ptr %w{i}, align 1",
            ]
        if name == workspace:
            lines.append(f"store ptr %v{i}, ptr {_WORKSPACE_VARIABLE}")
        value = f"%v{i}"
        # A parameter that is marked as the system workspace gets the user's part, which follows that.
        if marked and name == marked[1]:
            value = f"%u{i}"
            lines.append(f"{value} = getelementptr i8, ptr %v{i}, i64 {_SYSTEM_WORKSPACE_BYTES}")
        passed.append(_PROMISES.sub("", parameter.removesuffix(name)) + value)
    lines += [f"call void @{function.name}({', '.join(passed)}) noinline", "ret void"]
    return (
        f"\ndefine void @{ENTRY_PREFIX}{number}(ptr %arguments) {{\n" + "".join(f"  {line}\n" for line in lines) + "}\n"
    )
