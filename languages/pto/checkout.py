"""The checkout of pto-isa that a framework's kernels need, and what to say if it is missing or of the wrong age."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from davsim.base.errors import CompileError, FileError

_OF_PTO = re.compile(r"namespace 'pto'|'T[A-Z_\d]{2,}'|/include/pto/|'pto/")
"""In a compiler's message: PTO's namespace, one of its instructions, or one of its files."""


@dataclass(frozen=True)
class PtoHeaders:
    """A checkout of pto-isa, which davsim does not bundle."""

    root: Path | None
    variable: str
    """The environment variable that names it."""
    needed: str
    """Which commit to take, as in `pypto 0.1.3 needs commit 66228909`."""

    def include_folder(self) -> Path:
        advice = f"set {self.variable} to a checkout of https://github.com/hw-native-sys/pto-isa; {self.needed}"
        if self.root is None:
            raise FileError(f"the kernels need PTO's headers, which davsim does not bundle: {advice}")
        if not (self.root / "include/pto/pto-inst.hpp").is_file():
            raise FileError(f"{self.root} has no include/pto/pto-inst.hpp: {advice}")
        return (self.root / "include").resolve()

    def inner_folder(self) -> Path:
        """For kernels that leave the first part out of their includes."""
        return self.include_folder() / "pto"

    def explained(self, error: CompileError, source: Path, include_dirs: Iterable[Path]) -> CompileError:
        """Headers of another age show as errors in the framework's headers on top of them, or as PTO's names missing.

        An error in PTO's own files can have other causes, such as Ascend C in the same source.
        """
        message, whose = str(error), f"PTO's headers in {self.root}"
        advice = f"{self.needed}; {self.variable} names their folder"
        first_file = Path(message.partition(":")[0])
        is_in_header = first_file != source and any(first_file.is_relative_to(folder) for folder in include_dirs)
        if is_in_header and _OF_PTO.search(message) and "/include/pto/" not in str(first_file):
            return type(error)(f"{whose} are of the wrong age: {advice}\n{message}")
        if is_in_header or _OF_PTO.search(message):
            return type(error)(f"{message}\n{whose} may be of the wrong age: {advice}")
        return error
