"""Instructions as the vendor's simulator logs them, turned back into entries of the instruction table.

A log line has a mnemonic and the values of the instruction's registers, into which lengths and strides are packed.
"""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

from davsim.isa.davinci.c220.target import TARGET
from davsim.isa.davinci.common import hardware
from davsim.isa.davinci.common.elementwise import plan_lanes
from davsim.isa.davinci.common.hardware import FIX, MTE1, MTE2, MTE3, REGISTERS, M, S, V
from davsim.isa.model.instruction import Field, Form, Packed

PIPES = {"VEC": V, "VEC0": V, "VECTOR": V, "CUBE": M, "MTE1": MTE1, "MTE2": MTE2, "MTE3": MTE3, "FIXP": FIX, "FIX": FIX}
"""Any other name belongs to the scalar unit."""
FLAGS_AND_BARRIERS = ("SET_FLAG", "WAIT_FLAG", "SET_EVENT", "WAIT_EVENT", "BAR", "BARRIER")
CROSS_CORE = ("SET_CROSS_CORE", "WAIT_FLAG_DEV", "WAIT_FLAG_DEVI")
ASSUMED_CHIP = "910B1"
"""A dump does not name its chip."""
INSTRUCTION_BYTES = 4

_NO_MEMORY = re.compile(r"NOP\w*|END\w*|MOV_SPR_\w*")
_AFFECTS_OTHERS = re.compile(r"(SET|WAIT)\w*_(FLAG|EVENT|CORE|BLOCK)|SYNC|^BAR|^MOVEMASK")
_UB_WINDOW = range(0x80000, 0xC0000)
"""The addresses at which the scalar unit sees UB. Stacks lie above them."""
_MASK_WORD_BIT = 7
"""Of the encoding of MOVEMASK. Older simulators do not log it as `Pos`."""
_SCALAR_MEMORY = re.compile(r"(SCALAR_)?(LD|ST|ATOM|RED|DC_)\w*|DCCI")
_ADDRESS_REGISTER = re.compile(r"(X[NM]):X\d+=(0x[0-9a-fA-F]+)")
_SERIAL = re.compile(r"\b(Id:|id: |instr ID is: )\d+\W*$")
_DETAIL = re.compile(r"([A-Z_#][A-Z_ ]*):\s*(?:X\d+=)?(\w+)")
_ALIASES = {
    **{f"X{register}VALUE": f"X{register}" for register in "DNMT"},
    "PIPE_TYPE": "PIPE",
    "TIGGER_PIPE": "TRIGGERPIPE",
    "TRIGGER_PIPE": "TRIGGERPIPE",
    "EVENT_ID": "FLAGID",
}
_PIPE_T = {**PIPES, "SCALAR": S, "ALL": hardware.PIPE_T_ALL, **dict.fromkeys(("FIXP", "FIX"), hardware.PIPE_T_FIX)}
_MEMORIES = {"OUT": "gm", "UB": "ubuf", "L1": "cbuf", "L0A": "ca", "L0B": "cb"}
_TYPES = {"S8": "i8", "S16": "i16", "S32": "i32", "B8": "u8", "B16": "u16", "B32": "u32"}

Details = Mapping[str, str]
Layout = Mapping[str, tuple[int, int]]
"""The first bit and the width of each field of a register."""

_REPEAT = {"repeat": (56, 8)}
_TWO_SOURCES = {
    f"{operand}_{stride}": (start + 8 * index, 8)
    for stride, start in (("block", 0), ("repeat", 24))
    for index, operand in enumerate(("dst", "src0", "src1"))
} | _REPEAT
_ONE_SOURCE = {"dst_block": (0, 16), "src0_block": (16, 16), "dst_repeat": (32, 8), "src0_repeat": (40, 12)} | _REPEAT
_REDUCTION = {"dst_repeat": (0, 16), "src0_block": (16, 16), "src0_repeat": (32, 16)} | _REPEAT
_FRACTALS = {"first": (0, 16), "repeat": (16, 8), "src_stride": (24, 16), "dst_gap": (44, 16)}


