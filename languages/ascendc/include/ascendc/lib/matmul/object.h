// The Matmul object
#pragma once

namespace AscendC::DavsimMatmulParts {

// Counts changes of operands. Its lowest bit is the vector core's.
inline uint32_t versions;
inline uint32_t NewVersion() { return 2 * ++versions + GetSubBlockIdx(); }

// The products that the cube core will announce with a flag. Each wait takes the oldest flag.
class Announcements {
public:
    void Expect(uint32_t ticket) { tickets_[expected_++ % RING] = ticket; }
    uint32_t Take(const char* call) {
        if (taken_ == expected_)
            DavsimHighLevel::Work(call).Reject(
                "waits for ever: no call before it has waitIterateAll or waitIterateBatch set, so none announces its "
                "end");
        return tickets_[taken_++ % RING];
    }

private:
    uint32_t tickets_[RING] = {}, expected_ = 0, taken_ = 0;
};

/// Matmul, MatmulImpl: with `Init`, `SetTensorA`, `SetTensorB`, `SetBias`, `DisableBias`, `ClearBias`, `SetOrgShape`,
/// `SetSingleShape`, `SetTail`, `SetQuantScalar`, `SetQuantVector`, `SetHF32`, `SetSparseIndex`, `SetUserDefInfo`,
/// `SetSelfDefineData`, `SetWorkspace`, `SetLocalWorkspace`, `SetSubBlockIdx`, `SetBatchNum`, `Iterate`, `GetTensorC`,
/// `AsyncGetTensorC`, `WaitGetTensorC`, `IterateAll`, `WaitIterateAll`, `IterateBatch`, `IterateNBatch`,
/// `WaitIterateBatch`, `GetBatchTensorC`, `GetBatchC` and `End`
template <class A, class B, class C, class Bias = C, const auto& config = CFG_NORM,
          class Callbacks = MatmulCallBackFunc<>,
          template <const auto&, typename...> class Policy = Impl::Detail::MatmulPolicy>
class MatmulImpl : public BatchCalls<MatmulImpl<A, B, C, Bias, config, Callbacks, Policy>, A, B, C, Bias, config> {
public:
    static constexpr MatmulConfig CONFIG = ToMatmulConfig(config);
    using AType = A;
    using BType = B;
    using CType = C;
    using BiasType = Bias;
    using CallBack = Callbacks;
    using SrcT = typename A::T;
    using SrcAT = typename A::T;
    using SrcBT = typename B::T;
    using DstT = typename C::T;
    using BiasT = typename Bias::T;
    using L0cT = typename GetMmDstType<SrcT>::Type;

private:
    friend BatchCalls<MatmulImpl, A, B, C, Bias, config>;
    using Place = Layout<C, CONFIG.isEnableChannelSplit>;
    using GivenPolicy = Policy<config, MatmulImpl, A, B, C, Bias>;
    static constexpr PolicyType KIND = GivenPolicy::POLICY_TYPE;
    static constexpr const char* OWN_MODULE =
        OwnModule<GivenPolicy, Impl::Detail::DavsimStockPolicy<KIND, config, MatmulImpl, A, B, C, Bias>>();
    using Rules = BlocksOf<KIND>;
    static constexpr bool PAIRED = A::ibShare && B::ibShare;
    static_assert(!CONFIG.intraBlockPartSum && !CONFIG.enableRelu && !CONFIG.isCO1Shared,
                  "intraBlockPartSum, enableRelu and isCO1Shared are for other chips than A2 and A3");
    static_assert(CONFIG.bmmOutMode == BatchOutMode::SINGLE_BATCH, "bmmOutMode is reserved on A2 and A3");

public:
    ~MatmulImpl() { End(); }

