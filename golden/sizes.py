"""Estimates, from a golden's values alone, how large the terms were that each element was summed from."""

import numpy as np

from davsim.base.arrays import Array

_DROPPED_BITS = 49
"""Of a float64, which leaves its exponent and three bits of fraction as the number of a bin."""
_BINS_PER_DOUBLING = 8
_GAP_BINS = 6 * _BINS_PER_DOUBLING
_BIN_OF_64 = (1023 + 6) * _BINS_PER_DOUBLING
_COUNT_BELOW_A_GAP, _SHARE_BELOW_A_GAP = 4, 1 / 256
"""Either shows that the small values are no accident."""
_PIECE_ELEMENTS = 1 << 20
_RARITY = 1e6
"""Values count as small by chance until they would be this much rarer than they are."""


def typical_size(values: Array) -> float:
    """The upper quartile of the non-zero magnitudes, to within 6%. The values must be finite.

    Large values that stand 64 times clear of the rest, such as those of a mask, are left out however many they are.
    """
    counts = np.zeros(1 << (63 - _DROPPED_BITS), np.int64)
    flat = values.ravel()
    for start in range(0, len(flat), _PIECE_ELEMENTS):
        sizes = np.abs(flat[start : start + _PIECE_ELEMENTS]).astype(np.float64, copy=False)
        counts += np.bincount(sizes.view(np.int64) >> _DROPPED_BITS, minlength=len(counts))
    bins = np.flatnonzero(counts[1:]) + 1
    if not len(bins):
        return 0.0
    up_to = np.cumsum(counts[bins])
    fewest = min(_COUNT_BELOW_A_GAP, _SHARE_BELOW_A_GAP * up_to[-1])
    gaps = (np.diff(bins) >= _GAP_BINS) & (bins[1:] >= _BIN_OF_64) & (up_to[:-1] >= fewest)
    kept = up_to[np.argmax(gaps)] if gaps.any() else up_to[-1]
    quartile = bins[np.searchsorted(up_to, 3 * (kept - 1) // 4 + 1)]
    return float(np.int64((2 * quartile + 1) << (_DROPPED_BITS - 1)).view(np.float64))


def neighbours_size(values: Array, places: Array) -> Array:
    """For each of these flat indices, how large the terms can be of which the element may be a chance cancellation.

    The element's neighbours are those of its sign in a line through it, and the axis that gives the least counts.
    """
    found = np.full(len(places), np.inf)
    negative = values.ravel()[places] < 0
    for axis, length in enumerate(values.shape):
        inner = int(np.prod(values.shape[axis + 1 :]))
        grid = values.reshape(-1, length, inner)
        lines = places // (length * inner) * inner + places % inner
        for sign, chosen in ((1, ~negative), (-1, negative)):
            sizes = np.zeros(values.size // length)
            sizes[lines[chosen]] = 1
            wanted, step = np.flatnonzero(sizes), max(_PIECE_ELEMENTS // length, 1)
            for start in range(0, len(wanted), step):
                piece = wanted[start : start + step]
                sizes[piece] = _size_by_rarity(sign * grid[piece // inner, :, piece % inner])
            found[chosen] = np.minimum(found[chosen], sizes[lines[chosen]])
    return found


def _size_by_rarity(lines: Array) -> Array:
    """Of n sums of size s, the r-th smallest is near s * r / n. So a row of small values proves a small s.

    Only positive entries count. The smallest few vary widely, and are given that much room.
    """
    counted = lines > 0
    ranks = np.arange(1, lines.shape[1] + 1)
    ordered = np.sort(np.where(counted, lines, np.inf), axis=1)
    ordered *= (_RARITY ** (1 / ranks) / ranks).astype(ordered.dtype)
    return np.asarray(ordered.min(axis=1) * np.maximum(np.count_nonzero(counted, axis=1), 1))
