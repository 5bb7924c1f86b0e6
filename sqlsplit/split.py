"""`Split`: a small front, whose methods hand over to the modules that own the jobs."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa

from sqlsplit.audit.findings import Audit, Limits, examine
from sqlsplit.engine.duck import Connection, DuckDB, Relation
from sqlsplit.evaluation import encoding, metrics, targets
from sqlsplit.export import formats
from sqlsplit.log import masks
from sqlsplit.log.arguments import Column, Natural, Positive, Seed, Text, checked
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

    def relation(self, part: Part) -> Relation:
        """A part as a lazy DuckDB relation, for data larger than memory."""
        checked(Split.relation, locals())
        return tables.relation(self._state, part)

    @property
    def sql(self) -> str:
        """A script that gives the same rows in the DuckDB CLI, as the view `split`."""
        return tables.script(self._state)

    def summary(self) -> Summary:
        """How the split was made; rows, users, items and times per part; dropped rows by reason."""
        return copy.deepcopy(self._summary)

    def drop_cold(self, users: bool = True, items: bool = True) -> Split:
        """Drop scored rows whose user, or else whose item, is not in train.

        Args:
            users: Drop the rows of users with no train or context row.
            items: Drop the rows of items with no train row.
        """
        arguments = checked(Split.drop_cold, locals())
        return Split(self._state.filtered("drop_cold", arguments).warn_if_empty())

    def drop_seen(self) -> Split:
        """Drop scored rows whose item the user has in train, or in their history."""
        self._state.log.need_time("drop_seen")
        return Split(self._state.filtered("drop_seen", {}).warn_if_empty())

    def refit(self) -> Split:
        """The same test targets, with all that validation held back returned to train."""
        return Split(self._state.refit().warn_if_empty())

    def history(self, part: Scored = "test") -> pa.Table:
        """Each scored user's rows before their first scored row: by user, then in time order."""
        checked(Split.history, locals())
        log = self._state.log
        log.need_time("history")
        engine = log.rows.duckdb("history")
        earlier = engine.arrow(
            "parts/history", labelled=self._state.labelled, part=part, ties=log.ties
        )
        return masks.take(self._whole.rows, earlier["pos"])

    def sequences(
        self,
        part: Literal["train", "validation", "test"] = "test",
        max_length: Positive | None = None,
    ) -> pa.Table:
        """The part's rows, each with its `target_id` and the user's earlier items as `history`."""
        lists = targets.sequences(self._state, **checked(Split.sequences, locals()))
        return targets.with_lists(self._state, getattr(self, part), lists)

    def negatives(
        self,
        n: Positive,
        *,
        part: Scored = "test",
        by: Literal["uniform", "popularity"] = "uniform",
        seed: Seed = 0,
    ) -> pa.Table:
        """The part's rows, each with its `target_id` and `negatives`: a list of `n` distinct
        train items that the user never touched. Metrics over them can reorder models."""
        lists = targets.negatives(self._state, **checked(Split.negatives, locals()))
        return targets.with_lists(self._state, getattr(self, part), lists)

    def encode(self, start: Natural = 0) -> Split:
        """The same split with contiguous integer ids from `start`: train's first, each sorted."""
        return Split(encoding.encode(self._state, **checked(Split.encode, locals())))

    @cached_property
    def user_map(self) -> pa.Table:
        """Of an encoded split: each user's original `id` and `index`."""
        return encoding.id_map(self._state, "user")

    @cached_property
    def item_map(self) -> pa.Table:
        """Of an encoded split: each item's original `id` and `index`."""
        return encoding.id_map(self._state, "item")

    def matrix(self, part: Part = "train", value: Column | None = None) -> Any:
        """Of an encoded split: a users by items SciPy CSR array, with repeats summed."""
        return encoding.matrix(self._state, **checked(Split.matrix, locals()))

    def evaluate(
        self,
        recommendations: Source,
        k: Positive = 10,
        *,
        part: Scored = "test",
        exclude_seen: bool = False,
    ) -> dict[str, float]:
        """Ranking metrics at `k`, from a source with users, items and `score` or `rank`."""
        return metrics.evaluate(self._state, recommendations, **checked(Split.evaluate, locals()))

    def fingerprint(self) -> str:
        """A short digest of each part's users, items and times, whatever their order or format."""
        return digest(self._state)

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
        """
        fill = formats.writer_for(self._state, checked(Split.write, locals()))
        writing.write(self._state, _path(folder), format, overwrite, fingerprint, fill)

    def plot(self, users: Positive = 30) -> Any:
        """A matplotlib figure: the timelines of some users, and each part's rows over time."""
        from sqlsplit.plot.figure import plot

        return plot(self._state, **checked(Split.plot, locals()))

    def report(self, path: Folder) -> None:
        """Write one self-contained HTML page with the summary, the audit and the pictures."""
        from sqlsplit.plot.report import write_report

        write_report(self._state, self._summary, _path(path))

    def audit(self, *, limits: Limits | None = None) -> Audit:
        """Count what train gives away about the scored rows.

        `limits` is laid over the default, {"user_leaks": 0, "shared_rows": 0}; None lifts one.
        """
        state = self._state
        return examine(state.log, state.labelled, limits, state.protocol.name)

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

    def _part(self, part: Part) -> pa.Table:
        state = self._state
        if not isinstance(state.log.rows.engine, DuckDB):
            return state.log.rows.frame("parts/part", labels=state.labels, part=part, ordered=False)
        if not state.sizes[part]:
            return tables.schema_of(state, part).empty_table()
        return self._whole.part(part)


def load(folder: Folder, *, connection: Connection | None = None) -> Split:
    """Open a split that was written as Parquet, CSV or TSV, after checking its files."""
    return Split(loading.open_split(_path(folder), connection))


def _path(path: Folder) -> Path:
    return Path(path).expanduser().absolute()
