// How vector cores have their cube core multiply. None of it is public.
//
// Each vector core has a part of the system workspace: a ring of messages, then room for operands on their way from or
// to UB. A cross-core flag reaches both vector cores or comes from both, so one serves only to say that the rings are
// cleared. After that, each side polls a word that the other writes when its work is done.
#pragma once

namespace AscendC::DavsimMatmulParts {

constexpr int RING = 32, LINE_BYTES = 64;
constexpr int READY_FLAG = 15;  // The vendor's too.
constexpr int64_t CLIENT_BYTES = 320 * 1024;

// A copy that a vector core has noted for its TSCM.
struct CopyOrder {
    L1Copy copy;
    uint32_t tscmBytes;
};

// All that Matmul reads of a TCubeTiling.
struct TilingWords {
    uint64_t words[__builtin_offsetof(TCubeTiling, BatchNum) / 8];
};

struct Message {
    uint64_t body[3 * LINE_BYTES / 8];        // A Job, a CopyOrder, or an object's number and then its TilingWords.
    alignas(LINE_BYTES) uint64_t heading;     // Its number, counted from one, above its Work. It is written last.
    alignas(ONE_BLK_SIZE) uint64_t answered;  // The cube core writes a whole block here.
};
static_assert(sizeof(Job) <= sizeof Message::body && sizeof(TilingWords) <= sizeof Message::body);
constexpr int WORK_BITS = 8;

// Through the scalar unit's cache, which is left without the message.
template <class Body> inline void Transfer(void* to, const void* from, Message* message) {
    using Word = uint64_t __attribute__((may_alias));
    for (size_t word = 0; word < sizeof(Body) / 8; word++)
        static_cast<Word*>(to)[word] = static_cast<const Word*>(from)[word];
    for (size_t at = 0; at < sizeof(Body); at += LINE_BYTES)
        dcci(static_cast<void*>(message->body + at / 8), 0, CACHELINE_OUT);
}

// A function of its own, since the checks know a polling loop only if it is not merged with a loop around it.
ASCENDC_OUTLINED void AwaitAnswer(Message* message) {
    while (ReadGmByPassDCache(&message->answered) == 0) {
    }
}

// The cores of this block.
struct Team {
    static Team Here(uint8_t* workspace) {
        const int64_t answer = davsim_request("team", reinterpret_cast<int64_t>(workspace));
        return {static_cast<int32_t>(answer / 4), static_cast<int32_t>(answer % 4)};
    }
    Message* Ring(uint8_t* workspace, int64_t vector) const {
        return reinterpret_cast<Message*>(workspace + (2 * number + vector) * CLIENT_BYTES);
    }
    int32_t number, vectors;
};

// A vector core's end.
struct Client {
    Message* ring = nullptr;
    uint32_t posted = 0, answered = 0, reserved = 0;

    // Returns the message's number. The cube core sees what MTE3 was given before it.
    ASCENDC_OUTLINED uint32_t Post(const Job& job) {
        for (uint32_t i = 0; i < l1Copies.count; i++) Send(Work::COPY, CopyOrder{l1Copies.copies[i], TscmBytes()});
        const uint32_t copied = posted;
        if (job.outInL1) Send(Work::COPY, CopyOrder{{}, TscmBytes()});
        Send(job.work, job);
        if (l1Copies.staged != 0) Wait(copied);
        l1Copies.count = l1Copies.staged = 0;
        return posted;
    }

    template <class Body> ASCENDC_OUTLINED void Send(Work work, const Body& body) {
        if (posted >= RING) Wait(posted - RING + 1);
        Message* message = ring + posted % RING;
        if (work != Work::QUIT) Transfer<Body>(message->body, &body, message);
        if (posted >= RING) WriteGmByPassDCache<uint64_t>(&message->answered, 0);
        Order<HardEvent::MTE3_S>();
        WriteGmByPassDCache<uint64_t>(&message->heading, uint64_t{++posted} << WORK_BITS | static_cast<int>(work));
    }
    ASCENDC_OUTLINED TCubeTiling TilingOf(uint64_t object) {
        Message* message = ring + posted % RING;
        Send(Work::TILING, object);
        Wait(posted);
        TCubeTiling tiling{};
        Transfer<TilingWords>(&tiling, message->body, message);
        return tiling;
    }
    static uint32_t TscmBytes() { return FirstUnused<TPosition::TSCM>() * GetSubBlockNum(); }

    void Open(Message* messages) {
        *this = {messages};
        l1Copies.stagingEnd = reinterpret_cast<uint64_t>(messages) + CLIENT_BYTES;
        l1Copies.stagingBytes = CLIENT_BYTES - RING * sizeof(Message);
    }
    void Close() {
        if (ring != nullptr) Send(Work::QUIT, CopyOrder{});
        ring = nullptr, l1Copies.stagingEnd = 0;
    }

    ASCENDC_OUTLINED void Wait(uint32_t number) {
        for (; answered < number; answered++) AwaitAnswer(ring + answered % RING);
    }
    bool HasRoom() const { return posted - answered < RING; }

