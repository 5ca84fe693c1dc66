"""Turns clang's output into a message about the user's own lines."""

import re
from typing import NamedTuple

from davsim.base.errors import CompileError, Error, FileError, NotModelledError
from davsim.base.files import read_text
from davsim.frontend.source.unit import Source, is_library
from davsim.isa.model.machine import Machine
from davsim.isa.model.target import Target
from davsim.isa.targets import built_in_targets, family_of
from davsim.languages.ascendc.names import lacking_name

_MOST_ERRORS = 8
_MOST_NOTES = 3
_DIAGNOSTIC = re.compile(r"^(.+?):(\d+):\d+: (?:fatal )?(error|note): (.*)$", re.MULTILINE)
_SPACE_NAMES = ("", "__gm__", "__ubuf__", "__cbuf__", "__ca__", "__cb__", "__cc__", "__fbuf__", "__biasbuf__")
_UNKNOWN_NAME = re.compile(
    r"(?:use of undeclared identifier|unknown type name|no (?:member|type|template) named) '(\w+)'"
)
_LIKE_AN_INTRINSIC = re.compile(
    r"v(?!al|ar|ec|er|ie|is|ol)[a-z0-9_]{2,}|mad\w*|\w+_to_(?:gm|ubuf|cbuf|c[abc]|bt|fbuf)\w*"
    r"|(?:copy|load|set|get|wait|img2col|col2img|scatter|create|broadcast|ffts|hset|hwait)_[a-z0-9_]+"
)
_OF_LATER_CHIPS = re.compile(
    r"__sim[dt]_(?:vf|callee)__|__VEC_SCOPE__|asc_vf_call|MicroAPI|RegTensor|MaskReg|vlds|vsts"
    r"|vector_(?:bool|align|[fsu](?:8|16|32|64)|bf16)|hifloat8_t|(?:float|fp)(?:8|4|4x2)_e\dm\d\w*_t"
)
_CORE_MACRO = re.compile(r"(__DAV_[CML]\d{3})\w*")
_GUARD = re.compile(rf"(__NPU_ARCH__|__CCE_AICORE__) *== *(\d+)|{_CORE_MACRO.pattern}")
_OTHER_LIBRARIES = {
    "c_api": "Ascend C's C API, which davsim does not model; its C++ API and the CCE intrinsics are modelled",
    "atvoss": "the vendor's operator templates, which davsim does not bundle; give their folder with -I",
}


class UnknownNamesError(CompileError, NotModelledError):
    """The source does not compile because of what davsim does not model."""


class Diagnostic(NamedTuple):
    file: str
    line: int
    level: str
    message: str


def errors_in(output: str) -> list[list[Diagnostic]]:
    """Each error, followed by its notes."""
    output = re.sub(r"__attribute__\(\(address_space\(([1-8])\)\)\)", lambda found: _SPACE_NAMES[int(found[1])], output)
    groups: list[list[Diagnostic]] = []
    for file, line, level, message in _DIAGNOSTIC.findall(output):
        if level == "error" or not groups:
            groups.append([])
        groups[-1].append(Diagnostic(file, int(line), level, message))
    return groups


def user_line(group: list[Diagnostic]) -> Diagnostic:
    """An error inside a library's template belongs to the line that instantiated it."""
    return next((item for item in group if not is_library(item.file)), group[0])


def only_in_launches(error: CompileError) -> bool:
    groups = errors_in(str(error))
    return bool(groups) and all(re.search(r"<<<|>>>\s*\(", "".join(_quote(group[0]))) for group in groups)


def _lacking_intrinsic(message: str) -> tuple[str, str] | None:
    found = _UNKNOWN_NAME.match(message)
    if found is None or not _LIKE_AN_INTRINSIC.fullmatch(found[1]):
        return None
    return found[1], "is not declared, and is not an intrinsic that davsim models"


def _lacking_host_call(message: str) -> tuple[str, str] | None:
    found = _UNKNOWN_NAME.match(message)
    if found is None or not re.fullmatch(r"(?:acl(?:rtc?|nn|op|mdl)?|rt)[A-Z]\w+|ACL_\w+", found[1]):
        return None
    return found[1], "is not in the part of acl that davsim provides"


_LACKING = (lacking_name, _lacking_intrinsic, _lacking_host_call)
"""Each takes one of clang's messages, and gives the name that it is about and why it is not there, if that is davsim's
doing and not a slip of the user's."""


def explain(error: CompileError) -> Error:
    """What davsim lacks is listed in full, and ahead of the other errors, which often only follow from it."""
    groups = errors_in(str(error))
    if not groups:
        return error
    for group in groups:
        if cause := _sole_cause(group):
            return cause
    lacking: dict[tuple[str, str], dict[str, None]] = {}
    others = []
    for group in groups:
        place, found = user_line(group), next(filter(None, (ask(group[0].message) for ask in _LACKING)), None)
        if found:
            lacking.setdefault(found, {})[f"{place.file}:{place.line}"] = None
        else:
            others.append(group)
    listed = [_render_lacking(*found, *places) for found, places in lacking.items()]
    return (UnknownNamesError if lacking else CompileError)("\n".join([*listed, render_errors(others)]).rstrip())


