// The executor, on which op_api code queues its work, with the macros for that and for checks.
#pragma once
#include <utility>

#include "acl/acl.h"
#include "common_types.h"
#include "opdev/op_log.h"
#include "tiling/platform/platform_ascendc.h"

#define ACLNN_ERR_RUNTIME_ERROR 361001
#define ACLNN_ERR_INNER 561000
#define ACLNN_ERR_INNER_INFERSHAPE_ERROR 561001
#define ACLNN_ERR_INNER_FIND_KERNEL_ERROR 561003
#define ACLNN_ERR_INNER_CREATE_EXECUTOR 561101
#define ACLNN_ERR_INNER_NOT_TRANS_EXECUTOR 561102
#define ACLNN_ERR_INNER_NULLPTR 561103
#define ACLNN_ERR_INNER_STATIC_WORKSPACE_INVALID 561118
#define ACLNN_ERR_INNER_STATIC_BLOCK_DIM_INVALID 561119

struct aclOpExecutor {
    aclTensor* AllocTensor(const op::Shape& stored, const op::Shape& origin, op::DataType type, op::Format format,
                           op::Format originFormat) {
        return davsim::Ask<aclTensor*>("AllocTensor", stored, origin, type, format, originFormat);
    }
    aclTensor* AllocTensor(const op::Shape& shape, op::DataType type, op::Format format = ge::FORMAT_ND) {
        return AllocTensor(shape, shape, type, format, format);
    }
    aclTensor* AllocTensor(op::DataType type, op::Format format, op::Format originFormat) {
        return AllocTensor({}, {}, type, format, originFormat);
    }
    aclTensor* AllocHostTensor(const op::Shape& shape, op::DataType type, op::Format format = ge::FORMAT_ND) {
        return davsim::Ask<aclTensor*>("AllocHostTensor", shape, type, format);
    }
    template <class T> aclTensor* AllocHostTensor(const T* values, uint64_t count, op::DataType type) {
        return davsim::Ask<aclTensor*>("ConvertToTensor", davsim::Elements{op::DavsimTypeOf<T>(), values, int64_t(count)}, type);
    }
    template <class T> const aclTensor* ConvertToTensor(const T* values, uint64_t count, op::DataType type) {
        return AllocHostTensor(values, count, type);
    }
    template <class T> const aclTensor* ConvertToTensor(const T* arrayOrScalar, op::DataType type) {
        return arrayOrScalar ? davsim::Ask<aclTensor*>("ConvertToTensor", arrayOrScalar, type) : nullptr;
    }
    aclTensor* CreateView(const aclTensor* tensor, const op::Shape& shape, int64_t offset) {
        return davsim::Ask<aclTensor*>("CreateView", tensor, shape, offset);
    }
    aclTensor* CreateView(const aclTensor* tensor, const op::Shape& shape, const op::Shape& stored,
                          const op::Strides& strides, int64_t offset) {
        aclTensor* view = CreateView(tensor, shape, offset);
        view->SetStorageShape(stored), view->SetViewStrides(strides);
        return view;
    }

    aclIntArray* AllocIntArray(const int64_t* values, uint64_t count) { return Copy<aclIntArray>(values, count); }
    aclFloatArray* AllocFloatArray(const float* values, uint64_t count) { return Copy<aclFloatArray>(values, count); }
    aclBoolArray* AllocBoolArray(const bool* values, uint64_t count) { return Copy<aclBoolArray>(values, count); }
    aclTensorList* AllocTensorList(const aclTensor* const* tensors, uint64_t count) { return Copy<aclTensorList>(tensors, count); }
    aclScalarList* AllocScalarList(const aclScalar* const* scalars, uint64_t count) { return Copy<aclScalarList>(scalars, count); }
    aclScalar* AllocScalar(const void* value, op::DataType type) {
        return davsim::Ask<aclScalar*>("convert", davsim::Elements{type, value, -1}, type);
    }
    template <class T> aclScalar* AllocScalar(T value) { return AllocScalar(&value, op::DavsimTypeOf<T>()); }

