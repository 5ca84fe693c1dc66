"""Tells a name or a header of Ascend C that davsim lacks from a user's own mistake."""

import re
from functools import cache

from davsim.base.errors import CompileError, Error
from davsim.frontend.source.diagnostics import UnknownNamesError, architecture_advice, render_lacking
from davsim.languages.ascendc.includes import KERNEL_API
from davsim.sim.services import Request

_ON_A2 = "is part of Ascend C, but davsim does not model it"
_ELSEWHERE = "is part of Ascend C for other chips, not for A2 and A3"
_NOT_DECLARED = {
    _ON_A2: "Conv3D Conv3DBackpropFilter Conv3DBackpropInput CreateCubeResGroup CubeResGroupHandle KfcWorkspace "
    "LoadData3DParamsV1",
    _ELSEWHERE: "Conv2D Gemm MarkStamp MicroAPI Mutex Reg Simt asc_vf_call",
}
_REASONS = {name: reason for reason, names in _NOT_DECLARED.items() for name in names.split()}
# By the function of ascendc/unlisted/declared.h that a call ends in.
_ONLY_DECLARED = {
    "OnlyDeclared": _ON_A2,
    "OnlyOnOtherChips": _ELSEWHERE,
    "NeedsOtherDevices": "communicates between devices, and several devices are not modelled",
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
    return _REASONS[name] if name in _REASONS and name not in _declared() else None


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
