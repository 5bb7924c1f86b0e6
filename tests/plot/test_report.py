import shutil
import sys
from dataclasses import replace
from html.parser import HTMLParser
from types import SimpleNamespace

import pytest

import sqlsplit
from sqlsplit.command.main import main
from sqlsplit.core.version import VERSION
from sqlsplit.features.plot.figure import plot
from sqlsplit.features.plot.report import write_report

pytestmark = pytest.mark.filterwarnings("ignore::sqlsplit.SplitWarning")
LOG = {"user": [1, 1], "item": ["a", "b"], "time": [1, 2]}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self._pieces = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(" ".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self._pieces.append(data)


@pytest.fixture
def report(tmp_path, monkeypatch):
    """Writes a split's report where matplotlib cannot be imported, and parses it."""
    monkeypatch.setitem(sys.modules, "matplotlib", None)

    def written(split):
        split.report(tmp_path / "new" / "report.html", overwrite=True)
        return Page(tmp_path / "new" / "report.html")

    return written


def test_one_page_holds_everything(report, examples):
    split = sqlsplit.leave_last_out(examples / "ratings.csv", validation=1)
    page, leaks = report(split), [split.audit().counts(part) for part in ("validation", "test")]
    for text in (
        "train 650 84.9% 56",
        "2024-01-02 02:32:20 to",
        "short_user 4 0.5%",
        "audit passed",
        "future_rows {} {}".format(*(counts["future_rows"] for counts in leaks)),
        "Timelines of 30 of 60 users",
        "Rows per week",
    ):
        assert text in page.text
    assert {"svg", "use", "rect"} <= page.tags
    links = [value for name, value in page.attributes if name in ("href", "src")]
    assert all(link.startswith(("#", "data:")) for link in links)


@pytest.mark.slow
def test_a_failed_audit_marks_its_count(report, examples):
    page = report(sqlsplit.random_split(examples / "ratings.csv"))
    assert "audit failed: user_leaks is above 0" in page.text
    assert page.attributes.count(("class", "failed")) == 1


def test_the_page_says_what_was_split_and_shares_are_of_the_cleaned_log(report, tmp_path):
    rows = ["1,a,1,5", "1,b,2,5", "1,c,3,5", "2,a,4,5", "2,c,5,5", "2,d,6,1", "3,d,7,1"]
    (tmp_path / "<shop>.csv").write_text("\n".join(["user,item,time,rating", *rows]))
    page = report(sqlsplit.leave_last_out(sqlsplit.read(tmp_path / "<shop>.csv").where("rating=5")))
    for text in (
        f"sqlsplit {VERSION}",
        "7 rows from <shop>.csv",
        "After cleaning: 5 rows, 2 users and 3 items, at a density of 83.3%",
        "train 3 60.0%",
        "test 2 40.0%",
        "filtered 2 28.6%",
    ):
        assert text in page.text
    assert str(tmp_path) not in page.text


@pytest.mark.slow
def test_the_badge_is_green_only_if_train_holds_nobodys_future(report, examples):
    page = report(sqlsplit.time_cut(examples / "ratings.csv", 0.2))
    assert ("class", "verdict passed") in page.attributes
    split = sqlsplit.leave_last_out(examples / "ratings.csv")
    latest = max(split.train["timestamp"].to_pylist())
    early = sum(time < latest for time in split.test["timestamp"].to_pylist())
    page = report(split)
    assert ("class", "verdict qualified") in page.attributes
    assert f"no user's own future is in train, but {early} of 56 test rows have" in page.text


def test_per_user_protocols_are_drawn_in_each_users_own_order(report):
    log = {"user": [1, 1, 1, 2, 2], "item": list("abcab"), "time": [7, 5, 5, 10**6, 10**6]}
    page = report(sqlsplit.leave_last_out(log, validation=1, short_users="train"))
    across = [value for name, value in page.attributes if name == "x" and "%" in value]
    assert across[:5] == ["0.0%", "50.0%", "100.0%", "0.0%", "100.0%"]
    assert (
        "1 train row 1 validation row 1 test row 1 train row 1 train row 3 rows 2 rows" in page.text
    )
    assert "own order" not in report(sqlsplit.time_cut(log, cutoff=7)).text


def test_column_names_and_arguments_stay_text_and_ids_stay_out(report):
    user, time, who = "<i>é</i>", "<b>{{ 1 }}", "ann@example.org"
    log = sqlsplit.read({user: [who] * 2, "item": ["a", "b"], time: [1, 2]}, user=user, time=time)
    page = report(sqlsplit.leave_last_out(log.where("item <> '<script>'")))
    assert not page.tags & {"i", "b", "u", "script"}
    for text in (user, time, "user 1", "<script>"):
        assert text in page.text
    assert who not in page.text + str(page.attributes)


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    ("log", "text"),
    [
        ({"user": [], "item": [], "time": []}, "There are no rows to draw."),
        ({"user": [None, None], "item": [1, 2], "time": [1, 2]}, "missing_user 2 100.0%"),
        ({"user": [1, 1], "item": [1, 2]}, "leaks from the future were not checked"),
        (LOG | {"time": [1.7e9, None]}, "Not drawn: 1 row with"),
    ],
)
def test_logs_with_little_to_show(report, log, text):
    assert text in report(sqlsplit.random_split(log, per_user=True)).text


