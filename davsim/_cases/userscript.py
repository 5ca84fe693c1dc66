"""Running a user's Python file, which may import the modules beside it and leaves nothing behind."""

import importlib
import linecache
import sys
import traceback
import types
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from davsim.base.documents import checked_file
from davsim.base.errors import Error
from davsim.base.files import read_text

GOLDEN_EVENT = "davsim.golden"
"""An audit event, with True when the user's code starts and False when it has ended."""
_NAME = "davsim_golden"


@contextmanager
def running(path: str) -> Iterator[types.ModuleType]:
    """Yields the module. An exception from it, then or in the block, becomes an Error with the user's traceback."""
    text, folder = read_text(checked_file(path)), Path(path).parent
    module = sys.modules[_NAME] = types.ModuleType(_NAME)
    module.__file__ = path
    linecache.cache[path] = (len(text), None, text.splitlines(keepends=True), path)
    loaded, wrote_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    sys.audit(GOLDEN_EVENT, True)
    try:
        exec(compile(text, path, "exec", dont_inherit=True), module.__dict__)
        yield module
    except (Exception, SystemExit) as error:
        frames = error.__traceback__
        while frames is not None and frames.tb_frame.f_code.co_filename != path:
            frames = frames.tb_next
        if frames is None and isinstance(error, Error):
            raise
        shown = "".join(traceback.format_exception(type(error), error, frames)).rstrip()
        raise Error(f"{path}: the golden raised {type(error).__name__}: {error}\n{shown}") from None
    finally:
        sys.audit(GOLDEN_EVENT, False)
        sys.dont_write_bytecode = wrote_bytecode
        with suppress(ValueError):
            sys.path.remove(str(folder))
        # The next case's `utils.py` may be another file.
        for name in sys.modules.keys() - loaded:
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
            top = folder / name.partition(".")[0]
            if file == f"{top}.py" or Path(file).is_relative_to(top):
                del sys.modules[name]
