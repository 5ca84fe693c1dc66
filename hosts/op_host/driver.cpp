// The main program around an operator's host code. hosts/op_host/calling.py is its other half.
//
//   driver describe ANSWER SECONDS              every operator and tiling class that registered itself
//   driver types|shapes|tiling ANSWER SECONDS   calls one function, for the node that standard input describes
//
// The answer is JSON. What the host code prints is its log.
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alog_pub.h"

// hosts/op_host/linking.py gives each variable, table or C function that no file defines a stretch of this array.
extern "C" char davsim_missing[] __attribute__((weak));
extern "C" const char* const davsim_missing_names[] __attribute__((weak));

namespace {

constexpr size_t kTilingBytes = 64 << 10, kGuardBytes = 1 << 30, kMissingBytes = 64 << 10;

// What UBSan's checks pass first. They only note the place: code that then survives has done no harm.
struct Place {
    const char* file;
    uint32_t line;
};
const Place* suspect;
const char* suspicion;
char* tilingBuffer;
// Addresses that stand for the device's memory, and cannot be read: kGuardBytes for each input that is there.
struct DeviceData {
    const char* start;
    size_t input;
};
std::vector<DeviceData> deviceData;

void Crashed(int number, siginfo_t* info, void*) {
    const char* address = static_cast<char*>(info->si_addr);
    for (const auto& [start, input] : deviceData) {
        if (address >= start && address < start + kGuardBytes) dprintf(2, "\ndavsim.crash read input %zu\n", input);
    }
    for (size_t i = 0; davsim_missing && davsim_missing_names[i]; i++) {
        if (address >= davsim_missing + i * kMissingBytes && address < davsim_missing + (i + 1) * kMissingBytes) {
            dprintf(2, "\ndavsim.crash used %s, which no file defines\n", davsim_missing_names[i]);
        }
    }
    if (number == SIGSEGV && tilingBuffer && address >= tilingBuffer + kTilingBytes &&
        address < tilingBuffer + kTilingBytes + kGuardBytes) {
        dprintf(2, "\ndavsim.crash overflowed its buffer of %zu bytes\n", kTilingBytes);
    } else if (suspect && (number == SIGFPE || reinterpret_cast<uintptr_t>(address) < 65536)) {
        dprintf(2, "\ndavsim.crash crashed: %s at %s:%u\n", suspicion, suspect->file, suspect->line);
    }
    raise(number);
}

// It runs before the host code's own initialisers, which register the operator and may fail too.
__attribute__((constructor(101))) void Guard(int, char** arguments) {
    const rlim_t seconds = std::atoi(arguments[3]);
    for (size_t i = 0; davsim_missing && davsim_missing_names[i]; i++) {
        mprotect(davsim_missing + i * kMissingBytes, kMissingBytes, PROT_NONE);
    }
    static char stack[1 << 16];
    const stack_t other{stack, 0, sizeof(stack)};
    sigaltstack(&other, nullptr);
    struct sigaction action {};
    action.sa_sigaction = Crashed, action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;
    for (const int number : {SIGSEGV, SIGFPE}) sigaction(number, &action, nullptr);
    const rlimit time{seconds, seconds + 1}, output{256 << 20, 256 << 20}, core{0, 0}, memory{8ul << 30, 8ul << 30};
    setrlimit(RLIMIT_CPU, &time), setrlimit(RLIMIT_FSIZE, &output), setrlimit(RLIMIT_CORE, &core);
    setrlimit(RLIMIT_DATA, &memory);
    setvbuf(stdout, nullptr, _IONBF, 0);
}

struct Json {
    std::string text;

