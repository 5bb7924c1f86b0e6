"""Id columns of every Arrow type that is accepted, with each id's spelling in draws."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from hashlib import md5
from uuid import UUID

import pyarrow as pa

_INTEGERS = {n: str(n) for n in (0, 1, 7, 100, 127)}
_TEXTS = {text: text for text in ("a", "007", "7.0", "é:b", "A b")}
_BYTES = {
    b"abc": "abc",
    b"\x00\xff~": r"\x00\xFF~",
    b"\"'\\": r"\x22\x27\x5C",
    "é ".encode(): r"\xC3\xA9 ",
    b"\x7f\n1": r"\x7F\x0A1",
}
_FLOATS = {
    7.0: "7",
    0.1: "0.1",
    -2.5: "-2.5",
    0.0001: "0.0001",
    1.5e-5: "1.5e-05",
    1e10: "10000000000",
    1e20: "1e+20",
    float("inf"): "inf",
    float("-inf"): "-inf",
}
_DOUBLES = _FLOATS | {10000000.5: "10000000.5", 0.1 + 0.2: "0.30000000000000004", 2e23: "2e+23"}
_DECIMALS = {
    Decimal(text): spelled
    for text, spelled in [("7", "7"), ("7.5", "7.50"), ("-0.25", "-0.25"), ("0", "0"), ("70", "70")]
}
_DATES = {date(2021, 3, day): f"2021-03-0{day}" for day in range(1, 6)}
_SECONDS = {datetime(2021, 3, 1, hour): f"2021-03-01 0{hour}:00:00" for hour in range(5)}
_MOMENTS = _SECONDS | {datetime(2021, 3, 1, 0, 0, 0, 500000): "2021-03-01 00:00:00.5"}
_INSTANTS = {moment.replace(tzinfo=UTC): f"{text}+00" for moment, text in _MOMENTS.items()}
_CLOCKS = {time(hour, 30): f"0{hour}:30:00" for hour in range(5)}
_DURATIONS = {
    timedelta(0): "00:00:00",
    timedelta(seconds=61): "00:01:01",
    timedelta(hours=136): "136:00:00",
    timedelta(seconds=-1.5): "-00:00:01.5",
}
_UUIDS = {UUID(int=n * 2**124 + n).bytes: str(UUID(int=n * 2**124 + n)) for n in (0, 1, 7, 8, 15)}

_SPELLINGS = {
    **{
        name: (pa.type_for_alias(name), _INTEGERS)
        for bits in (8, 16, 32, 64)
        for name in (f"int{bits}", f"uint{bits}")
    },
    "uint64": (pa.uint64(), _INTEGERS | {2**64 - 1: str(2**64 - 1)}),
    "bool": (pa.bool_(), {True: "true", False: "false"}),
    "float16": (pa.float16(), {7.0: "7", 0.5: "0.5", -2.25: "-2.25", 1024.0: "1024"}),
    "float32": (pa.float32(), _FLOATS),
    "float64": (pa.float64(), _DOUBLES),
    "decimal32": (pa.decimal32(5, 2), _DECIMALS),
    "decimal64": (pa.decimal64(12, 2), _DECIMALS),
    "decimal128": (pa.decimal128(30, 2), _DECIMALS),
    "decimal256": (pa.decimal256(30, 2), _DECIMALS),
    "string": (pa.string(), _TEXTS),
    "large_string": (pa.large_string(), _TEXTS),
    "string_view": (pa.string_view(), _TEXTS),
    "binary": (pa.binary(), _BYTES),
    "large_binary": (pa.large_binary(), _BYTES),
    "binary_view": (pa.binary_view(), _BYTES),
    "fixed_binary": (pa.binary(3), _BYTES),
    "uuid": (pa.uuid(), _UUIDS),
    "date32": (pa.date32(), _DATES),
    "date64": (pa.date64(), _DATES),
    "timestamp_s": (pa.timestamp("s"), _SECONDS),
    "timestamp_ms": (pa.timestamp("ms"), _MOMENTS),
    "timestamp_us": (pa.timestamp("us"), _MOMENTS),
    "timestamp_ns": (pa.timestamp("ns"), _MOMENTS),
    "zoned_us": (pa.timestamp("us", "Asia/Tokyo"), _INSTANTS),
    "zoned_ns": (pa.timestamp("ns", "UTC"), _INSTANTS),
    "time32": (pa.time32("s"), _CLOCKS),
    "time64": (pa.time64("us"), _CLOCKS),
    "duration": (pa.duration("us"), _DURATIONS),
}

# For each name, an array of different ids, and how draws spell each.
ID_COLUMNS = {name: pa.array(list(ids), kind) for name, (kind, ids) in _SPELLINGS.items()}
SPELLED = {name: list(ids.values()) for name, (_, ids) in _SPELLINGS.items()}
# Those that a Spark DataFrame can hold.
ON_SPARK = (
    *("int8", "int16", "int32", "int64", "bool", "float32", "float64", "decimal128", "string"),
    *("binary", "date32", "timestamp_us", "zoned_us", "duration"),
)


def id_log(name, encoded=False):
    """A log in which every id is a user, and has every id as an item."""
    ids = ID_COLUMNS[name]
    pairs = [(user, item) for user in range(len(ids)) for item in range(len(ids))]

    def column(places):
        if encoded:
            return pa.DictionaryArray.from_arrays(pa.array(places, pa.int32()), ids)
        return pa.concat_arrays([ids.slice(place, 1) for place in places])

    users, items = map(column, zip(*pairs, strict=True))
    return pa.table({"user_id": users, "item_id": items, "timestamp": range(len(pairs))})


def drawn_rows(name, seed):
    """The times of the test rows of `random_split(id_log(name), 0.5, seed=seed)`, by the rules of
    docs/randomness.md. A wrong spelling of any id changes the draws of all its rows."""
    pairs = [(user, item) for user in SPELLED[name] for item in SPELLED[name]]
    draws = [
        md5(f"row:{seed}:{len(user)}:{user}:{item}:{n * 10**9}:0".encode()).hexdigest()
        for n, (user, item) in enumerate(pairs)
    ]
    return sorted(sorted(range(len(pairs)), key=draws.__getitem__)[: (len(pairs) + 1) // 2])
