"""One small kernel body for each rule. The lines that a finding must name end in `// <-`.

The bodies for one kind of core are compiled together, as the cases of a switch.
"""

import numpy as np
import pytest

import davsim
from davsim.sim.check.disputes import DISPUTES

PRELUDE = """\
#define SYNC(a, b) set_flag(PIPE_##a, PIPE_##b, EVENT_ID0); wait_flag(PIPE_##a, PIPE_##b, EVENT_ID0)
#define SIGNAL(pipe, mode, id) ffts_cross_core_sync(PIPE_##pipe, 1 | (mode) << 4 | (id) << 8)
#define LOAD(to, from) copy_gm_to_ubuf(to, from, 0, 1, 1, 0, 0)
#define STORE(to, from) copy_ubuf_to_gm(to, from, 0, 1, 1, 0, 0)
#define FLUSH(at) dcci((__gm__ void*)(at), SINGLE_CACHE_LINE)
extern "C" __global__ __aicore__ void k(__gm__ float* g, __gm__ int32_t* words, int32_t which) {
  auto a = (__ubuf__ float*)0, b = (__ubuf__ float*)0x2000, c = (__ubuf__ float*)0x4000;
  auto counts = (__ubuf__ int32_t*)0x6000;
  volatile __gm__ int32_t* flag = words;
  const int me = get_block_idx();
  set_ffts_base_addr((uint64_t)words);
#ifdef __DAV_C220_VEC__
  set_mask_norm(); set_vector_mask(-1, -1);
  vector_dup(a, 0.0f, 128, 1, 1, 8, 8);
  pipe_barrier(PIPE_ALL);
#endif
  switch (which) {
"""
CLEAN = None
RACE, FLAG, OVERLAP, CACHE = (("error", kind) for kind in ("race", "flag", "overlap", "cache"))

