"""What a kernel's language settles that the checks must know. A trace stores it, so it is plain data."""

from dataclasses import dataclass
from string import Template


@dataclass(frozen=True)
class Conventions:
    """The defaults describe plain CCE C. Pipes go by the machine's names for them."""

    flag_pair: str = (
        "set_flag(PIPE_$source, PIPE_$target, EVENT_ID$event); wait_flag(PIPE_$source, PIPE_$target, EVENT_ID$event);"
    )
    """Code that makes one pipe wait for another, as a `string.Template`."""
    barrier: str = "pipe_barrier(PIPE_$pipe);"
    """Code that drains a pipe, or with `ALL` every pipe."""
    reserved_events: tuple[int, ...] = ()
    """Event ids that the language keeps for itself."""
    missing_flags: tuple[tuple[str, str, str], ...] = ()
    """Flags that the chip has and the language cannot name: the kind of core, the source pipe and the target pipe."""
    managed_registers: tuple[str, ...] = ()
    """Those that the language sets, before a kernel starts or as it goes, so that the user need not.

    On Ascend chips they can be `mask`, `padding` and `ffts_base`.
    """
    compiler_plans: bool = False
    """Whether a compiler places the local buffers and writes the flags, so that the user cannot mend either."""
    compiler_arrays: tuple[str, ...] = ()
    """The parameters that such a compiler adds for its own use."""
    plain_calls: str = ""
    """A pattern for the library's functions that take their tensors in the order of the one intrinsic that they issue.

    The arguments of such a call give names to local addresses.
    """

    def spell_flag_pair(self, source: str, target: str, event: int) -> str:
        return Template(self.flag_pair).safe_substitute(source=source, target=target, event=event)

    def spell_barrier(self, pipe: str) -> str:
        return Template(self.barrier).safe_substitute(pipe=pipe)
