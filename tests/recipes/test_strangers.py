"""A recipe that is wrong, or that reaches beyond the log, is refused before anything runs."""

import json
import re

import duckdb
import pytest

import sqlsplit
from sqlsplit import SplitError
from sqlsplit.core.split.state import SplitState
from sqlsplit.features.recipes import guard

LOG = {"user": [1, 1, 2, 2], "item": ["a", "b", "a", "C"], "ts": [1, 2, 3, 4]}
PROTOCOL = "[[steps]]\nleave_last_out = {}\n"


@pytest.fixture
def run(tmp_path):
    def run(text, source=LOG, version="version = 2\n", **options):
        (tmp_path / "recipe.toml").write_text(version + text)
        return sqlsplit.run(tmp_path / "recipe.toml", source, **options)

    return run


def with_sql(step, argument, sql):
    return f"[[steps]]\n{step} = {{ {argument} = {json.dumps(sql)} }}\n{PROTOCOL}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steps = [", "it is not TOML"),
        ("", "needs the key steps"),
        ("steps = 3", "steps must be a list"),
        ("steps = [3]", "step 1 must name one step"),
        ("steps = [{ dedup = {}, k_core = {} }]", "step 1 must name one step"),
        ("steps = [{ k_core = 5 }]", "step 1 must name one step"),
        ("steps = [{ dedup = {} }]", "no step is a protocol"),
        (f"out = 'x'\n{PROTOCOL}", "has no key 'out'"),
        (f"read.source = 'x'\n{PROTOCOL}", "[read] has no key 'source'"),
        (f"read.filesystem = 'x'\n{PROTOCOL}", "[read] has no key 'filesystem'"),
        (f"expect.rows = 1\n{PROTOCOL}", "[expect] has no key 'rows'"),
        (f"expect.files = [1]\n{PROTOCOL}", "must be a table"),
        (f"datasets = [{{ name = 'x' }}]\n{PROTOCOL}", "needs the key raw_rows"),
        (f"{PROTOCOL}rows = 'many'", "rows must be a whole number"),
        (f"{PROTOCOL}rows.tests = 1", "rows has no key 'tests'"),
        (f"{PROTOCOL}[[steps]]\nwrite.folder = 'x'", "step 2: 'write' is no step"),
        (f"{PROTOCOL}[[steps]]\n_filtered = {{}}", "'_filtered' is no step"),
        (f"{PROTOCOL}[[steps]]\ndedup = {{}}", "dedup cannot come here"),
        (PROTOCOL * 2, "step 2: leave_last_out cannot come here"),
        (f"[[steps]]\nrefit = {{}}\n{PROTOCOL}", "refit cannot come here"),
        ("[[steps]]\nleave_last_out.source = 'x'", "has no argument 'source'"),
        ("[[steps]]\nleave_last_out.user = 'x'", "has no argument 'user'"),
        ("[[steps]]\nleave_last_out.fold = 0", "has no argument 'fold'"),
        ("[[steps]]\nleave_last_out.n = 0", "n must be a whole number, 1 or more"),
        ("[[steps]]\nlast_window = {}", "needs the argument duration"),
        ("[[steps]]\nk_fold = { k = 3, fold = 3 }", "needs a fold from 0 to 2"),
        (f"task.depth = 1\n{PROTOCOL}", "'depth' is no term of a task"),
        (f"task.candidates = 'other.csv'\n{PROTOCOL}", 'write candidates = "given"'),
        (f"task.files = [1]\n{PROTOCOL}", "must be a table"),
        (f"[[steps]]\nderive.x = 1\n{PROTOCOL}", "x must be SQL text"),
    ],
)
def test_a_wrong_recipe_is_refused_before_the_source_is_opened(run, text, message):
    with pytest.raises(SplitError, match=f"^Cannot run .*{re.escape(message)}"):
        run(text, "absent.csv", trusted=True)


