import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from davsim._cli import main
from support.stages import NoSkipping, OnlyOnce

# Seeded, so that a failure repeats. No deadline, since the first example pays for compilation.
settings.register_profile(
    "davsim", derandomize=True, deadline=None, max_examples=30, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("davsim")


def pytest_configure(config):
    if passed := os.environ.get("DAVSIM_TEST_PASSED"):
        config.pluginmanager.register(OnlyOnce(Path(passed)))
    if os.environ.get("DAVSIM_TEST_EVERYTHING"):
        config.pluginmanager.register(NoSkipping())


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capfd):
    """Runs a command line in this process. A string is split at spaces."""

    def run(line, *more):
        status = main([*line.split(), *map(str, more)])
        finished = Finished(status, *capfd.readouterr())
        assert "internal error" not in finished.out + finished.err, finished.out + finished.err
        return finished

    return run
