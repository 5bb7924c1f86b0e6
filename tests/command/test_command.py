"""The command mirrors the library."""

import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from comparing import rows_by_part

import sqlsplit
from sqlsplit.command.main import main
from sqlsplit.front import PROTOCOLS

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "docs" / "examples" / "ratings.csv"
CALLS = {
    "leave_last_out": {"n": 2, "validation": 1, "short_users": "train", "ties": "hash"},
    "user_ratio": {"test": 0.07, "rounding": "round", "ties": ["rating"]},
    "last_window": {"duration": "20d", "validation_duration": 864000},
    "time_cut": {"cutoff": "2024-09-01", "gap": "2d", "target": "random", "seed": 3},
    "rolling": {"folds": 2, "horizon": "30d"},
    "holdout_users": {"fold_in": 0.5, "by": "newest"},
    "holdout_items": {"test": 0.1, "validation": 0.1},
    "random_split": {"per_user": True},
    "k_fold": {"k": 3, "seed": 4},
}


@pytest.fixture
def command(capsys):
    def run(*arguments):
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return run


def flags(arguments):
    for name, value in arguments.items():
        yield "--" + name.replace("_", "-")
        if value is not True:
            yield ",".join(value) if isinstance(value, list) else value


@pytest.mark.sampled(9)
@pytest.mark.parametrize("name", PROTOCOLS)
def test_a_subcommand_writes_what_its_function_returns(command, tmp_path, name):
    arguments = [*flags(CALLS[name]), "--drop-cold", "users", "--json", "--out", tmp_path]
    status, out, _ = command(name.replace("_", "-"), EXAMPLE, *arguments)
    made, printed = getattr(sqlsplit, name)(EXAMPLE, **CALLS[name]), json.loads(out)
    folders = [tmp_path / f"fold={n}" for n in range(len(made))] if isinstance(made, list) else None
    triples = zip(made, printed, folders, strict=True) if folders else [(made, printed, tmp_path)]
    assert status == 0
    for split, summary, folder in triples:
        expected = split.drop_cold(items=False)
        assert rows_by_part(sqlsplit.load(folder)) == rows_by_part(expected)
        assert summary == expected.summary() | {"folder": str(folder)}


@pytest.mark.slow
def test_cleaning_flags_apply_in_the_order_given(command):
    steps = "--k-core 2 --min-item-rows 9 --where rating>3 --dedup last --k-core 3 --drop-repeats"
    _, out, _ = command("leave-last-out", EXAMPLE, *steps.split(), "--sessionize", "1h")
    log = sqlsplit.read(EXAMPLE).k_core(2, min_item_rows=9).where("rating>3").dedup("last")
    log = log.k_core(3).drop_repeats().sessionize("1h")
    assert out == f"{sqlsplit.leave_last_out(log)}\n"
    assert json.loads(command("stats", EXAMPLE, *steps.split(), "--json")[1]) == log.stats()
    assert f"{log.stats()['density']:.4%}" in command("stats", EXAMPLE, *steps.split())[1]


def test_sql_prints_a_script_for_the_duckdb_cli(command, duckdb_cli):
    status, script, _ = command("leave-last-out", EXAMPLE, "--sql")
    assert (status, duckdb_cli(script).stdout.count(",test,")) == (0, 56)


@pytest.mark.slow
def test_macros_prints_the_committed_file(command):
    assert command("macros") == (0, (ROOT / "sql" / "sqlsplit.sql").read_text(), "")


