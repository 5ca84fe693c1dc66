// High level: sequences, broadcasts and changes of shape
#pragma once

#include "options.h"
#include "rows.h"
#include "tiling_checks.h"

namespace AscendC {

namespace DavsimLowering::DavsimHighLevel {

template <typename T>
ASCENDC_OUTLINED void Progression(const LocalTensor<T>& dst, T start, T step, int64_t count) {
    ASCENDC_TYPES(Arange, T, int16_t, int32_t, half, float);
    using Wide = std::conditional_t<__is_same(T, half), float, T>;
    ASCENDC_VECTOR_ONLY {
        if (count <= 0) return;
        // A half counts exactly up to 2048. Later parts come first, so that the first part's ramp serves them all.
        const int64_t part = __is_same(T, half) ? 2048 : count;
        CreateVecIndex(dst, static_cast<T>(0), Smaller(part, count));
        pipe_barrier(PIPE_V);
        StartCounting(Smaller(part, count));
        From(dst) *= step;
        for (int64_t first = (count - 1) / part * part; first >= 0; first -= part) {
            WriteMask(0, Smaller(part, count - first));
            From(dst, first) = From(dst) + static_cast<T>(first ? start + static_cast<Wide>(first) * step : start);
        }
        StopCounting();
    }
}

// An axis of a result, and its stride in the source. Places outside `low` to `high` are padding.
struct Axis {
    Axis(int64_t size, int64_t stride) : Axis(size, stride, 0, size) {}
    Axis(int64_t size, int64_t stride, int64_t low, int64_t high) : size(size), stride(stride), low(low), high(high) {}
    int64_t size, stride, low, high;
};

// Fills `dst` in order by gathering elements of type `Moved` from `source` on. The last axis is the innermost.
template <typename Moved, typename T>
ASCENDC_OUTLINED void GatherAxes(const LocalTensor<T>& dst, int64_t source, const Registers& t, const Axis* axes,
                                 int rank, Moved padding) {
    constexpr float OUTSIDE = 0x1p20f;  // Beyond any address.
    const Floats ramp = t[0], rest = t[1], digit = t[2], address = t[3];
    int64_t total = 1;
    bool padded = false;
    for (int i = 0; i < rank; i++) total *= axes[i].size, padded |= axes[i].low > 0 || axes[i].high < axes[i].size;
    if (padded) t.PointAtBits(), t.Statistic(0).As<Moved>() = padding;
    Ramp(ramp, Smaller(total, t.lanes));
    EachPart(total, t.lanes, [&](int64_t first, int64_t now) {
        rest = ramp + first;
        address = static_cast<float>(source);
        for (int64_t i = 0, inner = total; i < rank; i++) {
            const Axis& axis = axes[i];
            if (axis.size == 1) continue;
            inner /= axis.size;
            if (inner == 1 && axis.stride == 0) break;
            if (inner > 1) {
                digit = rest + .5f;
                digit *= 1.f / inner;
                digit = Floor(digit);
                rest = PlusProduct(digit, -inner);
            }
            const Floats& place = inner > 1 ? digit : rest;
            address = PlusProduct(place, Bytes<Moved>(axis.stride));
            if (axis.low > 0 || axis.high < axis.size) {
                digit = place - (axis.low + axis.high - 1) / 2.f;
                digit = Abs(digit);
                digit -= (axis.high - axis.low - 1) / 2.f;
                digit = Max(digit, 0.f);
                address = PlusProduct(digit, OUTSIDE);
            }
        }
        if (padded) {
            t.Bits() = address < OUTSIDE / 2;
            digit = static_cast<float>(t.Statistic(0).address);
            address = Pick(address, digit);
        }
        digit.As<int32_t>() = address;
        From(dst, first) = Gathered(digit, 0);
    });
}

template <typename T, int rank>
inline void Permute(ASCENDC_DST_SRC, const Work& room, const Axis (&axes)[rank], int64_t offset = 0, T padding = T{}) {
    static_assert(sizeof(T) == 2 || sizeof(T) == 4, "this call takes only 16-bit and 32-bit types on A2 and A3");
    int64_t total = 1;
    for (const Axis& axis : axes) total *= axis.size;
    if (total == 0) return;
    GatherAxes(dst, src.GetPhyAddr() + Bytes<T>(offset), Allot({4, true, 1}, room, Groups(total, LANES), PER_BLOCK<T>),
               axes, rank, static_cast<Word<T>>(BitsOf(padding)));
}

// Copies the first row down, doubling what is done at each step.
template <typename T>
inline void RepeatRow(ASCENDC_DST_SRC, int64_t rows, int64_t length) {
    using Moved = std::conditional_t<sizeof(T) == 4, uint32_t, uint16_t>;
    const auto copy = [&](const Lanes<T>& to, const Lanes<T>& from, int64_t count) {
        StartCounting(Groups(Bytes<T>(count), sizeof(Moved)));
        to.template As<Moved>() = from.template As<Moved>();
    };
    if (rows > 1 && length % PER_BLOCK<T> != 0) return Refuse("along axis 0 needs rows of whole 32-byte blocks");
    copy(From(dst), From(src), length);
    for (int64_t done = 1; done < rows; done *= 2)
        copy(From(dst, done * length), From(dst), Smaller(done, rows - done) * length);
}

// The scalar unit reads the element, as in the vendor's sequence.
template <typename T>
inline void RepeatElement(ASCENDC_DST_SRC, int64_t count) {
    Order<HardEvent::V_S>();
    const Word<T> bits = src.template ReinterpretCast<Word<T>>().GetValue(0);
    Order<HardEvent::S_V>();
    StartCounting(count);
    From(dst).template As<Word<T>>() = bits;
}

// Each element becomes a block of scratch, which then spreads along its row. The last rows come first, so that the
// source may lie under the first ones.
template <typename T>
inline void RepeatElementsInBlocks(ASCENDC_DST_SRC, const Work& room, int64_t count, int64_t length) {
    const int64_t batch = Smaller(room.bytes / BLOCK_BYTES, 240) / PER_BLOCK<T> * PER_BLOCK<T>;
    const int64_t blocks = length / PER_BLOCK<T>;
    const uint32_t spread = room.address;
    for (int64_t first = (count - 1) / batch * batch; first >= 0; first -= batch) {
        const uint8_t now = Smaller(batch, count - first);
        const bool along = blocks > MAX_REPEAT_TIMES || now <= blocks / 8;
        ToBlocks({spread}, From(src, first), now);
        for (int64_t row = 0; along && row < now; row++) {
            StartCounting(length);
            From(dst, (first + row) * length).template As<Word<T>>() =
                Lanes<Word<T>>{static_cast<uint32_t>(spread + row * BLOCK_BYTES), 1, 0, 0};
        }
        for (int64_t column = 0; !along && column < length; column += PER_REPEAT<T>) {
            UseLanes(Smaller(PER_REPEAT<T>, length - column));
            const uint32_t address = dst.GetPhyAddr(first * length + column);
            Lanes<Word<T>>{address, now, 1, static_cast<uint8_t>(blocks), &dst.address_} =
                Lanes<Word<T>>{spread, now, 0, 1};
        }
    }
}

template <typename T>
inline void RepeatElements(ASCENDC_DST_SRC, Work room, int64_t count, int64_t length) {
    if constexpr (sizeof(T) == 1) {
        // No instruction spreads bytes, so they go by way of half.
        const int64_t given = Padded(count, PER_BLOCK<half>), made = Padded(count * length, PER_BLOCK<half>);
        const LocalTensor<half> from(TPosition::VECCALC, room.address, given + made), to = from[given];
        room.address += from.GetLength(), room.bytes -= from.GetLength();
        StartCounting(count);
        From(from) = From<half>(src);
        RepeatElements(to, from, room, count, length);
        StartCounting(count * length);
        From<half>(dst) = From(to);
    } else if (count == 1) {
        RepeatElement(dst, src, length);
    } else if (length % PER_BLOCK<T> == 0) {
        RepeatElementsInBlocks(dst, src, room, count, length);
    } else {
        Permute(dst, src, room, {{count, 1}, {length, 0}});
    }
}

template <int dim, int axis, typename T>
ASCENDC_OUTLINED void Expand(ASCENDC_DST_SRC, Work work, const uint32_t* dstShape, const uint32_t* srcShape) {
    static_assert((dim == 1 || dim == 2) && axis >= 0 && axis < 2,
                  "Broadcast takes one or two dimensions on A2 and A3");
    static_assert(sizeof(T) <= 4, "Broadcast does not take 64-bit types on A2 and A3");
    ASCENDC_VECTOR_ONLY {
        const int64_t rows = dim == 2 ? dstShape[0] : 1, length = dstShape[dim - 1], count = rows * length;
        const int64_t given = (dim == 2 ? srcShape[0] : 1) * srcShape[dim - 1];
        if (count == 0) return;
        const Sizes sizes = Reported::Broadcast(given, rows, length, sizeof(T), axis == 1);
        const bool copies = given == count && sizeof(T) > 1;
        const bool readsAtOnce = sizeof(T) == 1 || (axis == 1 && given > 1 && !copies);
        const Call call(work, Between(sizes, work), {Of(dst, count), Of(src, given)},
                        copies ? Edge::OPEN : Edge::BARRIER, readsAtOnce ? Of(src, given) : Extent{});
        // Along rows, the vendor's sequence overtakes its source unless the scratch holds all of that at once.
        const bool overtakes = axis == 1 && sizeof(T) > 1 && (work.bytes < sizes.most || length % PER_BLOCK<T> != 0);
        call.Apart(Of(dst, count), Of(src, given),
                   given == 1                   ? InPlace::WRITTEN_LAST
                   : overtakes && given < count ? InPlace::WRONG
                                                : InPlace::HARMLESS);
        if (given == count) RepeatRow(dst, src, 1, given);
        else if (given == 1) RepeatElements(dst, src, call.room, 1, count);
        else if (dim == 1 || given != (axis == 0 ? length : rows))
            Refuse("needs a source of size one along the axis, and otherwise the shape of the result");
        else if constexpr (axis == 0) RepeatRow(dst, src, rows, length);
        else RepeatElements(dst, src, call.room, rows, length);
    }
}

template <typename T>
ASCENDC_OUTLINED void PadRows(ASCENDC_DST_SRC, Work work, const PadTiling& tiling, int64_t left, int64_t right,
                              T value) {
    ASCENDC_VECTOR_ONLY {
        const int64_t height = ASCENDC_FILLED(work, tiling, srcHeight), given = ASCENDC_FILLED(work, tiling, srcWidth);
        const int64_t width = Padded(given, PER_BLOCK<T>);
        PadTiling wanted = tiling;
        if (width == given) PlanAlignedPad(wanted, sizeof(T)), left = 0;
        else PlanUnalignedPad(wanted, ASCENDC_FILLED(work, tiling, tmpBuffer1BlockNum), sizeof(T));
        Matches(work, tiling, wanted);
        const Use use = Reaching(width == given ? 0 : 2 * Bytes<T>(wanted.tmpBuffer2Offset));
        const Extent out = Of(dst, height * width);
        Call call(work, use, {out, Of(src, height * given)}, width == given ? Edge::OPEN : Edge::BARRIER);
        if (width != given || right > 0) call.LeaveOpen(out.LastBlock());
        if (width != given)
            return Permute(dst, src, call.room,
                           {{height, given}, {width, 1, left, Smaller(left + given, width - right)}}, -left, value);
        CopyElements(dst, src, height * width);
        WriteMaskMode(false);
        WriteMask(0, LowBits(PER_BLOCK<T>) & ~LowBits(Larger(PER_BLOCK<T> - right, 0)));
        for (int64_t row = 1; right > 0 && row <= height; row++) From(dst, row * width - PER_BLOCK<T>) = value;
    }
}

template <typename T>
ASCENDC_OUTLINED void TrimRows(ASCENDC_DST_SRC, Work work, const UnPadTiling& tiling, int64_t right) {
    ASCENDC_VECTOR_ONLY {
        const uint16_t height = ASCENDC_FILLED(work, tiling, srcHeight), width = ASCENDC_FILLED(work, tiling, srcWidth);
        constexpr int EVERY_ELEMENT = 7;
        if (width % PER_BLOCK<T> != 0) work.Reject("needs rows of whole 32-byte blocks, and srcWidth is {a}", width);
        const Call call(work, {}, {}, Edge::OPEN);
        Keep(dst, src, 0, EVERY_ELEMENT, true, width - right,
             {1, height, static_cast<uint16_t>(width / PER_BLOCK<T>), 0});
    }
}

// Sixteen rows of one block at a time, with no scratch.
template <typename T>
inline void TransposeMatrix(ASCENDC_DST_SRC, int64_t height, int64_t width) {
    constexpr int F = FRACTAL_SIDE, BLOCKS = F / PER_BLOCK<T>;  // Of each row of the result.
    for (int64_t row = 0; row < height; row += F) {
        for (int64_t column = 0; column < width; column += PER_BLOCK<T>) {
            LocalTensor<T> to[F], from[F];
            for (int i = 0; i < F; i++) {
                from[i] = src[(row + i) * width + column];
                to[i] = dst[(column + i / BLOCKS) * height + row + i % BLOCKS * PER_BLOCK<T>];
            }
            TransDataTo5HD<T>(to, from, TransDataTo5HDParams(false, false, 1, 0, 0));
        }
    }
    pipe_barrier(PIPE_V);
}

// The inverse of `TransposePlan`.
inline Heads HeadsOf(TransposeType type, const ConfusionTransposeTiling& t) {
    switch (type) {
    case TransposeType::TRANSPOSE_ND2ND_ONLY: return {1, 1, t.param1, t.param2};
    case TransposeType::TRANSPOSE_NZ2ND_0213:
    case TransposeType::TRANSPOSE_NZ2NZ_0213: return {t.param1, t.param2, t.param4, t.param3};
    case TransposeType::TRANSPOSE_NZ2NZ_012_WITH_N: return {t.param1, t.param2, t.param9, t.param3};
    default: return {t.param1, t.param2, t.param6 * BLOCK_CUBE, t.param3};
    }
}

template <typename T>
ASCENDC_OUTLINED void Confuse(ASCENDC_DST_SRC, Work work, TransposeType type, const ConfusionTransposeTiling& tiling) {
    ASCENDC_VECTOR_ONLY {
        constexpr int64_t F = BLOCK_CUBE;
        if (type == TransposeType::TRANSPOSE_TYPE_NONE || type > TransposeType::TRANSPOSE_ND2ND_ONLY)
            return Refuse("does not take this TransposeType on A2 and A3");
        const bool swaps = type <= TransposeType::TRANSPOSE_NZ2NZ_0213;
        const Heads shape = HeadsOf(type, tiling);
        const int64_t b = shape.batches, n = shape.count, s = shape.height, d = shape.width, head = s * d;
        ASCENDC_FILLED(work, tiling, param1), ASCENDC_FILLED(work, tiling, param2);
        const uint32_t held = swaps ? ASCENDC_FILLED(work, tiling, param6) : 0;
        Matches(work, tiling, TransposePlan(static_cast<int64_t>(type), shape, PER_BLOCK<T>, held));
        const bool plain = type == TransposeType::TRANSPOSE_ND2ND_ONLY;
        if (plain && (s % F != 0 || d % PER_BLOCK<T> != 0))
            work.Reject("needs a height and a width that are multiples of 16, and they are {a} and {b}", s, d);
        if (!plain && d % F != 0) return NotModelled("Transpose of NZ tensors whose last axis is no multiple of 16");

        const int64_t most = Reported::Transpose(static_cast<int64_t>(type), s, sizeof(T)).most;
        const Extent out = Of(dst, b * n * head);
        Call call(work, Reaching(swaps ? Smaller(Bytes<T>(held), most) : most), {out, Of(src, b * n * head)},
                  plain ? Edge::OPEN : Edge::BARRIER);
        // The vendor's sequence has a barrier before each tile. Where the result has padding, its last tile is later.
        if (plain) call.LeaveOpen(out);
        else if (type != TransposeType::TRANSPOSE_NZ2NZ_0213 || n % F == 0) call.LeaveOpen(out.LastBlock());
        const Axis batch{b, n * head}, heads{n, head}, row{s, F}, strip{d / F, s * F}, column{F, 1};
        switch (type) {
        case TransposeType::TRANSPOSE_ND2ND_ONLY: return TransposeMatrix(dst, src, s, d);
        case TransposeType::TRANSPOSE_NZ2ND_0213:
        case TransposeType::TRANSPOSE_NZ2ND_012_WITHOUT_N:
            return Permute(dst, src, call.room, {batch, row, heads, strip, column});
        case TransposeType::TRANSPOSE_NZ2NZ_0213:
            return Permute(dst, src, call.room, {batch, row, strip, {RoundUp(n, F), head, 0, n}, column});
        case TransposeType::TRANSPOSE_NZ2ND_012_WITH_N:
            return Permute(dst, src, call.room, {batch, heads, row, strip, column});
        default: return CopyElements(dst, src, b * n * head);
        }
    }
}

// NCDHW has each H x W plane padded to whole blocks. The other two formats have channels, and for FRACTAL_Z_3D also
// images, padded with zeros to multiples of sixteen.
template <typename T, typename Shape>
ASCENDC_OUTLINED void ChangeFormat(ASCENDC_DST_SRC, Work work, const Shape& plain, bool toPlain, bool weights) {
    if ASCEND_IS_AIC return;
    constexpr int64_t F = BLOCK_CUBE;
    const int64_t n = Std::get<0>(plain), c = Std::get<1>(plain), d = Std::get<2>(plain);
    const int64_t pixels = Std::get<3>(plain) * Std::get<4>(plain), plane = RoundUp(pixels, PER_BLOCK<T>);
    const int64_t groups = Groups(c, F), together = weights ? RoundUp(n, F) : 1, box = pixels * together * F;
    const int64_t imageStride = weights ? F : d * groups * box;
    const int64_t plainCount = n * c * d * plane, tiledCount = (weights ? 1 : n) * d * groups * box;
    const Extent out = Of(dst, toPlain ? plainCount : tiledCount), in = Of(src, toPlain ? tiledCount : plainCount);
    const Call call(work, Reaching(Reported::TransData(n, c, d, pixels, toPlain, weights)), {out, in}, Edge::BARRIER,
                    toPlain && !weights ? in : Extent{});
    call.Apart(out, in, InPlace::WRONG);
    for (int64_t image = 0; image < (weights && !toPlain ? 1 : n); image++) {
        for (int64_t group = 0; group < groups; group++) {
            const int64_t channels = Smaller(F, c - group * F);
            const int64_t inPlain = (image * c + group * F) * d * plane, inTiles = image * imageStride + group * box;
            if (toPlain)
                Permute(dst[inPlain], src, call.room,
                        {{channels, 1}, {d, groups * box}, {plane, together * F, 0, pixels}}, inTiles);
            for (int64_t depth = 0; !toPlain && depth < d; depth++)
                Permute(dst[inTiles + depth * groups * box], src, call.room,
                        {{pixels, 1}, {together, c * d * plane, 0, Smaller(together, n)}, {F, d * plane, 0, channels}},
                        inPlain + depth * plane);
        }
    }
}

}  // namespace DavsimLowering::DavsimHighLevel

/// Arange, ArithProgression: for int16_t, int32_t, half and float
template <typename T>
inline void Arange(const LocalTensor<T>& dst, const T start, const T step, const int32_t count) {
    DavsimHighLevel::Progression(dst, start, step, count);
}
template <typename T>
inline void ArithProgression(const LocalTensor<T>& dst, const T start, const T step, const int32_t count) {
    DavsimHighLevel::Progression(dst, start, step, count);
}

/// Broadcast, BroadCast: one axis of one or two, for types of 8, 16 and 32 bits
#define ASCENDC_BROADCAST(Name)                                                            \
    template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false>           \
    inline void Name(ASCENDC_DST_SRC, const uint32_t* dstShape, const uint32_t* srcShape,  \
                     const LocalTensor<uint8_t>& work) {                                   \
        DavsimHighLevel::Expand<dim, axis>(dst, src, work, dstShape, srcShape);                  \
    }                                                                                      \
    template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false>           \
    inline void Name(ASCENDC_DST_SRC, const uint32_t* dstShape, const uint32_t* srcShape) { \
        DavsimHighLevel::Expand<dim, axis>(dst, src, DavsimHighLevel::Work(), dstShape, srcShape);     \
    }
ASCENDC_BROADCAST(Broadcast)
ASCENDC_BROADCAST(BroadCast)
#undef ASCENDC_BROADCAST

/// Pad, PadParams, UnPad, UnPadParams: widen rows to whole blocks, and narrow them again
struct PadParams {
    uint16_t leftPad = 0, rightPad = 0;
    int32_t padValue = 0;
};
struct UnPadParams {
    uint16_t leftPad = 0, rightPad = 0;
};
ASCENDC_TWO_FORMS(Pad, (typename T), (ASCENDC_DST_SRC, const PadParams& p), (const PadTiling& tiling),
                  { DavsimHighLevel::PadRows(dst, src, work, tiling, p.leftPad, p.rightPad, static_cast<T>(p.padValue)); })
ASCENDC_TWO_FORMS(UnPad, (typename T), (ASCENDC_DST_SRC, const UnPadParams& p), (const UnPadTiling& tiling), {
    if (p.leftPad != 0) DavsimLowering::Note("UnPad ignores leftPad, as on A2 and A3");
    DavsimHighLevel::TrimRows(dst, src, work, tiling, p.rightPad);
})

/// Transpose, ConfusionTranspose: with a tiling, the seven changes of layout that A2 has, for axes in multiples of 16
#define ASCENDC_CONFUSION(Name)                                                     \
    ASCENDC_TWO_FORMS(Name, (typename T), (ASCENDC_DST_SRC),                        \
                      (TransposeType type, const ConfusionTransposeTiling& tiling), \
                      { DavsimHighLevel::Confuse(dst, src, work, type, tiling); })
ASCENDC_CONFUSION(Transpose)
ASCENDC_CONFUSION(ConfusionTranspose)
#undef ASCENDC_CONFUSION

/// TransData, TransDataParams, TransDataConfig: between NCDHW and either NDC1HWC0 or FRACTAL_Z_3D, for 16-bit types
template <typename T, typename U>
struct TransDataParams {
    T srcLayout;
    U dstLayout;
};
ASCENDC_TWO_FORMS(TransData, (const TransDataConfig& config, typename T, typename U, typename S), (ASCENDC_DST_SRC),
                  (const TransDataParams<U, S>& p), {
                      ASCENDC_TYPES(TransData, T, int16_t, uint16_t, half, bfloat16_t);
                      constexpr bool toPlain = config.dstFormat == DataFormat::NCDHW;
                      constexpr DataFormat tiled = toPlain ? config.srcFormat : config.dstFormat;
                      static_assert((toPlain || config.srcFormat == DataFormat::NCDHW) &&
                                        (tiled == DataFormat::NDC1HWC0 || tiled == DataFormat::FRACTAL_Z_3D),
                                    "TransData does not take this pair of formats");
                      if constexpr (toPlain)
                          DavsimHighLevel::ChangeFormat(dst, src, work, p.dstLayout.GetShape(), true,
                                                  tiled == DataFormat::FRACTAL_Z_3D);
                      else
                          DavsimHighLevel::ChangeFormat(dst, src, work, p.srcLayout.GetShape(), false,
                                                  tiled == DataFormat::FRACTAL_Z_3D);
                  })

}  // namespace AscendC
