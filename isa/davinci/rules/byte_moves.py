"""Says which bytes of a vector instruction's result come from given bytes of its sources.

A recording holds no values. So where data decides what goes where, only the bytes that are certain are named.
"""

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.davinci.common.hardware import BLOCK_BYTES, CTRL_MASK_COUNT, REPEAT_BYTES
from davsim.isa.model.columns import has_operand
from davsim.isa.model.footprints import ByteMoves, bytes_of
from davsim.isa.numerics.dtypes import BY_NAME

_NOTHING = np.empty(0, np.int64)
_TILE_ROWS = 16
_SELECT_WITH_SCALAR = 1
_BLOCKS_PER_REPEAT = REPEAT_BYTES // BLOCK_BYTES
_PATTERNS = {1: (0, 2), 2: (1, 2), 3: (0, 4), 4: (1, 4), 5: (2, 4), 6: (3, 4), 7: (0, 1)}
"""The first element that each fixed pattern of `vreducev2` keeps, and the distance to the next."""


class VectorByteMoves(ByteMoves):
    def results(self, carried: Array) -> Array:
        if not len(self.written) or not np.isin(carried, self.read).any():
            return _NOTHING
        rules = {
            "vsel": self._selected,
            "vgather": self._gathered,
            "vreduce": self._compacted,
            "vbrcb": self._broadcast,
            "vtranspose": self._transposed,
            "scatter_vnchwconv": self._scattered,
            "vbitsort": self._sorted,
            "vmrgsort": self._merged,
        }
        rule = next((rule for start, rule in rules.items() if self._op.name.startswith(start)), self._computed)
        return np.intersect1d(rule(carried), self.written)

    def _operand(self, name: str) -> int:
        return self._stream.operand(self._row, name)

    def _element_bytes(self, name: str) -> int:
        return BY_NAME[self._op.operands[self._op.index(name)].dtype].bits // 8

    def _source(self, name: str) -> Array:
        return bytes_of(self._reads[self._reads["operand"] == self._op.index(name)])

    def _counts_elements(self) -> bool:
        return bool(self._operand("ctrl") >> CTRL_MASK_COUNT & 1)

    def _lanes(self) -> tuple[Array, Array]:
        """The repeat and the lane of each element that the mask enables, if all operands are as wide as `dst`."""
        width = REPEAT_BYTES // self._element_bytes("dst")
        if self._counts_elements():
            return np.divmod(np.arange(self._operand("mask_low") & 0xFFFFFFFF), width)
        words = np.array([self._operand("mask_low"), self._operand("mask_high")], "<i8")
        enabled = np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little")[:width])
        repeats = np.arange(self._operand("repeat"))
        return np.repeat(repeats, len(enabled)), np.tile(enabled, len(repeats))

    def _elements(self, name: str, repeats: Array, lanes: Array) -> Array:
        """The bytes of these lanes of an operand, with a row for each."""
        size = self._element_bytes(name)
        blocks, inside = np.divmod(lanes * size, BLOCK_BYTES)
        blocks = repeats * self._operand(f"{name}_repeat") + blocks * self._operand(f"{name}_block")
        return np.asarray(np.add.outer(self._operand(name) + blocks * BLOCK_BYTES + inside, np.arange(size)))

    def _carries(self, name: str, lanes: tuple[Array, Array], carried: Array) -> Array:
        return np.asarray(np.isin(self._elements(name, *lanes), carried).any(axis=1))

    def _in_order(self, source: Array, carried: Array) -> Array:
        """The bytes that are as far into the result as those carried are into the source."""
        return np.asarray(self.written[np.flatnonzero(np.isin(source, carried)) * len(self.written) // len(source)])

    def _computed(self, carried: Array) -> Array:
        found = [_NOTHING]
        for operand in np.unique(self._reads["operand"]).tolist():
            name = self._op.operands[operand].name
            strides = (f"{name}_{unit}" for unit in ("block", "repeat"))
            if all(self._operand(stride) for stride in strides if has_operand(self._op, stride)):
                found.append(self._in_order(self._source(name), carried))
            else:
                found.append(self._repeated(name, carried))
        return np.concatenate(found)

    def _repeated(self, name: str, carried: Array) -> Array:
        """For a source with a stride of zero, in an instruction that works lane by lane."""
        needed = ("ctrl", "dst_block", "dst_repeat", f"{name}_block", f"{name}_repeat")
        if not all(has_operand(self._op, operand) for operand in needed):
            return _NOTHING
        if not 0 < self._element_bytes("dst") == self._element_bytes(name):
            return _NOTHING
        lanes = self._lanes()
        results = self._elements("dst", *lanes)
        is_lanewise = np.array_equal(np.unique(results), self.written)
        return results[self._carries(name, lanes, carried)].ravel() if is_lanewise else _NOTHING

    def _selected(self, carried: Array) -> Array:
        """The lanes whose bit is carried, or both of whose sources are. One source alone may be the one dropped."""
        lanes = repeat, lane = self._lanes()
        certain = np.zeros(len(lane), bool)
        takes_scalar = self._operand("select_mode") == _SELECT_WITH_SCALAR
        if not takes_scalar:
            certain = self._carries("src0", lanes, carried) & self._carries("src1", lanes, carried)
        if len(bits := self._source("src1" if takes_scalar else "bits")):
            bit = repeat * (REPEAT_BYTES // self._element_bytes("dst")) + lane
            certain |= np.isin(bits[0] + bit // 8, carried)
        return np.asarray(self._elements("dst", *lanes)[certain])

    def _gathered(self, carried: Array) -> Array:
        """The lanes whose offset is carried, or all if every element that was gathered is."""
        if np.isin(self._source("src1"), carried).all():
            return self.written
        return self._in_order(self._source("src0"), carried)

    def _compacted(self, carried: Array) -> Array:
        if np.isin(self._source("src0"), carried).all():
            return self.written
        if self._op.name != "vreducev2" or self._operand("pattern") not in _PATTERNS:
            return _NOTHING
        size, (first, step) = self._element_bytes("dst"), _PATTERNS[self._operand("pattern")]
        length = self._operand("mask_low") & 0xFFFFFFFF if self._counts_elements() else REPEAT_BYTES // size
        repeats, lanes = np.meshgrid(np.arange(self._operand("repeat")), np.arange(first, length, step), indexing="ij")
        return np.asarray(
            self.written.reshape(-1, size)[self._carries("src0", (repeats.ravel(), lanes.ravel()), carried)]
        )

    def _broadcast(self, carried: Array) -> Array:
        elements = np.isin(self.read, carried).reshape(-1, self._element_bytes("src0")).any(axis=1)
        repeats, blocks = np.divmod(np.flatnonzero(elements), _BLOCKS_PER_REPEAT)
        starts = repeats * self._operand("dst_repeat") + blocks * self._operand("dst_block")
        return np.asarray(np.add.outer(self._operand("dst") + starts * BLOCK_BYTES, np.arange(BLOCK_BYTES)))

    def _transposed(self, carried: Array) -> Array:
        tile = (_TILE_ROWS, _TILE_ROWS, -1)
        return np.asarray(self.written.reshape(tile).swapaxes(0, 1)[np.isin(self.read, carried).reshape(tile)])

    def _scattered(self, carried: Array) -> Array:
        """Each of the 32 blocks is an operand. A repeat reads sixteen as rows, and writes their columns in turn."""
        footprint = self._stream.footprint(self._row)
        repeats, size = self._operand("repeat"), self._element_bytes("dst_0")

        def blocks(side: str) -> Array:
            """Addresses by repeat, block and byte."""
            found = []
            for number in range(_TILE_ROWS):
                access = footprint[footprint["operand"] == self._op.index(f"{side}_{number}")][0]
                starts = access["address"] + np.arange(repeats) * self._operand(f"{side}_stride") * BLOCK_BYTES
                found.append(np.add.outer(starts, np.arange(min(_TILE_ROWS * size, BLOCK_BYTES))))
            return np.stack(found, axis=1)

        columns = np.isin(blocks("src"), carried).reshape(repeats, _TILE_ROWS, -1, size).swapaxes(1, 2)
        return np.asarray(blocks("dst").ravel()[columns.ravel()])

    def _runs_with(self, names: list[str], carried: Array) -> Array:
        """All that a repeat writes, if it reads a carried byte through one of these operands."""
        repeats = self._operand("repeat")
        sources = [source for source in map(self._source, names) if len(source)]
        if any(len(part) % repeats for part in (self.written, *sources)):
            return _NOTHING
        hit = np.any([np.isin(source, carried).reshape(repeats, -1).any(axis=1) for source in sources], axis=0)
        return np.asarray(self.written.reshape(repeats, -1)[hit])

    def _sorted(self, carried: Array) -> Array:
        """A score can move every item of its run. An index only goes where its score does, which may be dropped."""
        return self._runs_with(["scores"], carried)

    def _merged(self, carried: Array) -> Array:
        if not has_operand(self._op, "stops_early") or self._operand("stops_early"):
            return _NOTHING
        return self._runs_with([self._op.operands[i].name for i in np.unique(self._reads["operand"])], carried)
