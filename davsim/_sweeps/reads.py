"""What cases really read as they run, so that a stored result is reused only while all of it is unchanged.

A read is a name and the state that it had: `file:PATH` and a digest of its bytes, `folder:PATH` and one of its names,
or `variable:NAME` and one of its value. The build tells its files, and Python's audit hooks tell those of a golden.
"""

import hashlib
import os
import site
import sys
import sysconfig
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

import davsim
from davsim._cases.userscript import GOLDEN_EVENT
from davsim.base.files import cache_folder
from davsim.base.fingerprint import digest
from davsim.frontend.clang import toolchain
from davsim.frontend.clang.encodings import SOURCE_EVENT

_ABSENT = "absent"
_UNSEEN = "unseen"
"""The kind of a read that another program or machine did. It never counts as unchanged."""
_GENERATED = ("headers", "recoded", "numba")
"""The folders of the cache whose files follow from others."""
_OPENING = ("open", "ctypes.dlopen", "sqlite3.connect")
_LISTING = ("os.listdir", "os.scandir")
_LEAVING = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "os.forkpty", "socket.connect")
_INSTALLED = tuple(
    f"{folder}/" for folder in (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
)


def state_of(name: str) -> str:
    kind, _, subject = name.partition(":")
    try:
        if kind == "variable":
            return digest(os.environb.get(os.fsencode(subject)))
        if kind == "folder":
            return digest(sorted(path.name for path in Path(subject).iterdir()))
        if kind == "file" and Path(subject).is_file():  # Reading a pipe would take the golden's data.
            with Path(subject).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except (OSError, ValueError):
        pass
    return _ABSENT


def is_installed(path: str) -> bool:
    return path.startswith(_INSTALLED)


class Watcher:
    """Follows this process to its end. Modules outlive the case that loaded them, and so does the record."""

    def __init__(self) -> None:
        self._reads: dict[str, str] = {}
        self._written: set[str] = set()
        self._modules_before: set[str] | None = None
        """None, unless a golden is running."""
        self._busy = threading.local()
        package = Path(davsim.__file__).parent
        linked = (entry.resolve() for entry in package.iterdir() if entry.is_symlink())
        ours = (package, *linked, toolchain.root(), *map(cache_folder, _GENERATED))
        self._ignored = tuple(f"{folder}/" for folder in (*ours, "/proc", "/sys", "/dev"))
        sys.addaudithook(self._hear)
        self._watch_variables()

    def reads(self) -> dict[str, str]:
        """Without the temporary files that a golden made for itself."""
        gone = {f"file:{path}" for path in self._written if not os.path.lexists(path)}
        return {name: state for name, state in self._reads.items() if name not in gone}

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == SOURCE_EVENT:
            self._note_path("file", arguments[0])
        elif event == GOLDEN_EVENT:
            self._golden_changes(running=arguments[0])
        elif self._modules_before is None or getattr(self._busy, "now", False):
            return
        elif event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            self._written.add(_absolute(arguments[0]))
        elif event in _OPENING and not _library_is_loading():
            self._note_path("file", arguments[0])
        elif event in _LISTING and not _library_is_loading():
            self._note_path("folder", arguments[0] or os.curdir)
        elif event in _LEAVING and not _library_is_loading():
            self._reads[f"{_UNSEEN}:{event}"] = _UNSEEN

    def _golden_changes(self, *, running: bool) -> None:
        """A module's source is not always opened, since Python may have its bytecode."""
        if not running:
            for name in sys.modules.keys() - (self._modules_before or set()):
                self._note_path("file", getattr(sys.modules[name], "__dict__", {}).get("__file__"))
        self._modules_before = set(sys.modules) if running else None

    def _watch_variables(self) -> None:
        """Reading one raises no audit event."""
        plain = type(os.environ)

        def get(environment: Any, name: str) -> Any:
            if self._modules_before is not None and not _library_is_loading():
                self._note(f"variable:{name}")
            return plain.__getitem__(environment, name)

        os.environ.__class__ = type(plain.__name__, (plain,), {"__getitem__": get})

    def _note_path(self, kind: str, path: object) -> None:
        if (absolute := _absolute(path)) and not absolute.startswith(self._ignored):
            self._note(f"{kind}:{absolute}")

    def _note(self, name: str) -> None:
        if name not in self._reads:
            with self._unheard():
                self._reads[name] = state_of(name)

    @contextmanager
    def _unheard(self) -> Iterator[None]:
        self._busy.now = True
        try:
            yield
        finally:
            self._busy.now = False


def _absolute(path: object) -> str:
    """Empty for what is not a path, such as a descriptor."""
    return str(Path(os.fsdecode(path)).absolute()) if isinstance(path, str | bytes | os.PathLike) else ""


def _library_is_loading() -> bool:
    """Whether this is the work of an import, such as a library that looks at the machine, and not the user's."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        file = frame.f_code.co_filename
        if file.startswith("<frozen importlib"):
            return True
        if not (file.startswith("<frozen") or file == __file__ or is_installed(file)):
            return False
        frame = frame.f_back
    return False
