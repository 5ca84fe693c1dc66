"""The cube path against numpy, at sizes that are not whole fractals."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support.ascendc import Snippets

M, K, N = 30, 70, 48
snippets = Snippets(
    "cube",
    f"""
constexpr uint16_t M = {M}, K = {K}, N = {N}, M16 = 32, K16 = 80;
template <typename T> __aicore__ GlobalTensor<T> From(GM_ADDR address) {{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}}
extern "C" __global__ __aicore__ void cube(int which, GM_ADDR a, GM_ADDR b, GM_ADDR extra, GM_ADDR c) {{
    LocalMemAllocator<Hardware::L1> l1;
    const auto a1 = l1.Alloc<half>(M16 * K16), b1 = l1.Alloc<half>(K16 * N);
    const auto extra1 = l1.Alloc<uint64_t>(N);
    const LocalTensor<half> a2(TPosition::A2, 0, M16 * K16), b2(TPosition::B2, 0, K16 * N);
    const LocalTensor<float> product(TPosition::CO1, 0, M16 * N), bias(TPosition::C2, 0, N);
    Fill(a1, {{1, M16 * K16 / 16, 0, 0}});
    InitConstValue(b1, {{1, K16 * N / 16, 0, 0}});
    PipeBarrier<PIPE_MTE2>();
    DataCopy(a1, From<half>(a), Nd2NzParams(1, M, K, 0, K, M16, 1, 0));
    DataCopy(b1, From<half>(b), Nd2NzParams(1, K, N, 0, N, K16, 1, 0));
    DataCopy(extra1, From<uint64_t>(extra), N);
    PipeBarrier<PIPE_ALL>();

    LoadData3DParamsV2<half> image;
    image.l1H = 1, image.l1W = M16, image.channelSize = K16, image.kExtension = K16, image.mExtension = M16;
    LoadData(a2, a1, image);
    for (uint16_t k = 0; k < K16 / 16; k++) {{
        if (which % 2) LoadData(b2[k * 16 * N], b1, LoadData2DParams(k, N / 16, K16 / 16, 0, 0, true, /* ignored */ 1));
        else LoadDataWithTranspose(b2[k * 16 * N], b1, LoadData2dTransposeParams(k, N / 16, K16 / 16, 0, 0));
    }}
    DataCopy(bias, extra1.ReinterpretCast<float>(), N);
    PipeBarrier<PIPE_ALL>();
    const MmadParams sizes(M, N, K, 0, false, true);
    FixpipeParamsV220 store(N, M, M16, N, false);
    CASES
    PipeBarrier<PIPE_ALL>();
}}
""",
)
rng = np.random.default_rng(0)
A, B = rng.integers(-2, 3, (M, K)).astype("f2"), rng.integers(-2, 3, (K, N)).astype("f2")
PRODUCT = A.astype("f4") @ B.astype("f4")
BIAS = np.arange(2 * N, dtype="f4")
SCALES = np.resize(np.array([1, 2], "f4"), N)
PLAIN = "Mmad(product, a2, b2, sizes)"


def case(multiply, store, expected, extra=BIAS):
    which = snippets.add(f"{multiply}; SetFlag<HardEvent::M_FIX>(0); WaitFlag<HardEvent::M_FIX>(0); {store};")
    return pytest.param(which, expected, extra, id=f"{multiply}; {store}")


@pytest.mark.parametrize(
    ("which", "expected", "extra"),
    [
        case(PLAIN, "Fixpipe(From<float>(c), product, store)", PRODUCT),
        case(
            "Mmad(product, a2, b2, bias, MmadParams(M, N, K, 0, false, false))",
            "Fixpipe(From<float>(c), product, store)",
            PRODUCT + BIAS[:N],
        ),
        case("Mmad(product, a2, b2, bias, sizes)", "Fixpipe(From<float>(c), product, store)", PRODUCT),
        case(
            f"{PLAIN}; PipeBarrier<PIPE_M>(); Mmad(product, a2, b2, MmadParams(M, N, K, 0, false, false))",
            "store.reluEn = true, store.quantPre = QuantMode_t::F322F16; Fixpipe(From<half>(c), product, store)",
            np.maximum(2 * PRODUCT, 0).astype("f2"),
        ),
        case(
            PLAIN,
            "store.dstStride = 2 * M; Fixpipe<float, float, CFG_NZ>(From<float>(c), product, store)",
            PRODUCT.reshape(M, -1, 16).transpose(1, 0, 2),
        ),
        case(
            PLAIN,
            "store.quantPre = QuantMode_t::VQF322B8_PRE; Fixpipe(From<int8_t>(c), product, extra1, store)",
            np.clip(PRODUCT * SCALES, -128, 127).astype("i1"),
            SCALES.view("u4").astype("u8") | np.uint64(1 << 46),
        ),
        case(
            PLAIN,
            "SetFixpipeNz2ndFlag(1, 0, 0);"
            "DataCopy(From<float>(c), product, DataCopyCO12DstParams(N, M, N, M16, NoQuant, 0, false, true))",
            PRODUCT,
        ),
        case(
            PLAIN,
            "FixpipeParams<float> old(N / 16, 2 * M, 0, N); old.nz2ndParams = {true, 1, 0, 0, N};"
            "Fixpipe(From<float>(c), product, old)",
            PRODUCT,
        ),
    ],
)
def test_products(which, expected, extra):
    c = np.zeros(expected.shape, expected.dtype)
    result = snippets.kernel.run(which, A, B, extra, c, timing=False)
    assert not result.findings, "\n".join(map(str, result.findings))
    assert_array_equal(c, expected)


TABLE_WITHOUT_BARRIER = case(
    PLAIN,
    "const LocalTensor<uint64_t> table(TPosition::C2PIPE2GM, 0, N); DataCopy(table, extra1, N);"
    "SetFixPipeConfig(table); SetFixpipeNz2ndFlag(1, 0, 0);"
    "DataCopy(From<int8_t>(c), product, DataCopyCO12DstParams(N, M, N, M16, VQF322B8_PRE, 0, false, true))",
    None,
).values[0]


def test_a_table_of_scales_without_its_barrier_is_a_race():
    result = snippets.kernel.run(TABLE_WITHOUT_BARRIER, A, B, BIAS, np.zeros((M, N), "i1"), timing=False)
    assert [(found.kind, found.severity) for found in result.findings] == [("race", "error")]


def test_the_core_is_detected():
    assert snippets.kernel.core == "cube"
