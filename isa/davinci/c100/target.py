"""The 910A as a Target."""

from types import MappingProxyType

from davsim.isa.davinci.c100.instructions import OWN
from davsim.isa.davinci.common.facts import Facts
from davsim.isa.davinci.common.hardware import CTRL_C100_ATOMIC, MTE1, MTE2, MTE3, M, Revision, S, V
from davsim.isa.davinci.common.table import SHARED
from davsim.isa.davinci.generation import Generation


class C100(Generation):
    name = "c100"
    title = "the 910A"
    usual_chip = "910A"
    revision = Revision.C100
    tables = (SHARED, OWN)
    layouts = MappingProxyType({"unified": ("unified",)})
    macros = MappingProxyType({"unified": ("__CCE_AICORE__=100", "__NPU_ARCH__=1001", "__DAV_C100__")})
    facts = Facts(
        pipes={"unified": (S, V, M, MTE1, MTE2, MTE3)},
        missing_spaces={"unified": ()},
        event_ids=4,
        atomic_bits=3 << CTRL_C100_ATOMIC,
        # AKG's kernels and its synchronisation pass count on these. No manual promises them for later chips.
        resets_registers=True,
        setting_mask_drains_vector=True,
        interlocks_compare_mask=True,
        finishes_scalar_loads=True,
        # davsim's Ascend C follows the library for A2, also where it runs on this chip.
        header_sizes_kib={"UB": 192, "L1": 512, "L0C": 128, "BT": 1},
    )

    def configuration_names(self, chip: str) -> list[str]:
        return ["ascend910"]


TARGET = C100()
