"""How PTO's headers are recognised, and what they need."""

import re
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType

from davsim.base.errors import CompileError, Error, NotModelledError
from davsim.base.files import read_text
from davsim.isa.model.conventions import Conventions
from davsim.isa.model.machine import Machine
from davsim.isa.targets import DEFAULT_CHIP
from davsim.sim.language import Language

_HEADER = re.compile(r"/pto/(common/|npu/|comm/|pto[-_]\w+\.hpp$)|/pypto/lib/include/")
"""PTO's own, and the tile operations that PyPTO builds on them."""
_INCLUDED_AS = "(?:pto/|common/pto_)"
_CORE_MACROS = frozenset(("__DAV_VEC__", "__DAV_CUBE__"))
"""PTO chooses its code by these."""
_PLAIN_CALLS = (
    "T(LOAD|STORE|MOV|CVT|MATMUL|EXPANDS|(ADD|SUB|MUL|MAX|MIN)S?|DIV|AND|OR|NOT|EXP|LOG|ABS|NEG|SQRT|RSQRT|L?RELU|AXPY)"
)


class Pto(Language):
    name = "pto"
    address_spaces = "required"  # It specialises templates on them.
    rewrites = ((r"\nuint32_t get_block_idx\(\);", "\n"),)  # It declares this again with a narrower result.
    core_words = MappingProxyType(
        {"cube": r"\b(?:Tile(?:Type::)?(?:Left|Acc)|TileType::Mat)\b", "vector": r"\bTileType::Vec\b"}
    )
    conventions = Conventions(managed_registers=("mask", "ffts_base"), plain_calls=_PLAIN_CALLS)

    def owns(self, file: str) -> bool:
        return _HEADER.search(file) is not None

    def refuse(self, path: Path, defines: Mapping[str, str], machine: Machine) -> None:
        if "__PTO_AUTO__" in defines:
            raise NotModelledError(
                f"{path}: PTO's auto mode needs the vendor's compiler to place tiles and flags; leave __PTO_AUTO__ "
                "undefined, and use the kernel's manual version or the code that PTOAS generates"
            )
        has_code = any(_CORE_MACROS.intersection(macros) for macros in machine.target.macros.values())
        if not has_code and re.search(rf'#\s*include\s*[<"]{_INCLUDED_AS}', read_text(path)):
            raise NotModelledError(
                f"{path}: PTO has no code for the {machine.name}; choose a chip such as {DEFAULT_CHIP}"
            )

    def explain_missing_header(self, header: str, where: str) -> Error | None:
        if not re.match(_INCLUDED_AS, header):
            return None
        return CompileError(
            f"{where}: cannot find {header}; davsim bundles no PTO headers, so give the include folder of your "
            "pto-isa with -I (include_dirs in Python)"
        )


LANGUAGE = Pto()