    ASCENDC_OUTLINED void Init(const TCubeTiling* tiling, TPipe* = nullptr) {
        if (TunesSchedule(CONFIG))
            Note("Matmul ignores the options of MatmulConfig that tune the vendor's schedule, such as doMTE2Preload "
                 "and batchMode: they change the order of its work, not the product");
        if (KIND == PolicyType::MATMUL_NBUFFER_33)
            Note("NBuffer33MatmulPolicy gives the same product in another order, and the cycles are those of davsim's "
                 "usual schedule");
        if (tiling != nullptr) tiling_ = *tiling;
        if constexpr (__is_same(std::decay_t<decltype(config)>, MatmulApiStaticTiling)) {
            // The fixed shape of a core is only a bound if a tiling comes too.
            const TCubeTiling given = tiling_;
#define ASCENDC_FIXED_FIELD(Type, name) \
    if constexpr (config.name != -1) tiling_.name = config.name;
            ASCENDC_FIELDS_TCubeTiling(ASCENDC_FIXED_FIELD, int32_t)
#undef ASCENDC_FIXED_FIELD
                if (tiling != nullptr && given.singleCoreM > 0) tiling_.singleCoreM = given.singleCoreM,
                                                                tiling_.singleCoreN = given.singleCoreN,
                                                                tiling_.singleCoreK = given.singleCoreK;
        }
        if constexpr (CONFIG.basicM != 0)
            tiling_.baseM = CONFIG.basicM, tiling_.baseN = CONFIG.basicN, tiling_.baseK = CONFIG.basicK;
        TCubeTiling& t = tiling_;
        if (t.M <= 0) t.M = t.singleCoreM, t.N = t.singleCoreN, t.Ka = t.Kb = t.singleCoreK;
        Cut(job_.a, t.baseM, t.stepM, t.stepKa, t.depthA1);
        Cut(job_.b, t.baseN, t.stepN, t.stepKb, t.depthB1);
        job_.baseK = t.baseK > 0 ? t.baseK : 0, job_.rowMajor = t.iterateOrder == 1;
        job_.doubleL0 = t.dbL0A != 1 || t.dbL0B != 1, job_.doubleL0C = t.dbL0C == 2;
        cColumns_ = 0, shaped_ = false;
        Reshape(t.singleCoreM, t.singleCoreN, t.singleCoreK);
    }

    void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
    void SetOrgShape(int m, int n, int ka, int kb, int cColumns = 0) {
        const bool same =
            m == tiling_.M && n == tiling_.N && ka == tiling_.Ka && kb == tiling_.Kb && cColumns == cColumns_;
        Unless(CONFIG.enableSetOrgShape || !Remote() || same, "has no effect with enableSetOrgShape = false");
        tiling_.M = m, tiling_.N = n, tiling_.Ka = ka, tiling_.Kb = kb, cColumns_ = cColumns, shaped_ = true;
        Renew(job_.a), Renew(job_.b);
    }
    void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
    void SetTail(int m = -1, int n = -1, int k = -1) {
        const int rows = job_.m, columns = job_.n, depth = job_.k;
        Reshape(m, n, k);
        const bool same = job_.m == rows && job_.n == columns && job_.k == depth;
        Unless(CONFIG.enableSetTail || !Remote() || same, "has no effect with enableSetTail = false");
    }

