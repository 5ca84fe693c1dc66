// Queues and buffers
#pragma once

namespace AscendC {

/// TQueConfig: accepted as a queue's third template argument
struct TQueConfig {
    bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
    uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false, enableLoopQueue = false;
};

namespace DavsimLowering {

// The flag that tells the consumer of a buffer on this path that it is filled. Its reverse frees the buffer.
constexpr HardEvent ReadyEvent(TPosition from, TPosition to) {
    const Hardware target = GetPhyType(to);
    switch (GetPhyType(from)) {
        case Hardware::GM:
            return target == Hardware::UB   ? HardEvent::MTE2_V
                   : target == Hardware::L1 ? HardEvent::MTE2_MTE1
                                            : HardEvent::MTE2_M;
        case Hardware::UB:
            return target == Hardware::GM   ? HardEvent::V_MTE3
                   : target == Hardware::L1 ? HardEvent::MTE3_MTE1
                                            : HardEvent::MTE2_MTE3;
        case Hardware::L1:
            return target == Hardware::FIXBUF ? HardEvent::MTE1_FIX
                   : target == Hardware::GM   ? HardEvent::MTE2_MTE3
                                              : HardEvent::MTE1_M;
        default:
            return HardEvent::M_FIX;
    }
}

constexpr HardEvent Reversed(HardEvent event) { return static_cast<HardEvent>(Between(Target(event), Source(event))); }

// The path that a TQue at this position stands for.
constexpr TPosition PathStart(TPosition position) {
    switch (position) {
        case TPosition::VECIN: case TPosition::A1: case TPosition::B1: case TPosition::C1: case TPosition::TSCM:
            return TPosition::GM;
        case TPosition::A2: return TPosition::A1;
        case TPosition::B2: return TPosition::B1;
        case TPosition::C2: case TPosition::C2PIPE2GM: return TPosition::C1;
        default: return position;
    }
}
constexpr TPosition PathEnd(TPosition position) {
    return position == TPosition::VECOUT ? TPosition::GM : position == TPosition::CO1 ? TPosition::CO2 : position;
}

inline void Report(Fault fault, const Buffer& buffer, int64_t a = 0, int64_t b = 0) {
    if (OnThisCore(buffer.memory)) Report(fault, buffer.memory, buffer.address, a, b);
}

// The flags of a queue's path. A loop queue shares its buffers with a queue on another path.
struct Path {
    HardEvent ready, free;
    bool loops;
};

// Waits for a flag of the buffer if it is raised, and gives its id back.
ASCENDC_OUTLINED void Settle(const Buffer& buffer, HardEvent event, int8_t& id) {
    if (id < 0) return;
    Await(event, id);
    if (buffer.keepsIds) return;
    ReleaseId(event, id);
    id = -1;
}

ASCENDC_OUTLINED void Announce(const Buffer& buffer, HardEvent event, int8_t& id) {
    if (!OnThisCore(buffer.memory)) return;
    if (!buffer.keepsIds) id = AllocateId(event);
    Raise(event, id);
}

// All that does not depend on a queue's template arguments.
struct Queue {
    Buffer* buffers = nullptr;
    Buffer* head = nullptr;
    uint8_t count = 0, turn = 0, queued = 0;
    uint8_t repeats = 0;       // Of DeQue. The vendor's count of tensors drops for each, and wraps.
    Buffer* newest = nullptr;  // The last that was enqueued.

    // At depth 0 each buffer takes both its ids at once, and starts with the flag that frees it raised.
    ASCENDC_OUTLINED void KeepIds(Path path) {
        for (Buffer* buffer = buffers; buffer != buffers + count && OnThisCore(buffer->memory); buffer++) {
            buffer->keepsIds = true;
            buffer->readyId = AllocateId(path.ready);
            buffer->freeId = AllocateId(path.free);
            Raise(path.free, buffer->freeId);
        }
    }

