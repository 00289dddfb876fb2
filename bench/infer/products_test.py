"""Every kind of product in an ONNX file: its MACs by formula, and its values against NumPy."""

import csv
import itertools
import math

import numpy as np
import onnx
import pytest
from onnx import helper


def macs(systolab, *arguments):
    """The same as a workload and as a whole network."""
    flat, whole = (
        systolab.results("sim", *arguments, "--dataflow", "ws", *flags)["totals"][0]["macs"]
        for flags in ((), ("--network",))
    )
    assert flat == whole
    return flat


def rows(systolab, *arguments):
    found = systolab.results("sim", *arguments, "--dataflow", "ws")["results"]
    return [(row["groups"], row["m"], row["n"], row["k"], row["repeat"]) for row in found]


def test_the_outside_cases_have_their_macs_and_outputs(systolab, data_dir):
    folder = data_dir / "onnx-cases"
    cases = list(csv.DictReader((folder / "cases.csv").read_text().splitlines()))
    assert len(cases) >= 20
    for case in cases:
        path = folder / case["name"] / "model.onnx"
        if "macs" in case["check"]:
            assert macs(systolab, path) == int(case["macs"]), case
        if "values" not in case["check"]:
            continue
        inputs = [f"--input={file}" for file in sorted(path.parent.glob("input*.npy"))]
        want = np.load(path.parent / "output.npy")
        for impl in ("ws", "img2col-eigen"):
            systolab("infer", path, *inputs, "-o", "y.npy", "--impl", impl, *case["flags"].split())
            got = np.load(systolab.folder / "y.npy")
            assert (got.dtype, got.shape) == (want.dtype, want.shape), case
            np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-4, err_msg=case["name"])


def spread(x, w, groups, strides, dilations, pads, extra):
    """A transposed convolution: each input adds its kernel to the output."""
    axes = range(x.ndim - 2)
    full = [
        (x.shape[2 + a] - 1) * strides[a] + (w.shape[2 + a] - 1) * dilations[a] + 1 + extra[a]
        for a in axes
    ]
    y = np.zeros((len(x), groups, w.shape[1], *full))
    x, w = (x.reshape(len(x), groups, -1, *x.shape[2:]), w.reshape(groups, -1, *w.shape[1:]))
    for at, tap in itertools.product(np.ndindex(x.shape[3:]), np.ndindex(w.shape[3:])):
        to = [at[a] * strides[a] + tap[a] * dilations[a] for a in axes]
        y[(..., *to)] += np.einsum("bgc,gcf->bgf", x[(..., *at)], w[(..., *tap)])
    kept = [slice(pads[a], full[a] - pads[len(axes) + a]) for a in axes]
    return y.reshape(len(x), -1, *full)[(..., *kept)]


@pytest.mark.parametrize("seed", range(9))
def test_transposed_convolutions(systolab, model, normal, seed):
    random, rank = np.random.default_rng(seed), seed % 3 + 1
    sizes, kernel, strides, dilations = (random.integers(low, 4, rank) for low in (3, 1, 1, 1))
    groups, pads = seed % 2 + 1, random.integers(0, 2, 2 * rank)
    extra = random.integers(0, strides)
    x, w = normal(2, 2 * groups, *sizes), normal(2 * groups, 3, *kernel)
    bias = normal(3 * groups)
    window = {"strides": strides, "dilations": dilations, "pads": pads, "output_padding": extra}
    window = {key: value.tolist() for key, value in window.items()}
    model.node("ConvTranspose", model.input(x.shape), w, bias, group=groups, **window)
    want = spread(x, w, groups, strides, dilations, pads, extra) + bias.reshape(-1, *[1] * rank)
    flags = ("--impl", ("ws", "os", "is", "direct")[seed % 4], "--array", "4x4")
    np.testing.assert_allclose(model.infer(x, flags=flags), want, atol=1e-4)
    assert macs(systolab, "model.onnx") == x.size * w[0].size


