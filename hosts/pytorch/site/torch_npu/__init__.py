"""davsim's stand-in for torch_npu. It can be imported only once davsim has been asked to run the program."""

from typing import Any

from davsim.hosts.npu import current_session

if (_session := current_session()) is None:
    raise ImportError("this is davsim's torch_npu, and davsim is not started in this process; call davsim.use_npu()")

import torch

from davsim.hosts.pytorch import builtins as _builtins
from davsim.hosts.pytorch import install as _install
from davsim.hosts.pytorch.formats import Format as Format

from . import npu as npu
from ._lacking import lacking

_install.install(_session)

__version__ = torch.__version__.partition("+")[0]


def _autoload() -> None:
    """torch calls this if the vendor's package is installed, whose place this module has taken."""


def npu_format_cast(tensor: torch.Tensor, acl_format: int, customize_dtype: Any = None) -> torch.Tensor:
    cast: torch.Tensor = torch.ops.npu.npu_format_cast(tensor, int(acl_format), customize_dtype=customize_dtype)
    return cast


def npu_format_cast_(tensor: torch.Tensor, acl_format: int, customize_dtype: Any = None) -> torch.Tensor:
    tensor.data = npu_format_cast(tensor, acl_format, customize_dtype)
    return tensor


def get_npu_format(tensor: torch.Tensor) -> Format:
    return Format(torch.ops.npu.get_npu_format(tensor))


def __getattr__(name: str) -> Any:
    if name in _builtins.BUILTINS or name == "empty_with_format":
        return getattr(torch.ops.npu, name)
    raise lacking(__name__, name)
