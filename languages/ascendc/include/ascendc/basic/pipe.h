// Pipes and pools
#pragma once

namespace AscendC {

namespace DavsimLowering {

constexpr int MOST_BUFFERS = 64;

// Waits until every freed buffer is really free, and reports those that were never freed.
ASCENDC_OUTLINED void Retire(Buffer* buffers, int count) {
    for (Buffer* buffer = buffers; buffer != buffers + count; buffer++) {
        if (buffer->state == Buffer::HELD) Report(Fault::LEAKED, *buffer);
        if (buffer->state == Buffer::QUEUED) Report(Fault::LEFT_IN_QUEUE, *buffer);
        if (buffer->state == Buffer::FREE) Settle(*buffer, static_cast<HardEvent>(buffer->freeEvent), buffer->freeId);
    }
}

// Memory that is handed out from the bottom up, and the records of the buffers in it.
template <int capacity>
struct Arena {
    // Returns the address after the new buffers.
    ASCENDC_OUTLINED uint32_t Carve(Queue& queue, Hardware memory, uint32_t address, int count, uint32_t bytes,
                                    HardEvent freeEvent) {
        if (used + count > capacity) {
            Report(Fault::TOO_MANY_BUFFERS, Hardware::GM, 0, used + count, capacity);
            Stop();
        }
        bytes = RoundUp(bytes, ONE_BLK_SIZE);
        queue = {buffers + used, nullptr, static_cast<uint8_t>(count)};
        for (int i = 0; i < count; i++) Place(buffers[used++], memory, address + i * bytes, bytes, freeEvent);
        Declare(memory, address, bytes, count);
        return address + count * bytes;
    }

    Buffer buffers[capacity];
    uint8_t used = 0;
};

template <int capacity>
struct Pool : Arena<capacity> {
    // It orders nothing but the queues' own flags, and the pool forgets where it lay.
    void Reset() {
        Retire(this->buffers, this->used);
        if (start != 0) lostStart = start;
        start = 0;
        Init();
    }
    void Init() {
        this->used = 0;
        next = start;
    }
    void Assign(uint32_t address, uint32_t size) {
        start = next = address;
        bytes = RoundUp(size, ONE_BLK_SIZE);
        lostStart = 0;
    }
    template <typename Other>
    void Share(const Other& other) {
        Assign(other.start, other.bytes);
        lostStart = other.lostStart;
    }
    void Advance(uint32_t address) {
        next = address;
        if (lostStart != 0) Report(Fault::POOL_MISPLACED, Hardware::GM, 0, lostStart);
        if (next - start > bytes) Report(Fault::POOL_OVERFLOW, Hardware::GM, 0, next - start, bytes);
    }

    uint32_t start = 0, bytes = 0, next = 0;
    uint32_t lostStart = 0;  // Where it lay before Reset moved it to address 0.
};

}  // namespace DavsimLowering

/// TBufPool: with `InitBuffer`, `InitBufPool` and `Reset`
template <TPosition position, uint32_t bufferCount = 4>
class TBufPool {
    static_assert(GetPhyType(position) == Hardware::UB || GetPhyType(position) == Hardware::L1,
                  "a TBufPool lies in UB or L1");

public:
    static constexpr TPosition POSITION = position;

    ~TBufPool() { Reset(); }

    template <class Que>
    bool InitBuffer(Que& que, uint8_t count, uint32_t bytes) {
        static_assert(Que::DEPTH >= 0, "InitBuffer takes no count for a TBuf");
        if (Que::DEPTH == 0) DavsimLowering::Refuse("of a pool gives a queue of depth 0 no event ids; use the TPipe's");
        return Carve(que, count, bytes);
    }
    template <TPosition at> bool InitBuffer(TBuf<at>& buffer, uint32_t bytes) { return Carve(buffer, 1, bytes); }

    template <class Part>
    bool InitBufPool(Part& part, uint32_t bytes) {
        part.pool_.Assign(pool_.next, bytes);
        pool_.Advance(pool_.next + part.pool_.bytes);
        return true;
    }
    template <class Part, class Shared>
    bool InitBufPool(Part& part, uint32_t, Shared& shared) {
        part.pool_.Share(shared.pool_);
        return true;
    }

    void Reset() { pool_.Reset(); }

