"""Protocols that hold out the end of each user's rows."""

from __future__ import annotations

from typing import Literal, TypeAlias, Unpack

from sqlsplit.arguments import Column, Duration, Natural, Positive, Share, ShareOrZero
from sqlsplit.log.reading import Options, Source
from sqlsplit.protocols.running import protocol, split_by
from sqlsplit.rules import protocols as rules
from sqlsplit.split import Split

ShortUsers: TypeAlias = Literal["drop", "train"]


@protocol
def leave_last_out(
    source: Source,
    n: Positive = 1,
    *,
    validation: Natural = 0,
    session: Column | None = None,
    short_users: ShortUsers = "drop",
    eligible: Column | None = None,
    **options: Unpack[Options],
) -> Split:
    """Hold out each user's last rows.

    Args:
        source: A Log, or anything that `read` takes.
        n: How many of each user's last rows are test.
        validation: How many rows before those are validation.
        session: A session, basket or time column, to count whole sessions instead of rows.
        short_users: Where the rows go of a user who would have no train row.
        eligible: A boolean column; only rows where it is true are scored, such as purchases.

    >>> log = {"user": [1, 1, 2], "item": ["a", "b", "a"], "time": [1, 2, 3]}
    >>> sqlsplit.leave_last_out(log).test.to_pylist()
    [{'user': 1, 'item': 'b', 'time': 2}]
    """
    return split_by(
        rules.LEAVE_LAST_OUT,
        source,
        options,
        n=n,
        validation=validation,
        session=session,
        short_users=short_users,
        eligible=eligible,
    )[0]


@protocol
def user_ratio(
    source: Source,
    test: Share = 0.2,
    *,
    validation: ShareOrZero = 0,
    rounding: Literal["ceil", "floor", "round"] = "ceil",
    short_users: ShortUsers = "drop",
    session: Column | None = None,
    **options: Unpack[Options],
) -> Split:
    """Hold out the last share of each user's rows.

    Args:
        source: A Log, or anything that `read` takes.
        test: The share of each user's rows that is test.
        validation: The share before those that is validation.
        rounding: How a share becomes a number of rows; round takes a half up.
        short_users: Where the rows go of a user who would have no train row.
        session: A session or request column, to count whole sessions instead of rows.

    >>> log = {"user": [1] * 5, "item": list("abcde"), "time": [1, 2, 3, 4, 5]}
    >>> sqlsplit.user_ratio(log, 0.4).test["item"].to_pylist()
    ['d', 'e']
    """
    return split_by(
        rules.USER_RATIO,
        source,
        options,
        test=test,
        validation=validation,
        rounding=rounding,
        short_users=short_users,
        session=session,
    )[0]


@protocol
def last_window(
    source: Source,
    duration: Duration,
    *,
    validation_duration: Duration | None = None,
    short_users: ShortUsers = "drop",
    **options: Unpack[Options],
) -> Split:
    """Hold out each user's last stretch of time.

    Args:
        source: A Log, or anything that `read` takes.
        duration: Rows less than this before the user's last row are test.
        validation_duration: The stretch before that, which is validation.
        short_users: Where the rows go of a user who would have no train row.

    >>> log = {"user": [1, 1, 1], "item": list("abc"), "time": [10, 50, 55]}
    >>> sqlsplit.last_window(log, 10).test["item"].to_pylist()
    ['b', 'c']
    """
    return split_by(
        rules.LAST_WINDOW,
        source,
        options,
        duration=duration,
        validation_duration=validation_duration,
        short_users=short_users,
    )[0]
