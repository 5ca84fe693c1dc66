"""The error for a name that the vendor's torch_npu may have and this one does not."""

from davsim.base.errors import NotModelledError


class LackingNameError(NotModelledError, AttributeError):
    """`hasattr` takes it as a no."""


def lacking(module: str, name: str) -> LackingNameError:
    return LackingNameError(f"davsim does not provide {module}.{name}; docs/pytorch.md lists what it has")
