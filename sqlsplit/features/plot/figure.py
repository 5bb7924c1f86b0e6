"""`Split.plot`: the pictures as a matplotlib figure."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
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
_STYLE: dict[Any, Any] = {
    **dict.fromkeys(["axes.spines.left", "axes.spines.right", "axes.spines.top"], False),
    **dict.fromkeys(["axes.edgecolor", "grid.color", "xtick.color"], RULE),
    **dict.fromkeys(["axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], FAINT),
    **dict.fromkeys(["axes.facecolor", "figure.facecolor"], "white"),
    "axes.axisbelow": True,
    "axes.grid": False,
    "date.converter": "concise",
    "font.size": 9,
    "text.color": INK,
    "ytick.left": False,
}


def plot(split: SplitState, users: int) -> Figure:
    picture = measure(split, users, "plot")
    with new_figure(_WIDTH, 1, _STYLE) as figure:
        if picture is None:
            figure.text(0.5, 0.5, NOTHING, ha="center", va="center")
        else:
            _draw(figure, picture, split)
    return figure


@contextmanager
def new_figure(width: float, height: float, style: dict[Any, Any]) -> Iterator[Figure]:
    """Names drawn in the block are text, even with a $ or under settings that ask for TeX."""
    try:
        from matplotlib import pyplot
    except ImportError:
        raise missing_extra("plot", "matplotlib", "plot") from None
    with pyplot.rc_context(style | {"text.parse_math": False, "text.usetex": False}):
        yield (figure := pyplot.figure(figsize=(width, height), layout="constrained"))
    if "inline" in pyplot.get_backend():
        # A notebook shows a cell's value, and would show a figure that is still open once more.
        pyplot.close(figure)


def _draw(figure: Figure, picture: Picture, split: SplitState) -> None:
    lanes = _LANE * (min(len(picture.lanes), _MOST_NAMES) + 2)
    heights = [lanes, _HEADING, *[_STRIP] * len(picture.bars)]
    figure.set_figheight(sum(heights) + _MARGINS)
    top, gap, *strips = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    axis = picture.axis
    top.set_xlim(_x(axis, -0.01 * axis.bins), _x(axis, 1.01 * axis.bins))
    if not axis.per_second:
        top.locator_params("x", integer=axis.width >= 1)
    _timelines(top, picture, split)
    top.set_title(f"{picture.lanes_title} under {split.protocol.name}", loc="left")
    top.set_ylabel(legible(split.log.keys.user, 24))
    top.tick_params(labelbottom=True)
    # A title of the first strip would open the same gap between all strips.
    gap.set_axis_off()
    gap.set_title(f"{picture.bars_title}, each part on its own scale", loc="left", y=0, pad=0)
    for axes, part in zip(strips, picture.bars, strict=True):
        _strip(axes, picture, part)
    for axes in (top, *strips):
        axes.grid(axis="x", linewidth=0.5)
        for place in picture.cuts:
            label = "cut" if place == picture.cuts[0] else None
            axes.axvline(_x(axis, place), color=INK, ls="--", lw=0.8, label=label)
    strips[-1].set_xlabel(f"{picture.axis_title}\n{picture.omission}".strip())
    figure.align_ylabels(strips)
    keys = top.get_legend_handles_labels()[0]
    figure.legend(handles=keys, loc="outside upper center", ncols=4, frameon=False)


def _timelines(axes: Axes, picture: Picture, split: SplitState) -> None:
    rows = range(len(picture.lanes))
    for row, lane in enumerate(picture.lanes):
        ends = [_x(picture.axis, lane["marks"][end]["place"]) for end in (0, -1)]
        axes.plot(ends, [row, row], color=RULE, linewidth=1.2, zorder=1)
    for part in picture.bars:
        style = STYLES[part]
        marks = [(m, row) for row in rows for m in picture.lanes[row]["marks"] if m["part"] == part]
        axes.plot(
            [_x(picture.axis, mark["place"]) for mark, _ in marks],
            [row - style.lift for _, row in marks],
            style.marker,
            label=f"{part}: {counted(split.sizes[part], 'row')}",
            markersize=style.size,
            markerfacecolor="white" if style.hollow else style.colour,
            markeredgecolor=style.colour if style.hollow else "white",
            markeredgewidth=1 if style.hollow else 0.4,
            zorder=2 + list(STYLES).index(part),
        )
    named = rows[:: (len(rows) - 1) // _MOST_NAMES + 1 or 1]
    axes.set_yticks(named, [legible(picture.lanes[row]["user"], 20) for row in named])
    axes.set_ylim(len(rows), -1)


def _strip(axes: Axes, picture: Picture, part: Part) -> None:
    bars = picture.bars[part]
    edges = [_x(picture.axis, place) for bar in bars for place in (bar.left, bar.right)]
    # One outline for all bars, with a step of no height between each two.
    sizes = [size for bar in bars for size in (bar.size, 0)][:-1]
    axes.stairs(sizes, edges, fill=True, color=STYLES[part].colour, linewidth=0)
    axes.set_ylim(0, max(sizes) * 1.1)
    axes.set_yticks([max(sizes)], [f"{max(sizes):,}"])
    axes.set_ylabel(part, rotation=0, ha="right", va="center", color=INK)


def _x(axis: Axis, place: float) -> Any:
    """A place in the units of the data, so that callers can zoom and annotate by date or number."""
    return axis.moment(place) if axis.per_second else axis.number(place)
