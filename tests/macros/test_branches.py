"""A Jinja branch in a rule reaches the macro file and dbt, or the generator stops."""

import os
import subprocess
import sys

import jinja2
import pytest
from pages import copy_project

from sqlsplit.core.engine.steps import Sql
from sqlsplit.macros import rendering
from sqlsplit.macros.merging import merged
from sqlsplit.macros.unknown import Unknown
from sqlsplit.macros.variants import BranchError, variants

TARGETS = ["file", "dbt"]
VALUES = {
    "n": Unknown("n", Sql("{{ n }}")),
    "by": Unknown("by", Sql("{{ by }}"), {"'row'": "row", "'user'": "user"}),
}


@pytest.fixture
def follow(monkeypatch):
    """The variants of a branch, which stands in a rule or in a macro that the rule imports."""

    def follow(branch, target, imported):
        files = {
            "rule.sql": "{% import 'other.sql' as other %}{{ other.piece(n, by) }}",
            "other.sql": f"{{% macro piece(n, by) %}}{branch}{{% endmacro %}}",
        }
        loader = jinja2.DictLoader(files if imported else {"rule.sql": branch})
        environment = rendering.generating(target).overlay(loader=loader)
        monkeypatch.setattr(rendering, "generating", lambda _: environment)
        return variants("rule", VALUES, target)

    return follow


@pytest.mark.parametrize("imported", [False, True])
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    "branch",
    [
        "{% if n == 1 %}A{% endif %}",
        "{% if 1 != n %}A{% endif %}",
        "{% if n %}A{% else %}B{% endif %}",
        "{% if not n %}A{% endif %}",
        "{% if n + 1 > 2 %}A{% endif %}",
        "{% if n in (1, 2) %}A{% endif %}",
        "{% if n is odd %}A{% endif %}",
        "{% if n is integer %}A{% endif %}",
        "{% if n | int == 1 %}A{% endif %}",
        "{% if n | string == '1' %}A{% endif %}",
        "{% if n.startswith('a') %}A{% endif %}",
        "{% if n is not none and n > 1 %}A{% endif %}",
        "{% if by == 'user' %}{% if n == 1 %}A{% endif %}{% endif %}",
        "{% set size = n %}{{ 'A' if size == 1 else 'B' }}",
        "{{ {1: 'A'}.get(n, 'B') }}",
        "{% for _ in range(n) %}A{% endfor %}",
    ],
)
def test_a_branch_on_a_number_is_refused(branch, target, imported, follow):
    with pytest.raises(BranchError, match="rule needs the value of `n`"):
        follow(branch, target, imported)


@pytest.mark.parametrize("imported", [False, True])
@pytest.mark.parametrize(
    ("branch", "queries"),
    [
        ("{{ n }}, {{ by }}", ["{{ n }}, {{ by }}"]),
        ("{{ 'A' if n is none else n }}", ["A", "{{ n }}"]),
        ("{{ 'A' if n is used else 'B' }}", ["A"]),
        ("{{ 'A' if by.startswith('r') else 'B' }}", ["A", "B"]),
        ("{{ {'row': 'A', 'user': 'B'}[by] }}", ["A", "B"]),
    ],
)
def test_the_macro_file_follows_choices_and_what_is_unset(branch, queries, imported, follow):
    assert list(follow(branch, "file", imported).queries.values()) == queries


@pytest.mark.parametrize("imported", [False, True])
def test_dbt_takes_the_branch_that_python_takes(imported, follow):
    branch = "{% if n is none %}A{% elif n is used and by == 'row' %}B{% else %}C{% endif %}"
    stock = jinja2.Template(merged(follow(branch, "dbt", imported)))
    calls = [(n, by) for by in ("'row'", "'user'") for n in ("NULL", "0", "2")]
    assert [stock.render(n=n, by=by).strip() for n, by in calls] == list("ACBACC")


@pytest.mark.sampled(2)
@pytest.mark.parametrize("file", ["file import macro_file", "dbt import package_files"])
def test_the_generator_stops_at_such_a_branch_in_a_real_rule(file, tmp_path):
    rule = copy_project(tmp_path) / "sql/protocols/leave_last_out.sql"
    rule.write_text(rule.read_text("utf-8") + "{% if n == 1 %}LIMIT 1{% endif %}\n", "utf-8")
    finished = subprocess.run(
        [sys.executable, "-c", f"from sqlsplit.macros.{file} as make; make()"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert "protocols/leave_last_out needs the value of `n`" in finished.stderr
