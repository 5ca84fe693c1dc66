"""One record as text."""

from collections.abc import Sequence

import numpy as np

from davsim.isa.model.machine import Machine
from davsim.isa.model.records import Op, OperandInfo, Stream
from davsim.isa.numerics.dtypes import BY_NAME


def mnemonic(op: Op) -> str:
    """The name with its distinct element types, such as `vadd.f16`."""
    dtypes = dict.fromkeys(info.dtype for info in op.operands if info.dtype not in ("", "void"))
    return ".".join([op.name, *dtypes])


def operand_text(machine: Machine, op: Op, values: Sequence[int]) -> str:
    present = [(info, value) for info, value in zip(op.operands, values, strict=True) if info.role != "absent"]
    return ", ".join(f"{info.name}={_value_text(machine, info, value)}" for info, value in present)


def disassemble(machine: Machine, stream: Stream, row: int) -> str:
    op, start = stream.ops[stream.rows["op"][row]], stream.rows["operand_start"][row]
    values = stream.operands[start : start + len(op.operands)].tolist()
    return f"{mnemonic(op)} {operand_text(machine, op, values)}".rstrip()


def _value_text(machine: Machine, info: OperandInfo, value: int) -> str:
    unsigned = value % (1 << 64)
    if info.role == "address":
        return f"{machine.memories[info.space].name}:{unsigned:#x}"
    if info.role == "scalar":
        return str(np.array([value], np.int64).view(BY_NAME[info.dtype].storage)[0])
    if info.role == "register" or unsigned >= 1 << 32:
        return f"{unsigned:#x}"
    return dict(info.labels).get(value, str(value))
