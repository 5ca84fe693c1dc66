"""Tilings from the host's tiler, and the NZ format."""

import re
from types import SimpleNamespace

import numpy as np

from davsim.hosts.pyasc.tilers import Tiler, enumerations
from davsim.isa.davinci.generation import load_chip
from davsim.languages.ascendc.includes import KERNEL_API

_LIST = re.search(r"FIELDS_TCubeTiling\(F, T\)(.*?)\n\n", (KERNEL_API / "kernel_tiling/structs.h").read_text(), re.S)
FIELDS = re.findall(r"F\(T, (\w+)\)", _LIST[1])


def tile(m, n, k, a="FLOAT16", c="FLOAT", *, transposed=(False, False), bias=False, **calls):
    """`calls` are further methods of the tiler with their arguments. None if it finds no tiling."""
    tiler, types = Tiler(load_chip("910B3")), enumerations()["DataType"]
    tiler.call("SetAType", 0, 0, types[f"DT_{a}"], transposed[0])
    tiler.call("SetBType", 0, 0, types[f"DT_{a}"], transposed[1])
    tiler.call("SetCType", 0, 0, types[f"DT_{c}"])
    tiler.call("SetShape", m, n, k)
    tiler.call("EnableBias", bias)
    for method, arguments in calls.items():
        assert tiler.call(method, *np.atleast_1d(arguments).tolist())[0] == 0, method
    status, words = tiler.call("GetTiling")
    return None if status else SimpleNamespace(**dict(zip(FIELDS, words, strict=False)))


def to_nz(matrix, width=None):
    """Columns of 32-byte blocks, with the rows padded to 16."""
    width = width or 32 // matrix.itemsize
    padded = np.pad(matrix, ((0, -matrix.shape[0] % 16), (0, -matrix.shape[1] % width)))
    return np.ascontiguousarray(padded.reshape(len(padded), -1, width).transpose(1, 0, 2))
