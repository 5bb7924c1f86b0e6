"""Opens a written split: its parts merge back into the log that they were cut from."""

from __future__ import annotations

import glob
from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sqlsplit.core import speed
from sqlsplit.core.engine.connections import Connection
from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import SplitError
from sqlsplit.core.log.events import Ties
from sqlsplit.core.log.state import Change, LogState
from sqlsplit.core.rows import masks
from sqlsplit.core.rows.options import Keys
from sqlsplit.core.rows.rows import Rows
from sqlsplit.core.rows.types import for_engine
from sqlsplit.core.split.state import PARTS, Part, Protocol, SplitState
from sqlsplit.core.split.tables import REASON, mask_of
from sqlsplit.features.encoding import with_maps
from sqlsplit.features.store import formulas, manifest, migration, tables
from sqlsplit.features.store.columns import CATEGORIES, ids_as, read_categories, schema_from_text
from sqlsplit.features.store.writing import OUTCOMES
from sqlsplit.readers.locations import Location, Remote, copy, reaching
from sqlsplit.readers.parquet import from_stream
from sqlsplit.readers.types import Categories, converted, plain_schema

_BATCH = 1 << 17


class Opened(NamedTuple):
    split: SplitState
    # What the manifest holds of a task, if it was one that was written.
    task: Mapping[str, Any] | None
    # The folder, or a local copy of it.
    folder: Path


def open_folder(folder: Location, connection: Connection | None) -> Opened:
    engine, stated = DuckDB(connection), manifest.read(folder)
    here = folder if isinstance(folder, Path) else folder.mirrored(engine.scratch_folder(engine))
    if isinstance(folder, Remote):
        with reaching(folder):
            present = manifest.files_in(folder) & {*stated["files"], manifest.NAME}
            copy((folder / name, here / name) for name in present)
        stated = manifest.read(here)
    if problems := manifest.mismatches(folder, here):
        raise SplitError(problems)
    with manifest.trusting(folder):
        if stated["format"] not in tables.DELIMITERS:
            raise SplitError(
                f"{folder} is an export for {stated['format']}, which does not keep every row and "
                "column. load opens parquet, csv and tsv; verify checks any format."
            )
        split = _Stored(here, folder, migration.manifest(stated), engine).split()
        return Opened(split, dict(stated["task"]) if "task" in stated else None, here)


