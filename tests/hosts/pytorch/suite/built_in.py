"""torch_npu's built-in operators on the device, against the manual's formulas in numpy."""

import numpy as np
import pytest
import torch
import torch_npu
from numpy.testing import assert_allclose, assert_array_equal

from davsim.base.errors import NotModelledError

pytestmark = pytest.mark.usefixtures("_seeded")


@pytest.fixture
def _seeded():
    np.random.seed(0)


def reals(*sizes):
    return np.random.standard_normal(sizes).astype(np.float32)


def small(*sizes, dtype=np.int8):
    return np.random.randint(-8, 8, sizes).astype(dtype)


def mapped(kind, change, value):
    if isinstance(value, list | tuple):
        return [mapped(kind, change, item) for item in value]
    return change(value) if isinstance(value, kind) else value


def on_device(value):
    return mapped(np.ndarray, lambda array: torch.from_numpy(array.copy()).npu(), value)


def run(name, *args, **kwargs):
    results = getattr(torch_npu, name)(*on_device(args), **{key: on_device(value) for key, value in kwargs.items()})
    return mapped(torch.Tensor, lambda tensor: tensor.cpu().numpy(), results)


def close(actual, expected, tolerance=1e-5):
    assert actual.shape == expected.shape
    assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def packed(values):
    nibbles = (values.astype(np.int64) & 15).reshape(*values.shape[:-1], -1, 8)
    return (nibbles << np.arange(0, 32, 4)).sum(-1).astype(np.uint32).view(np.int32)


def shortened(scale):
    return (scale.view(np.uint32) & np.uint32(0xFFFFE000)).view(np.float32)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def stored_words(tensor):
    return np.array(tensor.untyped_storage().cpu().tolist(), np.uint8).view(np.int32)


# Layers


def test_norms():
    x, other, gamma = reals(3, 4, 8), reals(3, 4, 8), reals(4, 8)
    scale = 1 / np.sqrt(np.square(x).mean((1, 2), keepdims=True) + 0.1)
    for results, expected in [
        (run("npu_rms_norm", x, gamma, epsilon=0.1), [x * scale * gamma, scale]),
        (run("npu_gemma_rms_norm", x, gamma, 0.1), [x * scale * (1 + gamma), scale]),
        (run("npu_add_rms_norm", x - other, other, gamma, 0.1), [x * scale * gamma, scale, x]),
    ]:
        for pair in zip(results, expected, strict=True):
            close(*pair)


def test_activations_and_casts():
    x = reals(4, 6)
    close(run("npu_silu", x), x * sigmoid(x))
    close(run("npu_fast_gelu", x), x * sigmoid(1.702 * x))
    close(run("npu_swiglu", x), x[:, :3] * sigmoid(x[:, :3]) * x[:, 3:])
    close(run("npu_swiglu", x, dim=0), x[:2] * sigmoid(x[:2]) * x[2:])
    assert_array_equal(run("npu_dtype_cast", x, torch.float16), x.astype(np.float16), strict=True)


def test_rotations():
    x, cos, sin, matrix = reals(2, 3, 5, 4), reals(1, 1, 5, 4), reals(1, 1, 5, 4), reals(4, 4)
    close(run("npu_rotary_mul", x, cos, sin), x * cos + x[..., [2, 3, 0, 1]] * [-1, -1, 1, 1] * sin)
    close(run("npu_rotary_mul", x, cos, sin, "interleave"), x * cos + x[..., [1, 0, 3, 2]] * [-1, 1, -1, 1] * sin)
    close(run("npu_rotary_mul", x, cos, sin, rotate=matrix), x * cos + x @ matrix * sin)
    expected = x[..., [0, 2, 1, 3]] * cos + x[..., [1, 3, 0, 2]] * [-1, -1, 1, 1] * sin
    close(run("npu_interleave_rope", x, cos, sin), expected)


def test_gating():
    x = np.array([[1, 3, 3, 0], [4, 1, 2, 3], [0, 1, 2, 3]], np.float32)
    weights, experts, places = run("npu_moe_gating_top_k_softmax", x, np.array([False, False, True]), k=2)
    close(weights, np.sort(np.exp(x) / np.exp(x).sum(1, keepdims=True))[:, :1:-1])
    assert_array_equal(experts, np.int32([[1, 2], [0, 3], [4, 4]]), strict=True)
    assert_array_equal(places, np.int32([[0, 3], [1, 4], [2, 5]]), strict=True)