ONE_CORE = {
    "dependent vector instructions": (RACE, """
        vadds(b, a, 1.0f, 15, 1, 1, 8, 8);  // <-
        vadds(c, b, 1.0f, 15, 1, 1, 8, 8);  // <-"""),
    "long chain on the same bytes": (("warning", "race"), """
        vadds(b, a, 1.0f, 16, 1, 1, 8, 8);  // <-
        vadds(b, b, 1.0f, 16, 1, 1, 8, 8);  // <-"""),
    "long chain with a barrier": (CLEAN, """
        vadds(b, a, 1.0f, 16, 1, 1, 8, 8); pipe_barrier(PIPE_V);
        vadds(b, b, 1.0f, 16, 1, 1, 8, 8);"""),
    "long chain with a partial last repeat": (("warning", "race"), """
        set_mask_count(); set_vector_mask(0, 1000);
        vadds(b, a, 1.0f, 1, 1, 1, 8, 8);  // <-
        vadds(c, b, 1.0f, 1, 1, 1, 8, 8);  // <-
        set_mask_norm(); set_vector_mask(-1, -1);"""),
    "long chain with gaps": (RACE, """
        vadds(b, a, 1.0f, 16, 1, 1, 16, 8);  // <-
        vadds(c, b, 1.0f, 16, 1, 1, 8, 16);  // <-"""),
    "long chain on one repeat's bytes": (RACE, """
        vadds(b, a, 1.0f, 16, 1, 1, 0, 8);  // <-
        vadds(c, b, 1.0f, 16, 1, 1, 8, 0);  // <-"""),
    "long chain on other bytes": (RACE, """
        vadds(b, a, 1.0f, 16, 1, 1, 8, 8);  // <-
        vadds(c, b + 960, 1.0f, 1, 1, 1, 8, 8);  // <-"""),
    "in-place write after a read": (RACE, """
        vadds(c, b, 1.0f, 1, 1, 1, 8, 8);  // <-
        vadds(b, b, 1.0f, 1, 1, 1, 8, 8);  // <-"""),
    "interleaved masks": (CLEAN, """
        set_vector_mask(0, 0x5555555555555555); vector_dup(a, 1.0f, 2, 1, 1, 8, 8);
        set_vector_mask(0, 0xaaaaaaaaaaaaaaaa); vector_dup(a, 2.0f, 2, 1, 1, 8, 8);
        set_vector_mask(-1, -1);"""),
    "masks that share one lane": (RACE, """
        set_vector_mask(0, 0x5555555555555555); vector_dup(a, 1.0f, 2, 1, 1, 8, 8);  // <-
        set_vector_mask(0, 0xaaaaaaaaaaaaabaa); vector_dup(a, 2.0f, 2, 1, 1, 8, 8);  // <-
        set_vector_mask(-1, -1);"""),
    "interleaved bursts": (CLEAN, """
        copy_ubuf_to_gm(g, a, 0, 8, 1, 0, 1);
        copy_ubuf_to_gm(g + 8, b, 0, 8, 1, 0, 1);"""),
    "a thousand instructions apart": (RACE, """
        LOAD(b, g + 8000); SYNC(MTE2, MTE3);
        STORE(g, a);  // <-
        for (int i = 1; i < 1000; ++i) STORE(g + 8 * i, a);
        STORE(g, b);  // <-"""),
    "ordered through every pipe": (CLEAN, """
        LOAD(a, g);
        for (int i = 0; i < 5; ++i) { SYNC(MTE2, V); SYNC(V, S); SYNC(S, MTE3); SYNC(MTE3, MTE2); }
        LOAD(a, g + 8);"""),
    "the same load twice": (("warning", "race"), """
        LOAD(a, g);  // <-
        LOAD(a, g);  // <-"""),
    "a lone set is no barrier": (RACE, """
        LOAD(a, g);  // <-
        SYNC(MTE2, V);
        LOAD(a, g + 8);  // <-"""),
    "buffer reused too early": (RACE, """
        for (int i = 0; i < 3; ++i) {
          LOAD(a, g + 8 * i);  // <-
          SYNC(MTE2, MTE3);
          STORE(g + 64 + 8 * i, a);  // <-
        }"""),
    "issue does not order a scalar store": (RACE, """
        a[0] = 1.0f;  // <-
        STORE(g, a);  // <-"""),
    "a loaded operand is there at issue": (CLEAN, """
        vadds(a, a, a[0], 1, 1, 1, 8, 8);"""),
    "flag left raised": (FLAG, """
        set_flag(PIPE_V, PIPE_MTE3, EVENT_ID3);  // <-"""),
    "two sets around an early wait": (CLEAN, """
        wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID1); set_flag(PIPE_MTE2, PIPE_V, EVENT_ID1);
        SYNC(V, MTE2);
        set_flag(PIPE_MTE2, PIPE_V, EVENT_ID1); wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID1);"""),
    "repeat reads an earlier result": (OVERLAP, """
        vadds(a + 64, a, 1.0f, 2, 1, 1, 8, 8);  // <-"""),
    "repeat overwrites an earlier source": (CLEAN, """
        vadds(a, a + 64, 1.0f, 2, 1, 1, 8, 8);"""),
    "accumulating in src1": (CLEAN, """
        vadd(a, b, a, 4, 1, 1, 1, 0, 8, 0);"""),
    "accumulating in src0": (OVERLAP, """
        vadd(a, a, b, 4, 1, 1, 1, 0, 0, 8);  // <-"""),
    "source one block ahead": (OVERLAP, """
        vadds(a, a + 8, 1.0f, 1, 1, 1, 8, 8);  // <-"""),
    "packing every second block in place": (("warning", "overlap"), """
        vadd(a, a, a + 8, 4, 1, 2, 2, 8, 16, 16);  // <-"""),
    "widening in place": (OVERLAP, """
        vconv_f162f32(a, (__ubuf__ half*)a, 2, 1, 1, 8, 4);  // <-"""),
    "narrowing and reducing in place": (CLEAN, """
        vconv_f322f16((__ubuf__ half*)a, a, 4, 1, 1, 4, 8);
        vcadd(b, b, 4, 1, 1, 8, false);"""),
    "copy onto its own source": (OVERLAP, """
        copy_ubuf_to_ubuf(a + 8, a, 0, 1, 4, 0, 0);  // <-"""),
    "copy that moves its source down": (("warning", "overlap"), """
        copy_ubuf_to_ubuf(a, a + 8, 0, 1, 4, 0, 0);  // <-"""),
    "copy between interleaved bursts": (CLEAN, """
        copy_ubuf_to_ubuf(a + 8, a, 0, 4, 1, 1, 1);"""),
    "reduction into a later repeat's source": (OVERLAP, """
        vcadd(a + 64, a, 2, 1, 1, 8, false);  // <-"""),
    "gather into its table": (OVERLAP, """
        vgather((__ubuf__ uint32_t*)a, (__ubuf__ uint32_t*)b, 0, 8, 1);  // <-"""),
    "gather over its offsets": (CLEAN, """
        vgather((__ubuf__ uint32_t*)b, (__ubuf__ uint32_t*)b, 0, 8, 1);"""),
    "sort in place": (OVERLAP, """
        vbitsort(a, a, (__ubuf__ uint32_t*)b, 1);  // <-"""),
    "transpose in place": (CLEAN, """
        vtranspose((__ubuf__ uint16_t*)a, (__ubuf__ uint16_t*)a);"""),
    "transpose a row further on": (OVERLAP, """
        vtranspose((__ubuf__ uint16_t*)(a + 8), (__ubuf__ uint16_t*)a);  // <-"""),
    "compare mask read with no barrier": (("warning", "race"), """
        vcmp_lt(a, b, 1, 1, 1, 1, 8, 8, 8);  // <-
        vsel(c, a, b, 1, 1, 1, 1, 8, 8, 8, 0);  // <-"""),
    "compare mask read after a barrier": (CLEAN, """
        vcmp_lt(a, b, 1, 1, 1, 1, 8, 8, 8); pipe_barrier(PIPE_V);
        vsel(c, a, b, 1, 1, 1, 1, 8, 8, 8, 0);"""),
    "overwriting what a branch has loaded": (("warning", "race"), """
        if (counts[0] == 0)  // <-
          LOAD(counts, words);  // <-"""),
    "overwriting what a branch has loaded, after a flag": (CLEAN, """
        if (counts[0] == 0) { SYNC(S, MTE2); LOAD(counts, words); }"""),
    "scalar store and transfer in one line": (CACHE, """
        g[0] = 1.0f;  // <-
        STORE(g + 8, a);  // <-"""),
    "transfer reads a dirty line": (CACHE, """
        g[0] = 1.0f;  // <-
        SYNC(S, MTE2);
        LOAD(a, g);  // <-"""),
    "transfer reads a flushed line": (CLEAN, """
        g[0] = 1.0f; FLUSH(g);
        LOAD(a, g);"""),
    "load of a line cached before a transfer": (CACHE, """
        b[0] = g[9];  // <-
        STORE(g, a);  // <-
        SYNC(MTE3, S);
        b[1] = g[0];  // <-"""),
    "load after a transfer and a flush": (CLEAN, """
        b[0] = g[9];
        STORE(g, a); SYNC(MTE3, S);
        dcci((__gm__ void*)0, ENTIRE_DATA_CACHE);
        b[1] = g[0];"""),
    "atomic mode left on": (("error", "state"), """
        set_atomic_f32();  // <-
        set_atomic_add();"""),
    "count mode left on": (("error", "state"), """
        set_mask_count();  // <-
        set_vector_mask(0, 5);"""),
    "mask left partial": (("warning", "state"), """
        set_vector_mask(0, 5);  // <-"""),
}  # fmt: skip

