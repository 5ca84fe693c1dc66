"""The instructions that only the 910A has. Every module here is imported to fill their table."""

from davsim.isa.davinci.common.table import Table

OWN = Table(__name__)
define = OWN.define
