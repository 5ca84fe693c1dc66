// Convolutions
//
// Only the vendor's headers for convolutions bring these. Libraries have whole frameworks under the same names.
#pragma once

#include "lib/matmul_intf.h"

namespace ConvCommonApi {
enum class ConvFormat : uint32_t { ND, NCHW, NHWC, HWCN, DHWNC, DHWCN, NDHWC, NCDHW, NC1HWC0, NDC1HWC0, FRACTAL_Z_3D, MAX };
}

namespace AscendC::DavsimLowering {

struct Convolution {
    ASCENDC_DECLARED(void, Init) ASCENDC_DECLARED(void, End) ASCENDC_DECLARED(void, GetTensorC)
    ASCENDC_DECLARED(bool, Iterate) ASCENDC_DECLARED(void, IterateAll)
    ASCENDC_DECLARED(void, SetInput) ASCENDC_DECLARED(void, SetWeight) ASCENDC_DECLARED(void, SetBias)
    ASCENDC_DECLARED(void, SetGradOutput) ASCENDC_DECLARED(void, SetSingleShape) ASCENDC_DECLARED(void, SetStartPosition)
    ASCENDC_DECLARED(void, SetSingleOutputShape) ASCENDC_DECLARED(void, SetInputStartPosition)
};

}  // namespace AscendC::DavsimLowering

namespace ConvApi {

template <AscendC::TPosition position, ConvCommonApi::ConvFormat order, typename Element>
struct ConvType {
    using T = Element;
    using Type = Element;
    static constexpr AscendC::TPosition pos = position;
    static constexpr ConvCommonApi::ConvFormat format = order;
};
struct ConvParam { static constexpr int8_t outputOrder = -1, l0pingpong = -1, bl1bypass = -1, groupConvType = -1; };

}  // namespace ConvApi

/// Conv3dApi::Conv3D, ConvBackpropApi::Conv3DBackpropInput, ConvBackpropApi::Conv3DBackpropFilter: only declared
namespace Conv3dApi {

struct Conv3dParam : ConvApi::ConvParam {};
enum class ConvL0PingPong : uint32_t { ALL_CLOSE, L0A_OPEN, L0B_OPEN, ALL_OPEN };
enum class ConvBL1ByPass : uint32_t { BYPASS_OFF, BYPASS_ON };
enum class GroupConvType : uint32_t { NoGroup_Conv, GroupConv_Weight_Gfz };
template <class Input, class Weight, class Output, class Bias = void, class Options = Conv3dParam>
struct Conv3D : AscendC::DavsimLowering::Convolution {};

}  // namespace Conv3dApi

namespace ConvBackpropApi {

using ConvApi::ConvType;
template <class Weight, class Input, class OutputGradient, class InputGradient>
struct Conv3DBackpropInput : AscendC::DavsimLowering::Convolution {};
template <class Input, class Weight, class OutputGradient, class WeightGradient>
struct Conv3DBackpropFilter : AscendC::DavsimLowering::Convolution {};

}  // namespace ConvBackpropApi
