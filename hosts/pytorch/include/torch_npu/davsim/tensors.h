// torch_npu's ways to make a tensor and to ask for its format, through the operators that davsim's device registers.
#pragma once
#include <ATen/core/dispatch/Dispatcher.h>

#include "device.h"

namespace torch_npu {

// Bindings read these fields, so their names and their order are torch_npu's.
struct NPUStorageDesc {
  c10::SmallVector<int64_t, 5> base_sizes_, base_strides_, storage_sizes_;
  int64_t base_offset_;
  struct {} base_dtype_;
  aclFormat origin_format_, npu_format_;
  caffe2::TypeMeta data_type_;
};

struct NPUStorageImpl : c10::StorageImpl {
  NPUStorageImpl() = delete;
  NPUStorageDesc get_npu_desc() const { return npu_desc_; }
  NPUStorageDesc npu_desc_;
};

struct NPUBridge {
  static NPUStorageImpl* GetNpuStorageImpl(const at::Tensor& tensor) {
    utils::torch_check_npu(tensor);
    return static_cast<NPUStorageImpl*>(tensor.storage().unsafeGetStorageImpl());
  }
  static NPUStorageDesc& GetNpuStorageImplDesc(const at::Tensor& tensor) { return GetNpuStorageImpl(tensor)->npu_desc_; }
};

}  // namespace torch_npu

namespace davsim_npu {

inline c10::IValue call(const char* name, std::vector<c10::IValue> stack) {
  c10::Dispatcher::singleton().findSchemaOrThrow(name, "").callBoxed(&stack);
  return stack.front();
}

}  // namespace davsim_npu

namespace at_npu::native {

inline int64_t get_npu_format(const at::Tensor& tensor) { return davsim_npu::call("npu::get_npu_format", {tensor}).toInt(); }

inline std::vector<int64_t> get_npu_storage_sizes(const at::Tensor& tensor) {
  const auto& sizes = torch_npu::NPUBridge::GetNpuStorageImplDesc(tensor).storage_sizes_;
  return {sizes.begin(), sizes.end()};
}

inline at::Tensor npu_format_cast(const at::Tensor& tensor, int64_t format) {
  return davsim_npu::call("npu::npu_format_cast", {tensor, format}).toTensor();
}

inline at::Tensor empty_with_format(c10::IntArrayRef sizes, const c10::TensorOptions& options, int64_t format, bool = false) {
  const auto type = c10::optTypeMetaToScalarType(options.dtype_opt());
  return davsim_npu::call("npu::empty_with_format",
                          {sizes, type, options.layout_opt(), options.device_opt(), options.pinned_memory_opt(), format})
      .toTensor();
}

inline at::Tensor from_blob(void* data, at::IntArrayRef sizes, at::IntArrayRef strides, int64_t offset,
                            const at::TensorOptions& options = {}, std::optional<c10::Device> target = {}) {
  const c10::Device device = target.value_or(davsim_npu::device(-1));
  at::Tensor tensor = at::empty({0}, options.device(device));
  const c10::Storage& storage = tensor.storage();
  storage.set_data_ptr_noswap(c10::DataPtr(data, device));
  storage.set_nbytes(at::detail::computeStorageNbytes(sizes, strides, tensor.itemsize(), offset));
  storage.unsafeGetStorageImpl()->set_resizable(false);
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(sizes, strides, offset);
  auto& description = torch_npu::NPUBridge::GetNpuStorageImplDesc(tensor);
  description.base_sizes_ = description.storage_sizes_ = sizes;
  description.base_strides_ = strides;
  return tensor;
}
inline at::Tensor from_blob(void* data, at::IntArrayRef sizes, at::IntArrayRef strides, const at::TensorOptions& options = {}) {
  return native::from_blob(data, sizes, strides, 0, options);
}
inline at::Tensor from_blob(void* data, at::IntArrayRef sizes, const at::TensorOptions& options = {}) {
  return native::from_blob(data, sizes, c10::contiguous_strides(sizes), options);
}

struct OpPreparation {
  using Sizes = c10::IntArrayRef;
  using Options = c10::TensorOptions;

  static int64_t get_tensor_npu_format(const at::Tensor& tensor) { return get_npu_format(tensor); }

  static at::Tensor apply_tensor_without_format(Sizes sizes, const Options& options) { return at::empty(sizes, options); }
  static at::Tensor apply_tensor_without_format(const at::Tensor& like, Sizes sizes) { return at::empty(sizes, like.options()); }
  static at::Tensor apply_tensor_without_format(const at::Tensor& like) { return at::empty(like.sizes(), like.options()); }
  static at::Tensor apply_tensor_with_sizes(Sizes sizes, const Options& options) { return at::empty(sizes, options); }

  static at::Tensor apply_tensor_with_format(Sizes sizes, const Options& options, int64_t format, bool = false) {
    return empty_with_format(sizes, options, format);
  }
  static at::Tensor apply_tensor_with_format(const at::Tensor& like, Sizes sizes, int64_t format, bool = false) {
    return empty_with_format(sizes, like.options(), format);
  }
  static at::Tensor apply_tensor_with_format(const at::Tensor& like, int64_t format, bool = false) {
    return empty_with_format(like.sizes(), like.options(), format);
  }

  static at::Tensor apply_tensor(Sizes sizes, const Options& options, const at::Tensor& like) {
    return empty_with_format(sizes, options, get_npu_format(like));
  }
  static at::Tensor apply_tensor(const at::Tensor& like, const Options& options) { return apply_tensor(like.sizes(), options, like); }
  static at::Tensor apply_tensor(const at::Tensor& like, Sizes sizes) { return apply_tensor(sizes, like.options(), like); }
  static at::Tensor apply_tensor(const at::Tensor& like) { return apply_tensor(like, like.sizes()); }

  static at::Tensor unsafe_empty_workspace(uint64_t size, aclrtStream = nullptr) {
    return at::empty({static_cast<int64_t>(size)}, Options(davsim_npu::device(-1)).dtype(at::kByte));
  }
};

}  // namespace at_npu::native
