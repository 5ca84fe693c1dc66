// Sorting
#pragma once

namespace AscendC {

namespace DavsimLowering {
constexpr int64_t SORTED_BYTES = 8;  // A score and its index.
constexpr int64_t SORT_RUN = 32;
}

/// Sort32, MrgSort, MrgSortSrcList, MrgSort4Info, GetMrgSortResult: sort runs of 32, and merge up to four lists
template <typename T>
inline void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
                   int32_t repeats) {
    ASCENDC_TYPES(Sort32, T, half, float);
    using namespace DavsimLowering;
    const int64_t count = repeats * SORT_RUN;
    ASCENDC_VECTOR_ONLY vbitsort(Operand(dst, 0, count * SORTED_BYTES), Operand(scores, 1, Bytes<T>(count)),
                                 Operand(indices, 2, Bytes<uint32_t>(count)), repeats);
}

template <typename T>
struct MrgSortSrcList {
    MrgSortSrcList() {}
    MrgSortSrcList(const LocalTensor<T>& a, const LocalTensor<T>& b, const LocalTensor<T>& c, const LocalTensor<T>& d)
        : src1(a), src2(b), src3(c), src4(d) {}
    LocalTensor<T> src1, src2, src3, src4;
};

struct MrgSort4Info {
    MrgSort4Info() {}
    MrgSort4Info(const uint16_t lengths[4], bool stopWhenExhausted, uint16_t valid, uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]}, ifExhaustedSuspension(stopWhenExhausted),
          validBit(valid), repeatTimes(repeats) {}
    uint16_t elementLengths[4] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint8_t repeatTimes = 1;
};

template <typename T>
inline void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& p) {
    ASCENDC_TYPES(MrgSort, T, half, float);
    ASCENDC_VECTOR_ONLY {
        uint64_t lengths = 0, total = 0;
        for (int i = 0; i < 4; i++) {
            lengths |= uint64_t{p.elementLengths[i]} << 16 * i;
            total += p.validBit >> i & 1 ? p.elementLengths[i] : 0;
        }
        // Automatic synchronisation sees only what these headers issue themselves, and `vmrgsort4` is a wrapper.
        __davsim_vmrgsort4(DavsimLowering::Operand(dst, 0, total * p.repeatTimes * DavsimLowering::SORTED_BYTES),
                           (T*)src.src1.GetPhyAddr(), (T*)src.src2.GetPhyAddr(), (T*)src.src3.GetPhyAddr(),
                           (T*)src.src4.GetPhyAddr(), lengths,
                           uint64_t{p.repeatTimes} | (p.validBit & 15) << 8 | p.ifExhaustedSuspension << 12);
    }
}

inline void GetMrgSortResult(uint16_t& a, uint16_t& b, uint16_t& c, uint16_t& d) {
    const uint64_t counts = g_coreType == AIV ? get_vms4_sr() : 0;
    a = counts, b = counts >> 16, c = counts >> 32, d = counts >> 48;
}

template <typename T, bool stopWhenExhausted = false>
inline void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const uint16_t lengths[4],
                    uint32_t consumed[4], uint16_t validBit, int32_t repeats) {
    MrgSort(dst, src, MrgSort4Info(lengths, stopWhenExhausted, validBit, repeats));
    if constexpr (stopWhenExhausted) {
        uint16_t counts[4];
        DavsimLowering::Order<HardEvent::V_S>();
        GetMrgSortResult(counts[0], counts[1], counts[2], counts[3]);
        for (int i = 0; i < 4; i++) consumed[i] = counts[i];
    }
}

/// Concat, Sort, Extract, GetSortLen, GetSortOffset: sort a whole tensor, largest first
template <typename T>
constexpr uint32_t GetSortLen(uint32_t count) {
    return count * DavsimLowering::SORTED_BYTES / sizeof(T);
}
template <typename T> constexpr uint32_t GetSortOffset(uint32_t offset) { return GetSortLen<T>(offset); }

// This chip sorts scores where they lie.
template <typename T>
inline void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>&, int32_t) { concat = src; }

template <typename T, bool isFullSort>
inline void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
                 const LocalTensor<T>& work, int32_t repeats) {
    using namespace DavsimLowering;
    Sort32(dst, scores, indices, repeats);
    if constexpr (isFullSort) {
        const int64_t count = repeats * SORT_RUN;
        RequireScratch(work, count * SORTED_BYTES);
        LocalTensor<T> from = dst, to = work;
        for (int64_t run = SORT_RUN; run < count; run *= 4) {
            const auto merge = [&](int64_t start, int64_t groups) {
                const auto list = [&](int i) { return from[GetSortLen<T>(start + i * run)]; };
                MrgSort4Info info;
                info.repeatTimes = groups;
                for (int i = 0; i < 4 && start + i * run < count; i++) {
                    info.elementLengths[i] = Least(run, count - start - i * run);
                    info.validBit |= 1 << i;
                }
                if (info.validBit == 1) DataCopy(to[GetSortLen<T>(start)], list(0), GetSortLen<T>(count - start));
                else MrgSort(to[GetSortLen<T>(start)], MrgSortSrcList<T>(list(0), list(1), list(2), list(3)), info);
            };
            PipeBarrier<PIPE_V>();
            if (count >= 4 * run) merge(0, count / (4 * run));
            if (count % (4 * run) != 0) merge(count - count % (4 * run), 1);
            const LocalTensor<T> merged = to;
            to = from;
            from = merged;
        }
        PipeBarrier<PIPE_V>();
        DataCopy(to, from, GetSortLen<T>(count));  // Both tensors end with the result.
        PipeBarrier<PIPE_V>();
    }
}

template <typename T>
inline void Extract(const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices, const LocalTensor<T>& sorted,
                    int32_t repeats) {
    constexpr int FIRST_OF_TWO = 1, SECOND_OF_TWO = 2, FIRST_OF_FOUR = 3;
    const GatherMaskParams params(1, repeats, 8, 0);
    DavsimLowering::Keep(scores, sorted, 0, sizeof(T) == 2 ? FIRST_OF_FOUR : FIRST_OF_TWO, false, 0, params);
    PipeBarrier<PIPE_V>();
    DavsimLowering::Keep(indices, sorted.template ReinterpretCast<uint32_t>(), 0, SECOND_OF_TWO, false, 0, params);
}

}  // namespace AscendC
