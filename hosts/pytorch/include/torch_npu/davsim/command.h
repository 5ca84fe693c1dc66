// torch_npu puts a command in a queue that another thread empties. Here it runs at once.
#pragma once
#include <functional>
#include <string>

#include "tensors.h"

namespace at_npu::native {

using PROC_FUNC = std::function<int()>;

class OpCommand {
 public:
  OpCommand& Name(const std::string& name) { return name_ = name, *this; }
  OpCommand& SetCustomHandler(PROC_FUNC handler) { return handler_ = std::move(handler), *this; }

  // These describe a call of one of CANN's built-in operators, which Run refuses.
  template <class... Arguments> OpCommand& Input(Arguments&&...) { return *this; }
  template <class... Arguments> OpCommand& Output(Arguments&&...) { return *this; }
  template <class... Arguments> OpCommand& Attr(Arguments&&...) { return *this; }

  void Run() {
    TORCH_CHECK_NOT_IMPLEMENTED(handler_, "davsim runs an OpCommand only through SetCustomHandler, and ", name_, " has none");
    RunOpApi(name_, handler_);
  }

  static void RunOpApi(const std::string& name, const PROC_FUNC& handler, bool waits = false) {
    const int code = handler();
    TORCH_CHECK(code == ACL_SUCCESS, name, " failed with ", code);
    if (waits) c10_npu::getCurrentNPUStream().synchronize();
  }
  static void RunOpApiV2(const std::string& name, const PROC_FUNC& handler, bool waits = false) { RunOpApi(name, handler, waits); }

 private:
  std::string name_;
  PROC_FUNC handler_;
};

}  // namespace at_npu::native
