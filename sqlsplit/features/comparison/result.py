"""`Comparison`: models' results as a table, as text for a terminal or a paper, and as a figure."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pyarrow as pa

from sqlsplit.core.arguments import Natural, Text, checked
from sqlsplit.core.errors import SplitError
from sqlsplit.core.words import legible
from sqlsplit.features.comparison import printing
from sqlsplit.features.comparison.figure import figure_of
from sqlsplit.features.comparison.gate import Verdict
from sqlsplit.features.comparison.sheets import Sheet, sheets_of
from sqlsplit.features.comparison.statistics import LEVEL
from sqlsplit.features.comparison.typesetting import as_latex

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Below this, a t interval on metrics that are mostly 0 means little.
_FEW_USERS = 30
_MOST_DIGITS = 15


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` found.

    Attributes:
        table: A row for each `dataset`, `model` and `metric`, with `mean`, `low` and `high` (a 95%
            interval), `p_value` (a paired test against the best model or `against`,
            Holm-corrected; null for that model), `users`, `seeds` and `seed_sd`. With `by`, also
            `group`. With `against`, also `difference`, `difference_low` and `difference_high`.
        users: How many users were scored, summed over the data sets.

    >>> log = {"user": [1, 1, 2, 2], "item": [7, 8, 8, 7], "ts": [1, 2, 1, 2]}
    >>> sqlsplit.leave_last_out(log).compare({"mine": {1: [8], 2: [7]}}, 1).users
    2
    """

    table: pa.Table
    users: int
    # The heading of the groups: "fold", or what the runs were grouped by.
    _by: str | None
    _against: str | None
    _directions: Mapping[str, int]
    # A sentence for each data set's users and terms.
    _terms: tuple[str, ...]
    _remarks: tuple[str, ...]
    _verdict: Verdict | None

    @property
    def passed(self) -> bool | None:
        """Whether every model is within `max_drop` of `against`. None without `max_drop`."""
        return self._verdict.passed if self._verdict else None

    @property
    def reasons(self) -> list[str]:
        """Why the gate failed, in a sentence for each failure, or else that it passed."""
        return list(self._verdict.reasons) if self._verdict else []

    def __bool__(self) -> bool:
        """False only if the gate failed, so that `assert compare(...)` cannot let a failure by."""
        return self.passed is not False

    def __repr__(self) -> str:
        return self.to_text()

    @checked
    def to_text(self, *, digits: Natural | None = None, intervals: bool = True) -> str:
        """The table as `print` shows it.

        Args:
            digits: How many decimals to show; 4 if unset, and 2 for a figure of 10 or more.
            intervals: Show each figure's margin.

        >>> log = {"user": [1, 1], "item": [7, 8], "ts": [1, 2]}
        >>> table = sqlsplit.leave_last_out(log).compare({"mine": {1: [8]}}, 1, metrics=["mrr"])
        >>> table.to_text(digits=1).splitlines()[2].split()
        ['mine', '1.0*']
        """
        tables = "\n\n".join(map(printing.as_text, self._sheets(digits, intervals)))
        notes = map(legible, [*self._notes("*", "~", ">", "<"), *self.reasons])
        return "\n".join([self._title(intervals), tables, *notes])

    @checked
    def to_markdown(self, *, digits: Natural | None = None, intervals: bool = True) -> str:
        """The table in Markdown, with its notes.

        Args:
            digits: How many decimals to show; 4 if unset, and 2 for a figure of 10 or more.
            intervals: Show each figure's margin.

        >>> log = {"user": [1, 1], "item": [7, 8], "ts": [1, 2]}
        >>> sqlsplit.leave_last_out(log).compare({}, metrics=["ndcg"]).to_markdown()[:19]
        '| model | ndcg@10 |'
        """
        notes = printing.markdown_notes(self._caption(intervals, *self.reasons))
        return "\n\n".join([*map(printing.as_markdown, self._sheets(digits, intervals)), notes])

    @checked
    def to_latex(
        self,
        caption: Text | None = None,
        label: Text | None = None,
        *,
        digits: Natural | None = None,
        intervals: bool = True,
    ) -> str:
        r"""The means as one LaTeX `tabular` in a `table`. It needs no package.

        Args:
            caption: Plain text, which the table's notes follow.
            label: What a reference to the table names, such as tab:results.
            digits: How many decimals to show; 4 if unset, and 2 for a figure of 10 or more.
            intervals: Show each figure's margin.

        >>> log = {"user": [1, 1], "item": [7, 8], "ts": [1, 2]}
        >>> print(sqlsplit.leave_last_out(log).compare({}).to_latex().splitlines()[0])
        \begin{table}
        """
        start = " ".join((caption or "").split())
        stop = "" if not start else " " if start[-1] in ".!?" else ". "
        whole = start + stop + self._caption(intervals)
        return as_latex(self._sheets(digits, intervals), whole, label)

    def _repr_html_(self) -> str:
        notes = printing.for_notebook(self._caption(True, *self.reasons))
        return "".join(map(printing.as_html, self._sheets())) + f"<p>{notes}</p>"

    def plot(self) -> Figure:
        """A matplotlib figure of the means and their intervals, with a panel for each metric.

        With `by="fold"`, each model is a line over the folds.

        >>> log = {"user": [1, 1], "item": [7, 8], "ts": [1, 2]}
        >>> len(sqlsplit.leave_last_out(log).compare({}, metrics=["ndcg"]).plot().axes)
        1
        """
        title = legible(" ".join([self._title(True), *self._terms]))
        return figure_of(self._sheets()[0], title, over_folds=self._by == "fold")

    def _sheets(self, digits: int | None = None, intervals: bool = True) -> list[Sheet]:
        if digits is not None and digits > _MOST_DIGITS:
            raise SplitError(f"digits must be from 0 to {_MOST_DIGITS}, not {digits}.")
        sheets = sheets_of(self.table.to_pylist(), self._by, self._against, self._directions)
        return [replace(sheet, digits=digits, intervals=intervals) for sheet in sheets]

    def _title(self, intervals: bool) -> str:
        return "Means over queries" + (", ± 95% intervals." if intervals else ".")

    def _caption(self, intervals: bool, *more: str) -> str:
        notes = self._notes("Bold:", "†", "↑", "↓")
        return legible(" ".join([self._title(intervals), *notes, *more]))

    def _notes(self, best: str, close: str, above: str, below: str) -> list[str]:
        means = self._sheets()[0].lines.values()
        standings = {cell.standing for own in means for cell in own.values()}
        marks = f"{close} not significantly worse (paired t-test, Holm, p > {LEVEL})"
        if self._against is not None:
            marks = f"{above} better and {below} worse than {self._against}"
            marks += f" (paired t-test, Holm, p < {LEVEL})"
        notes = [f"{best} best; {marks}."] if standings - {"plain"} else []
        if min(self.table["users"].to_pylist()) < _FEW_USERS:
            where = "" if self._by is None else " in a group"
            notes.append(f"Under {_FEW_USERS} users{where} are too few to tell models apart.")
        elif self._against is None and "worse" not in standings and standings & {"close", "tied"}:
            notes.append("The models are alike, or the users too few to tell them apart.")
        return [*notes, *self._terms, *self._remarks]
