"""Gives torch its `npu` device."""

import importlib
from functools import cache, partial
from typing import Any

import torch

from davsim.base.errors import NotModelledError
from davsim.hosts.python.session import Session
from davsim.hosts.pytorch import builtins, copies, formats
from davsim.hosts.pytorch.npu import Npu
from davsim.hosts.pytorch.operators import run_operator

_KEY = "PrivateUse1"

_npu: Npu | None = None
_libraries: list[torch.library.Library] = []
"""What they register lasts only as long as they do."""


def installed() -> Npu:
    assert _npu
    return _npu


def install(session: Session) -> None:
    global _npu
    if _npu:
        return
    _npu = Npu(session)
    torch.utils.rename_privateuse1_backend("npu")
    _register_operators(_npu)
    _register_torch_npu(_npu)
    torch._register_device_module("npu", importlib.import_module("torch_npu.npu"))
    torch.utils.generate_methods_for_privateuse1_backend(for_storage=True)


def _library(namespace: str, kind: str) -> Any:
    _libraries.append(torch.library.Library(namespace, kind))
    return _libraries[-1]


def _register_operators(npu: Npu) -> None:
    _library("_", "IMPL").fallback(partial(run_operator, npu), _KEY)
    _library("_", "IMPL").fallback(_refuse_autocast, f"Autocast{_KEY}")
    aten = _library("aten", "IMPL")
    aten.impl("_copy_from", partial(copies.copy_from, npu), _KEY)
    for key in ("Conjugate", "Negative"):  # torch would resolve such a view by copying it, for ever.
        aten.impl("_copy_from", torch.library.fallthrough_kernel, key)
    aten.impl("empty_like", partial(formats.empty_like, npu), _KEY)
    aten.impl("clone", partial(formats.clone, npu), _KEY)
    aten.impl("convolution", partial(run_operator, npu, torch.ops.aten.convolution.default), _KEY)
    aten.impl("convolution_backward", partial(run_operator, npu, torch.ops.aten.convolution_backward.default), _KEY)
    # torch would build these from other operators, so that they round at each step or keep their operands' strides.
    registered = torch._C._dispatch_get_registrations_for_dispatch_key
    composites = {name for kind in ("", "NonFunctional") for name in registered(f"CompositeExplicitAutograd{kind}")}
    for name in composites.intersection(registered("CPU")):
        namespace, _, name = name.partition("::")
        if namespace == "aten" and name != "as_strided_":
            aten.impl(name, partial(_run_by_name, npu, name), _KEY)


def _refuse_autocast(*_: Any, **__: Any) -> None:
    raise NotModelledError("autocast is not modelled on the npu device; cast the tensors instead")


def _run_by_name(npu: Npu, name: str, /, *args: Any, **kwargs: Any) -> Any:
    """Looking up all of the operators at once would slow the start."""
    return run_operator(npu, _named(name), *args, **kwargs)


@cache
def _named(name: str) -> Any:
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def _register_torch_npu(npu: Npu) -> None:
    own = _library("npu", "FRAGMENT")
    own.define(
        "empty_with_format(int[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, "
        "bool? pin_memory=None, int acl_format=2) -> Tensor"
    )
    own.define("get_npu_format(Tensor self) -> int")
    own.define("npu_format_cast(Tensor self, int acl_format) -> Tensor")
    own.define("npu_format_cast.custom(Tensor self, int acl_format, *, ScalarType? customize_dtype=None) -> Tensor")
    own.impl("empty_with_format", partial(formats.empty_with_format, npu), "CompositeExplicitAutograd")
    own.impl("get_npu_format", partial(formats.format_of, npu), _KEY)
    own.impl("npu_format_cast", partial(formats.format_cast, npu), _KEY)
    own.impl("npu_format_cast.custom", partial(formats.format_cast, npu), _KEY)
    for name, builtin in builtins.BUILTINS.items():
        for overload, schema in builtin.schemas.items():
            full_name = f"{name}.{overload}" if overload else name
            own.define(full_name + schema)
            own.impl(full_name, builtin.function, "CPU")
            own.impl(full_name, builtin.function, "Meta")  # A capture needs the shapes of the results.
    own.impl("npu_quantize", partial(formats.quantize, npu), _KEY)
    own.impl("npu_gather_pa_kv_cache", partial(formats.gather_pa_kv_cache, npu), _KEY)
