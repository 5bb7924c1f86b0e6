"""A split's recipe, and its written folder, give that split again from a copy of the log."""

import hashlib
import json
import shutil
import tomllib

import pyarrow.parquet as pq
import pytest
from comparing import rows_by_part
from pages import ROOT

import sqlsplit
from sqlsplit import SplitError
from sqlsplit.features.recipes import toml
from sqlsplit.front import STEPS

pytestmark = pytest.mark.filterwarnings("ignore:.*empty:sqlsplit.SplitWarning")

EXAMPLE = ROOT / "docs" / "examples" / "ratings.csv"
FORMAT_1 = ROOT / "tests" / "store" / "format_1"
NAMES = ["who", "what", "rating", "when"]
OPTIONS = {"names": NAMES, "delimiter": "^", "user": "who", "item": "what", "time": "when"}


def cut(log):
    return sqlsplit.time_cut(log, "60d", validation=0.2, gap="3d")


SPLITS = {
    "derive from_column": lambda log: sqlsplit.from_column(
        log.derive(part="if(item_id % 3 = 0, 'test', 'train')"), "part"
    ),
    "leave_last_out where dedup": lambda log: sqlsplit.leave_last_out(
        log.where("rating > 1 AND \"what\" <> 3 OR 'é\\' = ''").dedup("last"), 2, validation=1
    ),
    "user_ratio drop_repeats k_core": lambda log: sqlsplit.user_ratio(
        log.drop_repeats().k_core(4, rounds=1), "0.30000000000000000001"
    ),
    "last_window drop_seen": lambda log: sqlsplit.last_window(log, "20d").drop_seen(),
    "rolling": lambda log: sqlsplit.rolling(log, 3, "30d", step="10d")[1],
    "k_fold": lambda log: sqlsplit.k_fold(log, 3, seed=-4)[2],
    "holdout_items": lambda log: sqlsplit.holdout_items(log, 0.1, seed=2),
    "holdout_users pick_targets": lambda log: sqlsplit.holdout_users(
        log, 10, fold_in=0
    ).pick_targets(share=0.5, seed=1),
    "random_split sessionize derive rekey": lambda log: sqlsplit.random_split(
        log.sessionize("30d")
        .derive(rows="nullif(session_id, 3)", step="rows + 1")
        .rekey(user="step", ties=["rating"])
    ),
    "time_cut train_k_core drop_cold refit encode": lambda log: (
        cut(log).train_k_core(6).drop_cold().refit().encode(1, ids="cleaned")
    ),
    # Indexes follow train, so these differ from the splits that are encoded last.
    "encode refit": lambda log: cut(log).train_k_core(6).encode().drop_seen().refit(),
    "encode train_k_core": lambda log: cut(log).refit().encode().train_k_core(9),
}


@pytest.fixture(scope="module")
def raw(tmp_path_factory):
    """A file that cannot be read unaided."""
    file = tmp_path_factory.mktemp("raw") / "log.txt"
    file.write_text(EXAMPLE.read_text().partition("\n")[2].replace(",", "^"))
    return file


@pytest.fixture(scope="module")
def log(raw):
    return sqlsplit.read(raw, **OPTIONS)


@pytest.fixture(scope="module")
def copy(log, tmp_path_factory):
    file = tmp_path_factory.mktemp("copy") / "other.parquet"
    pq.write_table(log.table, file)
    return file


def saved(split, folder):
    (folder / "split.toml").write_text(split.recipe(), encoding="ascii")
    return folder / "split.toml"


def test_every_step_is_tried():
    assert set(" ".join(SPLITS).split()) == set(STEPS)


@pytest.mark.sampled(8)
@pytest.mark.filterwarnings("ignore:.*have no user:sqlsplit.SplitWarning")
@pytest.mark.parametrize("name", SPLITS)
def test_a_copy_in_another_format_gives_the_same_split(name, log, copy, tmp_path):
    split = SPLITS[name](log)
    again = sqlsplit.run(saved(split, tmp_path), copy)
    assert again.fingerprint() == split.fingerprint()
    assert rows_by_part(again) == rows_by_part(split)


@pytest.mark.sampled(2)
@pytest.mark.parametrize("format", ["csv", "lightgcn"])
def test_a_written_folder_is_a_recipe(format, log, raw, tmp_path):
    split = cut(log.dedup()).train_k_core(6).drop_seen().refit()
    split.write(tmp_path / "split", format)
    assert rows_by_part(sqlsplit.run(tmp_path / "split", raw)) == rows_by_part(split)
    if format == "csv":
        assert sqlsplit.load(tmp_path / "split").recipe() == split.recipe()


def test_a_recipe_states_the_source_and_each_count_but_no_path(log, raw):
    split = sqlsplit.leave_last_out(log.where("rating > 2"), validation=1)
    kept = sum(rating > 2 for rating in log.table["rating"].to_pylist())
    parts = {p: getattr(split, p).num_rows for p in ("train", "validation", "test", "context")}
    assert tomllib.loads(split.recipe()) == {
        "version": 2,
        "read": OPTIONS,
        "steps": [
            {"where": {"sql": "rating > 2"}, "rows": kept},
            {"leave_last_out": {"validation": 1}, "rows": parts},
        ],
        "expect": {
            "raw_rows": 766,
            "complete_rows": 766,
            "fingerprint": split.fingerprint(),
            "files": [{"name": "log.txt", "sha256": hashlib.sha256(raw.read_bytes()).hexdigest()}],
        },
    }
    assert str(raw.parent) not in split.recipe()


