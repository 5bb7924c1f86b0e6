"""Workbooks, written by openpyxl."""

import struct
import sys
import zipfile
from datetime import date, datetime, time, timedelta

import pytest

import sqlsplit
from sqlsplit import SplitError

openpyxl = pytest.importorskip("openpyxl")
pytest.importorskip("python_calamine")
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
    def book(rows=(), epoch=datetime(1899, 12, 30), **sheets):
        made = openpyxl.Workbook()
        made.epoch = epoch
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


def ods(folder, *rows, repeated=1):
    content = "".join(
        f'<table:table-row table:number-rows-repeated="{repeated}">{row}'
        '<table:table-cell table:number-columns-repeated="1000"/></table:table-row>'
        for row in rows
    )
    content += '<table:table-row table:number-rows-repeated="1048000">'
    content += '<table:table-cell table:number-columns-repeated="1024"/></table:table-row>'
    with zipfile.ZipFile(folder / "log.ods", "w") as made:
        made.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        made.writestr("META-INF/manifest.xml", "<manifest/>")
        made.writestr("content.xml", f'<a><table:table table:name="S">{content}</table:table></a>')
    return folder / "log.ods"


def cell(kind, value, repeated=1):
    held = "office:value" if kind == "float" else f"office:{kind}-value"
    return (
        f'<table:table-cell office:value-type="{kind}" {held}="{value}" '
        f'table:number-columns-repeated="{repeated}"/>'
    )


def test_a_date_and_a_clock_are_one_time(book, tmp_path):
    def last(file):
        return rows_of(sqlsplit.leave_last_out(file, time=["day", "at"]).test)

    header, day = ("user", "item", "day", "at"), date(2021, 3, 1)
    expected = [(1, 2, datetime(2021, 3, 1), "21:05:00")]
    for epoch in (datetime(1899, 12, 30), datetime(1904, 1, 1)):
        assert (
            last(book([header, (1, 2, day, time(21, 5)), (1, 3, day, time(9))], epoch)) == expected
        )
    rows = [
        cell("float", 1) + cell("float", item) + cell("date", day) + cell("time", clock)
        for item, clock in [(2, "PT21H05M00S"), (3, "PT09H00M00S")]
    ]
    assert last(ods(tmp_path, "".join(cell("string", name) for name in header), *rows)) == expected


def test_errors_are_missing_and_a_duration_is_seconds(book):
    rows = [(1, 2, "#NAME?", timedelta(hours=30), True), (1, 3, 1e-12, "#N/A", False)]
    assert rows_of(sqlsplit.read(book([("user", "item", "a", "b", "c"), *rows])).table) == [
        (1, 2, None, 108_000, True),
        (1, 3, 1e-12, None, False),
    ]


def test_a_word_for_a_gap_is_missing_only_among_numbers(book):
    rows = [(1, 2, "n/a", "n/a"), (1, 3, 4.5, "good")]
    table = sqlsplit.read(book([("user", "item", "rating", "note"), *rows])).table
    assert rows_of(table) == [(1, 2, None, "n/a"), rows[1]]


def test_a_pattern_passes_over_the_lock_of_an_open_workbook(book, tmp_path):
    book([HEADER, *ROWS])
    (tmp_path / "~$log.xlsx").write_bytes(b"\3Ann")
    assert rows_of(sqlsplit.read(tmp_path / "*.xlsx").table) == ROWS


def test_a_sheet_is_named_also_within_an_archive(book, tmp_path):
    file = book([HEADER, ROWS[0]], Later=[HEADER, *ROWS[1:]])
    with zipfile.ZipFile(tmp_path / "log.zip", "w") as archive:
        archive.write(file, "Online Retail.xlsx")
    for source in (file, tmp_path / "log.zip"):
        assert rows_of(sqlsplit.read(source, table="later").table) == ROWS[1:]
        for table in (None, "none"):
            with pytest.raises(SplitError, match=r"table=\.\.\..*has 'Sheet', 'Later'"):
                sqlsplit.read(source, table=table)


