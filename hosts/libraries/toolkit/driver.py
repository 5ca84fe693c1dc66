"""The stand-in toolkit's compilers. Objects and shared libraries are davsim's work, and the rest is the system's."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from davsim.base.errors import ArgumentError, Error
from davsim.hosts.libraries.toolkit.arguments import Invocation, parse
from davsim.hosts.libraries.toolkit.settings import Settings

_COULD_NOT_RUN = 2
_ASSEMBLY = (".s", ".S", ".sx")


def main() -> None:
    """Its arguments are the settings, the system's compiler of this name or nothing, and the compiler's own."""
    settings, real, *arguments = sys.argv[1:]
    try:
        asked = parse(arguments)
        is_ours = asked.only_compiles or asked.is_shared
        if asked.is_question or not asked.inputs or any(path.suffix in _ASSEMBLY for path in asked.inputs):
            _hand_over(real, arguments)
        # This takes a second to import, which a question need not wait for.
        from davsim.hosts.libraries.toolkit import steps

        if is_ours:
            steps.run(asked, Settings.from_json(settings))
        else:
            _link_program(real, asked, [*arguments, *steps.program_arguments()])
    except Error as error:
        print(f"davsim: error: {error}", file=sys.stderr)
        sys.exit(_COULD_NOT_RUN)


def _hand_over(real: str, arguments: list[str]) -> NoReturn:
    if real:
        os.execv(real, [real, *arguments])
    if arguments not in (["--version"], ["-v"]):
        raise ArgumentError("this compiler only makes objects (-c) and shared libraries (-shared)")
    print("davsim's stand-in for the Ascend compiler")
    sys.exit()


def _link_program(real: str, asked: Invocation, arguments: list[str]) -> None:
    """A build may make programs to probe the compiler, or beside its library. They have no device."""
    if not real:
        name = asked.output or Path("a.out")
        raise ArgumentError(f"{name} would be a program; build and run one with `davsim exec SOURCE...`")
    _hand_over(real, arguments)
