"""z = x + y in pyasc. Run it with `python examples/pyasc/add.py`."""

import asc
import numpy as np

import davsim

TILE = 1024


@asc.jit
def add(x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, tiles: int):
    """Each core adds `tiles` tiles."""
    start = asc.get_block_idx() * tiles * TILE
    left, right, out = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    left.set_global_buffer(x + start)
    right.set_global_buffer(y + start)
    out.set_global_buffer(z + start)
    pipe = asc.TPipe()
    inputs, sums = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(inputs, 2, 2 * TILE * x.dtype.sizeof())
    pipe.init_buffer(sums, 2, TILE * x.dtype.sizeof())
    for tile in range(tiles):
        pair = inputs.alloc_tensor(x.dtype)
        asc.data_copy(pair, left[tile * TILE :], TILE)
        asc.data_copy(pair[TILE:], right[tile * TILE :], TILE)
        inputs.enque(pair)
        ready, total = inputs.deque(x.dtype), sums.alloc_tensor(x.dtype)
        asc.add(total, ready, ready[TILE:], TILE)
        sums.enque(total)
        inputs.free_tensor(ready)
        done = sums.deque(x.dtype)
        asc.data_copy(out[tile * TILE :], done, TILE)
        sums.free_tensor(done)


if __name__ == "__main__":
    launches = davsim.use_pyasc("910B3")
    x, y = np.random.default_rng(0).standard_normal((2, 8 * 4 * TILE), np.float32)
    z = davsim.output(x.shape, x.dtype)
    add[8](x, y, z, 4)
    assert launches[-1].ok and davsim.compare(z, x + y).ok
    print(f"{launches[-1].cycles:,} cycles")
