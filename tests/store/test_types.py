"""Whatever `write` accepts, `load` gives back equal: every Arrow type, plain and dictionary."""

import random
import uuid
from datetime import date
from decimal import Decimal

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from comparing import log_of, quietly
from reference import PARTS

import sqlsplit
from sqlsplit.core.engine.connections import BEFORE_2

SIZE = 12
TEXTS = ["", " ", "007", "7", "a,b", 'say "hi"', "two\nlines", "NULL", "é", "=1+1", "'=x", "-"]
NUMBERS = [0.1, -2.5, 1e-3, 3.0, 100.0, float("inf")]


def whole(kind, bound=None):
    signed = not pa.types.is_unsigned_integer(kind)
    high = bound or 2 ** (kind.bit_width - signed) - 1
    low = -high * (signed and not pa.types.is_time(kind))
    return kind, lambda draw: draw.choice([low, high, draw.randint(low, high)])


def among(kind, values):
    return kind, lambda draw: draw.choice(values)


def money(kind):
    return kind, lambda draw: Decimal(draw.randint(-99999, 99999)).scaleb(-2)


def words(draw):
    return draw.choices([*TEXTS, None], k=draw.randint(0, 3))


INTEGERS = [getattr(pa, f"{sign}int{bits}")() for sign in ("", "u") for bits in (8, 16, 32, 64)]
IN_TEXT = [
    *map(whole, INTEGERS),
    *(among(kind, NUMBERS) for kind in (pa.float32(), pa.float64())),
    *(among(kind, TEXTS) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    among(pa.bool_(), [True, False]),
    money(pa.decimal128(20, 2)),
    whole(pa.date32(), 100_000),
    among(pa.date64(), [date(1900, 1, 1), date(2020, 2, 29), date(9999, 12, 31)]),
    *(whole(kind, 86_399) for kind in (pa.time32("s"), pa.time32("ms"))),
    *(whole(kind, 10**10) for kind in (pa.time64("us"), pa.time64("ns"))),
    *(whole(pa.timestamp(u, z), 10**9) for u in ("s", "ms", "us", "ns") for z in (None, "+09:00")),
]


def storable(kind):
    """Whether the installed Arrow can write this type to Parquet at all."""
    try:
        pq.write_table(pa.table({"column": pa.nulls(0, kind)}), pa.BufferOutputStream())
    except pa.ArrowNotImplementedError:
        return False
    return True


IN_PARQUET = [
    among(pa.float16(), [0.5, -2.0, 3.0]),
    *map(money, filter(storable, (pa.decimal32(7, 2), pa.decimal64(12, 2), pa.decimal256(60, 2)))),
    *(
        among(kind, [b"", b"\0\xff", b"ab"])
        for kind in (pa.binary(), pa.large_binary(), pa.binary_view())
    ),
    among(pa.binary(2), [b"\0\xff", b"ab"]),
    *(whole(pa.duration(unit), 10**6) for unit in ("s", "ms", "us", "ns")),
    (pa.uuid(), lambda draw: draw.randbytes(16)),
    among(pa.json_(), ["{}", "[1]"]),
    among(pa.bool8(), [0, 1]),
]
CATEGORY = pa.dictionary(pa.int8(), pa.string())
NESTED = [
    *((kind(pa.string()), words) for kind in (pa.list_, pa.large_list, pa.list_view)),
    (pa.list_(pa.string_view()), words),
    (pa.list_(CATEGORY), words),
    among(pa.list_(pa.dictionary(pa.int8(), pa.int64())), [[], [3, 1], [None]]),
    among(pa.list_(pa.int8(), 2), [[1, 2], [None, 3]]),
    among(pa.map_(pa.string(), pa.timestamp("s")), [[], [("k", 1), ("j", None)]]),
    among(pa.struct({"a": pa.int8(), "b": pa.string()}), [{"a": 1, "b": "x"}, {"a": None}]),
    among(pa.struct({"a": pa.time32("s"), "b": CATEGORY}), [{"a": 1, "b": "x"}, {"b": "y"}]),
    among(pa.month_day_nano_interval(), [(1, 2, 3000)]),
]


def column(kind, value, draw, encoded, nulls=True):
    def array(values):
        if isinstance(kind, pa.BaseExtensionType):
            return pa.ExtensionArray.from_storage(kind, pa.array(values, kind.storage_type))
        return pa.array(values).cast(kind) if kind == pa.float16() else pa.array(values, kind)

    values = list({repr(each): each for each in (value(draw) for _ in range(6))}.values())
    places = draw.choices([*range(len(values)), *[None] * nulls], k=SIZE)
    if not encoded:
        return array([None if place is None else values[place] for place in places])
    indices = pa.array(places, draw.choice([pa.int8(), pa.int32()]))
    return pa.DictionaryArray.from_arrays(indices, array(values), ordered=draw.random() < 0.5)


def log_with(columns):
    table = log_of([(n % 3, n, n * 5 % SIZE) for n in range(SIZE)])
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | columns)


