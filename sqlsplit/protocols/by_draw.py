"""Protocols that draw whole users, whole items or single rows."""

from __future__ import annotations

from typing import Literal, TypeAlias, Unpack

from sqlsplit.arguments import (
    Column,
    Seed,
    Several,
    Share,
    ShareOrCount,
    ShareOrZero,
    ShareZeroOrCount,
)
from sqlsplit.log.reading import Options, Source
from sqlsplit.protocols.running import protocol, split_by
from sqlsplit.rules import protocols as rules
from sqlsplit.split import Split

By: TypeAlias = Literal["random", "newest"]


@protocol
def holdout_users(
    source: Source,
    test: ShareOrCount = 0.2,
    *,
    validation: ShareZeroOrCount = 0,
    fold_in: ShareOrZero = 0.8,
    by: By = "random",
    seed: Seed = 0,
    fold_in_by: Literal["time", "random"] = "time",
    stable: bool = False,
    session: Column | None = None,
    eligible: Column | None = None,
    **options: Unpack[Options],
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

    >>> log = {"user": [1, 2, 2], "item": list("abc"), "time": [1, 2, 3]}
    >>> split = sqlsplit.holdout_users(log, 0.5, fold_in=0.5, by="newest")
    >>> split.context["item"].to_pylist(), split.test["item"].to_pylist()
    (['b'], ['c'])
    """
    return split_by(
        rules.HOLDOUT_USERS,
        source,
        options,
        test=test,
        validation=validation,
        fold_in=fold_in,
        by=by,
        seed=seed,
        fold_in_by=fold_in_by,
        stable=stable,
        session=session,
        eligible=eligible,
    )[0]


@protocol
def holdout_items(
    source: Source,
    test: Share = 0.2,
    *,
    validation: ShareOrZero = 0,
    by: By = "random",
    seed: Seed = 0,
    stable: bool = False,
    **options: Unpack[Options],
) -> Split:
    """Hold out whole items, to evaluate on cold ones.

    Args:
        source: A Log, or anything that `read` takes.
        test: The share of items that is test.
        validation: The share of items that is validation.
        by: Whether to draw the items, or take those that arrived last.
        seed: The seed of the draw.
        stable: Hold out by each draw alone, so that new data moves nobody. Sizes are approximate.

    >>> log = {"user": [1, 1, 2], "item": list("abb"), "time": [1, 2, 3]}
    >>> sqlsplit.holdout_items(log, 0.5, by="newest").test["item"].to_pylist()
    ['b', 'b']
    """
    return split_by(
        rules.HOLDOUT_ITEMS,
        source,
        options,
        test=test,
        validation=validation,
        by=by,
        seed=seed,
        stable=stable,
    )[0]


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
    **options: Unpack[Options],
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

    >>> sqlsplit.random_split({"user": [1] * 5, "item": list("abcde")}, 0.4).test.num_rows
    2
    """
    return split_by(
        rules.RANDOM_SPLIT,
        source,
        options,
        test=test,
        validation=validation,
        per_user=per_user,
        seed=seed,
        stable=stable,
        session=session,
    )[0]


@protocol
def k_fold(
    source: Source,
    k: Several = 5,
    *,
    by: Literal["row", "user"] = "row",
    seed: Seed = 0,
    **options: Unpack[Options],
) -> list[Split]:
    """Deal rows or users into k folds at random; each is test once. It trains on the future.

    Args:
        source: A Log, or anything that `read` takes.
        k: How many folds.
        by: Whether to deal single rows or whole users.
        seed: The seed of the draw.

    >>> log = {"user": [1] * 5, "item": list("abcde")}
    >>> [fold.test.num_rows for fold in sqlsplit.k_fold(log, 2)]
    [3, 2]
    """
    return split_by(rules.K_FOLD, source, options, k=k, by=by, seed=seed)
