// Pipes and pools
#pragma once

namespace AscendC {

namespace Lowering {

constexpr int MOST_BUFFERS = 64;

// Waits until every freed buffer is really free, and reports those that were never freed.
ASCENDC_OUTLINED void Retire(Buffer* buffers, int count) {
    for (Buffer* buffer = buffers; buffer != buffers + count; buffer++) {
        if (buffer->state == Buffer::HELD) Report(Fault::LEAKED, *buffer);
        if (buffer->state == Buffer::QUEUED) Report(Fault::LEFT_IN_QUEUE, *buffer);
        Settle(*buffer, buffer->freeEvent, buffer->freeId);
    }
}

// Memory that is handed out from the bottom up, and the records of the buffers in it.
template <int capacity>
struct Arena {
    // Returns the address after the new buffers.
    ASCENDC_OUTLINED uint32_t Carve(Queue& queue, Hardware memory, uint32_t address, int count, uint32_t bytes,
                                    bool queued) {
        if (used + count > capacity) {
            Report(Fault::TOO_MANY_BUFFERS, Hardware::GM, 0, used + count, capacity);
            Stop();
        }
        bytes = RoundUp(bytes, ONE_BLK_SIZE);
        queue = {buffers + used, nullptr, static_cast<uint8_t>(count)};
        for (int i = 0; i < count; i++) Place(buffers[used++], memory, address + i * bytes, bytes, queued);
        Declare(memory, address, bytes, count);
        return address + count * bytes;
    }

    Buffer buffers[capacity];
    uint8_t used = 0;
};

template <int capacity>
struct Pool : Arena<capacity> {
    void Reset() {
        Retire(this->buffers, this->used);
        pipe_barrier(PIPE_ALL);
        Init();
    }
    void Init() {
        this->used = 0;
        next = start;
    }
    void Assign(uint32_t address, uint32_t size) {
        start = address;
        bytes = RoundUp(size, ONE_BLK_SIZE);
        Init();
    }
    void Advance(uint32_t address) {
        next = address;
        if (next - start > bytes) Report(Fault::POOL_OVERFLOW, Hardware::GM, 0, next - start, bytes);
    }

    uint32_t start = 0, bytes = 0, next = 0;
};

}  // namespace Lowering

/// TBufPool: with `InitBuffer`, `InitBufPool` and `Reset`
template <TPosition position, uint32_t bufferCount = 4>
class TBufPool {
public:
    static constexpr TPosition POSITION = position;

    template <class Que>
    bool InitBuffer(Que& que, uint8_t count, uint32_t bytes) {
        static_assert(GetPhyType(Que::POSITION) == GetPhyType(position), "this position is not in the pool's memory");
        pool_.Advance(pool_.Carve(que.queue_, GetPhyType(position), pool_.next, count, bytes, Que::QUEUED));
        return true;
    }
    template <TPosition at> bool InitBuffer(TBuf<at>& buffer, uint32_t bytes) { return InitBuffer(buffer, 1, bytes); }

    template <class Part>
    bool InitBufPool(Part& part, uint32_t bytes) {
        part.pool_.Assign(pool_.next, bytes);
        pool_.Advance(pool_.next + part.pool_.bytes);
        return true;
    }
    template <class Part, class Shared>
    bool InitBufPool(Part& part, uint32_t bytes, Shared& shared) {
        part.pool_.Assign(shared.pool_.start, bytes);
        return true;
    }

    void Reset() { pool_.Reset(); }

    // The manual's limit is 16 whatever `bufferCount` says, and nothing on the chip holds a pool to the smaller number.
    Lowering::Pool<(bufferCount > 16 ? bufferCount : 16)> pool_;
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
    AscendC::Lowering::Pool<bufferCount> pool_;

struct DataCopyParams;
class TPipe;
namespace Lowering {
inline TPipe* currentPipe;
}

/// TPipe: with `InitBuffer`, `InitBufPool`, `AllocEventID`, `FetchEventID`, `ReleaseEventID`, `Init`, `Reset`,
/// `Destroy`, `DestroyWithoutPipeAll`, `InitSpmBuffer`, `WriteSpmBuffer`, `ReadSpmBuffer`
class TPipe {
public:
    TPipe() { Init(); }
    ~TPipe() {
        if (live_) Destroy();
    }

    ASCENDC_OUTLINED void Init() {
        InitSocState();
        for (uint32_t& address : next_) address = 0;
        arena_.used = 0;
        live_ = true;
        Lowering::currentPipe = this;
    }
    void DestroyWithoutPipeAll() {
        Lowering::Retire(arena_.buffers, arena_.used);
        for (uint64_t& ids : reinterpret_cast<uint64_t(&)[sizeof Lowering::takenIds / 8]>(Lowering::takenIds)) ids = 0;
        arena_.used = 0;
        live_ = false;
    }
    void Destroy() {
        DestroyWithoutPipeAll();
        pipe_barrier(PIPE_ALL);
    }
    void Reset() {
        Destroy();
        Init();
    }

