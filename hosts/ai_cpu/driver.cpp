// The main program around kernels for the AI CPU. program.py writes the call to its input, as words between spaces.
//
//   driver SECONDS
//
// Each allocation is a file in the current folder, named by its number. The file `status` gets what the kernel returns.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <fstream>
#include <iostream>

#include "cpu_kernel.h"

namespace {

// No access is allowed this far before and after an allocation.
constexpr size_t kGuardBytes = size_t(1) << 30;

auto& Kernels() {
    static std::map<std::string, std::function<std::shared_ptr<aicpu::CpuKernel>()>> kernels;
    return kernels;
}

template <class T = int64_t> T Read() {
    T value{};
    std::cin >> value;
    return value;
}

template <class Make> auto ReadList(Make make) {
    std::vector<decltype(make())> items;
    for (int64_t count = Read(); count > 0; count--) items.push_back(make());
    return items;
}

std::string ReadText() {
    const auto codes = ReadList(Read<int>);
    return {codes.begin(), codes.end()};
}

// Returns the end of the file, since that is where the allocation ends.
char* ReadAllocation() {
    const int file = open(Read<std::string>().c_str(), O_RDWR);
    const size_t size = lseek(file, 0, SEEK_END);
    void* room = mmap(nullptr, size + 2 * kGuardBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    char* start = static_cast<char*>(room) + kGuardBytes;
    if (room == MAP_FAILED || mmap(start, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED) {
        std::perror("mmap");
        std::exit(1);
    }
    return start + size;
}

aicpu::Tensor ReadTensor(const std::vector<char*>& ends) {
    const int64_t allocation = Read(), bytesBeforeEnd = Read();
    return {allocation < 0 ? nullptr : ends[allocation] - bytesBeforeEnd, Read<uint64_t>(), aicpu::DataType(Read()),
            {ReadList(Read<int64_t>), aicpu::Format(Read())}};
}

float ReadReal() { return std::strtod(Read<std::string>().c_str(), nullptr); }

struct Place {
    const char* file;
    uint32_t line;
};

}  // namespace

bool aicpu::DavsimRegister(const std::string& type, std::function<std::shared_ptr<CpuKernel>()> make) {
    return Kernels().emplace(type, make).second;
}

extern "C" {
void __ubsan_handle_divrem_overflow(const Place* place) { davsim_log::Write(DLOG_ERROR, place->file, place->line, "division by zero"); }
void __ubsan_handle_type_mismatch_v1(const Place* place) { davsim_log::Write(DLOG_WARN, place->file, place->line, "null pointer"); }
}

int main(int, char** arguments) {
    const rlimit noCore{0, 0};
    setrlimit(RLIMIT_CORE, &noCore);
    setvbuf(stdout, nullptr, _IONBF, 0);
    aicpu::CpuKernelContext context{ReadText()};
    const auto ends = ReadList(ReadAllocation);
    for (auto* tensors : {&context.davsimInputs, &context.davsimOutputs}) *tensors = ReadList([&] { return ReadTensor(ends); });
    for (const std::string& name : ReadList(ReadText)) {
        context.davsimAttributes[name] = {ReadText(), ReadList(Read<int64_t>), ReadList(ReadReal), ReadList(Read<bool>)};
    }
    if (!Kernels().count(context.davsimType)) {
        std::ofstream("status") << "unregistered";
        return 0;
    }
    const itimerval limit{{}, {std::atoi(arguments[1]), 0}};
    setitimer(ITIMER_VIRTUAL, &limit, nullptr);
    const uint32_t status = Kernels()[context.davsimType]()->Compute(context);
    std::ofstream("status") << status;
}
