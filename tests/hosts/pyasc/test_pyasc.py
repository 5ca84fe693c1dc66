"""pyasc needs numpy below 2, so these run in an environment of their own, and skip elsewhere."""

import runpy

import numpy as np
import pytest

import davsim
from support import EXAMPLES, suites

asc = pytest.importorskip("asc")
RNG = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def pyasc_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PYASC_CACHE_DIR", str(tmp_path / "cache"))
    yield
    assert not (tmp_path / "cache").exists(), "a real device would take what is there for its binaries"


def example(name):
    return runpy.run_path(str(EXAMPLES / "pyasc" / f"{name}.py"))


def test_add():
    launches, add = davsim.use_pyasc("910B3"), example("add")["add"]
    for cores, tiles in ((8, 4), (3, 1)):
        x, y = RNG.standard_normal((2, cores * tiles * 1024), np.float32)
        z = davsim.output(x.shape, x.dtype)
        add[cores](x, y, z, tiles)
        np.testing.assert_array_equal(z, x + y)
    assert [result.findings for result in launches] == [[], []]
    assert launches[0].cycles > launches[1].cycles > 0


def test_matmul_with_the_hosts_tiler():
    launches, module = davsim.use_pyasc("910B3"), example("matmul")
    a, b = (RNG.integers(-8, 9, shape).astype(np.float16) for shape in ((150, 100), (100, 300)))
    c, tiling = davsim.output((150, 300), np.float32), module["tile"](150, 300, 100, cores=4)
    module["multiply"][2](a, b, c, tiling, np.zeros(16 << 20, np.uint8))
    assert (tiling.m, tiling.n, tiling.k_a, tiling.used_core_num) == (150, 300, 100, 4)
    assert launches[0].findings == []
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32))


def test_findings_are_printed_and_kept(capsys):
    launches, x = davsim.use_pyasc("910B3", timing=False), np.ones(1024, np.float32)
    example("add")["add"][1](x, x, np.zeros(2048, np.float32), 2)
    assert not launches[0].ok and launches[0].cycles is None
    assert "error[out-of-bounds]" in capsys.readouterr().err


def test_pyascs_own_choice_of_chip_and_its_runtime():
    from asc.lib import runtime
    from asc.runtime import config, launcher

    davsim.use_pyasc()
    for chip, cubes in (("Ascend910B1", 24), ("Ascend910B4", 20)):
        config.set_platform("Model", config.Platform(chip), device_id=0)
        assert (runtime.current_platform(), launcher.Launcher.get_core_num()) == (chip, cubes)
    runtime.synchronize(runtime.current_stream())
    with pytest.raises(davsim.NotModelledError, match="Malloc"):
        runtime.malloc(64)


def test_a_program_that_does_not_name_davsim(tmp_path):
    kernel = (EXAMPLES / "pyasc" / "add.py").read_text().partition("if __name__")[0].replace("import davsim\n", "")
    launch = (
        "x, z = np.ones(TILE, np.float32), np.zeros(TILE, np.float32)\nadd[{}](x, x, z, 1)\nassert (z == 2).all()\n"
    )
    for cores, status, words in ((1, 0, "passed: 1 launch on 910B2"), (2, 1, "error[out-of-bounds]")):
        (tmp_path / "main.py").write_text(kernel + launch.format(cores))
        done = suites.davsim(tmp_path, "exec", "main.py", "--chip", "910B2")
        assert (done.returncode, words in done.stdout) == (status, True), done.stdout + done.stderr
