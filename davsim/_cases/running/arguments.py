"""From a case's `args` and `outputs` to the values that the kernel is called with."""

import math
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from davsim._cases import arrayfiles
from davsim._cases.expressions import Scope, whole
from davsim._cases.model import Case
from davsim._cases.specs import FILLS, Spec, parse_spec, split_range
from davsim.base.arrays import Array
from davsim.base.documents import checked_file, parse_json, read_json
from davsim.base.errors import ArgumentError, Error, FileError, suggest
from davsim.base.files import read_bytes
from davsim.golden.inputs import draw, edge_kinds, plant_edges
from davsim.hosts.kernels import arrays as kernel_arrays
from davsim.isa.numerics import dtypes

_NULL = ("null", "nullptr", "none", "0")
_MOST_DIMENSIONS = 32
_PIECE_ELEMENTS = 1 << 16


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Says which setting an error concerns."""
    try:
        yield
    except Error as error:
        raise type(error)(f"{subject}: {error}") from None


def tiling_of(case: Case) -> dict[str, Any] | bytes | None:
    """With its expressions not yet worked out."""
    if not isinstance(case.tiling, str):
        return case.tiling
    return read_struct(case.tiling)


def scope_of(case: Case) -> Scope:
    """The names that the case's expressions may use."""
    values: dict[str, Any] = {"block_dim": 1 if case.block_dim is None else case.block_dim}

    def add(prefix: str, table: Mapping[str, Any]) -> None:
        for name, value in table.items():
            if isinstance(value, dict):
                add(f"{prefix}{name}.", value)
            elif value == name and prefix + name in values:
                continue  # As in `n = "n"`, which passes on what has that name already.
            elif not isinstance(value, str) or parse_spec(value).kind == "expression":
                values[prefix + name] = value

    tiling = tiling_of(case)
    fields = tiling if isinstance(tiling, dict) else {}
    for table in (fields, {"tiling": fields}, case.defines, case.attrs, case.args, case.vars):
        add("", table)
    return Scope(values)


def worked_out(value: Any, scope: Scope) -> Any:
    """A struct's value, with numbers in place of expressions."""
    if isinstance(value, dict):
        fields = {}
        for name, item in value.items():
            with about(name):
                fields[name] = worked_out(item, scope)
        return fields
    if isinstance(value, list):
        return [worked_out(item, scope) for item in value]
    if isinstance(value, bytes):
        return value
    number = scope.number(value)
    return int(number) if isinstance(value, str) and isinstance(number, float) and number.is_integer() else number


def check_names(case: Case, names: Sequence[str], supplied: Sequence[str] = ()) -> None:
    """The case must give each of the parameters `names` once, but for those that are `supplied` in another way."""
    for name in (*case.args, *case.outputs):
        if name not in names:
            hint = suggest(name, names) if names else "it takes none"
            raise ArgumentError(f"the kernel has no parameter {name!r}; {hint}")
        if name in case.args and name in case.outputs:
            raise ArgumentError(f"{name} is both an argument and an output; for both, give only the output its data")
    missing = [name for name in names if name not in (*case.args, *case.outputs, *supplied)]
    if missing:
        raise ArgumentError(
            f"no value for the kernel's parameter{'s' * (len(missing) > 1)} {', '.join(missing)}; give each as "
            f"--arg {missing[0]}=... or --out {missing[0]}=..., or under [args] or [outputs] in a case file"
        )


