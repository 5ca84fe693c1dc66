from pathlib import Path

import pytest

from davsim.hosts.acl import program
from support.programs import execute

_STREAMS = Path(__file__).parent / "programs" / "streams.asc"


@pytest.fixture(scope="session")
def build_once(tmp_path_factory):
    """Linking takes longer than a run does."""
    build, built = program.build_host_program, []

    def first_build(*arguments):
        if not built:
            built.append(build(*arguments[:-1], tmp_path_factory.mktemp("streams")))
        return built[0]

    return first_build


@pytest.fixture
def run_steps(capfd, tmp_path, monkeypatch, build_once):
    """Runs programs/streams.asc."""
    monkeypatch.setattr(program, "build_host_program", build_once)
    return lambda steps, *flags: execute(capfd, tmp_path, _STREAMS, "--no-timing", *flags, "--", *steps.split())
