// What the element-wise high-level calls share. None of it is public.
//
// A formula is `void(y, x..., registers, extra...)` over floats. `y` may be one of the sources, so a formula writes it
// only after its last read of them.
#pragma once

#include "lanes.h"

#define ASCENDC_FORMULA(Name, ...) DAVSIM_INLINE void Name(Floats y, Floats x, const Registers& t, ##__VA_ARGS__)
#define ASCENDC_FORMULA_OF_TWO(Name, ...) \
    DAVSIM_INLINE void Name(Floats y, Floats a, Floats b, const Registers& t, ##__VA_ARGS__)

namespace AscendC::Lowering::HighLevel {

// Calls `body(registers, first)` for each part of `count` elements that the scratch can hold.
template <const Need& need, typename T, typename F>
DAVSIM_INLINE void InParts(Work work, int64_t count, F body) {
    const Call call;
    if (count == 0) return;
    const Registers t = Allot(need, work, Groups(count, LANES), sizeof(T), PER_BLOCK<T>);
    if constexpr (need.selects) t.PointAtBits();
    EachPart(count, t.lanes, [&](int64_t first, int64_t) { body(t, first); });
}

template <auto formula, const Need& need, typename T, typename... Extra>
ASCENDC_OUTLINED void Map(const LocalTensor<T>& dst, const LocalTensor<T>& src, Work work, int64_t count,
                          Extra... extra) {
    ASCENDC_VECTOR_ONLY
        InParts<need, T>(work, count, [&](const Registers& t, int64_t first) {
            const Floats spare = t[need.registers], y = Staging(From<float>(dst, first), spare);
            formula(y, Widened(From<float>(src, first), spare), t, extra...);
            From<float>(dst, first) = y;
        });
}

// A source of a formula of two: a tensor, or a scalar, for which the formula leaves its last register free.
template <typename T>
DAVSIM_INLINE Floats Source(const LocalTensor<T>& src, int64_t first, const Floats& spare, const Floats&) {
    return Widened(From<float>(src, first), spare);
}
DAVSIM_INLINE Floats Source(float scalar, int64_t, const Floats&, const Floats& last) { return last = scalar, last; }

template <auto formula, const Need& need, typename T, typename A, typename B, typename... Extra>
ASCENDC_OUTLINED void MapTwo(const LocalTensor<T>& dst, const A& src0, const B& src1, Work work, int64_t count,
                             Extra... extra) {
    ASCENDC_VECTOR_ONLY
        InParts<need, T>(work, count, [&](const Registers& t, int64_t first) {
            const Floats last = t[need.registers - 1], spare = t[need.registers];
            const Floats a = Source(src0, first, spare, last), b = Source(src1, first, t[need.registers + 1], last);
            const Floats y = Staging(From<float>(dst, first), spare);
            formula(y, a, b, t, extra...);
            From<float>(dst, first) = y;
        });
}

// For the calls that take no scratch: `formula(y, x)` runs once, in the tensors' own type.
template <typename T, typename F>
DAVSIM_INLINE void MapInType(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, F formula) {
    ASCENDC_VECTOR_ONLY {
        const Call call;
        EachPart(count, count, [&](int64_t, int64_t) { formula(From(dst), From(src)); });
    }
}

// y = |r|, with the sign of x. `r` and `spare` are overwritten.
DAVSIM_INLINE void WithSignOf(const Floats& y, const Floats& x, const Floats& r, const Floats& spare,
                              const Registers& t) {
    t.Bits() = x < 0.f;
    spare = r * -1.f;
    y = Pick(spare, r);
}

}  // namespace AscendC::Lowering::HighLevel

// The four forms of a call: with and without `sharedTmpBuffer`, with and without a count. The body sees the parameters
// in `PARAMETERS`, `work` and `count`, and `whole` is the tensor whose size is the default count. Template arguments
// after the second choose among algorithms on other chips.
#define ASCENDC_UNWRAP(...) __VA_ARGS__
#define ASCENDC_FOUR_FORMS(Name, PARAMETERS, whole, ...)                                                           \
    ASCENDC_FORM(Name, (ASCENDC_UNWRAP PARAMETERS, const LocalTensor<uint8_t>& work, const uint32_t count), ,      \
                 __VA_ARGS__)                                                                                      \
    ASCENDC_FORM(Name, (ASCENDC_UNWRAP PARAMETERS, const LocalTensor<uint8_t>& work),                              \
                 const uint32_t count = whole.GetSize(), __VA_ARGS__)                                              \
    ASCENDC_FORM(Name, (ASCENDC_UNWRAP PARAMETERS, const uint32_t count), const HighLevel::Work work, __VA_ARGS__) \
    ASCENDC_FORM(Name, PARAMETERS, const uint32_t count = whole.GetSize(); const HighLevel::Work work, __VA_ARGS__)
#define ASCENDC_FORM(Name, PARAMETERS, defaults, ...)                        \
    template <typename T, bool isReuseSource = false, const auto&... config> \
    inline void Name PARAMETERS {                                            \
        defaults;                                                            \
        __VA_ARGS__;                                                         \
    }
#define ASCENDC_DST_SRC const LocalTensor<T>& dst, const LocalTensor<T>& src
#define ASCENDC_DST_SRCS const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1

// A call for half and float that applies the formula of the same name.
#define ASCENDC_FUNCTION(Name, need)                                                        \
    ASCENDC_FOUR_FORMS(Name, (ASCENDC_DST_SRC), src, {                                      \
        ASCENDC_TYPES(Name, T, half, float);                                                \
        HighLevel::Map<HighLevel::Name##Of, HighLevel::Needs::need>(dst, src, work, count); \
    })

// Both forms of a call whose `sharedTmpBuffer` stands between other parameters. The body sees it as `work`.
#define ASCENDC_TWO_FORMS(Name, HEAD, BEFORE, AFTER, ...)                                                    \
    template <ASCENDC_UNWRAP HEAD> inline void Name(ASCENDC_UNWRAP BEFORE, const LocalTensor<uint8_t>& work, \
                                                    ASCENDC_UNWRAP AFTER) {                                  \
        __VA_ARGS__;                                                                                         \
    }                                                                                                        \
    template <ASCENDC_UNWRAP HEAD> inline void Name(ASCENDC_UNWRAP BEFORE, ASCENDC_UNWRAP AFTER) {           \
        const HighLevel::Work work;                                                                          \
        __VA_ARGS__;                                                                                         \
    }
