// Tensors
#pragma once

namespace AscendC {

/// ShapeInfo, GetShapeSize: a shape that a tensor may carry
struct ShapeInfo {
    ShapeInfo() = default;
    ShapeInfo(uint8_t dims, const uint32_t sizes[], uint8_t originalDims, const uint32_t originalSizes[],
              DataFormat format)
        : shapeDim(dims), originalShapeDim(originalDims), dataFormat(format) {
        for (int i = 0; i < dims && i < K_MAX_DIM; i++) shape[i] = sizes[i];
        for (int i = 0; i < originalDims && i < K_MAX_DIM; i++) originalShape[i] = originalSizes[i];
    }
    ShapeInfo(uint8_t dims, const uint32_t sizes[], DataFormat format = DataFormat::ND)
        : ShapeInfo(dims, sizes, dims, sizes, format) {}

    uint8_t shapeDim = 0;
    uint8_t originalShapeDim = 0;
    uint32_t shape[K_MAX_DIM] = {};
    uint32_t originalShape[K_MAX_DIM] = {};
    DataFormat dataFormat = DataFormat::ND;
};

inline int GetShapeSize(const ShapeInfo& info) {
    int size = 1;
    for (int i = 0; i < info.shapeDim; i++) size *= info.shape[i];
    return size;
}

using TTagType = int32_t;
using TBufHandle = uint8_t*;

namespace DavsimLowering {

// Few tensors have a shape, and all are copied often. So they hold the number of one of the core's recent shapes.
class Shaped {
public:
    void SetShapeInfo(const ShapeInfo& info) {
        for (shape_ = newest; shape_ > 0 && newest - shape_ < KEPT / 2; shape_--)
            if (Same(shapes[shape_ % KEPT], info)) return;
        shape_ = ++newest;
        shapes[shape_ % KEPT] = info;
    }
    ShapeInfo GetShapeInfo() const {
        if (shape_ == 0) return {};
        if (newest - shape_ >= KEPT) NotModelled("keeping a tensor's shape while more than 64 others are set");
        return shapes[shape_ % KEPT];
    }

private:
    static bool Same(const ShapeInfo& a, const ShapeInfo& b) {
        for (int i = 0; i < K_MAX_DIM; i++)
            if (a.shape[i] != b.shape[i] || a.originalShape[i] != b.originalShape[i]) return false;
        return a.shapeDim == b.shapeDim && a.originalShapeDim == b.originalShapeDim && a.dataFormat == b.dataFormat;
    }

