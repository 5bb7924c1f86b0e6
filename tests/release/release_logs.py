"""The small seeded logs that the grids' calls name. Changing one means recording again."""

import json
import random
import shutil
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

ROOT = Path(__file__).parents[2]
START, HOUR = 1_704_067_200, 3600  # 2024-01-01
_TEXTS = {
    "lists.txt": "1 5 6 7\n2 6 5\n3\n4 7 7 8 5\n",
    "noted.csv": "A shop\nof 2024\nuser,item,time\n# sales\n1,'a,b',1\n1,'c\\'d',2\n2,'#e',3\n",
    "stranger.toml": """version = 1
steps = [{ where = { sql = "rating > (SELECT 2)" } }, { leave_last_out = {} }]
""",
}


def _rows(seed):
    """Forty days of shuffled rows, with ties, repeats, short users, late users and rare items."""
    draw, rows = random.Random(seed), []
    for user in range(1, 25):
        hour, basket = draw.randrange(24 * (33 if user % 3 == 0 else 12)), user * 100
        for _ in range(user if user < 3 else draw.randrange(4, 15)):
            pause = draw.choice([0, 0, 1, 2, 24, 48, 96, 168])
            hour, basket = min(hour + pause, 960), basket + (pause > 2)
            rows.append(
                {
                    "user_id": user * 7,
                    "item_id": 1 + int(45 * draw.random() ** 2),
                    "rating": draw.randrange(1, 6),
                    "timestamp": START + hour * HOUR,
                    "basket": basket,
                }
            )
    draw.shuffle(rows)
    return rows


def _table(rows, **changes):
    return pa.Table.from_pylist(
        [row | {name: change(row[name]) for name, change in changes.items()} for row in rows]
    )


def _moment(seconds):
    return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None)


def tables():
    ints, holes, draw = _table(_rows(1)), _rows(5), random.Random(0)
    for key in ("user_id", "item_id", "timestamp") * 4:
        draw.choice(holes)[key] = None
    scores = [
        {"user_id": user * 7, "item_id": item, "score": draw.randrange(20) / 4}
        for user in range(1, 25)
        for item in sorted(set(ints["item_id"].to_pylist()))
    ]
    return {
        "ints": ints,
        "texts": _table(_rows(2), user_id="u{}".format, item_id="é'{:03}".format),
        "floats": _table(_rows(3), timestamp=lambda time: time + draw.randrange(3) / 4),
        "stamps": _table(_rows(4), timestamp=_moment),
        "zoned": _table(_rows(4), timestamp=lambda time: datetime.fromtimestamp(time, UTC)),
        "days": _table(_rows(4), timestamp=lambda time: _moment(time).date()),
        "ticks": _table(_rows(6), timestamp=lambda time: time - START),
        "holes": _table(holes),
        "timeless": ints.drop_columns("timestamp"),
        "renamed": ints.rename_columns(["who", "what", "mark", "at", "basket"]),
        "scores": pa.Table.from_pylist(scores),
        "ranks": _table(scores, score=lambda _: draw.randrange(1, 999)).rename_columns(
            ["user_id", "item_id", "rank"]
        ),
        "text_scores": _table(scores, user_id="u{}".format, item_id="é'{:03}".format),
        "ragged": _ragged(),
        "shop": _shop(),
        "long": _long(),
        "dense": _table(_rows(7) + _rows(8) + _rows(9)),
    }


def _ragged():
    """Lists of 0 to 9 items, with repeats, tied scores, and users and items that no log has."""
    draw = random.Random(7)
    return _table(
        {"user_id": user * 7, "item_id": item, "score": draw.randrange(8) / 2}
        for user in range(1, 27)
        for item in draw.choices([*range(1, 13), 1, 1, 2, 30, 45, 99], k=user % 10)
    )


def _shop():
    kinds = ["view", "=cart", "buy"]
    return _table(
        row | {"bought": row["rating"] > 3, "kind": kinds[row["rating"] // 2]} for row in _rows(1)
    )


def _long():
    """Histories on both sides of each bound of `by="history_length"`."""
    return _table(
        {"user_id": user * 7, "item_id": 1 + (user + row) % 9, "timestamp": START + row}
        for user, length in enumerate([1, 4, 5, 19, 20, 99, 100, 101], 1)
        for row in range(length + 1)
    )


def write_files(logs):
    """Put each log in the current folder as Parquet, and some in text formats."""
    for name, table in logs.items():
        pq.write_table(table, f"{name}.parquet")
    shutil.copy(ROOT / "docs/examples/ratings.csv", "ratings.csv")

    def text(name, rows, delimiter, header=True, encoding="utf-8"):
        lines = [rows[0].keys()] * header + [row.values() for row in rows]
        cells = [["" if value is None else str(value) for value in line] for line in lines]
        Path(name).write_bytes("".join(delimiter.join(c) + "\n" for c in cells).encode(encoding))

    text("bare.dat", logs["ints"].to_pylist(), "::", header=False)
    text("latin.tsv", logs["texts"].to_pylist(), "\t", encoding="latin-1")
    text("holes.csv", logs["holes"].to_pylist(), ",")
    text("stamps.csv", logs["stamps"].to_pylist(), ",")
    british = _table(_rows(4), timestamp=lambda time: f"{_moment(time):%d/%m/%Y %H:%M}")
    text("british.csv", british.to_pylist(), ";")
    lines = [json.dumps(row) + "\n" for row in logs["texts"].to_pylist()]
    Path("texts.jsonl").write_text("".join(lines), encoding="utf-8")
    Path("texts.json").write_text(f"[{','.join(lines)}]", encoding="utf-8")

    ints = logs["ints"].to_pylist()
    text("ints.csv", ints, ",")
    text("ragged.csv", logs["ragged"].to_pylist(), ",")
    american = _table(ints, timestamp=lambda time: f"{_moment(time):%m/%d/%Y}")
    text("american.csv", american.drop_columns("basket").to_pylist(), ",")
    keys = logs["ints"].select(["user_id", "item_id", "timestamp"])
    text("spaced.txt", keys.to_pylist(), " \t ", header=False)
    clocks = [
        {"user": row["user_id"], "item": row["item_id"], "day": at.date(), "clock": f"{at.hour}:00"}
        for row in ints
        for at in [_moment(row["timestamp"])]
    ]
    text("clocks.csv", clocks, ",")
    for name, content in _TEXTS.items():
        Path(name).write_bytes(content.encode())
    with pa.ipc.new_file("ints.arrow", logs["ints"].schema) as file:
        file.write(logs["ints"])
    with duckdb.connect("logs.duckdb") as connection:
        for name in ("ints", "timeless"):
            connection.from_arrow(logs[name]).create(name)
