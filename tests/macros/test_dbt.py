"""In the real dbt, the project of the page builds, and every step gives Python's rows."""

import re

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from comparing import quietly, rows_of
from dbt_project import Project, call, needs_dbt
from macro_logs import CLEANING, FILTERS, labels, shop
from pages import ROOT, blocks
from protocols.test_options import CALLS, CORES
from rules.test_arguments import CASES, REFUSED, log
from shell import outcomes
from strategies import PROTOCOLS, cases, examples

import sqlsplit

pytestmark = needs_dbt
EXAMPLE = ROOT / "docs" / "examples" / "ratings.csv"


def write_page(project, nightly):
    for _, code, _ in blocks(ROOT / "docs" / "dbt.md"):
        if ("/nightly/" in (path := code.split()[1])) == nightly:
            project.write(path, code)
    project.write("seeds/events.csv", EXAMPLE.read_text("utf-8"))


def test_the_nightly_job_of_the_page_stops_a_worse_model(tmp_path):
    pytest.importorskip("scipy")
    project, options = Project(tmp_path), """--vars {"today":"2024-12-23","day":"90d"}"""
    write_page(project, nightly=True)
    project.write("models/published.sql", "FROM {{ ref('verdict') }}")
    project.dbt(f"build --select +requests {options}")
    popular = project.query(
        """SELECT fold, user_id, item_id, count(*) + item_id / 1e6 AS score FROM requests
        JOIN (SELECT fold, item_id FROM folds WHERE split = 'train') USING (fold)
        GROUP BY fold, user_id, item_id"""
    )
    worse = popular.set_column(3, "score", pc.negate(popular["score"]))
    with quietly():
        folds = sqlsplit.rolling(EXAMPLE, 3, "90d", end="2024-12-23", boundary="test")
        tasks = [split.task(frozen=True) for split in folds]
        runs = [
            task.score(lists.filter(pc.field("fold") == fold), model=name, fold=fold)
            for name, lists in [("incumbent", popular), ("candidate", worse)]
            for fold, task in enumerate(tasks)
        ]
    asked = project.query("SELECT * EXCLUDE (fold) FROM requests ORDER BY fold, query_index")
    assert asked.to_pylist() == [row for task in tasks for row in task.sequences().to_pylist()]

    def night(incumbent, candidate):
        pq.write_table(incumbent, tmp_path / "incumbent.parquet")
        pq.write_table(candidate, tmp_path / "candidate.parquet")
        results = project.dbt(f"build --select scores+ {options}")
        return [results[name]["status"] for name in ("no_worse", "published")]

    assert night(popular, worse) == ["fail", "skipped"]
    [verdict] = project.query("FROM verdict").to_pylist()
    table = sqlsplit.compare(runs, against="incumbent", metrics=["ndcg@10"]).table
    [expected] = table.filter(pc.field("model") == "candidate").to_pylist()
    assert verdict["difference"] == pytest.approx(expected["difference"])
    margins = [each["difference"] - each["difference_low"] for each in (verdict, expected)]
    assert 0.97 < margins[0] / margins[1] < 1
    assert night(worse, popular) == ["pass", "success"]


def test_the_project_of_the_page_builds_and_no_leaks_fails_where_it_should(tmp_path):
    project = Project(tmp_path / "shop", installed=False)
    (tmp_path / "sqlsplit").symlink_to(ROOT)
    write_page(project, nightly=False)
    checked = {
        "shuffled": "{{ sqlsplit.random_split(ref('events')) }}",
        "unscored": "FROM {{ ref('labelled') }} WHERE split <> 'test'",
        "saved": "{{ config(materialized='view') }}{{ sqlsplit.leave_last_out(ref('core')) }}",
    }
    for name, sql in checked.items():
        project.write(f"models/{name}.sql", sql)
    tests = [{"name": name, "data_tests": ["sqlsplit.no_leaks"]} for name in checked]
    project.write("models/more.yml", {"models": tests})
    project.command("deps")
    assert "before its input was built" in project.dbt("compile")["labelled"]["compiled_code"]

    results = project.dbt("build")
    verdicts = {
        re.sub(r"sqlsplit_no_leaks_([a-z]+).*", r"\1", name): each["status"]
        for name, each in results.items()
        if each["status"] != "success"
    }
    assert verdicts == {"labelled": "pass", "saved": "pass", "shuffled": "fail", "unscored": "fail"}
    core = sqlsplit.read(EXAMPLE).dedup().k_core(3)
    assert outcomes(project.query("FROM labelled")) == labels(sqlsplit.time_cut(core, 0.1))
    assert outcomes(project.query("FROM saved")) == labels(sqlsplit.leave_last_out(core))
    assert project.query("FROM duckdb_functions() WHERE NOT internal").num_rows == 0
    compiled = results["labelled"]["compiled_code"]
    assert ";" not in compiled and len(compiled.splitlines()) < 130