    static constexpr uint32_t KEPT = 128;
    static inline ShapeInfo shapes[KEPT];
    static inline uint32_t newest;
    uint32_t shape_ = 0;
};

// One block of a queue or a TBuf.
struct Buffer {
    // Each use of the first four goes to languages/ascendc/buffers/oversteps.py. SCRATCH is the part of UB that the API keeps for itself,
    // UNPLACED stands for a TBuf that InitBuffer has not seen, and UNASSIGNED for a tensor that was only declared.
    enum State : uint8_t { FREE, SCRATCH, UNPLACED, UNASSIGNED, HELD, QUEUED, PLAIN };
    uint32_t address, bytes;
    TTagType tag;
    Hardware memory;
    State state;
    uint8_t readyEvent, freeEvent;  // Each a HardEvent.
    int8_t readyId, freeId;         // -1 unless that flag is raised, or the ids are kept.
    bool keepsIds;                  // In a queue of depth 0.
    Buffer* next;                   // In its queue.
};

}  // namespace DavsimLowering

/// TBuffAddr: a local tensor's address and length in bytes
struct TBuffAddr {
    uint32_t dataLen = 0;
    uint32_t bufferAddr = 0;
    TBufHandle bufferHandle = nullptr;
    uint8_t logicPos = static_cast<uint8_t>(TPosition::VECCALC);
    // The buffer that the tensor was cut from. No size: not known.
    uint32_t ownerAddr = 0, ownerLen = 0;
};

namespace DavsimLowering {

constexpr bool OnThisCore(Hardware memory) { return (memory == Hardware::UB) == (g_coreType == AIV); }
constexpr Hardware MemoryAt(uint8_t position) { return GetPhyType(static_cast<TPosition>(position)); }

// Where a tensor ends by its own size, in whole blocks. Indexing past the end makes its length negative.
constexpr int64_t ViewEnd(uint32_t address, uint32_t length) {
    return RoundUp(static_cast<uint32_t>(address + length), ONE_BLK_SIZE);
}

// The owner of a tensor that was only declared. The vendor's constructor leaves such a tensor's address unset.
constexpr uint32_t NO_OWNER = UINT32_MAX;

// Records a tensor that was given a size of its own.
ASCENDC_OUTLINED void DeclareView(uint8_t position, uint32_t address, uint32_t bytes) {
    if (bytes != 0 && OnThisCore(MemoryAt(position)))
        note_view(static_cast<int64_t>(MemoryAt(position)), address, bytes);
}

// Has the next instruction's use of a tensor examined if the tensor was freed or is the API's scratch, or if `reach`
// bytes from its start pass its own end or leave its buffer. `reach` only saves records: it may be too large, and the
// verdict comes from the real footprint. `argument` is the tensor's place in the user's call, or -1.
// It takes a tensor in pieces, so that the tensor can stay in registers.
#define ASCENDC_PIECES(at) \
    (at).bufferAddr, (at).dataLen, (at).ownerAddr, (at).ownerLen, (at).bufferHandle, (at).logicPos
#define ASCENDC_PIECE_PARAMETERS \
    uint32_t address, uint32_t length, uint32_t start, uint32_t bytes, TBufHandle handle, uint8_t position
ASCENDC_OUTLINED void Screen(ASCENDC_PIECE_PARAMETERS, int argument, int64_t reach) {
    Buffer::State state = handle != nullptr ? reinterpret_cast<const Buffer*>(handle)->state : Buffer::PLAIN;
    // A kernel may have filled in the tensor's fields by hand, which leaves its owner alone.
    if (start == NO_OWNER && address + length == 0 && position == TBuffAddr{}.logicPos) state = Buffer::UNASSIGNED;
    const int64_t end = ViewEnd(address, length);
    const bool mayLeave = bytes != 0 && (address - start + reach > bytes || address + reach > end);
    if (mayLeave || state <= Buffer::UNASSIGNED)
        note_operand(static_cast<int64_t>(MemoryAt(position)), address, end, start, bytes, argument, state);
}

template <typename T> struct WholeTensorOperation;

}  // namespace DavsimLowering

/// LocalTensor: with `GetValue`, `SetValue`, `operator()`, `operator[]`, `GetSize`, `SetSize`, `GetLength`,
/// `SetBufferLen`, `GetPhyAddr`, `GetPosition`, `ReinterpretCast`, `SetAddr`, `SetAddrWithOffset`, `InitBuffer`,
/// `SetUserTag`, `GetUserTag`, `SetShapeInfo`, `GetShapeInfo`, and the operators `+ - * / & |` and comparisons over
/// whole tensors
template <typename T>
class LocalTensor : public DavsimLowering::Shaped {
public:
    using PrimType = T;

    LocalTensor() { address_.ownerAddr = DavsimLowering::NO_OWNER; }
    explicit LocalTensor(const TBuffAddr& address) : address_(address) {}
    LocalTensor(TPosition position, uint32_t address, uint32_t count) {
        address_.logicPos = static_cast<uint8_t>(position);
        InitBuffer(address, count);
    }

