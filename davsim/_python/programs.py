"""Runs a Python file as `python FILE` would, in this process."""

import runpy
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType

from davsim._python.watch import Watch
from davsim.base.errors import Error
from davsim.base.files import read_bytes
from davsim.hosts.npu import advice_for


def run_program(path: Path, arguments: Sequence[str], watch: Watch) -> None:
    """What davsim could not do is raised, even if the program has swallowed it."""
    read_bytes(path)
    sys.argv, sys.path[:0] = [str(path), *arguments], [str(path.parent)]
    try:
        runpy.run_path(str(path), run_name="__main__")
    except SystemExit as ending:
        watch.status = _status(ending.code)
    except Exception as error:
        watch.status = 1
        traceback.print_exception(type(error), error, _from_program(error.__traceback__, path))
        if isinstance(error, Error):
            watch.failed(error)
        elif advice := advice_for(error):
            watch.failed(Error(advice))
    finally:
        sys.stdout.flush()
        watch.finish()
    watch.has_kernels = watch.session.has_kernels or watch.session.libraries.has_kernels()
    if watch.errors:
        raise watch.errors[0]


def _status(code: object) -> int:
    if code is None or isinstance(code, int):
        return int(code or 0) % 256
    print(code, file=sys.stderr)
    return 1


def _from_program(trace: TracebackType | None, path: Path) -> TracebackType | None:
    while trace and trace.tb_frame.f_code.co_filename != str(path):
        trace = trace.tb_next
    return trace
