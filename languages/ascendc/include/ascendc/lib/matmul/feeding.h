// How Matmul's operands reach L1, L0A and L0B. None of it is public.
#pragma once

namespace AscendC::DavsimMatmulParts {

// A flag that is raised when one pipe is done with a buffer, and awaited only when another needs it.
template <HardEvent event> class Flag {
public:
    ASCENDC_OUTLINED void Raise() {
        Settle();
        id_ = TakeId(event), raised_ = true;
        DavsimLowering::Raise(event, id_);
    }
    void Settle() {
        if (!raised_) return;
        Await(event, id_);
        ReleaseId(event, id_);
        raised_ = false;
    }

private:
    TEventID id_ = 0;
    bool raised_ = false;
};

// Part of an operand in L1: columns of blocks, each `pitch` rows long.
struct Panel {
    uint64_t source = 0;  // Its first element's address in GM. Zero: empty.
    uint32_t address = 0;
    int32_t pitch = 0;
    Flag<HardEvent::MTE2_MTE1> filled;
    Flag<HardEvent::MTE1_MTE2> read;
};

// An operand's one or two panels.
struct Panels {
    Panel panels[2];
    Panel* current = nullptr;
    uint32_t version = 0, bytes = 0;
    int32_t step = 0, stepK = 0, count = 0;  // A panel's size in base blocks, and how many there are.

