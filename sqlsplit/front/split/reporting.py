"""The methods of `Split` that show what it is like."""

from __future__ import annotations

import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from sqlsplit.core.arguments import Folder, Limits, Positive, checked
from sqlsplit.core.split import summary
from sqlsplit.core.split.summary import ShownKeys, Summary
from sqlsplit.front.split.parts import Parts

if TYPE_CHECKING:
    from sqlsplit.features.audit.findings import Audit


class Reporting(Parts):
    @checked
    def summary(self) -> Summary:
        """How the split was made; rows, users, items and times per part; dropped rows by reason.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.summary()["parts"]["test"]["users"]
        1
        """
        return copy.deepcopy(self._summary)

    @checked
    def stats(self) -> dict[str, dict[str, Any]]:
        """`Log.stats` for each part, with rows per user, and the items' skew and shift from train.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.stats()["test"]["item_shift"]
        1.0
        """
        from sqlsplit.features.audit.stats import stats_of

        return stats_of(self._state)

    @checked
    def plot(self, users: Positive = 30) -> Any:
        """A matplotlib figure: the timelines of some users, and each part's rows over time.

        Args:
            users: How many users to draw.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.plot().savefig("timeline.png")
        """
        from sqlsplit.features.plot.figure import plot

        return plot(self._state, users)

    @checked
    def report(self, path: Folder, *, overwrite: bool = False) -> None:
        """Write one self-contained HTML page with the summary, the audit and the pictures.

        Args:
            path: The file to write.
            overwrite: Replace that file.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.report("report.html")
        """
        from sqlsplit.features.plot.report import write_report

        write_report(self._state, self._summary, path, overwrite)

    @checked
    def audit(self, *, limits: Limits | None = None) -> Audit:
        """Count what train gives away about the scored rows.

        Args:
            limits: The most that each count may be, laid over the default
                {"user_leaks": 0, "shared_rows": 0}; None lifts a limit.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.audit().passed
        True
        """
        from sqlsplit.features.audit.findings import examine_split

        return examine_split(self._state, limits)

    @checked
    def describe(self, format: Literal["markdown", "latex"] = "markdown") -> str:
        """For a paper: a table of the data, and a paragraph that states its preparation.

        Args:
            format: The markup.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.describe().splitlines()[2]
        '| Raw | 2 | 1 | 2 | 2.0 | 100.0000% |'
        """
        from sqlsplit.features.recipes.describing import describe

        return describe(self._state, format)

    def __repr__(self) -> str:
        return summary.as_text(self._summary, ShownKeys.of(self._state.log))

    @cached_property
    def _summary(self) -> Summary:
        return summary.summarise(self._state)
