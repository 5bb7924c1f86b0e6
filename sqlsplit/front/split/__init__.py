"""`Split`: a small front, whose methods stand by topic in the modules beside this one."""

from __future__ import annotations

from dataclasses import dataclass

from sqlsplit.front.split.filters import Filters
from sqlsplit.front.split.reporting import Reporting
from sqlsplit.front.split.scoring import Scoring
from sqlsplit.front.split.storing import Storing


@dataclass(frozen=True, eq=False, repr=False)
class Split(Filters, Scoring, Storing, Reporting):
    """One consistent answer: each input row is in exactly one of five parts.

    The parts are Arrow tables in input order, built on first use; Spark DataFrames for a Spark
    source. A protocol or `load` makes a split.

    >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
    >>> split.test.to_pylist()
    [{'user': 1, 'item': 8, 'ts': 2}]
    """
