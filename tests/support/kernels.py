"""Compiling kernels that tests write, and running the two corpora."""

import functools
import hashlib
import json
import tempfile
from pathlib import Path

import numpy as np

import davsim
from support import ROOT, shared

_SOURCES = Path(tempfile.gettempdir()) / "davsim-test-kernels"


def kernel_file(text, suffix=".cpp"):
    """At a path that depends only on the text, so that the build cache finds it again."""
    from davsim.base.files import write_atomically

    path = _SOURCES / f"{hashlib.sha1(text.encode()).hexdigest()[:16]}{suffix}"
    write_atomically(path, text)
    return path


@functools.cache
def compile_text(text, **options):
    return davsim.compile(kernel_file(text), **options)


def compile_body(body, parameters="__gm__ float* x, __gm__ float* y", **options):
    """The body starts on line 2."""
    return compile_text(f'extern "C" __global__ __aicore__ void k({parameters}) {{\n{body}\n}}\n', **options)


def lines(finding):
    return {location.line for location in finding.locations}


HAZARDS = ROOT / "tests/sim/check/hazards"


def hazard_cases():
    return json.loads((HAZARDS / "cases.json").read_text())


def run_hazard(case, fixed, **options):
    """Returns the result, the arguments by name, and the outputs that the fixed twin should give."""
    rng = np.random.default_rng(0)
    arguments = {}
    for item in case["args"]:
        if "value" in item:
            arguments[item["name"]] = item["value"]
        elif item["role"] == "out":
            arguments[item["name"]] = davsim.output(item["size"], item["dtype"])
        else:
            arguments[item["name"]] = (rng.integers(-8, 9, item["size"]) * (item["role"] == "in")).astype(item["dtype"])
    expected = {name: eval(formula, {"np": np, **arguments}) for name, formula in case["expected"].items()}
    kernel = davsim.compile(HAZARDS / case["file"], defines={"FIXED": 1} if fixed else {})
    assert kernel.core == case["core"]
    return kernel.run(*arguments.values(), block_dim=case["block_dim"], **options), arguments, expected


AKG_WHOLE_BLOCK_STORES = ("net_008_reducesum_split", "reducesum_f32_4096_axis0", "sub_f32_7")
"""Each stores 32 B to an output of 4 or 28 B, and so counts on its allocator's padding."""


def akg_names():
    return sorted(path.parent.name for path in shared("akg/kernels").glob("*/launch.json"))


def run_akg(name, source=None, **options):
    """Returns the result, the arguments, the launch description, and the expected arrays by argument index."""
    folder = shared("akg/kernels") / name
    launch = json.loads((folder / "launch.json").read_text())
    golden = dict(np.load(folder / "golden.npz")) if (folder / "golden.npz").exists() else {}
    rng = np.random.default_rng(0)
    arguments = []
    for index, item in enumerate(launch["args"]):
        if index in launch["zero_init_args"]:
            arguments.append(np.zeros(item["shape"], item["dtype"]))
        elif f"in_{index}" in golden:
            arguments.append(golden[f"in_{index}"].copy())
        elif item["role"] == "input":
            arguments.append(rng.normal(1, 0.1, item["shape"]).astype(item["dtype"]))
        else:
            arguments.append(davsim.output(item["shape"], item["dtype"]))
    kernel = davsim.compile(source or folder / "kernel.cce", chip="910A")
    result = kernel.run(*arguments, block_dim=launch["block_dim"], **options)
    expected = {index: golden[f"expect_{index}"] for index in launch["compare_args"] if golden}
    return result, arguments, launch, expected
