"""Moving tensors between row-major order and the blocked layouts of the cube. Blocks are padded with zeros."""

import re
from collections.abc import Sequence

import numpy as np

from davsim.base.arrays import Array

FRACTAL = 16
PLAIN = ("DefaultFormat", "ND", "NCHW", "NHWC")
FORMATS = (*PLAIN, "FRACTAL_NZ", "NC1HWC0", "FRACTAL_Z")


def _split(array: Array, axis: int, block: int) -> Array:
    """One axis as two: blocks, and the elements of a block."""
    axis %= array.ndim
    blocks = -(-array.shape[axis] // block)
    padding = [(0, blocks * block - size if at == axis else 0) for at, size in enumerate(array.shape)]
    padded = np.pad(array, padding) if padding[axis][1] else array
    return padded.reshape(*array.shape[:axis], blocks, block, *array.shape[axis + 1 :])


def cropped(array: Array, shape: Sequence[int] | None) -> Array:
    """`shape` is that of the last axes."""
    sizes = shape[-array.ndim :] if shape else ()
    return array[tuple(map(slice, (*array.shape[: array.ndim - len(sizes)], *sizes)))]


def to_nz(matrix: Array, rows: int = FRACTAL, columns: int = FRACTAL) -> Array:
    """[..., M, N] as [..., N1, M1, rows, columns]."""
    return np.moveaxis(_split(_split(np.atleast_2d(matrix), -2, rows), -1, columns), -2, -4)


def from_nz(fractals: Array) -> Array:
    *batch, n1, m1, m0, n0 = fractals.shape
    return np.moveaxis(fractals, -4, -2).reshape(*batch, m1 * m0, n1 * n0)


def to_nc1hwc0(nchw: Array, c0: int = FRACTAL) -> Array:
    return np.moveaxis(_split(nchw, 1, c0), 2, 4)


def from_nc1hwc0(blocked: Array) -> Array:
    n, c1, h, w, c0 = blocked.shape
    return np.moveaxis(blocked, 4, 2).reshape(n, c1 * c0, h, w)


def to_fractal_z(oihw: Array, c0: int = FRACTAL) -> Array:
    blocked = _split(_split(oihw, 1, c0), 0, FRACTAL).transpose(2, 4, 5, 0, 1, 3)
    return blocked.reshape(-1, *blocked.shape[3:])


def from_fractal_z(fractals: Array, kernel_size: Sequence[int]) -> Array:
    _, o1, o0, c0 = fractals.shape
    blocked = fractals.reshape(-1, *kernel_size, o1, o0, c0).transpose(3, 4, 0, 5, 1, 2)
    return blocked.reshape(o1 * o0, -1, *kernel_size)


def convert(array: Array, source: str, target: str, shape: Sequence[int] | None) -> Array:
    """`shape` is the result's: it crops the padding of a plain one, and gives the block size of a blocked one."""
    for format in (source, target):
        if format not in FORMATS:
            raise ValueError(f"the format {format!r} is not known")
    if source == target:
        return array
    as_matrix = "FRACTAL_NZ" in (source, target)
    if source == "FRACTAL_NZ":
        array = from_nz(array)
    elif source == "NC1HWC0":
        array = from_nc1hwc0(array)
    elif source == "FRACTAL_Z":
        if shape is None or target not in PLAIN:
            raise ValueError("FRACTAL_Z converts only to a plain format, and needs the result's shape")
        array = from_fractal_z(array, shape[1:3] if target == "NHWC" else shape[2:])
    elif source == "NHWC" and not as_matrix:
        array = np.moveaxis(array, 3, 1)
    if target in PLAIN:
        return cropped(np.moveaxis(array, 1, 3) if target == "NHWC" and not as_matrix else array, shape)
    lanes = shape[-1] if shape else 2 * FRACTAL if array.itemsize == 1 else FRACTAL
    if target == "FRACTAL_NZ":
        return to_nz(array, FRACTAL, lanes)
    return to_nc1hwc0(array, lanes) if target == "NC1HWC0" else to_fractal_z(array, lanes)


def _axes(layout: str) -> list[tuple[str, int]]:
    """`NCHW8c` has the axes N, C, H, W and c, a block of 8 from C."""
    if not re.fullmatch(r"([A-Z]|[1-9]\d*[a-z])+", layout):
        raise ValueError(f"{layout!r} is not a layout such as NCHW8c")
    return [(letter, int(size or 0)) for size, letter in re.findall(r"(\d*)([A-Za-z])", layout)]


def convert_blocked(array: Array, source: str, target: str) -> Array:
    """Between layouts that are spelt by their axes."""
    held, wanted = [letter for letter, _ in _axes(source)], _axes(target)
    whole = [letter for letter in held if letter.isupper()]
    groups = [[held.index(part) for part in (letter, letter.lower()) if part in held] for letter in whole]
    sizes = [int(np.prod([array.shape[axis] for axis in group])) for group in groups]
    array = array.transpose([axis for group in groups for axis in group]).reshape(sizes)
    for letter, block in wanted:
        if block:
            axis = whole.index(letter.upper())
            array = _split(array, axis, block)
            whole.insert(axis + 1, letter)
    return array.transpose([whole.index(letter) for letter, _ in wanted])
