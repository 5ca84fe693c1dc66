// What a high-level call demands of its caller, and what it leaves behind. None of it is public.
//
// The instructions of a call are davsim's own, but these terms are the vendor's: the least scratch, the bytes of it
// that are overwritten, which operands may share memory, and the barriers at either end.
#pragma once

#include <initializer_list>

#include "scratch_sizes.h"

namespace AscendC::DavsimLowering::DavsimHighLevel {

// Bytes of UB.
struct Extent {
    int64_t address = 0, bytes = 0;

    int64_t End() const { return address + bytes; }
    bool Overlaps(const Extent& other) const { return Larger(address, other.address) < Smaller(End(), other.End()); }
    Extent LastBlock() const { return {End() - BLOCK_BYTES, BLOCK_BYTES}; }
};

template <typename T>
inline Extent Of(const LocalTensor<T>& tensor, int64_t count) {
    return {static_cast<int64_t>(tensor.GetPhyAddr()), Bytes<T>(count)};
}
template <typename T>
inline Extent Of(const LocalTensor<T>* tensor, int64_t count) {
    return tensor != nullptr ? Of(*tensor, count) : Extent{};
}

// languages/ascendc/high_level.py has the words for each, in this order.
enum class Breach {
    SMALL_BUFFER, LITTLE_UB_LEFT, BELOW_MINIMUM, MINIMUM_OVERRUN, NO_PIPE, OPERAND_IN_BUFFER, OPERAND_ABOVE_PIPE,
    IN_PLACE, HARMLESS_IN_PLACE, PARTLY_IN_PLACE, WRONG_FIELD, WRONG_FACTOR, EMPTY_FIELD, UNUSABLE,
    RESULT_IN_BUFFER,
};

// The scratch of a call: its `sharedTmpBuffer`, or by default the UB that the pipe has not handed out.
struct Work : Extent {
    static constexpr int64_t MESSAGE_BYTES = 128;  // At the top of UB, for messages to the cube core.

    explicit Work(const char* call = __builtin_FUNCTION()) : call(call), given(false) {
        address = currentPipe != nullptr ? FirstUnused() : TMP_UB_OFFSET;
        bytes = Larger(TOTAL_UB_SIZE - MESSAGE_BYTES - address, 0);
    }
    Work(const LocalTensor<uint8_t>& tensor, const char* call = __builtin_FUNCTION())
        : Extent(Of(tensor, tensor.GetLength())), call(call), given(true) {
        bytes = Smaller(bytes, Larger(TOTAL_UB_SIZE - address, 0));
    }

    // Some breaches end the launch.
    __attribute__((noinline)) void Tell(Breach breach, int64_t a = 0, int64_t b = 0, const char* text = "") const {
        const int64_t facts[] = {a, b, bytes};
        davsim_request("breach", static_cast<int64_t>(breach), (int64_t)call, (int64_t)text, (int64_t)facts);
    }
    // For arguments from which no result follows. `why` follows the call's name.
    void Reject(const char* why, int64_t a = 0, int64_t b = 0) const { Tell(Breach::UNUSABLE, a, b, why); }

    const char* call;
    bool given;
};

// What the vendor's sequence does with the scratch that it is given.
struct Use {
    int64_t least = 0;     // With less it computes nothing, or writes past the end.
    int64_t reported = 0;  // The minimum of its host helper, where that is worth a warning.
    int64_t reach = 0;     // It overwrites so many bytes,
    int64_t arrays = 1, pitch = 0;  // at the start of each of so many arrays.
};

// For a sequence that works in parts, each as large as the scratch allows.
constexpr Use Between(Sizes sizes, const Work& work) {
    return {sizes.least, 0, Smaller(Larger(sizes.least, sizes.most), work.bytes)};
}
constexpr Use Reaching(int64_t bytes) { return {bytes, 0, bytes}; }

// Whether a destination may be a source. A result that is written last is harmless wherever in the source it lies.
enum class InPlace { ALLOWED, WRITTEN_LAST, HARMLESS, WRONG };

// Whether the vendor's sequence begins, or ends, with a vector barrier.
enum class Edge { OPEN, BARRIER };

// Where the vendor's sequence leaves its intermediate values, ours leaves this: a NaN in every floating type.
constexpr uint16_t SPOILT = 0x7FFF;

// One call, from its checks to what it leaves behind. It ends with a full mask in normal mode.
class Call {
public:
    // `readFirst` is an operand that the vendor's sequence reads before the barrier with which ours starts.
    __attribute__((noinline)) Call(const Work& work, const Use& use, std::initializer_list<Extent> operands, Edge start,
                                   Extent readFirst = {})
        : room(work), work_(work), use_(use) {
        CheckSize();
        use_.reach = Smaller(use.reach, work.bytes);
        for (const Extent& operand : operands) KeepOut(operand);
        Copy(work.address, {readFirst.address, Smaller(readFirst.bytes, Smaller(use_.reach, BLOCK_BYTES))});
        if (start == Edge::BARRIER) pipe_barrier(PIPE_V);
    }
    Call(const Call&) = delete;