    void InitBuffer(uint32_t address, uint32_t count) {
        address_.bufferAddr = address_.ownerAddr = address;
        SetSize(count);
        address_.ownerLen = DavsimLowering::RoundUp(address_.dataLen, ONE_BLK_SIZE);
    }
    uint64_t GetPhyAddr(uint32_t offset = 0) const {
        return static_cast<uint32_t>(address_.bufferAddr + DavsimLowering::Bytes<T>(offset));
    }
    int32_t GetPosition() const { return address_.logicPos; }
    uint32_t GetSize() const { return address_.dataLen * int64_t{8} / DavsimLowering::BITS<T>; }
    uint32_t GetLength() const { return address_.dataLen; }
    TBufHandle GetBufferHandle() const { return address_.bufferHandle; }
    void SetSize(uint32_t count) { SetBufferLen(DavsimLowering::Bytes<T>(count)); }
    void SetBufferLen(uint32_t bytes) {
        address_.dataLen = bytes;
        DavsimLowering::DeclareView(address_.logicPos, address_.bufferAddr, bytes);
    }
    void SetAddr(const TBuffAddr& address) {
        address_ = address;
        if (address.ownerLen != 0 || static_cast<int32_t>(address.dataLen) <= 0) return;
        // The kernel filled it in by hand.
        address_.ownerAddr = address.bufferAddr, address_.ownerLen = address.dataLen;
        SetBufferLen(address.dataLen);
    }
    template <typename S>
    void SetAddrWithOffset(const LocalTensor<S>& source, uint32_t offset) {
        address_ = source.address_;
        address_.bufferAddr = source.GetPhyAddr(offset);
    }
    void SetUserTag(TTagType tag) { reinterpret_cast<DavsimLowering::Buffer*>(address_.bufferHandle)->tag = tag; }
    TTagType GetUserTag() const { return reinterpret_cast<DavsimLowering::Buffer*>(address_.bufferHandle)->tag; }

    LocalTensor operator[](uint32_t offset) const {
        LocalTensor rest = *this;
        const uint32_t bytes = DavsimLowering::Bytes<T>(offset);
        rest.address_.bufferAddr += bytes;
        rest.address_.dataLen -= bytes;
        return rest;
    }

    template <typename U>
    LocalTensor<U> ReinterpretCast() const {
        LocalTensor<U> other(address_);
        static_cast<Shaped&>(other) = *this;
        return other;
    }

    // Always inlined, since the checks follow a loaded value to its uses only within one function.
    DAVSIM_INLINE T GetValue(uint32_t index) const {
        if constexpr (g_coreType == AIC) return RequireUb(), T{};
        else if constexpr (__is_same(T, int4b_t)) return Element(index)->storage >> 4 * (index & 1);
        else return *Element(index);
    }

    template <typename U>
    DAVSIM_INLINE void SetValue(uint32_t index, const U value) const {
        if constexpr (g_coreType == AIV && __is_same(T, int4b_t)) {
            const int shift = 4 * (index & 1);
            uint8_t& pair = Element(index)->storage;
            pair = (pair & (0xF0 >> shift)) | static_cast<T>(value).storage << shift;
        } else if constexpr (g_coreType == AIV) {
            *Element(index) = static_cast<T>(value);
        } else {
            RequireUb();
        }
    }

    T& operator()(uint32_t index) const {
        if constexpr (g_coreType == AIC) DavsimLowering::Refuse("reaches into UB, which a cube core does not have");
        note_element(static_cast<int64_t>(Hardware::UB), GetPhyAddr(index));
        return *Element(index);
    }

    template <typename U>
    void operator=(const DavsimLowering::WholeTensorOperation<U>& operation) const { operation.Into(*this); }

