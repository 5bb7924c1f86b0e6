"""Workbooks, written by openpyxl."""

import sys
import zipfile
from datetime import date, datetime, time

import pytest

import sqlsplit
from sqlsplit import SplitError, SplitWarning

openpyxl = pytest.importorskip("openpyxl")
pytest.importorskip("fastexcel")
pytestmark = pytest.mark.filterwarnings("error::sqlsplit.SplitWarning")

HEADER = ("CustomerID", "StockCode", "InvoiceDate", "Price", "Due", "Note")
ROWS = [
    (17850, "85123A", datetime(2010, 12, 1, 8, 26), 0.1234567890123, datetime(2011, 1, 2), 'a,"b"'),
    (17850, "007", datetime(2010, 12, 1, 8, 26, 1, 500000), 3.0, None, "two\nlines"),
    (1700000000000, "71053", datetime(2010, 12, 2), None, datetime(2011, 1, 3), None),
]


def rows_of(table):
    return [tuple(row.values()) for row in table.to_pylist()]


@pytest.fixture
def book(tmp_path):
    def book(rows=(), **sheets):
        made = openpyxl.Workbook()
        for name, lines in {"Sheet": rows, **sheets}.items():
            sheet = made[name] if name in made else made.create_sheet(name)
            for line in lines:
                sheet.append(line)
        made.save(tmp_path / "log.xlsx")
        return tmp_path / "log.xlsx"

    return book


def test_whole_numbers_are_integers_and_dates_are_dates(book, capfd):
    cells = [*ROWS[:2], (ROWS[2][0], 71053, *ROWS[2][2:])]
    table = sqlsplit.read(book([HEADER, *cells], Unused=[])).table
    assert (table.column_names, rows_of(table)) == (list(HEADER), ROWS)
    assert str(table.schema.field("CustomerID").type) == "int64"
    assert capfd.readouterr() == ("", "")


def test_a_title_and_empty_rows_and_columns_change_nothing(book):
    rows = [(), ("Sales\nof 2010",), (), HEADER, ROWS[0], (), *ROWS[1:], ()]
    file = book([(None, *row) for row in rows])
    with pytest.warns(SplitWarning, match=f"above the header of the sheet 'Sheet' of {file}"):
        assert rows_of(sqlsplit.read(file).table) == ROWS


def test_names_header_and_skip_work_as_for_text(book):
    with pytest.raises(SplitError, match=r"log\.xlsx has no header.*names="):
        sqlsplit.read(book(ROWS))
    assert rows_of(sqlsplit.read(book(ROWS), names=HEADER).table) == ROWS
    file = book([("Sales",), list("abcdef"), *ROWS])
    assert rows_of(sqlsplit.read(file, skip=1, names=HEADER, header=True).table) == ROWS
    with pytest.raises(SplitError, match=r"^delimiter is for text files"):
        sqlsplit.read(file, delimiter=";")


def test_numbers_that_are_stored_as_text_are_numbers(book):
    file = book([("user", "item", "rating"), ("1", 2, "0,5"), (1, "3", 4)])
    assert rows_of(sqlsplit.read(file).table) == [(1, 2, 0.5), (1, 3, 4)]


def test_a_date_and_a_clock_are_one_time(book):
    day = date(2021, 3, 1)
    file = book([("user", "item", "day", "at"), (1, 2, day, time(21, 5)), (1, 3, day, time(9))])
    assert rows_of(sqlsplit.leave_last_out(file, time=["day", "at"]).test) == [
        (1, 2, datetime(2021, 3, 1), "21:05:00")
    ]


def test_a_sheet_is_named_also_within_an_archive(book, tmp_path):
    file = book([HEADER, ROWS[0]], Later=[HEADER, *ROWS[1:]])
    with zipfile.ZipFile(tmp_path / "log.zip", "w") as archive:
        archive.write(file, "Online Retail.xlsx")
    for source in (file, tmp_path / "log.zip"):
        assert rows_of(sqlsplit.read(source, table="later").table) == ROWS[1:]
        for table in (None, "none"):
            with pytest.raises(SplitError, match=r"table=\.\.\..*has 'Sheet', 'Later'"):
                sqlsplit.read(source, table=table)


def test_ids_that_a_spreadsheet_has_rounded_warn(book):
    with pytest.warns(SplitWarning, match="'item' .* 16 digits or more"):
        sqlsplit.read(book([("user", "item"), (1, 1234567890123450000)]))


def test_what_is_refused(book, monkeypatch):
    with pytest.raises(SplitError, match=r"'Sheet' of .*log\.xlsx is empty"):
        sqlsplit.read(file := book())
    made = openpyxl.Workbook()
    made.active["A1"] = made.active["XFD1048576"] = 1
    made.save(file)
    with pytest.raises(SplitError, match="reaches to XFD1048576, past the limit"):
        sqlsplit.read(file)
    file.write_bytes(book([HEADER, *ROWS]).read_bytes()[:-100])
    with pytest.raises(SplitError, match=r"log\.xlsx as a workbook.*cut off"):
        sqlsplit.read(file)
    monkeypatch.setitem(sys.modules, "fastexcel", None)
    with pytest.raises(SplitError, match=r"needs fastexcel.*\.\[excel\]"):
        sqlsplit.read(file)
