"""Verdicts on blocks that share global memory. They depend on the program, never on its data or on where blocks ran."""

import numpy as np
import pytest

from support.ascendc import Snippets

SNIPPETS = Snippets(
    "between_blocks",
    """
template <class T> __aicore__ inline void Flush(const GlobalTensor<T>& at) {
    DataCacheCleanAndInvalid<T, CacheLine::SINGLE_CACHE_LINE>(at);
}
__attribute__((noinline)) __aicore__ int Peek(const GlobalTensor<int>& at) { Flush(at); return at.GetValue(0); }
struct Cursor {
    int index = 0;
    __attribute__((noinline)) __aicore__ int Next(const GlobalTensor<int>& list) { return list.GetValue(index++); }
    __attribute__((noinline)) __aicore__ void Skip(const GlobalTensor<int>& list) {
        while (list.GetValue(index) != 0) { Flush(list); index++; }
    }
};
#define ALL PipeBarrier<PIPE_ALL>()
extern "C" __global__ __aicore__ void k(int which, GM_ADDR xAt, GM_ADDR yAt, GM_ADDR wordsAt, int role, int n) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
    TPipe pipe;
    TBuf<> buffer;
    pipe.InitBuffer(buffer, 8192);
    auto a = buffer.Get<float>(), b = a[512], c = a[1024];
    auto seen = buffer.Get<int>()[1536];
    GlobalTensor<float> x, y;
    GlobalTensor<int> words;
    x.SetGlobalBuffer((__gm__ float*)xAt), y.SetGlobalBuffer((__gm__ float*)yAt);
    words.SetGlobalBuffer((__gm__ int*)wordsAt);
    const int me = (GetBlockIdx() + role) % GetBlockNum();
    Duplicate(a, 0.f, 8), ALL;
    CASES
}
""",
)
CASES = {}


def case(name, blocks, verdict, code):
    CASES[name] = SNIPPETS.add(code), blocks, verdict


def consumer(name, verdict, wait):
    """Blocks 1 and 2 each store data and then a 1 in a line of their own. Block 0 waits, and reads the data."""
    produce = "DataCopy(y[8 * me], a, 8); Duplicate(seen, 1, 8); ALL; DataCopy(words[16 * (me - 1)], seen, 8);"
    case(name, 3, verdict, f"if (me) {{ {produce} }} else {{ {wait} ALL; DataCopy(a, y[8], 16); }}")


FETCH = "DataCopy(seen, words, 32); ALL;"
consumer("a loop for each word", None, "for (int i = 0; i < n; i++) while (!words(16 * i)) Flush(words[16 * i]);")
consumer("a wait in a function", None, "while (!Peek(words)) {} while (!Peek(words[16])) {}")
consumer(
    "a wait with a time-out",
    None,
    "for (int i = 0; i < n; i++) for (int t = 0; t < 100000 && !words(16 * i); t++) Flush(words[16 * i]);",
)
consumer(
    "a scan that starts again",
    None,
    """for (bool ready = false; !ready;) {
        ready = true;
        for (int i = 0; i < n; i++) { Flush(words[16 * i]); if (!words(16 * i)) { ready = false; break; } }
    }""",
)
consumer(
    "a scan of fixed length that compares with its index",
    None,
    """for (bool again = true; again;) {
        again = false;
        for (int i = 0; i < 2; i++) {
            Flush(words[16 * i]);
            if (words(16 * i) + i != i * i + 1) { again = true; break; }
        }
    }""",
)
consumer(
    "a scan that wraps", None, "for (int i = 0; Peek(words[i]) + Peek(words[16 - i]) < n;) i = i < 16 ? i + 16 : 0;"
)
consumer("an index that waits", None, "for (int i = 0; i < n;) { Flush(words[16 * i]); if (words(16 * i)) i++; }")
consumer("a sum of both words", None, f"do {{ {FETCH} }} while (seen(0) + seen(16) < n);")
consumer("a sum that is too small", "error", f"do {{ {FETCH} }} while (seen(0) + seen(16) < n - 1);")


def search(name, code):
    """Block 1 stores a list with no terminator in its first block, and nothing orders block 0 after it."""
    produce = "Duplicate(seen, 1, 8); ALL; DataCopy(words, seen, 8);"
    case(name, 2, "error", f"if (me) {{ {produce} }} else {{ int i = 0; {code} y.SetValue(0, i); }}")


search("a search for a terminator", "while (words.GetValue(i) != 0) i++;")
search("a search that follows links", "while (words.GetValue(i) != 0) i = 8 * words.GetValue(i);")
search("a search by transfers", "do { DataCopy(seen, words[8 * i++], 8); ALL; } while (seen.GetValue(0) != 0);")
search("a search with its index in a member", "Cursor cursor; cursor.Skip(words); i = cursor.index;")
search("a search through a function", "Cursor cursor; while (cursor.Next(words) != 0) {} i = cursor.index;")
search("a bound that is read again", "for (; i < words.GetValue(0); i++) Flush(words);")
search("a test on the line of a wait", "if (words.GetValue(1)) i = 1; while (words.GetValue(32) != 0) Flush(words);")

