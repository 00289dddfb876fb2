"""No peer is held to a narrower instruction set than ours. Linux says what the CPU has."""

import json
import os
from pathlib import Path

import pytest

FLAGS = set(Path("/proc/cpuinfo").read_text().split())
WIDEST = "AVX3" if {"avx512bw", "avx512dq", "avx512vl"} <= FLAGS else "AVX2"
LAYER = "size=8,channels=32,filters=32,kernel=3,pad=1"
QUICK = ("--repetitions", "3", "--min-time", "0.001")
TARGET_OF_CORE = (
    dict.fromkeys(("skylakex", "cooperlake", "sapphirerapids"), "AVX3")
    | dict.fromkeys(("haswell", "zen"), "AVX2")
    | {"sandybridge": "AVX"}
    | dict.fromkeys(("nehalem", "penryn"), "SSE4")
    | dict.fromkeys(("core2", "atom"), "SSSE3")
    | dict.fromkeys(("barcelona", "prescott"), "SSE3")
)

pytestmark = pytest.mark.skipif("avx2" not in FLAGS, reason="the CPU has one width of vector")


def targets(systolab, *flags):
    rows = systolab.results("run", LAYER, "--check-only", *flags)["results"]
    return {row["impl"]: row["simd_target"] for row in rows if "simd_target" in row}


@pytest.mark.parametrize(("flags", "target"), [([], WIDEST), (["--simd-target", "AVX2"], "AVX2")])
def test_every_peer_runs_on_our_instruction_set(systolab, flags, target):
    found = targets(systolab, *flags)
    assert found.keys() >= {"direct", "img2col-eigen", "img2col-openblas", "onednn", "onednn-auto"}
    expected = dict.fromkeys(found, target)
    if core := os.environ.get("OPENBLAS_CORETYPE"):  # the machine's choice stands
        expected["img2col-openblas"] = TARGET_OF_CORE[core.lower()]
    assert found == expected


@pytest.mark.parametrize("narrow", [None, "AVX2", "SSE3", "SSE2", "SCALAR"])
def test_the_summary_names_a_peer_that_was_held_back(systolab, narrow):
    document = systolab.results("run", LAYER, "--impl", "direct,img2col-openblas", *QUICK)
    for row in document["results"] + document["totals"]:
        row["simd_target"] = narrow if narrow and row["impl"] != "direct" else "AVX3"
    (systolab.folder / "run.json").write_text(json.dumps(document))
    notes = [line for line in systolab("merge", "run.json").stdout.splitlines() if "fair" in line]
    note = f"img2col-openblas ran on {narrow} where direct ran on AVX3"
    assert [line.split(",")[0] for line in notes] == ([note] if narrow else [])


def test_bf16_runs_on_both_sides(systolab):
    assert targets(systolab, "--dtype", "bf16").keys() >= {"direct", "onednn"}
