"""In the real DuckDB CLI, a chain from cleaning to metrics gives Python's rows and figures."""

import pytest
from chains import assert_as_in_python, chain
from comparing import quietly
from shell import call

import sqlsplit


def on(macro, tables, arguments):
    first, names = f"'{tables[0]}'", ", ".join(f"'{name}'" for name in tables)
    return call(macro, tables[0], **arguments).replace(first, names, 1)


@pytest.mark.sampled(6)
@pytest.mark.parametrize("seeds", [range(n, n + 3) for n in range(0, 18, 3)], ids=str)
def test_a_random_chain(seeds, shell):
    chains, queries = [(each, each.expected()) for each in map(chain, seeds)], []
    for each, expected in chains:
        # Each result is a table, named as the shell numbers its queries.
        source = shell.table(each.log)
        for macro, arguments in each.steps():
            queries.append(call(macro, source, **arguments))
            source = f"result_1_{len(queries) - 1}"
        sources = {term: shell.table(rows) for term, rows in each.sources.items()}
        task, lists = f"result_1_{len(queries)}", shell.table(expected.get("lists", each.log))
        queries += [
            call("task", source, **each.terms | sources),
            on("evaluate", [source, task, lists], each.measure),
            on("baseline", [source, task], each.baseline),
        ]
    results = iter(shell.run(queries, TZ="Asia/Tokyo"))
    for each, expected in chains:
        steps = [next(results) for _ in each.steps()]
        labelled = next((step for step in steps if isinstance(step, str)), steps[-1])
        assert_as_in_python(each, expected, [labelled, *(next(results) for _ in range(3))])
        if "task" in expected:
            # Python is told nothing, and gets the rows in another order.
            with quietly():
                split = sqlsplit.from_column(labelled.sort_by("split"))
                task = split.task(**each.terms | each.sources)
            assert split.fingerprint() == expected["split"].fingerprint(), each
            assert task.fingerprint() == expected["task"].fingerprint(), each
