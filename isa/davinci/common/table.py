"""The instruction table. The modules in `instructions/` fill it as they are imported."""

import importlib
import pkgutil
from functools import cache

from davsim.isa.model.instruction import Form, Instruction

_PACKAGE = "davsim.isa.davinci.instructions"
_ENTRIES: dict[str, Instruction] = {}


def define(instruction: Instruction) -> Instruction:
    if _ENTRIES.setdefault(instruction.name, instruction) is not instruction:
        raise ValueError(f"{instruction.name} is defined twice")
    return instruction


@cache
def instructions() -> dict[str, Instruction]:
    for module in pkgutil.iter_modules(importlib.import_module(_PACKAGE).__path__):
        importlib.import_module(f"{_PACKAGE}.{module.name}")
    return dict(sorted(_ENTRIES.items()))


@cache
def form_named(symbol: str) -> Form:
    return next(form for form in instructions()[symbol.partition(".")[0]].forms() if form.symbol == symbol)
