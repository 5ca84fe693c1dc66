"""A2 and A3 as a Target."""

from types import MappingProxyType

from davsim.base.errors import FileError
from davsim.isa.davinci.c220.instructions import OWN
from davsim.isa.davinci.common import hardware
from davsim.isa.davinci.common.chip import Chip
from davsim.isa.davinci.common.facts import Facts
from davsim.isa.davinci.common.hardware import BT, FB, FIX, L0A, L0B, L0C, L1, MTE1, MTE2, MTE3, UB, M, S, V
from davsim.isa.davinci.common.table import SHARED
from davsim.isa.davinci.generation import Generation
from davsim.isa.model.instruction import Form, Trait
from davsim.isa.model.target import Settings

_BOTH = ("__CCE_AICORE__=220", "__NPU_ARCH__=2201")


class C220(Generation):
    name = "c220"
    title = "A2 and A3"
    usual_chip = "910B3"
    revision = hardware.Revision.C220
    tables = (SHARED, OWN)
    layouts = MappingProxyType({"vector": ("vector",), "cube": ("cube",), "mix": ("cube", "vector", "vector")})
    macros = MappingProxyType(
        {"vector": (*_BOTH, "__DAV_VEC__", "__DAV_C220_VEC__"), "cube": (*_BOTH, "__DAV_CUBE__", "__DAV_C220_CUBE__")}
    )
    facts = Facts(
        pipes={"cube": (S, M, MTE1, MTE2, MTE3, FIX), "vector": (S, V, MTE2, MTE3)},
        missing_spaces={"cube": (UB,), "vector": (L1, L0A, L0B, L0C, BT, FB)},
        event_ids=8,
        atomic_bits=7 << hardware.CTRL_ATOMIC_TYPE,
    )

    def chip(self, settings: Settings, origin: str) -> Chip:
        chip = super().chip(settings, origin)
        if chip.cores["vector"] != 2 * chip.cores["cube"]:
            raise FileError(
                f"{origin}: cores.vector must be twice cores.cube, since each cube core has two vector cores"
            )
        return chip

    def kinds_needed(self, form: Form) -> set[str]:
        if Trait.CROSS_CORE in form.instruction.traits or form.instruction.name == "set_ffts_base_addr":
            return {"mix"}
        spaces, missing = {info.space for info in form.op.operands}, self.facts.missing_spaces
        return {kind for kind, other in (("vector", "cube"), ("cube", "vector")) if spaces & set(missing[other])}

    def configuration_names(self, chip: str) -> list[str]:
        return ["ascend910_93", "ascend910b"] if chip.startswith("910_") else ["ascend910b", "ascend910_93"]


TARGET = C220()
