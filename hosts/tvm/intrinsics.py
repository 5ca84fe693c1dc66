# mypy: ignore-errors
"""Tensor intrinsics for the cube, in TVMScript. Their bodies are plain loops over its memories."""

from tvm import s_tir
from tvm.script import tirx as T


def register_matmul(
    name: str, sizes: tuple[int, int, int], dtypes: tuple[str, str], scopes: tuple[str, str, str], transposed_b: bool
) -> None:
    """`sizes` are m, n and k. `dtypes` are those of the factors and the sum, and `scopes` those of A, B and C."""
    (m, n, k), (dtype, total), (a_scope, b_scope, c_scope) = sizes, dtypes, scopes
    b_rows, b_columns = (n, k) if transposed_b else (k, n)
    loads_factors, stores_sum = a_scope != "local.L0A", c_scope != "local.L0C"

    def term(a, b, i, j, step):
        return a[i, step].astype(total) * (b[j, step] if transposed_b else b[step, j]).astype(total)

    @T.inline
    def multiply(c, a, b):
        for i, j, step in T.grid(m, n, k):
            c[i, j] = c[i, j] + term(a, b, i, j, step)

    @T.inline
    def accumulate(c, a, b):
        if stores_sum:
            sums = T.alloc_buffer((m, n), total, scope="local.L0C")
            for i, j in T.grid(m, n):
                sums[i, j] = T.cast(0, total)
            multiply(sums, a, b)
            for i, j in T.grid(m, n):
                c[i, j] = c[i, j] + sums[i, j]
        else:
            multiply(c, a, b)

    @T.prim_func(s_tir=True)
    def meaning(a_data: T.handle, b_data: T.handle, c_data: T.handle):
        a = T.match_buffer(a_data, (m, k), dtype, scope=a_scope, offset_factor=1)
        b = T.match_buffer(b_data, (b_rows, b_columns), dtype, scope=b_scope, offset_factor=1)
        c = T.match_buffer(c_data, (m, n), total, scope=c_scope, offset_factor=1)
        with T.sblock("root"):
            T.reads(c[0:m, 0:n], a[0:m, 0:k], b[0:b_rows, 0:b_columns])
            T.writes(c[0:m, 0:n])
            for i, j, step in T.grid(m, n, k):
                with T.sblock("update"):
                    vi, vj, vk = T.axis.remap("SSR", [i, j, step])
                    c[vi, vj] = c[vi, vj] + term(a, b, vi, vj, vk)

    @T.prim_func(s_tir=True)
    def on_cube(a_data: T.handle, b_data: T.handle, c_data: T.handle):
        a = T.match_buffer(a_data, (m, k), dtype, scope=a_scope, offset_factor=1)
        b = T.match_buffer(b_data, (b_rows, b_columns), dtype, scope=b_scope, offset_factor=1)
        c = T.match_buffer(c_data, (m, n), total, scope=c_scope, offset_factor=1)
        with T.sblock("root"):
            T.reads(c[0:m, 0:n], a[0:m, 0:k], b[0:b_rows, 0:b_columns])
            T.writes(c[0:m, 0:n])
            if loads_factors:
                left = T.alloc_buffer((m, k), dtype, scope="local.L0A")
                right = T.alloc_buffer((b_rows, b_columns), dtype, scope="local.L0B")
                for i, j in T.grid(m, k):
                    left[i, j] = a[i, j]
                for i, j in T.grid(b_rows, b_columns):
                    right[i, j] = b[i, j]
                accumulate(c, left, right)
            else:
                accumulate(c, a, b)

    s_tir.TensorIntrin.register(name, meaning, on_cube, override=True)
