// What a Matmul object asks of the cube core. None of it is public.
#pragma once

namespace AscendC::DavsimMatmulParts {

using namespace DavsimLowering;

// For a call whose code a field of MatmulConfig has removed. The vendor's Matmul drops it in silence.
inline void Unless(bool enabled, const char* why, const char* call = __builtin_FUNCTION()) {
    if (!enabled) DavsimHighLevel::Work(call).Reject(why);
}

// Which of an operand's matrices each product of a batch takes.
struct Broadcast {
    uint16_t period = 1, repeat = 1;
    int32_t MatrixOf(int32_t product) const { return product % period + product / repeat; }
};

// A or B. Its width is M or N, and its depth K.
struct Input {
    uint64_t address;
    int32_t pitch;      // ND: the elements in a row. NZ: the rows in a column of blocks.
    int32_t batchStep;  // In elements.
    uint32_t version;   // What L1 holds of another version is stale.
    Broadcast broadcast;
    uint16_t abreast;  // If not zero, so many matrices lie side by side, and the next ones follow them all.
    uint16_t base, step, stepK;
    uint8_t buffers;   // In L1.
    bool depthInner;   // Rows run along K, as in plain A and transposed B.
    bool local, inL1;  // It was given as a local tensor, and that in L1.
    bool constant;     // Every element has the bits of `address`.
};

enum class Work : uint8_t { NOTHING = 0, COMPUTE = 1, STORE = 2, BOTH = 3, QUIT = 4, COPY = 8, TILING = 16 };
constexpr bool Has(Work work, Work part) { return static_cast<int>(work) & static_cast<int>(part); }

// Some base blocks of C. It is whole in itself, so that it can be sent from a vector core.
struct Job {
    Input a, b;
    uint64_t c, bias, quant, indices, userInfo, userData;
    int32_t m, n, k, cPitch, cBatchStep, biasBatchStep, indexPitch;
    int32_t first, count;  // Of blocks, as `Grid` numbers them.
    uint16_t baseK, products = 1;
    uint16_t summed;  // If not zero, each run of so many products of a batch goes to one matrix of C.
    uint8_t object, atomic, hf32;
    Work work;
    bool rowMajor, doubleL0, doubleL0C;
    bool grouped;     // The order is free, so blocks that share what L1 holds may go together.
    bool sequential;  // Blocks are stored one after another, each in the room of a whole base block.
    bool keeps;       // The block stays in L0C, to be stored again.
    bool padsC;       // Its rows are rounded up.
    bool accumulate, quantVector, inL0C, paired, biased, biasInL1, quantInL1, outInL1;
};

struct Block {
    int32_t row, column;  // Among the blocks.
    int32_t m, n;
    int32_t firstStep, endStep;  // Along K.
};

// Numbers the blocks of a job. With `partial`, each step along K is a block of its own.
struct Grid {
    Grid(const Job& job, bool partial)
        : job(job), rows(Units(job.m, job.a.base)), columns(Units(job.n, job.b.base)), steps(Units(job.k, job.baseK)),
          parts(partial ? steps : 1) {}

    int32_t Count() const { return rows * columns * parts; }

    ASCENDC_OUTLINED Block At(int32_t index) const {
        const int32_t part = index % parts, place = index / parts;
        const int32_t fast = job.rowMajor ? columns : rows, slow = job.rowMajor ? rows : columns;
        const int32_t group = job.grouped ? (job.rowMajor ? job.a.step : job.b.step) : 1;
        const int32_t start = place / (group * fast) * group, size = Least(group, slow - start),
                      rest = place - start * fast;
        const int32_t row = job.rowMajor ? start + rest % size : rest / size;
        const int32_t column = job.rowMajor ? rest / size : start + rest % size;
        return {row,
                column,
                static_cast<int32_t>(Least(job.a.base, job.m - row * job.a.base)),
                static_cast<int32_t>(Least(job.b.base, job.n - column * job.b.base)),
                part,
                parts > 1 ? part + 1 : steps};
    }

    const Job& job;
    const int32_t rows, columns, steps, parts;
};

template <typename T> inline GlobalTensor<T> InGm(uint64_t address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<T*>(address));
    return tensor;
}
template <typename T> inline uint64_t AddressOf(const GlobalTensor<T>& tensor) {
    return reinterpret_cast<uint64_t>(tensor.address_);
}
template <typename T> inline LocalTensor<T> At(TPosition position, uint32_t address) { return {position, address, 0}; }

// Where C's elements go.
template <class C, bool split> struct Layout {
    using T = typename C::T;
    static constexpr bool FRACTAL = C::format == CubeFormat::NZ;
    static constexpr int32_t FRACTAL_WIDTH = sizeof(T) == 1 ? 32 : split && sizeof(T) == 4 ? 8 : 16;

    static constexpr int32_t Width(int32_t n) {
        return FRACTAL ? RoundUp(n, FRACTAL_WIDTH) : C::format == CubeFormat::ND_ALIGN ? RoundUp(n, PER_BLOCK<T>) : n;
    }
    static constexpr int32_t Pitch(int32_t m, int32_t n) { return FRACTAL ? RoundUp(m, BLOCK_CUBE) : Width(n); }
    // Of a C whose blocks are written in place. Its columns of fractals are not padded, unless they are split.
    static constexpr int32_t WholePitch(int32_t m, int32_t n) { return FRACTAL && !split ? m : Pitch(m, n); }
    // From the first element of an m by n part of C to its last.
    static constexpr int64_t Extent(int32_t m, int32_t n, int32_t pitch) {
        return FRACTAL ? Span(Width(n) / FRACTAL_WIDTH, pitch, m) * FRACTAL_WIDTH : Span(m, pitch, Width(n));
    }
    static constexpr int64_t Size(int32_t m, int32_t n) { return int64_t{Pitch(m, n)} * (FRACTAL ? Width(n) : m); }
    static int64_t Offset(const Job& job, const Block& block) {
        const int64_t row = block.row * job.a.base, column = block.column * job.b.base;
        return FRACTAL ? column * job.cPitch + row * FRACTAL_WIDTH : row * job.cPitch + column;
    }
};

}  // namespace AscendC::DavsimMatmulParts
