// High level: masks and top elements
#pragma once

#include "../kernel_tiling/kernel_tiling.h"
#include "options.h"
#include "shapes.h"

namespace AscendC {

/// SelectWithBytesMaskShapeInfo, DropOutShapeInfo, TopKInfo: rows and their lengths
struct SelectWithBytesMaskShapeInfo {
    uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};
struct DropOutShapeInfo {
    uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};
struct TopKInfo {
    int32_t outter = 1, inner, n;
};

namespace Lowering::HighLevel {

// dst = `src` times `scale` where the mask's element is zero, and `other` elsewhere; or the reverse.
template <typename T, typename U, typename Shape>
ASCENDC_OUTLINED void SelectByElements(ASCENDC_DST_SRC, const LocalTensor<U>& mask, Work work, const Shape& shape,
                                       float scale, float other, bool zeroKeeps) {
    ASCENDC_TYPES(A selection, T, half, float);
    ASCENDC_VECTOR_ONLY {
        const Call call;
        using Flag = std::conditional_t<sizeof(U) == 1, uint8_t, std::conditional_t<sizeof(U) == 2, int16_t, int32_t>>;
        const LocalTensor<Flag> flags = mask.template ReinterpretCast<Flag>();
        const bool dense = shape.srcLastAxis == shape.maskLastAxis;
        const int64_t length = shape.srcLastAxis * (dense ? shape.firstAxis : 1);
        Rows rows(Needs::Masking, work, dense ? 1 : shape.firstAxis, length,
                  Larger(Bytes<T>(length), Bytes<U>(shape.maskLastAxis)));
        const Registers& t = rows.t;
        t.PointAtBits();
        rows.EachBatch([&] {
            rows.EachPiece(length, [&](const Piece& p) {
                const Floats y = Staging(p(Matrix{dst, length}), p(t[0])), x = p(t[0]), filler = p(t[1]);
                Lanes<uint8_t>{t.Bits().address, p.repeats} =
                    Widened(p(Matrix{flags, shape.maskLastAxis}), x, filler) == 0.f;
                x = Widened(p(Matrix{src, length}), x) * scale;
                filler = other;
                y = zeroKeeps ? Pick(x, filler) : Pick(filler, x);
                p(Matrix{dst, length}) = y;
            });
        });
    }
}

// A row's bits may start at any even byte, so they are gathered into place.
template <typename T>
ASCENDC_OUTLINED void DropByBits(ASCENDC_DST_SRC, const LocalTensor<uint8_t>& mask, Work work, DropOutShapeInfo shape,
                                 float scale) {
    ASCENDC_VECTOR_ONLY {
        const Call call;
        if (shape.srcLastAxis == 8 * shape.maskLastAxis) shape = {1, shape.firstAxis * shape.srcLastAxis, 0};
        const Registers t = Allot(Needs::Masking, work, Groups(shape.srcLastAxis, LANES), 4);
        const Floats zero = t[1], offsets = t[2];
        Ramp(t[0], t.lanes / 16);
        t.PointAtBits();
        StartCounting(t.lanes / 16);
        t[0] *= 2.f;
        offsets.As<int32_t>() = t[0];
        StartCounting(t.lanes);
        zero = 0.f;
        for (int64_t row = 0; row < shape.firstAxis; row++) {
            EachPart(shape.srcLastAxis, t.lanes, [&](int64_t first, int64_t now) {
                const int64_t at = row * shape.srcLastAxis + first;
                const Floats y = Staging(From<float>(dst, at), t[0]);
                WriteMask(0, Groups(now, 16));
                t.Bits().As<uint16_t>() = Gathered(offsets, mask.GetPhyAddr(row * shape.maskLastAxis + first / 8));
                WriteMask(0, now);
                y = Widened(From<float>(src, at), t[0]) * scale;
                y = Pick(y, zero);
                From<float>(dst, at) = y;
            });
        }
    }
}

// `count` elements to an address that need not start a block.
template <typename T>
inline void Place(const Lanes<T>& to, const Lanes<T>& from, int64_t count, const Floats& spare) {
    if (to.address % BLOCK_BYTES == 0) return StartCounting(count), to = from;
    ToBlocks(spare, from, count);
    UseLanes(1);
    using Moved = Selected<T>;
    Fold<ReduceType::MAX>(to.template As<Moved>(), Lanes<Moved>{spare.address, static_cast<uint8_t>(count), 1, 1});
}

// Sorts each row whole, as floats. `indices` and `finished` may be null.
template <typename T>
ASCENDC_OUTLINED void SortRows(const LocalTensor<T>& values, const LocalTensor<int32_t>& places,
                               const LocalTensor<T>& src, const LocalTensor<int32_t>* indices,
                               const LocalTensor<bool>* finished, Work work, int64_t k, TopKInfo info, bool largest,
                               bool small) {
    ASCENDC_TYPES(TopK, T, half, float);
    ASCENDC_VECTOR_ONLY {
        const Call call;
        const int64_t length = info.inner;
        work = work.AtLeast(TopKBytes(length));
        if (work.bytes < TopKBytes(length)) return RefuseScratch();
        const LocalTensor<float> sorted(TPosition::VECCALC, work.address, 4 * length), spare = sorted[2 * length];
        const LocalTensor<int32_t> order(TPosition::VECCALC, work.address + 16 * length, length);
        const Floats scores{static_cast<uint32_t>(spare.GetPhyAddr())}, pairs{work.address};
        const LocalTensor<uint32_t> chosen = spare[length].ReinterpretCast<uint32_t>();
        if (!indices) Progression(order, 0, 1, length);
        for (int64_t row = 0; row < info.outter; row++) {
            StartCounting(length);
            if (info.n < length) scores = -__builtin_inff();
            WriteMask(0, info.n);
            scores = Widened(From<float>(src, row * length), scores) * (largest ? 1.f : -1.f);
            StopCounting();
            const LocalTensor<int32_t> own = indices ? (*indices)[small * row * length] : order;
            Sort<float, true>(sorted, spare, own.ReinterpretCast<uint32_t>(), spare, length / SORT_RUN);
            pipe_barrier(PIPE_V);
            Extract(spare, chosen, sorted, Groups(k, SORT_RUN));
            pipe_barrier(PIPE_V);
            StartCounting(k);
            if (!largest) scores *= -1.f;
            if (finished) {
                Order<HardEvent::V_S>();
                if (finished->GetValue(row)) From(chosen) = static_cast<uint32_t>(info.n);
                Order<HardEvent::S_V>();
            }
            pairs.Packed<T>() = scores;
            const Floats blocks{static_cast<uint32_t>(work.address + 20 * length)};
            Place(From(values, row * (small ? k : RoundUp(k, PER_BLOCK<T>))), pairs.As<T>(), k, blocks);
            Place(From(places, row * (small ? k : RoundUp(k, PER_BLOCK<int32_t>))), From(chosen).As<int32_t>(), k,
                  blocks);
        }
    }
}

}  // namespace Lowering::HighLevel

/// Select, SelectWithBytesMask: the first source where the mask's element is zero, and the second elsewhere
#define ASCENDC_BYTE_SELECT(Name, SOURCES, zeroKeeps)                                               \
    template <typename T, typename U, bool isReuseMask = true>                                      \
    inline void Name(const LocalTensor<T>& dst, ASCENDC_UNWRAP SOURCES, const LocalTensor<U>& mask, \
                     const LocalTensor<uint8_t>& work, const SelectWithBytesMaskShapeInfo& info) {  \
        HighLevel::SelectByElements(dst, src, mask, work, info, 1.f, scalar, zeroKeeps);            \
    }
ASCENDC_BYTE_SELECT(Select, (const LocalTensor<T>& src, T scalar), true)
ASCENDC_BYTE_SELECT(Select, (T scalar, const LocalTensor<T>& src), false)
ASCENDC_BYTE_SELECT(SelectWithBytesMask, (const LocalTensor<T>& src, T scalar), true)
ASCENDC_BYTE_SELECT(SelectWithBytesMask, (T scalar, const LocalTensor<T>& src), false)
#undef ASCENDC_BYTE_SELECT

/// DropOut: with a mask of bytes or of bits
ASCENDC_TWO_FORMS(DropOut, (typename T, bool isInitBitMode = false, uint32_t mode = 0),
                  (ASCENDC_DST_SRC, const LocalTensor<uint8_t>& mask), (const float keep, const DropOutShapeInfo& info),
                  {
                      if (mode == 0 ? info.maskLastAxis < info.srcLastAxis : mode > 2)
                          return HighLevel::DropByBits(dst, src, mask, work, info, 1 / keep);
                      HighLevel::SelectByElements(dst, src, mask, work, info, 1 / keep, 0.f, false);
                  })

/// TopK: the largest or smallest of each row in order, with their indices, for half and float
ASCENDC_TWO_FORMS(TopK,
                  (typename T, bool isInitIndex = false, bool isHasFinish = false, bool isReuseSource = false,
                   TopKMode mode = TopKMode::TOPK_NORMAL),
                  (const LocalTensor<T>& values, const LocalTensor<int32_t>& places, const LocalTensor<T>& src,
                   const LocalTensor<int32_t>& indices, const LocalTensor<bool>& finished),
                  (const int32_t k, const TopkTiling&, const TopKInfo& info, const bool isLargest = true), {
                      HighLevel::SortRows(values, places, src, isInitIndex ? &indices : nullptr,
                                          isHasFinish ? &finished : nullptr, work, k, info, isLargest,
                                          mode == TopKMode::TOPK_NSMALL);
                  })

}  // namespace AscendC
