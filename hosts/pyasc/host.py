"""`asc.lib.host` on davsim's tiler. The names of methods and parameters are pyasc's."""

import ctypes
import operator
from collections.abc import Callable
from dataclasses import astuple, dataclass
from enum import IntEnum
from typing import Any

from davsim.hosts.pyasc.tilers import Tiler, enumerations
from davsim.isa.model.machine import Machine


@dataclass
class MatmulConfigParams:
    mm_config_type: int = 1
    enable_l1_cache_ub: bool = False
    schedule_type: int = 0
    traverse: int = 0
    en_vec_nd2nz: bool = False


class MatmulApiTiling:
    def __init__(self, platform: Machine) -> None:
        self._tiler = Tiler(platform)

    def _call(self, method: str, *arguments: Any) -> int:
        return self._tiler.call(method, *map(operator.index, arguments))[0]

    def _three(self, method: str) -> tuple[int, ...] | None:
        status, words = self._tiler.call(method)
        return None if status else tuple(words[:3])

    def get_tiling(self, tiling: Any) -> int:
        status, words = self._tiler.call("GetTiling")
        if status == 0:
            ctypes.memmove(tiling.addressof(), (ctypes.c_int32 * len(words))(*words), len(tiling.pack()))
        return status

    def get_base_m(self) -> int:
        return self._call("GetBaseM")

    def get_base_n(self) -> int:
        return self._call("GetBaseN")

    def get_base_k(self) -> int:
        return self._call("GetBaseK")

    def set_a_type(self, pos: int, type: int, data_type: int, is_trans: bool = False) -> int:
        return self._call("SetAType", pos, type, data_type, is_trans)

    def set_b_type(self, pos: int, type: int, data_type: int, is_trans: bool = False) -> int:
        return self._call("SetBType", pos, type, data_type, is_trans)

    def set_c_type(self, pos: int, type: int, data_type: int) -> int:
        return self._call("SetCType", pos, type, data_type)

    def set_bias_type(self, pos: int, type: int, data_type: int) -> int:
        return self._call("SetBiasType", pos, type, data_type)

    def enable_bias(self, is_bias_in: bool = False) -> int:
        return self._call("EnableBias", is_bias_in)

    def set_dequant_type(self, dequant_type: int) -> int:
        return self._call("SetDequantType", dequant_type)

    def set_shape(self, m: int, n: int, k: int) -> int:
        return self._call("SetShape", m, n, k)

    def set_org_shape(
        self, org_m_in: int, org_n_in: int, org_k_in: int = -1, org_kb_in: int = -1, *, org_ka_in: int = -1
    ) -> int:
        return self._call("SetOrgShape", org_m_in, org_n_in, max(org_k_in, org_ka_in), org_kb_in)

    def set_fix_split(self, base_m_in: int = -1, base_n_in: int = -1, base_k_in: int = -1) -> int:
        return self._call("SetFixSplit", base_m_in, base_n_in, base_k_in)

    def set_traverse(self, traverse: int) -> int:
        return self._call("SetTraverse", traverse)

    def set_buffer_space(self, l1_size: int = -1, l0_c_size: int = -1, ub_size: int = -1, bt_size: int = -1) -> int:
        return self._call("SetBufferSpace", l1_size, l0_c_size, ub_size, bt_size)

    def set_matmul_config_params(
        self,
        mm_config_type: int | MatmulConfigParams = 1,
        enable_l1_cache_ub: bool = False,
        schedule_type: int = 0,
        traverse: int = 0,
        en_vec_nd2nz: bool = False,
        *,
        config_params: MatmulConfigParams | None = None,
    ) -> None:
        first = config_params or mm_config_type
        parts = first, enable_l1_cache_ub, schedule_type, traverse, en_vec_nd2nz
        self._call("SetMatmulConfigParams", *(astuple(first) if isinstance(first, MatmulConfigParams) else parts))

    def set_a_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._call("SetALayout", b, s, n, g, d)

    def set_b_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._call("SetBLayout", b, s, n, g, d)

    def set_c_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._call("SetCLayout", b, s, n, g, d)

    def set_batch_num(self, batch: int) -> int:
        return self._call("SetBatchNum", batch)

    def set_batch_info_for_normal(self, batch_a: int, batch_b: int, m: int, n: int, k: int) -> int:
        return self._call("SetBatchInfoForNormal", batch_a, batch_b, m, n, k)

    def set_mad_type(self, mad_type: int) -> int:
        return self._call("SetMadType", mad_type)

    def set_sparse(self, is_sparce_in: bool = False) -> int:
        return self._call("SetSparse", is_sparce_in)

    def set_split_range(
        self,
        max_base_m: int = -1,
        max_base_n: int = -1,
        max_base_k: int = -1,
        min_base_m: int = -1,
        min_base_n: int = -1,
        min_base_k: int = -1,
    ) -> int:
        return self._call("SetSplitRange", max_base_m, max_base_n, max_base_k, min_base_m, min_base_n, min_base_k)

    def set_double_buffer(
        self, a: bool, b: bool, c: bool, bias: bool, trans_nd2nz: bool = True, trans_nz2nd: bool = True
    ) -> int:
        return self._call("SetDoubleBuffer", a, b, c, bias, trans_nd2nz, trans_nz2nd)


class MultiCoreMatmulTiling(MatmulApiTiling):
    def set_dim(self, dim: int) -> int:
        return self._call("SetDim", dim)

    def set_single_shape(self, single_m_in: int = -1, single_n_in: int = -1, single_k_in: int = -1) -> int:
        return self._call("SetSingleShape", single_m_in, single_n_in, single_k_in)

    def set_single_range(
        self, max_m: int = -1, max_n: int = -1, max_k: int = -1, min_m: int = -1, min_n: int = -1, min_k: int = -1
    ) -> int:
        return self._call("SetSingleRange", max_m, max_n, max_k, min_m, min_n, min_k)

    def set_align_split(self, align_m: int, align_n: int, align_k: int) -> int:
        return self._call("SetAlignSplit", align_m, align_n, align_k)

    def enable_multi_core_split_k(self, flag: bool) -> None:
        self._call("EnableMultiCoreSplitK", flag)

    def get_single_shape(self) -> tuple[int, ...] | None:
        return self._three("GetSingleShape")

    def get_core_num(self) -> tuple[int, ...] | None:
        return self._three("GetCoreNum")


class BatchMatmulTiling(MatmulApiTiling):
    def get_core_num(self) -> tuple[int, ...] | None:
        cores = self._three("GetCoreNum")
        return cores and (*cores, 1, 1)


class HostLibrary:
    """Stands for pyasc's extension module. A platform is davsim's chip."""

    MatmulConfigParams = MatmulConfigParams
    MatmulApiTiling = MatmulApiTiling
    MultiCoreMatmulTiling = MultiCoreMatmulTiling
    BatchMatmulTiling = BatchMatmulTiling
    PlatformAscendC = Machine

    def __init__(self, chip: Callable[[], Machine]) -> None:
        self._chip = chip
        self.PlatformAscendCManager = self

    def get_instance(self, soc_version: str | None = None) -> Machine:
        return self._chip()

    def __getattr__(self, name: str) -> Any:
        if name not in enumerations():
            raise AttributeError(name)
        setattr(self, name, IntEnum(name, enumerations()[name]))
        return getattr(self, name)
