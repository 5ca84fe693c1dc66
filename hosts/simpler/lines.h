// Read ahead of an orchestration, so that each of its calls first notes the line that it is on.
#pragma once
#include "pto_orchestration_api.h"

namespace davsim {

void note_line(const char* file, int line);

// A macro with arguments would not see `get_tensor_data<float>(...)`.
struct At {
  At(const char* file, int line) { note_line(file, line); }

  template <class T = uint64_t>
  T get(const ChipTensor& tensor, uint32_t rank, const uint32_t indices[]) const {
    return get_tensor_data<T>(tensor, rank, indices);
  }

  template <class T = uint64_t>
  void set(const ChipTensor& tensor, uint32_t rank, const uint32_t indices[], T value) const {
    set_tensor_data<T>(tensor, rank, indices, value);
  }
};

}  // namespace davsim

#define get_tensor_data davsim::At(__FILE__, __LINE__).get
#define set_tensor_data davsim::At(__FILE__, __LINE__).set

#define DAVSIM_AT_THIS_LINE(call) (davsim::note_line(__FILE__, __LINE__), call)
#define alloc_tensors(...) DAVSIM_AT_THIS_LINE(alloc_tensors(__VA_ARGS__))
#define rt_submit_task(...) DAVSIM_AT_THIS_LINE(rt_submit_task(__VA_ARGS__))
#define rt_submit_aic_task(...) DAVSIM_AT_THIS_LINE(rt_submit_aic_task(__VA_ARGS__))
#define rt_submit_aiv_task(...) DAVSIM_AT_THIS_LINE(rt_submit_aiv_task(__VA_ARGS__))
#define rt_submit_dummy_task(...) DAVSIM_AT_THIS_LINE(rt_submit_dummy_task(__VA_ARGS__))

#undef rt_report_fatal
#define rt_report_fatal(code, ...) \
  DAVSIM_AT_THIS_LINE(current_runtime()->ops->report_fatal(current_runtime(), (code), __FUNCTION__, __VA_ARGS__))
