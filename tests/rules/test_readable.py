"""The SQL that users read stays short, and says what it does."""

import re

from pages import ROOT

import sqlsplit
from sqlsplit.core.engine.base import Engine

EXAMPLE = ROOT / "docs" / "examples" / "ratings.csv"


def test_leave_last_out_fits_one_screen_with_its_ranking():
    rule = (ROOT / "sql" / "protocols" / "leave_last_out.sql").read_text("utf-8")
    assert len(rule.splitlines()) <= 35
    assert "ROW_NUMBER() OVER (PARTITION BY user_id" in rule and "QUALIFY" in rule


def test_the_script_of_the_example_is_one_to_review():
    script = sqlsplit.leave_last_out(EXAMPLE).sql
    assert len(script.splitlines()) <= 70
    assert re.match(r"-- sqlsplit [\d.]+: leave_last_out\(n=1, ", script)
    assert script.count("ratings.csv") == script.count("read_csv(") == 1
    assert "VARCHAR" not in script


def test_every_step_of_a_script_has_a_comment_and_no_shortcut():
    log = sqlsplit.read(EXAMPLE).where("rating > 1").dedup().drop_repeats().k_core(2)
    split = sqlsplit.time_cut(
        log.sessionize("1h"), 0.1, validation=0.1, target="last", session="session_id"
    )
    script = split.refit().drop_cold().drop_seen().encode().sql
    assert re.findall(r"^(?!--).*\nCREATE .*", script, re.M) == []
    assert "bucket" not in script


def test_a_plain_step_does_not_run_where_an_option_takes_its_place(monkeypatch):
    rendered, render = [], Engine.render

    def recording(engine, template, /, **values):
        rendered.append(template)
        return render(engine, template, **values)

    monkeypatch.setattr(Engine, "render", recording)
    sqlsplit.time_cut(EXAMPLE, 0.1)
    sqlsplit.time_cut(EXAMPLE, 0.1, validation=0.1)
    assert [name for name in rendered if name.startswith("protocols") and "outcomes" in name] == [
        "protocols/time_cut.outcomes",
        "protocols/time_cut_options.outcomes",
    ]


def test_the_macro_file_opens_with_what_it_defines():
    text = (ROOT / "sql" / "sqlsplit.sql").read_text("utf-8")
    listed = re.findall(r"^--   (\w+) +[A-Z]", text.partition("\n\n")[0], re.M)
    assert listed == re.findall(r"MACRO (?!sqlsplit_)(\w+)", text)
