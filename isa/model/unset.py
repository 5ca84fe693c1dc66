"""What a machine says about operands whose bits were never set. The defaults take every one for a fault."""

from enum import IntEnum
from typing import Literal

from davsim.isa.model.instruction import Form, Native, Operand

Logic = Literal["and", "or", "not"]


class Role(IntEnum):
    DECIDES = 0
    """It says what the instruction does."""
    PLACES = 1
    """It says where: it counts only if the footprint depends on it, as a stride does once there is a second repeat."""
    DATA = 2
    """All that the instruction writes is computed from it."""
    FILLS = 3
    """The instruction writes its bytes, with `step.fill`."""
    ASKS_FOR_PADDING = 4
    """It decides, and unless it is zero the instruction writes the padding register, with `step.fill`."""
    SETS_PADDING = 5
    """It goes into the padding register, which starts unset."""
    IGNORED = 6


class UnsetRules:
    def role(self, form: Form, operand: Operand) -> Role:
        return Role.DECIDES

    def register_at(self, space: int, address: int) -> str | None:
        """The name of a register that is modelled as memory."""
        return None

    def logic(self, form: Form) -> Logic | None:
        """For an instruction that works on 16-bit elements bit by bit."""
        return None

    def cancels_sources(self, form: Form) -> Native | None:
        """For one whose operands can make its result zero whatever its sources hold: `cancels_sources(step)` tells."""
        return None

    def steering_bits(self, form: Form) -> Native | None:
        """For one that is steered by runs of single bits: `steering_bits(step)` gives the length of a run."""
        return None
