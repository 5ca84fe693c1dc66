"""What the random cases cannot show: scalar helpers, flags, faulty operands, settings, and harmless garbage."""

import numpy as np
import pytest

import davsim
from davsim.isa.numerics.dtypes import f16
from support.intrinsics.vectors import round_to_float
from support.kernels import compile_body, compile_text

VECTOR_START = """
  set_mask_norm(); set_vector_mask(-1, -1);
  __ubuf__ float *a = (__ubuf__ float*)0, *b = a + 1024, *c = a + 2048, *d = a + 3072;
  __ubuf__ half *h = (__ubuf__ half*)(a + 4096), *g = h + 2048;
  __ubuf__ uint32_t *u = (__ubuf__ uint32_t*)(a + 8192), *v = u + 1024;
  __ubuf__ uint8_t* bits = (__ubuf__ uint8_t*)(a + 12288);
"""
CUBE_START = """
  __cbuf__ half* l1 = (__cbuf__ half*)0; __ca__ half* a = (__ca__ half*)0; __cb__ half* b = (__cb__ half*)0;
  __cc__ float* c = (__cc__ float*)0;
"""


class Snippets:
    """Many short programs in one kernel. A `|` in one stands for a barrier."""

    def __init__(self, core, start, snippets):
        self.names, self.core = list(snippets), core
        cases = "".join(
            f"case {i}: {{ {text.replace(' | ', '; pipe_barrier(PIPE_ALL); ')}; break; }}\n"
            for i, text in enumerate(snippets.values())
        )
        self.body = f"{start} switch (which) {{\n{cases}}} pipe_barrier(PIPE_ALL);"

    def run(self, name, x=None, y=None, **options):
        kernel = compile_body(self.body, "__gm__ float* x, __gm__ float* y, int which", core=self.core)
        x, y = (np.zeros(1024, np.float32) if given is None else given.view(np.float32) for given in (x, y))
        return kernel.run(x, y, self.names.index(name), timing=False, **options)


def errors(result):
    return [finding for finding in result.findings if finding.severity == "error"]


def load(to, count):
    return f"copy_gm_to_ubuf({to}, x, 0, 1, {count}, 0, 0)"


def store(source, size):
    return f"copy_ubuf_to_gm_align_b8(y, {source}, 0, 1, {size}, 0, 0, 0, 0)"


def test_scalar_helpers():
    kernel = compile_body(
        """for (int i = 0; i < n; i++) {
          uint64_t w = words[i]; float f = floats[i];
          int64_t found[] = {(int64_t)sbitset0(w, i), (int64_t)sbitset1(w, i), bcnt0(w), bcnt1(w), sff0(w), sff1(w),
            clz(w), sflbits(w), conv_f322s32r(f), conv_f322s32a(f), conv_f322s32f(f), conv_f322s32c(f),
            __builtin_bit_cast(uint16_t, conv_f322f16o(f))};
          for (int j = 0; j < 13; j++) out[13 * i + j] = found[j];
        }""",
        "__gm__ uint64_t* words, __gm__ float* floats, __gm__ int64_t* out, int n",
    )
    words = [0, 1, 2**64 - 1, 2**63, 0xF0, 2**63 - 1, 2**64 - 0x100, 0x123456789, 7, 2**40]
    floats = np.float32([0.5, 1.5, 2.5, -0.5, -2.5, 1.0001, -7.7, 3e9, -3e9, 1e-9])
    out = np.zeros((len(words), 13), np.int64)
    kernel.run(np.uint64(words), floats, out, len(words), check=False)
    for i, (word, value) in enumerate(zip(words, floats.tolist(), strict=True)):
        text = f"{word:064b}"
        same = len(text) - len(text.lstrip(text[0]))
        counts = [text.count("0"), text.count("1"), text[::-1].find("0"), text[::-1].find("1"), 64 - word.bit_length()]
        whole = [np.rint(value), np.copysign(np.floor(abs(value) + 0.5), value), np.floor(value), np.ceil(value)]
        assert out[i, :2].view(np.uint64).tolist() == [word & ~(1 << i), word | 1 << i]
        assert out[i, 2:12].tolist() == [*counts, -1 if same == 64 else same - 1, *np.clip(whole, -(2**31), 2**31 - 1)]
        assert np.uint16(out[i, 12]).view(np.float16) == round_to_float(value, f16, "o")


