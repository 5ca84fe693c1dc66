"""The `llvm.hivm` intrinsics that the compiler's library calls, as instructions of the table.

Their arguments are those of the table's packed forms. Only the sort and the merge have a word that it lacks a form for.
"""

import re
from collections.abc import Callable

from davsim.frontend.ir.text import typed_value
from davsim.languages.triton.writer import Writer

Body = Callable[[Writer, re.Match[str], list[str]], str]
"""Writes what an intrinsic does with these arguments. Returns its result, if it has one."""

_TYPES = {"s8": "i8", "s16": "i16", "s32": "i32", "b16": "u16", "b32": "u32"}
_PRODUCTS = {"f162f32": "f16", "bf162f32": "bf16", "f322f32": "f32", "s8": "i8"}
_FIXPIPE = {
    "f32": ("f32", "f32"),
    "f2h": ("f32", "f16"),
    "f322bf16": ("f32", "bf16"),
    "s32": ("i32", "i32"),
    "s322f16": ("i32", "f16"),
    "s322s16": ("i32", "i16"),
    "s322s8": ("i32", "i8"),
}
_SAME_ARGUMENTS = {
    "BARRIER": "pipe_barrier",
    "DCCI": "dcci",
    "GET.ACC.VAL": "get_acc_val",
    "GET.CTRL": "get_ctrl",
    "GET.MAX.MIN.CNT": "get_max_min_cnt",
    "GET.RSVD.CNT": "get_rsvd_cnt",
    "MAD.s4": "mad_s4",
    "MOV.L1.TO.BT": "copy_cbuf_to_bt",
    "MOV.L1.TO.FB.v220": "copy_cbuf_to_fbuf",
    "MOV.L1.TO.OUT.V220.CUBE": "copy_cbuf_to_gm",
    "MOV.OUT.TO.L1.v220": "copy_gm_to_cbuf",
    "MOV.UB.TO.UB.v220": "copy_ubuf_to_ubuf",
    "CREATE.CBUF.MATRIX.bf16.ori": "create_cbuf_matrix_bf16",
}
_GEOMETRY = {"BLOCK.IDX": "block", "BLOCK.NUM": "blocks", "SUBBLOCKID": "subblock", "SUBBLOCKDIM": "subblocks"}
_ADDRESSES_IN_A_REGISTER = 8
_LISTS_IN_A_MERGE = 4


def _type(suffix: str) -> str:
    return _TYPES.get(suffix, suffix)


def _vector(out: Writer, found: re.Match[str], arguments: list[str]) -> str:
    name = found["name"].lower().replace(".", "_")
    return out.issue(name, *arguments, **{"dst" if name == "vgather" else "src0": _type(found["type"])})


def _fractal_load(out: Writer, found: re.Match[str], arguments: list[str]) -> str:
    name = f"load_cbuf_to_c{found['to'].lower()}{'_transpose' if found['how'] == 'TRANSPOSE' else ''}"
    if found["type"] == "s4":
        return out.issue(f"{name}_s4", *arguments)
    return out.issue(name, *arguments, src=_type(found["type"]))


def _nd_to_nz(out: Writer, found: re.Match[str], arguments: list[str]) -> str:
    return out.issue(f"copy_gm_to_cbuf_multi_nd2nz_b{found['bits']}", *arguments)


def _fixpipe(out: Writer, found: re.Match[str], arguments: list[str]) -> str:
    source, destination = _FIXPIPE[found[1]]
    return out.issue("copy_matrix_cc_to_gm", *arguments, src=source, dst=destination)


def _fill_with_half(out: Writer, found: re.Match[str], arguments: list[str]) -> str:
    *first, value = arguments
    bits = out.assign("i64", f"zext {out.assign('i16', f'bitcast {value} to i16')} to i64")
    return out.issue("create_cbuf_matrix", *first, out.assign("i64", f"mul {bits}, {0x10001}"), dst=found[1])


def _change_bit(out: Writer, found: re.Match[str], arguments: list[str]) -> str:
    bit = typed_value(out.assign("i64", f"shl i64 1, {typed_value(arguments[1])[1]}"))[1]
    word = out.assign("i64", f"or {arguments[0]}, {bit}")
    return word if found[1] == "1" else out.assign("i64", f"xor {word}, {bit}")


def _staged(out: Writer, name: str, size: int, index: str) -> str:
    """A pointer to a word that waits for the rest of its instruction. The optimiser does away with it."""
    out.declarations[f"@{name}"] = f"@{name} = global [{size} x i64] zeroinitializer"
    return out.assign("ptr", f"getelementptr i64, ptr @{name}, {index}")


def _issue_if_last(out: Writer, index: str, last: int) -> None:
    """The lines that follow run only for the last part of an instruction."""
    out.emit(f"br {out.assign('i1', f'icmp eq {index}, {last}')}, label %whole, label %part")
    out.lines += ["part:", "  ret void", "whole:"]


def _set_mask(out: Writer, _found: re.Match[str], arguments: list[str]) -> str:
    """`set_vector_mask` is one of these for the high word, and then one for the low."""
    index, word = arguments
    out.emit(f"store {word}, {_staged(out, 'mask', 2, index)}")
    _issue_if_last(out, index, 0)
    return out.issue("set_vector_mask", out.assign("i64", f"load i64, {_staged(out, 'mask', 2, 'i64 1')}"), word)


