"""Models of the instructions that rearrange UB, and of the copies between memories."""

import numpy as np

from davsim.isa.davinci.common.hardware import CMPMASK, RSVD_CNT, VMS4_SR
from davsim.isa.numerics.dtypes import bf16, f16, f32, i8, i16, i32, u32
from support.intrinsics.case import SPAN, bits_of, blocks, grid, models, named, stored
from support.intrinsics.vectors import Lanes


@models("vcopy")
def copy_lanes(case):
    if case.choose(False, True):
        lanes = Lanes(case, may_count=False)
        return case.write("dst", lanes.target(), lanes.source("src0", 1), ulps=None)
    size, length, repeats, sides = case.types["dst"].bits // 8, case.number(1, 300), case.draw("repeat", 0, 4), []
    case.control(56)
    case.call("set_vector_mask", 0, length)
    block, inside = np.divmod(np.arange(length * size), 32)
    for quarter, name in enumerate(("dst", "src0")):
        starts = grid(case.place(name, quarter), (repeats, 32 * case.draw(f"{name}_repeat", 80 * (1 - quarter), 90)))
        sides += [name, starts[:, None] + 32 * block * case.draw(f"{name}_block", 1 - quarter, 2) + inside]
    case.move(*sides)


@models("set_cmpmask", "get_cmpmask")
def move_mask(case):
    dst, src = (case.place(side, 0) if case.takes(side) else CMPMASK for side in ("dst", "src"))
    case.move("dst", grid(dst, (16, 1)), "src", grid(src, (16, 1)))


