"""Seeded logs, cached as Parquet: lognormal users, Zipf items, and a fifth of the times tied."""

import hashlib
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

# Part of every file's name. Raise it when a log's rows change, or the cache serves old ones.
GENERATION = 1
PIECE = 10_000_000
TIED_SHARE = 0.2
START, END = 1_500_000_000, 1_700_000_000

SHAPES = {
    "shuffled": "int64 user, item and time, float32 rating; 100 rows a user",
    "sorted": "in order of user and time",
    "text": "user and item ids of 14 characters",
    "wide": "eight more numeric columns and two of text",
    "whale": "one user has a tenth of all rows",
    "sparse": "15 rows a user and 20 an item, so that a 10-core takes many rounds",
    "bulky": "three more columns that do not compress",
    "csv": "the shuffled log as comma-separated text",
}


@dataclass(frozen=True)
class Log:
    rows: int
    shape: str = "shuffled"

    def file(self, cache: Path) -> Path:
        """The log's file, generated unless the cache has it."""
        suffix = "csv" if self.shape == "csv" else "parquet"
        path = cache / "logs" / f"{self.shape}-{self.rows}-v{GENERATION}.{suffix}"
        if path.exists():
            return path
        print(f"Generating {path}", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part")
        pieces = self._pieces()
        first = next(pieces)
        writer = pyarrow.csv.CSVWriter if self.shape == "csv" else pq.ParquetWriter
        with writer(str(unfinished), first.schema) as out:
            out.write_table(first)
            for piece in pieces:
                out.write_table(piece)
        return unfinished.rename(path)

    def _pieces(self):
        rng = np.random.default_rng(self.rows)
        sparse = self.shape == "sparse"
        users = max(self.rows // (15 if sparse else 100), 2)
        items = max(self.rows // (20 if sparse else 200), 5_000)
        activity = rng.lognormal(sigma=1.0 if sparse else 1.2, size=users)
        if self.shape == "whale":
            activity[0] = activity[1:].sum() / 9
        popularity = rng.permutation(np.arange(1, items + 1) ** (-0.8 if sparse else -1.0))
        # Pieces are drawn alike, so shuffling each one shuffles the log. Sorting needs it whole.
        step = self.rows if self.shape == "sorted" else PIECE
        for start in range(0, self.rows, step):
            piece = _piece(rng, min(step, self.rows - start), activity, popularity)
            yield _shaped(rng, piece, self.shape)


def _piece(rng, rows, activity, popularity):
    user = _draw(rng, rows, activity)
    follows = np.concatenate([[False], user[1:] == user[:-1]])
    tied = follows & (rng.random(rows) < TIED_SHARE / follows.mean())
    time = rng.integers(START, END, rows)[np.cumsum(~tied) - 1]
    order = rng.permutation(rows)
    return pa.table(
        {
            "user_id": user[order],
            "item_id": rng.permutation(_draw(rng, rows, popularity)),
            "rating": rng.integers(1, 6, rows).astype(np.float32),
            "timestamp": time[order],
        }
    )


def _draw(rng, rows, weights):
    """`rows` weighted draws, in ascending order."""
    return np.repeat(np.arange(len(weights)), rng.multinomial(rows, weights / weights.sum()))


def _shaped(rng, table, shape):
    rows = table.num_rows
    if shape == "sorted":
        return table.sort_by([("user_id", "ascending"), ("timestamp", "ascending")])
    if shape == "text":
        for position, name in enumerate(["user_id", "item_id"]):
            table = table.set_column(position, name, _as_text(table[name]))
    for number in range({"wide": 8, "bulky": 3}.get(shape, 0)):
        table = table.append_column(f"feature_{number}", pa.array(rng.random(rows)))
    if shape == "wide":
        for name, kinds in [("device", 20), ("page", 100_000)]:
            table = table.append_column(name, _as_text(pa.array(rng.integers(0, kinds, rows))))
    return table


def _as_text(ids):
    names = [
        hashlib.sha256(b"%d" % number).hexdigest()[:14].upper()
        for number in range(pc.max(ids).as_py() + 1)
    ]
    return pa.array(names).take(ids)