    void SetTensorA(const GlobalTensor<SrcAT>& a, bool transposed = false) {
        Set(job_.a, AddressOf(a), !transposed, false);
    }
    void SetTensorB(const GlobalTensor<SrcBT>& b, bool transposed = false) {
        Set(job_.b, AddressOf(b), transposed, false);
    }
    void SetTensorA(const LocalTensor<SrcAT>& a, bool transposed = false) {
        SetLocal<A>(job_.a, rooms_[0], a, !transposed);
    }
    void SetTensorB(const LocalTensor<SrcBT>& b, bool transposed = false) {
        SetLocal<B>(job_.b, rooms_[1], b, transposed);
    }
    // A row or a column of one value.
    void SetTensorA(SrcAT value) { Set(job_.a, BitsOf(value), true, false), job_.a.constant = true; }
    void SetTensorB(SrcBT value) { Set(job_.b, BitsOf(value), true, false), job_.b.constant = true; }
    void SetBias(const GlobalTensor<BiasT>& bias) {
        Unless(CONFIG.enableSetBias, NO_BIAS);
        job_.bias = AddressOf(bias), job_.biased = true, job_.biasInL1 = false;
    }
    void SetBias(const LocalTensor<BiasT>& bias) {
        Unless(CONFIG.enableSetBias, NO_BIAS);
        job_.bias = Reach(rooms_[2], bias, bias.GetSize()), job_.biased = true, job_.biasInL1 = InL1(bias);
    }
    void DisableBias() { job_.biased = false; }
    void ClearBias() { DisableBias(); }
    void SetQuantScalar(uint64_t word) {
        Unless(CONFIG.enableQuantVector || !Remote(), NO_SCALES);
        job_.quant = word, job_.quantVector = false;
    }
    void SetQuantVector(const GlobalTensor<uint64_t>& words) {
        Unless(CONFIG.enableQuantVector || !Remote(), NO_SCALES);
        job_.quant = AddressOf(words), job_.quantVector = true, job_.quantInL1 = false;
    }
    void SetQuantVector(const LocalTensor<uint64_t>& words) {
        Unless(CONFIG.enableQuantVector || !Remote(), NO_SCALES);
        job_.quant = Reach(rooms_[4], words, words.GetSize()), job_.quantVector = true, job_.quantInL1 = InL1(words);
    }
    void SetHF32(bool enable = false, int32_t rounding = 0) { job_.hf32 = enable ? 1 + (rounding != 0) : 0; }
    void SetSparseIndex(const GlobalTensor<uint8_t>& indices) { job_.indices = AddressOf(indices), Renew(job_.b); }
    void SetUserDefInfo(uint64_t info) { job_.userInfo = info; }
    void SetSelfDefineData(uint64_t data) {
        Unless(CONFIG.enableSetDefineData || !Remote(), "has no effect with enableSetDefineData = false");
        job_.userData = data;
    }
    template <class T> void SetWorkspace(const GlobalTensor<T>& space) { workspace_ = AddressOf(space); }
    template <class T> void SetWorkspace(const T* space, int) { workspace_ = reinterpret_cast<uint64_t>(space); }
    void SetLocalWorkspace(const LocalTensor<uint8_t>&) {
        Note("Matmul ignores SetLocalWorkspace, since A2 and A3 change formats without UB");
    }
    void SetSubBlockIdx(uint8_t index) { subBlock_ = index; }
    uint8_t GetSubBlockIdx() const { return subBlock_ < 0 ? AscendC::GetSubBlockIdx() : subBlock_; }
    void SetAntiQuantScalar(SrcT, SrcT) { Refuse(OTHER_CHIPS); }
    void SetAntiQuantVector(const LocalTensor<SrcT>&, const LocalTensor<SrcT>&) { Refuse(OTHER_CHIPS); }

    // A vector core asks for a block only once it knows where that is to go, unless a workspace takes them all.
    template <bool sync = true> ASCENDC_OUTLINED bool Iterate(bool accumulate = false) {
        Unless(Offers(ITERATE_MODE_NORMAL), NOT_OFFERED);
        if (!Advance()) return false;
        if (!sync && !accumulate && Remote() && GetPhyType(C::pos) == Hardware::UB && workspace_ != 0)
            return ahead_ = true, AskAhead(), true;
        if (deferred_ && accumulate) Submit(pending_);
        pending_ = Single(iterated_ - 1, Work::COMPUTE), pending_.accumulate = accumulate, deferred_ = Remote();
        if (!deferred_) Submit(pending_);
        return true;
    }
    template <bool sync = true, typename T> bool Iterate(bool accumulate, const LocalTensor<T>& sums) {
        if (!Advance()) return false;
        Job job = Single(iterated_ - 1, Work::COMPUTE);
        job.accumulate = accumulate, job.inL0C = true, job.c = sums.GetPhyAddr();
        return Submit(job), true;
    }

