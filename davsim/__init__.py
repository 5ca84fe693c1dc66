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

from davsim.base.errors import ArgumentError, CompileError, Error, FileError, NotModelledError

if TYPE_CHECKING:
    from davsim._python.public import use_npu as use_npu
    from davsim.golden.compare import Comparison as Comparison
    from davsim.golden.compare import compare as compare
    from davsim.golden.diagnosis import Diagnosis as Diagnosis
    from davsim.golden.graphs.graph import Graph as Graph
    from davsim.golden.tvm_reference import evaluate_tvm as evaluate_tvm
    from davsim.hosts.kernels.arguments import Parameter as Parameter
    from davsim.hosts.kernels.arrays import output as output
    from davsim.hosts.kernels.arrays import workspace as workspace
    from davsim.hosts.kernels.kernel import Kernel as Kernel
    from davsim.hosts.kernels.kernel import compile as compile
    from davsim.hosts.operators.compiling import compile_op as compile_op
    from davsim.hosts.operators.operator import Operator as Operator
    from davsim.hosts.operators.outcome import OperatorResult as OperatorResult
    from davsim.hosts.operators.outcome import Tiling as Tiling
    from davsim.hosts.pyasc import use_pyasc as use_pyasc
    from davsim.hosts.tvm.tools import tvm_matmul as tvm_matmul
    from davsim.hosts.tvm.tools import tvm_sources as tvm_sources
    from davsim.hosts.vta.driver import build_vta_driver as build_vta_driver
    from davsim.hosts.vta.streams import assemble_vta as assemble_vta
    from davsim.hosts.vta.streams import disassemble_vta as disassemble_vta
    from davsim.hosts.vta.streams import run_vta as run_vta
    from davsim.sim.debug.operands import Watched as Watched
    from davsim.sim.debug.public import watch as watch
    from davsim.sim.debug.why.public import Difference as Difference
    from davsim.sim.debug.why.public import Origin as Origin
    from davsim.sim.debug.why.public import first_difference as first_difference
    from davsim.sim.debug.why.public import why as why
    from davsim.sim.limits import Limits as Limits
    from davsim.sim.precision.public import Precision as Precision
    from davsim.sim.result import Result as Result
    from davsim.sim.result import Trace as Trace
    from davsim.traces.findings import Finding as Finding
    from davsim.traces.findings import Location as Location

# Imported on first use, so that the pytest plugin and `davsim --help` do not pay for Numba.
_HOMES = {
    "Comparison": "golden.compare",
    "Diagnosis": "golden.diagnosis",
    "Difference": "sim.debug.why.public",
    "Finding": "traces.findings",
    "Graph": "golden.graphs.graph",
    "Kernel": "hosts.kernels.kernel",
    "Limits": "sim.limits",
    "Location": "traces.findings",
    "Operator": "hosts.operators.operator",
    "OperatorResult": "hosts.operators.outcome",
    "Origin": "sim.debug.why.public",
    "Parameter": "hosts.kernels.arguments",
    "Precision": "sim.precision.public",
    "Result": "sim.result",
    "Tiling": "hosts.operators.outcome",
    "Trace": "sim.result",
    "Watched": "sim.debug.operands",
    "assemble_vta": "hosts.vta.streams",
    "build_vta_driver": "hosts.vta.driver",
    "compare": "golden.compare",
    "compile": "hosts.kernels.kernel",
    "compile_op": "hosts.operators.compiling",
    "disassemble_vta": "hosts.vta.streams",
    "evaluate_tvm": "golden.tvm_reference",
    "first_difference": "sim.debug.why.public",
    "output": "hosts.kernels.arrays",
    "run_vta": "hosts.vta.streams",
    "tvm_matmul": "hosts.tvm.tools",
    "tvm_sources": "hosts.tvm.tools",
    "use_npu": "_python.public",
    "use_pyasc": "hosts.pyasc",
    "watch": "sim.debug.public",
    "why": "sim.debug.why.public",
    "workspace": "hosts.kernels.arrays",
}

__all__ = ["ArgumentError", "CompileError", "Error", "FileError", "NotModelledError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'davsim' has no attribute {name!r}")
    return getattr(importlib.import_module(f"davsim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
