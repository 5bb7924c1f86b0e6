"""The generated files are fresh and marked as generated, and fit to be read."""

import re

import pytest
from pages import ROOT

from sqlsplit.macros.listing import STEPS, cleaning_reasons
from sqlsplit.macros.readme import readme

SQL = ROOT / "sql"
CODE = ["sqlsplit.sql", "dbt/macros/rules.sql", "dbt/macros/steps.sql"]
LONGEST_LINE = 140


def text(path):
    return (SQL / path).read_text("utf-8")


def test_the_committed_readme_is_what_the_rules_render():
    fresh = text("README.md") == readme()
    assert fresh, "stale: run `python -m sqlsplit.macros`"


def test_the_readme_links_every_stage_of_every_rule_to_its_file():
    sections = dict(part.split("\n", 1) for part in text("README.md").split("\n### ")[1:])
    for macro in STEPS:
        links = dict(re.findall(r"\[`([\w.]+)`\]\(([\w/.]+)\)", sections[macro.rule.name]))
        for stage in macro.rule.stages:
            name = stage.template.rpartition("/")[2]
            source, macro_name = text(links[name]), name.partition(".")[2]
            assert not macro_name or f"macro {macro_name}(" in source


def test_the_readme_says_what_every_step_and_argument_does():
    assert re.findall(r".*(?:\| +\||`\. *)$", text("README.md"), re.M) == []


def test_the_plain_time_cut_is_one_file_with_no_block_of_options():
    plain = text("README.md").partition("### time_cut")[2].partition("| With")[0]
    assert set(re.findall(r"\]\((.*?)\)", plain)) == {"protocols/time_cut.sql"}
    assert "{% if" not in text("protocols/time_cut.sql")
    assert len(text("protocols/time_cut.sql").splitlines()) <= 45


@pytest.mark.parametrize("path", ["README.md", *CODE])
def test_a_generated_file_says_so(path):
    assert "Generated from the templates" in text(path).splitlines()[0]
    assert f"sql/{path} linguist-generated" in (ROOT / ".gitattributes").read_text("utf-8")


@pytest.mark.parametrize("path", CODE)
def test_no_line_is_very_long_or_ends_in_spaces(path):
    lines = text(path).splitlines()
    assert [line for line in lines if len(line) > LONGEST_LINE or line.endswith(" ")] == []


@pytest.mark.parametrize("path", CODE)
def test_the_generator_leaves_no_residue(path):
    residue = [
        r"coalesce\(\s*NULL",
        r"(?<!IS )\bNULL\)\)\)",
        r"\(FROM \w+\),\s*NULL\)",
        r"NOT \((?:true|false|\S+ IS NULL|\S+ = \S+)\)",
        r"(?: =|<>) (?:true|false)\b",
        r"if not \(",
    ]
    assert re.findall("|".join(residue), text(path)) == []


def test_the_macros_know_every_reason_that_a_cleaning_step_gives():
    rules = "".join(file.read_text("utf-8") for file in (SQL / "cleaning").glob("*.sql"))
    given = re.findall(r"'(\w+)' AS outcome|THEN '(\w+)'", rules)
    assert {"".join(each) for each in given} <= set(cleaning_reasons())