    template <bool sync = true>
    void GetTensorC(const GlobalTensor<DstT>& c, uint8_t atomic = 0, bool sequential = false) {
        AwaitTicket<sync>(Store(Fetched<sync>(), AddressOf(c), PitchOfC(), atomic, sequential));
    }
    // With `pad`, the last four say which rows to take, as for DataCopyPad, of a C whose rows have no padding.
    template <bool sync = true, bool pad = false>
    ASCENDC_OUTLINED void GetTensorC(const LocalTensor<DstT>& c, uint8_t = 0, bool sequential = false,
                                     uint32_t height = 0, uint32_t width = 0, uint32_t srcGap = 0, uint32_t dstGap = 0) {
        const DataCopyExtParams rows(height, Bytes<DstT>(width), srcGap, dstGap, 0);
        if ASCEND_IS_AIC return Refuse("cannot write to UB from a cube core");
        if (!Remote()) return;
        if (ahead_) {
            const Job next = Single(fetched_, Work::BOTH);
            const bool guard = c.GetPosition() != static_cast<int>(TPosition::VECIN);
            if (pad) return ReceivePadded(c, GetTensorC<false>(), GridOf(next).At(next.first).n, rows, guard);
            return Receive(c, GetTensorC<false>(), BlockSize(next), guard);
        }
        const Job job = Fetched<sync>();
        sequential |= !sync;
        const auto staged = Staging(sequential ? Place::Size(job.a.base, job.b.base) : LocalSize());
        client.Wait(Store(job, AddressOf(staged), PitchOfC(), 0, sequential));
        if (pad) ReceivePadded(c, staged, sequential ? GridOf(job).At(job.first).n : PitchOfC(), rows, true);
        else if (sequential) Receive(c, staged, BlockSize(job), true);
        else ReceiveInPlace(c, staged, job);
    }
    template <bool sync = true>
    void GetTensorC(const GlobalTensor<DstT>& gm, const LocalTensor<DstT>& c, uint8_t atomic = 0,
                    bool sequential = false) {
        const int32_t fetched = fetched_;
        Job job = Fetched<sync>();
        job.keeps = true;
        Store(job, AddressOf(gm), PitchOfC(), atomic, sequential);
        fetched_ = fetched;
        GetTensorC<sync>(c, 0, sequential);
    }
    template <bool sync = true> ASCENDC_OUTLINED GlobalTensor<DstT> GetTensorC(uint8_t = 0, bool = false) {
        if (!ahead_) Refuse("needs SetWorkspace and Iterate<false> first, and a C in VECIN");
        if (fetched_ >= GridOf(job_).Count()) Refuse("is called more often than there are blocks");
        if (asked_ == fetched_) client.Wait(client.posted), AskAhead();
        client.Wait(tickets_[fetched_ % RING]);
        const auto block = Slot(fetched_++);
        return AskAhead(), block;
    }
    void AsyncGetTensorC(const LocalTensor<DstT>& c) { GetTensorC<false>(c); }
    // `AsyncGetTensorC` has already made the vector unit wait.
    void WaitGetTensorC() {}

    template <bool sync = true>
    ASCENDC_OUTLINED void IterateAll(const GlobalTensor<DstT>& c, uint8_t atomic = 0, bool sequential = false,
                                     bool announced = false, bool pretend = false) {
        Unless(Offers(ITERATE_MODE_ALL), NOT_OFFERED);
        sequential &= Remote();  // The vendor's cube core ignores it in a call of its own.
        Job job = Whole(sequential);
        if (pretend) job.count = 0;
        if (!dualMaster_) return Conclude<sync>(Store(job, AddressOf(c), PitchOfC(), atomic, sequential), announced);
        // Both kinds of core run the kernel, and meet before and after each product.
        if ASCEND_IS_AIC {
            CrossCoreWaitFlag(2 * job.object);
            Store(job, AddressOf(c), PitchOfC(), atomic, sequential);
            CrossCoreSetFlag<2, PIPE_FIX>(2 * job.object + 1);
        } else {
            CrossCoreSetFlag<2, PIPE_MTE3>(2 * job.object);
            unanswered_++;
            if (sync) WaitIterateAll();
        }
    }
    template <bool sync = true> ASCENDC_OUTLINED void IterateAll(const LocalTensor<DstT>& c, uint8_t = 0) {
        Unless(Offers(ITERATE_MODE_ALL), NOT_OFFERED);
        if (InL1(c)) {
            Job job = Whole(false);
            job.outInL1 = true;
            return Conclude<sync>(Store(job, PlaceInL1(c.address_), PitchOfC(), 0, false), true);
        }
        if ASCEND_IS_AIC return Refuse("cannot write to UB from a cube core");
        if (!Remote()) return;
        const auto staged = Staging(LocalSize());
        client.Wait(Store(Whole(false), AddressOf(staged), PitchOfC(), 0, false));
        if (!sync) announcements_.Expect(newest_);
        Receive(c, staged, LocalSize(), true);
    }
    void WaitIterateAll() {
        for (; unanswered_ > 0; unanswered_--) CrossCoreWaitFlag(2 * job_.object + 1);
        AwaitAnnouncement();
    }

