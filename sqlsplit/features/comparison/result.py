"""`Comparison`: models' results as a table, as text for a terminal or a paper, and as a figure."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from sqlsplit.core.arguments import Natural, Text, checked
from sqlsplit.core.words import legible
from sqlsplit.features.comparison import printing
from sqlsplit.features.comparison.figure import figure_of
from sqlsplit.features.comparison.sheets import Sheet
from sqlsplit.features.comparison.statistics import LEVEL
from sqlsplit.features.comparison.typesetting import as_latex

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Below this, a t interval on metrics that are mostly 0 means little.
_FEW_USERS = 30
_TITLE = "Means over queries, ± 95% intervals."


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` found.

    Attributes:
        table: A row for each `dataset`, `model` and `metric`, with `mean`, `low` and `high` (a 95%
            interval), `p_value` (a paired test against the best model or `against`,
            Holm-corrected; null for that model), `users`, `seeds` and `seed_sd`. With `by`, also
            `group`. With `against`, also `difference`, `difference_low` and `difference_high`.
        users: How many users were scored, summed over the data sets.
        passed: Whether every model is within `max_drop` of `against`. None without `max_drop`.
        reasons: Why the gate failed, in a sentence for each failure, or else that it passed.

    >>> log = {"user": [1, 1, 2, 2], "item": [7, 8, 8, 7], "ts": [1, 2, 1, 2]}
    >>> sqlsplit.leave_last_out(log).compare({"mine": {1: [8], 2: [7]}}, 1).users
    2
    """

    table: pa.Table
    users: int
    passed: bool | None
    reasons: list[str]
    # The means, and with `against` the differences.
    _sheets: list[Sheet]
    _against: str | None
    # A sentence for each data set's users and terms.
    _terms: list[str]
    _remarks: list[str]

    def __bool__(self) -> bool:
        """False only if the gate failed, so that `assert compare(...)` cannot let a failure by."""
        return self.passed is not False

    def __repr__(self) -> str:
        tables = "\n\n".join(map(printing.as_text, self._sheets))
        notes = map(legible, [*self._notes("*", "~", ">", "<"), *self.reasons])
        return "\n".join([_TITLE, tables, *notes])

    def to_markdown(self) -> str:
        """The table in Markdown, with its notes.

        >>> log = {"user": [1, 1], "item": [7, 8], "ts": [1, 2]}
        >>> sqlsplit.leave_last_out(log).compare({}, metrics=["ndcg"]).to_markdown()[:19]
        '| model | ndcg@10 |'
        """
        notes = printing.markdown_notes(self._caption(_TITLE, *self.reasons))
        return "\n\n".join([*map(printing.as_markdown, self._sheets), notes])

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
        whole = start + stop + self._caption(_TITLE if intervals else "Means over queries.")
        return as_latex(self._sheets, whole, label, digits, intervals)

    _repr_markdown_ = to_markdown

    def plot(self) -> Figure:
        """A matplotlib figure of the means and their intervals, with a panel for each metric.

        With `by="fold"`, each model is a line over the folds.

        >>> log = {"user": [1, 1], "item": [7, 8], "ts": [1, 2]}
        >>> len(sqlsplit.leave_last_out(log).compare({}, metrics=["ndcg"]).plot().axes)
        1
        """
        figure: Figure = figure_of(self._sheets[0], " ".join([_TITLE, *self._terms]))
        return figure

    def _caption(self, title: str, *more: str) -> str:
        return legible(" ".join([title, *self._notes("Bold:", "†", "↑", "↓"), *more]))

    def _notes(self, best: str, close: str, above: str, below: str) -> list[str]:
        means = self._sheets[0].lines.values()
        standings = {cell.standing for own in means for cell in own.values()}
        marks = f"{close} not significantly worse (paired t-test, Holm, p > {LEVEL})"
        if self._against is not None:
            marks = f"{above} better and {below} worse than {self._against}"
            marks += f" (paired t-test, Holm, p < {LEVEL})"
        notes = [f"{best} best; {marks}."] if standings - {"plain"} else []
        if min(self.table["users"].to_pylist()) < _FEW_USERS:
            where = " in a group" * ("group" in self.table.column_names)
            notes.append(f"Under {_FEW_USERS} users{where} are too few to tell models apart.")
        elif self._against is None and "worse" not in standings and standings & {"close", "tied"}:
            notes.append("The models are alike, or the users too few to tell them apart.")
        return [*notes, *self._terms, *self._remarks]
