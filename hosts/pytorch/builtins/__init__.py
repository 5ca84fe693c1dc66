"""torch_npu's built-in operators, in plain torch. Tests use them to prepare inputs, or as references.

Each is written for CPU tensors, and runs on the device as torch's own operators do.
"""

from davsim.hosts.pytorch.builtins import attention, caches, layers, matmuls, quantisation
from davsim.hosts.pytorch.builtins.table import BUILTINS

__all__ = ["BUILTINS", "attention", "caches", "layers", "matmuls", "quantisation"]
