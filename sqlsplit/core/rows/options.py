"""The reading options. Their checks, help, flags and record all follow from one declaration."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, TypeAlias, cast

from sqlsplit.core.arguments import (
    Column,
    Kind,
    Natural,
    Parameters,
    Result,
    Seed,
    Text,
    arguments_of,
    checked,
)
from sqlsplit.core.engine.connections import Connection
from sqlsplit.core.errors import SplitError

Source: TypeAlias = Any
TimeUnit: TypeAlias = Literal["s", "ms", "us", "ns"]
TIE_RULES = ("input", "reversed", "hash")

# What a field's metadata may say: it is for text files, it says where the source is and so is not
# recorded, or it is no option of the user's.
_TEXT, _PLACE, _OURS = {"is": "text"}, {"is": "place"}, {"is": "ours"}


@dataclass(frozen=True)
class Keys:
    user: str
    item: str
    time: str | None
    # The second column of a time of two: `time` is then the date.
    clock: str | None = None

    def __post_init__(self) -> None:
        # `vars(keys)` is what a manifest stores and a log prints, so it has a clock only if set.
        if self.clock is None:
            del vars(self)["clock"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What the user said about a source.

    Args:
        user: The user column, if it has no usual name; False if all rows are one user's.
        item: The item column, if it has no usual name.
        time: The time column, if it has no usual name; or the columns of a date and a clock; or
            those of a year, a month and a day, and perhaps an hour, a minute and a second.
        names: The column names of a file with no header.
        delimiter: The field separator, if it is not found unaided; whitespace for any run of it.
        encoding: The text encoding, if it is not UTF-8.
        time_format: A strptime pattern, for dates that fit two readings.
        time_unit: The unit of a numeric time, if its values do not tell.
        ties: The order of a user's rows at equal times: input, reversed, hash, or a list of
            columns. If unset it is input, and an order that looks wrong is refused.
        tie_seed: The seed that orders equal times when ties are hashed.
        missing: What to do with a row that has no user, item or time.
        null_words: Whether empty text and words such as null, among ids of text, are missing or
            ids. If unset they are refused.
        exact_ids: The ids are right as they are, though they look rounded or alike, as 7 and 7.0.
        quote: The character that encloses a field, if it is not "; empty for none.
        escape: The character before a quote within a field, if it is not a second quote.
        skip: How many lines at the top of each file to pass over.
        comment: The character that makes the rest of a line a comment.
        header: Whether the first line is a header. With names, they replace it.
        lists: Each line is a user and then their items, in order.
        user_delimiter: With lists, what parts the user from the items, as in 1:5 6 7.
        ordered: The log has no time, and a later row is later.
        table: The member of an archive, the sheet of a workbook, or the table of a .duckdb file.
        filesystem: The pyarrow or fsspec file system that holds the source.
        connection: Your DuckDB connection, for its tables, memory limit and threads.
    """

    user: str | Literal[False] | None = None
    item: Column | None = None
    time: str | Sequence[str] | None = None
    names: Sequence[str] | None = field(default=None, metadata=_TEXT)
    delimiter: Text | None = field(default=None, metadata=_TEXT)
    encoding: Text | None = field(default=None, metadata=_TEXT)
    time_format: Text | None = None
    time_unit: TimeUnit | None = None
    ties: str | Sequence[str] | None = None
    tie_seed: Seed = 0
    missing: Literal["drop", "error"] = "drop"
    null_words: Literal["missing", "ids"] | None = None
    exact_ids: bool = False
    quote: Text | None = field(default=None, metadata=_TEXT)
    escape: Text | None = field(default=None, metadata=_TEXT)
    skip: Natural | None = field(default=None, metadata=_TEXT)
    comment: Text | None = field(default=None, metadata=_TEXT)
    header: bool | None = field(default=None, metadata=_TEXT)
    lists: bool = field(default=False, metadata=_TEXT)
    user_delimiter: Text | None = field(default=None, metadata=_TEXT)
    ordered: bool = False
    table: Text | None = None
    filesystem: Any = field(default=None, metadata=_PLACE)
    connection: Connection | None = field(default=None, metadata=_PLACE)
    # Where the times play no part, as in recommendations, no column is taken for one unasked.
    timeless: Any = field(default=False, metadata=_OURS)
    # The keys of a log that this source goes with. Their names beat the usual ones, and
    # with no user column the item stands in for it.
    like: Keys | None = field(default=None, metadata=_OURS)

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> ReadOptions:
        """The user's options, checked."""
        if unknown := [name for name in given if name not in OPTIONS]:
            raise TypeError(
                f"{unknown[0]!r} is neither an argument of this function (see its help) nor a "
                f"reading option: {', '.join(OPTIONS)}."
            )
        kinds = {each.name: each for each in arguments_of(cast(Any, cls))}
        options = cls(**{k: kinds[k].checked(v) if k in kinds else v for k, v in given.items()})
        for name, (fits, wanted) in _FORMS.items():
            if (value := getattr(options, name)) is not None and not fits(value):
                raise SplitError(f"{name} must be {wanted}, not {value!r}.")
        if options.user_delimiter is not None and not options.lists:
            raise SplitError("user_delimiter is for lines of a user and items. Add lists=True.")
        if (options.ordered or options.lists) and (other := _timing(options.recorded)):
            raise SplitError(
                f"{'lists' if options.lists else 'ordered'}=True says that the log has no time, "
                f"and that the input's order counts. Leave out either it or {other}."
            )
        return options

    def as_lists(self) -> ReadOptions:
        """For a source that is a list of items for each user, whether or not the user said so."""
        if other := _timing(self.recorded):
            raise SplitError(
                f"{other} is for a log with a time, and this source lists each user's items."
            )
        return replace(self, lists=True)

    @property
    def timed(self) -> bool:
        """Whether a time column is looked for."""
        return not (self.timeless or self.ordered or self.lists)

    @property
    def time_columns(self) -> tuple[str, ...]:
        return (self.time,) if isinstance(self.time, str) else tuple(self.time or ())

    @property
    def has_date_parts(self) -> bool:
        return len(self.time_columns) > 2

    @property
    def recorded(self) -> dict[str, object]:
        """The options that differ from their defaults, as JSON holds them."""
        given = {name: getattr(self, name) for name in RECORDED}
        return {k: as_json(v) for k, v in given.items() if v != getattr(ReadOptions, k)}

    def refuse_those_for_paths(self) -> None:
        self.refuse_table()
        if self.filesystem is not None:
            raise SplitError("filesystem is for paths, and this source is not one.")

    def refuse_table(self) -> None:
        if self.table is not None:
            raise SplitError(
                "table is for a .duckdb file, an archive or a workbook, and this source is not one."
            )

    def refuse_those_for_text(self, but: Sequence[str] = ()) -> None:
        for option in TEXT_OPTIONS:
            if option in self.recorded and option not in but:
                raise SplitError(
                    f"{option} is for text files with a delimiter, unlike this source."
                )


