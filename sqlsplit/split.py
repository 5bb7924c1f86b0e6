"""`Split`: a small front, whose methods hand over to the modules that own the jobs."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa

from sqlsplit.arguments import Column, Natural, Positive, Seed, Text, checked
from sqlsplit.audit.findings import Audit, Limits, examine
from sqlsplit.engine.connections import Connection, Relation
from sqlsplit.engine.duck import DuckDB
from sqlsplit.evaluation import encoding, metrics, targets
from sqlsplit.export import formats
from sqlsplit.log import masks
from sqlsplit.log.reading import Source
from sqlsplit.parts import summary, tables
from sqlsplit.parts.state import Part, Scored, SplitState
from sqlsplit.parts.summary import Summary
from sqlsplit.store import loading, writing
from sqlsplit.store.fingerprint import fingerprint as digest
from sqlsplit.store.manifest import Folder


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    """One consistent answer: each input row is in exactly one of five parts.

    The parts are Arrow tables in input order, built on first use; Spark DataFrames for a Spark
    source. A protocol or `load` makes a split.

    >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
    >>> split.test.to_pylist()
    [{'user': 1, 'item': 8, 'ts': 2}]
    """

    _state: SplitState

    @cached_property
    def train(self) -> pa.Table:
        """The rows to fit on."""
        return self._part("train")

    @cached_property
    def validation(self) -> pa.Table:
        """The rows to tune on."""
        return self._part("validation")

    @cached_property
    def test(self) -> pa.Table:
        """The rows to score."""
        return self._part("test")

    @cached_property
    def context(self) -> pa.Table:
        """Rows that precede a scored row, and are neither trained on nor scored."""
        return self._part("context")

    @cached_property
    def dropped(self) -> pa.Table:
        """All other rows, each with its `drop_reason`."""
        return self._part("dropped")

    @checked
    def relation(self, part: Part) -> Relation:
        """A part as a DuckDB relation, for data larger than memory.

        Args:
            part: Which part.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.relation("test").aggregate("count(*)").fetchall()
        [(1,)]
        """
        return tables.relation(self._state, part)

    @property
    def sql(self) -> str:
        """A script that gives the same rows in the DuckDB CLI, as the view `split`."""
        return tables.script(self._state)

    @checked
    def summary(self) -> Summary:
        """How the split was made; rows, users, items and times per part; dropped rows by reason.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.summary()["parts"]["test"]["users"]
        1
        """
        return copy.deepcopy(self._summary)

    @checked
    def drop_cold(self, users: bool = True, items: bool = True) -> Split:
        """Drop scored rows whose user, or else whose item, is not in train.

        Args:
            users: Drop the rows of users with no train or context row.
            items: Drop the rows of items with no train row.

        >>> log = {"user": [1, 1, 2, 2], "item": [7, 8, 8, 9], "ts": [1, 2, 3, 4]}
        >>> sqlsplit.leave_last_out(log).drop_cold().dropped["drop_reason"].to_pylist()
        ['cold_item']
        """
        return self._filtered("drop_cold", users=users, items=items)

    @checked
    def drop_seen(self) -> Split:
        """Drop scored rows whose item the user has in train, or in their history.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.drop_seen().test.num_rows
        1
        """
        return self._filtered("drop_seen")

    @checked
    def refit(self) -> Split:
        """The same test targets, with all that validation held back returned to train.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.refit().validation.num_rows
        0
        """
        return Split(self._state.refit().warn_if_empty())

    @checked
    def history(self, part: Scored = "test") -> pa.Table:
        """Each scored user's rows before their first scored row: by user, then in time order.

        Args:
            part: The scored part.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.history()["item"].to_pylist()
        [7]
        """
        positions = targets.history(self._state, part)
        return masks.take(self._whole.rows, positions)

    @checked
    def sequences(
        self,
        part: Literal["train", "validation", "test"] = "test",
        max_length: Positive | None = None,
    ) -> pa.Table:
        """The part's rows, each with its `target_id` and the user's earlier items as `history`.

        Args:
            part: Which part.
            max_length: Keep only this many of the latest items.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.sequences()["history"].to_pylist()
        [[7]]
        """
        lists = targets.sequences(self._state, part, max_length)
        return targets.with_lists(self._state, getattr(self, part), lists)

    @checked
    def negatives(
        self,
        n: Positive,
        *,
        part: Scored = "test",
        by: Literal["uniform", "popularity"] = "uniform",
        seed: Seed = 0,
    ) -> pa.Table:
        """The part's rows, each with its `target_id` and a list of `negatives`.

        Metrics over sampled negatives can reorder models.

        Args:
            n: How many distinct train items, none of which the user ever touched.
            part: The scored part.
            by: Whether every item is as likely, or in proportion to its train rows.
            seed: The seed of the draw.

        >>> log = {"user": [1, 1, 2, 2], "item": [7, 8, 9, 8], "ts": [1, 2, 3, 4]}
        >>> sqlsplit.leave_last_out(log).negatives(1)["negatives"].to_pylist()
        [[9], [7]]
        """
        lists = targets.negatives(self._state, part, n, by, seed)
        return targets.with_lists(self._state, getattr(self, part), lists)

    @checked
    def encode(self, start: Natural = 0) -> Split:
        """The same split with contiguous integer ids: train's first, each group sorted.

        Args:
            start: The first index.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.encode(1).test["item"].to_pylist()
        [2]
        """
        return Split(encoding.encode(self._state, start))

    @cached_property
    def user_map(self) -> pa.Table:
        """Of an encoded split: each user's original `id` and `index`."""
        return encoding.id_map(self._state, "user")

    @cached_property
    def item_map(self) -> pa.Table:
        """Of an encoded split: each item's original `id` and `index`."""
        return encoding.id_map(self._state, "item")

    @checked
    def matrix(self, part: Part = "train", value: Column | None = None) -> Any:
        """Of an encoded split: a users by items SciPy CSR array, with repeats summed.

        Args:
            part: Which part.
            value: The column to sum; rows are counted if it is unset.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.encode().matrix().shape
        (1, 2)
        """
        return encoding.matrix(self._state, part, value)

    @checked
    def evaluate(
        self,
        recommendations: Source,
        k: Positive = 10,
        *,
        part: Scored = "test",
        exclude_seen: bool = False,
    ) -> dict[str, float]:
        """Ranking metrics at `k`.

        Args:
            recommendations: A source with users, items and `score` or `rank`.
            k: How many items of each list count.
            part: The scored part.
            exclude_seen: Take the user's train and history items out of their list first.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.evaluate({"user": [1, 1], "item": [7, 8], "rank": [1, 2]})["mrr"]
        0.5
        """
        return metrics.evaluate(self._state, recommendations, k, part, exclude_seen)

    @checked
    def fingerprint(self) -> str:
        """A short digest of each part's users, items and times, whatever their order or format.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> len(split.fingerprint())
        16
        """
        return digest(self._state)

    @checked
    def write(
        self,
        folder: Folder,
        format: Literal[
            "parquet", "csv", "tsv", "recbole", "elliot", "lightgcn", "ncf", "sasrec"
        ] = "parquet",
        *,
        overwrite: bool = False,
        fingerprint: bool = False,
        name: Text | None = None,
        rating: Column | None = None,
        implicit: bool = False,
        sequential: bool = False,
        max_length: Positive | None = None,
        negatives: Positive | None = None,
        negative_seed: Seed | None = None,
    ) -> None:
        """Write the split and its manifest, all or nothing.

        Args:
            folder: Where to.
            format: The kind of files.
            overwrite: Replace the split that the folder holds.
            fingerprint: Put the fingerprint in the manifest, at the cost of several splits.
            name: For recbole, ncf and sasrec: the data set's name in file names; data if unset.
            rating: For recbole, elliot and ncf: the rating column; if unset the one named rating,
                overall or stars, and with none every rating is 1.
            implicit: For recbole, elliot and ncf: write 1 for every rating.
            sequential: For recbole: one row for each target, with its history.
            max_length: For sequential recbole: the longest history; 50 if unset.
            negatives: For ncf: how many negatives each test row gets; 99 if unset.
            negative_seed: For ncf: the seed of the negatives; 0 if unset.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.write("splits/example", "csv", overwrite=True)
        """
        fill = formats.writer_for(
            self._state,
            format,
            name=name,
            rating=rating,
            implicit=implicit,
            sequential=sequential,
            max_length=max_length,
            negatives=negatives,
            negative_seed=negative_seed,
        )
        writing.write(self._state, _path(folder), format, overwrite, fingerprint, fill)

    @checked
    def plot(self, users: Positive = 30) -> Any:
        """A matplotlib figure: the timelines of some users, and each part's rows over time.

        Args:
            users: How many users to draw.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.plot().savefig("timeline.png")
        """
        from sqlsplit.plot.figure import plot

        return plot(self._state, users)

    @checked
    def report(self, path: Folder) -> None:
        """Write one self-contained HTML page with the summary, the audit and the pictures.

        Args:
            path: The file to write.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.report("report.html")
        """
        from sqlsplit.plot.report import write_report

        write_report(self._state, self._summary, _path(path))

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
        state = self._state
        return examine(state.log, state.labelled(), limits, state.protocol.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Split, (self._state,)

    def __deepcopy__(self, memo: object) -> Split:
        return Split(self._state)

    def __repr__(self) -> str:
        return summary.as_text(self._summary)

    def _repr_html_(self) -> str:
        return summary.as_html(self._summary)

    @cached_property
    def _summary(self) -> Summary:
        return summary.summarise(self._state)

    @cached_property
    def _whole(self) -> tables.Batch:
        [batch] = tables.batches(self._state, whole=True)
        return batch

    def _filtered(self, name: str, **arguments: object) -> Split:
        return Split(self._state.filtered(name, arguments).warn_if_empty())

    def _part(self, part: Part) -> pa.Table:
        state = self._state
        if not isinstance(state.log.rows.engine, DuckDB):
            return state.log.rows.frame("parts.rows", labels=state.labels, part=part, ordered=False)
        if not state.sizes[part]:
            return tables.schema_of(state, part).empty_table()
        return self._whole.part(part)


@checked
def load(folder: Folder, *, connection: Connection | None = None) -> Split:
    """Open a split that was written as Parquet, CSV or TSV, after checking its files.

    Args:
        folder: The folder that `Split.write` filled.
        connection: Your DuckDB connection, for its memory limit and threads.

    >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
    >>> split.write("splits/example", overwrite=True)
    >>> sqlsplit.load("splits/example").test.num_rows
    1
    """
    return Split(loading.open_split(_path(folder), connection))


def _path(path: Folder) -> Path:
    return Path(path).expanduser().absolute()
