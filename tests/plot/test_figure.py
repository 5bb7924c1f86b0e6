import io
import sys
from datetime import date

import pytest

import sqlsplit

pytestmark = pytest.mark.filterwarnings("ignore::sqlsplit.SplitWarning")
LOG = {"user": [1, 1], "item": ["a", "b"], "time": [1, 2]}


def svg(pyplot, figure):
    """The figure as drawn, with plain text kept as text and formulas broken into glyphs."""
    with pyplot.rc_context({"svg.fonttype": "none"}):
        figure.savefig(drawn := io.StringIO(), format="svg")
    return drawn.getvalue()


def test_parts_differ_in_colour_and_shape_on_an_axis_of_dates(pyplot, examples):
    from matplotlib.colors import to_rgb

    split = sqlsplit.time_cut(examples / "ratings.csv", 0.2, validation=0.2, target="random")
    timelines = split.plot(users=12).axes[0]
    marks = {
        line.get_label().partition(":")[0]: line
        for line in timelines.lines
        if line.get_marker() != "None"
    }
    assert set(marks) == {"train", "validation", "test", "context", "dropped"}
    assert len({line.get_marker() for line in marks.values()}) == 5
    blue, amber, red = (
        to_rgb(marks[part].get_markerfacecolor()) for part in ("train", "validation", "test")
    )
    assert blue[2] == max(blue) and amber[0] > amber[1] > 0.5 > amber[2] and red[0] > 3 * red[1]
    assert len(timelines.get_yticklabels()) == 12
    assert {x.year for x in marks["train"].get_xdata()} == {2024}


def test_dollars_are_text(pyplot):
    log = {"$u$": ["$\\oops{$", "$x^2$"] * 2, "item": list("abcd"), "$t_$": [1, 2, 3, 4]}
    drawn = svg(pyplot, sqlsplit.leave_last_out(log, user="$u$", time="$t_$").plot())
    for text in ("$u$", "$t_$", "$\\oops{$", "$x^2$"):
        assert f">{text}</text>" in drawn


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    ("log", "text"),
    [
        ({"user": [], "item": [], "time": []}, "There are no rows to draw."),
        ({"user": [None, None], "item": [1, 2], "time": [1, 2]}, "Timelines of 0 users"),
        ({"user": [1, 1], "item": [1, 2]}, "row of the input"),
        (LOG | {"time": [date(2024, 1, 1)] * 2}, "time (UTC)"),
    ],
)
def test_logs_with_little_to_show(pyplot, log, text):
    assert text in svg(pyplot, sqlsplit.random_split(log).plot())


def test_a_notebook_is_left_no_open_figure_to_show_twice(pyplot, monkeypatch):
    split = sqlsplit.leave_last_out(LOG)
    assert pyplot.fignum_exists(split.plot().number)
    monkeypatch.setattr(pyplot, "get_backend", lambda: "module://matplotlib_inline.backend_inline")
    assert not pyplot.fignum_exists(split.plot().number)


def test_without_matplotlib_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(sqlsplit.SplitError, match=r"plot needs matplotlib.*\[plot\]"):
        sqlsplit.leave_last_out(LOG).plot()
