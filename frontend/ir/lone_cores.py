"""Makes a module report its cross-core flags, for a kernel whose declared type has none.

sim/cores/lone_cores.py is the other end.
"""

import re

from davsim.isa.model.instruction import SYMBOL_PREFIX, Trait
from davsim.isa.model.machine import Machine
from davsim.isa.model.target import Target
from davsim.isa.targets import declared_form

_INTRINSIC = re.compile(rf"^  (?:\w+ )?call void @{re.escape(SYMBOL_PREFIX)}([\w.]+)\(.*(, !dbg !\d+).*$", re.MULTILINE)
_STRINGS = ("@davsim.lone.service", "@davsim.lone.type")


def with_flags_reported(optimised: str, lone_type: str, target: Target[Machine]) -> str:
    def reported(call: re.Match[str]) -> str:
        if Trait.CROSS_CORE not in declared_form(target, call[1]).instruction.traits:
            return call[0]
        arguments = f"ptr {_STRINGS[0]}, i64 ptrtoint (ptr {_STRINGS[1]} to i64), i64 0, i64 0, i64 0"
        return f"  %davsim.lone.{call.start()} = call i64 @davsim_request({arguments}){call[2]}\n{call[0]}"

    lines = [_INTRINSIC.sub(reported, optimised)]
    for name, text in zip(_STRINGS, ("cross_core_flag", lone_type), strict=True):
        lines.append(f'{name} = private constant [{len(text) + 1} x i8] c"{text}\\00"')
    if "@davsim_request(" not in optimised:
        lines.append("declare i64 @davsim_request(ptr, i64, i64, i64, i64)")
    return "\n".join([*lines, ""])
