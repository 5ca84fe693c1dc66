"""The calls of frontend/include/host for the device, its streams and its memory."""

import json
import struct

from davsim.base.files import write_atomically
from davsim.hosts.acl.graphs import Model
from davsim.hosts.acl.memory import is_on_device
from davsim.hosts.acl.misuse import Code, RefusalError
from davsim.hosts.acl.runtime import Handlers, Runtime
from davsim.hosts.acl.streams import Context, Event, Stream, Work

_ON_HOST = 1
_CONTINUE_ON_FAILURE, _STOP_ON_FAILURE = 0, 1
_FLAG_MEMORY_BYTES = 4096
_DIRECTIONS = ("HOST_TO_HOST", "HOST_TO_DEVICE", "DEVICE_TO_HOST", "DEVICE_TO_DEVICE")

HANDLERS = Handlers()
serves = HANDLERS.serves


# The device


@serves("aclInit", "aclnnInit")
def initialise(runtime: Runtime, configuration: int) -> None:
    if configuration and runtime.device_id is None:
        runtime.device_id = 0  # The file may name a default device.


@serves(
    "aclFinalize", "aclnnFinalize", "aclrtSynchronizeDevice", "aclrtSynchronizeDeviceWithTimeout", "rtDeviceSynchronize"
)
def synchronise_device(runtime: Runtime) -> int:
    return runtime.streams.synchronise_all()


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


@serves("aclrtSetDevice", "rtSetDevice")
def set_device(runtime: Runtime, device_id: int) -> None:
    """The one device answers to any number, so that a program written for device 3 of a shared machine runs."""
    if device_id < 0:
        raise runtime.misuse.refuse("bad-operand", f"is given device {device_id}")
    if runtime.device_users and device_id != runtime.device_id:
        raise runtime.not_modelled("a second device")
    runtime.device_id, runtime.device_users = device_id, runtime.device_users + 1
    runtime.context = runtime.context or runtime.streams.create(Context())


@serves("aclrtResetDevice", "rtDeviceReset")
def reset_device(runtime: Runtime) -> None:
    runtime.device_users -= 1
    if runtime.device_users <= 0:
        force_reset(runtime)


@serves("aclrtResetDeviceForce")
def force_reset(runtime: Runtime) -> None:
    runtime.device_users = 0
    runtime.streams.synchronise_all()
    runtime.device.reset_cores()


@serves("aclrtGetDevice")
def get_device(runtime: Runtime, result: int) -> None:
    if runtime.device_id is None:  # Programs ask in order to find this out.
        raise RefusalError(Code.NO_CONTEXT, "no device is set")
    runtime.put(result, runtime.device_id, 4)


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
    answers = {101: cube, 102: cube, 201: runtime.machine.core_count("vector"), 301: sizes["GM"], 302: sizes["L2"]}
    if attribute not in answers:
        raise runtime.not_modelled(f"attribute {attribute}")
    runtime.put(result, answers[attribute])


@serves("aclGetDeviceCapability")
def device_capability(runtime: Runtime, device: int, what: int, result: int) -> None:
    device_info(runtime, device, {0: 101, 1: 201, 2: 302}.get(what, what), result)


@serves("aclrtGetSocName")
def soc_name(runtime: Runtime) -> int:
    return runtime.string(f"Ascend{runtime.machine.name}")


@serves("rtGetSocVersion")
def soc_version(runtime: Runtime, result: int, size_bytes: int) -> None:
    name = f"Ascend{runtime.machine.name}\0".encode()
    if len(name) > size_bytes:
        raise runtime.misuse.refuse("bad-operand", f"needs room for {len(name)} bytes, and is given {size_bytes}")
    runtime.put(result, name)


@serves("rtGetC2cCtrlAddr")
def flag_memory(runtime: Runtime, address: int, size: int) -> None:
    if not runtime.flag_memory:
        runtime.flag_memory = runtime.memory.allocate(_FLAG_MEMORY_BYTES, on_device=True, name="ffts")
        runtime.memory.fill(runtime.flag_memory, 0, _FLAG_MEMORY_BYTES, None)
    runtime.put(address, runtime.flag_memory)
    runtime.put(size, _FLAG_MEMORY_BYTES, 4)


# Contexts, streams and events


@serves("aclrtCreateContext")
def create_context(runtime: Runtime, result: int, device_id: int) -> None:
    set_device(runtime, device_id)
    runtime.context = runtime.streams.create(Context())
    runtime.put(result, runtime.context)


