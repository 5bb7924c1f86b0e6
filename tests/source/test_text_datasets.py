"""Each call of docs/datasets.md, on a made-up row in that data set's layout."""

import gzip
import io
import re
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import pytest
from test_archives import packed

import sqlsplit

PAGE = Path(__file__).parents[2] / "docs" / "datasets.md"
ROWS = {
    "u.data": "1\t2\t3\t881250949",
    "ratings.dat": "1::2::3::881250949",
    "ratings.csv": "userId,movieId,rating,timestamp\n1,2,3.5,881250949",
    "ratings_Books.csv": "1,2,5.0,881250949",
    "Books.csv": "2,1,5.0,881250949",
    "Books_5.json.gz": (
        '{"reviewerID":1,"asin":2,"unixReviewTime":881250949,"reviewTime":"12 4, 1997"}'
    ),
    "Books.jsonl.gz": '{"asin":3,"parent_asin":2,"user_id":1,"images":[],"timestamp":881250949}',
    "yelp_academic_dataset_review.json": '{"user_id":1,"business_id":2,"date":"2018-07-07"}',
    "loc-gowalla_totalCheckins.txt.gz": "1\t2010-10-19T23:55:27Z\t30.2\t-97.7\t2",
    "dataset_TSMC2014_NYC.txt": "1\t2\tc\tCafé\t40.7\t-74.0\t-240\tTue Apr 03 18:00:09 +0000 2012",
    "events.csv": "timestamp,visitorid,event,itemid,transactionid\n1433221332117,1,view,2,",
    "yoochoose-clicks.dat": "1,2014-04-07T10:51:09.277Z,2,0",
    "Beauty.inter.json": '{"1": [2]}',
    "user_artists.dat": "userID\tartistID\tweight\n1\t2\t13883",
    "ml-100k.inter": "user_id:token\titem_id:token\ttimestamp:float\n1\t2\t881250949",
    "transactions_train.csv": "t_dat,customer_id,article_id,price\n2018-09-20,1,2,0.05",
    "UserBehavior.csv": "1,2,3,pv,881250949",
    "big_matrix.csv": (
        "user_id,video_id,time,date,timestamp\n1,2,2020-07-05 00:08:23.5,20200705,881250949.0"
    ),
    "userid-timestamp-artid-artname-traid-traname.tsv": '1\t2009-05-04T23:08:57Z\t\t2\t\t"Low',
    "train-item-views.csv": "sessionId;userId;itemId;timeframe;eventdate\n1;NA;2;5;2016-05-09",
    "train.jsonl": '{"session":1,"events":[{"aid":2,"ts":881250949,"type":"clicks"}]}',
    "Video.txt": "1 2",
    "Beauty.txt": "1 2",
    "train.txt": "0\n1 2",
    "BX-Book-Ratings.csv": '"User-ID";"ISBN";"Book-Rating"\n"1";"2";"\\"é"',
}
# In each row the user is 1, the item is 2, and the time is 881250949 unless it is given here.
TIMES = {
    "yelp_academic_dataset_review.json": datetime(2018, 7, 7),
    "loc-gowalla_totalCheckins.txt.gz": datetime(2010, 10, 19, 23, 55, 27, tzinfo=UTC),
    "dataset_TSMC2014_NYC.txt": datetime(2012, 4, 3, 18, 0, 9, tzinfo=UTC),
    "events.csv": 1433221332117,
    "yoochoose-clicks.dat": datetime(2014, 4, 7, 10, 51, 9, 277000, tzinfo=UTC),
    **dict.fromkeys(["online+retail", "Year 2010-2011"], datetime(2010, 12, 13, 8, 26)),
    **dict.fromkeys(["Beauty.inter.json", "user_artists.dat"]),
    "transactions_train.csv": datetime(2018, 9, 20),
    "userid-timestamp-artid-artname-traid-traname.tsv": datetime(2009, 5, 4, 23, 8, 57, tzinfo=UTC),
    "train-item-views.csv": datetime(2016, 5, 9),
    **dict.fromkeys(["Video.txt", "Beauty.txt", "train.txt", "BX-Book-Ratings.csv"]),
}


def workbook(*sheets):
    pytest.importorskip("fastexcel")
    book = pytest.importorskip("openpyxl").Workbook(write_only=True)
    for sheet in map(book.create_sheet, sheets):
        sheet.append(["InvoiceNo", "StockCode", "InvoiceDate", "CustomerID"])
        sheet.append([5, 2, datetime(2010, 12, 13, 8, 26), 1])
    book.save(file := io.BytesIO())
    return file.getvalue()


def published(file, name):
    """`name` is that of the log within the file."""
    if file.startswith("online"):
        sheets = ["Year 2009-2010", name] if "ii" in file else ["Online Retail"]
        return packed({"retail.xlsx": workbook(*sheets)})
    content = f"{ROWS[name]}\n".encode("latin-1")
    members = {f"data/{name}": content} | ({} if name in file else {"README": b"Hello"})
    if file.startswith("Yelp"):
        members = {"Yelp JSON/yelp_dataset.tar": packed(members, "tar.gz"), "terms.pdf": b"%PDF-"}
    if file.endswith((".zip", ".tar.gz")):
        return packed(members, "zip" if file.endswith(".zip") else "tar.gz")
    return gzip.compress(content) if file.endswith(".gz") else content


@pytest.mark.sampled(5)
@pytest.mark.filterwarnings("error::sqlsplit.SplitWarning")
@pytest.mark.parametrize("call", re.findall(r"`(sqlsplit\.read.*)`", PAGE.read_text()))
def test_call(call, tmp_path, monkeypatch):
    file, *table = re.findall(r"""(?:read\("|FROM '|table=")([^"']+)""", call)
    name = table[0] if table else file.removesuffix(".zip")
    (tmp_path / file).write_bytes(published(file, name))
    monkeypatch.chdir(tmp_path)
    log = eval(call, {"sqlsplit": sqlsplit, "duckdb": duckdb})
    [row], keys = log.table.to_pylist(), log._state.keys
    assert (row[keys.user], row[keys.item]) == (1, 2)
    assert row.get(keys.time) == TIMES.get(name, 881250949)
