"""`Comparison`: models' results as a table, as text for a terminal or a paper, and as a figure."""

from __future__ import annotations

import html
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from sqlsplit.core.engine.base import Record
from sqlsplit.core.errors import missing_extra
from sqlsplit.core.words import counted, latex, legible
from sqlsplit.features.comparison.gate import Verdict
from sqlsplit.features.comparison.statistics import LEVEL, NO_GAP

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Below this, a t interval on metrics that are mostly 0 means little.
_FEW_USERS = 30
_COLOURS = {"best": "#d1242f", "close": "#e69f00", "worse": "#2b6cb0"}


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `Split.compare` found.

    Attributes:
        table: `model`, `metric`, `mean`, `low` and `high` (a 95% t interval over users), and
            `p_value` (a paired t-test against that metric's best model, Holm-corrected; null for
            the first of the best). With `by`, also `group` and its `users`.
        users: How many users were scored.

    >>> log = {"user": [1, 1, 2, 2], "item": [7, 8, 8, 7], "ts": [1, 2, 1, 2]}
    >>> sqlsplit.leave_last_out(log).compare({"mine": {1: [8], 2: [7]}}, 1).users
    2
    """

    table: pa.Table
    users: int
    _part: str
    # None if each metric's name has its k.
    _k: int | None
    _by: str | None
    # The arguments that change what the figures mean, as they were given.
    _settings: tuple[str, ...] = ()
    _remarks: tuple[str, ...] = ()
    _against: str | None = None
    _verdict: Verdict | None = None

    @property
    def passed(self) -> bool | None:
        """Whether every model is within `max_drop` of `against`. None without `max_drop`.

        >>> log = {"user": [1, 1], "item": [7, 8], "ts": [1, 2]}
        >>> print(sqlsplit.leave_last_out(log).compare({}).passed)
        None
        """
        return self._verdict.passed if self._verdict else None

    def __repr__(self) -> str:
        lines, names = self._grid(str, best="{}*", close="{}~", worse="{} ", tied="{} ")
        metrics = range(names, len(lines[0]))
        step, blocks = 4 if len(metrics) == 4 else 3, []
        for first in metrics[::step]:
            shown = [[*line[:names], *line[first : first + step]] for line in lines]
            widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
            blocks.append(
                "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in shown)
            )
        return "\n".join([self._title(), "\n\n".join(blocks), *self._notes("*", "~")])

    def to_markdown(self) -> str:
        """The table in Markdown, with its notes.

        >>> log = {"user": [1, 1], "item": [7, 8], "ts": [1, 2]}
        >>> sqlsplit.leave_last_out(log).compare({}, metrics=["ndcg"]).to_markdown()[:16]
        '| model | ndcg |'
        """
        [head, *body], names = self._grid(_markdown, best="**{}**", close="{}†")
        rule = ["---"] * names + ["---:"] * (len(head) - names)
        rows = [f"| {' | '.join(line)} |" for line in (head, rule, *body)]
        return "\n".join([*rows, "", " ".join([self._title(), *self._notes("Bold:", "†")])])

    def to_latex(self) -> str:
        r"""The table in LaTeX, with its notes as the caption. It needs no package.

        >>> log = {"user": [1, 1], "item": [7, 8], "ts": [1, 2]}
        >>> print(sqlsplit.leave_last_out(log).compare({}).to_latex().splitlines()[0])
        \begin{table}
        """
        marks = {"best": r"\textbf{{{}}}", "close": r"{}$^\dagger$"}
        lines, names = self._grid(latex, sign=r"$\pm$", **marks)
        head, *body = (" & ".join(line) + r" \\" for line in lines)
        caption = latex(" ".join([self._title(), *self._notes("Bold:", "†")]))
        caption = caption.replace("†", r"$\dagger$").replace("±", r"$\pm$")
        columns = "l" * names + "r" * (len(lines[0]) - names)
        start = [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}"]
        tabular = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", head, r"\hline", *body, r"\hline"]
        return "\n".join([*start, *tabular, r"\end{tabular}", r"\end{table}"])

    def _repr_html_(self) -> str:
        [head, *body], _ = self._grid(_html, best="<b>{}</b>", close="{}†")
        rows = "".join(f"<tr><td>{'</td><td>'.join(line)}</td></tr>" for line in body)
        notes = " ".join([self._title(), *self._notes("Bold:", "†")])
        return (
            f"<table><thead><tr><th>{'</th><th>'.join(head)}</th></tr></thead>"
            f"<tbody>{rows}</tbody></table><p>{html.escape(notes)}</p>"
        )

    def plot(self) -> Figure:
        """A matplotlib figure of the means and their intervals, with a panel for each metric.

        >>> log = {"user": [1, 1], "item": [7, 8], "ts": [1, 2]}
        >>> len(sqlsplit.leave_last_out(log).compare({}, metrics=["ndcg"]).plot().axes)
        1
        """
        try:
            from matplotlib import pyplot
            from matplotlib.lines import Line2D
        except ImportError:
            raise missing_extra("plot", "matplotlib", "plot") from None
        lines, metrics = self._lines(), self._metrics()
        across = 2 if len(metrics) == 4 else min(len(metrics), 3)
        down = -(-len(metrics) // across)
        size = (2 + 2.6 * across, 0.8 + down * (0.7 + 0.28 * len(lines)))
        figure = pyplot.figure(figsize=size, layout="constrained")
        names = [legible(": ".join(key[::2])) for key in lines]
        for panel, metric in enumerate(metrics):
            axes = figure.add_subplot(down, across, panel + 1, title=metric)
            for place, row in enumerate(line[metric] for line in lines.values()):
                colour = _COLOURS.get(row["standing"], _COLOURS["close"])
                axes.errorbar(row["mean"], place, xerr=_margin(row), fmt="o", color=colour)
            shown = [""] * len(names) if panel % across else names
            # Names are text, even if they hold a $ or the user's settings ask for TeX.
            axes.set_yticks(range(len(names)), shown, parse_math=False, usetex=False)
            axes.set_ylim(len(names) - 0.5, -0.5)
            axes.locator_params("x", nbins=4)
            axes.grid(axis="x", alpha=0.3)
        keys = [Line2D([], [], marker="o", color=colour) for colour in _COLOURS.values()]
        labels = ["best", "not significantly worse", "worse"]
        figure.legend(keys, labels, loc="outside lower center", ncols=3, frameon=False)
        figure.suptitle(self._title(), fontsize="medium", usetex=False)
        if "inline" in pyplot.get_backend():
            # A notebook shows a cell's value, and would show a figure that is still open once more.
            pyplot.close(figure)
        return figure

    def _metrics(self) -> list[str]:
        return list(dict.fromkeys(self.table["metric"].to_pylist()))

    def _rows(self) -> list[Record]:
        """The table's rows, each with its standing among the models of its group and metric."""
        rows = self.table.to_pylist()
        means: dict[tuple[str | None, str], list[float]] = {}
        for row in rows:
            means.setdefault((row.get("group"), row["metric"]), []).append(row["mean"])
        return [
            row | {"standing": _standing(row, means[row.get("group"), row["metric"]])}
            for row in rows
        ]

    def _lines(self) -> dict[tuple[str, ...], dict[str, Record]]:
        """Each line's rows by metric, under its group, that group's users, and its model."""
        lines: dict[tuple[str, ...], dict[str, Record]] = {}
        for row in self._rows():
            group = []
            if self._by is not None:
                group = ["(missing)" if row["group"] is None else row["group"], f"{row['users']:,}"]
            lines.setdefault((*group, row["model"]), {})[row["metric"]] = row
        return lines

    def _grid(
        self, escape: Callable[[str], str], sign: str = "±", **marks: str
    ) -> tuple[list[list[str]], int]:
        """The heading and the lines as cells, and how many of their first cells are names."""

        def cell(row: Record) -> str:
            margin = "" if row["low"] is None else f" {sign} {_margin(row):.4f}"
            return marks.get(row["standing"], "{}").format(f"{row['mean']:.4f}{margin}")

        def texts(names: Any) -> list[str]:
            return [escape(legible(name)) for name in names]

        names = ["model"] if self._by is None else [self._by, "users", "model"]
        body = [[*texts(key), *map(cell, rows.values())] for key, rows in self._lines().items()]
        return [texts([*names, *self._metrics()]), *body], len(names)

    def _title(self) -> str:
        at = "" if self._k is None else f" at k={self._k}"
        return f"Means{at} over {counted(self.users, f'{self._part} user')}, ± 95% intervals."

    def _notes(self, best: str, close: str) -> list[str]:
        rows = self._rows()
        standings = {row["standing"] for row in rows}
        notes = [
            f"{best} best; {close} not significantly worse (paired t-test, Holm, p > {LEVEL})."
        ]
        if min(row.get("users", self.users) for row in rows) < _FEW_USERS:
            where = "" if self._by is None else " in a group"
            notes.append(f"Under {_FEW_USERS} users{where} are too few to tell models apart.")
        elif "worse" not in standings and standings != {"best"}:
            notes.append("The models are alike, or the users too few to tell them apart.")
        if self._settings:
            notes.append(f"Scored with {' and '.join(self._settings)}.")
        return [*notes, *self._remarks, *(self._verdict.reasons if self._verdict else ())]


def _standing(row: Record, means: list[float]) -> str:
    if len(means) > 1 and max(means) - min(means) < NO_GAP:
        return "tied"
    if row["p_value"] is None or max(means) - row["mean"] < NO_GAP:
        return "best"
    return "close" if row["p_value"] > LEVEL else "worse"


def _margin(row: Record) -> float:
    return 0.0 if row["high"] is None else float(row["high"] - row["mean"])


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&$~:]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def _html(text: str) -> str:
    # A notebook would set what stands between two dollars as a formula.
    return html.escape(text).replace("$", "<span>$</span>")


def table_of(rows: list[Record], *, grouped: bool, against: bool, runs: bool = False) -> pa.Table:
    """The columns that these options call for."""
    text, real, whole = pa.string(), pa.float64(), pa.int64()
    differences = ("difference", "difference_low", "difference_high")
    fields = [("dataset", text)] * runs + [("group", text)] * grouped
    fields += [("model", text), ("metric", text)]
    fields += [(name, real) for name in ("mean", "low", "high", "p_value")]
    fields += [("users", whole)] * (grouped or runs) + [("seeds", whole), ("seed_sd", real)] * runs
    fields += [(name, real) for name in differences] * against
    return pa.Table.from_pylist(rows, pa.schema(fields))
