"""The calls that allocate and free memory, and the stops of the program's own code at memory that is watched."""

from davsim.hosts.acl.memory import Block
from davsim.hosts.acl.runtime import Handlers, Runtime
from davsim.isa.model.records import READ, WRITE
from davsim.sim.dependencies.footprint import Rows
from davsim.sim.engine.state import GRANULE_BYTES

HANDLERS = Handlers()
serves = HANDLERS.serves


@serves("aclrtMalloc", "aclrtMallocAlign32", "aclrtMallocCached", "rtMalloc")
def allocate(runtime: Runtime, result: int, size_bytes: int) -> None:
    runtime.contexts.required()
    block = runtime.memory.allocate(size_bytes, on_device=True)
    if block.allocation and runtime.misuse.call.name == "aclrtMallocAlign32":
        block.allocation.padding_bytes -= GRANULE_BYTES  # It only rounds up.
    runtime.put(result, block.address)


@serves("aclrtMallocHost")
def allocate_on_host(runtime: Runtime, result: int, size_bytes: int) -> None:
    runtime.put(result, runtime.memory.allocate(size_bytes, on_device=False).address)


def _free(runtime: Runtime, block: Block) -> None:
    """It waits for nothing."""
    runtime.races.check_call(None, (WRITE, block.whole.rows), verb="frees")
    runtime.unwritten.forget(block)
    runtime.memory.free(block)


@serves("aclrtFree", "rtFree")
def free(runtime: Runtime, address: int) -> None:
    _free(runtime, runtime.memory.freeable(address, on_device=True))


@serves("aclrtFreeHost")
def free_on_host(runtime: Runtime, address: int) -> None:
    _free(runtime, runtime.memory.freeable(address, on_device=False))


@serves("aclrtGetMemInfo")
def memory_info(runtime: Runtime, _attribute: int, free_bytes: int, total_bytes: int) -> None:
    runtime.contexts.required()
    runtime.put(free_bytes, runtime.memory.free_bytes)
    runtime.put(total_bytes, runtime.memory.capacity_bytes)


# What runtime.c and tikicpulib.h call. No header of acl declares these.

INNER_HANDLERS = Handlers()


@INNER_HANDLERS.serves("host_access")
def check_host_access(runtime: Runtime, address: int, size_bytes: int, stores: int) -> None:
    if not runtime.shared.check_load(address, size_bytes):
        runtime.races.check_host_access(WRITE if stores else READ, Rows(address, size_bytes))


@INNER_HANDLERS.serves("host_exit")
def settle_copies(runtime: Runtime) -> None:
    runtime.spare_room.settle(range(1 << 64))


@INNER_HANDLERS.serves("GmAlloc", value=True)
def allocate_shared(runtime: Runtime, size_bytes: int) -> int:
    return runtime.shared.allocate(size_bytes)


@INNER_HANDLERS.serves("GmFree")
def free_shared(runtime: Runtime, address: int) -> None:
    runtime.shared.free(address)


@INNER_HANDLERS.serves("shared_on_device")
def shared_on_device(runtime: Runtime, address: int) -> int:
    return runtime.shared.on_device(address)


@INNER_HANDLERS.serves("shared_copy_in")
def copy_in(runtime: Runtime) -> None:
    if runtime.contexts.current() is None:
        runtime.contexts.use_default()
    runtime.shared.copy_in()


@INNER_HANDLERS.serves("shared_copy_out")
def copy_out(runtime: Runtime) -> None:
    runtime.streams.synchronise_all()
    runtime.shared.copy_out()
