// Chooses a Matmul's tiling: first the cores' shares, then base blocks, then what L1 holds. None of it is public.
#pragma once

#include "../../../ascendc/kernel_tiling/structs.h"
#include "types.h"

namespace matmul_tiling::tiler {

constexpr int64_t FRACTAL = 16, SUM_BYTES = 4, LARGEST_BASE = 256, BIAS_TABLE_BYTES = 1024;

constexpr int64_t Units(int64_t amount, int64_t unit) { return (amount + unit - 1) / unit; }
constexpr int64_t RoundUp(int64_t amount, int64_t unit) { return Units(amount, unit) * unit; }
constexpr int64_t Least(int64_t a, int64_t b) { return a < b ? a : b; }
constexpr int64_t Most(int64_t a, int64_t b) { return a < b ? b : a; }

struct Operand {
    TPosition position = TPosition::GM;
    CubeFormat format = CubeFormat::ND;
    DataType type = DataType::DT_FLOAT16;
    bool transposed = false;

    int64_t Bits() const { return ge::DavsimBits(static_cast<ge::DataType>(type)); }
    int64_t Bytes(int64_t elements) const { return elements * Bits() / 8; }
    // The elements in 32 bytes, or in a fractal's side if that is more.
    int64_t Granule() const { return Most(256 / Bits(), FRACTAL); }
    bool InUb() const { return position >= TPosition::VECIN && position <= TPosition::VECCALC; }
};

// What the user asks of M, N or K. A figure that is not positive is left to us.
struct Axis {
    int64_t original = -1, shape = -1;
    int64_t single = -1, mostSingle = -1, leastSingle = -1, alignment = -1;
    int64_t base = -1;

    int64_t Size() const { return shape > 0 ? shape : original > 0 ? original : single; }
};

struct Problem {
    Operand a, b, c, bias;
    Axis m, n, k;
    int64_t originalKb = -1, cores = 1;
    int64_t l1Bytes, l0aBytes, l0bBytes, l0cBytes, ubBytes, biasTableBytes = BIAS_TABLE_BYTES;
    bool hasBias = false, splitsK = false, scalesColumns = false;
    MatrixTraverse traverse = MatrixTraverse::NOSET;
    ScheduleType schedule = ScheduleType::INNER_PRODUCT;
};

class Search {
public:
    // Fields of `tiling` that are about batches are left as they are.
    Search(const Problem& problem, AscendC::tiling::TCubeTiling& tiling) : p_(problem), t_(tiling) {}

    // Returns why there is no tiling, or null.
    const char* Run() {
        if (p_.m.Size() <= 0 || p_.n.Size() <= 0 || p_.k.Size() <= 0) return "M, N and K must be positive";
        if (!Multiplies(p_.a.type) || !Multiplies(p_.b.type))
            return "A and B must be DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT8 or DT_INT4";
        if (p_.c.Bits() == 0 || (p_.hasBias && p_.bias.Bits() == 0)) return "C or the bias has no element type";
        t_.M = Original(p_.m), t_.N = Original(p_.n), t_.Ka = Original(p_.k);
        t_.Kb = p_.originalKb > 0 ? p_.originalKb : t_.Ka;
        t_.isBias = p_.hasBias, t_.iterateOrder = p_.traverse == MatrixTraverse::FIRSTN;
        t_.batchM = t_.batchN = t_.singleBatchM = t_.singleBatchN = 1;
        if (!ShareOut()) return "no split over the cores meets SetDim, SetSingleRange and SetAlignSplit";
        if (!ChooseBase()) return "no base block fits SetFixSplit and the buffers";
        FillL1();
        return nullptr;
    }

private:
    static bool Multiplies(DataType type) {
        using T = DataType;
        return type == T::DT_FLOAT16 || type == T::DT_BF16 || type == T::DT_FLOAT || type == T::DT_INT8 ||
               type == T::DT_INT4;
    }
    static int64_t Original(const Axis& axis) { return axis.original > 0 ? axis.original : axis.Size(); }

    // An operand that is transposed on its way to L0 goes in squares of 32 bytes.
    int64_t UnitM() const { return p_.a.transposed ? p_.a.Granule() : FRACTAL; }
    int64_t UnitN() const { return Most(p_.b.transposed ? FRACTAL : p_.b.Granule(), p_.c.Granule()); }
    int64_t UnitK() const { return Most(p_.a.Granule(), p_.b.Granule()); }
    bool ThreeByThree() const { return p_.schedule == ScheduleType::N_BUFFER_33; }

