"""The commands that compute on the stepped array, in narrow types, with sparse weights and on
several arrays. NumPy rounds the operands and multiplies them."""

import json
from pathlib import Path

import numpy as np
import pytest

FILES = ("--input", "x.npy", "--weights", "w.npy", "--output", "y.npy")
DATAFLOWS = ["ws", "os", "is"]


def to_bf16(x):
    bits = x.astype("f4").view("u4")
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).astype("u4").view("f4")


def to_f8(x):
    step = 2.0 ** (np.maximum(np.frexp(x)[1], -5) - 4)
    return np.clip(np.rint(x / step) * step, -448, 448)


ROUNDED = {
    "f32": lambda x: x,
    "bf16": to_bf16,
    "f16": lambda x: x.astype("f2"),
    "f8": to_f8,
    "i8": lambda x: np.clip(np.rint(x.astype("f8")), -128, 127),
    "i4": lambda x: np.clip(np.rint(x.astype("f8")), -8, 7),
}
SCHEMA = Path(__file__).parents[2] / "formats/hardware/hardware.schema.json"
TYPES = json.loads(SCHEMA.read_text())["properties"]["dtype"]["enum"]
NARROW_FLOATS = [name for name in TYPES if name != "f32" and not name.startswith("i")]
PAIRS = [
    *((name, name) for name in TYPES),
    *(("f32", name) for name in NARROW_FLOATS),
    *[("f16", "i8"), ("bf16", "i4"), ("i8", "i4")],
]


def plain_conv(x, w):
    axes = tuple(range(2, x.ndim))
    windows = np.lib.stride_tricks.sliding_window_view(x.astype("f8"), w.shape[2:], axis=axes)
    taps = (1, *range(x.ndim, windows.ndim))
    return np.moveaxis(np.tensordot(windows, w.astype("f8"), (taps, (1, *axes))), -1, 1)


def conv(systolab, x, w, *flags, status=0):
    np.save(systolab.folder / "x.npy", x)
    np.save(systolab.folder / "w.npy", w)
    done = systolab("conv", *FILES, *flags, status=status)
    return np.load(systolab.folder / "y.npy") if status == 0 else None, done.stderr


def operands(x_shape, w_shape, dtype="f4"):
    random = np.random.default_rng(2)
    return [(3 * random.standard_normal(shape)).astype(dtype) for shape in (x_shape, w_shape)]


def pruned_2_of_4(w):
    blocks = w.reshape(-1, 4).copy()
    np.put_along_axis(blocks, np.abs(blocks).argsort(1)[:, :2], 0, 1)
    return blocks.reshape(w.shape)


@pytest.mark.parametrize(("dtype", "weight_dtype"), PAIRS)
def test_conv_multiplies_the_rounded_operands(systolab, dtype, weight_dtype):
    x, w = operands((2, 4, 5, 6), (5, 4, 3, 2), "i1" if dtype.startswith("i") else "f4")
    w = pruned_2_of_4(w)
    wanted = plain_conv(ROUNDED[dtype](x), ROUNDED[weight_dtype](w))
    flags = ("--dtype", dtype, "--weight-dtype", weight_dtype, "--array", "5x3", "--arrays", 3)
    for impl in DATAFLOWS:
        for skips in ("on", "off"):
            sparse = ("--sparsity", "2:4", "--skip-sparsity", skips)
            y, _ = conv(systolab, x, w, "--impl", impl, *flags, *sparse)
            np.testing.assert_allclose(y, wanted, rtol=0, atol=1e-4)


@pytest.mark.parametrize(("dtype", "weight_dtype"), PAIRS)
def test_run_verifies_every_kind_of_layer(systolab, dtype, weight_dtype):
    layers = [
        "channels=12,size=6,filters=9,kernel=3,pad=1,sparsity=2:4",
        "channels=3,depth=5,size=4,filters=4,kernel=3,stride=2,pad=1,batch=2,sparsity=1:3",
        "channels=4,size=3,filters=3,kernel=3,stride=2,transposed=1,sparsity=2:4",
        "m=3,n=2,k=20000",
    ]
    types = ("--dtype", dtype, "--weight-dtype", weight_dtype)
    hardware = ("--array", "4x4", "--arrays", 2, "--skip-sparsity", "on", "--dram-bandwidth", 4)
    flags = ("--impl", "direct,ws,os,is", "--check-only", *types, *hardware)
    rows = systolab.results("run", *layers, *flags)["results"]
    assert len(rows) == 4 * len(layers)
    has_kernel = dtype == weight_dtype and dtype in ("f32", "bf16", "i8")
    for row in rows:
        if row["impl"] == "direct" and not has_kernel:
            assert "has no kernel for" in row["skipped"]
        else:
            assert row["verified"]