@pytest.mark.slow
def test_a_loaded_split_has_the_same_report_and_keeps_its_files(report, examples, tmp_path):
    split = sqlsplit.time_cut(examples / "ratings.csv", 0.2).drop_cold().encode()
    split.write(tmp_path / "split")
    loaded = sqlsplit.load(tmp_path / "split")
    page = report(loaded)
    assert page.text == report(split).text
    assert "ids are encoded" in page.text
    for name in ("train.parquet", "manifest.json"):
        with pytest.raises(sqlsplit.SplitError, match=r"is the input|a file of a written split"):
            loaded.report(tmp_path / "split" / name, overwrite=True)
    sqlsplit.verify(tmp_path / "split")


def test_the_input_is_never_overwritten(examples, tmp_path):
    source = shutil.copy(examples / "ratings.csv", tmp_path / "ratings.csv")
    (tmp_path / "link.html").hardlink_to(source)
    split = sqlsplit.leave_last_out(source)
    for path in (source, tmp_path / "link.html"):
        with pytest.raises(sqlsplit.SplitError, match="is the input"):
            split.report(path, overwrite=True)
    assert source.read_bytes() == (examples / "ratings.csv").read_bytes()


def test_an_unwritable_path_is_a_plain_error(tmp_path):
    (tmp_path / "file").touch()
    split = sqlsplit.leave_last_out(LOG)
    for path in (tmp_path, tmp_path / "file" / "report.html"):
        with pytest.raises(sqlsplit.SplitError, match="Cannot write to"):
            split.report(path)


@pytest.mark.slow
def test_the_command_writes_a_report_for_each_fold(examples, tmp_path):
    flags = ["--k", "2", "--report", str(tmp_path / "report.html")]
    assert main(["k-fold", str(examples / "ratings.csv"), *flags]) == 0
    for fold in (0, 1):
        assert f"fold={fold}" in Page(tmp_path / f"report-fold{fold}.html").text


def test_another_engine_is_told_that_pictures_need_duckdb(tmp_path):
    split = sqlsplit.leave_last_out(LOG)
    state = split._state
    rows = replace(state.log.rows, engine=SimpleNamespace(dialect="spark"))
    state = replace(state, log=replace(state.log, rows=rows))
    with pytest.raises(sqlsplit.SplitError, match="plot needs DuckDB"):
        plot(state, 30)
    with pytest.raises(sqlsplit.SplitError, match="report needs DuckDB"):
        write_report(state, split.summary(), tmp_path / "report.html", False)
