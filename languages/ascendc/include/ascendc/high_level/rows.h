// What the high-level calls on the rows of a matrix share. None of it is public.
//
// Rows are taken in batches and a batch in pieces, each of which one instruction covers. A number for each row of the
// batch is a statistic: it fills one block of scratch per row, so that a stride of zero spreads it over the row.
// Where the scratch is narrow, a batch is one row and a piece is at most one repeat.
#pragma once

#include "elementwise.h"

namespace AscendC::DavsimLowering::DavsimHighLevel {

constexpr int64_t PER_STATISTIC = PER_BLOCK<float>;

// `stride` is in elements. An NZ matrix has strips of sixteen columns, with `fractalRows` rows each.
template <typename T>
struct Matrix {
    const LocalTensor<T>& tensor;
    int64_t stride, fractalRows = 0;
};
template <typename T, typename... Sizes> Matrix(const LocalTensor<T>&, Sizes...) -> Matrix<T>;

// Its repeats are the same columns of successive rows or, if `along`, successive columns of one row.
struct Piece {
    int64_t row, column, lanes;
    uint8_t repeats;
    bool along;

    template <typename T>
    DAVSIM_INLINE Lanes<T> operator()(const Matrix<T>& m) const {
        const int64_t stride = m.fractalRows ? BLOCK_CUBE : m.stride;
        Lanes<T> part = From<float>(m.tensor, row * stride + column * Larger(m.fractalRows, 1));
        part.repeats = repeats;
        if (!along) part.repeatStride = stride / PER_BLOCK<T>;
        return part;
    }
    // One row that serves for all.
    template <typename T>
    DAVSIM_INLINE Lanes<T> operator()(const LocalTensor<T>& channels) const {
        return (*this)(Matrix{channels, 0});
    }
    DAVSIM_INLINE Floats operator()(const Floats& scratch) const { return {scratch.address, repeats}; }
    DAVSIM_INLINE Floats Spread(const Floats& statistic) const { return {statistic.address, repeats, 0, !along}; }
};

DAVSIM_INLINE void UseLanes(int64_t lanes) {
    WriteMaskMode(false);
    WriteMask(lanes > 64 ? LowBits(lanes - 64) : 0, LowBits(lanes));
}

// `type` NONE stands for a product.
template <ReduceType type, typename T>
DAVSIM_INLINE auto Combined(const Lanes<T>& a, const Lanes<T>& b) {
    if constexpr (type == ReduceType::SUM) return a + b;
    else if constexpr (type == ReduceType::MAX) return Max(a, b);
    else if constexpr (type == ReduceType::MIN) return Min(a, b);
    else return a * b;
}

// One element for each repeat of `a`, packed from any address.
template <ReduceType type, typename T>
DAVSIM_INLINE void Fold(Lanes<T> results, const Lanes<T>& a, int64_t resultStride = 1) {
    if (results.tensor) {
        TBuffAddr at = *results.tensor;
        at.bufferAddr = results.address;
        Screen(ASCENDC_PIECES(at), -1, Bytes<T>(Span(a.repeats, resultStride, 1)));
    }
    results.tensor = nullptr;
    if constexpr (type == ReduceType::SUM)
        vcadd(results.At(), a.At(), a.repeats, resultStride, 1, a.repeatStride, false);
    else if constexpr (type == ReduceType::MAX)
        vcmax(results.At(), a.At(), a.repeats, resultStride, 1, a.repeatStride, ONLY_VALUE);
    else vcmin(results.At(), a.At(), a.repeats, resultStride, 1, a.repeatStride, ONLY_VALUE);
    pipe_barrier(PIPE_V);
}

// A block for each of `count` elements, rounded up to eight.
template <typename T>
DAVSIM_INLINE void ToBlocks(const Floats& blocks, const Lanes<T>& packed, int64_t count) {
    StopCounting();
    vbrcb(blocks.As<Word<T>>().At(), reinterpret_cast<Word<T>*>(uint64_t{packed.address}), 1, 8, Groups(count, 8));
    pipe_barrier(PIPE_V);
}

DAVSIM_INLINE void UseLane(int64_t lane) {
    WriteMaskMode(false);
    WriteMask(0, 1ULL << lane);
}

// One block of copies of an element of `from`: its maximum, taken once for each place.
template <typename T>
DAVSIM_INLINE void FillBlock(const Lanes<T>& block, const Lanes<T>& from, int64_t lane) {
    using Moved = std::conditional_t<sizeof(T) == 2, half, float>;
    UseLane(lane);
    Fold<ReduceType::MAX>(Lanes<Moved>{block.address}, Lanes<Moved>{from.address, PER_BLOCK<T>, 1, 0});
}

class Rows {
public:
    // `strideBytes` is the largest distance between rows in any operand. `fewest` columns fill a block of each.
    Rows(const Need& need, const Work& room, int64_t rows, int64_t width, int64_t strideBytes, int64_t fewest,
         bool fractal = false)
        : t(Allot(need, room, rows * Groups(width, LANES), fractal ? BLOCK_CUBE : fewest)),
          rows_(rows),
          capacity_(Smaller(Groups(t.lanes, LANES), LANES)),
          widest_(fractal ? BLOCK_CUBE : Smaller(t.lanes, LANES)) {
        const bool few = strideBytes > MAX_REPEAT_TIMES * BLOCK_BYTES || rows < Smaller(capacity_, width / LANES);
        along_ = t.narrow || (few && !fractal);
    }
    void TakeSingly() { along_ = true; }

