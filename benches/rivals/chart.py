"""The results as a chart: a bar for each row, from a tie with its best rival."""

import math
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from results import Row, cores_name, geometric_mean

FASTER, SLOWER = "#2a78b5", "#d1603d"


def draw_panel(axes: Axes, cores: int, rows: list[Row], span: range) -> None:
    # The scale is logarithmic, so that twice as fast and twice as slow are equally long.
    lengths = [math.log2(row.ratio()) for row in rows]
    labels = [row.label.replace("`", "") for row in rows]
    axes.barh(labels, lengths, height=0.7, color=[FASTER if length >= 0 else SLOWER for length in lengths])
    for at, (row, length) in enumerate(zip(rows, lengths, strict=True)):
        axes.text(max(length, 0) + 0.05, at, f"{row.ratio():.2f}× {row.best_rival()}", va="center", size=8)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_xticks(span, [f"{2**power}×" if power >= 0 else f"1/{2**-power}" for power in span])
    axes.set_xlim(span[0], span[-1] + len(span) / 6)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.set_title(f"On {cores_name(cores)}: geometric mean {geometric_mean(rows):.2f}×", size=10)
    axes.tick_params(labelsize=8, left=False)
    axes.spines[["top", "right", "left"]].set_visible(False)


def draw(path: Path, tables: dict[int, list[Row]]) -> None:
    lengths = [0, *(math.log2(row.ratio()) for rows in tables.values() for row in rows)]
    span = range(math.floor(min(lengths)), math.ceil(max(lengths)) + 1)
    height = 1.2 + 0.23 * max(map(len, tables.values()))
    figure = Figure(figsize=(3.5 + 3.7 * len(tables), height), layout="constrained")
    figure.suptitle("Speed of tensor_expr! in multiples of each row's best rival", size=12)
    panels = figure.subplots(1, len(tables), sharey=True, squeeze=False)[0]
    for axes, (cores, rows) in zip(panels, tables.items(), strict=True):
        draw_panel(axes, cores, rows, span)
    # Text stays text, and equal results give an equal file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "speed"}):
        figure.savefig(path, metadata={"Date": None})
