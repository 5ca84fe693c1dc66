// Stands in for libtile_fwk_simulation_pv.so, from which PyPTO's simulation takes its model of the cores.
#include <string.h>

#include "channel.h"
#include "tilefwk/aikernel_data.h"  // From the installed wheel.

namespace {

using namespace npu::tile_fwk;

// PyPTO calls a model through these functions, in this order.
class Model {
 public:
  virtual void destroy() {}
  virtual void destroy_and_free() {}
  virtual void generate_code(void*) {}
  virtual void start() { davsim::ask("start"); }
  virtual int64_t allocate_workspace(uint64_t size_bytes) { return davsim::ask("workspace\t%lu", size_bytes); }
  virtual void* keep(const void* data, uint64_t size_bytes) { return memcpy(davsim::room(size_bytes), data, size_bytes); }
  virtual int64_t tensor(const void*, uint64_t) { return davsim::ask("tensor"); }
  virtual void copy_back(void*, void*, uint64_t) {}

  // PyPTO submits its tasks in batches. The first task of each stands for them all, so that their order does not depend
  // on how its threads happen to run.
  virtual void run(const DynFuncData* functions, int, int, int) {
    const auto& batch = reinterpret_cast<const DynFuncHeader*>(functions)[-1];
    if (batch.seqNo == last_batch) return;
    last_batch = batch.seqNo;
    for (uint32_t number = 0; number < batch.funcNum; number++) describe(functions[number], number);
    davsim::ask("batch\t%lu", batch.seqNo);
  }

  virtual void* result(int) { return nullptr; }
  // The first call after the last task. The results are in place, so the rest would only overwrite them.
  virtual int result_index(int, int) {
    davsim::ask("end");
    _exit(0);
  }

 private:
  template <class T>
  T* kept(const T* items, uint64_t count) {
    return static_cast<T*>(keep(items, count * sizeof(T)));
  }

  // Copies the tables of one stitched function to where kernels can read them, with the arguments of each of its tasks.
  void describe(DynFuncData function, uint32_t number) {
    const int32_t* offsets = function.opAtrrOffsets;
    function.opAttrs = kept(function.opAttrs, function.opAttrSize);
    function.exprTbl = kept(function.exprTbl, function.exprNum);
    function.rawTensorDesc = kept(function.rawTensorDesc, function.rawTensorDescSize);
    function.rawTensorAddr = kept(function.rawTensorAddr, function.rawTensorAddrSize);
    function.opAtrrOffsets = nullptr;
    DevStartArgsBase start = *function.startArgs;
    start.devTensorList = kept(start.devTensorList, start.inputTensorSize + start.outputTensorSize);
    function.startArgs = kept(&start, 1);
    DynFuncData* shared = kept(&function, 1);
    const int64_t count = davsim::ask("function\t%u\t%lu", number, last_batch);
    auto* parameters = static_cast<CoreFuncParam*>(davsim::room(count * sizeof(CoreFuncParam)));
    for (int64_t task = 0; task < count; task++) {
      parameters[task] = {shared, function.opAttrs + offsets[task], function.exprTbl, MakeTaskID(number, task), nullptr};
    }
    davsim::ask("parameters\t%u\t%lu\t%zu\t%lu", number, uint64_t(parameters), sizeof *parameters, function.stackWorkSpaceSize);
  }

  uint64_t last_batch = -1;
};

// Laid out and returned as a std::shared_ptr that owns nothing.
struct Shared {
  Model* model;
  void* owner;
  ~Shared() {}
};

Model model;

}  // namespace

extern "C" Shared CreateDynPvModelImplA2A3() { return {&model, nullptr}; }

extern "C" int davsim_connect(int64_t socket, int64_t memory, int64_t base, int64_t size_bytes) {
  return davsim::connect(socket, memory, base, size_bytes);
}
