"""c = a @ b with pyasc's Matmul and its host tiler. Run it with `python examples/pyasc/matmul.py`."""

import asc
import numpy as np
from asc.lib import host

import davsim


@asc.jit
def multiply(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    c: asc.GlobalAddress,
    tiling: asc.adv.TCubeTiling,
    workspace: asc.GlobalAddress,
):
    """Each vector core has its cube core work out one share of C."""
    pipe = asc.TPipe()
    product = asc.adv.Matmul(
        a=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, a.dtype),
        b=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, b.dtype),
        c=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, c.dtype),
    )
    asc.adv.register_matmul(pipe, workspace, product, tiling)
    if asc.get_block_idx() < tiling.used_core_num:
        across = tiling.n.ceildiv(tiling.single_core_n)
        row = asc.get_block_idx() // across * tiling.single_core_m
        column = asc.get_block_idx() % across * tiling.single_core_n
        rows, columns = tiling.m - row, tiling.n - column
        if rows > tiling.single_core_m:
            rows = tiling.single_core_m
        if columns > tiling.single_core_n:
            columns = tiling.single_core_n
        left, right, out = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
        left.set_global_buffer(a + row * tiling.k_a)
        right.set_global_buffer(b + column)
        out.set_global_buffer(c + (row * tiling.n + column))
        product.set_tensor_a(left)
        product.set_tensor_b(right)
        product.set_tail(rows, columns)
        product.iterate_all(out)
        product.end()


def tile(m, n, k, cores):
    tiler = host.MultiCoreMatmulTiling(host.get_ascendc_platform())
    tiler.set_a_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, False)
    tiler.set_b_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, False)
    tiler.set_c_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    tiler.set_dim(cores)
    tiler.set_org_shape(m, n, k)
    tiler.set_shape(m, n, k)
    tiling = asc.adv.TCubeTiling()
    if tiler.get_tiling(tiling) == -1:
        raise ValueError("no tiling")
    return tiling


if __name__ == "__main__":
    launches = davsim.use_pyasc("910B3")
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-8, 9, shape).astype(np.float16) for shape in ((300, 200), (200, 500)))
    c = davsim.output((300, 500), np.float32)
    multiply[4](a, b, c, tile(300, 500, 200, cores=8), davsim.workspace(16 << 20))
    assert launches[-1].ok and davsim.compare(c, a.astype(np.float32) @ b.astype(np.float32)).ok
    print(f"{launches[-1].cycles:,} cycles")
