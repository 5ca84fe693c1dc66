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

namespace Lowering {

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
            return target == Hardware::FIXBUF ? HardEvent::FIX_FIX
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

// Waits for a flag of the buffer if it is raised, and gives its id back.
ASCENDC_OUTLINED void Settle(const Buffer& buffer, uint8_t event, int8_t& id) {
    if (id < 0) return;
    if (OnThisCore(buffer.memory)) Await(static_cast<HardEvent>(event), id);
    ReleaseId(static_cast<HardEvent>(event), id);
    id = -1;
}

ASCENDC_OUTLINED int8_t Announce(const Buffer& buffer, uint8_t event) {
    if (!OnThisCore(buffer.memory)) return -1;
    const TEventID id = TakeId(static_cast<HardEvent>(event));
    Raise(static_cast<HardEvent>(event), id);
    return id;
}

// All that does not depend on a queue's template arguments.
struct Queue {
    Buffer* buffers = nullptr;
    Buffer* head = nullptr;
    uint8_t count = 0, turn = 0, queued = 0;

    ASCENDC_OUTLINED Buffer* Allocate() {
        for (int i = 0; i < count; i++) {
            Buffer& buffer = buffers[turn];
            turn = turn + 1 == count ? 0 : turn + 1;
            if (buffer.state != Buffer::FREE) continue;
            buffer.state = Buffer::HELD;
            Settle(buffer, buffer.freeEvent, buffer.freeId);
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
        buffer->readyId = Announce(*buffer, buffer->readyEvent);
        buffer->next = nullptr;
        Buffer** last = &head;
        while (*last != nullptr && *last != buffer) last = &(*last)->next;
        *last = buffer;
        queued++;
        return true;
    }

    ASCENDC_OUTLINED Buffer* Pop() {
        Buffer* buffer = head;
        if (buffer == nullptr) return Fail(Fault::EMPTY_QUEUE);
        head = buffer->next;
        queued--;
        if (buffer->state == Buffer::QUEUED) buffer->state = Buffer::HELD;
        Settle(*buffer, buffer->readyEvent, buffer->readyId);
        return buffer;
    }

    ASCENDC_OUTLINED void Free(TBufHandle handle, HardEvent event) {
        auto* buffer = reinterpret_cast<Buffer*>(handle);
        if (buffer == nullptr) return Report(Fault::NOT_FROM_QUEUE);
        if (buffer->state == Buffer::FREE) return Report(Fault::DOUBLE_FREE, *buffer);
        if (buffer->state == Buffer::QUEUED) Report(Fault::FREED_IN_QUEUE, *buffer);
        if (buffer->state == Buffer::PLAIN) return;
        buffer->state = Buffer::FREE;
        buffer->freeEvent = static_cast<uint8_t>(event);
        buffer->freeId = Announce(*buffer, buffer->freeEvent);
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

ASCENDC_OUTLINED void Place(Buffer& buffer, Hardware memory, uint32_t address, uint32_t bytes, bool queued) {
    buffer = {address, bytes, 0, memory, queued ? Buffer::FREE : Buffer::PLAIN, 0, 0, -1, -1, nullptr};
}

}  // namespace Lowering

/// TQue, TQueBind, TSCM: with `AllocTensor`, `EnQue`, `DeQue`, `FreeTensor`, `FreeAllEvent`, `HasTensorInQue`,
/// `GetTensorCountInQue`, `VacantInQue`, `HasIdleBuffer`, `InitStartBufHandle`, `InitBufHandle`
template <TPosition from, TPosition to, int32_t depth, auto mask = 0>
class TQueBind {
public:
    static constexpr TPosition POSITION = GetPhyType(to) == Hardware::GM || from == TPosition::CO1 ? from : to;
    static constexpr bool QUEUED = true;

    template <typename T> LocalTensor<T> AllocTensor() { return Lowering::TensorOn<T>(queue_.Allocate(), POSITION); }
    template <typename T> void AllocTensor(LocalTensor<T>& tensor) { tensor = AllocTensor<T>(); }

    template <typename T> bool EnQue(const LocalTensor<T>& tensor) { return EnQue<from, to>(tensor); }
    template <TPosition userFrom, TPosition userTo, typename T>
    bool EnQue(const LocalTensor<T>& tensor) {
        constexpr HardEvent event = Lowering::ReadyEvent(userFrom, userTo);
        return queue_.Push(tensor.GetBufferHandle(), event, depth);
    }

    template <typename T> LocalTensor<T> DeQue() { return Lowering::TensorOn<T>(queue_.Pop(), POSITION); }
    template <typename T> void DeQue(LocalTensor<T>& tensor) { tensor = DeQue<T>(); }
    template <TPosition, TPosition, typename T> LocalTensor<T> DeQue() { return DeQue<T>(); }

    template <typename T>
    void FreeTensor(const LocalTensor<T>& tensor) {
        constexpr HardEvent event = Lowering::Reversed(Lowering::ReadyEvent(from, to));
        queue_.Free(tensor.GetBufferHandle(), event);
    }

    // The same, by a buffer's handle.
    TBufHandle AllocBuffer() { return reinterpret_cast<TBufHandle>(queue_.Allocate()); }
    bool EnQue(TBufHandle buffer) { return queue_.Push(buffer, Lowering::ReadyEvent(from, to), depth); }
    TBufHandle DeQue() { return reinterpret_cast<TBufHandle>(queue_.Pop()); }
    void FreeBuffer(TBufHandle buffer) { queue_.Free(buffer, Lowering::Reversed(Lowering::ReadyEvent(from, to))); }

    void FreeAllEvent() {
        for (auto* buffer = queue_.buffers; buffer != queue_.buffers + queue_.count; buffer++)
            Lowering::Settle(*buffer, buffer->freeEvent, buffer->freeId);
    }

    int32_t GetTensorCountInQue() const { return queue_.queued; }
    bool HasTensorInQue() const { return queue_.queued > 0; }
    bool VacantInQue() const { return queue_.queued < depth; }
    bool HasIdleBuffer() const {
        for (int i = 0; i < queue_.count; i++)
            if (queue_.buffers[i].state == Lowering::Buffer::FREE) return true;
        return false;
    }

    void InitStartBufHandle(TBufHandle first, uint8_t count, uint32_t) {
        queue_ = {reinterpret_cast<Lowering::Buffer*>(first), nullptr, count};
    }
    template <typename Pool>
    void InitBufHandle(Pool*, uint32_t, TBufHandle handle, uint32_t address, uint32_t bytes) {
        Lowering::Place(*reinterpret_cast<Lowering::Buffer*>(handle), GetPhyType(POSITION), address, bytes, depth >= 0);
        Lowering::Declare(GetPhyType(POSITION), address, bytes, 1);
    }

    Lowering::Queue queue_;
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<Lowering::PathStart(position), Lowering::PathEnd(position), depth, mask> {};

template <TPosition position, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<position, TPosition::TSCM, depth, mask>;

/// TBuf: with `Get` and `GetWithOffset`
template <TPosition position = TPosition::LCM>
class TBuf : public TQueBind<position, position, -1> {
public:
    static constexpr bool QUEUED = false;

    template <typename T>
    LocalTensor<T> Get() const {
        // Kernels often take tensors from buffers that this tiling neither sets up nor uses.
        if (this->queue_.count == 0) return LocalTensor<T>(position, 0, 0);
        return Lowering::TensorOn<T>(this->queue_.buffers, position);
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
};

}  // namespace AscendC
