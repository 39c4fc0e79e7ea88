"""Plots as SVG. Their text is real text, so the viewer's own fonts show any script.

Each function returns markup that a page can hold in line, and that is also a whole ``.svg`` file.
"""

import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec

import numpy as np
from cycler import cycler
from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox
from rich.cells import cell_len, set_cell_size

from dfgen.reporting.escaping import printable

P = ParamSpec("P")
Size = tuple[float, float]  # in inches

SIZE = (5.2, 3.3)
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b", "#444444"]  # colour-blind safe
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "dfgen",  # the same plot gives the same file
    "text.parse_math": False,
    "text.usetex": False,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "axes.prop_cycle": cycler(linestyle=["-", "--", ":"]) * cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#999999",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
}
_LONGEST_LABEL = 40  # in terminal cells; a Chinese character takes two
_MOST_WRITTEN_CELLS = 400  # a larger heatmap shows colours alone


@dataclass(frozen=True)
class Series:
    name: str  # for the legend; may be empty
    x: Sequence[float]
    y: Sequence[float]
    band: tuple[Sequence[float], Sequence[float]] | None = None  # shaded, from low to high
    labels: Sequence[str] = ()  # one beside each point


def _as_svg(draw: Callable[P, Axes]) -> Callable[P, Markup]:
    @wraps(draw)
    def render(*args: P.args, **kwargs: P.kwargs) -> Markup:
        svg = io.StringIO()
        with rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            figure = draw(*args, **kwargs).figure
            assert isinstance(figure, Figure)
            no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
            figure.savefig(svg, format="svg", bbox_inches="tight", metadata=no_metadata)
        return Markup("<svg" + svg.getvalue().partition("<svg")[2])

    return render


@_as_svg
def line(series: Sequence[Series], x_label: str, y_label: str, *, diagonal: bool = False, size: Size = SIZE) -> Axes:
    """``diagonal`` adds y = x from 0 to 1, for requested against achieved."""
    axes = _axes(x_label, y_label, size)
    axes.grid()
    if diagonal:
        axes.plot([0, 1], [0, 1], color="#aaaaaa", linestyle="--", linewidth=1)
    elif all(isinstance(x, int) for one in series for x in one.x):
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5], min_n_ticks=1))
    handles = []
    for one in series:
        handles += axes.plot(one.x, one.y, marker="o" if len(one.x) <= 30 else "", markersize=4)
        if one.band:
            axes.fill_between(one.x, *one.band, color=handles[-1].get_color(), alpha=0.15, linewidth=0)
    return _name(axes, series, handles)


@_as_svg
def scatter(series: Sequence[Series], x_label: str = "", y_label: str = "", *, size: Size = SIZE) -> Axes:
    """An axis without a label has no ticks either, as suits t-SNE."""
    axes = _axes(x_label, y_label, size)
    for axis, label in [(axes.xaxis, x_label), (axes.yaxis, y_label)]:
        axis.set_visible(bool(label))
    axes.margins(0.1)
    handles = [axes.plot(one.x, one.y, marker="o", markersize=4, linewidth=0)[0] for one in series]
    return _name(axes, series, handles)


@_as_svg
def bar(
    names: Sequence[str],
    values: Sequence[float],
    value_label: str,
    *,
    errors: Sequence[float] | None = None,
    digits: int = 0,
) -> Axes:
    """Bars lie flat, so that long names can be read."""
    axes = _axes(value_label, "", (SIZE[0] - 0.6, 0.7 + 0.26 * len(names)))
    bars = axes.barh(range(len(names)), values, xerr=errors, color=COLOURS[0], ecolor="#222222")
    axes.bar_label(bars, [f"{value:,.{digits}f}" for value in values], padding=3)
    axes.set_yticks(range(len(names)), map(_label, names))
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.margins(x=0.15, y=0.02)
    axes.invert_yaxis()
    return axes