    DavsimLowering::Pool<bufferCount> pool_;

private:
    template <class Que>
    bool Carve(Que& que, uint8_t count, uint32_t bytes) {
        static_assert(GetPhyType(Que::POSITION) == GetPhyType(position), "this position is not in the pool's memory");
        pool_.Advance(pool_.Carve(que.queue_, GetPhyType(position), pool_.next, count, bytes, Que::PATH.free));
        return true;
    }
};

/// EXTERN_IMPL_BUFPOOL: the members of a pool of one's own
#define EXTERN_IMPL_BUFPOOL(Name, position, bufferCount)                                         \
public:                                                                                          \
    static constexpr AscendC::TPosition POSITION = position, poolPos = position;                 \
    static constexpr int bufSize = bufferCount;                                                  \
    void Init() { pool_.Init(); }                                                                \
    void Reset() { pool_.Reset(); }                                                              \
    AscendC::TBufHandle GetBufHandle(uint8_t index) {                                            \
        return reinterpret_cast<AscendC::TBufHandle>(pool_.buffers + index);                     \
    }                                                                                            \
    uint32_t GetCurAddr() { return pool_.next; }                                                 \
    void SetCurAddr(uint32_t address) { pool_.next = address; }                                  \
    uint8_t GetCurBufSize() { return pool_.used; }                                               \
    void SetCurBufSize(uint8_t count) { pool_.used = count; }                                    \
    AscendC::DavsimLowering::Pool<bufferCount> pool_;

struct DataCopyParams;
class TPipe;
namespace DavsimLowering {
inline TPipe* currentPipe;
}

/// TPipe: with `InitBuffer`, `InitBufPool`, `AllocEventID`, `FetchEventID`, `ReleaseEventID`, `Init`, `Reset`,
/// `Destroy`, `DestroyWithoutPipeAll`, `InitSpmBuffer`, `WriteSpmBuffer`, `ReadSpmBuffer`, `GetAbsAddr`
class TPipe {
public:
    TPipe() {
        InitSocState();
        Init();
    }
    ~TPipe() {
        if (live_) Destroy();
    }

    ASCENDC_OUTLINED void Init() {
        Clear();
        for (int i = 0; i < DavsimLowering::PIPE_FLAGS; i++) SetFlag<HardEvent::M_MTE1>(AllocEventID<HardEvent::M_MTE1>());
        live_ = true;
        DavsimLowering::currentPipe = this;
    }
    void DestroyWithoutPipeAll() {
        DavsimLowering::Retire(arena_.buffers, arena_.used);
        for (int id = 0; id < DavsimLowering::PIPE_FLAGS; id++) {
            WaitFlag<HardEvent::M_MTE1>(id);
            ReleaseEventID<HardEvent::M_MTE1>(id);
        }
        arena_.used = 0;
        live_ = false;
    }
    void Destroy() {
        DestroyWithoutPipeAll();
        pipe_barrier(PIPE_ALL);
    }
    // No barrier. On a cube core the pipe's own flags stay raised, although their ids are free again.
    void Reset() {
        DavsimLowering::Retire(arena_.buffers, arena_.used);
        InitSocState();
        Clear();
    }

    template <class Que>
    bool InitBuffer(Que& que, uint8_t count, uint32_t bytes) {
        static_assert(Que::DEPTH >= 0, "InitBuffer takes no count for a TBuf");
        Carve(que, count, bytes);
        if constexpr (Que::DEPTH == 0) que.queue_.KeepIds(Que::PATH);
        return true;
    }
    template <TPosition position>
    bool InitBuffer(TBuf<position>& buffer, uint32_t bytes) {
        Carve(buffer, 1, bytes);
        return true;
    }

    // Each tuple is an address and a length.
    template <class Que, class U, class V, class... Others>
    bool InitBuffer(Que& que, const Std::tuple<U, V>& first, const Others&... others) {
        const auto handle = reinterpret_cast<TBufHandle>(arena_.buffers + arena_.used);
        const auto place = [&](const auto& at) {
            arena_.Carve(que.queue_, GetPhyType(Que::POSITION), Std::get<0>(at), 1, Std::get<1>(at), Que::PATH.free);
        };
        (place(first), ..., place(others));
        que.InitStartBufHandle(handle, 1 + sizeof...(others), 0);
        if constexpr (Que::DEPTH == 0) que.queue_.KeepIds(Que::PATH);
        return true;
    }

    template <class Pool>
    bool InitBufPool(Pool& pool, uint32_t bytes) {
        uint32_t& next = Next(GetPhyType(Pool::POSITION));
        pool.pool_.Assign(next, bytes);
        next += pool.pool_.bytes;
        return true;
    }
    template <class Pool, class Shared>
    bool InitBufPool(Pool& pool, uint32_t, Shared& shared) {
        pool.pool_.Share(shared.pool_);
        return true;
    }

