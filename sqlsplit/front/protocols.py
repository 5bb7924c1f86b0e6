"""The protocols. Each is a signature here, and a template of its name in sql/protocols/."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from sqlsplit.core.arguments import (
    Column,
    Duration,
    Instant,
    Natural,
    Parameters,
    Pause,
    Positive,
    Result,
    Seed,
    Several,
    Share,
    ShareOrCount,
    ShareOrDuration,
    ShareOrZero,
    ShareZeroOrCount,
    ShareZeroOrDuration,
    arguments_of,
)
from sqlsplit.core.catalogue import GIVEN, ONE_FOLD, PROTOCOLS, registered
from sqlsplit.core.rows.options import Source, reads
from sqlsplit.core.rules import protocols as rules
from sqlsplit.core.rules.binding import bind
from sqlsplit.core.rules.rule import Rule
from sqlsplit.core.rules.running import run
from sqlsplit.core.split.state import Protocol, SplitState, asks_for_validation
from sqlsplit.front.log import Log, read
from sqlsplit.front.split import Split


def protocol(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """List a function as a protocol, which gives it checks, a macro and a subcommand."""
    if (rule := rules.RULES[function.__name__]).folds:
        ONE_FOLD[rule.name] = partial(_one_fold, rule)
    return registered(PROTOCOLS)(reads(function))


def _one_fold(rule: Rule, source: Source, *, fold: int, **given: object) -> Split:
    known = arguments_of(PROTOCOLS[rule.name])
    arguments = {each.name: each.checked(given.get(each.name, each.default)) for each in known}
    return _folds(rule, read(source), only=fold, **arguments)[0]


def _split(rule: Rule, log: Log, **arguments: Any) -> Split:
    return _folds(rule, log, **arguments)[0]


def _folds(rule: Rule, source: Log, *, only: int | None = None, **arguments: Any) -> list[Split]:
    """Each of the rule's splits, or `only` that fold."""
    log, validated = source._state, asks_for_validation(arguments)
    log.refuse_column("drop_reason", rule.name)
    values, splits = bind(log, PROTOCOLS[rule.name], arguments) | {"validated": validated}, []
    for result in run(rule, log, values, only):
        [cuts] = log.engine.records("engine.all", step=result["cuts"]) if "cuts" in result else [{}]
        cuts = {
            name: ts
            for name, ts in cuts.items()
            if ts is not None and (validated or name != "validation_cut")
        }
        fold = {"fold": result["fold"]} if rule.folds else {}
        made = Protocol(rule.name, rule.recorded(arguments) | fold, cuts)
        splits.append(Split(SplitState(log, made, result["outcomes"]).warn_if_empty()))
    return splits


@protocol
def leave_last_out(
    source: Source,
    n: Positive = 1,
    *,
    validation: Natural = 0,
    session: Column | None = None,
    short_users: Literal["drop", "train"] = "drop",
    eligible: Column | None = None,
    copies: Literal["drop", "keep"] = "drop",
    look_ahead: bool = False,
    **options: Any,
) -> Split:
    """Hold out each user's last rows.

    Args:
        source: A Log, or anything that `read` takes.
        n: How many of each user's last rows are test.
        validation: How many rows before those are validation.
        session: A session, basket or time column, to count whole sessions instead of rows.
        short_users: Where the rows go of a user who would have no train row.
        eligible: A boolean column; only rows where it is true are scored, such as purchases.
        copies: What to do with a scored row's copies (its user, item and time) that a model sees.
        look_ahead: Accept sessions that overlap, so that train holds rows after a scored one.

    >>> log = {"user": [1, 1, 2], "item": ["a", "b", "a"], "time": [1, 2, 3]}
    >>> sqlsplit.leave_last_out(log).test.to_pylist()
    [{'user': 1, 'item': 'b', 'time': 2}]
    """
    return _split(
        rules.LEAVE_LAST_OUT,
        read(source, **options),
        n=n,
        validation=validation,
        session=session,
        short_users=short_users,
        eligible=eligible,
        copies=copies,
        look_ahead=look_ahead,
    )


@protocol
def user_ratio(
    source: Source,
    test: Share = 0.2,
    *,
    validation: ShareOrZero = 0,
    rounding: Literal["ceil", "floor", "round"] = "ceil",
    short_users: Literal["drop", "train"] = "drop",
    session: Column | None = None,
    copies: Literal["drop", "keep"] = "drop",
    look_ahead: bool = False,
    **options: Any,
) -> Split:
    """Hold out the last share of each user's rows.

    Args:
        source: A Log, or anything that `read` takes.
        test: The share of each user's rows that is test.
        validation: The share before those that is validation.
        rounding: How a share becomes a number of rows; round takes a half up.
        short_users: Where the rows go of a user who would have no train row.
        session: A session or request column, to count whole sessions instead of rows.
        copies: What to do with a scored row's copies (its user, item and time) that a model sees.
        look_ahead: Accept sessions that overlap, so that train holds rows after a scored one.

    >>> log = {"user": [1] * 5, "item": list("abcde"), "time": [1, 2, 3, 4, 5]}
    >>> sqlsplit.user_ratio(log, 0.4).test["item"].to_pylist()
    ['d', 'e']
    """
    return _split(
        rules.USER_RATIO,
        read(source, **options),
        test=test,
        validation=validation,
        rounding=rounding,
        short_users=short_users,
        session=session,
        copies=copies,
        look_ahead=look_ahead,
    )


