import json
from pathlib import Path

import pytest

from davsim._cli import main
from davsim.base.errors import ArgumentError, FileError
from davsim.isa.davinci.common.chip import chip_text
from davsim.isa.davinci.generation import load_chip, machine_of
from davsim.isa.targets import chip_names, load_machine, restore_machine

SAMPLE = Path(__file__).parent / "samples" / "chip_v1.toml"


@pytest.mark.parametrize("name", chip_names())
def test_every_built_in_parameter_has_a_status_and_a_known_source(name):
    chip = load_chip(name)
    for parameter in chip.timing.values():
        assert parameter.source in chip.sources
        assert parameter.status in ("measured", "specified", "derived", "guessed")
        assert parameter.source != "none" or parameter.status == "guessed"


@pytest.mark.parametrize("spelling", ["910b3", "Ascend910B3", "ascend 910B3"])
def test_names_ignore_case_and_the_prefix(spelling):
    assert load_chip(spelling).name == "910B3"


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(ArgumentError, match="did you mean '910_9392'"):
        load_chip("9109392")


def test_a_version_1_file_changes_only_what_it_gives():
    chip, base = load_chip(SAMPLE), load_chip("910B3")
    assert (chip.name, chip.clock_mhz, chip.cores) == ("lab", 1650, {"cube": 16, "vector": 32})
    assert chip.memory_bytes == base.memory_bytes | {"L2": 96 << 20}
    changes = {"memory.hbm_gb_per_s": (1200, "given", ""), "vector.vexp.latency": (30, "measured", "bench of 3 May")}
    assert chip.timing == base.timing | changes


def test_a_chip_survives_being_written_and_stored(tmp_path):
    chip = load_chip(SAMPLE)
    (tmp_path / "copy.toml").write_text(chip_text(chip, {}, {'a "b"': "c\\d\n\x7f"}))
    for copy in (load_chip(tmp_path / "copy.toml"), restore_machine("davinci", machine_of(chip).describe()).chip):
        assert (copy.name, copy.cores, copy.memory_bytes) == (chip.name, chip.cores, chip.memory_bytes)
        assert copy.timing == chip.timing


def test_a_chip_stored_with_other_parameters_is_restored():
    settings = json.loads(load_machine("910B3").describe())
    settings["timing"]["cube.renamed"] = settings["timing"].pop("cube.latency")
    assert (
        restore_machine("davinci", json.dumps(settings)).chip.timing["cube.latency"]
        == load_chip("910B3").timing["cube.latency"]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2", "chip format 2"),
        ("version = true", "chip format True"),
        ("clock = 5", "did you mean 'clock_mhz'"),
        ("clock_mhz = 1.8e9", "clock_mhz must be a number"),
        ("name = 3", "name must be"),
        ("cores.cube = 7", "twice cores.cube"),
        ("memory_kib.UB = 196608", "is in KiB"),
        ("calibration = 'good'", "unknown calibration"),
        ("timing = 3", "must be a table"),
        ("timing.memory.hbm_gbps = 3", "did you mean 'memory.hbm_gb_per_s'"),
        ("timing.vector.vexpp.latency = 3", "unknown timing parameter"),
        ("timing.path.gm_to_l9.latency = 3", "unknown timing parameter"),
        ("timing.memory.hbm_gb_per_s = 0", "must be a number from"),
        ("timing.cube.latency = nan", "must be a number from"),
        ("timing.cube.latency = '21'", "must be a number from"),
        ("timing.sync.queue_depth = 1.5", "whole number"),
        ("timing.cube.latency = { value = 1, state = 'x' }", "did you mean 'status'"),
        ("timing.cube.latency = 1\ntiming.'cube.latency' = 2", "given twice"),
        ("[", "not valid TOML"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(f"base = '910B3'\n{text}\n")
    with pytest.raises(FileError, match=f"bad.toml.*{message}"):
        load_chip(tmp_path / "bad.toml")


@pytest.mark.parametrize(
    ("base", "message"), [("a.toml", "its own base"), ("911", "unknown chip"), ("b.toml", "b.toml")]
)
def test_a_bad_base_is_refused(tmp_path, base, message):
    (tmp_path / "a.toml").write_text(f"base = '{base}'")
    with pytest.raises(FileError, match=message):
        load_chip(tmp_path / "a.toml")


def test_the_command_lists_chips_with_their_calibration(tmp_path, capsys):
    assert main(["chips", "--json", str(tmp_path / "chips.json")]) == 0
    listed = {chip["name"]: chip["calibration"] for chip in json.loads((tmp_path / "chips.json").read_text())["chips"]}
    assert [listed[name] for name in ("910A", "910B2", "910B3")] == ["none", "family", "measured"]
    assert "20 cube + 40 vector" in capsys.readouterr().out
    assert main(["chips", str(SAMPLE)]) == 0
    assert "bench of 3 May" in capsys.readouterr().out
