"""The CCE syntax that clang lacks, rewritten in preprocessed text. Every line keeps its number."""

import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile

from davsim.frontend.clang.encodings import unescaped
from davsim.frontend.language import BuildRules, installed
from davsim.frontend.source import tokens

KERNEL_NOTE, DEVICE_NOTE = "davsim.kernel", "davsim.device"
"""What the prelude annotates kernels and device functions with."""
GM_NOTE = "davsim.gm"
"""What a variable that is defined `__gm__` is annotated with."""

# Execution spaces. A macro cannot stand for them, since kernels spell them out.
_BOTH_SPACES = re.compile(r"\[\s*(?:host\s*,\s*aicore|aicore\s*,\s*host)\s*\]")
_HOST_SPACE = re.compile(r"\[host\](?=\s+[A-Za-z_])")
_DEVICE_SPACE = re.compile(r"\[\s*aicore\s*\]")
_ASSEMBLY = r"\b(?:__)?asm(?:__)?\s*(?:(?:__)?volatile(?:__)?\s*)?\(\s*"
_HAS_ASSEMBLY = re.compile(r"""asm[\s\w]*\(\s*"(?:"|nop|MOV)""")
"""Starts with a literal, so it passes over our headers many times faster than the patterns that it guards."""
# From `__gm__` to the name in the definition of a variable that is no pointer and no reference.
_GM_VARIABLE = re.compile(
    r"__(?:davsim_gm__|attribute__\(\(address_space\(1\)\)\))(?:[\w:\s]|<(?:[^<>;]|<[^<>;]*>)*>)*?\s"
    r"(?=\w+\s*(?:\[[^];]*\]\s*)*(?:__attribute__\s*\(\([^;={]*\)\)\s*)?[=;{])"
)
_REWRITES = (
    ("__davsim_gm__", ""),
    # String literals are in GM on the device, and in no address space here.
    (r"__attribute__\(\(address_space\(1\)\)\)(?=\s*const\s+char\b)", ""),
    (r"const\s+__attribute__\(\(address_space\(1\)\)\)(?=\s*char\b)", "const"),
)
_ASSEMBLY_REWRITES = (
    (r'"(?:nop)?"[ :]*(?:"memory" *)?\)', "__atomic_signal_fence(5)"),
    (r'"MOV %0, *SYS_CNT(?:\\n)?" *: *"[+=]l" *(\(\w+\)) *\)', r"\1 = get_sys_cnt()"),
    # Kernels take the program counter to prefetch their code, which has no address here.
    (r'"MOV %0, *PC(?:\\n)?" *: *"[+=]l" *(\(\w+\)) *\)', r"\1 = 0"),
)
_LINE_MARKER = re.compile(r'# (\d+) (".*")')
_LAUNCH_END = re.compile(r">>>(?=\s*\()")
_MARK = re.compile(r"__davsim_(kernel|device|host)__")
"""The prelude turns the execution spaces into these for the host's build."""
_HAS_DEVICE_CODE = re.compile(r"\b__global__\b|\b__aicore__\b|\[\s*aicore\s*\]|<<<[^;\"]*>>>\s*\(")
_SCHEDULING_NOTE = "__schedmode__ was ignored: it keeps other launches off the cores, and here each has them to itself"


@cache
def marked_file(quoted: str) -> str:
    """The path that a line marker names."""
    file = unescaped(quoted[1:-1])
    return os.path.normpath(file)


def numbered_lines(text: str) -> Iterator[tuple[str, int, re.Match[str]]]:
    """Each line of preprocessed text, after the file and the line number that it came from."""
    file, number = "", 0
    for line in re.finditer(r"(?m)^.*", text):
        if marker := _LINE_MARKER.match(line[0]):
            file, number = marked_file(marker[2]), int(marker[1])
            continue
        yield file, number, line
        number += 1


def places(text: str, wanted_file: str, wanted_number: int, column: int) -> Iterator[tuple[re.Match[str], int]]:
    """Where in the text a diagnostic points: the line and the offset, for each time that the file was included."""
    for file, number, line in numbered_lines(text):
        if (file, number) == (wanted_file, wanted_number):
            yield line, line.start() + len(os.fsdecode(os.fsencode(line[0])[: column - 1]))


def has_device_code(text: str) -> bool:
    return _HAS_DEVICE_CODE.search(text) is not None


