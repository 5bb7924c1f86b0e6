"""Protocols that cut everybody at the same time."""

from __future__ import annotations

from typing import Literal, TypeAlias, Unpack

from sqlsplit.arguments import (
    Column,
    Duration,
    Instant,
    Pause,
    Positive,
    Seed,
    ShareOrDuration,
    ShareZeroOrDuration,
)
from sqlsplit.log.reading import Options, Source
from sqlsplit.protocols.running import protocol, split_by
from sqlsplit.rules import protocols as rules
from sqlsplit.split import Split

Target: TypeAlias = Literal["all", "first", "last", "random"]


@protocol
def time_cut(
    source: Source,
    test: ShareOrDuration | None = None,
    *,
    cutoff: Instant | None = None,
    validation: ShareZeroOrDuration = 0,
    validation_cutoff: Instant | None = None,
    gap: Pause | None = None,
    boundary: Literal["test", "train"] = "test",
    target: Literal["all", "first", "last", "random", "first_session", "last_session"] = "all",
    session: Column | None = None,
    seed: Seed = 0,
    eligible: Column | None = None,
    straddle: Literal["later", "cut"] = "later",
    quantile: bool = False,
    validation_min_rows: Positive | None = None,
    **options: Unpack[Options],
) -> Split:
    """Cut the whole log at one time, so that train holds nobody's future.

    Args:
        source: A Log, or anything that `read` takes.
        test: The share of all rows that lies after the cut, or how long before the last row it is.
        cutoff: The time of the cut, in place of test.
        validation: The share of all rows in the window before the test cut, or its duration.
        validation_cutoff: The start of that window, in place of validation.
        gap: Rows within this time before each cut are dropped.
        boundary: Whether rows exactly at a cut go to the later side (test) or the earlier (train).
        target: Which of a user's rows in a held-out window are scored.
        session: A session column; a session that straddles a cut goes to the later side.
        seed: The seed for a random target.
        eligible: A boolean column; only rows where it is true are scored, such as purchases.
        straddle: Whether a session across a cut goes to the later side, or loses its later rows.
        quantile: Place the cut of a share as the interpolated quantile of NumPy and pandas does.
        validation_min_rows: Measure validation's share on the rows before the test cut, of the
            users who have at least this many there.

    >>> log = {"user": [1, 2, 1], "item": list("abc"), "time": [1, 2, 3]}
    >>> sqlsplit.time_cut(log, cutoff=2).test["item"].to_pylist()
    ['b', 'c']
    """
    return split_by(
        rules.TIME_CUT,
        source,
        options,
        test=test,
        cutoff=cutoff,
        validation=validation,
        validation_cutoff=validation_cutoff,
        gap=gap,
        boundary=boundary,
        target=target,
        session=session,
        seed=seed,
        eligible=eligible,
        straddle=straddle,
        quantile=quantile,
        validation_min_rows=validation_min_rows,
    )[0]


@protocol
def rolling(
    source: Source,
    folds: Positive,
    horizon: Duration,
    *,
    step: Duration | None = None,
    train_window: Duration | None = None,
    gap: Pause | None = None,
    target: Target = "all",
    seed: Seed = 0,
    end: Instant | None = None,
    validation: Duration | None = None,
    eligible: Column | None = None,
    **options: Unpack[Options],
) -> list[Split]:
    """Cut the log at several times, oldest first; the last test window ends with the log.

    Args:
        source: A Log, or anything that `read` takes.
        folds: How many cuts.
        horizon: The length of each test window.
        step: The time between cuts; the horizon if unset.
        train_window: How far train reaches back from its end; to the beginning if unset.
        gap: Rows within this time before a test window are dropped.
        target: Which of a user's rows in a test window are scored.
        seed: The seed for a random target.
        end: The end of the last test window, so that folds stay put; the last row if unset.
        validation: The length of a validation window before each test window.
        eligible: A boolean column; only rows where it is true are scored, such as purchases.

    >>> log = {"user": [1, 1, 1], "item": list("abc"), "time": [10, 20, 30]}
    >>> [fold.test["item"].to_pylist() for fold in sqlsplit.rolling(log, 2, 10)]
    [['b'], ['c']]
    """
    return split_by(
        rules.ROLLING,
        source,
        options,
        folds=folds,
        horizon=horizon,
        step=step,
        train_window=train_window,
        gap=gap,
        target=target,
        seed=seed,
        end=end,
        validation=validation,
        eligible=eligible,
    )
