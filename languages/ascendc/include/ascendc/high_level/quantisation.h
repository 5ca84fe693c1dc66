// High level: quantisation
#pragma once

#include "rows.h"

namespace AscendC {

/// DequantParams, DeQuantMode, AntiQuantShapeInfo, AscendQuantConfig: shapes and options
struct DequantParams {
    uint32_t m, n, calCount;
};
enum DeQuantMode { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };
struct AntiQuantShapeInfo {
    uint32_t offsetHeight = 0, offsetWidth = 0, scaleHeight = 0, scaleWidth = 0;
};
struct AscendQuantConfig {
    uint32_t calcCount = 0, offsetCount = 0, scaleCount = 0, workLocalSize = 0;
};
constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG;

namespace DavsimLowering::DavsimHighLevel {

// A scale or an offset in the type of `spare`: a row of them, or a scalar.
template <typename T, typename U>
DAVSIM_INLINE Lanes<T> Factor(const LocalTensor<U>& row, const Piece& p, const Lanes<T>& spare) {
    if constexpr (__is_same(T, U)) {
        return p(row);
    } else if constexpr (__is_same(U, uint64_t)) {
        // The low half of each word is a float. The repeats of a piece of several rows all use the same ones.
        const LocalTensor<float> words = row[p.column].template ReinterpretCast<float>(),
                                 kept(TPosition::VECCALC, spare.address, 0);
        Keep(kept, words, 0, 1, true, 2 * p.lanes * (p.along ? p.repeats : 1), {1, 1, 0, 0});
        pipe_barrier(PIPE_V);
        UseLanes(p.lanes);
        return {spare.address, p.repeats, 1, static_cast<uint8_t>(8 * p.along)};
    } else {
        return spare = p(row), spare;
    }
}
template <typename T>
DAVSIM_INLINE T Factor(float scalar, const Piece&, const Lanes<T>&) {
    return scalar;
}

template <typename T, typename Scale>
ASCENDC_OUTLINED void Dequantise(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src, const Scale& scale,
                                 Work work, DequantParams shape, DeQuantMode mode) {
    ASCENDC_TYPES(AscendDequant, T, half, bfloat16_t, float);
    ASCENDC_VECTOR_ONLY {
        if (shape.calCount == 0) return;
        if (mode == DEQUANT_WITH_SINGLE_ROW && shape.m == 1 && shape.calCount % PER_BLOCK<T> == 0 &&
            shape.n % shape.calCount == 0)
            shape = {shape.n / shape.calCount, shape.calCount, shape.calCount};
        const Matrix out{dst, RoundUp(shape.n, PER_BLOCK<T>)};
        const Extent results = Of(dst, Span(shape.m, out.stride, shape.calCount)),
                     in = Of(src, int64_t{shape.m} * shape.n), scales = Of(scale, shape.calCount);
        Use use = Between(ByTheRow(shape.m, shape.n * FLOAT_BYTES, BlocksOfFloats(shape.calCount)), work);
        use.reported = Reported::Dequant(shape.m, shape.n).least;
        const Call call(work, use, {results, in, scales}, Edge::BARRIER, scales);
        call.Apart(results, in, InPlace::HARMLESS);
        Rows rows({__is_same(Scale, float) ? 1 : 2}, call.room, shape.m, shape.calCount, Bytes<int32_t>(shape.n),
                  PER_BLOCK<half>);
        if (results.Overlaps(in)) rows.TakeSingly();
        rows.EachBatch([&] {
            rows.EachPiece(shape.calCount, [&](const Piece& p) {
                const Floats y = Staging(p(out), p(rows.t[0]));
                y = p(Matrix{src, shape.n});
                y *= Factor(scale, p, p(rows.t[1]));
                p(out) = y;
            });
        });
    }
}

// In half, as the manual describes it.
template <typename T, typename Scale, typename Offset>
ASCENDC_OUTLINED void Quantise(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, const Scale& scale,
                               const Offset& offset, Work work, int64_t length, int64_t count,
                               int64_t declaredBytes) {
    ASCENDC_TYPES(AscendQuant, T, half, float);
    ASCENDC_VECTOR_ONLY {
        if (length == 0) return;
        Use use = Cut{1, 1, sizeof(half)}.On(work, length, Reported::Quant(count).least);
        use.least = Larger(use.least, declaredBytes);
        constexpr bool convertsScales = __is_same(Scale, LocalTensor<float>);
        const Call call(work, use, {Of(dst, count), Of(src, count), Of(scale, length), Of(offset, length)},
                        Edge::BARRIER, convertsScales ? Of(scale, length) : Of(src, count));
        Rows rows({2}, call.room, count / length, length, Bytes<T>(length), PER_BLOCK<int8_t>);
        // The result may lie over the source, and then must not overtake it.
        if (dst.GetPhyAddr() == src.GetPhyAddr()) rows.TakeSingly();
        rows.EachBatch([&] {
            rows.EachPiece(length, [&](const Piece& p) {
                const Lanes<half> y = p(rows.t[0]).Packed<half>(), spare = p(rows.t[1]).Packed<half>();
                y = p(Matrix{src, length});
                y *= Factor(scale, p, spare);
                y += Factor(offset, p, spare);
                p(Matrix{dst, length}) = y;
            });
        });
    }
}

// Calls `adjust(y, piece, spare, rows)` between the two conversions. Half is computed in half, and bfloat16 in float.
template <typename T, typename U, typename F>
DAVSIM_INLINE void Unpack(const Matrix<T>& dst, const Matrix<U>& src, const Rows& rows, int64_t from, int64_t to,
                          F adjust) {
    rows.EachPiece(from, to, to, [&](const Piece& p) {
        if constexpr (__is_same(T, half)) {
            p(dst) = p(src);
            adjust(p(dst), p, p(rows.t[1]).Packed<half>());
        } else {
            adjust(Widened(p(src), p(rows.t[0]), p(rows.t[1])), p, p(rows.t[1]));
            p(dst) = p(rows.t[0]);
        }
    });
}

// `count` rows that share their factors. `offset` may be null.
template <typename T, typename U, typename Scale>
ASCENDC_OUTLINED void AntiQuantiseRows(const LocalTensor<T>& dst, const LocalTensor<U>& src, const Scale* offset,
                                       const Scale& scale, const Work& room, int64_t count, int64_t length) {
    Rows rows({__is_same(T, half) ? 0 : 2}, room, count, length, Bytes<T>(length), PER_BLOCK<U>);
    rows.EachBatch([&] {
        Unpack(Matrix{dst, length}, Matrix{src, length}, rows, 0, length, [&](auto y, const Piece& p, auto spare) {
            if (offset) y += Factor(*offset, p, spare);
            y *= Factor(scale, p, spare);
        });
    });
}

// Each run of `length` elements has factors of its own. For half there is no scratch, so the scalar unit reads them.
template <typename T, typename U>
ASCENDC_OUTLINED void AntiQuantiseRuns(const LocalTensor<T>& dst, const LocalTensor<U>& src,
                                       const LocalTensor<T>* offset, const LocalTensor<T>& scale, const Work& room,
                                       int64_t count, int64_t length) {
    if constexpr (__is_same(T, half)) {
        StartCounting(count * length);
        From(dst) = From<half>(src);
        const ScalarReads reads;
        WriteMask(0, length);
        for (int64_t run = 0; run < count; run++) {
            if (offset) From(dst, run * length) += offset->GetValue(run);
            From(dst, run * length) *= scale.GetValue(run);
        }
    } else {
        Rows rows({2, false, 2}, room, count, length, Bytes<T>(length), PER_BLOCK<U>);
        const Floats shift = rows.t.Statistic(0), factor = rows.t.Statistic(1);
        rows.EachBatch([&] {
            if (offset) rows.Load(shift, *offset, true);
            rows.Load(factor, scale, true);
            Unpack(Matrix{dst, length}, Matrix{src, length}, rows, 0, length, [&](auto y, const Piece& p, auto) {
                if (offset) y += p.Spread(shift);
                y *= p.Spread(factor);
            });
        });
    }
}

// Runs `body(room)` under the terms of `AscendAntiQuant`.
template <typename T, typename U, typename F>
DAVSIM_INLINE void AntiQuantising(const LocalTensor<T>& dst, const LocalTensor<U>& src, Work work, int64_t count,
                                  Sizes sizes, Extent offsets, Extent scales, F body) {
    ASCENDC_TYPES(AscendAntiQuant, T, half, bfloat16_t);
    ASCENDC_TYPES(AscendAntiQuant, U, int8_t, int4b_t);
    ASCENDC_VECTOR_ONLY {
        // For bfloat16_t with tensors of factors, what the vendor's sequence reads first depends on the shape.
        const Call call(work, __is_same(T, half) ? Use{} : Between(sizes, work),
                        {Of(dst, count), Of(src, count), offsets, scales},
                        __is_same(T, half) || scales.bytes == 0 ? Edge::OPEN : Edge::BARRIER);
        call.Apart(Of(dst, count), Of(src, count), InPlace::WRONG);
        body(call.room);
    }
}

template <typename T, typename U>
inline void AntiQuantiseAll(const LocalTensor<T>& dst, const LocalTensor<U>& src, const float* offset, float scale,
                            Work work) {
    const int64_t count = src.GetSize();
    AntiQuantising(dst, src, work, count, Reported::AntiQuant(count, 1, 1, false), {}, {},
                   [&](const Work& room) { AntiQuantiseRows(dst, src, offset, scale, room, 1, count); });
}

template <bool transposed, typename T, typename U>
inline void AntiQuantise(const LocalTensor<T>& dst, const LocalTensor<U>& src, const LocalTensor<T>* offset,
                         const LocalTensor<T>& scale, Work work, int64_t k, const AntiQuantShapeInfo& info) {
    const ShapeInfo own = scale.GetShapeInfo();
    const bool given = info.scaleHeight != 0 && info.scaleWidth != 0;
    int64_t height = given ? info.scaleHeight : own.shape[0], width = given ? info.scaleWidth : own.shape[1];
    if (k == 0) return;
    // With no shape at all, there is one group.
    if (height == 0 || width == 0)
        height = transposed ? src.GetSize() / k : 1, width = transposed ? 1 : src.GetSize() / k;
    const int64_t scales = height * width, channels = transposed ? height : width, count = channels * k;
    // The helper allows for all the groups at once. One at a time is the least that could serve.
    const Sizes sizes{Reported::AntiQuant(count, transposed ? k : k / height, channels, transposed).least,
                      Reported::AntiQuant(count, k, scales, transposed).most};
    AntiQuantising(dst, src, work, count, sizes, Of(offset, scales), Of(scale, scales), [&](const Work& room) {
        if constexpr (transposed) return AntiQuantiseRuns(dst, src, offset, scale, room, scales, k / width);
        for (int64_t group = 0, rows = k / height; !transposed && group < height; group++) {
            const LocalTensor<T> offsets = (offset ? *offset : scale)[group * width];
            AntiQuantiseRows(dst[group * rows * width], src[group * rows * width], offset ? &offsets : nullptr,
                             scale[group * width], room, rows, width);
        }
    });
}

}  // namespace DavsimLowering::DavsimHighLevel

/// AscendDequant: int32_t times a scalar or a row of float, bfloat16_t or uint64_t scales
#define ASCENDC_DEQUANT_HEAD (typename T, typename S, DeQuantMode mode = DEQUANT_WITH_SINGLE_ROW)
#define ASCENDC_DEQUANT_TENSORS const LocalTensor<T>& dst, const LocalTensor<int32_t>& src
ASCENDC_TWO_FORMS(AscendDequant, ASCENDC_DEQUANT_HEAD, (ASCENDC_DEQUANT_TENSORS, const LocalTensor<S>& scale),
                  (DequantParams shape), { DavsimHighLevel::Dequantise(dst, src, scale, work, shape, mode); })
ASCENDC_TWO_FORMS(AscendDequant, ASCENDC_DEQUANT_HEAD, (ASCENDC_DEQUANT_TENSORS, const S scale), (DequantParams shape),
                  { DavsimHighLevel::Dequantise(dst, src, static_cast<float>(scale), work, shape, mode); })
ASCENDC_TWO_FORMS(AscendDequant, ASCENDC_DEQUANT_HEAD, (ASCENDC_DEQUANT_TENSORS, const LocalTensor<S>& scale),
                  (const uint32_t count = 0), {
                      DavsimHighLevel::Dequantise(dst, src, scale, work, {1, src.GetSize(), count ? count : scale.GetSize()},
                                            mode);
                  })
#undef ASCENDC_DEQUANT_TENSORS
#undef ASCENDC_DEQUANT_HEAD

/// AscendAntiQuant: int8_t or int4b_t plus an offset, times a scale, by tensor or by channel and group
#define ASCENDC_ANTIQUANT(FACTORS, ...)                                                               \
    ASCENDC_TWO_FORMS(AscendAntiQuant, (typename U, typename T, bool isTranspose),                    \
                      (const LocalTensor<T>& dst, const LocalTensor<U>& src, ASCENDC_UNWRAP FACTORS), \
                      (const uint32_t k, const AntiQuantShapeInfo& info = {}), __VA_ARGS__)
ASCENDC_ANTIQUANT((const LocalTensor<T>& offset, const LocalTensor<T>& scale),
                  DavsimHighLevel::AntiQuantise<isTranspose>(dst, src, &offset, scale, work, k, info))
ASCENDC_ANTIQUANT((const LocalTensor<T>& scale),
                  DavsimHighLevel::AntiQuantise<isTranspose, T>(dst, src, nullptr, scale, work, k, info))
ASCENDC_ANTIQUANT((const T offset, const T scale), const float shift = offset;
                  DavsimHighLevel::AntiQuantiseAll(dst, src, &shift, scale, work))
template <typename U, typename T, bool isTranspose>
inline void AscendAntiQuant(const LocalTensor<T>& dst, const LocalTensor<U>& src, const T scale,
                            const LocalTensor<uint8_t>& work, const uint32_t, const AntiQuantShapeInfo& = {}) {
    DavsimHighLevel::AntiQuantiseAll(dst, src, nullptr, scale, work);
}
#undef ASCENDC_ANTIQUANT

/// AscendQuant: half or float times a scale, plus an offset, to int8_t, by tensor or by channel
#define ASCENDC_QUANT(FACTORS, length, total)                                                                        \
    ASCENDC_TWO_FORMS(                                                                                               \
        AscendQuant,                                                                                                 \
        (typename T, bool isReuseSource = false, const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG),        \
        (const LocalTensor<int8_t>& dst, const LocalTensor<T>& src), FACTORS, {                                      \
            const int64_t all = config.calcCount ? config.calcCount : total;                                         \
            DavsimHighLevel::Quantise(dst, src, scale, offset, work, config.scaleCount ? config.scaleCount : length, all,  \
                                config.calcCount ? config.workLocalSize : 0);                                        \
        })
ASCENDC_QUANT((const float scale, const float offset, const uint32_t count), all, count)
ASCENDC_QUANT((const float scale, const float offset), all, src.GetSize())
ASCENDC_QUANT((const LocalTensor<T>& scale, const T offset, const uint32_t channels, const uint32_t count), channels,
              count)
ASCENDC_QUANT((const LocalTensor<T>& scale, const T offset), scale.GetSize(), src.GetSize())
ASCENDC_QUANT((const LocalTensor<T>& scale, const LocalTensor<T>& offset, const uint32_t channels, const uint32_t,
               const uint32_t count),
              channels, count)
ASCENDC_QUANT((const LocalTensor<T>& scale, const LocalTensor<T>& offset), scale.GetSize(), src.GetSize())
#undef ASCENDC_QUANT

}  // namespace AscendC