def for_device(text: str, address_spaces: bool, language: BuildRules) -> str:
    for spaces in (_DEVICE_SPACE, _BOTH_SPACES):
        text = spaces.sub(f' __attribute__((annotate("{DEVICE_NOTE}"))) ', text)
    text = _GM_VARIABLE.sub(_marked_gm_variable, text)
    text = with_run_note(text, "davsim.schedmode", _SCHEDULING_NOTE, language)
    if _HAS_ASSEMBLY.search(text):
        for pattern, replacement in _ASSEMBLY_REWRITES:
            text = re.sub(_ASSEMBLY + pattern, replacement, text)
    return _common(text, address_spaces)


def _marked_gm_variable(start: re.Match[str]) -> str:
    """In `using Name = __gm__ T;`, what looks like a variable is the type."""
    before = start.string[max(start.start() - 80, 0) : start.start()]
    is_alias = re.search(r"=[\w\s]*$", before) is not None
    return start[0] if is_alias else f'{start[0]}__attribute__((annotate("{GM_NOTE}"))) '


def for_host(text: str, address_spaces: bool) -> str:
    """As in the vendor's compiler, the host's build skips the bodies of device functions, which may use names that only
    the device's build declares."""
    text = _BOTH_SPACES.sub(" ", _DEVICE_SPACE.sub("__davsim_device__", text))
    return _common(_MARK.sub("", tokens.edited(text, _emptied_bodies(text))), address_spaces)


def _common(text: str, address_spaces: bool) -> str:
    text = _HOST_SPACE.sub(" ", text)
    for pattern, replacement in (*_REWRITES, *(rewrite for language in installed() for rewrite in language.rewrites)):
        text = re.sub(pattern, replacement, text)
    return tokens.edited(text, _launches(text, address_spaces))


def _launches(text: str, address_spaces: bool) -> Iterator[tuple[int, int, str]]:
    """`k<<<configuration>>>(...)` becomes `davsim_configure(configuration) ? void() : k(...)`."""
    for opening in re.finditer(r"<<<(?!<)", text):
        before = text[text.rfind("\n", 0, opening.start()) + 1 : opening.start()]
        if re.search(r'"|\boperator\s*$', re.sub(tokens.LITERAL, "", before)):
            continue
        closing = _end_of_configuration(text, opening.end())
        start = _start_of_name(text, opening.start())
        if closing is None or start is None:
            continue
        kernel = text[start : opening.start()]
        if address_spaces:
            kernel = _converting(kernel)
        yield start, closing.end(), f"::davsim_configure({text[opening.end() : closing.start()]}) ? void() : {kernel}"


def _converting(kernel: str) -> str:
    """What stands for the kernel in a call whose pointers may be of other types than its parameters."""
    call = f"{' '.join(kernel.split())}(davsim_a...)"
    return f"::davsim::launcher([&](auto... davsim_a) -> decltype({call}) {{ {kernel}(davsim_a...); }})"


def with_pointers_converted(text: str) -> str:
    """Takes text from `for_device` or `for_host`. The launchers that the vendor's build generates take any pointer."""

    def edits() -> Iterator[tuple[int, int, str]]:
        for launch in re.finditer(r"\) \? void\(\) : (?!::davsim::launcher)", text):
            statement = takewhile(lambda token: token[0] != ";", tokens.outer(text, launch.end()))
            for start in [token.start() for token in statement if token[0] == "("][-1:]:
                yield launch.end(), start, _converting(text[launch.end() : start])

    return tokens.edited(text, edits())


def _end_of_configuration(text: str, start: int) -> re.Match[str] | None:
    for token in tokens.outer(text, start):
        if token[0] == ";":
            break
        if closing := _LAUNCH_END.match(text, token.start()):
            return closing
    return None


def without_launches(text: str) -> str:
    """Takes text from `for_device`, and leaves an empty statement in place of each launch."""

    def edits() -> Iterator[tuple[int, int, str]]:
        for launch in re.finditer(r"::davsim_configure\(", text):
            end = next((token for token in tokens.outer(text, launch.start()) if token[0] == ";"), None)
            if end is not None:
                yield launch.start(), end.start(), "void()" + "\n" * text.count("\n", launch.start(), end.start())

    return tokens.edited(text, edits())


