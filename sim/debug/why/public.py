"""`davsim.why`, `davsim.first_difference`, and the story that a mismatch tells by itself."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.golden.compare import Comparison
from davsim.golden.diagnosis import Diagnosis
from davsim.golden.tensors import as_array, is_torch_tensor
from davsim.isa.numerics.dtypes import dtype_named
from davsim.sim.debug.why import text
from davsim.sim.debug.why.arrays import Named, parse_element
from davsim.sim.debug.why.chain import Chain, Step, Walker
from davsim.sim.debug.why.launch import Launch
from davsim.sim.debug.why.story import tell
from davsim.sim.debug.why.values import read_values
from davsim.sim.debug.why.versions import first_departure
from davsim.sim.precision.replays import Output
from davsim.sim.result import Result
from davsim.traces.findings import Location


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where an element came from. `str()` gives the chain of instructions, with their operands' values."""

    element: str
    inputs: tuple[str, ...]
    """The elements that it was computed from, with ranges folded: `x[5,0:64]`."""
    lines: tuple[Location, ...]
    """Those of the chain, the latest first."""
    complete: bool
    """False if the chain is too long to follow to its end."""
    _text: str

    def __str__(self) -> str:
        return self._text


@dataclass(frozen=True, kw_only=True)
class Difference:
    """Where two versions of a kernel first give different values. `str()` shows both instructions."""

    element: str
    """The first that differs."""
    first: Location | None
    second: Location | None
    """In each version. None if the other has all of its values, as when the other only does more."""
    _text: str

    def __str__(self) -> str:
        return self._text


def why(results: Result | Sequence[Result], element: str, /, **arrays: Any) -> Origin:
    """Follows an element, such as `"y[5,0]"`, back through one launch or several to the inputs.

    >>> print(davsim.why(kernel.run(x, y, z, x.size), "z[513]"))

    Arrays go by the kernel's parameter names. A keyword gives another name to one, or a name, type and shape to memory
    that has none. With over 4 MiB of arrays, or under `use_npu`, launches need the option `precision=True`.
    """
    return origin_of(results, element, arrays)


def origin_of(
    results: Result | Sequence[Result], element: str, given: Mapping[str, Any], *, strict: bool = True
) -> Origin:
    launches = _launches(results)
    arrays = _named(launches, given, strict=strict)
    chain = _valued_chain(launches, arrays, *parse_element(element, arrays))
    value = f" = {text.show(chain.steps[0].values)}" if len(chain.root.makers) == 1 else ""
    rows = [f"{chain.name}{value} {text.origin(chain, arrays)}", *text.entries(chain, arrays)]
    return Origin(
        element=chain.name,
        inputs=tuple(text.inputs(chain, arrays)),
        lines=tuple(dict.fromkeys(map(_location, chain.steps))),
        complete=not chain.is_cut,
        _text="\n  ".join(rows),
    )


def first_difference(first: Result | Sequence[Result], second: Result | Sequence[Result], /) -> Difference | None:
    """The first line at which two versions of a kernel, run on the same inputs, give different values.

    Outputs are paired by name, and compared bit for bit. None if they are all equal.

    >>> print(davsim.first_difference(old.run(x, y_old), new.run(x, y_new)))
    """
    return difference_of((first, second), ({}, {}))


