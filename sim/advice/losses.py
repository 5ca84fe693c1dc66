"""Advice on costs that the machine's model can leave out, such as bank conflicts, one source line at a time."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from davsim.sim.advice.retiming import Baseline
from davsim.sim.timing import costs_of
from davsim.traces.report.model import Advice

_LINES_PER_LOSS = 3
_LEAST_GAIN = 0.005
_REMEDIES = {
    "bank conflicts": "blocks that one repeat reads or writes fall in the same banks; offset a buffer or pad its rows",
    "small transfers": "the cost is per transfer and per burst rather than per byte; move more in each burst",
    "misaligned transfers": "bursts straddle lines of global memory; align their addresses and the length of rows",
    "same-address contention": "several cores read the same bytes at once; have each start at a different tile",
}


def advise(baseline: Baseline) -> Iterator[Advice]:
    recording, costs = baseline.recording, baseline.costs
    sites = recording.rows["site"]
    numbers: dict[object, int] = {}
    lines = np.array(
        [numbers.setdefault(tuple(f[:2] for f in site.user_frames[:1]), len(numbers)) for site in recording.sites]
    )
    for loss in costs.losses:
        ideal = costs_of(recording, l2=baseline.l2, without=frozenset({loss})).rows
        lost = sum(costs.rows[name].astype(np.float64) - ideal[name] for name in ("busy", "latency"))
        for index, path in enumerate(costs.paths):
            lost += (costs.rows["traffic"][:, index] - ideal["traffic"][:, index]) / path.bytes_per_cycle
        by_line = np.bincount(lines[sites], lost)
        worst = [line for line in np.argsort(-by_line, kind="stable")[:_LINES_PER_LOSS] if by_line[line] > 0]
        # Lines that hide each other's cost gain nothing one at a time.
        for groups in ([[line] for line in worst], [worst] if len(worst) > 1 else []):
            found = []
            for group in groups:
                mended = np.isin(lines[sites], group)
                cycles = baseline.retime(recording, replace(costs, rows=np.where(mended, ideal, costs.rows)))
                if baseline.gain(cycles) >= _LEAST_GAIN:
                    message = f"{loss}: {_REMEDIES.get(loss, 'avoid them')}"
                    found.append(baseline.advice(loss.replace(" ", "-"), message, np.unique(sites[mended]), cycles))
            yield from found
            if found:
                break
