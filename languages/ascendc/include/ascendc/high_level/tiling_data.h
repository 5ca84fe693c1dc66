// High level: tiling structures of the vector calls
//
// kernel_tiling/structs.h makes the structs from these lists.
#pragma once

/// SoftMaxTiling, LogSoftMaxTiling, RmsNormTiling, LayerNormTiling, LayerNormSeparateTiling, DeepNormTiling,
/// GroupNormTiling, BatchNormTiling, LayerNormGradTiling, LayerNormGradBetaTiling, TopkTiling: with the manual's fields
#define ASCENDC_NORM_MEAN(F, T) \
    F(T, meanTmpTensorPos) F(T, meanTmpTensorSize)
#define ASCENDC_NORM_ROUNDS(F, T)                                                                                   \
    F(T, varianceTmpTensorPos) F(T, varianceTmpTensorSize) F(T, tmpBufSize) F(T, oneTmpSize) F(T, firstTmpStartPos) \
    F(T, secondTmpStartPos) F(T, thirdTmpStartPos) F(T, loopRound) F(T, inputRoundSize) F(T, inputTailSize)         \
    F(T, inputTailPos) F(T, meanVarRoundSize) F(T, meanVarTailSize) F(T, meanVarTailPos)

#define ASCENDC_FIELDS_SoftMaxTiling(F, T)                                                                     \
    F(T, srcM) F(T, srcK) F(T, srcSize) F(T, outMaxM) F(T, outMaxK) F(T, outMaxSize) F(T, splitM) F(T, splitK) \
    F(T, splitSize) F(T, reduceM) F(T, reduceK) F(T, reduceSize) F(T, rangeM) F(T, tailM) F(T, tailSplitSize)  \
    F(T, tailReduceSize)
#define ASCENDC_FIELDS_LogSoftMaxTiling ASCENDC_FIELDS_SoftMaxTiling
#define ASCENDC_FIELDS_RmsNormTiling(F, T)                                                                            \
    F(T, bLength) F(T, sLength) F(T, hLength) F(T, originalHLength) F(float, reciprocalOfHLength) F(T, mainBshLength) \
    F(T, mainBsLength) F(T, mainBsLengthAlign) F(T, loopRound) F(T, inputTailPos) F(T, tailBshLength)                 \
    F(T, tailBsLength)
#define ASCENDC_FIELDS_LayerNormTiling(F, T)                                                                    \
    F(T, bLength) F(T, sLength) F(T, hLength) F(T, originalHLength) F(T, inputXSize) F(T, meanVarSize)          \
    F(T, numberOfTmpBuf) ASCENDC_NORM_MEAN(F, T) ASCENDC_NORM_ROUNDS(F, T) F(T, bshCurLength) F(T, bsCurLength) \
    F(float, lastDimValueBack)
#define ASCENDC_FIELDS_DeepNormTiling ASCENDC_FIELDS_LayerNormTiling
#define ASCENDC_FIELDS_LayerNormSeparateTiling(F, T)                                                        \
    F(T, aLength) F(T, rLength) F(T, halfAddRepeatTimes) F(T, rHeadLength) F(float, k2Rec) F(float, k2RRec) \
    F(T, inputXSize) F(T, meanVarSize) F(T, numberOfTmpBuf) ASCENDC_NORM_ROUNDS(F, T) F(T, arCurLength)     \
    F(T, aCurLength) F(float, rValueBack)
#define ASCENDC_FIELDS_GroupNormTiling(F, T)                                                                         \
    F(T, n) F(T, c) F(T, hw) F(T, g) F(T, d) F(T, hwAlignSize) F(T, dhwAlignSize) F(T, inputXSize) F(T, meanVarSize) \
    F(T, numberOfTmpBuf) ASCENDC_NORM_MEAN(F, T) ASCENDC_NORM_ROUNDS(F, T) F(T, bshCurLength) F(T, bsCurLength)      \
    F(float, factor) F(bool, smallShape)
#define ASCENDC_FIELDS_BatchNormTiling(F, T)                                                                   \
    F(T, originalBLength) F(T, meanVarSize) F(T, meanTmpTensorPos) F(T, varianceTmpTensorPos) F(T, tmpBufSize) \
    F(T, oneTmpSize) F(T, firstTmpStartPos) F(T, secondTmpStartPos) F(T, thirdTmpStartPos) F(T, loopRound)     \
    F(T, inputTailSize) F(T, inputTailPos) F(T, meanVarTailSize) F(T, meanVarTailPos) F(T, bshCurLength)       \
    F(T, shCurLength) F(float, firstDimValueBack) F(T, castHalfRepStride) F(T, shCurLengthBlockNum)            \
    F(T, castHalfOutRepStride)
#define ASCENDC_FIELDS_LayerNormGradTiling(F, T)                                                                    \
    F(T, stackBufferSize) F(T, bLength) F(T, sLength) F(T, hLength) F(T, originalHLength) F(T, oneCalSize)          \
    F(T, nohCalSize) F(T, loopNum) F(T, tailSize) F(T, nohTailSize) F(T, tmpTensorBSHPos) F(T, tmpTensorBSHSize)    \
    F(T, pdVarTensorPos) F(T, pdVarTensorSize) F(T, pdMeanTensorPos) F(T, pdMeanTensorSize) F(T, x1TensorPos)       \
    F(T, x1TensorSize) F(T, x2TensorPos) F(T, x2TensorSize) F(T, x3TensorPos) F(T, x3TensorSize) F(T, tmpTensorPos) \
    F(T, tmpTensorSize) F(T, tmpTensor1Pos) F(T, tmpTensor1Size) F(T, tmpTensor2Pos) F(T, tmpTensor2Size)           \
    F(T, lastDimValueBack) F(T, lastDimValueBackMulTwo)
