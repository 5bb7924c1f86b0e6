"""Hypothesis strategies for small, awkward logs and for the arguments of every step."""

import operator
from dataclasses import dataclass, field, replace
from datetime import timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from random import Random

import pyarrow as pa
import reference
from hypothesis import given, settings
from hypothesis import strategies as st

PROTOCOLS = (
    "leave_last_out",
    "user_ratio",
    "last_window",
    "time_cut",
    "rolling",
    "holdout_users",
    "holdout_items",
    "random_split",
    "k_fold",
)
CLEANING = ("where", "dedup", "drop_repeats", "k_core", "sessionize")
NAN = float("nan")

# Ids in an order that is neither their sorted one nor that of their text.
IDS = [
    (pa.int64(), [10, 2, -3, 2**62 + 1, 2**62, 0]),
    (pa.int16(), [10, 2, 33, 4, 0, 6]),
    (pa.uint64(), [2**64 - 1, 2**64 - 2, 3, 20, 0, 1]),
    (pa.string(), ["7", "007", "a:b", "A", "a", "a b"]),
    (pa.large_string(), ["é", "it's", "e", "日本", "E", "😀"]),
    (pa.dictionary(pa.int32(), pa.string()), ["z", "b", "y", "a", "B", "c"]),
    (pa.float64(), [10.0, 2.0, 2.5, -1.0, 1e15, 0.0]),
    (pa.decimal128(23, 0), [Decimal(10**22 + n) for n in (3, 1, 2, 0, 5, 4)]),
]
# Names that are keywords, need quoting, or are used inside the templates and macros.
NAMES = [
    *("select", 'a "b"', "it's", "x.y", "*", "größe", "a,b", "{{ n }}", "--", "Mixed Case"),
    *("pos", "ts", "outcome", "part", "size", "source", "ties", "n", "c", "test", "rest"),
    *("user_id", "item_id", "timestamp"),
]
USUAL_NAMES = ["user_id", "item_id", "timestamp", "rating", "basket"]


def _random(draw, salt):
    """Tests start from the same seeds, so a `salt` is what gives each its own logs."""
    return Random(f"{salt}:{draw(st.integers(0, 2**32))}")


def one_of(*options):
    return st.sampled_from(options)


@dataclass(frozen=True)
class Clock:
    """A kind of time column. Rows lie an even number of grains from the origin, so that a cut or
    a duration can fall on a row or between two."""

    type: pa.DataType
    origin: Fraction
    grain: Fraction
    # For an epoch number, how many of its units make a second.
    per_second: int | None = None

    @property
    def dated(self):
        return pa.types.is_temporal(self.type)

    def column(self, moments):
        exact = [m if m is None or m != m else self.origin + 2 * m * self.grain for m in moments]
        if pa.types.is_floating(self.type):
            return pa.array([t if t is None else float(t) for t in exact], self.type)
        if pa.types.is_decimal(self.type):
            return pa.array([t if t is None else _decimal(t) for t in exact], self.type)
        if not self.dated:
            return pa.array([t if t is None else int(t) for t in exact], self.type)
        nanos = [t if t is None else int(t * 10**9) for t in exact]
        zone = getattr(self.type, "tz", None)
        return pa.array(nanos, pa.timestamp("ns", zone)).cast(self.type)

    def durations(self, least=1, most=7):
        return st.integers(least, most).flatmap(lambda n: one_of(*self._lengths(n * self.grain)))

    def instants(self, least, most):
        exact = st.integers(least, most).map(lambda n: self.origin + n * self.grain)
        return exact.flatmap(lambda time: one_of(*self._moments(time)))

    def _lengths(self, length):
        if not self.dated:
            yield _number(length)
        if self.dated or self.per_second:
            seconds = length / (self.per_second or 1)
            yield f"{_decimal(seconds):f}s"
            if seconds % 1800 == 0:
                yield f"{seconds // 86400}d {_decimal(seconds % 86400 / 3600):f}h"
            if seconds < 1:
                yield f"{seconds * 10**9}ns"
            if (seconds * 10**6).denominator == 1:
                yield timedelta(microseconds=int(seconds * 10**6))

    def _moments(self, time):
        if not self.dated:
            yield _number(time)
        if self.dated or self.per_second:
            whole, fraction = divmod(time / (self.per_second or 1), 1)
            moment = reference.EPOCH + timedelta(seconds=whole)
            yield f"{moment:%Y-%m-%d %H:%M:%S}.{int(fraction * 10**9):09}"
            east = moment.astimezone(timezone(timedelta(hours=5, minutes=30)))
            yield f"{east:%Y-%m-%dT%H:%M:%S}.{int(fraction * 10**9):09}+05:30"
            if (fraction * 10**6).denominator == 1:
                yield moment.replace(microsecond=int(fraction * 10**6), tzinfo=None)
                yield east.replace(microsecond=int(fraction * 10**6))
            if not fraction and whole % 86400 == 0:
                yield moment.date()


