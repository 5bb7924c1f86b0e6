"""Every option of the library is a flag, and recipes have their subcommands."""

import argparse
import json
import os
import subprocess
import sys

import pytest
from comparing import rows_by_part
from pages import ROOT

import sqlsplit
from sqlsplit.command.main import main
from sqlsplit.command.parser import build
from sqlsplit.core.rows.options import OPTIONS
from sqlsplit.features.recipes.rebuilding import PAPERS
from sqlsplit.front import AFTER, BEFORE

EXAMPLE = ROOT / "docs" / "examples" / "ratings.csv"


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return run


def test_every_reading_option_and_step_has_a_flag_and_help_prints():
    [commands] = [a for a in build()._actions if isinstance(a, argparse._SubParsersAction)]
    assert all(sub.format_help() for sub in commands.choices.values())
    names = {*OPTIONS, *BEFORE, *AFTER} - {"connection", "filesystem"}
    flags = commands.choices["time-cut"]._option_string_actions
    assert {f"--{name}".replace("_", "-") for name in names} - set(flags) == set()


@pytest.mark.slow
def test_the_later_steps_are_flags(command):
    words = """--sessionize 30d --derive odd=rating%2=1 --rekey user=session_id,ties=odd,rating
        --k-core 2 --without-repeats --rounds 2 --test 60d --validation 1e-1 --encode-ids cleaned
        --pick-targets last --pick-targets-min-history 1 --drop-cold items --drop-cold-history
        --train-k-core-min-item-rows 3 --encode-order first_seen --look-ahead --out out"""
    assert command("time-cut", EXAMPLE, *words.split())[0] == 0
    log = sqlsplit.read(EXAMPLE).sessionize("30d").derive(odd="rating%2=1")
    log = log.rekey(user="session_id", ties=["odd", "rating"])
    split = sqlsplit.time_cut(
        log.k_core(2, without_repeats=True, rounds=2), "60d", validation=0.1, look_ahead=True
    )
    split = split.train_k_core(min_item_rows=3).drop_cold(users=False, history=True)
    split = split.pick_targets("last", min_history=1).encode(ids="cleaned", order="first_seen")
    assert sqlsplit.load("out").recipe() == split.recipe()
    assert rows_by_part(sqlsplit.load("out")) == rows_by_part(split)


def test_a_number_may_be_a_count_or_be_spelled_in_any_way(command):
    _, out, _ = command("holdout-users", EXAMPLE, "--test", "1e1", "--fold-in", "0.0", "--json")
    assert json.loads(out)["parts"]["test"]["users"] == 10
    assert command("leave-last-out", EXAMPLE, "-n", "two")[0] == 2


@pytest.mark.parametrize(("flag", "rows"), [("--header", 1), ("--no-header", 2)])
def test_header_has_two_flags(command, tmp_path, flag, rows):
    (tmp_path / "log.csv").write_text("a,b\nc,d\n")
    _, out, _ = command("stats", "log.csv", "--names", "user,item", flag, "--json")
    assert json.loads(out)["rows"] == rows


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("user,item,a,b\nu,x,2021-03-01,18:00\nu,y,2021-03-01,09:00\n", "2021-03-01T18:00:00"),
        ('user,item,a,b,"a,b"\nu,x,2021-03-01,18:00,5\n', 5),
    ],
)
def test_a_time_is_two_columns_unless_one_has_that_name(command, tmp_path, text, last):
    (tmp_path / "log.csv").write_text(text)
    _, out, _ = command("stats", "log.csv", "--time", "a,b", "--json")
    assert json.loads(out)["last_time"] == last


def test_stats_names_the_keys_and_shows_dates(command):
    _, out, _ = command("stats", EXAMPLE)
    assert "2024-01-02 02:32:20" in out
    assert "columns: user 'user_id', item 'item_id', time 'timestamp'" in out


@pytest.mark.slow
def test_output_is_utf_8_on_any_console_and_a_dash_is_standard_input():
    finished = subprocess.run(
        [sys.executable, "-m", "sqlsplit", "leave-last-out", "-", "--user", "été→", "--sql"],
        input="été→,item,time\nu,a,1\nu,b,2\n".encode(),
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        cwd=ROOT,
    )
    assert (finished.returncode, finished.stderr) == (0, b"")
    assert '"été→"' in finished.stdout.decode()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--out -", "Name a folder"),
        ("--out unknown://lake/v1", "s3:// and gs:// are known"),
        ("--save-recipe -", "cannot stand for"),
        ("--overwrite --save-recipe log.csv", "log.csv is the input"),
        ("--sql --save-recipe x", "Leave out --save-recipe"),
    ],
)
@pytest.mark.parametrize("protocol", ["leave-last-out", "k-fold -k 2"])
def test_output_that_cannot_be_is_refused(command, tmp_path, protocol, words, message):
    (tmp_path / "log.csv").write_text(text := "user,item,time\nu,a,1\nu,b,2\n")
    if "log.csv" in words and "fold" in protocol:
        words, message = "--save-recipe log.csv/below", "Cannot write"
    status, _, error = command(*protocol.split(), "log.csv", *words.split())
    assert (status, message in error) == (2, True), error
    assert [file.read_text() for file in tmp_path.iterdir()] == [text]


