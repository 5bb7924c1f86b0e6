"""`Comparison`: models' results as a table, as text for a terminal or a paper, and as a figure."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from sqlsplit.core.arguments import Text, checked
from sqlsplit.core.engine.base import Record
from sqlsplit.core.words import counted, legible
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


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` found.

    Attributes:
        table: `model`, `metric`, `mean`, `low` and `high` (a 95% interval), and `p_value` (a paired
            test against the best model or `against`, Holm-corrected; null for that model). With
            `by`, also `group` and its `users`. With `against`, also `difference`, `difference_low`
            and `difference_high`. Of runs, also `dataset`, `users`, `seeds` and `seed_sd`.
        users: How many users were scored, summed over the data sets.

    >>> log = {"user": [1, 1, 2, 2], "item": [7, 8, 8, 7], "ts": [1, 2, 1, 2]}
    >>> sqlsplit.leave_last_out(log).compare({"mine": {1: [8], 2: [7]}}, 1).users
    2
    """

    table: pa.Table
    users: int
    # Empty for runs, which do not say.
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
        tables = "\n\n".join(map(printing.as_text, self._sheets()))
        notes = map(legible, [*self._notes("*", "~", ">", "<"), *self.reasons])
        return "\n".join([self._title(), tables, *notes])

    def to_markdown(self) -> str:
        """The table in Markdown, with its notes.

        >>> log = {"user": [1, 1], "item": [7, 8], "ts": [1, 2]}
        >>> sqlsplit.leave_last_out(log).compare({}, metrics=["ndcg"]).to_markdown()[:16]
        '| model | ndcg |'
        """
        notes = printing.markdown_notes(self._caption(*self.reasons))
        return "\n\n".join([*map(printing.as_markdown, self._sheets()), notes])

    @checked
    def to_latex(self, caption: Text | None = None, label: Text | None = None) -> str:
        r"""The table in LaTeX, cut into pieces that fit the page. It needs no package.

        Args:
            caption: Plain text, which the table's notes follow.
            label: What a reference to the table names, such as tab:results.

        >>> log = {"user": [1, 1], "item": [7, 8], "ts": [1, 2]}
        >>> print(sqlsplit.leave_last_out(log).compare({}).to_latex().splitlines()[0])
        \begin{table}
        """
        start = " ".join((caption or "").split())
        stop = "" if not start else " " if start[-1] in ".!?" else ". "
        return as_latex(self._sheets(), start + stop + self._caption(), label)

    def _repr_html_(self) -> str:
        notes = printing.for_notebook(self._caption(*self.reasons))
        return "".join(map(printing.as_html, self._sheets())) + f"<p>{notes}</p>"

    def plot(self) -> Figure:
        """A matplotlib figure of the means and their intervals, with a panel for each metric.

        With `by="fold"`, each model is a line over the folds.

        >>> log = {"user": [1, 1], "item": [7, 8], "ts": [1, 2]}
        >>> len(sqlsplit.leave_last_out(log).compare({}, metrics=["ndcg"]).plot().axes)
        1
        """
        return figure_of(self._sheets()[0], self._title(), self._by == "fold" and not self._part)

    def _sheets(self) -> list[Sheet]:
        return sheets_of(self.table.to_pylist(), self._by, self._against)

    def _title(self) -> str:
        at = "" if self._k is None else f" at k={self._k}"
        users = counted(self.users, f"{self._part} user".lstrip())
        return f"Means{at} over {users}, ± 95% intervals."

    def _caption(self, *more: str) -> str:
        return legible(" ".join([self._title(), *self._notes("Bold:", "†", "↑", "↓"), *more]))

    def _notes(self, best: str, close: str, above: str, below: str) -> list[str]:
        means = self._sheets()[0].lines.values()
        standings = {cell.standing for own in means for cell in own.values()}
        marks = f"{close} not significantly worse (paired t-test, Holm, p > {LEVEL})"
        if self._against is not None:
            marks = f"{above} better and {below} worse than {self._against}"
            marks += f" (paired t-test, Holm, p < {LEVEL})"
        notes = [f"{best} best; {marks}."] if standings - {"plain"} else []
        if min(row.get("users", self.users) for row in self.table.to_pylist()) < _FEW_USERS:
            where = "" if self._by is None else " in a group"
            notes.append(f"Under {_FEW_USERS} users{where} are too few to tell models apart.")
        elif self._against is None and "worse" not in standings and standings & {"close", "tied"}:
            notes.append("The models are alike, or the users too few to tell them apart.")
        if self._settings:
            notes.append(f"Scored with {' and '.join(self._settings)}.")
        return [*notes, *self._remarks]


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