COUNT = "if (me) { DataCopy(y[8 * me], a, 8); Duplicate(seen, 1, 8); ALL; SetAtomicAdd<int>(); "
COUNT += "DataCopy(words, seen, 8); SetAtomicNone(); } else { while (Peek(words) < GOAL) {} DataCopy(a, y[8], 16); }"
case("a counter of all", 3, None, COUNT.replace("GOAL", "n"))
case("a counter of too few", 3, "error", COUNT.replace("GOAL", "n - 1"))


ROUNDS = """for (int round = 0; round < 3; round++) {
    DataCopy(a, x[256 * round], 256); ALL; DataCopy(y[256 * me], a, 256);
    SyncAll(words, seen);
    DataCopy(b, y[256 * ((me + 1) % 3)], 256);
    if (AGAIN) SyncAll(words, seen);
}"""
case("two barriers in each round", 3, None, ROUNDS.replace("AGAIN", "true"))
case("one barrier in each round", 3, "error", ROUNDS.replace("AGAIN", "false"))
case("one barrier in a later round", 3, "error", ROUNDS.replace("AGAIN", "round != 1"))


def stores(name, verdict, source, target, compute="Adds(b, a, 1.0f, 128);", count=128):
    load = f"DataCopy(a, x[{source}], 128); DataCopy(c, x[1024], 64); ALL;"
    case(name, 3, verdict, f"{load} {compute} ALL; DataCopy(y[{target}], b, {count});")


SUMS = "WholeReduceSum(b, a, 8, 16, 1, 1, 1);"
BIAS = "Add(b, a, c, 64, 2, {1, 1, 1, 8, 8, 0});"
stores("one result from every block", "warning", "0", "0")
stores("a tail that steps back", "warning", "96 * me", "96 * me")
stores("a tail of sums that steps back", "warning", "64 * me", "8 * me", SUMS, count=16)
stores("a tail with a bias that steps back", "warning", "64 * me", "64 * me", BIAS)
stores("one scalar from every block", "warning", "0", "0", "Duplicate(b, a.GetValue(3), 128);")
stores("other tiles to one place", "error", "128 * me", "0")
stores("a tail that steps back too far", "error", "96 * me", "88 * me")
stores("other sums to one place", "error", "128 * me", "0", SUMS, count=16)
stores("other scalars to one place", "error", "128 * me", "0", "Duplicate(b, a.GetValue(3), 128);")
stores("other arithmetic", "error", "0", "0", "if (me) Mul(b, a, a, 128); else Abs(b, a, 128);")
case(
    "a result over zeros that every block stores",
    3,
    "error",
    "Duplicate(b, 0.f, 8); DataCopy(a, x, 8); ALL; DataCopy(y, b, 8); ALL; if (!me) DataCopy(y, a, 8);",
)

LOAD = "DataCopy(a, x[8 * me], 8); ALL;"
case("a slot for each block", 81, None, f"{LOAD} DataCopy(y[8 * me], a, 8); ALL; DataCopy(b, y[8 * me], 8);")
case("a slot for each core", 81, "error", f"{LOAD} DataCopy(y[8 * (me % 40)], a, 8);")
case("a block reads another's", 41, "error", f"{LOAD} if (!me) DataCopy(y, a, 8); if (me == 40) DataCopy(b, y, 8);")
case("two blocks store to a cache line", 41, "error", "if (me % 40 == 0) y.SetValue(me / 40, 1);")
case(
    "a block waits for another on its core",
    41,
    None,
    f"""{LOAD} if (GetBlockIdx() == 0) {{ DataCopy(y, a, 8); ALL; words.SetValue(0, 1); Flush(words); }}
    if (GetBlockIdx() == 40) {{ while (!Peek(words)) {{}} DataCopy(b, y, 8); }}""",
)
case("a print between two calls", 1, "error", "DataCopy(a, x, 8); DumpTensor(a, 0, 8); Abs(b, a, 8);")


@pytest.mark.parametrize("name", CASES)
def test_verdict_holds_for_any_data_and_any_order_of_blocks(name):
    which, blocks, expected = CASES[name]
    for x in (np.ones(2048, np.float32), np.random.default_rng(0).standard_normal(2048, np.float32)):
        for role in range(min(blocks, 3)):
            arrays = x, np.zeros(2048, np.float32), np.zeros(64, np.int32)
            findings = SNIPPETS.kernel.run(which, *arrays, role, 2, block_dim=blocks).findings
            assert {found.kind for found in findings} <= {"race", "cache"}, findings
            assert min((found.severity for found in findings), default=None) == expected, (role, findings)


BARRIERS = SNIPPETS.add("for (int round = 0; round < n; round++) SyncAll(words, seen);")


def test_the_first_round_of_a_barrier_is_timed_like_the_others():
    """Its waiting cores look after every store, and those of later rounds only once."""
    arrays = np.ones(8, np.float32), np.zeros(8, np.float32)
    none, one, two, three = (
        SNIPPETS.kernel.run(BARRIERS, *arrays, np.zeros(320, np.int32), 0, rounds, block_dim=40).cycles
        for rounds in range(4)
    )
    assert one - none < 2 * (three - two)