    // A stretch of the workspace that an object keeps for one operand.
    struct Room {
        uint64_t address = 0;
        uint32_t bytes = 0;
    };
    ASCENDC_OUTLINED uint64_t Reserve(Room& room, int64_t bytes) {
        if (bytes > room.bytes) {
            const uint64_t start = reinterpret_cast<uint64_t>(ring + RING);
            if (room.address + room.bytes == start + reserved) reserved -= room.bytes;
            room = {start + reserved, static_cast<uint32_t>(RoundUp(bytes, 512))};
            reserved += room.bytes;
            const int64_t left = CLIENT_BYTES - RING * int64_t{sizeof(Message)} - reserved;
            if (left < l1Copies.staged) NotModelled("more than 312 KiB from UB for one product");
            l1Copies.stagingBytes = left;
        }
        return room.address;
    }
};
inline Client client;

// The cube core's end. It stays with one vector core while that has messages.
class Server {
public:
    Server(uint8_t* workspace, Team team)
        : rings_{team.Ring(workspace, 0), team.Ring(workspace, 1)}, open_{true, team.vectors > 1} {
        Fill(Ones(), InitConstValueParams<uint32_t>(1, 1, 0, 1));
    }

    void ClearRings(int vectors) {
        // Only the last line of each message, and in copies so small that they are made even with values off.
        constexpr int AT_ONCE = 16, LINE = LINE_BYTES / ONE_BLK_SIZE, GAP = sizeof(Message) / ONE_BLK_SIZE - LINE;
        const auto zeros = At<uint32_t>(TPosition::A1, L1_END - AT_ONCE * LINE_BYTES);
        Fill(zeros, InitConstValueParams<uint32_t>(1, AT_ONCE * LINE, 0, 0));
        Order<HardEvent::MTE2_MTE3>();
        for (int i = 0; i < vectors * RING; i += AT_ONCE)
            DataCopy(InGm<uint32_t>(reinterpret_cast<uint64_t>(&rings_[i / RING][i % RING].heading)), zeros,
                     DataCopyParams(AT_ONCE, LINE, 0, GAP));
        Order<HardEvent::MTE3_MTE2>();
        CrossCoreSetFlag<2, PIPE_MTE3>(READY_FLAG);
    }

    template <class Run, class Describe> void Serve(Run run, Describe tilingOf) {
        while (open_[0] || open_[1]) {
            const auto work = static_cast<Work>(AwaitHeading());
            Message* message = rings_[turn_] + taken_[turn_]++ % RING;
            if (work == Work::QUIT) {
                open_[turn_] = pinned_ = false;
                continue;
            }
            if (work == Work::COPY) {
                CopyOrder order;
                Transfer<CopyOrder>(&order, message->body, message);
                Copy(order), Answer(message);
                continue;
            }
            if (work == Work::TILING) {
                uint64_t object;
                Transfer<uint64_t>(&object, message->body, message);
                Transfer<TilingWords>(message->body, tilingOf(object), message);
                Answer(message);
                continue;
            }
            Job job;
            Transfer<Job>(&job, message->body, message);
            // With both operands shared, the two vector cores make one request together.
            if (job.paired && open_[1 - turn_] && partner_ == nullptr) {
                partner_ = message, turn_ = 1 - turn_, pinned_ = true;
                continue;
            }
            run(job, rings_[turn_]);
            Answer(message);
            if (job.paired && partner_ != nullptr) Answer(partner_), partner_ = nullptr;
            // A block that waits in L0C must not be overwritten for the other core.
            pinned_ = job.work == Work::COMPUTE || job.keeps || partner_ != nullptr;
        }
        core.Retire();
    }

private:
    static LocalTensor<uint32_t> Ones() { return At<uint32_t>(TPosition::A1, L1_END); }
    // Once all that it has read and written in GM is done.
    ASCENDC_OUTLINED static void Answer(Message* message) {
        Order<HardEvent::MTE2_MTE3>(), Order<HardEvent::FIX_MTE3>();
        DataCopy(InGm<uint32_t>(reinterpret_cast<uint64_t>(&message->answered)), Ones(), PER_BLOCK<uint32_t>);
    }

    ASCENDC_OUTLINED static void Copy(const CopyOrder& order) {
        if (order.tscmBytes > core.tscmBytes) core.Retire(), core.tscmBytes = order.tscmBytes;
        const L1Copy& copy = order.copy;
        const uint16_t* f = copy.figures;
        const auto move = [&](auto element, const auto& params) {
            DataCopy(At<decltype(element)>(TPosition::A1, copy.target), InGm<decltype(element)>(copy.source), params);
        };
        const Nd2NzParams rows(f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7]);
        if (copy.source == 0) return;
        Order<HardEvent::MTE1_MTE2>(), PipeBarrier<PIPE_MTE2>();
        if (copy.elementBytes == 0) move(int8_t{}, DataCopyParams(f[0], f[1], f[2], f[3]));
        else if (copy.elementBytes == 1) move(int8_t{}, rows);
        else if (copy.elementBytes == 2) move(half{}, rows);
        else move(float{}, rows);
        Order<HardEvent::MTE2_MTE1>();
    }

