// Vector arithmetic. Most calls have a form with repeats and strides, one with a count, and that with `_sync`.
#pragma once

#define DAVSIM_ASC_FLOATS half, float
#define DAVSIM_ASC_NUMBERS half, float, int16_t, int32_t
#define DAVSIM_ASC_INTEGERS int16_t, uint16_t, int32_t, uint32_t

// Each operand's stride between blocks, then each one's between repeats.
#define DAVSIM_ASC_TAKES_2 int64_t repeats, int64_t dst_block, int64_t src_block, int64_t dst_repeat, int64_t src_repeat
#define DAVSIM_ASC_STRIDES_2 repeats, dst_block, src_block, dst_repeat, src_repeat
#define DAVSIM_ASC_TAKES_3                                                                                       \
    int64_t repeats, int64_t dst_block, int64_t a_block, int64_t b_block, int64_t dst_repeat, int64_t a_repeat, \
        int64_t b_repeat
#define DAVSIM_ASC_STRIDES_3 repeats, dst_block, a_block, b_block, dst_repeat, a_repeat, b_repeat

namespace davsim::c_api {
// The blocks that a repeat takes of an operand of type T, beside one of type Other.
template <class T, class Other> constexpr int64_t DENSE = BITS<T> >= BITS<Other> ? 8 : 8 * BITS<T> / BITS<Other>;
}
#define DAVSIM_ASC_DENSE(D, S) ::davsim::c_api::DENSE<D, S>, ::davsim::c_api::DENSE<S, D>

// The sources have one of the listed types, T. The intrinsic decides which results, D, go with it.
#define DAVSIM_ASC_UNARY(name, intrinsic, ...)                                                         \
    template <class T> DAVSIM_INLINE void name(__ubuf__ T* dst, __ubuf__ T* src, DAVSIM_ASC_TAKES_2) { \
        DAVSIM_ASC_TYPES(name, T, __VA_ARGS__);                                                        \
        if ASC_IS_AIV intrinsic(dst, src, DAVSIM_ASC_STRIDES_2);                                       \
    }                                                                                                  \
    template <class T> DAVSIM_INLINE void name(__ubuf__ T* dst, __ubuf__ T* src, uint32_t count) {     \
        DAVSIM_ASC_COUNTED(name(dst, src, 1, 1, 1, 8, 8))                                              \
    }                                                                                                  \
    DAVSIM_ASC_SYNC(name, 3)
#define DAVSIM_ASC_BINARY(name, intrinsic, ...)                                                               \
    template <class D, class T>                                                                               \
    DAVSIM_INLINE void name(__ubuf__ D* dst, __ubuf__ T* a, __ubuf__ T* b, DAVSIM_ASC_TAKES_3) {              \
        DAVSIM_ASC_TYPES(name, T, __VA_ARGS__);                                                               \
        if ASC_IS_AIV intrinsic(dst, a, b, DAVSIM_ASC_STRIDES_3);                                             \
    }                                                                                                         \
    template <class D, class T> DAVSIM_INLINE void name(__ubuf__ D* dst, __ubuf__ T* a, __ubuf__ T* b, uint32_t count) { \
        DAVSIM_ASC_COUNTED(name(dst, a, b, 1, 1, 1, 1, DAVSIM_ASC_DENSE(D, T), ::davsim::c_api::DENSE<T, D>)) \
    }                                                                                                         \
    DAVSIM_ASC_SYNC(name, 4)
#define DAVSIM_ASC_WITH_SCALAR(name, call, Scalar, ...)                                             \
    template <class D, class T>                                                                     \
    DAVSIM_INLINE void name(__ubuf__ D* dst, __ubuf__ T* src, Scalar value, DAVSIM_ASC_TAKES_2) {   \
        DAVSIM_ASC_TYPES(name, T, __VA_ARGS__);                                                     \
        if ASC_IS_AIV call;                                                                         \
    }                                                                                               \
    template <class D, class T>                                                                     \
    DAVSIM_INLINE void name(__ubuf__ D* dst, __ubuf__ T* src, Scalar value, uint32_t count) {       \
        DAVSIM_ASC_COUNTED(name(dst, src, value, 1, 1, 1, DAVSIM_ASC_DENSE(D, T)))                  \
    }                                                                                               \
    DAVSIM_ASC_SYNC(name, 4)
