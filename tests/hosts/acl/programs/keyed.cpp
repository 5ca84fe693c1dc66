// A CPU debug program whose kernel depends on its tiling key. It does what each of its arguments names.
#include "kernel_operator.h"
#include "tikicpulib.h"

struct Numbers {
  int32_t first, second;
};

extern "C" __global__ __aicore__ void keyed(GM_ADDR out, GM_ADDR tiling) {
  GET_TILING_DATA_WITH_STRUCT(Numbers, numbers, tiling);
  if (TILING_KEY_IS(0)) AscendC::printf("first %d\n", numbers.first);
  if constexpr (TILING_KEY_IS(12)) AscendC::printf("second %d\n", numbers.second);
}

extern "C" __global__ __aicore__ void plain() { AscendC::printf("plain\n"); }

int main(int count, char** arguments) {
  Numbers on_stack{5, 7};
  for (int i = 1; i < count; ++i) {
    const std::string what = arguments[i];
    if (what == "run") ICPU_RUN_KF(keyed, 1, nullptr, (uint8_t*)&on_stack);
    else if (what == "direct") aclrtSetDevice(0), keyed<<<1, nullptr, nullptr>>>(nullptr, nullptr);
    else if (what == "plain") aclrtSetDevice(0), plain<<<1, nullptr, nullptr>>>();
    else ICPU_SET_TILING_KEY(std::stoi(what));
  }
}