def _set_addresses(out: Writer, _found: re.Match[str], arguments: list[str]) -> str:
    """`set_va_reg_sb` is four of these, in order, each with two addresses."""
    register, index, first, second = arguments
    size = _ADDRESSES_IN_A_REGISTER
    out.emit(f"store {first}, {_staged(out, 'addresses', size, index)}")
    out.emit(f"store {second}, {_staged(out, 'addresses', size, out.assign('i64', f'add {index}, 1'))}")
    _issue_if_last(out, index, size - 2)
    words = [out.assign("i64", f"load i64, {_staged(out, 'addresses', size, f'i64 {i}')}") for i in range(size)]
    return out.issue("set_va_reg_sb", register, *words)


def _sort(out: Writer, found: re.Match[str], arguments: list[str]) -> str:
    """The last argument holds the repeat count in its top byte."""
    *addresses, word = arguments
    return out.issue("vbitsort", *addresses, out.assign("i64", f"lshr {word}, 56"), dst=found[1])


def _merge(out: Writer, found: re.Match[str], arguments: list[str]) -> str:
    """The second argument holds each list's address in 16 bits, in units of 8 bytes."""
    destination, addresses, *rest = arguments
    word, lists = out.assign("i64", f"ptrtoint {addresses} to i64"), []
    for index in range(_LISTS_IN_A_MERGE):
        units = out.assign("i64", f"and {out.assign('i64', f'lshr {word}, {16 * index}')}, {0xFFFF}")
        lists.append(out.assign("i64", f"shl {units}, 3"))
    return out.issue("vmrgsort4", destination, *lists, *rest, dst=found[1])


_BODIES: tuple[tuple[str, Body], ...] = (
    ("|".join(map(re.escape, _SAME_ARGUMENTS)), lambda out, found, given: out.issue(_SAME_ARGUMENTS[found[0]], *given)),
    (r"(SET|WAIT)\.FLAG\.(?:IMM|REG)", lambda out, found, given: out.issue(f"{found[1].lower()}_flag", *given)),
    (
        r"SET\.(?:CMPMASK|CTRL|FMATRIX(?:\.B)?|FPC|MOV\.PAD\.VAL|ND\.PARA|PADDING|QUANT\.PRE)",
        lambda out, found, given: out.issue(found[0].lower().replace(".", "_"), *given),
    ),
    (rf"GET\.({'|'.join(_GEOMETRY)})", lambda out, found, _: out.geometry(_GEOMETRY[found[1]])),
    ("SBITSET([01])", _change_bit),
    ("TRAP", lambda out, *_: out.call("void", "@llvm.trap", [])),
    ("MOVEMASK", _set_mask),
    ("MOVEVA", _set_addresses),
    (r"MOVEV\.(\w+)", lambda out, found, given: out.issue("vector_dup", *given, dst=_type(found[1]))),
    (r"VCONV\.(\w+)(?:\.1)?\.v220", lambda out, found, given: out.issue(f"vconv_{found[1]}", *given)),
    (r"VBS32\.(f16|f32)", _sort),
    (r"VMRGSORT\.(f16|f32)\.V220", _merge),
    (r"(?P<name>V\w+(?:\.[A-Z]{2})?)\.(?P<type>[bfsu]\d+)(?:\.1|\.order(?:\.v220)?)?", _vector),
    (r"S\.VNCHWCONV\.(b\d+)", lambda out, found, given: out.issue(f"scatter_vnchwconv_{found[1]}", *given)),
    (
        r"MOV\.OUT\.TO\.UB\.ALIGN\.(b\d+)\.V220",
        lambda out, found, given: out.issue(f"copy_gm_to_ubuf_align_{found[1]}", *given),
    ),
    (
        r"MOV\.UB\.TO\.OUT\.ALIGN\.(b\d+)\.V220",
        lambda out, found, given: out.issue(f"copy_ubuf_to_gm_align_{found[1]}", *given),
    ),
    (r"MOV\.OUT\.TO\.L1\.MULTI\.ND2NZ\.[a-z]+(?P<bits>8|16|32s)", _nd_to_nz),
    (r"LOAD\.L1\.TO\.L0(?P<to>[AB])\.2D\.(?P<how>V220|TRANSPOSE)\.(?P<type>\w+)(?:\.addr)?", _fractal_load),
    (
        r"LOAD\.L1\.TO\.L0([AB])\.3DV2\.(\w+)",
        lambda out, found, given: out.issue(f"img2colv2_cbuf_to_c{found[1].lower()}", *given, src=_type(found[2])),
    ),
    (r"CREATE\.CBUF\.MATRIX\.(f16|f32)\.h", _fill_with_half),
    (
        r"CREATE\.CBUF\.MATRIX\.v2\.(\w+)",
        lambda out, found, given: out.issue("create_cbuf_matrix", *given, dst=found[1]),
    ),
    (rf"MAD\.({'|'.join(_PRODUCTS)})", lambda out, found, given: out.issue("mad", *given, a=_PRODUCTS[found[1]])),
    (rf"FIX\.L0C\.TO\.OUT\.({'|'.join(_FIXPIPE)})", _fixpipe),
)


def write_intrinsic(out: Writer, name: str, arguments: list[str]) -> str | None:
    """`name` is what follows `llvm.hivm.`. Returns the result, which may be empty, or None if it is not known."""
    for pattern, body in _BODIES:
        if found := re.fullmatch(pattern, name):
            return body(out, found, arguments)
    return None
