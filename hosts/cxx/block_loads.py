"""A pass over host code that has it report what it reads with `memcpy`, `memmove` and `memcmp`.

clang plants such reports before plain loads only. Both kinds go to runtime.c, for acl/child/spare_room.py.
"""

import re

from davsim.frontend.ir.text import call_in, instruction_in, typed_value

_CALL = re.compile(
    r"^ .*\bcall .*@(?:llvm\.mem(?:cpy|move)\.p0\.p0\.i64|memcpy|memmove|memcmp|bcmp)\(.*$", re.MULTILINE
)
_COMPARISONS = ("@memcmp", "@bcmp")
_LARGEST_STRUCT_BYTES = 32
"""A copy of a fixed size up to this is left alone, so that the optimiser can keep small structs in registers."""
_DECLARATION = "declare void @davsim_block_load(ptr, i64, i32) nounwind memory(inaccessiblemem: readwrite)\n"


def plant(module: str) -> str:
    """`module` is unoptimised."""
    return _CALL.sub(lambda found: _reports(found[0]) + found[0], module) + _DECLARATION


def _reports(line: str) -> str:
    call = call_in(instruction_in(line)[2])
    arguments = [typed_value(argument) for argument in call.arguments[:3]]
    if [kind for kind, _ in arguments] != ["ptr", "ptr", "i64"]:  # The program's own function of that name.
        return ""
    first, second, size = (value for _, value in arguments)
    is_copy = call.callee not in _COMPARISONS
    if is_copy and size.isdigit() and int(size) <= _LARGEST_STRUCT_BYTES:
        return ""
    sources = [second] if is_copy else [first, second]
    return "".join(f"  call void @davsim_block_load(ptr {source}, i64 {size}, i32 {is_copy:d})\n" for source in sources)
