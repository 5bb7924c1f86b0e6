"""The rules of sqlsplit in plain Python, slow and exact, for the SQL to be checked against.

It mirrors the library's names and arguments:

    log = reference.read(table, ties="hash").dedup()
    reference.time_cut(log, 0.2).drop_cold().outcomes   # a part or a drop reason for each row

Times are fractions: a number is itself, and a date or timestamp is seconds since 1970. Arguments
are taken to be well formed; `Refused` is raised where they do not fit the log or each other.
"""

import hashlib
import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction
from itertools import combinations, count, pairwise

import pyarrow as pa

PARTS = ("train", "validation", "test", "context", "dropped")
PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECONDS = {unit: Fraction(1, scale) for unit, scale in PER_SECOND.items()}
_SECONDS |= {"min": 60, "h": 3600, "d": 86400, "w": 604800}
_ROUNDINGS = {
    "ceil": math.ceil,
    "floor": math.floor,
    "round": lambda exact: math.floor(exact + Fraction(1, 2)),
}


class Refused(Exception):
    """sqlsplit must raise an error here."""


# Values


def values(column):
    """A column as Python values, with dates and timestamps as exact seconds since 1970."""
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("s"))
    if not pa.types.is_timestamp(column.type):
        return column.to_pylist()
    scale = PER_SECOND[column.type.unit]
    return [v if v is None else Fraction(v, scale) for v in column.cast(pa.int64()).to_pylist()]


def part_of(outcome):
    return outcome if outcome in PARTS else "dropped"


def _is_missing(value):
    return value is None or value != value


def _sortable(cells):
    """Ascending, with NaN after every number and NULL last."""
    return [(2, 0) if cell is None else (1, 0) if cell != cell else (0, cell) for cell in cells]


def _exact(number):
    return Fraction(str(number))


def _groups(rows, key):
    found = defaultdict(list)
    for row in rows:
        found[key(row)].append(row)
    return found


# Draws


def draw(purpose, seed, *key):
    text = ":".join(map(str, [purpose, seed, *key]))
    return int(hashlib.md5(text.encode()).hexdigest()[:15], 16)


def _spelled(id_):
    return str(int(id_) if isinstance(id_, float) and id_.is_integer() else id_)


# The log


@dataclass(frozen=True)
class Row:
    pos: int
    user: object
    item: object
    time: Fraction
    # The time as a draw spells it: whole billionths.
    time_key: int
    cells: dict

    @property
    def key(self):
        user = _spelled(self.user)
        return len(user), user, _spelled(self.item), self.time_key

    @property
    def event(self):
        """What its copies have too."""
        return self.user, self.item, self.time