    ASCENDC_OUTLINED Buffer* Allocate(Path path) {
        for (int i = 0; i < count; i++) {
            Buffer& buffer = buffers[turn];
            turn = turn + 1 == count ? 0 : turn + 1;
            if (buffer.state != Buffer::FREE) continue;
            buffer.state = Buffer::HELD;
            const HardEvent freedBy = path.loops ? static_cast<HardEvent>(buffer.freeEvent) : path.free;
            const bool afterCopyOut = buffer.freeId >= 0 && freedBy == HardEvent::MTE3_V;
            Settle(buffer, freedBy, buffer.freeId);
            if (afterCopyOut && path.free == HardEvent::V_MTE2) Order<HardEvent::MTE3_MTE2>();
            return &buffer;
        }
        return Fail(Fault::NO_FREE_BUFFER);
    }

    ASCENDC_OUTLINED bool Push(TBufHandle handle, HardEvent event, int depth) {
        auto* buffer = reinterpret_cast<Buffer*>(handle);
        if (buffer == nullptr) return Report(Fault::NOT_FROM_QUEUE), false;
        if (buffer->state == Buffer::FREE) Report(Fault::FREED_ENQUEUED, *buffer);
        if (buffer->state == Buffer::QUEUED || (depth > 0 && queued >= depth))
            Report(Fault::FULL_QUEUE, *buffer, depth);
        if (buffer->state == Buffer::QUEUED) return false;
        if (buffer->state == Buffer::HELD) buffer->state = Buffer::QUEUED;
        buffer->readyEvent = static_cast<uint8_t>(event);
        Announce(*buffer, event, buffer->readyId);
        buffer->next = nullptr;
        *LinkTo(buffer) = newest = buffer;
        queued++;
        return true;
    }

    // Takes any buffer out of the queue. It waits on the path that it is given, whichever flag EnQue raised.
    ASCENDC_OUTLINED Buffer* Pop(Buffer* buffer, HardEvent event) {
        Buffer** link = LinkTo(buffer);
        if (*link == nullptr) return Fail(Fault::EMPTY_QUEUE);
        *link = buffer->next;
        queued--;
        if (buffer->state == Buffer::QUEUED) buffer->state = Buffer::HELD;
        if (buffer->readyEvent != static_cast<uint8_t>(event)) Report(Fault::OTHER_PATH, *buffer);
        Settle(*buffer, event, buffer->readyId);
        return buffer;
    }

    // A queue of depth 1 is one slot, which DeQue does not clear. Reading it again is safe while its tensor is held.
    ASCENDC_OUTLINED Buffer* PopFirst(HardEvent event, int depth) {
        if (head != nullptr || depth != 1 || newest == nullptr) return Pop(head, event);
        Report(newest->state == Buffer::FREE ? Fault::EMPTY_QUEUE : Fault::DEQUEUED_AGAIN, *newest);
        repeats++;
        return newest;
    }

    ASCENDC_OUTLINED void Free(TBufHandle handle, Path path) {
        auto* buffer = reinterpret_cast<Buffer*>(handle);
        if (buffer == nullptr) return Report(Fault::NOT_FROM_QUEUE);
        if (buffer->state == Buffer::FREE) return Report(Fault::DOUBLE_FREE, *buffer);
        if (buffer->state == Buffer::QUEUED) Report(Fault::FREED_IN_QUEUE, *buffer);
        if (buffer->state == Buffer::PLAIN) return;
        buffer->state = Buffer::FREE;
        if (path.loops) buffer->freeEvent = static_cast<uint8_t>(path.free);
        Announce(*buffer, path.free, buffer->freeId);
    }

    // The link that points to a buffer, or else the one that ends the queue.
    Buffer** LinkTo(const Buffer* buffer) {
        Buffer** link = &head;
        while (*link != nullptr && *link != buffer) link = &(*link)->next;
        return link;
    }