_WAIT_BY_TRANSFER = """
        for (bool all = false; !all;) {
          copy_gm_to_ubuf(counts + 64, words, 0, 1, 3, 0, 0);
          SYNC(MTE2, S);
          int sum = 0;
          for (int i = 0; i < 3; ++i) sum += counts[64 + 8 * i];
          all = sum == 3;
          SYNC(S, MTE2);
        }
        LOAD(b, g + 8 * ((me + 1) % 3));  // <-"""
THREE_BLOCKS = {
    "barrier of all": (CLEAN, """
        STORE(g + 8 * me, a); SIGNAL(MTE3, 0, 1); wait_flag_dev(1);
        LOAD(b, g + 8 * ((me + 1) % 3));"""),
    "signal from the scalar pipe": (FLAG, """
        SIGNAL(S, 0, 1); wait_flag_dev(1);  // <-"""),
    "every block stores the same data": (("warning", "race"), """
        LOAD(b, g + 64); SYNC(MTE2, MTE3);
        STORE(g, b);  // <-"""),
    "read before an atomic update": (RACE, """
        if (me == 1) LOAD(b, g);  // <-
        pipe_barrier(PIPE_ALL); set_atomic_f32(); set_atomic_add();
        STORE(g, a);  // <-
        set_atomic_none();"""),
    "scalar polling": (CLEAN, """
        if (me < 2) while (flag[16 * (me + 1)] == 0) FLUSH(flag + 16 * (me + 1));
        STORE(g, a); SYNC(MTE3, S);
        flag[16 * me] = 1; FLUSH(flag + 16 * me);"""),
    "scalar polling, raised too early": (RACE, """
        if (me < 2) while (flag[16 * (me + 1)] == 0) FLUSH(flag + 16 * (me + 1));
        LOAD(a, g + 8 * me + 8); SYNC(MTE2, MTE3);
        STORE(g, a);  // <-
        flag[16 * me] = 1; FLUSH(flag + 16 * me);"""),
    "scalar polling of a cached line": (CACHE, """
        if (me < 2) while (flag[16 * (me + 1)] == 0) {}  // <-
        flag[16 * me] = 1; FLUSH(flag + 16 * me);  // <-"""),
    "polling by transfer": (CLEAN, """
        STORE(g + 8 * me, a);
        counts[0] = 1; pipe_barrier(PIPE_ALL);
        STORE(words + 8 * me, counts);""" + _WAIT_BY_TRANSFER),
    "polling by transfer, flag may overtake data": (RACE, """
        STORE(g + 8 * me, a);  // <-
        counts[0] = 1; SYNC(S, MTE3);
        STORE(words + 8 * me, counts);""" + _WAIT_BY_TRANSFER),
    "polling an atomic counter": (CLEAN, """
        STORE(g + 8 * me, a);
        counts[0] = 1; pipe_barrier(PIPE_ALL);
        set_atomic_s32(); set_atomic_add(); STORE(words, counts); set_atomic_none();""" + _WAIT_BY_TRANSFER),
    "a barrier that reads its round from its counter": (CLEAN, """
        STORE(g + 8 * me, a); pipe_barrier(PIPE_ALL);
        const int goal = (ld_dev((__gm__ uint32_t*)words, 0) / 3 + 1) * 3;
        set_st_atomic_cfg(ATOMIC_S32, ATOMIC_SUM); st_atomic<int32_t>(1, words); FLUSH(words);
        while ((int)ld_dev((__gm__ uint32_t*)words, 0) < goal) {}
        copy_gm_to_ubuf(b, g, 0, 1, 3, 0, 0);"""),
    "polled word reset afterwards": (CLEAN, """
        if (me == 1) { STORE(g, a); counts[0] = 1; SYNC(S, MTE3); STORE(words, counts); }
        if (me == 0) { while (flag[0] == 0) FLUSH(flag); STORE(words, counts); }"""),
    "polled store left in the cache until the end": (("warning", "cache"), """
        if (me == 1) flag[0] = 1;  // <-
        if (me == 0) while (flag[0] == 0) FLUSH(flag);  // <-"""),
    "polled store left in the cache of a core that waits for the answer": (CACHE, """
        if (me == 1) { flag[0] = 1; while (flag[16] == 0) FLUSH(flag + 16); }  // <-
        if (me == 0) { while (flag[0] == 0) FLUSH(flag); flag[16] = 1; FLUSH(flag + 16); }  // <-"""),
    "cross-core flag never waited for": (FLAG, """
        SIGNAL(MTE3, 0, 1);  // <-"""),
    "scalar store never flushed": (CACHE, """
        g[16 * me] = 1.0f;  // <-
        pipe_barrier(PIPE_ALL); SIGNAL(MTE3, 0, 1); wait_flag_dev(1);
        b[0] = g[16 * ((me + 1) % 3)];  // <-"""),
    "one line in turns": (CLEAN, """
        for (int turn = 0; turn < 3; ++turn) {
          if (turn == me) { g[me] = 1.0f; FLUSH(g); }
          SIGNAL(MTE3, 0, 1); wait_flag_dev(1);
        }"""),
}  # fmt: skip


