"""Files in and out: bytes to text, writes that never leave half a file, and the folders of the cache."""

import codecs
import os
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from davsim.base.errors import FileError
from davsim.base.fingerprint import digest

PathLike = str | os.PathLike[str]
_EMPTY = (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def cache_folder(name: str) -> Path:
    """A folder of the cache, which is `DAVSIM_CACHE_DIR` or the user's cache folder."""
    root = Path(os.environ.get("DAVSIM_CACHE_DIR") or platformdirs.user_cache_dir("davsim")).absolute()
    try:
        (root / name).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"{root}: cannot create the cache ({error.strerror}); set DAVSIM_CACHE_DIR") from None
    return root / name


def files_below(
    folder: Path, enters: Callable[[str], bool], on_error: Callable[[OSError], None] | None = None
) -> Iterator[Path]:
    """All that is not a folder, in `folder` and in the folders below it whose names `enters` accepts.

    Links are followed last, so that a folder with several names is searched once and under its own.
    """
    tops, seen = deque([folder]), set[str]()
    while tops:
        for parent, folders, files in os.walk(tops.popleft(), onerror=on_error):
            if (real := os.path.realpath(parent)) in seen:
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(filter(enters, folders))
            tops.extend(Path(parent, name) for name in folders if Path(parent, name).is_symlink())
            yield from (Path(parent, name) for name in sorted(files))


def read_bytes(path: PathLike) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from None


def decode_text(data: bytes) -> str:
    """Text as editors save it: UTF-8 or UTF-16 with a byte-order mark, plain UTF-8, or GBK; any line ending."""
    from bs4.dammit import UnicodeDammit

    if data in _EMPTY:  # The library takes an empty text for a failure, and says so on standard error.
        return ""
    text = UnicodeDammit(data, user_encodings=["utf-8", "gb18030", "latin-1"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: PathLike) -> str:
    return decode_text(read_bytes(path))


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yields a temporary path, which takes the place of `path` only if the block completes."""
    target = Path(os.path.realpath(path))
    temporary = target.parent / f".{uuid.uuid4().hex}"
    try:
        if Path(path).is_char_device() or Path(path).is_fifo():
            yield Path(path)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with _named_when_complete(temporary) as nameless:
            yield nameless
        temporary.replace(target)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise FileError(f"{path}: cannot write: {cause}") from None
    finally:
        if os.path.lexists(temporary):
            temporary.unlink()


@contextmanager
def _named_when_complete(path: Path) -> Iterator[Path]:
    """Yields a file that is in no folder until the block completes, so that even a kill leaves nothing behind."""
    try:
        descriptor = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
    except OSError:  # Network file systems have no such files.
        descriptor = None
    if descriptor is None:
        yield path
        return
    try:
        nameless = Path(f"/proc/self/fd/{descriptor}")
        yield nameless
        # Python follows the link only if it is given a descriptor, which an absolute path then leaves unused.
        os.link(nameless, path, src_dir_fd=descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def updating(path: PathLike) -> Iterator[None]:
    """Makes processes that read a file, change it and write it back take turns."""
    from filelock import FileLock

    with FileLock(cache_folder("locks") / digest(os.path.realpath(path))):
        yield


def write_atomically(path: PathLike, content: str | bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content.encode(errors="surrogateescape") if isinstance(content, str) else content)
