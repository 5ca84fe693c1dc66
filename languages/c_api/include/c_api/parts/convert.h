// Conversions.
#pragma once

#define DAVSIM_ASC_CONVERSION(name, intrinsic, D, S)                                  \
    DAVSIM_INLINE void name(__ubuf__ D* dst, __ubuf__ S* src, DAVSIM_ASC_TAKES_2) {   \
        if ASC_IS_AIV intrinsic(dst, src, DAVSIM_ASC_STRIDES_2);                      \
    }                                                                                 \
    DAVSIM_INLINE void name(__ubuf__ D* dst, __ubuf__ S* src, uint32_t count) {       \
        DAVSIM_ASC_COUNTED(name(dst, src, 1, 1, 1, DAVSIM_ASC_DENSE(D, S)))           \
    }                                                                                 \
    DAVSIM_ASC_SYNC(name, 3)
// To nearest with ties to even or away from zero, down, up, and toward zero.
#define DAVSIM_ASC_ROUNDINGS(name, intrinsic, D, S)        \
    DAVSIM_ASC_CONVERSION(name##_rn, intrinsic##r, D, S)   \
    DAVSIM_ASC_CONVERSION(name##_rna, intrinsic##a, D, S)  \
    DAVSIM_ASC_CONVERSION(name##_rd, intrinsic##f, D, S)   \
    DAVSIM_ASC_CONVERSION(name##_ru, intrinsic##c, D, S)   \
    DAVSIM_ASC_CONVERSION(name##_rz, intrinsic##z, D, S)
#define DAVSIM_ASC_PLAIN_AND_ROUNDINGS(...) DAVSIM_ASC_CONVERSION(__VA_ARGS__) DAVSIM_ASC_ROUNDINGS(__VA_ARGS__)

DAVSIM_ASC_CONVERSION(asc_bfloat162float, vconv_bf162f32, float, bfloat16_t)
DAVSIM_ASC_CONVERSION(asc_half2float, vconv_f162f32, float, half)
DAVSIM_ASC_CONVERSION(asc_int42half, vconv_s42f16, half, int4b_t)
DAVSIM_ASC_CONVERSION(asc_int82half, vconv_s82f16, half, int8_t)
DAVSIM_ASC_CONVERSION(asc_uint82half, vconv_u82f16, half, uint8_t)
DAVSIM_ASC_CONVERSION(asc_int162float, vconv_s162f32, float, int16_t)
DAVSIM_ASC_CONVERSION(asc_int322int16, vconv_s322s16, int16_t, int32_t)
DAVSIM_ASC_CONVERSION(asc_int322int64, vconv_s322s64, int64_t, int32_t)
DAVSIM_ASC_CONVERSION(asc_int642int32, vconv_s642s32, int32_t, int64_t)
DAVSIM_ASC_CONVERSION(asc_float2half_ro, vconv_f322f16o, half, float)
DAVSIM_ASC_CONVERSION(asc_deq_int322half, vconv_deq, half, int32_t)

DAVSIM_ASC_ROUNDINGS(asc_bfloat162int32, vconv_bf162s32, int32_t, bfloat16_t)
DAVSIM_ASC_ROUNDINGS(asc_float2bfloat16, vconv_f322bf16, bfloat16_t, float)
DAVSIM_ASC_ROUNDINGS(asc_float2float, vconv_f322f32, float, float)
DAVSIM_ASC_ROUNDINGS(asc_float2int16, vconv_f322s16, int16_t, float)
DAVSIM_ASC_ROUNDINGS(asc_float2int32, vconv_f322s32, int32_t, float)
DAVSIM_ASC_ROUNDINGS(asc_float2int64, vconv_f322s64, int64_t, float)
DAVSIM_ASC_ROUNDINGS(asc_half2int16, vconv_f162s16, int16_t, half)
DAVSIM_ASC_ROUNDINGS(asc_half2int32, vconv_f162s32, int32_t, half)
DAVSIM_ASC_ROUNDINGS(asc_int642float, vconv_s642f32, float, int64_t)

DAVSIM_ASC_PLAIN_AND_ROUNDINGS(asc_float2half, vconv_f322f16, half, float)
DAVSIM_ASC_PLAIN_AND_ROUNDINGS(asc_half2int4, vconv_f162s4, int4b_t, half)
DAVSIM_ASC_PLAIN_AND_ROUNDINGS(asc_half2int8, vconv_f162s8, int8_t, half)
DAVSIM_ASC_PLAIN_AND_ROUNDINGS(asc_half2uint8, vconv_f162u8, uint8_t, half)
DAVSIM_ASC_PLAIN_AND_ROUNDINGS(asc_int162half, vconv_s162f16, half, int16_t)
DAVSIM_ASC_PLAIN_AND_ROUNDINGS(asc_int322float, vconv_s322f32, float, int32_t)

// The bytes fill one half of each block, so the result is as long as the source.
#define DAVSIM_ASC_TO_HALF_BLOCKS(name, intrinsic)                                                           \
    template <class D> DAVSIM_INLINE void name(__ubuf__ D* dst, __ubuf__ int16_t* src, DAVSIM_ASC_TAKES_2) { \
        if ASC_IS_AIV intrinsic(dst, src, DAVSIM_ASC_STRIDES_2);                                             \
    }                                                                                                        \
    template <class D> DAVSIM_INLINE void name(__ubuf__ D* dst, __ubuf__ int16_t* src, uint32_t count) {     \
        DAVSIM_ASC_COUNTED(name(dst, src, 1, 1, 1, 8, 8))                                                    \
    }                                                                                                        \
    DAVSIM_ASC_SYNC(name, 3)
DAVSIM_ASC_TO_HALF_BLOCKS(asc_deq_int162b8_h, vconv_deqs162b8h)
DAVSIM_ASC_TO_HALF_BLOCKS(asc_deq_int162b8_l, vconv_deqs162b8l)
DAVSIM_ASC_TO_HALF_BLOCKS(asc_vdeq_int162b8_h, vconv_vdeqs162b8h)
DAVSIM_ASC_TO_HALF_BLOCKS(asc_vdeq_int162b8_l, vconv_vdeqs162b8l)

namespace davsim::c_api {
DAVSIM_INLINE uint64_t scale_word(float scale, int16_t offset, bool is_signed) {
    return bits_of(scale) | uint64_t(offset & 511) << 37 | uint64_t{is_signed} << 46;
}
}  // namespace davsim::c_api

DAVSIM_INLINE void asc_set_deq_scale(half scale) { if ASC_IS_AIV set_deqscale(scale); }
DAVSIM_INLINE void asc_set_deq_scale(float scale, int16_t offset, bool is_signed) {
    if ASC_IS_AIV set_deqscale(davsim::c_api::scale_word(scale, offset, is_signed));
}
// The scalar unit writes the table, and nothing here makes the vector unit wait for it.
DAVSIM_INLINE void asc_set_deq_scale(__ubuf__ uint64_t* table, float scales[], int16_t offsets[], bool are_signed[]) {
    if ASC_IS_AIV {
        for (int i = 0; i < ASC_VDEQ_SIZE; i++) table[i] = davsim::c_api::scale_word(scales[i], offsets[i], are_signed[i]);
        set_deqscale((uint64_t)table / 32);
    }
}
