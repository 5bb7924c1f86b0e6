"""A sheet of means as a matplotlib figure, with a panel for each data set and metric."""

from __future__ import annotations

import textwrap
from typing import Any

from sqlsplit.core.words import legible
from sqlsplit.features.comparison.sheets import Column, Sheet
from sqlsplit.features.plot.figure import new_figure

_MARKERS = "osD^vPX"
_TICKS = 10


def figure_of(sheet: Sheet, title: str) -> Any:
    across = 2 if len(sheet.columns) == 4 else min(len(sheet.columns), 3)
    down = -(-len(sheet.columns) // across)
    with new_figure(2 + 3 * across, 1 + 2.8 * down, {}) as figure:
        models: dict[str, Any] = {}
        for panel, column in enumerate(sheet.columns):
            models |= _draw(figure.add_subplot(down, across, panel + 1), sheet, column)
        # matplotlib would leave out a label that starts with an underscore.
        labels = [f" {legible(name)}" for name in models]
        place: dict[str, Any] = {"loc": "outside lower center", "ncols": 2 + across}
        figure.legend(models.values(), labels, frameon=False, **place)
        figure.suptitle(textwrap.fill(legible(title), 25 + 35 * across), fontsize="small")
    return figure


def _draw(axes: Any, sheet: Sheet, column: Column) -> dict[str, Any]:
    """Each model's means over the groups, in one colour in all panels, for the legend."""
    models = list(dict.fromkeys(key[-1] for key in sheet.lines))
    by = sheet.names[0] if sheet.names[1:] else ""
    cells = {(by and k[0], k[-1]): own[column] for k, own in sheet.lines.items() if column in own}
    groups, drawn = list(dict.fromkeys(group for group, _ in cells)), {}
    for number, model in enumerate(models):
        # A little apart, so that no interval hides another.
        shift = 0.6 * ((number + 0.5) / len(models) - 0.5)
        if own := {n + shift: cells[g, model] for n, g in enumerate(groups) if (g, model) in cells}:
            drawn[model] = axes.errorbar(
                list(own),
                [cell.value for cell in own.values()],
                [cell.margin or 0.0 for cell in own.values()],
                fmt=f"C{number % 10}{_MARKERS[number % len(_MARKERS)]}{'-' * (by == 'fold')}",
                elinewidth=0.8,
            )
    ticks = range(0, len(groups), -(-len(groups) // _TICKS))
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if max(map(len, groups)) > 5 else {}
    axes.set_xticks(ticks, [legible(groups[tick]) for tick in ticks], **slant)
    axes.set_xlim(-0.5, len(groups) - 0.5)
    axes.set_xlabel(legible(by))
    axes.set_title(legible(": ".join(filter(None, column))))
    axes.grid(axis="y", alpha=0.3)
    return drawn