@pytest.mark.slow
def test_a_failed_audit_or_verify_exits_1(command, tmp_path):
    assert command("leave-last-out", EXAMPLE, "--out", tmp_path)[0] == 0
    files = tmp_path / "train.parquet", tmp_path / "test.parquet"
    assert command("audit", tmp_path)[0] == command("verify", tmp_path)[0] == 0
    status, out, _ = command("audit", *files, "--max", "future_rows=0")
    assert (status, out.splitlines()[0]) == (1, "audit failed: future_rows is above 0")
    assert command("audit", *files[::-1])[0] == 1
    status, out, _ = command("audit", *files[::-1], "--max", "user_leaks=none", "--json")
    assert (status, json.loads(out)["test"]["user_leaks"]) == (0, 706)
    files[1].unlink()
    status, out, _ = command("verify", tmp_path)
    assert status == 1
    assert "test.parquet is missing" in out


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([EXAMPLE, "--user", "who"], "user='who' is not a column"),
        ([EXAMPLE, "-n", 0], "n must be a whole number, 1 or more, not 0"),
        (["none.csv"], "No such file"),
        ([EXAMPLE, "--memory-limit", "lots"], "memory_limit='lots'"),
        ([EXAMPLE, "--threads", 0], "threads=0"),
        ([EXAMPLE, "--where", "stars > 3"], "stars"),
        ([EXAMPLE, "--format", "csv"], "--format needs --out"),
        ([EXAMPLE, "--out", EXAMPLE.parent], "--overwrite"),
        ([EXAMPLE, "--out", EXAMPLE / "below"], "Cannot write"),
    ],
)
def test_bad_input_exits_2_with_a_plain_message(command, arguments, message):
    status, out, error = command("leave-last-out", *arguments)
    assert (status, out) == (2, "")
    assert error.startswith("sqlsplit: ")
    assert message in error


def test_warnings_go_to_standard_error(command, tmp_path):
    (tmp_path / "log.csv").write_text("user,item,time\nu,a,1\nu,b,\nu,c,2\n")
    _, out, error = command("leave-last-out", tmp_path / "log.csv", "--json")
    assert json.loads(out)["dropped"] == {"missing_time": 1}
    assert error.startswith("sqlsplit: warning: 1 of 3 rows have no time")


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_long_query_shows_progress_on_a_terminal_and_can_be_stopped(stop):
    endless = "rating < (SELECT sum(hash(range)) FROM range(10000000000000))"
    arguments = ["leave-last-out", EXAMPLE, "--where", endless, "--threads", "1"]
    screen, terminal = pty.openpty()
    with subprocess.Popen([sys.executable, "-m", "sqlsplit", *arguments], stderr=terminal) as run:
        os.close(terminal)
        try:
            shown = b""
            while b"s  where" not in shown:
                shown += os.read(screen, 999)
            run.send_signal(stop)
            assert run.wait(60) == 130
        finally:
            run.kill()
    assert b"sqlsplit: interrupted" in os.read(screen, 9999)
    os.close(screen)


def test_folds_of_two_runs_never_mix(tmp_path, capsys):
    def run(*words):
        return main(["k-fold", str(EXAMPLE), "--out", str(tmp_path), *words])

    assert run("--k", "3", "--fold", "2") == 0
    assert run("--k", "3") == 2
    assert run("--k", "2", "--overwrite") == 2
    assert "fold=2 of a run with more than 2 folds" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["fold=2"]


def test_a_split_is_not_written_among_earlier_folds(tmp_path, capsys):
    assert main(["k-fold", str(EXAMPLE), "--k", "2", "--out", str(tmp_path)]) == 0
    assert main(["leave-last-out", str(EXAMPLE), "--out", str(tmp_path), "--overwrite"]) == 2
    assert "holds the folds of an earlier run" in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fold=0", "fold=1"]


def test_a_refusal_gives_the_flags_that_work(tmp_path, capsys):
    log = tmp_path / "log.csv"
    log.write_text("user,item,time\n1,e,9\n1,d,9\n1,c,7\n1,b,5\n1,a,3\n")
    for words, advice in (
        (["leave-last-out", str(log)], "--ties reversed"),
        (["time-cut", str(EXAMPLE), "--test", "0.2", "--k-core", "5"], "--look-ahead"),
    ):
        assert main(words) == 2
        assert f" is {advice}\n" in capsys.readouterr().err
        assert main([*words, *advice.split()]) == 0


def test_folds_are_not_hidden_beneath_an_earlier_split(tmp_path, capsys):
    assert main(["leave-last-out", str(EXAMPLE), "--out", str(tmp_path)]) == 0
    assert main(["k-fold", str(EXAMPLE), "--out", str(tmp_path), "--overwrite"]) == 2
    assert "read in place of the folds" in capsys.readouterr().err
    assert not list(tmp_path.glob("fold=*"))
