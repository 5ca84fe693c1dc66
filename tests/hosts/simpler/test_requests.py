"""What davsim makes of an orchestration's requests. simpler is in no package, so these stand for its side."""

import ctypes
import sys
from pathlib import Path

import numpy as np
import pytest

from davsim.base.errors import ArgumentError, FileError
from davsim.hosts.simpler.checkout import CheckoutFinder
from davsim.hosts.simpler.requests import Requests
from davsim.hosts.simpler.scene import Scene, pto_headers
from davsim.hosts.simpler.task_interface import scalar_to_uint64
from support.tasks import leaf, new_graph, tensor


class Orchestration:
    """Its one kernel stores a float at the address that stands for the task's arguments."""

    def __init__(self):
        self.graph, self.count = new_graph(drains=False), 0
        self.x, self.values = tensor(self.graph, "x", np.zeros(64))
        scene = Scene("scene", Path("orchestration.cpp"), Path(), "entry", "", {0: leaf("mark")})
        self.handlers = Requests(self.graph, scene).handlers

    def ask(self, name, line, *fields):
        return self.handlers[name]("orchestration.cpp", str(line), *map(str, fields))

    def submit(self, line, after="", role="task", kernels="-1 0 -1", blocks=1):
        """The arguments of a block's three slots take 192 bytes, and so a vector kernel's are 64 bytes in."""
        self.ask("submit", line, self.count, role, kernels, blocks, after, "", self.x, 64)
        self.count += 1

    def findings(self):
        return [(found.kind, found.message) for found in self.graph.result().findings]


@pytest.mark.parametrize("awaited", ["0", ""])
def test_the_orchestration_reads_what_a_task_writes(awaited):
    scene = Orchestration()
    scene.submit(10)
    scene.ask("access", 11, scene.x + 64, 4, 0, awaited)
    scene.submit(12)
    race = ("race", "the orchestration reads x[0x0040:0x0044] while task 0 (mark) may still be writing it")
    assert scene.findings()[:1] == ([] if awaited else [race])


@pytest.mark.parametrize("awaited", ["0", ""])
def test_a_predicate_is_read_even_if_its_task_is_skipped(awaited):
    scene = Orchestration()
    scene.submit(10)
    scene.ask("predicate", 11, scene.x + 64, 4)
    scene.submit(11, awaited, role="skipped")
    assert [kind for kind, _ in scene.findings()] == ([] if awaited else ["race"])


def test_each_slot_of_a_task_has_its_own_arguments():
    scene = Orchestration()
    scene.submit(10, kernels="-1 0 0")
    assert np.flatnonzero(scene.values).tolist() == [16, 32] and scene.findings() == []


def test_faults_of_the_orchestration_itself():
    scene = Orchestration()
    fresh = scene.handlers["output"]("3", "1", "1024", "0")
    scene.ask("access", 10, fresh + 8, 4, 0, "")
    scene.ask("released", 11, fresh)
    scene.ask("access", 12, fresh + 1024, 4, 1, "")
    assert scene.graph.has_stopped
    assert sorted(scene.findings()) == [
        ("out-of-bounds", "task3.out1 is used after its scope has ended, when simpler may reuse its memory"),
        ("out-of-bounds", "the orchestration indexes outside its tensor"),
        ("uninitialized", "the orchestration reads task3.out1 at offset 8, which holds no defined value"),
    ]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"kernels": "0 -1 -1"}, "orchestration.cpp:10: the scene has no cube kernel with the func_id 0"),
        ({"after": "5"}, r"orchestration.cpp:10: task 0 \(mark\) never becomes ready: it waits for task 5"),
    ],
)
def test_tasks_that_cannot_run(fields, message):
    with pytest.raises(ArgumentError, match=message):
        Orchestration().submit(10, **fields)


def test_the_packages_are_found_in_the_checkout_above_a_scene(tmp_path, monkeypatch):
    for file in ("simpler_setup/__init__.py", "simpler_setup/scene_test.py", "python/simpler/__init__.py"):
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).touch()
    assert CheckoutFinder().find_spec("simpler") is None
    monkeypatch.setattr(sys, "argv", [str(tmp_path / "examples/add/test_add.py")])
    assert CheckoutFinder().find_spec("simpler").origin == str(tmp_path / "python/simpler/__init__.py")


def test_missing_headers_name_the_commit_that_simpler_pins(tmp_path, monkeypatch):
    monkeypatch.delenv("PTO_ISA_ROOT", raising=False)
    (tmp_path / "pto_isa.pin").write_text("0123456789abcdef\n")
    with pytest.raises(FileError, match=r"set PTO_ISA_ROOT .* pins commit 01234567$"):
        pto_headers(tmp_path).include_folder()


def test_scalars_travel_as_their_bits():
    given = (1.5, ctypes.c_double(1.5), ctypes.c_int32(-1), 7)
    assert list(map(scalar_to_uint64, given)) == [0x3FC00000, 0x3FF8 << 48, (1 << 64) - 1, 7]
