// Uses each part of our headers for torch_npu.
#include <ATen/ATen.h>
#include <torch/library.h>

#include "torch_npu/csrc/aten/common/from_blob.h"
#include "torch_npu/csrc/core/npu/NPUEvent.h"
#include "torch_npu/csrc/core/npu/NPUFormat.h"
#include "torch_npu/csrc/core/npu/NPUGuard.h"
#include "torch_npu/csrc/framework/OpCommand.h"

using namespace at_npu::native;

extern "C" uint32_t aclrtlaunch_guarded(uint32_t blocks, aclrtStream stream, void* out);

namespace {

at::Tensor on_second_stream(const at::Tensor& like) {
    const c10_npu::OptionalNPUGuard device(like.device());
    const at::Tensor out = OpPreparation::apply_tensor_without_format(like);
    c10_npu::NPUEvent done;
    {
        const c10_npu::NPUStreamGuard guard(c10_npu::getNPUStreamFromPool());
        aclrtStream stream = c10_npu::getCurrentNPUStream().stream(false);
        TORCH_CHECK(stream != c10_npu::getDefaultNPUStream().stream());
        OpCommand().Name("guarded").SetCustomHandler([&] { return aclrtlaunch_guarded(1, stream, out.data_ptr()); }).Run();
        done.record();
    }
    done.block(c10_npu::getCurrentNPUStream());
    return out;
}

std::vector<int64_t> tiled_sizes(const at::Tensor& like) {
    const at::Tensor tiled = empty_with_format(like.sizes(), like.options(), ACL_FORMAT_FRACTAL_NZ);
    TORCH_CHECK(get_npu_format(tiled) == ACL_FORMAT_FRACTAL_NZ);
    TORCH_CHECK(get_npu_format(npu_format_cast(like, ACL_FORMAT_FRACTAL_NZ)) == ACL_FORMAT_FRACTAL_NZ);
    return get_npu_storage_sizes(tiled);
}

at::Tensor alias(const at::Tensor& x) { return at_npu::native::from_blob(x.data_ptr(), x.sizes(), x.strides(), x.options()); }

void built_in(const at::Tensor& x) { OpCommand().Name("Abs").Input(x).Output(x).Run(); }

}  // namespace

TORCH_LIBRARY(parts, library) {
    library.def("on_second_stream", on_second_stream);
    library.def("tiled_sizes", tiled_sizes);
    library.def("alias", alias);
    library.def("built_in", built_in);
}
