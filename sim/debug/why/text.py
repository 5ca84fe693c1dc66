"""A chain as text: the inputs that it ends in, and one entry for each instruction of each line."""

from collections.abc import Sequence

import numpy as np

from davsim.base.arrays import Array
from davsim.sim.debug.why.arrays import Named
from davsim.sim.debug.why.chain import MOST_STEPS, Chain, Step
from davsim.sim.debug.why.launch import Launch, place
from davsim.sim.debug.why.touches import LOCAL, addresses_of, first_memory

_SHOWN_VALUES = 4


def listed(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def inputs(chain: Chain, arrays: Sequence[Named]) -> list[str]:
    """Such as `x[5,0:64]`. Memory that has no type is given in bytes."""
    left, found = chain.given(), []
    for array in arrays:
        if len(elements := array.elements_at(left)):
            found.append(array.spell(elements))
            left = left[~array.holds(left)]
    for launch in dict.fromkeys(step.launch for step in chain.steps):
        for allocation in launch.kept.allocations if len(left) else ():
            offsets = left - allocation.data.ctypes.data
            own = (offsets >= 0) & (offsets < len(allocation.data))
            if own.any():
                found.append(name_keys(launch, allocation.address + offsets[own], (), 0))
                left = left[~own]
    return found


def origin(chain: Chain, arrays: Sequence[Named]) -> str:
    """What follows the element's name in a sentence."""
    if not chain.steps:
        return "is written by no instruction"
    found = inputs(chain, arrays)
    if any(source.is_unwritten for source in chain.sources()):
        found.append("memory that was never written")
    if chain.is_cut:
        found.append(f"whatever lies more than {MOST_STEPS:,} instructions back")
    return f"comes from {listed(found) or 'constants and scalar arguments alone'}"


def name_keys(launch: Launch, keys: Array, arrays: Sequence[Named], position: int) -> str:
    """As the row at this position knows them."""
    keys = first_memory(keys)
    if keys[0] < LOCAL:
        hosts = launch.to_host(keys)
        for array in arrays:
            if array.holds(hosts).all():
                return array.spell(array.elements_at(hosts))
    space, addresses = addresses_of(keys)
    start, end = int(addresses[0]), int(addresses[-1]) + 1
    name = launch.recording.name_bytes(space, start, end, int(launch.work[position]))
    return name if end - start == len(keys) else f"{len(keys):,} B of {name}"


def show(values: Array | None) -> str:
    assert values is not None
    is_float = values.dtype.kind not in "iubc"
    shown = [f"{float(value):.7g}" if is_float else str(value) for value in values[:_SHOWN_VALUES]]
    if len(values) == 1:
        return shown[0]
    return f"[{', '.join(shown)}{f', ... {len(values):,} in all' if len(values) > _SHOWN_VALUES else ''}]"


def operands(step: Step, arrays: Sequence[Named]) -> list[str]:
    launch = step.launch
    found = (
        [f"makes {name_keys(launch, step.made, arrays, step.position)} = {show(step.values)}"] if len(step.made) else []
    )
    for source in step.sources:
        note = "   never written" if source.is_unwritten else ""
        found.append(
            f"{source.operand}: {name_keys(launch, source.keys, arrays, step.position)} = {show(source.values)}{note}"
        )
    if scalar := step.scalar:
        word = np.array([scalar.bits], np.int64)
        value = show(word.view(scalar.dtype.storage)[:1]) if scalar.dtype else f"{scalar.bits:#x}"
        found.append(f"{scalar.name}: {value}{_scalar_origin(step)}")
    return found


def _scalar_origin(step: Step) -> str:
    if not step.loads:
        return ""
    lines = listed(list(dict.fromkeys(place(load.line) for load in step.loads)))
    return f"   taken to come from the scalar load{'s' if len(step.loads) > 1 else ''} at {lines}"


def entries(chain: Chain, arrays: Sequence[Named]) -> list[str]:
    """The executions of one instruction in one launch are folded into the last."""
    groups: dict[object, list[Step]] = {}
    for step in chain.steps:
        launch = step.launch
        groups.setdefault((launch, step.line, launch.instruction(step.position)), []).append(step)
    several = len({step.launch for step in chain.steps}) > 1
    rows: list[str] = []
    previous: Step | None = None
    for step, *others in groups.values():
        launch = step.launch
        if several and (previous is None or previous.launch is not launch):
            rows.append(f"in the launch of {launch.recording.launches[0].kernel}:")
        if previous is None or (previous.launch, previous.line) != (launch, step.line):
            rows.append(launch.quote(step.line))
        more = f"; the last of {len(others) + 1:,} in the chain" if others else ""
        rows.append(f"    {launch.instruction(step.position)} on {launch.when(step.position)}{more}")
        rows += [f"      {text}" for text in operands(step, arrays)]
        previous = step
    return rows
