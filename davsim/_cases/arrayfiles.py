"""Arrays from `.npy`, `.npz` and raw files, in native byte order and C order. Pickled data is never loaded."""

import math
import tokenize
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from davsim.base.arrays import Array
from davsim.base.documents import check_size, checked_file
from davsim.base.errors import FileError, suggest
from davsim.base.files import replacing
from davsim.isa.numerics.dtypes import bf16, short_name

_DAMAGE = (ValueError, TypeError, EOFError, SyntaxError, RuntimeError, tokenize.TokenError)
_ARCHIVE_DAMAGE = (zipfile.BadZipFile, zlib.error)
_COMMON_TYPES = ("uint8", "float16", "float32", "float64")


def describe(dtype: np.dtype[Any], shape: tuple[int, ...]) -> str:
    return f"{short_name(dtype)}[{','.join(map(str, shape))}]"


def read_npy(path: str) -> Array:
    with _reading(path, ".npy"), checked_file(path).open("rb") as file:
        return _read_array(file, path)


def npz_names(path: str) -> list[str]:
    with _reading(path, ".npz"), zipfile.ZipFile(checked_file(path)) as archive:
        return [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]


def read_npz(path: str, name: str, *, text: bool = False) -> Array:
    names = npz_names(path)
    if name not in names:
        raise FileError(f"{path}: no array is called {name!r}; {suggest(name, names)}")
    with _reading(path, ".npz"), zipfile.ZipFile(path) as archive, archive.open(f"{name}.npy") as file:
        return _read_array(file, f"{path}:{name}", text=text)


def read_raw(path: str, dtype: np.dtype[Any], shape: tuple[int, ...] | None) -> Array:
    """Little-endian elements with no header. With no `shape`, as many as the file holds."""
    with _reading(path, "raw"):
        data = np.fromfile(checked_file(path), np.uint8)
    if data[: len(npy.MAGIC_PREFIX)].tobytes() == npy.MAGIC_PREFIX:
        raise FileError(f"{path}: this is numpy's format, not raw data; give it the suffix .npy")
    if shape is None:
        shape = (-(-data.size // dtype.itemsize),)
    if math.prod(shape) * dtype.itemsize != data.size:
        raise FileError(
            f"{path}: it holds {data.size:,} bytes, but {describe(dtype, shape)} needs "
            f"{math.prod(shape) * dtype.itemsize:,}; {_what_fits(data.size, dtype, shape)}"
        )
    return data.view(dtype).reshape(shape)


def retyped(array: Array, dtype: np.dtype[Any] | None) -> Array:
    """numpy saves bf16 as two bytes of no type. `dtype` is what the reader expects, if it knows."""
    if array.dtype.type is not np.void or array.dtype.names:
        return array
    if dtype is not None and dtype.kind == "V" and dtype.itemsize == array.itemsize:
        return array.view(dtype)
    return array.view(bf16.storage) if array.itemsize == 2 else array


def write_npz(path: str, arrays: dict[str, Array]) -> None:
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                npy.write_array(file, array, allow_pickle=False)


def _what_fits(size_bytes: int, dtype: np.dtype[Any], shape: tuple[int, ...]) -> str:
    count, spare = divmod(size_bytes, dtype.itemsize)
    if spare:
        return f"that is {count:,} elements and {spare} spare bytes"
    row = math.prod(shape[1:])
    fits = [describe(dtype, (count // row, *shape[1:]) if row and count % row == 0 else (count,))]
    others = map(np.dtype, _COMMON_TYPES)
    fits += [describe(other, shape) for other in others if other.itemsize * math.prod(shape) == size_bytes]
    return f"did you mean {' or '.join(fits)}?"


@contextmanager
def _reading(path: str, kind: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except OSError as error:
        raise FileError(f"{path}: {error.strerror or error}") from None
    except (*_DAMAGE, *_ARCHIVE_DAMAGE) as error:
        raise FileError(f"{path}: not a valid {kind} file ({error})") from None


def _read_array(file: IO[bytes], origin: str, *, text: bool = False) -> Array:
    if file.read(1) == b"\x80":
        raise FileError(f"{origin}: this is pickled data, which davsim never loads; save it with numpy.save")
    file.seek(0)
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise FileError(f"{origin}: it holds pickled Python objects, which davsim never loads; save a numeric array")
    if dtype.kind not in ("biufcVU" if text else "biufcV"):
        raise FileError(f"{origin}: it holds {dtype}, not numbers")
    check_size(origin, math.prod(shape) * dtype.itemsize)
    file.seek(0)
    array = npy.read_array(file, allow_pickle=False)
    return array.astype(dtype.newbyteorder("="), order="C", copy=False)
