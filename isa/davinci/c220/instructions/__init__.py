"""The instructions that only A2 and A3 have. Every module here is imported to fill their table."""

from davsim.isa.davinci.common.table import Table

OWN = Table(__name__)
define = OWN.define