_is_names = Kind("columns", "a list of column names").fits
# What some options must be, beyond what a kind can say.
_FORMS: Mapping[str, tuple[Callable[[Any], bool], str]] = {
    "user": (lambda user: user is False or isinstance(user, str), "the name of a column, or False"),
    "time": (
        lambda time: isinstance(time, str) or (_is_names(time) and len(time) <= 6),
        "the name of a column, or those of a date and a clock, or of a year, a month and a day",
    ),
    "time_format": (lambda pattern: "%" in pattern, "a strptime pattern like '%d/%m/%Y'"),
    "names": (_is_names, "a list of column names"),
    "ties": (
        lambda ties: ties in TIE_RULES if isinstance(ties, str) else _is_names(ties),
        "'input', 'reversed', 'hash' or a list of columns",
    ),
}
OPTIONS = [each.name for each in fields(ReadOptions) if each.metadata != _OURS]
TEXT_OPTIONS = [each.name for each in fields(ReadOptions) if each.metadata == _TEXT]
RECORDED = [each.name for each in fields(ReadOptions) if each.metadata not in (_OURS, _PLACE)]


def reads(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """`checked`, for a function that also takes the reading options. Its help lists them."""
    call = checked(function)
    options = (inspect.getdoc(ReadOptions) or "").partition("Args:")[2]
    call.__doc__ = (inspect.getdoc(function) or "").replace(
        "\n\n>>>", f"\n\nReading options:{options}\n\n>>>", 1
    )
    return call


def as_json(value: object) -> object:
    return list(value) if isinstance(value, list | tuple) else value


def _timing(given: Mapping[str, object]) -> str | None:
    """The first of the given options that needs a time."""
    ties = () if given.get("ties") == "input" else ("ties",)
    return next((n for n in ("time", "time_format", "time_unit", *ties) if n in given), None)
