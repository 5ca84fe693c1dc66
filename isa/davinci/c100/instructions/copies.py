"""Bursts between UB and L1, which lie in one core on this chip."""

from davsim.isa.davinci.c100.instructions import OWN
from davsim.isa.davinci.common.hardware import L1, MTE1, MTE3, UB
from davsim.isa.davinci.instructions.copies import define_blocks

define_blocks("copy_ubuf_to_cbuf", MTE3, L1, UB, table=OWN)
define_blocks("copy_cbuf_to_ubuf", MTE1, UB, L1, table=OWN)