@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
def test_quantized_3d_and_transposed_convolutions_are_exact_int8_products(systolab, model, op):
    random = np.random.default_rng(2)
    x = random.integers(0, 256, (2, 2, 3, 4, 3), np.uint8)
    w = random.integers(-128, 128, (2, 2, 2, 3, 2), np.int8)
    one, window = np.float32(1), {"strides": [2, 1, 2], "pads": [1, 0, 1, 0, 1, 1]}
    source = model.node("DequantizeLinear", model.input(x.shape, np.uint8), one, np.uint8(7))
    model.node(op, source, model.node("DequantizeLinear", w, one, np.int8(-3)), **window)
    got = model.infer(x)
    assert systolab.results("sim", "model.onnx")["totals"][0]["dtype"] == "i8"
    model.node(op, source, w.astype(np.float32) + 3, **window)
    np.testing.assert_array_equal(got, model.infer(x))


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def next_state(op, x, h, c, w, r, bias, linear):
    of_input, of_state = w @ x + bias[: len(w)], r @ h + bias[len(w) :]
    if op == "RNN":
        return np.tanh(of_input + of_state), c
    if op == "LSTM":
        i, o, f, g = np.split(of_input + of_state, 4)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        return sigmoid(o) * np.tanh(c), c
    z, reset, _ = np.split(sigmoid(of_input + of_state), 3)
    last = slice(-len(h), None)
    recalled = reset * of_state[last] if linear else r[last] @ (reset * h) + bias[last]
    return (1 - z) * np.tanh(of_input[last] + recalled) + z * h, c


@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(("op", "linear"), [("LSTM", 0), ("GRU", 0), ("GRU", 1), ("RNN", 0)])
def test_recurrent_layers(systolab, model, normal, op, linear, direction):
    ways, gates = 1 + (direction == "bidirectional"), {"LSTM": 4, "GRU": 3, "RNN": 1}[op]
    x, lengths, first = normal(4, 3, 2), np.int32([4, 2, 3]), normal(ways, 3, 5)
    w, r = normal(ways, gates * 5, 2), normal(ways, gates * 5, 5)
    bias = normal(ways, gates * 10)
    want = np.zeros((4, ways, 3, 5))
    for way, sample in np.ndindex(ways, 3):
        h, c = first[way, sample], np.zeros(5)
        for t in range(lengths[sample])[:: -1 if way or direction == "reverse" else 1]:
            h, c = next_state(op, x[t, sample], h, c, w[way], r[way], bias[way], linear)
            want[t, way, sample] = h
    more = {"linear_before_reset": 1} if linear else {}
    model.node(op, model.input(x.shape), w, r, bias, lengths, first, direction=direction, **more)
    np.testing.assert_allclose(model.infer(x), want, atol=1e-4)
    assert macs(systolab, "model.onnx") == 4 * 3 * (w.size + r.size)
    parts = [10, 5] if (op, linear) == ("GRU", 0) else [gates * 5]
    states = [(ways, 3, n, 5, 4) for n in parts]
    assert rows(systolab, "model.onnx") == [(1, 12, ways * gates * 5, 2, 1), *states]


def test_a_long_recurrent_layer_is_two_rows(systolab, model, normal):
    model.node("LSTM", model.input(["steps", "batch", 3]), normal(1, 8, 3), normal(1, 8, 2))
    words = (model.save(), "--dim", f"steps={10**8}", "--batch", 2)
    assert rows(systolab, *words) == [(1, 2 * 10**8, 8, 3, 1), (1, 2, 8, 2, 10**8)]
    assert "at most 100000" in systolab.refusal("sim", *words, "--network")


