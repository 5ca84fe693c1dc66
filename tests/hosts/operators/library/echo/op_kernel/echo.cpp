#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void echo(GM_ADDR xs, GM_ADDR bias, GM_ADDR seen, GM_ADDR ys, GM_ADDR workspace,
                                           GM_ADDR tiling) {
    auto* out = reinterpret_cast<__gm__ int64_t*>(seen);
    int64_t offset = 0;
    if (TILING_KEY_IS(10)) {
        GET_TILING_DATA(data, tiling);
        GET_TILING_DATA_MEMBER(EchoTiling, inner, inner, tiling);
        GET_TILING_DATA_PTR_WITH_STRUCT(EchoTiling, pointer, tiling);
        COPY_TILING_WITH_ARRAY(int16_t, 3, pointer->inner.sizes, sizes);
        out[0] = data.cores, out[1] = data.tensors, out[2] = data.ubBytes;
        out[3] = inner.flag, out[4] = inner.scale * 2, out[5] = (*sizes)[0], out[6] = (*sizes)[2];
    } else if (TILING_KEY_IS(20)) {
        GET_TILING_DATA_WITH_STRUCT(BiasedTiling, data, tiling);
        offset = data.bias;
    }
    out[7] = bias == nullptr;
    out[8] = GetUserWorkspace(workspace) - GetSysWorkSpacePtr();
    out[9] = FROM_CMAKE;
#if ORIG_DTYPE_XS == DT_INT16 && FORMAT_XS == FORMAT_ND
    out[10] = sizeof(DTYPE_YS);
#endif
    GetUserWorkspace(workspace)[63] = 1;

    ListTensorDesc from(xs), to(ys);
    for (uint32_t i = 0; i < from.GetSize(); i++) {
        uint64_t shape[2] = {1, 1};
        TensorDesc<DTYPE_XS> tensor;
        tensor.SetShapeAddr(shape);
        from.GetDesc(tensor, i);
        for (uint64_t j = 0; j < shape[0] * shape[1]; j++) {
            to.GetDataPtr<DTYPE_YS>(i)[j] = tensor.GetDataPtr()[j] + offset;
        }
    }
    dcci(seen, ENTIRE_DATA_CACHE);
}
