"""Small programs, logged and timed as the vendor's simulator does it."""

from collections import defaultdict, deque
from typing import NamedTuple

BASE = 0x10000000


class Instruction(NamedTuple):
    pipe: str
    text: str
    cycles: int = 1


SCALAR = Instruction("SCALAR", "ADD_IMM  dtype:S64, XD:X1=0x1, XN:X1=0, IMM:0x1, ")
SCALAR_LOAD = Instruction("SCALAR", "LD_XD_XN_IMM  dtype:B64, XD:X0=0, XN:X30=0x1c7c20, IMM:0x8, ", 20)
PROLOGUE = Instruction("SCALAR", "MOV_XD_SPR  XD:X15=0, SPR:SYS_VA_BASE, ")
JUMP = Instruction("FC", "JUMPC  Target PC:{target}, ")
LOOP = Instruction("FC", "LOOP  Total Iter Num:0")
ENDLOOP = Instruction("FC", "ENDLOOP  Iter:0")
END = Instruction("FC", "END  ")


def barrier(pipe):
    return Instruction(pipe, f"BAR  PIPE:{pipe}")


def flag(source, target):
    detail = f"PIPE:{source}, TRIGGER PIPE:{target}, FLAG ID:0, "
    return [Instruction(source, f"SET_FLAG  {detail}"), Instruction(target, f"WAIT_FLAG  {detail}")]


def load(ub=0, gm=0x500000, size=256):
    operands = f"XD:X1={ub:#x}, XN:X2={gm:#x}, XM:X3={size // 32 << 16 | 16:#x}"
    return Instruction("MTE2", f"MOV_OUT_TO_UB  Src:OUT, Dst:UB, {operands},  id: 4", 300)


def store(ub=0x8000, gm=0x600000, size=256):
    operands = f"XD:X1={gm:#x}, XN:X2={ub:#x}, XM:X3={size // 32 << 16 | 16:#x}"
    return Instruction("MTE3", f"MOV_UB_TO_OUT  Src:UB, Dst:OUT, {operands},  id: 5", 100)


def add(to=0x8000, source=0):
    operands = f"XD:X1={to:#x}, XN:X2={source:#x}, XM:X3={source:#x}, XT:X4=0x100080808010101"
    return Instruction("VEC", f"VADD  {operands}, Dtype:F32, Id:2", 40)


def kernel(*body):
    return [PROLOGUE, *body, barrier("ALL"), END]


def write(folder, program, path=None, core="core0.veccore0", until=None):
    """`path` lists the instructions as they ran. `until` stops the simulation at that tick.

    The scalar unit starts up to two instructions in a tick and does not wait for its loads. The other pipes queue
    theirs. A barrier is logged as starting at issue, and only a jump's end gives its target.
    """
    path = list(range(len(program)) if path is None else path)
    tick, free, raised, starts, ends = 100, defaultdict(int), defaultdict(deque), [], []
    for step, index in enumerate(path):
        pipe, text, cycles = program[index]
        name, _, detail = text.partition("  ")
        on_scalar = pipe in ("SCALAR", "FC", "ALL")
        tick += step % 2
        start = tick if on_scalar else max(tick + 1, free[pipe])
        end = max(start, *free.values(), 0) + cycles if pipe == "ALL" else start + cycles
        if name == "SET_FLAG":
            raised[detail].append(end)
        elif name == "WAIT_FLAG" and raised[detail]:
            end = max(end, raised[detail].popleft() + 1)
        if not on_scalar:
            free[pipe] = end
        elif pipe != "SCALAR" or name == "WAIT_FLAG":
            tick = end
        head = f"(PC: {BASE + 4 * index:#x}) {pipe:<9}: (Binary: 0x00000000) "
        following = path[step + 1] if step + 1 < len(path) else index + 1
        starts.append((tick if name == "BAR" and not on_scalar else start, head + text.format(target=0)))
        ends.append((end, head + text.format(target=hex(BASE + 4 * following))))
    folder.mkdir(exist_ok=True)
    for log, lines in (("instr_popped_log", starts), ("instr_log", ends)):
        kept = sorted((line for line in lines if until is None or line[0] <= until), key=lambda line: line[0])
        (folder / f"{core}.{log}.dump").write_text("".join(f"[info] [{at:08}] {text}\n" for at, text in kept))
    return folder