class Maker:
    """Makes the arguments of one case."""

    def __init__(self, case: Case, scope: Scope, memory_bytes: int) -> None:
        self._case, self._scope = case, scope
        self._memory_bytes, self._used_bytes = memory_bytes, 0
        self._drawn = 0

    def make(self, name: str, kind: str, dtype: np.dtype[Any] | None) -> Any:
        given = self._case.outputs[name] if name in self._case.outputs else self._case.args[name]
        with about(name):
            if name in self._case.outputs and kind != "pointer":
                raise ArgumentError(f"it is a {kind} parameter, so it cannot be an output")
            if isinstance(given, str) and given.lstrip().startswith("{"):
                given = parse_json(given, "the value")
            if kind == "scalar":
                return self._scalar(given, dtype)
            if isinstance(given, dict | bytes):
                return worked_out(given, self._scope)
            spec = parse_spec(str(given))
            if spec.kind == "file" and (kind == "struct" or spec.source.lower().endswith(".json")):
                return worked_out(read_struct(spec.source), self._scope)
            if kind == "struct":
                raise ArgumentError(f"a struct takes a table of its fields, a .json or a .bin file, not {given!r}")
            if str(given).strip().lower() in _NULL and name not in self._case.outputs:
                return None
            if isinstance(given, list):
                return self._listed(given, dtype)
            return self._array(name, spec, dtype)

    def _scalar(self, given: Any, dtype: np.dtype[Any] | None) -> int | float:
        if isinstance(given, str) and parse_spec(given).kind != "expression":
            raise ArgumentError(f"it is a scalar parameter, so it takes a number, not {given!r}")
        number = self._scope.number(given)
        return whole(number, given) if dtype is not None and dtype.kind in "iu" else number

    def _listed(self, given: list[Any], dtype: np.dtype[Any] | None) -> Array:
        values = worked_out(given, self._scope)
        if dtype is None:
            raise ArgumentError("a list needs a parameter whose type is known, and this is a byte pointer")
        return _converted(values, dtype)

    def _array(self, name: str, spec: Spec, declared: np.dtype[Any] | None) -> Array:
        if spec.kind == "expression":
            raise ArgumentError(
                f"it is a pointer, so it takes an array such as f16[33,1000], data.npy or data.bin:f32[64], "
                f"not {spec.source!r}"
            )
        stated = dtypes.numpy_dtype(str(self._scope.values.get(spec.dtype, spec.dtype))) if spec.dtype else None
        dtype = stated if stated is not None else declared
        shape = None if spec.shape is None else self._shape(spec.shape)
        if spec.kind == "file":
            array = _read_array(spec, stated, dtype, shape)
            self._take(array.nbytes)
            return array
        assert shape is not None
        if dtype is None and spec.kind != "workspace":
            raise ArgumentError(f"it is a byte pointer, so say what it holds, as in f16[{spec.shape}]")
        dtype = np.dtype(np.uint8) if dtype is None else dtype
        if not self._case.setting("values") and spec.kind in ("random", "workspace"):
            return np.zeros(shape, dtype)  # Its pages are never touched, so it costs no memory.
        self._take(math.prod(shape) * dtype.itemsize)
        if spec.kind == "workspace":
            return kernel_arrays.workspace(math.prod(shape) * dtype.itemsize).view(dtype).reshape(shape)
        if name in self._case.outputs and not is_filled(str(self._case.outputs[name])):
            return kernel_arrays.output(shape, dtype)
        return self._filled(name, spec, dtype, shape)

    def _filled(self, name: str, spec: Spec, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Array:
        if spec.kind == "arange":
            return np.arange(math.prod(shape)).astype(dtype).reshape(shape)
        if spec.kind in ("zeros", "ones", "constant"):
            values = self._scope.numbers(spec.source) if spec.kind == "constant" else [int(spec.kind == "ones")]
            if len(values) == 1:
                return np.full(shape, _converted(values[0], dtype), dtype)
            if len(values) != math.prod(shape):
                raise ArgumentError(f"{len(values)} values for an array of shape {list(shape)}")
            return _converted(values, dtype).reshape(shape)
        # Each array has its own stream, so adding or reordering arguments changes no other.
        generator = np.random.default_rng([self._case.setting("seed") % (1 << 64), zlib.crc32(name.encode())])
        bounds = split_range(spec.source)
        if bounds is None:
            array = _in_pieces(shape, dtype, lambda count: draw(generator, (count,), dtype))
            plant_edges(array, edge_kinds(self._case.edges), self._drawn)
            self._drawn += 1
            return array
        low, high = map(self._scope.number, bounds)
        _converted([low, high], dtype)
        if not 0 <= high - low < math.inf:
            raise ArgumentError(f"{spec.source} is not a range from a finite number up to another")
        if dtype.kind in "iub":
            return generator.integers(int(low), int(high), shape, dtype, endpoint=True)
        return _in_pieces(shape, dtype, lambda count: generator.uniform(low, high, count))

    def _shape(self, text: str) -> tuple[int, ...]:
        shape = tuple(whole(side, text) for side in self._scope.numbers(text)) or (1,)
        if min(shape) < 0 or len(shape) > _MOST_DIMENSIONS or math.prod(filter(None, shape)) >= 1 << 58:
            raise ArgumentError(f"{list(shape)} is not a possible shape")
        return shape

    def _take(self, size_bytes: int) -> None:
        self._used_bytes += size_bytes
        if self._used_bytes > self._memory_bytes:
            raise ArgumentError(
                f"the arrays come to {self._used_bytes:,} bytes, which is past the limit of {self._memory_bytes:,}; "
                "raise the limit `memory_bytes`"
            )


def is_filled(output: str) -> bool:
    """Whether an output starts with data, and so is an input too."""
    spec = parse_spec(output)
    return spec.kind != FILLS[0] or output.strip().lower().startswith(FILLS[0])


def _in_pieces(shape: tuple[int, ...], dtype: np.dtype[Any], make: Callable[[int], Array]) -> Array:
    """Random data is drawn in float64, which for a whole array would take several times the array's memory."""
    flat = np.empty(math.prod(shape), dtype)
    for start in range(0, flat.size, _PIECE_ELEMENTS):
        flat[start : start + _PIECE_ELEMENTS] = make(min(_PIECE_ELEMENTS, flat.size - start))
    return flat.reshape(shape)


def _converted(values: Any, dtype: np.dtype[Any]) -> Array:
    """Refuses what the type cannot hold."""
    try:
        with np.errstate(all="ignore"):
            array, exact = np.array(values, dtype), np.array(values, object)
            overflowed = np.isfinite(array) != np.isfinite(exact.astype(float))
            if not (array.astype(object) != exact if dtype.kind in "iub" else overflowed).any():
                return array
    except (OverflowError, ValueError, TypeError):
        pass
    raise ArgumentError(f"{dtypes.short_name(dtype)} cannot hold {values}")


def read_struct(path: str) -> dict[str, Any] | bytes:
    if not path.lower().endswith(".json"):
        data = read_bytes(checked_file(path))
        if data.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"{") and data.rstrip().endswith(b"}") and b'":' in data:
            raise FileError(f"{path}: this looks like JSON, not a struct's bytes; give it the suffix .json")
        return data
    fields = read_json(path)
    if not isinstance(fields, dict):
        raise FileError(f'{path}: it must hold one object of fields, such as {{"length": 4096}}')
    return fields


def _read_array(
    spec: Spec, stated: np.dtype[Any] | None, dtype: np.dtype[Any] | None, shape: tuple[int, ...] | None
) -> Array:
    path, suffix = spec.source, spec.source.lower().rpartition(".")[2]
    if suffix not in ("npy", "npz"):
        if dtype is None and shape is not None:
            raise ArgumentError(f"it is a byte pointer, so say what it holds, as in {path}:f16[{spec.shape}]")
        return arrayfiles.read_raw(path, np.dtype(np.uint8) if dtype is None else dtype, shape)
    if suffix == "npz" and not spec.member:
        raise ArgumentError(f"say which array, as in {path}:NAME; it holds {', '.join(arrayfiles.npz_names(path))}")
    array = arrayfiles.read_npy(path) if suffix == "npy" else arrayfiles.read_npz(path, spec.member)
    array = arrayfiles.retyped(array, dtype)
    if (stated is not None and stated != array.dtype) or (shape is not None and math.prod(shape) != array.size):
        wanted = arrayfiles.describe(array.dtype if stated is None else stated, shape or array.shape)
        raise FileError(f"{path}: it holds {arrayfiles.describe(array.dtype, array.shape)}, not {wanted}")
    return array.reshape(shape or array.shape or (1,))