WORKING = Snippets(
    "vector",
    VECTOR_START,
    {
        "overflow": f"{load('h', 8)} | vadd(h, h, h, 1, 1, 1, 1, 8, 8, 8) | {store('h', 8)}",
        "tree": f"{load('h', 8)} | vcadd(g, h, 1, 1, 1, 8, false) | {store('g', 2)}",
        "registers": """set_mask_count(); int64_t counting = get_ctrl(); set_mask_norm();
          int64_t start = get_sys_cnt(), turns = 0; while (get_sys_cnt() - start < 1000) turns++;
          preload(nullptr, 2); dsb(DSB_ALL); set_l1_3d_size(0); set_cond(1);
          __gm__ int32_t* out = (__gm__ int32_t*)y;
          out[0] = (counting ^ get_ctrl()) >> 32; out[1] = turns; out[2] = get_icache_prl_st(); get_status();
          out[3] = ld_dev((__gm__ uint16_t*)x, 6); dcci(y, SINGLE_CACHE_LINE)""",
        "half scale": f"""set_deqscale((half)0.25f); {load("a", 8)}
          | vconv_deq(h, (__ubuf__ int32_t*)a, 1, 1, 1, 4, 8) | {store("h", 128)}""",
        "two lists": f"""{load("a", 2)} | __ubuf__ float* lists[2] = {{a, a + 8}};
          vmrgsort4(b, lists, 4 + (4 << 16), 1 + (3 << 8)) | {store("b", 64)}""",
        "padded sort": f"""{load("a", 4)}; vector_dup(u, 0u, 1, 1, 1, 8, 8)
          | vbitsort(b, a, u, 1) | {store("b", 256)}""",
        "shadow": f"""{load("a", 32)} | vconv_f322f16(h, a, 4, 1, 1, 4, 8) | vconv_f162f32(b, h, 4, 1, 1, 8, 4)
          | vcopy(c, b, 4, 1, 1, 8, 8) | vreducev2(b, c, c, 4, 1, 2, 8, 0) | vbrcb(c, b, 1, 8, 16);
          for (int i = 0; i < 128; i++) u[i] = 32 * (127 - i) | vgather(d, u, (uint64_t)c, 8, 2)
          | vbitsort(b, d, u, 4) | vreducev2(c, b, b, 4, 1, 1, 8, 0);
          uint64_t rows[32]; for (int i = 0; i < 32; i++) rows[i] = (uint64_t)(c + 8 * i);
          for (int i = 0; i < 4; i++) set_va_reg_sb(i, rows + 8 * i)
          | scatter_vnchwconv_b32(VA2, VA0, 1, 0, 0) | vcmax(d, c + 128, 2, 1, 1, 8, ONLY_VALUE)
          | {store("d", 8)}""",
        "packed": f"""{load("a", 32)} | vabs(b, a, 0x0210100800020001) | vcopy(c, b, 0x0201080800010001)
          | vreducev2(b, c, c, 0x08020102) | {store("b", 256)}""",
        "widening": f"""{load("h", 17)} | set_mask_count(); set_vector_mask(0, 272);
          vconv_f162f32((__ubuf__ float*)h, h, 0, 1, 1, 8, 4) | set_mask_norm() | {store("h", 1088)}""",
        "count at once": f"""{load("u", 8)} | vreducev2(v, u, u, 1, 1, 1, 8, 0);
          st_dev((int32_t)get_rsvd_cnt(), (__gm__ int32_t*)y, 0)""",
        "garbage lanes": f"""copy_gm_to_ubuf(a, x, 0, 1, 8, 0, 0) | set_vector_mask(0, 0x7FF);
          vadds(b, a, 0.f, 1, 1, 1, 8, 8) | vcmpvs_gt(bits, b, 0.f, 1, 1, 1, 8, 8) | set_cmpmask(bits)
          | vsel(c, b, a, 1, 1, 1, 1, 8, 8, 8, 0); set_vector_mask(-1, -1) | {store("c", 44)}""",
        "unchosen garbage": f"""{load("a", 8)} | vcmp_eq(a, a, 1, 1, 1, 1, 8, 8, 8)
          | vsel(c, a, b, 1, 1, 1, 1, 8, 8, 8, 0) | {store("c", 256)}""",
        "chosen garbage": f"""{load("a", 8)} | vcmp_ne(a, a, 1, 1, 1, 1, 8, 8, 8)
          | vsel(c, a, b, 1, 1, 1, 1, 8, 8, 8, 0) | {store("c", 256)}""",
        "compared garbage": f"vcmpvs_gt(bits, b, 0.f, 1, 1, 1, 8, 8) | {store('bits', 8)}",
        "garbage offsets": f"{load('a', 8)} | vgather(v, u, 0, 8, 1)",
        "sorted garbage": f"{load('u', 4)} | vbitsort(b, a, u, 1) | {store('b', 256)}",
    },
)


