"""A sheet of means as a matplotlib figure, with a panel for each data set and metric."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Any

from sqlsplit.core.errors import missing_extra
from sqlsplit.core.words import legible
from sqlsplit.features.comparison.sheets import Column, Sheet

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_COLOURS = {"best": "#d1242f", "close": "#e69f00", "worse": "#2b6cb0", "plain": "#57606a"}
_MEANINGS = {"best": "best", "close": "not significantly worse", "worse": "worse"}
# Names are text, even if they hold a $ or the user's settings ask for TeX.
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
_MARKERS = "osD^vPX"
_TICKS = 10


def figure_of(sheet: Sheet, title: str, over_folds: bool) -> Figure:
    try:
        from matplotlib import pyplot
        from matplotlib.lines import Line2D
    except ImportError:
        raise missing_extra("plot", "matplotlib", "plot") from None
    across = 2 if len(sheet.columns) == 4 else min(len(sheet.columns), 3)
    down = -(-len(sheet.columns) // across)
    height = 2.8 if over_folds else 0.7 + 0.28 * len(sheet.lines)
    width = 3.4 if over_folds else 2.6
    figure = pyplot.figure(figsize=(2 + width * across, 0.8 + down * height), layout="constrained")
    keys: dict[str, Any] = {}
    for panel, column in enumerate(sheet.columns):
        axes = figure.add_subplot(down, across, panel + 1)
        axes.set_title(legible(": ".join(filter(None, column))), **_AS_TEXT)
        if over_folds:
            keys |= _over_folds(axes, sheet, column)
        else:
            _side_by_side(axes, sheet, column, named=not panel % across)
    if not over_folds:
        standings = {cell.standing for own in sheet.lines.values() for cell in own.values()}
        for standing, meaning in _MEANINGS.items():
            if standing in standings or (standing == "close" and "tied" in standings):
                keys[meaning] = Line2D([], [], marker="o", color=_COLOURS[standing])
    # matplotlib would leave out a label that starts with an underscore.
    labels = [f" {legible(name)}" for name in keys]
    if keys:
        place: dict[str, Any] = {"loc": "outside lower center", "ncols": 2 + across}
        for text in figure.legend(keys.values(), labels, frameon=False, **place).get_texts():
            text.set(**_AS_TEXT)
    figure.suptitle(textwrap.fill(title, 25 + 30 * across), fontsize="small", **_AS_TEXT)
    if "inline" in pyplot.get_backend():
        # A notebook shows a cell's value, and would show a figure that is still open once more.
        pyplot.close(figure)
    return figure


def _side_by_side(axes: Axes, sheet: Sheet, column: Column, named: bool) -> None:
    for place, own in enumerate(sheet.lines.values()):
        if cell := own.get(column):
            colour = _COLOURS.get(cell.standing, _COLOURS["close"])
            axes.errorbar(cell.value, place, xerr=cell.margin or 0.0, fmt="o", color=colour)
    names = [legible(": ".join([*key[:-1][:1], key[-1]])) if named else "" for key in sheet.lines]
    axes.set_yticks(range(len(names)), names, **_AS_TEXT)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.locator_params("x", nbins=4)
    axes.grid(axis="x", alpha=0.3)


def _over_folds(axes: Axes, sheet: Sheet, column: Column) -> dict[str, Any]:
    """A line for each model, which has one colour in all panels. Returns them for the legend."""
    models = list(dict.fromkeys(key[-1] for key in sheet.lines))
    cells = {(key[0], key[-1]): own[column] for key, own in sheet.lines.items() if column in own}
    folds, lines = list(dict.fromkeys(fold for fold, _ in cells)), {}
    for number, model in enumerate(models):
        # A little apart, so that no interval hides another.
        shift = 0.4 * ((number + 0.5) / len(models) - 0.5)
        own = {n + shift: cells[f, model] for n, f in enumerate(folds) if (f, model) in cells}
        if own:
            lines[model] = axes.errorbar(
                list(own),
                [cell.value for cell in own.values()],
                [cell.margin or 0.0 for cell in own.values()],
                color=f"C{number}",
                marker=_MARKERS[number % len(_MARKERS)],
                markersize=4,
                elinewidth=0.8,
            )
    ticks = range(0, len(folds), -(-len(folds) // _TICKS))
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if max(map(len, folds)) > 3 else {}
    axes.set_xticks(ticks, [legible(folds[tick]) for tick in ticks], **slant, **_AS_TEXT)
    axes.set_xlabel("fold")
    axes.grid(axis="y", alpha=0.3)
    return lines
