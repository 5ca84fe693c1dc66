"""A target that another package installs goes through compiling, running, checking, timing and traces."""

from pathlib import Path

import numpy as np
import pytest

import davsim
from davsim._cli import main

TOY = Path(__file__).parents[1] / "support" / "toy"
WORDS = 256


@pytest.fixture
def installed(monkeypatch):
    monkeypatch.syspath_prepend(TOY)


def run(entry, chip="toy2"):
    x, z = np.arange(2 * WORDS, dtype=np.float32), np.zeros(2 * WORDS, np.float32)
    result = davsim.compile(TOY / "kernels.cpp", chip, entry=entry).run(x, z, block_dim=2)
    return result, x, z


def test_a_kernel_runs_and_is_timed(installed):
    result, x, z = run("right")
    np.testing.assert_array_equal(z, 2 * x)
    assert not result.findings
    assert result.cycles == 3 * WORDS // 4


def test_a_chip_file_may_start_from_its_chip(installed, tmp_path):
    (tmp_path / "small.toml").write_text('base = "Toy2"\ntiles = 1\nwords_per_cycle = 2\n')
    assert run("right", tmp_path / "small.toml")[0].cycles == 2 * 3 * WORDS // 2


def test_a_race_is_found_in_the_run_and_in_its_trace(installed, tmp_path, capsys):
    result, _, _ = run("racy")
    assert [finding.kind for finding in result.findings] == ["race"]
    assert "adder reads in[0:256]" in str(result.findings[0])
    result.trace.save(tmp_path / "toy.h5")
    assert main(["check", str(tmp_path / "toy.h5")]) == 1
    assert "adder reads in[0:256]" in capsys.readouterr().out
    assert main(["report", str(tmp_path / "toy.h5")]) == 0
    assert f"{result.cycles} cycles" in capsys.readouterr().out


def test_pointers_are_refused_unless_the_target_has_forms_for_them(installed):
    with pytest.raises(davsim.NotModelledError, match="scalar load or store through a pointer"):
        run("scalar")


def test_its_chips_are_listed(installed, capsys):
    assert main(["chips"]) == 0
    assert "Toy2 (toy)" in capsys.readouterr().out


def test_without_its_package_its_chips_and_traces_are_clear_errors(monkeypatch, tmp_path, capsys):
    with monkeypatch.context() as patch:
        patch.syspath_prepend(TOY)
        run("right")[0].trace.save(tmp_path / "toy.h5")
    with pytest.raises(davsim.Error, match="unknown chip 'toy2'"):
        run("right")
    assert main(["check", str(tmp_path / "toy.h5")]) == 2
    assert "unknown kind of machine 'toy'; install the package" in capsys.readouterr().err


def test_a_broken_entry_point_is_named_and_spares_the_built_in_chips(monkeypatch, tmp_path):
    from davsim.isa.targets import load_machine

    (tmp_path / "gone-1.0.dist-info").mkdir()
    (tmp_path / "gone-1.0.dist-info" / "entry_points.txt").write_text(
        "[davsim.targets]\ngone = no_such_module:TARGET\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert load_machine("910B3").name == "910B3"
    with pytest.raises(davsim.Error, match="gone = no_such_module:TARGET"):
        load_machine("other")
