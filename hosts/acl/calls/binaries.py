"""aclrtc, and launching through the handles of binaries, functions and arguments."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from davsim.base.errors import ArgumentError, CompileError, FileError
from davsim.base.files import read_bytes
from davsim.frontend.program import Program
from davsim.hosts.acl.calls import binary
from davsim.hosts.acl.handles import Handle
from davsim.hosts.acl.misuse import Code, RefusalError
from davsim.hosts.acl.runtime import Handlers, Request, Runtime

HANDLERS = Handlers()
serves = HANDLERS.serves


@dataclass(kw_only=True)
class Compilation(Handle):
    given: binary.Binary
    kernels: binary.Kernels | None = None
    log: bytes = b"\0"


@dataclass(kw_only=True)
class Binary(Handle):
    kernels: binary.Kernels


@dataclass(kw_only=True)
class Function(Handle):
    binary: int
    program: Program


@dataclass(kw_only=True)
class Argument(Handle):
    data: bytes


@dataclass
class Arguments(Handle):
    items: list[Argument] = field(default_factory=list)
    finished: bool = False


@contextmanager
def _explained(runtime: Runtime) -> Iterator[None]:
    """Gives the front end's complaints the line of the call."""
    try:
        yield
    except (ArgumentError, FileError) as error:
        raise runtime.misuse.refuse("bad-operand", f"fails: {error}") from None
    except binary.UnsupportedError as error:
        raise runtime.not_modelled(str(error)) from None


# Compiling


@serves("aclrtcCreateProg")
def create(runtime: Runtime, result: int, text: int, name: int, count: int, headers: int, names: int) -> None:
    files = dict(zip(runtime.texts(names, count), runtime.texts(headers, count), strict=True))
    given = binary.Binary(runtime.text(name) if name else "", runtime.text(text), files)
    runtime.put(result, runtime.handles.create(Compilation(given=given)))


@serves("aclrtcDestroyProg")
def destroy(runtime: Runtime, address: int) -> None:
    runtime.handles.destroy(Compilation, *runtime.words(address, 1))


@serves("aclrtcAddNameExpr")
def add_expression(runtime: Runtime, handle: int, expression: int) -> None:
    compilation = runtime.handles.get(Compilation, handle)
    if compilation.kernels:
        raise runtime.misuse.refuse("state", "comes after aclrtcCompileProg", code=Code.RTC_NAME_TOO_LATE)
    compilation.given.expressions.append(runtime.text(expression))


@serves("aclrtcCompileProg")
def compile_source(runtime: Runtime, handle: int, count: int, options: int) -> None:
    """A failure is only a warning, since the program is told of it and may have another source to try."""
    compilation = runtime.handles.get(Compilation, handle)
    compilation.kernels, compilation.log, runtime.loaded_kernels = None, b"\0", True
    given = replace(compilation.given, options=runtime.texts(options, count))
    try:
        with _explained(runtime):
            compilation.kernels = binary.Kernels(given, runtime.machine, runtime.core)
    except CompileError as error:
        compilation.log = f"{error}\n\0".encode(errors="replace")
        runtime.misuse.report("bad-operand", "warning", f"aclrtcCompileProg fails: {error}")
        raise RefusalError(Code.RTC_COMPILATION, str(error)) from None


@serves("aclrtcGetCompileLogSize")
def log_size(runtime: Runtime, handle: int, result: int) -> None:
    runtime.put(result, len(runtime.handles.get(Compilation, handle).log))


@serves("aclrtcGetCompileLog")
def log(runtime: Runtime, handle: int, result: int) -> None:
    runtime.put(result, runtime.handles.get(Compilation, handle).log)


def _compiled(runtime: Runtime, handle: int, code: Code = Code.RTC_INVALID_PROGRAM) -> binary.Kernels:
    kernels = runtime.handles.get(Compilation, handle).kernels
    if kernels is None:
        raise runtime.misuse.refuse("state", "is given a program that has not been compiled", code=code)
    return kernels


@serves("aclrtcGetBinDataSize")
def binary_size(runtime: Runtime, handle: int, result: int) -> None:
    runtime.put(result, len(_compiled(runtime, handle).binary.to_bytes()))


@serves("aclrtcGetBinData")
def binary_data(runtime: Runtime, handle: int, result: int) -> None:
    runtime.put(result, _compiled(runtime, handle).binary.to_bytes())


@serves("aclrtcGetLoweredName")
def lowered_name(runtime: Runtime, handle: int, expression: int, result: int) -> None:
    programs, name = _compiled(runtime, handle, Code.RTC_NAME_TOO_EARLY).by_expression, runtime.text(expression)
    if name not in programs:
        what = f"is given {name}, which aclrtcAddNameExpr was not"
        raise runtime.misuse.refuse("bad-operand", what, code=Code.RTC_UNKNOWN_NAME)
    runtime.put(result, runtime.string(programs[name].main.kernel.symbol))


