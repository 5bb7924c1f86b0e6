"""Which reading each column of text gets: the first that fits every one of its values."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path
from typing import Literal

from sqlsplit.core.engine.base import Record
from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.engine.steps import Name, Step
from sqlsplit.core.errors import SplitError, refuse
from sqlsplit.core.rows.columns import engine_names, find_keys
from sqlsplit.core.rows.options import Keys, ReadOptions
from sqlsplit.readers.text import readings
from sqlsplit.readers.text.readings import Form, Reading, Readings

SAMPLE = 2048
_DEEPEST = 50
_FIRST = {"%d": "day", "%m": "month", "%y": "year"}


@dataclass(frozen=True)
class Column:
    label: str
    name: Name
    role: Literal["id", "time", "payload"]
    # The readings that no value has ruled out yet.
    readings: Readings

    @property
    def alternatives(self) -> Readings:
        alternatives = tuple(reading for reading in self.readings if reading.ambiguous)
        return alternatives if self.readings[0].ambiguous and len(alternatives) > 1 else ()


@dataclass(frozen=True)
class Texts:
    """A view whose columns are text."""

    engine: DuckDB
    view: Step
    # What messages call the source.
    origin: str
    options: ReadOptions

    def columns(self, labels: Sequence[str], keys: Keys, form: Form) -> list[Column]:
        """Each column with every reading that its role allows."""
        return [
            self.time_column(label, name, form.numeric_time)
            if label == keys.time
            else Column(label, name, "id", form.ids)
            if label in (keys.user, keys.item)
            # As a number, the clock 10.30 would lose its last digit.
            else Column(label, name, "payload", form.ids if label == keys.clock else form.payload)
            for label, name in engine_names(labels)[0].items()
        ]

    def time_column(self, label: str, name: Name, numeric: Readings) -> Column:
        if (time_format := self.options.time_format) is not None:
            column = Column(label, name, "time", (readings.formatted(time_format),))
            for found in self._probe("short_zone", column) if "%Z" in time_format else ():
                refuse(
                    f"The column {label!r} of {self.origin} has the zone {found['name']!r}, which "
                    "may mean another place, or include summer time. Write it as an offset, for "
                    "%z, or as a place such as Europe/London. If all rows are in that zone, you "
                    "can put its name in time_format in place of %Z."
                )
            return column
        # Calendar readings are many and slow to plan, and one integer rules them all out.
        probe = Column(label, name, "time", (numeric[0], replace(numeric[0], kind="blank")))
        not_integer, present = self._misfits([probe], SAMPLE)[0].values()
        calendar = () if not_integer < present else readings.CALENDAR_TIME
        return replace(probe, readings=numeric + calendar)

    def narrow(self, columns: Sequence[Column], sample: int | None) -> list[Column]:
        """The columns with the readings that fit the first `sample` rows, or with None all."""
        narrowed = []
        for column, misfits in zip(columns, self._misfits(columns, sample), strict=True):
            # Digits in groups of three are never read: they only make a decimal comma ambiguous.
            fitting = tuple(reading for reading, count in misfits.items() if not count)
            if fitting and fitting[0].kind == "thousands":
                fitting = fitting[1:]
            if not fitting:
                possible = (reading for reading in misfits if reading.kind != "thousands")
                raise self._no_time(column, min(possible, key=misfits.__getitem__))
            narrowed.append(replace(column, readings=fitting))
        return narrowed

    def settle(self, column: Column) -> Reading:
        """The reading of a narrowed column, with what no single value can tell."""
        reading = column.readings[0]
        if column.alternatives:
            return self._among_alternatives(column)
        if reading.kind == "nested":
            return self._structured(column, reading)
        # Trimming must not merge two ids. The log's checks then ask whether they are one.
        is_trimmed = column.role == "id" and reading.trimmed
        if is_trimmed and self._probe("merged_ids", column, reading=reading):
            return readings.PADDED_ID
        return reading

    def _misfits(self, columns: Sequence[Column], sample: int | None) -> list[dict[Reading, int]]:
        trials = list(dict.fromkeys(column.readings for column in columns))
        found = self.engine.tuples(
            "source/text/probes.misfit_counts",
            texts=self.view,
            columns=[column.name for column in columns],
            trials=trials,
            trial_of=[trials.index(column.readings) for column in columns],
            sample=sample,
        )
        counts = dict(found)
        return [
            dict(zip(column.readings, counts.get(index, repeat(0)), strict=False))
            for index, column in enumerate(columns)
        ]

    def _among_alternatives(self, column: Column) -> Reading:
        one, *others = column.alternatives
        for other in others:
            for found in self._probe("disputed", column, one=one, other=other):
                if column.role != "time":
                    return readings.TEXT
                refuse(self._dispute(column, found["text"]))
        return one

    def _dispute(self, column: Column, text: str) -> str:
        holds = f"The time column {column.label!r} of {self.origin} holds {text!r}"
        if not column.alternatives[0].patterns:
            return (
                f"{holds}, whose comma may mark decimals or thousands. "
                "Save the times with a decimal point and no grouping."
            )
        mark = re.findall(r"[-./]", text)[0]
        choices = " or ".join(
            f"time_format={pattern.replace('/', mark)!r} ({_FIRST[pattern[:2]]} first)"
            for pattern in (self._pattern_of(column, each) for each in column.alternatives)
        )
        return f"{holds}, and no value tells which part comes first. Choose with {choices}."

    def _pattern_of(self, column: Column, reading: Reading) -> str:
        """The pattern of a reading that fits the most values."""
        single = tuple(replace(reading, patterns=(pattern,)) for pattern in reading.patterns)
        (misfits,) = self._misfits([replace(column, readings=single)], SAMPLE)
        return min(single, key=misfits.__getitem__).patterns[0]

    def _structured(self, column: Column, reading: Reading) -> Reading:
        if self._probe("too_deep", column, levels=_DEEPEST):
            field = f"The field {column.label!r} of {self.origin}"
            raise SplitError(f"{field} is nested past the limit of {_DEEPEST} levels.")
        for found in self._probe("json_structure", column):
            return replace(reading, structure=found["structure"])
        return readings.JSON_TEXT

    def _no_time(self, column: Column, nearest: Reading) -> SplitError:
        text = "".join(found["text"] for found in self._probe("misfit", column, reading=nearest))
        holds = f"The time column {column.label!r} of {self.origin} holds {text[:80]!r}"
        if nearest.time_format:
            return SplitError(f"{holds}, which does not fit time_format={nearest.time_format!r}.")
        return SplitError(
            f"{holds}, which is not a time, or not in the form of the column's other values. "
            "Give a strptime pattern as time_format, or name another column with time, or a date "
            "and a clock as time=['date', 'clock']. If it is a second header, or a number that a "
            "spreadsheet has rounded, correct the file."
        )

    def _probe(self, macro: str, column: Column, **values: object) -> list[Record]:
        template = f"source/text/probes.{macro}"
        return self.engine.records(template, texts=self.view, column=column.name, **values)


def keys_in(file: Path, columns: Sequence[str], options: ReadOptions) -> Keys:
    try:
        return find_keys(columns, options)
    except SplitError as error:
        raise SplitError(f"{file}: {error}") from None