@protocol
def last_window(
    source: Source,
    duration: Duration,
    *,
    validation_duration: Duration | None = None,
    short_users: Literal["drop", "train"] = "drop",
    copies: Literal["drop", "keep"] = "drop",
    **options: Any,
) -> Split:
    """Hold out each user's last stretch of time.

    Args:
        source: A Log, or anything that `read` takes.
        duration: Rows less than this before the user's last row are test.
        validation_duration: The stretch before that, which is validation.
        short_users: Where the rows go of a user who would have no train row.
        copies: What to do with a scored row's copies (its user, item and time) that a model sees.

    >>> log = {"user": [1, 1, 1], "item": list("abc"), "time": [10, 50, 55]}
    >>> sqlsplit.last_window(log, 10).test["item"].to_pylist()
    ['b', 'c']
    """
    return _split(
        rules.LAST_WINDOW,
        read(source, **options),
        duration=duration,
        validation_duration=validation_duration,
        short_users=short_users,
        copies=copies,
    )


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
    straddle: Literal["cut", "later"] = "cut",
    quantile: bool = False,
    validation_min_rows: Positive | None = None,
    copies: Literal["drop", "keep"] = "drop",
    look_ahead: bool = False,
    **options: Any,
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
        session: A session column, so that no session is in two parts.
        seed: The seed for a random target.
        eligible: A boolean column; only rows where it is true are scored, such as purchases.
        straddle: Whether a session across a cut loses its later rows, or goes to the later side.
        quantile: Place the cut of a share as the interpolated quantile of NumPy and pandas does.
        validation_min_rows: Measure validation's share on the rows before the test cut, of the
            users who have at least this many there.
        copies: What to do with a scored row's copies (its user, item and time) that a model sees.
        look_ahead: Accept a log that was cleaned by its later rows, as k_core does.

    >>> log = {"user": [1, 2, 1], "item": list("abc"), "time": [1, 2, 3]}
    >>> sqlsplit.time_cut(log, cutoff=2).test["item"].to_pylist()
    ['b', 'c']
    """
    return _split(
        rules.TIME_CUT,
        read(source, **options),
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
        copies=copies,
        look_ahead=look_ahead,
    )


@protocol
def rolling(
    source: Source,
    folds: Positive,
    horizon: Duration,
    *,
    step: Duration | None = None,
    train_window: Duration | None = None,
    gap: Pause | None = None,
    target: Literal["all", "first", "last", "random"] = "all",
    seed: Seed = 0,
    end: Instant | None = None,
    validation: Duration | None = None,
    eligible: Column | None = None,
    boundary: Literal["test", "train"] = "train",
    copies: Literal["drop", "keep"] = "drop",
    look_ahead: bool = False,
    **options: Any,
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
        boundary: Whether rows exactly at a cut go to the later side (test) or the earlier (train).
        copies: What to do with a scored row's copies (its user, item and time) that a model sees.
        look_ahead: Accept a log that was cleaned by its later rows, as k_core does.

    >>> log = {"user": [1, 1, 1], "item": list("abc"), "time": [10, 20, 30]}
    >>> [fold.test["item"].to_pylist() for fold in sqlsplit.rolling(log, 2, 10)]
    [['b'], ['c']]
    """
    return _folds(
        rules.ROLLING,
        read(source, **options),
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
        boundary=boundary,
        copies=copies,
        look_ahead=look_ahead,
    )


@protocol
def holdout_users(
    source: Source,
    test: ShareOrCount = 0.2,
    *,
    validation: ShareZeroOrCount = 0,
    fold_in: ShareOrZero = 0.8,
    by: Literal["random", "newest"] = "random",
    seed: Seed = 0,
    fold_in_by: Literal["time", "random"] = "time",
    stable: bool = False,
    session: Column | None = None,
    eligible: Column | None = None,
    copies: Literal["drop", "keep"] = "drop",
    **options: Any,
) -> Split:
    """Hold out whole users, with their earliest rows as context.

    Args:
        source: A Log, or anything that `read` takes.
        test: The share or number of users that is test.
        validation: The share or number of users that is validation.
        fold_in: The share of a held-out user's rows that is context.
        by: Whether to draw the users, or take those who arrived last.
        seed: The seed of the draw.
        fold_in_by: Whether the earliest rows are context, or drawn ones.
        stable: Hold out by each draw alone, so that new data moves nobody. Sizes are approximate.
        session: A session or request column, to count whole sessions instead of rows.
        eligible: A boolean column; only rows where it is true are scored, such as purchases.
        copies: What to do with a scored row's copies (its user, item and time) that a model sees.

    >>> log = {"user": [1, 2, 2], "item": list("abc"), "time": [1, 2, 3]}
    >>> split = sqlsplit.holdout_users(log, 0.5, fold_in=0.5, by="newest")
    >>> split.context["item"].to_pylist(), split.test["item"].to_pylist()
    (['b'], ['c'])
    """
    return _split(
        rules.HOLDOUT_USERS,
        read(source, **options),
        test=test,
        validation=validation,
        fold_in=fold_in,
        by=by,
        seed=seed,
        fold_in_by=fold_in_by,
        stable=stable,
        session=session,
        eligible=eligible,
        copies=copies,
    )


