"""The checker against a brute-force oracle, on random programs."""

import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from davsim.isa.model.footprints import common_bytes
from davsim.isa.model.records import Kind
from davsim.sim.check import find_races
from davsim.sim.check.order.clocks import ordered
from davsim.sim.check.schedules import adversarial_order
from support.random_programs import byte_set, conflicting_pairs, happens_before, random_recording

recordings = st.builds(
    random_recording, st.integers(0, 1 << 30), st.integers(1, 3), st.integers(2, 9), st.sampled_from((0.2, 0.7, 1))
)


def work_rows(recording):
    return [row for row in recording.order.tolist() if recording.rows["kind"][row] == Kind.WORK]


@settings(max_examples=60)
@given(recordings)
def test_happens_before_is_the_oracles(recording):
    done, pairs = happens_before(recording), list(itertools.permutations(work_rows(recording), 2))
    found = ordered(find_races(recording).clocks, *np.array(pairs, int).reshape(-1, 2).T)
    assert found.tolist() == [first in done[second] for first, second in pairs]


@settings(max_examples=150)
@given(recordings)
def test_every_race_found_is_real_and_they_account_for_all_the_rest(recording):
    done, rows = happens_before(recording), recording.rows
    racing = {(first, second) for first, second in conflicting_pairs(recording) if first not in done[second]}
    found = set(find_races(recording).conflicts[["first", "second"]].tolist())
    assert found <= racing
    assert bool(found) == bool(racing)

    # Make each second row wait for its first, as a flag would: then nothing may be left.
    for second in recording.order.tolist():
        for first in [first for first, other in found if other == second]:
            done[second] |= {
                row for row in done if row <= first and rows[row][["core", "pipe"]] == rows[first][["core", "pipe"]]
            }
        done[second] = done[second].union(*(done[first] for first in done[second]))
    assert [(first, second) for first, second in racing if first not in done[second]] == []


@given(recordings, st.integers(0, 99))
def test_hostile_orders_are_legal(recording, seed):
    done, order = happens_before(recording), adversarial_order(recording, seed).tolist()
    assert sorted(order) == sorted(recording.order.tolist())
    work = [row for row in order if recording.rows["kind"][row] == Kind.WORK]
    assert not any(later in done[earlier] for earlier, later in itertools.combinations(work, 2))


@given(recordings, st.randoms(use_true_random=False))
def test_leaving_rows_out_is_like_never_having_had_them(recording, rng):
    rows = recording.rows
    chosen = [
        row
        for row in range(len(rows))
        if rows["kind"][row] in (Kind.BARRIER, Kind.FENCE, Kind.WAIT) and rng.random() < 0.5
    ]
    found = find_races(recording, without=chosen).conflicts
    rows["kind"][chosen] = Kind.NOTE
    assert found.tolist() == find_races(recording).conflicts.tolist()


@given(recordings)
def test_common_bytes(recording):
    for first, second in itertools.combinations(recording.accesses[:8], 2):
        shared = byte_set(first) & byte_set(second) if first["space"] == second["space"] else None
        assert common_bytes(first, second) == ((min(shared), max(shared) + 1) if shared else None)
