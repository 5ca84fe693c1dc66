// Where the matrices of a batch lie. None of it is public.
#pragma once

namespace AscendC::DavsimMatmulParts {

// The sizes that SetALayout and its like give: batch, sequence, heads, groups and head size.
struct Axes {
    int64_t b, s, n, g, d;
};

struct Batches {
    // `size` and `pitch` are those of a matrix that stands alone. `stride` is the user's own, or zero.
    Batches(LayoutMode layout, const Axes& axes, int64_t size, int64_t pitch, int64_t stride)
        : step(size), pitch(pitch) {
        if (layout == LayoutMode::BSNGD)
            step = axes.d, this->pitch = axes.n * axes.g * axes.d, run = axes.n * axes.g, jump = axes.s * this->pitch;
        if (layout == LayoutMode::SBNGD) step = axes.d, this->pitch = axes.b * axes.n * axes.g * axes.d;
        if (stride != 0 && layout != LayoutMode::BSNGD && layout != LayoutMode::SBNGD) step = stride;
    }

    // Of a matrix, in elements.
    int64_t Offset(int64_t index) const { return run == 0 ? index * step : index / run * jump + index % run * step; }

    int64_t step, pitch;
    int64_t run = 0, jump = 0;  // Every `run` matrices, the next starts `jump` on.
};

}  // namespace AscendC::DavsimMatmulParts
