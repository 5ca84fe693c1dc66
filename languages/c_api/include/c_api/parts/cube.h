// The cube unit, and the copies that change a matrix's format.
#pragma once

union asc_fill_value_config {
    uint64_t config = 0;
    struct {
        uint64_t repeat : 15, : 1, blk_num : 15, : 1, dst_gap : 15;
    };
};
union asc_load3d_v2_config {
    uint64_t config = 1 << 16;
    struct {
        uint64_t rpt_stride : 16, rpt_time : 8, rpt_mode : 1;
    };
};
union asc_l13d_fmatrix_config {
    uint64_t config = 0;
    struct {
        uint16_t l1_height, l1_width;
        uint8_t padding_left_size, padding_right_size, padding_top_size, padding_bottom_size;
    };
};

namespace davsim::c_api {
constexpr int CTRL_HF32 = 46, CTRL_HF32_ROUNDING = 47, CTRL_N_FIRST = 51;
DAVSIM_INLINE void write_ctrl(int bit, bool value) { set_ctrl(value ? sbitset1(get_ctrl(), bit) : sbitset0(get_ctrl(), bit)); }
// What `set_fpc` was last given.
inline uint64_t fixpipe_tables;
}  // namespace davsim::c_api

DAVSIM_INLINE void asc_enable_hf32() { davsim::c_api::write_ctrl(davsim::c_api::CTRL_HF32, true); }
DAVSIM_INLINE void asc_set_fp32_mode() { davsim::c_api::write_ctrl(davsim::c_api::CTRL_HF32, false); }
DAVSIM_INLINE void asc_enable_hf32_trans(uint32_t mode) { davsim::c_api::write_ctrl(davsim::c_api::CTRL_HF32_ROUNDING, mode); }
DAVSIM_INLINE void asc_set_mmad_direction_m() { davsim::c_api::write_ctrl(davsim::c_api::CTRL_N_FIRST, false); }
DAVSIM_INLINE void asc_set_mmad_direction_n() { davsim::c_api::write_ctrl(davsim::c_api::CTRL_N_FIRST, true); }

DAVSIM_INLINE void asc_set_l0c2gm_config(uint8_t relu, uint8_t quant, bool unit_flag) {
    if ASC_IS_AIC set_fpc(davsim::c_api::fixpipe_tables = relu | quant << 8 | uint64_t{unit_flag} << 63);
}
DAVSIM_INLINE uint64_t asc_get_l0c2gm_relu() { return davsim::c_api::fixpipe_tables & 255; }
DAVSIM_INLINE uint64_t asc_get_l0c2gm_prequant() { return davsim::c_api::fixpipe_tables >> 8 & 255; }
DAVSIM_INLINE uint64_t asc_get_l0c2gm_unitflag() { return davsim::c_api::fixpipe_tables >> 63; }
DAVSIM_INLINE void asc_set_l0c2gm_lrelu_alpha(float slope) { if ASC_IS_AIC set_lrelu_alpha(slope); }
DAVSIM_INLINE void asc_set_l0c_copy_prequant(uint64_t word) { if ASC_IS_AIC set_quant_pre(word); }
DAVSIM_INLINE void asc_set_l0c_copy_params(uint16_t matrices, uint16_t src_stride, uint16_t dst_stride) {
    if ASC_IS_AIC set_nd_para(matrices | uint64_t{src_stride} << 16 | uint64_t{dst_stride} << 32);
}
DAVSIM_INLINE void asc_set_l13d_fmatrix(asc_l13d_fmatrix_config& image) { if ASC_IS_AIC set_fmatrix(image.config); }
DAVSIM_INLINE void asc_set_l13d_fmatrix_b(asc_l13d_fmatrix_config& image) { if ASC_IS_AIC set_fmatrix_b(image.config); }
DAVSIM_INLINE void asc_set_l13d_rpt(asc_load3d_v2_config& repeats) { if ASC_IS_AIC set_l3d_rpt(repeats.config); }
DAVSIM_INLINE void asc_set_l13d_size(uint64_t size) { if ASC_IS_AIC set_l1_3d_size(size); }
// A word stands for a byte.
template <class T> DAVSIM_INLINE void asc_set_l13d_padding(T value) {
    DAVSIM_ASC_TYPES(asc_set_l13d_padding, T, uint64_t, half, int16_t, uint16_t);
    if ASC_IS_AIV return;
    else if constexpr (sizeof(T) == 2) set_padding(davsim::c_api::bits_of(value));
    else set_padding(value << 8 | (value & 255));
}

// A call with so many arguments, whose figures go to the intrinsic as they are.
#define DAVSIM_ASC_CUBE_CALL(name, arity, to, from, ...)                                                  \
    template <class D, class T, class... Figures, std::enable_if_t<sizeof...(Figures) == arity - 2, int> = 0> \
    DAVSIM_INLINE void name(to D* dst, from T* src, Figures... figures) {                                 \
        if ASC_IS_AIC {                                                                                   \
            __VA_ARGS__;                                                                                  \
        }                                                                                                 \
    }                                                                                                     \
    DAVSIM_ASC_SYNC(name, arity)
// Four-bit elements have intrinsics of their own, and the fixpipe's may be given as untyped memory.
#define DAVSIM_ASC_OR_NIBBLES(T, intrinsic, suffix, ...)                                   \
    if constexpr (davsim::c_api::ONE_OF<T, int4b_t, void>) intrinsic##suffix(__VA_ARGS__); \
    else intrinsic(__VA_ARGS__)

