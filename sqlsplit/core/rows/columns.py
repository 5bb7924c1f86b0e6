"""Which columns are the user, the item and the time."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

import pyarrow as pa

from sqlsplit.core.engine.steps import Name
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.options import Keys, ReadOptions

_ROLES = ("user", "item", "time", "clock")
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
    # Recommendations and candidates may have a list in a cell.
    "items": ("items itemids recommendations recs negatives candidates",),
}


def find_keys(columns: Sequence[str], options: ReadOptions) -> Keys:
    """With no user column the item stands in for it, and the parts of a date are no time yet."""
    times = () if options.has_date_parts else options.time_columns
    found = {
        role: find_column(columns, name, "time" if role == "clock" else role)
        for role, name in zip(_ROLES, (options.user, options.item, *times), strict=False)
        if name
    }
    sought = {"user": options.user is not False, "item": True, "time": options.timed}
    problems, lacking = [], []
    for role in (role for role in sought if sought[role] and not getattr(options, role)):
        free = [c for c in columns if c not in found.values()]
        like = [c for c in free if c == getattr(options.like, role, None)]
        listed = usual_columns(free, "items") if role == "item" and options.like else []
        if not (best := like or usual_columns(free, role) or listed):
            lacking += [] if role == "user" and options.like else [role]
        elif best[1:]:
            choices = " or ".join(map(repr, best))
            problems.append(f"The {role} could be {choices}. Choose with {role}=...")
        else:
            found[role] = best[0]
    # A log may have no time, unless it is given a format.
    if problems or (lacking and (options.time_format or lacking != ["time"])):
        rest = no_column(columns, *lacking) if lacking else list_columns(columns)
        raise SplitError(" ".join([*problems, rest]))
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
    name = _plain(keys.time or "")
    usual = {*usual_names("time"), *([] if name.endswith("date") else ["day"])}
    return [
        column
        for column in columns
        if column not in vars(keys).values()
        and (_plain(column) in usual or (name == "time" and _plain(column).endswith("date")))
    ]


def usual_names(role: str) -> list[str]:
    return " ".join(_USUAL[role]).split()


def names_keys(cells: Sequence[str], options: ReadOptions) -> bool:
    """Whether the cells of a line include a name for the user and one for the item."""
    folded = {cell.casefold() for cell in cells}
    wanted: dict[str, object] = {"user": options.user, "item": options.item}
    if options.like:
        # Such a source may name its queries by another key, or be a catalogue.
        wanted = {"item": next(iter(usual_columns(cells, "items")), options.like.item)}
    elif options.user is False:
        del wanted["user"]
    return all(
        (name and str(name).strip().casefold() in folded) or usual_columns(cells, role)
        for role, name in wanted.items()
    )


def no_column(columns: Sequence[str], *roles: str) -> str:
    arguments = " and ".join(f"{role}=... (--{role})" for role in roles)
    alone = " If all rows are one user's, pass user=False (--no-user)." * ("user" in roles)
    return (
        f"No column has a usual name for the {' or the '.join(roles)}. "
        f"Name {'them' if roles[1:] else 'it'} with {arguments}.{alone} {list_columns(columns)}"
    )


def list_columns(columns: Sequence[str]) -> str:
    """The first hundred, since a frame of scores has one for each item."""
    more = f" and {len(columns) - 100:,} more" * (len(columns) > 100)
    return f"The columns are {', '.join(map(repr, columns[:100]))}{more}."


def distinct_names(columns: Sequence[str]) -> list[str]:
    """Columns of one name get their numbers added, so that the name picks none of them."""
    counts = Counter(columns)
    for role in ("user", "item", "time"):
        for key in (key for key in usual_columns(columns, role) if counts[key] > 1):
            raise SplitError(
                f"{counts[key]} columns are named {key!r}, and either could be the {role}. Give "
                "each its own name, in a text file with names=[...] and header=True."
            )
    return [f"{c}_{n}" if counts[c] > 1 else c for n, c in enumerate(columns, 1)]


def distinctly_named(schema: pa.Schema) -> pa.Schema:
    return pa.schema(map(pa.Field.with_name, schema, distinct_names(schema.names)), schema.metadata)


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