@dataclass(frozen=True)
class Log:
    rows: list
    # The drop reason of each removed position.
    removed: dict
    keys: tuple
    ties: object
    tie_seed: int
    dated: bool
    time_unit: str | None
    timed: bool = True
    # Whether cleaning removed rows because of later ones.
    looked_ahead: bool = False

    def rest(self, row):
        return _sortable(cell for name, cell in row.cells.items() if name not in self.keys)

    def order(self, row):
        if self.ties == "hash":
            return row.time, draw("tie", self.tie_seed, *row.key), self.rest(row), row.pos
        if self.ties == "reversed":
            return row.time, -row.pos
        columns = [] if self.ties in (None, "input") else self.ties
        return row.time, _sortable(row.cells[name] for name in columns), row.pos

    def timelines(self):
        """Each user's rows, earliest first."""
        return _groups(sorted(self.rows, key=self.order), lambda row: row.user)

    def duration(self, value):
        if value is None:
            return None
        if isinstance(value, timedelta):
            return self._from_seconds(Fraction(value // timedelta(microseconds=1), 10**6))
        if isinstance(value, str):
            amounts = re.findall(r"([\d.]+) *([a-z]+)", value)
            return self._from_seconds(sum(Fraction(n) * _SECONDS[unit] for n, unit in amounts))
        return self._from_number(value) if value else 0

    def instant(self, value):
        if not isinstance(value, str | date):
            return None if value is None else self._from_number(value)
        moment = datetime.fromisoformat(str(value))
        whole = moment.replace(microsecond=0, tzinfo=moment.tzinfo or UTC) - EPOCH
        fraction = re.search(r"\.\d+", str(value))
        seconds = whole // timedelta(seconds=1) + Fraction(fraction[0] if fraction else 0)
        return self._from_seconds(seconds)

    def _from_number(self, number):
        if self.dated and not self.time_unit:
            raise Refused("a plain number for dates")
        return _exact(number) / (PER_SECOND[self.time_unit] if self.dated else 1)

    def _from_seconds(self, seconds):
        if self.dated or self.time_unit:
            return seconds * (1 if self.dated else PER_SECOND[self.time_unit])
        low, high = ((datetime(y, 1, 1, tzinfo=UTC) - EPOCH).days * 86400 for y in (1980, 2101))
        for scale in PER_SECOND.values():
            if all(low * scale <= row.time < high * scale for row in self.rows):
                return seconds * scale
        raise Refused("the times fit no one unit")

    def _without(self, rows, reason, ahead=False):
        gone = {row.pos: reason for row in rows}
        kept = [row for row in self.rows if row.pos not in gone]
        ahead = self.looked_ahead or (ahead and bool(gone))
        return replace(self, rows=kept, removed=self.removed | gone, looked_ahead=ahead)

    def where(self, matches):
        """`matches` takes a row as a dict."""
        return self._without([row for row in self.rows if not matches(row.cells)], "filtered")

    def dedup(self, keep="first", *, by=None):
        def event(row):
            cells = tuple(row.cells[name] for name in by or self.keys[:2])
            return row.pos if any(map(_is_missing, cells)) else cells

        events = _groups(sorted(self.rows, key=self.order), event).values()
        others = slice(1, None) if keep == "first" else slice(-1)
        return self._without(_flat(rows[others] for rows in events), "duplicate", keep == "last")

    def drop_repeats(self):
        steps = [step for rows in self.timelines().values() for step in pairwise(rows)]
        return self._without([row for before, row in steps if row.item == before.item], "repeat")

    def k_core(
        self, k=None, *, min_user_rows=None, min_item_rows=None, rounds=None, without_repeats=False
    ):
        if not (k or min_user_rows or min_item_rows):
            raise Refused("no least size")
        log = self
        for _ in count() if rounds is None else range(rounds):
            log = log.drop_repeats() if without_repeats else log
            users = Counter(row.user for row in log.rows)
            items = Counter(row.item for row in log.rows)
            weak = [
                row
                for row in log.rows
                if users[row.user] < (min_user_rows or k or 1)
                or items[row.item] < (min_item_rows or k or 1)
            ]
            if not weak:
                break
            log = log._without(weak, "k_core")
        return replace(log, looked_ahead=self.looked_ahead or len(log.rows) < len(self.rows))

    def sessionize(self, gap):
        gap, sessions = self.duration(gap), []
        for rows in self.timelines().values():
            sessions.append([rows[0]])
            for before, row in pairwise(rows):
                if row.time - before.time > gap:
                    sessions.append([])
                sessions[-1].append(row)
        sessions.sort(key=lambda rows: (rows[0].time, _spelled(rows[0].user)))
        ids = {row.pos: number for number, rows in enumerate(sessions) for row in rows}
        rows = [replace(row, cells=row.cells | {"session_id": ids[row.pos]}) for row in self.rows]
        return replace(self, rows=rows)

    def stats(self):
        size, times = len(self.rows), [row.time for row in self.rows]
        users, items = {row.user for row in self.rows}, {row.item for row in self.rows}
        pairs = {(row.user, row.item) for row in self.rows}
        moments = Counter((row.user, row.time) for row in self.rows)
        return {
            "rows": size,
            "users": len(users),
            "items": len(items),
            "density": len(pairs) / (len(users) * len(items)) if size else None,
            "first_time": min(times, default=None),
            "last_time": max(times, default=None),
            "tied_share": sum(n for n in moments.values() if n > 1) / size if size else None,
            "repeated_share": (size - len(pairs)) / size if size else None,
        }


def read(
    table,
    *,
    user="user_id",
    item="item_id",
    time="timestamp",
    ties=None,
    tie_seed=0,
    time_unit=None,
):
    """The log of an Arrow table. If it has no time column, every row has the time 0."""
    columns = {name: values(table[name]) for name in table.column_names}
    rows, removed = [], {}
    for pos in range(table.num_rows):
        cells = {name: column[pos] for name, column in columns.items()}
        keys = {"user": cells[user], "item": cells[item], "time": cells.get(time, 0)}
        if lacking := [role for role, value in keys.items() if _is_missing(value)]:
            removed[pos] = f"missing_{lacking[0]}"
            continue
        exact = Fraction(keys["time"])
        if isinstance(keys["time"], float):
            time_key = _ROUNDINGS["round"](exact * 10**6) * 1000
        else:
            time_key = int(exact * 10**9)
        rows.append(Row(pos, keys["user"], keys["item"], exact, time_key, cells))
    dated = time in columns and pa.types.is_temporal(table[time].type)
    return Log(rows, removed, (user, item, time), ties, tie_seed, dated, time_unit, time in columns)


# The split


@dataclass(frozen=True)
class Split:
    log: Log
    # The protocol's outcome for each position that leaves train.
    held: dict
    # The positions that only validation keeps out of train.
    for_validation: frozenset = frozenset()
    cuts: dict = field(default_factory=dict)
    filters: tuple = ()
    # Whether context was drawn with no regard to time.
    drawn: bool = False
    # Whether whole users are held out, so that drawing their targets draws their context.
    by_user: bool = False
    # Whether no model may see a row with the user, item and time of its target.
    drops_copies: bool = False

    @property
    def outcomes(self):
        """For each input row, its part, or the reason why it was dropped."""
        size = len(self.log.rows) + len(self.log.removed)
        found = self.held | self.log.removed
        for judge in self.filters:
            found |= judge(self.log, self._parts(found))
        return [found.get(pos, "train") for pos in range(size)]

    @property
    def parts(self):
        """The rows of the cleaned log in each part."""
        return self._parts(dict(enumerate(self.outcomes)))

    def _parts(self, outcomes):
        return _groups(self.log.rows, lambda row: part_of(outcomes.get(row.pos, "train")))

    def positions(self, part):
        return [pos for pos, outcome in enumerate(self.outcomes) if part_of(outcome) == part]

    def history(self, part="test"):
        """Positions, by user and then in time."""
        histories = _histories(self.log, self.parts, part, self.drawn)
        return [row.pos for user in sorted(histories) for row in histories[user]]

    def _context(self, parts, part):
        """Test's context lies in validation's future, as may a row that is not eligible."""
        return [
            row
            for row in parts["context"]
            if part == "test"
            or self.held.get(row.pos) is None
            or self.held[row.pos] == "validation"
            or row.pos in self.for_validation
            if self.drawn or all(v.time >= row.time for v in parts[part] if v.user == row.user)
        ]

    def drop_cold(self, users=True, items=True, *, history=False):
        def judge(log, parts):
            known_items = {row.item for row in parts["train"]}
            scored = parts["validation"] + parts["test"]
            cold = {r.pos: "cold_item" for r in scored if items and r.item not in known_items}
            left = dict(parts)
            for part in ("context", "validation", "test"):
                gone = history and (items or part == "context")
                left[part] = [row for row in parts[part] if not gone or row.item in known_items]
            for part in ("validation", "test") if users else ():
                known = {row.user for row in parts["train"] + self._context(left, part)}
                cold |= {r.pos: "cold_user" for r in parts[part] if r.user not in known}
            if history:
                rows = parts["context"] + parts["dropped"] + (scored if items else [])
                cold |= {row.pos: "cold_history" for row in rows if row.item not in known_items}
            return cold

        return replace(self, filters=(*self.filters, judge))

    def train_k_core(self, *sizes, **named):
        def judge(log, parts):
            core = replace(log, rows=parts["train"], removed={}).k_core(*sizes, **named)
            items = {row.item for row in core.rows}
            users = {row.user for row in parts["validation"] + parts["test"]}
            return {
                row.pos: "context" if row.item in items and row.user in users else "train_k_core"
                for row in parts["train"]
                if row.pos in core.removed
            }

        return replace(self, filters=(*self.filters, judge))

    def pick_targets(self, target="all", *, min_history=0, share=None, seed=0):
        def picked(rows, part_by_pos, part):
            visible = [r for r in rows if part == "test" or part_by_pos[r.pos] != "test"]
            found = [row for row in visible[min_history:] if part_by_pos[row.pos] == part]
            if share:
                drawn = sorted(found, key=lambda row: draw("pick", seed, *row.key))
                found = [r for r in found if r in drawn[: math.floor(len(found) * _exact(share))]]
            return {"all": found, "first": found[:1], "last": found[-1:]}[target]

        def judge(log, parts):
            part_by_pos, found = {r.pos: part for part, rows in parts.items() for r in rows}, {}
            for rows in log.timelines().values():
                rows = [row for row in rows if part_by_pos[row.pos] != "dropped"]
                if self.drawn:
                    rows.sort(key=lambda row: part_by_pos[row.pos] in ("validation", "test"))
                targets = picked(rows, part_by_pos, "validation") + picked(
                    rows, part_by_pos, "test"
                )
                for place, row in enumerate(rows):
                    if part_by_pos[row.pos] != "train" and row not in targets:
                        precedes = share or any(each in targets for each in rows[place:])
                        outcome = "context" if precedes else "after_target"
                        if (
                            precedes
                            and self.drops_copies
                            and row.event in {t.event for t in targets}
                        ):
                            outcome = "duplicate"
                        found[row.pos] = outcome if targets else "no_target"
            if target != "all":
                _check_ties(log, parts["validation"] + parts["test"], part_by_pos | found)
            return found

        drawn = self.drawn or (self.by_user and bool(share))
        return replace(self, filters=(*self.filters, judge), drawn=drawn)

    def hides(self, row, part, frozen=False):
        """Whether the protocol held the row out for a later part or, if `frozen`, for this one."""
        outcome = self.held.get(row.pos)
        if outcome in (None, "outside_window", "duplicate"):
            return outcome == "duplicate"
        early = outcome == "validation" or row.pos in self.for_validation
        window = "validation" if early else "test"
        if window == part:
            return frozen and not (self.by_user and outcome == "context")
        return part != "test"

    def drop_seen(self, *, frozen=False):
        def judge(log, parts):
            seen = {}
            for part in ("validation", "test"):
                histories = _histories(log, parts, part, self.drawn)
                for row in parts[part]:
                    known = [r for r in histories[row.user] if not self.hides(r, part, frozen)]
                    known += parts["train"]
                    if any((each.user, each.item) == (row.user, row.item) for each in known):
                        seen[row.pos] = "seen"
            return seen

        return replace(self, filters=(*self.filters, judge))

    def refit(self):
        held = {
            pos: outcome
            for pos, outcome in self.held.items()
            if outcome != "validation" and pos not in self.for_validation
        }
        return replace(self, held=held)

    def audit(self, part="test"):
        parts = self.parts
        earlier = parts["validation"] + parts["context"] if part == "test" else []
        return audit(parts["train"], parts[part], self._context(parts, part), earlier)


def _histories(log, parts, part, drawn=False):
    timelines, found, tested = log.timelines(), {}, {row.pos for row in parts["test"]}
    for user, rows in _groups(parts[part], lambda row: row.user).items():
        first = min(map(log.order, rows))
        found[user] = [r for r in timelines[user] if log.order(r) < first and r.pos not in tested]
        if drawn:
            found[user] = [r for r in timelines[user] if r in parts["train"] + parts["context"]]
    return found


def audit(train, scored, context=(), earlier=()):
    """The counts of one scored part, from lists of `Row`."""

    def meeting(condition):
        return sum(any(condition(known, row) for known in train) for row in scored)

    last_train = {row.user: row.time for row in sorted(train, key=lambda row: row.time)}
    first_scored = {row.user: row.time for row in sorted(scored, key=lambda row: -row.time)}
    known_users = {row.user for row in [*train, *context]}
    return {
        "rows": len(scored),
        "user_leaks": meeting(lambda a, b: a.user == b.user and a.time > b.time),
        "future_rows": meeting(lambda a, b: a.time > b.time),
        "item_leaks": meeting(lambda a, b: a.item == b.item and a.time >= b.time),
        "shared_rows": sum(
            row.event in {each.event for each in [*train, *earlier]} for row in scored
        ),
        "seen_rows": meeting(lambda a, b: (a.user, a.item) == (b.user, b.item)),
        "cold_user_rows": sum(row.user not in known_users for row in scored),
        "cold_item_rows": len(scored) - meeting(lambda a, b: a.item == b.item),
        "tied_users": sum(last_train.get(user) == time for user, time in first_scored.items()),
    }


# What all protocols share


def _check_ties(log, rows, outcomes):
    """Where nobody stated `ties`, the input's order may decide only if it could be time's."""
    if log.ties is not None or not log.timed:
        return
    tied = [
        group
        for group in _groups(rows, lambda row: (row.user, row.time)).values()
        if len(kinds := {outcomes.get(row.pos) for row in group}) > 1
        and kinds & {"validation", "test"}
        and len({row.item for row in group}) > 1
    ]
    users = _groups(log.rows, lambda row: row.user).values()
    steps = [later.time - row.time for own in users for row, later in pairwise(own)]
    if tied and max(steps) <= 0 and sum(step < 0 for step in steps) >= 3:
        raise Refused("the log runs newest first")
    rising = [a.item < b.item for group in tied for a, b in pairwise(group) if a.item != b.item]
    decided, scored = (
        {row.user for row in some if outcomes.get(row.pos) == "test"}
        for some in (_flat(tied), rows)
    )
    in_order = 100 * max(Counter(rising).values(), default=0) >= 99 * len(rising)
    if in_order and len(decided) >= 30 and 3 * len(decided) > len(scored):
        raise Refused("ties are in the catalogue's order")


def _settled(split, copies, *, by_order=False, short_users=None, needs="train"):
    """The split once its ties are checked and its copies dropped. A user whom that leaves no row
    in the part that they need is one of the `short_users`."""
    log, held, tuning = split.log, dict(split.held), set(split.for_validation)
    if by_order:
        _check_ties(log, log.rows, held)
    if copies == "keep" or not log.timed:
        return split
    tested, validated = (
        {row.event for row in log.rows if held.get(row.pos) == part}
        for part in ("test", "validation")
    )
    for rows in _groups(log.rows, lambda row: row.user).values():
        for row in rows:
            outcome = held.get(row.pos, "train")
            early = outcome == "validation" or row.pos in tuning
            if row.event in tested and (early or outcome in ("train", "context")):
                held[row.pos] = "duplicate"
                tuning.discard(row.pos)
            elif row.event in validated and outcome in ("train", "context"):
                held[row.pos] = "duplicate"
                tuning |= {row.pos} if outcome == "train" else set()
        left = {held.get(row.pos, "train") for row in rows}
        if short_users and "duplicate" in left and needs not in left:
            held |= _label(rows, "short_user" if short_users == "drop" else None)
            tuning -= {row.pos for row in rows if needs == "train"}
    held = {pos: outcome for pos, outcome in held.items() if outcome}
    return replace(split, held=held, for_validation=frozenset(tuning), drops_copies=True)


def _apart(split, session, look_ahead):
    """Sessions that overlap must not put a user's later row into an earlier part."""
    for rows in split.log.timelines().values() if session and not look_ahead else ():
        for row, later in combinations(rows, 2):
            part, other = (split.held.get(each.pos, "train") for each in (row, later))
            other = "validation" if later.pos in split.for_validation else other
            pairs = ("test", "train"), ("test", "validation"), ("validation", "train")
            if row.time < later.time and (part, other) in pairs:
                raise Refused("sessions overlap")
    return split


# Protocols that hold out the end of each user's rows


def _label(rows, outcome):
    return {row.pos: outcome for row in rows}


def _flat(groups):
    return [row for group in groups for row in group]


def _ends(units, test, validation, short_users):
    """Hold out the end of one user's units, each a list of rows."""
    train = len(units) - test - validation
    if train < 1:
        return _label(_flat(units), "short_user") if short_users == "drop" else {}
    held = _label(_flat(units[train:]), "validation")
    return held | _label(_flat(units[train + validation :]), "test")


def _session_of(log, session):
    if session is None:
        return lambda row: row.pos
    if any(_is_missing(row.cells[session]) for row in log.rows):
        raise Refused("a row has no session")
    return lambda row: (row.user, row.cells[session])


def _shares(test, validation):
    test, validation = _exact(test), _exact(validation)
    if test + validation >= 1:
        raise Refused("the shares leave no train")
    return test, validation


def _units(log, rows, session):
    """One user's rows, earliest first, as sessions in the order of their last rows."""
    sessions = _groups(rows, _session_of(log, session)).values()
    return sorted(sessions, key=lambda unit: log.order(unit[-1]))


def _is_eligible(row, eligible):
    return eligible is None or row.cells[eligible] is True


def _set_aside(log, held, eligible):
    """A held-out row that is not eligible is context if a scored row of its user follows."""
    held = dict(held)
    for rows in log.timelines().values():
        followed = False
        for row in reversed(rows):
            if held.get(row.pos) in ("validation", "test"):
                if _is_eligible(row, eligible):
                    followed = True
                else:
                    held[row.pos] = "context" if followed else "after_target"
    return held


def leave_last_out(
    log,
    n=1,
    *,
    validation=0,
    session=None,
    short_users="drop",
    eligible=None,
    copies="drop",
    look_ahead=False,
):
    _session_of(log, session)
    held = {}
    for rows in log.timelines().values():
        units = _units(log, rows, session)
        if eligible is None:
            held |= _ends(units, n, validation, short_users)
            continue
        places = [p for p, unit in enumerate(units) if any(_is_eligible(r, eligible) for r in unit)]
        if len(places) >= n + validation and places[-n - validation] > 0:
            held |= _label(_flat(units[places[-n - validation] :]), "validation")
            held |= _label(_flat(units[places[-n] :]), "test")
    tuning = frozenset(pos for pos, outcome in held.items() if outcome == "validation")
    split = Split(log, _set_aside(log, held, eligible), tuning)
    split = _settled(split, copies, by_order=True, short_users="train" if eligible else short_users)
    return _apart(split, session, look_ahead)


def user_ratio(
    log,
    test=0.2,
    *,
    validation=0,
    rounding="ceil",
    short_users="drop",
    session=None,
    copies="drop",
    look_ahead=False,
):
    shares, held = _shares(test, validation), {}
    for rows in log.timelines().values():
        units = _units(log, rows, session)
        held |= _ends(units, *(_ROUNDINGS[rounding](len(units) * s) for s in shares), short_users)
    split = _settled(Split(log, held), copies, by_order=True, short_users=short_users)
    return _apart(split, session, look_ahead)


def last_window(log, duration, *, validation_duration=None, short_users="drop", copies="drop"):
    test, validation, held = log.duration(duration), log.duration(validation_duration) or 0, {}
    for rows in log.timelines().values():
        ages = [rows[-1].time - row.time for row in rows]
        sizes = sum(age < test for age in ages), sum(test <= a < test + validation for a in ages)
        held |= _ends([[row] for row in rows], *sizes, short_users)
    return _settled(Split(log, held), copies)


# Protocols that cut everybody at one time


def _targets(log, window, part, target, seed, eligible=None, session=None):
    """Rows that are not eligible keep the part's name, for `_set_aside`."""
    held = _label(window, part)
    rows = [row for row in sorted(window, key=log.order) if _is_eligible(row, eligible)]
    for user, own in _groups(rows, lambda row: row.user).items() if target != "all" else ():
        units = _units(log, own, session if target.endswith("_session") else None)
        drawn = draw("target", seed, _spelled(user), own[0].time_key) % len(own)
        chosen = {"first": 0, "last": len(units) - 1, "random": drawn}[target.partition("_")[0]]
        held |= _label(_flat(units[:chosen]), "context")
        held |= _label(_flat(units[chosen + 1 :]), "after_target")
    return held


def time_cut(
    log,
    test=None,
    *,
    cutoff=None,
    validation=0,
    validation_cutoff=None,
    gap=None,
    boundary="test",
    target="all",
    session=None,
    seed=0,
    eligible=None,
    straddle="cut",
    quantile=False,
    validation_min_rows=None,
    copies="drop",
    look_ahead=False,
):
    def after(time, cut):
        return cut is not None and (time >= cut if boundary == "test" else time > cut)

    if (test is None) == (cutoff is None) or (validation and validation_cutoff is not None):
        raise Refused("contradictory arguments")
    if log.looked_ahead and not look_ahead:
        raise Refused("cleaning looked ahead")
    spans = [
        log.duration(v) if isinstance(v, str | timedelta) else None for v in (test, validation)
    ]
    test, validation = _shares(0 if spans[0] else test or 0, 0 if spans[1] else validation)
    cut, early_cut = log.instant(cutoff), log.instant(validation_cutoff)
    gap, session_of = log.duration(gap) or 0, _session_of(log, session)
    times = sorted(row.time for row in log.rows)
    if not times:
        return Split(log, {})

    cut = times[-1] - spans[0] if spans[0] else cut
    size = len(times) - quantile
    before = size * (1 - test) if test else sum(not after(time, cut) for time in times)
    cut = times[math.floor(before)] if test else cut
    if not times[0] <= cut <= times[-1]:
        raise Refused("the cut is outside the log")
    if early_cut is not None and early_cut >= cut:
        raise Refused("validation does not come before test")
    if validation:
        early_cut = times[max(0, place := math.floor(before - size * validation))]
        if place < 0:
            raise Refused("too few rows before the cut")
    if validation_min_rows:
        earlier = _groups([r for r in log.rows if not after(r.time, cut)], lambda row: row.user)
        kept = sorted(
            r.time for rs in earlier.values() if len(rs) >= validation_min_rows for r in rs
        )
        early_cut = kept[math.floor((len(kept) - quantile) * (1 - validation))]
    early_cut = cut - spans[1] if spans[1] else early_cut
    first_cut = cut if early_cut is None else early_cut
    if after(times[0], first_cut - gap):
        raise Refused("no train")

    sessions = _groups(sorted(log.rows, key=log.order), session_of)

    def period(row):
        end = row.time if straddle == "cut" else sessions[session_of(row)][-1].time
        if after(end, cut):
            return "test"
        if after(row.time, cut - gap):
            return "gap"
        if after(end, early_cut):
            return "validation"
        return "early gap" if after(row.time, first_cut - gap) else "train"

    periods = _groups(log.rows, period)
    held = _label(periods["gap"] + periods["early gap"], "gap")
    for part in ("validation", "test"):
        whole = [row for row in periods[part] if period(sessions[session_of(row)][0]) == part]
        held |= _label(periods[part], "straddling")
        held |= _targets(log, whole, part, target, seed, eligible, session)
    held = _set_aside(log, held, eligible)
    tuning = frozenset(row.pos for row in periods["validation"] + periods["early gap"])
    split = Split(log, held, tuning, {"test_cut": cut, "validation_cut": early_cut})
    return _settled(split, copies, by_order=target != "all" or eligible)


def rolling(
    log,
    folds,
    horizon,
    *,
    step=None,
    train_window=None,
    gap=None,
    target="all",
    seed=0,
    end=None,
    validation=None,
    eligible=None,
    boundary="train",
    copies="drop",
    look_ahead=False,
):
    def between(low, high):
        if boundary == "train":
            return [row for row in log.rows if low < row.time <= high]
        to_the_end = end is None and high == max(times)
        return [row for row in log.rows if low <= row.time and (row.time < high or to_the_end)]

    if log.looked_ahead and not look_ahead:
        raise Refused("cleaning looked ahead")
    horizon, window, gap = log.duration(horizon), log.duration(train_window), log.duration(gap) or 0
    step, times, splits = log.duration(step) or horizon, [row.time for row in log.rows], []
    if not times:
        return [Split(log, {})] * folds
    for later_folds in reversed(range(folds)):
        last = (max(times) if end is None else log.instant(end)) - later_folds * step
        start = last - horizon
        early = start - (log.duration(validation) or 0)
        if not between(-math.inf, early - gap):
            raise Refused("no train")
        whole_day = log.dated and boundary == "test" and max(times) % 86400 == 0
        if last - max(times) - 86400 * whole_day > horizon / 2:
            raise Refused("the window lies past the log")
        oldest = -math.inf if window is None else early - gap - window
        inside = {row.pos for row in between(oldest, last)}
        held = _label([row for row in log.rows if row.pos not in inside], "outside_window")
        held |= _label(between(early - gap, start), "gap")
        held |= _targets(log, between(early, start - gap), "validation", target, seed, eligible)
        held |= _targets(log, between(start, last), "test", target, seed, eligible)
        tuning = frozenset(row.pos for row in between(early - gap, start - gap))
        cuts = {"test_cut": start, "test_end": last}
        split = Split(log, _set_aside(log, held, eligible), tuning, cuts)
        splits.append(_settled(split, copies, by_order=target != "all" or eligible))
    return splits


# Protocols that draw


def _row_draws(log, rows, seed):
    draws = {}
    for key, alike in _groups(rows, lambda row: row.key).items():
        alike.sort(key=lambda row: (row.time, log.rest(row), row.pos))
        draws |= {row.pos: draw("row", seed, *key, number) for number, row in enumerate(alike)}
    return draws


def _drawn_units(log, seed, session=None):
    """Each row, or each session's rows, with the draw of the first; the smallest draws first."""
    ordered = sorted(log.rows, key=lambda row: (row.time, row.item, log.rest(row), row.pos))
    units = _groups(ordered, _session_of(log, session)).values()
    draws = _row_draws(log, [unit[0] for unit in units], seed)
    return sorted(((draws[unit[0].pos], unit) for unit in units), key=lambda pair: pair[0])


def _drawn_ids(log, role, by, seed):
    """The rows of each user or item with its draw, in the order in which those are held out."""
    groups = _groups(sorted(log.rows, key=log.order), lambda row: getattr(row, role))
    drawn = [(draw(role, seed, _spelled(id_)), rows) for id_, rows in groups.items()]
    return sorted(drawn, key=lambda pair: (-pair[1][0].time if by == "newest" else 0, pair[0]))


def _first_shares(drawn, test, validation, stable=False):
    """The first units as test, and the next as validation. A number above 1 counts them."""
    units, shares = (
        [unit for _, unit in drawn],
        _shares(*(v * (v <= 1) for v in (test, validation))),
    )
    if stable:
        test, held = (
            sum(d < share * 2**60 for d, _ in drawn) for share in (shares[0], sum(shares))
        )
        return {"test": units[:test], "validation": units[test:held]}
    test, validation = (
        given if given > 1 else math.ceil(len(units) * share)
        for given, share in zip((test, validation), shares, strict=True)
    )
    if units and test + validation >= len(units):
        raise Refused("no train")
    return {"test": units[:test], "validation": units[test : test + validation]}


def holdout_users(
    log,
    test=0.2,
    *,
    validation=0,
    fold_in=0.8,
    by="random",
    seed=0,
    fold_in_by="time",
    stable=False,
    session=None,
    eligible=None,
    copies="drop",
):
    parts, held = _first_shares(_drawn_ids(log, "user", by, seed), test, validation, stable), {}
    for part, users in parts.items():
        for rows in users:
            units = _units(log, rows, session)
            if fold_in_by == "random":
                units = [unit for _, unit in _drawn_units(replace(log, rows=rows), seed, session)]
            context = math.floor(len(units) * _exact(fold_in))
            held |= _label(rows, "short_user" if fold_in and not context else part)
            held |= _label(_flat(units[:context]), "context")
    tuning = frozenset(row.pos for row in _flat(parts["validation"]))
    drawn = fold_in_by == "random"
    split = Split(log, _set_aside(log, held, eligible), tuning, drawn=drawn, by_user=True)
    by_order, short_users = (fold_in and not drawn) or eligible, fold_in and "drop"
    return _settled(split, copies, by_order=by_order, short_users=short_users, needs="context")


def holdout_items(log, test=0.2, *, validation=0, by="random", seed=0, stable=False, copies="drop"):
    parts = _first_shares(_drawn_ids(log, "item", by, seed), test, validation, stable)
    held = {row.pos: part for part, items in parts.items() for row in _flat(items)}
    return _settled(Split(log, held), copies)


def random_split(
    log,
    test=0.2,
    *,
    validation=0,
    per_user=False,
    seed=0,
    stable=False,
    session=None,
    copies="drop",
):
    drawn, held = _drawn_units(log, seed, session), {}
    if not per_user:
        parts = _first_shares(drawn, test, validation, stable)
        held = {row.pos: part for part, units in parts.items() for row in _flat(units)}
        return _settled(Split(log, held), copies)
    shares = _shares(test, validation)
    for units in _groups([unit for _, unit in drawn[::-1]], lambda unit: unit[0].user).values():
        held |= _ends(units, *(math.ceil(len(units) * share) for share in shares), "drop")
    return _settled(Split(log, held), copies, short_users="drop")


def k_fold(log, k=5, *, by="row", seed=0, copies="drop"):
    drawn = _drawn_units(log, seed) if by == "row" else _drawn_ids(log, "user", "random", seed)
    units = [unit for _, unit in drawn]
    if 0 < len(units) < k:
        raise Refused("fewer units than folds")
    folds = [[] for _ in range(k)]
    for place, rows in enumerate(units):
        folds[place * k // len(units)] += rows
    return [_settled(Split(log, _label(rows, "test")), copies) for rows in folds]
