"""Release 0.2.0 wrote the folder and the recipe old_defaults. Never write them again.

Their log runs newest first, and has a user "null", a copy of a target, a session across the cut and
a row that a k-core removes. So today's defaults would refuse it, or give other rows.
"""

import json
from pathlib import Path

import pytest

import sqlsplit

FOLDER = Path(__file__).with_name("format_2") / "old_defaults"
LOG = FOLDER.with_suffix(".csv")
RECIPE = Path(__file__).parents[1] / "recipes" / "format_1" / "old_defaults.toml"
PARTS = ["context", "context", "test", "context", "train", "train", "test", "train", "dropped"]


def parts(split):
    return split.labels["split"].to_pylist()


@pytest.fixture
def run(tmp_path):
    def run(text, source=LOG):
        (tmp_path / "recipe.toml").write_text(text)
        return sqlsplit.run(tmp_path / "recipe.toml", source)

    return run


def test_the_folder_and_the_recipe_give_their_rows(run, tmp_path):
    loaded = sqlsplit.load(FOLDER)
    loaded.write(tmp_path / "again")
    for split in (loaded, sqlsplit.run(FOLDER, LOG), sqlsplit.run(tmp_path / "again", LOG)):
        assert parts(split) == PARTS
    for text in (RECIPE.read_text(), loaded.recipe()):
        # With no fingerprint, no refusal is lifted, and the spelled-out defaults alone must do.
        assert parts(run(text.partition("[expect]")[0])) == PARTS


def test_the_same_steps_in_format_2_have_todays_defaults(run):
    with pytest.raises(sqlsplit.SplitError, match="null_words"):
        run(RECIPE.read_text().partition("[expect]")[0].replace("version = 1", "version = 2"))


def test_sessions_may_overlap_as_they_did(run):
    log = {"user": [1] * 4, "item": list("abcd"), "ts": [1, 2, 3, 4], "visit": [1, 2, 1, 2]}
    split = run('version = 1\n[[steps]]\nleave_last_out.session = "visit"', log)
    assert parts(split) == ["train", "test", "train", "test"]


def test_stray_quotes_are_text_as_they_were(run, tmp_path):
    (log := tmp_path / "log.tsv").write_text('user\titem\tts\n1\t"a" b\t1\n1\t"c\t2\n')
    assert run("version = 1\n[[steps]]\nleave_last_out = {}", log).test["item"].to_pylist() == [
        '"c'
    ]


def test_a_matching_fingerprint_lifts_a_refusal_that_no_argument_does(run):
    log = {"user": [1, 1], "item": [7, 8], "ts": [1, 12]}
    steps = "version = 1\n[[steps]]\nrolling = { folds = 1, horizon = 40, end = 50, fold = 0 }\n"
    with pytest.raises(sqlsplit.SplitError, match="The log ends at 12"):
        run(steps, log)
    with pytest.raises(sqlsplit.SplitError, match="but the fingerprint is"):
        run(f'{steps}[expect]\nfingerprint = "other"', log)
    stated = sqlsplit.time_cut(log, cutoff=10).fingerprint()
    assert parts(run(f'{steps}[expect]\nfingerprint = "{stated}"', log)) == ["train", "test"]


def test_an_export_with_no_fingerprint_is_followed_only_unchecked(tmp_path):
    manifest = json.loads((FOLDER / "manifest.json").read_text()) | {"format": "recbole"}
    manifest.pop("fingerprint", None)
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(sqlsplit.SplitError, match=r"no fingerprint.*check=False"):
        sqlsplit.run(tmp_path, LOG)
    assert parts(sqlsplit.run(tmp_path, LOG, check=False)) == PARTS