# Loading and launching


def _load(runtime: Runtime, data: bytes, result: int) -> None:
    runtime.loaded_kernels = True
    """The options of a load say which cores the code is for, as its kernels do."""
    with _explained(runtime):
        kernels = binary.Kernels(binary.Binary.from_bytes(data), runtime.machine, runtime.core)
    runtime.put(result, runtime.handles.create(Binary(kernels=kernels)))


@serves("aclrtBinaryLoadFromData")
def load_data(runtime: Runtime, address: int, size_bytes: int, _options: int, result: int) -> None:
    _load(runtime, runtime.get(address, size_bytes), result)


@serves("aclrtBinaryLoadFromFile")
def load_file(runtime: Runtime, path: int, _options: int, result: int) -> None:
    try:
        data = read_bytes(runtime.text(path))
    except FileError as error:  # A program may look for the binary of an earlier run.
        raise RefusalError(Code.INVALID_FILE, str(error)) from None
    _load(runtime, data, result)


@serves("aclrtBinaryUnLoad")
def unload(runtime: Runtime, handle: int) -> None:
    runtime.handles.destroy(Binary, handle)


@serves("aclrtBinaryGetFunction")
def get_function(runtime: Runtime, handle: int, name: int, result: int) -> None:
    with _explained(runtime):
        program = runtime.handles.get(Binary, handle).kernels.named(runtime.text(name))
    runtime.put(result, runtime.handles.create(Function(binary=handle, program=program)))


@serves("aclrtKernelArgsInit")
def start_arguments(runtime: Runtime, function: int, result: int) -> None:
    runtime.handles.get(Function, function)
    runtime.put(result, runtime.handles.create(Arguments()))


@serves("aclrtKernelArgsAppend")
def append_argument(runtime: Runtime, handle: int, address: int, size_bytes: int, result: int) -> None:
    arguments, argument = runtime.handles.get(Arguments, handle), Argument(data=runtime.get(address, size_bytes))
    runtime.put(result, runtime.handles.create(argument))
    arguments.items.append(argument)
    arguments.finished = False


@serves("aclrtKernelArgsParaUpdate")
def update_argument(runtime: Runtime, handle: int, argument: int, address: int, size_bytes: int) -> None:
    runtime.handles.get(Arguments, handle).finished = False
    runtime.handles.get(Argument, argument).data = runtime.get(address, size_bytes)


@serves("aclrtKernelArgsFinalize")
def finish_arguments(runtime: Runtime, handle: int) -> None:
    runtime.handles.get(Arguments, handle).finished = True


@serves("aclrtLaunchKernelWithConfig")
def launch_with_handle(runtime: Runtime, function: int, blocks: int, stream: int, _config: int, handle: int) -> None:
    arguments, kernel = (
        runtime.handles.get(Arguments, handle),
        runtime.handles.get(Function, function).program.main.kernel,
    )
    if not arguments.finished:
        raise runtime.misuse.refuse("state", "is given unfinished arguments", fix="call aclrtKernelArgsFinalize")
    if len(arguments.items) != len(kernel.parameters):
        what = f"is given {len(arguments.items)} arguments, and {kernel.name} takes {len(kernel.parameters)}"
        raise runtime.misuse.refuse("bad-operand", what)
    values = []
    for item, parameter in zip(arguments.items, kernel.parameters, strict=True):
        if len(item.data) < (size_bytes := parameter.ctype.size_bytes):
            what = f"is given {len(item.data)} B for {parameter.name}, which has {size_bytes} B"
            raise runtime.misuse.refuse("bad-operand", what)
        values.append(item.data[:size_bytes])
    _launch(runtime, function, blocks, values, stream)


@serves("aclrtLaunchKernelWithArgsArray")
def launch_with_array(runtime: Runtime, function: int, blocks: int, stream: int, _config: int, array: int) -> None:
    sizes = [item.ctype.size_bytes for item in runtime.handles.get(Function, function).program.main.kernel.parameters]
    _launch(runtime, function, blocks, list(map(runtime.get, runtime.words(array, len(sizes)), sizes)), stream)


def _launch(runtime: Runtime, handle: int, block_dim: int, arguments: list[bytes], stream: int) -> None:
    function = runtime.handles.get(Function, handle)
    program, auto_sync = function.program, runtime.handles.get(Binary, function.binary).kernels.binary.auto_sync
    runtime.submit(Request(program.with_auto_sync(auto_sync), block_dim, arguments), stream)
