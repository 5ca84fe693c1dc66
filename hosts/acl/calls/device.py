"""The calls that start and end acl, set the device and its contexts, and ask about the chip."""

from davsim.hosts.acl.contexts import Context
from davsim.hosts.acl.misuse import Code, RefusalError
from davsim.hosts.acl.runtime import Handlers, Runtime

_ON_HOST = 1
_FLAG_MEMORY_BYTES = 4096
_CORE_COUNT, _CUBE_COUNT, _VECTOR_COUNT, _MEMORY_SIZE, _L2_SIZE = 101, 102, 201, 301, 302
"""Values of aclrtDevAttr."""
_CAPABILITIES = {0: _CORE_COUNT, 1: _VECTOR_COUNT, 2: _L2_SIZE}

HANDLERS = Handlers()
serves = HANDLERS.serves


@serves("aclnnInit")
def configure(runtime: Runtime, configuration: int) -> None:
    runtime.contexts.has_default_device |= configuration != 0  # The file may name one.


@serves("aclInit")
def initialise(runtime: Runtime, configuration: int) -> None:
    """The manual lets a program ignore the code that a second call returns."""
    if runtime.is_initialised:
        what = "is called again, with no aclFinalize between"
        raise runtime.misuse.refuse("state", what, code=Code.REPEAT_INITIALIZE, severity="warning")
    runtime.is_initialised = True
    configure(runtime, configuration)


@serves("aclnnFinalize")
def finish_operators(runtime: Runtime) -> int:
    return runtime.streams.synchronise_all()


@serves("aclFinalize")
def finalise(runtime: Runtime) -> int:
    if runtime.is_initialised is False:
        what = "is called again, with no aclInit between"
        raise runtime.misuse.refuse("state", what, code=Code.REPEAT_FINALIZE, severity="warning")
    if runtime.is_initialised:
        runtime.is_initialised = False
    return runtime.streams.synchronise_all()


@serves("aclrtSynchronizeDevice", "rtDeviceSynchronize")
def synchronise_device(runtime: Runtime) -> int:
    runtime.captures.refuse_device_wait()
    return runtime.streams.synchronise_all()


@serves("aclrtSynchronizeDeviceWithTimeout")
def synchronise_device_within(runtime: Runtime, timeout_ms: int) -> int:
    runtime.require_timeout(timeout_ms)
    return synchronise_device(runtime)


@serves("aclGetRecentErrMsg")
def error_message(runtime: Runtime) -> int:
    return runtime.string(str(runtime.last_error or ""))


@serves("aclrtPeekAtLastError")
def peek_error(runtime: Runtime) -> int:
    return runtime.last_error.code if runtime.last_error else Code.SUCCESS


@serves("aclrtGetLastError")
def take_error(runtime: Runtime) -> int:
    code, runtime.last_error = peek_error(runtime), None
    return code


# The device and its contexts


def _choose(runtime: Runtime, device_id: int) -> None:
    """The one device answers to any number, so that a program written for device 3 of a shared machine runs."""
    contexts = runtime.contexts
    if device_id < 0:
        raise runtime.misuse.refuse("bad-operand", f"is given device {device_id}", code=Code.INVALID_DEVICE)
    is_held = contexts.set_count or any(context is not contexts.default for context in contexts.live)
    if is_held and device_id != contexts.device_id:
        raise runtime.not_modelled("a second device")
    contexts.device_id = device_id


def _release(runtime: Runtime, context: Context | None) -> None:
    if context:
        runtime.contexts.destroy(context)
    if not runtime.contexts.live:
        runtime.streams.synchronise_all()
        runtime.device.reset_cores()


@serves("aclrtSetDevice", "rtSetDevice")
def set_device(runtime: Runtime, device_id: int) -> None:
    _choose(runtime, device_id)
    runtime.contexts.set_count += 1
    runtime.contexts.use_default()


@serves("aclrtResetDevice", "rtDeviceReset")
def reset_device(runtime: Runtime) -> None:
    if runtime.contexts.set_count > 1:
        runtime.contexts.set_count -= 1
    else:
        force_reset(runtime)


