// Matmul on the cube core. None of it is public.
//
// All of a core's Matmul objects share L0A, L0B, L0C and the part of L1 above what its pipe has handed out.
#pragma once

namespace AscendC::DavsimMatmulParts {

constexpr uint32_t BIAS_TABLE_BYTES = DAVSIM_BT_BYTES;
// The last block of L1 is for messages.h.
constexpr uint32_t L1_END = Impl::L1_SIZE - ONE_BLK_SIZE;

// Where everything lies. When that changes, the pipes first finish with the old arrangement.
struct Arrangement {
    uint32_t a, aBytes, aCount, b, bBytes, bCount, bias, scales, doubleL0, unitFlags;
    bool operator!=(const Arrangement& o) const {
        return a != o.a || aBytes != o.aBytes || aCount != o.aCount || b != o.b || bBytes != o.bBytes ||
               bCount != o.bCount || bias != o.bias || scales != o.scales || doubleL0 != o.doubleL0 ||
               unitFlags != o.unitFlags;
    }
};

struct Core {
    Arrangement arrangement{};
    Panels a, b;
    Flag<HardEvent::M_MTE1> multiplied[2], biasUsed;
    Flag<HardEvent::MTE1_MTE2> biasRead;
    Flag<HardEvent::FIX_MTE2> scalesRead;
    Flag<HardEvent::FIX_M> drained[2];
    uint8_t l0Turn = 0, l0cTurn = 0;
    const void* holders[2] = {};  // The objects whose results wait in each half of L0C.
    bool wholeL0C = false;
    uint32_t tscmBytes = 0;  // What the vector cores have of L1.

    ASCENDC_OUTLINED void Retire() {
        a.Retire(), b.Retire();
        for (int i = 0; i < 2; i++) multiplied[i].Settle(), drained[i].Settle();
        biasUsed.Settle(), biasRead.Settle(), scalesRead.Settle();
        if (arrangement.unitFlags) Order<HardEvent::FIX_M>();
        arrangement = {};
    }
};
inline Core core;

template <class A, class B, class C, class Bias, class Callbacks, class Policy, bool unitFlags, bool partial,
          bool split>
class Engine {
    using T = typename A::T;
    using Sum = typename GetMmDstType<T>::Type;
    using Out = typename C::T;
    using Place = Layout<C, split>;

public:
    // `holder` stands for the object, between a job that computes a block and one that stores it.
    ASCENDC_OUTLINED static void Run(const Job& job, const void* holder) {
        if (job.work != Work::NOTHING && job.count > 0) Engine(job, holder).RunBatches();
    }

private:
    Engine(const Job& job, const void* holder)
        : job_(job), holder_(holder), grid_(job, partial), a_(job, core.a), b_(job, core.b) {}

    void RunBatches() {
        if (Has(job_.work, Work::COMPUTE)) Arrange();
        if (job_.hf32) SetHF32Mode(true), SetHF32TransMode(job_.hf32 > 1);
        for (int32_t batch = 0; batch < job_.products; batch++) {
            a_.Start(batch), b_.Start(batch);
            int64_t stored = int64_t{job_.cBatchStep} * (job_.summed ? batch / job_.summed : batch);
            for (int32_t index = job_.first; index < job_.first + job_.count; index++) {
                const Block block = grid_.At(index);
                if (Policy::Skips(block.row, block.column)) continue;
                if (Has(job_.work, Work::COMPUTE)) Compute(block, index, batch);
                if (Has(job_.work, Work::STORE))
                    Store(block, job_.sequential ? stored : stored + Place::Offset(job_, block));
                if (job_.sequential) stored += Place::Size(job_.a.base, job_.b.base);
            }
        }
        if (job_.hf32) SetHF32Mode(false);
    }

