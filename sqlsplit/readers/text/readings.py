"""The meanings that a column of text can have, in order of preference.

The SQL of each is the macro of sql/internal/source/text/readings.sql that `kind` names.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from sqlsplit.core.log.key_checks import MISSING, NULL_WORDS

_NO_TIME = (*NULL_WORDS, "NaT")
_NO_JSON = ("NaN",)
_DATE = re.compile(r"^(%[dmyY])[-./](%[dm])[-./]")
_TYPES = {"integer": "BIGINT", "number": "DOUBLE", "double_time": "DOUBLE", "boolean": "BOOLEAN"}
_TYPES |= dict.fromkeys(("text", "blank", "id", "unpadded_id"), "VARCHAR")


@dataclass(frozen=True)
class Reading:
    kind: str
    trimmed: bool = False
    # The decimal mark is a comma.
    comma: bool = False
    # Texts that stand for no value, where they do not fit.
    missing: tuple[str, ...] = MISSING
    # Of the kind "pattern": a regular expression to pass first, and strptime patterns to try.
    shape: str = ""
    patterns: tuple[str, ...] = ()
    # The patterns part a date with slashes, for which the text may also have dashes or points.
    any_mark: bool = False
    # The user's own pattern, for messages.
    time_format: str = ""
    # Where two such readings fit a column and disagree, neither is to be preferred.
    ambiguous: bool = False
    # Of the kind "nested": the type, as json_transform takes it.
    structure: str = ""

    @property
    def fits_all(self) -> bool:
        return self.kind in ("text", "id", "json_text", "json_id")

    @property
    def type(self) -> str | None:
        """The type under which read_csv itself gives the same values, if there is one."""
        padded = self.trimmed and self.kind != "double_time"
        return None if padded or self.comma else _TYPES.get(self.kind)


Readings = tuple[Reading, ...]


@dataclass(frozen=True)
class Form:
    """The readings that a kind of file allows, for each role of a column."""

    ids: Readings
    payload: Readings
    numeric_time: Readings


def _time(kind: str, *, comma: bool = False) -> Reading:
    return Reading(kind, trimmed=True, comma=comma, missing=_NO_TIME)


def _pattern(shape: str, *patterns: str, ambiguous: bool = False) -> Reading:
    slashed = tuple(_DATE.sub(r"\1/\2/", pattern) for pattern in patterns)
    any_mark = bool(_DATE.match(patterns[0]))
    return replace(
        _time("pattern"), shape=shape, patterns=slashed, any_mark=any_mark, ambiguous=ambiguous
    )


def _with_clock(shape: str, *dates: str, ambiguous: bool = False) -> Reading:
    clocks = (
        *(" %H:%M:%S", " %H:%M", "", " %I:%M:%S %p", " %I:%M %p", " %H:%M:%S.%f"),
        *(" %I:%M:%S%p", " %I:%M%p", "T%H:%M:%S", ", %H:%M:%S", ", %H:%M", ", %I:%M:%S %p"),
        ", %I:%M %p",
    )
    return _pattern(
        shape, *(date + clock for date in dates for clock in clocks), ambiguous=ambiguous
    )


_YEARS = {"%Y": r"\d{4}", "%y": r"\d\d"}

NUMERIC_TIME = (
    Reading("integer", missing=_NO_TIME),
    _time("whole_time"),
    _time("double_time"),
    _time("decimal_time"),
)
_COMMA_TIME = (
    replace(_time("double_time", comma=True), ambiguous=True),
    _time("decimal_time", comma=True),
    replace(_time("thousands"), ambiguous=True),
)
CALENDAR_TIME = (
    _time("iso"),
    _time("iso_zoned"),
    _time("iso_nanos"),
    _time("zoned_nanos"),
    _with_clock(r"^\d{4}[-./]", "%Y/%m/%d"),
    *(
        _with_clock(rf"^\d\d?[-./]\d\d?[-./]{digits}(\D|$)", f"{order}/{year}", ambiguous=True)
        for year, digits in _YEARS.items()
        for order in ("%d/%m", "%m/%d")
    ),
    _with_clock(r"^\d\d[-./]\d\d[-./]\d\d(\D|$)", "%y/%m/%d", ambiguous=True),
    *(_with_clock(rf"^\d\d?-\pL+-{digits}\b", f"%d-%b-{year}") for year, digits in _YEARS.items()),
    _with_clock(r"^\d\d? \pL+ \d{4}", "%d %b %Y", "%d %B %Y"),
    _with_clock(r"^\pL+ \d\d?,? \d{4}", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"),
    _pattern(r"^\pL{3} .* \d{4}$", "%a %b %d %H:%M:%S %z %Y", "%a %b %d %H:%M:%S %Y"),
    _pattern(r"^\pL{3}, .* \d{4} ", "%a, %d %b %Y %H:%M:%S %z", "%a, %d %b %Y %H:%M:%S GMT"),
    _pattern(r"^\d{8}T", "%Y%m%dT%H%M%S"),
    _pattern(r"^\d{8}T", "%Y%m%dT%H%M%SZ", "%Y%m%dT%H%M%S%z"),
)

TEXT = Reading("text")
PADDED_ID = Reading("id")
JSON_TEXT = Reading("json_text", missing=_NO_JSON)

_INTEGERS = (Reading("integer"), Reading("integer", trimmed=True))
_IDS = (
    *(replace(reading, missing=NULL_WORDS) for reading in _INTEGERS),
    Reading("unpadded_id"),
    Reading("id", trimmed=True),
)
_NUMBERS = (Reading("blank"), *_INTEGERS, Reading("number"))
_COMMAS = (
    Reading("number", comma=True, ambiguous=True),
    Reading("thousands", True, ambiguous=True),
)
_WORDS = (Reading("boolean"), Reading("boolean", trimmed=True), TEXT)
_JSON_VALUES = ("blank", "integer", "number", "boolean", "nested", "json_text")

DECIMAL_POINT = Form(_IDS, _NUMBERS + _WORDS, NUMERIC_TIME)
DECIMAL_COMMA = Form(_IDS, _NUMBERS + _COMMAS + _WORDS, NUMERIC_TIME + _COMMA_TIME)
JSON = Form(
    tuple(Reading(kind, missing=_NO_JSON) for kind in ("integer", "json_id")),
    tuple(Reading(kind, missing=_NO_JSON) for kind in _JSON_VALUES),
    NUMERIC_TIME,
)


def formatted(time_format: str) -> Reading:
    """The reading that a user's pattern asks for. As in Python, %z takes Z and %Y four digits."""
    patterns = dict.fromkeys([time_format, time_format.replace("%z", "Z")])
    reading = _pattern(r"\d{4}" if "%Y" in time_format else r"\d", *patterns)
    return replace(reading, time_format=time_format)
