// What the other headers share. None of it is public.
#pragma once

// Vector work does nothing in the cube build of a kernel, and the reverse, so that one source can serve both.
#define ASCENDC_VECTOR_ONLY if constexpr (g_coreType != AIV) return; else
#define ASCENDC_ON_CUBE if constexpr (g_coreType != AIC) return; else

// For bookkeeping that is not worth a copy at every call.
#define ASCENDC_OUTLINED __attribute__((noinline)) inline

#define ASCENDC_TYPES(Name, T, ...) \
    static_assert(SupportType<T, __VA_ARGS__>(), #Name " does not take this type on A2 and A3, only " #__VA_ARGS__)

// For calls that only move elements. Kernels instantiate them for every type, and reach them only for some.
#define ASCENDC_MOVES_WORDS(T)                                                                 \
    if constexpr (g_coreType != AIV) return;                                                   \
    else if constexpr (sizeof(T) != 2 && sizeof(T) != 4)                                       \
        DavsimLowering::Refuse("does not take this type on A2 and A3, only those of 16 or 32 bits"); \
    else

namespace AscendC::DavsimLowering {

template <typename T> constexpr int64_t BITS = __is_same(T, int4b_t) ? 4 : 8 * sizeof(T);
template <typename T> constexpr int64_t PER_BLOCK = 8 * ONE_BLK_SIZE / BITS<T>;
template <typename T> constexpr int64_t PER_REPEAT = 8 * ONE_REPEAT_BYTE_SIZE / BITS<T>;
template <typename T, typename U> using Wider = std::conditional_t<(BITS<T> >= BITS<U>), T, U>;
template <typename T> using Exactly = typename std::enable_if<true, T>::type;

// The unsigned type of the same size, for instructions that only move elements.
template <typename T>
using Word = std::conditional_t<sizeof(T) == 1, uint8_t, std::conditional_t<sizeof(T) == 2, uint16_t,
             std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>>;

template <typename T> constexpr int64_t Bytes(int64_t elements) { return elements * BITS<T> / 8; }
constexpr int64_t Units(int64_t amount, int64_t unit) { return (amount + unit - 1) / unit; }
constexpr int64_t RoundUp(int64_t amount, int64_t unit) { return Units(amount, unit) * unit; }
constexpr int64_t Least(int64_t a, int64_t b) { return a < b ? a : b; }
template <typename T> constexpr uint64_t BitsOf(T value) { return __builtin_bit_cast(Word<T>, value); }
template <typename T> constexpr T FromBits(uint64_t bits) { return __builtin_bit_cast(T, static_cast<Word<T>>(bits)); }

// The bytes that `count` runs of `size` bytes span, `stride` bytes from start to start.
constexpr int64_t Span(int64_t count, int64_t stride, int64_t size) { return (count - 1) * stride + size; }

// languages/ascendc/buffers/findings.py has the words for each, in this order.
enum class Fault {
    EMPTY_QUEUE, FULL_QUEUE, NO_FREE_BUFFER, NO_BUFFERS, DOUBLE_FREE, FREED_IN_QUEUE, FREED_ENQUEUED, NOT_FROM_QUEUE,
    LEAKED, LEFT_IN_QUEUE, NO_EVENT_ID, TOO_MANY_BUFFERS, POOL_OVERFLOW, ROUNDED_DOWN, SCRATCH_IN_USE,
    OTHER_PATH, POOL_MISPLACED, TOO_LITTLE_SCRATCH, REPEATS_WRAP, SIZE_NEVER_GIVEN, RESULT_MISALIGNED, SLOTS_SHARED,
    ND_TO_NZ_DISPUTED, NOT_16_BY_16, RAGGED_FRACTAL, DEQUEUED_AGAIN,
};

// `memory` and `address` name a buffer that was declared with `note_buffer`.
inline void Report(Fault fault, Hardware memory = Hardware::GM, int64_t address = 0, int64_t a = 0, int64_t b = 0) {
    note_fault(static_cast<int64_t>(fault), static_cast<int64_t>(memory), address, a, b);
}

// Ends the run with an error that is no finding: the chip lacks what was asked for. `why` follows the call's name.
ASCENDC_OUTLINED void Refuse(const char* why) { davsim_request("refuse", (int64_t)why); }
ASCENDC_OUTLINED void NotModelled(const char* what) { davsim_request("not_modelled", (int64_t)what); }

// Adds a line to the run's notes, once however often it is reached: what was ignored, and why that is safe.
// `line` is a string literal.
ASCENDC_OUTLINED void Note(const char* line) {
    static const char* latest;
    if (line != latest) davsim_request("note", (int64_t)line);
    latest = line;
}

// Ends the launch after a fault that it cannot go on from.
ASCENDC_OUTLINED void Stop() { davsim_request("stop"); }

}  // namespace AscendC::DavsimLowering