#define ASCENDC_FIELDS_LayerNormGradBetaTiling(F, T)                                                            \
    F(T, stackBufferSize) F(T, bLength) F(T, sLength) F(T, hLength) F(T, originalHLength) F(T, bshLength)       \
    F(T, bsLength) F(T, oneCalSize) F(T, numberOfTmpBuf) F(T, loopRound) F(T, inputTailSize) F(T, inputTailPos) \
    F(T, bsTailSize) F(T, bshCurLength) F(T, bsCurLength) F(T, gammaTempTensorPos) F(T, betaTempTensorPos)      \
    F(T, inputDyTmpTensorPos) F(T, resForGammaTmpTensorPos) F(T, reserved)
#define ASCENDC_FIELDS_TopkTiling(F, T)                                                                          \
    F(T, tmpLocalSize) F(T, allDataSize) F(T, innerDataSize) F(uint32_t, sortRepeat) F(T, mrgSortRepeat)         \
    F(T, kAlignFourBytes) F(T, kAlignTwoBytes) F(T, maskOffset) F(T, maskVreducev2FourBytes)                     \
    F(T, maskVreducev2TwoBytes) F(T, mrgSortSrc1offset) F(T, mrgSortSrc2offset) F(T, mrgSortSrc3offset)          \
    F(T, mrgSortTwoQueueSrc1Offset) F(T, mrgFourQueueTailPara1) F(T, mrgFourQueueTailPara2) F(T, srcIndexOffset) \
    F(uint32_t, copyUbToUbBlockCount) F(T, topkMrgSrc1MaskSizeOffset) F(T, topkNSmallSrcIndexOffset)             \
    F(uint32_t, vreduceValMask0) F(uint32_t, vreduceValMask1) F(uint32_t, vreduceIdxMask0)                       \
    F(uint32_t, vreduceIdxMask1) F(uint16_t, vreducehalfValMask0) F(uint16_t, vreducehalfValMask1)               \
    F(uint16_t, vreducehalfValMask2) F(uint16_t, vreducehalfValMask3) F(uint16_t, vreducehalfValMask4)           \
    F(uint16_t, vreducehalfValMask5) F(uint16_t, vreducehalfValMask6) F(uint16_t, vreducehalfValMask7)

/// PadTiling, UnPadTiling, ConfusionTransposeTiling: with the fields of the vendor's source
#define ASCENDC_PAD_SCRATCH(F, T)                                                                               \
    F(T, tmpBuffer1BlockNum) F(T, tmpBuffer1RowNum) F(T, tmpBuffer2Offset) F(T, widthTiling) F(T, widthFractal) \
    F(T, widthFractalTail)
#define ASCENDC_FIELDS_PadTiling(F, T)                                                                          \
    F(T, srcHeight) F(T, srcWidth) F(T, srcOriWidth) F(T, widthWithoutLastBlock) F(T, blocksPerRow)             \
    F(T, heightTiling) F(T, heightFractal) F(T, heightFractalTail) F(T, mainLoopOffset) F(T, tailBlockOffset)   \
    ASCENDC_PAD_SCRATCH(F, T) F(T, widthFractalTailAlingned) F(T, brcbTiling) F(T, brcbFractal)                 \
    F(T, brcbFractalTail) F(T, maxRepeatTimes) F(T, brcbTilingRepeatTimes) F(T, brcbTilingRepeatTimesTail)      \
    F(T, brcbFractalTailRepeatTimes) F(T, brcbFractalTailRepeatTimesTail) F(T, reserved)
#define ASCENDC_FIELDS_UnPadTiling(F, T) \
    F(T, srcHeight) F(T, srcWidth) ASCENDC_PAD_SCRATCH(F, T)
#define ASCENDC_FIELDS_ConfusionTransposeTiling(F, T)                                                           \
    F(T, param0) F(T, param1) F(T, param2) F(T, param3) F(T, param4) F(T, param5) F(T, param6) F(T, param7)     \
    F(T, param8) F(T, param9) F(T, param10) F(T, param11) F(T, param12) F(T, param13) F(T, param14)             \
    F(T, param15) F(T, param16) F(T, param17)

#define ASCENDC_VECTOR_TILINGS(S)                                                                  \
    S(SoftMaxTiling, uint32_t) S(RmsNormTiling, uint32_t) S(LayerNormTiling, uint32_t)             \
    S(LayerNormSeparateTiling, uint32_t) S(GroupNormTiling, uint32_t) S(BatchNormTiling, uint32_t) \
    S(LayerNormGradTiling, uint32_t) S(LayerNormGradBetaTiling, uint32_t) S(TopkTiling, int32_t)   \
    S(PadTiling, uint32_t) S(UnPadTiling, uint32_t) S(ConfusionTransposeTiling, uint32_t)          \
    S(LogSoftMaxTiling, uint32_t) S(DeepNormTiling, uint32_t)