def test_every_protocol_gives_pythons_rows(tmp_path):
    project, table, calls, expected = Project(tmp_path), shop(1), [], []
    source = project.table(table)
    for name, arguments in CALLS:
        with quietly():
            made = getattr(sqlsplit, name)(table, **arguments)
        calls.append(call(name, source, **arguments))
        expected.append(labels(made[0] if isinstance(made, list) else made))
    drawn = [case for name in PROTOCOLS for case in examples(cases(name), 0.2)]
    for case in drawn:
        splits = case.expected() or [None]
        fold = {"fold": len(splits) - 1} if case.protocol in ("rolling", "k_fold") else {}
        arguments = case.arguments | case.options | fold
        calls.append(call(case.protocol, project.table(case.table), **arguments))
        last = splits[-1]
        refused = last is None or (last.log.rows and not {"test", "short_user"} & {*last.outcomes})
        expected.append(None if refused else last.outcomes)
    results = project.run(calls)
    for text, wanted, result in zip(calls, expected, results, strict=True):
        assert "sqlsplit: " in str(result) if wanted is None else outcomes(result) == wanted, text
    for case, result in zip(drawn, results[len(CALLS) :], strict=True):
        if not isinstance(result, str):
            assert rows_of(result.drop_columns(["split", "drop_reason"])) == rows_of(case.table)


def test_cleaning_and_filters_give_pythons_rows(tmp_path):
    project = Project(tmp_path)
    table = shop(2).rename_columns(["Customer", "item", "ts", "visit", "bought"])
    with quietly():
        source, whole = project.table(table), sqlsplit.read(table)
    own_sql = [
        ("where", {"sql": "count(*) OVER (PARTITION BY user_id) > 1 AND input_row <> 9 -- why"}),
        ("derive", {"hour": "timestamp // 3600", "late": "hour > min(hour) OVER ()"}),
    ]
    alone = [*own_sql, *CLEANING, ("dedup", {"keep": "last"}), *(("k_core", a) for a in CORES)]
    calls = [call(name, source, **arguments) for name, arguments in alone]
    log, cut = whole, {"test": 0.3, "validation": 0.2, "gap": 900}
    for name, arguments in [*own_sql, *CLEANING]:
        log = getattr(log, name)(**arguments)
        source = call(name, source, **arguments, keep_dropped=True)
    project.write("models/labelled.sql", f"{{{{ {call('time_cut', source, **cut)} }}}}")
    splits = [sqlsplit.time_cut(log, **cut)]
    calls += ["sqlsplit.audit(ref('labelled'))"]
    for steps in FILTERS:
        split, source = splits[0], "ref('labelled')"
        for name, arguments in steps:
            split, source = getattr(split, name)(**arguments), call(name, source, **arguments)
        splits.append(split)
        calls.append(source)
    results = project.run(calls)
    assert [result for result in results if isinstance(result, str)] == []
    for (name, arguments), result in zip(alone, results, strict=False):
        assert result.to_pylist() == getattr(whole, name)(**arguments).table.to_pylist(), name
    audit, *filtered = results[len(alone) :]
    counts = splits[0].audit().counts
    assert audit.to_pylist() == [{"part": part} | counts(part) for part in ("validation", "test")]
    for split, result in zip(splits, [project.query("FROM labelled"), *filtered], strict=True):
        assert outcomes(result) == labels(split)


