"""Which columns are the user, the item and the time."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from sqlsplit.core.engine.steps import Name
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.options import Keys, ReadOptions

# Spelled without case or punctuation. A name in an earlier group beats one in a later group.
_USUAL = {
    "user": (
        "userid",
        "user uid useridx userindex userkey reviewerid visitorid customerid clientid memberid",
        "customer visitor reviewer username accountid playerid",
    ),
    "item": (
        "itemid",
        "item iid itemidx itemindex itemkey movieid productid articleid asin businessid bookid "
        "trackid songid videoid venueid locationid poiid gameid appid animeid recipeid newsid "
        "stockcode isbn sku",
        "parentasin artistid contentid gmapid movie product article book track song",
    ),
    "time": (
        "timestamp",
        "unixreviewtime unixtime unixtimestamp eventtime eventtimestamp datetime time ts tstamp "
        "timems timestampms utctime utctimestamp checkintime",
        "date createdat invoicedate orderdate eventdate tdat reviewtime",
    ),
}


def find_keys(columns: Sequence[str], options: ReadOptions, lists: Sequence[str] = ()) -> Keys:
    """`lists` are the columns that hold a list in each row."""
    try:
        keys = _find_keys(columns, options)
    except SplitError as error:
        if lists and not usual_columns(columns, "item") and options.item not in columns:
            raise SplitError(f"{error} {_unnest(lists[0])}") from None
        raise
    if keys.item in lists:
        raise SplitError(f"The id column {keys.item!r} holds lists. {_unnest(keys.item)}")
    return keys


def _unnest(column: str) -> str:
    name = column if column.isidentifier() else f'"{column}"'
    query = f"SELECT * EXCLUDE ({name}), unnest({name}, recursive := true) AS item_id FROM 'FILE'"
    return (
        f"A row needs one item, so if {column!r} lists a user's items, unnest it and read the "
        f"result: duckdb.sql({query!r})."
    )


def _find_keys(columns: Sequence[str], options: ReadOptions) -> Keys:
    time, clock = options.date_and_clock
    given = {"user": options.user, "item": options.item, "time": time}
    found = {role: find_column(columns, name, role) for role, name in given.items() if name}
    if clock:
        found["clock"] = find_column(columns, clock, "time")
    for role in ("user", "item", "time") if options.timed else ("user", "item"):
        if role in found:
            continue
        free = [c for c in columns if c not in found.values()]
        best = [c for c in free if c == getattr(options.like, role, None)] or usual_columns(
            free, role
        )
        if len(best) > 1:
            raise SplitError(
                f"The {role} could be {' or '.join(map(repr, best))}. Choose with {role}=... "
                + list_columns(columns)
            )
        if best:
            found[role] = best[0]
        elif role == "item" or (role == "user" and not options.like):
            raise SplitError(no_column(columns, role))
    if len(set(found.values())) < len(found):
        raise SplitError(f"user, item and time must be different columns, not {found}.")
    return Keys(
        found.get("user", found["item"]), found["item"], found.get("time"), found.get("clock")
    )


def find_column(columns: Sequence[str], name: str, argument: str) -> str:
    """The column that an argument names: exactly, or else but for case and padding."""
    if name in columns:
        return name
    alike = [c for c in columns if c.strip().casefold() == str(name).strip().casefold()]
    if len(alike) != 1:
        raise SplitError(f"{argument}={name!r} is not a column. {list_columns(columns)}")
    return alike[0]


def usual_columns(columns: Sequence[str], role: str) -> list[str]:
    """The columns whose names are the most usual ones for a role."""
    plain = [(column, _plain(column)) for column in columns]
    for group in _USUAL[role]:
        if found := [column for column, name in plain if name in group.split()]:
            return found
    return []


def other_times(columns: Sequence[str], keys: Keys) -> list[str]:
    """The columns that are no key, but whose names say that they might hold the time or date."""
    usual = {*usual_names("time"), "day"}
    dated = _plain(keys.time or "") == "time"
    return [
        column
        for column in columns
        if column not in vars(keys).values()
        and (_plain(column) in usual or (dated and _plain(column).endswith("date")))
    ]


def usual_names(role: str) -> list[str]:
    return " ".join(_USUAL[role]).split()


def names_keys(cells: Sequence[str], options: ReadOptions) -> bool:
    """Whether the cells of a line include a name for the user and one for the item."""
    folded = {cell.casefold() for cell in cells}
    wanted = {"user": options.user, "item": options.item}
    if options.like:
        # Such a source may name its queries by another key, or be a catalogue.
        wanted = {"item": options.like.item}
    return all(
        (name and str(name).strip().casefold() in folded) or usual_columns(cells, role)
        for role, name in wanted.items()
    )


def no_column(columns: Sequence[str], role: str) -> str:
    return (
        f"No column has a usual name for the {role}. Name it with {role}=... (--{role}). "
        + list_columns(columns)
    )


def list_columns(columns: Sequence[str]) -> str:
    """The first hundred, since a frame of scores has one for each item."""
    more = f" and {len(columns) - 100:,} more" * (len(columns) > 100)
    return f"The columns are {', '.join(map(repr, columns[:100]))}{more}."


def engine_names(columns: Sequence[str]) -> tuple[dict[str, Name], Name]:
    """A name for each column and one for the position, that differ in more than case."""
    for column, count in Counter(columns).items():
        if count > 1:
            raise SplitError(f"{count} columns are named {column!r}. Give each its own name.")
    taken: set[str] = set()

    def free(name: str) -> Name:
        while not name or name.lower() in taken:
            name += "_"
        taken.add(name.lower())
        return Name(name)

    return {column: free(column.replace("\0", "")) for column in columns}, free("sqlsplit_pos")


def _plain(column: str) -> str:
    """`User ID`, `user_id` and RecBole's `user_id:token` are one name."""
    return re.sub(r":(token|float)\s*$|[\W_]", "", column.casefold())
