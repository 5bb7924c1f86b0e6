"""Delimited text: where the table is, and what its ids and other values mean."""

import pytest
from comparing import rows_of
from texts import HEADER, LONG, columns, saved

import sqlsplit
from sqlsplit import SplitError, SplitWarning

pytestmark = pytest.mark.filterwarnings("error::sqlsplit.SplitWarning")


@pytest.mark.parametrize("before", [HEADER, LONG], ids=["first", "late"])
def test_leading_zeros_make_two_items(tmp_path, before):
    assert columns(tmp_path, before + "1,007,1\n1,7,2\n")["item"][-2:] == ["007", "7"]


@pytest.mark.sampled(5)
@pytest.mark.parametrize(
    "odd",
    [
        "-",
        "1.",
        "7.4",
        "1e2",
        "12e2",
        "1e3",
        "+7",
        "-0",
        "1_0",
        "0x7",
        "0xFFFFFFFFFE",
        "9.5",
        str(2**63),
    ],
)
def test_a_late_id_that_duckdb_would_cast_keeps_the_column_text(tmp_path, odd):
    found = columns(tmp_path, HEADER + "1,5,1\n" * 3000 + f"1,{odd},1\n")
    assert found["item"][-2:] == ["5", odd]


def test_every_int64_is_an_integer(tmp_path):
    ids = [0, -1, 9, 10, 100, 101, 2**63 - 1, -(2**63)]
    assert columns(tmp_path, HEADER + "".join(f"1,{n},1\n" for n in ids))["item"] == ids


def test_huge_ids_stay_apart(tmp_path):
    ids = [str(10**22), str(10**22 + 1)]
    assert columns(tmp_path, HEADER + "".join(f"1,{n},1\n" for n in ids))["item"] == ids


def test_a_late_fraction_is_not_rounded(tmp_path):
    found = columns(tmp_path, "user,item,rating\n" + "1,1,4\n" * 3000 + "1,1,3.5\n")
    assert found["rating"][-2:] == [4.0, 3.5]


def test_a_file_with_no_header_needs_names(tmp_path):
    line = "1::0120735::9::1363245118"
    found = columns(tmp_path, line, names=["user", "item", "rating", "time"])
    assert found == {"user": [1], "item": ["0120735"], "rating": [9], "time": [1363245118]}
    with pytest.raises(SplitError, match=f"line 1 is '{line}'.*names="):
        columns(tmp_path, line)
    with pytest.raises(SplitError, match=r"names has 3 columns.*has 4"):
        columns(tmp_path, line, names=["user", "item", "time"])
    with pytest.raises(SplitError, match="names is for files with no header"):
        columns(tmp_path, "a,b,c\n1,2,3\n", names=["user", "item", "time"])


@pytest.mark.parametrize("marker", ["NA", "N/A", "NULL", "\\N", ""])
def test_anonymous_users_are_not_one_user(tmp_path, marker):
    path = saved(tmp_path, f"{HEADER}{marker},1,1\n5,2,2\n{marker},3,3\n5,4,4\n")
    with pytest.warns(SplitWarning, match="2 of 4 rows have no user"):
        split = sqlsplit.leave_last_out(path)
    assert rows_of(split.test) == [(5, 4, 4)]
    assert rows_of(split.dropped) == [(None, 1, 1, "missing_user"), (None, 3, 3, "missing_user")]


CLEAN = "user,item,rating,time\n1,é,3.5,20\n1,b,4,10\n2,b,1,5\n2,c,2,6\n"
SAVED = {
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CRLF, then LF": CLEAN.replace("\n", "\r\n", 2),
    "LF, then CRLF": CLEAN.replace("5\n", "5\r\n"),
    "CRLF after the header alone": CLEAN.replace("\n", "\r\n", 1),
    "CRLF at the end alone": CLEAN[:-1] + "\r\n",
    "LF above a CRLF header": "\n" + CLEAN.replace("\n", "\r\n"),
    "no last line end": CLEAN[:-1],
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "sep=": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "lines of spaces": CLEAN.replace("\n", "\n \t \n") + "  ",
    "lines of spaces in CRLF": CLEAN.replace("\n", "\r\n  \r\n"),
    "padding": CLEAN.replace(",", " , "),
    "upper-case header": CLEAN.replace("user,item,rating,time", " USER ,Item,RATING, TIME"),
    "header on two lines": CLEAN.replace("\n", "\r\n").replace("rating", '"your\nrating"'),
    "header on two CRLF lines": CLEAN.replace("rating", '"your\r\nrating"'),
}


