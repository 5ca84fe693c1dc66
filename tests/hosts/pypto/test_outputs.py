"""Telling a leaf that PyPTO has only renumbered from another one."""

from davsim.hosts.pypto.outputs import meaning_of


def leaf(number, *, is_reversed=False, operands="{a}, {b}", rows=16, scale=2):
    tile, a, b = f"Tile_{number}", f"tensor_{number + 1}", f"tensor_{number + 2}"
    tensors = [f"{tile} {a}(0, (Shape(8)));", f"{tile} {b}(512, (Shape(8)));"]
    lines = [
        f'extern "C" [aicore] void leaf_{number}(Parameters* given) {{',
        f"using {tile} = TileTensor<float, Layout<{rows}, 8>>;",
        *(reversed(tensors) if is_reversed else tensors),
        f"Scale({operands.format(a=a, b=b)}, {scale});",
    ]
    return meaning_of("\n".join(lines))


def test_numbers_in_names_and_the_order_of_declarations_mean_nothing():
    assert leaf(1) == leaf(40, is_reversed=True)


def test_operands_shapes_and_constants_do():
    assert len({leaf(1), leaf(1, operands="{b}, {a}"), leaf(1, rows=32), leaf(1, scale=3)}) == 4
