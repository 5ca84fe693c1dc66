"""Tells an output's spare room from results that a kernel failed to write, by what the host reads of its copy.

A host that loads every written byte and no unwritten one knows where the results end.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.hosts.acl.misuse import Misuse
from davsim.hosts.cxx.process import Process
from davsim.traces.findings import Finding

_NOTE = "only a warning: the host reads all of the written bytes and none of these, so they are spare room"


class _Copy(NamedTuple):
    slot: int
    """Where the process keeps its loads."""
    address: int
    is_unwritten: Array
    error: Finding


class SpareRoom:
    def __init__(self, process: Process, misuse: Misuse) -> None:
        self._process, self._misuse = process, misuse
        self._copies: list[_Copy] = []

    def defer(self, error: Finding, address: int, is_unwritten: Array) -> None:
        """Holds back the error about bytes that have just been copied to this address of the host."""
        slot = self._process.follow_loads(address, len(is_unwritten))
        if slot < 0:
            self._misuse.add(error)
        else:
            self._copies.append(_Copy(slot, address, is_unwritten, error))

    def settle(self, overwritten: range) -> None:
        """Judges the copies that the host is done with. It is done with those at the addresses `overwritten`."""
        for copy in list(self._copies):
            size_bytes = len(copy.is_unwritten)
            was_read = np.frombuffer(self._process.read_loads(copy.slot, size_bytes), np.bool_)
            is_spare = np.array_equal(was_read, ~copy.is_unwritten)
            if is_spare or (overwritten.start < copy.address + size_bytes and copy.address < overwritten.stop):
                self._copies = [other for other in self._copies if other is not copy]
                self._misuse.add(_as_warning(copy.error) if is_spare else copy.error)
                self._process.forget_loads(copy.slot)

    def finish(self) -> None:
        """The program has ended without saying what it read of these."""
        while self._copies:
            self._misuse.add(self._copies.pop(0).error)


def _as_warning(error: Finding) -> Finding:
    return replace(error, severity="warning", fix=None, notes=(*error.notes, _NOTE))
