import functools
from pathlib import Path

import pytest

import davsim


@pytest.fixture(scope="session")
def run():
    """Times one of the kernels in kernels.cpp."""

    @functools.cache
    def compiled(entry, chip):
        cube = entry in ("mads", "windows")
        options = {"defines": {"CUBE": 1} if cube else {}, "core": "cube" if cube else "vector"}
        return davsim.compile(Path(__file__).parent / "kernels.cpp", chip, entry=entry, **options)

    def run(entry, *arguments, chip="910B3", **options):
        return compiled(entry, chip).run(*arguments, values=False, check=False, **options)

    return run