def _cube_and_vector(cube, vector):
    return f"\n#ifdef __DAV_C220_CUBE__\n{cube}\n#else\n{vector}\n#endif"


_TO_L1 = "copy_gm_to_cbuf((__cbuf__ float*)0, g + 16 * me, 0, 1, 2, 0, 0, PAD_NONE);"
_OWN = "g + 16 * me + 8 * get_subblockid()"
_MAD = """
        auto l0a = (__ca__ half*)0; auto l0b = (__cb__ half*)0; auto sum = (__cc__ float*)0;
        load_cbuf_to_ca(l0a, (__cbuf__ half*)0, 0, 1, 1, 0, 0, false, addr_cal_mode_t(0));
        load_cbuf_to_cb(l0b, (__cbuf__ half*)0, 0, 1, 1, 0, 0, false, addr_cal_mode_t(0));
        SYNC(MTE1, M);
        for (int i = 0; i < 2; ++i) {{
          mad(sum, l0a, l0b, 16, 16, 16, {0}, false, false, true);  // <-
          copy_matrix_cc_to_gm(g + 512 * me + 256 * i, sum, 16 << 4 | 16 << 16 | 32ull << 32, 16 | {0}ull << 32);  // <-
          {1}
        }}"""
_MADS = """
        for (int i = 0; i < {2}; ++i)
          mad((__cc__ float*)0, (__ca__ half*)0, (__cb__ half*)0, {0}, 16, {1}, {3}, false, false, i == 0);  // <-"""
