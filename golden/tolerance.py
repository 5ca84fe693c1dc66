"""The default tolerance. Each element is held to its own size, or else to the size of the terms that it came from.

No step lets a kernel widen its tolerance by being imprecise: the size of the terms does not depend on how they are
summed, and what the kernel's own rounding explains is limited by the output's type and typical size.
"""

import numpy as np

from davsim.base.arrays import Array
from davsim.golden.formats import Format
from davsim.golden.responses import Response, Responses
from davsim.golden.samples import Ruling, Sample
from davsim.golden.sizes import neighbours_size

_TYPE_RTOL = {"float16": 2.0**-9, "float32": 2.0**-14, "float64": 2.0**-40}
"""Room for a few roundings in fp16 and a long sum in fp32. Coarser types are only stored, so they get one ULP."""
_TERMS_RTOL = {"float32": 2.0**-19, "float64": 2.0**-45}
"""For terms far above the output's typical size. The room for a long sum would there hide an unstable formula."""
_WIDEST_RTOL = 2.0**-5
_WIDEST_FOR_A_CHAIN = 2.0**-6
_NOISE_OF_ONE = 2.0**-20
"""What fp32 leaves of formulas such as 1 + erf(x) and log(1 + exp(x)) where they vanish."""
_FIRST_TRIALS, _MOST_TRIALS = 4, 16
_FAR_OFF = 32


def type_rtol(format: Format) -> float:
    return _TYPE_RTOL.get(format.name, 2.0**-format.fraction_bits) if format.is_float else 0.0


def rounding_step(fraction_bits: int) -> float:
    """By how much to move a result to see what its rounding can do. In fp32 that covers polynomials for functions."""
    return max(2.0**-fraction_bits, 2.0**-17)


class _Suspects:
    """The elements that no allowance has covered yet."""

    def __init__(self, sample: Sample, indices: Array, rtol: float) -> None:
        self.indices, self.rtol = indices, rtol
        self.places = sample.places(indices)
        self.error = sample.error[indices] - sample.format.smallest
        self.size = np.abs(sample.golden[indices])
        self.allowed = np.zeros(len(indices))
        self._typical = sample.typical

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def ceiling(self) -> Array:
        return np.asarray(self.rtol * (self.size + self._typical))

    def allow(self, allowed: Array) -> None:
        kept = self.error > allowed
        self.indices = self.indices[kept]
        self.places = self.places[kept]
        self.error = self.error[kept]
        self.size = self.size[kept]
        self.allowed = np.maximum(self.allowed, allowed)[kept]

    def allow_up_to_ceiling(self, allowed: Array) -> None:
        self.allow(np.minimum(allowed, self.ceiling))


def derived(sample: Sample) -> Ruling:
    format = sample.format
    if format.bits <= 8:
        return Ruling(sample.error > format.ulp(sample.golden), f"within 1 ULP of {format.name}")
    rtol, why = _relative_tolerance(sample)
    ruling = sample.within(rtol, format.smallest, why)
    if sample.benchmark is not None:
        # Rounding that the reference itself declares may tip a comparison or a floor.
        close = type_rtol(format) * np.abs(sample.actual) + format.smallest
        ruling.bad &= ~(np.abs(sample.actual - sample.benchmark) <= close)
    if not ruling.bad.any():
        return ruling

    suspects = _Suspects(sample, np.flatnonzero(ruling.bad), rtol)
    suspects.allow_up_to_ceiling(min(4 * rtol, _WIDEST_FOR_A_CHAIN) * suspects.size)
    responses = sample.responses() if sample.responses else None
    if responses is None or responses.to_inputs is None:
        _allow_for_neighbours(suspects, sample, rtol)
        suspects.allow_up_to_ceiling(np.asarray(_NOISE_OF_ONE * min(sample.typical, 1)))
        ruling.applied += ", or more where the values around an element show cancellation"
    else:
        if responses.is_large_product:
            _allow_for_neighbours(suspects, sample, min(rtol, _TYPE_RTOL["float32"]))
        ruling.applied += ", or more where an element's terms are larger than it"
    if responses is not None:
        _allow_for_responses(suspects, sample, responses)
    ruling.bad[:] = False
    ruling.bad[suspects.indices] = True
    ruling.doubt = _doubt_of_the_golden(suspects, sample)
    return ruling


