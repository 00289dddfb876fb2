#!/usr/bin/env python3
"""Tells whether this machine is quiet enough for `systolab compare` to gate CPU time.

It runs one build several times and compares every run with every other, so each failure is a false
alarm. Then it scales one kernel's times at a time and counts how often the gate sees that.
Exit 1 if there was a false alarm or a miss.
"""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Document = dict[str, Any]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).parent.parent / "build/release/systolab"
    parser.add_argument("--systolab", default=str(built) if built.exists() else "systolab")
    parser.add_argument("--runs", type=int, default=11, help="default 11: a baseline and ten more")
    parser.add_argument("--threshold", default="15", help="compare's, in percent (default 15)")
    parser.add_argument("--slowdown", type=float, default=30, help="in percent (default 30)")
    parser.add_argument("run", nargs="+", help="after --, the arguments of systolab run")
    arguments = parser.parse_args()
    if arguments.runs < 2:
        parser.error("--runs must be at least 2")
    return arguments


def slowed(document: Document, kernel: str, factor: float) -> Document:
    def scaled(row: Document) -> Document:
        if row["impl"] != kernel or "time_ns" not in row:
            return row
        samples = [factor * sample for sample in row["time_samples_ns"]]
        return {**row, "time_ns": factor * row["time_ns"], "time_samples_ns": samples}

    return {**document, **{key: list(map(scaled, document[key])) for key in ("results", "totals")}}


def only(document: Document, kernel: str) -> Document:
    keys = ("results", "totals")
    return {**document, **{k: [r for r in document[k] if r["impl"] == kernel] for k in keys}}


def gate_fails(arguments: argparse.Namespace, old: Document, new: Document) -> bool:
    with tempfile.NamedTemporaryFile("w", suffix=".json") as baseline:
        json.dump(old, baseline)
        baseline.flush()
        command = [arguments.systolab, "compare", baseline.name, "-"]
        command += ["--threshold", arguments.threshold]
        done = subprocess.run(command, input=json.dumps(new), text=True, stdout=subprocess.DEVNULL)
    if done.returncode not in (0, 1):
        sys.exit(2)
    return done.returncode == 1


def timed_run(arguments: argparse.Namespace) -> Document:
    command = [arguments.systolab, "run", *arguments.run, "--json", "-"]
    done = subprocess.run(command, stdout=subprocess.PIPE)
    if done.returncode != 0:
        sys.exit(2)
    document: Document = json.loads(done.stdout)
    return document


def total_time(document: Document) -> float:
    return float(sum(row.get("time_ns", 0) for row in document["totals"]))


def main() -> int:
    arguments = parse_arguments()
    runs = [timed_run(arguments) for _ in range(arguments.runs)]
    kernels = dict.fromkeys(row["impl"] for row in runs[0]["totals"] if "time_ns" in row)
    if not kernels:
        print("gate_noise.py: that command times no CPU kernel", file=sys.stderr)
        return 2

    print(f"{arguments.runs} runs, each compared with every other")
    print(f"{'kernel':20} {'slowest/fastest':>15} {'false alarms':>14} {'slowdowns seen':>16}")
    faults = 0
    for kernel in kernels:
        own = [only(run, kernel) for run in runs]
        pairs = list(itertools.permutations(own, 2))
        factor = 1 + arguments.slowdown / 100
        alarms = sum(gate_fails(arguments, old, new) for old, new in pairs)
        seen = sum(gate_fails(arguments, old, slowed(new, kernel, factor)) for old, new in pairs)
        spread = max(map(total_time, own)) / min(map(total_time, own))
        alarms_text, seen_text = (f"{count} of {len(pairs)}" for count in (alarms, seen))
        print(f"{kernel:20} {spread:15.3f} {alarms_text:>14} {seen_text:>16}")
        faults += alarms + len(pairs) - seen
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