    void End() {
        if ASCEND_IS_AIC core.Retire();
        Renew(job_.a), Renew(job_.b);
    }

    // For REGIST_MATMUL_OBJ.
    void Join(int number, bool mixed) { job_.object = number, dualMaster_ = mixed && CONFIG.enableMixDualMaster; }
    const TCubeTiling& Tiling() const { return tiling_; }
    static void Serve(const Job& job, const void* holder) {
        // Callbacks read the vector core's data through the scalar unit's cache.
        if (!CONFIG.enableReuse && job.userData != 0) dcci(reinterpret_cast<void*>(job.userData), 0, CACHELINE_OUT);
        Run(job, holder);
    }
    static void Run(const Job& job, const void* holder) {
        if constexpr (OWN_MODULE != nullptr) NotModelled(OWN_MODULE);
        else if constexpr (A::format == CubeFormat::COLUMN_MAJOR || B::format == CubeFormat::COLUMN_MAJOR ||
                           C::format == CubeFormat::COLUMN_MAJOR)
            Refuse("takes CubeFormat::COLUMN_MAJOR only on other chips than A2 and A3");
        else if constexpr (!__is_same(SrcAT, SrcBT) || !SupportType<SrcT, half, bfloat16_t, float, int8_t, int4b_t>() ||
                      !STORABLE<DstT, L0cT>)
            Refuse(
                "multiplies half, bfloat16_t or float into one of those or int8_t, and int8_t or int4b_t into int32_t, "
                "half or int8_t, on A2 and A3");
        else if ASCEND_IS_AIC
            Engine<A, B, C, Bias, Callbacks, Rules, CONFIG.enUnitFlag, CONFIG.isPartialOutput,
                   CONFIG.isEnableChannelSplit>::Run(job, holder);
    }

private:
    static constexpr const char* OTHER_CHIPS = "is for other chips than A2 and A3";
    static constexpr const char* NO_BIAS = "has no effect with enableSetBias = false";
    static constexpr const char* NO_SCALES = "has no effect with enableQuantVector = false";
    static constexpr const char* NOT_OFFERED = "is not among the calls that iterateMode allows";
    static bool Offers(IterateMode mode) { return (CONFIG.iterateMode & mode) != 0 || !Remote(); }

    static bool Remote() { return g_coreType == AIV && client.ring != nullptr; }
    static Grid GridOf(const Job& job) {
        if (job.a.base == 0 || job.b.base == 0 || job.baseK == 0)
            Refuse("has no tiling, or one whose baseM, baseN or baseK is not positive");
        if ((job.m > job.a.base && job.a.base % BLOCK_CUBE) || (job.n > job.b.base && job.b.base % BLOCK_CUBE) ||
            (job.k > job.baseK && job.baseK % PER_BLOCK<SrcT>))
            Refuse("needs baseM and baseN to be multiples of 16, and baseK a multiple of 32 bytes");
        return {job, CONFIG.isPartialOutput};
    }
    static void Cut(Input& in, int32_t base, int32_t step, int32_t stepK, int32_t depth) {
        in.base = base > 0 ? RoundUp(base, BLOCK_CUBE) : 0;
        in.step = step > 0 ? step : 1, in.stepK = stepK > 0 ? stepK : 1;
        in.buffers = depth == in.step * in.stepK ? 1 : 2;
    }

    void Reshape(int m, int n, int k) {
        job_.m = m == -1 ? job_.m : m, job_.n = n == -1 ? job_.n : n, job_.k = k == -1 ? job_.k : k;
        Renew(job_.a), Renew(job_.b);
    }
    void Renew(Input& in) { in.version = NewVersion(), iterated_ = fetched_ = asked_ = 0, ahead_ = false; }
    void Set(Input& in, uint64_t address, bool depthInner, bool inL1) {
        in.address = address, in.depthInner = depthInner, in.inL1 = inL1, in.constant = in.local = false, Renew(in);
    }

