// Synchronisation between cores
#pragma once

namespace AscendC {

/// CrossCoreSetFlag, CrossCoreWaitFlag, NotifyEvent, WaitEvent: hardware flags, in modes 0, 1 and 2
template <uint8_t mode, pipe_t pipe>
inline void CrossCoreSetFlag(uint16_t id) {
    static_assert(mode <= 2, "A2 and A3 have only modes 0, 1 and 2");
    ffts_cross_core_sync(pipe, 1 | mode << 4 | (id & 15) << 8);
}
template <uint8_t mode = 0, pipe_t pipe = PIPE_S> inline void CrossCoreWaitFlag(uint16_t id) { wait_flag_dev(id & 15); }
template <pipe_t pipe> inline void NotifyEvent(uint16_t id) { CrossCoreSetFlag<2, pipe>(id); }
inline void WaitEvent(uint16_t id) { CrossCoreWaitFlag(id); }

/// SYNC_AIC_FLAG, SYNC_AIV_FLAG, SYNC_AIV_ONLY_ALL: undocumented names for the flags of `SyncAll`
constexpr uint16_t SYNC_AIC_FLAG = 11, SYNC_AIV_FLAG = 12, SYNC_AIV_ONLY_ALL = 14;

/// SyncAll: of all vector cores or of all cores, by flags 11 to 14 or through a workspace
template <bool isAIVOnly = true>
inline void SyncAll() {
    constexpr int CUBES = SYNC_AIC_FLAG, VECTORS_DONE = SYNC_AIV_FLAG, ALL_DONE = 13, VECTORS = SYNC_AIV_ONLY_ALL;
    PipeBarrier<PIPE_ALL>();
    if constexpr (g_coreType == AIV) {
        CrossCoreSetFlag<isAIVOnly ? 0 : 2, PIPE_MTE3>(isAIVOnly ? VECTORS : VECTORS_DONE);
        CrossCoreWaitFlag(isAIVOnly ? VECTORS : ALL_DONE);
    } else if constexpr (!isAIVOnly) {
        CrossCoreWaitFlag(VECTORS_DONE);
        CrossCoreSetFlag<0, PIPE_FIX>(CUBES);
        CrossCoreWaitFlag(CUBES);
        CrossCoreSetFlag<2, PIPE_MTE3>(ALL_DONE);
    }
}

namespace DavsimLowering {

// Blocks of GM whose first word holds a number, and the UB through which this core reads and writes them.
struct Mailbox {
    GlobalTensor<int32_t> shared;
    LocalTensor<int32_t> local;
    int64_t blocks = 1;

