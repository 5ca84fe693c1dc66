"""`davsim debug`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from davsim._cli.case_options import CASE_FLAGS
from davsim._cli.options import flag
from davsim._cli.run_options import with_flags
from davsim.base.errors import ArgumentError


@with_flags(*CASE_FLAGS)
def command(
    path: Annotated[Path | None, typer.Argument(help="A kernel, a case file, or its folder.", metavar="CASE")] = None,
    dap: Annotated[bool, flag("--dap", None, "Speak the Debug Adapter Protocol on standard input and output.")] = False,
    **flags: Any,
) -> None:
    """Step to and fro through a kernel, with breakpoints, watchpoints and its tensors by name.

    \b
    davsim debug examples/ascendc_add
    (davsim) break add.cpp:41 if block == 1
    (davsim) continue
    (davsim) print xLocal[0:8]

    Commands come from a terminal or a pipe, and `help` lists them. It takes the flags of `davsim run`.
    """
    if dap:
        from davsim._cli.debugging.adapter import serve

        raise typer.Exit(serve(path, flags))
    if path is None:
        raise ArgumentError("give the case to debug, as in `davsim debug examples/add`")
    from davsim._cli.debugging.prompt import converse

    raise typer.Exit(converse(path, flags))