    template <class Que>
    bool InitBuffer(Que& que, uint8_t count, uint32_t bytes) {
        constexpr Hardware memory = GetPhyType(Que::POSITION);
        Next(memory) = arena_.Carve(que.queue_, memory, Next(memory), count, bytes, Que::QUEUED);
        return true;
    }
    template <TPosition position>
    bool InitBuffer(TBuf<position>& buffer, uint32_t bytes) { return InitBuffer(buffer, 1, bytes); }

    // Each tuple is an address and a length.
    template <class Que, class U, class V, class... Others>
    bool InitBuffer(Que& que, const Std::tuple<U, V>& first, const Others&... others) {
        const auto handle = reinterpret_cast<TBufHandle>(arena_.buffers + arena_.used);
        const auto place = [&](const auto& at) {
            arena_.Carve(que.queue_, GetPhyType(Que::POSITION), Std::get<0>(at), 1, Std::get<1>(at), Que::QUEUED);
        };
        (place(first), ..., place(others));
        que.InitStartBufHandle(handle, 1 + sizeof...(others), 0);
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
    bool InitBufPool(Pool& pool, uint32_t bytes, Shared& shared) {
        pool.pool_.Assign(shared.pool_.start, bytes);
        return true;
    }

    // A core has one set of flags, so these serve even kernels that have no TPipe behind `GetTPipePtr()`.
    template <HardEvent event> static TEventID AllocEventID() { return Lowering::TakeId(event); }
    template <HardEvent event> static TEventID FetchEventID() { return Lowering::FreeId(event); }
    static TEventID FetchEventID(HardEvent event) { return Lowering::FreeId(event); }
    template <HardEvent event> static void ReleaseEventID(TEventID id) { Lowering::ReleaseId(event, id); }

    template <TPosition position> uint64_t GetQueueEndAddress() { return Next(GetPhyType(position)); }

    // An amount is a count of elements or DataCopyParams.
    template <typename T>
    void InitSpmBuffer(const GlobalTensor<T>& workspace, int32_t) { spill_ = (uint8_t*)workspace.address_; }
    void InitSpmBuffer(int32_t) { Lowering::Refuse("needs a workspace on A2 and A3"); }
    template <typename T, typename Amount = DataCopyParams>
    void WriteSpmBuffer(const LocalTensor<T>& src, const Amount& amount, int32_t offsetBytes = 0);
    template <typename T, typename Amount = DataCopyParams>
    void ReadSpmBuffer(const LocalTensor<T>& dst, const Amount& amount, int32_t offsetBytes = 0);

private:
    template <typename T> GlobalTensor<T> Spilled(int32_t offsetBytes) const;
    uint32_t& Next(Hardware memory) { return next_[static_cast<int>(memory)]; }

    Lowering::Arena<Lowering::MOST_BUFFERS> arena_;
    uint32_t next_[static_cast<int>(Hardware::MAX)];
    bool live_;
    uint8_t* spill_ = nullptr;
};

/// GetTPipePtr, PopStackBuffer: the newest pipe, and all the memory that it has not handed out
inline TPipe* GetTPipePtr() { return Lowering::currentPipe; }

namespace Lowering {

template <TPosition position = TPosition::VECCALC>
inline uint32_t FirstUnused() { return currentPipe != nullptr ? currentPipe->GetQueueEndAddress<position>() : 0; }

// The API keeps the top 8 KiB of UB for itself. We use the last bytes of that.
template <typename T>
inline LocalTensor<T> Scratch(uint32_t bytes = ONE_REPEAT_BYTE_SIZE) {
    static bool reported;
    if (!reported && FirstUnused() > TMP_UB_OFFSET) {
        reported = true;
        Report(Fault::SCRATCH_IN_USE, Hardware::GM, 0, FirstUnused(), TMP_UB_OFFSET);
    }
    return LocalTensor<T>(TPosition::VECCALC, TOTAL_UB_SIZE - bytes, bytes / sizeof(T));
}

}  // namespace Lowering

template <typename T, TPosition position>
inline bool PopStackBuffer(LocalTensor<T>& tensor) {
    constexpr uint32_t end =
        GetPhyType(position) == Hardware::UB ? TOTAL_UB_SIZE - ONE_REPEAT_BYTE_SIZE : TOTAL_L1_SIZE;
    const uint32_t start = Lowering::Least(Lowering::FirstUnused<position>(), end);
    tensor = LocalTensor<T>(position, start, (end - start) / sizeof(T));
    return start < end;
}

}  // namespace AscendC

using AscendC::GetTPipePtr;
