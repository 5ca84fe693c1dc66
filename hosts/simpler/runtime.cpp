// The program that an orchestration is linked into. It passes each task on to davsim, which runs it at once.
// The edges come from simpler's own code for them, in the user's checkout. requests.py answers what is asked here.
#include <dlfcn.h>

#include <exception>
#include <string>
#include <vector>

#include "channel.h"
#include "pto_dep_compute.h"
#include "pto_orchestration_api.h"

namespace {

constexpr int32_t MOST_WRITTEN_VIEWS = 1 << 18;  // None is retired, since on a device any task may still be running.

struct Scope {
  bool is_manual;
  std::vector<uint32_t> tasks;
};

struct Submitted {
  bool is_in_scope = true;
  std::vector<uint32_t> holders;  // The later tasks that keep its outputs alive.
};

PTO2TensorMap writers;
std::vector<Scope> scopes;
std::vector<Submitted> submitted;
int64_t cube_cores, vector_cores, task_window;
const char* current_file = "";
int current_line;

template <class Numbers>
std::string spaced(const Numbers& numbers) {
  std::string text;
  for (auto number : numbers) text += std::to_string(number) + ' ';
  return text;
}

std::string formatted(const char* format, va_list arguments) {
  char text[1024];
  vsnprintf(text, sizeof text, format ? format : "", arguments);
  return text;
}

[[noreturn]] void stop(const char* kind, std::string message) {
  std::replace_if(message.begin(), message.end(), [](char letter) { return letter == '\n' || letter == '\t'; }, ' ');
  fflush(nullptr);
  davsim::ask("stop\t%s\t%d\t%s\t%s", current_file, current_line, kind, message.c_str());
  _exit(1);
}

void report_fatal(PTO2Runtime*, int32_t code, const char*, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  stop("crash", "the orchestration reports error " + std::to_string(code) + ": " + formatted(format, arguments));
}

void print(const char* function, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "%s: %s\n", function, formatted(format, arguments).c_str());
  va_end(arguments);
}

void ignore(const char*, const char*, ...) {}

void begin_scope(PTO2Runtime* runtime) {
  const bool is_manual = runtime->pending_scope_mode == PTO2ScopeMode::MANUAL;
  runtime->pending_scope_mode = PTO2ScopeMode::AUTO;
  if (!is_manual && !scopes.empty() && scopes.back().is_manual) stop("crash", "an automatic scope is inside a manual one");
  scopes.push_back({is_manual, {}});
}

void end_scope(PTO2Runtime*) {
  if (scopes.size() < 2) stop("crash", "a scope is ended that was not begun");
  for (uint32_t task : scopes.back().tasks) submitted[task].is_in_scope = false;
  scopes.pop_back();
}

void check_scope_of(const ChipTensor& tensor) {
  const uint32_t owner = tensor.owner_task_id.local();
  if (tensor.owner_task_id.is_valid() && owner < submitted.size() && !submitted[owner].is_in_scope) {
    davsim::ask("released\t%s\t%d\t%lu", current_file, current_line, tensor.buffer.addr);
  }
}

std::vector<uint64_t> edges_to(PTO2TaskId id, const CoreTaskArgs& args) {
  std::vector<uint64_t> earlier;
  auto add = [&](PTO2TaskId source, DepFlags kind) {
    if (!source.is_valid()) stop("crash", "a task is made to depend on an id that is not valid");
    if (dep_has_wait(kind)) earlier.push_back(source.raw);
    if (dep_has_retain(kind) && source.raw < submitted.size()) submitted[source.raw].holders.push_back(id.local());
    return true;
  };
  for (uint32_t i = 0; i < args.explicit_dep_count(); i++) add(args.explicit_dep(i), args.explicit_dep_kind(i));
  const DepInputs inputs{args.tensor_count(), args.tensor_data(), args.tag_data(), 0, nullptr};
  (void)compute_task_fanin(inputs, writers, scopes.back().is_manual, add);
  register_task_outputs(inputs, id, writers, scopes.back().is_manual);
  return earlier;
}

