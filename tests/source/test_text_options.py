"""The options that say how a file is laid out, and the errors that name them."""

import itertools
import json
import random

import duckdb
import pytest
from comparing import rows_of
from texts import HEADER, LONG, columns, saved, table

import sqlsplit
from sqlsplit import SplitError, SplitWarning

pytestmark = pytest.mark.filterwarnings("error::sqlsplit.SplitWarning")

NAMES = {"names": ["user", "item", "time"]}
WIDE = {"names": ["user", "item", "time", "a", "b"], "header": True}
ALIGNED = " 1  10   5\n 1 200  16\n"
# A file, the options under which it is refused, what the error says, what it takes, and its rows.
REFUSED = {
    "lists": (
        "0 1 2 3\n1 4\n",
        {},
        "lists=True",
        {"lists": True},
        [(0, 1), (0, 2), (0, 3), (1, 4)],
    ),
    "lists with names": (
        "0 1\n1 4 5 \n2\n",
        {"names": ["user", "item"]},
        "lists=True",
        {"lists": True},
        [(0, 1), (1, 4), (1, 5)],
    ),
    "lists with commas": (
        "u,a,b\nv,c,\n",
        {"lists": True},
        "as delimiter",
        {"delimiter": ","},
        [("u", "a"), ("u", "b"), ("v", "c")],
    ),
    "backslashes": (
        '"1";"\\"A7\\"";"5"\n',
        NAMES,
        r'escape="\\\\"',
        {"escape": "\\"},
        [(1, '"A7"', 5)],
    ),
    "stray quotes": (HEADER + '1,"A7,5\n', {}, 'give quote=""', {"quote": ""}, [(1, '"A7', 5)]),
    "aligned": (
        ALIGNED,
        NAMES,
        "delimiter='whitespace'",
        {"delimiter": "whitespace"},
        [(1, 10, 5), (1, 200, 16)],
    ),
    "spaces and tabs": (
        "user item\ttime\n1\t2 3\n",
        {},
        "columns are 'user item', 'time'",
        {"delimiter": "whitespace"},
        [(1, 2, 3)],
    ),
    "a key twice": (
        "user,item,time,item,tag\n1,2,3,4,5\n",
        {},
        "2 columns are named 'item'.*names=.*header=True",
        WIDE,
        [(1, 2, 3, 4, 5)],
    ),
    "a short header": (HEADER + "1,2,3,4,5\n", {}, "names=.*header=True", WIDE, [(1, 2, 3, 4, 5)]),
    "other names": ("a,b,c\n1,2,3\n", NAMES, "header=True", {"header": True}, [(1, 2, 3)]),
    "a row of words": (
        "u,a\nv,2\n",
        {"names": ["user", "item"]},
        "header=False",
        {"header": False},
        [("u", "a"), ("v", "2")],
    ),
    "comment": ("# about\n1\t10\t5\n", NAMES, "skip or comment", {"comment": "#"}, [(1, 10, 5)]),
    "a row above the header": ("u,a\nuser,item\nv,b\n", {}, "skip=1", {"skip": 1}, [("v", "b")]),
    "skip": ("% 1\n\n% 1\n1\t10\t5\n", NAMES, "skip or comment", {"skip": 3}, [(1, 10, 5)]),
}


@pytest.mark.sampled(4)
@pytest.mark.parametrize("name", REFUSED)
def test_the_error_names_the_option_that_reads_the_file(tmp_path, name):
    content, options, message, remedy, rows = REFUSED[name]
    with pytest.raises(SplitError, match=message):
        table(tmp_path, content, **options)
    assert rows_of(table(tmp_path, content, **options, **remedy)) == rows


def test_two_columns_of_one_name_are_read_unless_they_are_a_key(tmp_path):
    content = "user,item,tag,tag,,\n1,2,3,4,5,\n"
    assert table(tmp_path, content).to_pylist() == [
        {"user": 1, "item": 2, "tag_3": 3, "tag_4": 4, "column5": 5}
    ]
    with pytest.raises(SplitError, match=r"ties='tag' is not a column.*'tag_3', 'tag_4'"):
        table(tmp_path, content, ties=["tag"])


def test_a_late_backslash_is_named(tmp_path):
    with pytest.raises(SplitError, match=r"line 50002, .*escape="):
        table(tmp_path, LONG + '1,"\\"A7\\"",5\n')


def test_lists_keep_the_order_of_their_lines_and_items(tmp_path):
    draw = random.Random(0)
    lists = [[user, *draw.sample(range(999), draw.randrange(9))] for user in range(5000)]
    lists.append([5000, *range(9000, 0, -1)])
    found = table(tmp_path, "".join(" ".join(map(str, ids)) + "\n" for ids in lists), lists=True)
    assert found.column_names == ["user_id", "item_id"]
    assert rows_of(found) == [(user, item) for user, *items in lists for item in items]


@pytest.mark.parametrize("line", ["1 2", "1 2 3 4"])
def test_an_aligned_line_of_another_width_is_refused(tmp_path, line):
    with pytest.raises(SplitError, match=f"fields than there are columns: '{line}'"):
        table(tmp_path, f"{ALIGNED}{line}\n", delimiter="whitespace", **NAMES)


