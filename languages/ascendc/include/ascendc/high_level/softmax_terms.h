// High level: the shapes, tilings and scratch of the softmaxes
#pragma once

#include "rows.h"
#include "tiling_checks.h"

namespace AscendC {

/// SoftMaxShapeInfo, SoftmaxConfig, SoftmaxMode, SOFTMAX_DEFAULT_CFG: a padded shape and the original, and options
struct SoftMaxShapeInfo {
    uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;
};
enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };
struct SoftmaxConfig {
    bool isCheckTiling = true;
    uint32_t oriSrcM = 0, oriSrcK = 0;
    SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
};
constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG;

/// SoftMaxFlashV2TilingFuncImpl: an undocumented form with the shape in two numbers, and the scratch in floats
constexpr SoftMaxTiling SoftMaxFlashV2TilingFuncImpl(uint32_t rows, uint32_t width, uint32_t elementBytes,
                                                     uint32_t statisticBytes, uint32_t workFloats, bool = false,
                                                     bool isBasicBlock = false, bool isDataFormatNZ = false,
                                                     bool packed = false) {
    using namespace DavsimLowering::DavsimHighLevel;
    const int64_t perRow = PerBlock(statisticBytes);
    const bool basic = isBasicBlock && !isDataFormatNZ && IsBasicBlock(rows, width);
    const int64_t rowFloats =
        isDataFormatNZ ? width + 3 * FRACTAL_SIDE : Reported::FlashV2Row(width, elementBytes, perRow, basic);
    const int64_t fitting = basic ? BasicBlockRows(workFloats / rowFloats, rows, width) : workFloats / rowFloats;
    return SoftMaxPlan<SoftMaxTiling>(rows, width, perRow,
                                      SoftMaxRows(fitting, rows, packed ? PerBlock(elementBytes) : 8));
}

/// SoftMaxTilingFunc, SoftMaxFlashV2TilingFunc: tilings made in the kernel
constexpr SoftMaxTiling SoftMaxTilingFunc(const SoftMaxShapeInfo& shape, uint32_t elementBytes, uint32_t workBytes,
                                          ...) {
    using namespace DavsimLowering::DavsimHighLevel;
    const int64_t perRow = PerBlock(elementBytes), rowBytes = Reported::SoftMaxRow(shape.srcK, perRow) * FLOAT_BYTES;
    return SoftMaxPlan<SoftMaxTiling>(shape.srcM, shape.srcK, perRow, SoftMaxRows(workBytes / rowBytes, shape.srcM));
}
constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t elementBytes,
                                                 uint32_t statisticBytes, uint32_t workBytes, bool isUpdate = false,
                                                 bool isBasicBlock = false, bool isDataFormatNZ = false,
                                                 bool packed = false) {
    return SoftMaxFlashV2TilingFuncImpl(shape.srcM, shape.srcK, elementBytes, statisticBytes, workBytes / sizeof(float),
                                        isUpdate, isBasicBlock, isDataFormatNZ, packed);
}

namespace DavsimLowering::DavsimHighLevel {

enum class Family { PLAIN, WITHOUT_STATISTICS, SIMPLE, LOGARITHMIC, FLASH, FLASH_V2, FLASH_V3, GRADIENT };

// What a call was asked for, in its template arguments and flags.
struct SoftOptions {
    Family family;
    bool basic = false, fractal = false;
    SoftmaxConfig config = {};
    bool update = false, front = false, reuse = false;
};

struct SoftShape {
    int64_t rows, width, length;
    int64_t fractalRows;  // Zero unless the matrix is NZ.
    bool packed;          // Each statistic is one element, not a block.
    Work work;
    Use use;
    bool hasTail;  // The vendor's sequence ends with a smaller batch of rows.

