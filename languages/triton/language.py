"""What sets Triton's kernels apart once they run."""

import re
from collections.abc import Collection
from dataclasses import replace
from types import MappingProxyType

from davsim.isa.model.conventions import Conventions
from davsim.isa.model.records import GLOBAL_SPACE
from davsim.languages.triton import printing
from davsim.sim.language import Language
from davsim.traces.findings import Finding
from davsim.traces.recording import Recording

LOCKS, WORKSPACE = "compiler_locks", "compiler_workspace"
"""The names that findings give to two of the parameters that the compiler adds."""

_LIBRARY_FILE = re.compile(r"/triton/(?:triton_patch/)?language/|^/ascendnpuir/")
_BARRIER = "tl.debug_barrier()"
_MASKING = (
    "give it a mask that bounds each axis by itself, as in `(rows < m) & (columns < n)`;\n"
    "for any other mask, the compiler moves the whole block and selects afterwards"
)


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

    def finish(self, recording: Recording, *, auto_sync: bool) -> Recording:
        recording.findings = [
            replace(finding, fix=_MASKING) if _leaves_a_tensor(recording, finding) else finding
            for finding in recording.findings
        ]
        return recording


def _leaves_a_tensor(recording: Recording, finding: Finding) -> bool:
    """Whether a load or a store of a whole block does. Those are calls of the library."""
    if finding.kind != "out-of-bounds" or not finding._rows:
        return False
    row = finding._rows[0]
    is_global = recording.footprint(row)["space"] == GLOBAL_SPACE
    return bool(recording.sites[recording.rows["site"][row]].call and is_global.any())


LANGUAGE = Triton()
