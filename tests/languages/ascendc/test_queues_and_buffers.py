"""Each check has a faulty snippet, whose line is marked, and a fixed twin."""

import numpy as np
import pytest

import davsim
from support.ascendc import Snippets

snippets = Snippets(
    "queues",
    """
extern "C" __global__ __aicore__ void queues(int which, GM_ADDR x, GM_ADDR z, bool faulty) {
    GlobalTensor<float> xGm, zGm;
    xGm.SetGlobalBuffer((__gm__ float*)x), zGm.SetGlobalBuffer((__gm__ float*)z);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> input;
    TQue<TPosition::VECOUT, 1> output;
    TBuf<> near, far;
    pipe.InitBuffer(near, 256);
    pipe.InitBuffer(far, 256);
    pipe.InitBuffer(input, 2, 256);
    pipe.InitBuffer(output, 1, 256);
    const auto load = [&] {
        auto tensor = input.AllocTensor<float>();
        DataCopy(tensor, xGm, 64);
        input.EnQue(tensor);
        return input.DeQue<float>();
    };
    CASES
}
""",
)
FAULT = "// fault"


def run(which, faulty, z=None):
    z = np.zeros(512, "f4") if z is None else z
    return snippets.kernel.run(which, np.ones(512, "f4"), z, faulty, timing=False)


def fault(code, kind, words, severity="error"):
    return pytest.param(snippets.add(code), kind, severity, words, id=words)


