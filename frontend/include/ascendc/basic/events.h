// Synchronisation within a core
#pragma once

namespace AscendC {

namespace Lowering {
constexpr uint8_t Between(pipe_t from, pipe_t to) { return from << 4 | to; }
}

/// HardEvent, TEventID: a pair of pipes, and one of its eight flags
using TEventID = int8_t;
#define ASCENDC_BOTH_WAYS(A, B) \
    A##_##B = Lowering::Between(PIPE_##A, PIPE_##B), B##_##A = Lowering::Between(PIPE_##B, PIPE_##A)
enum class HardEvent : uint8_t {
    ASCENDC_BOTH_WAYS(S, V), ASCENDC_BOTH_WAYS(S, MTE2), ASCENDC_BOTH_WAYS(S, MTE3), ASCENDC_BOTH_WAYS(S, M),
    ASCENDC_BOTH_WAYS(S, FIX), ASCENDC_BOTH_WAYS(V, MTE2), ASCENDC_BOTH_WAYS(V, MTE3), ASCENDC_BOTH_WAYS(V, MTE1),
    ASCENDC_BOTH_WAYS(V, M), ASCENDC_BOTH_WAYS(M, MTE1), ASCENDC_BOTH_WAYS(M, MTE2), ASCENDC_BOTH_WAYS(M, FIX),
    ASCENDC_BOTH_WAYS(MTE1, MTE2), ASCENDC_BOTH_WAYS(MTE1, MTE3), ASCENDC_BOTH_WAYS(MTE1, FIX),
    ASCENDC_BOTH_WAYS(MTE2, MTE3), ASCENDC_BOTH_WAYS(MTE2, FIX), ASCENDC_BOTH_WAYS(MTE3, FIX),
    V_V = Lowering::Between(PIPE_V, PIPE_V), FIX_FIX = Lowering::Between(PIPE_FIX, PIPE_FIX), MAX = 255,
};
#undef ASCENDC_BOTH_WAYS

namespace Lowering {

constexpr pipe_t Source(HardEvent event) { return static_cast<pipe_t>(static_cast<int>(event) >> 4); }
constexpr pipe_t Target(HardEvent event) { return static_cast<pipe_t>(static_cast<int>(event) & 15); }

constexpr bool OnThisCore(pipe_t pipe) {
    return g_coreType == AIC ? pipe != PIPE_V : pipe != PIPE_M && pipe != PIPE_MTE1 && pipe != PIPE_FIX;
}
constexpr bool OnThisCore(HardEvent event) { return OnThisCore(Source(event)) && OnThisCore(Target(event)); }

// A pipe has no flag to itself: waiting for one is a barrier.
inline void Raise(HardEvent event, int32_t id) {
    if (OnThisCore(event) && Source(event) != Target(event))
        set_flag(Source(event), Target(event), static_cast<event_t>(id));
}
inline void Await(HardEvent event, int32_t id) {
    if (!OnThisCore(event)) return;
    if (Source(event) == Target(event)) pipe_barrier(Source(event));
    else wait_flag(Source(event), Target(event), static_cast<event_t>(id));
}

// For each HardEvent, a bit for each id that is allocated.
alignas(8) inline uint8_t takenIds[RoundUp(Between(PIPE_FIX, PIPE_FIX) + 1, 8)];

ASCENDC_OUTLINED TEventID FreeId(HardEvent event) {
    const int id = __builtin_ctz(~unsigned{takenIds[static_cast<int>(event)]});
    if (id == 8 && OnThisCore(event)) Report(Fault::NO_EVENT_ID, Hardware::GM, 0, Source(event), Target(event));
    return id % 8;
}
inline TEventID TakeId(HardEvent event) {
    const TEventID id = FreeId(event);
    takenIds[static_cast<int>(event)] |= 1 << id;
    return id;
}
inline void ReleaseId(HardEvent event, TEventID id) { takenIds[static_cast<int>(event)] &= ~(1 << (id & 7)); }

// Later work of the event's target waits for earlier work of its source.
template <HardEvent event>
inline void Order() {
    const TEventID id = FreeId(event);
    Raise(event, id);
    Await(event, id);
}

}  // namespace Lowering

/// SetFlag, WaitFlag, PipeBarrier, Barrier, TQueSync: flags and barriers; those for the other kind of core do nothing
template <HardEvent event> inline void SetFlag(int32_t id) { Lowering::Raise(event, id); }
template <HardEvent event> inline void WaitFlag(int32_t id) { Lowering::Await(event, id); }
template <pipe_t pipe>
inline void PipeBarrier() {
    if constexpr (Lowering::OnThisCore(pipe)) pipe_barrier(pipe);
}

inline void Barrier() { pipe_barrier(PIPE_ALL); }

template <pipe_t from, pipe_t to>
class TQueSync {
public:
    void SetFlag(TEventID id) { Lowering::Raise(EVENT, id); }
    void WaitFlag(TEventID id) { Lowering::Await(EVENT, id); }

private:
    static constexpr HardEvent EVENT = static_cast<HardEvent>(Lowering::Between(from, to));
};

}  // namespace AscendC
