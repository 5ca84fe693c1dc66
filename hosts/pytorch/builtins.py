"""torch_npu's built-in operators, in plain torch. Tests use them to prepare inputs, or as references.

Each is written for CPU tensors, and runs on the device as torch's own operators do. Its annotations give its schema.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor

F = TypeVar("F", bound=Callable[..., Any])


class Builtin(NamedTuple):
    function: Callable[..., Any]
    changes: tuple[str, ...]
    """The parameters that it changes in place."""


BUILTINS: dict[str, Builtin] = {}


def builtin(*changes: str) -> Callable[[F], F]:
    def register(function: F) -> F:
        BUILTINS[function.__name__] = Builtin(function, changes)
        return function

    return register


@builtin()
def npu_rms_norm(self: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor]:
    """Over as many of the last axes as `gamma` has. The second result is the reciprocal of the root, in float32."""
    x = self.float()
    scale = torch.rsqrt(x.square().mean(tuple(range(-gamma.dim(), 0)), keepdim=True) + epsilon)
    return (x * scale * gamma.float()).to(self.dtype), scale
