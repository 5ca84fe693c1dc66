"""A kernel as a tree of statements. Stores come from TVM; selection replaces them all with instructions."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from davsim.base.errors import NotModelledError
from davsim.languages.tvm.ir.indices import Index, Var
from davsim.languages.tvm.ir.values import Access, Buffer, Load, Number, Parameter, Value, rewritten

_RESERVED = """
alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl concept const constexpr
continue decltype default delete do double else enum explicit export extern false float for friend goto if inline int
long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register requires
return short signed sizeof static struct switch template this throw true try typedef typeid typename typeof union
unsigned using virtual void volatile while xor xor_eq linux unix main half inc dec min max block_idx block_num
get_block_idx NoQuant floor_div floor_mod mask_count mask_lanes
"""
_LIKE_A_MACRO_OR_TYPE = re.compile(r"[A-Z][A-Z0-9_]{2,}|\w+_t")


class Names:
    """Hands out C identifiers, each once."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = {*_RESERVED.split(), *taken}

    def fresh(self, wish: str) -> str:
        stem = re.sub(r"\W", "_", wish, flags=re.ASCII).strip("_")
        name = stem = stem if stem[:1].isalpha() and not _LIKE_A_MACRO_OR_TYPE.fullmatch(stem) else f"v{stem}"
        count = 0
        while name in self._taken:
            count += 1
            name = f"{stem}_{count}"
        self._taken.add(name)
        return name


@dataclass(frozen=True, eq=False)
class Store:
    target: Access
    value: Value
    block: str
    """TVM's name for it."""

    def mapped(self, change: Callable[[Index], Index], moved: Callable[[Access], Access] | None = None) -> "Store":
        """With each index changed. `moved` is applied to each access first."""

        def access(old: Access) -> Access:
            return (moved(old) if moved else old).mapped(change)

        def part(value: Value) -> Value:
            if isinstance(value, Load):
                return Load(access(value.access))
            return Number(change(value.index), value.dtype) if isinstance(value, Number) else value

        return Store(access(self.target), rewritten(self.value, part), self.block)


@dataclass(frozen=True)
class Mask:
    is_count: bool
    """It counts all the elements, rather than the lanes of each repeat."""
    count: Index


@dataclass(frozen=True, eq=False)
class Instruction:
    """One line of C. A variable of its accesses that belongs to no enclosing loop takes all its values at once."""

    text: str
    pipe: str = "S"
    reads: tuple[Access, ...] = ()
    writes: tuple[Access, ...] = ()
    block: str = ""
    mask: Mask | None = None
    is_handwritten: bool = False
    accumulates_in_order: bool = False
    """The hardware keeps it in order with others of its kind."""
    stage: object = None
    """What it was generated for: a block's name, or else a store. Within a stage, flags are always the compiler's."""


@dataclass(eq=False)
class Loop:
    """From zero, in steps of one."""

    var: Var
    extent: Index
    body: list["Statement"]
    is_generated: bool = False
    """It is part of the code for one store, and runs at least once."""


@dataclass(eq=False)
class If:
    guards: tuple[Index, ...]
    """The body runs if none is negative."""
    body: list["Statement"]


Statement = Store | Instruction | Loop | If
Path = tuple[Statement, ...]
"""A statement, after those that enclose it."""


def paths(body: list[Statement], outer: Path = ()) -> Iterator[Path]:
    """Of every statement, in the order of the text."""
    for statement in body:
        yield (*outer, statement)
        if isinstance(statement, Loop | If):
            yield from paths(statement.body, (*outer, statement))


def statements(body: list[Statement]) -> Iterator[Statement]:
    return (path[-1] for path in paths(body))


def only_at_first(guards: Iterable[Index], var: Var) -> bool:
    """Whether the guards hold in no iteration of a loop but the first, as for the start of a reduction."""
    later = {var: Var("later", 1, var.high).index}
    return any(var in guard.variables and guard.replace(later).high < 0 for guard in guards)


def loops_of(path: Path) -> list[Loop]:
    return [statement for statement in path if isinstance(statement, Loop)]


@dataclass
class Kernel:
    name: str
    origin: str
    """The TVM function that it is part of."""
    names: Names
    parameters: list[Buffer | Var | Parameter] = field(default_factory=list)
    grid: list[tuple[Var, Index]] = field(default_factory=list)
    """The block indices, with their extents."""
    buffers: list[Buffer] = field(default_factory=list)
    """Those in the core's own memories."""
    body: list[Statement] = field(default_factory=list)
    turns: dict[Var, str] = field(default_factory=dict)
    """For each loop with double buffers, the C variable that says which copy is in use."""
    written_events: set[tuple[str, str, int]] = field(default_factory=set)
    """The source pipe, the target pipe and the id of each handwritten flag."""
    auto_sync: bool = True

    def refusal(self, block: str, cause: str) -> NotModelledError:
        where = f"block {block} of {self.origin}" if block else self.origin
        return NotModelledError(f"cannot lower {where}: {cause}")