# Quantisation


@pytest.mark.parametrize(
    ("dtype", "plain"), [(torch.qint8, np.int8), (torch.quint8, np.uint8), (torch.int32, np.int32)]
)
def test_quantize_divides(dtype, plain):
    x, scales, zeros = reals(2, 3, 8) * 100, reals(3), small(3, dtype=np.int32)
    expected = np.rint(x / scales[:, None] + zeros[:, None]).clip(np.iinfo(plain).min, np.iinfo(plain).max)
    assert_array_equal(run("npu_quantize", x, scales, zeros, dtype), expected.astype(plain), strict=True)


def test_quantize_multiplies():
    x, columns, rows = reals(2, 3, 16) * 5, reals(16), reals(3)
    expected = packed(np.rint(x * columns).clip(-8, 7))
    assert_array_equal(run("npu_quantize", x, columns, None, torch.quint4x2, 1, False), expected, strict=True)
    expected = np.rint(x * rows[:, None] + rows[:, None]).astype(np.int8)
    assert_array_equal(run("npu_quantize", x, rows, rows, torch.qint8, -2, False), expected, strict=True)


def test_int4_in_nz_has_fractals_of_64_columns():
    torch.npu.config.allow_internal_format = True
    x = small(2, 32, 128, dtype=np.float32)
    expected = packed(x.reshape(2, 32, 2, 64).swapaxes(1, 2)).ravel()
    weight = torch_npu.npu_format_cast(on_device(x), 29)
    weight = torch_npu.npu_quantize(weight, torch.ones(1).npu(), None, torch.quint4x2, -1, False)
    assert_array_equal(stored_words(weight), expected)
    assert_array_equal(stored_words(weight.clone()), expected)
    assert_array_equal(stored_words(torch_npu.npu_format_cast(on_device(packed(x)), 29, customize_dtype=3)), expected)


def test_dynamic_quant():
    x, smooth = reals(2, 3, 16), reals(3, 16)
    x[0, 0] = 0
    y, scale = run("npu_dynamic_quant", x)
    close(scale, abs(x).max(-1) / 127)
    assert_array_equal(y, np.rint(x / np.maximum(scale, 1e-30)[..., None]).astype(np.int8), strict=True)
    x = reals(2, 3, 16)
    smoothed, ends = x * smooth[[0, 0, 2, 2, 2, 2]].reshape(x.shape), np.int32([2, 2, 6])
    y, scale = run("npu_dynamic_quant", x, smooth_scales=smooth, group_index=ends, dst_type=torch.quint4x2)
    close(scale, abs(smoothed).max(-1) / 7)
    assert_array_equal(y, packed(np.rint(smoothed / scale[..., None])))


def test_asymmetric_dynamic_quant():
    x, smooth = reals(3, 16), reals(16)
    y, scale, offset = run("npu_dynamic_quant_asymmetric", x, smooth_scales=smooth)
    close(scale, np.ptp(x * smooth, axis=1) / 255)
    close(offset, 127 - (x * smooth).max(1) / scale)
    assert_array_equal(y, np.rint(x * smooth / scale[:, None] + offset[:, None]))


def test_quantisation_parameters():
    words = run("npu_trans_quant_param", np.float32([1 + 2**-11, -2]), np.float32([-1, 300]))
    assert words.tolist() == [1 << 46 | 0x1FF << 37 | 0x3F800000, 1 << 46 | 0xFF << 37 | 0xC0000000]


# Products


def test_quant_matmul():
    x, weight, bias = small(2, 3, 32), small(32, 8), small(8, dtype=np.int32)
    scale, offset, rows, shift = reals(8), small(8, dtype=np.float32), reals(3), reals(8)
    exact = x.astype(np.int32) @ weight

    def product(scale, **options):
        return run("npu_quant_matmul", x, weight, scale, **options)

    assert_array_equal(product(scale, bias=bias, output_dtype=torch.int32), exact + bias, strict=True)
    scaled = (exact + bias).astype(np.float32) * shortened(scale)
    assert_array_equal(product(scale, bias=bias, output_dtype=torch.float16), scaled.astype(np.float16), strict=True)
    for given in (scale, run("npu_trans_quant_param", scale, offset)):
        assert_array_equal(product(given, offset=offset, bias=bias), np.rint(scaled + offset).clip(-128, 127))
    result = product(scale, pertoken_scale=rows, bias=shift, output_dtype=torch.float16)
    close(result, exact * scale * rows[:, None] + shift, 1e-3)