def _decimal(exact):
    return Decimal(exact.numerator) / Decimal(exact.denominator)


def _number(exact):
    return int(exact) if exact.denominator == 1 else float(exact)


# Europe's clocks go forward two days later.
_MARCH_26 = Fraction(1616716800)
CLOCKS = [
    Clock(pa.int64(), Fraction(-4), Fraction(1, 2)),
    Clock(pa.uint8(), Fraction(0), Fraction(3)),
    Clock(pa.int32(), _MARCH_26, Fraction(1800), per_second=1),
    Clock(pa.int64(), _MARCH_26 * 10**3, Fraction(250), per_second=10**3),
    Clock(pa.int64(), _MARCH_26 * 10**9, Fraction(1), per_second=10**9),
    Clock(pa.uint64(), Fraction(2**63 + 5), Fraction(1)),
    Clock(pa.float32(), Fraction(-1), Fraction(1, 8)),
    Clock(pa.float64(), _MARCH_26, Fraction(1, 8), per_second=1),
    Clock(pa.decimal128(12, 2), _MARCH_26, Fraction(1, 20), per_second=1),
    Clock(pa.date32(), _MARCH_26, Fraction(43200)),
    Clock(pa.date64(), Fraction(-3 * 86400), Fraction(43200)),
    Clock(pa.timestamp("s"), _MARCH_26, Fraction(21600)),
    Clock(pa.timestamp("ms"), Fraction(-3, 1000), Fraction(1, 2000)),
    Clock(pa.timestamp("us"), _MARCH_26, Fraction(1, 10**6)),
    Clock(pa.timestamp("ns"), _MARCH_26, Fraction(1, 10**9)),
    Clock(pa.timestamp("us", "Europe/Berlin"), _MARCH_26, Fraction(21600)),
    Clock(pa.timestamp("ns", "Asia/Tokyo"), _MARCH_26, Fraction(1800)),
]


@dataclass(frozen=True)
class Case:
    """A log with its reading options, and steps to apply to it: (name, arguments) each."""

    table: pa.Table = field(repr=False)
    options: dict
    clock: Clock = field(repr=False)
    cleaning: tuple = ()
    protocol: str | None = None
    arguments: dict = field(default_factory=dict)

    def __repr__(self):
        columns = {
            f"{column.name} {column.type}": list(map(str, reference.values(self.table[place])))
            for place, column in enumerate(self.table.schema)
        }
        return (
            f"Case({columns}, {self.options}, {self.cleaning}, {self.protocol}, {self.arguments})"
        )

    def _repr_pretty_(self, printer, cycle):
        printer.text(repr(self))

    def log(self, library, source=None, **options):
        """The cleaned log, by `sqlsplit` or by `reference`."""
        log = library.read(self.table if source is None else source, **self.options | options)
        for name, arguments in self.cleaning:
            if name == "where":
                log = log.where(arguments.matches if library is reference else arguments.sql)
            else:
                log = getattr(log, name)(**arguments)
        return log

    def splits(self, library, source=None, **options):
        """The protocol's folds, or its one split, as a list."""
        result = getattr(library, self.protocol)(
            self.log(library, source, **options), **self.arguments
        )
        return result if isinstance(result, list) else [result]

    def expected(self):
        """The reference's splits, or None if this must be an error."""
        try:
            return self.splits(reference)
        except reference.Refused:
            return None


