"""Reading what users saved, writing without leaving half a file, and where the cache lives."""

import codecs
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from davsim.isa.errors import FileError

PathLike = str | os.PathLike[str]


def cache_folder(name: str) -> Path:
    """A folder of the cache, which is `DAVSIM_CACHE_DIR` or the user's cache folder."""
    root = Path(os.environ.get("DAVSIM_CACHE_DIR") or platformdirs.user_cache_dir("davsim")).absolute()
    try:
        (root / name).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"{root}: cannot create the cache ({error.strerror}); set DAVSIM_CACHE_DIR") from None
    return root / name


def read_bytes(path: PathLike) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from None


def decode_text(data: bytes) -> str:
    """Text as editors save it: UTF-8 or UTF-16 with a byte-order mark, plain UTF-8, or GBK; any line ending."""
    marked_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ("utf-16",) if marked_wide else ("utf-8-sig", "gb18030"):
        try:
            text = data.decode(encoding)
            break
        except UnicodeDecodeError:
            continue
    else:
        text = data.decode("latin-1")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: PathLike) -> str:
    return decode_text(read_bytes(path))


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yields a temporary path, which takes the place of `path` only if the block completes."""
    target = Path(os.path.realpath(path))
    if target.is_char_device() or target.is_fifo():
        yield Path(path)
        return
    temporary = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        temporary.replace(target)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise FileError(f"{path}: cannot write: {cause}") from None
    finally:
        if os.path.lexists(temporary):
            temporary.unlink()


def write_atomically(path: PathLike, content: str | bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content.encode(errors="surrogateescape") if isinstance(content, str) else content)
