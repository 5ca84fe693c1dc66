"""Runs cases through a compiled kernel that can call any intrinsic, with arguments that a service hands it.

The same service fills the core's memories before each case and compares them afterwards.
"""

import ctypes
import functools
import zlib
from dataclasses import replace

import numpy as np

from davsim.base.errors import NotModelledError
from davsim.hosts.kernels.arguments import bind
from davsim.isa.davinci.c100.instructions import OWN as ONLY_910A
from davsim.isa.davinci.common.hardware import QUALIFIERS, SPACES, SPARSE_INDICES
from davsim.isa.davinci.common.table import SHARED
from davsim.isa.model.instruction import Address, Packed, Scalar, Spread
from davsim.isa.model.records import READ, WRITE
from davsim.sim.device import Device
from davsim.sim.engine import definedness
from davsim.sim.engine.state import DEFINEDNESS, GRANULE_BYTES, VALUES
from davsim.sim.language import Language
from davsim.sim.options import Options
from support.intrinsics.case import INSTRUCTIONS, MODELS, SPAN, Case, grid
from support.kernels import compile_text

_WORDS = 24
_CUBE_SPACES = {"L1", "L0A", "L0B", "L0C", "BT", "FB"}
_SIZES = {"GM": SPAN, "UB": SPAN, "L1": SPAN, "L0A": SPAN, "L0B": SPAN, "L0C": SPAN, "BT": 1024, "FB": 4096}
_SIZES["SPR"] = SPARSE_INDICES + SPAN // 4


class _Scripted(Language):
    """Its service takes the room for the arguments, the last call's result and the array's address, and returns a
    form's number."""

    name = "scripted"

    def __init__(self, script):
        self.services = {"next_call": script.send}
        next(script)


def tested_forms(instruction):
    """Every type in the first signature, and every signature for the first type."""
    return [f for f in instruction.forms() if f.signature_index == 0 or f.types is instruction.types[0]]


def _spaces(instruction):
    return {SPACES[item.space] for item in instruction.operands if isinstance(item, Address)}


def _core_of(instruction):
    if instruction.name in ONLY_910A.instructions:
        return "unified"
    return "cube" if _spaces(instruction) & _CUBE_SPACES else "vector"


def _argument(form, name, word):
    operand = next((item for item in form.instruction.operands if item.name == name), None)
    if isinstance(operand, Address) and not operand.as_integer:
        return f"({QUALIFIERS[operand.space]} {form.types[name].c_name}*)w[{word}]"
    return f"*({form.types[name].c_name}*)&w[{word}]" if isinstance(operand, Scalar) else f"w[{word}]"


def _call(form):
    arguments, word = [], 0
    for item in form.signature:
        arguments.append(f"w + {word}" if isinstance(item, Spread) else _argument(form, item, word))
        word += len(item.operands) if isinstance(item, Spread) else 1
    return f"{'result = ' * (form.instruction.returns != 'void')}{form.instruction.name}({', '.join(arguments)})"


@functools.cache
def _kernel(core):
    def belongs(item):
        if item.name in MODELS:
            return _core_of(item) == core
        is_register = item.name.startswith(("set_", "get_")) and item.name != "set_flag"
        return is_register and (core != "unified" or item.name in SHARED.instructions)

    forms = [form for item in INSTRUCTIONS.values() if belongs(item) for form in tested_forms(item)]
    source = f"""
extern "C" __global__ __aicore__ void bench(__gm__ uint8_t* gm) {{
  int64_t w[{_WORDS}] = {{}}, result = 0;
  for (;;) switch (davsim_request("next_call", (int64_t)w, result, (int64_t)gm)) {{
    {"".join(f"case {number}: {_call(form)}; break;{chr(10)}" for number, form in enumerate(forms))}
    default: return;
  }}
}}"""
    options = {"chip": "910A"} if core == "unified" else {"core": core}
    return compile_text(source, **options), {form.symbol: number for number, form in enumerate(forms)}


def _words(case, gm):
    values = {name: value + gm * (case.space(name) == "GM") for name, value in case.operands.items()}
    return [_packed(item, values) if isinstance(item, Packed) else values.get(item, 0) for item in case.form.arguments]


def _packed(word, values):
    total = 0
    for name, start in word.starts.items():
        rest, low = divmod(values.get(name, 0), 1 << word.widths.get(name, 64))
        total += (low << start) + (rest << word.rests.get(name, 64))
    return total