    template <typename F>
    DAVSIM_INLINE void EachBatch(F body) {
        for (first = 0; first < rows_; first += count) {
            count = along_ ? 1 : Smaller(capacity_, rows_ - first);
            body();
        }
    }

    // Covers columns `from` to `to` of the batch. Pieces that reach beyond column `edge` have one repeat per row.
    template <typename F>
    DAVSIM_INLINE void EachPiece(int64_t from, int64_t to, int64_t edge, F body) const {
        int64_t masked = 0;
        for (int64_t column = from; column < to;) {
            const int64_t lanes = Smaller(widest_, to - column);
            const int64_t runs = along_ ? Larger(1, Smaller(capacity_, (edge - column) / LANES)) : 1;
            if (lanes != masked) UseLanes(masked = lanes);
            body(Piece{first, column, lanes, static_cast<uint8_t>(along_ ? runs : count), along_});
            column += runs * lanes;
        }
    }
    template <typename F> DAVSIM_INLINE void EachPiece(int64_t width, F body) const {
        EachPiece(0, width, width, body);
    }

    // Reduces the first `length` columns of `values(piece)` to one packed element for each row. `values` is called
    // up to column `width`. Register 0 holds the partial results, so `values` must leave it alone.
    template <ReduceType type, typename F>
    DAVSIM_INLINE void ReduceInto(const Floats& results, int64_t length, int64_t width, F values,
                                  int64_t from = 0) const {
        int64_t lanes = 0;
        Floats partial = t[0];
        EachPiece(from, width, length, [&](const Piece& p) {
            const Floats value = values(p);
            const int64_t valid = Smaller(p.lanes, length - p.column);
            if (valid <= 0) return;
            if (valid != p.lanes) UseLanes(valid);
            if (lanes != 0) p(t[0]) = Combined<type>(value, p(t[0]));
            else lanes = valid, partial.repeats = p.repeats, p(t[0]) = value;
            if (valid != p.lanes) UseLanes(p.lanes);
        });
        if constexpr (type == ReduceType::NONE) {
            FoldProduct(results, partial, lanes);
        } else {
            UseLanes(lanes);
            if (!along_ || partial.repeats == 1) return Fold<type>(results, partial);
            Fold<type>(t[0], partial);
            UseLanes(partial.repeats);
            Fold<type>(results, t[0]);
        }
    }

