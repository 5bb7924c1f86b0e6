"""A comparison's figures as cells, with a line for each model and a column for each metric."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from sqlsplit.core.engine.base import Record
from sqlsplit.core.words import legible
from sqlsplit.features.comparison.checks import grouped
from sqlsplit.features.comparison.statistics import LEVEL, NO_GAP

# A data set and a metric.
Column = tuple[str | None, str]


@dataclass(frozen=True)
class Cell:
    value: float
    margin: float | None
    # "best", "close", "worse", "tied" or "plain"; of a difference, "above", "below" or "plain".
    standing: str
    signed: bool = False

    def shown(self, digits: int | None = None) -> str:
        places = digits if digits is not None else 4 if abs(self.value) < 10 else 2
        margin = f" ± {self.margin:.{places}f}" if self.margin is not None else ""
        return f"{self.value:{'+' if self.signed else ''}.{places}f}{margin}"


@dataclass(frozen=True)
class Sheet:
    # The headings of what names a line. The model is the last.
    names: tuple[str, ...]
    columns: Sequence[Column]
    lines: Mapping[tuple[str, ...], Mapping[Column, Cell]]

    def datasets(self) -> list[tuple[str, int]]:
        """Each name, and how many columns it spans. Empty if no data set has a name."""
        spans = [(name, len(list(own))) for name, own in groupby(name for name, _ in self.columns)]
        named = any(name is not None for name, _ in spans)
        return [(legible(name or ""), span) for name, span in spans] if named else []

    def grid(self, escape: Callable[[str], str], marks: Mapping[str, str]) -> list[list[str]]:
        """The heading and the lines. `marks` has a pattern for each standing that shows."""

        def shown(cell: Cell | None) -> str:
            return marks.get(cell.standing, "{}").format(escape(cell.shown())) if cell else ""

        def texts(names: Iterable[str]) -> list[str]:
            return [escape(legible(name)) for name in names]

        return [texts([*self.names, *(metric for _, metric in self.columns)])] + [
            [*texts(key), *(shown(own.get(column)) for column in self.columns)]
            for key, own in self.lines.items()
        ]


def sheets_of(rows: Sequence[Record], by: str | None, against: str | None) -> list[Sheet]:
    """The means, and with `against` the differences."""
    contests = grouped(rows, "dataset", "group", "metric")

    def mean(row: Record) -> Cell:
        contest = contests[row["dataset"], row["group"], row["metric"]]
        standing = _standing(row, contest, tested_with_best=against is None)
        return Cell(row["mean"], _margin(row["mean"], row["high"]), standing)

    sheets = [_sheet(rows, by, "model", mean)]
    if against and (others := [row for row in rows if row.get("difference") is not None]):
        sheets.append(_sheet(others, by, f"vs {against}", _difference))
    return sheets


def _sheet(
    rows: Sequence[Record], by: str | None, heading: str, cell: Callable[[Record], Cell]
) -> Sheet:
    # A fold has other users in each data set.
    with_users = len({row["dataset"] for row in rows}) == 1
    names = () if by is None else (by, "users") if with_users else (by,)
    groups: dict[tuple[str, ...], dict[str, dict[Column, Cell]]] = {}
    for row in rows:
        label = "(missing)" if row["group"] is None else row["group"]
        group = (label, f"{row['users']:,}")[: len(names)]
        groups.setdefault(group, {}).setdefault(row["model"], {})[_column(row)] = cell(row)
    lines = {
        (*group, model): own for group, models in groups.items() for model, own in models.items()
    }
    return Sheet((*names, heading), list(dict.fromkeys(map(_column, rows))), lines)


def _column(row: Record) -> Column:
    return row["dataset"], row["metric"]


def _standing(row: Record, contest: Sequence[Record], tested_with_best: bool) -> str:
    gains = [row["direction"] * other["mean"] for other in contest]
    if not row["direction"]:
        return "plain"
    if len(gains) > 1 and max(gains) - min(gains) < NO_GAP:
        return "tied"
    if max(gains) - row["direction"] * row["mean"] < NO_GAP:
        return "best"
    if not tested_with_best:
        return "plain"
    return "worse" if _is_significant(row) else "close"


def _difference(row: Record) -> Cell:
    gap, standing = row["difference"], "plain"
    if row["direction"] and _is_significant(row):
        standing = "above" if row["direction"] * gap > 0 else "below"
    return Cell(gap, _margin(gap, row["difference_high"]), standing, signed=True)


def _is_significant(row: Record) -> bool:
    return row["p_value"] is not None and row["p_value"] <= LEVEL


def _margin(value: float, high: float | None) -> float | None:
    return None if high is None else high - value
