"""What docs/sql.md says of the macro file holds."""

import re

import pyarrow as pa
import pytest
from pages import ROOT, blocks
from shell import literal

import sqlsplit

PAGE = ROOT / "docs" / "sql.md"
MACROS = (ROOT / "sql" / "sqlsplit.sql").read_text("utf-8")


def test_the_page_has_every_macro_and_argument():
    page = PAGE.read_text("utf-8")
    for name, parameters in re.findall(r"MACRO (?!sqlsplit_)(\w+)\((.*?)\) AS TABLE", MACROS, re.S):
        words = [name, *re.findall(r'(\w+)"? :=', parameters)]
        assert [word for word in words if not re.search(rf"`[^`\n]*\b{word}\b", page)] == []


@pytest.mark.slow
def test_a_saved_view_works_in_a_later_session(duckdb_cli, tmp_path):
    database = literal(str(tmp_path / "shop.duckdb"))
    first = duckdb_cli(
        f""".open {database}\n{MACROS.replace("REPLACE TEMP MACRO", "REPLACE MACRO")}
        CREATE TABLE log AS FROM 'docs/examples/ratings.csv';
        CREATE VIEW core AS FROM dedup('log', keep_dropped := true);
        CREATE VIEW labelled AS FROM time_cut('core', 0.1, gap := '1d', ties := ['item_id']);
        FROM fingerprint('labelled');"""
    )
    later = duckdb_cli(
        f""".open {database}\nFROM fingerprint('labelled');
        INSERT INTO log FROM log LIMIT 1;
        SELECT count(*) = (SELECT count(*) FROM log) AS current FROM labelled;"""
    )
    assert (first.stderr, later.stderr) == ("", "")
    assert later.stdout == f"{first.stdout}current\ntrue\n"


def test_the_whole_job_of_the_page_gives_pythons_metrics(duckdb_cli):
    [script] = [code for _, code, _ in blocks(PAGE) if "FROM evaluate(" in code]
    finished = duckdb_cli(script)
    assert finished.stderr == ""
    names, figures = (line.split(",") for line in finished.stdout.splitlines()[-2:])
    split = sqlsplit.time_cut(ROOT / "docs/examples/ratings.csv", 0.2).train_k_core(3).drop_cold()
    counts = split.train.group_by("item_id").aggregate([([], "count_all")]).to_pylist()
    users = set(split.test["user_id"].to_pylist())
    popular = [
        {"user_id": user, "item_id": row["item_id"], "score": row["count_all"]}
        for user in users
        for row in counts
    ]
    expected = split.evaluate(pa.Table.from_pylist(popular), 10)
    expected |= {"queries": len(users), "listed": len(users)}
    assert dict(zip(names, map(float, figures), strict=True)) == pytest.approx(expected)


@pytest.mark.slow
def test_the_guard_of_the_page_fails_on_a_leak_and_on_an_empty_test(shell):
    [guard] = [code for _, code, _ in blocks(PAGE) if "error(" in code]
    logs = [
        "(1, 1, 1, 'train'), (1, 2, 2, 'test')) AS log (user, item, ts, split)",
        "(1, 1, 3, 'train'), (1, 2, 2, 'test')) AS log (user, item, ts, split)",
        "(1, 1, 'train'), (1, 2, 'test')) AS log (user, item, split)",
        "(1, 1, 1, 'train'), (1, 2, 2, 'validation')) AS log (user, item, ts, split)",
    ]
    made = (
        "CREATE OR REPLACE TABLE labelled AS WITH log AS (FROM (VALUES {}) FROM from_column('log');"
    )
    fine, *failed = shell.run([(made.format(log), guard.strip().rstrip(";")) for log in logs])
    assert fine.num_rows == 1
    assert [re.search("Error: (.*)", error)[1] for error in failed] == [
        *["train may leak"] * 2,
        "test is empty",
    ]
