"""The chip's figures, as include/op_host/platform/platform_info.h reads them in a host process."""

from davsim.isa.model.machine import Machine

_MEMORIES = ("L0A", "L0B", "L0C", "L1", "L2", "UB", "GM", "FB", "BT")


def platform_environment(chip: Machine) -> dict[str, str]:
    cores = [chip.core_count(kind) for kind in ("cube", "vector")]
    figures = [
        int("mix" in chip.target.layouts),
        *cores,
        round(chip.clock_mhz),
        *(chip.memory_bytes.get(name, 0) for name in _MEMORIES),
    ]
    return {"DAVSIM_PLATFORM": " ".join(map(str, [*figures, f"Ascend{chip.name}"]))}
