"""Tells a name or a header of Ascend C that davsim lacks from a user's own mistake."""

import re
from functools import cache

from davsim.base.errors import CompileError, Error
from davsim.frontend.source.diagnostics import UnknownNamesError, architecture_advice, render_lacking
from davsim.frontend.source.library import is_library
from davsim.frontend.source.syntax import numbered_lines
from davsim.languages.ascendc.api_table import entries
from davsim.languages.ascendc.includes import KERNEL_API
from davsim.sim.services import Request

_ON_A2 = "is part of Ascend C, but davsim does not model it"
_ELSEWHERE = "is part of Ascend C for other chips, not for A2 and A3"
_COMMUNICATES = "communicates between devices, and several devices are not modelled"
_NOT_DECLARED = {"Conv2D", "Gemm", "Mutex", "Reg", "Simt"}
_INNER_FUNCTION = re.compile(r"([A-Z]\w+?)(?:IntrinsicsImpl|Impl|Calc?)")
# By the function of ascendc/unlisted/declared.h that a call ends in.
_ONLY_DECLARED = {"OnlyDeclared": _ON_A2, "OnlyOnOtherChips": _ELSEWHERE, "NeedsOtherDevices": _COMMUNICATES}
# By the macro that declares a function there.
_DECLARED_BY = {"DECLARED": _ON_A2, "ELSEWHERE": _ELSEWHERE, "COMMUNICATES": _COMMUNICATES}
_DECLARED_TEMPLATES = {
    "Hccl": _COMMUNICATES,
    **dict.fromkeys(("CreateCubeResGroup", "Conv3D", "Conv3DBackpropFilter", "Conv3DBackpropInput"), _ON_A2),
}
_OTHER_LIBRARIES = {
    "atvoss": "the vendor's operator templates, which davsim does not bundle; give their folder with -I",
}


@cache
def _declared() -> frozenset[str]:
    """More than is declared: every word of our headers' code."""
    code = "".join(path.read_text() for path in KERNEL_API.rglob("*.h"))
    return frozenset(re.findall(r"\w+", re.sub(r'//.*|"[^"\n]*"|\bDavsimLowering::\w+', "", code)))


def why_lacking(name: str) -> str | None:
    if name in _declared():
        return None
    if name in _NOT_DECLARED:
        return _ELSEWHERE
    if re.match(r"(?:acl)?shmemx?_", name):
        return _COMMUNICATES
    inner = _INNER_FUNCTION.fullmatch(name)
    if inner and any(inner[1] in entry.names for entry in entries()):
        return f"is not declared; if it is the vendor's inner function, which davsim lacks, call {inner[1]} instead"
    return None


@cache
def _only_declared() -> dict[str, str]:
    """Why each name cannot run. Members, which are indented in the headers, have names that are too common."""
    text = "".join(path.read_text() for path in sorted((KERNEL_API / "unlisted").glob("*.h")))
    reasons = dict(_DECLARED_TEMPLATES)
    for line in re.findall(r"^ASCENDC_.*", text, re.MULTILINE):
        for macro, arguments in re.findall(rf"({'|'.join(_DECLARED_BY)})\((.*?)\)", line):
            names = arguments.split(", ") if macro == "ELSEWHERE" else arguments.split(", ")[1:]
            reasons |= dict.fromkeys(names, _DECLARED_BY[macro])
    return reasons


def declared_calls_in(text: str) -> list[str]:
    """Notes on the calls that are only declared, for preprocessed text that does not compile. It goes by spelling."""
    reasons, own = _only_declared(), set()
    spelling = re.compile(rf"(?P<before>\w+[\s&*]+|\.|->|\w+::)?\b(?P<name>{'|'.join(reasons)})\s*[<(]")
    places: dict[str, dict[str, None]] = {}
    is_ours = cache(is_library)
    for file, number, line in numbered_lines(text):
        for found in () if is_ours(file) else spelling.finditer(line[0]):
            before = (found["before"] or "").strip()
            if before in ("", "return", "else", "AscendC::", "Conv3dApi::", "ConvBackpropApi::"):
                places.setdefault(found["name"], {})[f"{file}:{number}"] = None
            elif not before.endswith((".", "->", "::")):
                own.add(found["name"])
    return [
        render_lacking(name, f"{reasons[name]}; a run stops if it gets there", *lines, level="note")
        for name, lines in places.items()
        if name not in own
    ]


def refuse_declared(request: Request) -> int:
    """The run has reached a call that is only declared. It is listed first, and then the others in the program."""
    places: dict[tuple[str, str], dict[str, None]] = {}
    for site in (request.site(), *request.call_chains()):
        if site.frames and site.frames[0].library and site.frames[0].function in _ONLY_DECLARED:
            frame, reason = site.user_frames[0], _ONLY_DECLARED[site.frames[0].function]
            places.setdefault((site.call, reason), {})[f"{frame.file}:{frame.line}"] = None
    raise CompileError("\n".join(render_lacking(*call, *lines) for call, lines in places.items()))


def lacking_header(header: str, where: str) -> Error | None:
    found = re.match(r"(c_api|simt_api|tensor_api|atvoss)/", header)
    if found is None:
        return None
    library = _OTHER_LIBRARIES.get(found[1]) or f"Ascend C for a later architecture (A5); {architecture_advice()}"
    return UnknownNamesError(f"{where}: {header} is part of {library}")
