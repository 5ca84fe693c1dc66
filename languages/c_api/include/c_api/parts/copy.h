// Copies of bytes.
#pragma once

// In bursts of blocks, or by a size in bytes, which is rounded down to whole blocks.
#define DAVSIM_ASC_BURSTS(name, core, Target, Source, ...)                                                            \
    DAVSIM_INLINE void name(Target dst, Source src, int64_t bursts, int64_t length, int64_t src_gap, int64_t dst_gap) { \
        if core __VA_ARGS__;                                                                                          \
    }
#define DAVSIM_ASC_COPY(name, core, Target, Source, ...)                                                      \
    DAVSIM_ASC_BURSTS(name, core, Target, Source, __VA_ARGS__)                                                \
    DAVSIM_INLINE void name(Target dst, Source src, uint32_t bytes) { name(dst, src, 1, bytes / 32, 0, 0); } \
    DAVSIM_ASC_SYNC(name, 3)
#define DAVSIM_ASC_FIGURES bursts, length, src_gap, dst_gap
DAVSIM_ASC_COPY(asc_copy_gm2ub, ASC_IS_AIV, __ubuf__ void*, __gm__ void*, copy_gm_to_ubuf(dst, src, 0, DAVSIM_ASC_FIGURES))
DAVSIM_ASC_COPY(asc_copy_ub2gm, ASC_IS_AIV, __gm__ void*, __ubuf__ void*, copy_ubuf_to_gm(dst, src, 0, DAVSIM_ASC_FIGURES))
DAVSIM_ASC_COPY(asc_copy_ub2ub, ASC_IS_AIV, __ubuf__ void*, __ubuf__ void*,
                copy_ubuf_to_ubuf(dst, src, 0, DAVSIM_ASC_FIGURES))
DAVSIM_ASC_COPY(asc_copy_l12fb, ASC_IS_AIC, __fbuf__ void*, __cbuf__ void*, copy_cbuf_to_fbuf(dst, src, DAVSIM_ASC_FIGURES))
DAVSIM_ASC_BURSTS(asc_copy_l12gm, ASC_IS_AIC, __gm__ void*, __cbuf__ void*, copy_cbuf_to_gm(dst, src, 0, DAVSIM_ASC_FIGURES))
DAVSIM_ASC_SYNC(asc_copy_l12gm, 6)
DAVSIM_ASC_BURSTS(asc_copy_l12l0c, ASC_IS_AIC, __cc__ void*, __cbuf__ void*, davsim::c_api::not_modelled("asc_copy_l12l0c"))
DAVSIM_ASC_SYNC(asc_copy_l12l0c, 6)

#define DAVSIM_ASC_INTO_L1(name, padding) \
    DAVSIM_ASC_COPY(name, ASC_IS_AIC, __cbuf__ void*, __gm__ void*, copy_gm_to_cbuf(dst, src, 0, DAVSIM_ASC_FIGURES, padding))
DAVSIM_ASC_INTO_L1(asc_copy_gm2l1, PAD_NONE)
DAVSIM_ASC_INTO_L1(asc_copy_gm2l1_pad1, PAD_MODE1)
DAVSIM_ASC_INTO_L1(asc_copy_gm2l1_pad2, PAD_MODE2)
DAVSIM_ASC_INTO_L1(asc_copy_gm2l1_pad3, PAD_MODE3)
DAVSIM_ASC_INTO_L1(asc_copy_gm2l1_pad4, PAD_MODE4)
DAVSIM_ASC_INTO_L1(asc_copy_gm2l1_pad5, PAD_MODE5)
DAVSIM_ASC_INTO_L1(asc_copy_gm2l1_pad6, PAD_MODE6)
DAVSIM_ASC_INTO_L1(asc_copy_gm2l1_pad7, PAD_MODE7)
DAVSIM_ASC_INTO_L1(asc_copy_gm2l1_pad8, PAD_MODE8)

DAVSIM_INLINE void asc_copy_l12bt(uint64_t dst, __cbuf__ void* src, int64_t widen, int64_t bursts, int64_t length,
                                  int64_t src_gap, int64_t dst_gap) {
    if ASC_IS_AIC copy_cbuf_to_bt(dst, src, widen, DAVSIM_ASC_FIGURES);
}
DAVSIM_INLINE void asc_copy_l12bt(uint64_t dst, __cbuf__ void* src, uint32_t bytes) {
    asc_copy_l12bt(dst, src, 0, 1, bytes / 32, 0, 0);
}
DAVSIM_ASC_SYNC(asc_copy_l12bt, 3)

// Of any length in bytes.
#define DAVSIM_ASC_UNALIGNED(name, intrinsic, to, from, ...)                                                         \
    template <class T>                                                                                               \
    DAVSIM_INLINE void name(to T* dst, from T* src, int64_t bursts, int64_t bytes, int64_t left, int64_t right,      \
                            int64_t src_gap, int64_t dst_gap) {                                                      \
        DAVSIM_ASC_TYPES(name, T, __VA_ARGS__);                                                                      \
        if ASC_IS_AIV {                                                                                              \
            DAVSIM_ASC_BY_WIDTH(T, intrinsic, b32, dst, src, 0, bursts, bytes, left, right, src_gap, dst_gap);       \
        }                                                                                                            \
    }                                                                                                                \
    template <class T> DAVSIM_INLINE void name(to T* dst, from T* src, uint32_t bytes) {                             \
        name(dst, src, 1, bytes, 0, 0, 0, 0);                                                                        \
    }                                                                                                                \
    DAVSIM_ASC_SYNC(name, 3)
#define DAVSIM_ASC_ELEMENTS int8_t, uint8_t, int16_t, uint16_t, half, bfloat16_t, int32_t, uint32_t, float
DAVSIM_ASC_UNALIGNED(asc_copy_gm2ub_align, copy_gm_to_ubuf_align, __ubuf__, __gm__, DAVSIM_ASC_ELEMENTS)
DAVSIM_ASC_UNALIGNED(asc_copy_ub2gm_align, copy_ubuf_to_gm_align, __gm__, __ubuf__, DAVSIM_ASC_ELEMENTS, int64_t,
                     uint64_t, double)

template <class T> DAVSIM_INLINE void asc_set_copy_pad_val(T value) {
    DAVSIM_ASC_TYPES(asc_set_copy_pad_val, T, DAVSIM_ASC_ELEMENTS);
    if ASC_IS_AIV set_mov_pad_val(davsim::c_api::bits_of(value));
}
