// Matmul's policies
//
// The vendor's Matmul is put together from modules, and a policy names the class of each. Ours is in one piece, so the
// stock modules are only declared, and a policy serves to tell which of the stock behaviours is meant.
#pragma once

/// MATMUL_USE_MODULE, MATMUL_USE_MODULE_ON, MATMUL_MODULE: a module of one's own compiles, and a product that needs it
/// is refused
#define MATMUL_USE_MODULE(name) static_assert(true)
#define MATMUL_USE_MODULE_ON(name, ...) static_assert(true)
#define MATMUL_MODULE(name) IMPL::template ModuleNotModelled<struct name##Module>()
#define MATMUL_POLICY_DEFAULT_OF(policy) \
    template <const auto& = MM_CFG, typename...> class MATMUL_POLICY = AscendC::Impl::Detail::policy
#define MATMUL_POLICY_TEMPLATE_OF(name) template <const auto& = MM_CFG, typename...> class name

namespace AscendC {

/// InputTypeTag, MatmulInputAType, MatmulInputBType, MatmulInputCType, PolicyType: what modules are told
enum class InputTypeTag : uint8_t { A, B, C, scaleA, scaleB };
enum class PolicyType { MATMUL_DEFAULT, MATMUL_NBUFFER_33, MATMUL_UPPER_TRIANGULAR, MATMUL_LOWER_TRIANGULAR };

#define ASCENDC_TAGGED_OPERAND(which)                                                                     \
    template <class Type, typename Moved = typename Type::T> struct MatmulInput##which##Type : Type {     \
        using TRANS_T = Moved;                                                                            \
        static constexpr InputTypeTag TAG = InputTypeTag::which;                                          \
    }
ASCENDC_TAGGED_OPERAND(A);
ASCENDC_TAGGED_OPERAND(B);
ASCENDC_TAGGED_OPERAND(C);
#undef ASCENDC_TAGGED_OPERAND

namespace Impl::Detail {

template <class Owner, const auto& config> class MatmulContext;
template <class Owner, class Input, const auto& config, typename = void> class CopyCubeIn;
template <class Owner, class Input, const auto& config, PolicyType = PolicyType::MATMUL_DEFAULT, typename = void>
class CubeInBuffer;
template <class Owner, class A, class B, class Sum, class C, const auto& config, typename = void> class CubeOutBuffer;
template <class Owner, class A, class B, class C, const auto& config, typename = void> class CopyCubeOut;
template <class Owner, class A, class B, class Bias, const auto& config, typename = void> class BiasScheduler;
template <class Owner, class A, class B, class C, class Bias, const auto& config, typename = void> class BatchScheduler;
template <class Owner, class A, class B, class C, class Bias, const auto& config,
          PolicyType = PolicyType::MATMUL_DEFAULT, typename = void>
class MatmulScheduler;

template <PolicyType kind, const auto& config, class Owner, class A, class B, class C, class Bias>
struct DavsimStockPolicy {
    static constexpr PolicyType POLICY_TYPE = kind;
    using L0cT = typename GetMmDstType<typename A::T>::Type;
    using UserDefDataType = uint64_t;
    using Context = MatmulContext<Owner, config>;
    using CopyCubeInA = CopyCubeIn<Owner, MatmulInputAType<A>, config>;
    using CopyCubeInB = CopyCubeIn<Owner, MatmulInputBType<B>, config>;
    using CubeInBufferA = CubeInBuffer<Owner, MatmulInputAType<A>, config,
                                       kind == PolicyType::MATMUL_NBUFFER_33 ? kind : PolicyType::MATMUL_DEFAULT>;
    using CubeInBufferB = CubeInBuffer<Owner, MatmulInputBType<B>, config>;
    using CubeOutBuffer = Detail::CubeOutBuffer<Owner, A, B, L0cT, C, config>;
    using CopyCubeOut = Detail::CopyCubeOut<Owner, A, B, C, config>;
    using BiasScheduler = Detail::BiasScheduler<Owner, A, B, Bias, config>;
    using BatchScheduler = Detail::BatchScheduler<Owner, A, B, C, Bias, config>;
    using Scheduler = MatmulScheduler<Owner, A, B, C, Bias, config, kind>;
};

/// MatmulPolicy, TrianUpperMatmulPolicy, TrianLowerMatmulPolicy, NBuffer33MatmulPolicy: in `Impl::Detail`. A policy of
/// one's own may derive from them
#define ASCENDC_POLICY(Name, kind)                                                    \
    template <const auto& config, class Owner, class A, class B, class C, class Bias> \
    struct Name : DavsimStockPolicy<PolicyType::kind, config, Owner, A, B, C, Bias> {}
ASCENDC_POLICY(MatmulPolicy, MATMUL_DEFAULT);
ASCENDC_POLICY(NBuffer33MatmulPolicy, MATMUL_NBUFFER_33);
ASCENDC_POLICY(TrianUpperMatmulPolicy, MATMUL_UPPER_TRIANGULAR);
ASCENDC_POLICY(TrianLowerMatmulPolicy, MATMUL_LOWER_TRIANGULAR);
#undef ASCENDC_POLICY

// For the 950.
template <const auto& config, class Owner, class A, class B, class C, class Bias> struct MatmulWithScalePolicy;
template <const auto& config, class Owner, class A, class B, class C, class Bias> struct SplitMMatmulPolicy;
template <const auto& config, class Owner, class A, class B, class C, class Bias> struct SplitNMatmulPolicy;

}  // namespace Impl::Detail

namespace DavsimMatmulParts {

// Which base blocks of C a kind of policy leaves out.
template <PolicyType kind> struct BlocksOf {
    static constexpr bool Skips(int row, int column) {
        if (kind == PolicyType::MATMUL_UPPER_TRIANGULAR) return row > column;
        return kind == PolicyType::MATMUL_LOWER_TRIANGULAR && row < column;
    }
};

// A stock module has a definition only if the kernel has specialised it.
template <class Module, typename = void> constexpr bool IS_DEFINED = false;
template <class Module> constexpr bool IS_DEFINED<Module, decltype(void(sizeof(Module)))> = true;
template <class Given, class Stock> constexpr bool IS_STOCK = false;
template <class Stock> constexpr bool IS_STOCK<Stock, Stock> = !IS_DEFINED<Stock>;

// What `NotModelled` is to say of the first module that a policy replaces, or null.
template <class Given, class Stock> constexpr const char* OwnModule() {
#define ASCENDC_MODULE(Name)                                       \
    if (!IS_STOCK<typename Given::Name, typename Stock::Name>) \
    return "a Matmul policy with its own " #Name " module"
    ASCENDC_MODULE(CopyCubeInA);
    ASCENDC_MODULE(CopyCubeInB);
    ASCENDC_MODULE(CopyCubeOut);
    ASCENDC_MODULE(CubeInBufferA);
    ASCENDC_MODULE(CubeInBufferB);
    ASCENDC_MODULE(CubeOutBuffer);
    ASCENDC_MODULE(Scheduler);
    ASCENDC_MODULE(BatchScheduler);
    ASCENDC_MODULE(BiasScheduler);
    ASCENDC_MODULE(Context);
#undef ASCENDC_MODULE
    return nullptr;
}

}  // namespace DavsimMatmulParts
}  // namespace AscendC
