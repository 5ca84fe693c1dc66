"""Python's side of runtime/cores.c: loaded modules, and the coroutines that run them."""

import ctypes
import mmap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import CompileError
from davsim.base.progress import announce
from davsim.frontend.clang import toolchain
from davsim.frontend.clang.cache import built, code_digest
from davsim.frontend.ir.gm_variables import GmVariable
from davsim.frontend.ir.instrument import COVERAGE_SYMBOL
from davsim.frontend.ir.prepare import ENTRY_PREFIX
from davsim.frontend.ir.unset.variables import Unset
from davsim.frontend.program import Part
from davsim.isa.model.calls import CALL, GLOBAL_END, GLOBAL_START, Status
from davsim.isa.model.machine import Machine
from davsim.isa.model.target import Target

STACK_BYTES = 8 << 20
_LOCAL_END = 1 << 32
"""A pointer with no address space and a value below this is into UB."""


def _words(*names: str) -> list[tuple[str, type[ctypes.c_int64]]]:
    return [(name, ctypes.c_int64) for name in names]


class Control(ctypes.Structure):
    """What the cores of one launch share with Python. It starts with a CALL."""

    _fields_ = (
        *_words(*CALL.names or ()),
        *_words("issue", "engine", "status_address", "status_word", "global_start", "global_end", "local_end"),
        *_words("branches_left", "trap"),
        ("details", ctypes.c_int64 * 5),
        *_words("pausing", "place_count", "place_capacity", "places"),
        ("buckets", ctypes.c_int32 * 4096),
    )


class _Area(ctypes.Structure):
    """The unset bits of some memory, and an origin of 4 bytes for each of its bytes."""

    _fields_ = _words("bits", "origins", "bytes")


class _TaskHead(ctypes.Structure):
    _fields_ = (
        *_words("entry", "arguments", "stack", "stack_bytes", "module_start", "module_end", "writable_start"),
        *_words("site_base", "site_forms", "plain_is_checked", "block", "blocks", "subblock", "subblocks"),
        *_words("frame", "caller", "work", "continues", "variable_base", "transferred"),
        *((name, _Area) for name in ("stack_area", "data_area", "variables")),
    )


@cache
def _runtime() -> ctypes.CDLL:
    def build(folder: Path) -> None:
        announce("compiling the runtime (first use only)")
        sources = sorted((Path(__file__).parent / "runtime").glob("*.c"))
        objects = [folder / f"{source.stem}.o" for source in sources]
        for source, target in zip(sources, objects, strict=True):
            flags = ("-O2", "-fno-omit-frame-pointer", *toolchain.system_flags(cxx=False))
            toolchain.clang([*flags, "-c", source, "-o", target])
        toolchain.link(objects, folder / "runtime.so")

    ctypes.CDLL("libm.so.6", ctypes.RTLD_GLOBAL)
    folder = built("runtime", code_digest("frontend/runtime/*", "frontend/clang/toolchain.py"), build)
    runtime = ctypes.CDLL(str(folder / "runtime.so"), ctypes.RTLD_GLOBAL)
    for name in ("begin", "release", "start", "resume", "module_extent"):
        getattr(runtime, f"davsim_{name}").argtypes = [ctypes.c_void_p]
    return runtime


class _Image:
    """A loaded module. Each core has its own copy of the module's data, swapped in while it runs."""

    def __init__(self, library: Path) -> None:
        _runtime()
        try:
            self.handle = ctypes.CDLL(str(library))
        except OSError as error:
            raise CompileError(f"the kernel cannot be loaded: {str(error).partition(': ')[2]}") from None
        self.coverage = self.address_of(COVERAGE_SYMBOL)
        extent = (ctypes.c_int64 * 3)(self.coverage)
        _runtime().davsim_module_extent(extent)
        self.start, self.data_start, self.end = extent
        self.pristine = self.data()
        self.resident: Task | None = None

    def address_of(self, symbol: str) -> int:
        return ctypes.addressof(ctypes.c_char.in_dll(self.handle, symbol))

    def data(self) -> bytes:
        return ctypes.string_at(self.data_start, self.end - self.data_start)


_image = cache(_Image)
_spare_stacks: list[mmap.mmap] = []


def first_contents(library: Path, variable: GmVariable) -> bytes:
    image = _image(library)
    size_bytes = ctypes.c_int64.from_address(image.address_of(variable.size)).value
    return ctypes.string_at(image.address_of(variable.contents), size_bytes)


def _new_stack() -> mmap.mmap:
    """The stack's unset bits and their origins follow it."""
    stack = mmap.mmap(-1, 6 * STACK_BYTES, mmap.MAP_PRIVATE)
    ctypes.CDLL(None).mprotect(ctypes.byref(ctypes.c_char.from_buffer(stack)), ctypes.c_size_t(mmap.PAGESIZE), 0)
    return stack