#define DAVSIM_ASC_SCALAR(name, intrinsic, ...) \
    DAVSIM_ASC_WITH_SCALAR(name, intrinsic(dst, src, value, DAVSIM_ASC_STRIDES_2), ::davsim::c_api::Same<T>, __VA_ARGS__)

DAVSIM_ASC_UNARY(asc_abs, vabs, DAVSIM_ASC_FLOATS)
DAVSIM_ASC_UNARY(asc_exp, vexp, DAVSIM_ASC_FLOATS)
DAVSIM_ASC_UNARY(asc_log, vln, DAVSIM_ASC_FLOATS)
DAVSIM_ASC_UNARY(asc_rcp, vrec, DAVSIM_ASC_FLOATS)
DAVSIM_ASC_UNARY(asc_sqrt, vsqrt, DAVSIM_ASC_FLOATS)
DAVSIM_ASC_UNARY(asc_rsqrt, vrsqrt, DAVSIM_ASC_FLOATS)
DAVSIM_ASC_UNARY(asc_relu, vrelu, DAVSIM_ASC_FLOATS, int32_t)
DAVSIM_ASC_UNARY(asc_not, vnot, int16_t, uint16_t)
DAVSIM_ASC_UNARY(asc_copy, vcopy, DAVSIM_ASC_INTEGERS)

// `name` is the intrinsic for the types, which may narrow the result.
#define DAVSIM_ASC_NARROWING(name)                                                                   \
    template <class D, class T, class... Strides>                                                    \
    DAVSIM_INLINE void name##_any(__ubuf__ D* dst, __ubuf__ T* a, __ubuf__ T* b, Strides... strides) { \
        if constexpr (__is_same(D, T)) name(dst, a, b, strides...);                                  \
        else if constexpr (__is_same(T, float)) name##conv_f322f16(dst, a, b, strides..., false);    \
        else if constexpr (__is_same(T, half)) name##conv_f162s8(dst, a, b, strides..., false);      \
        else name##conv_s162s8(dst, a, b, strides..., false);                                        \
    }
namespace davsim::c_api {
DAVSIM_ASC_NARROWING(vaddrelu)
DAVSIM_ASC_NARROWING(vsubrelu)
}  // namespace davsim::c_api

DAVSIM_ASC_BINARY(asc_add, vadd, DAVSIM_ASC_NUMBERS)
DAVSIM_ASC_BINARY(asc_sub, vsub, DAVSIM_ASC_NUMBERS)
DAVSIM_ASC_BINARY(asc_mul, vmul, DAVSIM_ASC_NUMBERS)
DAVSIM_ASC_BINARY(asc_div, vdiv, DAVSIM_ASC_FLOATS)
DAVSIM_ASC_BINARY(asc_max, vmax, DAVSIM_ASC_NUMBERS)
DAVSIM_ASC_BINARY(asc_min, vmin, DAVSIM_ASC_NUMBERS)
DAVSIM_ASC_BINARY(asc_and, vand, int16_t, uint16_t)
DAVSIM_ASC_BINARY(asc_or, vor, int16_t, uint16_t)
DAVSIM_ASC_BINARY(asc_fma, vmla, DAVSIM_ASC_FLOATS)
DAVSIM_ASC_BINARY(asc_mul_add, vmadd, DAVSIM_ASC_FLOATS)
DAVSIM_ASC_BINARY(asc_mul_add_relu, vmaddrelu, DAVSIM_ASC_FLOATS)
DAVSIM_ASC_BINARY(asc_add_relu, davsim::c_api::vaddrelu_any, DAVSIM_ASC_FLOATS, int16_t)
DAVSIM_ASC_BINARY(asc_sub_relu, davsim::c_api::vsubrelu_any, DAVSIM_ASC_FLOATS, int16_t)
DAVSIM_ASC_BINARY(asc_mul_cast_half2int8, vmulconv_f162s8, half)
DAVSIM_ASC_BINARY(asc_mul_cast_half2uint8, vmulconv_f162u8, half)
DAVSIM_ASC_BINARY(asc_select, vsel, DAVSIM_ASC_FLOATS)