    TBuffAddr address_;

private:
    // On a cube core, as in the vendor's library, an element of UB reads as zero and a store to it is dropped.
    void RequireUb() const {
        if (DavsimLowering::MemoryAt(address_.logicPos) != Hardware::UB)
            DavsimLowering::Refuse("takes only tensors in UB: the scalar unit cannot reach the cube's memories");
    }
    T* Element(uint32_t index) const {
        const TBuffAddr at = (*this)[index].address_;
        DavsimLowering::Screen(ASCENDC_PIECES(at), -1, sizeof(T));
        return reinterpret_cast<T*>(uint64_t{at.bufferAddr});
    }
};

/// CacheMode, CacheRwMode: for `SetL2CacheHint`, where `CACHE_MODE_DISABLE` bypasses L2 and the others are alike
enum class CacheMode : uint8_t {
    CACHE_MODE_DISABLE = 0,
    CACHE_MODE_NORMAL = 1,
    CACHE_MODE_LAST = 2,
    CACHE_MODE_PERSISTENT = 4
};
enum class CacheRwMode { READ = 1, WRITE = 2, RW = 3 };

/// GlobalTensor: with `SetGlobalBuffer`, `GetValue`, `SetValue`, `operator()`, `operator[]`, `GetSize`, `GetPhyAddr`,
/// `ReinterpretCast`, `SetL2CacheHint`, `SetShapeInfo`, `GetShapeInfo`
template <typename T>
class GlobalTensor : public DavsimLowering::Shaped {
public:
    using PrimType = T;

    void SetGlobalBuffer(T* data) { SetGlobalBuffer(data, NO_SIZE); }
    void SetGlobalBuffer(T* data, uint64_t count) {
        address_ = data;
        bufferSize_ = count;
        end_ = count == NO_SIZE ? 0 : reinterpret_cast<uint64_t>(GetPhyAddr(count));
    }
    void SetAddr(uint64_t offset) { address_ = GetPhyAddr(offset); }
    const T* GetPhyAddr() const { return address_; }
    T* GetPhyAddr(uint64_t offset) const {
        const uint64_t bytes = __is_same(T, int4b_t) ? offset / 2 : offset * sizeof(T);
        return reinterpret_cast<T*>(reinterpret_cast<uint64_t>(address_) + bytes);
    }
    uint64_t GetSize() const {
        if (bufferSize_ != NO_SIZE) return bufferSize_;
        DavsimLowering::Report(DavsimLowering::Fault::SIZE_NEVER_GIVEN);
        return 0;
    }

    // The size stays that of the whole.
    GlobalTensor operator[](uint64_t offset) const {
        GlobalTensor rest = *this;
        rest.SetAddr(offset);
        return rest;
    }

    template <typename U>
    GlobalTensor<U> ReinterpretCast() const {
        GlobalTensor<U> other;
        other.address_ = reinterpret_cast<U*>(address_), other.end_ = end_;
        if (bufferSize_ != NO_SIZE) other.bufferSize_ = bufferSize_ * DavsimLowering::BITS<T> / DavsimLowering::BITS<U>;
        return other;
    }

    DAVSIM_INLINE T GetValue(uint64_t offset) const {
        if constexpr (__is_same(T, int4b_t)) return GetPhyAddr(offset)->storage >> 4 * (offset & 1);
        else return *GetPhyAddr(offset);
    }
    DAVSIM_INLINE void SetValue(uint64_t offset, T value) const { *GetPhyAddr(offset) = value; }
    T& operator()(uint64_t offset) const {
        note_element(static_cast<int64_t>(Hardware::GM), reinterpret_cast<int64_t>(GetPhyAddr(offset)));
        return *GetPhyAddr(offset);
    }

    template <CacheRwMode rwMode = CacheRwMode::RW>
    DAVSIM_INLINE void SetL2CacheHint(CacheMode mode) const {
        const int bypassing = mode == CacheMode::CACHE_MODE_DISABLE ? static_cast<int>(rwMode) : 0;
        const auto start = reinterpret_cast<uint64_t>(address_);
        note_l2_bypass(start, end_ > start ? end_ - start : 0, bypassing & 1, bypassing >> 1);
    }

