// Scalar arithmetic, system variables, caches and atomics.
#pragma once

DAVSIM_INLINE void asc_init() {
    if ASC_IS_AIV set_atomic_none(), set_mask_norm(), set_vector_mask(-1, -1);
}

DAVSIM_INLINE uint64_t asc_clear_nthbit(uint64_t bits, int64_t index) { return sbitset0(bits, index); }
DAVSIM_INLINE uint64_t asc_set_nthbit(uint64_t bits, int64_t index) { return sbitset1(bits, index); }
DAVSIM_INLINE int64_t asc_clz(uint64_t bits) { return clz(bits); }
DAVSIM_INLINE int64_t asc_ffs(uint64_t bits) { return sff1(bits); }
DAVSIM_INLINE int64_t asc_ffz(uint64_t bits) { return sff0(bits); }
DAVSIM_INLINE int64_t asc_popc(uint64_t bits) { return bcnt1(bits); }
DAVSIM_INLINE int64_t asc_zero_bits_cnt(uint64_t bits) { return bcnt0(bits); }
DAVSIM_INLINE int64_t asc_sflbits(int64_t bits) { return sflbits(bits); }

union asc_store_atomic_config {
    uint64_t config = 0;
    struct {
        uint64_t atomic_type : 3, atomic_op : 2;
    };
};

// Registers that no intrinsic of ours reads back.
namespace davsim::c_api {
inline uint64_t ffts_base, store_atomics;
}

DAVSIM_INLINE int64_t asc_get_block_idx() { return get_block_idx(); }
DAVSIM_INLINE int64_t asc_get_block_num() { return get_block_num(); }
DAVSIM_INLINE int64_t asc_get_sub_block_id() { return get_subblockid(); }
DAVSIM_INLINE int64_t asc_get_sub_block_num() { return get_subblockdim(); }
DAVSIM_INLINE int64_t asc_get_core_id() { return get_coreid(); }
DAVSIM_INLINE int64_t asc_get_ctrl() { return get_ctrl(); }
DAVSIM_INLINE void asc_set_ctrl(uint64_t word) { set_ctrl(word); }
DAVSIM_INLINE int64_t asc_get_status() { return get_status(); }
DAVSIM_INLINE int64_t asc_get_system_cycle() { return get_sys_cnt(); }
DAVSIM_INLINE uint64_t asc_get_phy_buf_addr(uint64_t offset) { return get_imm(offset); }
DAVSIM_INLINE void asc_get_arch_ver(uint32_t& version) { version = 0x220; }
DAVSIM_INLINE void asc_set_ffts_base_addr(uint64_t address) { set_ffts_base_addr(davsim::c_api::ffts_base = address); }
DAVSIM_INLINE int64_t asc_get_ffts_base_addr() {
    using namespace davsim::c_api;
    return ffts_base != 0 ? ffts_base : not_modelled("asc_get_ffts_base_addr before asc_set_ffts_base_addr");
}
DAVSIM_INLINE int64_t asc_get_program_counter() {
    davsim::c_api::note("asc_get_program_counter gives 0: code has no address here");
    return 0;
}
#define DAVSIM_ASC_UNKNOWN(name) \
    DAVSIM_INLINE int64_t name() { return davsim::c_api::not_modelled(#name); }
DAVSIM_ASC_UNKNOWN(asc_get_overflow_status)
DAVSIM_ASC_UNKNOWN(asc_get_phy_stack_base)
DAVSIM_ASC_UNKNOWN(asc_get_smmu_tag_version)
DAVSIM_ASC_UNKNOWN(asc_get_sys_virtual_base)
#undef DAVSIM_ASC_UNKNOWN

DAVSIM_INLINE void asc_icache_preload(const void*, int64_t) {
    davsim::c_api::note("prefetches are ignored: they change no value and order nothing");
}
DAVSIM_INLINE void asc_datacache_preload(__gm__ uint64_t*, int64_t) { asc_icache_preload(nullptr, 0); }
DAVSIM_INLINE int64_t asc_get_icache_preload_status() { return get_icache_prl_st(); }
DAVSIM_INLINE void asc_dcci_single(__gm__ void* line) { dcci(line, SINGLE_CACHE_LINE); }
DAVSIM_INLINE void asc_ub_dcci_single(__ubuf__ void* line) { dcci(line, SINGLE_CACHE_LINE, CACHELINE_UB); }
DAVSIM_INLINE void asc_dcci_entire_all() { dcci((__gm__ void*)0, ENTIRE_DATA_CACHE, CACHELINE_ALL); }
DAVSIM_INLINE void asc_dcci_entire_ub() { dcci((__gm__ void*)0, ENTIRE_DATA_CACHE, CACHELINE_UB); }
DAVSIM_INLINE void asc_dcci_entire_out() { dcci((__gm__ void*)0, ENTIRE_DATA_CACHE, CACHELINE_OUT); }
DAVSIM_INLINE void asc_dcci_entire_atomic() { dcci((__gm__ void*)0, ENTIRE_DATA_CACHE, CACHELINE_ATOMIC); }

#define DAVSIM_ASC_ATOMICS(type, code)                                                           \
    DAVSIM_INLINE void asc_set_atomic_add_##type() { set_atomic_add(), set_atomic_##code(); } \
    DAVSIM_INLINE void asc_set_atomic_max_##type() { set_atomic_max(), set_atomic_##code(); } \
    DAVSIM_INLINE void asc_set_atomic_min_##type() { set_atomic_min(), set_atomic_##code(); }
DAVSIM_ASC_ATOMICS(int8, s8)
DAVSIM_ASC_ATOMICS(int16, s16)
DAVSIM_ASC_ATOMICS(int, s32)
DAVSIM_ASC_ATOMICS(float16, f16)
DAVSIM_ASC_ATOMICS(bfloat, bf16)
DAVSIM_ASC_ATOMICS(float, f32)
#undef DAVSIM_ASC_ATOMICS
DAVSIM_INLINE void asc_set_atomic_none() { set_atomic_none(); }
DAVSIM_INLINE void asc_set_store_atomic_config_v1(uint16_t type, uint16_t operation) {
    set_st_atomic_cfg(type, operation);
    davsim::c_api::store_atomics = type | operation << 3;
}
DAVSIM_INLINE void asc_get_store_atomic_config(asc_store_atomic_config& into) {
    into.config = davsim::c_api::store_atomics;
}
