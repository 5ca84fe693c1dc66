"""Build products, kept by a digest of all that went into them."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from davsim.base.errors import FileError
from davsim.base.files import cache_folder
from davsim.base.fingerprint import digest
from davsim.base.plugins import PACKAGE
from davsim.frontend.clang import toolchain

_SEAL = "checksum"


@cache
def code_digest(*patterns: str) -> str:
    """Of our own files that decide what is built. The patterns start from the package's folder."""
    paths = []
    for pattern in patterns:
        matches = sorted(PACKAGE.glob(pattern))
        assert matches, f"{pattern} names no file, so a change to it would leave stale builds"
        paths += matches
    return digest([path.read_bytes() for path in paths], toolchain.identity())


def _checksum(folder: Path) -> str:
    total = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path.name != _SEAL:
            total.update(path.name.encode() + path.read_bytes())
    return total.hexdigest()


def _is_sound(folder: Path) -> bool:
    try:
        return (folder / _SEAL).read_bytes() == _checksum(folder).encode()
    except OSError:
        return False


def built(kind: str, key: str, build: Callable[[Path], object]) -> Path:
    """The folder that `build` fills. It appears whole or not at all, is built once however many processes want it,
    and is built again if it has been damaged."""
    folder = cache_folder(kind) / key
    if _is_sound(folder):
        return folder
    import filelock

    try:
        with filelock.FileLock(folder.with_suffix(".lock")):
            if not _is_sound(folder):
                with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
                    fresh = Path(scratch) / key
                    fresh.mkdir()
                    build(fresh)
                    (fresh / _SEAL).write_text(_checksum(fresh))
                    shutil.rmtree(folder, ignore_errors=True)
                    fresh.rename(folder)
    except OSError as error:
        raise FileError(
            f"{folder.parent}: cannot write to the cache ({error.strerror}); set DAVSIM_CACHE_DIR"
        ) from None
    return folder