@pytest.mark.parametrize(
    ("version", "message"),
    [("version = 3\nnew = 1\n", "Install a newer sqlsplit"), ("", "must begin with version = 2")],
)
def test_another_version_is_refused(run, version, message):
    with pytest.raises(SplitError, match=message):
        run(PROTOCOL, "absent.csv", version)


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(SplitError, match=r"Cannot run s4rec: .*gru4rec.*s3rec"):
        sqlsplit.run("s4rec", LOG)


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("item IN (FROM 'other.csv')", "has a subquery"),
        ("EXISTS (SELECT 1)", "has a subquery"),
        ("SELECT 1", "is not one SQL expression"),
        ("count(*) OVER (ORDER BY (SELECT 1)) > 0", "has a subquery"),
        ("current_setting('threads') > 0", "calls current_setting"),
        ("CASE WHEN ts > 0 THEN sleep_ms(1) END", "calls sleep_ms"),
        ("max(ts) FILTER (WHERE getvariable('x')) OVER () > 0", "calls getvariable"),
        ("\"CURRENT_SETTING\"('threads') > 0", "not among the allowed functions"),
        ("list(ts) OVER () IS NULL", "calls list"),
        ("random() > 0.5", "calls random"),
        ("other.lower(item) = 'a'", "reaches into 'other'"),
        ("CAST(item AS no_such_type) IS NULL", "casts to a type"),
        ("CAST(item AS no_such_type[]) IS NULL", "casts to a type"),
        ("COLUMNS(*) IS NULL", "has a star"),
        ("#1 > 0", "has a positional reference"),
        ("true) OR (true", "is not one SQL expression"),
        ("true) FROM other WHERE (true", "is not one SQL expression"),
        ("true; SELECT 1", "is not one SQL expression"),
        ("true /*", "is not one SQL expression"),
    ],
)
def test_sql_beyond_the_log_is_refused_before_the_source_is_opened(run, sql, message):
    for step, argument in (("where", "sql"), ("derive", "new")):
        with pytest.raises(SplitError, match=message):
            run(with_sql(step, argument, sql), "absent.csv")


@pytest.mark.parametrize("name", ["current_schema", "current_date", "session_id", "sqlsplit_pos"])
def test_a_name_must_be_a_column_when_it_is_read(run, name):
    with pytest.raises(SplitError, match=f"reads '{name}', which is not a column"):
        run(with_sql("derive", name, name))


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    ("sql", "kept"),
    [
        ("user = 1 -- a comment", [1, 2]),
        ("USER_ID IN (2, 3) AND input_row BETWEEN 0 AND 2", [3]),
        ("lower(item) NOT LIKE 'c%' AND item IS NOT NULL", [1, 2, 3]),
        ("CAST(ts AS DECIMAL(9, 2)) / 2 > 1.5 OR ts::TEXT = '1'", [1, 4]),
        ("extract(second FROM to_timestamp(ts) + INTERVAL 1 DAY) = 2", [2]),
        ("to_timestamp(ts) > TIMESTAMPTZ '1970-01-01 00:00:03+00'", [4]),
        ("count(*) OVER (PARTITION BY item) = 2", [1, 3]),
        ("coalesce(lag(ts) OVER (PARTITION BY user ORDER BY ts), 0) = 0", [1, 3]),
        ("if(list_contains([1, 4], ts), true, false) IS TRUE", [1, 4]),
    ],
)
@pytest.mark.filterwarnings("ignore::sqlsplit.SplitWarning")
def test_sql_on_the_columns_runs(run, sql, kept):
    dropped = run(with_sql("where", "sql", sql)).dropped.to_pylist()
    assert {1, 2, 3, 4} - {r["ts"] for r in dropped if r["drop_reason"] == "filtered"} == set(kept)


def test_a_trusted_recipe_and_folder_may_read_a_file(run, tmp_path):
    (tmp_path / "users.csv").write_text("id\n2\n")
    split = run(with_sql("where", "sql", f"user IN (FROM '{tmp_path}/users.csv')"), trusted=True)
    assert split.test["item"].to_pylist() == ["C"]
    split.write(tmp_path / "split", fingerprint=True)
    with pytest.raises(SplitError, match="trusted=True"):
        sqlsplit.run(tmp_path / "split", LOG)
    assert sqlsplit.run(tmp_path / "split", LOG, trusted=True).test.equals(split.test)


def test_spark_gets_no_string_that_it_would_end_elsewhere():
    guard.check(r"item = 'a\'", ["item"], "duckdb")
    with pytest.raises(SplitError, match="backslash"):
        guard.check(r"item = 'a\'", ["item"], "spark")


