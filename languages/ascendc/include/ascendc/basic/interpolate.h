// Interpolation
#pragma once

namespace AscendC {

/// BilinearInterpolation: weighted sums of gathered blocks, for half
template <typename T>
inline void BilinearInterpolation(const LocalTensor<T>& dst, const LocalTensor<T>& src0,
                                  const LocalTensor<uint32_t>& offsets, const LocalTensor<T>& weights,
                                  DavsimLowering::Mask mask, uint8_t terms, bool weightPerBlock, uint16_t dstBlkStride,
                                  uint16_t rowStride, uint8_t rows, const LocalTensor<uint8_t>& work) {
    ASCENDC_TYPES(BilinearInterpolation, T, half);
    using namespace DavsimLowering;
    ASCENDC_VECTOR_ONLY {
        const int64_t count = terms * rows, weightRepeats = weightPerBlock ? count : Units(count, DEFAULT_BLK_NUM);
        RequireScratch(work, (count + weightRepeats) * ONE_REPEAT_BYTE_SIZE);
        const auto products = work.ReinterpretCast<T>(), spread = products[count * PER_REPEAT<T>];
        for (int64_t done = 0; done < count; done += MAX_REPEAT_TIMES)
            Gatherb(products[done * PER_REPEAT<T>], src0, offsets[done * DEFAULT_BLK_NUM],
                    Least(MAX_REPEAT_TIMES, count - done), {});
        constexpr int64_t most = MAX_REPEAT_TIMES - 1;  // Even, so that each part's weights start on a block.
        for (int64_t done = 0; done < weightRepeats; done += most)
            Brcb(spread[done * PER_REPEAT<T>], weights[done * DEFAULT_BLK_NUM], Least(most, weightRepeats - done), {});
        Apply<T>(mask);
        const uint8_t weightBlocks = weightPerBlock ? DEFAULT_BLK_NUM : 1;
        for (int64_t row = 0; row < rows; row++) {
            const auto sum = products[row * terms * PER_REPEAT<T>];
            PipeBarrier<PIPE_V>();
            Mul<T, false>(sum, sum, spread[row * terms * weightBlocks * PER_BLOCK<T>], 0, terms,
                          {1, 1, weightPerBlock, 8, 8, weightBlocks});
            PipeBarrier<PIPE_V>();
            if (terms > 1) Add<T, false>(sum, sum[PER_REPEAT<T>], sum, 0, terms - 1, {1, 1, 1, 0, 8, 0});
            PipeBarrier<PIPE_V>();
            Copy<T, false>(dst[row * rowStride], sum, 0, 1, {dstBlkStride, 1, 8, 8});
        }
    }
}

}  // namespace AscendC