    template <class Type>
    void SetLocal(Input& in, Client::Room& room, const LocalTensor<typename Type::T>& tensor, bool depthInner) {
        in.depthInner = depthInner, in.inL1 = InL1(tensor), in.local = true;
        const int64_t size =
            Type::layout == LayoutMode::NONE ? Least(Size<Type>(in), tensor.GetSize()) : tensor.GetSize();
        Set(in, Reach(room, tensor, size), depthInner, in.inL1);
        in.local = true;
    }

    // The rows and columns of an operand as it is stored. One in local memory has this core's part alone.
    template <class Type> int64_t Extent(const Input& in, bool columns) const {
        const bool left = &in == &job_.a, whole = !in.local || (shaped_ && !in.inL1);
        if (columns == in.depthInner) return (!whole ? job_.k : left ? tiling_.Ka : tiling_.Kb) / (1 + Type::isSparse);
        return left ? (whole ? tiling_.M : job_.m) : (whole ? tiling_.N : job_.n);
    }
    template <class Type> int64_t Pitch(const Input& in) const {
        if (Type::format != CubeFormat::NZ && !in.inL1) return Extent<Type>(in, true);
        return RoundUp(Extent<Type>(in, false), in.inL1 && !in.depthInner ? SQUARE<SrcT> : BLOCK_CUBE);
    }
    template <class Type> int64_t Size(const Input& in) const {
        const bool fractal = Type::format == CubeFormat::NZ;
        return Pitch<Type>(in) * (fractal ? RoundUp(Extent<Type>(in, true), PER_BLOCK<SrcT>) : Extent<Type>(in, false));
    }
    int32_t PitchOfC() const { return Place::WholePitch(tiling_.M, cColumns_ ? cColumns_ : tiling_.N); }
    int64_t LocalSize() const { return Place::Extent(job_.m, job_.n, PitchOfC()); }
    static int64_t BlockSize(const Job& job) {
        const Block block = GridOf(job).At(job.first);
        return Place::Size(block.m, block.n);
    }

    ASCENDC_OUTLINED Job Single(int32_t index, Work work) const {
        Job job = job_;
        job.a.pitch = Pitch<A>(job_.a), job.b.pitch = Pitch<B>(job_.b), job.indexPitch = RoundUp(tiling_.N, BLOCK_CUBE);
        job.first = index, job.count = 1, job.work = work, job.paired = PAIRED;
        job.padsC = C::format != CubeFormat::ND;
        const auto missing = [](const Input& in) { return in.address == 0 && !in.inL1 && !in.constant; };
        if ((missing(job.a) || missing(job.b)) && (g_coreType == AIC || Remote()))
            Refuse("needs SetTensorA and SetTensorB first, with tensors that are not null");
        if (KIND == PolicyType::MATMUL_NBUFFER_33 && g_coreType == AIC && job.k > 3 * job.baseK)
            DavsimHighLevel::Work("Matmul").Reject(
                "with NBuffer33MatmulPolicy holds three base blocks along K at most, and this K is {a}", job.k);
        if (g_coreType == AIC || Remote()) CheckPitch<A>(job.a), CheckPitch<B>(job.b);
        return job;
    }
    template <class Type> static void CheckPitch(const Input& in) {
        if (!CONFIG.intrinsicsCheck && Type::format == CubeFormat::ND && !in.inL1 && !in.constant &&
            in.pitch > UINT16_MAX)
            DavsimHighLevel::Work("Matmul").Reject(
                "needs intrinsicsCheck = true for an operand whose rows are {a} elements apart", in.pitch);
    }
    Job Whole(bool sequential) {
        Job job = Single(0, Work::BOTH);
        job.count = job.m > 0 && job.n > 0 && job.k > 0 ? GridOf(job).Count() : 0, job.grouped = !sequential;
        Renew(job_.a), Renew(job_.b);
        return job;
    }