    __attribute__((noinline)) ~Call() {
        if (use_.reach == use_.pitch) Fill({work_.address, use_.arrays * use_.reach});
        else for (int64_t index = 0; index < use_.arrays; index++) Fill(Array(index));
        if (use_.reach > 0) pipe_barrier(PIPE_V);
        Copy(unfinished_.address, unfinished_);
        StopCounting();
    }

    // The manual forbids any overlap of the two. The vendor's sequence may still give the right values in place.
    void Apart(const Extent& dst, const Extent& src, InPlace verdict) const {
        if (verdict == InPlace::ALLOWED || !dst.Overlaps(src)) return;
        if (dst.address != src.address && verdict != InPlace::WRITTEN_LAST)
            work_.Tell(Breach::PARTLY_IN_PLACE, dst.address, src.address);
        else if (verdict == InPlace::WRONG) work_.Tell(Breach::IN_PLACE);
        else work_.Tell(Breach::HARMLESS_IN_PLACE);
    }

    // For a source that served as scratch. Results may lie in it.
    void Spoil(const Extent& source, std::initializer_list<Extent> results) const {
        int64_t from = source.address;
        for (const Extent& result : results)
            if (result.Overlaps(source)) from = Larger(from, Padded(result.End(), BLOCK_BYTES));
        Fill({from, source.End() - from});
        pipe_barrier(PIPE_V);
    }

    // The vendor's last instruction writes `dst`, and no barrier follows it. So ours ends by writing it once more.
    void LeaveOpen(const Extent& dst) { unfinished_ = dst; }

    // For davsim's sequence: the scratch up to the first operand in it.
    Work room;

private:
    Extent Array(int64_t index) const { return {work_.address + index * use_.pitch, use_.reach}; }

    void CheckSize() const {
        if (work_.bytes < use_.least)
            work_.Tell(work_.given ? Breach::SMALL_BUFFER : Breach::LITTLE_UB_LEFT, use_.least, use_.reported);
        else if (work_.bytes < use_.reach) work_.Tell(Breach::MINIMUM_OVERRUN, use_.reach);
        else if (use_.reach == 0) return;
        else if (work_.given && work_.bytes < use_.reported) work_.Tell(Breach::BELOW_MINIMUM, use_.reported);
        else if (!work_.given && currentPipe == nullptr) work_.Tell(Breach::NO_PIPE);
    }

    void KeepOut(const Extent& operand) {
        for (int64_t index = 0; index < use_.arrays; index++)
            if (Array(index).Overlaps(operand))
                work_.Tell(work_.given ? Breach::OPERAND_IN_BUFFER : Breach::OPERAND_ABOVE_PIPE, operand.address,
                           Array(index).address);
        if (room.Overlaps(operand)) room.bytes = Larger(operand.address - room.address, 0);
    }

    static void Fill(const Extent& bytes) {
        if (bytes.bytes < 2) return;
        StartCounting(bytes.bytes / 2);
        vector_dup(reinterpret_cast<uint16_t*>(bytes.address), SPOILT, 1, 1, 1, 8, 0);
    }

    static void Copy(int64_t to, const Extent& bytes) {
        if (bytes.bytes < 2) return;
        StartCounting(bytes.bytes / 2);
        vcopy(reinterpret_cast<uint16_t*>(to), reinterpret_cast<uint16_t*>(bytes.address), 1, 1, 1, 8, 8);
    }

    const Work work_;
    Use use_;
    Extent unfinished_;
};

}  // namespace AscendC::DavsimLowering::DavsimHighLevel