@pytest.mark.parametrize(
    ("which", "kind", "severity", "words"),
    [
        fault(
            f"auto mine = near.Get<float>();\nDuplicate(mine, 1.f, 64 + faulty); {FAULT}",
            "out-of-bounds",
            "Duplicate writes mine 4 bytes past the end of its buffer in near, which has 256 bytes, into far",
        ),
        fault(
            f"auto mine = near.Get<float>();\nDataCopy(mine[faulty ? 64 : 56], xGm, 8); {FAULT}",
            "out-of-bounds",
            "DataCopy writes mine[faulty ? 64 : 56] 32 bytes past the end",
        ),
        fault(
            f"near.Get<float>().SetValue(63 + faulty, 1.f); {FAULT}",
            "out-of-bounds",
            "SetValue writes a tensor 4 bytes",
        ),
        fault(
            f"auto t = near.Get<float>();\nDuplicate(t, 1.f, faulty ? 9 : 8, 2, 1, 7); {FAULT}",
            "out-of-bounds",
            "Duplicate writes t 4 bytes past the end",
        ),
        fault(
            f"auto t = input.AllocTensor<float>();\nDataCopy(t, xGm, faulty ? 72 : 64); {FAULT}\ninput.FreeTensor(t);",
            "out-of-bounds",
            "into the next buffer of the queue",
        ),
        fault(
            f"TBuf<> large;\npipe.InitBuffer(large, 192 * 1024 - 1280 + faulty); {FAULT}",
            "out-of-bounds",
            "the buffers in UB need 196640 bytes, and it has 196608",
        ),
        fault(
            "TBufPool<TPosition::VECCALC> pool; TBuf<> part; pipe.InitBufPool(pool, 512);\n"
            f"pool.InitBuffer(part, 512 + faulty); {FAULT}",
            "out-of-bounds",
            "InitBuffer takes 544 bytes from a pool of 512",
        ),
        fault(
            f"auto t = load(); if (faulty) input.FreeTensor(t);\nAbs(near.Get<float>(), t, 64); {FAULT}\n"
            "if (!faulty) input.FreeTensor(t);",
            "queue",
            "Abs reads t after FreeTensor gave it back to input",
            "warning",
        ),
        fault(
            "if (!faulty) output.EnQue(output.AllocTensor<float>());\n"
            f"auto t = output.DeQue<float>(); {FAULT}\noutput.FreeTensor(t);",
            "queue",
            "DeQue on output, which is empty",
        ),
        fault(
            f"auto t = load();\nif (faulty) t = input.DeQue<float>(); {FAULT}\ninput.FreeTensor(t);",
            "queue",
            "DeQue on input, which is empty: at depth 1 it gives the last tensor again, and waits for nothing",
            "warning",
        ),
        fault(
            f"input.FreeTensor(load());\nif (faulty) input.DeQue<float>(); {FAULT}",
            "queue",
            "DeQue on input, which is empty",
        ),
        fault(
            f"for (int i = 0; i < 3; i++) {{\nauto t = load(); {FAULT}\nif (!faulty) input.FreeTensor(t); }}",
            "queue",
            "AllocTensor on input, which has no free buffer: InitBuffer gave it 2",
        ),
        fault(
            "auto t = input.AllocTensor<float>(), u = input.AllocTensor<float>(); input.EnQue(t);\n"
            f"if (!faulty) input.DeQue<float>();\ninput.EnQue(u); {FAULT}\n"
            "while (input.HasTensorInQue()) input.DeQue<float>(); input.FreeTensor(t); input.FreeTensor(u);",
            "queue",
            "EnQue on input, which is full (depth 1)",
        ),
        fault(
            f"auto t = load(); input.FreeTensor(t);\nif (faulty) input.FreeTensor(t); {FAULT}",
            "queue",
            "FreeTensor on a tensor of input that is already free",
        ),
        fault(
            "TQue<TPosition::VECIN, 1> bare; if (!faulty) pipe.InitBuffer(bare, 1, 32);\n"
            f"bare.FreeTensor(bare.AllocTensor<float>()); {FAULT}",
            "queue",
            "AllocTensor on a queue that has no buffers",
        ),
        fault(
            f"auto t = load(); if (!faulty) input.FreeTensor(t);\npipe.Destroy(); {FAULT}",
            "queue",
            "a tensor of input is never freed",
            "warning",
        ),
        fault(
            f"auto t = output.AllocTensor<float>();\nDuplicate(t, 1.f, faulty ? 4096 : 64); {FAULT}\n"
            "output.FreeTensor(t);",
            "out-of-bounds",
            "into the part of UB that the API takes as scratch",
        ),
        fault(
            f"auto t = output.AllocTensor<float>();\nDuplicate(t, 1.f, 64 + faulty); {FAULT}\noutput.FreeTensor(t);",
            "out-of-bounds",
            "4 bytes past the end of its buffer in output",
            "warning",
        ),
        fault(
            "TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> both; pipe.InitBuffer(both, 1, 32);\n"
            "auto t = both.AllocTensor<float>(); both.EnQue<TPosition::GM, TPosition::VECIN>(t);\n"
            f"faulty ? both.DeQue<float>() : both.DeQue<TPosition::GM, TPosition::VECIN, float>(); {FAULT}\n"
            "both.FreeTensor(t);",
            "queue",
            "DeQue on both waits for the flag of another path",
        ),
        fault(
            "TBufPool<TPosition::VECCALC> pool; TBuf<> part; pipe.InitBufPool(pool, 512);\n"
            f"for (int i = 0; i < 4 + faulty; i++) pool.InitBuffer(part, 32); {FAULT}",
            "queue",
            "InitBuffer makes 5 buffers, and the limit is 4",
        ),
        fault(
            "TBufPool<TPosition::VECCALC> pool; TQue<TPosition::VECIN, 1> part; pipe.InitBufPool(pool, 512);\n"
            "pool.Reset(); if (!faulty) pipe.InitBufPool(pool, 512);\n"
            f"pool.InitBuffer(part, 1, 32); {FAULT}\npart.FreeTensor(part.AllocTensor<float>());",
            "overlap",
            "Reset made the pool forget its place at 1280",
        ),
        fault(
            "TQue<TPosition::VECIN, 0> fixed; pipe.InitBuffer(fixed, 1, 32);\n"
            f"SetFlag<HardEvent::V_MTE2>(!faulty); WaitFlag<HardEvent::V_MTE2>(!faulty); {FAULT}",
            "flag",
            "V->MTE2 (EVENT_ID0) is set twice",
        ),
        fault(
            "const auto first = faulty ? pipe.FetchEventID<HardEvent::V_S>() : pipe.AllocEventID<HardEvent::V_S>();\n"
            f"const auto second = pipe.FetchEventID<HardEvent::V_S>(); {FAULT}\n"
            "SetFlag<HardEvent::V_S>(first); SetFlag<HardEvent::V_S>(second);\n"
            "WaitFlag<HardEvent::V_S>(first); WaitFlag<HardEvent::V_S>(second);",
            "flag",
            "FetchEventID gave the same id twice",
        ),
        fault(
            f"if (!faulty) xGm.SetGlobalBuffer((__gm__ float*)x, 7);\nif (xGm[3].GetSize() != 7) Trap(); {FAULT}",
            "uninitialized",
            "GetSize of a GlobalTensor that was bound with no size",
        ),
        fault(
            "TBuf<> bare; if (!faulty) pipe.InitBuffer(bare, 32); auto t = bare.Get<float>();\n"
            f"Duplicate(t, 1.f, 8); {FAULT}",
            "queue",
            "Duplicate writes t, whose TBuf has no memory",
        ),
        fault(
            f"LocalTensor<float> t, spare; if (!faulty) t = near.Get<float>();\nDuplicate(t[8], 1.f, 8); {FAULT}",
            "uninitialized",
            "Duplicate writes t[8], which was declared but never assigned",
        ),
        fault(
            f"LocalTensor<float> t; if (!faulty) t.address_.dataLen = 32;\nt.SetValue(0, 1.f); {FAULT}",
            "uninitialized",
            "which was declared but never assigned",
        ),
        fault(
            f"for (int i = 0; i < 8 + faulty; i++)\npipe.AllocEventID<HardEvent::V_S>(); {FAULT}",
            "queue",
            "AllocEventID needs an event id, and all eight",
        ),
    ],
)
def test_a_fault_is_named_at_the_users_line(which, kind, severity, words):
    assert not run(which, False).findings
    result = run(which, True)
    (found,) = [found for found in result.findings if words in found.message] or [result.findings]
    assert (found.kind, found.severity) == (kind, severity)
    assert any(FAULT in place.text for place in found.locations)
    assert all(place.file == str(snippets.path) for place in found.locations)


