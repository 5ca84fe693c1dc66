"""VTA's cycles, and the counters that its own simulator keeps."""

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.columns import operand_column
from davsim.isa.model.costs import COST, Costs, SharedPath
from davsim.isa.model.records import Stream
from davsim.isa.vta.config import Config
from davsim.isa.vta.encoding import WORD_BYTES
from davsim.isa.vta.table import dram_element_bytes

# From the Xilinx HLS design.
_GEMM_CYCLES, _ALU_CYCLES = 1, 2
_QUEUE_DEPTH = 512
# 512 bus words in 8 rows were published as 587 cycles, which leaves about this much for each row's request.
_REQUEST_CYCLES = 9
# Guessed: filling a module's pipeline, and the host's writes that start a run.
_START_CYCLES = 6
_LAUNCH_CYCLES = 50
_RECORDS_PER_INSTRUCTION = 5
_NOTE = "VTA's cycles follow its published design and a few published counts; they are not calibrated on a board"


def _rows_of(stream: Stream, number: int) -> Array:
    return np.flatnonzero(stream.rows["op"] == number)


def _memory_of(name: str) -> str:
    return name.partition("_")[2] or "OUT"


def _steps(stream: Stream, rows: Array) -> Array:
    return np.asarray(np.prod([operand_column(stream, rows, name) for name in ("uop_count", "outer", "inner")], axis=0))


def costs(config: Config, stream: Stream) -> Costs:
    table, peaks = np.zeros(len(stream.rows), COST), []
    for number, op in enumerate(stream.ops):
        rows, peak = _rows_of(stream, number), 0.0
        if op.cost not in ("push", "pop"):
            table["issue"][rows], table["busy"][rows] = WORD_BYTES / config.bus_bytes, _START_CYCLES
        if op.cost in ("load", "store"):
            height, width, *pads = (
                operand_column(stream, rows, info.name) for info in op.operands[2:] if info.name != "x_stride"
            )
            row_bytes = width * dram_element_bytes(config, _memory_of(op.name))
            padding = (height + pads[0] + pads[1]) * (width + pads[2] + pads[3]) - height * width
            table["busy"][rows] += (width > 0) * (
                height * (_REQUEST_CYCLES + -(-row_bytes // config.bus_bytes)) + padding
            )
            table["traffic"][rows, 0] = height * row_bytes
        elif op.cost in ("gemm", "alu"):
            cycles, operations = (
                (_GEMM_CYCLES, 2 * config.block_in * config.lanes) if op.cost == "gemm" else (_ALU_CYCLES, config.lanes)
            )
            table["busy"][rows] += _steps(stream, rows) * cycles
            table["operations"][rows] = _steps(stream, rows) * operations * (operand_column(stream, rows, "reset") == 0)
            peak = operations / cycles
        peaks.append(peak)
    return Costs(
        rows=table,
        paths=(SharedPath("DRAM", 2 * config.bus_bytes),),  # Reads and writes have a channel each.
        queue_depths=(1, *[_QUEUE_DEPTH * _RECORDS_PER_INSTRUCTION] * 3),
        launch_cycles=_LAUNCH_CYCLES,
        peak_operations=tuple(peaks),
        notes=(_NOTE,),
    )


def counters(config: Config, stream: Stream) -> dict[str, int]:
    names = ("inp_load_nbytes", "wgt_load_nbytes", "acc_load_nbytes", "uop_load_nbytes", "out_store_nbytes")
    totals = dict.fromkeys((*names, "gemm_counter", "alu_counter"), 0)
    for number, op in enumerate(stream.ops):
        rows = stream.order[stream.rows["op"][stream.order] == number]
        if op.cost in ("load", "store"):
            elements = operand_column(stream, rows, "x_size") * operand_column(stream, rows, "y_size")
            memory = _memory_of(op.name)
            totals[f"{memory[:3].lower()}_{op.cost}_nbytes"] += int(elements.sum()) * dram_element_bytes(config, memory)
        elif op.cost in ("gemm", "alu"):
            counted = (operand_column(stream, rows, "reset") == 0) | (op.cost == "alu")
            totals[f"{op.cost}_counter"] += int(_steps(stream, rows)[counted].sum())
    return totals
