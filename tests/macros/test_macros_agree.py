"""In the real DuckDB CLI, each macro gives the reference's rows, in any time zone."""

import pytest
import reference
from comparing import input_rows, rows_of
from shell import call, outcomes
from strategies import CLEANING, PROTOCOLS, cases, cleaned, examples

ZONES = ["Asia/Tokyo", "America/St_Johns", "UTC"]


def protocol_call(case, source, fold):
    folded = {"fold": fold} if case.protocol in ("rolling", "k_fold") else {}
    return call(case.protocol, source, **case.arguments, **folded, **case.options)


def holds_nothing_out(split):
    return split.log.rows and not {"test", "short_user"} & set(split.outcomes)


@pytest.mark.sampled(9)
@pytest.mark.parametrize("name", PROTOCOLS)
def test_a_protocol_macro_agrees_with_the_reference(name, shell):
    batch, queries = [], []
    for number, case in enumerate(examples(cases(name), 0.5 if name == "time_cut" else 0.25)):
        expected, source = case.expected(), shell.table(case.table)
        fold = number % len(expected or [None])
        batch.append((case, expected and expected[fold]))
        queries += [protocol_call(case, source, fold), f"FROM {source}"]
    results = shell.run(queries, TZ=ZONES[PROTOCOLS.index(name) % 3])
    for (case, expected), result, stored in zip(batch, results[::2], results[1::2], strict=True):
        if expected is None or holds_nothing_out(expected):
            assert "sqlsplit: " in str(result), case
            continue
        assert not isinstance(result, str), (result, case)
        assert outcomes(result) == expected.outcomes, case
        payload = result.drop_columns(["split", "drop_reason", "sqlsplit"])
        assert payload.schema == stored.schema, case
        assert rows_of(payload) == rows_of(case.table), case


@pytest.mark.slow
def test_cleaning_macros_chain_in_any_order(shell):
    steps = [name for name in CLEANING if name != "where"]
    batch, queries = examples(cleaned(steps, most=3), 0.4), []
    for case in batch:
        chain, source = [], shell.table(case.table)
        for name, arguments in case.cleaning:
            chain.append(f"after_{name} AS ({call(name, source, **arguments, **case.options)})")
            source = f"after_{name}"
        queries.append(f"WITH {', '.join(chain)} FROM {source}")
    for case, result in zip(batch, shell.run(queries, TZ="Asia/Tokyo"), strict=True):
        assert not isinstance(result, str), (result, case)
        log = case.log(reference)
        rows = input_rows(case.table, log)
        kept = result.drop_columns([name for name in result.schema.names if name == "sqlsplit"])
        assert rows_of(kept) == [rows[row.pos] for row in log.rows], case
