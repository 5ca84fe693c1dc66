"""Models of the cube's loads, its product and its drains."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from davsim.isa.davinci.common.hardware import SPARSE_INDICES
from davsim.isa.numerics.dtypes import bf16, f16, f32, i4, i8, i16, i32, u8, u32
from support.intrinsics.case import SPAN, bits_of, blocks, grid, models, named, pack_nibbles, stored, unpack_nibbles
from support.intrinsics.movers import ATOMIC_TYPES, choose_atomic, update
from support.intrinsics.vectors import quantisation_words, to_bytes


def fractals(matrix, width):
    """[rows / 16][columns / width][16][width], padded with zeros."""
    matrix = np.pad(matrix, ((0, -len(matrix) % 16), (0, -matrix.shape[1] % width)))
    return matrix.reshape(-1, 16, matrix.shape[1] // width, width).transpose(0, 2, 1, 3)


def _elements(raw, bits):
    return unpack_nibbles(raw) if bits == 4 else np.ascontiguousarray(raw).view(f"u{bits // 8}")


def _raw(elements, bits):
    return pack_nibbles(elements) if bits == 4 else np.ascontiguousarray(elements).view(np.uint8)


def _sources(case, size):
    stride = size * case.draw("src_stride", 0, 2) * (-1 if case.draw("descending", 0, 1) else 1)
    return grid(case.place("src", 1) + size * case.draw("first", 0, 3), (case.draw("repeat", 0, 4), stride), (size, 1))


@models(*(name for name in named("load_cbuf", "load_gm") if "transpose" not in name and not name.endswith("_sp")))
def load_fractals(case):
    data = case.read("src", _sources(case, 512))
    if case.draw("transpose", 0, case.types["src"].bits == 16):
        data = data.reshape(-1, 16, 16, 2).transpose(0, 2, 1, 3).reshape(-1, 512)
    case.write(
        "dst", grid(case.place("dst", 0, 512), (len(data), 512 + 512 * case.draw("dst_gap", 0, 2)), (512, 1)), data
    )


@models(*named("load_cbuf_to_ca_transpose", "load_cbuf_to_cb_transpose"))
def load_transposed(case):
    bits = case.types["src"].bits
    count, width, case.exact_definedness = {4: 4, 8: 2, 16: 1, 32: 2}[bits], 256 // bits, bits != 4
    squares = case.read("src", _sources(case, 512 * count))
    step, inner = case.choose((count + 1, 1), (1, 5))
    case.give("dst_gap", step - 1), case.give("fractal_gap", inner - 1)
    for start, square in zip(grid(case.place("dst", 0, 512), (len(squares), 512 * step)), squares, strict=True):
        parts = _elements(square, bits).reshape(count, 16, width)
        turned = fractals(np.concatenate(parts, axis=int(bits == 32)).T, width)
        case.write("dst", grid(start, (count, 512 * inner), (512, 1)), _raw(turned.reshape(count, -1), bits))


@models("load_cbuf_to_cb_sp")
def load_sparse(case):
    first, count, dst, src = (
        case.draw("first", 0, 3),
        case.draw("repeat", 1, 4),
        case.place("dst", 0, 512),
        case.place("src", 1),
    )
    case.give("src", src | SPAN // 2 << 32)
    case.move("dst", grid(dst, (512 * count, 1)), "src", grid(src + 512 * first, (512 * count, 1)))
    case.move(
        "SPR", grid(SPARSE_INDICES + dst // 4, (128 * count, 1)), "src", grid(SPAN // 2 + 128 * first, (128 * count, 1))
    )


def _unfolded(case, start, pixel_bytes, image_register):
    """Draws a geometry. Returns [position][tap] the address of each pixel of one plane, or -1 for padding."""
    width, height, pads = case.number(5, 9), case.number(5, 9), case.rng.integers(0, 3, 4).astype(np.uint8)
    case.call(image_register, width | height << 16 | bits_of(pads) << 32)
    (stride_h, stride_w), (filter_h, filter_w), (dilation_h, dilation_w) = (
        (case.draw(f"{stem}_h", 1, most), case.draw(f"{stem}_w", 1, most))
        for stem, most in (("stride", 2), ("filter", 3), ("dilation", 2))
    )
    image = np.pad(
        grid(0, (height, width), (width, 1)), (pads[2:].astype(int), pads[:2].astype(int)), constant_values=-1
    )
    windows = sliding_window_view(image, ((filter_h - 1) * dilation_h + 1, (filter_w - 1) * dilation_w + 1))
    pixels = windows[::stride_h, ::stride_w, ::dilation_h, ::dilation_w].reshape(-1, filter_h * filter_w)
    columns = []
    for size in pixel_bytes:
        columns.append(
            np.where(pixels[..., None] < 0, -1, grid(start + pixels * size, (size, 1))).reshape(len(pixels), -1)
        )
        start += width * height * size
    return np.concatenate(columns, axis=1), pads


def _collect(case, addresses, padding):
    """-1 stands for padding, and -2 for zeros."""
    data = np.where(addresses == -1, np.resize(padding, addresses.shape[-1]), 0).astype(np.uint8)
    data[addresses >= 0] = case.read("src", addresses[addresses >= 0])
    return data


@models(*named("img2colv2"))
def img2col(case):
    bits, second = case.types["src"].bits, case.draw("second_image", 0, 1)
    pixel_bytes = [32] * case.number(1, 3) + case.choose([], [], [16])
    case.give("channels", 8 * sum(pixel_bytes) // bits)
    matrix, _ = _unfolded(case, case.place("src", 1), pixel_bytes, "set_fmatrix_b" if second else "set_fmatrix")
    ring = case.choose(0, 0, 0, SPAN // 4 + 2048)
    matrix = np.pad(
        np.where(matrix >= 0, matrix % (ring or SPAN), matrix), ((0, 0), (0, -matrix.shape[1] % 32)), constant_values=-2
    )
    along_k, padding = case.choose(0, 1), case.values(u32, 1)
    repeats = case.number(1, 2) if (matrix.shape[1] >= 96 if along_k else len(matrix) >= 48) else 1
    case.call("set_padding", padding[0]), case.call("set_l1_3d_size", ring)
    case.call("set_l3d_rpt", 2 | repeats << 16 | along_k << 24)
    rows, columns = (
        len(matrix) - 32 * (repeats - 1) * (1 - along_k),
        matrix.shape[1] // 32 - 2 * (repeats - 1) * along_k,
    )
    m, first_k = case.draw("first_m", 0, rows - 1), case.number(0, columns - 1)
    step_m, step_k = case.draw("step_m", 1, min(rows - m, 40)), case.number(1, min(columns - first_k, 8))
    case.give("first_k", first_k * 256 // bits), case.give("step_k", step_k * 256 // bits)
    windows = [
        np.pad(
            matrix[m + 32 * i * (1 - along_k) :, 32 * (first_k + 2 * i * along_k) :][:step_m, : 32 * step_k],
            ((0, -step_m % 16), (0, 0)),
            constant_values=-2,
        )
        for i in range(repeats)
    ]
    window = _elements(
        _collect(case, np.concatenate(windows, axis=along_k), padding.view(np.uint8)[: 4 if bits == 32 else 2]), bits
    )
    if case.space("dst") == "L0B":
        result = fractals((window[:step_m] if len(window) < step_m + 16 else window).T, 256 // bits).transpose(
            1, 0, 2, 3
        )
    else:
        result = fractals(window.T if case.draw("transpose", 0, 1) and bits >= 16 else window, 256 // bits)
    result = _raw(result.ravel(), bits)
    case.write("dst", grid(case.place("dst", 0, 512), (len(result), 1)), result)


@models(*named("img2col_"))
def img2col_910a(case):
    matrix, pads = _unfolded(case, case.place("src", 1), [32, 32], "set_fmatrix")
    if len(matrix) < 16:
        return None
    padding, taps = case.values(u32, 1), matrix.shape[1] // 64
    case.call("set_padding", padding[0])
    case.give("left", -int(pads[0])), case.give("top", -int(pads[2]))
    tap = case.draw("tap_y", 0, case.operands["filter_h"] - 1) * case.operands["filter_w"] + case.draw(
        "tap_x", 0, case.operands["filter_w"] - 1
    )
    parts = fractals(matrix[: len(matrix) // 16 * 16], 32)
    first = case.draw("c1", 0, 1) * taps + tap
    parts = parts[:, first] if case.draw("by_position", 0, 1) else parts[0, first:]
    data = _collect(case, parts[: case.draw("repeat", 1, len(parts))], padding.view(np.uint8)[:2])
    case.write(
        "dst", grid(case.place("dst", 0, 512), (len(data), 512 * case.draw("jump", 1, 3)), (16, 32), (32, 1)), data
    )


def _operand(case, name, addresses, bits, dtype):
    """Fills these places with values whose products sum exactly."""
    if bits == 4:
        return unpack_nibbles(case.read(name, addresses[..., ::2]))
    case.put(
        name,
        addresses,
        (case.rng.integers(-40, 40, addresses.shape) / (4 if dtype.is_float else 1)).astype(dtype.storage),
    )
    return case.read(name, addresses, dtype.storage)


def _term_matrix(case, name, rows, along_k, row_stride, k_stride):
    """The operand as [row][k], where a row of B is a column of the product."""
    dtype, start = case.types[name], case.place(name, 1, 512)
    inside = grid(0, (along_k, k_stride))[:, None] + np.arange(256 // dtype.bits) * dtype.bits // 8
    addresses = (start + np.arange(rows) // 16 * row_stride + np.arange(rows) % 16 * 32)[:, None] + inside.ravel()
    return _operand(case, name, addresses, dtype.bits, dtype).astype(np.float64), addresses


@models("mad", "mad_s4", "mad_sp")
def multiply(case):
    dtype, total, sparse = case.types["a"], case.types["dst"], case.name == "mad_sp"
    m, n = case.give("m", case.choose(1, case.number(2, 40), case.number(2, 40))), case.draw("n", 1, 40)
    k = case.give("k", case.number(1, 35) * (4 if sparse else 2 if dtype is i4 else 1))
    hf32 = case.choose("", "r", "a")
    case.control(*{"": (), "r": (46,), "a": (46, 47)}[hf32])
    rows, columns, along_k = -(-m // 16) * 16, -(-n // 16) * 16, blocks(k * dtype.bits // 8)
    row = along_k + along_k % 2 * (case.draw("k_align", 0, 1) and dtype is f32)
    a, places = _term_matrix(case, "a", 1 if m == 1 else rows, along_k, 512 * row, 32 if m == 1 else 512)
    b, b_places = _term_matrix(case, "b", columns, -(-along_k // 2) if sparse else along_k, 512, 32 * columns)
    if dtype is f32 and hf32:
        case.put("a", places[:, 0], (1 + case.rng.integers(0, 16, len(a)) / 8192).astype(np.float32))
        a[:, 0] = [_hf32(x, hf32) for x in case.read("a", places[:, 0], np.float32)]
    if sparse:
        case.exact_definedness = False  # The indices' definedness is not followed.
        indices = case.rng.integers(0, 3, b.shape)
        case.put(
            "SPR",
            SPARSE_INDICES + b_places[:, ::4] // 4,
            (indices.reshape(columns, -1, 4) @ [1, 4, 16, 64]).astype(np.uint8),
        )
        case.read("SPR", SPARSE_INDICES + b_places // 4)
        kept, b, term = b, np.zeros((columns, 2 * b.shape[1])), np.arange(b.shape[1])
        np.add.at(b, (np.arange(columns)[:, None], term // 2 * 4 + term % 2 + indices), kept)
    result = np.pad(a, ((0, rows - len(a)), (0, 0)))[:, :k] @ b[:, :k].T
    dst = case.place("dst", 0, 1024)
    target = grid(dst, (rows, 64), (columns // 16, 64 * rows), (16, 4)).reshape(rows, columns)
    from_zero, from_bias = case.draw("from_zero", 0, 1), case.draw("from_bias", 0, 1)
    if from_bias and not case.give("bias", 128):
        case.give("dst", dst | 128 << 32)
    if not from_zero and from_bias:
        result[:, :n] += _operand(case, "bias", grid(128, (n, 4)), 32, total)
    elif not from_zero:
        result += _operand(case, "dst", target, 32, total)
    case.write("dst", target, (result + 0.0).astype(total.storage))


def _hf32(value, mode):
    units = float(value) * 2048
    return (np.rint(units) if mode == "r" else np.floor(units + 0.5)) / 2048


_QUANT_MODES = {
    (f32, f32): (0,), (i32, i32): (0,), (f16, f32): (1,), (bf16, f32): (16,), (f16, i32): (5, 4), (i16, i32): (13, 12),
    (i8, i32): (3, 2), (u8, i32): (3, 2), (i8, f32): (24, 23), (u8, f32): (24, 23),
    (i4, i32): (22, 21), (i4, f32): (26, 25),
}  # fmt: skip


def _quantised(case, values, columns):
    """`values` is [matrix][row][column]. Columns from n on take the parameters of the last."""
    target, modes = case.types["dst"], _QUANT_MODES[case.types["dst"], case.types["src"]]
    per_column, relu, n = (
        case.give("quant", case.choose(*modes)) != modes[0],
        case.draw("relu", 0, 3),
        case.operands["n"],
    )
    words, *fields = quantisation_words(case, n if per_column else 1)
    shifts, shifts_first = case.rng.integers(1, 17, len(words)), case.rng.integers(0, 2, len(words))
    words |= shifts - 1 << 32 | shifts_first << 36
    slopes = (case.rng.integers(-16, 17, n if relu == 3 else 1) / 16).astype(np.float32)
    (
        case.call("set_quant_pre", words[0]),
        case.call("set_fpc", 32 | 2 << 8),
        case.call("set_lrelu_alpha", bits_of(slopes[0])),
    )
    for start, table, used in ((256, words, per_column), (2048, slopes, relu == 3)):
        if used:
            case.put("FB", grid(start, (n, table.itemsize)), table)
            case.read("FB", grid(start, (n * table.itemsize, 1)))
            case.exact_definedness = False  # Only the scale in a word is followed.
    scale, offset, signed, shifts, shifts_first, slope = (
        x[np.minimum(np.arange(columns), len(x) - 1)] for x in (*fields, shifts, shifts_first, slopes)
    )
    scale = scale if len(modes) == 2 else np.float32(1)
    if values.dtype == np.int32 and target is not i32:
        shifted = np.clip(values >> shifts, -32768, 32767)
        if target is i16:
            return np.where((values < 0) & (relu > 0), 0, shifted)
        values = np.where(shifts_first, shifted, values).astype(np.float32)
    negative = values * scale if relu == 0 else np.where((slope == 0) | (relu == 1), 0, values * slope)
    scaled = np.where(values < 0, negative, values * scale)
    if target is i4:
        return np.clip(np.clip(np.rint(np.nan_to_num(scaled)), -256, 255).astype(int) + offset, -8, 7)
    return to_bytes(scaled, offset, signed) if target.bits == 8 else scaled


@models(*named("copy_matrix_cc_to_gm", "copy_matrix_cc_to_cbuf"))
def fixpipe(case):
    target, source, saturates = case.types["dst"], case.types["src"], case.control()
    rows, to_rows = case.draw("m", 1, 35), case.draw("nz2nd", 0, 1)
    n, group = case.give("n", case.number(1, 35) * 2 - (target is not i4) * case.number(0, 1)), 16
    if target.bits == 32 and not to_rows and case.draw("channel_split", 0, 1):
        group = 8
    columns, matrices = n if to_rows else -(-n // group) * group, case.number(1, 2) if to_rows else 1
    case.call("set_nd_para", matrices | 20 << 16 | 3000 << 32)
    places = grid(
        case.place("src", 0, 1024),
        (matrices, 20 << 10),
        (rows, 64),
        (-(-n // 16), 64 * case.give("src_stride", 48)),
        (16, 4),
    )
    case.put("src", places, case.values(source, places.shape))
    result = _quantised(
        case, case.read("src", places, source.storage).reshape(matrices, rows, -1)[..., :columns], columns
    )
    if to_rows:
        elements = grid(0, (matrices, 3000), (rows, case.give("dst_stride", n + 2 * case.number(0, 5))), (n, 1))
    else:
        width = max(group, 256 // target.bits)
        index, inside = np.divmod(np.arange(columns), width)
        stride = case.draw("dst_stride", 2 * rows, 80) * 256 // target.bits
        elements = (index * stride + inside + np.arange(rows)[:, None] * np.minimum(width, columns - index * width))[
            None
        ]
    addresses = case.place("dst", 0) + elements * target.bits // 8
    dtype, combine = choose_atomic(case, [target] * (target in ATOMIC_TYPES))
    if target is i4:
        case.write("dst", addresses[..., ::2], pack_nibbles(result))
    elif dtype:
        update(case, addresses, stored(result, target, saturates), dtype, combine, saturates)
    else:
        case.write("dst", addresses, stored(result, target, saturates))


@models("copy_matrix_cc_to_ubuf")
def drain_910a(case):
    target, source, bursts, count = (
        case.types["dst"],
        case.types["src"],
        case.draw("bursts", 1, 3),
        case.draw("burst_fractals", 1, 3),
    )
    mode, size = case.give("conversion", 0 if target is source else case.number(1, 2)), target.bits // 8
    places = grid(case.place("src", 0, 1024), (bursts, 1024 * (count + case.draw("src_gap", 0, 2))), (256 * count, 4))
    case.put("src", places, case.values(source, places.shape))
    values = case.read("src", places, source.storage)
    addresses = grid(
        case.place("dst", 0), (bursts, 256 * count * size + 32 * case.draw("dst_gap", 0, 3)), (256 * count, size)
    )
    case.write("dst", addresses, stored(np.where((values <= 0) & (mode == 2), 0, values), target))
