// What a device of torch's can have only in C++: allocators, storages, streams, events and the operators that make
// views. All state but the current stream is in Python, and native.py is the other end.
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/EmptyTensor.h>
#include <ATen/core/Tensor.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/is_set_to_native.h>
#include <ATen/ops/unfold_native.h>
#include <ATen/ops/view_as_complex_native.h>
#include <ATen/ops/view_as_real_native.h>
#include <ATen/ops/view_native.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <c10/util/strides.h>
#include <torch/library.h>

#include <deque>
#include <mutex>

extern "C" int64_t davsim_serve(const char* name, const char* site, int64_t count, const int64_t* words);

namespace {

constexpr auto kNpu = c10::DeviceType::PrivateUse1;
const c10::Device kDevice(kNpu, 0);
constexpr int kFormatNd = 2, kAllEventFlags = 11, kOutOfMemory = 207001;

template <class... Words>
int64_t call(const char* name, Words... words) {
  const int64_t all[] = {(int64_t)words..., 0};
  return davsim_serve(name, "", sizeof...(words), all);
}

template <class... Words>
void require(const char* name, Words... words) {
  const int64_t code = call(name, words...);
  if (code == 0) return;
  const char* cause = reinterpret_cast<const char*>(call("aclGetRecentErrMsg"));
  TORCH_CHECK_WITH(OutOfMemoryError, code != kOutOfMemory, "NPU out of memory: ", cause);
  TORCH_CHECK(false, cause, " (error code ", code, ")");
}

// Memory

// A tensor can die at any moment, even in the middle of a launch, so Python asks for these when it is ready.
struct Freed {
  std::mutex lock;
  std::deque<void*> addresses;
};
Freed& freed = *new Freed;

void release(void* address) {
  std::lock_guard guard(freed.lock);
  if (address) freed.addresses.push_back(address);
}

void* allocated(size_t size, bool on_device) {
  void* address = nullptr;
  if (size) require("torch_allocate", &address, size, on_device);
  return address;
}

struct DeviceAllocator final : c10::Allocator {
  c10::DataPtr allocate(size_t size) override {
    void* address = allocated(size, true);
    return {address, address, release, kDevice};
  }
  c10::DeleterFnPtr raw_deleter() const override { return release; }
  void copy_data(void* to, const void* from, size_t size) const override { require("torch_move", to, from, size); }
};
DeviceAllocator& device_allocator = *new DeviceAllocator;

struct PinnedAllocator final : c10::Allocator {
  c10::DataPtr allocate(size_t size) override {
    void* address = allocated(size, false);
    return {address, address, release, c10::Device(c10::kCPU)};
  }
  c10::DeleterFnPtr raw_deleter() const override { return release; }
  void copy_data(void* to, const void* from, size_t size) const override { default_copy_data(to, from, size); }
};
PinnedAllocator& pinned_allocator = *new PinnedAllocator;

// Bindings cast a storage to their own copy of torch_npu's class, so the order and the types of these members matter.
struct Storage final : c10::StorageImpl {
  using c10::StorageImpl::StorageImpl;
  struct {
    c10::SmallVector<int64_t, 5> sizes, strides, stored_sizes;
    int64_t offset = 0;
    struct {} unused;
    int first_format = kFormatNd, format = kFormatNd;
    caffe2::TypeMeta type = caffe2::TypeMeta::Make<uint8_t>();
  } layout;
};

c10::intrusive_ptr<c10::StorageImpl> make_storage(c10::StorageImpl::use_byte_size_t tag, c10::SymInt size,
                                                  c10::DataPtr data, c10::Allocator* allocator, bool resizable) {
  if (!data) data = allocator->allocate(size.expect_int());
  return c10::make_intrusive<Storage>(tag, std::move(size), std::move(data), allocator, resizable);
}

void resize_storage(const c10::Storage& storage, size_t size) {
  TORCH_CHECK(storage.resizable(), "Trying to resize storage that is not resizable");
  c10::DataPtr data = device_allocator.allocate(size);
  if (size && storage.nbytes()) device_allocator.copy_data(data.get(), storage.data(), std::min(size, storage.nbytes()));
  storage.set_data_ptr_noswap(std::move(data));
  storage.set_nbytes(size);
}

// Streams and events. A stream's id is its handle in acl.

thread_local int64_t current_stream = 0;

c10::Stream stream_of(int64_t handle) { return c10::Stream(c10::Stream::UNSAFE, kDevice, handle); }

struct Guard final : c10::impl::DeviceGuardImplInterface {
  c10::DeviceType type() const override { return kNpu; }
  c10::DeviceIndex deviceCount() const noexcept override { return 1; }
  c10::Device getDevice() const override { return kDevice; }
  c10::Device exchangeDevice(c10::Device) const override { return kDevice; }
  void setDevice(c10::Device) const override {}
  void uncheckedSetDevice(c10::Device) const noexcept override {}
  void synchronizeDevice(c10::DeviceIndex) const override { require("torch_synchronize"); }

