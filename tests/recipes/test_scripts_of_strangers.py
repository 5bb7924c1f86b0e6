"""The DuckDB CLI runs of a recipe's text just what the guard parsed, and gives Python's rows."""

import csv
import io
import json

import pytest

import sqlsplit
from sqlsplit import SplitError

READ = "FROM read_text('canary.txt');"
HIDING = {
    "nested comment": f"true /* /* */ ;\n{READ}\n*/",
    "dot command": "true /* /* */ ;\n.read canary.sql\n*/",
    "escaped quote": "item_id <> E'\\' ;\nFROM read_text($$canary.txt$$);\n'",
    "lone CR": "item_id <> -- x\r'\n;\nFROM read_text($$canary.txt$$);\n'",
    "Ctrl-C in a string": "item_id <> '\n\x03\n.read canary.sql\n'",
    "Ctrl-C in a comment": f"true /*\n\x03\n{READ}\n*/",
    "dollar quotes": f"item_id <> $é$;\n{READ}\n$é$",
    "CR and LF": "length('a\r\nb') = 4",
    "plain": "item_id <> ';\n.read canary.sql\n' -- it's;\n",
}


@pytest.fixture
def script_and_python(tmp_path, duckdb_cli):
    (tmp_path / "canary.txt").write_text("CHIRP")
    (tmp_path / "canary.sql").write_text(READ)
    log = tmp_path / "log.csv"
    log.write_text("user_id,item_id,timestamp\n1,a,1\n1,b,2\n2,a,3\n2,c,4\n")

    def run(start):
        (tmp_path / "r.toml").write_text(f"version = 1\n{start}\n[[steps]]\nleave_last_out = {{}}")
        split = sqlsplit.run(tmp_path / "r.toml", log)
        finished = duckdb_cli(f".bail off\n{split.sql}", cwd=tmp_path)
        assert "CHIRP" not in finished.stdout
        assert (finished.returncode, finished.stderr) == (0, "")
        parts = [row["split"] for row in csv.DictReader(io.StringIO(finished.stdout))]
        assert parts == split.labels["split"].to_pylist() == ["train", "test"] * 2
        return split.sql

    return run


@pytest.mark.sampled(3)
@pytest.mark.parametrize("kind", HIDING)
def test_sql_stays_one_expression(script_and_python, kind):
    script = script_and_python(f"[[steps]]\nwhere.sql = {json.dumps(HIDING[kind])}")
    assert ("FROM query(" in script) == (kind != "plain")


@pytest.mark.parametrize(
    "start",
    [
        "[[steps]]\nderive = { NAME = '1' }",
        "read = { header = true, names = ['user_id', NAME, 'timestamp'], item = NAME }",
    ],
)
def test_a_name_stays_a_name(script_and_python, start):
    script_and_python(start.replace("NAME", json.dumps("a\n\x03\n.read canary.sql\nb")))


def test_a_second_statement_is_refused(script_and_python):
    with pytest.raises(SplitError, match="is not one SQL expression"):
        script_and_python(f"[[steps]]\nwhere.sql = {json.dumps(f'true); {READ} SELECT (1')}")
