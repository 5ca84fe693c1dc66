"""Removes each flag pair and each barrier in turn from correct kernels.

A mutant whose output changes under some schedule must be reported, and each fix, pasted into the source, must remove
its finding. To spare the compiler, every call is guarded by one bit of an added argument, and so is every fix.
"""

import re

import numpy as np

import davsim
from support import EXAMPLES, shared
from support.kernels import compile_text, run_akg

CALL = re.compile(r"\b(set_flag|wait_flag|pipe_barrier)\s*\(")
ENTRY = re.compile(r"(__global__[^{;]*)\)\s*\{")
FIX = re.compile(r"before line (\d+)(, in braces with it,)? add\n(.*)")
SCHEDULES = ({}, {"schedule": "timed"}, *({"schedule": "adversarial", "seed": seed} for seed in range(3)))


def guarded(source):
    """The source with its guards, and the line and name of the call that each bit removes."""
    source = "static uint64_t removed;\n" + source
    calls = [(source.count("\n", 0, call.start()) + 1, call[1]) for call in CALL.finditer(source)]
    assert len(calls) <= 54
    bits = iter(range(len(calls)))
    source = CALL.sub(lambda call: f"removed >> {next(bits)} & 1 ? (void)0 : {call[0]}", source)
    return ENTRY.sub(r"\1, uint64_t bits) { removed = bits;", source, count=1), calls


def mutants(recording, calls):
    """Bit sets: each barrier, and each group of sets and waits that release one another."""
    bits, groups = {}, []
    for row in recording.rows:
        call = recording.sites[row["site"]].user_frames[0].line, recording.ops[row["op"]].name
        if call in calls:
            key = int(row["event"]) if row["event"] >= 0 else call
            bits[key] = bits.get(key, 0) | sum(1 << bit for bit, other in enumerate(calls) if other == call)
    for group in set(bits.values()):
        joined = [other for other in groups if other & group]
        groups = [other for other in groups if not other & group] + [group | sum(joined)]
    return sorted(groups)


def with_fixes(source, fixes):
    lines = source.split("\n")
    for removed, fix in fixes:
        number, braces, code = FIX.fullmatch(fix).groups()
        line = f"if (removed == {removed}ull) {{ {code} }} {lines[int(number) - 1]}"
        lines[int(number) - 1] = f"{{ {line.partition('//')[0]} }}" if braces else line
    return "\n".join(lines)


def identity(finding):
    return finding.kind, [(place.line, place.note) for place in finding.locations]


def mutate(source, make_arguments, block_dim, **options):
    """Returns, for each mutant, its kind, whether its output changed and whether it was reported."""
    source, calls = guarded(source)

    def run(kernel, removed, **keywords):
        arguments = make_arguments()
        result = kernel.run(*arguments, removed, block_dim=block_dim, **keywords)
        return result, [argument.tobytes() for argument in arguments if isinstance(argument, np.ndarray)]

    def changes(removed):
        return any(run(kernel, removed, check=False, **schedule)[1] != expected for schedule in SCHEDULES)

    kernel = compile_text(source, **options)
    original, expected = run(kernel, 0)
    assert not [found for found in original.findings if found.kind == "race"]
    assert not changes(0)
    outcomes, races = [], []
    for removed in mutants(original.trace._recording, calls):
        found = [found for found in run(kernel, removed, timing=False)[0].findings if found.kind == "race"]
        outcomes.append((calls[removed.bit_length() - 1][1], changes(removed), bool(found)))
        races += [(removed, race) for race in found]
    assert all(race.fix for _, race in races)
    # One fix at a time for each mutant, so that none can take another's credit.
    fixes = [(removed | 1 << 63 | i << 54, race) for i, (removed, race) in enumerate(races)]
    fixed = compile_text(with_fixes(source, [(key, race.fix) for key, race in fixes]), **options)
    for key, race in fixes:
        assert identity(race) not in map(identity, run(fixed, key, timing=False)[0].findings), race
    return outcomes, len(fixes)


def example(name, shapes, *scalars):
    def arguments():
        *inputs, (shape, dtype) = shapes
        rng = np.random.default_rng(0)
        return [*(rng.normal(size=size).astype(kind) for size, kind in inputs), davsim.output(shape, dtype), *scalars]

    return mutate((EXAMPLES / name / f"{name}.cpp").read_text(), arguments, 1)


def akg(name):
    _, arrays, launch, _ = run_akg(name, values=False, check=False, timing=False)
    source = shared(f"akg/kernels/{name}/kernel.cce").read_text()
    return mutate(source, lambda: [np.array(array) for array in arrays], launch["block_dim"], chip="910A")


KERNELS = {
    "add": lambda: example("add", [(50_000, "float32")] * 3, 50_000),
    "softmax": lambda: example("softmax", [((4, 200), "float16")] * 2, 4, 200),
    "matmul": lambda: example(
        "matmul", [((144, 576), "float16"), ((576, 32), "float16"), ((144, 32), "float32")], 144, 576, 32
    ),
    **{
        name: lambda name=name: akg(name)
        for name in (
            "add_f32_64x1024",
            "bcast_col_mul_f16_32x128",
            "conv1x1_f16_8x8_32to32",
            "matmul_bias_f16_64x64x64",
            "matmul_longk_f16_32x4096x32",
            "maxpool2x2_f16_16x16",
            "reducesum_f32_32x256_axis1",
            "select_greater_f16_512",
            "softmax_f16_16x128",
            "tanh_f32_8x128",
        )
    },
}


def test_mutants():
    """`pytest -s` prints the figures."""
    outcomes, fixes = [], 0
    for name, run in KERNELS.items():
        own, own_fixes = run()
        assert [outcome for outcome in own if outcome[1] and not outcome[2]] == [], name
        assert any(changed for _, changed, _ in own), name
        outcomes, fixes = outcomes + own, fixes + own_fixes
    changed = [kind for kind, is_changed, _ in outcomes if is_changed]
    reported = sum(is_reported for _, _, is_reported in outcomes)
    barriers = changed.count("pipe_barrier")
    print(f"{len(outcomes)} mutants, {len(changed)} changed ({barriers} barriers), {reported} reported, {fixes} fixes")
    assert barriers