class _Stored:
    def __init__(
        self, folder: Path, origin: Location, stated: manifest.Manifest, engine: DuckDB
    ) -> None:
        """`folder` is `origin`, or a copy of it."""
        self.folder, self.origin, self.stated, self.engine = folder, origin, stated, engine
        self.keys = Keys(**stated["columns"])
        self.schema = schema_from_text(stated["arrow_schema"])
        self.start = stated.get("encoding", {}).get("start")
        self.outcomes = self._outcomes()
        encoded = {self.keys.user: "user_map.parquet", self.keys.item: "item_map.parquet"}
        self.maps: dict[str, Step] = {}
        self.ids: dict[str, pa.Array] = {}
        for column, name in ({} if self.start is None else encoded).items():
            # Through Arrow, as the rows go: DuckDB would read a wide decimal as a float.
            [file] = self._files(name)
            ids = pq.ParquetFile(folder / file).read()
            step = engine.register(
                name.partition(".")[0], ids.cast(for_engine(ids.schema)), speed.hinted
            )
            self.maps[column] = self._scripted(step, name)
            self.ids[column] = ids_as(ids["id"], self.schema.field(column).type)
        if stated.get("encoding", {}).get("ids") == "cleaned":
            # An id that cleaning removed was stored as NULL.
            fields = [c.with_nullable(c.nullable or c.name in self.ids) for c in self.schema]
            self.schema = pa.schema(fields, self.schema.metadata)
        self.plain = plain_schema(self.schema)

    def split(self) -> SplitState:
        stated, ties = self.stated, self.stated["ties"]
        rule, columns = (ties, ()) if isinstance(ties, str) else ("columns", tuple(ties))
        order = Ties(rule, stated["tie_seed"], columns)
        log = LogState(
            self._rows(),
            self.keys,
            order,
            stated["time_unit"],
            self._changes("cleaning"),
            source=stated["source"],
        )
        cuts = {name: Decimal(ticks) for name, ticks in stated["cuts"].items()}
        protocol = Protocol(stated["protocol"], stated["arguments"], cuts)
        split = SplitState(log, protocol, self._stage("protocol"), stated["refit"])
        for change in self._changes("filters"):
            split = split.after(change)
        if split.sizes != stated["counts"]:
            raise ValueError(f"its counts are not those of the files, {split.sizes}")
        if self.start is None:
            return split
        users, items = self.maps[self.keys.user], self.maps[self.keys.item]
        return with_maps(split, users, items, stated["encoding"])

    def _files(self, name: str) -> list[str]:
        """The file of that name or, as Spark writes it, the files in the folder of that name."""
        found = sorted(f for f in self.stated["files"] if f.partition("/")[0] == name)
        if not found:
            raise KeyError(name)
        return found

    def _patterns(self, name: str, folder: Location) -> list[str]:
        return [glob.escape(str(folder / file)) for file in self._files(name)]

    def _outcomes(self) -> Step:
        files = self._patterns(OUTCOMES, self.folder)
        # Read now, since the folder may change or go.
        step = self.engine.table("outcomes", "store.read_parquet", files=files)
        return self._scripted(step, OUTCOMES)

    def _scripted(self, step: Step, name: str) -> Step:
        files = self._patterns(name, self.origin)
        return step.scripted(self.engine.render("store.read_parquet", files=files))

    def _stage(self, stage: str) -> Step:
        return self.engine.view(stage, "store.stage", stored=self.outcomes, stage=stage)

    def _changes(self, stage: str) -> tuple[Change, ...]:
        """The first step of a stage stands for the rows that all of them removed."""
        return tuple(
            Change(s["name"], s["arguments"], None if n else self._stage(stage), s["removed"])
            for n, s in enumerate(self.stated[stage])
        )

    def _rows(self) -> Rows:
        categories, format = self._categories(), self.stated["format"]
        rows = from_stream(self.engine, categories.schema, map(categories.restored, self._merged()))
        speed.group_in_arrays(rows)
        script = self.engine.render(
            "store.merged",
            rows=rows,
            files={part: self._patterns(f"{part}.{format}", self.origin) for part in PARTS},
            delimiter=tables.DELIMITERS[format],
            types=[
                "BIGINT" if name in self.maps else found["column_type"]
                for name, found in zip(
                    rows.names, self.engine.records("store.types", rows=rows), strict=True
                )
            ],
            maps=self.maps,
            escaped=formulas.ESCAPED if self.stated.get("escape_formulas") else None,
            stored=self.outcomes,
        )
        files = tuple(self.folder / name for name in self.stated["files"])
        return replace(rows, view=rows.view.scripted(script), files=files)

    def _categories(self) -> Categories:
        categories = Categories(self.schema)
        if CATEGORIES in self.stated["files"]:
            categories.values |= read_categories(self.folder)
        elif categories.values.keys() - self.ids.keys():
            categories = self._gathered(categories)
        for column in categories.values.keys() & self.ids.keys():
            categories.values[column] = self.ids[column]
        return categories

    def _gathered(self, found: Categories) -> Categories:
        """Format 1 has only those that its parts show, and their order only for text in Parquet.

        Where the order is lost, the column is not marked as ordered, so nothing compares by it.
        """
        schema, with_order = self.schema, set(self.ids)
        for piece in (piece for part in PARTS for piece in self._stored(part)):
            found.add(piece)
            with_order |= {c.name for c in piece.schema if pa.types.is_dictionary(c.type)}
        for name in found.values.keys() - with_order:
            found.values[name], column = found.values[name].sort(), schema.field(name)
            unordered = pa.dictionary(column.type.index_type, column.type.value_type)
            schema = schema.set(schema.get_field_index(name), column.with_type(unordered))
        categories = Categories(schema)
        categories.values = found.values
        return categories

    def _merged(self) -> Iterator[pa.Table]:
        queues = [_Queue(self._pieces(part), self.plain) for part in PARTS]
        for start in range(0, self.stated["rows"], _BATCH):
            length = min(_BATCH, self.stated["rows"] - start)
            outcomes = masks.Outcomes.of(self.engine, [self.outcomes], start, length)
            places = [pc.indices_nonzero(mask_of(outcomes, part)) for part in PARTS]
            by_part = pa.concat_tables(map(_Queue.pop, queues, map(len, places)))
            order = pc.inverse_permutation(pa.concat_arrays(places).cast(pa.int64()))
            yield masks.take(by_part, order)

    def _pieces(self, part: Part) -> Iterator[pa.Table]:
        return (converted(piece, self.plain) for piece in self._stored(part))

    def _stored(self, part: Part) -> Iterator[pa.Table]:
        """The log's columns in the types of the file, with ids in place of their indexes."""
        format, written = self.stated["format"], self.schema
        for column in self.ids:
            written = written.set(written.get_field_index(column), pa.field(column, pa.int64()))
        written = written.append(REASON) if part == "dropped" else written
        escaped = self.stated.get("escape_formulas", False)
        for file in self._files(f"{part}.{format}"):
            for piece in tables.pieces(self.folder / file, format, written, escaped):
                columns = [
                    self.ids[name].take(pc.subtract(column, self.start))
                    if name in self.ids
                    else column
                    for name, column in zip(self.schema.names, piece.columns, strict=False)
                ]
                yield pa.table(columns, names=self.schema.names)


class _Queue:
    """The rows of one part, handed out in any amounts."""

    def __init__(self, pieces: Iterator[pa.Table], schema: pa.Schema) -> None:
        self._pieces, self._held = pieces, schema.empty_table()

    def pop(self, count: int) -> pa.Table:
        while self._held.num_rows < count:
            if (piece := next(self._pieces, None)) is None:
                raise ValueError("a part has fewer rows than it states")
            self._held = pa.concat_tables([self._held, piece])
        rows, self._held = self._held.slice(0, count), self._held.slice(count)
        return rows
