"""Each option is one field, from which all the ways to give it follow."""

import inspect

import numpy as np
import pytest

import davsim
from davsim._cases.model import SETTINGS
from davsim._cli.run_options import manual_table
from davsim.sim.options import SPELLINGS, flag_of, options_from
from davsim.sim.scope import Scope, entered
from support import EXAMPLES, ROOT


@pytest.mark.parametrize("function", [davsim.Kernel.run, davsim.Operator.run, davsim.use_pyasc])
def test_keywords(function):
    assert SPELLINGS.keys() <= inspect.signature(function).parameters.keys()
    assert all(f"{name}: " in function.__doc__ for name in SPELLINGS)


@pytest.mark.parametrize("command", ["run", "op", "sweep", "exec"])
def test_flags(command, cli):
    words = cli(f"{command} --help").out.split()
    assert [flag for name in SPELLINGS for flag in flag_of(name).split("/") if flag not in words] == []


def test_keys_and_manual():
    assert SPELLINGS.keys() - SETTINGS.keys() == {"update_accepted"}
    assert manual_table() in (ROOT / "docs/cli.md").read_text(), manual_table()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"timeing": False}, "no option 'timeing' here; did you mean 'timing'"),
        ({"l2": "hot"}, "unknown l2 'hot'"),
        ({"l2": True}, "unknown l2 True"),
        ({"timing": "simpi"}, "did you mean 'simpy'"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"limits": {}}, "must be a davsim.Limits"),
        ({"values": False, "precision": True}, "needs values"),
        ({"values": False, "schedule": "timed"}, "cannot go with values off"),
    ],
)
def test_mistakes(options, message):
    x = np.zeros(8, np.float32)
    with pytest.raises(davsim.ArgumentError, match=message):
        davsim.compile(EXAMPLES / "add/add.cpp").run(x, x, x, 8, **options)


def test_a_scope_gives_defaults_only_inside_its_block():
    with entered(Scope({"l2": "warm", "seed": 3})):
        options = options_from({"seed": 5, "l2": None})
        assert (options.l2, options.seed) == ("warm", 5)
        assert options_from({}, without=["l2"]).l2 == "cold"
    assert options_from({}).l2 == "cold"
