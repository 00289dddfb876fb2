"""The stepped array's speed, beside oneDNN and SCALE-Sim."""

from statistics import median

from . import scalesim_peer
from .duel_tables import RUNS
from .markdown import milliseconds, ratio, table
from .runner import Run, Runner

DATAFLOWS = ("ws", "os", "is")


def pe_cycles_per_ns(run: Run, dataflow: str) -> float:
    rows = run.rows(dataflow)
    steps = sum(row["repeat"] * row["rows"] * row["cols"] * row["cycles"] for row in rows)
    return float(steps / run.total_ns(dataflow))


def stepped(runner: Runner) -> str:
    small = runner("run", "resnet18")
    large = runner("run", "resnet18", "--impl", ",".join(DATAFLOWS), "--array", "256x256")
    rows = [
        [
            f"`{dataflow}`",
            milliseconds(small.total_ns(dataflow)),
            ratio(small.total_ns(dataflow) / small.total_ns("onednn")),
            f"{pe_cycles_per_ns(small, dataflow):.2f}",
            ratio(pe_cycles_per_ns(large, dataflow) / pe_cycles_per_ns(small, dataflow)),
        ]
        for dataflow in DATAFLOWS
    ]
    header = ["", "32x32", "Over `onednn`'s time", "PE-cycles a ns", "That rate on 256x256"]
    return table("The stepped array on ResNet-18", header, rows)


def beside_scalesim(runner: Runner, layers: str) -> str:
    command = ("run", "resnet18", "--filter", layers, "--impl", ",".join(DATAFLOWS))
    runs = [runner(*command, "--seed", str(seed + 1)) for seed in range(RUNS)]
    rows = []
    for dataflow in DATAFLOWS:
        ours = median(run.total_ns(dataflow) for run in runs)
        peer = sum(row["repeat"] * scalesim_peer.time_ns(row) for row in runs[0].rows(dataflow))
        cells = [f"{peer / 1e9:.1f} s", milliseconds(ours), f"{peer / ours:,.0f}x"]
        rows.append([f"`{dataflow}`", *cells])
    header = ["", f"SCALE-Sim {scalesim_peer.VERSION}", "Stepped array", "Speed"]
    return table(f"Beside SCALE-Sim on 32x32: ResNet-18, `--filter {layers}`", header, rows)
