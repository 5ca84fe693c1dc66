// Synchronisation within a core
#pragma once

namespace AscendC {

namespace DavsimLowering {
constexpr uint8_t Between(pipe_t from, pipe_t to) { return from << 4 | to; }
}

/// HardEvent, TEventID: a pair of pipes, and one of its eight flags
using TEventID = int8_t;
#define ASCENDC_BOTH_WAYS(A, B) \
    A##_##B = DavsimLowering::Between(PIPE_##A, PIPE_##B), B##_##A = DavsimLowering::Between(PIPE_##B, PIPE_##A)
enum class HardEvent : uint8_t {
    ASCENDC_BOTH_WAYS(S, V), ASCENDC_BOTH_WAYS(S, MTE2), ASCENDC_BOTH_WAYS(S, MTE3), ASCENDC_BOTH_WAYS(V, MTE2),
    ASCENDC_BOTH_WAYS(V, MTE3), ASCENDC_BOTH_WAYS(V, MTE1), ASCENDC_BOTH_WAYS(V, M), ASCENDC_BOTH_WAYS(M, MTE1),
    ASCENDC_BOTH_WAYS(M, MTE2), ASCENDC_BOTH_WAYS(M, FIX), ASCENDC_BOTH_WAYS(MTE1, MTE2), ASCENDC_BOTH_WAYS(MTE1, MTE3),
    ASCENDC_BOTH_WAYS(MTE1, FIX), ASCENDC_BOTH_WAYS(MTE2, MTE3), ASCENDC_BOTH_WAYS(MTE2, FIX),
    M_S = DavsimLowering::Between(PIPE_M, PIPE_S), FIX_S = DavsimLowering::Between(PIPE_FIX, PIPE_S),
    FIX_MTE3 = DavsimLowering::Between(PIPE_FIX, PIPE_MTE3),
    V_V = DavsimLowering::Between(PIPE_V, PIPE_V), FIX_FIX = DavsimLowering::Between(PIPE_FIX, PIPE_FIX), MAX = 255,
};
#undef ASCENDC_BOTH_WAYS

namespace DavsimLowering {

constexpr pipe_t Source(HardEvent event) { return static_cast<pipe_t>(static_cast<int>(event) >> 4); }
constexpr pipe_t Target(HardEvent event) { return static_cast<pipe_t>(static_cast<int>(event) & 15); }

constexpr bool OnThisCore(pipe_t pipe) {
    return g_coreType == AIC ? pipe != PIPE_V : pipe != PIPE_M && pipe != PIPE_MTE1 && pipe != PIPE_FIX;
}
constexpr bool OnThisCore(HardEvent event) { return OnThisCore(Source(event)) && OnThisCore(Target(event)); }

// A pipe has no flag to itself. Setting one is a barrier, and for the fixpipe so is waiting.
inline void Raise(HardEvent event, int32_t id) {
    if (!OnThisCore(event)) return;
    if (Source(event) == Target(event)) pipe_barrier(Source(event));
    else set_flag(Source(event), Target(event), static_cast<event_t>(id));
}
inline void Await(HardEvent event, int32_t id) {
    if (!OnThisCore(event) || event == HardEvent::V_V) return;
    if (event == HardEvent::FIX_FIX) pipe_barrier(PIPE_FIX);
    else wait_flag(Source(event), Target(event), static_cast<event_t>(id));
}

// For each HardEvent, a bit for each id.
struct alignas(8) IdSets {
    uint8_t& operator[](HardEvent event) { return bits[static_cast<int>(event)]; }
    uint8_t bits[RoundUp(Between(PIPE_FIX, PIPE_FIX) + 1, 8)];
};
inline IdSets takenIds;    // Allocated.
inline IdSets fetchedIds;  // Given by FetchEventID, and not waited for since.

// On a cube core a live TPipe keeps this many M_MTE1 flags raised, from id 0 on.
constexpr int PIPE_FLAGS = g_coreType == AIC ? 3 : 0;

ASCENDC_OUTLINED TEventID LowestId(HardEvent event, unsigned avoided = 0) {
    const int id = __builtin_ctz(~(takenIds[event] | avoided));
    if (id == 8 && OnThisCore(event)) Report(Fault::NO_EVENT_ID, Hardware::GM, 0, Source(event), Target(event));
    return id % 8;
}
inline TEventID Reserve(HardEvent event, TEventID id) {
    takenIds[event] |= 1 << id;
    return id;
}
inline void ReleaseId(HardEvent event, TEventID id) { takenIds[event] &= ~(1 << (id & 7)); }

// For the kernel and its queues.
inline TEventID AllocateId(HardEvent event) { return Reserve(event, LowestId(event)); }
ASCENDC_OUTLINED TEventID FetchId(HardEvent event) {
    const TEventID id = LowestId(event);
    if (fetchedIds[event] >> id & 1 && OnThisCore(event)) note_fetched_again(Source(event), Target(event), id);
    fetchedIds[event] |= 1 << id;
    return id;
}

// For our own sequences. They keep off the pipe's flags even after TPipe::Reset, which frees their ids.
inline TEventID FreeId(HardEvent event) {
    return LowestId(event, event == HardEvent::M_MTE1 ? LowBits(PIPE_FLAGS) : 0);
}
inline TEventID TakeId(HardEvent event) { return Reserve(event, FreeId(event)); }

// Later work of the event's target waits for earlier work of its source.
template <HardEvent event>
inline void Order() {
    const TEventID id = FreeId(event);
    Raise(event, id);
    Await(event, id);
}

}  // namespace DavsimLowering

/// SetFlag, WaitFlag, PipeBarrier, Barrier, TQueSync: flags and barriers; those for the other kind of core do nothing
template <HardEvent event> inline void SetFlag(int32_t id) { DavsimLowering::Raise(event, id); }
template <HardEvent event>
inline void WaitFlag(int32_t id) {
    DavsimLowering::fetchedIds[event] &= ~(1 << (id & 7));
    DavsimLowering::Await(event, id);
}
template <pipe_t pipe>
inline void PipeBarrier() {
    if constexpr (DavsimLowering::OnThisCore(pipe)) pipe_barrier(pipe);
}

inline void Barrier() { pipe_barrier(PIPE_ALL); }

template <pipe_t from, pipe_t to>
class TQueSync {
    static_assert(from != to, "TQueSync needs two different pipes");

public:
    void SetFlag(TEventID id) { DavsimLowering::Raise(EVENT, id); }
    void WaitFlag(TEventID id) { DavsimLowering::Await(EVENT, id); }

private:
    static constexpr HardEvent EVENT = static_cast<HardEvent>(DavsimLowering::Between(from, to));
};

}  // namespace AscendC
