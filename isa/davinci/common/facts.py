"""What differs between generations, among the things that the shared rules depend on."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Facts:
    pipes: Mapping[str, tuple[int, ...]]
    """Those of each kind of core."""
    missing_spaces: Mapping[str, tuple[int, ...]]
    """The memories that each kind of core lacks."""
    event_ids: int
    """How many flags join two pipes."""
    atomic_bits: int
    """Those of `ctrl` that make stores to GM atomic."""
    resets_registers: bool = False
    """The runtime resets the vector mask and the padding value before each kernel."""
    setting_mask_drains_vector: bool = False
    """`set_vector_mask` waits for the vector unit's earlier work."""
    interlocks_compare_mask: bool = False
    """A vector instruction may read the compare mask straight after another has written it."""
    finishes_scalar_loads: bool = False
    """A scalar load is done before the next instruction is issued."""
    header_sizes_kib: Mapping[str, int] | None = None
    """The sizes by which davsim's headers lay out a memory, where those are not the chip's own."""