class Decoded(NamedTuple):
    form: Form
    values: dict[str, int]
    """By operand. For a register's setter, by register."""


def touches_no_memory(name: str, pipe: int) -> bool:
    if _NO_MEMORY.fullmatch(name):
        return True
    return pipe == S and not affects_others(name) and not is_scalar_access(name, pipe)


def is_scalar_access(name: str, pipe: int) -> bool:
    return pipe == S and bool(_SCALAR_MEMORY.fullmatch(name))


def is_scalar_access_to_ub(name: str, pipe: int, detail: str) -> bool:
    """Told by the base and index registers, since a constant offset is too small to reach UB from elsewhere."""
    if not is_scalar_access(name, pipe):
        return False
    registers = {key: int(value, 16) for key, value in _ADDRESS_REGISTER.findall(detail)}
    bits = re.search(r"dtype:B(\d+)", detail)
    element_bytes = int(bits[1]) // 8 if bits else 1
    return (registers.get("XN", 0) + registers.get("XM", 0) * element_bytes) % (1 << 64) in _UB_WINDOW


def affects_others(name: str) -> bool:
    """Whether the instruction decides the order or the footprints of other instructions."""
    return bool(_AFFECTS_OTHERS.search(name))


def flushed_address(name: str, detail: str) -> int | None:
    """The address whose cache line a DCCI writes back and drops. Every kernel ends with one of address 0."""
    address = _ADDRESS_REGISTER.search(detail) if name == "DCCI" else None
    return int(address[2], 16) if address else None


def without_serial(detail: str) -> str:
    """Drops the number that tells one execution of an instruction from the next."""
    return _SERIAL.sub("", detail)


def decode(name: str, encoding: int, detail: str, registers: tuple[int, ...]) -> Decoded | None:
    """None if the encoding is not known, or the line lacks an operand. `name` is in upper case."""
    found = ((key.replace(" ", ""), value) for key, value in _DETAIL.findall(detail.upper()))
    details = {_ALIASES.get(key, key): value for key, value in found}
    try:
        if name == "MOVEMASK":
            return _mask(details, encoding, registers)
        if block_copy := re.fullmatch(r"MOV_(OUT|UB|L1)_TO_(OUT|UB|L1)", name):
            return _block_copy({"SRC": block_copy[1], "DST": block_copy[2], **details})
        return _DECODERS[name](details) if name in _DECODERS else _vector(name, details)
    except (KeyError, ValueError, StopIteration):
        return None


def _number(details: Details, *keys: str) -> int:
    """Registers are in hexadecimal, with or without `0x`."""
    return int(next(details[key] for key in keys if key in details), 16)


def _fields(word: int, layout: Layout) -> dict[str, int]:
    return {name: word >> start & (1 << width) - 1 for name, (start, width) in layout.items()}


@cache
def _form(name: str, dtype: str | None = None) -> Form:
    """The first one, or the one whose operands all have this type."""
    wanted = dtype and {_TYPES.get(dtype, dtype.lower())}
    return next(
        f for f in TARGET.instructions[name].forms() if not wanted or {t.name for t in f.types.values()} == wanted
    )


def _transfer(name: str, details: Details, *layouts: Layout) -> Decoded:
    """The layouts are those of XM and XT. By default they are those of the intrinsic's packed arguments."""
    form = _form(name)
    if not layouts:
        bits = {item.name: item.bits for item in form.instruction.operands if isinstance(item, Field)}
        words = [item for item in form.instruction.signatures[-1] if isinstance(item, Packed)]
        layouts = tuple({field: (start, bits[field]) for field, start in word.starts.items()} for word in words)
    values = {"dst": _number(details, "XD"), "src": _number(details, "XN")}
    for register, layout in zip(("XM", "XT"), layouts, strict=False):
        values |= _fields(_number(details, register), layout)
    if not layouts or values.get("unit_flag"):  # Unit flags pair with those of MMAD, which is not decoded.
        raise ValueError(name)
    return Decoded(form, values)