    // Moves on to the next block that the policy wants. After the last, it starts again.
    bool Advance() {
        const Grid grid = GridOf(job_);
        while (iterated_ < grid.Count()) {
            const Block block = grid.At(iterated_++);
            if (!Rules::Skips(block.row, block.column)) return true;
        }
        if (!ahead_ || fetched_ == grid.Count()) Renew(job_.a), Renew(job_.b);
        return false;
    }

    // The block that GetTensorC is to store. One Iterate<false> may stand for all.
    template <bool sync> Job Fetched() {
        Unless(CONFIG.enableGetTensorC || !Remote(), "is not available with enableGetTensorC = false", "GetTensorC");
        if (!sync && fetched_ == iterated_ && !Iterate<true>()) Refuse("is called more often than there are blocks");
        if (pending_.count == 0) Refuse("needs Iterate first");
        Job job = pending_;
        job.work = deferred_ ? Work::BOTH : Work::STORE, deferred_ = false, fetched_ = iterated_;
        return job;
    }

    ASCENDC_OUTLINED uint32_t Store(Job job, uint64_t c, int32_t pitch, uint8_t atomic, bool sequential) {
        if (CONFIG.scheduleType == ScheduleType::OUTER_PRODUCT && sequential)
            NotModelled("Matmul with ScheduleType::OUTER_PRODUCT and sequential writes");
        job.c = c, job.cPitch = pitch, job.atomic = atomic, job.sequential = sequential;
        return Submit(job);
    }
    uint32_t Submit(const Job& job) {
        if (g_coreType == AIC || Remote()) Run(job, this);  // On a vector core, it only checks the types.
        if (Remote()) newest_ = client.Post(job);
        return newest_;
    }
    template <bool sync> static void AwaitTicket(uint32_t ticket) {
        if (sync && Remote()) client.Wait(ticket);
    }

    template <bool sync> void Conclude(uint32_t ticket, bool announced) {
        if (Remote() && (sync || announced)) announcements_.Expect(ticket);
        if (sync) AwaitAnnouncement();
    }
    void AwaitAnnouncement(const char* call = __builtin_FUNCTION()) {
        if (Remote()) client.Wait(announcements_.Take(call));
    }

    // Blocks lie in the workspace one after another, each in the room of a whole base block if they all fit so.
    GlobalTensor<DstT> Slot(int32_t index) const {
        int64_t offset = index * Place::Size(job_.a.base, job_.b.base);
        if (job_.m % job_.a.base || job_.n % job_.b.base) {
            const Block block = GridOf(job_).At(index);
            const int64_t above = block.row * job_.a.base, before = block.column * job_.b.base;
            offset = job_.rowMajor ? Place::Size(above, job_.n) + Place::Size(block.m, before)
                                   : Place::Size(job_.m, before) + Place::Size(above, block.n);
        }
        return InGm<DstT>(workspace_)[offset];
    }
    ASCENDC_OUTLINED void AskAhead() {
        if (asked_ == 0) Order<HardEvent::MTE2_S>();
        for (; asked_ < GridOf(job_).Count() && asked_ - fetched_ < RING && client.HasRoom(); asked_++)
            tickets_[asked_ % RING] = Store(Single(asked_, Work::BOTH), AddressOf(Slot(asked_)), 0, 0, true);
    }

    template <typename T> static bool InL1(const LocalTensor<T>& tensor) { return MemoryOf(tensor) == Hardware::L1; }

    // Where the cube core finds a local tensor. One in UB goes to the workspace, once that core is done with what was
    // there.
    template <typename T>
    ASCENDC_OUTLINED uint64_t Reach(Client::Room& room, const LocalTensor<T>& tensor, int64_t count) {
        if (InL1(tensor)) return PlaceInL1(tensor.address_);
        if (g_coreType == AIC) Refuse("cannot read UB from a cube core");
        if (!Remote()) return 0;
        if (deferred_) Submit(pending_), deferred_ = false;
        client.Wait(newest_);
        const uint64_t address = client.Reserve(room, Bytes<T>(count));
        Order<HardEvent::V_MTE3>(), Order<HardEvent::MTE2_MTE3>();
        DataCopyPad(InGm<uint8_t>(address), tensor.template ReinterpretCast<uint8_t>(),
                    DataCopyExtParams(1, Bytes<T>(count), 0, 0, 0));
        Order<HardEvent::MTE3_S>();
        return address;
    }

