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

namespace Lowering {

// A block of GM that holds one number, and the block of UB through which this core reads and writes it.
struct Mailbox {
    GlobalTensor<int32_t> shared;
    LocalTensor<int32_t> local;

    Mailbox(const GlobalTensor<int32_t>& all, const LocalTensor<int32_t>& work, int64_t index)
        : shared(all[index * PER_BLOCK<int32_t>]), local(work) {}

    DAVSIM_INLINE int32_t Read() const {
        Order<HardEvent::S_MTE2>();
        DataCopy(local, shared, PER_BLOCK<int32_t>);
        Order<HardEvent::MTE2_S>();
        return local.GetValue(0);
    }
    // After all of this core's earlier work.
    void Write(int32_t value) const {
        PipeBarrier<PIPE_ALL>();
        Duplicate(local, value, PER_BLOCK<int32_t>);
        Order<HardEvent::V_MTE3>();
        DataCopy(shared, local, PER_BLOCK<int32_t>);
        PipeBarrier<PIPE_ALL>();
    }
    template <typename Test>
    void Await(Test done) const {
        PipeBarrier<PIPE_ALL>();
        while (!done(Read())) {}
        PipeBarrier<PIPE_ALL>();
    }
    void AwaitAtLeast(int32_t least) const { Await([=](int32_t value) { return value >= least; }); }
};

inline int64_t VectorCores() { return GetBlockNum() * GetTaskRatio(); }
inline int32_t turnsTaken, turnsAwaited;

}  // namespace Lowering

template <bool isAIVOnly = true>
inline void SyncAll(const GlobalTensor<int32_t>& shared, const LocalTensor<int32_t>& work, int32_t usedCores = 0) {
    using namespace Lowering;
    ASCENDC_VECTOR_ONLY {
        // Each core counts its arrivals in a block of its own, so the workspace can be used again without clearing it.
        const Mailbox own(shared, work, GetBlockIdx());
        PipeBarrier<PIPE_ALL>();
        const int32_t round = own.Read() + 1;
        own.Write(round);
        for (int64_t core = 0; core < (usedCores != 0 ? usedCores : VectorCores()); core++)
            if (core != GetBlockIdx()) Mailbox(shared, work, core).AwaitAtLeast(round);
    }
}

/// IBSet, IBWait: from one vector core to another, through a workspace
template <bool isAIVOnly = true>
inline void IBSet(const GlobalTensor<int32_t>& shared, const LocalTensor<int32_t>& work, int32_t core, int32_t id) {
    ASCENDC_VECTOR_ONLY {
        const Lowering::Mailbox box(shared, work, GetBlockNum() * (isAIVOnly ? 1 : 2) * id + core);
        box.Await([](int32_t value) { return value == 0; });
        box.Write(1);
    }
}
template <bool isAIVOnly = true>
inline void IBWait(const GlobalTensor<int32_t>& shared, const LocalTensor<int32_t>& work, int32_t core, int32_t id) {
    ASCENDC_VECTOR_ONLY {
        const Lowering::Mailbox box(shared, work, GetBlockNum() * (isAIVOnly ? 1 : 2) * id + core);
        box.AwaitAtLeast(1);
        box.Write(0);
    }
}

/// InitDetermineComputeWorkspace, WaitPreBlock, NotifyNextBlock: vector cores take turns in the order of their blocks
inline void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>& shared, const LocalTensor<int32_t>& work) {
    ASCENDC_VECTOR_ONLY {
        Lowering::turnsTaken = Lowering::turnsAwaited = 0;
        Lowering::Mailbox(shared, work, GetBlockIdx()).Write(0);
        SyncAll();
    }
}
inline void WaitPreBlock(const GlobalTensor<int32_t>& shared, const LocalTensor<int32_t>& work) {
    using namespace Lowering;
    ASCENDC_VECTOR_ONLY {
        // The first block follows the last block's previous turn. It reads even on its first, which kernels rely on
        // to finish their own earlier copies in.
        const int64_t core = GetBlockIdx(), turns = ++turnsAwaited - (core == 0);
        Mailbox(shared, work, (core == 0 ? VectorCores() : core) - 1).AwaitAtLeast(turns);
    }
}
inline void NotifyNextBlock(const GlobalTensor<int32_t>& shared, const LocalTensor<int32_t>& work) {
    ASCENDC_VECTOR_ONLY Lowering::Mailbox(shared, work, GetBlockIdx()).Write(++Lowering::turnsTaken);
}

/// GroupBarrier, PipeMode: one group of vector cores waits for another, through a zeroed workspace
enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };

template <PipeMode mode>
class GroupBarrier {
public:
    GroupBarrier(uint8_t* workspace, uint32_t arriving, uint32_t waiting) : arriving_(arriving), waiting_(waiting) {
        shared_.SetGlobalBuffer(reinterpret_cast<int32_t*>(workspace));
    }
    void Arrive(uint32_t index) { ASCENDC_VECTOR_ONLY Box(index).Write(++arrivals_); }
    void Wait(uint32_t) {
        waits_++;
        ASCENDC_VECTOR_ONLY for (uint32_t index = 0; index < arriving_; index++) Box(index).AwaitAtLeast(waits_);
    }
    uint64_t GetWorkspaceLen() const { return (arriving_ > waiting_ ? arriving_ : waiting_) * 512; }

private:
    Lowering::Mailbox Box(uint32_t index) const { return {shared_, Lowering::Scratch<int32_t>(), index}; }

    GlobalTensor<int32_t> shared_;
    uint32_t arriving_, waiting_;
    int32_t arrivals_ = 0, waits_ = 0;
};

}  // namespace AscendC