def test_quant_matmul_of_int4():
    x, weight, scale = small(3, 32), small(32, 16), np.float32([0.5])
    for given in (on_device(packed(weight)), on_device(packed(weight.T)).t()):
        result = run("npu_quant_matmul", packed(x), given, scale, output_dtype=torch.float16)
        assert_array_equal(result, x.astype(np.int32) @ weight / 2)


GROUPS = [0, 0, 2, 2, 2]
"""Of each row."""


@pytest.mark.parametrize(
    ("group_list", "kind"),
    [([2, 2, 5], 0), (np.int64([2, 2, 5]), 0), (np.int64([2, 0, 3]), 1), (np.int64([[0, 2], [2, 3], [1, 0]]), 2)],
)
def test_grouped_matmul_by_rows(group_list, kind):
    x, weight, bias = reals(6, 8), reals(3, 8, 4), reals(3, 4)
    expected = np.einsum("mk,mkn->mn", x[:5], weight[GROUPS]) + bias[GROUPS]
    options = {"group_list": group_list, "group_list_type": kind}
    (joined,) = run("npu_grouped_matmul", [x], [weight], bias=[bias], split_item=2, **options)
    close(joined, np.pad(expected, [(0, 1), (0, 0)]))
    parts = run("npu_grouped_matmul", [x], list(weight), bias=list(bias), **options)
    assert len(parts) == 3
    close(np.concatenate(parts), expected)


def test_grouped_matmul_of_lists_and_along_k():
    x, weight = reals(2, 3, 8), reals(2, 8, 4)
    close(np.stack(run("npu_grouped_matmul", list(x), list(weight), group_type=-1)), x @ weight)
    close(run("npu_grouped_matmul", list(x), list(weight), split_item=3)[0], (x @ weight).reshape(6, 4))
    (y,) = run("npu_grouped_matmul", [x[0]], [weight[0]], group_list=np.int64([3, 8]), group_type=2, split_item=3)
    close(y, np.stack([x[0, :, :3] @ weight[0, :3], x[0, :, 3:] @ weight[0, 3:]]))


def test_quantised_grouped_matmul():
    x, weight, bias, scale, rows = small(5, 8), small(3, 8, 8), small(3, 8, dtype=np.int32), reals(3, 8), reals(5)
    options = {"group_list": np.int64([2, 2, 5]), "split_item": 2, "group_type": 0}
    linear = (np.einsum("mk,mkn->mn", x, weight[GROUPS], dtype=np.int32) + bias[GROUPS]) * scale[GROUPS] * rows[:, None]
    scales = {"bias": [bias], "scale": [scale], "per_token_scale": [rows], "output_dtype": torch.float16}
    close(run("npu_grouped_matmul", [x], [weight], act_type=1, **scales, **options)[0], linear.clip(0), 1e-3)
    x, scale, offset = reals(5, 8), reals(3, 2, 8), reals(3, 2, 8)
    real = (weight + offset.repeat(4, 1)) * scale.repeat(4, 1)
    (y,) = run(
        "npu_grouped_matmul", [x], [packed(weight)], antiquant_scale=[scale], antiquant_offset=[offset], **options
    )
    close(y, np.einsum("mk,mkn->mn", x, real[GROUPS]))


# Caches


def test_scatter_nd():
    x, indices, updates = reals(3, 4, 2), np.int32([[2, 1], [0, 3]]), reals(2, 2)
    expected, target = x.copy(), on_device(x)
    expected[2, 1], expected[0, 3] = updates
    assert_array_equal(run("npu_scatter_nd_update", target, indices, updates), expected)
    assert_array_equal(target.cpu(), x)
    assert torch_npu.npu_scatter_nd_update_(target, *on_device([indices, updates])) is target
    assert_array_equal(target.cpu(), expected)


