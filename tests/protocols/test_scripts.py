"""Each script of sql/scripts/ gives Python's rows in the real DuckDB CLI."""

import re
from collections import Counter
from datetime import datetime, timedelta
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from comparing import rows_of

import sqlsplit
from sqlsplit.core.engine.templates import SQL_FOLDER
from sqlsplit.front import PROTOCOLS
from sqlsplit.macros.scripts import scripts

pytestmark = pytest.mark.filterwarnings("ignore:.* are dropped as missing")

WEEK = 7 * 86400
# The arguments that a script has and its function needs, and then others to edit in.
CALLS = {
    "leave_last_out": ({}, {"n": 2}),
    "user_ratio": ({}, {"test": 0.07}),
    "last_window": ({"duration": WEEK}, {"duration": "3 days"}),
    "time_cut": ({"test": 0.2}, {"test": 0.35}),
    "rolling": ({"folds": 3, "horizon": WEEK}, {"folds": 2, "fold": 1, "horizon": "5 days"}),
    "holdout_users": ({}, {"test": 0.5, "fold_in": 0.5, "seed": 3}),
    "holdout_items": ({}, {"seed": 3}),
    "random_split": ({}, {"test": 0.4, "seed": 3}),
    "k_fold": ({}, {"k": 3, "fold": 2, "seed": 3}),
}


def log(dated):
    """Ties, copies, holes, short users, cold items, and columns with the names of a step's."""
    random, rows = Random(dated), []
    for _ in range(300):
        day = random.randrange(40)
        time = datetime(2024, 1, 1) + timedelta(day) if dated else 1_700_000_000 + 86400 * day
        keys = [int(random.expovariate(1 / 20)), f"i{int(random.expovariate(1 / 30))}", time]
        rows += [[None if random.random() < 0.01 else k for k in keys]] * random.choice([1, 1, 2])
    columns = [*zip(*rows, strict=True), random.sample(range(len(rows)), len(rows))]
    return pa.table([*columns, columns[3]], ["user_id", "item_id", "timestamp", "pos", "outcome"])


def test_the_scripts_are_up_to_date_and_plain():
    assert CALLS.keys() == PROTOCOLS.keys()
    for path, text in scripts().items():
        assert (SQL_FOLDER / path).read_text(encoding="utf-8") == text
        assert not re.search(r"[-+*] 0\b(?!\.)|true AND|[a-z]_\d|\{|MACRO", text), path
    assert len(scripts()["scripts/leave_last_out.sql"].splitlines()) <= 60


@pytest.mark.parametrize("edited", [False, True])
def test_each_gives_the_rows_of_python(duckdb_cli, tmp_path, edited):
    pq.write_table(table := log(dated=edited), tmp_path / "log.parquet")
    lines, expected = ["CREATE TABLE interactions AS FROM 'log.parquet';"], {}
    for name, (needed, others) in CALLS.items():
        text, arguments = (SQL_FOLDER / f"scripts/{name}.sql").read_text(), needed.copy()
        for key, value in (others | {"drop_cold": True}).items() if edited else ():
            spelled = f"INTERVAL {value}" if isinstance(value, str) else value
            text = re.sub(f"VARIABLE {key} = [^;]+", f"VARIABLE {key} = {spelled}", text)
            arguments[key] = value.replace(" days", "d") if isinstance(value, str) else value
        fold, cold = arguments.pop("fold", 0), arguments.pop("drop_cold", False)
        made = getattr(sqlsplit, name)(table, **arguments)
        split = made[fold] if isinstance(made, list) else made
        split = split.drop_cold() if cold and name != "holdout_items" else split
        lines.append(text)
        for part in ("train", "test", *(["context"] if name == "holdout_users" else [])):
            lines.append(f"COPY {part} TO '{name}_{part}.parquet';")
            expected[f"{name}_{part}.parquet"] = getattr(split, part)
    done = duckdb_cli("\n".join(lines), cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    for file, wanted in expected.items():
        found = pq.read_table(tmp_path / file)
        assert found.column_names == wanted.column_names
        assert wanted.num_rows and Counter(rows_of(found)) == Counter(rows_of(wanted)), file


def test_the_script_of_a_split_is_as_plain():
    cleaned = sqlsplit.read(log(dated=False)).where("pos > 9").dedup()
    for name, (needed, _) in CALLS.items():
        made = getattr(sqlsplit, name)(cleaned, **needed)
        split = made[-1] if isinstance(made, list) else made
        text = split.drop_cold(items=name != "holdout_items").sql
        assert not re.search(r"[-+*] 0\b(?!\.)|true AND|[a-z]_\d", text), name