    Buffer* Fail(Fault fault) {
        if (count == 0) Report(Fault::NO_BUFFERS);
        else Report(fault, buffers->memory, buffers->address, count);
        Stop();
        return buffers;
    }
};

template <typename T>
inline LocalTensor<T> TensorOn(Buffer* buffer, TPosition position) {
    return LocalTensor<T>(TBuffAddr{buffer->bytes, buffer->address, reinterpret_cast<TBufHandle>(buffer),
                                    static_cast<uint8_t>(position), buffer->address, buffer->bytes});
}

// `freeEvent` is MAX for a TBuf.
ASCENDC_OUTLINED void Place(Buffer& buffer, Hardware memory, uint32_t address, uint32_t bytes, HardEvent freeEvent) {
    const Buffer::State state = freeEvent == HardEvent::MAX ? Buffer::PLAIN : Buffer::FREE;
    buffer = {address, bytes, -1, memory, state, 0, static_cast<uint8_t>(freeEvent), -1, -1, false, nullptr};
}

inline Buffer unplaced{0, 0, -1, Hardware::UB, Buffer::UNPLACED};

constexpr bool Loops(const TQueConfig* config) { return config->enableLoopQueue; }
constexpr bool Loops(int64_t) { return false; }

template <TPosition from, TPosition to>
constexpr HardEvent NamedPath() {
    constexpr Hardware source = GetPhyType(from), target = GetPhyType(to);
    static_assert(source <= Hardware::UB && target <= Hardware::UB && (from != TPosition::GM || to != from),
                  "EnQue and DeQue can name only a path within UB, or between it and GM");
    return ReadyEvent(from, to);
}

}  // namespace DavsimLowering

/// TQue, TQueBind, TSCM: with `AllocTensor`, `EnQue`, `DeQue`, `FreeTensor`, `FreeAllEvent`, `HasTensorInQue`,
/// `GetTensorCountInQue`, `VacantInQue`, `HasIdleBuffer`, `InitStartBufHandle`, `InitBufHandle`, `GetBufferAddr`
template <TPosition from, TPosition to, int32_t depth, auto mask = 0>
class TQueBind {
public:
    static constexpr TPosition POSITION = GetPhyType(to) == Hardware::GM || from == TPosition::CO1 ? from : to;
    static constexpr int32_t DEPTH = depth;  // -1 for a TBuf.
    static constexpr DavsimLowering::Path PATH{
        DavsimLowering::ReadyEvent(from, to),
        depth < 0 ? HardEvent::MAX : DavsimLowering::Reversed(DavsimLowering::ReadyEvent(from, to)), DavsimLowering::Loops(mask)};

    template <typename T>
    LocalTensor<T> AllocTensor() {
        static_assert(depth != 0, "a queue of depth 0 takes only AllocTensor(tensor)");
        return DavsimLowering::TensorOn<T>(queue_.Allocate(PATH), POSITION);
    }
    template <typename T>
    void AllocTensor(LocalTensor<T>& tensor) {
        static_assert(depth == 0, "only a queue of depth 0 takes AllocTensor(tensor)");
        tensor = DavsimLowering::TensorOn<T>(queue_.Allocate(PATH), POSITION);
    }

    template <typename T> bool EnQue(const LocalTensor<T>& tensor) { return EnQue(tensor.GetBufferHandle()); }
    template <TPosition userFrom, TPosition userTo, typename T>
    bool EnQue(const LocalTensor<T>& tensor) {
        static_assert(depth != 0, "EnQue on a queue of depth 0 cannot name a path");
        return queue_.Push(tensor.GetBufferHandle(), DavsimLowering::NamedPath<userFrom, userTo>(), depth);
    }

    template <typename T>
    LocalTensor<T> DeQue() {
        static_assert(depth != 0, "a queue of depth 0 takes only DeQue(tensor)");
        return DavsimLowering::TensorOn<T>(queue_.PopFirst(PATH.ready, depth), POSITION);
    }
    template <typename T>
    void DeQue(LocalTensor<T>& tensor) {
        static_assert(depth == 0, "only a queue of depth 0 takes DeQue(tensor)");
        queue_.Pop(reinterpret_cast<DavsimLowering::Buffer*>(tensor.GetBufferHandle()), PATH.ready);
    }
    template <TPosition userFrom, TPosition userTo, typename T>
    LocalTensor<T> DeQue() {
        static_assert(depth != 0, "a queue of depth 0 takes only DeQue(tensor)");
        return DavsimLowering::TensorOn<T>(queue_.PopFirst(DavsimLowering::NamedPath<userFrom, userTo>(), depth), POSITION);
    }

