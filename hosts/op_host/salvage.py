"""What can be used of host code that does not compile as it is."""

import re
from collections.abc import Iterable
from pathlib import Path

from davsim.frontend.source import tokens
from davsim.frontend.source.library import is_library
from davsim.hosts.projects.headers import TEMPLATE_LIBRARY
from davsim.hosts.projects.project import HEADER_SUFFIXES, code_of

_CONSTANT = re.compile(
    r"^[ \t]*(?:#[ \t]*define[ \t]+(?P<macro>\w+)[ \t]+[-+*/()\w \t]+$"
    r"|(?:static\s+)?const(?:expr)?\s+(?:u?int\d*(?:_t)?|size_t|unsigned)\s+(?P<variable>\w+)\s*=[-+*/<>()\w\s]+;)",
    re.MULTILINE,
)
_TILING_CLASS = re.compile(r"\bBEGIN_TILING_DATA_DEF\s*\(\s*(\w+).*?\bEND_TILING_DATA_DEF\b", re.DOTALL)
_REGISTRATION = r"\bREGISTER_TILING_DATA_CLASS\s*\("
_DEFINITION = re.compile(r"\bclass\s+(\w+)\s*:\s*public\s+(?:ops::)?OpDef\b.*?\bOP_ADD\s*\(\s*\1\b", re.DOTALL)
_CALLBACK = r"\bSet[A-Z]\w+\s*\("
_LINE_MARKER = re.compile(r'^(# \d+ "(.*)".*\n)', re.MULTILINE)
_TEMPLATE_KERNEL = re.compile(rf"#\s*include.*{TEMPLATE_LIBRARY}(?:util/|.*_sch|.*_operator)")


def without_template_kernels(text: str) -> str:
    """Preprocessed text without the headers that build kernels from the template library of later chips."""
    first, *parts = _LINE_MARKER.split(text)
    pieces = list(zip(parts[::3], parts[1::3], parts[2::3], strict=True))
    headers = {Path(file) for _, file, _ in pieces if file.endswith(HEADER_SUFFIXES) and not is_library(file)}
    kernels = {str(path) for path in headers if path.is_file() and _TEMPLATE_KERNEL.search(code_of(path))}
    return first + "".join(marker if str(Path(file)) in kernels else marker + lines for marker, file, lines in pieces)


def declarations(files: Iterable[Path]) -> list[str]:
    """Source texts to compile each on its own: the tiling classes, and the definition without its functions."""
    text = "\n".join(map(code_of, files))
    classes = {found[1]: found[0] for found in _TILING_CLASS.finditer(text)}
    # One that holds others comes after them.
    blocks = sorted(classes.values(), key=lambda block: "FIELD_DEF_STRUCT" in block)
    registrations = (text[call.head.start() : call.end] for call in tokens.calls(text, _REGISTRATION))
    tiling = ";\n".join([*blocks, *dict.fromkeys(registrations), ""])
    texts = []
    if blocks:
        needs_library = any(name not in classes for name in re.findall(r"FIELD_DEF_STRUCT\s*\(\s*(\w+)", tiling))
        include = '#include "tiling/tiling_api.h"\n' if needs_library else ""
        texts.append(f"{include}namespace optiling {{\n{_constants(tiling, text)}{tiling}}}\n")
    for found in _DEFINITION.finditer(text):
        callbacks = tokens.calls(found[0], _CALLBACK)
        body = tokens.edited(found[0], ((call.head.end(), call.end, "nullptr)") for call in callbacks))
        texts.append(f"namespace ops {{\n{_constants(body, text)}{body});\n}}\n")
    return texts


def _constants(user: str, text: str) -> str:
    """The whole-number constants in `text` that `user` needs."""
    needed, lines = set(re.findall(r"\w+", user)), dict[str, str]()
    for constant in reversed(list(_CONSTANT.finditer(text))):
        name = constant["macro"] or constant["variable"]
        if name in needed:
            lines.setdefault(name, constant[0])
            needed |= set(re.findall(r"\w+", constant[0]))
    return "".join(f"{line}\n" for line in reversed(lines.values()))
