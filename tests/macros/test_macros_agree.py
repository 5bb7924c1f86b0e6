"""In the real DuckDB CLI, each macro gives the reference's rows, in any time zone."""

import pytest
import reference
from comparing import input_rows, rows_of
from pages import ROOT
from shell import call, outcomes
from strategies import CLEANING, PROTOCOLS, cases, cleaned, examples, valid_cases

import sqlsplit

ZONES = ["Asia/Tokyo", "America/St_Johns", "UTC"]


def protocol_call(case, source, fold):
    folded = {"fold": fold} if case.protocol in ("rolling", "k_fold") else {}
    return call(case.protocol, source, **case.arguments, **folded, **case.options)


def holds_nothing_out(split):
    return split.log.rows and not {"test", "short_user"} & set(split.outcomes)


@pytest.mark.sampled(5)
@pytest.mark.parametrize("name", PROTOCOLS)
def test_a_protocol_macro_agrees_with_the_reference(name, shell):
    batch, queries = [], []
    for number, case in enumerate(examples(cases(name), 0.8 if name == "time_cut" else 0.4)):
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
        payload = result.drop_columns(["split", "drop_reason"])
        assert payload.schema == stored.schema, case
        assert rows_of(payload) == rows_of(case.table), case


@pytest.mark.slow
def test_cleaning_macros_chain_in_any_order(shell):
    steps = [name for name in CLEANING if name != "where"]
    batch, queries = examples(cleaned(steps, most=3), 0.8), []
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
        assert rows_of(result) == [rows[row.pos] for row in log.rows], case


@pytest.mark.slow
def test_macros_chain_through_views(shell):
    views = (
        "CREATE VIEW core AS FROM k_core('docs/examples/ratings.csv', 3);"
        "CREATE VIEW labelled AS FROM leave_last_out('core');"
        "CREATE VIEW warm AS FROM drop_cold('labelled');"
    )
    [result] = shell.run([(views, "FROM audit('warm')")])
    split = sqlsplit.leave_last_out(sqlsplit.read(ROOT / "docs/examples/ratings.csv").k_core(3))
    assert result.to_pylist() == [{"part": "test"} | split.drop_cold().audit().counts()]


@pytest.mark.slow
def test_drop_cold_and_audit_take_what_a_protocol_returns(shell):
    batch, queries = [], []
    for number, case in enumerate(examples(valid_cases(), 0.6)):
        split = case.expected()[0]
        if holds_nothing_out(split):
            continue
        flags = {"users": number % 4 != 1, "items": number % 4 != 2}
        keys = {role: case.options[role] for role in ("user", "item", "time")}
        labelled = f"labelled_{number}"
        create = f"CREATE TABLE {labelled} AS {protocol_call(case, shell.table(case.table), 0)};"
        queries += [(create, call("drop_cold", labelled, **flags, **keys))]
        queries += [call("audit", labelled, **keys)]
        batch.append((case, split, flags))
    results = shell.run(queries, TZ="Asia/Tokyo")
    for (case, split, flags), warm, audit in zip(batch, results[::2], results[1::2], strict=True):
        assert outcomes(warm) == split.drop_cold(**flags).outcomes, case
        assert rows_of(warm.drop_columns(["split", "drop_reason"])) == rows_of(case.table), case
        parts = ["validation", "test"] if split.parts["validation"] else ["test"]
        assert audit.to_pylist() == [{"part": part} | split.audit(part) for part in parts], case
