"""A captured VTA stream as a case: an `.npz` of its instructions, and of DRAM before and after."""

import json
from contextlib import suppress
from typing import Any

from davsim._cases.arrayfiles import npz_names, read_npz
from davsim._cases.model import Case
from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError, FileError
from davsim.golden.compare import Comparison, compare
from davsim.hosts.vta.streams import OTHER_OPTIONS, disassemble_vta, run_vta
from davsim.isa.vta.config import VERSIONS
from davsim.sim.options import SPELLINGS
from davsim.sim.result import Result

_APPLICABLE = {"kernel", "chip", *SPELLINGS} - set(OTHER_OPTIONS)


def is_stream(case: Case) -> bool:
    return case.kernel.lower().endswith(".npz")


def run_stream(case: Case) -> tuple[Result, dict[str, Array], dict[str, Comparison]]:
    """Returns the result, the buffers, and their comparisons. The case's `chip` is a `vta_config.json`."""
    if extra := sorted(case.settings().keys() - _APPLICABLE):
        raise ArgumentError(f"{case.kernel}: a captured stream holds all its data, and takes no {', '.join(extra)}")
    arrays = {name: read_npz(case.kernel, name, text=name == "meta") for name in npz_names(case.kernel)}
    try:
        addresses = arrays["buf_addr"].tolist() if "buf_addr" in arrays else []
        buffers = {f"buffer_{i}": arrays[f"before_{i}"].copy() for i in range(len(addresses))}
        dram = dict(zip(addresses, buffers.values(), strict=True))
        dram |= {int(arrays["uop_addr"]): arrays["uop"]} if "uop" in arrays else {}
        stream, version = arrays["insn"], json.loads(str(arrays["meta"])).get("hw_ver") if "meta" in arrays else None
    except KeyError as error:
        raise FileError(f"{case.kernel}: a captured VTA stream needs the array {error}") from None
    except (ValueError, TypeError, AttributeError) as error:
        raise FileError(f"{case.kernel}: not a captured VTA stream: {error}") from None
    options: dict[str, Any] = {name: value for name, value in case.run_keywords().items() if name not in OTHER_OPTIONS}
    try:
        result = run_vta(
            stream, dram, version or (None if case.chip else _version_of(stream)), config=case.chip, **options
        )
    except ArgumentError as error:
        raise ArgumentError(f"{case.kernel}: {error}") from None
    after = {name: arrays.get(name.replace("buffer", "after")) for name in buffers if case.setting("values")}
    return (
        result,
        buffers,
        {
            name: compare(buffers[name], wanted, standard="exact")
            for name, wanted in after.items()
            if wanted is not None
        },
    )


def _version_of(stream: Array) -> str | None:
    """The newest under which it decodes."""
    for version in reversed(VERSIONS):
        with suppress(ArgumentError):
            disassemble_vta(stream, version)
            return version
    return None
