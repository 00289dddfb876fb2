"""Times one sweep through Python against the command, each as a whole process, in turns."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMAND = [str(Path(sys.executable).with_name("systolab")), "sweep", "resnet50"]
COMMAND += ["--rows=1:128", "--cols=1:128"]
CALL = "import systolab; r = systolab.sweep('resnet50', rows='1:128', cols='1:128'); "
ROUNDS = 5

# Each Python line, and the command that gives the same.
PAIRS = {
    "table": (CALL + "print(r)", COMMAND),
    "file": (CALL + "r.save('r.json'); print(r)", [*COMMAND, "--json=r.json"]),
    "dicts": (CALL + "r.totals", [*COMMAND, "--json=r.json"]),
    "DataFrame": (CALL + "r.to_pandas()", [*COMMAND, "--json=r.json"]),
}


def seconds_of(words: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        subprocess.run(words, check=True, cwd=folder, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start


for name in sys.argv[1:] or PAIRS:
    code, command = PAIRS[name]
    turns = [(seconds_of([sys.executable, "-c", code]), seconds_of(command)) for _ in range(ROUNDS)]
    ours, theirs = map(statistics.median, zip(*turns, strict=True))
    print(
        f"{name:10} Python {ours:.2f} s, command {theirs:.2f} s: {ours / theirs:.2f}x", flush=True
    )
