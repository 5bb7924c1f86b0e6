"""Which reading each column of text gets: the first that fits every one of its values."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sqlsplit.engine.duck import DuckDB
from sqlsplit.engine.templates import Name, Step
from sqlsplit.errors import QueryError, SplitError, warn
from sqlsplit.source.rows import Rows
from sqlsplit.source.text import nesting, readings
from sqlsplit.source.text.readings import Reading, Readings

SAMPLE = 2048
_FIRST = {"%d": "day", "%m": "month", "%y": "year"}
_MISFIT = "This value is not of the type of its column: "

# Runs a view of typed rows, given the reading of each of its columns.
Store = Callable[[DuckDB, Step, Mapping[str, Reading]], Rows]


@dataclass(frozen=True)
class Column:
    label: str
    name: Name
    role: Literal["id", "time", "payload"]
    # The readings that no value has ruled out yet.
    readings: Readings

    @property
    def rivals(self) -> Readings:
        rivals = tuple(reading for reading in self.readings if reading.rival)
        return rivals if self.readings[0].rival and len(rivals) > 1 else ()


@dataclass(frozen=True)
class Texts:
    """A view whose columns are text."""

    engine: DuckDB
    view: Step
    # What messages call the source.
    origin: str

    def load(self, columns: Sequence[Column], store: Store) -> Rows:
        """Store the columns typed. If the first rows are typical, the source is read only once."""
        columns = self._narrow(columns, SAMPLE)
        if not any(column.rivals for column in columns):
            try:
                return self._store({column: column.readings[0] for column in columns}, store)
            except QueryError as error:
                if _MISFIT not in str(error):
                    raise
        columns = self._narrow(columns, None)
        return self._store({column: self._settle(column) for column in columns}, store)

    def choose(self, column: Column) -> Reading:
        return self._settle(self._narrow(self._narrow([column], SAMPLE), None)[0])

    def time_column(
        self, label: str, name: Name, time_format: str | None, decimal_comma: bool = False
    ) -> Column:
        if time_format is not None:
            column = Column(label, name, "time", (readings.formatted(time_format),))
            try:
                self._misfits([column], 1)
            except QueryError as error:
                if "format specifier" not in str(error):
                    raise
                raise SplitError(f"time_format={time_format!r} is no pattern: {error}") from None
            return column
        numeric = readings.NUMERIC_TIME + (readings.COMMA_TIME if decimal_comma else ())
        # Calendar readings are many and slow to plan, and one integer rules them all out.
        probe = Column(label, name, "time", (numeric[0], replace(numeric[0], kind="blank")))
        not_integer, present = self._misfits([probe], SAMPLE)[0].values()
        calendar = () if not_integer < present else readings.CALENDAR_TIME
        return replace(probe, readings=numeric + calendar)

    def _store(self, chosen: Mapping[Column, Reading], store: Store) -> Rows:
        final = {column: self._complete(column, reading) for column, reading in chosen.items()}
        named = {column.name: reading for column, reading in final.items()}
        typed = self.engine.view(
            "typed",
            "source/text/typed",
            texts=self.view,
            readings=named,
            complaint=_MISFIT,
        )
        return store(self.engine, typed, {column.label: final[column] for column in final})

    def _complete(self, column: Column, reading: Reading) -> Reading:
        """Settle what no single value can tell."""
        if reading.kind == "nested":
            structure = nesting.structure(self.engine, self.view, column.name)
            return replace(reading, structure=structure) if structure else readings.JSON_TEXT
        if column.role == "id" and reading.trimmed:
            return self._keep_ids_apart(column, reading)
        return reading

    def _misfits(self, columns: Sequence[Column], sample: int | None) -> list[dict[Reading, int]]:
        trials = [(c.name, r) for c in columns for r in c.readings if not r.fits_all]
        counts = {}
        if trials:
            (found,) = self.engine.records(
                "source/text/misfits", texts=self.view, trials=trials, sample=sample
            )
            counts = dict(zip(trials, found["misfits"], strict=True))
        return [{r: counts.get((c.name, r), 0) for r in c.readings} for c in columns]

    def _narrow(self, columns: Sequence[Column], sample: int | None) -> list[Column]:
        narrowed = []
        for column, misfits in zip(columns, self._misfits(columns, sample), strict=True):
            # Digits in groups of three are never read: they only cast doubt on a decimal comma.
            fitting = tuple(reading for reading, count in misfits.items() if not count)
            if fitting and fitting[0].kind == "thousands":
                fitting = fitting[1:]
            if not fitting:
                possible = (reading for reading in misfits if reading.kind != "thousands")
                raise self._no_time(column, min(possible, key=misfits.__getitem__))
            narrowed.append(replace(column, readings=fitting))
        return narrowed

    def _settle(self, column: Column) -> Reading:
        """The reading of a column, all of whose values its remaining readings fit."""
        if not column.rivals:
            return column.readings[0]
        one, *others = column.rivals
        for other in others:
            text = self._example("disputed", column, one=one, other=other)
            if text is None:
                continue
            if column.role != "time":
                return readings.TEXT
            if not other.rare:
                raise SplitError(self._dispute(column, text))
            warn(f"{self._dispute(column, text)} Until then, the first is used.")
        return one

    def _dispute(self, column: Column, text: str) -> str:
        holds = f"The time column {column.label!r} of {self.origin} holds {text!r}"
        if not column.rivals[0].patterns:
            return (
                f"{holds}, whose comma may mark decimals or thousands. "
                "Save the times with a decimal point and no grouping."
            )
        choices = " or ".join(
            f"time_format={pattern!r} ({_FIRST[pattern[:2]]} first)"
            for pattern in (self._pattern_of(column, rival) for rival in column.rivals)
        )
        return f"{holds}, and no value tells which part comes first. Choose with {choices}."

    def _pattern_of(self, column: Column, reading: Reading) -> str:
        """The pattern of a reading that fits the most values."""
        single = tuple(replace(reading, patterns=(pattern,)) for pattern in reading.patterns)
        (misfits,) = self._misfits([replace(column, readings=single)], SAMPLE)
        return min(single, key=misfits.__getitem__).patterns[0]

    def _keep_ids_apart(self, column: Column, reading: Reading) -> Reading:
        for pair in self.engine.records(
            "source/text/merged_ids", texts=self.view, column=column.name, reading=reading
        ):
            warn(
                f"The column {column.label!r} of {self.origin} holds {pair['one']!r} and "
                f"{pair['other']!r}. Its ids keep their padding, so these two count as different."
            )
            return readings.PADDED_ID
        return reading

    def _no_time(self, column: Column, nearest: Reading) -> SplitError:
        text = self._example("misfit", column, reading=nearest) or ""
        holds = f"The time column {column.label!r} of {self.origin} holds {text[:80]!r}"
        if re.fullmatch(r"\s*\d([.,]\d+)?[eE]\+\d+\s*", text):
            return SplitError(
                f"{holds}, a number that has lost its last digits, as happens in a spreadsheet. "
                "Export the log again with the times in full."
            )
        if nearest.patterns and nearest == readings.formatted(nearest.patterns[0]):
            return SplitError(f"{holds}, which does not fit time_format={nearest.patterns[0]!r}.")
        return SplitError(
            f"{holds}, which is not a time, or not in the form of the column's other values. "
            "Correct it, give a strptime pattern as time_format, or name another column with time."
        )

    def _example(self, template: str, column: Column, **values: object) -> str | None:
        found = self.engine.records(
            f"source/text/{template}", texts=self.view, column=column.name, **values
        )
        return str(found[0]["text"]) if found else None