def render_errors(groups: list[list[Diagnostic]]) -> str:
    shown = list(dict.fromkeys(map(_render, groups)))
    rest = [f"and {len(shown) - _MOST_ERRORS} more errors"] if len(shown) > _MOST_ERRORS else []
    return "\n".join([*shown[:_MOST_ERRORS], *rest])


def _render_lacking(name: str, reason: str, first: str, *others: str) -> str:
    later = [place.rpartition("/")[2] for place in others[:_MOST_NOTES]] + ["more"] * (len(others) > _MOST_NOTES)
    return f"{first}: error: '{name}' {reason}" + f" (also at {', '.join(later)})" * bool(later)


def _sole_cause(group: list[Diagnostic]) -> Error | None:
    """After some errors, the rest say nothing more."""
    message, place = group[0].message, user_line(group)
    where = f"{place.file}:{place.line}"
    if header := re.match(r"'((?:pto/|common/pto_)[^']*)' file not found", message):
        return CompileError(
            f"{where}: cannot find {header[1]}; davsim bundles no PTO headers, so give the include folder of your "
            "pto-isa with -I (include_dirs in Python)"
        )
    if header := re.match(r"'((?:[\w/]+/)?aclnn_\w+\.h)' file not found", message):
        return CompileError(
            f"{where}: cannot find {header[1]}; `davsim exec --op DIR` generates the aclnn headers of a project. "
            "CANN's built-in operators, and interfaces that a project writes by hand in op_api, are not provided"
        )
    if header := re.match(r"'((c_api|simt_api|tensor_api|atvoss)/[^']*)' file not found", message):
        library = _OTHER_LIBRARIES.get(header[2]) or f"Ascend C for a later architecture (A5); {_architectures()}"
        return UnknownNamesError(f"{where}: {header[1]} is part of {library}")
    name = _UNKNOWN_NAME.match(message)
    if name and _OF_LATER_CHIPS.fullmatch(name[1]):
        return UnknownNamesError(f"{where}: '{name[1]}' belongs to a later architecture (A5); {_architectures()}")
    return None


def refuse_other_architectures(source: Source) -> None:
    if "__PTO_AUTO__" in source.defines:
        raise NotModelledError(
            f"{source.path}: PTO's auto mode needs the vendor's compiler to place tiles and flags; leave __PTO_AUTO__ "
            "undefined, and use the kernel's manual version or the code that PTOAS generates"
        )
    for name, value in source.defines.items():
        core = _CORE_MACRO.fullmatch(name)
        if core or name == "__NPU_ARCH__":
            macro = core[1] if core else f"{name}={value}"
            if not any(_defines(target, macro) for target in family_of(source.machine.target)):
                raise NotModelledError(
                    f"{source.path}: {name}={value} chooses another architecture; {_architectures()}"
                )


def refuse_guarded_kernels(source: Source) -> None:
    """For a file in which no kernel was found."""
    text = read_text(source.path)
    tests = (test for line in re.finditer(r"#\s*if.*", text) for test in _GUARD.finditer(text, *line.span()))
    guard = next(
        (test for test in tests if not _defines(source.machine.target, test[3] or f"{test[1]}={test[2]}")), None
    )
    if guard and "__global__" not in text[: guard.start()] and "__global__" in text and not re.search(r"#\s*el", text):
        raise NotModelledError(f"{source.path}: its kernels are only for {guard[0]}; {_architectures()}")


def _defines(target: Target[Machine], macro: str) -> bool:
    """Whether some kind of core has this `NAME=VALUE`, or a macro whose name starts with these words."""
    return any(own == macro or own.startswith(f"{macro}_") for macros in target.macros.values() for own in macros)


def _architectures() -> str:
    titles = ", ".join(target.title for target in built_in_targets() if target.macros)
    return f"davsim models {titles}, so use the kernel's version for one of those"


def _render(group: list[Diagnostic]) -> str:
    place, notes = user_line(group), [item for item in group[1:] if not item.message.startswith("in instantiation")]
    lines = [f"{place.file}:{place.line}: error: {group[0].message}", *_quote(place)]
    if place is not group[0]:
        lines.append(f"  note: in {group[0].file.rpartition('/')[2]}:{group[0].line}")
    for note in list(dict.fromkeys(notes))[:_MOST_NOTES]:
        where = "" if note.level == "fix" or is_library(note.file) else f"{note.file}:{note.line}: "
        lines.append(f"  {note.level}: {where}{note.message}")
    return "\n".join(lines)


def _quote(place: Diagnostic) -> list[str]:
    text = source_line(place.file, place.line).strip()
    return [f"    {text[:200]}"] if text else []


def source_lines(file: str) -> list[str]:
    try:
        return read_text(file).split("\n")
    except FileError:  # A #line directive can name a file that is not here.
        return []


def source_line(file: str, number: int) -> str:
    return "".join(source_lines(file)[number - 1 : number])