// The words that a task's kernels are given: a descriptor for each tensor, and then the scalars. New tensors are made.
std::vector<uint64_t> words_of(const CoreTaskArgs& args, TaskOutputTensors& outputs, std::vector<uint64_t>& addresses) {
  std::vector<uint64_t> words;
  auto* tensors = static_cast<ChipTensor*>(davsim::room(args.tensor_count() * sizeof(ChipTensor)));
  for (int32_t i = 0; i < args.tensor_count(); i++) {
    if (args.tag(i) == TensorArgType::OUTPUT) {
      const TensorCreateInfo& info = args.tensor(i).create_info();
      const uint64_t size_bytes = PTO2_ALIGN_UP(info.buffer_size_bytes(), PTO2_PACKED_OUTPUT_ALIGN);
      const int64_t address =
          davsim::ask("output\t%u\t%u\t%lu\t%d", outputs.task_id().local(), outputs.size(), size_bytes, info.has_initial_value);
      init_tensor_from_create_info(tensors[i], info, reinterpret_cast<void*>(address), size_bytes);
      tensors[i].owner_task_id = outputs.task_id();
      outputs.materialize_output(tensors[i]);
    } else {
      check_scope_of(args.tensor(i).ref());
      tensors[i].copy(args.tensor(i).ref());
    }
    words.push_back(reinterpret_cast<uint64_t>(&tensors[i]));
    addresses.push_back(tensors[i].buffer.addr);
  }
  for (int32_t i = 0; i < args.scalar_count(); i++) {
    words.push_back(args.scalar(i));
    addresses.push_back(args.scalar(i));
  }
  return words;
}

struct Dispatch {
  uint64_t words[SPMD_GLOBAL_CONTEXT_INDEX + 1];
  LocalContext block;
  GlobalContext core;
};

// One for each block and each of a task's three slots.
Dispatch* dispatches(const std::vector<uint64_t>& words, int32_t blocks) {
  const int32_t count = blocks * PTO2_SUBTASK_SLOT_COUNT;
  auto* all = static_cast<Dispatch*>(davsim::room(count * sizeof(Dispatch)));
  for (int32_t i = 0; i < count; i++) {
    std::copy(words.begin(), words.end(), all[i].words);
    all[i].words[SPMD_LOCAL_CONTEXT_INDEX] = reinterpret_cast<uint64_t>(&all[i].block);
    all[i].words[SPMD_GLOBAL_CONTEXT_INDEX] = reinterpret_cast<uint64_t>(&all[i].core);
    all[i].block = {i / PTO2_SUBTASK_SLOT_COUNT, blocks, AsyncCtx::make(PTO2TaskId::invalid(), nullptr)};
    all[i].core.sub_block_id = i % PTO2_SUBTASK_SLOT_COUNT == int(PTO2SubtaskSlot::AIV1);
  }
  return all;
}

uint64_t address_of(const ChipTensor& tensor, uint32_t rank, const uint32_t indices[]) {
  return tensor.buffer.addr + tensor.compute_flat_offset(indices, rank) * get_element_size(tensor.dtype);
}

