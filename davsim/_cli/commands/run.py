"""`davsim run`."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from davsim._cli.running import run_files, with_run_flags


@with_run_flags
def command(
    paths: Annotated[list[Path], typer.Argument(help="A kernel, case files, or folders of cases.")],
    **flags: Any,
) -> None:
    """Run a kernel: compare its outputs, check its synchronisation and estimate its time.

    \b
    davsim run add.cpp --arg x=f16[4096] --arg y=y.npy --arg n=4096 --out z=f16[4096] --golden ref.py

    Arguments go by the kernel's parameter names. Flags override what a case file says.
    """
    from davsim._cases.casefile import find_cases

    files: dict[tuple[str, str], Path] = {}
    for path in paths:
        for file in find_cases(path) if path.is_dir() else [path]:
            # A linked file is a case of its own, since its paths start from the folder that the link is in.
            files.setdefault((os.path.realpath(file.parent), file.name), file)
    run_files(list(files.values()), **flags)
