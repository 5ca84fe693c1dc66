// How much scratch each high-level vector call uses. The calls and the host's size helpers both read it here.
#pragma once

#include <cstdint>

namespace AscendC::Lowering::HighLevel {

constexpr int64_t LANES = 64;  // Of float, in a repeat.
constexpr int64_t BLOCK_BYTES = 32, REPEAT_BYTES = 256;

constexpr int64_t Smaller(int64_t a, int64_t b) { return a < b ? a : b; }
constexpr int64_t Larger(int64_t a, int64_t b) { return a > b ? a : b; }
constexpr int64_t Groups(int64_t amount, int64_t unit) { return (amount + unit - 1) / unit; }

// A call works on so many lanes at a time, and needs for them
struct Need {
    int registers = 0;     // so many arrays with a float for each lane,
    bool selects = false;  // perhaps a bit for each lane,
    int sources = 0;       // a further array for each source that is narrower than float,
    int statistics = 0;    // and, in a call on rows, so many arrays with a block for each repeat.
    int leastRepeats = 4;  // In the minimum that hosts are told. Fewer work too, but slowly.

    constexpr int Registers(int64_t elementBytes) const { return registers + (elementBytes < 4 ? sources : 0); }
    constexpr int64_t Bytes(int64_t lanes, int64_t elementBytes) const {
        return Registers(elementBytes) * 4 * lanes + selects * Groups(lanes, 8 * BLOCK_BYTES) * BLOCK_BYTES +
               statistics * Groups(lanes, 8 * LANES) * REPEAT_BYTES;
    }

    // `repeats` is the whole of the work.
    constexpr int64_t Least(int64_t repeats, int64_t elementBytes) const {
        return Bytes(Larger(1, Smaller(repeats, leastRepeats)) * LANES, elementBytes);
    }
    // Kernels set aside what the vendor's sequences take, which is seldom less than the size of the source.
    constexpr int64_t Most(int64_t repeats, int64_t elementBytes) const {
        const int64_t allowed = Larger(16 * 1024, repeats * LANES * elementBytes);
        return Larger(Least(repeats, elementBytes), Smaller(Bytes(repeats * LANES, elementBytes), allowed));
    }
};

constexpr Need OnRows(int registers, int statistics) { return {registers, false, 0, statistics, 8}; }
constexpr int64_t RepeatsOfRows(int64_t rows, int64_t length) { return rows * Groups(length, LANES); }

namespace Needs {
constexpr Need None{}, InFloat{0, false, 1}, Frac{1, false, 1}, Xor{1}, Axpy{1, false, 2};
constexpr Need Sinh{3, true, 1}, Cosh{2, false, 1}, Tanh{3, true, 1};
constexpr Need Asinh{3, true, 1}, Acosh{3, false, 1}, Atanh{3, true, 1};
constexpr Need Sin{3, false, 1}, Tan{4, false, 1}, Atan{3, true, 1};
constexpr Need Erf{3, true, 1}, Erfc{4, true, 1}, Gamma{5, true, 1};
constexpr Need Power{4, true, 2}, Fmod{6, true, 2};
constexpr Need Sigmoid{1, false, 1}, FasterGeluV2{2, false, 1}, Glu{1, false, 2};
constexpr Need Permute{4, true, 0, 1}, Masking{3, true}, CumSum{5, true}, Quantise = OnRows(2, 2);
constexpr Need Reduce{1, false, 1, 0, 8}, ReduceBytes = OnRows(3, 1);
constexpr Need SoftMax = OnRows(3, 4), SoftMaxV3 = OnRows(3, 13), Norm = OnRows(3, 2), NormGrad = OnRows(4, 4);
constexpr Need Columns{4}, Welford{2, false, 1};
}  // namespace Needs

// TopK holds a row's sorted pairs of score and index twice over, its indices, and a block for each of up to 32 results.
constexpr int64_t TopKBytes(int64_t length) { return 20 * length + 32 * BLOCK_BYTES; }

// The calls read only the shape from a softmax's tiling. The split is for kernels that look at it.
template <typename Tiling>
constexpr Tiling SoftMaxPlan(int64_t rows, int64_t width, int64_t elementBytes, int64_t workBytes) {
    const int64_t perRow = BLOCK_BYTES / Larger(elementBytes, 1);
    const int64_t fitting = Larger(1, workBytes / (Needs::SoftMax.Bytes(8 * LANES, 4) / 8));
    const int64_t split = Larger(1, Smaller(rows, fitting)), tail = rows % split;
    Tiling plan;
    plan.srcM = plan.outMaxM = rows, plan.srcK = plan.splitK = width, plan.srcSize = rows * width;
    plan.outMaxK = plan.reduceK = perRow, plan.outMaxSize = rows * perRow;
    plan.splitM = plan.reduceM = split, plan.splitSize = split * width, plan.reduceSize = split * perRow;
    plan.rangeM = rows / split, plan.tailM = tail, plan.tailSplitSize = tail * width,
    plan.tailReduceSize = tail * perRow;
    return plan;
}

}  // namespace AscendC::Lowering::HighLevel