def difference_of(
    results: Sequence[Result | Sequence[Result]], given: Sequence[Mapping[str, Any]], element: str | None = None
) -> Difference | None:
    versions = [_launches(item) for item in results]
    arrays = [_named(launches, own, strict=False) for launches, own in zip(versions, given, strict=True)]
    outputs = [dict(_outputs(launches, own)) for launches, own in zip(versions, arrays, strict=True)]
    pairs = [(old, new) for old in outputs[0] for new in outputs[1] if old.name == new.name]
    chosen = parse_element(element, [old for old, _ in pairs]) if element and pairs else None
    if not pairs:
        names = [text.listed([array.name for array in own]) or "nothing" for own in outputs]
        raise ArgumentError(f"the versions have no output in common: one writes {names[0]}, and the other {names[1]}")
    for old, new in pairs:
        if (old.shape, old.dtype) != (new.shape, new.dtype):
            raise ArgumentError(
                f"{old.name} is {old.dtype}{list(old.shape)} in one version, "
                f"and {new.dtype}{list(new.shape)} in the other"
            )
        differing = np.unique(np.flatnonzero(outputs[0][old] != outputs[1][new]) // old.dtype.itemsize)
        if chosen:
            differing = differing[(differing == chosen[1]) & (old == chosen[0])]
        if len(differing):
            chains = [
                _valued_chain(*side, int(differing[0])) for side in zip(versions, arrays, (old, new), strict=True)
            ]
            return _difference(chains, arrays)
    return None


def _outputs(launches: Sequence[Launch], arrays: Sequence[Named]) -> Iterator[tuple[Named, Array]]:
    """Each with the bytes that its last launch left."""
    for array in arrays:
        for launch in reversed(launches) if array.size else ():
            address = launch.from_host(array.bytes_of(0)[:1])
            if address[0] >= 0 and launch.may_write(address)[0]:
                yield (
                    array,
                    Output(array.name, int(address[0]), array.shape, array.dtype)
                    .held_in(launch.after)
                    .ravel()
                    .view(np.uint8),
                )
                break


def _difference(chains: Sequence[Chain], arrays: Sequence[Sequence[Named]]) -> Difference:
    steps = first_departure(chains[0], chains[1]), first_departure(chains[1], chains[0])
    rows = [f"the versions first differ in {chains[0].name}"]
    for word, chain, step, own in zip(("first", "second"), chains, steps, arrays, strict=True):
        rows.append(f"in the {word} it {text.origin(chain, own)}")
        if step:
            rows.append(f"  {step.launch.quote(step.line)}")
            rows.append(f"    {step.launch.instruction(step.position)} on {step.launch.when(step.position)}")
            rows += [f"      {words}" for words in text.operands(step, own)]
        elif chain.steps:
            rows.append("  the other version has all of its values too")
    first, second = (_location(step) if step else None for step in steps)
    return Difference(element=chains[0].name, first=first, second=second, _text="\n  ".join(rows))


def with_story(
    diagnosis: Diagnosis, result: Result, name: str, comparison: Comparison, given: Mapping[str, Any]
) -> Diagnosis:
    """Adds the first wrong element's story to the diagnosis of a fault in logic. `name` is one of `given`."""
    if diagnosis.verdict != "logic" or comparison._bad is None or not comparison._bad.any() or not result._kept:
        return diagnosis
    launches = _launches(result)
    arrays = _named(launches, given, strict=False)
    array = next((array for array in arrays if array.name == name), None)
    if array is None:
        return diagnosis
    bad = _bad_elements(comparison, array.size)
    with closing(Walker(launches)) as walker:
        story = tell(walker, arrays, walker.chain(array, int(np.argmax(bad))), bad, as_array(given[name], name))
    return replace(diagnosis, story=story.facts, suspects=story.suspects)


def first_wrong(comparisons: Mapping[str, Comparison], given: Mapping[str, Any]) -> str | None:
    for name, comparison in comparisons.items():
        if not comparison.ok and comparison._bad is not None and comparison._bad.any():
            array = as_array(given[name], name)
            first = int(np.argmax(_bad_elements(comparison, array.size)))
            return Named(name, 0, array.shape or (1,), array.dtype).spell([first])
    return None


def _bad_elements(comparison: Comparison, count: int) -> Array:
    """A flag for each of an array's own elements, which may be compared as narrower or wider ones."""
    assert comparison._bad is not None
    bad = comparison._bad.ravel()
    places = np.flatnonzero(bad) * count // len(bad)
    flags = np.zeros(count, np.bool_)
    flags[places] = True
    return flags


def _valued_chain(launches: Sequence[Launch], arrays: Sequence[Named], array: Named, element: int) -> Chain:
    with closing(Walker(launches)) as walker:
        chain = walker.chain(array, element)
    read_values(chain, arrays)
    return chain


def _location(step: Step) -> Location:
    return step.launch.recording.locate(int(step.launch.work[step.position]))[0]


def _launches(results: Result | Sequence[Result]) -> list[Launch]:
    results = list(results) if isinstance(results, list | tuple) else [results]  # type: ignore[list-item]
    if not results or not all(isinstance(result, Result) for result in results):
        raise ArgumentError("give the result of a run, or a list of results in the order of their launches")
    for result in results:
        if not result._kept:
            raise ArgumentError(
                "the memory from before the launch was not kept; run it with precision=True. "
                "VTA's streams and runs with values off cannot be followed"
            )
        if not result.trace._recording.launches[-1].complete:
            raise ArgumentError("the kernel stopped before its end, so its values cannot be followed; see its findings")
    return [Launch(kept) for result in results for kept in result._kept]


def _named(launches: Sequence[Launch], given: Mapping[str, Any], *, strict: bool = True) -> list[Named]:
    """A later launch's name for an array hides an earlier one's. Other arrays of that name get a number."""
    found: dict[tuple[int, int], Named] = {}
    for name, value in given.items():
        if _is_array(value) and (array := _located(launches, name, value)):
            found.setdefault((array.host_address, array.size), array)
        elif strict:
            raise ArgumentError(f"{name} is not an array that a kernel was given, or a contiguous view of one")
    for number, launch in reversed(list(enumerate(launches, 1))):
        for value in launch.kept.arguments:
            if _is_array(value):
                held = as_array(value, "an argument")
                names = [
                    item.name
                    for item in launch.kept.allocations
                    if item.data.ctypes.data == held.ctypes.data and item.role != "workspace"
                ]
                if names and held.flags.c_contiguous:
                    is_taken = any(array.name == names[0] for array in found.values())
                    array = Named(
                        f"{names[0]}#{number}" if is_taken else names[0],
                        held.ctypes.data,
                        held.shape or (1,),
                        held.dtype,
                    )
                    found.setdefault((array.host_address, array.size), array)
    return list(found.values())


def _is_array(value: Any) -> bool:
    return is_torch_tensor(value) or (isinstance(value, np.ndarray) and value.dtype.type is not np.void)


def _located(launches: Sequence[Launch], name: str, value: Any) -> Named | None:
    """By its own memory; by its address, for a tensor on the device; or by its name, where a runtime took a copy."""
    if is_torch_tensor(value) and str(value.device) != "cpu":
        dtype, shape = dtype_named(str(value.dtype).rpartition(".")[2]), tuple(value.shape) or (1,)
        hosts = [int(launch.to_host(np.array([value.data_ptr()]))[0]) for launch in launches]
        return Named(name, max(hosts), shape, dtype) if value.is_contiguous() and max(hosts) >= 0 else None
    held = as_array(value, name)
    allocations = [item for launch in reversed(launches) for item in launch.kept.allocations]
    inside = [
        held.ctypes.data
        for item in allocations
        if 0 <= held.ctypes.data - item.data.ctypes.data <= len(item.data) - held.nbytes
    ]
    copies = [item.data.ctypes.data for item in allocations if item.name == name and len(item.data) == held.nbytes]
    hosts = [*inside, *copies] if held.flags.c_contiguous else []
    return Named(name, hosts[0], held.shape or (1,), held.dtype) if hosts else None