def test_arguments_get_pythons_answer(tmp_path):
    project = Project(tmp_path)
    clocks = [project.table(log(clock)) for clock in ("dates", "seconds")]
    table = shop(3)
    refused = {
        "holds text": ("dedup", table.set_column(2, "ts", table[2].cast(pa.string())), {}),
        "needs a time": ("leave_last_out", table.drop_columns("timestamp"), {}),
        "could be": ("dedup", table.rename_columns(["uid", "item", "ts", "user", "b"]), {}),
        "adds the column split": ("k_fold", table.append_column("Split", table[1]), {}),
        "holds 'i0'": ("k_fold", table.append_column("drop_reason", table[1]), {}),
        "no split column": ("drop_seen", table, {}),
        "Row 1 has no user": ("dedup", table, {"missing": "error"}),
        "it's": ("leave_last_out", table, {"session": "it's"}),
        "below 5": ("k_fold", table, {"fold": 5}),
        "exactly one of": ("time_cut", table, {}),
        "outside the log": ("time_cut", table, {"cutoff": "2030-01-01"}),
    }
    results = project.run(
        [call(name, clocks[n % 2], **{key: value}) for n, (name, key, value, _) in enumerate(CASES)]
        + [call(name, project.table(rows), **given) for name, rows, given in refused.values()]
    )
    for (*case, rows), result in zip(CASES, results, strict=False):
        if rows is REFUSED:
            assert f"{case[1]} must be" in str(result), case
        else:
            assert outcomes(result).count("test") == rows, case
    for message, result in zip(refused, results[len(CASES) :], strict=True):
        assert re.search(f"sqlsplit: .*{message}", str(result)), result


def test_a_models_inputs_and_the_fingerprint_are_pythons(tmp_path):
    project, table, cut = Project(tmp_path), shop(1), {"test": 0.3, "validation": 0.2}
    labelled = call("time_cut", project.table(table), **cut)
    calls = [
        ("negatives", {"n": 4}),
        ("negatives", {"n": 14, "by": "popularity", "part": "validation", "seed": 5}),
        ("history", {"part": "validation"}),
        ("sequences", {"part": "train", "max_length": 3}),
    ]
    *results, digest, refused = project.run(
        [call(name, labelled, **arguments) for name, arguments in calls]
        + [call("fingerprint", labelled), call("negatives", labelled, n=999)]
    )
    with quietly():
        split = sqlsplit.time_cut(table, **cut)
    for (name, arguments), result in zip(calls, results, strict=True):
        assert result.to_pylist() == getattr(split, name)(**arguments).to_pylist(), name
    assert digest.to_pylist() == [{"fingerprint": split.fingerprint()}]
    assert "n=999 negatives are" in refused


def test_a_query_is_an_input_before_it_is_built_and_with_no_rows(tmp_path):
    project = Project(tmp_path)
    project.write("seeds/events.csv", EXAMPLE.read_text("utf-8"))
    project.write("models/log.sql", "FROM {{ ref('events') }}")
    queries = {"plain": "SELECT * FROM ", "commented": "/* c */ -- d\nFROM "}
    for name, opening in queries.items():
        cleaned = call("dedup", f"{opening!r} ~ ref('log')")
        project.write(f"models/{name}.sql", f"{{{{ {call('time_cut', cleaned, test='7d')} }}}}")
    project.write("models/direct.sql", "{{ sqlsplit.leave_last_out(ref('log')) }}")
    lists = "sqlsplit.baseline(ref('warm'), 'popular')"
    project.write("models/means.sql", f"{{{{ sqlsplit.evaluate(ref('warm'), {lists}) }}}}")
    project.write("models/warm.sql", "{{ sqlsplit.drop_cold(ref('direct')) }}")
    project.write(
        "models/t.yml", {"models": [{"name": "warm", "data_tests": ["sqlsplit.no_leaks"]}]}
    )
    assert "before its input was built" in project.dbt("compile")["plain"]["compiled_code"]
    for words, rows in [
        ("build --empty", 0),
        ("build", sqlsplit.read(EXAMPLE).dedup().table.num_rows),
    ]:
        results = project.dbt(words).values()
        assert [
            each["message"] for each in results if each["status"] not in ("success", "pass")
        ] == []
        assert [project.query(f"FROM {name}").num_rows for name in queries] == [rows, rows]
