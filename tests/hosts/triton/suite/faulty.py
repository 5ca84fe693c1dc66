"""Each test fails with the text of its docstring, and names the lines that are marked."""

import torch
import torch_npu  # noqa: F401
import triton
import triton.language as tl


def test_missing_mask():
    r"""error\[out-of-bounds\].* reads x.*112 B past the end of x"""

    @triton.jit
    def double(y, x, n):
        lanes = tl.arange(0, 128)
        values = tl.load(  # !
            x + lanes,
        )
        tl.store(y + lanes, 2 * values, mask=lanes < n)

    double[(1,)](torch.zeros(100).npu(), torch.ones(100).npu(), 100)  # !


def test_loads_that_the_optimiser_merges():
    r"""error\[out-of-bounds\]: scalar code reads x"""

    @triton.jit
    def pick(y, x, z, index):
        if index > 4:  # noqa: SIM108  # !
            value = tl.load(x + index)
        else:
            value = tl.load(z + index)
        tl.store(y, value)

    pick[(1,)](torch.zeros(1).npu(), torch.ones(4).npu(), torch.ones(4).npu(), 40)


def test_unfilled_lanes_reach_an_output():
    r"""error\[uninitialized\].*memory that was never written"""

    @triton.jit
    def total(y, x, n):
        lanes = tl.arange(0, 128)
        values = tl.load(x + lanes, mask=lanes < n, care_padding=False)
        tl.store(y, tl.sum(values, axis=0))  # !

    y = torch.zeros(1).npu()
    total[(1,)](y, torch.ones(100).npu(), 100)
    assert y.item() == 100  # !


def test_ub_overflow():
    r"""MLIRCompilationError.*ub overflow, requires \d+ bits while 1572864 bits available"""

    @triton.jit
    def copy(y, x):
        lanes = tl.arange(0, 65536)
        tl.store(y + lanes, tl.load(x + lanes) + 1)

    copy[(1,)](torch.zeros(65536).npu(), torch.ones(65536).npu())  # !


def test_programs_store_to_one_place():
    r"""error\[race\]: vector core 1 writes y"""

    @triton.jit
    def copy(y, x):
        lanes = tl.arange(0, 64)
        tl.store(y + lanes, tl.load(x + 64 * tl.program_id(0) + lanes))  # !

    copy[(2,)](torch.zeros(64).npu(), torch.arange(128.0).npu())


def test_assertion():
    r"""error\[crash\]: assertion failed: not positive"""

    @triton.jit(debug=True)
    def check(x):
        tl.device_assert(tl.load(x + tl.arange(0, 32)) > 0, "not positive")  # !

    check[(1,)](torch.arange(32.0).npu(), debug=True)


def test_assembly():
    r"""operation llvm.inline_asm is not modelled"""

    @triton.jit
    def add(y, x):
        value = tl.load(x + tl.arange(0, 8))
        twice = tl.inline_asm_elementwise("ADD.s64 $0, $1, $2", "=l,l,l", [value, value], tl.int64, True, 1)  # !
        tl.store(y + tl.arange(0, 8), twice)

    add[(1,)](torch.arange(8).npu(), torch.arange(8).npu())


def test_tensor_on_the_cpu():
    r"""error\[out-of-bounds\].*which is in no array"""

    @triton.jit
    def copy(y, x):
        tl.store(y, tl.load(x))

    copy[(1,)](torch.zeros(1).npu(), torch.ones(1))