@serves("aclrtDestroyContext")
def destroy_context(runtime: Runtime, context: int) -> None:
    runtime.streams.destroy(Context, context)
    runtime.context = runtime.streams.create(Context()) if runtime.context == context else runtime.context
    reset_device(runtime)


@serves("aclrtSetCurrentContext")
def set_context(runtime: Runtime, context: int) -> None:
    runtime.streams.get(Context, context)
    runtime.context = context


@serves("aclrtGetCurrentContext")
def get_context(runtime: Runtime, result: int) -> None:
    if not runtime.context:
        raise RefusalError(Code.NO_CONTEXT, "no device is set")
    runtime.put(result, runtime.context)


@serves("aclrtCreateStream", "aclrtCreateStreamWithConfig", "rtStreamCreate")
def create_stream(runtime: Runtime, result: int) -> None:
    runtime.require_device()
    runtime.put(result, runtime.streams.create(Stream()))


@serves("aclrtDestroyStream", "aclrtDestroyStreamForce", "rtStreamDestroy")
def destroy_stream(runtime: Runtime, stream: int) -> None:
    runtime.streams.destroy(Stream, stream)


@serves("aclrtSetStreamFailureMode")
def set_failure_mode(runtime: Runtime, stream: int, mode: int) -> None:
    runtime.streams.get(Stream, stream)
    if mode not in (_CONTINUE_ON_FAILURE, _STOP_ON_FAILURE):
        raise runtime.misuse.refuse("bad-operand", f"is given the mode {mode}, which is neither of the two")
    if mode == _STOP_ON_FAILURE:
        runtime.notes.append(
            "aclrtSetStreamFailureMode(ACL_STOP_ON_FAILURE) is ignored, so work after a failed launch still runs; "
            "the verdict is the same, since a failed launch fails the run"
        )


@serves("aclrtSynchronizeStream", "aclrtSynchronizeStreamWithTimeout", "rtStreamSynchronize")
def synchronise_stream(runtime: Runtime, stream: int) -> None:
    runtime.graphs.refuse_capturing(stream)
    if fault := runtime.streams.synchronise(runtime.streams.get(Stream, stream)):
        raise RefusalError(fault, "a kernel on the stream did not finish")


@serves("aclrtStreamQuery")
def query_stream(runtime: Runtime, stream: int, result: int) -> None:
    runtime.streams.host.follow(runtime.streams.get(Stream, stream))
    runtime.put(result, 0, 4)


@serves("aclrtStreamWaitEvent")
def wait_event(runtime: Runtime, stream: int, event: int) -> None:
    awaited = runtime.streams.get(Event, event)
    runtime.graphs.join(stream, event)
    runtime.graphs.submit(stream, lambda on: runtime.streams.get(Stream, on).follow(awaited))


@serves("aclrtCreateEvent", "aclrtCreateEventWithFlag", "aclrtCreateEventExWithFlag")
def create_event(runtime: Runtime, result: int) -> None:
    runtime.put(result, runtime.streams.create(Event()))


@serves("aclrtDestroyEvent")
def destroy_event(runtime: Runtime, event: int) -> None:
    runtime.streams.destroy(Event, event)


@serves("aclrtRecordEvent")
def record_event(runtime: Runtime, event: int, stream: int) -> None:
    recorded = runtime.streams.get(Event, event)

    def record(on: int) -> None:
        recorded.clock, recorded.time_us = dict(runtime.streams.get(Stream, on).clock), runtime.streams.time_us

    runtime.graphs.join(event, stream)
    runtime.graphs.submit(stream, record)


@serves("aclrtResetEvent")
def reset_event(runtime: Runtime, event: int) -> None:
    recorded = runtime.streams.get(Event, event)
    recorded.clock, recorded.time_us = {}, None


@serves("aclrtSynchronizeEvent", "aclrtSynchronizeEventWithTimeout")
def synchronise_event(runtime: Runtime, event: int) -> None:
    runtime.streams.host.follow(runtime.streams.get(Event, event))


@serves("aclrtQueryEventStatus")
def query_event(runtime: Runtime, event: int, result: int) -> None:
    synchronise_event(runtime, event)
    runtime.put(result, runtime.streams.get(Event, event).time_us is not None, 4)


@serves("aclrtEventElapsedTime")
def elapsed_time(runtime: Runtime, result: int, first: int, second: int) -> None:
    start, end = (runtime.streams.get(Event, event).time_us for event in (first, second))
    if start is None or end is None:
        raise runtime.misuse.refuse("state", "is given an event that has not been recorded")
    runtime.put(result, struct.pack("f", (end - start) / 1000))


