"""A small dbt project that installs the package, for the real dbt to run."""

import json
import os
import shutil
import subprocess

import duckdb
import pytest
from pages import ROOT

# dbt pins much, so it has an environment of its own: .ci/dbt makes one.
DBT = os.environ.get("DBT") or shutil.which("dbt")
needs_dbt = pytest.mark.skipif(not DBT, reason="DBT does not name dbt, with dbt-duckdb")

_COLUMN_OPTIONS = {"user": "user_col", "item": "item_col", "time": "time_col"}


def call(macro, *tables, **arguments):
    """A call in Jinja, from the arguments and reading options of its Python twin."""
    named = [f"{_COLUMN_OPTIONS.get(k, k)}={_jinja(v)}" for k, v in arguments.items()]
    return f"sqlsplit.{macro}({', '.join([*tables, *named])})"


class Source(str):
    """An argument that is Jinja already."""


def _jinja(value):
    return value if isinstance(value, Source) else repr(value)


class Project:
    def __init__(self, folder, installed=True):
        self.folder, self._database, self._tables = folder, folder / "shop.duckdb", 0
        output = {"type": "duckdb", "path": str(self._database)}
        self.write("profiles.yml", {"shop": {"target": "dev", "outputs": {"dev": output}}})
        models = {"+materialized": "table"}
        self.write("dbt_project.yml", {"name": "shop", "profile": "shop", "models": models})
        if installed:
            # What `dbt deps` does for a local package.
            (folder / "dbt_packages").mkdir()
            (folder / "dbt_packages" / "sqlsplit").symlink_to(ROOT / "sql" / "dbt")

    def write(self, path, content):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")

    def table(self, rows):
        """Store an Arrow table, and return what names it in Jinja."""
        self._tables += 1
        with duckdb.connect(self._database) as connection:
            connection.from_arrow(rows).create(f"log_{self._tables}")
        return repr(f"log_{self._tables}")

    def command(self, word):
        environment = os.environ | {"DO_NOT_TRACK": "1", "PYTHONPATH": "", "TZ": "Asia/Tokyo"}
        return subprocess.run(
            [DBT, *word.split()], cwd=self.folder, env=environment, capture_output=True, text=True
        )

    def dbt(self, word):
        """Each node's result, by its name."""
        results = self.folder / "target" / "run_results.json"
        results.unlink(missing_ok=True)
        finished = self.command(word)
        assert results.exists(), finished.stdout + finished.stderr
        found = json.loads(results.read_text("utf-8"))["results"]
        return {each["unique_id"].split(".")[2]: each for each in found}

    def query(self, sql):
        with duckdb.connect(self._database, read_only=True) as connection:
            return connection.sql(sql).to_arrow_table()

    def tables(self, results, names):
        """For each model its Arrow table, or the text of its error."""
        with duckdb.connect(self._database, read_only=True) as connection:
            return [
                connection.table(name).to_arrow_table()
                if results[name]["status"] == "success"
                else str(results[name]["message"] or results[name]["status"])
                for name in names
            ]