@protocol
def holdout_items(
    source: Source,
    test: Share = 0.2,
    *,
    validation: ShareOrZero = 0,
    by: Literal["random", "newest"] = "random",
    seed: Seed = 0,
    stable: bool = False,
    copies: Literal["drop", "keep"] = "drop",
    **options: Any,
) -> Split:
    """Hold out whole items, to evaluate on cold ones.

    Args:
        source: A Log, or anything that `read` takes.
        test: The share of items that is test.
        validation: The share of items that is validation.
        by: Whether to draw the items, or take those that arrived last.
        seed: The seed of the draw.
        stable: Hold out by each draw alone, so that new data moves nobody. Sizes are approximate.
        copies: What to do with a scored row's copies (its user, item and time) that a model sees.

    >>> log = {"user": [1, 1, 2], "item": list("abb"), "time": [1, 2, 3]}
    >>> sqlsplit.holdout_items(log, 0.5, by="newest").test["item"].to_pylist()
    ['b', 'b']
    """
    return _split(
        rules.HOLDOUT_ITEMS,
        read(source, **options),
        test=test,
        validation=validation,
        by=by,
        seed=seed,
        stable=stable,
        copies=copies,
    )


@protocol
def random_split(
    source: Source,
    test: Share = 0.2,
    *,
    validation: ShareOrZero = 0,
    per_user: bool = False,
    seed: Seed = 0,
    stable: bool = False,
    session: Column | None = None,
    copies: Literal["drop", "keep"] = "drop",
    **options: Any,
) -> Split:
    """Draw rows at random. It trains on the future: use it to compare, or if there is no time.

    Args:
        source: A Log, or anything that `read` takes.
        test: The share of rows that is test.
        validation: The share of rows that is validation.
        per_user: Take the shares of each user's rows.
        seed: The seed of the draw.
        stable: Hold out by each draw alone, so that new data moves nobody. Sizes are approximate.
        session: A session or request column, to count whole sessions instead of rows.
        copies: What to do with a scored row's copies (its user, item and time) that a model sees.

    >>> sqlsplit.random_split({"user": [1] * 5, "item": list("abcde")}, 0.4).test.num_rows
    2
    """
    return _split(
        rules.RANDOM_SPLIT,
        read(source, **options),
        test=test,
        validation=validation,
        per_user=per_user,
        seed=seed,
        stable=stable,
        session=session,
        copies=copies,
    )


@protocol
def k_fold(
    source: Source,
    k: Several = 5,
    *,
    by: Literal["row", "user"] = "row",
    seed: Seed = 0,
    copies: Literal["drop", "keep"] = "drop",
    **options: Any,
) -> list[Split]:
    """Deal rows or users into k folds at random; each is test once. It trains on the future.

    Args:
        source: A Log, or anything that `read` takes.
        k: How many folds.
        by: Whether to deal single rows or whole users.
        seed: The seed of the draw.
        copies: What to do with a scored row's copies (its user, item and time) that a model sees.

    >>> log = {"user": [1] * 5, "item": list("abcde")}
    >>> [fold.test.num_rows for fold in sqlsplit.k_fold(log, 2)]
    [3, 2]
    """
    return _folds(rules.K_FOLD, read(source, **options), k=k, by=by, seed=seed, copies=copies)


@registered(GIVEN)
@reads
def from_column(
    source: Source, column: Column = "split", *, drawn_context: bool = False, **options: Any
) -> Split:
    """Take each row's part from a column, such as a macro, dbt or your own rule has made.

    Args:
        source: A Log, or anything that `read` takes. Its drop_reason is read too, and so is
            what the macros remembered in the column sqlsplit.
        column: The column that holds train, validation, test, context or dropped.
        drawn_context: Context was drawn or is new users' fold-in: history whenever it happened.

    >>> log = {"user": [1, 1], "item": [7, 8], "split": ["train", "test"]}
    >>> sqlsplit.from_column(log).test.to_pylist()
    [{'user': 1, 'item': 8}]
    """
    from sqlsplit.features.labels import labelled_by

    return Split(labelled_by(read(source, **options)._state, column, drawn_context))