def test_a_fixed_batch_scales_a_recurrent_layer_unless_it_is_the_steps(systolab, model, normal):
    x, weights = model.input([1, 6, 3]), (normal(1, 8, 3), normal(1, 8, 2))
    model.node("LSTM", x, *weights, layout=1)
    assert macs(systolab, model.save(), "--batch", 5) == 5 * 6 * 8 * (3 + 2)
    model.node("LSTM", x, *weights)
    assert "can't be scaled" in systolab.refusal("sim", model.save(), "--batch", 5)


@pytest.mark.parametrize(
    ("equation", "shapes", "count"),
    [
        ("bihd,bjhd->bhij", [(2, 3, 4, 5), (2, 6, 4, 5)], 2 * 3 * 4 * 5 * 6),
        ("...ij, ...jk", [(2, 1, 3, 4), (5, 4, 6)], 2 * 5 * 3 * 4 * 6),
        ("ba,cb", [(2, 3), (4, 2)], 2 * 3 * 4),
        ("abcd,cde->eab", [(2, 3, 4, 5), (4, 5, 6)], 720),
        ("i,j->ij", [(3,), (4,)], 12),
        ("i,i", [(7,), (7,)], 7),
        ("iij,jk->ik", [(3, 3, 4), (4, 2)], 24),
        ("ijx,jky->ik", [(2, 3, 7), (3, 4, 5)], 24),
        ("ij,jk,kl->li", [(2, 3), (3, 4), (4, 5)], 2 * 3 * 4 + 2 * 4 * 5),
        ("ij,ji->ij", [(2, 3), (3, 2)], 0),
        ("ij,j->ji", [(2, 3), (3,)], 0),
        ("iji->j", [(3, 2, 3)], 0),
    ],
)
def test_einsum(systolab, model, normal, equation, shapes, count):
    values = [normal(*shape) for shape in shapes]
    model.node("Einsum", *map(model.input, shapes), equation=equation)
    np.testing.assert_allclose(model.infer(*values), np.einsum(equation, *values), atol=1e-4)
    if count:
        assert macs(systolab, "model.onnx") == count
    else:
        assert "no convolution or matrix product" in systolab.refusal("sim", "model.onnx")


@pytest.mark.parametrize("equation", ["ij,jk->ix", "ij", "ijk,jk", "i1,1k", "ij,jk->ii", "ii,ij"])
def test_a_wrong_equation_is_refused(systolab, model, normal, equation):
    model.node("Einsum", model.input([2, 3]), normal(3, 4), equation=equation)
    assert "(Einsum)" in systolab.refusal("sim", model.save())


@pytest.mark.parametrize(
    ("left", "right", "seen"),
    [
        ((2, 3, 4), (5, 4), (2, 3, 4)),
        ((2, 3, 2, 2), (5, 12), (2, 12)),
        ((2, 3, 4), (2, 5, 4), (2, 3, 4)),
        ((2, 4, 1, 1), (1, 1, 5, 4), (2, 4)),
        ((4,), (5, 4), (1, 4)),
    ],
)
def test_gemm_of_any_rank(systolab, model, normal, left, right, seen):
    a, b, c = normal(*left), normal(*right), normal(5)
    model.node("Gemm", model.input(left), b, c, transB=1)
    want = a.reshape(seen) @ np.swapaxes(b.squeeze(), -1, -2) + c
    np.testing.assert_allclose(model.infer(a), want, atol=1e-5)
    assert macs(systolab, "model.onnx") == want.size * right[-1]


def test_an_empty_product_is_no_work(systolab, model, normal):
    x, w = normal(2, 3), normal(3, 4)
    past = model.node("MatMul", np.zeros((0, 3), np.float32), w)
    model.node("Concat", past, model.node("MatMul", model.input(x.shape), w), axis=0)
    np.testing.assert_allclose(model.infer(x), x @ w, atol=1e-5)
    assert macs(systolab, "model.onnx") == 24


