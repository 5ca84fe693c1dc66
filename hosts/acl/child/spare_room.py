"""Tells an output's spare room from results that a kernel failed to write, by what the host reads of its copy.

A host that loads every defined byte and no undefined one knows where the results end.
"""

from dataclasses import replace

import numpy as np

from davsim.hosts.acl.misuse import Misuse
from davsim.hosts.acl.unwritten import HostCopy
from davsim.hosts.cxx.process import Process
from davsim.traces.findings import Finding

_NOTE = "only a warning: the host reads all of the written bytes and none of these, so they are spare room"


class SpareRoom:
    def __init__(self, process: Process, misuse: Misuse) -> None:
        self._process, self._misuse = process, misuse
        self._copies: dict[int, HostCopy] = {}
        """By the slot in which the process keeps their loads."""

    def defer(self, copy: HostCopy) -> None:
        """Holds back the error about bytes that have just been copied to the host."""
        slot = self._process.follow_loads(copy.address, len(copy.is_defined))
        if slot < 0:
            self._misuse.add(copy.error)
        else:
            self._copies[slot] = copy

    def settle(self, overwritten: range) -> None:
        """Judges the copies that the host is done with. It is done with those at the addresses `overwritten`."""
        for slot, copy in list(self._copies.items()):
            size_bytes = len(copy.is_defined)
            was_read = np.frombuffer(self._process.read_loads(slot, size_bytes), np.bool_)
            is_spare = was_read[copy.is_defined].all() and not was_read[copy.is_blamed].any()
            if is_spare or (overwritten.start < copy.address + size_bytes and copy.address < overwritten.stop):
                del self._copies[slot]
                self._misuse.add(_as_warning(copy.error) if is_spare else copy.error)
                self._process.forget_loads(slot)

    def finish(self) -> None:
        """The program has ended without saying what it read of these."""
        for copy in self._copies.values():
            self._misuse.add(copy.error)
        self._copies.clear()


def _as_warning(error: Finding) -> Finding:
    return replace(error, severity="warning", fix=None, notes=(*error.notes, _NOTE))