class Task:
    """One core's run of one block."""

    def __init__(self, part: Part, arguments: Sequence[bytes], site_forms: Array, numbers: dict[str, int]) -> None:
        """`numbers` has `block`, `blocks`, `subblock`, `subblocks`, and the module's `site_base` and `variable_base`.

        `site_forms` must outlive the task.
        """
        self._image = image = _image(part.module.library)
        self._data = image.pristine
        self._blocks = len(part.module.code.block_lines)
        self._stack = _spare_stacks.pop() if _spare_stacks else _new_stack()
        self._memory = ctypes.create_string_buffer(_runtime().davsim_task_bytes())
        self._head = head = _TaskHead.from_buffer(self._memory)
        head.stack, head.stack_bytes = ctypes.addressof(ctypes.c_char.from_buffer(self._stack)), STACK_BYTES
        number = [kernel.symbol for kernel in part.module.kernels].index(part.kernel.symbol)
        head.entry = image.address_of(f"{ENTRY_PREFIX}{number}")
        head.module_start, head.writable_start, head.module_end = image.start, image.data_start, image.end
        head.site_forms = site_forms.ctypes.data
        head.plain_is_checked = part.module.checks_plain_pointers
        head.arguments = self._push(arguments)
        self._attach_unset(part.module.code.unset)
        for name, value in numbers.items():
            setattr(head, name, value)
        _runtime().davsim_start(self._memory)

    def _attach_unset(self, unset: Unset) -> None:
        """The stack and the module's data start with no unset bits."""
        head, data_bytes = self._head, len(self._data)
        self._stack.madvise(mmap.MADV_DONTNEED, STACK_BYTES, STACK_BYTES)
        head.stack_area = _Area(head.stack + STACK_BYTES, head.stack + 2 * STACK_BYTES, STACK_BYTES)
        self._tables = np.zeros(data_bytes, np.uint8), np.empty(data_bytes, np.uint32), unset.bits, unset.origins
        addresses = [table.ctypes.data for table in self._tables]
        head.data_area, head.variables = _Area(*addresses[:2], data_bytes), _Area(*addresses[2:], len(unset.bits))

    def _push(self, arguments: Sequence[bytes]) -> int:
        """Puts the arguments at the top of the stack, above an array of their addresses."""
        offset, addresses = STACK_BYTES - 64, []
        for data in arguments:
            offset = offset - len(data) & ~63
            self._stack[offset : offset + len(data)] = data
            addresses.append(self._head.stack + offset)
        offset = offset - 8 * len(addresses) & ~63
        self._stack[offset : offset + 8 * len(addresses)] = np.array(addresses, np.int64).tobytes()
        return int(self._head.stack + offset)

    def resume(self) -> Status:
        image = self._image
        if image.resident is not self:
            if image.resident is not None:
                image.resident._data = image.data()
            ctypes.memmove(image.data_start, self._data, len(self._data))
            image.resident = self
        return Status(_runtime().davsim_resume(self._memory))

    def state(self) -> bytes:
        """Everything that the scalar program holds, just after it has yielded from a loop or an instruction."""
        head = self._head
        return self._stack[head.frame - head.stack : STACK_BYTES] + self._image.data() + b"%d" % head.transferred

    def owns(self, address: int, size_bytes: int) -> bool:
        """Whether these bytes are in its stack or its module, and so safe to read."""
        head = self._head
        spans = ((head.stack + mmap.PAGESIZE, head.stack + STACK_BYTES), (head.module_start, head.module_end))
        return any(start <= address <= address + size_bytes <= end for start, end in spans)

    def close(self) -> Array:
        """Returns one byte per basic block, set if this task reached it."""
        image = self._image
        data = image.data() if image.resident is self else self._data
        if image.resident is self:
            image.resident = None
        _spare_stacks.append(self._stack)
        return np.frombuffer(data, np.uint8, self._blocks, image.coverage - image.data_start)


def new_control(target: Target[Machine]) -> Control:
    """Release it when its launch is over."""
    return Control(
        status_address=target.status.address,
        status_word=target.status.word,
        global_start=GLOBAL_START // 2,
        global_end=GLOBAL_END,
        local_end=_LOCAL_END,
        place_count=1,
    )


def release(control: Control) -> None:
    _runtime().davsim_release(address_of(control))


@contextmanager
def running(control: Control) -> Iterator[None]:
    """The launch's tasks may run inside this, and native faults in them are caught. Only one thread may be inside."""
    _runtime().davsim_begin(address_of(control))
    try:
        yield
    finally:
        _runtime().davsim_end()


def places(control: Control, first: int) -> list[tuple[int, int]]:
    """For each place from `first` on, the place of its caller and its site. Place 0 has neither."""
    count = control.place_count - first
    table = np.frombuffer(ctypes.string_at(control.places + 12 * first, 12 * count) if count > 0 else b"", np.int32)
    return [(caller, site) for caller, site, _ in table.reshape(-1, 3).tolist()]


def address_of(control: Control) -> int:
    return ctypes.addressof(control)
