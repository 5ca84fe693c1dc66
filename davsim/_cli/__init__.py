"""The command line. Each module in `commands` is one command; see there for how to add one."""

import gc
import importlib
import io
import pkgutil
import sys
import traceback
from collections.abc import Sequence
from typing import Annotated

import typer

from davsim._cli import commands
from davsim._cli.output import Status, complain, say, showing_progress
from davsim._cli.streams import guard_streams, stdout_failure
from davsim.base.errors import Error

_HELP = """Run Ascend NPU kernels without an NPU: values, synchronisation hazards and cycles.

Exit status: 0 passed, 1 the kernel is at fault, 2 davsim could not run it."""


def start() -> int:
    """`main` as a whole process. Collecting garbage among imports and at exit is a fifth of a short run."""
    gc.set_threshold(200_000, 10, 10)
    guard_streams()
    try:
        return main()
    finally:
        gc.freeze()


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command and returns its exit status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    status = _run(arguments)
    if failure := stdout_failure():
        complain(f"error: cannot write to standard output: {failure.strerror}")
        return Status.COULD_NOT_RUN
    return status


def _run(arguments: list[str]) -> int:
    try:
        with showing_progress():
            _application(arguments)(arguments, prog_name="davsim", obj=arguments)
    except SystemExit as exit:
        if exit.code == Status.KERNEL_AT_FAULT and not isinstance(exit.__context__, typer.Exit):
            return _unforeseen(exit.__context__ or exit)  # typer answers a broken pipe or an EOFError with this status.
        if exit.code == Status.INTERRUPTED:
            complain("interrupted")
        return exit.code if isinstance(exit.code, int) else Status.COULD_NOT_RUN
    except KeyboardInterrupt:
        complain("interrupted")
        return Status.INTERRUPTED
    except Error as error:
        complain(f"error: {error}")
        return Status.COULD_NOT_RUN
    except MemoryError:
        complain("error: out of memory")
        return Status.COULD_NOT_RUN
    except Exception as error:
        return _unforeseen(error)
    return Status.PASSED


def _unforeseen(error: BaseException) -> int:
    """Python's own status for an exception is 1, which would blame the kernel."""
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        complain(f"error: {place}{error.strerror or error}")
    else:
        text = "".join(traceback.format_exception(error)).rstrip()
        complain(f"internal error; please report it with this text:\n{text}")
    return Status.COULD_NOT_RUN


def _application(arguments: list[str]) -> typer.Typer:
    """Holds only the command that is called, if one is, so that the others cost nothing."""
    application = typer.Typer(
        help=_HELP,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    application.callback()(_common_options)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    if arguments[:1] == ["--version"]:
        names = []
    for name in [name for name in names if [name] == arguments[:1]] or names:
        module = importlib.import_module(f"{commands.__name__}.{name}")
        application.command(name, context_settings=getattr(module, "CONTEXT_SETTINGS", None))(module.command)
    return application


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib import metadata

        try:
            say(f"davsim {metadata.version('davsim')}")
        except metadata.PackageNotFoundError:
            say("davsim (not installed)")
        raise typer.Exit


def _common_options(
    show_version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    pass
