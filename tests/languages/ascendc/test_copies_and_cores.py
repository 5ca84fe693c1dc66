"""Copies to and from GM, atomics, and the ways in which cores wait for each other."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support.ascendc import Snippets

snippets = Snippets(
    "copies",
    """
extern "C" __global__ __aicore__ void copies(int which, GM_ADDR x, GM_ADDR z, GM_ADDR flags) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
    GlobalTensor<int16_t> xGm, zGm;
    GlobalTensor<int32_t> shared;
    xGm.SetGlobalBuffer((__gm__ int16_t*)x), zGm.SetGlobalBuffer((__gm__ int16_t*)z);
    shared.SetGlobalBuffer((__gm__ int32_t*)flags);
    TPipe pipe;
    TBuf<> data, spare;
    pipe.InitBuffer(data, 2048), pipe.InitBuffer(spare, 256);
    const auto ub = data.Get<int16_t>();
    const auto work = spare.Get<int32_t>();
    const int64_t core = GetBlockIdx();
    const auto move = [&](GlobalTensor<int16_t> to, GlobalTensor<int16_t> from) {
        DataCopy(ub, from, 16);
        PipeBarrier<PIPE_ALL>();
        DataCopy(to, ub, 16);
        PipeBarrier<PIPE_ALL>();
    };
    CASES
}
""",
)
X = np.arange(1, 1025, dtype="i2")


def run(which, block_dim=1, x=X):
    z = np.zeros(1024, "i2")
    result = snippets.kernel.run(which, x, z, np.zeros(1024, "i4"), block_dim=block_dim, timing=False)
    assert not result.findings, "\n".join(map(str, result.findings))
    return z


def through(load, store, expected):
    return pytest.param(
        snippets.add(f"{load}; PipeBarrier<PIPE_ALL>(); {store};"), np.ravel(expected), id=f"{load}; {store}"
    )


@pytest.mark.parametrize(
    ("which", "expected"),
    [
        through("DataCopy(ub, xGm[3], 47)", "DataCopy(zGm, ub, 32)", X[3:35]),
        through(
            "DataCopy(ub, xGm, 32); pipe.InitSpmBuffer(shared, 128); pipe.WriteSpmBuffer(ub, 32, 64);"
            "Duplicate<int16_t>(ub, 0, 48); pipe.ReadSpmBuffer(ub, {2, 1, 0, 1}, 64)",
            "DataCopy(zGm, ub, 48)",
            [*X[:16], *[0] * 16, *X[16:32]],
        ),
        through("DataCopy(ub, xGm, {3, 1, 1, 0})", "DataCopy(zGm, ub, 48)", X[:96].reshape(3, 32)[:, :16]),
        through(
            "DataCopyPad(ub, xGm, DataCopyExtParams{3, 22, 4, 0, 0}, {true, 2, 3, -7})",
            "DataCopy(zGm, ub, 48)",
            np.pad(X[:39].reshape(3, 13)[:, :11], ((0, 0), (2, 3)), constant_values=-7),
        ),
        through(
            "DataCopyPad(ub, xGm, DataCopyParams{3, 22, 0, 1}, {})",
            "DataCopyPad(zGm, ub, DataCopyParams{3, 22, 1, 2})",
            np.pad(X[:33].reshape(3, 11), ((0, 0), (0, 1))),
        ),
        through(
            "DataCopy(ub, xGm, Nd2NzParams{1, 4, 32, 0, 40, 4, 1, 0})",
            "DataCopy(zGm, ub, 128)",
            X[:160].reshape(4, 40)[:, :32].reshape(4, 2, 16).transpose(1, 0, 2),
        ),
        through(
            "DataCopy(ub, xGm, 128)",
            "DataCopy(zGm, ub, Nz2NdParamsFull{1, 4, 32, 1, 4, 32, 1})",
            X[:128].reshape(2, 4, 16).transpose(1, 0, 2),
        ),
        through(
            "DataCopy(ub, xGm, 128)",
            "DataCopy(zGm, ub, Nz2NdParamsFull{1, 4, 24, 1, 4, 24, 1})",
            X[:128].reshape(2, 4, 16).transpose(1, 0, 2).reshape(4, 32)[:, :24],
        ),
        through(
            "DataCopy(ub, xGm, 16); pipe.InitSpmBuffer(zGm, 128)",
            "pipe.WriteSpmBuffer(ub, 16, 32)",
            [*[0] * 32, *X[:16]],
        ),
        through(
            "SliceInfo from[] = {{5, 24, 3, 1, 50}, {1, 3, 1, 1, 4}}, to[] = {{0, 31, 0, 1, 32}, {0, 1, 0, 1, 2}};"
            "DataCopy(ub, xGm, to, from, 2)",
            "DataCopy(zGm, ub, 64)",
            X[:200].reshape(4, 50)[1::2, np.r_[5:21, 24:40]],
        ),
        through("InitOutput<int16_t>(zGm, 333, 9)", "InitGlobalMemory(zGm[333], 5, int16_t{4})", [9] * 333 + [4] * 5),
    ],
)
def test_copies(which, expected):
    assert_array_equal(run(which), np.pad(expected, (0, 1024 - expected.size)))


ATOMIC = "SetAtomic{}<int16_t>(); move(zGm, xGm[16 * core]); SetAtomicNone();"


@pytest.mark.parametrize(
    ("which", "reference"), [(snippets.add(ATOMIC.format("Add")), np.sum), (snippets.add(ATOMIC.format("Max")), np.max)]
)
def test_atomics(which, reference):
    assert_array_equal(run(which, 5)[:16], reference(X[:80].reshape(5, 16), 0))


def passing(wait):
    """Each core copies its part, waits, and then copies the part of the core after it."""
    code = f"move(zGm[16 * core], xGm[16 * core]); {wait}; move(zGm[64 + 16 * core], zGm[(core + 1) % 4 * 16]);"
    return pytest.param(snippets.add(code), id=wait)


@pytest.mark.parametrize(
    "which",
    [
        passing("SyncAll()"),
        passing("SyncAll(shared, work); SyncAll(shared, work)"),
        passing("CrossCoreSetFlag<0, PIPE_MTE3>(3); CrossCoreWaitFlag(3)"),
        passing("IBSet(shared, work, core, 1); IBWait(shared, work, (core + 1) % 4, 1)"),
        passing(
            "TQue<TPosition::VECIN, 1> queue; pipe.InitBuffer(queue, 1, 32); auto t = queue.AllocTensor<int32_t>();"
            "IBSet(shared, t, core, 0); IBWait(shared, t, (core + 1) % 4, 0); queue.FreeTensor(t)"
        ),
        passing("GroupBarrier<PipeMode::MTE3_MODE> all(flags, 4, 4); all.Arrive(core); all.Wait(core)"),
    ],
)
def test_cores_wait_for_each_other(which):
    assert_array_equal(run(which, 4)[64:128], np.roll(X[:64], -16))


TURNS = snippets.add(
    "InitDetermineComputeWorkspace(shared, work); WaitPreBlock(shared, work);"
    "move(zGm[16 * core], core ? zGm[16 * core - 16] : xGm); NotifyNextBlock(shared, work);"
)
LIST = snippets.add(
    "uint64_t sizes[2]; TensorDesc<int16_t> desc; desc.SetShapeAddr(sizes); "
    "ListTensorDesc list(x); list.GetDesc(desc, 1);"
    "zGm(0) = list.GetSize(), zGm(1) = desc.GetDim(), zGm(2) = desc.GetShape(1), zGm(3) = (uint64_t)desc.GetDataPtr();"
)
DUMP = snippets.add(
    "DataCopy(ub, xGm, 16); DumpTensor(ub, 7, 3); uint32_t shape[] = {2, 2}; DumpTensor(xGm[1], 8, 4, {2, shape});"
)


def test_cores_take_turns():
    assert_array_equal(run(TURNS, 4)[:64], np.tile(X[:16], 4))


def test_a_list_of_tensors():
    words = np.array([48, 1, 10, 2 | 1 << 32, 20, 30, 512, 1024], "u8")
    assert_array_equal(run(LIST, x=words)[:4], [2, 2, 30, 1024])


def test_dump_tensor(capsys):
    run(DUMP)
    lines = capsys.readouterr().out.splitlines()
    assert lines[:2] == ["DumpTensor: desc=7, addr=0, data_type=int16, position=UB, dump_size=3", "[1, 2, 3]"]
    assert lines[3:] == ["[[2, 3],", " [4, 5]]"]


@pytest.mark.parametrize(
    ("which", "severity"),
    [
        (snippets.add("move(zGm, xGm);"), "warning"),
        (snippets.add("move(zGm[13 * core], xGm[13 * core]);"), "warning"),
        (snippets.add("move(zGm[13 * core], xGm[13 * core + (core == 2)]);"), "error"),
        (snippets.add("move(zGm, xGm[core == 0]);"), "error"),
    ],
    ids=["all store one result", "tails step back", "one tail differs", "the first differs"],
)
def test_stores_of_the_same_values_are_only_a_warning(which, severity):
    result = snippets.kernel.run(which, X, np.zeros(1024, "i2"), np.zeros(1024, "i4"), block_dim=3, timing=False)
    assert [(found.kind, found.severity) for found in result.findings] == [("race", severity)]