    static constexpr uint64_t NO_SIZE = UINT64_MAX;
    T* address_ = nullptr;
    uint64_t bufferSize_ = NO_SIZE, end_ = 0;
};

namespace DavsimLowering {

template <typename T>
inline Hardware MemoryOf(const LocalTensor<T>& tensor) { return MemoryAt(tensor.address_.logicPos); }

// `bytes` is what the vendor's sequence overwrites of a temporary tensor. One of no known size passes.
template <typename T>
inline void RequireScratch(const LocalTensor<T>& work, int64_t bytes) {
    const TBuffAddr& at = work.address_;
    const int64_t room = Least(ViewEnd(at.bufferAddr, at.dataLen), int64_t{at.ownerAddr} + at.ownerLen) - at.bufferAddr;
    if (at.ownerLen != 0 && room < bytes && OnThisCore(MemoryOf(work)))
        Report(Fault::TOO_LITTLE_SCRATCH, MemoryOf(work), at.ownerAddr, room, RoundUp(bytes, ONE_BLK_SIZE));
}

// A tensor as an intrinsic's operand, seen as elements of type `As`.
template <typename As, typename T>
inline As* OperandAs(const LocalTensor<T>& tensor, int argument, int64_t reach) {
    static_assert(!is_tensorTrait_v<T>, "no call takes a tensor with a layout; pass its ReinterpretCast to the element type");
    Screen(ASCENDC_PIECES(tensor.address_), argument, reach);
    return reinterpret_cast<As*>(tensor.GetPhyAddr());
}

// Intrinsics take four-bit elements as untyped memory.
template <typename T> using Stored = std::conditional_t<__is_same(T, int4b_t), void, T>;

template <typename T>
inline Stored<T>* Operand(const LocalTensor<T>& tensor, int argument, int64_t reach) {
    return OperandAs<Stored<T>>(tensor, argument, reach);
}

constexpr TPosition UsualPosition(Hardware memory) {
    constexpr TPosition positions[] = {TPosition::GM, TPosition::VECCALC, TPosition::A1, TPosition::A2,
                                       TPosition::B2, TPosition::CO1,     TPosition::C2, TPosition::C2PIPE2GM};
    return positions[static_cast<int>(memory)];
}

// A queue at CO2 lies in GM on A2 and A3, where it takes no room.
inline void Declare(Hardware memory, int64_t address, int64_t bytes, int64_t count) {
    if (memory != Hardware::GM && OnThisCore(memory)) note_buffer(static_cast<int64_t>(memory), address, bytes, count);
}

}  // namespace DavsimLowering

/// LocalMemAllocator: static tensors, with `Alloc` and `GetCurAddr`
template <Hardware memory = Hardware::UB>
class LocalMemAllocator {
public:
    uint32_t GetCurAddr() const { return next_; }

    template <TPosition position, class T>
    LocalTensor<T> Alloc(uint32_t count) {
        static_assert(GetPhyType(position) == memory, "this position is not in the allocator's memory");
        const LocalTensor<T> tensor(position, next_, count);
        DavsimLowering::Declare(memory, next_, tensor.address_.ownerLen, 1);
        next_ += tensor.GetLength();  // Not rounded up, so the next tensor may be misaligned.
        return tensor;
    }
    template <TPosition position, class T, uint32_t count> LocalTensor<T> Alloc() { return Alloc<position, T>(count); }
    template <class T> LocalTensor<T> Alloc(uint32_t count) { return Alloc<DavsimLowering::UsualPosition(memory), T>(count); }
    template <class T, uint32_t count> LocalTensor<T> Alloc() { return Alloc<T>(count); }
    template <class Trait, std::enable_if_t<is_tensorTrait_v<Trait>, int> = 0>
    LocalTensor<Trait> Alloc(const typename Trait::LiteLayoutType& layout = {}) {
        return {Alloc<Trait::tPos, PrimT<Trait>>(layout.GetSize()).address_.bufferAddr, layout};
    }

private:
    uint32_t next_ = 0;
};

}  // namespace AscendC