    // A core has one set of flags, so these serve even kernels that have no TPipe behind `GetTPipePtr()`.
    template <HardEvent event> static TEventID AllocEventID() { return DavsimLowering::AllocateId(event); }
    template <HardEvent event> static TEventID FetchEventID() { return DavsimLowering::FetchId(event); }
    static TEventID FetchEventID(HardEvent event) { return DavsimLowering::FetchId(event); }
    template <HardEvent event> static void ReleaseEventID(TEventID id) { DavsimLowering::ReleaseId(event, id); }

    template <TPosition position> TBuffAddr GetAbsAddr(int32_t address, int32_t bytes) const {
        return GetAbsAddr<position, uint8_t>(address, bytes).address_;
    }
    template <TPosition position, typename T> LocalTensor<T> GetAbsAddr(int32_t address, int32_t count) const {
        return LocalTensor<T>(position, address, count);
    }

    template <TPosition position> uint64_t GetQueueEndAddress() { return Next(GetPhyType(position)); }

    // An amount is a count of elements or DataCopyParams. An offset counts elements, though the manual says bytes.
    template <typename T>
    void InitSpmBuffer(const GlobalTensor<T>& workspace, int32_t) { spill_ = (uint8_t*)workspace.address_; }
    void InitSpmBuffer(int32_t) { DavsimLowering::Refuse("needs a workspace on A2 and A3"); }
    template <typename T, typename Amount = DataCopyParams>
    void WriteSpmBuffer(const LocalTensor<T>& src, const Amount& amount, int32_t offset = 0);
    template <typename T, typename Amount = DataCopyParams>
    void ReadSpmBuffer(const LocalTensor<T>& dst, const Amount& amount, int32_t offset = 0);

private:
    template <typename T> GlobalTensor<T> Spilled(int32_t offset) const;
    template <class Que>
    void Carve(Que& que, uint8_t count, uint32_t bytes) {
        constexpr Hardware memory = GetPhyType(Que::POSITION);
        Next(memory) = arena_.Carve(que.queue_, memory, Next(memory), count, bytes, Que::PATH.free);
    }
    ASCENDC_OUTLINED void Clear() {
        for (uint32_t& address : next_) address = 0;
        arena_.used = 0;
        DavsimLowering::takenIds = {};
    }
    uint32_t& Next(Hardware memory) { return next_[static_cast<int>(memory)]; }

    DavsimLowering::Arena<DavsimLowering::MOST_BUFFERS> arena_;
    uint32_t next_[static_cast<int>(Hardware::MAX)];
    bool live_;
    uint8_t* spill_ = nullptr;
};

/// GetTPipePtr, PopStackBuffer: the newest pipe, and all the memory that it has not handed out
inline TPipe* GetTPipePtr() { return DavsimLowering::currentPipe; }

namespace DavsimLowering {

template <TPosition position = TPosition::VECCALC>
inline uint32_t FirstUnused() { return currentPipe != nullptr ? currentPipe->GetQueueEndAddress<position>() : 0; }

// The API keeps the top 8 KiB of UB for itself, from `address` on for this call.
template <typename T>
inline LocalTensor<T> Scratch(uint32_t address = TMP_UB_OFFSET) {
    static Buffer record{TMP_UB_OFFSET, TMP_UB_SIZE, -1, Hardware::UB, Buffer::SCRATCH};
    static bool reported;
    if (!reported && FirstUnused() > address) {
        reported = true;
        Report(Fault::SCRATCH_IN_USE, Hardware::GM, 0, FirstUnused(), address);
    }
    return TensorOn<T>(&record, TPosition::VECCALC)[(address - TMP_UB_OFFSET) / sizeof(T)];
}

}  // namespace DavsimLowering

template <typename T, TPosition position>
inline bool PopStackBuffer(LocalTensor<T>& tensor) {
    constexpr uint32_t MESSAGE_BYTES = 128;  // The end of UB is kept for a message to the cube core.
    constexpr uint32_t end = GetPhyType(position) == Hardware::UB ? TOTAL_UB_SIZE - MESSAGE_BYTES : TOTAL_L1_SIZE;
    const uint32_t start = DavsimLowering::Least(DavsimLowering::FirstUnused<position>(), end);
    tensor = LocalTensor<T>(position, start, (end - start) / sizeof(T));
    return true;
}

}  // namespace AscendC

using AscendC::GetTPipePtr;
