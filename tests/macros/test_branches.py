"""A Jinja branch in a rule reaches the macro file, or the generator stops."""

import duckdb
import jinja2
import pytest

from sqlsplit.core.engine.steps import Sql
from sqlsplit.core.engine.templates import SOURCES
from sqlsplit.macros import rendering
from sqlsplit.macros.unknown import Unknown
from sqlsplit.macros.variants import BranchError, step

VALUES = {"n": Unknown("n", Sql("n")), "by": Unknown("by", Sql("by_"), ("row", "user", "item"))}


@pytest.fixture
def follow(monkeypatch):
    """The query for a branch, which stands in a rule or in a macro that the rule imports."""

    def follow(branch, imported):
        files = {
            "rule.sql": "{% import 'other.sql' as other %}{{ other.piece(n, by) }}",
            "other.sql": f"{{% macro piece(n, by) %}}{branch}{{% endmacro %}}",
        }
        loader = jinja2.DictLoader(files if imported else {"rule.sql": branch})
        environment = rendering.generating().overlay(loader=jinja2.ChoiceLoader([loader, SOURCES]))
        monkeypatch.setattr(rendering, "generating", lambda: environment)
        return step("rule", VALUES)[1]

    return follow


@pytest.mark.parametrize("imported", [False, True])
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
def test_a_branch_on_a_number_is_refused(branch, imported, follow):
    with pytest.raises(BranchError, match="rule needs the value of `n`"):
        follow(branch, imported)


@pytest.mark.parametrize(
    ("template", "queries"),
    [
        ("SELECT x FROM numbers\nWHERE x {{ '>' if by == 'row' else '<' }} 2", 1),
        ("SELECT x FROM numbers\n{% if by != 'item' %}\nWHERE x > 1\n{% endif %}", 1),
        ("SELECT\n    abs(x + {{ {'row': 1, 'user': 2, 'item': 3}[by] }}) AS y\nFROM numbers", 1),
        ("SELECT {{ 'x' if by == 'row' else \"'text'\" }} AS y FROM numbers", 2),
        ("SELECT x FROM numbers\nWHERE x > {{ 0 if n is none else n }}", 2),
        ("WITH a AS (FROM numbers)\n\nSELECT x FROM a{{ ' LIMIT 1' if by == 'user' else '' }}", 2),
    ],
)
def test_a_macro_takes_the_branch_that_python_takes(template, queries, follow):
    query = follow(template, imported=True)
    assert query.count("SELECT") == queries
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE numbers AS FROM range(5) AS numbers (x)")
        connection.execute(f"CREATE MACRO rule(n, by_) AS TABLE {query}")
        for n, by in [(None, "row"), (2, "user"), (3, "item")]:
            expected = connection.sql(jinja2.Template(template).render(n=n, by=by)).fetchall()
            assert connection.execute("FROM rule(?, ?)", [n, by]).fetchall() == expected
