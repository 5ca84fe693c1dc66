// What the element-wise high-level calls share. None of it is public.
//
// A formula is `void(y, x..., registers, extra...)` over floats. `y` may be one of the sources, so a formula writes it
// only after its last read of them.
#pragma once

#include "lanes.h"

#define ASCENDC_FORMULA(Name, ...) DAVSIM_INLINE void Name(Floats y, Floats x, const Registers& t, ##__VA_ARGS__)
#define ASCENDC_HALF_FORMULA(Name) DAVSIM_INLINE void Name(Lanes<half> y, Lanes<half> x, const Registers& t)
#define ASCENDC_FORMULA_OF_TWO(Name, ...) \
    DAVSIM_INLINE void Name(Floats y, Floats a, Floats b, const Registers& t, ##__VA_ARGS__)

namespace AscendC::DavsimLowering::DavsimHighLevel {

// How the vendor's sequence divides its scratch: into equal arrays, each a multiple of `unit` elements long.
struct Cut {
    int arrays = 0;
    int written = arrays;
    int64_t elementBytes = FLOAT_BYTES, unit = 32, fixedBytes = 0;

    constexpr Use On(const Work& work, int64_t count, int64_t reported) const {
        if (arrays == 0) return {};
        const int64_t length = (work.bytes - fixedBytes) / (arrays * elementBytes * unit) * unit;
        return {fixedBytes + arrays * elementBytes * unit, reported,
                written > 0 ? Smaller(length, count) * elementBytes : 0, written, length * elementBytes};
    }
};

// The vendor's terms for an element-wise call on one type.
struct Terms {
    Cut cut;
    int64_t reported = 0;
    InPlace overFirst = InPlace::HARMLESS, overSecond = overFirst;
    Edge start = Edge::OPEN, end = Edge::BARRIER;
    bool consumes = false;  // The first source serves as scratch.
    bool endsOverScratch = false;  // Only its last instruction writes the result, which may replace the first array.
};

// Where a call of one source differs from the usual terms.
enum Trait : unsigned {
    FLOAT_REREADS = 1,  // It reads the source again after writing the destination.
    HALF_REREADS = 2,
    FLOAT_ENDS_OPEN = 4,
    HALF_ENDS_OPEN = 8,
};

// A call for half and float: what davsim's formula needs, and the vendor's terms.
struct Function {
    Need need;
    Multiples reported;
    Cut ofFloat, ofHalf;
    unsigned traits = 0;

    template <typename T>
    constexpr Terms For(bool reuse) const {
        constexpr bool wide = sizeof(T) == FLOAT_BYTES;
        Terms terms{wide ? ofFloat : ofHalf, reported.For(0, sizeof(T), reuse).least};
        terms.consumes = wide && reuse && reported.reuses;
        if (terms.consumes) terms.cut = {ofFloat.arrays - 1};
        if (terms.consumes || traits & (wide ? FLOAT_REREADS : HALF_REREADS))
            terms.overFirst = terms.overSecond = InPlace::WRONG;
        if (traits & (wide ? FLOAT_ENDS_OPEN : HALF_ENDS_OPEN)) terms.end = Edge::OPEN;
        return terms;
    }
};

// A source is a tensor or a scalar.
inline Extent Of(float, int64_t) { return {}; }

// Runs `body(call)` under the terms.
template <typename F>
DAVSIM_INLINE void Under(const Terms& terms, Work work, int64_t count, Extent dst, Extent first, Extent second,
                         F body) {
    if (count == 0) return StopCounting();
    Use use = terms.cut.On(work, count, terms.reported);
    if (terms.endsOverScratch && work.given && dst.address == work.address && use.reach == dst.bytes) {
        work.Tell(Breach::RESULT_IN_BUFFER);
        work.address += Padded(dst.bytes, BLOCK_BYTES), work.bytes -= Padded(dst.bytes, BLOCK_BYTES), use = {};
    }
    Call call(work, use, {dst, first, second}, terms.start);
    call.Apart(dst, first, terms.overFirst);
    call.Apart(dst, second, terms.overSecond);
    body(call);
    if (terms.consumes) call.Spoil(first, {dst});
}

// Calls `body(registers, first)` for each part of `count` elements that the room can hold.
template <typename T, typename F>
DAVSIM_INLINE void InParts(const Need& need, const Work& room, const Extent& source, int64_t count, F body) {
    const Registers t = Allot(need, room, Groups(count, LANES), PER_BLOCK<T>);
    if (need.selects) {
        // The vendor's first instruction reads the source, with no barrier before it.
        StartCounting(Smaller(source.bytes, BLOCK_BYTES) / sizeof(Word<T>));
        t[0].As<Word<T>>() = Lanes<Word<T>>{static_cast<uint32_t>(source.address)};
        t.PointAtBits();
    }
    EachPart(count, t.lanes, [&](int64_t first, int64_t) { body(t, first); });
}

// Each source that is narrower than float is converted into one more register.
template <typename T>
constexpr Need WithSources(Need need, int sources) {
    if (sizeof(T) < FLOAT_BYTES) need.registers += sources;
    return need;
}

template <auto formula, typename T>
ASCENDC_OUTLINED void Map(const LocalTensor<T>& dst, const LocalTensor<T>& src, Work work, int64_t count, Need need,
                          Terms terms) {
    ASCENDC_VECTOR_ONLY
    Under(terms, work, count, Of(dst, count), Of(src, count), {}, [&](Call& call) {
        InParts<T>(WithSources<T>(need, 1), call.room, Of(src, count), count, [&](const Registers& t, int64_t first) {
            const Floats spare = t[need.registers], y = Staging(From<float>(dst, first), spare);
            formula(y, Widened(From<float>(src, first), spare), t);
            From<float>(dst, first) = y;
        });
        if (terms.end == Edge::OPEN) call.LeaveOpen(Of(dst, count));
    });
}

// For half where the vendor's sequence computes in half: `formula(y, x, registers)` sees the tensors as they are.
template <auto formula>
ASCENDC_OUTLINED void MapHalves(const LocalTensor<half>& dst, const LocalTensor<half>& src, Work work, int64_t count,
                                Need need, Terms terms) {
    ASCENDC_VECTOR_ONLY
    Under(terms, work, count, Of(dst, count), Of(src, count), {}, [&](Call& call) {
        InParts<half>(need, call.room, Of(src, count), count,
                      [&](const Registers& t, int64_t first) { formula(From(dst, first), From(src, first), t); });
    });
}

// A source of a formula of two: a tensor, or a scalar, for which the formula leaves its last register free.
template <typename T>
DAVSIM_INLINE Floats Source(const LocalTensor<T>& src, int64_t first, const Floats& spare, const Floats&) {
    return Widened(From<float>(src, first), spare);
}
DAVSIM_INLINE Floats Source(float scalar, int64_t, const Floats&, const Floats& last) { return last = scalar, last; }

template <auto formula, typename T, typename A, typename B, typename... Extra>
ASCENDC_OUTLINED void MapTwo(const LocalTensor<T>& dst, const A& src0, const B& src1, Work work, int64_t count,
                             Need need, Terms terms, Extra... extra) {
    ASCENDC_VECTOR_ONLY
        Under(terms, work, count, Of(dst, count), Of(src0, count), Of(src1, count), [&](Call& call) {
            const Extent source = Of(src0, count).bytes > 0 ? Of(src0, count) : Of(src1, count);
            InParts<T>(WithSources<T>(need, 2), call.room, source, count, [&](const Registers& t, int64_t first) {
                const Floats last = t[need.registers - 1], spare = t[need.registers];
                const Floats a = Source(src0, first, spare, last), b = Source(src1, first, t[need.registers + 1], last);
                const Floats y = Staging(From<float>(dst, first), spare);
                formula(y, a, b, t, extra...);
                From<float>(dst, first) = y;
            });
        });
}

// For sequences that take no scratch: `formula(y, x)` runs once, in the tensors' own type, and sets its last barrier.
template <typename T, typename F>
DAVSIM_INLINE void MapInType(const LocalTensor<T>& dst, const LocalTensor<T>& src, Work work, int64_t count,
                             Terms terms, F formula) {
    ASCENDC_VECTOR_ONLY
        Under(terms, work, count, Of(dst, count), Of(src, count), {}, [&](Call&) {
            StartCounting(count);
            formula(From(dst), From(src));
        });
}

template <typename T>
DAVSIM_INLINE void CopyElements(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count) {
    StartCounting(count);
    From(dst) = From(src);
}

// y = |r|, with the sign of x. `r` and `spare` are overwritten.
DAVSIM_INLINE void WithSignOf(const Floats& y, const Floats& x, const Floats& r, const Floats& spare,
                              const Registers& t) {
    t.Bits() = x < 0.f;
    spare = r * -1.f;
    y = Pick(spare, r);
}

}  // namespace AscendC::DavsimLowering::DavsimHighLevel

// The four forms of a call: with and without `sharedTmpBuffer`, with and without a count. The body sees the parameters
// in `PARAMETERS`, `work` and `count`, and `whole` is the tensor whose size is the default count. Template arguments
// after the second choose among algorithms on other chips.
#define ASCENDC_UNWRAP(...) __VA_ARGS__
#define ASCENDC_FOUR_FORMS(Name, PARAMETERS, whole, ...)                                                           \
    ASCENDC_FORM(Name, (ASCENDC_UNWRAP PARAMETERS, const LocalTensor<uint8_t>& work, const uint32_t count), ,      \
                 __VA_ARGS__)                                                                                      \
    ASCENDC_FORM(Name, (ASCENDC_UNWRAP PARAMETERS, const LocalTensor<uint8_t>& work),                              \
                 const uint32_t count = whole.GetSize(), __VA_ARGS__)                                              \
    ASCENDC_FORM(Name, (ASCENDC_UNWRAP PARAMETERS, const uint32_t count), const DavsimHighLevel::Work work, __VA_ARGS__) \
    ASCENDC_FORM(Name, PARAMETERS, const uint32_t count = whole.GetSize(); const DavsimHighLevel::Work work, __VA_ARGS__)
#define ASCENDC_FORM(Name, PARAMETERS, defaults, ...)                        \
    template <typename T, bool isReuseSource = false, const auto&... config> \
    inline void Name PARAMETERS {                                            \
        defaults;                                                            \
        __VA_ARGS__;                                                         \
    }
#define ASCENDC_DST_SRC const LocalTensor<T>& dst, const LocalTensor<T>& src
#define ASCENDC_DST_SRCS const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1

// A call for half and float that applies the formula of the same name, as the `Function` of that name says.
#define ASCENDC_FUNCTION(Name)                                                                           \
    ASCENDC_FOUR_FORMS(Name, (ASCENDC_DST_SRC), src, {                                                   \
        ASCENDC_TYPES(Name, T, half, float);                                                             \
        constexpr DavsimHighLevel::Function function = DavsimHighLevel::Functions::Name;                             \
        DavsimHighLevel::Map<DavsimHighLevel::Name##Of>(dst, src, work, count, function.need,                        \
                                            function.For<T>(isReuseSource));                             \
    })

// Both forms of a call whose `sharedTmpBuffer` stands between other parameters. The body sees it as `work`.
#define ASCENDC_TWO_FORMS(Name, HEAD, BEFORE, AFTER, ...)                                                        \
    template <ASCENDC_UNWRAP HEAD>                                                                               \
    inline void Name(ASCENDC_UNWRAP BEFORE, const LocalTensor<uint8_t>& sharedTmpBuffer, ASCENDC_UNWRAP AFTER) { \
        const DavsimHighLevel::Work work(sharedTmpBuffer);                                                             \
        __VA_ARGS__;                                                                                             \
    }                                                                                                            \
    template <ASCENDC_UNWRAP HEAD> inline void Name(ASCENDC_UNWRAP BEFORE, ASCENDC_UNWRAP AFTER) {               \
        const DavsimHighLevel::Work work;                                                                              \
        __VA_ARGS__;                                                                                             \
    }
