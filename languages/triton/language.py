"""What sets Triton's kernels apart once they run."""

import re
from collections.abc import Collection
from types import MappingProxyType

from davsim.isa.model.conventions import Conventions
from davsim.languages.triton import printing
from davsim.sim.language import Language

LOCKS, WORKSPACE = "compiler_locks", "compiler_workspace"
"""The names that findings give to two of the parameters that the compiler adds."""

_LIBRARY_FILE = re.compile(r"/triton/(?:triton_patch/)?language/|^/ascendnpuir/")
_BARRIER = "tl.debug_barrier()"


class Triton(Language):
    name = "triton"
    conventions = Conventions(
        flag_pair=_BARRIER,
        barrier=_BARRIER,
        managed_registers=("mask", "padding", "ffts_base"),
        compiler_plans=True,
        compiler_arrays=(LOCKS, WORKSPACE),
    )
    services = MappingProxyType({printing.SERVICE: printing.serve})

    def owns(self, file: str) -> bool:
        return _LIBRARY_FILE.search(file) is not None

    def recognises_files(self, files: Collection[str]) -> bool:
        """No C++ file is in this language."""
        return False


LANGUAGE = Triton()