@pytest.mark.parametrize("other", [5, "A5"])
@pytest.mark.parametrize("number", [1234567890123450000, 12345678901234567890])
def test_ids_that_a_spreadsheet_may_have_rounded_are_refused(book, number, other):
    with pytest.raises(SplitError, match=r"'item'.*exact_ids=True"):
        sqlsplit.read(book([("user", "item"), (1, number), (1, other)]))
    as_text = book([("user", "item", "size"), (1, str(number), 1e16), (1, "A5", 1)])
    assert sqlsplit.read(as_text).table["item"].to_pylist() == [str(number), "A5"]


def test_a_sheet_that_would_fill_memory_is_refused(book, tmp_path):
    def with_cell(cell):
        with (
            zipfile.ZipFile(book([HEADER, *ROWS])) as old,
            zipfile.ZipFile(tmp_path / "far.xlsx", "w") as new,
        ):
            for name in old.namelist():
                row = b'<row r="1048576">%s</row></sheetData>' % cell
                new.writestr(name, old.read(name).replace(b"</sheetData>", row))
        return tmp_path / "far.xlsx"

    assert rows_of(sqlsplit.read(with_cell(b'<c r="XFD1048576" s="1"/>')).table) == ROWS
    for make in (
        lambda: with_cell(b'<c t="n" r="XFD1048576"><v>1</v></c>'),
        lambda: with_cell(b"<c><v>1</v></c>" * 16384),
        lambda: ods(tmp_path, cell("float", 1, repeated=16384), repeated=10**6),
        lambda: ods(tmp_path, cell("string", "x" * 10_000, repeated=100), repeated=10**4),
    ):
        with pytest.raises(SplitError, match="more than its limit"):
            sqlsplit.read(make())


def test_a_long_text_that_many_cells_share_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "log.xlsx", "w", zipfile.ZIP_DEFLATED) as new:
        texts = f"<sst><si><t>a</t></si><si><t>{'x' * 30_000}</t></si></sst>"
        new.writestr("xl/workbook.xml", "")
        new.writestr("xl/sharedStrings.xml", texts)
        rows = (f'<row><c r="A{n}" t="s"><v>1</v></c></row>' for n in range(1, 10_000))
        new.writestr("xl/worksheets/sheet1.xml", "".join(rows))
    with pytest.raises(SplitError, match="more than its limit"):
        sqlsplit.read(tmp_path / "log.xlsx")


@pytest.mark.parametrize(("row", "column", "cells"), [(1048575, 16383, 1), (0, 0, 20_000)])
def test_a_far_cell_or_a_shared_text_of_an_xlsb_is_refused(tmp_path, row, column, cells):
    with zipfile.ZipFile(tmp_path / "log.xlsb", "w", zipfile.ZIP_DEFLATED) as new:
        new.writestr("xl/workbook.bin", "")
        new.writestr("xl/sharedStrings.bin", b"\x13\xff\x7f" + bytes(16383))
        cell = struct.pack("<BBIII", 7, 12, column, 0, 0)
        new.writestr("xl/worksheets/sheet1.bin", struct.pack("<BBI", 0, 4, row) + cell * cells)
    with pytest.raises(SplitError, match="more than its limit"):
        sqlsplit.read(tmp_path / "log.xlsb")


def test_what_is_refused(book, monkeypatch):
    with pytest.raises(SplitError, match=r"'Sheet' of .*log\.xlsx is empty"):
        sqlsplit.read(file := book())
    file.write_bytes(book([HEADER, *ROWS]).read_bytes()[:-100])
    with pytest.raises(SplitError, match=r"log\.xlsx.*cut off"):
        sqlsplit.read(file)
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    book([HEADER, *ROWS])
    with pytest.raises(SplitError, match=r"needs python-calamine.*\.\[excel\]"):
        sqlsplit.read(file)