    // Room in the workspace for C, once MTE2 is done with what was there.
    GlobalTensor<DstT> Staging(int64_t count) {
        Order<HardEvent::MTE2_S>();
        return InGm<DstT>(client.Reserve(rooms_[3], Bytes<DstT>(count)));
    }
    static void Receive(const LocalTensor<DstT>& c, const GlobalTensor<DstT>& staged, int64_t count, bool guard,
                        int64_t runs = 1, int64_t gap = 0) {
        if (guard) Order<HardEvent::V_MTE2>(), Order<HardEvent::MTE3_MTE2>();
        DataCopyPad(c, staged, DataCopyExtParams(runs, Bytes<DstT>(count), Bytes<DstT>(gap), gap / PER_BLOCK<DstT>, 0),
                    DataCopyPadExtParams<DstT>());
        Order<HardEvent::MTE2_V>();
    }
    // `columns` is the width of what is staged.
    static void ReceivePadded(const LocalTensor<DstT>& c, const GlobalTensor<DstT>& staged, int32_t columns,
                              DataCopyExtParams rows, bool guard) {
        if (Place::FRACTAL) return Refuse("pads only a C of rows, not one in NZ");
        if (guard) Order<HardEvent::V_MTE2>(), Order<HardEvent::MTE3_MTE2>();
        rows.srcStride += Bytes<DstT>(Place::Width(columns) - columns);
        const int64_t zeros = (RoundUp(rows.blockLen, ONE_BLK_SIZE) - rows.blockLen) / sizeof(DstT);
        DataCopyPad(c, staged, rows, DataCopyPadExtParams<DstT>(true, 0, zeros, DstT{}));
        Order<HardEvent::MTE2_V>();
    }
    void ReceiveInPlace(const LocalTensor<DstT>& c, const GlobalTensor<DstT>& staged, Job job) const {
        job.cPitch = PitchOfC();
        const Block block = GridOf(job).At(job.first);
        const int64_t offset = Place::Offset(job, block), width = Place::FRACTAL_WIDTH;
        if (Place::FRACTAL)
            Receive(c[offset], staged[offset], block.m * width, true, Units(block.n, width),
                    (job.cPitch - block.m) * width);
        else if (job.cPitch % PER_BLOCK<DstT> == 0)
            Receive(c[offset], staged[offset], Place::Width(block.n), true, block.m,
                    job.cPitch - Place::Width(block.n));
        else Receive(c, staged, offset + Span(block.m, job.cPitch, block.n), true);
    }

    TCubeTiling tiling_;
    Job job_{.a = {.depthInner = true}}, pending_{};
    Client::Room rooms_[5];  // For A, B, the bias, C and the scales.
    Announcements announcements_;
    uint64_t workspace_ = 0;
    uint32_t tickets_[RING] = {}, newest_ = 0;
    int32_t cColumns_ = 0, iterated_ = 0, fetched_ = 0, asked_ = 0, unanswered_ = 0;
    int16_t subBlock_ = -1;
    bool shaped_ = false;    // SetOrgShape was called.
    bool deferred_ = false;  // `pending_` is not yet asked for.
    bool ahead_ = false;     // Blocks go to the workspace before they are wanted.
    bool dualMaster_ = false;
};

}  // namespace AscendC::DavsimMatmulParts

namespace AscendC {

using DavsimMatmulParts::MatmulImpl;
template <class A, class B, class C, class Bias = C, const auto& config = CFG_NORM,
          class Callbacks = MatmulCallBackFunc<>,
          template <const auto&, typename...> class Policy = Impl::Detail::MatmulPolicy>
using Matmul = MatmulImpl<A, B, C, Bias, config, Callbacks, Policy>;
template <class A, class B, class C, class Bias = C, const auto& config = CFG_NORM,
          class Callbacks = MatmulCallBackFunc<>,
          template <const auto&, typename...> class Policy = Impl::Detail::MatmulPolicy>
using MatmulClient = MatmulImpl<A, B, C, Bias, config, Callbacks, Policy>;

}  // namespace AscendC
