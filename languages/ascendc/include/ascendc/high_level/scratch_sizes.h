// The scratch sizes that the vendor's host helpers report on A2 and A3, in bytes. Hosts and kernels both read them
// here.
#pragma once

#include <cstdint>

namespace AscendC::DavsimLowering::DavsimHighLevel {

constexpr int64_t LANES = 64;  // Of float, in a repeat.
constexpr int64_t BLOCK_BYTES = 32, REPEAT_BYTES = 256, FLOAT_BYTES = 4, FRACTAL_SIDE = 16;

constexpr int64_t Smaller(int64_t a, int64_t b) { return a < b ? a : b; }
constexpr int64_t Larger(int64_t a, int64_t b) { return a > b ? a : b; }
constexpr int64_t Groups(int64_t amount, int64_t unit) { return (amount + unit - 1) / unit; }
constexpr int64_t Padded(int64_t amount, int64_t unit) { return Groups(amount, unit) * unit; }
constexpr int64_t PerBlock(int64_t elementBytes) { return BLOCK_BYTES / Larger(elementBytes, 1); }
constexpr int64_t BlocksOfFloats(int64_t count) { return Padded(count * FLOAT_BYTES, BLOCK_BYTES); }

struct Sizes {
    int64_t least = 0, most = 0;
};
constexpr Sizes Always(int64_t bytes) { return {bytes, bytes}; }
constexpr Sizes ByTheRow(int64_t rows, int64_t rowBytes, int64_t fixedBytes = 0) {
    return {fixedBytes + rowBytes, fixedBytes + rows * rowBytes};
}

// An element-wise call takes so many times its source, which counts as one repeat for the minimum.
struct Multiples {
    int ofFloat = 0, ofHalf = 0;
    bool reuses = false;  // With `isReuseSource`, a float source stands in for one of them.

