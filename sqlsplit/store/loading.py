"""Opens a written split: its parts merge back into the log that they were cut from."""

from __future__ import annotations

import base64
import glob
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sqlsplit.engine.connections import Connection
from sqlsplit.engine.duck import DuckDB
from sqlsplit.engine.steps import Step
from sqlsplit.errors import SplitError
from sqlsplit.evaluation.encoding import with_maps
from sqlsplit.log import masks
from sqlsplit.log.state import Change, LogState, Ties
from sqlsplit.parts.state import PARTS, Part, Protocol, SplitState
from sqlsplit.parts.tables import REASON, mask_of
from sqlsplit.source.columns import Keys
from sqlsplit.source.parquet import from_stream
from sqlsplit.source.rows import Rows
from sqlsplit.store import manifest, tables
from sqlsplit.store.writing import OUTCOMES

_BATCH = 1 << 17


def open_split(folder: Path, connection: Connection | None) -> SplitState:
    stated = manifest.read(folder)
    manifest.verify(folder)
    try:
        if stated["format"] not in tables.DELIMITERS:
            raise SplitError(
                f"{folder} is an export for {stated['format']}, which does not keep every row and "
                "column. load opens parquet, csv and tsv; verify checks any format."
            )
        return _Stored(folder, stated, DuckDB(connection)).split()
    except SplitError:
        raise
    except (KeyError, TypeError, ValueError, ArithmeticError, pa.ArrowException) as error:
        raise manifest.damaged(folder, error) from None


class _Stored:
    def __init__(self, folder: Path, stated: manifest.Manifest, engine: DuckDB) -> None:
        self.folder, self.stated, self.engine = folder, stated, engine
        self.keys = Keys(**stated["columns"])
        self.schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(stated["arrow_schema"])))
        self.start = stated["encoded_from"]
        self.outcomes = self._table(OUTCOMES)
        encoded = {self.keys.user: "user_map.parquet", self.keys.item: "item_map.parquet"}
        self.map_files = {} if self.start is None else encoded
        self.maps = {column: self._table(name) for column, name in self.map_files.items()}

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
            source=stated.get("source", {}),
        )
        cuts = {name: Decimal(ticks) for name, ticks in stated["cuts"].items()}
        protocol = Protocol(stated["protocol"], stated["arguments"], cuts)
        split = SplitState(
            log, protocol, self._stage("protocol"), self._changes("filters"), stated["refit"]
        )
        if split.sizes != stated["counts"]:
            raise ValueError(f"its counts are not those of the files, {split.sizes}")
        if self.start is None:
            return split
        arguments = stated.get("encoding", {"start": self.start})
        return with_maps(split, self.maps[self.keys.user], self.maps[self.keys.item], arguments)

    def _files(self, name: str) -> list[Path]:
        """The file of that name or, as Spark writes it, the files in the folder of that name."""
        found = sorted(f for f in self.stated["files"] if f.partition("/")[0] == name)
        return [self.folder / file for file in found or [self.stated["files"][name]]]

    def _patterns(self, name: str) -> list[str]:
        return [glob.escape(str(file)) for file in self._files(name)]

    def _table(self, name: str) -> Step:
        purpose = name.partition(".")[0]
        return self.engine.table(purpose, "store.read_parquet", files=self._patterns(name))

    def _stage(self, stage: str) -> Step:
        return self.engine.view(stage, "store.stage", stored=self.outcomes, stage=stage)

    def _changes(self, stage: str) -> tuple[Change, ...]:
        """The first step of a stage stands for the rows that all of them removed."""
        return tuple(
            Change(s["name"], s["arguments"], None if n else self._stage(stage), s["removed"])
            for n, s in enumerate(self.stated[stage])
        )

    def _rows(self) -> Rows:
        rows, format = from_stream(self.engine, self.schema, self._merged()), self.stated["format"]
        self.engine.expect(rows.size)
        script = self.engine.render(
            "store.merged",
            rows=rows,
            files={part: self._patterns(f"{part}.{format}") for part in PARTS},
            delimiter=tables.DELIMITERS[format],
            types=[
                "BIGINT" if name in self.maps else found["column_type"]
                for name, found in zip(
                    rows.names, self.engine.records("store.types", rows=rows), strict=True
                )
            ],
            maps=self.maps,
            stored=self.outcomes,
        )
        return replace(rows, view=rows.view.scripted(script))

    def _merged(self) -> Iterator[pa.Table]:
        queues = [_Queue(self._pieces(part), self.schema) for part in PARTS]
        for start in range(0, self.stated["rows"], _BATCH):
            length = min(_BATCH, self.stated["rows"] - start)
            outcomes = masks.Outcomes.of(self.engine, [self.outcomes], start, length)
            places = [pc.indices_nonzero(mask_of(outcomes, part)) for part in PARTS]
            by_part = pa.concat_tables(map(_Queue.pop, queues, map(len, places)))
            order = pc.inverse_permutation(pa.concat_arrays(places).cast(pa.int64()))
            yield masks.take(by_part, order)

    def _pieces(self, part: Part) -> Iterator[pa.Table]:
        format, written = self.stated["format"], self.schema
        ids = {
            column: pq.ParquetFile(self.folder / name).read()["id"]
            for column, name in self.map_files.items()
        }
        for column in ids:
            written = written.set(written.get_field_index(column), pa.field(column, pa.int64()))
        written = written.append(REASON) if part == "dropped" else written
        for file in self._files(f"{part}.{format}"):
            for piece in tables.pieces(file, format, written, "escape_formulas" in self.stated):
                columns = [
                    ids[name].take(pc.subtract(piece[name], self.start))
                    if name in ids
                    else piece[name]
                    for name in self.schema.names
                ]
                yield pa.table(columns, names=self.schema.names).cast(self.schema)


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