TOO_LARGE = snippets.add("TBuf<> large; pipe.InitBuffer(large, 200000);")
ROUNDED = snippets.add("auto t = load(); PipeBarrier<PIPE_ALL>(); DataCopy(zGm, t, 12); input.FreeTensor(t);")


def test_too_many_bytes_come_with_a_table():
    (found,) = run(TOO_LARGE, True).findings
    assert [note.split()[:4] for note in found.notes[2:5]] == [
        ["input", "2", "x", "256"],
        ["output", "1", "x", "256"],
        ["large", "1", "x", "200000"],
    ]


def test_rounding_down_is_mentioned_only_where_data_is_missing():
    assert not run(ROUNDED, False).findings
    messages = [found.message for found in run(ROUNDED, False, davsim.output(12, "float32")).findings]
    assert "DataCopy handles only 8 of its 12 elements, because it rounds the count down" in messages


SHAPES = snippets.add(
    "auto t = near.Get<float>(), u = t; uint32_t shape[] = {7}; t.SetShapeInfo({1, shape});"
    "for (shape[0] = 8; shape[0] < (faulty ? 200 : 70); shape[0]++) u.SetShapeInfo({1, shape});"
    "zGm(0) = t.GetShapeInfo().shape[0] == 7 ? 1.f : 0.f;"
)


def test_a_shape_is_kept_or_its_loss_is_named():
    z = np.zeros(512, "f4")
    run(SHAPES, False, z)
    assert z[0] == 1
    with pytest.raises(davsim.NotModelledError, match="keeping a tensor's shape"):
        run(SHAPES, True)