    template <typename T> void FreeTensor(const LocalTensor<T>& tensor) { FreeBuffer(tensor.GetBufferHandle()); }

    // The same, by a buffer's handle.
    TBufHandle AllocBuffer() { return reinterpret_cast<TBufHandle>(queue_.Allocate(PATH)); }
    bool EnQue(TBufHandle buffer) { return queue_.Push(buffer, PATH.ready, depth); }
    TBufHandle DeQue() { return reinterpret_cast<TBufHandle>(queue_.PopFirst(PATH.ready, depth)); }
    void FreeBuffer(TBufHandle buffer) { queue_.Free(buffer, PATH); }
    TBuffAddr GetBufferAddr(TBufHandle buffer) const {
        return DavsimLowering::TensorOn<uint8_t>(reinterpret_cast<DavsimLowering::Buffer*>(buffer), POSITION).address_;
    }

    void FreeAllEvent() {
        RequireDepth();
        for (auto* buffer = queue_.buffers; buffer != queue_.buffers + queue_.count; buffer++)
            DavsimLowering::Settle(*buffer, static_cast<HardEvent>(buffer->freeEvent), buffer->freeId);
    }

    int32_t GetTensorCountInQue() const { return RequireDepth(), static_cast<uint8_t>(queue_.queued - queue_.repeats); }
    bool HasTensorInQue() const { return GetTensorCountInQue() > 0; }
    bool VacantInQue() const { return GetTensorCountInQue() < depth; }
    bool HasIdleBuffer() const {
        RequireDepth();
        for (int i = 0; i < queue_.count; i++)
            if (queue_.buffers[i].state == DavsimLowering::Buffer::FREE) return true;
        return false;
    }

    void InitStartBufHandle(TBufHandle first, uint8_t count, uint32_t) {
        queue_ = {reinterpret_cast<DavsimLowering::Buffer*>(first), nullptr, count};
    }
    template <typename Pool>
    void InitBufHandle(Pool*, uint32_t, TBufHandle handle, uint32_t address, uint32_t bytes) {
        bytes = DavsimLowering::RoundUp(bytes, ONE_BLK_SIZE);
        DavsimLowering::Place(*reinterpret_cast<DavsimLowering::Buffer*>(handle), GetPhyType(POSITION), address, bytes, PATH.free);
        DavsimLowering::Declare(GetPhyType(POSITION), address, bytes, 1);
    }

    DavsimLowering::Queue queue_;

private:
    static void RequireDepth() { static_assert(depth != 0, "a queue of depth 0 does not have this call"); }
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<DavsimLowering::PathStart(position), DavsimLowering::PathEnd(position), depth, mask> {};

template <TPosition position, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<position, TPosition::TSCM, depth, mask>;

/// TBuf: with `Get` and `GetWithOffset`
template <TPosition position = TPosition::LCM>
class TBuf : public TQueBind<position, position, -1> {
public:
    template <typename T>
    LocalTensor<T> Get() const {
        // Kernels often take tensors from buffers that this tiling neither sets up nor uses.
        return DavsimLowering::TensorOn<T>(this->queue_.count != 0 ? this->queue_.buffers : &DavsimLowering::unplaced, position);
    }
    template <typename T> LocalTensor<T> Get(uint32_t count) const { return GetWithOffset<T>(count, 0); }
    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t count, uint32_t offsetBytes) const {
        LocalTensor<T> tensor = Get<T>();
        tensor.address_.bufferAddr += offsetBytes;
        tensor.SetSize(count);
        return tensor;
    }

    // A TBuf has no queue, and these do nothing.
    template <typename T> LocalTensor<T> AllocTensor() const { return Get<T>(); }
    template <typename T> LocalTensor<T> DeQue() const { return Get<T>(); }
    template <typename T> void EnQue(const LocalTensor<T>&) const {}
    template <typename T> void FreeTensor(const LocalTensor<T>&) const {}
    void FreeBuffer(TBufHandle) const {}
};

}  // namespace AscendC
