"""`auto` beside `onednn-auto`, under each version of oneDNN that there is a build for."""

import csv
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

from .markdown import milliseconds, table
from .runner import Row, Runner, host_ns

RUNS = 3
BRIEF = ("--repetitions", "7", "--min-time", "0.001")
NETWORKS = ("resnet18", "resnet50", "vgg16", "mobilenet_v2")
SETTINGS = {
    "f32": (),
    "bf16": ("--dtype", "bf16"),
    "int8": ("--dtype", "i8"),
    "f32, NCHW": ("--layout", "nchw"),
    "bf16, NCHW": ("--dtype", "bf16", "--layout", "nchw"),
    "int8, NCHW": ("--dtype", "i8", "--layout", "nchw"),
    "f32, `--epilogue bias-relu`": ("--epilogue", "bias-relu"),
    "f32, `--threads 2`": ("--threads", "2"),
}
SHAPE_KEYS = (
    *("channels", "height", "width", "filters", "groups", "kernel_h", "kernel_w"),
    *("stride_h", "stride_w", "dilation_h", "dilation_w"),
    *("pad_top", "pad_left", "pad_bottom", "pad_right"),
)


@dataclass
class Duel:
    """One layer. Its speed is the median of the runs, against the version that makes it least."""

    row: Row
    time_ns: float
    speed: float


def duels(runners: Sequence[Runner], *arguments: str) -> list[Duel]:
    by_version = []
    for runner in runners:
        command = ("run", *arguments, "--impl", "auto,onednn-auto", *BRIEF)
        runs = [runner(*command, "--seed", str(seed + 1)) for seed in range(RUNS)]
        pairs = (zip(run.rows("auto"), run.rows("onednn-auto"), strict=True) for run in runs)
        by_version.append(
            [
                Duel(
                    layer[0][0],
                    median(host_ns(ours) for ours, _ in layer),
                    median(host_ns(peer) / host_ns(ours) for ours, peer in layer),
                )
                for layer in zip(*pairs, strict=True)
            ]
        )
    return [min(layer, key=lambda duel: duel.speed) for layer in zip(*by_version, strict=True)]


def total_ns(layers: list[Duel]) -> float:
    return float(sum(duel.row["repeat"] * duel.time_ns for duel in layers))


def speed_cell(layers: list[Duel]) -> str:
    peer = sum(duel.row["repeat"] * duel.time_ns * duel.speed for duel in layers)
    return f"{peer / total_ns(layers):.2f} ({min(duel.speed for duel in layers):.2f})"


def networks(runners: Sequence[Runner]) -> str:
    found = {
        label: [duels(runners, network, *flags) for network in NETWORKS]
        for label, flags in SETTINGS.items()
    }
    rows = [[label, *map(speed_cell, columns)] for label, columns in found.items()]
    rows.append(["`auto`'s f32 time", *(milliseconds(total_ns(one)) for one in found["f32"])])
    losses = []
    for label, columns in found.items():
        slow = [duel for layers in columns for duel in layers if duel.speed < 0.9]
        names = [f"{d.row['workload']} {d.row['layer']} {d.speed:.2f}" for d in slow]
        losses += [[label, ", ".join(names)]] if slow else []
    title = "`auto` over `onednn-auto`: the whole network, and its worst layer"
    return (
        f"{table(title, ['', *NETWORKS], rows)}\n\n"
        f"{table('Every layer below 0.9', ['', 'Layers'], losses)}"
    )


def deepbench(runners: Sequence[Runner], shapes: Path) -> str:
    if not shapes.is_file():
        return "DeepBench was not measured: give oneDNN's list of its shapes with --deepbench."
    # At batch 1 many of its layers are the same, and those run once.
    listed = runners[0]("sim", str(shapes), "--batch", "1", "--dataflow", "ws").rows("ws")
    counts = Counter(tuple(row[key] for key in SHAPE_KEYS) for row in listed)
    distinct = runners[0].folder / "deepbench.csv"
    with distinct.open("w", newline="") as file:
        lines = ([repeat, *shape] for shape, repeat in counts.items())
        csv.writer(file).writerows([["repeat", *SHAPE_KEYS], *lines])
    layers = duels(runners, str(distinct))
    speeds = [duel.speed for duel in layers for _ in range(duel.row["repeat"])]
    cells = [f"{figure(speeds):.2f}" for figure in (geometric_mean, min, max)]
    return table(
        "DeepBench's server list",
        ["", "Geometric mean", "Worst", "Best"],
        [[f"f32 `auto` over `onednn-auto`, {len(speeds)} layers at batch 1", *cells]],
    )
