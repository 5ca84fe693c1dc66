// Collective communication
#pragma once

namespace HcclApi {
constexpr int8_t INVALID_HANDLE_ID = -1, HCCL_MAX_HANDLE_ID = 63;
}

namespace AscendC {

using HcclApi::INVALID_HANDLE_ID;
using HcclHandle = int8_t;
constexpr uint32_t HCCL_GROUP_ID_0 = 0, HCCL_MAX_RANK_NUM = 32, HCCL_MAX_RANK_NUM_V310 = 64;
constexpr int32_t HCCL_FAILED = -1, HCCL_SUCCESS = 0;

enum HcclDataType {
    HCCL_DATA_TYPE_INT8, HCCL_DATA_TYPE_INT16, HCCL_DATA_TYPE_INT32, HCCL_DATA_TYPE_FP16, HCCL_DATA_TYPE_FP32,
    HCCL_DATA_TYPE_INT64, HCCL_DATA_TYPE_UINT64, HCCL_DATA_TYPE_UINT8, HCCL_DATA_TYPE_UINT16, HCCL_DATA_TYPE_UINT32,
    HCCL_DATA_TYPE_FP64, HCCL_DATA_TYPE_BFP16, HCCL_DATA_TYPE_INT128, HCCL_DATA_TYPE_HIF8 = 14, HCCL_DATA_TYPE_FP8E4M3,
    HCCL_DATA_TYPE_FP8E5M2, HCCL_DATA_TYPE_FP8E8M0, HCCL_DATA_TYPE_MXFP8, HCCL_DATA_TYPE_RESERVED = 255,
};
enum HcclReduceOp { HCCL_REDUCE_SUM, HCCL_REDUCE_PROD, HCCL_REDUCE_MAX, HCCL_REDUCE_MIN, HCCL_REDUCE_RESERVED };
enum HcclServerType { HCCL_SERVER_TYPE_AICPU, HCCL_SERVER_TYPE_CCU = 5, HCCL_SERVER_TYPE_END };
enum class HcclCMDType {
    HCCL_CMD_INVALID, HCCL_CMD_BROADCAST, HCCL_CMD_ALLREDUCE, HCCL_CMD_REDUCE, HCCL_CMD_SEND, HCCL_CMD_RECEIVE,
    HCCL_CMD_ALLGATHER, HCCL_CMD_REDUCE_SCATTER, HCCL_CMD_ALLTOALLV, HCCL_CMD_ALLTOALLVC, HCCL_CMD_ALLTOALL,
    HCCL_CMD_GATHER, HCCL_CMD_SCATTER, HCCL_CMD_BATCH_SEND_RECV, HCCL_CMD_BATCH_PUT, HCCL_CMD_BATCH_GET,
    HCCL_CMD_ALLGATHER_V, HCCL_CMD_REDUCE_SCATTER_V, HCCL_CMD_BATCH_WRITE, HCCL_CMD_HALF_ALLTOALLV = 20, HCCL_CMD_ALL,
};
enum class MC2_BUFFER_LOCATION {
    MC2_BUFFER_TYPE_DEFAULT, MC2_BUFFER_TYPE_OUTPUT, MC2_BUFFER_TYPE_WINDOW_IN, MC2_BUFFER_TYPE_WINDOW_OUT,
    MC2_BUFFER_TYPE_WORKSPACE, MC2_BUFFER_TYPE_INPUT, MC2_BUFFER_TYPE_COMMOUT, MC2_BUFFER_TYPE_END,
};
enum class CoreType : uint8_t { DEFAULT, ON_AIV, ON_AIC };
enum class ScopeType : uint8_t { ALL, QUEUE, BLOCK, INVALID_TYPE };

struct HcclServerConfig { CoreType type; int64_t blockId; };
constexpr HcclServerConfig DEFAULT_CFG{};

// What a context holds.
struct MemDetails { uint64_t size, addr; uint32_t key; };
struct IbVerbsData { MemDetails remoteInput, remoteOutput, localInput, localOutput; uint8_t res[24]; };
struct HcclCombineOpParam {
    uint64_t workSpace, workSpaceSize;
    uint32_t rankId, rankNum;
    uint64_t winSize, windowsIn[HCCL_MAX_RANK_NUM], windowsOut[HCCL_MAX_RANK_NUM];
    uint8_t res[8328], multiFlag;
    IbVerbsData* data;
};
namespace HcclContextDef {
struct HcclRankRelationResV2 { uint32_t remoteUsrRankId, remoteWorldRank; uint64_t windowsIn, windowsOut, windowsExp; };
struct RemoteResPtr { HcclRankRelationResV2 *nextHostPtr, *nextDevicePtr; };
struct HcclOpResParam {
    uint64_t workSpace, workSpaceSize;
    uint32_t rankId, rankNum;
    uint64_t winSize, localWindowsIn, localWindowsOut;
    char hcomId[128];
    uint64_t winExpSize, localWindowsExp;
    uint32_t rWinStart;
};
}  // namespace HcclContextDef

/// Hccl, GetHcclContext, SetHcclContext: only declared, since several devices are not modelled
#define ASCENDC_COMMUNICATES(Result, Name) ASCENDC_REFUSED(Result, Name, NeedsOtherDevices)
ASCENDC_COMMUNICATES(DavsimLowering::Address, GetHcclContext)
ASCENDC_COMMUNICATES(void, SetHcclContext)

template <HcclServerType server = HCCL_SERVER_TYPE_AICPU, const auto& config = DEFAULT_CFG>
struct Hccl {
    ASCENDC_COMMUNICATES(void, Init) ASCENDC_COMMUNICATES(void, InitV2) ASCENDC_COMMUNICATES(void, Finalize)
    ASCENDC_COMMUNICATES(int32_t, SetCcTiling) ASCENDC_COMMUNICATES(int32_t, SetCcTilingV2)
    ASCENDC_COMMUNICATES(HcclHandle, AllReduce) ASCENDC_COMMUNICATES(HcclHandle, AllGather)
    ASCENDC_COMMUNICATES(HcclHandle, ReduceScatter) ASCENDC_COMMUNICATES(HcclHandle, BatchWrite)
    ASCENDC_COMMUNICATES(HcclHandle, AlltoAll) ASCENDC_COMMUNICATES(HcclHandle, AlltoAllV)
    ASCENDC_COMMUNICATES(HcclHandle, AlltoAllvWrite)
    ASCENDC_COMMUNICATES(void, Commit) ASCENDC_COMMUNICATES(int32_t, Wait) ASCENDC_COMMUNICATES(int32_t, Query)
    ASCENDC_COMMUNICATES(int32_t, Iterate) ASCENDC_COMMUNICATES(void, InterHcclGroupSync)
    ASCENDC_COMMUNICATES(void, QueueBarrier) ASCENDC_COMMUNICATES(uint16_t, GetQueueNum)
    ASCENDC_COMMUNICATES(DavsimLowering::Address, GetWindowsInAddr)
    ASCENDC_COMMUNICATES(DavsimLowering::Address, GetWindowsOutAddr)
    ASCENDC_COMMUNICATES(uint32_t, GetRankId) ASCENDC_COMMUNICATES(uint32_t, GetRankDim)
};
#undef ASCENDC_COMMUNICATES

}  // namespace AscendC
