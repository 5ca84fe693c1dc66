"""Running VTA instruction streams."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.base.files import PathLike
from davsim.isa.model.sites import Frame, Site
from davsim.isa.vta import encoding, table
from davsim.isa.vta.config import VERSIONS, Config, load_config
from davsim.isa.vta.costs import counters
from davsim.isa.vta.encoding import Decoded
from davsim.isa.vta.target import Vta
from davsim.languages.vta.language import LANGUAGE
from davsim.sim.cores.listed import Listing
from davsim.sim.device import Device
from davsim.sim.engine.memory import GlobalMemory
from davsim.sim.options import options_from, takes_options
from davsim.sim.result import Result

ConfigSource = PathLike | Mapping[str, Any] | None
OTHER_OPTIONS = ("l2", "saturate", "precision", "accepted", "update_accepted")
"""Those that mean nothing for a stream: VTA has no L2 and no floats, and a stream has no source text."""
_ADDRESS_END = 1 << 40


def assemble_vta(text: str, version: str | None = None, *, config: ConfigSource = None) -> bytes:
    """One instruction a line, as `disassemble_vta` prints them.

    >>> davsim.assemble_vta("LOAD mem=INP dram=256 y_size=1 x_size=4 push_next\\nFINISH pop_prev")
    """
    return encoding.assemble(text, load_config(config, version))


def disassemble_vta(insn: bytes | Array, version: str | None = None, *, config: ConfigSource = None) -> str:
    """One line for each instruction, starting with its index."""
    return encoding.listing(encoding.decode(_bytes_of(insn), load_config(config, version)))


@takes_options(without=OTHER_OPTIONS)
def run_vta(
    insn: bytes | Array,
    dram: Mapping[int, Array],
    version: str | None = None,
    *,
    config: ConfigSource = None,
    **options: Any,
) -> Result:
    """Runs a VTA instruction stream. `dram` maps byte addresses to arrays, which are changed in place.

    `version` is `0.0.1` or `0.0.2`. `config` is a `vta_config.json` or its content, and gives the version if that is
    None. Findings quote the disassembly: line n + 1 is instruction n.

    >>> davsim.run_vta(insn, {4096: micro_ops, 8192: x, 12288: y}, version="0.0.2").ok
    True
    """
    machine = Vta(load_config(config, version))
    device = Device(machine, options_from(options, without=OTHER_OPTIONS), _map_dram(dram))
    return run_stream(device, machine.config, _bytes_of(insn))


def run_stream(device: Device, config: Config, stream: bytes) -> Result:
    launch = device.launch(_listing(decode_for(stream, config, device.memory), config))
    recording = launch.run().recording
    for allocation in device.memory:
        if allocation.read_only and allocation.written:
            raise ArgumentError(
                f"{allocation.name}: the stream stores to this array, which is read-only or not contiguous"
            )
    return replace(launch.result(), counters=counters(config, recording))


def decode_for(stream: bytes, config: Config, memory: GlobalMemory) -> list[Decoded]:
    other = replace(config, version=next(version for version in VERSIONS if version != config.version))
    try:
        program = encoding.decode(stream, config)
    except ArgumentError as error:
        hint = f"; the stream decodes only as version {other.version}" * _suits(stream, other, None)
        raise ArgumentError(f"{error}{hint}") from None
    if not _stays_inside(program, config, memory) and _suits(stream, other, memory):
        raise ArgumentError(
            f"the stream decodes only as version {other.version}: as {config.version} it misses its arrays"
        )
    finish = next((index for index, instruction in enumerate(program) if instruction.opcode == "FINISH"), None)
    if finish is None:
        raise ArgumentError(
            f"the stream has no FINISH: it ends with instruction {len(program) - 1}"
            if program
            else "the stream is empty"
        )
    if finish + 1 < len(program):
        raise ArgumentError(f"instruction {finish} is a FINISH, and {len(program) - finish - 1} more follow it")
    return program


def _suits(stream: bytes, config: Config, memory: GlobalMemory | None) -> bool:
    with suppress(ArgumentError):
        program = encoding.decode(stream, config)
        return memory is None or _stays_inside(program, config, memory)
    return False


def _stays_inside(program: list[Decoded], config: Config, memory: GlobalMemory) -> bool:
    starts = {fields["dram"] for _, _, fields in table.records(program, config) if fields.get("x_size")}
    return all(any(0 <= start - item.address < len(item.data) for item in memory) for start in starts)


def _listing(program: list[Decoded], config: Config, name: str = "stream") -> Listing:
    forms, records = table.forms(config), list(table.records(program, config))
    numbers = {form: number for number, form in enumerate(forms)}
    arguments = np.zeros((len(records), max(len(form.arguments) for form in forms.values())), np.int64)
    for row, (_, form, fields) in zip(arguments, records, strict=True):
        row[: len(forms[form].arguments)] = [fields.get(str(operand), 0) for operand in forms[form].arguments]
    sites = tuple(Site((Frame(name, index + 1, name, False),)) for index in range(len(program)))
    form_numbers, places = np.array([(numbers[form], index) for index, form, _ in records]).T
    return Listing(
        name=name,
        language=LANGUAGE,
        forms=tuple(forms.values()),
        form_numbers=form_numbers,
        arguments=arguments,
        places=places,
        sites=sites,
        sources={name: encoding.listing(program)},
        idle_forms=tuple(table.forms(config, tokens_only=True).values()),
    )


def _bytes_of(insn: bytes | Array) -> bytes:
    if not isinstance(insn, bytes | bytearray | memoryview | np.ndarray):
        raise ArgumentError(f"insn must be bytes, not {type(insn).__name__}")
    return insn.tobytes() if isinstance(insn, np.ndarray) else bytes(insn)


def _map_dram(dram: Mapping[int, Array]) -> GlobalMemory:
    if not isinstance(dram, Mapping):
        raise ArgumentError("dram must be a dict from byte addresses to arrays")
    memory = GlobalMemory()
    for address, array in dram.items():
        if not isinstance(address, int | np.integer) or not 0 <= address < _ADDRESS_END:
            raise ArgumentError(f"dram: {address!r} is not a byte address")
        if not isinstance(array, np.ndarray) or array.dtype.hasobject:
            raise ArgumentError(f"dram[{address:#x}] must be a numpy array of numbers, not {type(array).__name__}")
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        memory.map_at(
            f"dram@{address:#x}", int(address), data, read_only=not (array.flags.writeable and array.flags.c_contiguous)
        )
    for before, after in pairwise(memory):
        if before.address + len(before.data) > after.address:
            raise ArgumentError(f"{before.name} overlaps {after.name}")
    return memory
