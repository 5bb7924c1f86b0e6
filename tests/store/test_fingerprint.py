import hashlib

import pyarrow as pa
import reference
from comparing import log_of

import sqlsplit

ROWS = [(1, 10, 5), (1, 11, 6), (2, 10, 7), (2, 12, 8), (3, 10, 9)]


def fingerprint(table, **options):
    return sqlsplit.leave_last_out(table, **options).fingerprint()


def test_it_is_the_documented_digest():
    parts = {"train": [ROWS[0], ROWS[2]], "test": [ROWS[1], ROWS[3]], "dropped": [ROWS[4]]}
    lines = []
    for part in reference.PARTS:
        rows = parts.get(part, [])
        total = sum(reference.draw("fingerprint", 0, 1, u, i, t * 10**9) for u, i, t in rows)
        lines.append(f"{part}:{len(rows)}:{total}")
    expected = hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]
    assert fingerprint(log_of(ROWS)) == expected


def test_order_types_and_other_columns_do_not_matter(tmp_path):
    table = log_of(ROWS)
    (tmp_path / "log.csv").write_text(
        "user,item,time\n" + "".join(f"{u},{i},{t}\n" for u, i, t in ROWS)
    )
    retyped = pa.schema(
        {"user_id": pa.string(), "item_id": pa.float64(), "timestamp": pa.timestamp("s")}
    )
    alike = [log_of(ROWS[::-1]), tmp_path / "log.csv", table.cast(retyped)]
    alike.append(table.append_column("rating", pa.array(range(5))))
    assert {fingerprint(source) for source in alike} == {fingerprint(table)}


def test_any_change_of_a_row_or_its_part_does():
    changed = [ROWS, ROWS[:4], [*ROWS, ROWS[0]], [(1, 10, 4), *ROWS[1:]], [(1, 13, 5), *ROWS[1:]]]
    found = [fingerprint(log_of(rows)) for rows in changed]
    found.append(fingerprint(log_of(ROWS), short_users="train"))
    found += [fingerprint(log_of([(u, i, 1), (u, i, 2)])) for u, i in [("a:b", "c"), ("a", "b:c")]]
    assert len(set(found)) == len(found)
