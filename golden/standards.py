"""The rules by which an output passes. Each looks at errors and says which elements are bad and whether that fails."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError, suggest
from davsim.golden.samples import Ruling, Sample
from davsim.golden.tolerance import derived

Rule = Callable[[Sample], Ruling]


@dataclass(frozen=True)
class Standard:
    name: str
    rule: Rule
    judges_integers: bool = False
    """Otherwise integer outputs must be exact."""
    nan_may_match: bool = True

    def judge(self, sample: Sample) -> Ruling:
        return self.rule(sample) if sample.format.is_float or self.judges_integers else _integers(sample)


def _integers(sample: Sample) -> Ruling:
    if sample.golden_format.is_float and np.any(sample.golden != np.rint(sample.golden)):
        # A golden within rounding noise of an integer means that integer.
        return Ruling(sample.error >= 1 - 1e-9, "either integer next to a fractional golden")
    return Ruling(sample.error > 0, "integers must be equal", {"rtol": 0.0, "atol": 0.0})


def _exact(sample: Sample) -> Ruling:
    golden = sample.format.rounded(sample.golden) if sample.format.is_float else sample.golden
    bad = (sample.error > 0) & ((sample.actual != golden) | (not sample.format.is_float))
    return Ruling(bad, f"equal to the golden rounded to {sample.format.name}", {"rtol": 0.0, "atol": 0.0})


def akg_tolerance(type_name: str, fp16_ancestry: bool) -> float:
    return 1e-3 if type_name == "float16" or (type_name == "float32" and fp16_ancestry) else 1e-4


def _akg(sample: Sample) -> Ruling:
    tolerance = akg_tolerance(sample.format.name, sample.fp16_ancestry)
    inherited = sample.format.name == "float32" and sample.fp16_ancestry
    return sample.within(tolerance, tolerance, "float32 computed from float16" if inherited else "")


def _powers(standard: str, sample: Sample, table: Mapping[str, tuple[int, ...]]) -> list[float]:
    if sample.format.name not in table:
        raise ArgumentError(f"the standard {standard!r} covers {', '.join(table)}, not {sample.format.name}")
    return [2.0**exponent for exponent in table[sample.format.name]]


_RELATIVE = {  # powers of two: the threshold, the small-value limit, the small-value error
    "float16": (-10, -11, -16),
    "bfloat16": (-7, -8, -16),
    "float32": (-13, -14, -30),
    "float8_e4m3fn": (-3, -4, -6),
    "float8_e5m2": (-2, -3, -5),
}


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else 0.0


def _small_values(standard: str, sample: Sample) -> tuple[Array, Array, str]:
    """Which goldens are too small for a relative error, which of those fail, and the rule in words."""
    _, limit, allowed = _powers(standard, sample, _RELATIVE)
    small = np.abs(sample.golden) < limit
    off = small & (sample.error > allowed)
    most = 2 * max(int(np.count_nonzero(small & (sample.benchmark_error > allowed))), 1)
    count = np.count_nonzero(off)
    words = f"; {count} values under {limit:.3g} off by over {allowed:.3g} (at most {most})" if small.any() else ""
    return small, off & (count > most), words


def _mere_mare(sample: Sample) -> Ruling:
    threshold = _powers("mere-mare", sample, _RELATIVE)[0]
    small, small_bad, words = _small_values("mere-mare", sample)
    relative = sample.relative_error[~small]
    mere, mare = _mean(relative), float(relative.max(initial=0))
    bad = small_bad | (~small & (sample.relative_error >= (10 * threshold if mere < threshold else threshold)))
    applied = f"MERE {mere:.3g} (under {threshold:.3g}), MARE {mare:.3g} (under {10 * threshold:.3g}){words}"
    return Ruling(bad, applied, {"mere": mere, "mare": mare, "threshold": threshold})


def _dual(limits: tuple[float, float, float], sample: Sample) -> Ruling:
    small, small_bad, words = _small_values("dual", sample)

    def measures(error: Array) -> tuple[float, float, float]:
        relative = sample.relative(error)[~small]
        return float(relative.max(initial=0)), _mean(relative), _mean(error[~small] ** 2) ** 0.5

    theirs = [max(measure, 1e-7) for measure in measures(sample.benchmark_error)]
    ratios = [ours / their for ours, their in zip(measures(sample.error), theirs, strict=True)]
    ok = not small_bad.any() and all(ratio <= limit for ratio, limit in zip(ratios, limits, strict=True))
    names = ("MARE", "MERE", "RMSE")
    said = ", ".join(f"{n} {r:.3g} (at most {limit:g})" for n, r, limit in zip(names, ratios, limits, strict=True))
    source = "the correctly rounded golden" if sample.benchmark is None else "a same-precision CPU benchmark"
    worse = (sample.relative_error > limits[0] * theirs[0]) | ((sample.error > sample.benchmark_error) & (not ok))
    figures = {f"{name.lower()}_ratio": ratio for name, ratio in zip(names, ratios, strict=True)}
    return Ruling(small_bad | (~small & worse), f"error ratios to {source}: {said}{words}", figures, ok)


def _mixed(table: Mapping[str, tuple[int, ...]], caps: dict[str, float], sample: Sample) -> Ruling:
    rtol, atol = _powers("mixed", sample, table)
    cap = caps[sample.format.name]
    ruling = sample.within(rtol, atol)
    over_cap = sample.error > np.maximum(cap, 32 * sample.format.ulp(sample.golden))
    ruling.applied += f" for 99% of elements, and none off by over {cap:g} or 32 ULP"
    ruling.ok = _mean(ruling.bad) <= 0.01 and not over_cap.any()
    ruling.bad |= over_cap
    return ruling


def _double(share: float, sample: Sample) -> Ruling:
    bad = (sample.relative_error >= share) & (sample.error > sample.format.smallest / 2)
    applied = f"relative error under {share:g} for more than {100 * (1 - share):g}% of elements"
    return Ruling(bad, applied, {"rtol": share, "bad_share": _mean(bad)}, _mean(bad) < share)


def _ulp(sample: Sample) -> Ruling:
    ulps = sample.error / sample.format.ulp(sample.golden)
    figures = {"mean_ulp": _mean(ulps), "max_ulp": float(ulps.max(initial=0))}
    measured = f"mean {figures['mean_ulp']:.3g} ULP, worst {figures['max_ulp']:.3g}"
    if sample.format.bits >= 32:
        applied = f"mean error under 64 ULP, or under 5% of elements beyond 32 ULP ({measured})"
        return Ruling(ulps > 32, applied, figures, figures["mean_ulp"] < 64 or _mean(ulps > 32) < 0.05)
    return Ruling(ulps > 1, f"under 0.1% of elements beyond 1 ULP ({measured})", figures, _mean(ulps > 1) < 0.001)


_MIXED = {"float16": (-10, -10), "bfloat16": (-7, -7), "float32": (-13, -13)}
_MIXED_TTK = {"float16": (-9, -9), "bfloat16": (-6, -6), "float32": (-10, -16)}
_CAPS = {"float16": 0.1, "bfloat16": 0.1, "float32": 0.01}

STANDARDS = {
    standard.name: standard
    for standard in (
        Standard("auto", derived),
        Standard("akg", _akg, judges_integers=True, nan_may_match=False),
        Standard("mere-mare", _mere_mare),
        Standard("dual-l0", partial(_dual, (10, 2, 2))),
        Standard("dual", partial(_dual, (5, 1.5, 1.5))),
        Standard("dual-l2", partial(_dual, (2, 1.2, 1.2))),
        Standard("mixed", partial(_mixed, _MIXED, _CAPS)),
        Standard("mixed-ttk", partial(_mixed, _MIXED_TTK, _CAPS | {"bfloat16": 1})),
        Standard("double-hundredth", partial(_double, 1e-2)),
        Standard("double-thousandth", partial(_double, 1e-3)),
        Standard("double-ten-thousandth", partial(_double, 1e-4)),
        Standard("ulp", _ulp),
        Standard("exact", _exact, judges_integers=True),
    )
}
_ALIASES = {
    "default": "auto",
    "mere": "mere-mare",
    "mare": "mere-mare",
    "dual-l1": "dual",
    "dual-benchmark": "dual",
    "mixed-tolerance": "mixed",
    "double-one-thousandth": "double-thousandth",
}


def choose_standard(name: str | None, rtol: float | None, atol: float | None) -> Standard:
    if rtol is None and atol is None:
        key = re.sub(r"[\s_/]+", "-", str("auto" if name is None else name).strip().lower())
        if _ALIASES.get(key, key) not in STANDARDS:
            raise ArgumentError(f"unknown standard {name!r}; {suggest(key, STANDARDS)}")
        return STANDARDS[_ALIASES.get(key, key)]
    if name is not None:
        raise ArgumentError(f"give either a standard ({name!r}) or rtol and atol, not both")
    for label, value in (("rtol", rtol), ("atol", atol)):
        if value is not None and not (isinstance(value, int | float | np.number) and 0 <= value < np.inf):
            raise ArgumentError(f"{label} must be a finite number that is not negative, not {value!r}")
    return Standard("given", partial(Sample.within, rtol=float(rtol or 0), atol=float(atol or 0)), judges_integers=True)
