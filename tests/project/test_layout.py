"""What a program loads. The order of imports is held by import-linter: see pyproject.toml."""

import re
import shutil
import subprocess
import sys

import pytest
from pages import ROOT

from sqlsplit.core.engine.connections import BEFORE_2


def test_only_the_engines_import_duckdb_or_spark():
    found = {
        (file.parent.relative_to(ROOT / "sqlsplit").as_posix(), library)
        for file in (ROOT / "sqlsplit").rglob("*.py")
        for library in re.findall(
            r"^ *(?:from|import) (duckdb|pyspark)", file.read_text("utf-8"), re.M
        )
    }
    assert found == {("core/engine", "duckdb"), ("spark", "pyspark")}


def test_a_split_of_arrow_rows_loads_the_core_and_the_front_alone():
    code = """
import sys, pyarrow, sqlsplit
log = sqlsplit.read(pyarrow.table({"user": ["a", "a"], "item": [7, 8], "ts": [1, 2]}))
split = sqlsplit.leave_last_out(log.where("item > 0").rekey(user="user").dedup()).drop_seen()
assert split.test.num_rows == 1 and str(split) and split.sql
print(sorted({name.split(".")[1] for name in sys.modules if name.startswith("sqlsplit.")}))
"""
    assert fresh(code) == "['core', 'front']\n"


def test_an_edited_template_takes_effect_in_a_checkout(tmp_path):
    for folder in ("sqlsplit", "sql"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    code = """
from sqlsplit.core.engine.templates import expression
print(expression("duckdb", "cleaning/drop_repeats", events="e", recency="r"))
"""
    file = tmp_path / "sql" / "cleaning" / "drop_repeats.sql"
    assert "'repeat'" in fresh(code, tmp_path)
    file.write_text(file.read_text().replace("'repeat'", "'edited'"))
    assert "'edited'" in fresh(code, tmp_path)


def fresh(code, folder=ROOT):
    """What a new process prints."""
    return subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True)


@pytest.mark.parametrize(
    "code", ["import sqlsplit", "from sqlsplit.command.main import main; main(['--help'])"]
)
def test_importing_and_help_load_no_dependency(code):
    loaded = "{'duckdb', 'pyarrow', 'jinja2'} & set(sys.modules)"
    assert fresh(f"import atexit, sys; atexit.register(lambda: print({loaded})); {code}").endswith(
        "set()\n"
    )


def test_what_was_imported_first_changes_no_name():
    code = """
import sqlsplit.features.audit.findings
import sqlsplit.front.log
from sqlsplit.core.catalogue import PROTOCOLS
print(len(PROTOCOLS), type(sqlsplit.audit).__name__, "run" in dir(sqlsplit))
"""
    assert fresh(code) == "9 function True\n"


def test_type_checkers_see_every_export():
    import sqlsplit

    text = (ROOT / "sqlsplit" / "__init__.py").read_text("utf-8")
    typed = re.findall(r"^    from (\S+) import (\w+) as \2$", text, re.M)
    assert sorted(name for _, name in typed) == sorted(sqlsplit.__all__)
    assert [name for module, name in typed if getattr(sqlsplit, name).__module__ != module] == []


@pytest.mark.skipif(BEFORE_2, reason="DuckDB 1 imports Arrow's kernels itself")
def test_the_command_splits_a_small_text_file_with_no_slow_import():
    code = f"""
import sys
from sqlsplit.command.main import main
main(["leave-last-out", {str(ROOT / "docs" / "examples" / "ratings.csv")!r}])
slow = {{"sqlsplit.features", "pyarrow.compute", "pyarrow.parquet"}}
print(slow & set(sys.modules), file=sys.stderr)
"""
    # DuckDB and Arrow import pandas where it is installed, and pandas imports Arrow's kernels.
    hidden = "import sys; sys.modules['pandas'] = None"
    ran = subprocess.run([sys.executable, "-c", hidden + code], capture_output=True, text=True)
    assert ran.stderr == "set()\n"
