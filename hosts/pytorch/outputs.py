"""Judges the outputs that nothing reads, as in a test that only launches a kernel.

Once the host has read any output of a kernel, it is trusted to know which bytes of the others are results.
"""

from collections.abc import Iterable

from davsim.hosts.acl.memory import Block
from davsim.hosts.acl.runtime import Runtime
from davsim.traces.findings import Finding


class Outputs:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._writers: dict[Block, str] = {}
        """The last kernel to write each block."""
        self._trusted: set[str] = set()
        self._errors: dict[tuple[str, str], list[Finding]] = {}
        """By the kernel and the block's name."""

    def note_launch(self, kernel: str) -> None:
        self._writers |= dict.fromkeys(self._runtime.memory.written_blocks(), kernel)

    def note_read(self, blocks: Iterable[Block]) -> None:
        self._trusted.update(self._writers[block] for block in blocks if block in self._writers)

    def judge(self, block: Block) -> None:
        """Nothing will read it now."""
        kernel = self._writers.pop(block, None)
        if kernel and kernel not in self._trusted and not self._errors.get((kernel, block.name)):
            self._errors[kernel, block.name] = self._runtime.unwritten.of_unread_output(block)

    def settle(self) -> None:
        for block in list(self._writers):
            self.judge(block)
        for (kernel, _), errors in self._errors.items():
            for error in errors if kernel not in self._trusted else ():
                self._runtime.misuse.add(error)
        self._trusted, self._errors = set(), {}