@pytest.mark.slow
def test_a_saved_recipe_runs_and_a_mismatch_exits_1(command, tmp_path):
    command("k-fold", EXAMPLE, "-k", 2, "--dedup", "--save-recipe", "to/split.toml")
    status, out, _ = command("run", "to/split-fold1.toml", EXAMPLE, "--out", "out")
    fold = sqlsplit.k_fold(sqlsplit.read(EXAMPLE).dedup(), 2)[1]
    assert status == 0
    assert f"check: the fingerprint is the recipe's, {fold.fingerprint()}\nfolder: out" in out
    assert command("describe", "out", "--format", "latex")[1] == fold.describe("latex")
    assert command("run", "out", EXAMPLE, "--describe")[1].endswith(f"\n\n{fold.describe()}")
    (tmp_path / "short.csv").write_text("".join(EXAMPLE.read_text().splitlines(True)[:-1]))
    status, out, error = command("run", "out", "short.csv", "--out", "other")
    assert (status, out, (tmp_path / "other").exists()) == (1, "", False)
    assert "the log has 765 rows, not 766" in error
    assert command("run", "out", "short.csv", "--no-check")[0] == 0
    assert command("run", "absent.toml", "short.csv")[0] == 2


def test_recipes_lists_and_prints_what_run_takes(command, tmp_path):
    assert [line.split()[0] for line in command("recipes")[1].splitlines()] == sorted(PAPERS)
    (tmp_path / "mine.toml").write_text(command("recipes", "tgb")[1])
    assert command("run", "mine.toml", EXAMPLE) == command("run", "tgb", EXAMPLE)


@pytest.mark.slow
def test_from_parts_and_evaluate(command, tmp_path):
    (tmp_path / "train.txt").write_text("1 7 8\n2 8 9\n")
    (tmp_path / "test.txt").write_text("1 9\n2 7\n")
    (tmp_path / "model.csv").write_text("user_id,item_id,rank\n1,9,1\n2,8,1\n")
    assert command("from-parts", "train.txt", "test.txt", "--lists", "--out", "out")[0] == 0
    words = "evaluate out model.csv -k 1 --metrics recall --no-baselines --json"
    [row] = json.loads(command(*words.split())[1])["table"]
    assert (row["model"], row["mean"]) == ("model", 0.5)


@pytest.mark.slow
def test_persistent_macros_outlast_the_session(command, duckdb_cli, tmp_path):
    script = command("macros", "--persistent")[1]
    assert duckdb_cli(f".open kept.duckdb\n{script}", cwd=tmp_path).returncode == 0
    query = f"CREATE VIEW log AS FROM '{EXAMPLE}'; FROM leave_last_out('log');"
    assert duckdb_cli(f".open kept.duckdb\n{query}", cwd=tmp_path).stdout.count(",test") == 56


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("leave-last-out --save-recipe y-fold1.csv", "y-fold1.csv exists. Pass overwrite"),
        ("leave-last-out --report y-fold1.csv", "y-fold1.csv exists. Pass overwrite"),
        ("k-fold -k 2 --save-recipe y.csv", "y-fold1.csv exists"),
        ("leave-last-out --report a --save-recipe ./a", "the same file"),
    ],
)
def test_other_files_are_kept_and_nothing_is_written(command, tmp_path, words, message):
    (tmp_path / "y-fold1.csv").write_text(text := "user,item,time\nu,a,1\n")
    status, _, error = command(*words.split(), EXAMPLE, "--out", "out")
    assert (status, message in error) == (2, True), error
    assert [file.read_text() for file in tmp_path.iterdir()] == [text]


def test_a_recipe_replaces_a_file_on_request_but_never_its_input(command, tmp_path):
    assert command("leave-last-out", EXAMPLE, "--out", "o", "--save-recipe", "o/r.toml")[0] == 0
    again = "leave-last-out", EXAMPLE, "--n", 2, "--overwrite", "--save-recipe"
    assert command(*again, "o/r.toml")[0] == 0
    assert "a file of a written split" in command(*again, "o/manifest.json")[2]
    words = "--drop-cold", "--overwrite", "--save-recipe", "o/r.toml"
    assert "r.toml is the input" in command("run", "o/r.toml", EXAMPLE, *words)[2]
    assert (tmp_path / "o/r.toml").read_text() == sqlsplit.leave_last_out(EXAMPLE, 2).recipe()


def test_the_check_says_that_it_came_before_added_steps(command):
    command("leave-last-out", EXAMPLE, "--save-recipe", "r.toml")
    fingerprint = sqlsplit.leave_last_out(EXAMPLE).fingerprint()
    assert f"{fingerprint} (before the steps" in command("run", "r.toml", EXAMPLE, "--drop-cold")[1]
