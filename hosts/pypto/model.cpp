// Stands in for libtile_fwk_simulation_pv.so, from which PyPTO's simulation takes its model of the cores.
#include <string.h>

#include "channel.h"
#include "tilefwk/aikernel_data.h"  // From the installed wheel.

namespace {

using namespace npu::tile_fwk;

uint64_t memory_start, memory_end;

const DynFuncData* functions_of(const DynFuncHeader& batch) { return reinterpret_cast<const DynFuncData*>(&batch + 1); }

const DynFuncHeader& at(uint64_t address) { return *reinterpret_cast<const DynFuncHeader*>(address); }

// Only the batches of this run point into the graph's memory.
bool is_header(uint64_t address, uint64_t number) {
  const DynFuncHeader& batch = at(address);
  if (batch.seqNo != number || batch.funcNum == 0) return false;
  if (batch.funcSize != sizeof batch + batch.funcNum * sizeof(DynFuncData)) return false;
  const uint64_t spill = functions_of(batch)->stackWorkSpaceAddr;
  return memory_start <= spill && spill < memory_end;
}

// When PyPTO's scheduler has fetched a batch ahead of time, it goes on giving its model the header of an earlier one.
// The right one comes from the same pool, so it is looked for on both sides of that.
const DynFuncHeader& header_of(uint64_t number, const DynFuncHeader* given) {
  const uint64_t near = reinterpret_cast<uint64_t>(given);
  uint64_t start = 0, end = 0;
  FILE* mappings = fopen("/proc/self/maps", "r");
  while (mappings && end <= near && fscanf(mappings, "%lx-%lx%*[^\n]", &start, &end) == 2) continue;
  if (mappings) fclose(mappings);
  const uint64_t last = end - sizeof(DynFuncHeader) - sizeof(DynFuncData);
  for (uint64_t distance = 0; end > near && (near - start >= distance || near + distance <= last); distance += 8) {
    if (near + distance <= last && is_header(near + distance, number)) return at(near + distance);
    if (near - start >= distance && is_header(near - distance, number)) return at(near - distance);
  }
  dprintf(2, "the tables of batch %lu are nowhere to be found\n", number);
  _exit(1);
}

// PyPTO calls a model through these functions, in this order.
class Model {
 public:
  virtual void destroy() {}
  virtual void destroy_and_free() {}
  virtual void generate_code(void*) {}
  virtual void start() { davsim::ask("start"); }
  virtual int64_t allocate_workspace(uint64_t size_bytes) { return davsim::ask("workspace\t%lu", size_bytes); }
  virtual void* keep(const void* data, uint64_t size) { return memcpy(davsim::room(size), data, size); }
  virtual int64_t tensor(const void*, uint64_t) { return davsim::ask("tensor"); }
  virtual void copy_back(void*, void*, uint64_t) {}

  // PyPTO submits its tasks in batches. The first task of each stands for them all, so that their order does not depend
  // on how its threads happen to run.
  virtual void run(const DynFuncData* given, int, int, int) {
    if (calls_left == 0) {
      const DynFuncHeader& batch = header_of(davsim::ask("next"), reinterpret_cast<const DynFuncHeader*>(given) - 1);
      for (uint32_t number = 0; number < batch.funcNum; number++) describe(functions_of(batch)[number], number);
      calls_left = davsim::ask("run");
    }
    calls_left--;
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
    const int64_t count = davsim::ask("function\t%u", number);
    auto* parameters = static_cast<CoreFuncParam*>(davsim::room(count * sizeof(CoreFuncParam)));
    for (int64_t task = 0; task < count; task++) {
      parameters[task] = {shared, function.opAttrs + offsets[task], function.exprTbl, MakeTaskID(number, task), nullptr};
    }
    davsim::ask("parameters\t%u\t%lu\t%zu\t%lu", number, uint64_t(parameters), sizeof *parameters,
                function.stackWorkSpaceSize);
  }

  int64_t calls_left = 0;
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
  memory_start = base, memory_end = base + size_bytes;
  return davsim::connect(socket, memory, base, size_bytes);
}