#define DAVSIM_ASC_INTO_L0(side, space)                                                                              \
    DAVSIM_ASC_CUBE_CALL(asc_copy_gm2l0##side, 6, space, __gm__,                                                     \
                         DAVSIM_ASC_OR_NIBBLES(T, load_gm_to_c##side, _s4, dst, src, figures..., 0, __cce_scalar::inc)) \
    DAVSIM_ASC_CUBE_CALL(asc_copy_l12l0##side, 6, space, __cbuf__,                                                   \
                         DAVSIM_ASC_OR_NIBBLES(T, load_cbuf_to_c##side, _s4, dst, src, figures..., 0, false,         \
                                               __cce_scalar::inc))                                                   \
    DAVSIM_ASC_CUBE_CALL(asc_copy_l12l0##side, 17, space, __cbuf__,                                                  \
                         DAVSIM_ASC_OR_NIBBLES(T, img2colv2_cbuf_to_c##side, _s4, dst, src, figures...))             \
    DAVSIM_ASC_CUBE_CALL(asc_copy_l12l0##side##_trans, 8, space, __cbuf__,                                           \
                         DAVSIM_ASC_OR_NIBBLES(T, load_cbuf_to_c##side##_transpose, _s4, dst, src, figures...))
DAVSIM_ASC_INTO_L0(a, __ca__)
DAVSIM_ASC_INTO_L0(b, __cb__)

// Two pointers to one of these types load fractals, and any others copy bursts.
template <class T,
          std::enable_if_t<davsim::c_api::ONE_OF<T, int8_t, uint8_t, half, bfloat16_t, int32_t, uint32_t, float>, int> = 0>
DAVSIM_INLINE void asc_copy_gm2l1(__cbuf__ T* dst, __gm__ T* src, int64_t first, int64_t repeats, int64_t src_stride,
                                  int64_t dst_gap) {
    if ASC_IS_AIC load_gm_to_cbuf(dst, src, first, repeats, src_stride, dst_gap, 0, __cce_scalar::inc);
}
DAVSIM_ASC_SYNC(asc_copy_gm2l1, 6)
DAVSIM_ASC_CUBE_CALL(asc_copy_gm2l1_nd2nz, 10, __cbuf__, __gm__,
                     DAVSIM_ASC_BY_WIDTH(T, copy_gm_to_cbuf_multi_nd2nz, b32s, dst, src, 0, figures...))
DAVSIM_ASC_CUBE_CALL(asc_copy_l0c2gm, 11, __gm__, __cc__,
                     DAVSIM_ASC_OR_NIBBLES(D, copy_matrix_cc_to_gm, _b4, dst, src, 0, figures...))
DAVSIM_ASC_CUBE_CALL(asc_copy_l0c2l1, 11, __cbuf__, __cc__,
                     DAVSIM_ASC_OR_NIBBLES(D, copy_matrix_cc_to_cbuf, _b4, dst, src, 0, figures...))

template <class T, class... Figures> DAVSIM_INLINE void asc_load_image_to_cbuf(__cbuf__ T* dst, Figures... figures) {
    if ASC_IS_AIC load_image_to_cbuf(dst, figures..., 0);
}
DAVSIM_ASC_SYNC(asc_load_image_to_cbuf, 10)

DAVSIM_INLINE void asc_copy_l12l0b_sparse(__cb__ int8_t* dst, __cbuf__ int8_t* src, __cbuf__ int8_t* indices,
                                          int64_t first, int64_t repeats) {
    if ASC_IS_AIC load_cbuf_to_cb_sp(dst, (__cbuf__ int8_t*)((uint64_t)src | (uint64_t)indices << 32), first, repeats);
}
DAVSIM_ASC_SYNC(asc_copy_l12l0b_sparse, 5)

// The value is 16 bits, which fill both halves of each word, or a word.
#define DAVSIM_ASC_FILL(name, space, intrinsic)                                                                  \
    template <class T, class Value>                                                                              \
    DAVSIM_INLINE void name(space T* dst, Value value, const asc_fill_value_config& shape) {                     \
        DAVSIM_ASC_TYPES(name, Value, half, bfloat16_t, uint32_t);                                               \
        if ASC_IS_AIC intrinsic(dst, shape.config, davsim::c_api::bits_of(value) * (sizeof value == 2 ? 0x10001 : 1)); \
    }                                                                                                            \
    DAVSIM_ASC_SYNC(name, 3)
DAVSIM_ASC_FILL(asc_fill_l1, __cbuf__, create_cbuf_matrix)
DAVSIM_ASC_FILL(asc_fill_l0a, __ca__, create_ca_matrix)
DAVSIM_ASC_FILL(asc_fill_l0b, __cb__, create_cb_matrix)

// The figures start with m, k and n.
#define DAVSIM_ASC_PRODUCT(name, arity, intrinsic)                                                            \
    template <class D, class T, class... Figures, std::enable_if_t<sizeof...(Figures) == arity - 3, int> = 0> \
    DAVSIM_INLINE void name(__cc__ D* c, __ca__ T* a, __cb__ T* b, Figures... figures) {                      \
        if ASC_IS_AIC intrinsic(c, a, b, figures...);                                                         \
    }                                                                                                         \
    DAVSIM_ASC_SYNC(name, arity)
DAVSIM_ASC_PRODUCT(asc_mmad, 10, mad)
DAVSIM_ASC_PRODUCT(asc_mmad, 13, mad)
DAVSIM_ASC_PRODUCT(asc_mmad_s4, 10, mad_s4)
DAVSIM_ASC_PRODUCT(asc_mmad_s4, 13, mad_s4)
DAVSIM_ASC_PRODUCT(asc_mmad_sparse, 9, mad_sp)
