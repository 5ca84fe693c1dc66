"""The calls for streams, and for capturing their work."""

import json

from davsim.base.files import write_atomically
from davsim.hosts.acl.captures import Mode, Model
from davsim.hosts.acl.misuse import Code, RefusalError
from davsim.hosts.acl.runtime import Handlers, Runtime
from davsim.hosts.acl.streams import Stream

_CONTINUE_ON_FAILURE, _STOP_ON_FAILURE = 0, 1
_COMPLETE, _NOT_READY = 0, 1
_NOT_CAPTURING, _CAPTURING = 0, 1
_SPECIAL_STREAM_FLAGS = 0x34
"""Those for streams that belong to a model, to the AI CPU or to device code."""

HANDLERS = Handlers()
serves = HANDLERS.serves


@serves("aclrtCreateStream", "rtStreamCreate")
def create_stream(runtime: Runtime, result: int) -> None:
    runtime.put(result, runtime.contexts.create_stream(runtime.misuse.result_variable() or "stream"))


@serves("aclrtCreateStreamWithConfig")
def create_stream_with_flags(runtime: Runtime, result: int, _priority: int, flags: int) -> None:
    if flags & _SPECIAL_STREAM_FLAGS:
        raise runtime.not_modelled(f"the flags {flags:#x}")
    create_stream(runtime, result)


def _destroyed(runtime: Runtime, number: int) -> Stream:
    if number == 0:
        what = "is given the default stream, which only its context releases"
        raise runtime.misuse.refuse("bad-operand", what, code=Code.INVALID_ARGUMENT, severity="warning")
    stream = runtime.contexts.own_stream(number)
    runtime.captures.refuse_captured(stream)
    runtime.contexts.destroy_stream(stream)
    return stream


@serves("aclrtDestroyStream", "rtStreamDestroy")
def destroy_stream(runtime: Runtime, stream: int) -> None:
    runtime.streams.synchronise(_destroyed(runtime, stream))


@serves("aclrtDestroyStreamForce")
def destroy_stream_at_once(runtime: Runtime, stream: int) -> None:
    _destroyed(runtime, stream)


@serves("aclrtSetStreamFailureMode")
def set_failure_mode(runtime: Runtime, number: int, mode: int) -> None:
    stream, misuse = runtime.contexts.stream(number), runtime.misuse
    if mode not in (_CONTINUE_ON_FAILURE, _STOP_ON_FAILURE):
        raise misuse.refuse("bad-operand", f"is given the mode {mode}, which is neither of the two")
    if stream.failure_mode == _STOP_ON_FAILURE and mode == _CONTINUE_ON_FAILURE:
        raise misuse.refuse("state", "cannot take back ACL_STOP_ON_FAILURE", code=Code.NOT_SUPPORTED)
    if stream.failure_mode is not None:
        misuse.report(
            "state", "warning", f"{misuse.call.name} is called again, and the manual allows one call a stream"
        )
    stream.failure_mode = mode
    if mode == _STOP_ON_FAILURE:
        runtime.notes.append(
            "aclrtSetStreamFailureMode(ACL_STOP_ON_FAILURE) is ignored, so work after a failed launch still runs; "
            "the verdict is the same, since a failed launch fails the run"
        )


@serves("aclrtSynchronizeStream", "rtStreamSynchronize")
def synchronise_stream(runtime: Runtime, number: int) -> None:
    stream = runtime.contexts.stream(number)
    runtime.captures.refuse_captured(stream)
    if fault := runtime.streams.synchronise(stream):
        raise RefusalError(fault, "a kernel on the stream did not finish")


@serves("aclrtSynchronizeStreamWithTimeout")
def synchronise_stream_within(runtime: Runtime, stream: int, timeout_ms: int) -> None:
    runtime.require_timeout(timeout_ms)
    synchronise_stream(runtime, stream)


@serves("aclrtStreamQuery")
def query_stream(runtime: Runtime, number: int, result: int) -> None:
    stream = runtime.contexts.stream(number)
    runtime.captures.refuse_captured(stream)
    runtime.put(result, _COMPLETE if runtime.streams.poll(stream, stream.latest) else _NOT_READY, 4)


# Captured work


def _mode(runtime: Runtime, number: int) -> Mode:
    try:
        return Mode(number)
    except ValueError:
        raise runtime.misuse.refuse("bad-operand", f"is given {number}, which is no mode of capture") from None


def _number_of(runtime: Runtime, model: Model) -> int:
    model.number = model.number or runtime.handles.create(model)
    return model.number


@serves("aclmdlRICaptureBegin")
def begin_capture(runtime: Runtime, stream: int, mode: int) -> None:
    if stream == 0:
        raise runtime.misuse.refuse("state", "cannot capture the default stream", code=Code.CAPTURE_DEFAULT_STREAM)
    runtime.captures.begin(runtime.contexts.own_stream(stream), _mode(runtime, mode))


@serves("aclmdlRICaptureThreadExchangeMode")
def exchange_mode(runtime: Runtime, address: int) -> None:
    modes, thread = runtime.captures.thread_modes, runtime.misuse.call.thread
    chosen = _mode(runtime, int.from_bytes(runtime.get(address, 4), "little"))
    runtime.put(address, modes.get(thread, Mode.GLOBAL), 4)
    modes[thread] = chosen


@serves("aclmdlRICaptureGetInfo")
def describe_capture(runtime: Runtime, stream: int, status_result: int, model_result: int) -> None:
    model = runtime.captures.model_of(runtime.contexts.stream(stream))
    runtime.put(status_result, _CAPTURING if model else _NOT_CAPTURING, 4)
    if model_result:
        runtime.put(model_result, _number_of(runtime, model) if model else 0)


@serves("aclmdlRICaptureEnd")
def end_capture(runtime: Runtime, stream: int, result: int) -> None:
    runtime.put(result, _number_of(runtime, runtime.captures.end(runtime.contexts.stream(stream))))


@serves("aclmdlRIExecuteAsync")
def execute_model(runtime: Runtime, model: int, stream: int) -> None:
    runtime.captures.execute(runtime.handles.get(Model, model), runtime.contexts.own_stream(stream))


@serves("aclmdlRIDestroy")
def destroy_model(runtime: Runtime, number: int) -> None:
    last_run = runtime.handles.get(Model, number).last_run
    if last_run and not runtime.streams.host.reaches(last_run):
        fix = "first synchronise the stream that it was executed on"
        raise runtime.misuse.refuse("state", "destroys a model that may be running", fix=fix, code=Code.MODEL_RUNNING)
    runtime.handles.destroy(Model, number)


@serves("aclmdlRIDebugJsonPrint")
def describe_model(runtime: Runtime, model: int, path: int) -> None:
    steps = runtime.handles.get(Model, model).steps
    tasks = [{"name": call.name, "tid": on.name.own, "file": call.file, "line": call.line} for call, on, _ in steps]
    write_atomically(runtime.text(path), json.dumps(tasks, indent=2))