DAVSIM_ASC_SCALAR(asc_add_scalar, vadds, DAVSIM_ASC_NUMBERS)
DAVSIM_ASC_SCALAR(asc_mul_scalar, vmuls, DAVSIM_ASC_NUMBERS)
DAVSIM_ASC_SCALAR(asc_max_scalar, vmaxs, DAVSIM_ASC_NUMBERS)
DAVSIM_ASC_SCALAR(asc_min_scalar, vmins, DAVSIM_ASC_NUMBERS)
DAVSIM_ASC_SCALAR(asc_leakyrelu, vlrelu, DAVSIM_ASC_FLOATS)
DAVSIM_ASC_SCALAR(asc_axpy, vaxpy, DAVSIM_ASC_FLOATS)
// The scalar is negated as a float, as on a device, so a large int32_t is rounded.
DAVSIM_ASC_WITH_SCALAR(asc_sub_scalar, vadds(dst, src, static_cast<T>(0.f - static_cast<float>(value)), DAVSIM_ASC_STRIDES_2),
                       ::davsim::c_api::Same<T>, DAVSIM_ASC_NUMBERS)
DAVSIM_ASC_WITH_SCALAR(asc_shiftleft, vshl(dst, src, value, DAVSIM_ASC_STRIDES_2), uint32_t, DAVSIM_ASC_INTEGERS)
DAVSIM_ASC_WITH_SCALAR(asc_shiftright, vshr(dst, src, value, DAVSIM_ASC_STRIDES_2, false), int32_t, DAVSIM_ASC_INTEGERS)
DAVSIM_ASC_WITH_SCALAR(asc_shiftright_round, vshr(dst, src, value, DAVSIM_ASC_STRIDES_2, true), int32_t, int16_t, int32_t)

