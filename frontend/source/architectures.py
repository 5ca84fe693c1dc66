"""Refuses a source that is written for an architecture which davsim, or the chosen chip, does not have."""

import re

from davsim.base.errors import NotModelledError
from davsim.base.files import read_text
from davsim.frontend.language import installed
from davsim.frontend.source.diagnostics import architecture_advice
from davsim.frontend.source.unit import Source
from davsim.isa.model.machine import Machine
from davsim.isa.model.target import Target
from davsim.isa.targets import family_of

_CORE_MACRO = re.compile(r"(__DAV_[CML]\d{3})\w*")
_GUARD = re.compile(rf"(__NPU_ARCH__|__CCE_AICORE__) *== *(\d+)|{_CORE_MACRO.pattern}")


def refuse_other_architectures(source: Source) -> None:
    for language in installed():
        language.refuse(source.path, source.defines, source.machine)
    for name, value in source.defines.items():
        core = _CORE_MACRO.fullmatch(name)
        if core or name == "__NPU_ARCH__":
            macro = core[1] if core else f"{name}={value}"
            if not any(_defines(target, macro) for target in family_of(source.machine.target)):
                raise NotModelledError(
                    f"{source.path}: {name}={value} chooses another architecture; {architecture_advice()}"
                )


def refuse_guarded_kernels(source: Source) -> None:
    """For a file in which no kernel was found."""
    text = read_text(source.path)
    tests = (test for line in re.finditer(r"#\s*if.*", text) for test in _GUARD.finditer(text, *line.span()))
    guard = next(
        (test for test in tests if not _defines(source.machine.target, test[3] or f"{test[1]}={test[2]}")), None
    )
    if guard and "__global__" not in text[: guard.start()] and "__global__" in text and not re.search(r"#\s*el", text):
        raise NotModelledError(f"{source.path}: its kernels are only for {guard[0]}; {architecture_advice()}")


def _defines(target: Target[Machine], macro: str) -> bool:
    """Whether some kind of core has this `NAME=VALUE`, or a macro whose name starts with these words."""
    return any(own == macro or own.startswith(f"{macro}_") for macros in target.macros.values() for own in macros)