def _route(details: Details) -> str:
    return f"{_MEMORIES[details['SRC']]}_to_{_MEMORIES[details['DST']]}"


def _block_copy(details: Details) -> Decoded:
    return _transfer(f"copy_{_route(details)}", details)


def _fixpipe(details: Details) -> Decoded:
    form, values = _transfer(f"copy_matrix_cc_to_{_MEMORIES[details['DST']]}", details)
    written = {0: "f32", 1: "f16", 16: "bf16"}[values["quant"]]
    return Decoded(next(f for f in form.instruction.forms() if f.types["dst"].name == written), values)


def _vector(name: str, details: Details) -> Decoded:
    form = _form("vector_dup" if name == "MOVEV" else name.lower(), details["DTYPE"])
    word, values = _number(details, "XT"), {"dst": _number(details, "XD")}
    for operand, register in (("src0", "XN"), ("src1", "XM")):
        if operand in form.types:
            values[operand] = _number(details, register)
    if "scalar" in form.types:
        values["scalar"] = int(details.get("XM" if "src0" in form.types else "XN", "0"), 16)
    if form.instruction.cost == "reduce_block":
        return Decoded(form, values | _fields(word, _REDUCTION))
    if form.instruction.plan is not plan_lanes:
        raise ValueError(name)
    if "src1" in form.types:
        return Decoded(form, values | _fields(word, _TWO_SOURCES))
    values |= _fields(word, _ONE_SOURCE)
    values["dst_repeat"] |= (word >> 52 & 0xF) << 8
    return Decoded(form, values)


def _mask(details: Details, encoding: int, registers: tuple[int, ...]) -> Decoded:
    words = ("mask_low", "mask_high")
    changed = dict(enumerate(words))[int(details.get("POS", encoding >> _MASK_WORD_BIT & 1))]
    values = {word: registers[REGISTERS[word].index] for word in words}
    return Decoded(_form("set_vector_mask"), values | {changed: _number(details, "XN", "XD")})


def _register(details: Details) -> Decoded:
    register = {"CTRL": "ctrl", "ND_PARA": "nd_para"}[details["SPR"]]
    return Decoded(_form(f"set_{register}"), {register: _number(details, "XN")})


def _flag(name: str) -> Callable[[Details], Decoded]:
    def decoder(details: Details) -> Decoded:
        pipes = {"source": _PIPE_T[details["PIPE"]], "target": _PIPE_T[details["TRIGGERPIPE"]]}
        return Decoded(_form(name), {**pipes, "event": _number(details, "FLAGID")})

    return decoder


def _cross_core_signal(details: Details) -> Decoded:
    fields = _fields(_number(details, "XT"), {"mode": (4, 2), "flag": (8, 4)})
    return Decoded(_form("ffts_cross_core_sync"), {"pipe": _PIPE_T[details["PIPE"]], **fields})


def _cross_core_wait(details: Details) -> Decoded:
    return Decoded(_form("wait_flag_dev"), {"flag": _number(details, "UIMM", "XT") & 0xF})


_DECODERS: dict[str, Callable[[Details], Decoded]] = {
    **dict.fromkeys(("SET_FLAG", "SET_EVENT"), _flag("set_flag")),
    **dict.fromkeys(("WAIT_FLAG", "WAIT_EVENT"), _flag("wait_flag")),
    **dict.fromkeys(("BAR", "BARRIER"), lambda d: Decoded(_form("pipe_barrier"), {"pipe": _PIPE_T[d["PIPE"]]})),
    **dict.fromkeys(("WAIT_FLAG_DEV", "WAIT_FLAG_DEVI"), _cross_core_wait),
    "SET_CROSS_CORE": _cross_core_signal,
    "MOV_SPR_XN": _register,
    "DMA_MOV": _block_copy,
    "MOV_SRC_TO_DST_ALIGN": lambda d: _transfer(f"copy_{_route(d)}_align_{d['DTYPE'].lower()}", d),
    "LOAD_2D": lambda d: _transfer(f"load_{_route(d)}", d, _FRACTALS),
    "FIX_L0C_TO_DST": _fixpipe,
}