// `role` is `task`, `dummy` or `allocation`.
TaskOutputTensors submit(const char* role, const MixedKernels& kernels, const CoreTaskArgs& args) {
  if (args.has_error) stop("crash", args.error_msg ? args.error_msg : "a task's arguments are not valid");
  if (int64_t(scopes.back().tasks.size()) >= task_window - 1) {
    stop("deadlock", "one scope has more tasks than the window of " + std::to_string(task_window) +
                         " holds; split it, or raise ring_task_window");
  }
  TaskOutputTensors outputs;
  const PTO2TaskId id = PTO2TaskId::make(0, submitted.size());
  outputs.set_task_id(id);
  std::vector<uint64_t> addresses;
  const std::vector<uint64_t> earlier = edges_to(id, args), words = words_of(args, outputs, addresses);
  submitted.emplace_back();
  scopes.back().tasks.push_back(id.local());

  DispatchPredicate predicate;
  if (const CoreTaskPredicate& given = args.predicate(); given.op != PredicateOp::NONE && given.operand.tensor) {
    const ChipTensor& tensor = *given.operand.tensor;
    const uint64_t address = address_of(tensor, given.operand.ndims, given.operand.indices);
    predicate = {address, given.target, uint8_t(get_element_size(tensor.dtype)), given.op};
    davsim::ask("predicate\t%s\t%d\t%lu\t%d", current_file, current_line, address, predicate.elem_size);
  }
  const int32_t blocks = args.launch_spec.block_num();
  const std::vector<int32_t> slots{kernels.aic_kernel_id, kernels.aiv0_kernel_id, kernels.aiv1_kernel_id};
  fflush(nullptr);
  davsim::ask("submit\t%s\t%d\t%u\t%s\t%s\t%d\t%s\t%s\t%lu\t%zu", current_file, current_line, id.local(),
              predicate.pass() ? role : "skipped", spaced(slots).c_str(), blocks, spaced(earlier).c_str(),
              spaced(addresses).c_str(), uint64_t(dispatches(words, std::max(blocks, 0))), sizeof(Dispatch));
  return outputs;
}

TaskOutputTensors submit_task(PTO2Runtime*, const MixedKernels& kernels, const CoreTaskArgs& args) {
  const PTO2ResourceShape shape = kernels.to_active_mask().to_shape();
  const int32_t blocks = args.launch_spec.block_num();
  if (shape == PTO2ResourceShape::DUMMY || blocks < 1) stop("crash", "a task has no kernel, or no block");
  const int64_t cores = shape == PTO2ResourceShape::AIV ? vector_cores : cube_cores;
  if (args.launch_spec.require_sync_start() && blocks > cores) {
    stop("deadlock", std::to_string(blocks) + " blocks are to start together, and this chip runs " + std::to_string(cores) +
                         " at once");
  }
  return submit("task", kernels, args);
}

// The orchestration waits for the tensor's writers. To write, it also waits for the tasks that hold their outputs.
void* await_element(const ChipTensor& tensor, uint32_t rank, const uint32_t indices[], bool writes) {
  check_scope_of(tensor);
  std::vector<uint64_t> earlier;
  auto add = [&](PTO2TaskId source) {
    earlier.push_back(source.raw);
    if (writes && source.raw < submitted.size()) {
      earlier.insert(earlier.end(), submitted[source.raw].holders.begin(), submitted[source.raw].holders.end());
    }
    return true;
  };
  if (tensor.owner_task_id.is_valid()) add(tensor.owner_task_id);
  writers.lookup(tensor, [&](PTO2TensorMapEntry& entry, OverlapStatus) { return add(entry.producer_task_id); });
  const uint64_t address = address_of(tensor, rank, indices);
  davsim::ask("access\t%s\t%d\t%lu\t%lu\t%d\t%s", current_file, current_line, address, get_element_size(tensor.dtype), writes,
              spaced(earlier).c_str());
  return reinterpret_cast<void*>(address);
}

PTO2RuntimeOps operations() {
  PTO2RuntimeOps ops{};
  ops.submit_task = submit_task;
  ops.submit_dummy_task = [](PTO2Runtime*, const CoreTaskArgs& args) { return submit("dummy", {}, args); };
  ops.alloc_tensors = [](PTO2Runtime*, const CoreTaskArgs& args) { return submit("allocation", {}, args); };
  ops.scope_begin = begin_scope;
  ops.scope_end = end_scope;
  ops.scope_set_site = [](const char* file, int line) { current_file = file, current_line = line; };
  ops.orchestration_done = [](PTO2Runtime*) {};
  ops.is_fatal = [](PTO2Runtime*) { return false; };
  ops.report_fatal = report_fatal;
  ops.log_error = ops.log_warn = print;
  ops.log_timing = ops.log_info = ops.log_debug = ignore;
  ops.get_tensor_data = [](PTO2Runtime*, const ChipTensor& tensor, uint32_t rank, const uint32_t indices[]) {
    uint64_t value = 0;
    memcpy(&value, await_element(tensor, rank, indices, false), get_element_size(tensor.dtype));
    return value;
  };
  ops.set_tensor_data = [](PTO2Runtime*, const ChipTensor& tensor, uint32_t rank, const uint32_t indices[], uint64_t value) {
    memcpy(await_element(tensor, rank, indices, true), &value, get_element_size(tensor.dtype));
  };
  ops.available_cluster_count = [](PTO2Runtime*) { return int32_t(cube_cores); };
  ops.available_aiv_count = [](PTO2Runtime*) { return int32_t(vector_cores); };
  return ops;
}

