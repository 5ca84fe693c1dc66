// The Matmul object's batched calls
#pragma once

namespace AscendC::DavsimMatmulParts {

// The base of `Object`, a MatmulImpl, which holds the operands and sends the jobs.
template <class Object, class A, class B, class C, class Bias, const auto& config> class BatchCalls {
    static constexpr MatmulConfig CONFIG = ToMatmulConfig(config);
    using SrcT = typename A::T;
    using DstT = typename C::T;
    using BiasT = typename Bias::T;
    using Place = Layout<C, CONFIG.isEnableChannelSplit>;

public:
    void SetBatchNum(int32_t a, int32_t b) { batchA_ = a, batchB_ = b; }
    // Only another bmmOutMode than SINGLE_BATCH has a use for it.
    void SetNBatchOutNum(int32_t) {}

    template <bool sync = true, bool announced = false>
    void IterateBatch(const GlobalTensor<DstT>& c, uint32_t batchA, uint32_t batchB, bool sequential,
                      uint32_t strideA = 0, uint32_t strideB = 0, uint32_t = 0, bool accumulate = false,
                      uint8_t atomic = 0) {
        if (accumulate) NotModelled("IterateBatch with enPartialSum");
        Unless(Object::Offers(ITERATE_MODE_BATCH), Object::NOT_OFFERED);
        const uint32_t ticket = Batch(0, AddressOf(c), {batchA, batchB, strideA, strideB, false}, atomic);
        Self().template Conclude<sync>(ticket, announced);
    }
    // A cube core's form, which takes its counts from SetBatchNum.
    template <typename Bool, typename Atomic, typename = std::enable_if_t<__is_same(Bool, bool)>>
    void IterateBatch(const GlobalTensor<DstT>& c, Bool accumulate, Atomic atomic, bool sequential,
                      uint32_t strideA = 0, uint32_t strideB = 0, uint32_t = 0) {
        IterateBatch<true>(c, batchA_, batchB_, sequential, strideA, strideB, 0, accumulate, atomic);
    }
    template <bool sync = true>
    void IterateBatch(const LocalTensor<DstT>& c, uint32_t batchA, uint32_t batchB, bool, uint32_t strideA = 0,
                      uint32_t strideB = 0, uint32_t = 0, bool accumulate = false, uint8_t = 0) {
        if (accumulate) NotModelled("IterateBatch with enPartialSum");
        if (!Object::Remote()) return;
        Unless(Object::Offers(ITERATE_MODE_BATCH), Object::NOT_OFFERED);
        const int64_t size = BatchSize(batchA, batchB);
        const auto staged = Self().Staging(size);
        client.Wait(Batch(0, AddressOf(staged), {batchA, batchB, strideA, strideB, true}, 0));
        Object::Receive(c, staged, size, true);
    }
    template <bool sync = true, bool announced = false>
    void IterateNBatch(uint32_t loops, uint32_t batchA, uint32_t batchB, bool sequential, uint32_t strideA = 0,
                       uint32_t strideB = 0, uint32_t = 0) {
        Unless(CONFIG.isNBatch, "has no effect with isNBatch = false");
        Unless(Object::Offers(ITERATE_MODE_N_BATCH), Object::NOT_OFFERED);
        Object& self = Self();
        if (self.workspace_ == 0) Refuse("needs SetWorkspace first");
        for (uint32_t loop = 0; loop < loops; loop++)
            Batch(loop, self.workspace_, {batchA, batchB, strideA, strideB, sequential}, 0);
        self.fetched_ = 0, self.asked_ = loops;
        self.template Conclude<sync>(self.newest_, announced);
    }
    void WaitIterateBatch() { Self().AwaitAnnouncement(); }
    template <bool sync = true> GlobalTensor<DstT> GetBatchTensorC(uint32_t batchA, uint32_t batchB, bool = false) {
        Object& self = Self();
        Object::template AwaitTicket<true>(self.newest_ - self.asked_ + self.fetched_ + 1);
        return InGm<DstT>(self.workspace_)[self.fetched_++ * BatchSize(batchA, batchB)];
    }
    template <bool sync = true, bool pad = false>
    void GetBatchTensorC(const LocalTensor<DstT>& c, uint32_t batchA, uint32_t batchB, bool = false, uint32_t = 0,
                         uint32_t = 0, uint32_t = 0, uint32_t = 0) {
        if (pad) return NotModelled("GetBatchTensorC with doPad");
        Object::Receive(c, GetBatchTensorC<sync>(batchA, batchB), BatchSize(batchA, batchB), true);
    }
    template <bool sync = true, bool... pad, typename... Arguments> auto GetBatchC(const Arguments&... arguments) {
        return GetBatchTensorC<sync, pad...>(arguments...);
    }

private:
    struct Batching {
        uint32_t a, b, strideA, strideB;
        bool dense;  // C's matrices follow one another, whatever its layout.
    };

    Object& Self() { return static_cast<Object&>(*this); }
    const Object& Self() const { return static_cast<const Object&>(*this); }
    const Job& Settings() const { return Self().job_; }

    int64_t BatchSize(uint32_t a, uint32_t b) const {
        return (a > b ? a : b) * Place::Size(Settings().m, Settings().n);
    }

    ASCENDC_OUTLINED uint32_t Batch(int64_t loop, uint64_t c, const Batching& p, uint8_t atomic) {
        const TCubeTiling& t = Self().tiling_;
        const uint32_t count = p.a > p.b ? p.a : p.b;
        if (p.a == 0 || p.b == 0 || count % p.a || count % p.b)
            Refuse("needs one batch count to be a multiple of the other");
        Job job = Self().Whole(false);
        // A C without the operands' G axis gets the sum over it, by atomic additions to what it holds.
        const bool hasGroups = A::layout != LayoutMode::NORMAL && t.CLayoutInfoG == 1;
        const int32_t groups = hasGroups ? max(max(t.ALayoutInfoG, t.BLayoutInfoG), 1) : 1;
        if (groups > 1 && p.dense) NotModelled("a sum over the G axis into UB or with sequential writes");
        if (groups > 1) job.summed = groups, atomic = 1;
        const Axes a{A::layout, t.ALayoutInfoB, t.ALayoutInfoS, t.ALayoutInfoN, t.ALayoutInfoG, t.ALayoutInfoD};
        const Axes b{B::layout, t.BLayoutInfoB, t.BLayoutInfoS, t.BLayoutInfoN, t.BLayoutInfoG, t.BLayoutInfoD};
        Space<A>(job.a, Settings().a, a, p.strideA, loop * p.a);
        Space<B>(job.b, Settings().b, b, p.strideB, loop * p.b);
        job.a.broadcast = BroadcastOf(a, b, p.a, count), job.b.broadcast = BroadcastOf(b, a, p.b, count);
        job.products = count, job.biasBatchStep = CONFIG.isBiasBatch ? job.n : 0;
        const int64_t first = loop * count / groups;
        job.bias += Bytes<BiasT>(first * job.biasBatchStep);
        if (p.dense) {
            job.cBatchStep = Place::Size(job.m, job.n);
            c += Bytes<DstT>(first * job.cBatchStep);
            return Self().Store(job, c, Place::Pitch(job.m, job.n), atomic, false);
        }
        const int32_t columns = C::format == CubeFormat::ND_ALIGN ? Place::Width(t.CLayoutInfoS2) : t.CLayoutInfoS2;
        const Axes out{C::layout, t.CLayoutInfoB, t.CLayoutInfoS1, t.CLayoutInfoN, t.CLayoutInfoG, columns};
        job.cBatchStep = StepOfC(out);
        return Self().Store(job, c + Bytes<DstT>(out.Offset(first, job.cBatchStep)), PitchOfBatch(out), atomic, false);
    }

    // The operands of a batch have the shape of one product, whatever SetOrgShape says. It starts at matrix `first`.
    template <class Type>
    void Space(Input& in, const Input& given, const Axes& axes, uint32_t stride, int64_t first) const {
        const int64_t width = &given == &Settings().a ? Settings().m : Settings().n;
        const int64_t rows = in.depthInner ? width : Settings().k, columns = in.depthInner ? Settings().k : width;
        if (axes.Interleaved()) {
            in.pitch = axes.InterleavedPitch(), in.batchStep = columns;
            in.abreast = axes.layout == LayoutMode::BSNGD ? axes.n * axes.g : 0;
        } else if (in.local) {
            in.batchStep = Self().template Size<Type>(given);
        } else if (Type::format == CubeFormat::NZ) {
            in.pitch = RoundUp(rows, BLOCK_CUBE), in.batchStep = in.pitch * RoundUp(columns, PER_BLOCK<SrcT>);
        } else {
            in.batchStep = rows * columns;
            if (CONFIG.batchMode != BatchMode::SINGLE_LARGE_THAN_L1) in.pitch = columns;
        }
        if (stride != 0 && Type::format != CubeFormat::NZ) in.batchStep = stride;
        in.address += Bytes<SrcT>(axes.Offset(first, in.batchStep));
    }

    // The matrices of C are as far apart as the tiling's share makes them, even after SetTail.
    int64_t StepOfC(const Axes& axes) const {
        const bool follows = CONFIG.batchMode == BatchMode::SINGLE_LARGE_THAN_L1;
        const int64_t rows = follows ? Settings().m : Self().tiling_.singleCoreM;
        const int64_t columns = follows ? Settings().n : Self().tiling_.singleCoreN;
        if (axes.Interleaved()) return C::format == CubeFormat::ND_ALIGN ? Place::Width(columns) : columns;
        if (Place::FRACTAL && sizeof(DstT) == 4) return rows * RoundUp(columns, BLOCK_CUBE);
        return rows * (GetPhyType(C::pos) == Hardware::GM ? columns : RoundUp(columns, PER_BLOCK<DstT>));
    }
    int32_t PitchOfBatch(const Axes& axes) const {
        if (!axes.Interleaved()) return Self().PitchOfC();
        if (!Place::FRACTAL) return axes.InterleavedPitch();
        return axes.layout == LayoutMode::SBNGD ? axes.b * axes.s : axes.s;
    }

    uint32_t batchA_ = 1, batchB_ = 1;
};

}  // namespace AscendC::DavsimMatmulParts