    uint64_t GetWorkspaceSize() const { return davsim::Ask<uint64_t>("GetWorkspaceSize", this); }
    // These two concern the cache of executors, which davsim does not have.
    void AbandonCache(bool = false) {}
    void AddTensorRelation(const aclTensor*, const aclTensor*) {}

    int64_t davsimPlan;

private:
    static void* DavsimArray(const void* items, uint64_t count, size_t itemBytes);
    template <class Array, class T> static Array* Copy(const T* items, uint64_t count) {
        return static_cast<Array*>(DavsimArray(items, count, sizeof(T)));
    }
};

class UniqueExecutor {
public:
    explicit UniqueExecutor(const char*) : executor_(davsim::Ask<aclOpExecutor*>("CREATE_EXECUTOR")) {}
    aclOpExecutor* get() const { return executor_; }
    aclOpExecutor* operator->() const { return executor_; }
    void ReleaseTo(aclOpExecutor** result) {
        if (result) *result = std::exchange(executor_, nullptr);
    }

private:
    aclOpExecutor* executor_;
};

aclnnStatus CommonOpExecutorRun(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);

namespace op {

enum CoreType { AI_CORE, AI_CPU, DVPP, NO_CALC };
enum class OpImplMode : uint32_t {
    IMPL_MODE_DEFAULT = 1, IMPL_MODE_HIGH_PERFORMANCE = 2, IMPL_MODE_HIGH_PRECISION = 4, IMPL_MODE_SUPER_PERFORMANCE = 8,
    IMPL_MODE_SUPPORT_OUT_OF_BOUND_INDEX = 16, IMPL_MODE_ENABLE_FLOAT32_EXECUTION = 32,
    IMPL_MODE_ENABLE_HI_FLOAT32_EXECUTION = 64, IMPL_MODE_KEEP_FP16 = 128, IMPL_MODE_RESERVED = 0xFFFFFFFF,
};
enum class OpExecMode : uint32_t { OP_EXEC_MODE_DEFAULT, OP_EXEC_MODE_HF32, OP_EXEC_MODE_RESERVED = 0xFFFFFFFF };

enum class SocVersion {
    ASCEND910, ASCEND910B, ASCEND910_93, ASCEND910_95, ASCEND910E, ASCEND310, ASCEND310P, ASCEND310B, ASCEND310C,
    ASCEND610LITE, KIRINX90, KIRIN9030, ASCEND350, ASCEND950 = ASCEND910_95, RESERVED_VERSION = 99999,
};

struct PlatformInfo {
    SocVersion GetSocVersion() const {
        if (!fe::DavsimPlatform().separateCores) return SocVersion::ASCEND910;
        return GetSocLongVersion().find("910_") == std::string::npos ? SocVersion::ASCEND910B : SocVersion::ASCEND910_93;
    }
    const std::string& GetSocLongVersion() const { return fe::DavsimPlatform().name; }
    NpuArch GetCurNpuArch() const { return platform_ascendc::PlatformAscendC().GetCurNpuArch(); }
    uint32_t GetCubeCoreNum() const { return fe::DavsimPlatform().cubeCores; }
    uint32_t GetVectorCoreNum() const { return fe::DavsimPlatform().vectorCores; }
    fe::PlatFormInfos* GetPlatformInfos() const { return &fe::DavsimPlatform(); }
    int64_t GetBlockSize() const { return 32; }
    int32_t GetDeviceId() const { return 0; }
    bool Valid() const { return true; }
};
inline const PlatformInfo& GetCurrentPlatformInfo() {
    static const PlatformInfo platform;
    return platform;
}
inline ge::AscendString ToString(SocVersion version) {
    const char* names[] = {"Ascend910", "Ascend910B", "Ascend910_93", "Ascend950"};
    return version <= SocVersion::ASCEND950 ? names[static_cast<int>(version)] : "another chip";
}

inline const aclTensor* CopyToNpu(const aclTensor* x, aclOpExecutor* executor) {
    return davsim::Ask<aclTensor*>("CopyToNpu", executor, x);
}
inline aclnnStatus CopyNpuToNpu(const aclTensor* x, const aclTensor* y, aclOpExecutor* executor) {
    return davsim::Ask<aclTensor*>("TensorMove", executor, x, y) ? ACLNN_SUCCESS : ACLNN_ERR_INNER;
}

namespace internal {
struct AicpuTaskSpace {
    template <class... Settings> AicpuTaskSpace(const Settings&...) {}
    void SetRef(size_t, bool = true) {}
};
inline std::string DavsimNames(std::initializer_list<std::string> names = {}) {
    std::string text;
    for (const std::string& name : names) text += name + " ";
    return text;
}
}  // namespace internal

}  // namespace op

