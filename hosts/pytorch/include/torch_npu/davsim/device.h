// torch_npu's device, streams, events and guards, on c10's own interface to the `npu` device.
#pragma once
#include <ATen/ATen.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>

#include "acl/acl.h"

#define TORCH_NPU_API
#define C10_NPU_API
#define NPU_CHECK_ERROR(call, ...)                                                \
  do {                                                                            \
    const aclError davsim_code = (call);                                          \
    TORCH_CHECK(davsim_code == ACL_SUCCESS, #call " failed with ", davsim_code);  \
  } while (false)
#define PTA_ERROR(code) ""
#define OPS_ERROR(code) ""

namespace davsim_npu {

inline const c10::impl::DeviceGuardImplInterface& backend() { return *c10::impl::getDeviceGuardImpl(c10::kPrivateUse1); }

// An index of -1 is the current device.
inline c10::Device device(c10::DeviceIndex index) {
  return index < 0 ? backend().getDevice() : c10::Device(c10::kPrivateUse1, index);
}

}  // namespace davsim_npu

namespace c10_npu {

inline c10::DeviceIndex device_count() noexcept { return davsim_npu::backend().deviceCount(); }
inline c10::DeviceIndex current_device() { return davsim_npu::backend().getDevice().index(); }
inline void set_device(c10::DeviceIndex index) { davsim_npu::backend().setDevice(davsim_npu::device(index)); }
inline aclError GetDevice(int32_t* index) { return *index = current_device(), ACL_SUCCESS; }
inline aclError SetDevice(c10::DeviceIndex index) { return set_device(index), ACL_SUCCESS; }
inline void device_synchronize() { NPU_CHECK_ERROR(aclrtSynchronizeDevice()); }
inline bool npuSynchronizeDevice(bool = true) { return device_synchronize(), true; }

class NPUStream {
 public:
  enum Unchecked { UNCHECKED };
  explicit NPUStream(c10::Stream stream) : stream_(stream) { TORCH_CHECK(stream.device().is_privateuseone()); }
  explicit NPUStream(Unchecked, c10::Stream stream) : stream_(stream) {}

  // The argument says whether to wait for torch_npu's queue of tasks. There is none here.
  aclrtStream stream(bool = true) const { return reinterpret_cast<aclrtStream>(id()); }
  operator aclrtStream() const { return stream(); }
  c10::Stream unwrap() const { return stream_; }
  operator c10::Stream() const { return stream_; }
  bool operator==(const NPUStream& other) const { return stream_ == other.stream_; }
  bool operator!=(const NPUStream& other) const { return stream_ != other.stream_; }

  c10::StreamId id() const { return stream_.id(); }
  c10::Device device() const { return stream_.device(); }
  c10::DeviceType device_type() const { return stream_.device_type(); }
  c10::DeviceIndex device_index() const { return stream_.device_index(); }
  bool query() const { return stream_.query(); }
  void synchronize() const { stream_.synchronize(); }
  c10::StreamData3 pack3() const { return stream_.pack3(); }
  static NPUStream unpack3(c10::StreamId id, c10::DeviceIndex index, c10::DeviceType type) {
    return NPUStream(c10::Stream::unpack3(id, index, type));
  }

 private:
  c10::Stream stream_;
};

inline NPUStream getCurrentNPUStream(c10::DeviceIndex index = -1) {
  return NPUStream(davsim_npu::backend().getStream(davsim_npu::device(index)));
}
inline aclrtStream getCurrentNPUStreamNoWait(c10::DeviceIndex index = -1) { return getCurrentNPUStream(index); }
inline void setCurrentNPUStream(NPUStream stream) { davsim_npu::backend().exchangeStream(stream); }
inline NPUStream getStreamFromExternal(aclrtStream stream, c10::DeviceIndex index) {
  return NPUStream(c10::Stream(c10::Stream::UNSAFE, davsim_npu::device(index), reinterpret_cast<c10::StreamId>(stream)));
}
inline NPUStream getDefaultNPUStream(c10::DeviceIndex index = -1) { return getStreamFromExternal(nullptr, index); }
inline NPUStream getNPUStreamFromPool(c10::DeviceIndex index = -1) {
  return NPUStream(davsim_npu::backend().getNewStream(davsim_npu::device(index), 0));
}
inline NPUStream getStreamFromPool(bool, c10::DeviceIndex index = -1) { return getNPUStreamFromPool(index); }

class NPUEvent {
 public:
  NPUEvent(unsigned flags = 0)
      : event_(c10::kPrivateUse1, flags & ACL_EVENT_TIME_LINE ? c10::EventFlag::BACKEND_DEFAULT : c10::EventFlag::PYTORCH_DEFAULT) {}

  bool isCreated() const { return event_.was_marked_for_recording(); }
  void record(const NPUStream& stream = getCurrentNPUStream()) { event_.record(stream); }
  void recordOnce(const NPUStream& stream) { event_.recordOnce(stream); }
  void block(const NPUStream& stream) { event_.block(stream); }
  bool query() const { return event_.query(); }
  void synchronize() const { event_.synchronize(); }
  float elapsed_time(const NPUEvent& later) const { return event_.elapsedTime(later.event_); }

 private:
  c10::Event event_;
};

struct NPUGuard : c10::DeviceGuard {
  using DeviceGuard::DeviceGuard;
  explicit NPUGuard(c10::DeviceIndex index) : DeviceGuard(davsim_npu::device(index)) {}
  void set_device(c10::Device device) { reset_device(device); }
};

struct OptionalNPUGuard : c10::OptionalDeviceGuard {
  OptionalNPUGuard() = default;
  explicit OptionalNPUGuard(std::optional<c10::Device> device) : OptionalDeviceGuard(device) {}
  explicit OptionalNPUGuard(std::optional<c10::DeviceIndex> index) { if (index) set_index(*index); }
  void set_device(c10::Device device) { reset_device(device); }
  void set_index(c10::DeviceIndex index) { reset_device(davsim_npu::device(index)); }
};

struct NPUStreamGuard : c10::StreamGuard {
  using StreamGuard::StreamGuard;
  NPUStream original_stream() const { return NPUStream(StreamGuard::original_stream()); }
  NPUStream current_stream() const { return NPUStream(StreamGuard::current_stream()); }
};

using OptionalNPUStreamGuard = c10::OptionalStreamGuard;

}  // namespace c10_npu

namespace torch_npu::utils {

inline c10::DeviceType get_npu_device_type() { return c10::kPrivateUse1; }
inline bool is_npu(const at::Device& device) { return device.is_privateuseone(); }
inline bool is_npu(const at::TensorOptions& options) { return is_npu(options.device()); }
inline bool is_npu(const at::Tensor& tensor) { return tensor.defined() && tensor.is_privateuseone(); }
template <class T> void torch_check_npu(const T& subject) { TORCH_CHECK(is_npu(subject), "expected the npu device"); }
// The device is ready before any binding runs.
template <class T> void maybe_initialize_npu(const T&) {}

}  // namespace torch_npu::utils

namespace at_npu::key {

constexpr c10::DeviceType NativeDeviceType = c10::kPrivateUse1;
constexpr c10::DispatchKey NativeDispatchKey = c10::DispatchKey::PrivateUse1;
constexpr c10::DispatchKey NativeAutogradDispatchKey = c10::DispatchKey::AutogradPrivateUse1;

}  // namespace at_npu::key
