"""Triton's driver, which tells it of the chip and launches its kernels on torch's current stream."""

import os
from typing import Any, ClassVar

import numpy as np
import torch
from triton.backends.ascend import driver as ascend
from triton.runtime import driver

from davsim.base.errors import Error, NotModelledError
from davsim.frontend.c_types import CType
from davsim.hosts.acl.calls.device import flag_memory_of
from davsim.hosts.acl.runtime import Request
from davsim.hosts.python.session import Session
from davsim.languages.triton import package
from davsim.languages.triton.kernels import POINTER, TritonKernel, build_kernel

_ON_THE_CPU = "is a tensor on the CPU, so any use of it is out of bounds; move it with .npu()"
_SCALARS = {
    "i1": CType("int1", "b", 1),
    **{f"{kind}{bits}": CType(f"{kind}{bits}", kind, bits // 8) for kind in "iu" for bits in (8, 16, 32, 64)},
    **{f"fp{bits}": CType(f"fp{bits}", "f", bits // 8) for bits in (16, 32, 64)},
    "bf16": CType("bf16", "bfloat", 2),
}


class _Chip:
    """Takes the place of the methods of `NPUUtils`, which call the vendor's runtime."""

    session: ClassVar[Session]

    def __init__(self) -> None:
        pass

    def get_arch(self) -> str:
        return f"Ascend{_Chip.session.machine.name}"

    def get_aicore_num(self) -> int:
        return _count("cube")

    def get_aivector_core_num(self) -> int:
        return _count("vector")

    def get_device_properties(self, _device: object) -> dict[str, int]:
        return {"max_shared_mem": 1, "num_aicore": _count("cube"), "num_vectorcore": _count("vector")}

    def set_device_limit(self, *_: object) -> None:
        raise NotModelledError("set_device_limit, which is for the 950's threads, is not modelled")

    def load_binary(self, _name: str, binary: bytes, *_: object) -> tuple[object, str, int, int]:
        """Triton hands the second item to the launcher, as the function. The others count registers."""
        return object(), binary.decode(), 0, 0


def _count(kind: str) -> int:
    return _Chip.session.machine.core_count(kind)


class _Launcher:
    """One for each compiled kernel."""

    def __init__(self, source: Any, metadata: Any) -> None:
        self._name = metadata.kernel_name
        self._kernel: TritonKernel | None = None
        names = source.fn.arg_names
        constants = {names[key] if isinstance(key, int) else key for key in source.constants}
        signature = {names[key] if isinstance(key, int) else key: kind for key, kind in source.signature.items()}
        self._passed = [name not in constants for name in signature]
        self._parameters = {
            name: POINTER if kind.startswith("*") else _SCALARS[kind]
            for name, kind in signature.items()
            if name not in constants
        }

    def __call__(self, *given: Any) -> None:
        x, y, z, stream, module, _packed, details, on_entry, on_exit, *values = given
        if on_entry:
            on_entry(details)
        session = _Chip.session
        try:
            self._kernel = self._kernel or build_kernel(module, self._name, self._parameters, session.machine)
        except Error as error:
            session.fail(error)
            raise
        if not _is_set("TRITON_COMPILE_ONLY"):
            kept = [value for value, is_passed in zip(values, self._passed, strict=True) if is_passed]
            _launch(session, self._kernel, kept, (x, y, z), stream)
        if on_exit:
            on_exit(details)


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("true", "1")


def _launch(session: Session, kernel: TritonKernel, values: list[Any], grid: tuple[int, ...], stream: int) -> None:
    program, blocks = kernel.program, int(np.prod(grid))
    locks = torch.full((kernel.locks,), kernel.lock_value, dtype=torch.int64, device="npu") if kernel.locks else None
    workspace_bytes = kernel.workspace_bytes * blocks
    workspace = torch.empty(workspace_bytes, dtype=torch.uint8, device="npu") if workspace_bytes else None
    if _is_set("TRITON_ALL_BLOCKS_PARALLEL"):  # The compiler has then put a loop over the grid in the kernel.
        blocks = min(blocks, _count(program.layout[0]))
    with session.calling("launch"):
        given = [flag_memory_of(session.runtime), locks, workspace, *values, *grid]
        pairs = list(zip(program.main.kernel.parameters, given, strict=True))
        arguments = [_argument(parameter.ctype, value) for parameter, value in pairs]
        notes = [f"{parameter.name} {_ON_THE_CPU}" for parameter, value in pairs if getattr(value, "is_cpu", False)]
        session.runtime.submit(Request(program, blocks, arguments, (*kernel.notes, *notes)), stream)


def _argument(ctype: CType, value: Any) -> bytes:
    if ctype.dtype is not None:
        return np.array(value).astype(ctype.dtype).tobytes()
    return np.uint64(value.data_ptr() if hasattr(value, "data_ptr") else value or 0).tobytes()


class _Driver(ascend.NPUDriver):  # type: ignore[misc]
    def __init__(self) -> None:
        self.utils, self.launcher_cls = ascend.NPUUtils(), _Launcher

    def get_current_target(self) -> Any:
        package.folder()
        return super().get_current_target()

    def get_current_stream(self, device: int | None = None) -> int:
        return int(torch.npu.current_stream(device).npu_stream)


def install(session: Session) -> None:
    _Chip.session = session
    for name, method in vars(_Chip).items():
        if callable(method) and name != "session":
            setattr(ascend.NPUUtils, name, method)
    driver.default = _Driver()
    driver.reset_active()
