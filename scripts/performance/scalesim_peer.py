"""SCALE-Sim's time for a layer, at its quickest: no stalls, no trace files and no start-up."""

import configparser
import csv
import tempfile
import time
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from scalesim.scale_sim import scalesim

from .runner import Row

VERSION = version("scalesim")
TOPOLOGY_HEADER = (
    *("Layer name", "IFMAP Height", "IFMAP Width", "Filter Height", "Filter Width"),
    *("Channels", "Num Filter", "Strides", ""),
)


def _config(row: Row) -> configparser.ConfigParser:
    config = configparser.ConfigParser()
    config["general"] = {"run_name": "peer"}
    config["run_presets"] = {"InterfaceBandwidth": "CALC", "UseRamulatorTrace": "False"}
    config["sparsity"] = {"SparsitySupport": "false"}
    config["layout"] = {}
    config["architecture_presets"] = {
        "ArrayHeight": row["rows"],
        "ArrayWidth": row["cols"],
        "Dataflow": row["impl"],
        "ReadRequestBuffer": "32",
        "WriteRequestBuffer": "32",
    }
    for index, operand in enumerate(("Ifmap", "Filter", "Ofmap")):
        config["architecture_presets"][f"{operand}SramSzkB"] = "64"
        config["architecture_presets"][f"{operand}Offset"] = str(index * 10_000_000)
        config["layout"][f"{operand}CustomLayout"] = "False"
        for key, value in {"Bandwidth": "10", "Num": "10", "Port": "2"}.items():
            config["layout"][f"{operand}SRAMBank{key}"] = value
    return config


def _topology(row: Row) -> list[int]:
    """It has no padding, so the input is as large as gives the same output."""
    if "kernel_h" not in row:
        return [row["m"], 1, 1, 1, row["k"], row["n"], 1]
    stride, kernel_h, kernel_w = row["stride_h"], row["kernel_h"], row["kernel_w"]
    height = (row["out_height"] - 1) * stride + kernel_h
    width = (row["out_width"] - 1) * stride + kernel_w
    return [height, width, kernel_h, kernel_w, row["channels"], row["filters"], stride]


def write_inputs(rows: Sequence[Row], folder: Path) -> tuple[Path, Path]:
    """A config for the rows' array, and a topology with each layer as often as it occurs."""
    config, topology = folder / "scalesim.cfg", folder / "topology.csv"
    with config.open("w") as file:
        _config(rows[0]).write(file)
    layers = [[row["layer"], *_topology(row), ""] for row in rows for _ in range(row["repeat"])]
    with topology.open("w", newline="") as file:
        csv.writer(file).writerows([TOPOLOGY_HEADER, *layers])
    return config, topology


def time_ns(row: Row) -> float:
    with tempfile.TemporaryDirectory() as folder:
        config, topology = write_inputs([{**row, "repeat": 1}], Path(folder))
        layout = Path(folder, "layout.csv")
        layout.write_text("header\n")
        simulator = scalesim(
            save_disk_space=True,
            verbose=False,
            config=str(config),
            topology=str(topology),
            layout=str(layout),
        )
        start = time.perf_counter_ns()
        simulator.run_scale(top_path=folder)
        return time.perf_counter_ns() - start