    // A core's share of an axis that is cut in `parts`, or zero if that is not allowed.
    static int64_t Share(const Axis& axis, int64_t parts, int64_t unit) {
        if (axis.single > 0) return parts == 1 ? axis.single : 0;
        unit = axis.alignment > 0 ? axis.alignment : Most(axis.base, unit);
        const int64_t share = Least(RoundUp(Most(Units(axis.Size(), parts), axis.leastSingle), unit), axis.Size());
        return Units(axis.Size(), share) == parts && (axis.mostSingle <= 0 || share <= axis.mostSingle) ? share : 0;
    }

    // Rough cycles of one core. Even shares are favoured, since many kernels handle no others.
    double Cost(int64_t m, int64_t n, int64_t k) const {
        const double products = 1. * RoundUp(m, FRACTAL) * RoundUp(n, FRACTAL) * p_.a.Bytes(k) / 8192;
        const int64_t rows = Units(m, p_.m.base > 0 ? p_.m.base : 128);
        const int64_t columns = Units(n, p_.n.base > 0 ? p_.n.base : 256);
        const double loads = (1. * m * columns * p_.a.Bytes(k) + 1. * n * rows * p_.b.Bytes(k)) / 64;
        // A share that is one fixed base block across wins a tie, since that operand's panel then never changes.
        // The vendor's introductory Matmul example describes such a split as the result of the vendor's tiler.
        const bool oneLine = m == p_.m.base || n == p_.n.base;
        const bool ragged = p_.m.Size() % m || p_.n.Size() % n || p_.k.Size() % k;
        return (products + loads + p_.c.Bytes(m * n) / 64.) * (ragged ? 1.25 : 1) - (oneLine ? 1 : 0);
    }

    // A small operand that the kernel itself puts in L1 is not cut, since a part of it in NZ is not contiguous.
    bool StaysWhole(const Operand& operand, const Axis& axis) const {
        return operand.position == TPosition::TSCM && axis.mostSingle <= 0 &&
               operand.Bytes(axis.Size() * p_.k.Size()) <= p_.l1Bytes / 4;
    }

    bool ShareOut() {
        const bool fixed = p_.m.single > 0 || p_.n.single > 0 || p_.k.single > 0;
        double best = 0;
        for (int64_t rows = p_.cores; rows > 0; rows--)  // In a tie, cut M: its parts are contiguous.
            for (int64_t columns = 1; rows * columns <= p_.cores; columns++)
                for (int64_t layers = 1; layers <= (p_.splitsK ? p_.cores / (rows * columns) : 1); layers++) {
                    const int64_t m = Share(p_.m, rows, UnitM()), n = Share(p_.n, columns, UnitN());
                    const int64_t k = Share(p_.k, layers, UnitK());
                    if (m == 0 || n == 0 || k == 0) continue;
                    if ((rows > 1 && StaysWhole(p_.a, p_.m)) || (columns > 1 && StaysWhole(p_.b, p_.n))) continue;
                    const int64_t shares =
                        Units(p_.m.Size(), m) * Units(p_.n.Size(), n) * (p_.splitsK ? Units(p_.k.Size(), k) : 1);
                    // Only shares of the user's own choice may outnumber the cores: that kernel takes them in turn.
                    if (shares > p_.cores && !(fixed && rows * columns * layers == 1)) continue;
                    const double cost = Cost(m, n, k) * Units(shares, p_.cores);
                    if (best != 0 && cost >= best) continue;
                    best = cost, t_.usedCoreNum = Least(shares, p_.cores);
                    t_.singleCoreM = m, t_.singleCoreN = n, t_.singleCoreK = k;
                }
        return best != 0;
    }

    int64_t L1ForOperands(int64_t baseN) const {
        return p_.l1Bytes - (p_.hasBias ? p_.bias.Bytes(baseN) : 0) - (p_.scalesColumns ? 8 * baseN : 0);
    }

    // The largest baseK with which L0 and L1 hold so many copies of both blocks.
    int64_t DepthFor(int64_t m, int64_t n, int64_t copies) const {
        const int64_t a = copies * p_.a.Bytes(RoundUp(m, UnitM())), b = copies * p_.b.Bytes(RoundUp(n, UnitN()));
        const int64_t most = Least(Least(p_.l0aBytes / a, p_.l0bBytes / b), L1ForOperands(n) / (a + b));
        int64_t depth = UnitK();
        while (2 * depth <= most) depth *= 2;
        const int64_t whole = RoundUp(t_.singleCoreK, UnitK());
        return most < depth ? 0 : whole <= most ? whole : depth;
    }

    bool Fits(int64_t m, int64_t n) const {
        return m * n * SUM_BYTES <= p_.l0cBytes && (!p_.hasBias || n * SUM_BYTES <= p_.biasTableBytes) &&
               DepthFor(m, n, 1) > 0;
    }

