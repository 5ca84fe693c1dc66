// High level: reductions
#pragma once

#include "rows.h"

namespace AscendC {

/// SumParams, MeanParams: `outter` rows of `n` elements, `inner` apart
struct SumParams {
    uint32_t outter = 1, inner, n;
};
struct MeanParams {
    uint32_t outter = 1, inner, n;
};

/// Pattern, ReducePattern: `Pattern::Reduce::AR` reduces each row and `Pattern::Reduce::RA` each column
namespace Pattern::Reduce {
struct R {};
struct AR {};
struct RA {};
}  // namespace Pattern::Reduce

namespace DavsimLowering::DavsimHighLevel {

// Reduces each of `count` rows to one packed element. Rows longer than a repeat are first combined in place.
template <ReduceType type, typename T>
DAVSIM_INLINE void FoldRows(const Lanes<T>& results, Lanes<T> rows, int64_t count, int64_t length, int64_t stride) {
    constexpr int64_t STEP = PER_REPEAT<T>;
    const bool singly = stride / PER_BLOCK<T> > MAX_REPEAT_TIMES || 4 * count < length / STEP;
    const int64_t batch = singly ? 1 : MAX_REPEAT_TIMES;
    if (!singly) rows.repeatStride = stride / PER_BLOCK<T>;
    for (int64_t first = 0; first < count; first += batch) {
        Lanes<T> head = rows.After(first * stride);
        head.repeats = Smaller(batch, count - first);
        for (int64_t left = length; left > STEP;) {
            const int64_t kept = singly ? Padded(Groups(left, 2), STEP) : (left - 1) / STEP * STEP;
            if (singly) StartCounting(left - kept);
            else UseLanes(left - kept);
            head = Combined<type>(head.After(kept), head);
            left = kept;
        }
        UseLanes(Smaller(length, STEP));
        Fold<type>(results.After(first), head);
    }
}

// Adds up each repeat of a row into `sums`, and then those, as many as `capacity` at a time.
template <typename T>
DAVSIM_INLINE void SumRow(const Lanes<T>& result, const Lanes<T>& row, int64_t length, const Lanes<T>& sums,
                          int64_t capacity) {
    for (int64_t done = 0, held = 0; done < length; held = 1) {
        const int64_t now = Smaller((Smaller(capacity, PER_REPEAT<T>) - held) * PER_REPEAT<T>, length - done);
        StartCounting(now);
        Fold<ReduceType::SUM>(sums.After(held), row.After(done));
        done += now;
        UseLanes(held + Groups(now, PER_REPEAT<T>));
        Fold<ReduceType::SUM>(done == length ? result : sums, sums);
    }
}

// Adds in the tensors' own type, as the vendor does. After rows longer than a repeat, that leaves its last count in the
// mask, as bits.
template <typename T, typename Shape>
ASCENDC_OUTLINED void SumRows(ASCENDC_DST_SRC, Work work, const Shape& shape, bool mean) {
    ASCENDC_VECTOR_ONLY {
        if (shape.outter == 0 || shape.n == 0) return;
        const int64_t repeats = Groups(shape.n, PER_REPEAT<T>);
        const Extent out = Of(dst, shape.outter), in = Of(src, Span(shape.outter, shape.inner, shape.n));
        Use use;
        if (repeats > 1) use = Reaching(Reported::Sum(shape.n, sizeof(T)));
        if (mean) use.least = Smaller(use.least, Reported::Mean(shape.n, sizeof(T), sizeof(T)));
        {
            Call call(work, use, {out, in}, Edge::OPEN);
            call.Apart(out, in, shape.outter == 1 ? InPlace::WRITTEN_LAST : InPlace::HARMLESS);
            const Lanes<T> sums{static_cast<uint32_t>(work.address)};
            if (repeats == 1) FoldRows<ReduceType::SUM>(From(dst), From(src), shape.outter, shape.n, shape.inner);
            for (int64_t row = 0; repeats > 1 && row < shape.outter; row++)
                SumRow(From(dst, row), From(src, row * shape.inner), shape.n, sums, call.room.bytes / sizeof(T));
            if (mean) StartCounting(shape.outter), From(dst) *= static_cast<T>(1.f / static_cast<int32_t>(shape.n));
            if (mean || repeats == 1) call.LeaveOpen(out);
        }
        const int64_t lastCount = repeats > PER_REPEAT<T> ? Groups(repeats, PER_REPEAT<T>) : repeats;
        if (repeats > 1) WriteMask(0, mean ? shape.outter : lastCount);
    }
}

template <typename T>
ASCENDC_OUTLINED void AverageInFloat(ASCENDC_DST_SRC, Work work, const MeanParams& shape) {
    ASCENDC_VECTOR_ONLY {
        if (shape.outter == 0 || shape.n == 0) return;
        const Extent out = Of(dst, shape.outter), in = Of(src, Span(shape.outter, shape.inner, shape.n));
        const int64_t width = Padded(shape.n, PER_BLOCK<T>), rowBytes = width * FLOAT_BYTES;
        const int64_t reach = shape.inner * FLOAT_BYTES + Reported::Sum(shape.n, FLOAT_BYTES);
        const Call call(work, {Reported::Mean(shape.n, sizeof(T), FLOAT_BYTES), 0, reach}, {out, in}, Edge::OPEN);
        call.Apart(out, in, shape.outter == 1 ? InPlace::WRITTEN_LAST : InPlace::HARMLESS);
        const Floats wide{static_cast<uint32_t>(work.address)}, sums = wide.After(width);
        for (int64_t row = 0; row < shape.outter; row++) {
            StartCounting(shape.n);
            wide = From<float>(src, row * shape.inner);
            SumRow(sums, wide, shape.n, sums, (call.room.bytes - rowBytes) / FLOAT_BYTES);
            UseLanes(1);
            sums *= 1.f / static_cast<int32_t>(shape.n);
            wide.As<T>() = sums;
            Fold<ReduceType::MAX>(From(dst, row), wide.As<T>());
        }
    }
}

// A matrix whose rows are padded to whole blocks.
struct Table {
    int64_t rows, length, stride;
};

// dst[row] = the reduction of the row, which stays as it is.
template <ReduceType type, typename T>
ASCENDC_OUTLINED void ReduceRows(ASCENDC_DST_SRC, const Work& room, Table in) {
    constexpr bool wide = __is_same(T, float), product = type == ReduceType::NONE;
    Rows rows({wide && !product ? 1 : 2, false, product ? 1 : 0}, room, in.rows, in.length, Bytes<T>(in.stride),
              PER_BLOCK<T>);
    const auto values = [&](const Piece& p) { return Widened(p(Matrix{src, in.stride}), p(rows.t[1])); };
    rows.EachBatch([&] {
        if constexpr (wide) {
            rows.ReduceInto<type>(From(dst, rows.first), in.length, in.length, values);
        } else {
            rows.Reduce<type>(rows.t[1], in.length, in.length, values);
            rows.Store(dst, rows.t[1], true);
        }
    });
}

// Each row is converted to half in the scratch, and the results are collected after it.
template <ReduceType type, typename T>
ASCENDC_OUTLINED void ReduceRowsOfBytes(ASCENDC_DST_SRC, const Work& room, Table in) {
    const Lanes<half> halves{static_cast<uint32_t>(room.address)}, results = halves.After(in.stride);
    for (int64_t row = 0; row < in.rows; row++) {
        StartCounting(in.length);
        halves = From<half>(src, row * in.stride);
        FoldRows<type>(results.After(row), halves, 1, in.length, in.stride);
    }
    StartCounting(in.rows);
    From<half>(dst) = results;
}

// dst[column] = `combined` over the column. Arithmetic can accumulate from repeat to repeat, and bit operations cannot.
template <typename T, typename F>
DAVSIM_INLINE void ReduceColumns(ASCENDC_DST_SRC, Table in, F combined) {
    constexpr int64_t STEP = PER_REPEAT<T>;
    CopyElements(dst, src, in.length);
    const bool tall = !std::is_integral_v<T> && in.stride / PER_BLOCK<T> <= MAX_REPEAT_TIMES &&
                      in.rows > 2 * Groups(in.length, STEP);
    for (int64_t row = 1; !tall && row < in.rows; row++) From(dst) = combined(From(src, row * in.stride), From(dst));
    for (int64_t column = 0; tall && column < in.length; column += STEP) {
        UseLanes(Smaller(STEP, in.length - column));
        for (int64_t row = 1; row < in.rows; row += MAX_REPEAT_TIMES) {
            const Piece p{row, column, 0, static_cast<uint8_t>(Smaller(MAX_REPEAT_TIMES, in.rows - row)), false};
            p(dst) = combined(p(Matrix{src, in.stride}), p(dst));
        }
    }
}

// Bytes are combined bit by bit, two at a time, so they have to be 0 or 1.
template <ReduceType type, typename T>
ASCENDC_OUTLINED void ReduceColumns(ASCENDC_DST_SRC, Table in) {
    if constexpr (sizeof(T) > 1) {
        ReduceColumns(dst, src, in, [](auto a, auto b) { return Combined<type>(a, b); });
    } else {
        ReduceColumns(dst.template ReinterpretCast<uint16_t>(), src.template ReinterpretCast<uint16_t>(),
                      {in.rows, Groups(in.length, 2), in.stride / 2}, [](auto a, auto b) {
                          if constexpr (type == ReduceType::MAX) return a | b;
                          else return a & b;
                      });
    }
}

// The bytes in which the vendor's sequence combines elements: scratch or, with `isReuseSource`, the source itself.
template <ReduceType type, typename T>
constexpr int64_t PartialResults(Table in, bool byRow) {
    if (!byRow) return in.rows > 1 ? Reported::ReducedColumns(in.rows, in.length, sizeof(T)) : 0;
    if (sizeof(T) == 1) return Reported::RowsOfBytes(in.rows, in.length);
    if (type == ReduceType::NONE) return Reported::MultipliedRows(in.rows, in.length);
    if (type != ReduceType::SUM) return Reported::ComparedRows(in.rows, in.length, sizeof(T));
    return in.length > LANES ? in.rows * Reported::PowerBelow(in.length) * FLOAT_BYTES : 0;
}

template <ReduceType type, typename Axes, typename T>
ASCENDC_OUTLINED void ReduceByPattern(ASCENDC_DST_SRC, Work work, const uint32_t shape[], bool padded, bool reuse,
                                      bool mean) {
    static_assert(SupportType<Axes, Pattern::Reduce::AR, Pattern::Reduce::RA>(), "A2 and A3 reduce only AR and RA");
    constexpr bool byRow = __is_same(Axes, Pattern::Reduce::AR), bytes = sizeof(T) == 1;
    constexpr bool product = type == ReduceType::NONE;
    ASCENDC_VECTOR_ONLY {
        const Table in{shape[0], shape[1], Padded(shape[1], PER_BLOCK<T>)};
        if (in.rows == 0 || in.length == 0) return;
        if (!padded && in.rows > 1 && in.stride != in.length)
            Note("srcInnerPad = false is ignored, as on A2 and A3: the rows of a reduction are padded to 32 bytes");
        const int64_t partial = PartialResults<type, T>(in, byRow);
        const bool consumes = reuse && partial > 0 && !(byRow && bytes);
        const Extent out = Of(dst, byRow ? in.rows : in.length), all = Of(src, Span(in.rows, in.stride, in.length));
        const Call call(work,
                        Reaching(!consumes          ? partial
                                 : byRow && product ? REPEAT_BYTES
                                                    : 0),
                        {out, all}, Edge::OPEN);
        call.Apart(out, all, byRow && in.rows == 1 ? InPlace::WRITTEN_LAST : InPlace::HARMLESS);

        if constexpr (!byRow) ReduceColumns<type>(dst, src, in);
        else if constexpr (bytes) ReduceRowsOfBytes<type>(dst, src, call.room, in);
        else if constexpr (product) ReduceRows<type>(dst, src, call.room, in);
        else if (consumes || in.length <= PER_REPEAT<T>)
            FoldRows<type>(From(dst), From(src), in.rows, in.length, in.stride);
        else ReduceRows<type>(dst, src, call.room, in);

        if constexpr (__is_same(T, float))
            if (mean) StartCounting(byRow ? in.rows : in.length), From(dst) *= 1.f / (byRow ? in.length : in.rows);
        if (consumes) call.Spoil(byRow ? all : Of(src, Reported::PowerBelow(in.rows) * in.stride), {out});
    }
}

// Adds in float, which is exact while the sum of the magnitudes is below 2^24.
template <typename T>
ASCENDC_OUTLINED void SumExclusiveOr(ASCENDC_DST_SRCS, Work work, int64_t count, bool reuse) {
    ASCENDC_VECTOR_ONLY {
        if (count == 0) return;
        const Extent out = Of(dst, 1), first = Of(src0, count), second = Of(src1, count);
        const int64_t least = (reuse ? 2 : 3) * first.bytes;
        const Call call(work, {least, Reported::XorSum(count, reuse), least}, {out, first, second}, Edge::OPEN);
        call.Apart(out, first, InPlace::WRITTEN_LAST);
        call.Apart(out, second, InPlace::WRITTEN_LAST);
        Rows rows({3}, call.room, 1, count, 0, PER_BLOCK<T>);
        rows.TakeSingly();
        rows.EachBatch([&] {
            rows.ReduceInto<ReduceType::SUM>(rows.t[0], count, count, [&](const Piece& p) {
                const Lanes<T> both = p(rows.t[1]).Packed<T>(), either = p(rows.t[2]).Packed<T>();
                both = p(src0) & p(src1);
                both = ~both;
                either = p(src0) | p(src1);
                either = either & both;
                return Widened(either, p(rows.t[1]));
            });
        });
        UseLanes(1);
        From(dst) = rows.t[0];
        if (reuse) call.Spoil(second, {out});
    }
}

// Floats are added in the destination, and halves in scratch.
template <typename T>
ASCENDC_OUTLINED void ScanColumns(ASCENDC_DST_SRC, const Work& room, int64_t count, int64_t length) {
    if (__is_same(T, float) || count == 1) {
        CopyElements(dst, src, length);
        for (int64_t at = length; at < count * length; at += length)
            From(dst, at) = From(dst, at - length) + From(src, at);
        return;
    }
    InParts<T>({2}, room, {}, length, [&](const Registers& t, int64_t first) {
        for (int64_t at = first; at < count * length; at += length) {
            if (at == first) t[0] = From<float>(src, at);
            else t[0] += Widened(From<float>(src, at), t[1]);
            From<float>(dst, at) = t[0];
        }
    });
}

// Each step adds the element so many places back, and the distance doubles. A part is whole rows, or some of one.
template <typename T>
ASCENDC_OUTLINED void ScanRows(ASCENDC_DST_SRC, const Work& room, int64_t count, int64_t length) {
    const Registers t = Allot({5, true}, room, Groups(count * length, LANES), PER_BLOCK<T>);
    const Floats sums = t[0], index = t[1], column = t[2], offsets = t[3], earlier = t[4];
    const int64_t span = Smaller(length, t.lanes), together = Smaller(count, t.lanes / span);
    t.PointAtBits();
    Ramp(index, span * together);
    StartCounting(span * together);
    column = index + .5f;
    column *= 1.f / span;
    column = Floor(column);
    column *= -span;
    column += index;
    index *= sizeof(float);
    for (int64_t row = 0; row < count; row += together) {
        EachPart(Smaller(together, count - row) * length, span * together, [&](int64_t first, int64_t now) {
            if (first > 0) {
                WriteMask(0, 1);
                offsets.As<uint32_t>() = 0u;
                earlier = Gathered(offsets, sums.address + (span - 1) * sizeof(float));
                WriteMask(0, now);
            }
            sums = From<float>(src, row * length + first);
            if (first > 0) WriteMask(0, 1), sums += earlier, WriteMask(0, now);
            for (int64_t back = 1; back < Smaller(span, now); back *= 2) {
                earlier = index - back * sizeof(float);
                earlier = Max(earlier, 0.f);
                offsets.As<int32_t>() = earlier;
                earlier = Gathered(offsets, sums.address);
                earlier += sums;
                t.Bits() = column < back;
                sums = Pick(sums, earlier);
            }
            From<float>(dst, row * length + first) = sums;
        });
    }
}

}  // namespace DavsimLowering::DavsimHighLevel

/// Sum, Mean: of each row, for half and float, added in that type unless `Mean` is given a wider one
ASCENDC_TWO_FORMS(Sum, (typename T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false),
                  (ASCENDC_DST_SRC), (const SumParams& p), {
                      ASCENDC_TYPES(Sum, T, half, float);
                      DavsimHighLevel::SumRows(dst, src, work, p, false);
                  })
ASCENDC_TWO_FORMS(Mean,
                  (typename T, typename Accumulator = T, bool isReuseSource = false, bool isBasicBlock = false,
                   int32_t reduceDim = -1),
                  (ASCENDC_DST_SRC), (const MeanParams& p), {
                      ASCENDC_TYPES(Mean, T, half, float);
                      ASCENDC_TYPES(Mean, Accumulator, T, float);
                      if constexpr (__is_same(T, Accumulator)) DavsimHighLevel::SumRows(dst, src, work, p, true);
                      else DavsimHighLevel::AverageInFloat(dst, src, work, p);
                  })

/// ReduceSum, ReduceMean, ReduceProd, ReduceMax, ReduceMin, ReduceAny, ReduceAll: with a pattern, along either axis
#define ASCENDC_BY_PATTERN(Name, TYPE, mean, ...)                                                          \
    ASCENDC_TWO_FORMS(Name, (class T, class Axes, bool isReuseSource = false), (ASCENDC_DST_SRC),          \
                      (const uint32_t shape[], bool padded), {                                             \
                          ASCENDC_TYPES(Name, T, __VA_ARGS__);                                             \
                          DavsimHighLevel::ReduceByPattern<ReduceType::TYPE, Axes>(dst, src, work, shape,        \
                                                                             padded, isReuseSource, mean); \
                      })
ASCENDC_BY_PATTERN(ReduceSum, SUM, false, float)
ASCENDC_BY_PATTERN(ReduceMean, SUM, true, float)
ASCENDC_BY_PATTERN(ReduceProd, NONE, false, float)
ASCENDC_BY_PATTERN(ReduceMax, MAX, false, half, float)
ASCENDC_BY_PATTERN(ReduceMin, MIN, false, half, float)
ASCENDC_BY_PATTERN(ReduceAny, MAX, false, uint8_t, float)
ASCENDC_BY_PATTERN(ReduceAll, MIN, false, uint8_t, float)
#undef ASCENDC_BY_PATTERN

/// ReduceXorSum: for int16_t, with a sum that saturates
ASCENDC_TWO_FORMS(ReduceXorSum, (typename T, bool isReuseSource = false), (ASCENDC_DST_SRCS), (const uint32_t count), {
    ASCENDC_TYPES(ReduceXorSum, T, int16_t);
    DavsimHighLevel::SumExclusiveOr(dst, src0, src1, work, count, isReuseSource);
})

/// CumSum, CumSumInfo, CumSumConfig, CumSumAlgorithm: running sums along either axis, for half and float, added in
/// float
enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };
struct CumSumConfig {
    bool isLastAxis = true, isReuseSource = false, outputLastRow = false;
    CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};