// Into the compare mask, into UB, and with a scalar.
#define DAVSIM_ASC_COMPARISON(relation)                                                                           \
    template <class T> DAVSIM_INLINE void asc_##relation(__ubuf__ T* a, __ubuf__ T* b, DAVSIM_ASC_TAKES_3) {      \
        DAVSIM_ASC_TYPES(asc_##relation, T, half, float);                                                         \
        if ASC_IS_AIV vcmp_##relation(a, b, DAVSIM_ASC_STRIDES_3);                                                \
    }                                                                                                             \
    template <class T>                                                                                            \
    DAVSIM_INLINE void asc_##relation(__ubuf__ uint8_t* dst, __ubuf__ T* a, __ubuf__ T* b, DAVSIM_ASC_TAKES_3) {  \
        if ASC_IS_AIV vcmpv_##relation(dst, a, b, DAVSIM_ASC_STRIDES_3);                                          \
    }                                                                                                             \
    template <class T>                                                                                            \
    DAVSIM_INLINE void asc_##relation##_scalar(__ubuf__ uint8_t* dst, __ubuf__ T* src,                            \
                                               ::davsim::c_api::Same<T> value, DAVSIM_ASC_TAKES_2) {              \
        if ASC_IS_AIV vcmpvs_##relation(dst, src, value, DAVSIM_ASC_STRIDES_2);                                   \
    }                                                                                                             \
    DAVSIM_ASC_SYNC(asc_##relation, 9)                                                                            \
    DAVSIM_ASC_SYNC(asc_##relation, 10)                                                                           \
    DAVSIM_ASC_SYNC(asc_##relation##_scalar, 8)
DAVSIM_ASC_COMPARISON(eq)
DAVSIM_ASC_COMPARISON(ne)
DAVSIM_ASC_COMPARISON(lt)
DAVSIM_ASC_COMPARISON(le)
DAVSIM_ASC_COMPARISON(gt)
DAVSIM_ASC_COMPARISON(ge)

// Further arguments are the intrinsic's last.
#define DAVSIM_ASC_REDUCTION(name, intrinsic, ...)                                                                \
    template <class T>                                                                                            \
    DAVSIM_INLINE void name(__ubuf__ T* dst, __ubuf__ T* src, int64_t repeats, int64_t dst_repeat,                \
                            int64_t src_block, int64_t src_repeat) {                                              \
        if ASC_IS_AIV intrinsic(dst, src, repeats, dst_repeat, src_block, src_repeat, ##__VA_ARGS__);             \
    }                                                                                                             \
    template <class T> DAVSIM_INLINE void name(__ubuf__ T* dst, __ubuf__ T* src, uint32_t count) {                \
        DAVSIM_ASC_COUNTED(name(dst, src, 1, 1, 1, 8))                                                            \
    }                                                                                                             \
    DAVSIM_ASC_SYNC(name, 3)
#define DAVSIM_ASC_EXTREMES(which)                                                                \
    DAVSIM_ASC_REDUCTION(asc_datablock_reduce_##which, vcg##which)                                \
    DAVSIM_ASC_REDUCTION(asc_repeat_reduce_##which##_value_index, vc##which, Order_t::VALUE_INDEX) \
    DAVSIM_ASC_REDUCTION(asc_repeat_reduce_##which##_index_value, vc##which, Order_t::INDEX_VALUE) \
    DAVSIM_ASC_REDUCTION(asc_repeat_reduce_##which##_only_value, vc##which, Order_t::ONLY_VALUE)  \
    DAVSIM_ASC_REDUCTION(asc_repeat_reduce_##which##_only_index, vc##which, Order_t::ONLY_INDEX)  \
    template <class T> DAVSIM_INLINE void asc_get_reduce_##which##_cnt(T& value, uint32_t& index) { \
        DAVSIM_ASC_TYPES(asc_get_reduce_##which##_cnt, T, half, float);                           \
        if ASC_IS_AIV {                                                                           \
            const uint64_t word = get_max_min_cnt();                                              \
            value = __builtin_bit_cast(T, static_cast<::davsim::c_api::Word<T>>(word));           \
            index = word >> 32;                                                                   \
        }                                                                                         \
    }
DAVSIM_ASC_EXTREMES(max)
DAVSIM_ASC_EXTREMES(min)
DAVSIM_ASC_REDUCTION(asc_datablock_reduce_sum, vcgadd)
DAVSIM_ASC_REDUCTION(asc_pair_reduce_sum, vcpadd)
DAVSIM_ASC_REDUCTION(asc_repeat_reduce_sum, vcadd, 0)

template <class T>
DAVSIM_INLINE void asc_duplicate(__ubuf__ T* dst, davsim::c_api::Same<T> value, int64_t repeats, int64_t dst_block,
                                 int64_t dst_repeat) {
    if ASC_IS_AIV vector_dup(dst, value, repeats, dst_block, 1, dst_repeat, 0);
}
template <class T> DAVSIM_INLINE void asc_duplicate(__ubuf__ T* dst, davsim::c_api::Same<T> value, uint32_t count) {
    DAVSIM_ASC_COUNTED(asc_duplicate(dst, value, 1, 1, 8))
}
DAVSIM_ASC_SYNC(asc_duplicate, 3)

template <class T>
DAVSIM_INLINE void asc_brcb(__ubuf__ T* dst, __ubuf__ T* src, int64_t dst_block, int64_t dst_repeat, int64_t repeats) {
    DAVSIM_ASC_TYPES(asc_brcb, T, uint16_t, uint32_t);
    if ASC_IS_AIV vbrcb(dst, src, dst_block, dst_repeat, repeats);
}
DAVSIM_ASC_SYNC(asc_brcb, 5)

template <class T>
DAVSIM_INLINE void asc_gather(__ubuf__ T* dst, __ubuf__ T* src, __ubuf__ uint32_t* offsets, int64_t dst_repeat,
                              int64_t repeats) {
    if ASC_IS_AIV vgather(dst, offsets, (uint64_t)src, dst_repeat, repeats);
}
template <class T>
DAVSIM_INLINE void asc_gather(__ubuf__ T* dst, __ubuf__ T* src, __ubuf__ uint32_t* offsets, uint32_t count) {
    DAVSIM_ASC_COUNTED(asc_gather(dst, src, offsets, 8, 1))
}
DAVSIM_ASC_SYNC(asc_gather, 4)
template <class T>
DAVSIM_INLINE void asc_gather_datablock(__ubuf__ T* dst, __ubuf__ T* src, __ubuf__ uint32_t* offsets,
                                        int64_t dst_repeat, int64_t dst_block, int64_t repeats) {
    DAVSIM_ASC_TYPES(asc_gather_datablock, T, uint16_t, uint32_t);
    if ASC_IS_AIV vgatherb(dst, offsets, (uint64_t)src, dst_repeat, dst_block, repeats);
}
DAVSIM_ASC_SYNC(asc_gather_datablock, 6)

template <class T>
DAVSIM_INLINE void asc_reduce(__ubuf__ T* dst, __ubuf__ T* src, __ubuf__ T* chosen, int64_t repeats, int64_t src_block,
                              int64_t pattern, int64_t src_repeat, int64_t chosen_repeat) {
    DAVSIM_ASC_TYPES(asc_reduce, T, uint16_t, uint32_t);
    if ASC_IS_AIV vreducev2(dst, src, chosen, repeats, src_block, pattern, src_repeat, chosen_repeat);
}
template <class T> DAVSIM_INLINE void asc_reduce(__ubuf__ T* dst, __ubuf__ T* src, __ubuf__ T* chosen, uint32_t count) {
    DAVSIM_ASC_COUNTED(asc_reduce(dst, src, chosen, 1, 1, 0, 8, 8))
}
DAVSIM_ASC_SYNC(asc_reduce, 4)
// Its instruction, `vreduce`, is an older chip's, and no source says what its strides mean on A2.
template <class T> DAVSIM_INLINE void asc_squeeze(__ubuf__ T*, __ubuf__ T*, __ubuf__ T*, DAVSIM_ASC_TAKES_3) {
    if ASC_IS_AIV davsim::c_api::not_modelled("asc_squeeze");
}

template <class T>
DAVSIM_INLINE void asc_bitsort(__ubuf__ T* dst, __ubuf__ T* scores, __ubuf__ uint32_t* indices, int64_t repeats) {
    if ASC_IS_AIV vbitsort(dst, scores, indices, repeats);
}
DAVSIM_ASC_SYNC(asc_bitsort, 4)
template <class T>
DAVSIM_INLINE void asc_mrgsort4(__ubuf__ T* dst, __ubuf__ T** lists, uint8_t repeats, uint16_t length0,
                                uint16_t length1, uint16_t length2, uint16_t length3, bool until_one_ends,
                                uint8_t valid) {
    const uint64_t lengths = length0 | uint64_t{length1} << 16 | uint64_t{length2} << 32 | uint64_t{length3} << 48;
    if ASC_IS_AIV vmrgsort4(dst, lists, lengths, repeats | (valid & 15) << 8 | until_one_ends << 12);
}
DAVSIM_ASC_SYNC(asc_mrgsort4, 9)

template <class T> DAVSIM_INLINE void asc_transpose(__ubuf__ T* dst, __ubuf__ T* src) {
    DAVSIM_ASC_TYPES(asc_transpose, T, int16_t, uint16_t);
    if ASC_IS_AIV vtranspose(dst, src);
}
DAVSIM_ASC_SYNC(asc_transpose, 2)
template <class T> DAVSIM_INLINE void asc_set_va_reg(ub_addr8_t which, __ubuf__ T** blocks) {
    if ASC_IS_AIV set_va_reg_sb(which, blocks);
}
#define DAVSIM_ASC_TRANSPOSE(width, arity)                                                         \
    template <class... Figures, std::enable_if_t<sizeof...(Figures) == arity - 2, int> = 0>        \
    DAVSIM_INLINE void asc_transto5hd_##width(ub_addr8_t dst, ub_addr8_t src, Figures... figures) { \
        if ASC_IS_AIV scatter_vnchwconv_##width(dst, src, figures...);                             \
    }                                                                                              \
    DAVSIM_ASC_SYNC(asc_transto5hd_##width, arity)
DAVSIM_ASC_TRANSPOSE(b8, 7)
DAVSIM_ASC_TRANSPOSE(b16, 5)
DAVSIM_ASC_TRANSPOSE(b32, 5)

DAVSIM_INLINE void asc_set_mask_count() { if ASC_IS_AIV set_mask_count(); }
DAVSIM_INLINE void asc_set_mask_norm() { if ASC_IS_AIV set_mask_norm(); }
DAVSIM_INLINE void asc_set_vector_mask(uint64_t high, uint64_t low) { if ASC_IS_AIV set_vector_mask(high, low); }
DAVSIM_INLINE void asc_set_cmp_mask(__ubuf__ void* src) { if ASC_IS_AIV set_cmpmask(src); }
DAVSIM_INLINE void asc_get_cmp_mask(__ubuf__ void* dst) { if ASC_IS_AIV get_cmpmask(dst); }
DAVSIM_INLINE int64_t asc_get_rsvd_count() { return davsim::c_api::ON_CUBE ? 0 : get_rsvd_cnt(); }
DAVSIM_INLINE int64_t asc_get_acc_val() { return davsim::c_api::ON_CUBE ? 0 : get_acc_val(); }
DAVSIM_INLINE void asc_get_vms4_sr(uint16_t taken[ASC_C_API_MRGSORT_ELEMENT_LEN]) {
    if ASC_IS_AIV {
        const uint64_t word = get_vms4_sr();
        for (int list = 0; list < ASC_C_API_MRGSORT_ELEMENT_LEN; list++) taken[list] = word >> 16 * list;
    }
}
