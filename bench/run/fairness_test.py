"""No peer is held to a narrower instruction set than ours. Linux says what the CPU has."""

from pathlib import Path

import pytest

FLAGS = set(Path("/proc/cpuinfo").read_text().split())
WIDEST = "AVX3" if {"avx512bw", "avx512dq", "avx512vl"} <= FLAGS else "AVX2"
LAYER = "size=8,channels=32,filters=32,kernel=3,pad=1"

pytestmark = pytest.mark.skipif("avx2" not in FLAGS, reason="the CPU has one width of vector")


def targets(systolab, *flags):
    rows = systolab.results("run", LAYER, "--check-only", *flags)["results"]
    return {row["impl"]: row["simd_target"] for row in rows if "simd_target" in row}


@pytest.mark.parametrize(("flags", "target"), [([], WIDEST), (["--simd-target", "AVX2"], "AVX2")])
def test_every_peer_runs_on_our_instruction_set(systolab, flags, target):
    found = targets(systolab, *flags)
    assert found.keys() >= {"direct", "img2col-eigen", "img2col-openblas", "onednn", "onednn-auto"}
    assert found == dict.fromkeys(found, target)


def test_bf16_runs_on_both_sides(systolab):
    assert targets(systolab, "--dtype", "bf16").keys() >= {"direct", "onednn"}