@pytest.mark.parametrize("damage", [{"cleaning": []}, {"arguments": 3}, {"protocol": "write"}])
def test_a_damaged_manifest_is_refused(tmp_path, damage):
    sqlsplit.leave_last_out(LOG).write(tmp_path)
    manifest = tmp_path / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | damage))
    with pytest.raises(SplitError, match=r"is damaged|is no step"):
        sqlsplit.run(tmp_path, "absent.csv")


@pytest.mark.parametrize(
    "text",
    [
        PROTOCOL + '[[datasets]]\nname = "ESC"\nraw_rows = 4\nparts = {test = 9}',
        PROTOCOL + '[expect]\nfingerprint = "ESC"',
        PROTOCOL + '[expect]\nraw_rows = 9\nfiles = [{name = "ESC"}]',
        '[[steps]]\nderive = {"ESC" = 1}\n' + PROTOCOL,
        '[[steps]]\nderive = {"ESC" = "1"}\nrows = 9\n' + PROTOCOL,
        "[[steps]]\nwhere.sql = \"CAST('ESC' AS INT) > ts\"\n" + PROTOCOL,
    ],
)
def test_no_terminal_escape_reaches_a_message(run, tmp_path, text):
    (log := tmp_path / "log.csv").write_text("user,item,ts\n1,a,1\n1,b,2\n2,a,3\n2,b,4\n")
    with pytest.raises(SplitError, match=r"\\x1b\[2J") as raised:
        run(text.replace("ESC", r"\u001b[2J"), log)
    assert "\x1b" not in str(raised.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a" + ".a" * 20_000 + " = 1", "more than 16 levels"),
        ("[a" + ' . \'a\'."\\""' * 10_000 + "]", "more than 16 levels"),
        ("about = " + "[" * 3000 + "]" * 3000, "more than 16 levels"),
        ("about = " + "{a.a.a.a.a.a.a.a=" * 200 + "1" + "}" * 200, "more than 16 levels"),
        ("[[steps]]\nk_core.k = 0x" + "f" * 5000, "more than 38 digits"),
        ("#" * 2**22, "larger than 4 MiB"),
        ("[[steps]]\ndedup = {}\n" * 100, "more than 100 steps"),
        ("[[steps]]\nsessionize.gap = '1e999999999'", "gap must be a duration"),
        ("read.skip = 9223372036854775807", "log.csv"),
        ("read.encoding = 'undefined'", "not the name of a text encoding"),
        ('read.encoding = "\\u0000"', "not the name of a text encoding"),
    ],
    ids=lambda value: value[:20],
)
def test_a_recipe_past_a_limit_is_refused(run, tmp_path, text, message):
    (log := tmp_path / "log.csv").write_text("user,item,ts\n1,a,1\n1,b,2\n")
    with pytest.raises(SplitError, match=message):
        run(f"{text}\n{PROTOCOL}", log)


def test_a_trusted_recipe_may_be_larger(run):
    assert run("#" * 2**22 + f"\n{PROTOCOL}", trusted=True).test.num_rows == 2


def test_a_manifest_nested_too_deeply_is_refused(tmp_path):
    (tmp_path / "manifest.json").write_text("[" * 100_000)
    with pytest.raises(SplitError, match="is damaged"):
        sqlsplit.run(tmp_path, LOG)


def test_every_alias_of_an_allowed_type_is_allowed():
    types = duckdb.sql("SELECT DISTINCT logical_type, type_name FROM duckdb_types()").fetchall()
    allowed = guard._TYPES.split()
    aliases = {name for kind, name in types if kind.lower().replace(" ", "_") in allowed}
    for name in aliases - {"JSON", "json", "list", "null"} | {"INT4", "FLOAT8"}:
        assert guard.columns_read(f"ts::{name}") == ["ts"]


@pytest.mark.filterwarnings("ignore::sqlsplit.SplitWarning")
def test_only_the_fold_of_the_recipe_is_made(run, monkeypatch):
    made = []
    monkeypatch.setattr(SplitState, "warn_if_empty", lambda state: made.append(state) or state)
    split = run("[[steps]]\nrolling = { folds = 100000, horizon = 1, step = 1e-5, fold = 0 }")
    assert (len(made), split.test["ts"].to_pylist()) == (1, [3])


def test_sql_whose_tree_cannot_be_shown_is_refused(run):
    with pytest.raises(SplitError, match=r"not text in UTF-8|has a subquery"):
        run(with_sql("where", "sql", "item || x'\xa0' || (SELECT 1)"), "absent.csv")