def reopened(split, folder, format="parquet"):
    split.write(folder, format, overwrite=True, escape_formulas=format != "parquet")
    return sqlsplit.load(folder)


def unequal(loaded, split):
    """A dictionary within a list or a struct keeps its values, but not its unused categories."""

    def same(ours, theirs):
        if pa.types.is_nested(ours.type):
            return ours.type == theirs.type and ours.to_pylist() == theirs.to_pylist()
        return ours.equals(theirs)

    return {
        name
        for part in PARTS
        for name in getattr(split, part).column_names
        if not same(getattr(loaded, part)[name], getattr(split, part)[name])
    }


@pytest.mark.sampled(5)
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("encoded", [False, True], ids=["plain", "dictionary"])
@pytest.mark.parametrize("format", ["parquet", "csv", "tsv"])
def test_every_flat_type_comes_back(tmp_path, format, encoded, seed):
    draw = random.Random(f"{format}{encoded}{seed}")
    kinds = IN_TEXT + IN_PARQUET * (format == "parquet")
    columns = {f"of {kind}": column(kind, value, draw, encoded) for kind, value in kinds}
    split = sqlsplit.leave_last_out(log_with(columns | {"null": pa.nulls(SIZE)}), validation=1)
    assert unequal(reopened(split, tmp_path, format), split) == set()


@pytest.mark.sampled(5)
@pytest.mark.parametrize("encoded", [False, True], ids=["plain", "dictionary"])
@pytest.mark.parametrize(("kind", "value"), NESTED, ids=[str(kind) for kind, _ in NESTED])
def test_a_nested_type_comes_back_or_is_refused_by_name(tmp_path, kind, value, encoded):
    tags = column(kind, value, random.Random(str(kind)), encoded)
    split = sqlsplit.leave_last_out(log_with({"tags": tags}))
    try:
        split.write(tmp_path / "split")
    except sqlsplit.SplitError as error:
        assert "'tags'" in str(error) and not list(tmp_path.iterdir())
        # Older Arrow reads no NULL of a fixed-size list.
        assert encoded or not storable(kind) or "fixed_size" in str(kind)
    else:
        assert unequal(sqlsplit.load(tmp_path / "split"), split) == set()


IDS = [each for each in IN_TEXT + IN_PARQUET if not pa.types.is_duration(each[0])]


@pytest.mark.sampled(18)
@pytest.mark.parametrize(("kind", "value"), IDS, ids=[str(kind) for kind, _ in IDS])
def test_encoded_ids_of_every_type_come_back(tmp_path, kind, value):
    draw = random.Random(str(kind))
    ids = {"user_id": column(kind, value, draw, False), "item_id": column(kind, value, draw, True)}
    with quietly():
        split = sqlsplit.leave_last_out(log_with(ids), null_words="ids", exact_ids=True).encode(1)
    loaded = reopened(split, tmp_path, draw.choice(["parquet", "csv"]))
    assert unequal(loaded, split) == set()
    assert (loaded.user_map, loaded.item_map) == (split.user_map, split.item_map)


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_pandas_categories_keep_their_order_and_the_unused_ones(tmp_path, format):
    frame = log_of([(1, 1, 1), (1, 2, 1), (1, 3, 1)]).to_pandas()
    steps = ["view", "cart", "return", "purchase"]
    frame["step"] = pd.Categorical(["purchase", "view", "cart"], steps, ordered=True)
    frame["stars"] = pd.Categorical([5, 1, 3], [5, 4, 3, 1], ordered=True)
    if format == "parquet" and not BEFORE_2:
        frame["band"] = pd.cut([9.5, 1, 4], [0, 2, 5, 8, 10])
    split = sqlsplit.leave_last_out(frame)
    loaded = reopened(split, tmp_path, format)
    assert unequal(loaded, split) == set()
    assert list(loaded.train["step"].to_pandas().cat.categories) == steps


