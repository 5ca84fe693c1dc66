"""Many Ascend C snippets in one kernel, so that they share a compilation."""

import tempfile
from functools import cached_property
from pathlib import Path

import numpy as np

import davsim

BUFFER_BYTES = 32768
_folder = tempfile.TemporaryDirectory(prefix="ascendc-")


class Snippets:
    """`frame` is a kernel whose first parameter is `int which`, with `CASES` where the snippets go."""

    def __init__(self, name, frame, **options):
        self.name, self.frame, self.options, self.codes = name, frame, options, []

    def add(self, code):
        """Returns the snippet's number. Call it while the test module is imported."""
        self.codes.append(code)
        return len(self.codes) - 1

    @cached_property
    def path(self):
        cases = "".join(f"if (which == {number}) {{\n{code}\n}}\n" for number, code in enumerate(self.codes))
        path = Path(_folder.name, f"{self.name}.cpp")
        path.write_text('#include "kernel_operator.h"\nusing namespace AscendC;\n' + self.frame.replace("CASES", cases))
        return path

    @cached_property
    def kernel(self):
        return davsim.compile(self.path, **self.options)


_VECTOR_FRAME = f"""
#define TENSORS(D, S) auto dst = out.Get<D>(); auto a = first.Get<S>(), b = second.Get<S>(), work = spare.Get<S>()
extern "C" __global__ __aicore__ void vector(int which, GM_ADDR x, GM_ADDR y, GM_ADDR z, int n) {{
    TPipe pipe;
    TBuf<> out, first, second, spare;
    for (auto* buffer : {{&out, &first, &second, &spare}}) pipe.InitBuffer(*buffer, {BUFFER_BYTES});
    GlobalTensor<uint8_t> xGm, yGm, zGm;
    xGm.SetGlobalBuffer(x), yGm.SetGlobalBuffer(y), zGm.SetGlobalBuffer(z);
    DataCopy(first.Get<uint8_t>(), xGm, {BUFFER_BYTES});
    DataCopy(second.Get<uint8_t>(), yGm, {BUFFER_BYTES});
    DataCopy(out.Get<uint8_t>(), zGm, {BUFFER_BYTES});
    PipeBarrier<PIPE_ALL>();
    CASES
    PipeBarrier<PIPE_ALL>();
    DataCopy(zGm, out.Get<uint8_t>(), {BUFFER_BYTES});
}}
"""


def padded(values):
    data = np.zeros(BUFFER_BYTES, np.uint8)
    raw = np.ascontiguousarray(values).ravel().view(np.uint8)
    data[: raw.size] = raw
    return data


class VectorSnippets(Snippets):
    """Each sees the tensors `dst`, `a`, `b` and `work`, and a count `n`. None may lean on automatic synchronisation."""

    def __init__(self, name):
        super().__init__(name, _VECTOR_FRAME, auto_sync=False)

    def add(self, code, source="float", target=None):
        return super().add(f"TENSORS({target or source}, {source}); {code};")

    def run(self, which, dtype, a=(), b=(), dst=(), n=0):
        """All of `dst` afterwards. What was not given starts as zeros."""
        z = padded(dst)
        result = self.kernel.run(which, padded(a), padded(b), z, n, timing=False)
        assert not result.findings, "\n".join(map(str, result.findings))
        return z.view(dtype)
