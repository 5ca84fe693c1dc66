"""Every option of a run, once. Keywords, flags, keys of case files and the manual's table derive from these fields.

Commands import this before they parse their flags, so it must stay quick to import.
"""

import inspect
import numbers
import os
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from davsim.base.errors import ArgumentError, suggest
from davsim.base.files import PathLike
from davsim.sim.limits import Limits
from davsim.sim.scope import current_scope

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True, kw_only=True)
class Spelling:
    """How people give an option outside Python."""

    help: str
    written: Any = bool
    """Its type in a case file. A list's flag may be repeated, and a table's takes `NAME=VALUE`."""
    metavar: str | None = None
    flag: str = ""
    """Where that is not the option's name."""
    choices: tuple[str, ...] = ()
    default_text: str = ""
    """Where the default does not speak for itself."""
    in_case_files: bool = True
    names_file: bool = False
    names_baseline: bool = False
    """Whether its flag becomes part of a case's name, so that a baseline keeps the cycles of each value apart."""


def _option(default: T, help: str, **spelling: Any) -> T:
    return field(default=default, metadata={"spelling": Spelling(help=help, **spelling)})


@dataclass(frozen=True, kw_only=True)
class Options:
    values: bool = _option(True, "Compute values. Without them, no array is changed")
    check: bool = _option(True, "Look for hazards")
    timing: bool | str = _option(True, "Estimate cycles", choices=("auto", "simpy", "replay"))
    """In Python it may also name an engine. All give the same cycles."""
    l2: str = _option(
        "cold",
        "The state of L2 at a launch; warm times a kernel as if it had just run once",
        written=str,
        choices=("cold", "warm"),
        names_baseline=True,
    )
    saturate: bool = _option(False, "Start the cores in saturation mode, where f16 and bf16 results never overflow")
    schedule: str = _option(
        "program",
        "Apply effects in program order, in simulated time order, or in a hostile legal order that the seed picks",
        written=str,
        choices=("program", "timed", "adversarial"),
    )
    seed: int = _option(0, "The seed of a case's random data and of the adversarial schedule", written=int, metavar="N")
    suppress: Iterable[str] = _option(
        (),
        "Findings to leave out, each as KIND, KIND:FILE or KIND:FILE:LINE",
        written=list[str],
        metavar="KIND[:FILE:LINE]",
    )
    warnings_as_errors: bool = _option(False, "Fail on warnings too")
    accepted: PathLike | None = _option(  # noqa: RUF009
        None, "Fail only on findings that this file does not accept", written=str, metavar="FILE", names_file=True
    )
    # A case that updated the file by itself could never fail.
    update_accepted: bool = _option(False, "Add this run's findings to the file of accepted ones", in_case_files=False)
    precision: bool | None = _option(
        None, "Rank the source lines by their rounding error", default_text="on a case's mismatch"
    )
    limits: Limits = _option(  # noqa: RUF009
        Limits(),
        "What a launch may use, such as instructions=1e9 or memory_bytes=16GiB",
        written=dict[str, int | float | str],
        metavar="NAME=N",
        flag="--limit",
    )

    def __post_init__(self) -> None:
        for name, spelling in SPELLINGS.items():
            value = getattr(self, name)
            is_switch = spelling.written is bool and not isinstance(value, str)
            if spelling.choices and not is_switch and value not in spelling.choices:
                raise ArgumentError(f"unknown {name} {value!r}; {suggest(str(value), spelling.choices)}")
        if isinstance(self.seed, bool) or not isinstance(self.seed, numbers.Integral) or self.seed < 0:
            raise ArgumentError(f"seed must be a whole number from 0 up, not {self.seed!r}")
        if not isinstance(self.limits, Limits):
            raise ArgumentError(f"limits must be a davsim.Limits, not {type(self.limits).__name__}")
        if not isinstance(self.accepted, str | os.PathLike | None):
            raise ArgumentError(f"accepted must be the path of a file, not {type(self.accepted).__name__}")
        if self.precision and not self.values:
            raise ArgumentError("precision analysis needs values")
        if self.schedule != "program" and not self.values:
            raise ArgumentError(f"the {self.schedule} schedule changes only values, so it cannot go with values off")


SPELLINGS: dict[str, Spelling] = {option.name: option.metadata["spelling"] for option in fields(Options)}
DEFAULTS: dict[str, Any] = {option.name: option.default for option in fields(Options)}


def options_from(keywords: Mapping[str, Any], *, without: Iterable[str] = ()) -> Options:
    """None stands for an option that was not given. `without` names those that make no sense to the caller."""
    offered = [name for name in SPELLINGS if name not in without]
    for name in keywords:
        if name not in offered:
            raise ArgumentError(f"there is no option {name!r} here; {suggest(name, offered)}")
    ambient = {name: value for name, value in current_scope().defaults.items() if name in offered}
    return Options(**(ambient | {name: value for name, value in keywords.items() if value is not None}))


def takes_options(*, without: Iterable[str] = ()) -> Callable[[F], F]:
    """Spells out a function's `**options` for `help` and for editors."""

    def document(function: F) -> F:
        names = [name for name in SPELLINGS if name not in without]
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        keywords = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=DEFAULTS[name]) for name in names]
        function.__signature__ = signature.replace(parameters=[*own, *keywords])  # type: ignore[attr-defined]
        lines = textwrap.indent("\n".join(f"{name}: {SPELLINGS[name].help}." for name in names), "    ")
        function.__doc__ = f"{inspect.cleandoc(function.__doc__ or '')}\n\nOptions:\n{lines}"
        return function

    return document


def flag_of(name: str) -> str:
    """As typer takes it: `--seed`, or `--check/--no-check` for a switch that is not plainly off by default."""
    word = name.replace("_", "-")
    if SPELLINGS[name].written is bool and DEFAULTS[name] is not False:
        return f"--{word}/--no-{word}"
    return SPELLINGS[name].flag or f"--{word}"


def default_text(name: str) -> str:
    default = DEFAULTS[name]
    if isinstance(default, bool):
        return "on" if default else "off"
    return SPELLINGS[name].default_text or (str(default) if isinstance(default, int | str) else "")
