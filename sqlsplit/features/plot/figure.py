"""`Split.plot`: the pictures as a matplotlib figure."""

from __future__ import annotations

from datetime import UTC
from importlib import import_module
from typing import TYPE_CHECKING, Any

from sqlsplit.core.errors import missing_extra
from sqlsplit.core.split.state import Part, SplitState
from sqlsplit.core.words import counted
from sqlsplit.features.plot.axis import Axis
from sqlsplit.features.plot.picture import NOTHING, Picture, measure
from sqlsplit.features.plot.style import FAINT, INK, RULE, STYLES, legible

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# In inches. Beyond _MOST_NAMES users, lanes get thinner and only some are named.
_WIDTH, _LANE, _STRIP, _HEADING, _MARGINS = 9, 0.21, 0.45, 0.25, 1.1
_MOST_NAMES = 200
# Ids and column names are text, even if they hold a $ or the user's settings ask for TeX.
_VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}
_CUT: dict[str, Any] = {"color": INK, "linestyle": (0, (4, 3)), "linewidth": 0.8}


def plot(split: SplitState, users: int) -> Figure:
    split.log.rows.duckdb("plot")
    try:
        from matplotlib import pyplot
    except ImportError:
        raise missing_extra("plot", "matplotlib", "plot") from None
    picture = measure(split, users, "plot")
    figure = pyplot.figure(figsize=(_WIDTH, 1), layout="constrained", facecolor="white")
    if picture is None:
        figure.text(0.5, 0.5, NOTHING, ha="center", va="center", color=FAINT)
    else:
        _draw(figure, picture, split)
    if "inline" in pyplot.get_backend():
        # A notebook shows a cell's value, and would show a figure that is still open once more.
        pyplot.close(figure)
    return figure


def _draw(figure: Figure, picture: Picture, split: SplitState) -> None:
    lanes = _LANE * (min(len(picture.lanes), _MOST_NAMES) + 2)
    heights = [lanes, _HEADING, *[_STRIP] * len(picture.bars)]
    figure.set_figheight(sum(heights) + _MARGINS)
    grid = figure.add_gridspec(len(heights), 1, height_ratios=heights)
    top = figure.add_subplot(grid[0])
    strips = [figure.add_subplot(grid[row], sharex=top) for row in range(2, len(heights))]
    _timelines(top, picture)
    top.set_ylabel(legible(split.log.keys.user, 24), color=FAINT, fontsize=9, **_VERBATIM)
    for axes, part in zip(strips, picture.bars, strict=True):
        _strip(axes, picture, part)
    for axes in (top, *strips):
        _frame(axes, picture, labelled=axes in (top, strips[-1]))
    _time_axis(top, picture.axis)
    heading: dict[str, Any] = {"loc": "left", "color": INK, "fontsize": 11}
    top.set_title(f"{picture.lanes_title} under {split.protocol.name}", **heading, **_VERBATIM)
    # A title of the first strip would open the same gap between all strips.
    gap = figure.add_subplot(grid[1], frameon=False, xticks=[], yticks=[])
    gap.text(0, 0, f"{picture.bars_title}, each part on its own scale", color=INK, fontsize=11)
    caption = "\n".join(filter(None, [picture.axis_title, picture.omission]))
    strips[-1].set_xlabel(caption, color=FAINT, fontsize=9, **_VERBATIM)
    figure.align_ylabels(strips)
    _legend(figure, picture, split)


def _timelines(axes: Axes, picture: Picture) -> None:
    rows = range(len(picture.lanes))
    starts, ends = (
        [_x(picture.axis, lane.marks[end].place) for lane in picture.lanes] for end in (0, -1)
    )
    axes.hlines(rows, starts, ends, color=RULE, linewidth=1.2, zorder=1)
    for part, style in STYLES.items():
        points = [
            (_x(picture.axis, mark.place), row - style.lift)
            for row, lane in enumerate(picture.lanes)
            for mark in lane.marks
            if mark.part == part
        ]
        if points:
            axes.plot(*zip(*points, strict=True), label=part, **_marker(part))
    named = rows[:: (len(rows) - 1) // _MOST_NAMES + 1 or 1]
    axes.set_yticks(named, [legible(picture.lanes[row].user, 20) for row in named], **_VERBATIM)
    axes.set_ylim(len(rows), -1)


def _strip(axes: Axes, picture: Picture, part: Part) -> None:
    bars = picture.bars[part]
    edges = [_x(picture.axis, place) for bar in bars for place in (bar.left, bar.right)]
    # One outline for all bars, with a step of no height between each two.
    sizes = [size for bar in bars for size in (bar.size, 0)][:-1]
    axes.stairs(sizes, edges, fill=True, color=STYLES[part].colour, linewidth=0, label=part)
    axes.set_ylim(0, max(sizes) * 1.1)
    axes.set_yticks([max(sizes)], [f"{max(sizes):,}"])
    axes.set_ylabel(part, rotation=0, ha="right", va="center", color=INK, fontsize=9)


def _frame(axes: Axes, picture: Picture, labelled: bool) -> None:
    axes.set_facecolor("white")
    for side, spine in axes.spines.items():
        spine.set(visible=side == "bottom", color=RULE)
    axes.tick_params(labelsize=8, labelcolor=FAINT, color=RULE, left=False, labelbottom=labelled)
    axes.grid(visible=False)
    axes.grid(axis="x", color=RULE, linewidth=0.5)
    axes.set_axisbelow(True)
    for place in picture.cuts:
        axes.axvline(_x(picture.axis, place), zorder=1.5, **_CUT)


def _time_axis(axes: Axes, axis: Axis) -> None:
    from matplotlib import ticker

    axes.set_xlim(_x(axis, -0.01 * axis.bins), _x(axis, 1.01 * axis.bins))
    if axis.per_second:
        locator = _dates().AutoDateLocator(tz=UTC)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(_dates().ConciseDateFormatter(locator, tz=UTC))
    else:
        whole = axis.width >= 1
        axes.xaxis.set_major_locator(ticker.MaxNLocator(7, steps=[1, 2, 5, 10], integer=whole))
        axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.12g}"))


def _legend(figure: Figure, picture: Picture, split: SplitState) -> None:
    from matplotlib.lines import Line2D

    keys = [
        Line2D([], [], label=f"{part}: {counted(split.sizes[part], 'row')}", **_marker(part))
        for part in picture.bars
    ]
    keys += [Line2D([], [], label="cut", **_CUT)] if picture.cuts else []
    figure.legend(
        handles=keys,
        loc="outside upper center",
        ncols=len(keys) if len(keys) <= 4 else 3,
        frameon=False,
        fontsize=9,
        labelcolor=INK,
        handletextpad=0.4,
    )


def _marker(part: Part) -> dict[str, Any]:
    style = STYLES[part]
    return {
        "linestyle": "none",
        "marker": style.marker,
        "markersize": style.size,
        "markerfacecolor": "white" if style.hollow else style.colour,
        "markeredgecolor": style.colour if style.hollow else "white",
        "markeredgewidth": 1 if style.hollow else 0.4,
    }


def _x(axis: Axis, place: float) -> float:
    """A place in the units of the data, so that callers can zoom and annotate by date or number."""
    return float(_dates().date2num(axis.moment(place))) if axis.per_second else axis.number(place)


def _dates() -> Any:
    """matplotlib.dates, which unlike the rest of matplotlib has no type annotations."""
    return import_module("matplotlib.dates")