@models("vbrcb")
def broadcast(case):
    size, repeats, block = case.types["dst"].bits // 8, case.draw("repeat", 0, 5), case.draw("dst_block", 1, 3)
    dst = case.place("dst", 0)
    src = case.give("src0", case.choose(dst, SPAN // 2) if repeats <= 1 else SPAN // 2)
    target = grid(
        dst, (repeats, 32 * case.draw("dst_repeat", 8 * block, 30)), (8, 32 * block), (32 // size, size), (size, 1)
    )
    case.move("dst", target, "src0", grid(src, (repeats, 8 * size), (8, size), (32 // size, 0), (size, 1)))


@models("vtranspose")
def transpose(case):
    target, source = (
        grid(case.place("dst", 0), (16, 32), (16, 2), (2, 1)),
        grid(case.place("src", case.number(0, 1)), (16, 2), (16, 32), (2, 1)),
    )
    case.move("dst", target, "src", source)


@models(*named("scatter_vnchwconv"))
def scatter(case):
    size, repeats, rows = case.types["dst_0"].bits // 8, case.draw("repeat", 0, 4), {}
    for quarter, (side, register) in enumerate(zip(("dst", "src"), case.rng.permutation(4)[:2] * 2, strict=True)):
        starts = quarter * SPAN // 2 + 32 * case.rng.permutation(16)
        case.call("set_va_reg_sb", case.give(f"{side}_registers", register), *starts[:8])
        case.call("set_va_reg_sb", register + 1, *starts[8:])
        stride = 32 * case.draw(f"{side}_stride", 16, 40)
        starts = starts + 16 * case.draw(f"{side}_high", 0, 1) + stride * (repeats == 1)
        rows[side] = grid(starts, (repeats, stride), (min(16, 32 // size), size), (size, 1)).transpose(1, 0, 2, 3)
    case.move("UB", rows["dst"], "UB", rows["src"].transpose(0, 2, 1, 3).reshape(rows["dst"].shape))


@models("vgather", "vgatherb")
def gather(case):
    case.exact_definedness = False  # Undefined offsets are reported at once.
    if case.name == "vgather":
        size = case.types["dst"].bits // 8
        lanes = Lanes(case, lanes=256 // size)
        target, enabled = lanes.target(), lanes.enabled
    else:
        size, enabled, block = 32, np.ones((case.draw("repeat", 0, 5), 8), bool), case.draw("dst_block", 1, 3)
        target = grid(
            case.place("dst", 0), (len(enabled), 32 * case.draw("dst_repeat", 8 * block, 30)), (8, 32 * block)
        ).ravel()
    places = case.place("src0", 1) + 4 * np.flatnonzero(enabled)
    case.put("UB", places, size * case.rng.integers(0, case.choose(4, 400), len(places), dtype=np.uint32))
    sources = case.place("src1", 3) + case.read("UB", places, np.uint32).astype(int)
    case.move("UB", grid(target, (size, 1)), "UB", grid(sources, (size, 1)))


@models("vreducev2")
def compact(case):
    size, counts, pattern = case.types["dst"].bits // 8, case.choose(False, True), case.choose(0, case.number(1, 7))
    length, repeats = case.number(1, 300) if counts else 256 // size, case.draw("repeat", 0, 4)
    case.control(*[56] * counts)
    case.call("set_vector_mask", 0, length)
    block, inside = np.divmod(np.arange(length) * size, 32)
    starts = grid(case.place("src0", 1), (repeats, 32 * case.draw("src0_repeat", 0, 20)))
    values = case.read("UB", starts[:, None] + block * 32 * case.draw("src0_block", 0, 3) + inside, f"u{size}")
    masks = grid(case.place("src1", 3), (repeats, 32 * case.draw("src1_repeat", 0, 3)), (-(-length // 8), 1))
    if case.give("pattern", pattern):
        masks = np.full(masks.shape, (0x55, 0xAA, 0x11, 0x22, 0x44, 0x88, 0xFF)[pattern - 1], np.uint8)
    else:
        masks, case.exact_definedness = case.read("UB", masks), False
    kept = values[np.unpackbits(masks, axis=1, count=length, bitorder="little") == 1]
    case.write("UB", grid(case.place("dst", case.number(0, 1)), (len(kept), size)), kept)
    case.write("SPR", [RSVD_CNT], np.uint64(len(kept)))
    case.expect_result("get_rsvd_cnt", len(kept))


def _scores(case, shape):
    case.exact_definedness = False  # An undefined score keeps its mark, but also displaces its neighbours.
    return (case.rng.integers(-20, 20, shape) / 4).astype(case.types["dst"].storage)


def _items(scores, indices):
    return scores.view(f"u{scores.itemsize}").astype(np.uint64) | indices.astype(np.uint64) << np.uint64(32)


@models("vbitsort")
def sort(case):
    size, repeats = case.types["dst"].bits // 8, case.draw("repeat", 0, 4)
    places = grid(case.place("scores", 1), (repeats, 32 * size), (32, size))
    case.put("UB", places, _scores(case, places.shape))
    scores = case.read("UB", places, case.types["dst"].storage)
    items = _items(scores, case.read("UB", grid(case.place("indices", 2), (repeats, 128), (32, 4)), np.uint32))
    order = np.argsort(-scores, axis=1, kind="stable")
    case.write("UB", grid(case.place("dst", 0), (repeats, 256), (32, 8)), np.take_along_axis(items, order, 1))


@models("vmrgsort4")
def merge(case):
    repeats = case.give("repeat", case.choose(1, 1, 3))
    count, stops_early = 4 if repeats > 1 else case.number(2, 4), case.draw("stops_early", 0, repeats == 1)
    lengths = [case.give(f"length{i}", 24 if repeats > 1 else case.number(1, 50)) for i in range(4)][:count]
    starts = [case.give(f"list{i}", SPAN // 2 + 8 * (24 * i if repeats > 1 else 61 * i)) for i in range(4)]
    case.give("valid", (1 << count) - 1)
    dst, owners = case.place("dst", 0), np.repeat(np.arange(count), lengths)
    for offset in range(0, repeats * 8 * len(owners), 8 * len(owners)):
        scores = np.concatenate([np.sort(_scores(case, length))[::-1] for length in lengths])
        places = np.concatenate(
            [grid(start + offset, (length, 8)) for start, length in zip(starts, lengths, strict=False)]
        )
        case.put("UB", places, _items(scores, case.values(u32, len(scores))))
        order = np.argsort(-scores, kind="stable")
        if stops_early:
            order = order[: 1 + min(np.flatnonzero(owners[order] == i)[-1] for i in range(count))]
        case.write("UB", grid(dst + offset, (len(order), 8)), case.read("UB", places, np.uint64)[order])
    consumed = np.bincount(owners[order], minlength=4).astype(np.uint16)
    case.write("SPR", grid(VMS4_SR, (4, 2)), consumed)
    case.expect_result("get_vms4_sr", bits_of(consumed))


ATOMIC_TYPES = (f32, f16, i16, i32, i8, bf16)


def choose_atomic(case, dtypes=ATOMIC_TYPES):
    """Returns the type and the numpy function of an atomic store, or twice None."""
    if case.space("dst") != "GM" or not dtypes or case.choose(False, True):
        case.call("set_atomic_none")
        return None, None
    dtype, operation = case.choose(*dtypes), case.choose("add", "max", "min")
    case.call(f"set_atomic_{dtype.name.replace('i', 's')}")
    case.call(f"set_atomic_{operation}")
    return dtype, {"add": np.add, "max": np.maximum, "min": np.minimum}[operation]


def update(case, target, new, dtype, combine, saturates):
    case.put("dst", target, (case.rng.integers(1, 100, target.shape) * case.choose(1, -1, 600)).astype(dtype.storage))
    old = case.read("dst", target, dtype.storage)
    wide = np.float64 if dtype.is_float else np.int64
    case.write("dst", target, stored(combine(new.astype(wide), old.astype(wide)), dtype, saturates))


def _deliver(case, target, source, size):
    """Bursts of `size` bytes, which may be atomic."""
    saturates = case.control()
    dtype, combine = choose_atomic(case, [dtype for dtype in ATOMIC_TYPES if size % (dtype.bits // 8) == 0])
    if dtype is None:
        return case.move("dst", grid(target, (size, 1)), "src", grid(source, (size, 1)))
    elements = (size * 8 // dtype.bits, dtype.bits // 8)
    case.put("src", grid(source, elements), case.values(dtype, (len(source), elements[0])))
    update(
        case, grid(target, elements), case.read("src", grid(source, elements), dtype.storage), dtype, combine, saturates
    )


def _ends(case):
    return (case.place(side, 2 * i, 4 if case.space(side) == "GM" else 32) for i, side in enumerate(("dst", "src")))


@models(
    *(
        f"copy_{route}"
        for route in ("gm_to_ubuf", "ubuf_to_gm", "ubuf_to_ubuf", "cbuf_to_gm", "ubuf_to_cbuf", "cbuf_to_ubuf")
    )
)
def copy_blocks(case):
    (dst, src), bursts, in_bytes = _ends(case), case.draw("bursts", 0, 5), case.draw("byte_mode", 0, 1)
    size = case.draw("burst_blocks", 0, case.choose(3, 140)) * (1 if in_bytes else 32)
    target = grid(dst, (bursts, size + 32 * case.draw("dst_gap", 0, 3)))
    _deliver(case, target, grid(src, (bursts, 32 * (blocks(size) + case.draw("src_gap", 0, 3)))), size)


@models("copy_gm_to_cbuf")
def copy_with_padding(case):
    mode = case.give("pad_mode", case.choose(0, case.number(1, 5), case.number(6, 8)))
    if mode == 0:
        return copy_blocks(case)
    (dst, src), bursts, padding = _ends(case), case.draw("bursts", 1, 5), case.values(u32, 1)
    case.call("set_padding", padding[0])
    if mode <= 5:
        kept, target = 1 << mode - 1, grid(dst, (bursts, 32 + 32 * case.draw("dst_gap", 0, 2)), (32, 1))
        case.give("burst_blocks", 1)
        case.move("dst", target[:, :kept], "src", grid(src, (bursts, kept), (kept, 1)))
        case.write(
            "dst",
            target[:, kept:],
            np.resize(padding.view(np.uint8)[slice(1) if mode == 1 else slice(2, 4)], 32 - kept),
        )
    else:
        length = case.draw("burst_blocks", 1, 4)
        source = grid(
            src, (bursts, 32 * (length + case.draw("src_gap", 0, 2))), (length, 32), (1 << mode - 4, 1)
        ).ravel()
        case.move("dst", grid(dst, (len(source), 1)), "src", source)


@models(*named("copy_gm_to_ubuf_align"))
def load_bytes(case):
    (dst, src), element, bursts = _ends(case), int(case.name.rpartition("_b")[2]) // 8, case.draw("bursts", 0, 5)
    size, padding = case.give("burst_bytes", element * case.number(1, 50)), case.values(u32, 1)
    left, right = (element * case.draw(side, 0, case.choose(0, 32 // element)) for side in ("left_pad", "right_pad"))
    case.call("set_mov_pad_val", padding[0])
    data = case.read("src", grid(src, (bursts, size + case.draw("src_gap", 0, 40)), (size, 1)))
    total = blocks(left + size + right)
    filler = np.tile(padding.view(np.uint8)[:element], (bursts, 1)) if left or right else data[:, :element]
    result = np.tile(filler, 32 * total // element)
    result[:, left : left + size] = data
    case.write("dst", grid(dst, (bursts, 32 * (total + case.draw("dst_gap", 0, 3))), (32 * total, 1)), result)


@models(*named("copy_ubuf_to_gm_align"))
def store_bytes(case):
    (dst, src), element, bursts = _ends(case), int(case.name.rpartition("_b")[2]) // 8, case.draw("bursts", 0, 5)
    size = case.give("burst_bytes", element * case.number(1, 50))
    target = grid(dst, (bursts, size + case.give("dst_gap", 4 * case.number(0, 10))))
    _deliver(case, target, grid(src, (bursts, 32 * (blocks(size) + case.draw("src_gap", 0, 3)))), size)


@models(*named("copy_gm_to_cbuf_multi_nd2nz"))
def rows_to_fractals(case):
    (dst, src), element = _ends(case), {"b8": 1, "b16": 2, "b32s": 4}[case.name.rpartition("_")[2]]
    matrices, rows, size = case.draw("matrices", 0, 3), case.draw("rows", 1, 20), element * case.draw("columns", 1, 40)
    source = grid(
        src,
        (matrices, element * case.draw("src_matrix", 0, 900)),
        (rows, element * case.draw("src_row", 1, 60)),
        (size, 1),
    )
    row = case.draw("dst_row", 1, 2)
    column = case.draw("dst_column", row * rows, 44)
    matrix = element * case.give("dst_matrix", 32 * (blocks(size) * column + case.number(0, 3)) // element)
    target = grid(dst, (matrices, matrix), (rows, 32 * row), (blocks(size), 32 * column), (32, 1))
    case.write("dst", target, np.pad(case.read("src", source), ((0, 0), (0, 0), (0, -size % 32))).reshape(target.shape))


@models("copy_cbuf_to_bt", "copy_cbuf_to_fbuf")
def load_table(case):
    unit, bursts, widens = 64 if case.name.endswith("bt") else 128, case.draw("bursts", 0, 2), case.draw("widens", 0, 1)
    size = unit * case.draw("burst_units", 1, 2)
    source = grid(case.place("src", 1), (bursts, size + 32 * case.draw("src_gap", 0, 2)), (size // 2, 2))
    stride = (size << widens) + unit * case.draw("dst_gap", 0, 2)
    target = grid(case.place("dst", 0, unit), (bursts, stride), (size // 2, 2 << widens))
    halves = case.read("src", source, np.float16)
    case.write("dst", target, halves.astype(np.float32) if widens else halves.view(np.uint16))


@models("set_l1_2d", "set_l0a_2d", "set_l0b_2d", *named("create_c"))
def fill(case):
    dtype, unit = case.types["dst"], 32 if case.space("dst") == "L1" else 512
    value, units = case.values(dtype, 1), case.draw("units", 0, 3)
    if not case.give("value", bits_of(value)):
        case.call(f"set_l0_set_value_{ {f16: 'h', bf16: 'bf16'}.get(dtype, 'ui') }", bits_of(value))
    repeats = (case.draw("repeat", 0, 4), unit * (units + case.draw("gap", 0, 2)))
    case.write(
        "dst",
        grid(case.place("dst", 0, unit), repeats, (units * unit // value.itemsize, value.itemsize)),
        value[0],
        ulps=None,
    )


@models("st_dev", "st_atomic")
def store_scalar(case):
    dtype = case.types["dst"]
    value, saturates = case.values(dtype, 1), case.control()
    target = np.array([case.place("dst", 1, 8) + case.give("offset", 8 * case.number(-9, 9))])
    case.give("value", bits_of(value))
    if case.name == "st_atomic":
        case.call("set_st_atomic_cfg", 1 + ATOMIC_TYPES.index(i32 if dtype is u32 else dtype), 0)
        update(case, target, value, dtype, np.add, saturates)
    else:
        case.write("dst", target, value, ulps=None)
