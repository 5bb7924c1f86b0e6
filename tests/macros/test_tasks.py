"""A task gives Python's queries, baselines and figures in the real DuckDB CLI and dbt."""

from dataclasses import replace

import pytest
from dbt_project import Project, Source, needs_dbt
from dbt_project import call as in_dbt
from macro_logs import chain
from macro_tasks import assert_same, drawn_case, with_sources
from shell import call


def two_calls(seed, other=False):
    """A call takes about a second to plan, so each task goes through half of the macros."""
    case = drawn_case(seed)
    macros = ["queries", "score"] if seed // 2 % 2 != other else ["baseline", "evaluate"]
    return replace(case, calls={macro: case.calls[macro] for macro in macros})


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_random_tasks_in_the_cli(seed, shell):
    case = two_calls(seed)
    setup = chain(shell.table(case.log), case.steps, "labelled")
    calls = [
        call(macro, "labelled", **with_sources(arguments, shell.table))
        for macro, (arguments, _) in case.calls.items()
    ]
    results = shell.run([(setup, calls[0]), *calls[1:]])
    for text, (_, expected), result in zip(calls, case.calls.values(), results, strict=True):
        assert_same(result, expected, text)


@needs_dbt
def test_random_tasks_in_dbt(tmp_path):
    project, calls, expected = Project(tmp_path), [], []
    for seed in range(8, 16):
        # The same kinds of rivals as in the CLI, through the other two macros.
        case = two_calls(seed, other=True)
        source = project.table(case.log)
        for name, arguments in case.steps:
            source = in_dbt(name, source, **arguments)
        project.write(f"models/labelled_{seed}.sql", f"{{{{ {source} }}}}")
        for macro, (arguments, rows) in case.calls.items():
            given = with_sources(arguments, lambda table: Source(project.table(table)))
            calls.append(in_dbt(macro, f"ref('labelled_{seed}')", **given))
            expected.append(rows)
    for text, rows, result in zip(calls, expected, project.run(calls), strict=True):
        assert_same(result, rows, text)