  c10::Stream getStream(c10::Device) const override { return stream_of(current_stream); }
  c10::Stream getDefaultStream(c10::Device) const override { return stream_of(0); }
  c10::Stream getStreamFromGlobalPool(c10::Device device, bool) const override { return getNewStream(device, 0); }
  c10::Stream getNewStream(c10::Device, int) const override {
    int64_t handle = 0;
    require("Stream", &handle);
    return stream_of(handle);
  }
  c10::Stream exchangeStream(c10::Stream stream) const override {
    return stream_of(std::exchange(current_stream, stream.id()));
  }
  void synchronizeStream(const c10::Stream& stream) const override { require("aclrtSynchronizeStream", stream.id()); }
  bool queryStream(const c10::Stream& stream) const override {
    int32_t is_busy = 0;
    require("aclrtStreamQuery", stream.id(), &is_busy);
    return !is_busy;
  }
  void recordDataPtrOnStream(const c10::DataPtr& data, const c10::Stream&) const override {
    require("torch_record_stream", data.get());
  }

  void record(void** event, const c10::Stream& stream, c10::DeviceIndex, c10::EventFlag) const override {
    if (!*event) require("aclrtCreateEventExWithFlag", event, kAllEventFlags);
    require("aclrtRecordEvent", *event, stream.id());
  }
  void block(void* event, const c10::Stream& stream) const override {
    if (event) require("aclrtStreamWaitEvent", stream.id(), event);
  }
  void synchronizeEvent(void* event) const override {
    if (event) require("aclrtSynchronizeEvent", event);
  }
  bool queryEvent(void* event) const override {
    int32_t is_complete = 1;
    if (event) require("aclrtQueryEventStatus", event, &is_complete);
    return is_complete;
  }
  double elapsedTime(void* start, void* end, c10::DeviceIndex) const override {
    float milliseconds = 0;
    require("aclrtEventElapsedTime", &milliseconds, start, end);
    return milliseconds;
  }
};
C10_REGISTER_GUARD_IMPL(PrivateUse1, Guard);

struct Hooks final : at::PrivateUse1HooksInterface {
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
  c10::DeviceIndex deviceCount() const override { return 1; }
  c10::DeviceIndex getCurrentDevice() const override { return 0; }
  void setCurrentDevice(c10::DeviceIndex) const override {}
  c10::DeviceIndex exchangeDevice(c10::DeviceIndex) const override { return 0; }
  c10::DeviceIndex maybeExchangeDevice(c10::DeviceIndex) const override { return 0; }
  c10::Device getDeviceFromPtr(void*) const override { return kDevice; }
  c10::Allocator* getPinnedMemoryAllocator() const override { return &pinned_allocator; }
  bool isPinnedPtr(const void* address) const override { return call("torch_is_pinned", address) == 1; }
  at::Generator getNewGenerator(c10::DeviceIndex) const override { return at::detail::createCPUGenerator(); }
  void resizePrivateUse1Bytes(const c10::Storage& storage, size_t size) const override { resize_storage(storage, size); }
};

const bool registered = [] {
  c10::SetAllocator(kNpu, &device_allocator);
  c10::SetStorageImplCreate(kNpu, make_storage);
  at::RegisterPrivateUse1HooksInterface(new Hooks);
  return true;
}();

// Operators that touch no values

template <class T>
using Maybe = std::optional<T>;

at::Tensor empty_strided(c10::IntArrayRef sizes, c10::IntArrayRef strides, Maybe<at::ScalarType> dtype,
                         Maybe<at::Layout>, Maybe<at::Device>, Maybe<bool> pinned) {
  TORCH_CHECK(!pinned.value_or(false), "Only dense CPU tensors can be pinned");
  at::detail::check_size_nonnegative(sizes);
  const auto type = c10::scalarTypeToTypeMeta(c10::dtype_or_default(dtype));
  const int64_t size = at::detail::computeStorageNbytes(sizes, strides, type.itemsize());
  auto storage = make_storage({}, size, {}, &device_allocator, true);
  auto& layout = static_cast<Storage*>(storage.get())->layout;
  layout.sizes = layout.stored_sizes = sizes, layout.strides = strides, layout.type = type;
  const c10::DispatchKeySet keys(c10::DispatchKey::PrivateUse1);
  at::Tensor tensor = at::detail::make_tensor<c10::TensorImpl>(c10::Storage(std::move(storage)), keys, type);
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(sizes, strides);
  return tensor;
}

at::Tensor empty(c10::IntArrayRef sizes, Maybe<at::ScalarType> dtype, Maybe<at::Layout> layout, Maybe<at::Device> device,
                 Maybe<bool> pinned, Maybe<at::MemoryFormat> format) {
  at::Tensor tensor = empty_strided(sizes, c10::contiguous_strides(sizes), dtype, layout, device, pinned);
  if (format) tensor.unsafeGetTensorImpl()->empty_tensor_restride(*format);
  return tensor;
}

at::Tensor& set_view(at::Tensor& tensor, c10::Storage storage, int64_t offset, c10::IntArrayRef sizes,
                     c10::IntArrayRef given_strides) {
  TORCH_CHECK(storage.device_type() == kNpu, "Attempted to set the storage of an npu tensor to one on ", storage.device());
  const c10::DimVector strides = given_strides.empty() ? c10::contiguous_strides(sizes) : c10::DimVector(given_strides);
  const size_t size = at::detail::computeStorageNbytes(sizes, strides, tensor.itemsize(), offset);
  if (size > storage.nbytes()) resize_storage(storage, size);
  tensor.unsafeGetTensorImpl()->set_storage_keep_dtype(std::move(storage));
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(sizes, strides, offset);
  return tensor;
}

at::Tensor& set_storage(at::Tensor& tensor, c10::Storage storage) {
  const int64_t count = storage.nbytes() / tensor.itemsize();
  return set_view(tensor, std::move(storage), 0, {count}, {});
}

at::Tensor& set_tensor(at::Tensor& tensor, const at::Tensor& source) {
  if (tensor.is_same(source)) return tensor;
  return set_view(tensor, source.storage(), source.storage_offset(), source.sizes(), source.strides());
}

at::Tensor& set_nothing(at::Tensor& tensor) { return set_storage(tensor, make_storage({}, 0, {}, &device_allocator, true)); }

const at::Tensor& resize(const at::Tensor& tensor, c10::IntArrayRef sizes, Maybe<at::MemoryFormat> format) {
  at::detail::check_size_nonnegative(sizes);
  at::Tensor same = tensor;
  if (tensor.sizes() != sizes) set_view(same, tensor.storage(), tensor.storage_offset(), sizes, {});
  if (format) tensor.unsafeGetTensorImpl()->empty_tensor_restride(*format);
  return tensor;
}

void record_stream(at::Tensor& tensor, at::Stream) { require("torch_record_stream", tensor.storage().data()); }

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  library.impl("empty.memory_format", empty);
  library.impl("empty_strided", empty_strided);
  library.impl("resize_", resize);
  library.impl("set_", set_nothing);
  library.impl("set_.source_Storage", set_storage);
  library.impl("set_.source_Storage_storage_offset", set_view);
  library.impl("set_.source_Tensor", set_tensor);
  library.impl("is_set_to", at::native::is_set_to);
  library.impl("as_strided", at::native::as_strided_tensorimpl);
  library.impl("view", at::native::view);
  library.impl("view_as_real", at::native::view_as_real);
  library.impl("view_as_complex", at::native::view_as_complex);
  library.impl("_reshape_alias", at::native::_reshape_alias);
  library.impl("unfold", at::native::unfold);
  library.impl("record_stream", record_stream);
}

}  // namespace

extern "C" {

void* davsim_torch_next_freed() {
  std::lock_guard guard(freed.lock);
  if (freed.addresses.empty()) return nullptr;
  void* address = freed.addresses.front();
  freed.addresses.pop_front();
  return address;
}

int64_t davsim_torch_current_stream() { return current_stream; }

// It is -1 after the last axis.
int64_t davsim_torch_first_size(c10::StorageImpl* storage, int64_t axis) {
  const auto& sizes = static_cast<Storage*>(storage)->layout.sizes;
  return axis < std::ssize(sizes) ? sizes[axis] : -1;
}

// For a storage that `empty_strided` made, in the shape in which it is stored.
void davsim_torch_set_format(c10::StorageImpl* storage, int format, int64_t rank, const int64_t* sizes) {
  auto& layout = static_cast<Storage*>(storage)->layout;
  layout.format = format;
  layout.sizes = c10::IntArrayRef(sizes, rank);
  layout.strides = c10::contiguous_strides(layout.sizes);
}

}
