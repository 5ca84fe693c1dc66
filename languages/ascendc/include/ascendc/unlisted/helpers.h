// Unlisted: the vendor's inner functions that libraries call
#pragma once

/// copy_data_align64: copies tiling data onto the stack
inline void copy_data_align64(uint8_t* dst, const uint8_t* src, uint64_t bytes) { __builtin_memcpy(dst, src, bytes); }

/// SetSysWorkSpacePtr: as `SetSysWorkspaceForce`
inline void SetSysWorkSpacePtr(uint8_t* workspace) { AscendC::SetSysWorkspaceForce(workspace); }

namespace AscendC {

/// OOMCheckAddrRange: a note for the vendor's memory checker, with no effect
template <typename T> inline void OOMCheckAddrRange(T*, uint64_t) {}

/// GetSubBlockIdxImpl, GetBlockIdxImpl, GetTaskRationImpl, GetPosition, GetVecLen: as their public twins; A2 has no
/// vector registers
inline int64_t GetSubBlockIdxImpl() { return GetSubBlockIdx(); }
inline int64_t GetBlockIdxImpl() { return GetBlockIdx(); }
inline int64_t GetTaskRationImpl() { return GetTaskRation(); }
constexpr TPosition GetPosition(TPosition from, TPosition to) {
    return to == TPosition::GM || to == TPosition::CO2 ? from : to;
}
constexpr uint32_t GetVecLen() { return 0; }

/// SetNdParaImpl, SetQuantPreImpl, SetFpcImpl, SetFixPipeConfigImpl: the fixpipe's registers
inline void SetNdParaImpl(uint64_t bits) { ASCENDC_ON_CUBE set_nd_para(bits); }
inline void SetQuantPreImpl(uint64_t bits) { ASCENDC_ON_CUBE set_quant_pre(bits); }
inline void SetFpcImpl(uint64_t bits) { ASCENDC_ON_CUBE set_fpc(bits); }
template <typename T>
inline void SetFixPipeConfigImpl(const LocalTensor<T>& relu, const LocalTensor<T>& quant, bool clearUnitFlags = false) {
    SetFixPipeConfig(relu, quant, clearUnitFlags);
}
template <typename T, bool setRelu = false>
inline void SetFixPipeConfigImpl(const LocalTensor<T>& table, bool clearUnitFlags = false) {
    SetFixPipeConfig<T, setRelu>(table, clearUnitFlags);
}

/// DuplicateIntrinsicsImpl, BlockReduceSumIntrinsicsImpl, BlockReduceMaxIntrinsicsImpl, BlockReduceMinIntrinsicsImpl:
/// one instruction on pointers, under the mask as it is
template <typename T>
inline void DuplicateIntrinsicsImpl(T* dst, T value, uint8_t repeats, uint16_t blockStride, uint8_t repeatStride) {
    using Word = DavsimLowering::Word<T>;
    ASCENDC_VECTOR_ONLY vector_dup((Word*)dst, __builtin_bit_cast(Word, value), repeats, blockStride, 1, repeatStride, 0);
}
#define ASCENDC_BLOCK_REDUCTION(Name, intrinsic)                                                            \
    template <typename T>                                                                                   \
    inline void BlockReduce##Name##IntrinsicsImpl(T* dst, T* src, int32_t repeats, int32_t dstRepStride,    \
                                                  int32_t srcBlkStride, int32_t srcRepStride) {             \
        ASCENDC_VECTOR_ONLY intrinsic(dst, src, repeats, dstRepStride, srcBlkStride, srcRepStride);         \
    }
ASCENDC_BLOCK_REDUCTION(Sum, vcgadd)
ASCENDC_BLOCK_REDUCTION(Max, vcgmax)
ASCENDC_BLOCK_REDUCTION(Min, vcgmin)
#undef ASCENDC_BLOCK_REDUCTION

/// DropOutBitModeInit: zeroes 256 bytes of scratch and the compare mask, and leaves a full mask
template <typename T>
inline void DropOutBitModeInit(const LocalTensor<T>& scratch) {
    const auto zeros = scratch.template ReinterpretCast<int16_t>();
    Duplicate<int16_t>(zeros, 0, B16_DATA_NUM_PER_REPEAT);
    PipeBarrier<PIPE_V>();
    SetCmpMask(zeros);
    PipeBarrier<PIPE_V>();
}
template <typename T = int16_t>
inline void DropOutBitModeInit() {
    LocalTensor<T> unused;
    PopStackBuffer<T, TPosition::VECCALC>(unused);
    DropOutBitModeInit(unused);
}

/// CheckTmpBufferSize: an assertion of the vendor's CPU mode, with no effect on a device
inline void CheckTmpBufferSize(uint32_t, uint32_t, uint32_t) {}

namespace Internal {

/// FindClosestPowerOfTwo, BinaryReduceByFirstAxis: in `Internal`. The first gives the exponent, rounded down. The second
/// combines rows in pairs, in the scratch or the source, and leaves counter mode on
inline uint32_t FindClosestPowerOfTwo(uint32_t n) { return 63 - ScalarCountLeadingZero(n); }

template <typename T, bool isReuseSource,
          void (*combine)(const LocalTensor<T>&, const LocalTensor<T>&, const LocalTensor<T>&, uint64_t, uint8_t,
                          const BinaryRepeatParams&)>
inline void BinaryReduceByFirstAxis(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch,
                                    uint32_t rows, uint32_t length, uint32_t stride) {
    const auto copy = [](const LocalTensor<T>& to, const LocalTensor<T>& from, uint32_t count) {
        DavsimLowering::StartCounting(count);
        Adds<T, false>(to, from, T(0), MASK_PLACEHOLDER, 1, {});
        PipeBarrier<PIPE_V>();
    };
    const LocalTensor<T>& partial = isReuseSource ? src : scratch;
    const LocalTensor<T>* latest = &src;
    // Each step folds the rows past the last power of two onto the first ones.
    while (rows > 1) {
        const uint32_t kept = 1u << FindClosestPowerOfTwo(rows - 1), folded = rows - kept;
        const LocalTensor<T>* first = latest;
        if (latest != &partial && folded < kept) copy(partial, *latest, kept * stride), first = &partial;
        DavsimLowering::StartCounting(folded * stride);
        combine(partial, *first, (*latest)[kept * stride], MASK_PLACEHOLDER, 1, {});
        PipeBarrier<PIPE_V>();
        latest = &partial, rows = kept;
    }
    copy(dst, *latest, length);
}

}  // namespace Internal

}  // namespace AscendC
