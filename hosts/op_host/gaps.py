"""Why a host file does not compile: a fault of its own, or a part of the vendor's toolkit that davsim lacks.

Only the first error counts, since the others may follow from it. What is in doubt is the file's fault.
"""

import difflib
import re
from pathlib import PurePath

from davsim.base.errors import Error, NotModelledError
from davsim.hosts.projects.headers import HOST_FOLDERS
from davsim.hosts.projects.project import Project

_HEADER = re.compile(r"'([^']+)' file not found|cannot find (\S+);|: (\S+) is part of ")
_TOOLKIT_HEADER = re.compile(r"(?!\.|op_host/|op_kernel/)[^/]+/.*|(?:ops?|error|ge|aclnn|runtime2?|platform)_.*")
_MEMBER = re.compile(
    r"no (?:member|type|template) named '(\w+)' in (?:namespace )?"
    r"'((?:ge|gert|fe|Ops|platform_ascendc|matmul_tiling|AscendC|ops::Op[A-Z]\w*)\b[^']*)'"
)
_MACRO = re.compile(
    r"(?:undeclared identifier|unknown type name) '((?:OPS?|GE|IMPL|REG|REGISTER|VECTOR|CUBE)_[A-Z_]+)'"
)
_ALIKE = 0.9


def toolkit_gap(error: Error, project: Project) -> str | None:
    """The header or the name that davsim lacks, or None if the vendor's build would refuse the file too."""
    message = str(error).splitlines()[0]
    if found := _HEADER.search(message):
        header = found[1] or found[2] or found[3]
        is_own = any(_is_slip(PurePath(header).name, own.name) for own in project.host_headers)
        return header if _TOOLKIT_HEADER.fullmatch(header) and not is_own else None
    if found := _MEMBER.search(message):
        is_slip = any(_is_slip(found[1], name) for name in _our_names() - {found[1]})
        return None if is_slip else f"{found[2]}::{found[1]}"
    if found := _MACRO.search(message):
        return found[1]
    if isinstance(error, NotModelledError) and "intrinsic" not in message:  # Host code has no intrinsics to lack.
        return next(iter(re.findall(r"'(\w+)'", message)), message)
    return None


def _our_names() -> set[str]:
    headers = (path for folder in HOST_FOLDERS for path in folder.rglob("*.h"))
    return {name for path in headers for name in re.findall(r"\w+", path.read_text())}


def _is_slip(written: str, known: str) -> bool:
    """Whether one looks like a misspelling of the other. Names that differ in digits are of other chips or types."""
    alike = difflib.SequenceMatcher(None, written.lower(), known.lower()).ratio() >= _ALIKE
    return alike and re.findall(r"\d+", written) == re.findall(r"\d+", known)
