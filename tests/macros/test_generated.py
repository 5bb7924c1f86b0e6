"""The generated files are fresh and marked as generated, and fit to be read."""

import re

import pytest
from pages import ROOT

from sqlsplit.core.rules.cleaning import REASONS
from sqlsplit.macros.__main__ import generated

SQL = ROOT / "sql"


def text(path):
    return (SQL / path).read_text("utf-8")


def test_the_committed_files_are_what_the_templates_render():
    stale = [path for path, fresh in generated().items() if text(path) != fresh]
    assert stale == [], "run `python -m sqlsplit.macros`"


def test_the_macro_file_is_short_and_opens_with_the_public_macros():
    names = re.findall(r"^CREATE OR REPLACE TEMP MACRO (\w+)", text("sqlsplit.sql"), re.M)
    assert names == sorted(names, key=lambda name: name.startswith("sqlsplit_"))
    assert len(names) == len(set(names))
    assert len(text("sqlsplit.sql").splitlines()) <= 5500
    first = text("sqlsplit.sql").split("\nCREATE ")[1]
    assert "leave_last_out(" in first and "QUALIFY row_rank <=" in first
    assert re.findall(r"\w+_\d+\b", first) == []


def test_the_dbt_package_is_little_more_than_that_file():
    files = [path for path in (SQL / "dbt").rglob("*.*") if path.name != "macro_file.sql"]
    assert sum(len(path.read_text("utf-8").splitlines()) for path in files) <= 300
    public = re.findall(r"MACRO (?!sqlsplit_)(\w+)\(", text("sqlsplit.sql"))
    assert re.findall(r"macro (\w+)", text("dbt/macros/steps.sql")) == public


@pytest.mark.parametrize(
    "path", ["sqlsplit.sql", "dbt/macros/macro_file.sql", "dbt/macros/steps.sql"]
)
def test_a_generated_file_says_so(path):
    assert "Generated from the templates" in text(path).splitlines()[0]
    assert f"sql/{path} linguist-generated" in (ROOT / ".gitattributes").read_text("utf-8")


def test_the_macros_know_every_reason_that_a_cleaning_step_gives():
    rules = "".join(file.read_text("utf-8") for file in (SQL / "cleaning").glob("*.sql"))
    given = re.findall(r"'(\w+)' AS outcome|THEN '(\w+)'", rules)
    assert {"".join(each) for each in given} <= set(REASONS)