void prepare_writers() {
  static DeviceArena arena;
  int32_t windows[PTO2_MAX_RING_DEPTH];
  std::fill_n(windows, PTO2_MAX_RING_DEPTH, PTO2_TASK_WINDOW_SIZE);
  const auto layout = PTO2TensorMap::reserve_layout(arena, PTO2_TENSORMAP_NUM_BUCKETS, MOST_WRITTEN_VIEWS, windows);
  arena.commit();
  writers.init_data_from_layout(layout, arena);
  writers.wire_arena_pointers(layout, arena);
}

}  // namespace

namespace davsim {
void note_line(const char* file, int line) { current_file = file, current_line = line; }
}  // namespace davsim

// simpler's own sources log through these.
extern "C" {
void unified_log_error(const char*, const char*, ...) {}
void unified_log_warn(const char*, const char*, ...) {}
void unified_log_timing(const char*, const char*, ...) {}
void unified_log_info(const char*, const char*, ...) {}
void unified_log_debug(const char*, const char*, ...) {}
}

// Takes the names of the entry and of its configuration, and then numbers in the order in which they are read here.
int main(int, char** argv) {
  auto* entry = reinterpret_cast<void (*)(const ChipTaskArgs&)>(dlsym(RTLD_DEFAULT, argv[1]));
  auto* configure = reinterpret_cast<PTO2OrchestrationConfig (*)(const ChipTaskArgs&)>(dlsym(RTLD_DEFAULT, argv[2]));
  auto next = [word = argv + 3]() mutable { return strtoull(*word++, nullptr, 10); };
  const uint64_t socket = next(), memory = next(), base = next(), size_bytes = next();
  if (!davsim::connect(socket, memory, base, size_bytes)) return 1;
  davsim::ask("start\t%d", entry != nullptr);
  cube_cores = next(), vector_cores = next(), task_window = next();
  if (!task_window) task_window = PTO2_TASK_WINDOW_SIZE;
  try {
    std::vector<ChipTensor> tensors(next());
    static ChipTaskArgs args;
    for (ChipTensor& tensor : tensors) {
      const uint64_t address = next(), type = next();
      std::vector<uint32_t> shape(next());
      for (uint32_t& size : shape) size = next();
      tensor = make_tensor_external(reinterpret_cast<void*>(address), shape.data(), shape.size(), DataType(type));
      args.add_input(tensor);
    }
    for (uint64_t left = next(); left; left--) args.add_scalar(next());
    const int given = args.tensor_count() + args.scalar_count(), expected = configure ? configure(args).expected_arg_count : 0;
    if (given < expected) {
      stop("crash", "the orchestration expects " + std::to_string(expected) + " arguments, and gets " + std::to_string(given));
    }
    const PTO2RuntimeOps ops = operations();
    PTO2Runtime runtime{&ops, PTO2ScopeMode::AUTO};
    prepare_writers();
    framework_bind_runtime(&runtime);
    begin_scope(&runtime);
    entry(args);
  } catch (const std::exception& error) {
    stop("crash", std::string("the orchestration throws: ") + error.what());
  }
  fflush(nullptr);
  davsim::ask("end");
}
