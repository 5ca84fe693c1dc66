"""What the command line of g++ or of the vendor's compiler asks for. Options that change no result are dropped."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from davsim.base.files import read_text

_WITH_VALUE = (
    *(
        "-isystem",
        "-idirafter",
        "-iquote",
        "-include",
        "-isysroot",
        "-Xlinker",
        "-Xclang",
        "-mllvm",
        "-MF",
        "-MT",
        "-MQ",
    ),
    *("-o", "-I", "-D", "-U", "-L", "-l", "-x", "-z", "--param"),
)
_QUESTION = re.compile(r"-(?:v|E|S|M|MM|r|###|-version|-help.*|dump\w+|-?print-.*|fsyntax-only|x\w+-header)")
"""Only the system's compiler can do these."""
_AUTO_SYNC = re.compile(r"--cce-auto-sync(?:=(\w+))?")
_CORE_TYPES = {"--cce-soc-core-type=VecCore": "vector", "--cce-soc-core-type=CubeCore": "cube"}


@dataclass
class Invocation:
    inputs: list[Path] = field(default_factory=list)
    output: Path | None = None
    only_compiles: bool = False
    is_shared: bool = False
    is_question: bool = False

    include_dirs: list[Path] = field(default_factory=list)
    defines: dict[str, str] = field(default_factory=dict)
    forced_headers: list[str] = field(default_factory=list)
    standard: int = 17
    architecture: str = ""
    """As in `dav-c220-vec` or `dav-2201`."""
    core: str | None = None
    auto_sync: bool | None = None

    lists_headers: bool = False
    header_list: Path | None = None
    """Where to list them, for make."""
    make_target: str = ""

    for_linker: list[str | Path] = field(default_factory=list)
    """In order, with the inputs among them."""


def parse(arguments: Sequence[str]) -> Invocation:
    asked = Invocation()
    for option, value in _options(arguments):
        match option:
            case "":
                asked.inputs.append(Path(value).absolute())
                asked.for_linker.append(asked.inputs[-1])
            case "-o":
                asked.output = Path(value)
            case "-c":
                asked.only_compiles = True
            case "-shared" | "--shared":
                asked.is_shared = True
            case "-I" | "-isystem" | "-idirafter" | "-iquote":
                asked.include_dirs.append(Path(value).resolve())
            case "-D":
                name, equals, text = value.partition("=")
                asked.defines[name] = text if equals else "1"
            case "-U":
                asked.defines.pop(value, None)
            case "-include":
                asked.forced_headers.append(str(Path(value).absolute()) if Path(value).exists() else value)
            case "-MD" | "-MMD":
                asked.lists_headers = True
            case "-MF":
                asked.header_list = Path(value)
            case "-MT" | "-MQ":
                asked.make_target = value
            case "-L" | "-l":
                asked.for_linker.append(option + value)
            case "-Xlinker" | "-z":
                asked.for_linker += [option, value]
            case _:
                _read_other(asked, option + value)
    return asked


def _read_other(asked: Invocation, option: str) -> None:
    if _QUESTION.fullmatch(option):
        asked.is_question = True
    elif option.startswith("-Wl,"):
        asked.for_linker.append(option)
    elif re.fullmatch(r"-std=(?:c|gnu)\+\+2\w", option):
        asked.standard = 23 if option[-1] in "3b" else 20
    elif option.startswith(("--cce-aicore-arch=", "--npu-arch=")):
        asked.architecture = option.partition("=")[2]
    elif option in _CORE_TYPES:
        asked.core = _CORE_TYPES[option]
    elif found := _AUTO_SYNC.fullmatch(option):
        asked.auto_sync = found[1] not in ("off", "false")


def _options(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each with its value. An input has an empty option."""
    remaining = iter(arguments)
    for word in remaining:
        if word.startswith("@"):
            yield from _options(shlex.split(read_text(word[1:])))
        elif not word.startswith("-"):
            yield "", word
        elif option := next(filter(word.startswith, _WITH_VALUE), None):
            yield option, word.removeprefix(option) or next(remaining, "")
        else:
            yield word, ""