    // The same into a statistic, which leaves the mask set for statistics.
    template <ReduceType type, typename F>
    DAVSIM_INLINE void Reduce(const Floats& statistic, int64_t length, int64_t width, F values,
                              int64_t from = 0) const {
        ReduceInto<type>(t[0], length, width, values, from);
        if (t.narrow) FillBlock(statistic, t[0], 0);
        else ToBlocks(statistic, t[0], count);
        OnStatistics();
    }

    DAVSIM_INLINE void OnStatistics() const { StartCounting(count * PER_STATISTIC); }

    // A tensor has a block for each row or, if `packed`, an element. These overwrite registers 0 and 1.
    template <typename S, typename T>
    void Load(const Lanes<S>& statistic, const LocalTensor<T>& tensor, bool packed) const {
        const int64_t skipped = first % PER_BLOCK<T>;
        const Lanes<T> spread = t[0].As<T>().After(t.narrow ? 0 : skipped * PER_BLOCK<T>);
        if (packed && t.narrow) FillBlock(spread, From(tensor, first - skipped), skipped);
        else if (packed) ToBlocks(t[0], From(tensor, first - skipped), skipped + count);
        UseLanes(PER_BLOCK<S>);
        Blocks(statistic) = Blocks(packed ? spread : From(tensor, first * PER_BLOCK<T>));
        OnStatistics();
    }
    template <typename T>
    void Store(const LocalTensor<T>& tensor, const Floats& statistic, bool packed) const {
        const Lanes<T> blocks = Blocks(packed ? t[0].As<T>() : From(tensor, first * PER_BLOCK<T>));
        UseLanes(PER_BLOCK<T>);
        blocks = Floats{statistic.address, 1, 0, 1};
        if (packed) UseLanes(1), Fold<ReduceType::MAX>(From(tensor, first), blocks);
        OnStatistics();
    }

    const Registers t;
    int64_t first = 0, count = 0;  // The batch.

private:
    template <typename T>
    DAVSIM_INLINE Lanes<T> Blocks(const Lanes<T>& a) const {
        return {a.address, static_cast<uint8_t>(count), 1, 1, a.tensor};
    }

    // No instruction multiplies the lanes of a repeat, so each is picked out in turn, by way of the first statistic.
    void FoldProduct(const Floats& results, Floats partial, int64_t lanes) const {
        UseLanes(lanes);
        for (; along_ && partial.repeats > 1; partial.repeats--)
            t[0] *= Floats{static_cast<uint32_t>(partial.address + (partial.repeats - 1) * REPEAT_BYTES)};
        for (int64_t lane = (lanes - 1) / PER_STATISTIC * PER_STATISTIC; lane > 0;
             lanes = lane, lane -= PER_STATISTIC) {
            UseLanes(lanes - lane);
            partial *= Floats{static_cast<uint32_t>(partial.address + lane * sizeof(float))};
        }
        for (int64_t lane = 0; lane < lanes; lane++) {
            UseLane(lane);
            Fold<ReduceType::MAX>(lane == 0 ? t[1] : t.Statistic(0), partial);
            StartCounting(count);
            if (lane > 0) t[1] *= t.Statistic(0);
        }
        if (count > 1) ToBlocks(t[0], t[1], count);
        UseLanes(1);
        Fold<ReduceType::MAX>(results, Blocks(count > 1 ? t[0] : t[1]));
    }

    const int64_t rows_, capacity_, widest_;
    bool along_;
};

// Integers of eight bits or fewer reach float by way of half. For pieces, not for counter mode.
template <typename T>
DAVSIM_INLINE Floats Widened(const Lanes<T>& x, const Floats& wide, const Floats& spare) {
    if constexpr (sizeof(T) > 1) return Widened(x, wide);
    else return spare.Packed<half>() = x, Widened(spare.Packed<half>(), wide);
}

}  // namespace AscendC::DavsimLowering::DavsimHighLevel