    ASCENDC_OUTLINED void Arrange() {
        const int64_t aBytes = Bytes<T>(a_.Rounded(job_.a.base, false) * a_.Rounded(job_.baseK, true));
        const int64_t bBytes =
            Bytes<T>(b_.Rounded(job_.b.base, false) * b_.Rounded(job_.baseK / (1 + B::isSparse), true));
        if (aBytes > TOTAL_L0A_SIZE || bBytes > TOTAL_L0B_SIZE || SumBytes() > TOTAL_L0C_SIZE)
            Refuse("has a tiling whose base blocks do not fit in L0A, L0B and L0C");
        if (job_.biased && Bytes<Sum>(Least(job_.b.base, job_.n)) > BIAS_TABLE_BYTES)
            Refuse("has a bias, and so needs a baseN of 256 at most");
        if (BITS<T> == 4 && !job_.a.depthInner) Refuse("cannot transpose an A of int4b_t");
        if (B::isSparse && !job_.b.depthInner) Refuse("needs a sparse B to be transposed");

        Arrangement next{};
        next.bias = L1_END - (job_.biased ? BIAS_TABLE_BYTES : 0);
        next.scales = next.bias - (job_.quantVector ? Bytes<uint64_t>(job_.b.base) : 0);
        next.a = core.tscmBytes + FirstUnused<TPosition::A1>();
        // A tiling may count on a little more of L1 than we leave it, so its steps can shrink.
        Panels a, b;
        int64_t forA = a_.Plan(a, false), forB = b_.Plan(b, false);
        const bool usesL1 = forA + forB > 0 || next.scales < L1_END;
        for (int tries = 0; usesL1 && next.a + forA + forB > next.scales; tries++) {
            if (tries == 64) Refuse("finds too little of L1 free for its base blocks");
            if (tries < 32 ? forA > forB : tries % 2) forA = a_.Plan(a, true);
            else forB = b_.Plan(b, true);
        }
        next.aBytes = a.bytes, next.aCount = a.count, next.b = next.a + forA, next.bBytes = b.bytes,
        next.bCount = b.count;
        next.doubleL0 = job_.doubleL0 && 2 * aBytes <= TOTAL_L0A_SIZE && 2 * bBytes <= TOTAL_L0B_SIZE;
        // Unit flags need the fixpipe to read exactly the fractals that were written.
        next.unitFlags = unitFlags && job_.work == Work::BOTH && !job_.accumulate && !job_.keeps &&
                         !Callbacks::DataCopyOutPtr && (BITS<T> >= 16 || job_.b.depthInner) && sizeof(Out) > 1;
        if (next != core.arrangement) core.Retire();
        core.arrangement = next;
        Adopt(core.a, a, next.a), Adopt(core.b, b, next.b);
    }

    static void Adopt(Panels& held, const Panels& plan, uint32_t address) {
        held.step = plan.step, held.stepK = plan.stepK, held.count = plan.count, held.bytes = plan.bytes;
        held.panels[0].address = address, held.panels[1].address = address + plan.bytes;
    }

    int64_t SumBytes() const { return Bytes<Sum>(job_.a.base * b_.Rounded(job_.b.base, false)); }

    // The half of L0C for a new block. A block too large for that has all of it.
    int Claim() const {
        const bool whole = 2 * SumBytes() > TOTAL_L0C_SIZE;
        const void* last = core.holders[core.l0cTurn];
        core.l0cTurn = whole ? 0 : core.l0cTurn ^ (job_.doubleL0C || (last != nullptr && last != holder_));
        for (int half = 0; half < 2; half++)
            if (whole || core.wholeL0C || half == core.l0cTurn || core.holders[half] == holder_)
                core.holders[half] = nullptr;
        if (whole || core.wholeL0C) core.drained[1 - core.l0cTurn].Settle();
        core.drained[core.l0cTurn].Settle();
        core.holders[core.l0cTurn] = holder_, core.wholeL0C = whole;
        return core.l0cTurn;
    }
    int Held() const {
        if (core.holders[0] != holder_ && core.holders[1] != holder_) Refuse("finds no result of Iterate in L0C");
        return core.holders[1] == holder_;
    }
    static LocalTensor<Sum> Half(int half) { return At<Sum>(TPosition::CO1, half * TOTAL_L0C_SIZE / 2); }

