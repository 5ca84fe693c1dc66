"""What a TVM program may ask of davsim by name. TVM is imported only then."""

import importlib
from typing import Any

from davsim.base.errors import ArgumentError
from davsim.base.files import PathLike
from davsim.golden.tvm_reference import is_tvm
from davsim.isa.targets import DEFAULT_CHIP, load_machine

_FACTOR_SCOPES = {
    "global": ("global", "global"),
    "local.L1": ("local.L1", "local.L1"),
    "local.L0": ("local.L0A", "local.L0B"),
}
_SUMS = {"float16": "float32", "bfloat16": "float32", "float32": "float32", "int8": "int32"}


def tvm_sources(module: Any, chip: PathLike = DEFAULT_CHIP) -> dict[str, str]:
    """The CCE C of each kernel of a scheduled `PrimFunc` or `IRModule`, by the kernel's name.

    >>> Path("add.cpp").write_text(davsim.tvm_sources(schedule.mod)["main_kernel"])
    """
    if not is_tvm(module):
        raise ArgumentError(f"expected a TVM PrimFunc or IRModule, not {type(module).__name__}")
    from davsim.hosts.tvm.pipeline import split, target_config

    tvm, machine = importlib.import_module("tvm"), load_machine(chip)
    if isinstance(module, tvm.tirx.PrimFunc):
        module = tvm.IRModule.from_expr(module)
    target, sources = tvm.target.Target(target_config(machine.name)), dict[str, str]()
    for var, function in module.functions_items():
        if isinstance(function, tvm.tirx.PrimFunc):
            bound = function.with_attr("target", target).with_attr("global_symbol", var.name_hint)
            sources |= {name: kernel.source for name, kernel in split(var.name_hint, bound, machine).kernels.items()}
    return sources


def tvm_matmul(
    m: int,
    n: int,
    k: int,
    dtype: str = "float16",
    *,
    transposed_b: bool = False,
    factors: str = "global",
    result: str = "global",
) -> str:
    """Registers a tensor intrinsic for `C[i, j] += A[i, k] * B[k, j]` on the cube, and returns its name.

    `factors` says where A and B are: `global`, `local.L1`, or `local.L0` for `local.L0A` and `local.L0B`. `result` is
    `global` or `local.L0C`. With `transposed_b`, B is indexed `[j, k]`. C is float32, or int32 for int8 factors.

    >>> schedule.tensorize(loop, davsim.tvm_matmul(64, 64, 128))
    """
    given = (
        ("dtype", dtype, list(_SUMS)),
        ("factors", factors, list(_FACTOR_SCOPES)),
        ("result", result, ["global", "local.L0C"]),
    )
    for parameter, value, choices in given:
        if value not in choices:
            raise ArgumentError(f"{parameter} is {value!r}; choose from {', '.join(choices)}")
    if min(m, n, k) < 1:
        raise ArgumentError(f"a product of {m} x {k} by {k} x {n} is empty")
    from davsim.hosts.tvm.intrinsics import register_matmul

    name = f"davsim_matmul_{m}x{n}x{k}_{dtype}_{'nk' if transposed_b else 'kn'}_{factors}_{result}"
    register_matmul(name, (m, n, k), (dtype, _SUMS[dtype]), (*_FACTOR_SCOPES[factors], result), transposed_b)
    return name