@pytest.mark.sampled(3)
@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_same_split(tmp_path, form):
    split = sqlsplit.leave_last_out(saved(tmp_path, SAVED[form]))
    assert rows_of(split.train) == [(1, "b", 4, 10), (2, "b", 1, 5)]
    assert rows_of(split.test) == [(1, "é", 3.5, 20), (2, "c", 2, 6)]


def test_a_title_above_the_header_is_skipped(tmp_path):
    content = "\ufeffLog;;;\r\n;;;\r\n USER ;ITEM;r;TIME\r\n1;2;3,5;4\r\n;;;\r\n"
    assert columns(tmp_path, content) == {"USER": [1], "ITEM": [2], "r": [3.5], "TIME": [4]}


@pytest.mark.parametrize("tail", ["7,7,7\r\n8,8,8\n", "7,7,7\n   \n8,8,8\n"])
def test_late_untidy_lines_lose_no_row(tmp_path, tail):
    assert columns(tmp_path, LONG + tail)["item"] == [*range(50_000), 7, 8]


def test_line_ends_and_spaces_in_quotes_are_data(tmp_path):
    content = 'user,item,note\n1,1,"a\r\n  \nb ""c"""\r\n  \n1,2,d\n'
    assert columns(tmp_path, content)["note"] == ['a\r\n  \nb "c"', "d"]


@pytest.mark.parametrize("delimiter", ["\t", "::"])
def test_quotes_that_enclose_no_field_are_refused(tmp_path, delimiter):
    content = 'user,item,title\n1,1,"Heroes" live\n1,2,"Low\n1,3,x\n'.replace(",", delimiter)
    with pytest.raises(SplitError, match=r'line 2, has a quote.*quote=""'):
        columns(tmp_path, content)
    assert columns(tmp_path, content, quote="")["title"] == ['"Heroes" live', '"Low', "x"]


def test_ids_that_differ_only_in_padding_are_refused(tmp_path):
    content = HEADER + "a,1,1\na ,1,1\n"
    with pytest.raises(SplitError, match=r"'a' and 'a '.*exact_ids=True"):
        columns(tmp_path, content)
    assert columns(tmp_path, content, exact_ids=True)["user"] == ["a", "a "]


def test_columns_may_have_the_names_that_the_reader_uses(tmp_path):
    names = ["user", "item", "rowid", "text_2", "number_1", "source", 'a "b"']
    found = columns(tmp_path, "1,2,3,4,5,6,7\n", names=names)
    assert found == {name: [n] for n, name in enumerate(names, 1)}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_encoding_and_delimiter(tmp_path, encoding):
    content = "user~item\r\n1~€é\r\n".encode(encoding)
    assert columns(tmp_path, content, encoding=encoding, delimiter="~")["item"] == ["€é"]


@pytest.mark.parametrize("delimiter", [",", "\t", "::"])
def test_two_stray_quotes_do_not_swallow_rows(tmp_path, delimiter):
    content = (HEADER + '1,"a,1\n1,b,2\n\n2,c",3\n2,d,4\n').replace(",", delimiter)
    with pytest.raises(SplitError, match=r"several rows: 'a.*quote="):
        columns(tmp_path, content)
    assert columns(tmp_path, content, quote="")["item"] == ['"a', "b", 'c"', "d"]
    assert columns(tmp_path, content, quote='"')["time"] == [3, 4]


def test_a_review_may_look_like_rows_by_chance(tmp_path):
    notes = ["Good\nfast, cheap, small", "Bad\nslow", "So\nso"]
    content = "user,item,note\n" + "".join(f'1,{n},"{note}"\n' for n, note in enumerate(notes))
    assert columns(tmp_path, content)["note"] == notes
