"""The races of a recording, as it is or with some synchronisation removed or added."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from davsim.base.arrays import Array
from davsim.isa.model.ordering import IN_ORDER
from davsim.isa.model.records import ATOMIC, GLOBAL_SPACE, ISSUE_PIPE, WRITE, EdgeKind
from davsim.sim.check.compilers import planned_conflicts
from davsim.sim.check.disputes import COMPILERS_OWN, ONE_CALL, is_disputed
from davsim.sim.check.order.clocks import Clocks, compute_clocks
from davsim.sim.check.order.edges import NO_EDGES, implied_edges
from davsim.sim.check.order.library_calls import in_one_call
from davsim.sim.check.order.polling import Polling, find_polling, loop_tests
from davsim.sim.check.races.atoms import Atoms, cut_into_atoms
from davsim.sim.check.races.conflicts import find_conflicts
from davsim.sim.check.races.provenance import same_data
from davsim.traces.coverage import undecoded_rows
from davsim.traces.recording import Recording


@dataclass(frozen=True, eq=False)
class Races:
    conflicts: Array
    """CONFLICT records. Ordering these orders every pair that races."""
    disputes: Array
    """For each, the name of the dispute that makes it only a warning, or else None."""
    excused: Array
    """The CONFLICT records that are no fault: the hardware keeps them in order, or one side is a polling read."""
    polling: Polling
    clocks: Clocks
    atoms: Atoms

    @property
    def is_error(self) -> Array:
        """For each conflict."""
        return ~self.disputes.astype(bool)


def find_races(
    recording: Recording, *, without: ArrayLike = (), edges: Array = NO_EDGES, atoms: Atoms | None = None
) -> Races:
    """Checks the recording as if the rows `without` were absent and `edges` were added (see `edges.edges_before`).

    Remove a wait together with its signal; the rest stay paired as they were. An added edge counts only if its source
    ran before its target (see `edges.order_with`). To save time, pass the `atoms` of an earlier result.
    """
    atoms = cut_into_atoms(recording) if atoms is None else atoms
    order = _without(recording, recording.order, np.asarray(without, np.int64))
    edges = np.concatenate([_unpolled_edges(recording), implied_edges(recording, order), edges])
    clocks = compute_clocks(recording, order, edges)
    conflicts = find_conflicts(recording, atoms, clocks, order)
    polling, polled = find_polling(recording, order, conflicts), conflicts[:0]
    if len(polling.reads):
        polled = conflicts[np.isin(conflicts["first"], polling.reads) | np.isin(conflicts["second"], polling.reads)]
        clocks = compute_clocks(recording, order, np.concatenate([edges, polling.edges]))
        conflicts = find_conflicts(recording, atoms, clocks, order, polling.reads)

    duplicates = _duplicate_stores(recording, atoms, conflicts)
    if duplicates.any():
        # What follows only the last of several such stores still races with the others.
        stores = np.union1d(conflicts["first"][duplicates], conflicts["second"][duplicates])
        hidden = find_conflicts(recording, atoms, clocks, order, polling.reads, stores)
        hidden = hidden[~np.isin(hidden, conflicts)]
        duplicates = np.concatenate([duplicates, _duplicate_stores(recording, atoms, hidden)])
        conflicts = np.concatenate([conflicts, hidden])

    kinds = _classify(recording, conflicts, duplicates)
    safe = kinds == IN_ORDER
    return Races(conflicts[~safe], kinds[~safe], np.concatenate([conflicts[safe], polled]), polling, clocks, atoms)


def _classify(recording: Recording, conflicts: Array, duplicates: Array) -> Array:
    """For each conflict, the first of its kinds that is IN_ORDER or disputed, or else None."""
    kinds = np.full(len(conflicts), None)
    if not len(conflicts):
        return kinds
    candidates = [
        *recording.machine.ordering.conflict_kinds(recording, recording.sites, conflicts),
        (duplicates, "duplicate-store"),
        (planned_conflicts(recording, conflicts), COMPILERS_OWN),
        (in_one_call(recording, conflicts["first"], conflicts["second"]), ONE_CALL),
    ]
    for covered, kind in reversed(candidates):
        if kind == IN_ORDER or is_disputed(kind):
            kinds[covered] = kind
    return kinds


def _duplicate_stores(recording: Recording, atoms: Atoms, conflicts: Array) -> Array:
    """For each conflict, whether it is between two stores of the same data to global memory."""
    earlier, later = recording.accesses[conflicts["first_access"]], recording.accesses[conflicts["second_access"]]
    stores = (earlier["mode"] & later["mode"] & WRITE != 0) & ((earlier["mode"] | later["mode"]) & ATOMIC == 0)
    stores &= earlier["space"] == GLOBAL_SPACE
    if stores.any() and (undecoded_rows(recording) & (recording.rows["pipe"] != ISSUE_PIPE)).any():
        return np.zeros(len(conflicts), bool)  # An instruction with no footprint may have changed the data.
    if stores.any():
        stores[stores] = same_data(recording, atoms, conflicts[stores])
    return np.asarray(stores)


def record_polling(recording: Recording) -> None:
    """Adds the POLL edges to the recording, for timing and views. Checking works them out again each time."""
    if len(recording.machine.cores) > 1 and loop_tests(recording).any():
        recording.edges = np.concatenate([_unpolled_edges(recording), find_races(recording).polling.edges])


def _unpolled_edges(recording: Recording) -> Array:
    return np.asarray(recording.edges[recording.edges["kind"] != EdgeKind.POLL])


def _without(recording: Recording, order: Array, removed: Array) -> Array:
    if not len(removed):
        return order
    kept = np.ones(len(recording.rows), bool)
    kept[removed] = False
    return order[kept[order]]
