// Synchronisation. The compiler adds none to code over pointers.
#pragma once

// Macros, since an intrinsic's pipes are constants.
#define asc_sync_notify(source, target, id) set_flag(source, target, id)
#define asc_sync_wait(source, target, id) wait_flag(source, target, id)
#define asc_sync_pipe(pipe) pipe_barrier(pipe)
#define asc_sync_data_barrier(memory) dsb(memory)

#define DAVSIM_ASC_ARRIVE(pipe, mode, flag) ffts_cross_core_sync(pipe, 1 | mode << 4 | (flag) << 8)
#define asc_sync_inter_arrive(pipe, flag) DAVSIM_ASC_ARRIVE(pipe, 0, flag)
#define asc_sync_subblock_arrive(pipe, flag) DAVSIM_ASC_ARRIVE(pipe, 1, flag)
#define asc_sync_block_arrive(pipe, flag) DAVSIM_ASC_ARRIVE(pipe, 2, flag)
// A2 and A3 hold the whole core, whatever the pipe.
#define asc_sync_inter_wait(pipe, flag) wait_flag_dev(flag)
#define asc_sync_subblock_wait(pipe, flag) wait_flag_dev(flag)
#define asc_sync_block_wait(pipe, flag) wait_flag_dev(flag)

DAVSIM_INLINE void asc_sync() { pipe_barrier(PIPE_ALL); }
DAVSIM_INLINE void asc_sync_vec() { pipe_barrier(PIPE_ALL); }

// Later vector work and copies wait for the pipe. The scalar unit does not.
#define DAVSIM_ASC_AFTER(name, pipe, other_copies)                                 \
    DAVSIM_INLINE void name(int id) {                                              \
        const auto event = static_cast<event_t>(id);                               \
        set_flag(pipe, PIPE_V, event), wait_flag(pipe, PIPE_V, event);             \
        set_flag(pipe, other_copies, event), wait_flag(pipe, other_copies, event); \
        pipe_barrier(pipe);                                                        \
    }
DAVSIM_ASC_AFTER(asc_sync_mte2, PIPE_MTE2, PIPE_MTE3)
DAVSIM_ASC_AFTER(asc_sync_mte3, PIPE_MTE3, PIPE_MTE2)
#undef DAVSIM_ASC_AFTER