def _view(address, size):
    return np.ctypeslib.as_array((ctypes.c_uint8 * size).from_address(int(address)))


class _Run:
    """Each case runs three times: with all bytes defined; with a few that it reads undefined and changed; and with
    all those that it does not read undefined as well.
    """

    def __init__(self, cases, numbers):
        self.cases, self.numbers, self.gm = cases, numbers, np.zeros(SPAN, np.uint8)
        self.rows, self.outcomes = [], []

    def script(self):
        self.request = yield
        self.base = self.request.arguments[2]
        for case in self.cases:
            self.rows.append((yield from self.attempt(case, {})))
            if case.exact_definedness and (spoilt := self.spoil(case)):
                yield from self.attempt(case, spoilt)
                yield from self.attempt(
                    case, {space: marks | ~case.read_bytes[space] for space, marks in spoilt.items()}
                )
        yield -1

    def issue(self, symbol, words):
        _view(self.request.arguments[0], 8 * len(words)).view(np.uint64)[:] = [word % 2**64 for word in words]
        self.request = yield self.numbers[symbol]
        return self.request.arguments[1] % 2**64

    def attempt(self, case, undefined):
        for name, *words in case.before:
            yield from self.issue(next(INSTRUCTIONS[name].forms()).symbol, words)
        for space, content in case.memory.items():
            self.plane(case, space, VALUES)[:] = content ^ undefined.get(space, 0) * np.uint8(0x55)
            if space != "GM":
                self.plane(case, space, DEFINEDNESS)[:] = undefined.get(space, 0) * definedness.UNWRITTEN
                self.summary(case, space)[:] = definedness.MIXED if space in undefined else definedness.DEFINED
        row = int(self.request.engine.state["rows"]["count"])
        yield from self.issue(case.form.symbol, _words(case, self.base))
        found = {space: self.plane(case, space, VALUES).copy() for space in case.memory}
        tainted = {space: self.tainted(case, space) for space in case.memory if space != "GM"}
        results = []
        for getter, _ in case.after if not undefined else ():
            results.append((getter, (yield from self.issue(next(INSTRUCTIONS[getter].forms()).symbol, []))))
        self.outcomes.append((case, undefined, found, tainted, results))
        return row

    def spoil(self, case):
        spoilt = {}
        for space, read in case.read_bytes.items():
            places = np.flatnonzero(read)
            if space != "GM" and len(places) and not any(write[0] == "GM" for write in case.writes):
                spoilt[space] = np.zeros(len(read), np.uint8)
                spoilt[space][case.rng.choice(places, 2)] = 1
        return spoilt

    def local(self):
        return self.request.engine._locals[self.request.core]

    def plane(self, case, space, plane):
        size = len(case.memory[space])
        return self.gm if space == "GM" else _view(self.local()._origins[plane, SPACES.index(space)], size)

    def summary(self, case, space):
        return _view(self.local()._summaries[SPACES.index(space)], len(case.memory[space]) // GRANULE_BYTES)

    def tainted(self, case, space):
        states = np.repeat(self.summary(case, space), GRANULE_BYTES)
        return np.where(states == definedness.MIXED, self.plane(case, space, DEFINEDNESS), states) != 0


def _check_values(case, found):
    expected = {space: content.copy() for space, content in case.memory.items()}
    for space, addresses, values, ulps in case.writes:
        places = addresses[..., None] + np.arange(values.itemsize)
        values = np.array(values)
        if values.dtype.kind not in "iu" and ulps is not None:
            actual, whole = found[space][places].view(values.dtype)[..., 0], f"i{values.itemsize}"
            close = abs(actual.view(whole).astype(np.int64) - values.view(whole)) <= ulps
            values = np.where(close | (np.isnan(actual) & np.isnan(values)), actual, values)
        expected[space][places] = values[..., None].view(np.uint8)
    for space, content in expected.items():
        wrong = np.flatnonzero(content != found[space])
        start = wrong[0] // 4 * 4 if len(wrong) else 0
        assert not len(wrong), (
            f"{case}: {len(wrong)} bytes of {space} differ; at {start}: "
            f"{found[space][start:][:8].tobytes().hex()} for {content[start:][:8].tobytes().hex()}"
        )


def _written(case, space):
    written = np.zeros(len(case.memory[space]), bool)
    for _, addresses, values, _ in (write for write in case.writes if write[0] == space):
        written[addresses[..., None] + np.arange(values.itemsize)] = True
    return written


def _touched(accesses, space, mode, size, gm):
    """Which of a memory's first bytes the footprint covers."""
    edges = np.zeros(size + 1, np.int64)
    for item in accesses[(accesses["space"] == SPACES.index(space)) & (accesses["mode"] & mode != 0)]:
        levels = ((int(item[f"{level}count"]), int(item[f"{level}stride"])) for level in ("outer_", ""))
        starts = grid(
            item["address"] - gm * (space == "GM"), *((min(n, size // max(by, 1) + 1), by) for n, by in levels)
        )
        np.add.at(edges, starts.clip(0, size), 1)
        np.add.at(edges, (starts + item["size"]).clip(0, size), -1)
    return edges.cumsum()[:size] > 0


def _check_footprint(case, accesses, gm):
    for space, read in case.read_bytes.items():
        for mode, expected in ((READ, read), (WRITE, _written(case, space))):
            wrong = np.flatnonzero(_touched(accesses, space, mode, len(read), gm) != expected)
            assert not len(wrong), f"{case}: footprint of mode {mode} in {space} is wrong at {wrong[:8]}"


def _check_definedness(case, undefined, clean, found, tainted):
    """Whatever the undefined bytes changed is marked undefined, and nothing is that was neither written nor spoilt."""
    for space, marked in tainted.items():
        assert not np.any((clean[space] != found[space]) & ~marked), f"{case}: lost undefined bytes in {space}"
        assert not np.any(marked & ~_written(case, space) & (undefined.get(space, 0) == 0)), f"{case}: {space}"
        if not undefined:
            assert not marked.any(), f"{case}: made undefined bytes in {space}"


def cases_of(name, trials):
    """At least `trials` random calls, over all the intrinsic's types and signatures."""
    instruction = INSTRUCTIONS[name]
    forms, sizes = tested_forms(instruction), {space: _SIZES[space] for space in sorted(_spaces(instruction))}
    cases = [
        Case(forms[i % len(forms)], (zlib.crc32(name.encode()), i), sizes) for i in range(max(trials, 2 * len(forms)))
    ]
    with np.errstate(all="ignore"):
        for case in cases:
            MODELS[name](case)
    return cases


def check(name, trials):
    cases = cases_of(name, trials)
    assert any(case.writes and case.writes[0][1].size for case in cases)
    run, recording = _launch(name, cases)
    assert [finding.message for finding in recording.findings if finding.kind != "uninitialized"] == []
    for case, undefined, found, tainted, results in run.outcomes:
        if not undefined:
            clean, first_taint = found, None
            _check_values(case, found)
            assert results == case.after, case
        _check_definedness(case, undefined, clean, found, tainted)
        if undefined:
            taint = [np.flatnonzero(marks & _written(case, space)).tolist() for space, marks in tainted.items()]
            assert first_taint in (None, taint), f"{case}: bytes that it does not read make results undefined"
            first_taint = taint
    for case, row in zip(cases, run.rows, strict=True):
        _check_footprint(case, recording.footprint(row), run.base)


def check_wild(name, trials):
    """With some operands and registers at random, a call is refused, or else writes only what it declared."""
    for case in cases_of(name, trials)[:trials]:
        case.exact_definedness, case.after = False, []
        for operand in case.rng.choice(list(case.operands), 2):
            case.operands[operand] = case.choose(0, 1, 255, case.number(0, 1 << case.number(2, 16)))
        if case.before and case.choose(False, True):
            setter, *words = case.choose(*case.before)
            case.call(setter, *(word ^ 1 << case.number(0, 15 if "mask" in setter else 62) for word in words))
        try:
            run, recording = _launch(name, [case])
        except NotModelledError:
            continue
        for _, _, found, _, _ in run.outcomes:
            for space, content in case.memory.items():
                declared = _touched(recording.footprint(run.rows[0]), space, WRITE, len(content), run.base)
                assert not np.any((found[space] != content) & ~declared), f"{case}: {space}"


def _launch(name, cases):
    """Cases follow each other with no barriers, so this stops short of the checks for hazards."""
    kernel, numbers = _kernel(_core_of(INSTRUCTIONS[name]))
    run, device = _Run(cases, numbers), Device(kernel._machine, Options())
    bound = bind(kernel.name, kernel._program.main.kernel.parameters, (run.gm,), device.memory)
    ((kind, part),) = kernel._program.parts.items()
    part = replace(part, module=replace(part.module, language=_Scripted(run.script())))
    return run, device.launch(replace(kernel._program, parts={kind: part}), bound.words).run().recording
