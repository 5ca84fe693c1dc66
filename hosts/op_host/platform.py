"""The chip's figures, as include/op_host/platform/platform_info.h reads them in a host process."""

from davsim.isa.davinci.common.chip import Chip

_MEMORIES = ("L0A", "L0B", "L0C", "L1", "L2", "UB", "GM", "FB", "BT")


def platform_environment(chip: Chip) -> dict[str, str]:
    cores = [chip.cores.get(kind) or chip.cores["unified"] for kind in ("cube", "vector")]
    figures = [int("cube" in chip.cores), *cores, round(chip.clock_mhz), *map(chip.memory_bytes.get, _MEMORIES)]
    return {"DAVSIM_PLATFORM": " ".join(map(str, [*figures, f"Ascend{chip.name}"]))}


def configuration_names(chip: Chip) -> list[str]:
    """What `AddConfig` calls the chip, and then any other of the same architecture."""
    if "cube" not in chip.cores:
        return ["ascend910"]
    return ["ascend910_93", "ascend910b"] if chip.name.startswith("910_") else ["ascend910b", "ascend910_93"]