def test_any_text_survives_toml():
    texts = ["", '"', "\\", "\x00\x7f\r\n\t", "é😀", "a b", "'''"]
    entries = {text: [text, {text: 1e-07}] for text in texts}
    assert tomllib.loads(toml.table("", entries).encode("ascii").decode()) == entries


def test_lists_become_an_ordered_log_in_another_format(tmp_path):
    (tmp_path / "lists.txt").write_text("1 9 8 7\n2 7 9\n")
    split = sqlsplit.leave_last_out(tmp_path / "lists.txt", lists=True)
    pq.write_table(sqlsplit.read(tmp_path / "lists.txt", lists=True).table, tmp_path / "a.parquet")
    again = sqlsplit.run(saved(split, tmp_path), tmp_path / "a.parquet")
    assert again.test["item_id"].to_pylist() == [7, 9]


SMALL = {"user": [1, 1, 1, 2, 2, 3], "item": [7, 8, 9, 7, 8, 7], "ts": [1, 2, 8, 3, 9, 4]}


@pytest.mark.sampled(4)
@pytest.mark.filterwarnings("ignore:.*have no user:sqlsplit.SplitWarning")
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({name: column[1:] for name, column in SMALL.items()}, "the log has 5 rows, not 6"),
        ({"user": [1, 1, 1, 2, 2, None]}, "reading kept 5 rows, not 6"),
        ({"item": [7, 7, 9, 7, 8, 7]}, "step 1, dedup(), left 5 rows, not 6"),
        ({"user": [1, 1, 1, 2, 4, 3]}, "step 2, k_core(min_user_rows=2), left 3 rows, not 5"),
        (
            {"ts": [1, 6, 8, 3, 9, 4]},
            "step 3, time_cut(cutoff=5, look_ahead=True), left 2 train rows, not 3; 3 test rows",
        ),
        ({"item": [7, 8, 9, 9, 8, 7]}, "step 4, drop_cold(), left 2 test rows, not 1"),
        ({"ts": [0, 2, 8, 3, 9, 4]}, "no count differs, but the fingerprint is"),
    ],
)
def test_a_changed_log_fails_at_the_first_step_that_differs(change, message, tmp_path):
    log = sqlsplit.read(SMALL).dedup().k_core(min_user_rows=2)
    recipe = saved(sqlsplit.time_cut(log, cutoff=5, look_ahead=True).drop_cold(), tmp_path)
    with pytest.raises(SplitError) as raised:
        sqlsplit.run(recipe, SMALL | change)
    assert f"This is not the split of {recipe}: {message}" in str(raised.value)


def test_a_mismatch_says_whether_the_file_is_the_same(log, raw, copy, tmp_path):
    recipe = saved(sqlsplit.leave_last_out(log), tmp_path)
    recipe.write_text(recipe.read_text().replace("leave_last_out = {}", "leave_last_out.n = 2"))
    with pytest.raises(SplitError, match="The source has the recipe's SHA-256"):
        sqlsplit.run(recipe, raw)
    with pytest.raises(SplitError, match=r"is not, byte for byte, 'log\.txt'"):
        sqlsplit.run(recipe, copy)
    unchecked = sqlsplit.run(recipe, raw, check=False)
    assert rows_by_part(unchecked) == rows_by_part(sqlsplit.leave_last_out(log, 2))


def test_options_are_laid_over_the_recipe_and_its_keys_never_fall_back(log, tmp_path):
    recipe = saved(split := sqlsplit.leave_last_out(log), tmp_path)
    with pytest.raises(SplitError, match="user='who' is not a column"):
        sqlsplit.run(recipe, EXAMPLE, delimiter=",")
    again = sqlsplit.run(recipe, EXAMPLE, **dict.fromkeys(OPTIONS))
    assert again.fingerprint() == split.fingerprint()


@pytest.mark.parametrize("format", ["parquet", "lightgcn"])
def test_a_folder_written_with_no_fingerprint_refuses_other_rows(tmp_path, format):
    split = sqlsplit.leave_last_out(SMALL).drop_cold()
    split.write(tmp_path, format)
    assert sqlsplit.run(tmp_path, SMALL).test.equals(split.test)
    with pytest.raises(SplitError, match="no count differs, but the fingerprint is"):
        sqlsplit.run(tmp_path, SMALL | {"ts": [0, 2, 8, 3, 9, 4]})


def test_a_source_that_is_gone_leaves_only_its_name(tmp_path):
    split = sqlsplit.leave_last_out(shutil.copy(EXAMPLE, tmp_path))
    (tmp_path / "ratings.csv").unlink()
    assert tomllib.loads(split.recipe())["expect"]["files"] == [{"name": "ratings.csv"}]


@pytest.mark.sampled(2)
@pytest.mark.filterwarnings("ignore:.*have no user:sqlsplit.SplitWarning")
@pytest.mark.parametrize("name", ["parquet", "encoded_csv"])
def test_a_folder_of_format_1_runs(name, tmp_path):
    stated = json.loads((FORMAT_1 / name / "manifest.json").read_text())["fingerprint"]
    assert sqlsplit.run(FORMAT_1 / name, FORMAT_1 / "log.csv").fingerprint() == stated
    recipe = saved(sqlsplit.load(FORMAT_1 / name), tmp_path)
    assert sqlsplit.run(recipe, FORMAT_1 / "log.csv").fingerprint() == stated
