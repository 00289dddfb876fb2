"""Figures with a network's layers along the x axis."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .layout import (
    finish,
    fitting_scale,
    legend_entries,
    linear_scale,
    name_ticks,
    needs_log,
    new_figure,
)
from .plan import Row, by_impl
from .style import INK, PaperFigure, inches_of, label_of, look_of, marks_of

MOST_NAMED_LAYERS = 22  # more names don't fit a column
MOST_VECTOR_MARKS = 3000  # more are drawn as an image, to keep files small
_AXIS_INCHES = 2.6


class LayerAxis:
    def __init__(self, names: Sequence[str]) -> None:
        self.count = len(names)
        self.named = self.count <= MOST_NAMED_LAYERS
        room = max(1.1, _AXIS_INCHES / self.count - 0.1)
        self._labels = [label_of(name, room) for name in names] if self.named else []
        if len(set(self._labels)) < len(self._labels):
            self._labels = [label_of(f"{i}: {name}") for i, name in enumerate(names)]
        widest = max(map(inches_of, self._labels), default=0)
        self._upright = (widest + 0.05) * self.count > _AXIS_INCHES and self.named
        self.inches_high = widest if self._upright else 0.1 if self.named else 0.25

    def draw(self, axes: Axes) -> None:
        margin = 0.5 + 0.01 * self.count
        axes.set_xlim(-margin, self.count - 1 + margin)
        if self.named:
            name_ticks(axes.xaxis, range(self.count), self._labels, rotation=90 * self._upright)
        else:
            ticks = MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(0, self.count - 1)
            places = [round(tick) for tick in ticks if tick < self.count]
            name_ticks(axes.xaxis, places, [f"{place:,}" for place in places])
            axes.set_xlabel("Layer, in the network's order")


def _draw_bars(axes: Axes, series: dict[str, list[Row]], key: str, scale: float) -> None:
    width = 0.8 / max(len(series), 2)
    for i, (impl, rows) in enumerate(series.items()):
        shift = (i - (len(series) - 1) / 2) * width
        axes.bar(
            [row["position"] + shift for row in rows],
            [row[key] * scale for row in rows],
            width,
            color=look_of(impl).colour,
            edgecolor=INK,
            linewidth=0.25,
            label=impl,
        )


def _draw_marks(
    axes: Axes, series: dict[str, list[Row]], key: str, scale: float, layers: LayerAxis
) -> None:
    step = 0.75 / max(len(series), 3)
    for i, (impl, rows) in enumerate(series.items()):
        places = [row["position"] + (i - (len(series) - 1) / 2) * step for row in rows]
        many = len(rows) > MOST_VECTOR_MARKS
        if f"{key}_min" in rows[0]:
            low, high = ([row[f"{key}_{end}"] * scale for row in rows] for end in ("min", "max"))
            axes.vlines(
                places, low, high, color="#777777", linewidth=0.5, rasterized=many, zorder=1.9
            )
        axes.plot(
            places,
            [row[key] * scale for row in rows],
            linestyle="none",
            markersize=3.2 if layers.named else 2.2,
            markeredgewidth=0.3 if layers.named else 0.15,
            label=impl,
            rasterized=many,
            **marks_of(impl),
        )
    if layers.named:
        for position in range(1, layers.count, 2):
            axes.axvspan(position - 0.5, position + 0.5, color="#f2f2f2", linewidth=0, zorder=0)


def by_layer_figure(names: Sequence[str], rows: list[Row], key: str, label: str) -> PaperFigure:
    """One series for each implementation. `<key>_min` and `<key>_max` give error bars."""
    layers = LayerAxis(names)
    series = by_impl(rows)
    has_errors = f"{key}_min" in rows[0]
    # Hundreds of error bars on one plot would hide the marks.
    apart = has_errors and not layers.named and len(series) > 1
    panels = [{impl: of_impl} for impl, of_impl in series.items()] if apart else [series]
    figure = new_figure((0.72 * len(panels) if apart else 1.55) + layers.inches_high)
    all_axes = figure.subplots(len(panels), squeeze=False)[:, 0]
    is_share = key == "utilization"
    scale = 100 if is_share else 1
    values = [row[f"{key}_max" if has_errors else key] * scale for row in rows]
    for axes, shown in zip(all_axes, panels, strict=True):
        if layers.named and not has_errors and (is_share or not needs_log(values)):
            _draw_bars(axes, shown, key, scale)
        else:
            _draw_marks(axes, shown, key, scale, layers)
        if is_share:
            linear_scale(axes.yaxis, 1.04 * max(100, *values))
            axes.set_ylabel(label)
        elif has_errors:  # one slow sample shouldn't decide the scale
            linear_scale(axes.yaxis, 1.06 * max(values))
            axes.set_ylabel(label)
        else:
            fitting_scale(axes.yaxis, values, label)
        layers.draw(axes)
    if not apart:
        return finish(figure, legend_entries(all_axes[0]))
    figure.supylabel(all_axes[0].get_ylabel())
    for axes, impl in zip(all_axes, series, strict=True):
        axes.set(title=label_of(impl, 2), ylabel="")
    for axes in all_axes[:-1]:
        axes.set(xlabel="", xticks=[])
    return finish(figure)