def test_saturation_is_a_setting():
    x, y = np.zeros(128, np.float16), np.zeros(16, np.float16)
    x[:4] = 40000, -40000, np.nan, 1
    assert WORKING.run("overflow", x, y).ok
    np.testing.assert_array_equal(y[:4], [np.inf, -np.inf, np.nan, 2])
    assert WORKING.run("overflow", x, y, saturate=True).ok
    np.testing.assert_array_equal(y[:4], [65504, -65504, 0, 2])


def test_partial_sums_saturate_as_in_the_manual():
    x, y = np.zeros(128, np.float16), np.zeros(16, np.float16)
    x[:4] = 60000, 60000, -30000, 100
    assert WORKING.run("tree", x, y, saturate=True).ok
    assert y[0] == np.float16(65504) + (np.float16(-30000) + np.float16(100))


def test_reading_registers():
    y = np.zeros(16, np.int32)
    assert WORKING.run("registers", np.arange(100, 116, dtype=np.uint16), y).ok
    assert y[:4].tolist() == [1 << 56 - 32, 19, 0, 103]


def test_scale_given_as_a_half():
    x, y = np.arange(64, dtype=np.int32), np.zeros(64, np.float16)
    assert WORKING.run("half scale", x, y).ok
    np.testing.assert_array_equal(y, x / 4)


def test_merging_from_a_short_array_of_lists():
    x, y = np.float32([9, 0, 7, 1, 3, 2, 1, 3, 8, 4, 7, 5, 6, 6, 0, 7]), np.zeros(16, np.float32)
    assert WORKING.run("two lists", x, y).ok
    assert y[1::2].tolist() == [0, 4, 1, 5, 6, 2, 3, 7]


def test_fields_of_packed_words():
    """The random cases pack by the table's own positions, and never fill the high bits of a split field."""
    x, y = -np.arange(256, dtype=np.float32), np.zeros(64, np.float32)
    assert WORKING.run("packed", x, y).ok
    np.testing.assert_array_equal(y, abs(x.reshape(16, 2, 8)[:, 0]).ravel()[1::2])


def test_widening_in_place_is_an_error_and_overwrites_its_own_source():
    x, y = np.arange(272, dtype=np.float16), np.zeros(272, np.float32)
    assert [finding.kind for finding in errors(WORKING.run("widening", x, y))] == ["overlap"]
    np.testing.assert_array_equal(y[:64], x[:64])
    np.testing.assert_array_equal(y[64:128], y[:64].view(np.float16)[64:])


def test_minus_nan_sorts_last():
    x, y = np.float32([-np.nan] * 29 + [-np.inf, 1, np.inf]), np.zeros(64, np.float32)
    assert WORKING.run("padded sort", x, y).ok
    assert y[:6:2].tolist() == [np.inf, 1, -np.inf]


def test_shadow_follows_data_through_the_movers():
    x, y = np.random.default_rng(0).permutation(256).astype(np.float32) + np.float32(0.01), davsim.output(2, np.float32)
    result = WORKING.run("shadow", x, y, precision=True)
    expected = (-np.sort(-x[1::2][::-1].reshape(4, 32))).reshape(16, 8).T.reshape(2, 64).max(1)
    np.testing.assert_array_equal(y, expected.astype(np.float16))
    np.testing.assert_array_equal(result.precision.shadow(y), expected)


def test_kept_count_needs_no_flag():
    y = np.zeros(8, np.int32)
    assert WORKING.run("count at once", y=y).ok
    assert y[0] == 32


@pytest.mark.parametrize("name", ["garbage lanes", "unchosen garbage"])
def test_garbage_that_reaches_no_output_is_no_finding(name):
    assert WORKING.run(name, y=davsim.output(11 if "lanes" in name else 64, np.float32)).findings == []


@pytest.mark.parametrize("name", ["chosen garbage", "compared garbage", "garbage offsets", "sorted garbage"])
def test_garbage_that_matters_is_found(name):
    size = {"compared garbage": 2}.get(name, 64)
    y = None if name == "garbage offsets" else davsim.output(size, np.float32)
    assert "uninitialized" in {finding.kind for finding in WORKING.run(name, y=y).findings}