    template <typename T> Matrix<T> operator()(const LocalTensor<T>& tensor) const {
        return {tensor, width, fractalRows};
    }
    template <typename T> Extent Whole(const LocalTensor<T>& tensor) const {
        return Of(tensor, Larger(rows, fractalRows) * width);
    }
    template <typename T> Extent Statistic(const LocalTensor<T>* tensor) const {
        return Of(tensor, packed ? rows : rows * PER_BLOCK<T>);
    }
    // The first block of the last row.
    template <typename T> Extent LastRow(const LocalTensor<T>& tensor) const {
        return Of(tensor[(rows - 1) * (fractalRows > 0 ? FRACTAL_SIDE : width)], PER_BLOCK<T>);
    }
    template <typename T> Rows Plan(const Need& need, const Work& room) const {
        return {need, room, rows, width, Bytes<T>(width), PER_BLOCK<T>, fractalRows > 0};
    }
};

// The argument, or else the tensor's own shape.
template <typename T>
inline SoftMaxShapeInfo GivenShape(const LocalTensor<T>& src, const SoftMaxShapeInfo& given) {
    const ShapeInfo own = src.GetShapeInfo();
    if ((given.srcM != 0 && given.srcK != 0) || own.shapeDim == 0 || own.shape[own.shapeDim - 1] == 0) return given;
    SoftMaxShapeInfo shape{1, own.shape[own.shapeDim - 1], 1};
    if (own.originalShapeDim > 0) shape.oriSrcK = own.originalShape[own.originalShapeDim - 1];
    for (int axis = 0; axis + 1 < own.shapeDim; axis++) shape.srcM *= own.shape[axis];
    for (int axis = 0; axis + 1 < own.originalShapeDim; axis++) shape.oriSrcM *= own.originalShape[axis];
    return shape;
}

// The floats of scratch that the vendor's sequence takes for each row. On float it mostly works in the destination.
constexpr int64_t RowFloats(const SoftOptions& o, int64_t width, int64_t elementBytes, int64_t perRow) {
    const int64_t converted = elementBytes == FLOAT_BYTES ? 0 : width;
    switch (o.family) {
    case Family::FLASH: return Reported::FlashRow(width, perRow, o.update);
    case Family::FLASH_V2:
        return o.fractal ? width + 3 * FRACTAL_SIDE : Reported::FlashV2Row(width, elementBytes, perRow, o.basic);
    case Family::FLASH_V3: return Reported::FlashV3Row(width, perRow);
    case Family::GRADIENT: return Reported::SoftMaxGradRow(width, elementBytes, o.front);
    case Family::SIMPLE: return o.fractal || converted > 0 ? width + perRow : 0;
    default: return o.fractal ? width + FRACTAL_SIDE : Reported::SoftMaxRow(converted, perRow);
    }
}

// Returns the rows that the tiling covers: all, or only those that are not padding.
inline int64_t CheckSoftMaxTiling(const Work& work, const SoftMaxTiling& tiling, const SoftOptions& o,
                                  int64_t originalRows, int64_t perRow) {
    const int64_t together = ASCENDC_FILLED(work, tiling, splitM), covered = tiling.rangeM * together + tiling.tailM;
    const int64_t rows = covered == originalRows && covered > 0 ? covered : tiling.srcM;
    SoftMaxTiling wanted = tiling;
    if (perRow != 0) wanted.reduceK = perRow;
    PlanSoftMaxRounds(wanted, {rows, Smaller(together, rows)});
    if (wanted.tailM == 0) wanted.tailSplitSize = tiling.tailSplitSize, wanted.tailReduceSize = tiling.tailReduceSize;
    if (Matches(work, tiling, wanted) && o.basic && tiling.tailM != 0)
        work.Reject("leaves out the last {a} rows: with isBasicBlock its tiling needs tailM = 0", tiling.tailM);
    return rows;
}

// Most softmaxes make a tiling of their own if the one given is for another shape, and otherwise trust it.
template <typename T, typename S>
ASCENDC_OUTLINED SoftShape ShapeOf(const LocalTensor<T>& src, Work work, const SoftMaxTiling& tiling,
                                   const SoftMaxShapeInfo& info, SoftOptions o) {
    SoftMaxShapeInfo shape = GivenShape(src, info);
    const bool flashV2 = o.family == Family::FLASH_V2, plain = o.family == Family::PLAIN;
    const bool packed = flashV2 && !o.fractal && o.config.mode == SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC;
    const bool trusted = o.family == Family::FLASH_V3 || (flashV2 && !o.fractal && !o.config.isCheckTiling);
    if (trusted) shape.srcM = ASCENDC_FILLED(work, tiling, srcM), shape.srcK = ASCENDC_FILLED(work, tiling, srcK);
    if (shape.srcM == 0 || shape.srcK == 0)
        work.Reject("has no shape: pass a SoftMaxShapeInfo, or call SetShapeInfo on the source");
    if (shape.srcK % PER_BLOCK<T> != 0 && shape.srcM > 1)
        work.Reject("needs rows padded to 32 bytes, and srcK is {a}", shape.srcK);

    if (o.fractal || o.family == Family::WITHOUT_STATISTICS) o.basic = false;
    if (o.config.oriSrcM != 0 && o.config.oriSrcK != 0 && !o.fractal && !packed) {
        shape.oriSrcK = o.config.oriSrcK;
        o.basic = (plain || flashV2) && IsBasicBlock(o.config.oriSrcM, o.config.oriSrcK) && o.config.oriSrcK < 2048;
    } else if (o.basic && shape.srcK % LANES != 0) {
        work.Reject("needs rows that are a multiple of 64 with isBasicBlock, and srcK is {a}", shape.srcK);
    } else if (o.basic || o.family == Family::SIMPLE) {
        shape.oriSrcK = shape.srcK;
    }
    if (shape.oriSrcK == 0) work.Reject("has a shape with oriSrcK = 0");

    const bool ownTiling = o.family == Family::LOGARITHMIC || (flashV2 && o.fractal) || shape.srcM != tiling.srcM ||
                           shape.srcK != tiling.srcK;
    const int64_t rowBytes = RowFloats(o, shape.srcK, sizeof(T), PER_BLOCK<S>) * FLOAT_BYTES;
    if (flashV2 && o.fractal && work.bytes < rowBytes) work = Work(work.call);  // So does the vendor's.
    int64_t rows = shape.srcM;
    Use use;
    int64_t together = tiling.splitM;
    if (ownTiling) {
        if (plain || o.family == Family::WITHOUT_STATISTICS || o.family == Family::LOGARITHMIC) rows = shape.oriSrcM;
        if (rows == 0) work.Reject("has a shape with oriSrcM = 0");
        together = rowBytes > 0 ? SoftMaxRows(work.bytes / rowBytes, rows) : rows;
        use = {rowBytes, 0, together * rowBytes};
    } else if (rowBytes > 0) {
        const bool spreadsBlocks = (plain || flashV2) && !o.basic && !o.fractal && !packed && o.config.oriSrcK == 0;
        rows = CheckSoftMaxTiling(work, tiling, o, shape.oriSrcM, spreadsBlocks ? PER_BLOCK<S> : 0);
        const int64_t plannedRow = RowFloats(o, shape.srcK, sizeof(T), Smaller(tiling.reduceK, PER_BLOCK<S>));
        int64_t floats = tiling.splitM * plannedRow;
        // Its helper counts a second copy of each row, but the rows of a round share one.
        if (o.family == Family::FLASH_V3)
            floats = tiling.splitM * Reported::SoftMaxRow(shape.srcK, 4 * PER_BLOCK<S>) + shape.srcK;
        use = Reaching(floats * FLOAT_BYTES);
    }
    const bool hasTail = together > 0 && rows % together != 0;
    return {rows, shape.srcK, shape.oriSrcK, o.fractal ? shape.srcM : 0, packed, work, use, hasTail};
}

}  // namespace DavsimLowering::DavsimHighLevel

}  // namespace AscendC