# Captured work


@serves("aclmdlRICaptureBegin")
def begin_capture(runtime: Runtime, stream: int) -> None:
    runtime.graphs.begin(stream)


@serves("aclmdlRICaptureEnd")
def end_capture(runtime: Runtime, stream: int, result: int) -> None:
    runtime.put(result, runtime.graphs.end(stream))


@serves("aclmdlRIExecuteAsync")
def execute_model(runtime: Runtime, model: int, stream: int) -> None:
    runtime.graphs.execute(model, stream)


@serves("aclmdlRIDestroy")
def destroy_model(runtime: Runtime, model: int) -> None:
    runtime.streams.destroy(Model, model)


@serves("aclmdlRIDebugJsonPrint")
def describe_model(runtime: Runtime, model: int, path: int) -> None:
    steps = runtime.streams.get(Model, model).steps
    tasks = [{"name": call.name, "tid": stream, "file": call.file, "line": call.line} for call, stream, _ in steps]
    write_atomically(runtime.text(path), json.dumps(tasks, indent=2))


# Memory


@serves("aclrtMalloc", "aclrtMallocAlign32", "aclrtMallocCached", "rtMalloc")
def allocate(runtime: Runtime, result: int, size_bytes: int) -> None:
    runtime.require_device()
    runtime.put(result, runtime.memory.allocate(size_bytes, on_device=True))


@serves("aclrtMallocHost")
def allocate_on_host(runtime: Runtime, result: int, size_bytes: int) -> None:
    runtime.put(result, runtime.memory.allocate(size_bytes, on_device=False))


@serves("aclrtFree", "rtFree")
def free(runtime: Runtime, address: int) -> None:
    runtime.memory.free(address, on_device=True)


@serves("aclrtFreeHost")
def free_on_host(runtime: Runtime, address: int) -> None:
    runtime.memory.free(address, on_device=False)


@serves("aclrtGetMemInfo")
def memory_info(runtime: Runtime, _attribute: int, free_bytes: int, total_bytes: int) -> None:
    runtime.put(free_bytes, runtime.memory.free_bytes)
    runtime.put(total_bytes, runtime.memory.capacity_bytes)


@serves(queued="aclrtCmoAsync")
def maintain_cache(runtime: Runtime, _address: int, _size_bytes: int, _operation: int, stream: int) -> None:
    """L2 holds no values of its own, and each launch is timed from the state of it that the user chose."""
    runtime.streams.submit(stream)


def _require_room(runtime: Runtime, room_bytes: int, size_bytes: int) -> None:
    if size_bytes > room_bytes >= 0:
        raise runtime.misuse.refuse("out-of-bounds", f"writes {size_bytes} B, and is told that {room_bytes} B fit")


def _submit(runtime: Runtime, stream: int) -> Work | None:
    """The calls that have no stream wait for their own work."""
    return runtime.streams.submit(stream) if runtime.misuse.call.name.endswith("Async") else None


@serves("aclrtMemset", "rtMemset", queued="aclrtMemsetAsync")
def fill(runtime: Runtime, to: int, room_bytes: int, value: int, size_bytes: int, stream: int = 0) -> None:
    _require_room(runtime, room_bytes, size_bytes)
    if size_bytes:
        runtime.memory.fill(to, value % 256, size_bytes, _submit(runtime, stream))


@serves("aclrtMemcpy", "rtMemcpy", queued="aclrtMemcpyAsync")
def copy(runtime: Runtime, to: int, room_bytes: int, origin: int, size_bytes: int, kind: int, stream: int = 0) -> None:
    copy_rows(runtime, to, room_bytes, origin, size_bytes, size_bytes, 1, kind, stream)


@serves("aclrtMemcpy2d", queued="aclrtMemcpy2dAsync")
def copy_rows(
    runtime: Runtime, to: int, to_pitch: int, origin: int, pitch: int, width: int, rows: int, kind: int, stream: int = 0
) -> None:
    _require_room(runtime, to_pitch, width)
    work = _submit(runtime, stream)
    for row in range(rows if width else 0):
        runtime.memory.copy(to + row * to_pitch, origin + row * pitch, width, work)
    actual = 2 * is_on_device(origin) + is_on_device(to)
    if width and kind != actual and 0 <= kind < len(_DIRECTIONS):
        # Recent runtimes go by the addresses, and older ones by the kind.
        message = f"{runtime.misuse.call.name} is told {_DIRECTIONS[kind]}, and its pointers are {_DIRECTIONS[actual]}"
        runtime.misuse.report("bad-operand", "warning", message)