def _pointing(address):
    return f"vector_dup(u, {address}u, 1, 1, 1, 8, 8) | set_cmpmask(u) | vsel(c, a, b, 1, 1, 1, 1, 8, 8, 8, 2)"


def _offsets(value):
    return f"vector_dup(u, {value}u, 1, 1, 1, 8, 8) | vgather(v, u, 0, 8, 1)"


VECTOR_FAULTS = {
    "out-of-bounds: gather just past UB": _offsets(192 << 10),
    "out-of-bounds: gather far away": _offsets(0xFFFFFFF0),
    "misaligned: gather": _offsets(2),
    "out-of-bounds: selector": _pointing(0x7FFFFFE0),
    "misaligned: selector": _pointing(8),
    "out-of-bounds: compaction": "vector_dup(u, ~0u, 1, 1, 1, 8, 8) | vreducev2(v, u, u, 60000, 1, 0, 0, 0)",
    "out-of-bounds: merge": f"""{load("a", 8)} | __ubuf__ float* lists[4] = {{a, a, a, a}};
      vmrgsort4(a + (48 << 10) - 8, lists, 32 + (32 << 16), 1 + (3 << 8) + (1 << 12))""",
    "bad-operand: selection mode": "vsel(c, a, b, 1, 1, 1, 1, 8, 8, 8, 3)",
    "bad-operand: long shift": "vshl(u, v, 33, 1, 1, 1, 8, 8)",
    "bad-operand: half a byte": "set_vector_mask(0, 2); vconv_f162s4(bits, h, 1, 1, 1, 2, 8)",
}


def _window(step_k=16, step_m=16, first_k=0, stride=1, channels=16):
    return f"""set_fmatrix(16 + (16 << 16));
      img2colv2_cbuf_to_ca(a, l1, {step_k}, {step_m}, {first_k}, 0, {stride}, 1, 1, 1, 1, 1, 0, 0, 0, 0, {channels})"""


CUBE_FAULTS = {
    "out-of-bounds: huge window": _window(step_k=65520, step_m=65535),
    "bad-operand: ragged window": _window(first_k=3),
    "bad-operand: no stride": _window(stride=0),
    "bad-operand: odd channels": _window(channels=19),
    "bad-operand: quantised floats": "copy_matrix_cc_to_gm(y, c, 0, 16, 16, 32, 16, 0, REQ8, 0, false, false)",
    "bad-operand: split rows": "set_nd_para(1); copy_matrix_cc_to_gm(y, c, 0, 16, 16, 16, 16, 0, 0, 0, true, true)",
    "bad-operand: padding mode": "copy_gm_to_cbuf(l1, x, 0, 1, 1, 0, 0, 9)",
    "bad-operand: padded bursts": "copy_gm_to_cbuf(l1, x, 0, 1, 2, 0, 0, PAD_MODE2)",
    "out-of-bounds: bias": "mad(c, a, b, 1024, 16, 16, 16, 0, false, true, false)",
    "flag: hardware flag on other pipes": "hset_flag(PIPE_MTE2, PIPE_MTE1, EVENT_ID0, L1, false)",
    "flag: hardware flag id": "hset_flag(PIPE_M, PIPE_FIX, EVENT_ID4, L0C, false)",
}
NOT_MODELLED = {
    "load_image_to_cbuf": "load_image_to_cbuf(l1, 8, 8, 0, 0, 8, 0, 0, 0, 0, 0)",
    "set_fpc": "set_fpc(1ULL << 63)",
    "mad": "mad(c, a, b, 16, 16, 16, 5, 0, 0, false, false, false, true)",
    "copy_matrix_cc_to_gm": "copy_matrix_cc_to_gm(y, c, 0, 16, 16, 32, 16, 0, 7, 0, false, false)",
    "hwait_flag": "hwait_flag(PIPE_M, PIPE_FIX, EVENT_ID0, L0C, false)",
}
_DRAIN = "set_nd_para(1); copy_matrix_cc_to_gm(y, c, 0, 5, 3, 5, 16, 0, NoQuant, 0, false, true)"
CUBE = Snippets(
    "cube",
    CUBE_START,
    {
        **CUBE_FAULTS,
        **NOT_MODELLED,
        "hardware flags": f"""create_cbuf_matrix(l1, 1 + (16 << 16), (half)2.f)
          | hset_flag(PIPE_MTE1, PIPE_M, EVENT_ID0, L0A, false); load_cbuf_to_ca(a, l1, 0, 1, 1, 0, 0, false, inc);
          hset_flag(PIPE_MTE1, PIPE_M, EVENT_ID0, mem_t::L0B, false); create_cb_matrix(b, 1 + (1 << 16), (half)3.f);
          hwait_flag(PIPE_MTE1, PIPE_M, EVENT_ID0, L0A, false); hwait_flag(PIPE_MTE1, PIPE_M, EVENT_ID0, L0B, false);
          mad(c, a, b, 16, 16, 16, true);
          set_flag(PIPE_M, PIPE_FIX, EVENT_ID0); wait_flag(PIPE_M, PIPE_FIX, EVENT_ID0); {_DRAIN}""",
        "bias by pointer": """copy_gm_to_cbuf(l1, x, 0, 1, 2, 0, 0, PAD_NONE); create_ca_matrix(a, 1 + (1 << 16), 0);
          create_cb_matrix(b, 1 + (1 << 16), 0) | copy_cbuf_to_bt((__biasbuf__ float*)64, l1, 0, 1, 1, 0, 0)
          | mad((__cc__ float*)(64ULL << 32), a, b, 3, 16, 5, 0, false, true, false) | """
        + _DRAIN,
        "ragged product": f"""copy_gm_to_cbuf_multi_nd2nz_b16(l1, x, 0, 1, 3, 16, 0, 16, 16, 1, 0);
          copy_gm_to_cbuf_multi_nd2nz_b16(l1 + 256, x, 0, 1, 7, 5, 0, 16, 16, 1, 0)
          | load_cbuf_to_ca(a, l1, 0, 1, 1, 0, 0, false, inc); load_cbuf_to_cb_transpose(b, l1, 1, 1, 1, 0, false, 0)
          | mad(c, a, b, 3, 7, 5, true) | {_DRAIN}""",
    },
)
FAULTY = Snippets("vector", VECTOR_START, VECTOR_FAULTS)


