// Matmul's tilers behind one C function, for hosts/pyasc/tilers.py. It links against no C++ library.
#include <new>

#define __CCE__  // As in a kernel's file, this leaves out the tables that need the C++ library.
#include <tiling/matmul/matmul_tiling.h>

using namespace matmul_tiling;

void operator delete(void*) noexcept {}
void operator delete(void*, size_t) noexcept {}

namespace {
struct Word {
    template <class T> operator T() const { return static_cast<T>(value); }
    int32_t value;
};
}  // namespace

extern "C" size_t tiler_bytes() { return sizeof(MultiCoreMatmulTiling); }

extern "C" void tiler_make(void* place, uint64_t l1, uint64_t l0c, uint64_t ub, uint64_t l0a, uint64_t l0b) {
    new (place) MultiCoreMatmulTiling(PlatformInfo{platform_ascendc::SocVersion::ASCEND910B, l1, l0c, ub, l0a, l0b});
}

// `w` has the arguments, and takes the results.
extern "C" int64_t tiler_call(MultiCoreMatmulTiling* tiler, const char* name, Word* w) {
#define CALL(Method, ...) if (std::strcmp(name, #Method) == 0) return tiler->Method(__VA_ARGS__)
#define THREE w[0], w[1], w[2]
#define RESULTS w[0].value, w[1].value, w[2].value
    CALL(SetAType, THREE, w[3]);
    CALL(SetBType, THREE, w[3]);
    CALL(SetCType, THREE);
    CALL(SetBiasType, THREE);
    CALL(EnableBias, w[0]);
    CALL(SetDequantType, w[0]);
    CALL(SetShape, THREE);
    CALL(SetOrgShape, THREE, w[3]);
    CALL(SetSingleShape, THREE);
    CALL(SetFixSplit, THREE);
    CALL(SetTraverse, w[0]);
    CALL(SetBufferSpace, THREE, w[3]);
    CALL(SetMatmulConfigParams, THREE, w[3], w[4]), 0;
    CALL(SetALayout, THREE, w[3], w[4]);
    CALL(SetBLayout, THREE, w[3], w[4]);
    CALL(SetCLayout, THREE, w[3], w[4]);
    CALL(SetBatchNum, w[0]);
    CALL(SetBatchInfoForNormal, THREE, w[3], w[4]);
    CALL(SetMadType, w[0]);
    CALL(SetSplitRange, THREE, w[3], w[4], w[5]);
    CALL(SetDoubleBuffer, THREE, w[3], w[4], w[5]);
    CALL(SetSparse, w[0]);
    CALL(SetDim, w[0]);
    CALL(SetAlignSplit, THREE);
    CALL(SetSingleRange, THREE, w[3], w[4], w[5]);
    CALL(EnableMultiCoreSplitK, w[0]), 0;
    CALL(GetTiling, *reinterpret_cast<AscendC::tiling::TCubeTiling*>(w));
    CALL(GetBaseM);
    CALL(GetBaseN);
    CALL(GetBaseK);
    CALL(GetSingleShape, RESULTS);
    CALL(GetCoreNum, RESULTS);
    return -1;
}
