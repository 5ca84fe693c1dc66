"""Which operands of DaVinci's instructions must have been set, and when."""

import re

from davsim.base.jit import native
from davsim.isa.davinci.common import hardware, vector
from davsim.isa.model.instruction import Address, Form, Native, Operand, Register, Scalar
from davsim.isa.model.records import Kind
from davsim.isa.model.step import current, operands
from davsim.isa.model.unset import Logic, Role, UnsetRules

_PLACES = re.compile(r"(?:dst|src\d?)_(?:block|repeat|gap|stride|matrix|row|column)|(?:fractal_)?gap|repeat|length\d")
_PADDING = "mov_pad_val"
_RESULT_REGISTERS = {
    hardware.CMPMASK: "the compare mask",
    hardware.ACC_VAL: "the accumulator of vcadd",
    hardware.RSVD_CNT: "the count of vreducev2",
    hardware.VMS4_SR: "the counts of vmrgsort4",
    hardware.MAX_MIN_CNT: "the result register of vcmax and vcmin",
}
_LOGIC: dict[str, Logic] = {"vand": "and", "vor": "or", "vnot": "not"}


@native
def _compacted_lanes(address: int) -> int:
    step = current(address)
    return vector.element_count(step) if vector.counts_elements(step) else vector.lanes_per_repeat(step)


@native
def _subtracts_itself(address: int) -> int:
    op = operands(current(address), vector.VECTOR)
    return int(op.src0 == op.src1 and op.src0_block == op.src1_block and op.src0_repeat == op.src1_repeat)


@native
def _scales_by_zero(address: int) -> int:
    return int(operands(current(address), vector.VECTOR).scalar == 0)


_CANCELLING = {"vsub": _subtracts_itself, "vmuls": _scales_by_zero}


class DaVinciUnsetRules(UnsetRules):
    def role(self, form: Form, operand: Operand) -> Role:
        instruction = form.instruction
        # `leftover_state` judges the registers that nothing set.
        if instruction.kind is Kind.NOTE or isinstance(operand, Register) or operand.name == "sid":
            return Role.IGNORED
        if instruction.kind is not Kind.WORK:
            return Role.SETS_PADDING if operand.name == _PADDING else Role.DECIDES
        if isinstance(operand, Scalar):
            return Role.DATA
        if operand.name == "value":
            return Role.FILLS
        if operand.name in ("left_pad", "right_pad"):
            return Role.ASKS_FOR_PADDING if _PADDING in form.op.present else Role.PLACES
        return Role.PLACES if isinstance(operand, Address) or _PLACES.fullmatch(operand.name) else Role.DECIDES

    def register_at(self, space: int, address: int) -> str | None:
        return _RESULT_REGISTERS.get(address - address % hardware.BLOCK_BYTES) if space == hardware.SPR else None

    def logic(self, form: Form) -> Logic | None:
        return _LOGIC.get(form.instruction.name)

    def cancels_sources(self, form: Form) -> Native | None:
        """Only for integers: a float that was never written may be NaN or infinite, and then the result is NaN."""
        test = _CANCELLING.get(form.instruction.name)
        return test if test and not form.types["dst"].is_float else None

    def steering_bits(self, form: Form) -> Native | None:
        return _compacted_lanes if form.instruction.name == "vreducev2" else None
