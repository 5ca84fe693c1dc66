"""A 4 x 32 by 32 x 16 int8 product on VTA, shifted right by 2. Run it with Python."""

import numpy as np

import davsim

# DRAM addresses in instructions count elements: 4 B for micro-ops, 16 B for INP and OUT, 256 B for WGT.
STREAM = """
LOAD mem=UOP dram=1024 y_size=1 x_size=1
GEMM reset uop_end=1 outer=4 inner=1 dst_outer=1
LOAD mem=INP dram=512 y_size=1 x_size=8
LOAD mem=WGT dram=48 y_size=1 x_size=2 push_next
GEMM uop_end=1 outer=4 inner=2 dst_outer=1 src_outer=2 src_inner=1 wgt_inner=1 pop_prev
ALU op=SHR use_imm imm=2 uop_end=1 outer=4 inner=1 dst_outer=1 push_next
STORE dram=1024 y_size=1 x_size=4 pop_prev push_prev
FINISH pop_next
"""

rng = np.random.default_rng(0)
x, w = rng.integers(-4, 5, (4, 32), np.int8), rng.integers(-4, 5, (2, 16, 16), np.int8)
y = np.zeros((4, 16), np.int8)
result = davsim.run_vta(davsim.assemble_vta(STREAM), {0x1000: np.zeros(1, np.uint32), 0x2000: x, 0x3000: w, 0x4000: y})
comparison = davsim.compare(y, (x.astype(np.int32) @ np.hstack(w).T >> 2).astype(np.int8))
print(result, comparison, sep="\n")
raise SystemExit(not (result.ok and comparison.ok))
