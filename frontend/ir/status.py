"""The status register's overflow bits are not modelled, so a kernel may read it only where nothing depends on them.

That leaves the lines with which AKG ends every kernel: they note an overflow for the runtime, at the status address.
"""

import re

from davsim.frontend.ir.dataflow import Block, Flow
from davsim.frontend.ir.text import LOCAL, without_attachments

_ARITHMETIC = re.compile(r"  %\S+ = (?:and|icmp|trunc|shl|lshr) ")


def only_notes_overflow(status: str, blocks: list[Block], flow: Flow, address: int) -> bool:
    """`status` names the value that was read."""
    note = re.compile(rf"  store (?:volatile )?i\d+ \d+, ptr inttoptr \(i64 {address} to ptr\)")
    values, by_label = set(flow.reached_from([status])), {block.label: block for block in blocks}

    def skips_note(first: str, second: str) -> bool:
        lines, successors = by_label[first].lines, by_label[first].successors
        return len(lines) == 2 and note.match(lines[0]) is not None and successors == [second]

    for block in blocks:
        for line in block.lines:
            if values.isdisjoint(LOCAL.findall(line.split(" = ", 1)[-1])) or _ARITHMETIC.match(line):
                continue
            targets = block.successors
            if not without_attachments(line).startswith("  br i1 "):
                return False
            if not skips_note(targets[0], targets[1]) and not skips_note(targets[1], targets[0]):
                return False
            if any(" = phi " in by_label[target].lines[0] for target in targets):
                return False
    return True
