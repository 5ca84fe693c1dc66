"""The C functions that hand a host program's calls to Python."""

import re
from pathlib import Path

from davsim.frontend.source.library import INCLUDE
from davsim.hosts.cxx import compiler

_DECLARATION = re.compile(r"^((?:const )?\w+\*?) ((?:acl(?!Float)|rt)\w+)\((.*)\);$", re.MULTILINE)
_OVER_SOCKET = Path(__file__).with_name("runtime.c")
_PRELUDE = """#include <stdint.h>
int64_t davsim_call(const char* name, int64_t count, const int64_t* words);
static inline int64_t bits_of(double value) { return (union { double value; int64_t bits; }){value}.bits; }
"""


def declarations(header: str) -> dict[str, tuple[str, str]]:
    """The result type and the parameters of each call that `header` declares."""
    return {name: (result, parameters) for result, name, parameters in _DECLARATION.findall(header)}


def declared_calls() -> dict[str, tuple[str, str]]:
    """The calls that davsim's own acl headers declare."""
    return declarations("".join(path.read_text() for path in sorted((INCLUDE / "host").rglob("*.h"))))


def bodies(calls: dict[str, tuple[str, str]]) -> str:
    """C definitions of the calls. Each argument travels as 64 bits, and a real number as those of a double."""
    text = _PRELUDE
    for name, (result, parameters) in calls.items():
        words = [
            f"bits_of({word})" if kind in ("float", "double") else f"(int64_t){word}"
            for kind, word in re.findall(r"(\S+) (\w+)(?:,|$)", parameters)
        ]
        call = f'davsim_call("{name}", {len(words)}, (int64_t[]){{{", ".join([*words, "0"])}}})'
        statement = call if result == "void" else f"return ({result}){call}"
        text += f"__attribute__((weak)) {result} {name}({parameters}) {{ {statement}; }}\n"
    return text


def runtime_object(transport: Path = _OVER_SOCKET) -> Path:
    """What all host code is linked with: launching.c, the 16-bit conversions, a body for each acl call, and the C file
    `transport`, which defines how a call reaches Python."""
    path = Path(__file__).with_name("launching.c")
    appended = transport.read_text() + (INCLUDE.parent / "runtime" / "halves.c").read_text() + bodies(declared_calls())
    return compiler.compile_object(
        path, compiler.preprocess_own(path, f"-I{INCLUDE / 'host'}", appended=appended), "-O1"
    )
