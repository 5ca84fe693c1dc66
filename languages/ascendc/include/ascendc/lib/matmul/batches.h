// Where the matrices of a batch lie. None of it is public.
#pragma once

namespace AscendC::DavsimMatmulParts {

// The sizes that SetALayout and its like give: batch, sequence, heads, groups and head size.
struct Axes {
    LayoutMode layout;
    int64_t b, s, n, g, d;

    // Whether the matrices lie side by side, so that a row of one is followed by a row of the next.
    bool Interleaved() const { return layout == LayoutMode::BSNGD || layout == LayoutMode::SBNGD; }
    int64_t InterleavedPitch() const { return (layout == LayoutMode::SBNGD ? b : 1) * n * g * d; }

    // Where a loop of IterateNBatch starts, in elements. `step` is the distance between two matrices.
    int64_t Offset(int64_t matrix, int64_t step) const {
        if (layout != LayoutMode::BSNGD) return matrix * step;
        return matrix / (n * g) * s * InterleavedPitch() + matrix % (n * g) * step;
    }
};

// An operand with `count` matrices for `products` products is broadcast along the first of G, N and B that it lacks.
inline Broadcast BroadcastOf(const Axes& own, const Axes& other, uint32_t count, uint32_t products) {
    const auto of = [](int64_t period, int64_t repeat) {
        return Broadcast{uint16_t(Least(period, UINT16_MAX)), uint16_t(Least(repeat, UINT16_MAX))};
    };
    if (own.layout != LayoutMode::NORMAL && other.g > 0 && other.n > 0) {
        if (own.g == 1 && other.g > 1) return of(1, other.g);
        if (own.n == 1 && other.n > 1) return of(other.g, other.g * other.n);
        if (own.b == 1 && other.b > 1) return of(other.g * other.n, other.g * other.n * other.b);
    }
    return of(1, products / count);
}

}  // namespace AscendC::DavsimMatmulParts
