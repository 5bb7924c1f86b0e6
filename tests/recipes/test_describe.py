"""A description has the split's own figures, and users' text stays text in it."""

import sqlsplit
from sqlsplit.core.version import VERSION

LOG = {"user": [1, 1, 1, 2, 2, 3], "item": [7, 7, 8, 7, 9, 6], "ts": [1, 2, 3, 4, 5, 6]}


def test_markdown():
    split = sqlsplit.leave_last_out(sqlsplit.read(LOG).k_core(min_user_rows=2))
    assert split.describe() == (
        "| Data | Rows | Users | Items | Rows per user | Density |\n"
        "|---|--:|--:|--:|--:|--:|\n"
        "| Raw | 6 | 3 | 4 | 2.0 | 41.6667% |\n"
        "| Cleaned | 5 | 2 | 3 | 2.5 | 66.6667% |\n"
        "| Train | 3 | 2 | 1 | 1.5 | 100.0000% |\n"
        "| Test | 2 | 2 | 2 | 1.0 | 50.0000% |\n\n"
        f"We prepared 6 interactions with sqlsplit {VERSION}. "
        "We removed users with fewer than 2 interactions, repeatedly until none was left, "
        "which left 5 interactions. "
        "We held out each user's last interaction for testing. "
        "Users who would have had no training interaction were removed. "
        "A user's interactions at equal times were ordered by their place in the input. "
        "The resulting split has 3 training and 2 test interactions, "
        f"and the fingerprint `{split.fingerprint()}`.\n"
    )


def test_markup_in_users_text_is_escaped():
    split = sqlsplit.leave_last_out(sqlsplit.read(LOG, ties="hash").where("ts % 9 > 0 -- `$&{}"))
    assert "`` ts % 9 > 0 -- `$&{} ``" in split.describe()
    latex = split.describe("latex")
    assert latex.startswith("\\begin{tabular}{lrrrrr}\n")
    assert r"Raw & 6 & 3 & 4 & 2.0 & 41.6667\% \\" in latex
    assert r"ts \% 9 \textgreater{} 0 -{}-{} `\$\&\{\}" in latex
    assert r"satisfy \texttt{ts" in latex
    assert "by a hash with seed 0" in latex


def test_copies_ties_and_looking_ahead_are_put_in_words():
    copied = {name: [*column, column[2]] for name, column in LOG.items()}
    text = sqlsplit.leave_last_out(copied, ties="reversed").describe()
    assert "We removed 1 for being an exact copy of a held-out interaction." in text
    assert "their place in the input, from last to first." in text
    log = sqlsplit.read(copied).dedup("last", by=["user", "ts"])
    text = sqlsplit.time_cut(log, cutoff=4, copies="keep", look_ahead=True).describe()
    assert "with the same `user` and `ts`, we kept only the last, which left 6" in text
    assert "were not removed. Later interactions were allowed to influence" in text
    assert "being an exact copy" not in text


def test_other_tools_parts_are_described_as_given():
    split = sqlsplit.from_parts({"user": [1, 1], "item": [7, 8]}, {"user": [1], "item": [9]})
    assert "as it was given. The resulting split has 2 training and 1 test" in split.describe()


def test_encoding_changes_no_figure(tmp_path):
    split = sqlsplit.leave_last_out(sqlsplit.read(LOG).k_core(min_user_rows=2))
    table = split.describe().splitlines()[:6]
    assert split.encode(ids="cleaned").describe().splitlines()[:6] == table
    split.encode(ids="cleaned").write(tmp_path)
    assert sqlsplit.load(tmp_path).describe().splitlines()[:5] == table[:2] + table[3:]