@pytest.mark.parametrize("mode", ["Norm", "PA_NZ"])
def test_paged_caches(mode):
    torch.npu.config.allow_internal_format = True

    def cache(slots):
        if mode == "Norm":
            return on_device(slots.reshape(3, 16, 4, 8))
        return torch_npu.npu_format_cast(on_device(slots.reshape(3, 16, 2, 16).swapaxes(1, 2)), 29)

    slots, tokens = reals(2, 48, 4, 8).astype(np.float16), reals(2, 3, 4, 8).astype(np.float16)
    caches = [cache(part) for part in slots]
    run("npu_scatter_pa_kv_cache", *tokens, *caches, np.int32([33, -1, 0]), cache_mode=mode)
    slots[:, [33, 0]] = tokens[:, [0, 2]]
    assert all(torch.equal(actual, cache(part)) for actual, part in zip(caches, slots, strict=True))
    tables, taken = np.int32([[2, 0], [0, 1]]), [*range(32, 48), 0, 16, 17]
    for lengths, is_summed in [([17, 2], False), ([0, 17, 19], True)]:
        gathered = torch.empty(2, 19, 4, 8, dtype=torch.float16, device="npu")
        options = {"seq_offset": np.int32([0, 20]), "is_seq_lens_cumsum": is_summed}
        run("npu_gather_pa_kv_cache", *caches, tables, np.int32(lengths), *gathered, **options)
        assert_array_equal(gathered.cpu(), slots[:, taken])


# All of them


def test_a_graph_replays_built_ins_on_new_values():
    x, weight, ends = on_device([reals(5, 8), reals(3, 8, 4), np.int64([1, 2, 5])])
    graph = torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        (y,) = torch_npu.npu_grouped_matmul([x], [weight], group_list=ends, split_item=2)
        _, scale = torch_npu.npu_dynamic_quant(y)
    ends[0] = 2
    graph.replay()
    expected = np.einsum("mk,mkn->mn", x.cpu(), weight.cpu().numpy()[GROUPS])
    close(scale.cpu().numpy(), abs(expected).max(1) / 127)


X, BYTES = torch.ones(8, 8), torch.ones(8, 8, dtype=torch.int8)


@pytest.mark.parametrize(
    ("name", "args", "options", "mode"),
    [
        ("npu_dynamic_quant", [X], {"dst_type": torch.float8_e5m2}, "dst_type=torch.float8_e5m2"),
        ("npu_quant_matmul", [BYTES, BYTES, X[0]], {"group_sizes": [0, 0, 4]}, "group_sizes"),
        ("npu_quant_matmul", [BYTES, BYTES.int(), X[0]], {}, "operands of torch.int8 and torch.int32"),
        ("npu_grouped_matmul", [[X], [X]], {"offset": [X]}, "offset"),
        ("npu_scatter_nd_update", [X, torch.tensor([[-1]]), X[:1]], {}, "a negative index"),
    ],
)
def test_a_missing_mode_is_named(name, args, options, mode):
    """On the CPU, since on the device the error would fail this test."""
    with pytest.raises(NotModelledError, match=f"{name} with {mode} is not modelled"):
        getattr(torch_npu, name)(*args, **options)


def test_attention_in_each_layout():
    q, (k, v) = torch.randn(2, 4, 5, 8), torch.randn(2, 2, 2, 7, 8)
    hidden = torch.ones(5, 7, dtype=torch.bool).triu(1)
    expected = torch.nn.functional.scaled_dot_product_attention(q, k, v, ~hidden, scale=0.3, enable_gqa=True)
    layouts = {
        "BNSD": lambda x: x,
        "BSND": lambda x: x.transpose(1, 2),
        "BSH": lambda x: x.transpose(1, 2).flatten(2),
        "SBH": lambda x: x.permute(2, 0, 1, 3).flatten(2),
    }
    for layout, arrange in layouts.items():
        given = [arrange(x).contiguous().npu() for x in (q, k, v)]
        result = torch_npu.npu_fusion_attention(*given, 4, layout, atten_mask=hidden.npu(), scale=0.3)[0]
        torch.testing.assert_close(result.cpu(), arrange(expected))


def test_a_norm_rounds_once():
    x, (weight, bias) = torch.randn(16, 128).bfloat16(), torch.rand(2, 128).bfloat16()
    result = torch.nn.functional.layer_norm(x.npu(), (128,), weight.npu(), bias.npu())
    assert torch.equal(result.cpu(), torch.nn.functional.layer_norm(x, (128,), weight, bias))