@pytest.mark.parametrize("cached", [0, 5])
def test_attention_with_a_cache(systolab, model, normal, cached):
    values = [normal(2, 4, 3, 6), normal(2, 2, 3, 6), normal(2, 2, 3, 7)]
    values += [normal(2, 2, cached, 6), normal(2, 2, cached, 7)]
    names = [model.input(value.shape) for value in values]
    model.node("Attention", *names[:3], "", *names[3:], is_causal=1, softcap=2.0)
    keys, held = (np.concatenate([values[i + 2], values[i]], 2).repeat(2, 1) for i in (1, 2))
    scores = 2 * np.tanh(values[0] @ keys.swapaxes(2, 3) / math.sqrt(6) / 2)
    shares = np.exp(scores) * np.tri(3, cached + 3, cached)
    want = shares / shares.sum(-1, keepdims=True) @ held
    np.testing.assert_allclose(model.infer(*values, opset=23), want, atol=1e-5)
    assert macs(systolab, "model.onnx") == 2 * 4 * 3 * (cached + 3) * (6 + 7)


def runtime_node(model, op, *inputs, **attributes):
    return model.node(op, *inputs, domain="com.microsoft", **attributes)


def test_the_runtimes_attention_has_its_projection(systolab, model, normal):
    x, past = model.input([2, 3, 10]), model.input([2, 2, 4, 5, 2])
    sizes = {"num_heads": 4, "qkv_hidden_sizes": [8, 8, 12]}
    y = runtime_node(model, "Attention", x, normal(10, 28), normal(28), **sizes)
    y = runtime_node(model, "Attention", y, normal(12, 24), "", "", past, num_heads=4)
    model.node("MatMul", y, normal(8, 1))
    first, second = 6 * (10 * 28 + 3 * (8 + 12)), 6 * (12 * 24 + (5 + 3) * 16)
    assert macs(systolab, model.save()) == first + second + 6 * 8


@pytest.mark.parametrize(
    ("shapes", "keys"),
    [
        ([(2, 3, 8), (2, 5, 8), (2, 5, 8)], 5),
        ([(2, 3, 8), (2, 4, 5, 2), (2, 4, 5, 2)], 5),
        ([(2, 3, 8), (2, 5, 4, 2, 2)], 5),
        ([(2, 3, 4, 3, 2)], 3),
        ([(2, 3, 8), (2, 3, 8), (2, 3, 8), None, None, None, (2, 4, 6, 2), (2, 4, 6, 2)], 9),
    ],
)
def test_multi_head_attention(systolab, model, normal, shapes, keys):
    inputs = [model.input(shape) if shape else "" for shape in shapes]
    y = runtime_node(model, "MultiHeadAttention", *inputs, num_heads=4)
    model.node("MatMul", y, normal(8, 1))
    assert macs(systolab, model.save()) == 6 * keys * 16 + 6 * 8


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(("total", "keys"), [(None, 23), (9, 9)])
def test_grouped_query_attention(systolab, model, packed, total, keys):
    new = [(1, 3, 64), None, None] if packed else [(1, 3, 32), (1, 3, 16), (1, 3, 16)]
    inputs = [model.input(shape) if shape else "" for shape in new + [(1, 2, 20, 8)] * 2]
    lengths = model.input([1], np.int32), np.int32(total) if total else model.input([], np.int32)
    runtime_node(model, "GroupQueryAttention", *inputs, *lengths, num_heads=4, kv_num_heads=2)
    assert rows(systolab, model.save()) == [(2, 6, keys, 8, 1), (2, 6, 8, keys, 1)]
    assert macs(systolab, "model.onnx") == 2 * 3 * 32 * keys


def test_a_fused_graph_costs_what_the_plain_one_does(systolab, model, normal):
    def total():
        found = systolab.results("sim", model.save(), "--network", "--dataflow", "ws")["totals"][0]
        return found["macs"], found["cycles"]

    x, w, scale = model.input([1, 40, 32]), normal(32, 32), normal(32)
    y = runtime_node(model, "FusedMatMul", x, w, transB=1)
    y = runtime_node(model, "SkipLayerNormalization", runtime_node(model, "Gelu", y), x, scale)
    fused = total()
    assert "(com.microsoft.FusedMatMul)" in systolab.refusal(
        "infer", "model.onnx", *model.input_flags(normal(1, 40, 32))
    )
    y = model.node("Add", model.node("Gelu", model.node("MatMul", x, w)), x)
    model.node("LayerNormalization", y, scale)
    assert fused == total()


