"""What precision analysis concludes from an instruction's traits and types."""

from davsim.isa.model.instruction import Form, Trait
from davsim.isa.model.machine import Machine


def other_roundings(machine: Machine, form: Form) -> list[Form]:
    """The same conversion in each other mode that the hardware has."""
    names = form.instruction.rounding.others if form.instruction.rounding else ()
    return [Form(machine.target.instructions[name], form.signature_index, form.types) for name in names]


def rounding_words(form: Form) -> str:
    return form.instruction.rounding.words if form.instruction.rounding else ""


def never_rounds(form: Form, in_place: bool) -> bool:
    """Whether each result is one of its inputs, but for the sign or a wider type."""
    traits = form.instruction.traits
    if Trait.COPIES in traits:
        return not in_place and form.types.get("src") is form.types.get("dst")
    if Trait.CONVERTS in traits:
        return form.types["src0"].bits < form.types["dst"].bits
    return Trait.SELECTS in traits


def can_cancel(form: Form, in_place: bool) -> bool:
    return accumulates(form, in_place) or Trait.ADDS in form.instruction.traits


def accumulates(form: Form, in_place: bool) -> bool:
    """Whether it sums many terms. `in_place`: it reads what it writes, as an atomic copy does."""
    traits = form.instruction.traits
    return Trait.SUMS in traits or (in_place and bool(traits & (Trait.ACCUMULATES | Trait.COPIES)))