_HARDWARE_FLAG = """
        auto l0a = (__ca__ half*)0; auto l0b = (__cb__ half*)0;
        load_cbuf_to_cb(l0b, (__cbuf__ half*)0, 0, 1, 1, 0, 0, false, addr_cal_mode_t(0));
        hset_flag(PIPE_MTE1, PIPE_M, EVENT_ID0, L0A, false);
        load_cbuf_to_ca(l0a + {0}, (__cbuf__ half*)0, 0, 1, 1, 0, 0, false, addr_cal_mode_t(0));
        load_cbuf_to_ca(l0a + 256 - {0}, (__cbuf__ half*)0, 0, 1, 1, 0, 0, false, addr_cal_mode_t(0));  // <-
        hwait_flag(PIPE_MTE1, PIPE_M, EVENT_ID0, L0A, false);
        mad((__cc__ float*)0, l0a, l0b, 16, 16, 16, 0, false, false, true);  // <-"""
_FRESH_TABLE = """
        copy_gm_to_cbuf((__cbuf__ float*)0, g + 4096, 0, 1, 16, 0, 0, PAD_NONE);
        auto out = (__cbuf__ int8_t*)1024; auto sum = (__cc__ float*)0;
        mad(sum, (__ca__ half*)0, (__cb__ half*)0, 16, 16, 32, 0, false, false, true);
        pipe_barrier(PIPE_ALL); set_fpc(0);
        copy_cbuf_to_fbuf((__fbuf__ uint64_t*)0, (__cbuf__ uint64_t*)0, 1, 2, 0, 0);  // <-
        {0}
        copy_matrix_cc_to_cbuf(out, sum, 0, 32, 16, 16, 16, 0, VQF322B8_PRE, 0, 0, 0);  // <-"""
_FILL_L1 = "copy_gm_to_cbuf((__cbuf__ float*)0, g + 4096, 0, 1, 16, 0, 0, PAD_NONE); SYNC(MTE2, MTE1);"
TWO_MIXED_BLOCKS = {
    "vector cores to their cube core": (CLEAN, _cube_and_vector(
        f"wait_flag_dev(2); {_TO_L1}", f"STORE({_OWN}, a); SIGNAL(MTE3, 2, 2);")),
    "cube core to its vector cores": (CLEAN, _cube_and_vector(
        f"{_TO_L1} SIGNAL(MTE2, 2, 2);", f"wait_flag_dev(2); STORE({_OWN}, a);")),
    "mode 1 does not reach another block": (RACE, _cube_and_vector("", f"""
        STORE({_OWN}, a);  // <-
        SIGNAL(MTE3, 1, 2); wait_flag_dev(2);
        LOAD(b, g + 16 * (1 - me));  // <-""")),
    "fifteen signals ahead": (CLEAN, _cube_and_vector(
        "for (int i = 0; i < 15; ++i) SIGNAL(FIX, 2, 2);", "for (int i = 0; i < 15; ++i) wait_flag_dev(2);")),
    "sixteen signals ahead": (FLAG, _cube_and_vector(
        "for (int i = 0; i < 16; ++i) SIGNAL(FIX, 2, 2);  // <-", "for (int i = 0; i < 16; ++i) wait_flag_dev(2);")),
    "many signals with replies": (CLEAN, _cube_and_vector(
        "for (int i = 0; i < 45; ++i) { SIGNAL(FIX, 2, 2); if (i % 15 == 14) wait_flag_dev(3); }",
        "for (int i = 0; i < 45; ++i) { wait_flag_dev(2); if (i % 15 == 14) SIGNAL(V, 2, 3); }")),
    "unit flags left raised": (FLAG, _cube_and_vector(_MADS.format(16, 16, 1, 3), "")),
    "hardware flag on the load that is used": (CLEAN, _cube_and_vector(_HARDWARE_FLAG.format(0), "")),
    "hardware flag on an earlier load": (RACE, _cube_and_vector(_HARDWARE_FLAG.format(256), "")),
    "ten whole fractals": (CLEAN, _cube_and_vector(_MADS.format(32, 80, 2, 0), "")),
    "ten fractals, some partly filled": (("warning", "race"), _cube_and_vector(_MADS.format(40, 56, 2, 0), "")),
    "nine fractals": (RACE, _cube_and_vector(_MADS.format(48, 48, 2, 0), "")),
    "scales read with no barrier": (RACE, _cube_and_vector(_FRESH_TABLE.format(""), "")),
    "scales read after a barrier": (CLEAN, _cube_and_vector(_FRESH_TABLE.format("pipe_barrier(PIPE_FIX);"), "")),
    "unit flags": (CLEAN, _cube_and_vector(_FILL_L1 + _MAD.format(3, ""), "")),
    "no unit flags": (RACE, _cube_and_vector(_FILL_L1 + _MAD.format(0, "pipe_barrier(PIPE_ALL);"), "")),
}  # fmt: skip

