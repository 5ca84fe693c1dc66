"""Why a host file does not compile: a fault of its own, or a part of the vendor's toolkit that davsim lacks.

Only the first error counts, since the others may follow from it. What is in doubt is the file's fault.
"""

import difflib
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path, PurePath

from davsim.base.errors import Error, NotModelledError
from davsim.hosts.projects.headers import HOST_FOLDERS
from davsim.hosts.projects.project import Project

_HEADER = re.compile(r"'([^']+)' file not found|cannot find (\S+);|: (\S+) is part of ")
_TOOLKIT_HEADER = re.compile(r"(?!\.|op_host/|op_kernel/)[^/]+/.*|(?:ops?|error|ge|aclnn|runtime2?|platform)_.*")
_MEMBER = re.compile(
    r"no (?:member|type|template) named '(\w+)' in (?:namespace )?"
    r"'((?:ge|gert|fe|nlohmann|Ops|platform_ascendc|matmul_tiling|AscendC|ops::Op[A-Z]\w*)\b[^']*)'"
)
_GLOBAL = re.compile(
    r"(?:undeclared identifier|unknown type name|no template named) '((?:OPS?|GE|IMPL|REG|REGISTER|VECTOR|CUBE)_[A-Z_]+"
    r"|Conv3dTilingApi|ConvBackpropApi|ConvCommonApi|(?:TConv3D|Conv3DBackprop)\w+Tiling\w*|H[cC][cC][lL]\w+|domi)'"
)
_ALIKE = 0.9


def toolkit_gap(error: Error, project: Project) -> str | None:
    """The header or the name that davsim lacks, or None if the vendor's build would refuse the file too."""
    message = str(error).splitlines()[0]
    gap = _lacking(message)
    if gap and _HEADER.search(message) and any(_is_slip(PurePath(gap).name, own.name) for own in project.host_headers):
        return None
    if gap is None and isinstance(error, NotModelledError) and "intrinsic" not in message:
        return next(iter(re.findall(r"'(\w+)'", message)), message)  # Host code has no intrinsics to lack.
    return gap


def report(errors: Mapping[Path, Error]) -> str:
    """Each name that davsim lacks, once and with its first use, and then each other error once."""
    lacking: dict[str, str] = {}
    others: dict[str, None] = {}
    for error in errors.values():
        for text in re.split(r"\n(?=\S)", str(error)):
            first = text.splitlines()[0]
            if name := _lacking(first):
                lacking.setdefault(name, first.partition(": ")[0])
            elif not re.fullmatch(r"and \d+ more errors", text):
                others[text] = None
    if not lacking:
        return "\n".join(others)
    lines = ["davsim does not provide:", *(f"  {place}: {name}" for name, place in lacking.items())]
    if others:
        lines += ["other errors, which may follow from those:", *others]
    return "\n".join(lines)


def _lacking(message: str) -> str | None:
    if found := _HEADER.search(message):
        header = found[1] or found[2] or found[3]
        return header if _TOOLKIT_HEADER.fullmatch(header) else None
    if found := _MEMBER.search(message):
        is_slip = any(_is_slip(found[1], name) for name in _our_names() - {found[1]})
        return None if is_slip else f"{found[2]}::{found[1]}"
    if found := _GLOBAL.search(message):
        return found[1]
    return None


@cache
def _our_names() -> set[str]:
    headers = (path for folder in HOST_FOLDERS for path in folder.rglob("*.h"))
    return {name for path in headers for name in re.findall(r"\w+", path.read_text())}


def _is_slip(written: str, known: str) -> bool:
    """Whether one looks like a misspelling of the other. Names that differ in digits are of other chips or types."""
    alike = difflib.SequenceMatcher(None, written.lower(), known.lower()).ratio() >= _ALIKE
    return alike and re.findall(r"\d+", written) == re.findall(r"\d+", known)