    Json() = default;
    Json(const std::string& value) : text("\"") {
        for (const unsigned char letter : value) {
            char escaped[8];
            const bool plain = letter >= ' ' && letter != '"' && letter != '\\';
            std::snprintf(escaped, sizeof(escaped), plain ? "%c" : "\\u%04x", letter);
            text += escaped;
        }
        text += '"';
    }
    Json(const char* value) : Json(std::string(value ? value : "")) {}
    Json(double value) {
        char digits[32];
        std::snprintf(digits, sizeof(digits), "%.17e", value);
        text = std::isnan(value) ? "NaN" : !std::isinf(value) ? digits : value < 0 ? "-Infinity" : "Infinity";
    }
    template <class T, std::enable_if_t<std::is_integral<T>::value || std::is_enum<T>::value, int> = 0>
    Json(T value) : text(std::to_string(+value)) {}
    template <class T> Json(const std::vector<T>& items) : Json(Each(items, [](const T& item) { return item; })) {}

    template <class Items, class Function> static Json Each(const Items& items, Function function) {
        std::string inner;
        for (const auto& item : items) inner += (inner.empty() ? "" : ",") + Json(function(item)).text;
        return Raw("[" + inner + "]");
    }
    static Json Object(std::initializer_list<std::pair<const char*, Json>> members) {
        std::string inner;
        for (const auto& [name, value] : members) {
            inner += (inner.empty() ? "" : ",") + Json(name).text + ":" + value.text;
        }
        return Raw("{" + inner + "}");
    }
    static Json Raw(const std::string& text) {
        Json json;
        return json.text = text, json;
    }
};

Json DescribeTensors(const std::deque<ops::OpParamDef>& tensors) {
    return Json::Each(tensors, [](const ops::OpParamDef& tensor) {
        return Json::Object({{"name", tensor.name}, {"optional", tensor.option == ops::OPTIONAL},
                             {"dynamic", tensor.option == ops::DYNAMIC}, {"virtual", tensor.option == ops::VIRTUAL},
                             {"types", tensor.types}, {"formats", tensor.formats}, {"any_type", tensor.anyType},
                             {"any_format", tensor.anyFormat}, {"type_of", tensor.typeOf}, {"shape_of", tensor.shapeOf},
                             {"initial", tensor.initial}, {"read_by_host", tensor.readByHost},
                             {"shape_from_kernel", tensor.shapeFromKernel}, {"passed_as", tensor.passedAs},
                             {"views", tensor.views}, {"version", tensor.version}});
    });
}

Json DescribeAttribute(const ops::OpAttrDef& attribute) {
    const std::map<std::string, Json> values{
        {"Bool", attribute.integer},   {"Int", attribute.integer},      {"Float", attribute.real},
        {"String", attribute.text},    {"ListBool", attribute.flags},   {"ListInt", attribute.integers},
        {"ListFloat", attribute.reals}, {"ListListInt", attribute.lists}};
    return Json::Object({{"name", attribute.name}, {"kind", attribute.kind}, {"default", values.at(attribute.kind)},
                         {"required", attribute.option == ops::REQUIRED && !attribute.hasDefault},
                         {"version", attribute.version}});
}

Json DescribeOperator(const ops::OpDef& definition) {
    const Json configs = Json::Each(definition.davsimCore.configs, [](const auto& entry) {
        const Json settings = Json::Each(entry.second.settings, [](const auto& setting) {
            return std::vector<std::string>{setting.first, setting.second};
        });
        return Json::Object({{"chip", entry.first}, {"inputs", DescribeTensors(entry.second.davsimInputs)},
                             {"outputs", DescribeTensors(entry.second.davsimOutputs)}, {"settings", settings}});
    });
    const auto& functions = definition.Impl();
    return Json::Object({{"name", definition.davsimName}, {"configs", configs},
                         {"inputs", DescribeTensors(definition.davsimInputs)},
                         {"outputs", DescribeTensors(definition.davsimOutputs)},
                         {"attributes", Json::Each(definition.davsimAttrs, DescribeAttribute)},
                         {"read_inputs", Json::Each(functions.readInputs, [](int32_t index) { return index; })},
                         {"types", functions.inferType != nullptr}, {"shapes", functions.inferShape != nullptr},
                         {"tiling", functions.tiling != nullptr},
                         {"launches_empty", definition.davsimCore.launchesEmpty},
                         {"communicates", definition.davsimCollective.davsimHasGroup}});
}

Json DescribeClass(const optiling::TilingDef& data) {
    const Json fields = Json::Each(data.davsimFields, [&](const optiling::TilingDef::Field& field) {
        const char* member = reinterpret_cast<const char*>(&data) + field.place;
        const auto* inner = reinterpret_cast<const optiling::TilingDef*>(member);
        return Json::Object({{"name", field.name}, {"kind", std::string(1, field.kind)}, {"count", field.count},
                             {"offset", field.offset}, {"size", field.size},
                             {"struct", field.kind == 's' ? DescribeClass(*inner) : Json::Raw("null")}});
    });
    return Json::Object(
        {{"name", data.davsimName}, {"file", data.davsimFile}, {"size", data.GetDataSize()}, {"fields", fields}});
}

std::map<std::string, ops::OpDef*> Define() {
    std::map<std::string, ops::OpDef*> all;
    for (const auto& entry : ops::DavsimDefinitions()) {
        if (!entry.make || all.count(entry.name)) continue;
        ops::OpDef* definition = all[entry.name] = entry.make();
        if (definition->davsimCore.tiling) definition->Impl().Tiling(definition->davsimCore.tiling);
    }
    for (const auto& entry : ops::DavsimDefinitions()) {
        if (!entry.configure || !all.count(entry.name)) continue;
        all[entry.name]->AICore().AddConfig(entry.chip, entry.configure());
    }
    return all;
}

template <class T = int64_t> T Read() {
    T value{};
    return std::cin >> value, value;
}

// Padded with zeros, which ends a string, and serves code that asks for a wider type than an attribute has.
char* ReadBytes() {
    const size_t size = Read();
    char* bytes = new char[size + 8]();
    std::cin.get();
    return std::cin.read(bytes, size), bytes;
}

const void* ReadAttribute() {
    const char kind = Read<char>();
    if (kind == 'v') return ReadBytes();
    const size_t count = Read();
    if (kind == 'l') return new gert::ContinuousVector(ReadBytes(), count);
    auto* lists = new gert::ContinuousVector[count];
    for (size_t i = 0; i < count; i++) lists[i] = *static_cast<const gert::ContinuousVector*>(ReadAttribute());
    return new gert::ContinuousVector(lists, count);
}

char* Reserve(size_t size) {
    return static_cast<char*>(mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

char* PlaceOnDevice(size_t input) {
    char* start = Reserve(kGuardBytes);
    deviceData.push_back({start, input});
    return start;
}

void ReadTensors(gert::DavsimTensors& tensors) {
    for (int64_t declared = Read(); declared > 0; declared--) {
        tensors.declared.push_back({tensors.all.size(), Read<size_t>()});
        for (size_t item = 0; item < tensors.declared.back().count; item++) {
            gert::Tensor& tensor = tensors.all.emplace_back();
            tensor.SetDataType(static_cast<ge::DataType>(Read()));
            tensor.SetOriginFormat(static_cast<ge::Format>(Read()));
            tensor.SetStorageFormat(static_cast<ge::Format>(Read()));
            for (int64_t rank = Read(); rank > 0; rank--) tensor.MutableOriginShape().AppendDim(Read());
            for (int64_t rank = Read(); rank > 0; rank--) tensor.MutableStorageShape().AppendDim(Read());
            if (Read()) tensor.DavsimPlace(PlaceOnDevice(tensors.all.size() - 1), gert::kOnDeviceHbm);
            if (Read()) tensor.DavsimPlace(ReadBytes(), gert::kOnHost);
        }
    }
}

Json Tile(const gert::OpImplRegisterV2& functions, gert::ComputeNodeInfo& node) {
    void* compileInfo = functions.makeCompileInfo ? functions.makeCompileInfo() : nullptr;
    gert::TilingParseContext parsing(node, compileInfo);
    // A call through aclnn has the platform at hand and goes on without the parsed figures.
    if (functions.parse && functions.parse(&parsing) != ge::GRAPH_SUCCESS) std::cerr << "TilingParse failed\n";
    tilingBuffer = Reserve(kTilingBytes + kGuardBytes);
    mprotect(tilingBuffer, kTilingBytes, PROT_READ | PROT_WRITE);
    gert::TilingContext context(node, compileInfo, gert::TilingData(tilingBuffer, kTilingBytes));
    const ge::graphStatus status = functions.tiling(&context);
    optiling::TilingDef::DavsimFlush();
    const size_t size = context.GetRawTilingData()->GetDataSize(), count = context.GetWorkspaceNum();
    const size_t* workspaces = context.GetWorkspaceSizes(count);
    const auto* bytes = reinterpret_cast<const uint8_t*>(tilingBuffer);
    return Json::Object({{"status", status}, {"size", size}, {"capacity", kTilingBytes},
                         {"data", std::vector<uint8_t>(bytes, bytes + std::min(size, kTilingBytes))},
                         {"key", context.GetTilingKey()}, {"blocks", context.GetBlockDim()},
                         {"workspaces", std::vector<size_t>(workspaces, workspaces + count)},
                         {"struct", context.davsimStruct}});
}

Json Call(const std::string& step) {
    gert::ComputeNodeInfo node{Read<std::string>()};
    const gert::OpImplRegisterV2& functions = gert::OpImplRegisterV2::DavsimAll()[node.name];
    ReadTensors(node.inputs), ReadTensors(node.outputs);
    for (int64_t count = Read(); count > 0; count--) node.attrs.davsimValues.push_back(ReadAttribute());
    for (const auto& attribute : functions.privateAttrs) node.attrs.davsimValues.push_back(attribute.second);
    if (step == "tiling") return Tile(functions, node);
    gert::InferDataTypeContext types(node);
    gert::InferShapeContext shapes(node);
    const ge::graphStatus status = step == "types" ? functions.inferType(&types) : functions.inferShape(&shapes);
    const auto sizes = [](const gert::Tensor& output) {
        if (!output.davsimUsed) return Json::Raw("null");
        const gert::Shape& shape = output.GetOriginShape();
        return Json(std::vector<int64_t>(&shape[0], &shape[0] + std::min(shape.GetDimNum(), shape.kMaxDimNum)));
    };
    return Json::Object({{"status", status}, {"shapes", Json::Each(node.outputs.all, sizes)},
                         {"types", Json::Each(node.outputs.all, std::mem_fn(&gert::Tensor::GetDataType))}});
}

}  // namespace

extern "C" void __ubsan_handle_divrem_overflow(const Place* place) { suspect = place, suspicion = "division by zero"; }
extern "C" void __ubsan_handle_type_mismatch_v1(const Place* place) {
    // A call on a null pointer is noted in the user's line first, and then in ours.
    if (!suspect || !std::strstr(place->file, "/include/op_host/")) suspect = place, suspicion = "null pointer";
}

// What hosts/op_host/linking.py puts in the place of a function that no file defines.
extern "C" void davsim_undefined(const char* name) { davsim_log::Stop("called ", name, ", which no file defines"); }

int main(int, char** arguments) {
    const std::string step = arguments[1];
    const auto definitions = Define();
    const Json answer = step != "describe" ? Call(step) : Json::Object({
        {"operators", Json::Each(definitions, [](const auto& entry) { return DescribeOperator(*entry.second); })},
        {"classes", Json::Each(optiling::DavsimTilingClasses(), [](const optiling::DavsimTilingClass& entry) {
            return Json::Object({{"key", entry.key}, {"struct", DescribeClass(*entry.make())}});
        })}});
    FILE* file = std::fopen(arguments[2], "w");
    std::fputs(answer.text.c_str(), file), std::fclose(file);
    std::fflush(nullptr), std::cout.flush(), _exit(0);
}