#define DAVSIM_ARGUMENTS(role, ...) std::make_tuple(role, std::make_tuple(__VA_ARGS__))
#define OP_INPUT(...) DAVSIM_ARGUMENTS("input", __VA_ARGS__)
#define OP_OUTPUT(...) DAVSIM_ARGUMENTS("output", __VA_ARGS__)
#define OP_ATTR(...) DAVSIM_ARGUMENTS("attribute", __VA_ARGS__)
#define OP_ATTR_NAMES(...) DAVSIM_ARGUMENTS("names", op::internal::DavsimNames(__VA_ARGS__))
#define OP_WORKSPACE(...) DAVSIM_ARGUMENTS("OP_WORKSPACE", __VA_ARGS__)
#define OP_OUTSHAPE(...) DAVSIM_ARGUMENTS("OP_OUTSHAPE", std::tuple<aclTensor*, uint64_t>(__VA_ARGS__))
#define OP_OPTION(...) DAVSIM_ARGUMENTS("OP_OPTION", __VA_ARGS__)
#define OP_MODE(...) DAVSIM_ARGUMENTS("OP_MODE", __VA_ARGS__)
#define OP_EMPTY_ARG DAVSIM_ARGUMENTS("nothing")

#define CREATE_EXECUTOR() UniqueExecutor(__func__)
#define INFER_SHAPE(Name, ...) \
    (davsim::Ask<void*>("INFER_SHAPE", #Name, __VA_ARGS__) ? ACLNN_SUCCESS : ACLNN_ERR_INNER_INFERSHAPE_ERROR)
#define ADD_TO_LAUNCHER_LIST_AICORE(Name, ...) davsim::Ask<aclnnStatus>("launch", executor, #Name, __VA_ARGS__)
#define ADD_TO_LAUNCHER_LIST_AICPU(Name, ...) davsim::Ask<aclnnStatus>("launch_on_cpu", executor, #Name, __VA_ARGS__)
#define ADD_TO_LAUNCHER_LIST_DSA(Name, ...) davsim::Ask<aclnnStatus>("launch_elsewhere", #Name, "the random-number unit")

// For the profiler and the cache of executors.
#define OP_TYPE_REGISTER(Name)
#define L0_DFX(...)
#define L2_DFX_PHASE_1(...)
#define L2_DFX_PHASE_1_WITHOUT_CACHE(...)
#define L2_DFX_PHASE_2(...)

#define OP_CHECK_NO_RETURN(condition, log) OP_CHECK(condition, log, )
#define CHECK_COND(condition, result, ...) OP_CHECK(condition, OP_LOGE(result, __VA_ARGS__), return result)
#define CHECK_RET(condition, result) OP_CHECK(condition, OP_LOGE(0, "%s does not hold", #condition), return result)
#define OP_CHECK_NOTNULL(pointer) CHECK_RET((pointer) != nullptr, ACLNN_ERR_INNER_NULLPTR)
#define CHECK_RET_CODE(call, ...)                                            \
    do {                                                                     \
        const aclnnStatus davsimStatus = call;                               \
        CHECK_COND(davsimStatus == ACLNN_SUCCESS, davsimStatus, __VA_ARGS__); \
    } while (0)
