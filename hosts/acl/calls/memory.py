"""The calls that allocate and free memory."""

from davsim.hosts.acl.memory import Block
from davsim.hosts.acl.runtime import Handlers, Runtime
from davsim.isa.model.records import WRITE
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
