"""`davsim op`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from davsim._cli.case_options import case_or_project
from davsim._cli.running import run_files, with_run_flags
from davsim.base.errors import FileError


@with_run_flags
def command(
    folder: Annotated[
        Path, typer.Argument(help="The folder that holds op_host and op_kernel, one from Autofuse, or a case file.")
    ],
    **flags: Any,
) -> None:
    """Run a custom-operator project: its own shape inference and tiling function, and then its kernel.

    \b
    davsim op my_op --arg x=f16[33,1000] --attr eps=1e-5 --golden ref.py

    Arguments go by the names in the operator's definition. Outputs are inferred, unless --out gives them.
    Without --arg, the folder's case.toml is used.

    For a folder that Autofuse generated, give each symbolic size with --attr and each output with --out.
    """
    if not folder.is_dir() and folder.suffix.lower() != ".toml":
        problem = "not a folder" if folder.exists() else "no such folder"
        raise FileError(f"{folder}: {problem}; name the one that holds op_host and op_kernel")
    run_files([case_or_project(folder, flags) if folder.is_dir() else folder], **flags)