    // Also turns to the vector core that wrote it.
    ASCENDC_OUTLINED uint64_t AwaitHeading() {
        const int swap = open_[0] && open_[1] && !pinned_;
        for (int turn = open_[turn_] ? turn_ : 1 - turn_;; turn ^= swap) {
            const uint64_t heading = ReadGmByPassDCache(&rings_[turn][taken_[turn] % RING].heading);
            if (heading >> WORK_BITS == taken_[turn] + 1) return turn_ = turn, heading;
        }
    }

    Message* const rings_[2];
    Message* partner_ = nullptr;
    uint32_t taken_[2] = {};
    int turn_ = 0;
    bool open_[2], pinned_ = false;
};

// REGIST_MATMUL_OBJ's arguments are objects, each followed by its tiling. A lone object need not have one.
template <class Visit> inline void EachObject(Visit, int) {}
template <class Visit, class Object> inline void EachObject(Visit visit, int number, Object& object) {
    visit(object, number, nullptr);
}
template <class Visit, class Object, class... Rest>
inline void EachObject(Visit visit, int number, Object& object, const void* tiling, Rest&&... rest) {
    visit(object, number, static_cast<const TCubeTiling*>(tiling));
    EachObject(visit, number + 1, rest...);
}

template <class... Arguments> inline void InitAll(Arguments&&... arguments) {
    EachObject([](auto& object, int, const TCubeTiling* tiling) { object.Init(tiling); }, 0, arguments...);
}

// From REGIST_MATMUL_OBJ to the end of its scope. Errors on the cube core start with its name.
class MatmulSession {
public:
    template <class Object, class... Rest> MatmulSession(uint8_t* workspace, Object& first, Rest&&... rest) {
        const Team team = Team::Here(workspace);
        // Alone, a cube core makes its own calls, as with ASCENDC_CUBE_ONLY.
        const bool mixed = team.vectors > 0, remote = mixed && !Object::CONFIG.enableMixDualMaster;
        if (!mixed && g_coreType == AIV) Refuse("needs a cube core, and the kernel was launched on vector cores alone");
        if (remote && workspace == nullptr)
            Refuse(
                "needs the system workspace: name the kernel's parameter for it `workspace`, or call SetSysWorkspace");
        EachObject([=](auto& object, int number,
                       const TCubeTiling* tiling) { object.Join(number, mixed), object.Init(tiling); },
                   0, first, rest...);
        if (!remote) return;
        // An operator starts with clear rings, so its vector cores may register objects that are never served.
        const bool isClear = workspace == zeroedWorkspace;
        zeroedWorkspace = nullptr;
        if ASCEND_IS_AIC {
            Server server(workspace, team);
            if (!isClear) server.ClearRings(team.vectors);
            const auto withObject = [&](int wanted, auto visit) {
                EachObject(
                    [&](auto& object, int number, const TCubeTiling*) {
                        if (number == wanted) visit(object);
                    },
                    0, first, rest...);
            };
            int64_t used = 0;
            const auto run = [&](const Job& job, const void* holder) {
                used |= int64_t{1} << job.object;
                withObject(job.object, [&](auto& object) { object.Serve(job, holder); });
            };
            const auto tilingOf = [&](int number) {
                const TCubeTiling* tiling = nullptr;
                withObject(number, [&](auto& object) { tiling = &object.Tiling(); });
                return tiling;
            };
            server.Serve(run, tilingOf);
            davsim_request("check_reserved_flags", used, sizeof...(rest) / 2 + 1);
            served = true;
        } else {
            client.Open(team.Ring(workspace, GetSubBlockIdx()));
            firstRow_ = davsim_request("rows_so_far");
            if (!isClear) CrossCoreWaitFlag(READY_FLAG);
#ifdef DAVSIM_START_FLAG  // One that generated code raises on the cube core, for the vendor's Matmul to wait for.
            CrossCoreWaitFlag(DAVSIM_START_FLAG);
#endif
            // The vendor's vector cores need no tiling for a whole product, so a kernel may give it to the cube alone.
            const auto complete = [](auto& object, int number, const TCubeTiling* given) {
                if (given != nullptr || object.Tiling().baseM > 0) return;
                const TCubeTiling tiling = client.TilingOf(number);
                object.Init(&tiling);
            };
            if constexpr (sizeof...(rest) > 0) EachObject(complete, 0, first, rest...);
        }
    }
    ~MatmulSession() {
        if ASCEND_IS_AIC return;
        if (client.ring != nullptr) davsim_request("collect_waits", firstRow_);
        client.Close();
    }

    bool served = false;

private:
    int64_t firstRow_ = 0;
};

}  // namespace AscendC::DavsimMatmulParts
