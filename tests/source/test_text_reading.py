import gzip
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

import sqlsplit
from sqlsplit.errors import SplitError, SplitWarning

HEADER = "user,item,time\n"
LONG = (HEADER + "".join(f"{n},{n},{n}\n" for n in range(50_000))).encode()


@pytest.fixture
def read(tmp_path):
    def run(content, **options):
        path = tmp_path / "log[1].txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return sqlsplit.read(path, **options).table.to_pydict()

    return run


def test_leading_zeros_after_many_integers(read):
    assert read(LONG + b"1,007,1\n1,7,2\n")["item"][-2:] == ["007", "7"]


@pytest.mark.parametrize("line", ["1,{},1\n", '{{"user":1,"item":{},"time":1}}\n'])
def test_huge_ids(read, line):
    ids = [str(10**22), str(10**22 + 1)]
    assert read(("" if "user" in line else HEADER) + "".join(map(line.format, ids)))["item"] == ids


def test_names(read):
    assert read("1::0120735::9\n", names=["user", "item", "time"])["item"] == ["0120735"]
    with pytest.raises(SplitError, match="names"):
        read("a,b,c\n1,2,3\n", names=["user", "item", "time"])


@pytest.mark.parametrize(
    ("texts", "first"),
    [
        (["01/02/2021", "01/13/2021"], datetime(2021, 1, 2)),
        (["01.02.2021", "13.01.2021"], datetime(2021, 2, 1)),
        (["12/25/10 8:26", "12/25/10 10:03"], datetime(2010, 12, 25, 8, 26)),
        (["12/25/2010 8:26 PM"], datetime(2010, 12, 25, 20, 26)),
        (["2020-01-01T10:00+02:00", "2020-01-01T09:00:00Z"], datetime(2020, 1, 1, 8, tzinfo=UTC)),
        (["3 March 2020"], datetime(2020, 3, 3)),
        (["1700000000.5"], 1700000000.5),
        (["1700000000.123456789"], Decimal("1700000000.123456789")),
    ],
)
def test_times(read, texts, first):
    assert read(HEADER + "".join(f"1,2,{text}\n" for text in texts))["time"][0] == first
    table = pa.table({"user": texts, "item": texts, "time": texts})
    assert sqlsplit.read(table).table["time"][0].as_py() == first


def test_anonymous_users(read):
    with pytest.warns(SplitWarning):
        assert read(HEADER + "NA,1,1\n5,1,2\n")["user"] == [5]


def test_saved_by_a_spreadsheet(read):
    with pytest.warns(SplitWarning, match="above the header"):
        found = read("\ufeffLog;;;\r\n;;;\r\n USER ;ITEM;r;TIME\r\n1;2;3,5;4\r\n;;;\r\n")
    assert found == {"USER": [1], "ITEM": [2], "r": [3.5], "TIME": [4]}


BROKEN = {
    "1::0120735.*names": "1::0120735::9::1363245118\n",
    "01/02/2021.*time_format": HEADER + "1,2,01/02/2021\n1,2,02/01/2021\n",
    "spreadsheet": HEADER + "1,2,1.7E+09\n",
    "line 3.*fewer": HEADER + "1,2,3\n1,2\n",
    "line 50002.*encoding": LONG + b"1,\xe9,3\n",
    "cut off": gzip.compress(LONG)[:-999],
    "cut off or damaged": pa.compress(LONG, "zstd", asbytes=True)[:-99],
    "as CSV": b"PK\x03\x04",
    "mixes line ends": 'user,item,"time\n"\r\n1,2,3\r\n',
    "is empty": "",
}


@pytest.mark.parametrize("message", BROKEN)
def test_refused(read, message):
    with pytest.raises(SplitError, match=message):
        read(BROKEN[message])
