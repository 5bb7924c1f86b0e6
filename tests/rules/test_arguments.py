"""One table of spellings, to which Python and the macros must give one answer."""

from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest
from shell import call

import sqlsplit

# One user, with a row every half hour around the 1st of June 2024.
START = datetime(2024, 5, 31, tzinfo=UTC)
TIMES = [START + timedelta(minutes=30 * n) for n in range(96)]
LOGS = {
    "dates": pa.array(TIMES, pa.timestamp("us")),
    "seconds": pa.array([int(time.timestamp()) for time in TIMES]),
}
REFUSED = None

# A protocol, an argument, its value, and the number of test rows.
CASES = [
    *(
        ("last_window", "duration", text, rows)
        for text, rows in {
            "30 mins": 1,
            "30min": 1,
            "1h 30min": 3,
            "1.5 hours": 3,
            " 2 H ": 4,
            "2 hrs": 4,
            "01:30:00": 3,
            "1 day 02:00:00": 52,
            "1D": 48,
            "0.25 weeks": 84,
            "1800000000001ns": 2,
            "1800000000000ns": 1,
            "1 quarter": REFUSED,
            "1 month": REFUSED,
            "0.01 months": REFUSED,
            "1y": REFUSED,
            "1 decade": REFUSED,
            "1 century": REFUSED,
            "6m": REFUSED,
            "1h 30 parsecs": REFUSED,
            "-1h": REFUSED,
            "": REFUSED,
        }.items()
    ),
    *(
        ("time_cut", "cutoff", text, rows)
        for text, rows in {
            "2024-06-01": 48,
            "2024/06/01": 48,
            "2024-6-1 2:00": 44,
            "2024-06-01T00": 48,
            "20240601T0200": 44,
            "2024-W22-6": 48,
            "2024W226T02": 44,
            "2024-06-01T02:00Z": 44,
            "2024-06-01T02:00+02:00": 48,
            "2024-06-01 02:00:00-0130": 41,
            "2024-06-01 02:00:00 UTC": 44,
            "2024/06/01 02:00:00+02": 48,
            "2024-06-01T00:00:00,000000001": 47,
            "2024-06-01T00:00:00.000000000": 48,
            "2024-13-01": REFUSED,
            "2024-06-01T25:00": REFUSED,
            "June": REFUSED,
            "2024-06-01 00:00:00 America/New_York": 40,
            "2024-06-01 02:00:00 Europe/Rome": 48,
            "2024-06-01 00:00:00 Mars/Olympus": REFUSED,
            "2024-06-01 00:00:00 EST": REFUSED,
            "2024-06-01 00:00 EST": REFUSED,
            "2024-06-01 02:00:00 GMT+2": REFUSED,
            "2024-06-01 02:00:00 +2": REFUSED,
            "2024-06-01 02:00:00 PM": REFUSED,
        }.items()
    ),
    *(("leave_last_out", "n", value, 2) for value in (2, 2.0, "2", "2.0")),
    *(("leave_last_out", "n", value, REFUSED) for value in (2.5, "two", True, 0, None)),
    *(("user_ratio", "test", value, 24) for value in (0.25, "0.25")),
    *(("user_ratio", "test", value, REFUSED) for value in (1, 0, "a quarter", True)),
    ("random_split", "per_user", True, 20),
    *(("random_split", "per_user", value, REFUSED) for value in (1, "true")),
]


def log(clock):
    return pa.table({"user_id": [1] * 96, "item_id": range(96), "timestamp": LOGS[clock]})


@pytest.mark.sampled(2)
@pytest.mark.parametrize("clock", LOGS)
def test_in_python(clock):
    def answer(protocol, argument, value):
        try:
            return getattr(sqlsplit, protocol)(log(clock), **{argument: value}).test.num_rows
        except sqlsplit.SplitError as error:
            return REFUSED if f"{argument} must be" in str(error) else error

    assert [(*case, answer(*case)) for *case, _ in CASES] == CASES


@pytest.mark.slow
@pytest.mark.parametrize("clock", LOGS)
def test_in_the_macros(clock, shell):
    def answer(argument, result):
        if isinstance(result, str):
            return REFUSED if f"{argument} must be" in result else result
        return result["split"].to_pylist().count("test")

    source = shell.table(log(clock))
    queries = [call(protocol, source, **{name: value}) for protocol, name, value, _ in CASES]
    results = shell.run(queries, TZ="Asia/Tokyo")
    assert [(*c[:3], answer(c[1], r)) for c, r in zip(CASES, results, strict=True)] == CASES
