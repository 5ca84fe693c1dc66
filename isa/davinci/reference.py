"""The tables of docs/intrinsics.md. `python -m davsim.isa.davinci.reference docs/intrinsics.md` renews them."""

import sys
from pathlib import Path

from davsim.base.files import read_text, write_atomically
from davsim.isa.davinci.common.hardware import FIX, MTE1, PIPES, M, S, V
from davsim.isa.model.instruction import Address, Instruction, Scalar
from davsim.isa.model.records import Kind
from davsim.isa.targets import declared_instructions, family_of, load_machine

_MARKER = "<!-- The rest of this page is generated from the instruction table. -->\n"
_HEADER = "| Intrinsic | Pipe | Types | Result | What it does |\n|---|---|---|---|---|\n"
_SECTIONS = ("Vector unit", "Conversions", "Cube and fixpipe", "Transfers", "Scalar unit and registers")


def _section(instruction: Instruction) -> str:
    vector, conversions, cube, transfers, scalar = _SECTIONS
    if instruction.pipe == V:
        return conversions if instruction.cost == "convert" else vector
    return scalar if instruction.pipe == S else cube if instruction.pipe in (M, MTE1, FIX) else transfers


def _types(instruction: Instruction) -> str:
    """The first operand's type, and after an arrow the second's if that differs."""
    names = [item.name for item in instruction.operands if isinstance(item, Address | Scalar)]
    names = names[:1] if instruction.cost == "gather" or instruction.kind == Kind.STATE else names
    choices = (dict.fromkeys([types[name].name for name in names if name in types][:2]) for types in instruction.types)
    return ", ".join(dict.fromkeys(" ← ".join(choice).replace("void", "any") for choice in choices))


def _only(instruction: Instruction) -> str:
    """The chips that have it, unless all do."""
    family = list(family_of(load_machine().target))
    titles = [target.title.removeprefix("the ") for target in family if instruction.name in target.instructions]
    return f" ({', '.join(titles)} only)" if len(titles) < len(family) else ""


def _row(instruction: Instruction) -> str:
    result = "bounded" if instruction.bounded else "bit-exact" if instruction.routine else ""
    pipe = "named" if instruction.kind in (Kind.SIGNAL, Kind.WAIT, Kind.BARRIER) else PIPES[instruction.pipe]
    summary = instruction.summary.replace("*", "\\*") + _only(instruction)
    return f"| `{instruction.name}` | {pipe} | {_types(instruction)} | {result} | {summary} |\n"


def intrinsics() -> list[Instruction]:
    """The table without the annotations that our own headers add."""
    return [item for item in declared_instructions(load_machine().target).values() if item.kind != Kind.NOTE]


def renewed(page: str) -> str:
    tables = (
        f"\n## {section}\n\n{_HEADER}" + "".join(_row(item) for item in intrinsics() if _section(item) == section)
        for section in _SECTIONS
    )
    return page.partition(_MARKER)[0] + _MARKER + "".join(tables)


if __name__ == "__main__":
    write_atomically(Path(sys.argv[1]), renewed(read_text(sys.argv[1])))