struct CumSumInfo {
    uint32_t outter = 0, inner = 0;
};
constexpr CumSumConfig defaultCumSumConfig{true, false, true};

namespace DavsimLowering::DavsimHighLevel {

template <typename T>
inline void Scan(const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src, Work work,
                 const CumSumInfo& info, const CumSumConfig& config) {
    ASCENDC_TYPES(CumSum, T, half, float);
    ASCENDC_VECTOR_ONLY {
        if (info.outter == 0 || info.inner == 0) return;
        const int64_t count = int64_t{info.outter} * info.inner;
        {
            const Sizes sizes = Reported::CumSum(info.outter, info.inner, sizeof(T), config.isLastAxis);
            const Call call(work, Between(sizes, work),
                            {Of(dst, count), Of(src, count), Of(lastRow, config.outputLastRow ? info.inner : 0)},
                            Edge::OPEN);
            if (config.isLastAxis) ScanRows(dst, src, call.room, info.outter, info.inner);
            else ScanColumns(dst, src, call.room, info.outter, info.inner);
            if (config.outputLastRow) CopyElements(lastRow, dst[count - info.inner], info.inner);
        }
        // On this one path, the vendor's sequence stays in counter mode.
        if (__is_same(T, half) && !config.isLastAxis && !config.outputLastRow) StartCounting(count);
    }
}

}  // namespace DavsimLowering::DavsimHighLevel

ASCENDC_TWO_FORMS(CumSum, (typename T, const CumSumConfig& config = defaultCumSumConfig),
                  (const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src),
                  (const CumSumInfo& info), { DavsimHighLevel::Scan(dst, lastRow, src, work, info, config); })

}  // namespace AscendC
