"""One generation of chips: all that compiling a kernel needs to know before it has a particular chip.

A target is a folder with a `target.py` that defines `TARGET`. `davsim.isa.targets` finds it. A target holds no state.
"""

import inspect
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, Generic, NamedTuple, TypeVar

from davsim.base.errors import ArgumentError, suggest
from davsim.base.jit import native
from davsim.isa.model.instruction import Form, Instruction, Trait
from davsim.isa.model.records import ISSUE_PIPE
from davsim.isa.model.rules import not_modelled
from davsim.isa.model.step import current, reject

Settings = dict[str, Any]
"""The content of a chip file."""
Layout = tuple[str, ...]
"""The kinds of the cores that run one block."""
Chip_co = TypeVar("Chip_co", covariant=True)
"""The target's subclass of `Machine`."""

USUAL_LAYOUTS = ("vector", "cube", "mix")
"""What a user may ask for on any chip. A target with a single layout runs them all on that."""
_NO_POINTERS = not_modelled("a scalar load or store through a pointer to this chip's memories")


class Status(NamedTuple):
    address: int = -1
    """Where compiled kernels note an overflow, through a pointer with no qualifier."""
    word: int = 0
    """What that address becomes in the last two of the pointer forms."""


@native
def _refuse_pointer(address: int) -> int:
    return reject(current(address), _NO_POINTERS, 0, 0)


_REFUSAL = Instruction("scalar_access", ISSUE_PIPE, (), ((),), _refuse_pointer, "scalar", "", traits=Trait.POINTER)


class Target(ABC, Generic[Chip_co]):
    name: str
    """That of its folder or its entry point, and the `architecture` of its chip files."""
    layouts: Mapping[str, Layout]
    """By the name that `core=` takes. A target has those of USUAL_LAYOUTS, or one core named after its kind."""
    macros: Mapping[str, tuple[str, ...]] = MappingProxyType({})
    """For each kind of core, what the preprocessor defines, as `NAME` or `NAME=VALUE`."""
    qualifiers: Mapping[int, str] = MappingProxyType({0: "__gm__", 1: "__ubuf__"})
    """For each memory that an intrinsic takes a pointer into, its keyword in frontend/include/davsim/prelude.h."""
    header: str = ""
    """C++ that follows the declarations of the intrinsics, for other spellings and plain scalar functions."""
    pointer_forms: tuple[Form, ...] = (next(_REFUSAL.forms()),) * 6
    """What a load and a store through a pointer become: in global memory, behind `__ubuf__`, and at `status`.

    Each is given the address, the size in bytes, and a store its value. By default they are refused.
    """
    status: Status = Status()
    revision: int = 0
    """`step.revision`, for the plans that several targets share."""

    @property
    def family(self) -> str:
        """The folder of isa/ that it shares with other generations. Kernels see all their intrinsics declared."""
        return self.name

    @property
    def title(self) -> str:
        """Its chips, in a sentence."""
        return self.name

    @property
    def chip_folder(self) -> Path:
        """Holds a `NAME.toml` for each of its chips."""
        return Path(inspect.getfile(type(self))).parent / "chips"

    @property
    def usual_chip(self) -> str:
        """The one that messages suggest."""
        return min(path.stem for path in self.chip_folder.glob("*.toml"))

    @property
    @abstractmethod
    def instructions(self) -> Mapping[str, Instruction]:
        """Its intrinsics, by name."""

    @abstractmethod
    def machine(self, settings: Settings, origin: str) -> Chip_co:
        """The chip of a file, whose bases are merged in. Raises FileError, with `origin` ahead of the cause."""

    def normalised(self, settings: Settings, origin: str) -> Settings:
        """One chip file, ready to be merged over its base table by table."""
        return settings

    def restore(self, description: str) -> Chip_co:
        """The chip whose `describe` gave this text."""
        return self.machine(json.loads(description), "the stored chip")

    def kinds_needed(self, form: Form) -> set[str]:
        """The kind of core that alone can run a form, if any, and `mix` if it is there to signal between kinds."""
        return set()

    def configuration_names(self, chip: str) -> list[str]:
        """What an operator project's `AddConfig` calls this chip, and then the target's others."""
        return [chip.lower()]

    def form(self, symbol: str) -> Form:
        """The overload of one of its own instructions that has this `Form.symbol`."""
        return self.instructions[symbol.partition(".")[0]].by_symbol[symbol]

    def layout_name(self, core: str | None) -> str | None:
        """The layout that runs a kernel when a user asks for `core`. None leaves the choice to the kernel."""
        if core is not None and core not in (*USUAL_LAYOUTS, *self.layouts):
            raise ArgumentError(
                f"core={core!r} is no kind of kernel on {self.title}; {suggest(str(core), USUAL_LAYOUTS)}"
            )
        return next(iter(self.layouts)) if len(self.layouts) == 1 else core