@pytest.mark.parametrize("name", [*VECTOR_FAULTS, *CUBE_FAULTS])
def test_faulty_operands(name):
    result = (FAULTY if name in VECTOR_FAULTS else CUBE).run(name)
    assert name.partition(":")[0] in {finding.kind for finding in errors(result)}


@pytest.mark.parametrize("name", NOT_MODELLED)
def test_what_is_not_modelled_says_so(name):
    with pytest.raises(davsim.Error, match=rf"\.cpp:\d+.*{name}.*not modelled"):
        CUBE.run(name)


def test_hardware_flags_order_the_cube():
    y = davsim.output(15, np.float32)
    assert CUBE.run("hardware flags", y=y).findings == []
    assert np.all(y == 2 * 3 * 16)


def test_bias_table_given_as_a_pointer():
    y = davsim.output((3, 5), np.float32)
    assert CUBE.run("bias by pointer", np.arange(16, dtype=np.float32), y).findings == []
    assert np.all(y == np.arange(5))


def test_unwritten_rows_and_terms_do_not_taint_a_product():
    x, y = (np.arange(128) % 7).astype(np.float16).reshape(8, 16), davsim.output((3, 5), np.float32)
    assert CUBE.run("ragged product", x, y).findings == []
    np.testing.assert_array_equal(y, x[:3, :7] @ x[:7, :5])


def test_store_to_the_ffts_address_signals_other_cores():
    kernel = compile_text(
        """extern "C" __global__ __aicore__ void k(__gm__ uint64_t* ffts, __gm__ int32_t* total) {
          set_ffts_base_addr((uint64_t)ffts);
        #ifdef __DAV_CUBE__
          st_dev(5, total, 0);
          st_dev(1 | 2 << 4 | 3 << 8, ffts, 0);
          wait_flag_dev(4);
          st_dev((int32_t)ld_dev((__gm__ uint32_t*)total, 0), total, 4);
        #else
          wait_flag_dev(3);
          set_st_atomic_cfg(ATOMIC_S32, ATOMIC_SUM);
          st_atomic<int32_t>(10, total);
          dsb(DSB_DDR);
          ffts_cross_core_sync(PIPE_MTE3, 1 | 2 << 4 | 4 << 8);
        #endif
        }""",
        core="mix",
    )
    ffts, total = np.zeros(4, np.uint64), np.zeros(8, np.int32)
    assert kernel.run(ffts, total).ok
    assert total[:2].tolist() == [25, 25]
    assert not ffts.any()
