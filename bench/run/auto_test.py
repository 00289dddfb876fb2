"""`auto`, `--epilogue`, bf16 and lists of threads, as a user meets them."""

import numpy as np
import pytest

LAYERS = """name,channels,size,filters,kernel,stride,pad,groups
stem,3,20,24,5,2,2,1
wide,32,12,40,3,1,1,1
point,48,9,40,1,1,0,1
deep,24,9,24,3,2,1,24
"""
QUICK = ("--repetitions", 3, "--min-time", 0.0002)
CHOICES = {"auto": {"direct", "winograd", "paired"}, "onednn-auto": {"onednn", "onednn-winograd"}}


@pytest.fixture(autouse=True)
def layers(systolab):
    (systolab.folder / "net.csv").write_text(LAYERS)


def test_auto_names_its_choice_and_has_a_total(systolab):
    document = systolab.results("run", "net.csv", "--impl", "auto,onednn-auto", *QUICK)
    for total in document["totals"]:
        rows = [row for row in document["results"] if row["impl"] == total["impl"]]
        assert {row["chosen_impl"] for row in rows} <= CHOICES[total["impl"]]
        assert all(len(row["time_samples_ns"]) == 3 for row in rows)
        assert total["verified"]
        assert total["time_ns"] == pytest.approx(sum(row["time_ns"] for row in rows))


def test_the_default_run_sets_auto_against_the_peers_best(systolab):
    last = systolab("run", "net.csv", *QUICK).stdout.split("Fastest CPU kernel")[1].splitlines()[1]
    assert {"auto", "onednn-auto"} <= set(last.rstrip(".").split())


@pytest.mark.parametrize("dtype", ["f32", "bf16", "i8"])
@pytest.mark.parametrize("epilogue", ["bias", "Bias_ReLU"])
def test_every_kernel_applies_the_epilogue(systolab, dtype, epilogue):
    flags = ("--dtype", dtype, "--epilogue", epilogue, "--layout", "nhwc,nchw", "--check-only")
    rows = systolab.results(
        "run", "net.csv", "channels=3,filters=4,size=5,kernel=2,stride=3,transposed=1", *flags
    )
    for row in rows["results"]:
        assert row.get("verified") or row["skipped"]
        assert row.get("epilogue") == (
            None if "rows" in row else epilogue.lower().replace("_", "-")
        )
        if row["impl"] in ("direct", "auto"):
            assert row["verified"]


def test_each_thread_count_gets_rows_and_the_array_runs_once(systolab):
    rows = systolab.results("run", "net.csv", "--impl", "auto,ws", "--threads", "2,1,2", *QUICK)
    assert [(row["impl"], row.get("threads"), row["verified"]) for row in rows["totals"]] == [
        ("auto", 2, True),
        ("auto", 1, True),
        ("ws", None, True),
    ]


@pytest.mark.parametrize("flags", ["--epilogue relu", "--threads 1,0", "--threads ,"])
def test_a_bad_value_names_its_flag(systolab, flags):
    assert flags.split()[0] in systolab("run", "net.csv", *flags.split(), status=2).stderr


@pytest.mark.parametrize("impl", CHOICES)
@pytest.mark.parametrize("dtype", ["f32", "bf16"])
def test_conv_takes_auto(systolab, impl, dtype):
    random = np.random.default_rng(1)
    x, w = random.integers(-4, 5, (1, 16, 12, 12)), random.integers(-4, 5, (16, 16, 3, 3))
    # bf16 drops the fraction, and leaves no zero to hold it.
    x = np.where(x == 0, 1, x)
    np.save(systolab.folder / "x.npy", (x * (1 + 2**-10)).astype(np.float32))
    np.save(systolab.folder / "w.npy", w.astype(np.float32))
    systolab(
        "conv",
        "--input",
        "x.npy",
        "--weights",
        "w.npy",
        "-o",
        "y.npy",
        "--impl",
        impl,
        "--dtype",
        dtype,
    )
    windows = np.lib.stride_tricks.sliding_window_view(x, (3, 3), axis=(2, 3))
    exact = np.einsum("nchwij,fcij->nfhw", windows, w) * (1 + 2**-10 * (dtype == "f32"))
    np.testing.assert_allclose(np.load(systolab.folder / "y.npy"), exact, atol=0.03)