def test_fused_matmul_turns_batch_axes(systolab, model):
    operands = model.input([3, 2, 4]), model.input([5, 2, 4])
    runtime_node(model, "FusedMatMul", *operands, transBatchA=1, transBatchB=1, transB=1)
    assert rows(systolab, model.save()) == [(2, 3, 5, 4, 1)]


def test_a_quantized_lstm_is_int8(systolab, model):
    weights = np.zeros((2, 3, 20), np.int8), np.zeros((2, 5, 20), np.int8)
    x = model.input([7, 1, 3])
    runtime_node(model, "DynamicQuantizeLSTM", x, *weights, direction="bidirectional")
    assert macs(systolab, model.save()) == 7 * 2 * 20 * (3 + 5)
    assert systolab.results("sim", "model.onnx")["totals"][0]["dtype"] == "i8"


def test_narrow_weights_cross_the_link_packed(systolab, model, normal):
    def total(*flags):
        return systolab.results("sim", "model.onnx", "--dataflow", "ws", *flags)["totals"][0]

    operands = model.input([1, 64], np.float16), np.zeros((32, 2, 16), np.uint8)
    scales = np.ones(64, np.float16)
    runtime_node(model, "MatMulNBits", *operands, scales, K=64, N=32, bits=4, block_size=32)
    model.save()
    assert (total()["dtype"], total()["weight_dtype"]) == ("f16", "i4")
    assert total()["dram_read_bytes"] == 64 * 2 + 64 * 32 // 2
    assert total("--network")["dram_read_bytes"] == 64 * 2 + 64 * 32 // 2 + scales.nbytes


def test_weights_that_alone_are_quantized_cross_the_link_as_stored(systolab, model, normal):
    weights = np.arange(32 * 4, dtype=np.int8).reshape(4, 32)
    scales = np.float32([0.5, 0.25, 0.01, 0.3])
    real = model.node("Transpose", model.node("DequantizeLinear", weights, scales, axis=0))
    model.node("MatMul", model.input([1, 32]), real)
    x = normal(1, 32)
    np.testing.assert_allclose(model.infer(x), x @ (weights.T * scales), rtol=1e-4, atol=1e-3)
    for flags, more in [((), 0), (("--network",), scales.nbytes)]:
        (total,) = systolab.results("sim", "model.onnx", "--dataflow", "ws", *flags)["totals"]
        assert (total["dtype"], total["weight_dtype"]) == ("f32", "i8")
        assert total["dram_read_bytes"] == x.nbytes + weights.nbytes + more
    ran = systolab.results("run", "model.onnx", "--impl", "direct,ws", "--check-only")["results"]
    assert [(row["weight_dtype"], row["verified"]) for row in ran] == [("f32", True), ("i8", True)]

    model.node("MatMul", model.nodes[-1].name, normal(4, 2), name="head")
    assert "'head'" in systolab("sim", model.save()).stderr


def test_a_first_axis_named_as_the_steps_is_not_the_batch(systolab, model, normal):
    model.node("LSTM", model.input(["sequence", 1, 3]), normal(1, 8, 3), normal(1, 8, 2))
    assert "--dim sequence=SIZE" in systolab.refusal("sim", model.save())
    for batch in (1, 4):
        flags = ("--dim", "sequence=6", "--batch", batch)
        assert macs(systolab, "model.onnx", *flags) == batch * 6 * 8 * (3 + 2)
    assert model.infer(normal(6, 1, 3)).shape == (6, 1, 1, 2)


