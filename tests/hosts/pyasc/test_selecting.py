import importlib.metadata

import pytest

import davsim


def test_bad_arguments():
    with pytest.raises(davsim.ArgumentError, match=r"no option 'timming'.*timing"):
        davsim.use_pyasc(timming=False)
    with pytest.raises(davsim.Error, match="910Z"):
        davsim.use_pyasc("910Z")


def test_a_missing_or_unknown_pyasc_says_what_to_install(monkeypatch):
    version = importlib.metadata.version
    monkeypatch.setattr(importlib.metadata, "version", lambda name: version("no-such-distribution"))
    with pytest.raises(davsim.Error, match=r"not installed.*davsim\[pyasc\]"):
        davsim.use_pyasc()
    monkeypatch.setattr(importlib.metadata, "version", lambda name: "2.0.0")
    with pytest.raises(davsim.Error, match=r"not 2\.0\.0"):
        davsim.use_pyasc()
