"""A source, numbered: the engine sees it as a view, and the user gets it back as Arrow."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sqlsplit.core.engine.base import Engine
from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.engine.steps import Name, Step
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.columns import engine_names

BATCH_BYTES = 64 << 20
BATCH_ROWS = 1 << 20


class Original:
    """The source's own rows. Types survive best if the payload never passes through the engine."""

    in_memory = False

    def batches(self, whole: bool) -> Iterable[pa.Table]:
        """In order, in pieces of bounded size or, if asked, in one piece."""
        raise NotImplementedError

    def narrowed(self, rows: Rows, columns: tuple[str, ...], ids: Sequence[Name]) -> Step:
        """A view with at least these columns and the position."""
        return rows.view

    def extremes(self, column: str) -> tuple[int | None, int | None] | None:
        """The least and the greatest of an integer column, if they can be had without a query."""
        return None

    def check_unchanged(self) -> None:
        """Raise if the source is no longer what was read."""


@dataclass(frozen=True)
class Rows:
    engine: Engine
    # Every column under its name in `names`, and `position`, which counts from 0 in input order.
    view: Step
    names: Mapping[str, Name]
    position: Name
    # The columns as the user gets them back.
    schema: pa.Schema
    size: int
    files: tuple[Path, ...] = ()
    # Without an original, and for `computed` columns, the view is the only copy.
    original: Original | None = None
    computed: frozenset[str] = frozenset()
    # Columns that are known to lack no value, without a scan.
    complete: frozenset[str] = frozenset()
    # What told each of `files` from a changed one when it was read.
    stamps: Mapping[Path, object] = field(default_factory=dict)
    # The source is a list of items for each user, so it has an order and no time.
    from_lists: bool = False
    _narrowed: dict[object, Step] = field(default_factory=dict, init=False)

    @property
    def origin(self) -> str:
        """What messages call the source."""
        return str(self.files[0]) if len(self.files) == 1 else "the source"

    @property
    def in_memory(self) -> bool:
        return bool(self.original and self.original.in_memory)

    def check_unchanged(self) -> None:
        if self.original:
            self.original.check_unchanged()

    def duckdb(self, feature: str) -> DuckDB:
        self.check_unchanged()
        if not isinstance(self.engine, DuckDB):
            raise SplitError(
                f"{feature} needs DuckDB, and this log is on Spark. Write the split to Parquet "
                "and open it with sqlsplit.load, or split the files without Spark."
            )
        return self.engine

    def scripted(self, template: str, /, **values: object) -> Rows:
        """These rows, for which a script has this template. It gets `names` and `position`."""
        script = self.engine.render(template, names=self.names, position=self.position, **values)
        return replace(self, view=self.view.scripted(script))

    def view_of(self, columns: Iterable[str], ids: Sequence[Name] = ()) -> Step:
        """A view with at least these columns. The engine plans for each that a view has.

        Small integers of the `ids` may come in another type.
        """
        wanted = tuple(dict.fromkeys(columns))
        if self.original is None or self.computed.intersection(wanted):
            return self.view
        if (key := (wanted, *ids)) not in self._narrowed:
            self._narrowed[key] = self.original.narrowed(self, wanted, ids)
        return self._narrowed[key]

    def categories(self, column: str) -> list[Any]:
        """The values of an ordered category from first to last, and none for another column."""
        kind = self.schema.field(column).type
        if not (pa.types.is_dictionary(kind) and kind.ordered):
            return []
        pieces = (piece for _, batch in self.batches() for piece in batch[column].chunks)
        orders = [piece.dictionary.drop_null().to_pylist() for piece in pieces]
        whole: list[Any] = max(orders, key=len, default=[])
        for order in orders:
            later = iter(whole)
            if not all(value in later for value in order):
                raise SplitError(
                    f"The column {column!r} is an ordered category, but its pieces have different "
                    f"orders: {whole[:10]} and {order[:10]}. Give them one, or use other ties."
                )
        return whole

    def frame(self, template: str, /, **values: object) -> Any:
        """A template over these `rows` as a Spark DataFrame."""
        frame = self.engine.fetch(template, rows=self, **values)
        return frame.toDF(*self.schema.names, *frame.columns[len(self.names) :])

    def with_columns(
        self, fields: Iterable[pa.Field], purpose: str, template: str, /, **values: object
    ) -> Rows:
        """Replace or append columns. The template gets `rows` and its new `names`, `position`."""
        schema, changed = self.schema.remove_metadata(), set()
        for column in fields:
            index = schema.get_field_index(column.name)
            schema = schema.set(index, column) if index >= 0 else schema.append(column)
            changed.add(column.name)
        names, position = engine_names(schema.names)
        values |= {"rows": self, "names": names, "position": position}
        return replace(
            self,
            view=self.engine.view(purpose, template, **values),
            names=names,
            position=position,
            schema=schema,
            computed=self.computed | changed,
            complete=self.complete - changed,
        )

    def without(self, columns: Collection[str]) -> Rows:
        names = {column: name for column, name in self.names.items() if column not in columns}
        return replace(
            self,
            view=self.engine.view("input", "source/rows.only", rows=self, names=names),
            names=names,
            schema=pa.schema(map(self.schema.field, names), self.schema.metadata),
            computed=self.computed.difference(columns),
        )

    def batches(self, whole: bool = False) -> Iterator[tuple[int, pa.Table]]:
        """The rows in input order, in at least one piece, each with its first position."""
        self.check_unchanged()
        start = 0
        for batch in self._pieces(whole) if self.size else [self.schema.empty_table()]:
            yield start, batch
            start += batch.num_rows
        self.check_unchanged()

    def _pieces(self, whole: bool) -> Iterator[pa.Table]:
        start, length = 0, self.size if whole else BATCH_ROWS // 64
        if self.original is None:
            while start < self.size:
                batch = self._fetch(self.schema.names, start, length)
                yield batch
                start += batch.num_rows
                length = rows_per_batch(bytes_in(batch), batch.num_rows)
            return
        for batch in self.original.batches(whole):
            if self.computed:
                fetched = self._fetch(sorted(self.computed), start, batch.num_rows)
                columns = [(fetched if n in self.computed else batch)[n] for n in self.schema.names]
                batch = pa.table(columns, schema=self.schema)
            yield batch.select(self.schema.names)
            start += batch.num_rows

    def _fetch(self, columns: list[str], start: int, length: int) -> pa.Table:
        fetched = self.duckdb("Reading rows as Arrow").arrow(
            "source/rows.batch",
            rows=self,
            columns=[self.names[column] for column in columns],
            start=start,
            stop=start + length,
        )
        fetched = in_input_order(fetched, start) if self.computed else fetched
        return fetched.rename_columns(columns).cast(pa.schema(map(self.schema.field, columns)))


def in_input_order(table: pa.Table, start: int) -> pa.Table:
    """All rows from position `start` on, put in order by their last column, which then goes."""
    positions = pc.subtract(table.columns[-1], start).combine_chunks()
    return table.remove_column(table.num_columns - 1).take(pc.inverse_permutation(positions))


def bytes_in(table: pa.Table) -> int:
    """Before pyarrow 24, `nbytes` refuses the view types."""
    return sum(map(pa.ipc.get_record_batch_size, table.to_batches()))


def rows_per_batch(size_in_bytes: int, rows: int) -> int:
    return max(1, min(BATCH_ROWS, BATCH_BYTES * rows // max(size_in_bytes, 1)))