def test_a_network_takes_every_width(systolab, model, normal):
    x = model.node("Relu", model.node("MatMul", model.input([1, 2, 8, 16]), normal(16, 8)))
    model.node("MatMul", x, x)
    model.save()
    for dtype, bits, weights, weight_bits in [
        ("bf16", 16, "bf16", 16),
        ("f16", 16, "i4", 4),
        ("i8", 8, "i4", 4),
        ("i4", 4, "i4", 4),
    ]:
        flags = ("--dtype", dtype, "--weight-dtype", weights, "--dataflow", "ws")
        total = systolab.results("sim", "model.onnx", "--network", *flags)["totals"][0]
        # The second product reads both of its operands, which are activations, from DRAM.
        assert 8 * total["dram_read_bytes"] == (256 + 2 * 128) * bits + 128 * weight_bits
        assert 8 * total["dram_write_bytes"] == 2 * 128 * bits


@pytest.mark.parametrize("impl", ["ws", "direct"])
def test_an_f16_model_rounds_each_result(systolab, model, impl):
    random = np.random.default_rng(3)
    x, w = (random.integers(-99, 99, dims).astype(np.float16) / 8 for dims in ((3, 9), (9, 4)))
    tiny = np.float16([6e-8, 1e-5, 1, 60000])
    model.node("Mul", model.node("MatMul", model.input(x.shape, np.float16), w), tiny)
    got = model.infer(x, flags=("--impl", impl))
    with np.errstate(over="ignore"):
        want = (x.astype(np.float32) @ w.astype(np.float32)).astype(np.float16) * tiny
    assert got.dtype == np.float16
    np.testing.assert_array_equal(got, want)
    assert systolab.results("sim", "model.onnx")["totals"][0]["dtype"] == "f16"


@pytest.mark.parametrize("impl", ["direct", "auto", "ws"])
def test_every_cpu_multiplies_in_bf16_when_asked(model, impl):
    model.node("MatMul", model.input([1, 2]), np.float32([[1], [3]]))
    flags = ("--impl", impl, "--dtype", "bf16")
    assert model.infer(np.float32([[257, 1]]), flags=flags).tolist() == [[259]]


def test_a_bf16_model_takes_and_gives_f32(systolab, model):
    bf16 = onnx.TensorProto.BFLOAT16
    model.inputs.append(helper.make_tensor_value_info("x", bf16, [1, 2]))
    model.constants.append(onnx.TensorProto(name="w", data_type=bf16, dims=[2, 1]))
    model.constants[0].int32_data.extend([0x3F80, 0x4040])  # 1 and 3
    model.node("MatMul", "x", "w")
    # 257 is read as 256, and 256 + 3 is a tie that goes to 260.
    assert model.infer(np.float32([[257, 1]])).tolist() == [[260]]
    assert systolab.results("sim", "model.onnx", "--network")["totals"][0]["dtype"] == "bf16"


@pytest.mark.parametrize(
    ("op", "domain", "weights"),
    [("MoE", "com.microsoft", ()), ("FastMatmul", "example", ()), ("Mystery", "example", (4, 4))],
)
def test_there_is_no_total_without_all_matrix_work(systolab, model, normal, op, domain, weights):
    x = model.node("MatMul", model.input([2, 4]), normal(4, 4))
    model.annotate(model.node(op, x, normal(*weights), domain=domain, name="hidden"), [2, 4])
    for command in (["sim"], ["sim", "--network"], ["sweep"], ["run"]):
        done = systolab(*command, model.save(), "--json", "r.json", status=2)
        assert f"'hidden' ({domain}.{op})" in done.stderr
        assert not (systolab.folder / "r.json").exists()


def test_a_4d_convolution_is_refused(systolab, model, normal):
    model.node("Conv", model.input([1, 1, 2, 2, 2, 2]), normal(1, 1, 1, 1, 1, 1))
    assert "'conv0' (Conv) can't be counted: 4-D" in systolab.refusal("sim", model.save())
