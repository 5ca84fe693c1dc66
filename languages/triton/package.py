"""The installed `ascendnpu-ir`: the vendor's compiler up to its last step, and the library that its output calls."""

import importlib.metadata
import importlib.util
import subprocess
from functools import cache
from pathlib import Path

from davsim.base.errors import CompileError, Error

VERSION = "1.2.0"
"""Its output and its library are no public interface, so only the tested release is accepted."""
INSTALL = "run: pip install 'davsim[triton]'"

_LOWERING = (
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--arith-expand",
    "--convert-math-to-llvm",
    "--finalize-memref-to-llvm",
    "--convert-arith-to-llvm",
    "--convert-index-to-llvm",
    "--convert-ub-to-llvm",
    "--convert-func-to-llvm",
    "--convert-cf-to-llvm",
    "--reconcile-unrealized-casts",
    "--llvm-legalize-for-export",
)
_PRINTING = ("--mlir-print-op-generic", "--mlir-print-debuginfo", "--mlir-print-local-scope")


@cache
def folder() -> Path:
    spec = importlib.util.find_spec("ascendnpuir")
    if spec is None or spec.origin is None:
        raise Error(f"ascendnpu-ir, which holds the compiler for Triton's kernels, is not installed; {INSTALL}")
    version = importlib.metadata.version("ascendnpu-ir")
    if version != VERSION:
        raise Error(f"davsim is tested only with ascendnpu-ir {VERSION}, and {version} is installed; {INSTALL}")
    return Path(spec.origin).parent


def bitcode(kind: str) -> Path:
    """For a kind of core. The files named after c220 are older, and lack functions that this compiler calls."""
    return folder() / "lib" / {"vector": "meta_op.aiv.bc", "cube": "meta_op.aic.bc"}[kind]


def lowered(module: str) -> str:
    """In MLIR's generic form, with all that is not the vendor's own in the LLVM dialect."""
    command = [str(folder() / "bin" / "bishengir-opt"), *_LOWERING, *_PRINTING]
    done = subprocess.run(command, input=module, capture_output=True, text=True, check=False)
    if done.returncode:
        raise CompileError(f"the compiler's last module cannot be lowered:\n{done.stderr}")
    return done.stdout
