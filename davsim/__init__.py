"""davsim runs Ascend NPU kernels without an NPU: are the values right, is the synchronisation, and how long it takes.

>>> kernel = davsim.compile("add.cpp", chip="910B3")
>>> z = davsim.output(x.shape, x.dtype)
>>> result = kernel.run(x, y, z, x.size, block_dim=8)
>>> result.ok and davsim.compare(z, x + y).ok
True

The names in `__all__` are the public interface. The subpackages are private.
"""

import importlib
from typing import TYPE_CHECKING, Any

from davsim.isa.errors import ArgumentError, CompileError, Error, FileError, NotModelledError

if TYPE_CHECKING:
    from davsim._api.arguments import Parameter as Parameter
    from davsim._api.arrays import output as output
    from davsim._api.arrays import workspace as workspace
    from davsim._api.kernel import Kernel as Kernel
    from davsim._api.kernel import compile as compile
    from davsim._api.operators.operator import Operator as Operator
    from davsim._api.operators.operator import compile_op as compile_op
    from davsim._api.operators.outcome import OperatorResult as OperatorResult
    from davsim._api.operators.outcome import Tiling as Tiling
    from davsim._api.precision import Precision as Precision
    from davsim._api.pyasc import use_pyasc as use_pyasc
    from davsim._api.result import Result as Result
    from davsim._api.result import Trace as Trace
    from davsim._api.vta import assemble_vta as assemble_vta
    from davsim._api.vta import disassemble_vta as disassemble_vta
    from davsim._api.vta import run_vta as run_vta
    from davsim._api.vta_driver import build_vta_driver as build_vta_driver
    from davsim.golden.compare import Comparison as Comparison
    from davsim.golden.compare import compare as compare
    from davsim.golden.diagnosis import Diagnosis as Diagnosis
    from davsim.golden.graphs.graph import Graph as Graph
    from davsim.golden.tvm_reference import evaluate_tvm as evaluate_tvm
    from davsim.sim.limits import Limits as Limits
    from davsim.traces.findings import Finding as Finding
    from davsim.traces.findings import Location as Location

# Imported on first use, so that the pytest plugin and `davsim --help` do not pay for Numba.
_HOMES = {
    "Comparison": "golden.compare",
    "Diagnosis": "golden.diagnosis",
    "Finding": "traces.findings",
    "Graph": "golden.graphs.graph",
    "Kernel": "_api.kernel",
    "Limits": "sim.limits",
    "Location": "traces.findings",
    "Operator": "_api.operators.operator",
    "OperatorResult": "_api.operators.outcome",
    "Parameter": "_api.arguments",
    "Precision": "_api.precision",
    "Result": "_api.result",
    "Tiling": "_api.operators.outcome",
    "Trace": "_api.result",
    "assemble_vta": "_api.vta",
    "build_vta_driver": "_api.vta_driver",
    "compare": "golden.compare",
    "compile": "_api.kernel",
    "compile_op": "_api.operators.operator",
    "disassemble_vta": "_api.vta",
    "evaluate_tvm": "golden.tvm_reference",
    "output": "_api.arrays",
    "run_vta": "_api.vta",
    "use_pyasc": "_api.pyasc",
    "workspace": "_api.arrays",
}

__all__ = ["ArgumentError", "CompileError", "Error", "FileError", "NotModelledError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'davsim' has no attribute {name!r}")
    return getattr(importlib.import_module(f"davsim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
