"""Describes a call of `Kernel.run` in the words of a case file, so that a failing test can leave one behind."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from davsim.frontend.c_types import Member, encode
from davsim.frontend.source.unit import Source
from davsim.hosts.kernels.arguments import describe
from davsim.sim.options import DEFAULTS, SPELLINGS, Options
from davsim.sim.result import Recipe


def build_settings(source: Source, chip: str | os.PathLike[str], **others: Any) -> dict[str, Any]:
    is_file = os.path.isfile(chip)  # noqa: PTH113
    return {
        "kernel": str(source.path),
        "chip": os.path.realpath(chip) if is_file else str(chip),
        "include_dirs": list(map(str, source.include_dirs)),
        "defines": dict(source.defines),
        **others,
    }


def recipe_of(
    settings: Mapping[str, Any], options: Options, parameters: Sequence[Member], values: Sequence[Any]
) -> Recipe:
    """The values have been bound already, so they fit."""
    changed = {
        name: _written(getattr(options, name))
        for name, spelling in SPELLINGS.items()
        if spelling.in_case_files and name != "precision" and getattr(options, name) != DEFAULTS[name]
    }
    if isinstance(options.timing, str):
        del changed["timing"]
    if options.accepted:
        changed["accepted"] = os.path.realpath(options.accepted)
    given = {member.name: _as_passed(member, value) for member, value in zip(parameters, values, strict=True)}
    return Recipe({**settings, **changed}, given)


def _written(option: Any) -> Any:
    if isinstance(option, bool | int | str | os.PathLike):
        return option
    return asdict(option) if isinstance(option, type(DEFAULTS["limits"])) else list(option)


def _as_passed(member: Member, value: Any) -> Any:
    """A scalar as a plain number, and a struct as its bytes."""
    parameter = describe(member)
    if parameter.kind == "pointer":
        return value
    data = encode(value, member.ctype, member.name)
    if parameter.dtype is None:
        return data
    number = np.frombuffer(data, parameter.dtype)[0]
    return int(number) if parameter.dtype.kind in "iub" else float(number)
