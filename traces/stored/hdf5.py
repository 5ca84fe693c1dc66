"""A recording as one HDF5 file: a compressed dataset per column, and the rest as JSON."""

import dataclasses
import io
import json
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from pydantic import BaseModel

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError, Error, FileError
from davsim.base.files import PathLike, write_atomically
from davsim.base.schemas import typed
from davsim.isa.model.records import ACCESS, EDGE, ROW
from davsim.isa.targets import restore_machine
from davsim.traces.recording import LOG_LINE, Recording
from davsim.traces.stored.migration import from_version_1
from davsim.traces.stored.validation import validate

FORMAT = b"davsim-trace"
VERSION = 3
"""Version 3 added task graphs, whose tasks an older reader would take for launches in a row."""

_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_TABLES = {"rows": ROW, "accesses": ACCESS, "edges": EDGE}
_VECTORS = {"operands": np.int64, "order": np.int32}
_CHUNK_ITEMS = 1 << 16
_BEST_DEFLATE_RATIO = 1032
_DAMAGE = (OSError, KeyError, ValueError, TypeError, AttributeError, RuntimeError)
"""What h5py, and the readers of the description, raise on a damaged file."""


def _stored_name(field: str) -> str:
    return field.lstrip("_")


class _Stored(BaseModel, arbitrary_types_allowed=True, alias_generator=_stored_name, defer_build=True):
    """Unknown keys are ignored, so the format can gain fields."""

    description: Recording


def save(recording: Recording, path: PathLike) -> None:
    machine, timing = recording.machine, recording.timing
    # Made in memory, since HDF5 crashes on closing a file after a write has failed, as on a full disk.
    image = io.BytesIO()
    # From HDF5 1.10 on, the file's own structure has checksums too.
    with h5py.File(image, "w", libver=("v110", "v110")) as file:
        file.attrs["format"] = np.bytes_(FORMAT)
        file.attrs["version"] = VERSION
        description = _write_fields(file, recording, but=("machine", "timing"))
        description["machine"] = {"family": machine.target.family, "description": machine.describe()}
        description["timing"] = timing and _write_fields(file.create_group("timing"), timing)
        _write_array(file, "description", np.frombuffer(json.dumps(description, default=_to_json).encode(), np.uint8))
    write_atomically(path, image.getvalue())


def load(path: PathLike) -> Recording:
    """The recording in a file, which is safe to hand to compiled code. Any other file raises FileError."""
    try:
        with Path(path).open("rb") as raw:
            start = raw.read(len(_SIGNATURE))
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from None
    if start != _SIGNATURE:
        cause = "the file is empty" if not start else "it is not an HDF5 file"
        raise FileError(f"{path}: not a davsim trace: {cause}; `davsim run --trace FILE` writes one")
    try:
        with h5py.File(path, "r", locking=False) as file:
            _check_format(file)
            recording = _read_recording(file)
        validate(recording)
    except Error as error:
        raise FileError(f"{path}: {error}") from None
    except MemoryError:
        raise FileError(f"{path}: the trace does not fit in memory") from None
    except _DAMAGE as error:
        if "truncated file" in str(error) or Path(path).stat().st_size < 48:
            raise FileError(f"{path}: the trace is truncated; copy or record it again") from None
        raise FileError(f"{path}: the trace is corrupt: {error}") from None
    return recording


def _write_fields(group: Any, owner: Any, but: tuple[str, ...] = ()) -> dict[str, Any]:
    """Writes a dataclass's arrays, and returns its other fields."""
    rest = {}
    for field in dataclasses.fields(owner):
        value = getattr(owner, field.name)
        if isinstance(value, np.ndarray):
            _write_array(group, field.name, value)
        elif field.name not in but:
            rest[field.name] = value
    return rest


def _to_json(value: Any) -> Any:
    """For the types that `json` lacks."""
    if dataclasses.is_dataclass(value):
        return {_stored_name(field.name): getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"a trace cannot hold a {type(value).__name__}")


def _write_array(group: Any, name: str, values: Array) -> None:
    if values.dtype.names:
        table = group.create_group(name)
        for column in values.dtype.names:
            _write_array(table, column, values[column])
    elif len(values):
        filters = {"compression": "gzip", "compression_opts": 1, "shuffle": True, "fletcher32": True}
        group.create_dataset(name, data=values, chunks=(min(len(values), _CHUNK_ITEMS),), track_times=False, **filters)
    else:
        group.create_dataset(name, data=values, track_times=False)


def _check_format(file: Any) -> None:
    name, version = file.attrs.get("format"), file.attrs.get("version")
    if not isinstance(name, bytes | str) or name not in (FORMAT, FORMAT.decode()):
        raise FileError("not a davsim trace: it is an HDF5 file that something else wrote")
    if not isinstance(version, np.integer) or version < 1:
        raise ValueError(f"its format version is {version}")
    if version > VERSION:
        raise FileError(f"trace format version {version} is newer than this davsim reads ({VERSION}); upgrade davsim")


def _read_recording(file: Any) -> Recording:
    description = json.loads(_read_column(file, "description", np.uint8).tobytes())
    if file.attrs["version"] == 1:
        description = from_version_1(description)
    machine = description["machine"]
    given: dict[str, Any] = {
        **{name: _read_table(_member(file, name, h5py.Group), dtype) for name, dtype in _TABLES.items()},
        **{name: _read_column(file, name, dtype) for name, dtype in _VECTORS.items()},
        "machine": restore_machine(machine["family"], machine["description"]),
        "log_lines": _read_table(_member(file, "log_lines", h5py.Group), LOG_LINE) if "log_lines" in file else None,
    }
    if description.get("timing") is not None:
        group = _member(file, "timing", h5py.Group)
        columns = {name: _read_column(group, name, np.int64) for name in ("issue", "start", "end")}
        given["timing"] = description["timing"] | columns
    try:
        recording: Recording = typed(_Stored, {"description": description | given}).description
    except ArgumentError as error:
        raise ValueError(error) from None
    return recording


def _read_table(group: Any, dtype: np.dtype[Any]) -> Array:
    table = None
    for name in dtype.names or ():
        column = _read_column(group, name, dtype[name])
        table = np.zeros(len(column), dtype) if table is None else table
        if len(column) != len(table):
            raise ValueError(f"the columns of {group.name} differ in length")
        table[name] = column
    assert table is not None
    return table


def _read_column(group: Any, name: str, dtype: Any) -> Array:
    dataset = _member(group, name, h5py.Dataset)
    if dataset.ndim != 1 or dataset.dtype.newbyteorder("=") != dtype:
        raise ValueError(f"{dataset.name} is not a column of {np.dtype(dtype)}")
    if dataset.is_virtual or dataset.external or dataset.nbytes > dataset.id.get_storage_size() * _BEST_DEFLATE_RATIO:
        raise ValueError(f"the data of {dataset.name} is not in the file")
    return np.asarray(dataset[()], dtype)


def _member(group: Any, name: str, kind: type) -> Any:
    """Links are not followed: a trace stands alone."""
    if not isinstance(group.get(name, getlink=True), h5py.HardLink) or not isinstance(group[name], kind):
        raise ValueError(f"{group.name.rstrip('/')}/{name} is missing")
    return group[name]
