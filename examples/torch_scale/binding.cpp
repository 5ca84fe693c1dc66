// Works out the tiling, and makes the kernel torch.ops.example.scale.
#include <ATen/ATen.h>
#include <torch/library.h>

#include "aclrtlaunch_scale.h"
#include "tiling/platform/platform_ascendc.h"
#include "torch_npu/csrc/core/npu/NPUStream.h"

namespace {

constexpr uint32_t kTileLength = 2048;

at::Tensor scale(const at::Tensor& input, double factor) {
    TORCH_CHECK(input.scalar_type() == at::kFloat, "scale takes float32");
    const at::Tensor x = input.contiguous();
    at::Tensor y = at::empty_like(x);
    const uint32_t length = x.numel();
    const uint32_t tiles = (length + kTileLength - 1) / kTileLength;
    const uint32_t cores = platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAiv();
    if (length > 0) {
        aclrtStream stream = c10_npu::getCurrentNPUStream().stream();
        ACLRT_LAUNCH_KERNEL(scale)(std::min(tiles, cores), stream, x.data_ptr(), y.data_ptr(), factor, length, kTileLength);
    }
    return y;
}

}  // namespace

TORCH_LIBRARY(example, library) { library.def("scale(Tensor x, float factor) -> Tensor"); }
TORCH_LIBRARY_IMPL(example, PrivateUse1, library) { library.impl("scale", scale); }
