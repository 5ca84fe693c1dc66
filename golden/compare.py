"""An output and its golden in, a `Comparison` out: the verdict, the tolerance and the worst elements."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.golden.formats import Format, encoding_named, format_of
from davsim.golden.responses import Responses
from davsim.golden.samples import Sample
from davsim.golden.standards import Standard, choose_standard
from davsim.golden.tensors import as_array
from davsim.isa.numerics.dtypes import POISON, bf16, numpy_dtype

_SHOWN = 5


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison:
    """The outcome of `compare`. `str()` gives the verdict, the tolerance that was applied and the worst elements."""

    ok: bool
    standard: str
    """The preset's name; `auto` for a derived tolerance, `given` for `rtol` and `atol`."""
    tolerance: str
    """The rule that was applied, with its figures."""
    size: int
    mismatches: int
    """Elements out of tolerance. Some standards pass with a few."""
    unwritten: int = 0
    max_abs_error: float = 0.0
    """Over the elements where both sides are finite."""
    max_rel_error: float = 0.0
    """The same, where the golden is not zero."""
    _headline: str
    _notes: tuple[str, ...] = ()
    _worst: tuple[tuple[tuple[int, ...], Any, Any], ...] = ()
    _figures: dict[str, float] = field(default_factory=dict)
    _bad: Array | None = None
    """One flag per element, in the output's shape. None if elements could not be paired."""
    _doubt: str = ""
    """Why the mismatch may be the golden's fault, if it may."""

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        lines = [f"{'match' if self.ok else 'mismatch'}: {self._headline}"]
        if self.tolerance:
            lines.append(f"tolerance ({self.standard}): {self.tolerance}")
        lines += self._notes
        if not self.ok:
            lines += [f"{list(at)}: got {_show(got)}, expected {_show(wanted)}" for at, got, wanted in self._worst]
        return "\n  ".join(lines)

    def __repr__(self) -> str:
        return f"<{self}>"

    def to_dict(self) -> dict[str, Any]:
        """The same facts as strict JSON allows them: what is not a finite number is a string."""
        counts = ("ok", "standard", "tolerance", "size", "mismatches", "unwritten", "max_abs_error", "max_rel_error")
        return {
            **{name: jsonable(getattr(self, name)) for name in counts},
            **{name: jsonable(figure) for name, figure in self._figures.items()},
            "worst": [
                {"index": list(at), "actual": jsonable(got), "expected": jsonable(wanted)}
                for at, got, wanted in self._worst
            ],
            "message": str(self),
        }


def jsonable(value: Any) -> Any:
    return str(value) if isinstance(value, complex) or (isinstance(value, float) and not np.isfinite(value)) else value


def _show(value: Any) -> str:
    return f"{value:.8g}" if isinstance(value, float | complex) else str(value)


def compare(
    actual: Any,
    expected: Any,
    *,
    standard: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    benchmark: Any = None,
    dtype: DTypeLike | None = None,
) -> Comparison:
    """Compares an output with its golden, which are arrays or CPU torch tensors of one shape.

        comparison = davsim.compare(z, x + y)
        assert comparison.ok, comparison

    `standard` names a preset such as `akg`, `mere-mare`, `dual`, `mixed`, `double-thousandth`, `ulp` or `exact`.
    Or give `rtol` and `atol`; one that is left out is zero. With neither, integers must be equal, and a float is
    held to its own size, with the relative tolerance of the output's type. It gets more room only where its row and
    column show that it is small by cancellation, or for the error of `benchmark`, which is the reference computed in
    the kernel's own types.

    `dtype` says what the bytes of `actual` hold, such as `fp8_e4m3`, `hifloat8`, or packed `fp4_e2m1` or `int4`.
    An `expected` with the same shape and integer type as `actual` is decoded in the same way.

    NaN matches only NaN, and an element that the kernel left unwritten matches nothing.
    """
    golden = Golden(as_array(expected, "expected"), None if benchmark is None else as_array(benchmark, "benchmark"))
    return judge(as_array(actual, "actual"), golden, choose_standard(standard, rtol, atol), dtype)


@dataclass(frozen=True, eq=False)
class Golden:
    """The expected values of one output, with the facts that its tolerance depends on."""

    values: Array
    benchmark: Array | None = None
    fp16_ancestry: bool = False
    responses: Callable[[], Responses] | None = None
    """Only where the kernel can be run again. Most passing runs never call it."""


