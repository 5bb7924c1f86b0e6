import pyarrow as pa
import pytest
from pages import ROOT, blocks
from shell import literal

import sqlsplit
from sqlsplit.macros.dbt import package_files
from sqlsplit.macros.file import macro_file
from sqlsplit.macros.listing import MACROS, cleaning_reasons

STALE = "stale: run `python -m sqlsplit.macros`"
PAGE = ROOT / "docs" / "sql.md"


def test_the_committed_macro_file_is_what_the_templates_render():
    fresh = (ROOT / "sql/sqlsplit.sql").read_text(encoding="utf-8") == macro_file()
    assert fresh, STALE


def test_the_committed_dbt_package_is_what_the_templates_render():
    for path, text in package_files().items():
        fresh = (ROOT / "sql/dbt" / path).read_text(encoding="utf-8") == text
        assert fresh, STALE


def test_the_reasons_of_cleaning_are_found():
    reasons = "duplicate filtered k_core missing_item missing_time missing_user repeat"
    assert cleaning_reasons() == reasons.split()


def test_the_page_has_every_macro_and_argument():
    rows = {
        line.split("`")[1]: line
        for line in PAGE.read_text("utf-8").splitlines()
        if line.startswith("| `")
    }
    wanted = [(macro.rule.name, each.name) for macro in MACROS for each in macro.arguments]
    assert [
        (macro, name) for macro, name in wanted if name not in rows[macro] and name not in rows
    ] == []


@pytest.mark.slow
def test_a_saved_view_works_in_a_later_session(duckdb_cli, tmp_path):
    database = literal(str(tmp_path / "shop.duckdb"))
    first = duckdb_cli(
        f""".open {database}\n{macro_file(persistent=True)}
        CREATE TABLE log AS FROM 'docs/examples/ratings.csv';
        CREATE VIEW core AS FROM k_core('log', 3, keep_dropped := true);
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
    finished = duckdb_cli(f".read sql/sqlsplit.sql\n{script}")
    assert finished.stderr == ""
    names, figures = (line.split(",") for line in finished.stdout.splitlines()[-2:])
    log = sqlsplit.read(ROOT / "docs/examples/ratings.csv").dedup().k_core(3)
    split = sqlsplit.time_cut(log, 0.2).drop_cold()
    counts = split.train.group_by("item_id").aggregate([([], "count_all")]).to_pylist()
    popular = [
        {"user_id": user, "item_id": row["item_id"], "score": row["count_all"]}
        for user in set(split.test["user_id"].to_pylist())
        for row in counts
    ]
    expected = split.evaluate(pa.Table.from_pylist(popular), 10, exclude_seen=True)
    assert dict(zip(names, map(float, figures), strict=True)) == pytest.approx(expected)


@pytest.mark.sampled(4)
@pytest.mark.parametrize(
    ("rows", "passes"),
    [
        ("(1, 1, 1, 'train'), (1, 2, 2, 'test')", True),
        ("(1, 1, 3, 'train'), (1, 2, 2, 'test')", False),
        ("(1, 1, 1, 'train')", False),
        ("(1, 1, 1, 'train'), (1, 2, 2, 'validation')", False),
    ],
)
def test_the_guard_of_the_page_fails_on_a_leak_and_on_an_empty_test(rows, passes, duckdb_cli):
    [guard] = [code for _, code, _ in blocks(PAGE) if "error(" in code]
    table = f"CREATE TABLE labelled AS FROM (VALUES {rows}) AS log (user, item, ts, split);"
    finished = duckdb_cli(f".read sql/sqlsplit.sql\n{table}\n{guard}")
    assert (finished.returncode == 0) == passes
    assert passes or "Invalid Input Error: t" in finished.stderr