@dataclass(frozen=True)
class Condition:
    """For `where`, in SQL and in Python."""

    column: str
    comparison: str
    value: int

    @property
    def sql(self):
        return '"{}" {} {}'.format(self.column.replace('"', '""'), self.comparison, self.value)

    def matches(self, row):
        compare = {">=": operator.ge, "<>": operator.ne}[self.comparison]
        return row[self.column] is not None and compare(row[self.column], self.value)


@st.composite
def logs(
    draw,
    salt="",
    ties=(None, "input", "reversed", "hash", "columns"),
    clocks=tuple(CLOCKS),
    ids=tuple(IDS),
):
    """Columns for a user, item, time, rating and session, with ties, duplicates and holes."""
    # Hypothesis favours short lists and repeats its own choices, which would make most logs too
    # small to split. So it picks a seed, and the log follows from that.
    random = _random(draw, salt)
    clock, user_ids, item_ids = random.choice(clocks), random.choice(ids), random.choice(ids)
    size = random.choice([0, 1, 3, *range(12, 40)])
    users, moments = random.choice([2, 4, 6, 6]), random.choice([3, 10, 10, 10])
    holes = random.choice([0, 0, 0.06])

    def cell(choices, kind):
        if random.random() >= holes:
            return random.choice(choices)
        return random.choice([None, NAN]) if pa.types.is_floating(kind) else None

    rows = []
    for _ in range(size):
        keys = [
            cell(user_ids[1][:users], user_ids[0]),
            cell(item_ids[1], item_ids[0]),
            cell(range(moments), clock.type),
        ]
        # Sessions overlap in time, and users share their numbers.
        others = [random.choice([None, 1, 2, 3, 4, 5]), random.randrange(5)]
        if rows and random.random() < 0.15:
            copied = random.choice(rows)
            keys, others = copied[:3], random.choice([copied[3:], others])
        rows.append(keys + others)

    if random.random() < 0.1:
        rows.sort(key=lambda row: -row[2] if isinstance(row[2], int) else 0)
    cells = [[row[place] for row in rows] for place in range(5)]
    columns = [
        pa.array(cells[0], user_ids[0]),
        pa.array(cells[1], item_ids[0]),
        clock.column(cells[2]),
        pa.array(cells[3], pa.int8()),
        pa.array(cells[4], pa.int32()),
    ]
    names = random.choice([USUAL_NAMES, random.sample(NAMES, 5)])
    tie_columns = random.choice([[names[1]], [names[3]], [names[4], names[3]]])
    rule = random.choice(ties)
    options = dict(zip(("user", "item", "time"), names, strict=False))
    options["ties"] = tie_columns if rule == "columns" else rule
    if rule == "hash":
        options["tie_seed"] = random.choice([0, 7, -1])
    places = random.sample(range(3), 3)
    table = pa.table(columns, names=names).select([*places, 3, 4])
    return Case(table, options, clock)


