"""Makes a module report its cross-core flags, for a kernel whose declared type has none.

sim/cores/lone_cores.py is the other end.
"""

import re

from davsim.isa.davinci.common.table import form_named
from davsim.isa.davinci.header import SYMBOL_PREFIX

_INTRINSIC = re.compile(rf"^  (?:\w+ )?call void @{re.escape(SYMBOL_PREFIX)}([\w.]+)\(.*(, !dbg !\d+).*$", re.MULTILINE)
_STRINGS = ("@davsim.lone.service", "@davsim.lone.type")


def is_flag(symbol: str) -> bool:
    return form_named(symbol).op.cost == "cross_core"


def with_flags_reported(optimised: str, lone_type: str) -> str:
    def reported(call: re.Match[str]) -> str:
        if not is_flag(call[1]):
            return call[0]
        arguments = f"ptr {_STRINGS[0]}, i64 ptrtoint (ptr {_STRINGS[1]} to i64), i64 0, i64 0, i64 0"
        return f"  %davsim.lone.{call.start()} = call i64 @davsim_request({arguments}){call[2]}\n{call[0]}"

    lines = [_INTRINSIC.sub(reported, optimised)]
    for name, text in zip(_STRINGS, ("sim.cores.lone_cores.cross_core_flag", lone_type), strict=True):
        lines.append(f'{name} = private constant [{len(text) + 1} x i8] c"{text}\\00"')
    if "@davsim_request(" not in optimised:
        lines.append("declare i64 @davsim_request(ptr, i64, i64, i64, i64)")
    return "\n".join([*lines, ""])