def _relative_tolerance(sample: Sample) -> tuple[float, str]:
    rtol = type_rtol(sample.format)
    if sample.benchmark is not None and sample.typical:
        own = 3 * float(np.max(sample.benchmark_error / (np.abs(sample.golden) + sample.typical)))
        if rtol < min(own, _WIDEST_RTOL):
            return min(own, _WIDEST_RTOL), "from the reference's own rounding error"
    return rtol, f"from {sample.format.name}"


def _allow_for_neighbours(suspects: _Suspects, sample: Sample, rtol: float) -> None:
    if not len(suspects):
        return
    # Counting the wrong values too keeps many of them from passing as chance where the golden is zero.
    values = np.zeros(sample.shape, np.float64 if sample.format.bits > 32 else np.float32)
    values.reshape(-1)[sample.finite] = sample.golden
    actual = sample.actual[suspects.indices]
    larger = np.abs(actual) > suspects.size
    values.reshape(-1)[suspects.places[larger]] = actual[larger]
    suspects.allow_up_to_ceiling(rtol * (suspects.size + neighbours_size(values, suspects.places)))


def _allow_for_responses(suspects: _Suspects, sample: Sample, responses: Responses) -> None:
    """Trials go on until no suspect is left, or it is plain that more would not clear them."""
    at_first = len(suspects)
    to_inputs = responses.to_inputs(suspects.rtol) if responses.to_inputs else None
    to_rounding = responses.to_rounding(*_rounding_steps(sample, suspects.rtol))
    for counts in (range(1, _FIRST_TRIALS + 1), range(_FIRST_TRIALS + 1, _MOST_TRIALS + 1)):
        for count in counts:
            if to_inputs and len(suspects):
                _allow_for_terms(suspects, sample.format, to_inputs, count)
        for count in counts:
            if np.any(suspects.error <= suspects.ceiling):
                suspects.allow_up_to_ceiling(to_rounding.after(count, suspects.places))
        far_off = np.count_nonzero(suspects.error > np.maximum(_FAR_OFF * suspects.allowed, suspects.ceiling))
        if 2 * far_off > len(suspects) or len(suspects) > max(at_first / 2, 64):
            return


def _allow_for_terms(suspects: _Suspects, format: Format, response: Response, count: int) -> None:
    terms = response.after(count, suspects.places)
    always = _TERMS_RTOL.get(format.name, type_rtol(format)) * terms
    suspects.allow(np.maximum(always, np.minimum(suspects.rtol * terms, suspects.ceiling)))


def _rounding_steps(sample: Sample, rtol: float) -> tuple[float, float]:
    """Results narrower than the output get no room. A golden in the output's own type may have rounded at each step."""
    own = rounding_step(sample.format.fraction_bits)
    least = own if sample.golden_format == sample.format else 0.0
    return least, max(own, rtol / 2)


def _doubt_of_the_golden(suspects: _Suspects, sample: Sample) -> str:
    format, golden_format = sample.format, sample.golden_format
    if not len(suspects) or not golden_format.is_float:
        return ""
    allowed = golden_format.smallest + np.zeros(len(suspects))
    if type_rtol(golden_format) > type_rtol(format):
        allowed += type_rtol(golden_format) * (suspects.size + sample.typical)
    if np.any(suspects.error > allowed):
        return ""
    return (
        f"the golden is {golden_format.name}, which is too coarse to tell whether this {format.name} output is right; "
        "compute it in float64, or give a tolerance"
    )
