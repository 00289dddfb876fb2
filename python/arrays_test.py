"""conv and infer."""

import gc
from pathlib import Path

import numpy as np
import pytest

import systolab as package

ONNX_CASES = Path("/usr/share/libonnx-testdata/data/node")


def integers(*dims, dtype=np.float32):
    """Small, so that float sums are exact."""
    return np.random.default_rng(dims).integers(-4, 5, dims).astype(dtype)


def convolved(x, w):
    windows = np.lib.stride_tricks.sliding_window_view(x.astype(np.int64), w.shape[2:], (2, 3))
    return np.einsum("nchwij,ocij->nohw", windows, w.astype(np.int64))


@pytest.mark.parametrize("impl", ["direct", "img2col-eigen", "ws", "os", "is"])
@pytest.mark.parametrize(("dtype", "of_sums"), [(np.float32, np.float32), (np.int8, np.int32)])
def test_conv_with_bias_stride_and_padding(impl, dtype, of_sums):
    x, w = integers(2, 3, 9, 8, dtype=dtype), integers(5, 3, 3, 2, dtype=dtype)
    bias = integers(5, dtype=of_sums)
    y = package.conv(x, w, bias, impl=impl, stride=(2, 1), pad=(1, 0, 2, 3))
    padded = np.pad(x, ((0, 0), (0, 0), (1, 2), (0, 3)))
    gc.collect()
    assert y.dtype == of_sums
    assert y.flags.writeable
    np.testing.assert_array_equal(y, convolved(padded, w)[:, :, ::2] + bias[:, None, None])


@pytest.mark.parametrize(
    "arrange",
    [
        np.asfortranarray,
        lambda a: a[..., ::-1, ::2],
        lambda a: a.swapaxes(2, 3),
        lambda a: a.astype(">f4"),
        lambda a: np.broadcast_to(a[:1], a.shape),
        lambda a: np.frombuffer(b"." + a.tobytes(), a.dtype, offset=1).reshape(a.shape),
    ],
    ids=["fortran", "sliced", "transposed", "big-endian", "broadcast", "unaligned"],
)
def test_conv_takes_any_arrangement_in_memory(arrange):
    x, w = arrange(integers(2, 3, 9, 8)), arrange(integers(4, 3, 2, 3))
    np.testing.assert_array_equal(package.conv(x, w), convolved(x, w))


@pytest.mark.parametrize(
    "x",
    [
        integers(1, 3, 5, 5, dtype=np.float64),
        integers(1, 3, 5, 5, dtype=np.int8),
        integers(1, 3, 5, 5, dtype=bool),
        integers(1, 2, 5, 5),
        integers(0, 3, 5, 5),
        integers(3, 5, 5),
        np.float32(1),
    ],
)
def test_conv_refuses_with_the_commands_message(systolab, tmp_path, x):
    w = integers(4, 3, 3, 3)
    for name, values in (("input", x), ("weights", w)):
        with (tmp_path / name).open("wb") as file:
            np.save(file, values)
    refusal = systolab.refusal("conv", "--input=input", "--weights=weights", "--output=y.npy")
    with pytest.raises(ValueError) as raised:
        package.conv(x, w)
    assert refusal == f"systolab: error: {raised.value}\n"


def test_an_array_past_the_memory_limit_is_refused_before_it_is_copied():
    huge = np.broadcast_to(np.float32(0), (1000, 1000, 1000, 1000))
    with pytest.raises(ValueError, match="--max-memory"):
        package.conv(huge, integers(1, 1000, 1, 1))


def test_infer_gives_the_commands_outputs_and_rows(systolab, tmp_path):
    model = ONNX_CASES / "test_basic_conv_without_padding/model.onnx"
    x, w = integers(1, 1, 5, 5).swapaxes(2, 3), integers(1, 1, 3, 3)
    outputs, results = package.infer(model, x, w, impl="os", array="4x4")
    np.testing.assert_array_equal(outputs["y"], convolved(x, w))

    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "w.npy", w)
    flags = ["--input=x.npy", "--input=w.npy", "-o", "y.npy", "--impl=os", "--array=4x4"]
    (want,) = systolab.results("infer", model, *flags)["results"]
    assert results.results[0] | {"simulation_time_ns": 0} == want | {"simulation_time_ns": 0}


def test_infer_takes_and_gives_bool():
    a, b = integers(3, 4) > 0, integers(4, 3).T > 0
    outputs, _ = package.infer(ONNX_CASES / "test_and2d/model.onnx", a, b)
    assert outputs["and"].dtype == bool
    np.testing.assert_array_equal(outputs["and"], a & b)


def test_infer_names_the_input_that_doesnt_fit():
    model = ONNX_CASES / "test_basic_conv_without_padding/model.onnx"
    with pytest.raises(ValueError, match=r"inputs\[1\]"):
        package.infer(model, integers(1, 1, 5, 5), integers(1, 1, 2, 3))