@pytest.mark.skipif(not BEFORE_2, reason="DuckDB 2 takes such a column")
def test_a_cut_column_is_refused_before_it_crashes_duckdb():
    frame = log_of([(1, 1, 1), (1, 2, 1), (1, 3, 1)]).to_pandas()
    frame["band"] = pd.cut([9.5, 1, 4], [0, 2, 5, 8, 10])
    with pytest.raises(sqlsplit.SplitError, match="upgrade to DuckDB 2"):
        sqlsplit.leave_last_out(frame).relation("train")


def test_durations_as_ids_come_back_or_are_named(tmp_path):
    split = sqlsplit.leave_last_out(log_with({"item_id": pa.array(range(SIZE), pa.duration("s"))}))
    assert unequal(reopened(split, tmp_path), split) == set()
    try:
        loaded = reopened(split.encode(), tmp_path)
    except sqlsplit.SplitError as error:
        assert "'item_id' holds duration" in str(error)
    else:
        assert loaded.item_map == split.encode().item_map


@pytest.mark.slow
def test_categories_outlast_a_snapshot_on_disk(tmp_path):
    connection = duckdb.connect(config={"memory_limit": "40MB", "threads": 1})
    rows = pa.arange(0, 3000)
    stars = pa.DictionaryArray.from_arrays(pa.array([2, 0, 1] * 1000), [5, 4, 1, 3], ordered=True)
    columns = {"user": rows, "item": rows, "stars": stars, "text": pa.repeat("x" * 4000, 3000)}
    split = sqlsplit.random_split(pa.table(columns).to_reader(1000), 0.5, connection=connection)
    assert split.test["stars"].chunk(0).dictionary.to_pylist() == [5, 4, 1, 3]
    split.write(tmp_path)
    assert unequal(sqlsplit.load(tmp_path, connection=connection), split) == set()


def test_a_cut_column_is_named_in_csv(tmp_path):
    frame = log_of([(1, 1, 1), (1, 2, 2)]).to_pandas().assign(band=pd.cut([1, 4], [0, 2, 5]))
    with pytest.raises(sqlsplit.SplitError, match=r"'band'.*format='parquet'"):
        sqlsplit.leave_last_out(frame).write(tmp_path, "csv")


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_files_with_differing_categories(tmp_path, format):
    for n in range(2):
        shops = pa.array([f"{n}-{shop}" for shop in range(100)]).cast(CATEGORY)
        rows = log_of([(row % 9, row, n) for row in range(100)]).append_column("shop", shops)
        pq.write_table(rows, tmp_path / f"{n}.parquet")
    split = sqlsplit.leave_last_out(tmp_path)
    loaded = reopened(split, tmp_path / "split", format)
    assert loaded.train.to_pylist() == split.train.to_pylist()
    assert loaded.test.to_pylist() == split.test.to_pylist()


def test_a_year_that_csv_would_lose_is_refused(tmp_path):
    far = pa.array([0] * (SIZE - 1) + [10**12], pa.timestamp("s"))
    split = sqlsplit.leave_last_out(log_with({"until": far}))
    with pytest.raises(sqlsplit.SplitError, match=r"'until'.*format='parquet'"):
        split.write(tmp_path, "csv")
    assert unequal(reopened(split, tmp_path), split) == set()


def test_uuid_ids_keep_their_fingerprint_when_encoded_anew(tmp_path):
    ids = pa.array([uuid.UUID(int=n % 3).bytes for n in range(SIZE)], pa.uuid())
    split = sqlsplit.leave_last_out(log_with({"user_id": ids}))
    loaded = reopened(split.encode(1), tmp_path)
    assert loaded.encode(0).fingerprint() == split.encode(0).fingerprint()
