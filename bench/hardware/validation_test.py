"""Our figures beside other people's. docs/validation.md shows the same comparisons."""

import csv
from collections import defaultdict

import pytest


def on_tpu(systolab, layer, *flags):
    return systolab.results("sim", layer, "--hardware", "tpu-v1", *flags)["results"][0]


def test_tpu_takes_the_papers_time_for_a_600_by_600_matrix(systolab):
    chip = on_tpu(systolab, "m=1,n=600,k=600")
    larger = on_tpu(systolab, "m=1,n=600,k=600", "--array", "512x512", "--weight-buffer-kib", 1024)
    assert (chip["folds"], larger["folds"]) == (9, 4)
    assert chip["modelled_time_ns"] == pytest.approx(18_000, rel=0.08)
    assert larger["modelled_time_ns"] == pytest.approx(32_000, rel=0.08)


@pytest.mark.parametrize(
    ("layer", "tops", "tolerance", "bound"),
    [("m=200,n=2048,k=2048", 12.3, 0.15, "memory"), ("m=2888,n=8192,k=4096", 86, 0.08, "compute")],
)
def test_tpu_reaches_the_papers_throughput(systolab, layer, tops, tolerance, bound):
    row = on_tpu(systolab, layer)
    assert row["modelled_tops"] == pytest.approx(tops, rel=tolerance)
    assert row["bound"] == bound


def test_tpu_turns_compute_bound_at_the_papers_ridge(systolab):
    sizes = [1, 100, 1000, 1325, 1375, 2000, 5000, 20000]
    layers = [f"m={m},n=8192,k=4096" for m in sizes]
    rows = systolab.results("sim", *layers, "--hardware", "tpu-v1")["results"]
    assert [row["bound"] for row in rows] == ["memory" if m < 1350 else "compute" for m in sizes]


def test_on_chip_reads_are_scalesims(systolab, data_dir):
    by_design = defaultdict(list)
    with (data_dir / "scalesim/results.csv").open() as file:
        for run in csv.DictReader(file):
            by_design[run["dataflow"], f"{run['rows']}x{run['cols']}"].append(run)
    assert by_design
    for (dataflow, array), runs in by_design.items():
        layers = ["name=run{},m={m},n={n},k={k}".format(i, **run) for i, run in enumerate(runs)]
        rows = systolab.results("sim", *layers, "--dataflow", dataflow, "--array", array)["results"]
        assert [(row["input_reads"], row["weight_reads"]) for row in rows] == [
            (int(run["sram_ifmap_reads"]), int(run["sram_filter_reads"])) for run in runs
        ]


def test_packing_groups_shortens_mobilenets_depthwise_layers(systolab):
    def depthwise(key, *flags):
        rows = systolab.results("sim", "mobilenet_v2", "--dataflow", "ws", *flags)["results"]
        amounts = [(row["groups"] > 1, row["repeat"] * row[key]) for row in rows]
        return sum(n for grouped, n in amounts if grouped), sum(n for _, n in amounts)

    macs, all_macs = depthwise("macs")
    cycles, all_cycles = depthwise("cycles")
    assert macs / all_macs == pytest.approx(0.07, abs=0.005)
    assert cycles / all_cycles > 0.8
    assert depthwise("cycles", "--pack-groups")[0] < cycles / 2.5
    assert "--pack-groups" in systolab("sim", "mobilenet_v2").stdout