    void Leave() {
        if (current != nullptr) current->read.Raise();
        current = nullptr;
    }
    ASCENDC_OUTLINED void Retire() {
        Leave();
        for (Panel& panel : panels) panel.read.Settle(), panel.source = 0;
    }
};

// Loads only move elements, so four-bit ones go in pairs.
template <typename T> using Moved = std::conditional_t<BITS<T> == 4, int8_t, T>;

// The rows that a transposing load takes at a time.
template <typename T> constexpr int64_t SQUARE = BITS<T> >= 16 ? BLOCK_CUBE : PER_BLOCK<T>;

template <class Type, bool left, CopyIn callback> class Feeder {
    using T = typename Type::T;
    static constexpr int64_t C0 = PER_BLOCK<T>, SPARSENESS = Type::isSparse ? 2 : 1;

public:
    Feeder(const Job& job, Panels& held)
        : job_(job), in_(left ? job.a : job.b), held_(held), width_(left ? job.m : job.n) {}

    // Takes the tiling's steps. Returns the bytes of all its panels.
    int64_t Plan(Panels& plan, bool shrink) const {
        if (!shrink) {
            plan.step = callback ? 1 : Least(in_.step, Units(width_, in_.base));
            plan.stepK = callback ? 1 : Least(in_.stepK, Units(job_.k, job_.baseK));
            plan.count = in_.inL1 ? 0 : in_.buffers;
        } else if (plan.step > 1) {
            plan.step /= 2;
        } else if (plan.stepK > 1) {
            plan.stepK = (plan.stepK + 1) / 2;
        } else {
            plan.count = Least(plan.count, 1);
        }
        const int64_t elements =
            Rounded(plan.step * in_.base, false) * Rounded(plan.stepK * job_.baseK / SPARSENESS, true);
        plan.bytes = Bytes<T>(Type::isSparse ? elements + elements / 4 : elements);
        return plan.count * plan.bytes;
    }

    void Start(int32_t product) {
        const int64_t matrix = in_.broadcast.MatrixOf(product), beside = in_.abreast ? matrix % in_.abreast : matrix;
        const int64_t offset = beside * in_.batchStep + (matrix - beside) * width_ * job_.k;
        start_ = in_.constant ? 1 : in_.address + Bytes<T>(offset);
        if (held_.version != in_.version) held_.panels[0].source = held_.panels[1].source = 0;
        held_.version = in_.version;
    }

    // Whether the step needs another panel than the step before it.
    bool Crosses(int32_t step) const { return step % held_.stepK == 0; }

    ASCENDC_OUTLINED void Enter(int32_t index, int32_t step) {
        if (in_.inL1) return;
        if (held_.current != nullptr && held_.current->source == Source(index, step)) return;
        Panel* spare = Spare();
        held_.Leave();
        held_.current = Fetch(index, step, spare);
        held_.current->filled.Settle();
    }

    // Starts to load the panel that a later step needs, if there is room.
    ASCENDC_OUTLINED void Prefetch(int32_t index, int32_t step) {
        if (held_.count == 2) Fetch(index, step, Spare());
    }
    int32_t NextPanelStep(int32_t step) const { return (step / held_.stepK + 1) * held_.stepK; }

    // One base block into L0A or L0B, where fractals lie in rows of K (A) or of N (B).
    ASCENDC_OUTLINED void Load(uint32_t target, int32_t index, int32_t step, int32_t width, int32_t depth) const {
        const Panel* panel = held_.current;
        const int64_t pitch = in_.inL1 ? in_.pitch : panel->pitch;
        const int64_t across = (in_.inL1 ? index : index % held_.step) * in_.base;
        const int64_t along = (in_.inL1 ? step : step % held_.stepK) * job_.baseK / SPARSENESS;
        const int64_t row = in_.depthInner ? across : along, column = in_.depthInner ? along : across;
        const auto to = At<T>(left ? TPosition::A2 : TPosition::B2, target);
        const auto from = At<T>(TPosition::A1, in_.inL1 ? start_ : panel->address)[column * pitch];
        const int64_t wide = Units(width, BLOCK_CUBE), deep = Units(depth, C0 * SPARSENESS), fractal = BLOCK_CUBE * C0;
        if constexpr (Type::isSparse) {
            const auto indices =
                At<uint8_t>(TPosition::A1, panel->address + held_.bytes / 5 * 4)[(column * pitch + row * C0) / 4];
            for (int64_t i = 0; i < deep; i++)
                LoadDataWithSparse(to[i * wide * fractal], from[(i * pitch + row) * C0], indices[i * pitch * C0 / 4],
                                   LoadData2DParams(0, wide, 1, 0, 0, false, 0));
        } else if (in_.depthInner && !left) {
            const int64_t loads = pitch == wide * BLOCK_CUBE && wide * deep <= MAX_REPEAT_TIMES ? 1 : deep;
            for (int64_t i = 0; i < loads; i++)
                LoadData(to[i * wide * fractal], from[(i * pitch + row) * C0],
                         LoadData2DParams(0, wide * deep / loads, 1, 0, 0, false, 0));
        } else if (in_.depthInner || BITS<T> >= 16) {
            // As an image of one line, a panel goes in one instruction whatever its strides.
            LoadData3DParamsV2<Moved<T>> window;
            window.l1H = 1, window.l1W = pitch, window.mStartPt = row, window.enTranspose = !in_.depthInner;
            window.mExtension = in_.depthInner ? wide * BLOCK_CUBE : left ? RoundUp(depth, BLOCK_CUBE) : deep * C0;
            window.channelSize = window.kExtension = in_.depthInner ? deep * C0 : wide * BLOCK_CUBE;
            if constexpr (left || BITS<T> >= 16) LoadData<T, KEEP_PADDING>(to, from, window);
        } else if constexpr (BITS<T> < 16) {
            const int64_t squares = Units(width, C0), each = C0 / BLOCK_CUBE;
            for (int64_t i = 0; i < (left ? squares : deep); i++) {
                if (left)
                    LoadDataWithTranspose(to[i * each * deep * fractal], from[(i * pitch + row) * C0],
                                          {0, uint8_t(deep), 1, 0, uint16_t(deep - 1)});
                else
                    LoadDataWithTranspose(to[i * each * squares * fractal], from[(row + i * C0) * C0],
                                          {0, uint8_t(squares), uint16_t(pitch / C0), each - 1, 0});
            }
        }
    }

    // A size along K or across it, as L1 and L0 hold it.
    int64_t Rounded(int64_t size, bool depth) const {
        return RoundUp(size, !in_.depthInner ? SQUARE<T> : depth ? C0 : BLOCK_CUBE);
    }

private:
    static constexpr IsResetLoad3dConfig KEEP_PADDING{true, false};

    Panel* Spare() const { return held_.panels + (held_.count == 2 && held_.current == held_.panels); }

    uint64_t Source(int32_t index, int32_t step) const {
        // Only a callback knows where its blocks lie, so any number that tells them apart will do.
        if constexpr (callback != nullptr) return start_ + 1 + index * Units(job_.k, job_.baseK) + step;
        const int64_t across = (index - index % held_.step) * in_.base,
                      along = (step - step % held_.stepK) * job_.baseK / SPARSENESS;
        const int64_t row = in_.depthInner ? across : along, column = in_.depthInner ? along : across;
        return start_ +
               Bytes<T>(Type::format == CubeFormat::NZ ? column * in_.pitch + row * C0 : row * in_.pitch + column);
    }

    ASCENDC_OUTLINED Panel* Fetch(int32_t index, int32_t step, Panel* spare) {
        const uint64_t source = Source(index, step);
        for (Panel& panel : held_.panels)
            if (panel.source == source) return &panel;
        const int64_t across = (index - index % held_.step) * in_.base,
                      along = (step - step % held_.stepK) * job_.baseK;
        const int64_t width = Least(held_.step * in_.base, width_ - across);
        const int64_t depth = Least(held_.stepK * job_.baseK, job_.k - along) / SPARSENESS;
        const int64_t rows = in_.depthInner ? width : depth, columns = in_.depthInner ? depth : width;
        spare->source = source, spare->pitch = Rounded(rows, !in_.depthInner);
        spare->read.Settle();
        if constexpr (callback != nullptr) {
            // Its indices and sizes are along M and K, or K and N, however the operand is stored.
            callback(At<int8_t>(TPosition::A1, spare->address), reinterpret_cast<void*>(start_), left ? index : step,
                     left ? step : index, left ? width : depth, left ? depth : width, job_.userInfo, job_.userData);
        } else if (in_.constant) {
            if constexpr (BITS<T> >= 16)
                Fill(At<T>(TPosition::A1, spare->address),
                     InitConstValueParams<T>(1, held_.bytes / ONE_BLK_SIZE, 0, FromBits<T>(in_.address)));
        } else {
            // What pads B becomes the padding of C, where C has any.
            if (!left && job_.padsC && width % BLOCK_CUBE != 0) {
                Fill(At<half>(TPosition::A1, spare->address),
                     InitConstValueParams<half>(1, held_.bytes / ONE_BLK_SIZE, 0, 0));
                PipeBarrier<PIPE_MTE2>();
            }
            Copy(*spare, rows, columns);
        }
        if constexpr (Type::isSparse) CopyIndices(*spare, across, along, depth);
        spare->filled.Raise();
        return spare;
    }

    void Copy(const Panel& panel, int64_t rows, int64_t columns) const {
        constexpr int64_t pair = BITS<T> == 4 ? 2 : 1, block = C0 / pair;
        const auto to = At<Moved<T>>(TPosition::A1, panel.address);
        const auto from = InGm<Moved<T>>(panel.source);
        // Strides have 16 bits. Beyond that, each row or column is a copy of its own.
        if constexpr (Type::format == CubeFormat::NZ) {
            const int64_t blocks = Units(columns, C0), each = in_.pitch - rows > UINT16_MAX ? 1 : blocks;
            for (int64_t i = 0; i < blocks; i += each)
                DataCopy(to[i * panel.pitch * block], from[i * in_.pitch * block],
                         DataCopyParams(each, rows, in_.pitch - rows, panel.pitch - rows));
        } else {
            const int64_t pitch = in_.pitch / pair, each = pitch > UINT16_MAX ? 1 : rows;
            for (int64_t i = 0; i < rows; i += each)
                DataCopy(to[i * block], from[i * pitch],
                         Nd2NzParams(1, each, Units(columns, pair), 0, Least(pitch, UINT16_MAX), panel.pitch, 1, 0));
        }
    }

    // Two bits for each kept element, in fractals of 16 rows of 8 bytes.
    void CopyIndices(const Panel& panel, int64_t across, int64_t along, int64_t depth) const {
        constexpr int64_t rowBytes = C0 / 4;
        const int64_t pitch = job_.indexPitch, blocks = panel.pitch * rowBytes / ONE_BLK_SIZE;
        DataCopy(At<uint8_t>(TPosition::A1, panel.address + held_.bytes / 5 * 4),
                 InGm<uint8_t>(job_.indices)[(along / (2 * C0) * pitch + across) * rowBytes],
                 DataCopyParams(Units(depth, C0), blocks, pitch * rowBytes / ONE_BLK_SIZE - blocks, 0));
    }

    const Job& job_;
    const Input& in_;
    Panels& held_;
    const int32_t width_;
    uint64_t start_ = 0;
};

}  // namespace AscendC::DavsimMatmulParts
