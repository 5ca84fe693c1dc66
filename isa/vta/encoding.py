"""The 128-bit instruction words of both hardware versions, and their text."""

from dataclasses import dataclass
from functools import cache

from davsim.base.errors import ArgumentError, suggest
from davsim.isa.vta.config import ACC, INP, UOP, WGT, Config

WORD_BYTES = 16
OPCODES = ("LOAD", "STORE", "GEMM", "FINISH", "ALU")
TOKENS = ("pop_prev", "pop_next", "push_prev", "push_next")
MEMORIES = ("UOP", "WGT", "INP", "ACC", "OUT", "ACC_8BIT")
OPERATIONS = ("MIN", "MAX", "ADD", "SHR", "MUL")
_NAMED = {"mem": MEMORIES, "op": OPERATIONS}
_OUT = MEMORIES.index("OUT")


@dataclass(frozen=True)
class Decoded:
    opcode: str
    fields: dict[str, int]

    def __str__(self) -> str:
        """As `assemble` reads it. Fields that are zero are left out."""
        words = [
            name if name in TOKENS else f"{name}={_NAMED[name][value] if name in _NAMED else value}"
            for name, value in self.fields.items()
            if value or name in _NAMED
        ]
        return " ".join([self.opcode, *sorted(words, key=lambda word: word in TOKENS)])


@cache
def _layout(opcode: str, config: Config) -> dict[str, tuple[int, int]]:
    """The first bit and the width of each field. They are C bit-fields, so none straddles the two 64-bit halves."""
    is_new, bits = config.version != "0.0.1", config.index_bits
    loops = {"reset": 1, "uop_begin": bits(UOP), "uop_end": bits(UOP) + 1, "outer": 14, "inner": 14}
    loops |= {"dst_outer": bits(ACC), "dst_inner": bits(ACC)}
    source_bits = bits(ACC) if opcode == "ALU" and is_new else bits(INP)
    loops |= {"src_outer": source_bits, "src_inner": source_bits}
    transfer = {"mem": 2 + is_new, "sram": 16, "dram": 32, "y_size": 16, "x_size": 16, "x_stride": 16}
    transfer |= dict.fromkeys(("pad_top", "pad_bottom", "pad_left", "pad_right"), 4)
    widths = {
        "GEMM": loops | {"wgt_outer": bits(WGT), "wgt_inner": bits(WGT)},
        "ALU": loops | {"op": 2 + is_new, "use_imm": 1, "imm": 16},
        "FINISH": {},
    }.get(opcode, transfer)
    layout, start = {}, 3
    for name, width in (dict.fromkeys(TOKENS, 1) | widths).items():
        start = 64 if start < 64 < start + width else start
        layout[name], start = (start, width), start + width
    if start > 8 * WORD_BYTES:
        raise ArgumentError(f"with these buffer sizes a {opcode} instruction does not fit 128 bits")
    return layout


def _decode_word(word: int, config: Config) -> Decoded:
    if word & 7 >= len(OPCODES):
        raise ValueError(f"has the unknown opcode {word & 7}")
    opcode = OPCODES[word & 7]
    fields = {name: word >> start & (1 << width) - 1 for name, (start, width) in _layout(opcode, config).items()}
    if opcode == "STORE" and (config.version == "0.0.1" or not fields["x_size"]) and fields["mem"] == 0:
        fields["mem"] = (
            _OUT  # Its number does not fit the old field, and a STORE that only carries tokens leaves it out.
        )
    if "mem" in fields and (fields["mem"] >= len(MEMORIES) or (fields["mem"] == _OUT) != (opcode == "STORE")):
        raise ValueError(f"is a {opcode} of memory {fields['mem']}, which it cannot use")
    if opcode == "ALU":
        fields["imm"] = (fields["imm"] ^ 0x8000) - 0x8000
        if fields["op"] >= len(OPERATIONS):
            raise ValueError(f"has the unknown ALU operation {fields['op']}")
    return Decoded(opcode, fields)


def decode(stream: bytes, config: Config) -> list[Decoded]:
    count, rest = divmod(len(stream), WORD_BYTES)
    if rest:
        raise ArgumentError(f"the stream is truncated: instruction {count} has {rest} of its {WORD_BYTES} bytes")
    decoded = []
    for index in range(count):
        try:
            decoded.append(
                _decode_word(int.from_bytes(stream[WORD_BYTES * index : WORD_BYTES * (index + 1)], "little"), config)
            )
        except ValueError as error:
            raise ArgumentError(f"instruction {index} {error}") from None
    return decoded


def listing(program: list[Decoded]) -> str:
    return "".join(f"{index}: {instruction}\n" for index, instruction in enumerate(program))


def assemble(text: str, config: Config) -> bytes:
    """One instruction a line. An index before it, and anything after a `#`, is ignored."""
    words = []
    for number, line in enumerate(text.splitlines(), 1):
        if parts := line.partition("#")[0].rpartition(":")[2].split():
            try:
                words.append(_encode(parts[0].upper(), parts[1:], config).to_bytes(WORD_BYTES, "little"))
            except ValueError as error:
                raise ArgumentError(f"line {number}: {error}") from None
    return b"".join(words)


def _encode(opcode: str, parts: list[str], config: Config) -> int:
    if opcode not in OPCODES:
        raise ValueError(f"unknown instruction {opcode!r}; {suggest(opcode, OPCODES)}")
    word, layout = OPCODES.index(opcode), _layout(opcode, config)
    given = {"mem": "OUT"} if opcode == "STORE" else {}
    given |= {name: text or "1" for name, _, text in (part.partition("=") for part in parts)}
    for name, text in given.items():
        if name not in layout:
            raise ValueError(f"{opcode} has no field {name!r}; {suggest(name, layout)}")
        if name in _NAMED and text.upper() not in _NAMED[name]:
            raise ValueError(f"unknown {name} {text!r}; {suggest(text, _NAMED[name])}")
        value, (start, width) = _NAMED[name].index(text.upper()) if name in _NAMED else int(text, 0), layout[name]
        lowest = -0x8000 if name == "imm" else 0
        if not lowest <= value < lowest + (1 << width) and (opcode, name) != ("STORE", "mem"):
            raise ValueError(f"{name}={text} does not fit {width} bits in version {config.version}")
        word |= (value & (1 << width) - 1) << start
    return word
