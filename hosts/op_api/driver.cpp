// The main program around hand-written op_api code. channel.py is its other half, and has the format of the values.
//
//   driver CHANNEL SECONDS
//
// It calls one aclnn function after another, as Python names them. What the code prints is its log.
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

// A project's own operator of the same name takes the place of ours.
#define DAVSIM_LEVEL0(Name, parameters, ...) \
    __attribute__((weak)) const aclTensor* Name parameters { return davsim::Ask<aclTensor*>(#Name, executor, __VA_ARGS__); }
#include "aclnn_kernels/level0.h"

// entries.py writes these.
extern "C" void* davsim_function(const char* name);
extern "C" int davsim_invoke(void* function, const int64_t* words);
extern "C" const int davsim_whole_count, davsim_real_count;

namespace {

enum Tag : int64_t { kNone, kBool, kWhole, kFloat, kDouble, kText, kElements, kList, kTensor, kExecutor };

FILE *input, *output;
std::vector<std::shared_ptr<void>> objects;
std::map<int64_t, aclTensor*> tensors;

template <class T> T* Keep(const T& object) {
    return static_cast<T*>(objects.emplace_back(std::make_shared<T>(object)).get());
}

void* Allocate(size_t size) { return objects.emplace_back(std::calloc(size + 1, 1), std::free).get(); }

void Write(int64_t word) { std::fwrite(&word, sizeof(word), 1, output); }

void WriteBytes(const void* bytes, int64_t size) { Write(size), std::fwrite(bytes, 1, size, output); }

void WriteSizes(const op::Strides& sizes) { WriteBytes(sizes.data(), sizes.size() * sizeof(int64_t)); }

template <class List> void PutList(const List* list) {
    if (!list) return Write(kNone);
    davsim::BeginList(list->Size());
    for (uint64_t i = 0; i < list->Size(); i++) davsim::Put((*list)[i]);
}

template <class Array> void PutArray(const Array* array) { array ? davsim::Put(array->DavsimElements()) : Write(kNone); }

int64_t Read() {
    int64_t word;
    if (std::fread(&word, sizeof(word), 1, input) != 1) _exit(0);
    return word;
}

// With a zero after them.
void* ReadBytes(int64_t& size) {
    void* bytes = Allocate(size = Read());
    if (size && std::fread(bytes, size, 1, input) != 1) _exit(0);
    return bytes;
}

op::Strides ReadSizes() {
    int64_t size;
    const auto* sizes = static_cast<int64_t*>(ReadBytes(size));
    return op::Strides(sizes, sizes + size / sizeof(int64_t));
}

aclTensor* ReadTensor() {
    aclTensor*& known = tensors[Read()];
    aclTensor& tensor = *(known = known ? known : Keep(aclTensor{}));
    tensor.davsimStorage = Read(), tensor.davsimOffset = Read(), tensor.davsimType = op::DataType(Read());
    for (auto* format : {&tensor.davsimViewFormat, &tensor.davsimFormat, &tensor.davsimOriginFormat}) *format = op::Format(Read());
    tensor.davsimStrides = ReadSizes();
    for (auto* shape : {&tensor.davsimShape, &tensor.davsimStoredShape, &tensor.davsimOriginShape}) op::ToShape(ReadSizes(), *shape);
    if (Read()) tensor.davsimHost = ReadBytes(tensor.davsimHostBytes);
    return &tensor;
}

// A value of any kind, as the word in which a function would take it.
int64_t ReadValue() {
    int64_t size;
    switch (Read()) {
        case kNone: return 0;
        case kText: return int64_t(ReadBytes(size));
        case kTensor: return int64_t(ReadTensor());
        case kExecutor: return int64_t(Keep(aclOpExecutor{Read()}));
        case kElements: {
            const auto type = op::DataType(Read());
            const int64_t count = Read();
            void* items = ReadBytes(size);
            if (count < 0) return int64_t(Keep(aclScalar{type, items}));
            return int64_t(Keep(aclArray<char>{static_cast<char*>(items), uint64_t(count)}));
        }
        case kList: {
            const uint64_t count = Read();
            auto* items = static_cast<int64_t*>(Allocate(count * sizeof(int64_t)));
            std::generate_n(items, count, ReadValue);
            return int64_t(Keep(aclArray<int64_t>{items, count}));
        }
        default: return Read();
    }
}

// What UBSan's checks pass first.
struct Place {
    const char* file;
    uint32_t line;
};

// Returns when Python has the result. A first call's two pointers for its results follow its own whole numbers.
void ServeCall(unsigned seconds) {
    const std::string name = reinterpret_cast<const char*>(ReadValue());
    const auto *wholes = reinterpret_cast<aclIntArray*>(ReadValue()), *reals = reinterpret_cast<aclIntArray*>(ReadValue());
    uint64_t workspaceBytes = 0;
    aclOpExecutor* executor = nullptr;
    std::vector<int64_t> words(wholes->GetData(), wholes->GetData() + wholes->Size());
    words.insert(words.end(), {int64_t(&workspaceBytes), int64_t(&executor)});
    words.resize(davsim_whole_count);
    words.insert(words.end(), reals->GetData(), reals->GetData() + reals->Size());
    words.resize(davsim_whole_count + davsim_real_count);
    const itimerval limit{{}, {seconds, 0}};
    setitimer(ITIMER_VIRTUAL, &limit, nullptr);
    const int status = davsim_invoke(davsim_function(name.c_str()), words.data());
    davsim::Ask<void>("return", status, workspaceBytes, executor);
}

}  // namespace

namespace davsim {

void BeginList(int64_t count) { Write(kList), Write(count); }
void Put(std::nullptr_t) { Write(kNone); }
void Put(bool value) { Write(kBool), Write(value); }
void Put(int64_t value) { Write(kWhole), Write(value); }
void Put(float value) { Write(kFloat), Write(__builtin_bit_cast(int64_t, double(value))); }
void Put(double value) { Write(kDouble), Write(__builtin_bit_cast(int64_t, value)); }
void Put(const char* text) { text ? (Write(kText), WriteBytes(text, std::strlen(text))) : Write(kNone); }
void Put(const gert::Shape& shape) { Put(Elements{ge::DT_INT64, &shape[0], int64_t(shape.GetDimNum())}); }
void Put(const aclScalar* scalar) { scalar ? Put(Elements{scalar->davsimType, scalar->davsimBytes, -1}) : Write(kNone); }
void Put(const aclOpExecutor* executor) { executor ? (Write(kExecutor), Write(executor->davsimPlan)) : Write(kNone); }
void Put(const aclTensorList* list) { PutList(list); }
void Put(const aclScalarList* list) { PutList(list); }
void Put(const aclIntArray* array) { PutArray(array); }
void Put(const aclFloatArray* array) { PutArray(array); }
void Put(const aclBoolArray* array) { PutArray(array); }

void Put(const Elements& elements) {
    Write(kElements), Write(elements.type), Write(elements.count);
    WriteBytes(elements.data, op::CalcShapeBytes(std::abs(elements.count), elements.type, true));
}

void Put(const aclTensor* tensor) {
    if (!tensor) return Write(kNone);
    tensors[int64_t(tensor)] = const_cast<aclTensor*>(tensor);
    Write(kTensor), Write(int64_t(tensor)), Write(tensor->davsimStorage), Write(tensor->davsimOffset), Write(tensor->davsimType);
    Write(tensor->davsimViewFormat), Write(tensor->davsimFormat), Write(tensor->davsimOriginFormat);
    WriteSizes(tensor->davsimStrides);
    for (const auto& shape : {tensor->davsimShape, tensor->davsimStoredShape, tensor->davsimOriginShape}) WriteSizes(op::ToShapeVector(shape));
    Write(tensor->davsimHost != nullptr);
    if (tensor->davsimHost) WriteBytes(tensor->davsimHost, tensor->davsimHostBytes);
}

int64_t Answer() { return std::fflush(output), ReadValue(); }

}  // namespace davsim

void* aclOpExecutor::DavsimArray(const void* items, uint64_t count, size_t itemBytes) {
    char* copy = static_cast<char*>(Allocate(count * itemBytes));
    std::copy_n(static_cast<const char*>(items), count * itemBytes, copy);
    return Keep(aclArray<char>{copy, count});
}

aclnnStatus CommonOpExecutorRun(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream) {
    return davsim::Ask<aclnnStatus>("run", int64_t(workspace), workspaceSize, executor, int64_t(stream));
}

extern "C" {

// Where the aclnn functions that no linked file defines lead: the generated ones, and those of other projects.
int64_t davsim_call(const char* name, int64_t count, const int64_t* words) {
    const char* kinds = davsim::Ask<const char*>("parameters", name);
    if (!kinds) return CommonOpExecutorRun((void*)words[0], words[1], (aclOpExecutor*)words[2], (void*)words[3]);
    const int64_t *whole = words, *real = words + davsim_whole_count;
    davsim::BeginList(2 + std::strlen(kinds));
    davsim::Put("first_call"), davsim::Put(name);
    for (; *kinds; kinds++) {
        const int64_t word = *kinds == 'r' && real < words + count ? *real++ : *whole++;
        switch (*kinds) {
            case 't': davsim::Put((aclTensor*)word); break;
            case 'T': davsim::Put((aclTensorList*)word); break;
            case 's': davsim::Put((aclScalar*)word); break;
            case 'S': davsim::Put((aclScalarList*)word); break;
            case 'I': davsim::Put((aclIntArray*)word); break;
            case 'F': davsim::Put((aclFloatArray*)word); break;
            case 'B': davsim::Put((aclBoolArray*)word); break;
            case 'c': davsim::Put((char*)word); break;
            default: davsim::Put(word);
        }
    }
    const auto& answer = *reinterpret_cast<aclIntArray*>(davsim::Answer());
    if (answer[0] == ACLNN_SUCCESS) *(int64_t*)whole[0] = answer[1], *(int64_t*)whole[1] = answer[2];
    return answer[0];
}

aclTensor* aclCreateTensor(const int64_t* sizes, uint64_t rank, aclDataType type, const int64_t* strides, int64_t offset,
                           aclFormat format, const int64_t* storedSizes, uint64_t storedRank, void* address) {
    const auto given = [](const int64_t* items, int64_t count) { return davsim::Elements{ge::DT_INT64, items, items ? count : 0}; };
    return davsim::Ask<aclTensor*>("aclCreateTensor", given(sizes, rank), type, given(strides, rank), offset, format,
                                   given(storedSizes, storedRank), int64_t(address));
}
aclTensorList* aclCreateTensorList(const aclTensor* const* items, uint64_t count) { return aclOpExecutor().AllocTensorList(items, count); }
aclScalar* aclCreateScalar(void* value, aclDataType type) { return aclOpExecutor().AllocScalar(value, op::ToOpDataType(type)); }
aclIntArray* aclCreateIntArray(const int64_t* items, uint64_t count) { return aclOpExecutor().AllocIntArray(items, count); }
aclFloatArray* aclCreateFloatArray(const float* items, uint64_t count) { return aclOpExecutor().AllocFloatArray(items, count); }
aclBoolArray* aclCreateBoolArray(const bool* items, uint64_t count) { return aclOpExecutor().AllocBoolArray(items, count); }

// All objects go when the call ends.
#define DAVSIM_DESTROY(Kind) aclnnStatus aclDestroy##Kind(const acl##Kind*) { return ACLNN_SUCCESS; }
DAVSIM_DESTROY(Tensor) DAVSIM_DESTROY(TensorList) DAVSIM_DESTROY(Scalar)
DAVSIM_DESTROY(IntArray) DAVSIM_DESTROY(FloatArray) DAVSIM_DESTROY(BoolArray)

void __ubsan_handle_divrem_overflow(const Place* place) { davsim_log::Write(DLOG_ERROR, place->file, place->line, "division by zero"); }
void __ubsan_handle_type_mismatch_v1(const Place* place) { davsim_log::Write(DLOG_WARN, place->file, place->line, "null pointer"); }

// What hosts/op_host/linking.py puts in the place of a function that no file defines.
void davsim_undefined(const char* name) { davsim::Ask<void>("undefined", name); }

}  // extern "C"

int main(int, char** arguments) {
    const int channel = std::atoi(arguments[1]);
    input = fdopen(channel, "r"), output = fdopen(dup(channel), "w");
    const rlimit noCore{0, 0};
    setrlimit(RLIMIT_CORE, &noCore);
    setvbuf(stdout, nullptr, _IONBF, 0);
    while (true) {
        ServeCall(std::atoi(arguments[2]));
        tensors.clear(), objects.clear();
    }
}
