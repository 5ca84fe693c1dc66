"""The options that say which findings to report, and where. Each has the default `None`."""

from pathlib import Path
from typing import Annotated

import typer

Suppress = Annotated[
    list[str] | None,
    typer.Option("--suppress", metavar="KIND[:FILE:LINE]", help="Leave out findings of a kind, or those at a line."),
]
WarningsAsErrors = Annotated[bool | None, typer.Option("--warnings-as-errors", help="Fail on warnings too.")]
Accepted = Annotated[
    str | None, typer.Option("--accepted", metavar="FILE", help="Fail only on findings that FILE does not accept.")
]
UpdateAccepted = Annotated[
    bool | None, typer.Option("--update-accepted", help="Add this run's findings to the file of accepted ones.")
]
Schedule = Annotated[
    str | None,
    typer.Option(
        "--schedule",
        metavar="timed|adversarial",
        help="Apply effects in simulated time order, or in a hostile legal order that --seed picks.",
    ),
]
Sarif = Annotated[Path | None, typer.Option("--sarif", metavar="FILE", help="Also write the findings as SARIF.")]