def with_run_note(text: str, annotation: str, note: str, language: BuildRules) -> str:
    """Each function with that annotation starts by adding a line to the notes of the run."""
    literal = "".join(f"\\{byte:03o}" for byte in note.encode(errors="replace"))
    bodies = (_body_after(text, mark.end()) for mark in re.finditer(re.escape(f'annotate("{annotation}")))'), text))
    starts = sorted({body[0] + 1 for body in bodies if body})
    statement = language.note_statement(f'"{literal}"')
    return tokens.edited(text, ((start, start, statement) for start in starts))


def with_prologue(text: str, prologue: str) -> str:
    """`prologue` is as in `Source`. A kernel's only parameter also counts as the one before its last."""
    edits = {}
    for mark in re.finditer(re.escape(f'annotate("{KERNEL_NOTE}")))'), text):
        body = _body_after(text, mark.end())
        head = re.sub(r"\n#.*", "", text[mark.end() : body[0]]) if body else ""
        head = re.sub(r"__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)", "", head)
        parameters = [item for call in tokens.calls(head, r"\(") for item in call.arguments if item != "void"]
        if body and parameters:
            names = [re.split(r"\W+", item)[-1] for item in reversed(parameters)]
            edits[body[0] + 1] = prologue.format(*names, names[0])
    return tokens.edited(text, ((start, start, statements) for start, statements in sorted(edits.items())))


def _start_of_name(text: str, end: int) -> int | None:
    """Where the name that ends at `end` starts, with its scopes and template arguments. It may be in parentheses."""
    at = _before_space(text, end)
    if text[at - 1] in ">)]":
        brackets = angles = 0
        while at > 0:
            at -= 1
            letter = text[at]
            brackets += (letter in ")]") - (letter in "([")
            if not brackets and text[at - 1 : at + 1] != "<<" and text[at : at + 2] not in ("<<", "<="):
                angles += (letter == ">") - (letter == "<")
            if letter == ";" or brackets < 0:
                return None
            if not brackets and not angles:
                break
        if text[at] == "(":
            return at
        at = _before_space(text, at)
    word = re.search(r"\w*$", text[max(at - 256, 0) : at])
    if word is None or not word[0] or word[0] in ("else", "return", "do"):
        return None
    at -= len(word[0])
    scope = _before_space(text, at)
    if text[scope - 2 : scope] != "::":
        return at
    is_named = text[scope - 3].isalnum() or text[scope - 3] in "_>"
    return (_start_of_name(text, scope - 2) if is_named else None) or scope - 2


def _before_space(text: str, at: int) -> int:
    while at > 0 and text[at - 1].isspace():
        at -= 1
    return at


def _emptied_bodies(text: str) -> Iterator[tuple[int, int, str]]:
    done = 0
    for mark in _MARK.finditer(text):
        body = _body_after(text, mark.end()) if mark.start() >= done else None
        if body is None:
            continue
        start, done = body
        window = text[max(mark.start() - 2048, 0) : mark.start()]
        head = window[max(map(window.rfind, ";{}")) + 1 :] + text[mark.start() : start]
        spaces = set(_MARK.findall(head))
        # The body's line breaks and line markers stay.
        lines = "".join(re.findall(r"\n(?:# \d+ .*)?", text[start:done]))
        if "kernel" in spaces:
            yield start, done, f"{{{lines}}}"
        elif "host" not in spaces and not window.rstrip().endswith((")", "]", "mutable")):
            # Each file's device functions are its own, so two files may use one name.
            yield mark.start(), mark.start(), "inline "
            # What is constant, or gives its type to a declaration, can matter to the host.
            if not re.search(r"\bconstexpr\b|\bauto\b[\s&*)]*[\w:]+\s*\(", head):
                yield start, done, f"{{ __builtin_trap(); {lines}}}"


def _body_after(text: str, position: int) -> tuple[int, int] | None:
    """The span of the body of the function that is being declared there, if it has one."""
    in_initialisers, start = False, None
    for token in tokens.outer(text, position):
        if token[0] == "}":
            if start is not None:
                return start, token.end()
        elif token[0] == ";":
            break
        elif token[0] == ":":
            in_initialisers = True
        elif token[0] == "{" and (not in_initialisers or text[_before_space(text, token.start()) - 1] in ")}."):
            start = token.start()
    return None