    // Powers of two, or the whole share. The blocks that load least win, and among those the ones that pad least.
    bool ChooseBase() {
        const int64_t wholeM = RoundUp(t_.singleCoreM, UnitM()), wholeN = RoundUp(t_.singleCoreN, UnitN());
        if (p_.m.base > wholeM || p_.n.base > wholeN) return false;
        double best = 0;
        for (int64_t mostM = UnitM(); mostM <= LARGEST_BASE; mostM *= 2)
            for (int64_t mostN = UnitN(); mostN <= LARGEST_BASE; mostN *= 2) {
                const int64_t m = p_.m.base > 0 ? p_.m.base : Least(mostM, wholeM);
                const int64_t n = p_.n.base > 0 ? p_.n.base : Least(mostN, wholeN);
                const int64_t rows = Units(wholeM, m), columns = Units(wholeN, n);
                double cost = 1. * columns * wholeM + 1. * rows * wholeN + 1e-6 * rows * m * columns * n;
                // Matmul itself needs no UB on A2 and A3, so a block too large for that is only the last resort.
                if (p_.c.InUb() && p_.c.Bytes(m * n) > p_.ubBytes) cost += 1e12 * m * n;
                if (Fits(m, n) && (best == 0 || cost < best)) best = cost, t_.baseM = m, t_.baseN = n;
            }
        if (best == 0) return false;
        const int64_t copies = DepthFor(t_.baseM, t_.baseN, 2) > 0 ? 2 : 1;
        t_.baseK = DepthFor(t_.baseM, t_.baseN, copies);
        if (p_.k.base > 0 && p_.k.base % UnitK() == 0) t_.baseK = Least(p_.k.base, t_.baseK);
        t_.dbL0A = t_.dbL0B = copies, t_.dbL0C = 2 * t_.baseM * t_.baseN * SUM_BYTES <= p_.l0cBytes ? 2 : 1;
        return true;
    }

    // An operand's part of L1, in base blocks.
    struct Panels {
        int64_t blockBytes, step, stepK, count;
        int64_t Bytes() const { return blockBytes * step * stepK * count; }
    };

    // Both operands start as two short panels. One that is used again then gets all of K, if that fits.
    void FillL1() {
        constexpr int64_t STREAMED_STEPS = 4;
        const int64_t rows = Units(t_.singleCoreM, t_.baseM), columns = Units(t_.singleCoreN, t_.baseN);
        const int64_t steps = Units(t_.singleCoreK, t_.baseK), room = L1ForOperands(t_.baseN);
        Panels a{p_.a.Bytes(RoundUp(t_.baseM, UnitM()) * t_.baseK), 1, 1, 1};
        Panels b{p_.b.Bytes(RoundUp(t_.baseN, UnitN()) * t_.baseK), 1, 1, 1};
        const int64_t pairs = room / (a.blockBytes + b.blockBytes);
        a.count = b.count = Least(pairs, 2);
        a.stepK = b.stepK = Least(Least(pairs / a.count, ThreeByThree() ? 3 : STREAMED_STEPS), steps);
        const auto keep = [&](Panels& held, const Panels& other, int64_t step, int64_t count) {
            const Panels wanted{held.blockBytes, step, steps, count};
            if (wanted.Bytes() + other.Bytes() <= room) held = wanted;
        };
        // The operand of the slower axis is used for a whole line of blocks, and the other only if all of it stays.
        const bool rowMajor = t_.iterateOrder == 1;
        Panels &slow = rowMajor ? a : b, &fast = rowMajor ? b : a;
        const int64_t slowBlocks = rowMajor ? rows : columns, fastBlocks = rowMajor ? columns : rows;
        if (fastBlocks > 1) keep(slow, fast, 1, 1);
        if (slowBlocks > 1) keep(fast, slow, fastBlocks, 1);
        if (fastBlocks > 1 && slowBlocks > 1) keep(slow, fast, 1, 2);
        t_.stepM = a.step, t_.stepKa = a.stepK, t_.depthA1 = a.step * a.stepK * a.count;
        t_.stepN = b.step, t_.stepKb = b.stepK, t_.depthB1 = b.step * b.stepK * b.count;
        t_.shareL1Size = a.Bytes() + b.Bytes() + p_.l1Bytes - room;
        t_.shareL0CSize = t_.baseM * t_.baseN * SUM_BYTES * t_.dbL0C;
    }

    const Problem& p_;
    AscendC::tiling::TCubeTiling& t_;
};

}  // namespace matmul_tiling::tiler
