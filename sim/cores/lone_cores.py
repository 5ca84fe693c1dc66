"""The finding for a cross-core flag in a kernel whose declared type starts no scheduler for such flags."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from davsim.sim.services import Request

_MIXED_TYPES = {"__vector__": "__mix__(0, 1)", "__cube__": "__mix__(1, 0)"}


@dataclass(frozen=True)
class CrossCoreFlag:
    """The service `cross_core_flag`, which takes the declared type."""

    mixed_types: Mapping[str, str] = field(default_factory=dict)
    """For each such type that a language adds, the one to declare in its place."""

    def __call__(self, request: Request) -> int:
        declared = request.text(request.arguments[0])
        message = (
            f"a cross-core flag in a kernel declared {declared}, for which the chip starts no scheduler of such flags"
        )
        fix = f"declare the kernel {self.mixed_types.get(declared) or _MIXED_TYPES[declared]}"
        request.remark("flag", "error", message, fix)
        return 0
