"""What precision analysis needs to know of instructions, beyond how to run them."""

import re

from davsim.isa.davinci.common.table import instructions
from davsim.isa.davinci.instructions.conversions import ROUNDINGS
from davsim.isa.model.instruction import Form

APPROXIMATIONS = {"vrec": 3e-3, "vrsqrt": 3e-3}
"""The worst relative error that a user measured on a 910B3. Other bounded instructions are good to the last place."""


def _conversion(form: Form) -> re.Match[str] | None:
    return re.fullmatch(r"(vconv_\w+\d)([a-z]?)", form.instruction.name)


def is_conversion(form: Form) -> bool:
    return _conversion(form) is not None


def rounding_words(form: Form) -> str:
    match = _conversion(form)
    return ROUNDINGS[match[2]][1] if match else ""


def other_roundings(form: Form) -> list[Form]:
    """The same conversion in each other mode that the hardware has."""
    match = _conversion(form)
    if match is None or match[2] not in ROUNDINGS:
        return []
    names = [match[1] + suffix for suffix, (mode, _) in ROUNDINGS.items() if suffix and mode != ROUNDINGS[match[2]][0]]
    return [Form(instructions()[name], form.signature_index, form.types) for name in names if name in instructions()]


def is_exponential(form: Form) -> bool:
    return form.instruction.name == "vexp"


def never_rounds(form: Form, in_place: bool) -> bool:
    """Whether each result is one of its inputs, but for the sign or a wider type."""
    if form.instruction.name.startswith("copy_"):
        return not in_place and form.types.get("src") is form.types.get("dst")
    if is_conversion(form):
        return form.types["src0"].bits < form.types["dst"].bits
    return bool(re.fullmatch(r"v(c[gp]?)?(max|min)s?|vabs|vrelu|vsel|vector_dup", form.instruction.name))


def can_cancel(form: Form, in_place: bool) -> bool:
    return accumulates(form, in_place) or bool(re.search(r"add|sub|mla|axpy", form.instruction.name))


def accumulates(form: Form, in_place: bool) -> bool:
    """Whether it sums many terms. `in_place`: it reads what it writes, as an atomic copy does."""
    name = form.instruction.name
    return bool(re.fullmatch(r"vc[gp]?add|mad\w*", name) or (in_place and re.match(r"vadd$|vmla|vaxpy|copy_", name)))