    ASCENDC_OUTLINED void Compute(const Block& block, int32_t index, int32_t batch) {
        const bool opensSum = job_.summed == 0 || batch % job_.summed == 0;
        const bool biased = job_.biased && block.firstStep == 0 && !job_.accumulate && opensSum,
                   flagged = core.arrangement.unitFlags;
        const auto sums = job_.inL0C ? At<Sum>(TPosition::CO1, job_.c) : Half(job_.accumulate ? Held() : Claim());
        if (job_.accumulate) core.drained[0].Settle(), core.drained[1].Settle();
        // With one row, the cube would take A for a plain vector.
        MmadParams shape(block.m == 1 ? BLOCK_CUBE : block.m, BITS<T> < 16 ? b_.Rounded(block.n, false) : block.n, 0, 0,
                         false, false);
        if (Place::Width(block.n) > shape.n && !Place::FRACTAL) shape.n = Place::Width(block.n);
        shape.kDirectionAlign = BITS<T> == 32 && !job_.a.depthInner;
        const bool overlaps = (shape.m / BLOCK_CUBE) * (shape.n / BLOCK_CUBE) < 10;
        for (int32_t step = block.firstStep; step < block.endStep; step++) {
            const bool first = step == block.firstStep, newA = first || a_.Crosses(step),
                       newB = first || b_.Crosses(step);
            if (newA) a_.Enter(block.row, step);
            if (newB) b_.Enter(block.column, step);
            if (first && biased) LoadBias(block, job_.summed ? batch / job_.summed : batch);
            if (newA) LookAhead(a_, &Block::row, block, index, step);
            if (newB) LookAhead(b_, &Block::column, block, index, step);

            const int half = core.l0Turn = core.arrangement.doubleL0 & ~core.l0Turn;
            const uint32_t place = half * TOTAL_L0A_SIZE / 2;
            shape.k = Least(job_.baseK, job_.k - step * job_.baseK);
            core.multiplied[half].Settle();
            a_.Load(place, block.row, step, block.m, shape.k);
            b_.Load(place, block.column, step, block.n, shape.k);
            Order<HardEvent::MTE1_M>();

            shape.cmatrixSource = first && biased, shape.cmatrixInitVal = first && !biased && !job_.accumulate;
            shape.unitFlag = !flagged ? 0 : step + 1 == block.endStep ? 3 : 2;
            if (overlaps) PipeBarrier<PIPE_M>();
            if constexpr (B::isSparse)
                MmadWithSparse(sums, At<T>(TPosition::A2, place), At<T>(TPosition::B2, place), shape);
            else Mmad(sums, At<T>(TPosition::A2, place), At<T>(TPosition::B2, place), shape);
            core.multiplied[half].Raise();
            if (first && biased) core.biasUsed.Raise();
        }
    }

    template <class Operand>
    void LookAhead(Operand& feeder, int32_t Block::* index, const Block& block, int32_t number, int32_t step) const {
        if (feeder.NextPanelStep(step) < block.endStep)
            return feeder.Prefetch(block.*index, feeder.NextPanelStep(step));
        if (number + 1 == job_.first + job_.count) return;
        const Block next = grid_.At(number + 1);
        if (!Policy::Skips(next.row, next.column)) feeder.Prefetch(next.*index, next.firstStep);
    }

    ASCENDC_OUTLINED void LoadBias(const Block& block, int32_t batch) const {
        using V = typename Bias::T;
        if constexpr (__is_same(V, Sum) || (__is_same(V, half) && __is_same(Sum, float))) {
            const uint64_t source = job_.bias + Bytes<V>(batch * job_.biasBatchStep + block.column * job_.b.base);
            const auto staged = At<V>(TPosition::C1, job_.biasInL1 ? source : core.arrangement.bias);
            core.biasRead.Settle();
            if (!job_.biasInL1) DataCopy(staged, InGm<V>(source), Nd2NzParams(1, 1, block.n, 0, block.n, 1, 1, 0));
            Order<HardEvent::MTE2_MTE1>();
            core.biasUsed.Settle();
            DataCopy(At<Sum>(TPosition::C2, 0), staged,
                     DataCopyParams(1, Units(Bytes<V>(block.n), 2 * ONE_BLK_SIZE), 0, 0));
            core.biasRead.Raise();
        } else {
            Refuse("takes a bias of half or float with floats, and of int32_t with integers");
        }
    }