def judge(
    stored: Array, golden: Golden, standard: Standard, dtype: DTypeLike | None = None, held_as: Format | None = None
) -> Comparison:
    """`held_as` judges wide values by the limits of a narrower type."""
    actual, format = decoded(stored, dtype)
    coded_alike = golden.values.shape == stored.shape and golden.values.dtype == stored.dtype
    expected, golden_format = decoded(golden.values, dtype if coded_alike and stored.dtype.kind in "iu" else None)
    format = held_as or format
    actual, expected = np.atleast_1d(actual, expected)
    types = f"{format.name} against {golden_format.name}" if format.name != golden_format.name else format.name
    if actual.shape != expected.shape or (actual.dtype.kind == "c") != (expected.dtype.kind == "c"):
        what = "shape" if actual.shape != expected.shape else "type"
        headline = (
            f"the {what}s differ: the output is {_describe(actual, format)} "
            f"but the golden is {_describe(expected, golden_format)}"
        )
        size = actual.size
        return Comparison(
            ok=False, standard=standard.name, tolerance="", size=size, mismatches=size, _headline=headline
        )
    benchmark = golden.benchmark
    if benchmark is not None and np.atleast_1d(benchmark).shape != actual.shape:
        raise ArgumentError(f"the benchmark has shape {benchmark.shape} but the output has {actual.shape}")

    with np.errstate(all="ignore"):
        got, wanted = _widened(actual), _widened(expected)
        error = np.abs(got - wanted) if format.is_float or golden_format.is_float else _distance(actual, expected)
        finite = np.isfinite(got) & np.isfinite(wanted)
        both = slice(None) if finite.all() else finite
        sample = Sample(
            actual=got[both],
            golden=wanted[both],
            error=error[both],
            benchmark=None if benchmark is None else _widened(benchmark)[both],
            format=format,
            golden_format=golden_format,
            fp16_ancestry=golden.fp16_ancestry,
            shape=(*actual.shape, 2) if actual.dtype.kind == "c" else actual.shape,
            finite=both,
            responses=golden.responses,
        )
        ruling = standard.judge(sample)
        relative = np.max(sample.error / np.abs(sample.golden), where=sample.golden != 0, initial=0)
        bad = np.zeros(len(got), bool)
        bad[both] = ruling.bad
        special = np.flatnonzero(~finite)
        bad[special] = ~_specials_agree(got[special], wanted[special], format, standard)
    unwritten = _unwritten(stored, got, bad)
    bad |= unwritten

    written = special[~unwritten[special]]
    notes = _special_notes(got[written], bad[written])
    if unwritten.any():
        first = list(map(int, np.unravel_index(np.argmax(unwritten) * actual.size // len(got), actual.shape)))
        notes.insert(0, f"{np.count_nonzero(unwritten)} left unwritten, the first at {first}")
    vacuous = len(special) == len(got) > 0 and standard.name != "exact" and bool(np.isnan(wanted).all())
    if vacuous:
        notes.append("the golden is NaN throughout, so nothing was checked; are the inputs in the function's domain?")
    ok = not (vacuous or unwritten.any() or bad[special].any()) and (not bad.any() if ruling.ok is None else ruling.ok)
    if not ok and format.is_float != golden_format.is_float:
        notes.append(f"the types differ: the output is {format.name} but the golden is {golden_format.name}")
    doubt = "" if unwritten.any() or bad[special].any() else ruling.doubt
    if doubt:
        notes.append(doubt)

    if actual.dtype.kind == "c":
        bad, error = bad[::2] | bad[1::2], error.reshape(-1, 2).max(axis=1)
    count = int(np.count_nonzero(bad))
    largest = float(sample.error.max(initial=0))
    headline = f"{count} of {actual.size} elements out of tolerance" if count else f"{actual.size} elements"
    return Comparison(
        ok=bool(ok),
        standard=standard.name,
        tolerance=ruling.applied,
        size=actual.size,
        mismatches=count,
        unwritten=int(np.count_nonzero(unwritten)) * actual.size // max(len(got), 1),
        max_abs_error=largest,
        max_rel_error=float(relative),
        _headline=f"{headline}, {types}" + (f", largest error {largest:.3g}" if len(sample.error) else ""),
        _notes=tuple(notes),
        _worst=_worst(actual, expected, error, bad),
        _figures=ruling.figures,
        _bad=bad.reshape(actual.shape),
        _doubt=doubt,
    )


def distance(first: Array, second: Array, dtype: DTypeLike | None) -> Array:
    """Between two versions of one output, as flat as a `Sample`'s arrays."""
    with np.errstate(all="ignore"):
        apart = _widened(decoded(first, dtype)[0])
        apart -= _widened(decoded(second, dtype)[0])
        return np.abs(apart, out=apart)


def decoded(array: Array, dtype: DTypeLike | None) -> tuple[Array, Format]:
    if dtype is None:
        return array, format_of(array.dtype)
    encoding = encoding_named(dtype)
    if encoding is not None:
        return encoding.decode(array), encoding.format
    try:
        return decoded(np.ascontiguousarray(array).view(numpy_dtype(dtype)), None)
    except ValueError:
        raise ArgumentError(f"a {array.dtype} array of shape {array.shape} does not hold whole {dtype}s") from None


def _describe(array: Array, format: Format) -> str:
    return f"{array.dtype.name if array.dtype.kind == 'c' else format.name} {array.shape}"


def _widened(array: Array) -> Array:
    """Flat float64. A complex number gives two entries."""
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64, order="C").ravel().view(np.float64)


def _distance(actual: Array, expected: Array) -> Array:
    """Between integers, which float64 cannot all tell apart."""
    a, b = actual.ravel(), expected.ravel()
    return np.asarray(np.maximum(np.abs(_widened(a) - _widened(b)), a != b))


def _specials_agree(got: Array, wanted: Array, format: Format, standard: Standard) -> Array:
    overflowed = format.rounded(wanted) if format.is_float else wanted
    return np.asarray((got == overflowed) | (np.isnan(got) & np.isnan(wanted) & standard.nan_may_match))


def _special_notes(got: Array, bad: Array) -> list[str]:
    counts = {
        "NaN": bad & np.isnan(got),
        "infinite": bad & np.isinf(got),
        "finite where the golden is not": bad & np.isfinite(got),
        "NaN, as in the golden": ~bad & np.isnan(got),
    }
    return [f"{np.count_nonzero(flags)} {what}" for what, flags in counts.items() if flags.any()]


def _unwritten(stored: Array, got: Array, bad: Array) -> Array:
    """Elements that hold the pattern. An integer may hold it by right, so there only bad elements count."""
    found = np.zeros(len(got), bool)
    if stored.dtype == np.bool_ and len(got) == stored.size:
        return np.isin(np.ascontiguousarray(stored).view(np.uint8).ravel(), divmod(POISON, 256))
    nans = np.isnan(got)
    if not (bad.any() or nans.any()):
        return found
    if 2 * len(got) <= stored.nbytes:
        # A NaN keeps its payload when widened, so an output that was converted after the run is still recognised.
        pattern = np.full(4, POISON, np.uint16)
        payload = np.uint64((1 << 51) - 1)
        with np.errstate(invalid="ignore"):
            known = [pattern.view(kind).astype(np.float64)[0] for kind in ("f2", bf16.storage, "f4", "f8")]
        found[nans] = np.isin(got[nans].view(np.uint64) & payload, np.array(known).view(np.uint64) & payload)
    raw = np.ascontiguousarray(stored).ravel().view(np.uint8)
    unit_bytes = max(stored.nbytes // len(got), 2)
    units = len(raw) // unit_bytes
    per_unit = unit_bytes * len(got) // len(raw)
    if units:
        holds = (raw[: units * unit_bytes].view(np.uint16) == POISON).reshape(units, -1).all(axis=1)
        suspect = (bad | nans)[: units * per_unit].reshape(units, -1).any(axis=1)
        found[: units * per_unit] |= np.repeat(holds & suspect, per_unit)
    return found


def _worst(actual: Array, expected: Array, error: Array, bad: Array) -> tuple[tuple[tuple[int, ...], Any, Any], ...]:
    places = np.flatnonzero(bad)
    sizes = np.nan_to_num(error[places], nan=np.inf, posinf=np.inf)
    worst = []
    for _ in range(min(_SHOWN, len(places))):
        chosen = np.argmax(sizes)
        sizes[chosen] = -1
        at = tuple(map(int, np.unravel_index(places[chosen], actual.shape)))
        worst.append((at, actual[at].item(), expected[at].item()))
    return tuple(worst)
