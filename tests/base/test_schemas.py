import pytest
from pydantic import BaseModel

from davsim.base.errors import ArgumentError
from davsim.base.schemas import WholeNumber, typed


class Tile(BaseModel, extra="forbid"):
    rows: WholeNumber
    reason: str = ""


def test_a_whole_number_may_be_spelt_as_a_float():
    rows = typed(list[Tile], [{"rows": 12.0}])[0].rows
    assert (rows, type(rows)) == (12, int)


@pytest.mark.parametrize(
    ("tile", "message"),
    [
        ({"rows": "12.000"}, "a.rows: it must be a whole number, not '12.000'"),
        ({"rows": True}, "a.rows: it must be a whole number, not True"),
        ({"rows": 1.5}, "a.rows: it must be a whole number, not 1.5"),
        ({"rows": -1}, "a.rows: it must be greater than or equal to 0; found -1"),
        ({}, "a.rows: it is missing"),
        ({"rws": 1}, "unknown key 'rws'; did you mean 'rows'?"),
        ({"rows": 1, "reson": ""}, "unknown key 'reson'; did you mean 'reason'?"),
    ],
)
def test_a_bad_value_is_named(tile, message):
    with pytest.raises(ArgumentError) as caught:
        typed(dict[str, Tile], {"a": tile})
    assert str(caught.value) == message
