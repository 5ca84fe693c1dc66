import pytest

import davsim
from davsim.frontend.source.unit import Source
from davsim.hosts.cxx.objects import compile_for_host

HEADERS = ['#include "tiling/matmul/matmul_tiling.h"', '#include "kernel_operator.h"']
PROGRAM = """
enum Printed { DT_UNDEFINED = -1 };
static_assert(int(matmul_tiling::DataType::DT_FLOAT16) == ge::DT_FLOAT16 && DT_BF16 == 27);
__global__ __aicore__ void kernel() {}
"""


@pytest.mark.parametrize("order", [1, -1])
def test_type_names_survive_the_kernels_macros_in_either_order(order, tmp_path):
    (tmp_path / "both.asc").write_text("\n".join(HEADERS[::order]) + PROGRAM)
    assert [kernel.name for kernel in compile_for_host(Source(tmp_path / "both.asc")).kernels] == ["kernel"]
    assert davsim.compile(tmp_path / "both.asc").name == "kernel"