def _arguments(name, case):
    """The required and the optional arguments of a step."""
    clock, (rating, basket) = case.clock, case.table.column_names[3:5]
    share = one_of(0.2, 0.1, 0.25, 0.3, 0.5, 0.07, 1 / 3)
    common = {
        "validation": one_of(0.2, 0.1, 0.25, 0.3, 0),
        "short_users": one_of("train", "drop"),
        "session": one_of(basket, case.options["time"]),
        "seed": one_of(1, 42, -5, 2**62),
        "target": one_of("random", "last", "first", "all"),
        "gap": clock.durations(0, 3),
        "by": one_of("newest", "random"),
        "test": share,
    }

    def shared(*names):
        return {name: common[name] for name in names}

    cut = shared("gap", "target", "session", "seed") | {"boundary": one_of("train", "test")}
    cut["straddle"] = one_of("later", "cut")
    early = clock.instants(2, 9)
    sizes = st.integers(1, 5)
    return {
        "leave_last_out": [
            (
                {},
                shared("session", "short_users")
                | {"n": one_of(2, 1, 3), "validation": one_of(1, 2)},
            )
        ],
        "user_ratio": [
            (
                {},
                shared("test", "validation", "short_users")
                | {"rounding": one_of("round", "floor")},
            )
        ],
        "last_window": [
            (
                {"duration": clock.durations()},
                shared("short_users") | {"validation_duration": clock.durations()},
            )
        ],
        "time_cut": [
            (later, cut | earlier)
            for later in [{"test": share}, {"cutoff": clock.instants(8, 18)}]
            for earlier in [shared("validation"), {"validation_cutoff": early}]
        ],
        "rolling": [
            (
                {"folds": one_of(2, 1, 3), "horizon": clock.durations(1, 5)},
                shared("gap", "target", "seed")
                | {"step": clock.durations(1, 4), "train_window": clock.durations()}
                | {"boundary": one_of("test", "train")},
            )
        ],
        "holdout_users": [
            ({}, shared("test", "validation", "by", "seed") | {"fold_in": one_of(0.5, 0, 0.2, 0.7)})
        ],
        "holdout_items": [({}, shared("test", "validation", "by", "seed"))],
        "random_split": [({}, shared("test", "validation", "seed") | {"per_user": st.booleans()})],
        "k_fold": [({"k": one_of(2, 3)}, shared("seed") | {"by": one_of("user", "row")})],
        "dedup": [
            (
                {},
                {
                    "keep": one_of("last", "first"),
                    "by": one_of([rating], [*case.table.column_names]),
                },
            )
        ],
        "drop_repeats": [({}, {})],
        "k_core": [
            ({"k": sizes}, {"min_user_rows": sizes, "min_item_rows": sizes}),
            ({"min_user_rows": sizes}, {"min_item_rows": sizes}),
            ({"min_item_rows": sizes}, {}),
        ],
        "sessionize": [({"gap": clock.durations(0, 5)}, {})],
        "where": [
            (
                {"column": one_of(rating), "comparison": one_of(">=", "<>"), "value": one_of(2, 1)},
                {},
            )
        ],
    }[name]


@st.composite
def arguments(draw, name, case):
    random = _random(draw, case)
    required, optional = random.choice(_arguments(name, case))
    chosen = required | {key: value for key, value in optional.items() if random.random() < 0.6}
    if name in PROTOCOLS and random.random() < 0.25:
        chosen["copies"] = one_of("keep")
    if name in ("leave_last_out", "user_ratio", "time_cut", "rolling") and random.random() < 0.7:
        chosen["look_ahead"] = one_of(True)
    drawn = {key: draw(strategy) for key, strategy in chosen.items()}
    return Condition(**drawn) if name == "where" else drawn


@st.composite
def cleaned(draw, steps=CLEANING, least=1, most=5, **kinds):
    """A log with some of the cleaning steps, in any order."""
    case = draw(logs(**kinds))
    random = Random(repr(case))
    names = random.sample(steps, random.randint(least, min(most, len(steps))))
    return replace(case, cleaning=tuple((name, draw(arguments(name, case))) for name in names))


@st.composite
def cases(draw, *protocols, most_cleaning=0, **kinds):
    """A log with a call of one of the protocols, or of any. Some calls must be refused."""
    case = draw(cleaned(least=0, most=most_cleaning, **{"salt": protocols} | kinds))
    name = Random(repr(case)).choice(protocols or PROTOCOLS)
    return replace(case, protocol=name, arguments=draw(arguments(name, case)))


def valid_cases(*protocols, **kinds):
    return cases(*protocols, **kinds).filter(lambda case: case.expected() is not None)


def portion(share):
    """Settings for a share of the profile's examples, so that a larger profile scales them all."""
    return settings(max_examples=max(1, round(settings().max_examples * share)))


def examples(strategy, share=1):
    """A seeded list of examples, for tests that run many in one process."""
    found = []

    @portion(share)
    @given(strategy)
    def collect(example):
        found.append(example)

    collect()
    return found
