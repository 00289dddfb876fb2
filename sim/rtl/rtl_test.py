"""The SystemVerilog array against the stepped engine and the model, through `systolab rtl`."""

import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

SOURCES = sorted(Path(__file__).parent.glob("*.sv"))
LAYERS_PER_ARRAY = 20
COLUMNS = "name,batch,channels,height,width,filters,kernel_h,kernel_w,stride,dilation,pad,groups"


@pytest.fixture(scope="module")
def cached(tmp_path_factory):
    """An environment in which Verilator's own library is compiled once, and not for each array."""
    cache = tmp_path_factory.mktemp("ccache")
    return os.environ | {"OBJCACHE": "ccache", "CCACHE_DIR": str(cache)}


def random_layer(rng, name):
    groups, dilation, pad = rng.choice([1, 1, 2, 3]), rng.choice([1, 1, 2]), rng.choice([0, 0, 1])
    kernel = [rng.randint(1, 3), rng.randint(1, 3)]
    size = [dilation * (side - 1) + rng.randint(1, 4) for side in kernel]
    channels, filters = groups * rng.randint(1, 3), groups * rng.randint(1, 9)
    stride = rng.randint(1, 2)
    values = [name, rng.randint(1, 2), channels, *size, filters, *kernel, stride, dilation, pad]
    return ",".join(map(str, [*values, groups]))


def products_at_the_edges(rows, cols):
    """Folds of one step, and sizes at and just past the array's sides."""
    sizes = {(1, 1, 1), (1, 2 * cols + 1, 2 * rows + 1), (2 * max(rows, cols) + 1, 1, 2 * rows)}
    sizes |= {(2 * rows + 1, 2 * cols, 1), (rows, cols, rows), (rows + 1, cols + 1, rows + 1)}
    return [f"m={m},n={n},k={k}" for m, n, k in sorted(sizes)]


def table_rows(output):
    lines = [line for line in output.splitlines() if line.endswith(("agree", "DIFFER"))]
    return [line.rsplit(maxsplit=8) for line in lines]


@pytest.mark.release_only
@pytest.mark.parametrize(("rows", "cols"), [(1, 1), (8, 2), (3, 5), (1, 3), (70, 1)])
def test_rtl_stepped_and_model_agree(systolab, cached, rows, cols):
    rng = random.Random(100 * rows + cols)
    layers = [random_layer(rng, f"case{i}") for i in range(LAYERS_PER_ARRAY)]
    (systolab.folder / "cases.csv").write_text("\n".join([COLUMNS, *layers]))
    workloads = ["tutorial", "cases.csv", *products_at_the_edges(rows, cols)]

    done = systolab("rtl", *workloads, "--array", f"{rows}x{cols}", "--seed", rows, env=cached)

    cases = table_rows(done.stdout)
    assert len(cases) == 6 * (LAYERS_PER_ARRAY + len(workloads) - 1)
    assert all(case[3] == case[4] == case[5] and case[-1] == "agree" for case in cases)
    if (rows, cols) == (8, 2):
        assert [" ".join(case[1:4]) for case in cases[:6]] == [
            *("ws off 20", "ws on 20", "os off 24", "os on 24", "is off 36", "is on 26")
        ]


def verilator_that_runs(systolab, script, environment):
    """Puts `script` on the path in Verilator's place. It starts in the folder of the sources."""
    stand_in = systolab.folder / "verilator"
    stand_in.write_text(f"#!/bin/sh\n{script}\n")
    stand_in.chmod(0o755)
    return environment | {"PATH": f"{systolab.folder}:{environment['PATH']}"}


@pytest.mark.release_only
def test_faults_in_the_rtl_are_found(systolab, cached):
    # One build shows three faults: folds that start early, a wrong sum and an endless run.
    faults = [
        ("sequencer.sv", "fold_drained);", "(PRELOADS ? last_step : fold_drained));"),
        ("summing_column.sv", "bottom = parked", "bottom = 1 + parked"),
        ("systolic_array.sv", "(start || (busy", "(start || !(PRELOADS || OVERLAP) || (busy"),
    ]
    edits = [f"sed -i 's/{old}/{new}/' {file}" for file, old, new in faults]
    script = "\n".join([*edits, f'exec {shutil.which("verilator")} "$@"'])

    environment = verilator_that_runs(systolab, script, cached)
    done = systolab("rtl", "tutorial", "--array", "2x1", status=1, env=environment)

    verdicts = {" ".join(case[1:3]): case[-1] for case in table_rows(done.stdout)}
    assert [design for design in verdicts if verdicts[design] == "agree"] == ["ws on", "is on"]
    early = r"ws --overlap off: the RTL gave (.*) in cycle 8, and the stepped engine \1 in cycle 9"
    assert re.search(early, done.stderr)
    assert "os --overlap on: the RTL gave output" in done.stderr
    assert "os --overlap off: the test bench stopped: the array doesn't finish" in done.stderr
    assert "4 of 6 cases differ; to repeat: systolab rtl tutorial --array 2x1" in done.stderr


@pytest.mark.release_only
@pytest.mark.parametrize("dataflow", ["ws", "os", "is"])
@pytest.mark.parametrize(("rows", "cols", "overlap"), [(1, 1, 1), (3, 2, 0), (2, 3, 1)])
def test_lint_is_clean(dataflow, rows, cols, overlap):
    settings = [f'-GDATAFLOW="{dataflow}"', f"-GOVERLAP=1'b{overlap}", f"-GROWS={rows}"]
    command = ["verilator", "--lint-only", "-Wall", "--top-module", "systolic_array"]
    subprocess.run([*command, *settings, f"-GCOLS={cols}", *SOURCES], check=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tutorial --dtype f32", "--dtype f32 isn't in the RTL"),
        ("tutorial --pack-groups", "--pack-groups isn't in the RTL"),
        ("tutorial --buffer-kib 64", "--buffer-kib isn't in the RTL"),
        ("tutorial --weight-buffer-kib 64", "--weight-buffer-kib isn't in the RTL"),
        ("tutorial --accumulator-depth 64", "--accumulator-depth isn't in the RTL"),
        ("tutorial --hardware gemmini", "check the array alone with --array 16x16"),
        ("tutorial --array 1025x1", "at most 1024"),
        ("m=1,n=1,k=131072", "overflow"),
        ("m=4000,n=4000,k=4000 --max-memory 1000000", "--max-memory"),
        ("tutorial", "apt install verilator"),
    ],
)
def test_refusals_need_no_verilator(systolab, arguments, message):
    nothing_installed = os.environ | {"PATH": str(systolab.folder)}
    assert message in systolab("rtl", *arguments.split(), status=2, env=nothing_installed).stderr


def test_a_failed_build_is_shown_and_leaves_nothing(systolab):
    scratch = systolab.folder / "scratch"
    scratch.mkdir()
    environment = os.environ | {"TMPDIR": str(scratch)}
    environment = verilator_that_runs(systolab, "echo no compiler >&2; exit 1", environment)
    assert "no compiler" in systolab("rtl", "tutorial", status=2, env=environment).stderr
    assert list(scratch.iterdir()) == []
