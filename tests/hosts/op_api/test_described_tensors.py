"""Layouts, types and the places of arguments, against their definitions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from davsim.hosts.acl.operators.layouts import layout_of
from davsim.hosts.op_api.entries import WHOLE_COUNT, kind_of, places
from davsim.hosts.op_api.views import ND, View
from davsim.hosts.projects.definition import FORMATS, TYPES


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 4), st.integers(0, 13)), max_size=3))
def test_a_view_knows_where_its_elements_are(axes):
    shape, strides = tuple(size for size, _ in axes), tuple(stride for _, stride in axes)
    view = View.created(shape, TYPES["INT16"], strides, 0, ND, (), 0)
    offsets = [int(np.dot(index, strides)) for index in np.ndindex(shape)]
    assert view.extent_bytes == 2 * (max(offsets) + 1)
    assert view.is_contiguous == (offsets == list(range(len(offsets))))
    assert view.has_no_gaps == (sorted(offsets) == list(range(len(offsets))))


@pytest.mark.parametrize(
    ("plain", "stored", "shape", "place"),
    [
        ("ND", "FRACTAL_NZ", (2, 17, 9), lambda b, m, n: (b, n // 8, m // 16, m % 16, n % 8)),
        ("NCHW", "NC1HWC0", (2, 9, 3, 2), lambda n, c, h, w: (n, c // 8, h, w, c % 8)),
        ("NHWC", "NC1HWC0", (2, 3, 2, 9), lambda n, h, w, c: (n, c // 8, h, w, c % 8)),
        ("NCDHW", "NDC1HWC0", (2, 9, 3, 1, 2), lambda n, c, d, h, w: (n, d, c // 8, h, w, c % 8)),
    ],
)
def test_layouts(plain, stored, shape, place):
    layout, array = layout_of(shape, FORMATS[plain], FORMATS[stored], 8), np.arange(np.prod(shape)).reshape(shape) + 1
    expected = np.zeros(layout.stored_shape, int)
    expected[place(*np.indices(shape))] = array
    np.testing.assert_array_equal(layout.stored(array), expected)
    np.testing.assert_array_equal(layout.plain(expected), array)


def test_a_ninth_real_number_goes_on_the_stack():
    kinds = list(map(kind_of, [*["const aclTensor *x"] * 8, *["double d"] * 9, "bool b"]))
    assert places(kinds) == [*range(8), *range(WHOLE_COUNT, WHOLE_COUNT + 8), 8, 9, 10, 11]
