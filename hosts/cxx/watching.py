"""A pass over host code that has it report its own use of memory that davsim has marked.

Before each load and store, and each call that moves bytes for it, the code calls `davsim_access` in runtime.c. That
slows it down, so it is done only to programs that can share memory with the device.
"""

import re
from typing import NamedTuple

from davsim.frontend.ir.debug_info import DebugInfo
from davsim.frontend.ir.text import call_in, functions, instruction_in, location_in, size_of, split_list, typed_value
from davsim.frontend.source.library import is_library
from davsim.hosts.cxx.stubs import string_constant

_SHARES_MEMORY = re.compile(r"^(?:declare|define) .*@(?:aclrtMem(?:cpy|cpy2d|set)Async|_ZN7AscendC7GmAlloc\w*)\(", re.M)
_QUALIFIERS = re.compile(r"^(?:atomic |volatile |weak )*")

_LOADS, _STORES = 0, 1
_MOVERS = {
    r"llvm\.mem(?:cpy|move)\..*|mem(?:cpy|move|pcpy)": ((_STORES, 0, 2), (_LOADS, 1, 2)),
    r"llvm\.memset\..*|memset": ((_STORES, 0, 2),),
    r"memcmp|bcmp": ((_LOADS, 0, 2), (_LOADS, 1, 2)),
    r"(?:explicit_)?bzero": ((_STORES, 0, 1),),
    r"fread(?:_unlocked)?": ((_STORES, 0, 1, 2),),
    r"fwrite(?:_unlocked)?": ((_LOADS, 0, 1, 2),),
    r"p?read(?:64)?|recv|_ZNS.*(?:4read|5sgetn|8readsome)(?:B\w+)?EPcl": ((_STORES, 1, 2),),
    r"p?write(?:64)?|send|_ZNS.*(?:5write|5sputn)(?:B\w+)?EPKcl": ((_LOADS, 1, 2),),
}
"""Library functions by their symbols. Each access is its kind, the argument that is its address, and the arguments
whose product is its size."""
_MOVER = re.compile("|".join(f"@({symbols})" for symbols in _MOVERS))

_DECLARATIONS = """declare void @davsim_access(ptr, i64, i64, i32, ptr) nounwind memory(inaccessiblemem: readwrite)
declare void @davsim_calling_from(ptr) nounwind memory(inaccessiblemem: readwrite)
"""


def shares_memory(module: str) -> bool:
    """Whether the code can leave the device using the host's memory. The whole of such a program is watched."""
    return _SHARES_MEMORY.search(module) is not None


def plant(module: str) -> str:
    """`module` is unoptimised, and has its debug information."""
    planter, pieces, done = _Planter(DebugInfo(module, is_library)), [], 0
    for function in functions(module):
        pieces += [module[done : function.span[0]], f"{function.header}\n{planter.watched(function.body)}\n}}"]
        done = function.span[1]
    places = (string_constant(symbol, place) for place, symbol in planter.places.items())
    return "".join([*pieces, module[done:], *places, _DECLARATIONS])


class _Planter:
    def __init__(self, debug: DebugInfo) -> None:
        self._debug = debug
        self.places: dict[str, str] = {}
        """The symbol of each text `file:line`."""

    def watched(self, body: str) -> str:
        lines, own_variables, result = body.splitlines(), set[str](), []
        for line, next_line in zip(lines, [*lines[1:], ""], strict=True):
            name, opcode, rest = instruction_in(line)
            if opcode == "alloca" or (opcode == "getelementptr" and _value(split_list(rest)[1]) in own_variables):
                own_variables.add(name)
            is_call = opcode in ("call", "invoke")
            accesses = _accesses_of_call(rest) if is_call else _accesses_of(opcode, rest)
            accesses = [access for access in accesses if _may_be_marked(access.address, own_variables)]
            if accesses or is_call:
                place = self._place(next_line if opcode == "invoke" else line)
                for kind, address, size, count in accesses:
                    result.append(f"  call void @davsim_access({address}, {size}, {count}, i32 {kind}, ptr {place})")
                if is_call and place != "null" and "@llvm." not in rest:
                    result.append(f"  call void @davsim_calling_from(ptr {place})")
            result.append(line)
        return "\n".join(result)

    def _place(self, line: str) -> str:
        """Null in a library's code, which goes by the line that called it."""
        location = location_in(line)
        frame = self._debug.frames(location)[0] if location else None
        if frame is None or frame.library:
            return "null"
        return self.places.setdefault(f"{frame.file}:{frame.line}", f"@davsim.line{len(self.places)}")


class _Access(NamedTuple):
    """All but its kind are operands with their types."""

    kind: int
    address: str
    item_size: str
    item_count: str = "i64 1"


def _may_be_marked(address: str, own_variables: set[str]) -> bool:
    """A function's own variables and the program's global ones are never marked."""
    return address.startswith("ptr %") and _value(address) not in own_variables


def _value(operand: str) -> str:
    """Without its type, and without the ordering that follows the last operand of an atomic instruction."""
    return typed_value(operand)[1].partition(" ")[0]


def _typed(operand: str) -> str:
    return f"{typed_value(operand)[0]} {_value(operand)}"


def _accesses_of(opcode: str, rest: str) -> list[_Access]:
    if opcode not in ("load", "store", "atomicrmw", "cmpxchg"):
        return []
    rest = _QUALIFIERS.sub("", rest)
    operands = split_list(rest.partition(" ")[2] if opcode == "atomicrmw" else rest)
    data, address = operands[:2] if opcode in ("load", "store") else operands[1::-1]
    return [_Access(_LOADS if opcode == "load" else _STORES, _typed(address), size_of(typed_value(data)[0]))]


def _accesses_of_call(rest: str) -> list[_Access]:
    call = call_in(rest)
    found = _MOVER.fullmatch(call.callee)
    if found is None:
        return []
    accesses = []
    for kind, address, *factors in list(_MOVERS.values())[(found.lastindex or 1) - 1]:
        # A program may have a function of its own with such a name.
        if max(factors) < len(call.arguments) and all(call.arguments[index].startswith("i64 ") for index in factors):
            sizes = (" ".join(typed_value(call.arguments[index])) for index in factors)
            accesses.append(_Access(kind, _typed(call.arguments[address]), *sizes))
    return accesses