    QuantMode_t Conversion() const {
        if constexpr (__is_same(Out, Sum)) return NoQuant;
        else if constexpr (sizeof(Out) == 1 && __is_same(Sum, float))
            return job_.quantVector ? VQF322B8_PRE : QF322B8_PRE;
        else if constexpr (sizeof(Out) == 1) return job_.quantVector ? VREQ8 : REQ8;
        else if constexpr (__is_same(Sum, int32_t)) return job_.quantVector ? VDEQF16 : DEQF16;
        else return __is_same(Out, half) ? F322F16 : F322BF16;
    }

    ASCENDC_OUTLINED void Store(const Block& block, int64_t offset) const {
        const int half = Held();
        const bool flagged = core.arrangement.unitFlags && job_.work == Work::BOTH;
        const int64_t pitch = job_.sequential ? Place::Pitch(block.m, block.n) : job_.cPitch;
        FixpipeParamsV220 p(Place::Width(block.n), block.m, RoundUp(block.m, BLOCK_CUBE),
                            Place::FRACTAL ? pitch * Place::FRACTAL_WIDTH / PER_BLOCK<Out> : pitch, false, Conversion(),
                            job_.quant);
        p.unitFlag = flagged ? 3 : 0, p.isChannelSplit = split && Place::FRACTAL && sizeof(Out) == 4;
        const bool scaled = job_.quantVector && (sizeof(Out) == 1 || (sizeof(Out) == 2 && __is_same(Sum, int32_t)));
        const uint64_t words = job_.quant + Bytes<uint64_t>(block.column * job_.b.base);
        const auto scales = At<uint64_t>(TPosition::A1, job_.quantInL1 ? words : core.arrangement.scales);
        if (scaled) {
            core.scalesRead.Settle();
            if (!job_.quantInL1)
                DataCopy(scales.template ReinterpretCast<uint32_t>(), InGm<uint32_t>(words),
                         Nd2NzParams(1, 1, 2 * block.n, 0, 2 * block.n, 1, 1, 0));
            Order<HardEvent::MTE2_FIX>();
        }
        if (!flagged) Order<HardEvent::M_FIX>();
        if (job_.atomic)
            job_.atomic == 1 ? SetAtomicAdd<Out>() : job_.atomic == 2 ? SetAtomicMax<Out>() : SetAtomicMin<Out>();
        if constexpr (Callbacks::DataCopyOutPtr != nullptr) {
            const DataCopyOutParams asked{uint16_t(Units(block.n, BLOCK_CUBE)),
                                          uint16_t(2 * block.m),
                                          0,
                                          p.dstStride,
                                          uint16_t(Place::FRACTAL ? 0 : block.n),
                                          false,
                                          job_.quant,
                                          scales.GetPhyAddr(),
                                          block.row,
                                          block.column};
            Callbacks::DataCopyOutPtr(reinterpret_cast<void*>(job_.c + Bytes<Out>(offset)),
                                      Half(half).template ReinterpretCast<int8_t>(), &asked, job_.userInfo,
                                      job_.userData);
        } else if (job_.outInL1) {
            if constexpr (Place::FRACTAL) {
                Order<HardEvent::MTE1_FIX>();
                Fix<Out>(At<Out>(TPosition::A1, job_.c)[offset], Half(half), scaled ? &scales : nullptr, false, p);
                Order<HardEvent::FIX_MTE1>();
            } else {
                Refuse("writes to TSCM only in NZ");
            }
        } else {
            Fix<Out>(InGm<Out>(job_.c)[offset], Half(half), scaled ? &scales : nullptr, !Place::FRACTAL, p);
        }
        if (job_.atomic) SetAtomicNone();
        if (scaled) core.scalesRead.Raise();
        if (!flagged) core.drained[half].Raise();
        // A block that was stored with unit flags is gone. Another may still be added to.
        if (flagged) core.holders[half] = nullptr;
    }

    const Job& job_;
    const void* const holder_;
    const Grid grid_;
    Feeder<A, true, Callbacks::CopyA1Ptr> a_;
    Feeder<B, false, Callbacks::CopyB1Ptr> b_;
};

}  // namespace AscendC::DavsimMatmulParts