@serves("aclrtResetDeviceForce")
def force_reset(runtime: Runtime) -> None:
    contexts = runtime.contexts
    if contexts.was_reset and not contexts.default:
        what = "resets the device again, with no aclrtSetDevice between"
        raise runtime.misuse.refuse("state", what, code=Code.NO_CONTEXT, severity="warning")
    contexts.set_count, contexts.was_reset = 0, contexts.default is not None
    _release(runtime, contexts.default)


def _current(runtime: Runtime) -> Context:
    """Having none is not reported, since programs ask in order to find that out."""
    if context := runtime.contexts.current():
        return context
    raise RefusalError(Code.NO_CONTEXT, "no device is set")


@serves("aclrtGetDevice")
def get_device(runtime: Runtime, result: int) -> None:
    _current(runtime)
    runtime.put(result, runtime.contexts.device_id or 0, 4)


@serves("aclrtCreateContext")
def create_context(runtime: Runtime, result: int, device_id: int) -> None:
    _choose(runtime, device_id)
    runtime.put(result, runtime.contexts.create().number)


@serves("aclrtDestroyContext")
def destroy_context(runtime: Runtime, number: int) -> None:
    context = runtime.handles.get(Context, number)
    if context is runtime.contexts.default:
        what = "is given the default context, which only aclrtResetDevice releases"
        raise runtime.misuse.refuse("bad-operand", what, severity="warning")
    _release(runtime, context)


@serves("aclrtSetCurrentContext")
def set_context(runtime: Runtime, context: int) -> None:
    runtime.contexts.make_current(runtime.handles.get(Context, context))


@serves("aclrtGetCurrentContext")
def get_context(runtime: Runtime, result: int) -> None:
    runtime.put(result, _current(runtime).number)


# The chip


@serves("aclrtGetDeviceCount")
def count_devices(runtime: Runtime, result: int) -> None:
    runtime.put(result, 1, 4)


@serves("aclrtGetRunMode")
def run_mode(runtime: Runtime, result: int) -> None:
    runtime.put(result, _ON_HOST, 4)


@serves("rtGetAiCoreCount")
def count_cores(runtime: Runtime, result: int) -> None:
    runtime.put(result, runtime.machine.core_count("cube"), 4)


@serves("aclrtGetDeviceInfo")
def device_info(runtime: Runtime, _device: int, attribute: int, result: int) -> None:
    cube, sizes = runtime.machine.core_count("cube"), runtime.machine.memory_bytes
    answers = {_CORE_COUNT: cube, _CUBE_COUNT: cube, _VECTOR_COUNT: runtime.machine.core_count("vector")}
    answers |= {_MEMORY_SIZE: sizes["GM"], _L2_SIZE: sizes["L2"]}
    if attribute not in answers:
        raise runtime.not_modelled(f"attribute {attribute}")
    runtime.put(result, answers[attribute])


@serves("aclGetDeviceCapability")
def device_capability(runtime: Runtime, device: int, what: int, result: int) -> None:
    device_info(runtime, device, _CAPABILITIES.get(what, what), result)


@serves("aclrtGetSocName")
def soc_name(runtime: Runtime) -> int:
    return runtime.string(f"Ascend{runtime.machine.name}")


@serves("rtGetSocVersion")
def soc_version(runtime: Runtime, result: int, size_bytes: int) -> None:
    name = f"Ascend{runtime.machine.name}\0".encode()
    if len(name) > size_bytes:
        raise runtime.misuse.refuse("bad-operand", f"needs room for {len(name)} bytes, and is given {size_bytes}")
    runtime.put(result, name)


@serves("aclrtGetHardwareSyncAddr")
def flag_memory(runtime: Runtime, address: int) -> None:
    runtime.put(address, flag_memory_of(runtime))


def flag_memory_of(runtime: Runtime) -> int:
    if not runtime.flag_memory:
        runtime.flag_memory = runtime.memory.allocate(_FLAG_MEMORY_BYTES, on_device=True, name="ffts").address
        runtime.memory.store(runtime.flag_memory, bytes(_FLAG_MEMORY_BYTES))
    return runtime.flag_memory


@serves("rtGetC2cCtrlAddr")
def flag_memory_and_size(runtime: Runtime, address: int, size: int) -> None:
    flag_memory(runtime, address)
    runtime.put(size, _FLAG_MEMORY_BYTES, 4)
