"""Tables, and figures beside their goals."""

from collections.abc import Iterable, Sequence


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = ["---"] + ["--:"] * (len(header) - 1)
    lines = (f"| {' | '.join(cells)} |" for cells in [header, rule, *rows])
    return f"### {title}\n\n" + "\n".join(lines)


def at_least(value: float, goal: float) -> str:
    return _beside_goal(f"{value:.3f}", f"{goal:g}", value >= goal)


def at_most(value: float, goal: float, unit: str) -> str:
    return _beside_goal(f"{value:.3g}{unit}", f"{goal:g}{unit}", value <= goal)


def milliseconds(nanoseconds: float) -> str:
    return f"{nanoseconds / 1e6:,.1f} ms"


def _beside_goal(value: str, goal: str, met: bool) -> str:
    return f"{value} ({goal})" if met else f"**{value}** ({goal}, missed)"