def test_conv_takes_integer_weights_as_int8(systolab):
    x, w = operands((1, 2, 4, 4), (3, 2, 2, 2))
    w = np.clip(w, -8, 7).astype("i1")
    y, stderr = conv(systolab, x, w, "--impl", "ws", "--dtype", "bf16", "--weight-dtype", "i4")
    np.testing.assert_allclose(y, plain_conv(to_bf16(x), w), atol=1e-4)
    assert stderr == ""


def test_conv_warns_of_operands_past_the_range(systolab):
    x, w = np.array([[[[7e4, 1]]]], "f4"), np.ones((1, 1, 1, 1), "f4")
    y, stderr = conv(systolab, x, w, "--impl", "os", "--dtype", "f16")
    assert y.ravel().tolist() == [np.inf, 1]
    assert "1 of a product's 2 inputs are past the range of f16" in stderr


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
@pytest.mark.parametrize(("depth", "kernel_d"), [(4, 2), (1, 1)])
def test_conv_in_3d(systolab, layout, depth, kernel_d):
    x, w = operands((2, 3, depth, 4, 5), (4, 3, kernel_d, 3, 2))
    bias = np.arange(4, dtype="f4")
    np.save(systolab.folder / "b.npy", bias)
    for impl in ["direct", *DATAFLOWS]:
        y, _ = conv(systolab, x, w, "--impl", impl, "--layout", layout, "--bias", "b.npy")
        np.testing.assert_allclose(y, plain_conv(x, w) + bias[:, None, None, None], atol=1e-3)
        assert y.ndim == 5


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--sparsity 2:4", "filter 1 has 3 weights that aren't zero in the block that starts at"),
        ("--sparsity 2:4 --impl ws", "filter 1 has 3 weights"),
        ("--sparsity 2:4 --impl ws --skip-sparsity on", "filter 1 has 3 weights"),
        ("--dtype f16", "direct has no kernel for f16"),
        ("--dtype i4 --impl ws", "the tensors are f32"),
        ("--dtype bf16 --weight-dtype f32 --impl ws", "narrower"),
        ("--stride 2,1,1", "the tensors have four axes"),
    ],
)
def test_conv_refuses(systolab, flags, cause):
    w = np.array([[1, 0, 0, 1, 0, 1, 1, 0], [1, 1, 0, 0, 1, 1, 0, 1]], "f4").reshape(2, 2, 2, 2)
    assert cause in conv(systolab, np.ones((1, 2, 3, 3), "f4"), w, *flags.split(), status=2)[1]


@pytest.mark.parametrize("dtype", NARROW_FLOATS)
def test_a_demo_rounds_its_products(systolab, dtype):
    picture = np.random.default_rng(3).uniform(2, 255, (6, 7)).astype("f4")
    np.save(systolab.folder / "x.npy", picture)
    flags = ("--input", "x.npy", "--kernel", "sharpen", "--output", "y.npy", "--arrays", 2)
    (row,) = systolab.results("demo", "filter", *flags, "--dtype", dtype)["results"]
    assert row["dtype"] == dtype
    sharpen = np.array([[[[0, -1, 0], [-1, 5, -1], [0, -1, 0]]]])
    wanted = plain_conv(np.pad(ROUNDED[dtype](picture), 1, "edge")[None, None], sharpen)
    np.testing.assert_allclose(np.load(systolab.folder / "y.npy"), wanted[0, 0], atol=1e-3)


@pytest.mark.parametrize("name", ["linear-regression", "logistic-regression"])
def test_a_fit_ends_at_the_noise_of_its_type(systolab, name):
    exact, rounded = (
        systolab.results("demo", name, "--samples", 200, "--dtype", dtype)["totals"][0]
        for dtype in ("f32", "bf16")
    )
    assert rounded["converged"]
    assert rounded["coefficients"] != exact["coefficients"]
    assert rounded["coefficients"] == pytest.approx(exact["coefficients"], abs=0.03)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--dtype i4", "--dtype is i4"),
        ("--dtype bf16 --weight-dtype i8", "--weight-dtype is i8"),
        ("--weight-dtype i4", "takes scales"),
        ("--dtype f16 --impl direct", "direct has no kernel for that type"),
    ],
)
def test_a_demo_refuses_a_type_that_it_cannot_cast_to(systolab, flags, cause):
    assert cause in systolab.refusal("demo", "dct", *flags.split())
