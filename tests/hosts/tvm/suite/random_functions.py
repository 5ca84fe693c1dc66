"""Random element-wise, broadcast and reducing functions, with random tilings."""

import operator
import os
import random

import pytest
from schedules import check, function, tiled
from tvm import te

UNARY = (te.abs, te.sigmoid, lambda x: te.sqrt(te.abs(x)), lambda x: x * 0.5, lambda x: 1.5 - x, lambda x: te.max(x, 0))
BINARY = (
    operator.add,
    operator.sub,
    operator.mul,
    te.min,
    lambda x, y: x / (te.abs(y) + 1),
    lambda x, y: te.if_then_else(x < y, x, y * 1.0),
)
SIDES = (1, 3, 8, 17, 40, 64, 100, 130)
TYPES = ("float32", "float32", "float32", "float16", "float16", "int32", "int8")
TILES = (None, 1, 5, 8, 16, 32, 64, 72)
COUNT = int(os.environ.get("DAVSIM_TEST_TVM_FUNCTIONS", "20"))


def expression(rng, leaves):
    """Uses each leaf at least once."""
    pool = [*leaves, *rng.choices(leaves, k=rng.randrange(2))]
    while len(pool) > 1 or rng.random() < 0.4:
        rng.shuffle(pool)
        is_binary = len(pool) > 1 and rng.random() < 0.7
        pool.append(rng.choice(BINARY)(pool.pop(), pool.pop()) if is_binary else rng.choice(UNARY)(pool.pop()))
    return pool[0]


def random_function(rng):
    """Returns it, its number of loops, whether it reduces, and the values of its dynamic sides."""
    sides = [rng.choice(SIDES[: 5 if axis == 2 else None]) for axis in reversed(range(rng.randint(1, 3)))]
    sizes = {f"n{axis}": side for axis, side in enumerate(sides) if rng.random() < 0.15}
    shape = [te.var(f"n{axis}") if f"n{axis}" in sizes else side for axis, side in enumerate(sides)]
    every = list(range(len(shape)))
    operands = [every, *([axis for axis in every if rng.random() < 0.6] or every for _ in range(rng.randrange(3)))]
    operands = [rng.sample(axes, len(axes)) if rng.random() < 0.15 else axes for axes in operands]
    inputs = [([shape[axis] for axis in axes], rng.choice(TYPES)) for axes in operands]
    reduced = rng.choice(every) if len(shape) > 1 and rng.random() < 0.5 else None

    def term(tensors, indices):
        leaves = [tensor[tuple(indices[axis] for axis in axes)] for tensor, axes in zip(tensors, operands, strict=True)]
        return expression(rng, [leaf.astype("float32") for leaf in leaves])

    def element(tensors, *indices):
        if reduced is None:
            return term(tensors, indices)
        k = te.reduce_axis((0, shape[reduced]), "k")
        return rng.choice((te.sum, te.max, te.min))(term(tensors, [*indices[:reduced], k, *indices[reduced:]]), axis=k)

    kept = [side for axis, side in enumerate(shape) if axis != reduced]
    func = function(lambda *tensors: lambda *indices: element(tensors, *indices), kept, *inputs)
    return func, len(shape), reduced is not None, sizes


@pytest.mark.parametrize("seed", range(COUNT))
def test_it_matches_the_cpu_with_no_finding(seed):
    rng = random.Random(seed)
    func, loops, reduces, sizes = random_function(rng)
    fuse = not reduces and not sizes and loops < 3 and rng.random() < 0.2
    choices = TILES[1:5] if loops == 3 else TILES[1:] if sizes else TILES
    tiles = [rng.choice(TILES[3:])] if fuse else [rng.choice(choices) for _ in range(loops)]
    schedule = tiled(func, tiles, rng.randint(1, 4), fuse=fuse, double=rng.random() < 0.4, cached=rng.random() < 0.85)
    check(func, schedule, 2e-4, **sizes)
