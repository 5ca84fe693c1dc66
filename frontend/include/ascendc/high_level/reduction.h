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

namespace Lowering::HighLevel {

// dst[row] = scale times the reduction of the row.
template <ReduceType type, typename T>
ASCENDC_OUTLINED void ReduceRows(ASCENDC_DST_SRC, Work work, int64_t count, int64_t length, int64_t stride,
                                 float scale) {
    ASCENDC_VECTOR_ONLY {
        const Call call;
        if (count == 0 || length == 0) return;
        Rows rows(type == ReduceType::NONE ? Needs::ReduceBytes : Needs::Reduce, work, count, length, Bytes<T>(stride),
                  sizeof(T));
        const auto values = [&](const Piece& p) { return Widened(p(Matrix{src, stride}), p(rows.t[1])); };
        rows.EachBatch([&] {
            if constexpr (__is_same(T, float)) {
                rows.ReduceInto<type>(From(dst, rows.first), length, length, values);
            } else {
                rows.Reduce<type>(rows.t[1], length, length, values);
                if (scale != 1) rows.t[1] *= scale;
                rows.Store(dst, rows.t[1], true);
            }
        });
        if constexpr (__is_same(T, float))
            if (scale != 1) StartCounting(count), From(dst) *= scale;
    }
}

// Results are collected as floats, a block of the destination at a time.
template <ReduceType type, typename T>
ASCENDC_OUTLINED void ReduceRowsOfBytes(ASCENDC_DST_SRC, Work work, int64_t count, int64_t length, int64_t stride) {
    ASCENDC_VECTOR_ONLY
        for (int64_t first = 0; first < count; first += BLOCK_BYTES) {
            const Call call;
            const LocalTensor<T> part = src[first * stride];
            const int64_t now = Smaller(BLOCK_BYTES, count - first);
            Rows rows(Needs::ReduceBytes, work, now, length, stride);
            const Floats results = rows.t.Statistic(0);
            rows.EachBatch([&] {
                const Floats result{static_cast<uint32_t>(results.address + rows.first * sizeof(float))};
                rows.ReduceInto<type>(result, length, length, [&](const Piece& p) {
                    return Widened(p(Matrix{part, stride}), p(rows.t[1]), p(rows.t[2]));
                });
            });
            UseLanes(now);
            rows.t[0].As<half>() = results;
            From(dst, first) = rows.t[0].As<half>();
        }
}

// dst[column] = scale times the reduction of the column.
template <ReduceType type, typename T>
ASCENDC_OUTLINED void ReduceColumns(ASCENDC_DST_SRC, Work work, int64_t count, int64_t length, int64_t stride,
                                    float scale) {
    ASCENDC_VECTOR_ONLY {
        const Call call;
        if constexpr (__is_same(T, float)) {
            StartCounting(length);
            From(dst) = From(src);
            const bool tall = stride / PER_BLOCK<T> <= MAX_REPEAT_TIMES && count > 2 * Groups(length, LANES);
            for (int64_t row = 1; !tall && row < count; row++)
                From(dst) = Combined<type>(From(src, row * stride), From(dst));
            for (int64_t column = 0; tall && column < length; column += LANES) {
                UseLanes(Smaller(LANES, length - column));
                for (int64_t row = 1; row < count; row += MAX_REPEAT_TIMES) {
                    const Piece p{row, column, 0, static_cast<uint8_t>(Smaller(MAX_REPEAT_TIMES, count - row)), false};
                    p(dst) = Combined<type>(p(Matrix{src, stride}), p(dst));
                }
            }
            if (scale != 1) StartCounting(length), From(dst) *= scale;
        } else {
            Rows rows(Needs::ReduceBytes, work, 1, length, 0);
            rows.TakeSingly();
            rows.EachPiece(length, [&](Piece p) {
                const Floats total = p(rows.t[0]), spare = p(rows.t[2]);
                total = Widened(p(src), total, spare);
                for (p.row = 1; p.row < count; p.row++)
                    total = Combined<type>(Widened(p(Matrix{src, stride}), p(rows.t[1]), spare), total);
                if (scale != 1) total *= scale;
                if constexpr (sizeof(T) == 1) spare.Packed<half>() = total, p(dst) = spare.Packed<half>();
                else p(dst) = total;
            });
        }
    }
}

template <ReduceType type, typename Axes, typename T>
inline void ReduceByPattern(ASCENDC_DST_SRC, Work work, const uint32_t shape[], bool mean) {
    static_assert(SupportType<Axes, Pattern::Reduce::AR, Pattern::Reduce::RA>(), "A2 and A3 reduce only AR and RA");
    constexpr bool byRow = __is_same(Axes, Pattern::Reduce::AR);
    const int64_t stride = RoundUp(shape[1], PER_BLOCK<T>);
    const float scale = mean ? 1.f / shape[byRow] : 1.f;
    if constexpr (!byRow) ReduceColumns<type>(dst, src, work, shape[0], shape[1], stride, scale);
    else if constexpr (sizeof(T) == 1) ReduceRowsOfBytes<type>(dst, src, work, shape[0], shape[1], stride);
    else ReduceRows<type>(dst, src, work, shape[0], shape[1], stride, scale);
}

// Adds in float, which is exact while the sum of the magnitudes is below 2^24.
template <typename T>
ASCENDC_OUTLINED void SumExclusiveOr(ASCENDC_DST_SRCS, Work work, int64_t count) {
    ASCENDC_VECTOR_ONLY {
        const Call call;
        Rows rows(Needs::ReduceBytes, work, 1, count, 0);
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
    }
}

template <typename T>
ASCENDC_OUTLINED void ScanColumns(ASCENDC_DST_SRC, Work work, int64_t count, int64_t length) {
    InParts<Needs::CumSum, float>(work, length, [&](const Registers& t, int64_t first) {
        for (int64_t at = first; at < count * length; at += length) {
            if (at == first) t[0] = From<float>(src, at);
            else t[0] += Widened(From<float>(src, at), t[1]);
            From<float>(dst, at) = t[0];
        }
    });
}

// Each step adds the element so many places back, and the distance doubles. A part is whole rows, or some of one.
template <typename T>
ASCENDC_OUTLINED void ScanRows(ASCENDC_DST_SRC, Work work, int64_t count, int64_t length) {
    const Call call;
    const Registers t = Allot(Needs::CumSum, work, Groups(count * length, LANES), sizeof(T));
    const Floats sums = t[0], index = t[1], column = t[2], offsets = t[3], earlier = t[4];
    const int64_t span = Smaller(length, t.lanes), together = Smaller(count, t.lanes / span);
    Ramp(index, span * together);
    t.PointAtBits();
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

}  // namespace Lowering::HighLevel

/// Sum, Mean: of each row, for half and float, added in float
ASCENDC_TWO_FORMS(Sum, (typename T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false),
                  (ASCENDC_DST_SRC), (const SumParams& p), {
                      ASCENDC_TYPES(Sum, T, half, float);
                      HighLevel::ReduceRows<ReduceType::SUM>(dst, src, work, p.outter, p.n, p.inner, 1.f);
                  })
ASCENDC_TWO_FORMS(Mean,
                  (typename T, typename Accumulator = T, bool isReuseSource = false, bool isBasicBlock = false,
                   int32_t reduceDim = -1),
                  (ASCENDC_DST_SRC), (const MeanParams& p), {
                      ASCENDC_TYPES(Mean, T, half, float);
                      HighLevel::ReduceRows<ReduceType::SUM>(dst, src, work, p.outter, p.n, p.inner, 1.f / p.n);
                  })

/// ReduceSum, ReduceMean, ReduceProd, ReduceMax, ReduceMin, ReduceAny, ReduceAll: with a pattern, along either axis
#define ASCENDC_BY_PATTERN(Name, TYPE, mean, ...)                                                          \
    ASCENDC_TWO_FORMS(Name, (class T, class Axes, bool isReuseSource = false), (ASCENDC_DST_SRC),          \
                      (const uint32_t shape[], bool /* padded */), {                                       \
                          ASCENDC_TYPES(Name, T, __VA_ARGS__);                                             \
                          HighLevel::ReduceByPattern<ReduceType::TYPE, Axes>(dst, src, work, shape, mean); \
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
    HighLevel::SumExclusiveOr(dst, src0, src1, work, count);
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

namespace Lowering::HighLevel {

template <typename T>
inline void Scan(const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src, Work work,
                 const CumSumInfo& info, const CumSumConfig& config) {
    ASCENDC_TYPES(CumSum, T, half, float);
    ASCENDC_VECTOR_ONLY {
        if (info.outter == 0 || info.inner == 0) return;
        if (config.isLastAxis) ScanRows(dst, src, work, info.outter, info.inner);
        else ScanColumns(dst, src, work, info.outter, info.inner);
        if (config.outputLastRow)
            MapInType(lastRow, dst[(info.outter - 1) * info.inner], info.inner, [](auto y, auto x) { y = x; });
    }
}

}  // namespace Lowering::HighLevel

ASCENDC_TWO_FORMS(CumSum, (typename T, const CumSumConfig& config = defaultCumSumConfig),
                  (const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src),
                  (const CumSumInfo& info), { HighLevel::Scan(dst, lastRow, src, work, info, config); })

}  // namespace AscendC