    constexpr int64_t For(int64_t elementBytes, bool reuse = false) const {
        if (elementBytes != FLOAT_BYTES) return ofHalf;
        return reuse && reuses ? ofFloat - 1 : ofFloat;
    }
    constexpr Sizes For(int64_t count, int64_t elementBytes, bool reuse) const {
        const int64_t times = For(elementBytes, reuse);
        return {times * REPEAT_BYTES, times * Larger(count * elementBytes, REPEAT_BYTES)};
    }
};

namespace Reported {

constexpr Multiples Floor{0, 2}, Ceil{1, 2}, Trunc{1, 2}, Round{0, 1}, Frac{0, 4}, Fmod{1, 8};
constexpr Multiples Sign{3, 3}, Xor{1, 1}, Axpy{0, 4}, Log{}, Log10{};
constexpr Multiples Sinh{1, 4}, Cosh{2, 6}, Tanh{1, 4}, Asinh{3, 3}, Acosh{1, 2}, Atanh{1, 4};
constexpr Multiples Sin{3, 8, true}, Cos{3, 8, true}, Tan{4, 10}, Asin{2, 6}, Acos{2, 6}, Atan{5, 12};
constexpr Multiples Erf{3, 8}, Erfc{7, 16}, Lgamma{8, 26, true}, Digamma{7, 16, true};
constexpr Multiples Sigmoid{1, 1}, SwiGLU{0, 6}, GeGLU{0, 4}, ReGlu{0, 6};

// These count their source as floats, whatever its type.
constexpr Sizes FloatArrays(int arrays, int64_t count) { return Multiples{arrays}.For(count, FLOAT_BYTES, false); }
constexpr Sizes Log2(int64_t count, int64_t elementBytes) {
    return FloatArrays(elementBytes == FLOAT_BYTES ? 0 : 1, count);
}
constexpr Sizes Gelu(int64_t count) { return FloatArrays(3, count); }
constexpr Sizes DropOut(int64_t count) { return FloatArrays(2, count); }
constexpr int ExpArrays(int64_t elementBytes, bool reuse) { return Multiples{3, 4, true}.For(elementBytes, reuse); }
constexpr int PowerArrays(int64_t elementBytes, bool integers, bool twoTensors) {
    if (elementBytes != FLOAT_BYTES) return 7;
    return (integers ? 6 : 4) + (twoTensors ? 0 : 1);
}
constexpr Sizes Power(int64_t count, int64_t elementBytes, bool integers, bool twoTensors) {
    const Sizes arrays = FloatArrays(PowerArrays(elementBytes, integers, twoTensors), count);
    const int64_t constants = integers ? 0 : REPEAT_BYTES;
    return {arrays.least + constants, arrays.most + constants};
}

// The softmaxes take so many floats for each row that they work on at once. A statistic is `perRow` elements wide.
constexpr int64_t SoftMaxRow(int64_t width, int64_t perRow) { return width + perRow + LANES; }
constexpr int64_t FlashRow(int64_t width, int64_t perRow, bool update) {
    return update ? 2 * width + 4 * perRow : SoftMaxRow(width, perRow);
}
constexpr int64_t FlashV2Row(int64_t width, int64_t elementBytes, int64_t perRow, bool basic) {
    if (elementBytes == FLOAT_BYTES) return perRow + LANES;
    return SoftMaxRow(width, basic ? perRow : 2 * perRow);
}
constexpr int64_t FlashV3Row(int64_t width, int64_t perRow) { return SoftMaxRow(2 * width, 5 * perRow); }
constexpr int64_t SoftMaxGradRow(int64_t width, int64_t elementBytes, bool front) {
    const int64_t perRow = PerBlock(elementBytes);
    if (elementBytes != FLOAT_BYTES) return SoftMaxRow(3 * width, 2 * perRow);
    return SoftMaxRow(width, front ? perRow : 2 * perRow);
}

// A block for the sum of each eight or sixteen repeats. For `Mean` the helper allows only a byte for each repeat.
constexpr int64_t Sum(int64_t length, int64_t elementBytes) {
    return Padded(Groups(length * elementBytes, REPEAT_BYTES) * elementBytes, BLOCK_BYTES);
}
constexpr int64_t Mean(int64_t length, int64_t elementBytes, int64_t sumBytes) {
    const int64_t widened = sumBytes > elementBytes ? Padded(length, PerBlock(elementBytes)) * sumBytes : 0;
    return widened + Padded(Groups(length * Larger(elementBytes, sumBytes), REPEAT_BYTES), BLOCK_BYTES);
}

// Reductions by pattern begin by folding an axis at a power of two: the largest that fits, or the largest below it.
constexpr int64_t PowerWithin(int64_t size) { return size < 2 ? 1 : 2 * PowerWithin(size / 2); }
constexpr int64_t PowerBelow(int64_t size) { return PowerWithin(size - 1); }
constexpr int64_t FoldedLength(int64_t rows, int64_t length) {
    return rows > 1 ? PowerBelow(length) : PowerWithin(length);
}
constexpr int64_t ReducedColumns(int64_t rows, int64_t length, int64_t elementBytes) {
    return PowerBelow(rows) * Padded(length * elementBytes, BLOCK_BYTES);
}
constexpr int64_t SummedRows(int64_t rows, int64_t length) {
    return length <= LANES ? 0 : rows * FoldedLength(rows, length) * FLOAT_BYTES;
}
constexpr int64_t MultipliedRows(int64_t rows, int64_t length) {
    return Larger(FoldedLength(rows, length) * FLOAT_BYTES, BLOCK_BYTES) + rows * BLOCK_BYTES + REPEAT_BYTES;
}
constexpr int64_t ComparedRows(int64_t rows, int64_t length, int64_t elementBytes) {
    const int64_t rowBytes = length * elementBytes;
    if (rowBytes <= BLOCK_BYTES) return 0;
    return rows * (rowBytes < REPEAT_BYTES ? BLOCK_BYTES : REPEAT_BYTES);
}
constexpr int64_t RowsOfBytes(int64_t rows, int64_t length) {
    return 2 * Padded(length, BLOCK_BYTES) + rows * BLOCK_BYTES;
}
constexpr int64_t XorSum(int64_t count, bool reuse) { return Multiples{0, reuse ? 2 : 3}.For(count, 2, false).most; }

constexpr Sizes CumSum(int64_t rows, int64_t length, int64_t elementBytes, bool lastAxis) {
    const bool widened = elementBytes != FLOAT_BYTES;
    if (!lastAxis) return Always(widened ? rows * length * FLOAT_BYTES : 0);
    return ByTheRow(Groups(rows, FRACTAL_SIDE), FRACTAL_SIDE * length * elementBytes * (widened ? 3 : 2));
}

// The layer, deep and group norms keep so many float copies of the rows that they work on, and two statistics.
constexpr int64_t NormCopies(int64_t elementBytes, bool reuse) {
    return Multiples{3, 3, true}.For(elementBytes, reuse);
}
constexpr Sizes Norm(int64_t rows, int64_t width, int64_t elementBytes, bool reuse) {
    const int64_t copies = NormCopies(elementBytes, reuse), statistics = 2 * BlocksOfFloats(rows);
    return {copies * BlocksOfFloats(width) + statistics, copies * BlocksOfFloats(rows * width) + statistics};
}
constexpr Sizes Normalize(int64_t rows, int64_t width, int64_t gammaBytes) {
    const int64_t row = BlocksOfFloats(width);
    return {Larger(BlocksOfFloats(rows), (gammaBytes == FLOAT_BYTES ? 2 : 4) * row), 2 * row * (Padded(rows, 8) + 1)};
}
constexpr Sizes WelfordUpdate(int64_t count, int64_t elementBytes, bool reuse) {
    return ByTheRow(Groups(count, LANES), Multiples{2, 3, true}.For(elementBytes, reuse) * REPEAT_BYTES);
}
constexpr Sizes WelfordFinalize(int64_t count) {
    return {4 * REPEAT_BYTES, 2 * REPEAT_BYTES + FloatArrays(2, count).most};
}

// `given` elements become `rows` of `length`. Bytes go by way of half.
constexpr Sizes Broadcast(int64_t given, int64_t rows, int64_t length, int64_t elementBytes, bool alongRows) {
    const int64_t widened = elementBytes == 1 ? 2 * (Padded(given, 16) + Padded(rows * length, 16)) : 0;
    if (given == 1 || given == rows * length) return Always(widened > 0 ? widened + BLOCK_BYTES : 0);
    if (!alongRows) return Always(widened + BLOCK_BYTES);
    const int64_t movedBytes = Larger(elementBytes, 2), rowBytes = length * movedBytes;
    const int64_t staged = rowBytes % BLOCK_BYTES == 0 ? 0 : Padded(rowBytes, BLOCK_BYTES);
    return {widened + PerBlock(movedBytes) * (BLOCK_BYTES + staged),
            widened + Padded(rows, 8) * BLOCK_BYTES + rows * staged};
}
constexpr Sizes Pad(int64_t count) { return ByTheRow(Groups(count, FRACTAL_SIDE), 2 * FRACTAL_SIDE * BLOCK_BYTES); }

// `type` is a TransposeType: 1 and 2 swap the middle axes, 3 to 6 split or merge heads, and the rest need none.
constexpr Sizes Transpose(int64_t type, int64_t height, int64_t elementBytes) {
    const int64_t fractal = FRACTAL_SIDE * FRACTAL_SIDE * elementBytes;
    if (type == 1 || type == 2) return ByTheRow(Groups(height, FRACTAL_SIDE), fractal);
    return Always(type >= 3 && type <= 6 ? 2 * fractal : 0);
}
constexpr int64_t TransData(int64_t n, int64_t c, int64_t d, int64_t pixels, bool toPlain, bool weights) {
    const int64_t plane = 2 * d * Padded(pixels, 16), image = Padded(c, 16) * plane, all = Padded(n, 16) * image;
    if (!weights) return image + (toPlain ? 2 * REPEAT_BYTES : plane);
    if (toPlain) return n % 16 == 0 && c % 16 == 0 ? all : 2 * all;
    return all + Larger(c * plane, 2 * d * pixels * Padded(n, 16));
}

constexpr Sizes Quant(int64_t count) {
    return {2 * REPEAT_BYTES, Larger(2 * REPEAT_BYTES, Padded(2 * count, BLOCK_BYTES))};
}
constexpr Sizes Dequant(int64_t rows, int64_t length) {
    return ByTheRow(rows, length * FLOAT_BYTES, length * FLOAT_BYTES + REPEAT_BYTES + BLOCK_BYTES);
}
// To bfloat16_t. To half it takes none.
constexpr Sizes AntiQuant(int64_t count, int64_t rows, int64_t scales, bool transposed) {
    if (scales == 1) return {4 * REPEAT_BYTES, count * FLOAT_BYTES};
    return Always(transposed ? 80 * scales * FLOAT_BYTES : 2 * scales * FLOAT_BYTES + rows * REPEAT_BYTES);
}

constexpr int64_t SelectedAtOnce(int64_t count) {
    return Larger(4 * REPEAT_BYTES, 2 * Padded(count, 32) + 2 * REPEAT_BYTES);
}
constexpr Sizes Select(int64_t count, int64_t copiedMaskBytes) {
    const int64_t copy = Padded(copiedMaskBytes, BLOCK_BYTES);
    return {SelectedAtOnce(Smaller(count, 4096)) + copy, SelectedAtOnce(count) + copy};
}

// A pair of score and index takes eight bytes. Long rows are merged between two copies; short ones are sorted together.
constexpr int64_t TopK(int64_t rows, int64_t length, bool small, bool indexed, bool largest) {
    const int64_t indices = indexed ? 0 : 4;
    if (!small) return length * (16 + indices);
    return rows * length * (8 + indices + (largest ? 0 : 4)) + 2 * BLOCK_BYTES;
}

}  // namespace Reported

}  // namespace AscendC::DavsimLowering::DavsimHighLevel