GROUPS = {"vector": ((ONE_CORE, 1), (THREE_BLOCKS, 3)), "mix": ((TWO_MIXED_BLOCKS, 2),)}
CASES = {
    name: (core, blocks, *case)
    for core, sets in GROUPS.items()
    for cases, blocks in sets
    for name, case in cases.items()
}


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    """For each case: its kernel, and its marked lines."""
    found = {}
    for core in GROUPS:
        lines, marked = PRELUDE.splitlines(), {}
        for number, (name, (own_core, _, _, body)) in enumerate(CASES.items()):
            if own_core == core:
                case = f"  case {number}: {{\n{body}\n  }} break;".splitlines()
                marked[name] = {len(lines) + i for i, line in enumerate(case, 1) if line.endswith("// <-")}
                lines += case
        path = tmp_path_factory.mktemp("rules") / f"{core}.cpp"
        path.write_text("\n".join([*lines, "  }", "  pipe_barrier(PIPE_ALL);", "}"]))
        kernel = davsim.compile(path, core=core)
        found |= {name: (kernel, lines) for name, lines in marked.items()}
    return found


def run(kernels, name, **options):
    arrays = np.arange(8192, dtype=np.float32), np.zeros(64, np.int32)
    return kernels[name][0].run(*arrays, list(CASES).index(name), block_dim=CASES[name][1], **options), arrays


@pytest.mark.parametrize("name", CASES)
def test_rule(kernels, name):
    findings, expected = run(kernels, name, timing=False)[0].findings, CASES[name][2]
    assert [(found.severity, found.kind) for found in findings] == ([expected] if expected else []), findings
    for found in findings:
        assert {place.line for place in found.locations} >= kernels[name][1]


DISPUTED_CASES = {
    "long-vector-chain": "long chain on the same bytes",
    "ragged-mad-chain": "ten fractals, some partly filled",
    "fresh-compare-mask": "compare mask read with no barrier",
    "load-used-in-between": "overwriting what a branch has loaded",
    "repeated-load": "the same load twice",
    "duplicate-store": "every block stores the same data",
    "packing-in-place": "packing every second block in place",
    "copy-down": "copy that moves its source down",
}


@pytest.mark.parametrize("dispute", [row for row in DISPUTES if row.name in DISPUTED_CASES], ids=lambda row: row.name)
def test_a_disputed_rule_names_its_row(kernels, dispute):
    (found,) = run(kernels, DISPUTED_CASES[dispute.name], timing=False)[0].findings
    assert f"only a warning ({dispute.name}): {dispute.reason}" in found.notes


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case[2] is CLEAN])
def test_clean_kernel_gives_the_same_bytes_under_every_schedule(kernels, name):
    _, expected = run(kernels, name, timing=False)
    for options in ({"schedule": "timed"}, *({"schedule": "adversarial", "seed": seed} for seed in range(4))):
        result, arrays = run(kernels, name, timing=options["schedule"] == "timed", **options)
        assert result.findings == []
        assert [array.tobytes() for array in arrays] == [array.tobytes() for array in expected]