@_as_svg
def heatmap(
    values: Sequence[Sequence[float]],
    rows: Sequence[str],
    columns: Sequence[str],
    x_label: str = "",
    y_label: str = "",
    *,
    top: float | None = None,
    digits: int = 2,
) -> Axes:
    """Colours run from white at 0 to blue at ``top``, by default the largest value."""
    cells = np.asarray(values, dtype=float)
    top = top or cells.max() or 1
    written = cells.size <= _MOST_WRITTEN_CELLS
    width, height = (0.6, 0.42) if written else (0.22, 0.22)
    axes = _axes(x_label, y_label, (0.6 + width * len(columns), 0.4 + height * len(rows)))
    axes.pcolormesh(cells, cmap="Blues", vmin=0, vmax=top, edgecolors="white", linewidth=0.5)
    slanted: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    fits = written and max(map(cell_len, columns)) <= 6
    axes.set_xticks(np.arange(len(columns)) + 0.5, map(_label, columns), **({} if fits else slanted))
    axes.set_yticks(np.arange(len(rows)) + 0.5, map(_label, rows))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.invert_yaxis()
    for (row, column), value in np.ndenumerate(cells) if written else ():
        colour = "white" if value > 0.6 * top else "black"
        axes.text(column + 0.5, row + 0.5, f"{value:.{digits}f}", ha="center", va="center", color=colour)
    return axes


@_as_svg
def word_map(points: np.ndarray, words: Sequence[str], groups: np.ndarray, names: Sequence[str], bold: int) -> Axes:
    """Points (N, 2), coloured by group. The first ``bold`` words are always written, and others where they fit."""
    side, font = 430, 9  # in points, which are also the axes' units
    axes = Figure(figsize=(side / 72, side / 72)).add_axes((0, 0, 1, 1), xlim=(0, side), ylim=(0, side))
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color="#dddddd")
    points = side * (0.06 + 0.88 * (points - points.min(0)) / np.ptp(points, axis=0).clip(min=1e-9))
    for group, name in enumerate(names):
        marker = "os^D"[group // len(COLOURS) % 4]
        axes.plot(*points[groups == group].T, marker, markersize=4, alpha=0.55, markeredgewidth=0, label=_label(name))
    axes.plot(*points[:bold].T, "o", markersize=7, color="black", fillstyle="none")
    taken = [Bbox.from_bounds(x - 3, y - 3, 6, 6) for x, y in points[:bold]]
    for rank, ((x, y), word) in enumerate(zip(points, map(_label, words), strict=True)):
        width, height = font * (0.7 if rank < bold else 0.62) * cell_len(word) + 2, font + 3
        corners = [(4, -height / 2), (-4 - width, -height / 2), (-width / 2, 4), (-width / 2, -4 - height)]
        boxes = [Bbox.from_bounds(x + dx, y + dy, width, height) for dx, dy in corners]
        free = [box for box in boxes if box.x0 > 0 and box.x1 < side and not box.count_overlaps(taken)]
        if free or rank < bold:
            taken.append(box := (free or boxes)[0])
            weight = "bold" if rank < bold else "normal"
            axes.text((box.x0 + box.x1) / 2, box.y0 + 3, word, ha="center", fontsize=font, weight=weight)
    if any(names):
        across = max(1, 80 // (8 + max(map(cell_len, names))))
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=across, markerscale=2, handletextpad=0)
    return axes


def _axes(x_label: str, y_label: str, size: Size) -> Axes:
    return Figure(figsize=size).add_subplot(xlabel=printable(x_label), ylabel=printable(y_label))


def _name(axes: Axes, series: Sequence[Series], handles: Sequence[Any]) -> Axes:
    """Write the points' labels, and a legend below the plot."""
    for one in series:
        for x, y, label in zip(one.x, one.y, one.labels, strict=False):
            axes.annotate(_label(label), (x, y), xytext=(4, 3), textcoords="offset points")
    if named := [(handle, printable(one.name)) for handle, one in zip(handles, series, strict=True) if one.name]:
        across = max(1, 60 // (6 + max(cell_len(name) for _, name in named)))
        axes.legend(*zip(*named, strict=True), loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=across)
    return axes


def _label(text: str) -> str:
    text = printable(text)
    return text if cell_len(text) <= _LONGEST_LABEL else set_cell_size(text, _LONGEST_LABEL - 1) + "…"