@pytest.mark.slow
def test_no_row_is_lost_to_what_stands_above_it(tmp_path):
    draw = random.Random(0)
    for bom, header, delimiter in itertools.product(["", "\ufeff"], [True, False], [",", " "]):
        for _ in range(3):
            skipped = draw.choices(["Log 1", "", "# x", "1,2,3"], k=draw.randrange(3))
            notes = draw.choices(['# a,"b', "", "#", "  # c"], k=draw.randrange(4))
            lines = [*skipped, *notes, *["a,b,c"] * header, "1,2,3", "# d", "4,5,6 # e", "7,8,9"]
            ends = draw.choice([["\n"], ["\r\n"], ["\n", "\r\n"]])
            text = bom + "".join(line.replace(",", delimiter) + draw.choice(ends) for line in lines)
            options = {"skip": len(skipped), "comment": "#", "header": header, **NAMES}
            found = table(tmp_path, text, delimiter=delimiter.strip() or "whitespace", **options)
            assert rows_of(found) == [(1, 2, 3), (4, 5, 6), (7, 8, 9)], repr(text)


def test_skip_holds_for_each_file_however_long(tmp_path):
    files = [saved(tmp_path, LONG + f"{n},7,7\n", f"{n}.csv") for n in (1, 2)]
    assert rows_of(sqlsplit.read(files, skip=50_001, **NAMES).table) == [(1, 7, 7), (2, 7, 7)]


def test_a_comment_does_not_cut_an_id_in_silence(tmp_path):
    assert columns(tmp_path, 'user,item\n1,"C#"\n', comment="#")["item"] == ["C#"]
    with pytest.raises(SplitError, match="line 2, comment='#' cuts a field short: '1,C#'"):
        table(tmp_path, "user,item\n1,C#\n", comment="#")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (HEADER, {"comment": "//"}, "comment must be one"),
        (HEADER, {"quote": ",", "delimiter": ","}, "other than the delimiter"),
        (HEADER, {"comment": '"'}, "also the quote"),
        (HEADER, {"quote": "", "escape": "\\"}, "escape is for"),
        (HEADER, {"quote": '"', "delimiter": "whitespace"}, "no quote"),
        (HEADER, {"header": False}, "names="),
        (HEADER, {"skip": 5}, "neither a header nor a row"),
        ("1 2 3\n", {"lists": True, **NAMES}, "the user's and the item's"),
        ('"Log\n1,2,3\n4,"5",6\n', {"skip": 1, **NAMES}, "Line 1 .* opens a quote"),
        ('{"user": 1, "item": 2}', {"skip": 1}, "skip is for text files with a delimiter"),
    ],
)
def test_options_that_cannot_hold(tmp_path, content, options, message):
    with pytest.raises(SplitError, match=message):
        table(tmp_path, content, **options)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("user_id,item_id\n1,a\nuser_id,item_id\n2,a\n", {}),
        ("user_id,item_id\n1,a\n\ufeffITEM_ID,USER_ID\n2,a\n", {}),
        (HEADER + "1,2,3\n" + HEADER, {}),
        ("1,2,3\n4,5,6\n" + HEADER, NAMES),
        ("a,b\n1,2\na,b\n", {"names": ["user", "item"], "header": True}),
    ],
)
def test_a_second_header_is_refused(tmp_path, content, options):
    with pytest.raises(SplitError, match="is a second header"):
        table(tmp_path, content, **options)


def test_an_id_may_be_the_name_of_its_column(tmp_path):
    assert columns(tmp_path, "user,item\nuser,a\nu,item\n")["user"] == ["user", "u"]


@pytest.mark.sampled(2)
@pytest.mark.parametrize("marker", ["NaN", "#N/A"])
def test_a_word_for_no_id(tmp_path, marker):
    rows = f"{HEADER}1,a,1\n1,b,2\n{marker},c,3\n{marker},d,4\n"
    with pytest.warns(SplitWarning, match="2 of 4 rows have no user"):
        split = sqlsplit.leave_last_out(saved(tmp_path, rows))
    assert rows_of(split.test) == [(1, "b", 2)]
    assert split.dropped["drop_reason"].to_pylist() == ["missing_user"] * 2
    with pytest.raises(SplitError, match=f"holds '{marker}'.*null_words"):
        table(tmp_path, rows + "u,e,5\n")


def test_two_time_columns(tmp_path):
    text = "user_id,item_id,date,time\nu,a,2021-03-01,{}\nu,b,2021-03-02,{}\n"
    path = saved(tmp_path, text.format(1800, 900), "log.csv")
    for source in (path, duckdb.read_csv(path)):
        with pytest.raises(SplitError, match=r"could be 'date'.*time='time' or time='date'"):
            sqlsplit.leave_last_out(source)
    for time, last in (("date", "b"), ("time", "a")):
        assert sqlsplit.leave_last_out(path, time=time).test["item_id"].to_pylist() == [last]
    assert table(tmp_path, text.format(1614600000, 1614700000)).num_rows == 2
    clocks = saved(tmp_path, text.format("18:00", "9:00").replace("date", "day"))
    with pytest.raises(SplitError, match=r"'18:00'.*time=\['date', 'clock'\]"):
        sqlsplit.read(clocks)
    test = sqlsplit.leave_last_out(clocks, time=["day", "time"]).test
    assert test["time"].to_pylist() == ["9:00"]


def test_a_list_of_items_in_a_record_is_refused(tmp_path):
    first = '{"user": 1, "item": "[5]"}\n'
    assert columns(tmp_path, first)["item"] == ["[5]"]
    with pytest.raises(SplitError, match=r"'item' .* holds lists.*Unnest"):
        table(tmp_path, first + json.dumps({"user": 1, "item": [5, 6]}))
