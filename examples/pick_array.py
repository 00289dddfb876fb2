"""Picks the array and dataflow for ResNet-50 within 1,024 PEs, and makes the figure.

Usage: python pick_array.py [FIGURE.pdf]
"""

import sys

from matplotlib import rc_context
from matplotlib.figure import Figure

import systolab

BUDGET = 1024
sides = range(1, BUDGET + 1)
sweep = systolab.sweep(
    "resnet50", rows=sides, cols=sides, max_pes=BUDGET, overlap=[False, True], dtype="i8"
)
designs = sweep.to_pandas().sort_values(["cycles", "pes"])

# Overlap can change the winner, so pick one for each setting.
best = designs.groupby(["overlap", "impl"]).head(1).sort_values(["overlap", "cycles"])
columns = ["overlap", "impl", "rows", "cols", "cycles", "utilization"]
print(best[columns].to_string(index=False, formatters={"cycles": "{:,}".format}))

# For each number of rows, the best number of columns within the budget.
figure = Figure(figsize=(7, 2.6), layout="constrained")
panels = figure.subplots(1, 2, sharey=True)
for axes, overlap in zip(panels, (False, True), strict=True):
    of_setting = designs[designs["overlap"] == overlap]
    for dataflow, line in {"ws": "-", "os": "--", "is": ":"}.items():
        cycles = of_setting[of_setting["impl"] == dataflow].groupby("rows")["cycles"].min()
        axes.loglog(cycles.index, cycles, line, label=dataflow, linewidth=1)
    winner = of_setting.iloc[0]
    axes.plot(winner["rows"], winner["cycles"], "k*")
    axes.set_title(
        f"Overlap {'on' if overlap else 'off'}: "
        f"{winner['impl']} on {winner['rows']}x{winner['cols']}"
    )
    axes.set_xlabel("Rows")
panels[0].set_ylabel("Cycles")
panels[0].legend()
with rc_context({"pdf.fonttype": 42}):  # publishers refuse Type 3 fonts
    figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "resnet50.pdf")
