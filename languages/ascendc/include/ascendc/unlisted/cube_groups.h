// Groups of cube cores
#pragma once

namespace AscendC {

enum class CubeMsgState : uint8_t { FREE, VALID, QUIT, FAKE };
struct CubeGroupMsgHead {
    volatile CubeMsgState msgState = CubeMsgState::FREE;
    volatile uint8_t aivID;
};

/// KfcWorkspace, CubeResGroupHandle, CreateCubeResGroup: only declared
struct KfcWorkspace {
    KfcWorkspace(uint8_t*) {}
    ASCENDC_DECLARED(void, UpdateKfcWorkspace) ASCENDC_DECLARED(DavsimLowering::Address, GetKfcWorkspace)
};

template <typename Message>
struct CubeResGroupHandle {
    using Slot = Message*;
    ASCENDC_DECLARED(void, AssignQueue) ASCENDC_DECLARED(Slot, AllocMessage) ASCENDC_DECLARED(uint16_t, FreeMessage)
    ASCENDC_DECLARED(uint16_t, PostMessage) ASCENDC_DECLARED(uint16_t, PostFakeMsg) ASCENDC_DECLARED(bool, Wait)
    ASCENDC_DECLARED(void, SetQuit) ASCENDC_DECLARED(void, SetSkipMsg)
};

template <int group, class Product, template <class, class> class Callbacks, typename Message>
DAVSIM_INLINE CubeResGroupHandle<Message> CreateCubeResGroup(KfcWorkspace&, uint8_t, uint8_t, uint8_t, uint8_t*) {
    DavsimLowering::OnlyDeclared();
    return {};
}

}  // namespace AscendC
