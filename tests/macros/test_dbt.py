"""In the real dbt, the projects of the page build, and chains give Python's rows and figures."""

import re

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from chains import assert_as_in_python, chain, outcomes
from comparing import quietly
from dbt_project import Project, Source, call, needs_dbt
from pages import ROOT, blocks

import sqlsplit

pytestmark = needs_dbt
EXAMPLE = ROOT / "docs" / "examples" / "ratings.csv"


def write_page(project, nightly):
    for _, code, _ in blocks(ROOT / "docs" / "dbt.md"):
        if ("/nightly/" in (path := code.split()[1])) == nightly:
            project.write(path, code)
    project.write("seeds/events.csv", EXAMPLE.read_text("utf-8"))


def statuses(results):
    """A test's is under the name of its model."""
    return {
        re.sub(r"sqlsplit_no_(leaks|worse)_([a-z]+).*", r"test of \2", name): each["status"]
        for name, each in results.items()
    }


def test_the_nightly_job_of_the_page_stops_a_worse_model_and_a_broken_file(tmp_path):
    pytest.importorskip("scipy")
    project, options = Project(tmp_path), """--vars {"today":"2024-12-23","day":"90d"}"""
    write_page(project, nightly=True)
    verdict = "sqlsplit.difference(ref('candidate'), ref('incumbent'))"
    project.write("models/published.sql", f"{{{{ {verdict} }}}}")
    project.write(
        "models/folds.yml", {"models": [{"name": "folds", "data_tests": ["sqlsplit.no_leaks"]}]}
    )
    assert statuses(project.dbt(f"build --select +requests {options}"))["test of folds"] == "pass"
    popular = project.query(
        """SELECT fold, user_id, item_id, count(*) + item_id / 1e6 AS score FROM requests
        JOIN (SELECT fold, item_id FROM folds WHERE split = 'train') USING (fold)
        GROUP BY fold, user_id, item_id"""
    )
    worse = popular.set_column(3, "score", pc.negate(popular["score"]))

    def night(incumbent, candidate):
        pq.write_table(incumbent, tmp_path / "incumbent.parquet")
        pq.write_table(candidate, tmp_path / "candidate.parquet")
        results = project.dbt(f"build --select incumbent+ candidate+ {options}")
        found = statuses(results)
        return [found["test of candidate"], found["published"]], results["incumbent"]["message"]

    assert night(popular, worse)[0] == ["fail", "skipped"]
    for broken, message in [
        (popular.slice(0, 0), "queries has a list"),
        (popular.filter(pc.field("user_id") < 20), "have no list"),
    ]:
        stopped, error = night(broken, worse)
        assert stopped == ["skipped", "skipped"] and message in error
    assert night(worse, popular)[0] == ["pass", "success"]
    with quietly():
        folds = sqlsplit.rolling(EXAMPLE, 3, "90d", end="2024-12-23", boundary="test")
        runs = [
            split.task(frozen=True).score(
                lists.filter(pc.field("fold") == fold), model=name, fold=fold
            )
            for name, lists in [("incumbent", worse), ("candidate", popular)]
            for fold, split in enumerate(folds)
        ]
    table = sqlsplit.compare(runs, against="incumbent", metrics=["ndcg@10"]).table
    [expected] = table.filter(pc.field("model") == "candidate").to_pylist()
    [found] = project.query("FROM published").to_pylist()
    for name in ("difference", "difference_low", "difference_high"):
        assert found[name] == pytest.approx(expected[name], abs=1e-6)


def test_the_project_of_the_page_builds_and_no_leaks_fails_where_it_should(tmp_path):
    project = Project(tmp_path / "shop", installed=False)
    (tmp_path / "sqlsplit").symlink_to(ROOT)
    write_page(project, nightly=False)
    liked = call("where", "ref('fleeting')", "'rating >= 3 -- a comment'", keep_dropped=True)
    derived = call(
        "derive", liked, good="rating > 3", best="good AND input_row > 9", keep_dropped=True
    )
    lists = call("baseline", "ref('saved')", "ref('asked')", "'popular'")
    models = {
        "shuffled": "{{ sqlsplit.random_split(ref('events')) }}",
        "unscored": "FROM {{ ref('labelled') }} WHERE split <> 'test'",
        "saved": "{{ config(materialized='view') }}"
        "{{ sqlsplit.leave_last_out(ref('fleeting'), 2) }}",
        "fleeting": "{{ config(materialized='ephemeral') }}{{ sqlsplit.dedup(ref('events')) }}",
        "own": f"{{{{ {call('leave_last_out', derived, eligible='best')} }}}}",
        "asked": "{{ sqlsplit.task(ref('saved')) }}",
        "means": f"{{{{ sqlsplit.evaluate(ref('saved'), ref('asked'), {lists}) }}}}",
    }
    for name, sql in models.items():
        project.write(f"models/{name}.sql", sql)
    tests = [{"name": name, "data_tests": ["sqlsplit.no_leaks"]} for name in list(models)[:3]]
    project.write("models/more.yml", {"models": tests})
    project.command("deps")
    assert set(statuses(project.dbt("build --empty")).values()) == {"success", "pass"}

    found = {k: v for k, v in statuses(project.dbt("build")).items() if v != "success"}
    passed = {"labelled": "pass", "saved": "pass", "shuffled": "fail", "unscored": "fail"}
    assert found == {f"test of {name}": status for name, status in passed.items()}
    log = sqlsplit.read(EXAMPLE).dedup()
    own = log.where("rating >= 3").derive(best="rating > 3 AND input_row > 9")
    for name, split in {
        "labelled": sqlsplit.time_cut(log, 0.1).train_k_core(3),
        "saved": sqlsplit.leave_last_out(log, 2),
        "own": sqlsplit.leave_last_out(own, eligible="best"),
    }.items():
        assert outcomes(project.query(f"FROM {name}")) == outcomes(split.labels), name
    schemas = project.query(
        "SELECT DISTINCT schema_name FROM duckdb_functions() WHERE NOT internal"
    )
    assert schemas.to_pydict() == {"schema_name": ["main_sqlsplit"]}


def test_random_chains(tmp_path):
    project, chains = (
        Project(tmp_path),
        [(each, each.expected()) for each in map(chain, range(18, 27))],
    )
    for each, expected in chains:
        labelled = project.table(each.log)
        for macro, arguments in each.steps():
            labelled = call(macro, labelled, **arguments)
        split, task = (f"ref('{name}_{each.seed}')" for name in ("split", "task"))
        sources = {term: Source(project.table(rows)) for term, rows in each.sources.items()}
        lists = project.table(expected.get("lists", each.log))
        for name, model in {
            "split": labelled,
            "task": call("task", split, **each.terms | sources),
            "means": call("evaluate", split, task, lists, **each.measure),
            "baseline": call("baseline", split, task, **each.baseline),
        }.items():
            project.write(f"models/{name}_{each.seed}.sql", f"{{{{ {model} }}}}")
    results = project.dbt("run")
    for each, expected in chains:
        names = [f"{name}_{each.seed}" for name in ("split", "task", "means", "baseline")]
        assert_as_in_python(each, expected, project.tables(results, names))
