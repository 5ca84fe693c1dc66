"""The declarations in host code that does not compile: its tiling classes, and its definition without the functions."""

import re
from collections.abc import Iterable
from pathlib import Path

from davsim.hosts.projects.project import code_of

_CONSTANT = re.compile(
    r"^[ \t]*(?:#[ \t]*define[ \t]+\w+[ \t]+[-+*/()\w \t]+$"
    r"|(?:static\s+)?const(?:expr)?\s+(?:u?int\d*(?:_t)?|size_t|unsigned)\s+\w+\s*=[-+*/<>()\w\s]+;)",
    re.MULTILINE,
)
_TILING_CLASS = re.compile(r"\bBEGIN_TILING_DATA_DEF\s*\(\s*(\w+).*?\bEND_TILING_DATA_DEF\b", re.DOTALL)
_REGISTRATION = re.compile(r"\bREGISTER_TILING_DATA_CLASS\s*\([^()]*\)")
_DEFINITION = re.compile(r"\bclass\s+(\w+)\s*:\s*public\s+(?:ops::)?OpDef\b.*?\bOP_ADD\s*\(\s*\1\b", re.DOTALL)
_CALLBACK = re.compile(r"(\bSet[A-Z]\w+\s*\()[^()]*\)")


def declarations(files: Iterable[Path]) -> list[str]:
    """Source texts, to be compiled each on its own."""
    text = "\n".join(map(code_of, files))
    classes = {found[1]: found[0] for found in _TILING_CLASS.finditer(text)}
    # One that holds others comes after them.
    blocks = sorted(classes.values(), key=lambda block: "FIELD_DEF_STRUCT" in block)
    tiling = ";\n".join([*blocks, *dict.fromkeys(_REGISTRATION.findall(text)), ""])
    library = '#include "tiling/tiling_api.h"\n' * any(
        name not in classes for name in re.findall(r"FIELD_DEF_STRUCT\s*\(\s*(\w+)", tiling)
    )
    texts = [f"{library}namespace optiling {{\n{_constants(tiling, text)}{tiling}}}\n"] * bool(blocks)
    for found in _DEFINITION.finditer(text):
        body = _CALLBACK.sub(r"\1nullptr)", found[0])
        texts.append(f"namespace ops {{\n{_constants(body, text)}{body});\n}}\n")
    return texts


def _constants(user: str, text: str) -> str:
    """The whole-number constants in `text` that `user` needs."""
    needed, lines = set(re.findall(r"\w+", user)), dict[str, str]()
    for line in reversed(_CONSTANT.findall(text)):
        name = re.findall(r"define\s+(\w+)|(\w+)\s*=", line)[0]
        if "".join(name) in needed:
            lines.setdefault("".join(name), line)
            needed |= set(re.findall(r"\w+", line))
    return "".join(f"{line}\n" for line in reversed(lines.values()))