    DAVSIM_INLINE int32_t Read() const {
        Order<HardEvent::S_MTE2>();
        DataCopy(local, shared, blocks * PER_BLOCK<int32_t>);
        Order<HardEvent::MTE2_S>();
        return local.GetValue(0);
    }
    // After a `Read`, which fills the rest of the block.
    void Write(int32_t value) const {
        local.SetValue(0, value);
        Order<HardEvent::S_MTE3>();
        DataCopy(shared, local, PER_BLOCK<int32_t>);
        PipeBarrier<PIPE_ALL>();
    }
    // The same by the vector unit, which leaves a full mask.
    void Fill(int32_t value) const {
        Duplicate(local, value, blocks * PER_BLOCK<int32_t>);
        Order<HardEvent::V_MTE3>();
        DataCopy(shared, local, blocks * PER_BLOCK<int32_t>);
    }
    template <typename Test>
    void Await(Test done) const {
        PipeBarrier<PIPE_ALL>();
        while (!done(Read())) {}
        PipeBarrier<PIPE_ALL>();
    }
};

constexpr int64_t SLOT = PER_BLOCK<int32_t>;
inline int64_t VectorCores() { return GetBlockNum() * GetTaskRatio(); }

// Waits until the mailbox of a core and an id holds `awaited`, and then flips it.
template <bool isAIVOnly>
inline void Flip(const GlobalTensor<int32_t>& shared, const LocalTensor<int32_t>& work, int32_t core, int32_t id,
                 int32_t awaited) {
    ASCENDC_VECTOR_ONLY {
        const Mailbox box{shared[(GetBlockNum() * (isAIVOnly ? 1 : 2) * id + core) * SLOT], work};
        box.Await([=](int32_t value) { return value == awaited; });
        box.Write(1 - awaited);
    }
}

// Cores that take turns use a block of UB for each block of the launch. One more holds the round between calls.
inline LocalTensor<int32_t> RoundIn(const LocalTensor<int32_t>& work) {
    RequireScratch(work, (GetBlockNum() + 1) * ONE_BLK_SIZE);
    return work[GetBlockNum() * SLOT];
}

// The number in GM that lets a core have its turn. Zero starts every round.
inline int32_t Ticket(int32_t round, int64_t core) { return core % VectorCores() ? round * VectorCores() + core : 0; }

}  // namespace DavsimLowering

template <bool isAIVOnly = true>
inline void SyncAll(const GlobalTensor<int32_t>& shared, const LocalTensor<int32_t>& work, int32_t usedCores = 0) {
    using namespace DavsimLowering;
    ASCENDC_VECTOR_ONLY {
        const int64_t cores = usedCores != 0 ? usedCores : VectorCores();
        if (isAIVOnly && GetTaskRatio() > 1) Report(Fault::SLOTS_SHARED);
        RequireScratch(work, cores * ONE_BLK_SIZE);
        // Each core counts its arrivals in a block of its own, so the workspace can be used again without clearing it.
        const auto boxOf = [&](int64_t core) { return Mailbox{shared[core * SLOT], work[core * SLOT]}; };
        PipeBarrier<PIPE_ALL>();
        const int32_t round = boxOf(GetBlockIdx()).Read() + 1;
        boxOf(GetBlockIdx()).Write(round);
        for (int64_t arrived = 0; arrived < cores;) {
            Order<HardEvent::S_MTE2>();
            DataCopy(work, shared, cores * SLOT);
            Order<HardEvent::MTE2_S>();
            while (arrived < cores && work.GetValue(arrived * SLOT) >= round) arrived++;
        }
        PipeBarrier<PIPE_ALL>();
    }
}

/// IBSet, IBWait: from one vector core to another, through a workspace
template <bool isAIVOnly = true>
inline void IBSet(const GlobalTensor<int32_t>& shared, const LocalTensor<int32_t>& work, int32_t core, int32_t id) {
    DavsimLowering::Flip<isAIVOnly>(shared, work, core, id, 0);
}
template <bool isAIVOnly = true>
inline void IBWait(const GlobalTensor<int32_t>& shared, const LocalTensor<int32_t>& work, int32_t core, int32_t id) {
    DavsimLowering::Flip<isAIVOnly>(shared, work, core, id, 1);
}

/// InitDetermineComputeWorkspace, WaitPreBlock, NotifyNextBlock: vector cores take turns in the order of their blocks.
/// The first is no barrier between cores, and the tensor in UB must keep its contents
inline void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>& shared, const LocalTensor<int32_t>& work) {
    using namespace DavsimLowering;
    ASCENDC_VECTOR_ONLY {
        PipeBarrier<PIPE_ALL>();
        RoundIn(work).SetValue(0, 1);
        if (GetBlockIdx() == 0) Mailbox{shared, work, GetBlockNum()}.Fill(0);
        PipeBarrier<PIPE_ALL>();
    }
}
inline void WaitPreBlock(const GlobalTensor<int32_t>& shared, const LocalTensor<int32_t>& work) {
    using namespace DavsimLowering;
    ASCENDC_VECTOR_ONLY {
        PipeBarrier<PIPE_ALL>();
        const int32_t ticket = Ticket(RoundIn(work).GetValue(0), GetBlockIdx());
        Mailbox{shared, work, GetBlockNum()}.Await([=](int32_t value) { return value == ticket; });
    }
}
inline void NotifyNextBlock(const GlobalTensor<int32_t>& shared, const LocalTensor<int32_t>& work) {
    using namespace DavsimLowering;
    ASCENDC_VECTOR_ONLY {
        PipeBarrier<PIPE_ALL>();
        const auto kept = RoundIn(work);
        const int32_t round = kept.GetValue(0);
        Mailbox{shared, work}.Fill(Ticket(round, GetBlockIdx() + 1));
        kept.SetValue(0, round + 1);
        PipeBarrier<PIPE_ALL>();
    }
}

/// GroupBarrier, PipeMode: one group of vector cores waits for another, through a zeroed workspace
enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };

// Each core counts its own calls in GM. It does so with a copy out, so only its earlier copies out come first.
template <PipeMode mode>
class GroupBarrier {
public:
    GroupBarrier(uint8_t* workspace, uint32_t arriving, uint32_t waiting) : arriving_(arriving), waiting_(waiting) {
        counters_.SetGlobalBuffer(reinterpret_cast<int32_t*>(workspace));
        ASCENDC_VECTOR_ONLY for (int i = 0; i < DavsimLowering::SLOT; i++) Increment().SetValue(i, i == 0);
    }
    // From the second round on, it first waits until the other group has seen the round before.
    void Arrive(uint32_t index) {
        ASCENDC_VECTOR_ONLY {
            if (arrivals_ > 0) AwaitAll(WAITS, waiting_, arrivals_);
            Count(ARRIVALS, index);
            arrivals_++;
        }
    }
    void Wait(uint32_t index) {
        ASCENDC_VECTOR_ONLY {
            AwaitAll(ARRIVALS, arriving_, ++waits_);
            Count(WAITS, index);
        }
    }
    uint64_t GetWorkspaceLen() const { return (arriving_ > waiting_ ? arriving_ : waiting_) * LINE * sizeof(int32_t); }

private:
    // In words: each core has a line of the workspace, with these two counters.
    static constexpr int64_t LINE = 128, ARRIVALS = 0, WAITS = 64;

    static LocalTensor<int32_t> Increment() { return DavsimLowering::Scratch<int32_t>(TOTAL_UB_SIZE - 1600); }

    void Count(int64_t counter, uint32_t index) const {
        DavsimLowering::Order<HardEvent::S_MTE3>();
        PipeBarrier<PIPE_MTE3>();  // The vendor's library and its example take this order for granted.
        SetAtomicAdd<int32_t>();
        DataCopy(counters_[index * LINE + counter], Increment(), DavsimLowering::SLOT);
        SetAtomicNone();
    }
    void AwaitAll(int64_t counter, uint32_t cores, int32_t least) const {
        for (uint32_t index = 0; index < cores; index++) {
            const auto word = counters_[index * LINE + counter];
            do DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(word);
            while (word.GetValue(0) < least);
        }
    }

    GlobalTensor<int32_t> counters_;
    uint32_t arriving_, waiting_;
    int32_t arrivals_ = 0, waits_ = 0;
};

}  // namespace AscendC
