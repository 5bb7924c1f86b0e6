"""A task in plain Python, from a split's labels, and seeded random tasks to hold the SQL to it."""

import hashlib
import itertools
import math
import random
from collections import Counter
from dataclasses import dataclass

import pyarrow as pa
from comparing import quietly

import sqlsplit

ITEMS = 14
PROTOCOLS = {
    "leave_last_out": lambda log: sqlsplit.leave_last_out(log, 2, validation=2),
    "sessions": lambda log: sqlsplit.leave_last_out(log, validation=1, session="basket"),
    "eligible": lambda log: sqlsplit.time_cut(log, 0.4, validation=0.2, eligible="liked"),
    "user_ratio": lambda log: sqlsplit.user_ratio(log, 0.3, validation=0.2),
    "last_window": lambda log: sqlsplit.last_window(log, 8, validation_duration=8),
    "cut_sessions": lambda log: sqlsplit.time_cut(log, 0.4, session="basket", copies="keep"),
    "time_cut": lambda log: sqlsplit.time_cut(log, 0.3, validation=0.3, gap=1),
    "last_target": lambda log: sqlsplit.time_cut(log, 0.3, validation=0.3, target="last"),
    "rolling": lambda log: sqlsplit.rolling(log, 2, 8, validation=8, train_window=12)[0],
    "holdout_users": lambda log: sqlsplit.holdout_users(log, 3, validation=2, fold_in=0.5),
    "drawn_fold_in": lambda log: sqlsplit.holdout_users(
        log, 3, validation=2, fold_in=0.5, fold_in_by="random"
    ),
    "holdout_items": lambda log: sqlsplit.holdout_items(log, 0.2, validation=0.2),
    "random_split": lambda log: sqlsplit.random_split(log, 0.2, validation=0.2),
    "timeless": lambda log: sqlsplit.random_split(log.drop_columns("timestamp"), validation=0.2),
    "k_fold": lambda log: sqlsplit.k_fold(log, 3)[1],
}
FILTERS = {
    "none": lambda split: split,
    "drop_cold": lambda split: split.drop_cold(history=True),
    "drop_seen": lambda split: split.drop_seen(),
    "train_k_core": lambda split: split.train_k_core(3),
    "pick_targets": lambda split: split.pick_targets("last"),
}
KINDS = ["all", "all", "given", "catalogue", "scored"]
LEVELS = {"train": 0, "validation": 1, "test": 2}


def random_log(draw, size=110):
    """Its last rows are copies of earlier ones."""
    times = [draw.randrange(40) for _ in range(size)]
    log = pa.table(
        {
            "user_id": [draw.randrange(8) * 3 for _ in times],
            "item_id": [100 + int(ITEMS * draw.random() ** 1.5) for _ in times],
            "timestamp": times,
            "basket": [time // 6 for time in times],
            "stars": [draw.choice([None, 0, 1, 2, 3]) for _ in times],
            "liked": [draw.random() < 0.6 for _ in times],
        }
    )
    log = log.take([*range(size - 8), *draw.sample(range(size - 8), 8)])
    return log.append_column("row", pa.arange(0, size))


@dataclass
class Row:
    pos: int
    user: int
    item: int
    time: int
    cells: dict
    part: str
    reason: str
    # 1 or 2 if the protocol held it out for validation or test, and 3 if it dropped it as a copy.
    level: int
    context: bool

    @property
    def moment(self):
        return self.time, self.pos

    @property
    def key(self):
        return self.user, self.item, self.time


@dataclass
class Query:
    user: int
    key: object
    rows: list
    target_id: int
    history: list = None
    seen: set = None
    candidates: set = None

    @property
    def first(self):
        return min(self.rows, key=lambda row: row.moment)


class Case:
    """A seeded split, the terms of a task on it, and what that task must give."""

    def __init__(self, protocol, seed):
        draw = self.draw = random.Random(f"{protocol} {seed}")
        self.log, self.timed = random_log(draw), protocol != "timeless"
        self.filter = draw.choice(list(FILTERS)[: 5 if self.timed else 2])
        with quietly():
            plain = PROTOCOLS[protocol](self.log)
            self.split, refit = FILTERS[self.filter](plain), plain.refit()
        if not self.split.train.num_rows:
            self.filter, self.split = "none", plain
        self.rows = self._rows(plain, refit)
        self.items = {row.item for row in self.rows}
        self.train = [row for row in self.rows if row.part == "train"]
        self.catalogue_rows = [
            row
            for row in self.rows
            if self.filter != "drop_cold" or row.item in {each.item for each in self.train}
        ]
        self.catalogue = {row.item for row in self.catalogue_rows}
        self.has_baskets = protocol in ("sessions", "cut_sessions")
        self.hides_copies = self.timed and protocol != "cut_sessions"
        parts = [p for p in ("test", "test", "validation", "train") if self._scored(p)]
        self.part = draw.choice(parts)
        self.drawn = protocol in ("timeless", "drawn_fold_in") and self.part != "train"
        self.folds_in = protocol in ("holdout_users", "drawn_fold_in")
        # Few items make many repeats, so that exclude_seen=None is false.
        self.terms = {
            "per": draw.choice(["target", "basket", "user"][: 2 if self.part == "train" else 3]),
            "exclude_seen": draw.choice([True, True, False, None]),
            "frozen": draw.random() < 0.4 and self.part != "train",
            "relevance": draw.choice([None, "stars", "liked AND stars > 0"]),
            "sample": draw.choice([None, None, 3]),
            "seed": draw.randrange(5),
            "equal_scores": draw.choice(["mean", "id", "worst", "best"]),
        }
        if not any(map(self.grade, self._scored(self.part))):
            self.terms["relevance"] = None
        self.queries = self._queries()
        self.listed = self._restrict(draw.choice(KINDS))

    def __repr__(self):
        return f"{self.filter}, {self.part}, {self.terms}"

    def task(self, split=None, **terms):
        with quietly():
            return (split or self.split).task(self.part, **self.terms | terms)

    def grade(self, row):
        stars = row.cells["stars"] or 0
        by_terms = {None: 1, "stars": stars}
        return by_terms.get(self.terms["relevance"], int(row.cells["liked"] and stars > 0))

    def targets(self, query):
        grades = sorted((self.grade(row), row.item) for row in query.rows)
        return {item: grade for grade, item in grades if grade > 0}

    def listed_items(self, query, scores):
        """Those of the `scores` that take a place: the query's candidates, and what is no item."""
        places = query.candidates | self.no_items
        return {
            item: score for item, score in scores.items() if item in places and score > -math.inf
        }

    def top(self, query, scores, k):
        own = self.listed_items(query, scores)
        return sorted(own, key=lambda item: (-own[item], item in self.no_items, item))[:k]

    def figures(self, query, scores, k):
        targets, own = self.targets(query), self.listed_items(query, scores)
        grades = {item: targets.get(item, 0) for item in own}
        rules = {
            "mean": lambda item: 0,
            "id": lambda item: (item in self.no_items, item),
            "worst": grades.get,
            "best": lambda item: -grades[item],
        }
        order = {item: (-own[item], rules[self.terms["equal_scores"]](item)) for item in own}
        groups = itertools.groupby(sorted(own, key=order.get), order.get)
        tied = [[grades[item] for item in group] for _, group in groups]
        shown = self.top(query, scores, k)
        top = [item for item in shown if item not in self.no_items]
        counts = Counter(row.item for row in self.train)
        audience = Counter(item for _, item in {(row.user, row.item) for row in self.train})
        head = sorted(counts.values(), reverse=True)[(len(counts) - 1) // 5]
        everyone = len({row.user for row in self.train})
        score = {item: scores.get(item, -math.inf) for item in query.candidates}
        pairs = [
            (score[one] > score[other]) + (score[one] == score[other]) / 2
            for one in score.keys() & targets
            for other in score.keys() - targets.keys()
        ]
        return over_all_orders(tied, list(targets.values()), k) | {
            "auc": mean(pairs),
            "popularity": mean([counts[item] for item in top]),
            "novelty": mean([math.log2(everyone / (audience[item] or 1)) for item in top]),
            "tail_share": mean([counts[item] < head for item in top]),
            "invalid_share": mean([item in self.no_items for item in shown]),
        }

    def means(self, scores, k):
        """`scores` has a dict of item to score for each query."""
        pairs = list(zip(self.queries, scores, strict=True))
        each = [self.figures(query, own, k) for query, own in pairs]
        means = {name: mean([row[name] for row in each]) for name in each[0]}
        shown = Counter(item for query, own in pairs for item in self.top(query, own, k))
        times = sorted(shown[item] for item in {row.item for row in self.train})
        spread = sum((2 * n - len(times) - 1) * count for n, count in enumerate(times, 1))
        means["coverage"] = mean([count > 0 for count in times])
        means["gini"] = spread / (len(times) * sum(times)) if sum(times) else None
        return {name: math.nan if value is None else value for name, value in means.items()}

    def baseline(self, name, query, k):
        train = sorted(self.train, key=lambda row: (row.user, row.moment))
        items = []
        if name == "repeat":
            items = [row.item for row in self._known(query)]
        elif name == "recent":
            start = sorted(row.time for row in train)[len(train) * 9 // 10]
            items = [row.item for row in train if row.time >= start]
        elif name == "next":
            last = [row.item for row in query.history[-1:]]
            steps = itertools.pairwise(train)
            items = [b.item for a, b in steps if a.user == b.user and [a.item] == last]
        counts, popular = Counter(items), Counter(row.item for row in train)
        return sorted(
            query.candidates, key=lambda i: (-counts[i], -popular[i], drawn("baseline", 0, i))
        )[:k]

    def negatives(self, query, n, by):
        """As docs/randomness.md defines them. None if too few items are left."""
        training = self.part == "train"
        rows = Counter(row.item for row in (self.train if training else self.catalogue_rows))
        tickets = [i for i in sorted(rows) for _ in range(rows[i] if by == "popularity" else 1)]
        excluded = set(self.targets(query))
        if self.terms["exclude_seen"]:
            touched = self.train if training else self.rows
            excluded = {row.item for row in touched if row.user == query.user}
        if len(rows.keys() - excluded) < n:
            return None
        firsts = sorted((each.first for each in self.queries), key=lambda row: row.moment)
        occurrence = [row.pos for row in firsts if row.key == query.first.key].index(
            query.first.pos
        )
        user, item, time = query.first.key
        number = drawn(
            "negatives", self.terms["seed"], len(str(user)), user, item, time * 10**9, occurrence
        )
        kept = set()
        for turn in itertools.count():
            if len(kept) == n:
                return kept
            left = [i for i in tickets if turn < 8 or i not in excluded | kept]
            kept |= {ticket(number, turn, k, left) for k in range(n - len(kept))} - excluded

    def _rows(self, plain, refit):
        def labels(split):
            return [tuple(label.values()) for label in split.labels.to_pylist()]

        rows = []
        columns = self.log.to_pylist(), labels(self.split), labels(plain), labels(refit)
        for pos, (cells, now, before, refitted) in enumerate(zip(*columns, strict=True)):
            held = before[0] != "train" and before[1] != "outside_window"
            level = 0 if not held else 1 if refitted[0] == "train" else 2
            if before[1] == "duplicate":
                level = 3
            time = cells["timestamp"] if self.timed else 0
            keys = pos, cells["user_id"], cells["item_id"], time
            rows.append(Row(*keys, cells, *now, level, before[0] == "context"))
        return rows

    def _scored(self, part):
        return [row for row in self.rows if row.part == part]

    def _queries(self):
        per, scored, grouped = self.terms["per"], self._scored(self.part), {}
        for target_id, row in enumerate(scored):
            key = {"user": 0, "target": target_id}.get(per, row.cells["basket"])
            grouped.setdefault((row.user, key), []).append(row)
        queries = [Query(*key, rows, None) for key, rows in sorted(grouped.items())]
        queries = [query for query in queries if self.targets(query)]
        users = sorted({query.user for query in queries}, key=self._drawn)[: self.terms["sample"]]
        queries = [query for query in queries if query.user in users]
        for query in queries:
            query.target_id = scored.index(query.first)
            query.history = sorted(self._history(query), key=lambda row: row.moment)
            query.seen = {row.item for row in self._known(query)}
        return sorted(queries, key=lambda query: query.key) if per == "target" else queries

    def _drawn(self, user):
        return drawn("sample", self.terms["seed"], user)

    def _is_fitted(self, row):
        return LEVELS.get(row.part, 3) < LEVELS[self.part]

    def _is_one_event(self, row, target):
        same_basket = self.has_baskets and row.cells["basket"] == target.cells["basket"]
        is_copy = self.hides_copies and row.item == target.item
        return row.time == target.time and (same_basket or is_copy)

    def _history(self, query):
        own, allowed = LEVELS[self.part], []
        for row in self.rows:
            at_cut = not self.terms["frozen"] or (row.context and self.folds_in)
            early = row.level < own or (row.level == own and at_cut)
            if row.user == query.user and early and row.reason != "cold_history":
                allowed.append(row)
        if self.drawn:
            return [row for row in allowed if self._is_fitted(row) or row.part == "context"]
        telling = [row for row in allowed if any(self._is_one_event(row, t) for t in query.rows)]
        end, whole = min(row.moment for row in [query.first, *telling]), self.terms["per"] == "user"
        return [row for row in allowed if row.moment < end or (whole and self._is_fitted(row))]

    def _known(self, query):
        fitted = [row for row in self.rows if row.user == query.user and self._is_fitted(row)]
        return list({row.pos: row for row in query.history + fitted}.values())

    def _restrict(self, kind):
        """Sets each query's candidates, and says whether the task lists them."""
        draw, items = self.draw, sorted(self.items)
        sets = [self.catalogue for _ in self.queries]
        if kind == "scored" and self.terms["relevance"] and self.terms["per"] != "target":
            sets = [{row.item for row in query.rows} for query in self.queries]
            self.terms["candidates"] = "scored"
        elif kind == "given":
            sets = [set(draw.sample(items, 6)) for _ in self.queries]
            rows = [{"query_index": n, "item_id": i} for n, own in enumerate(sets) for i in own]
            self.terms["candidates"] = pa.Table.from_pylist(rows * 2)
        elif kind == "catalogue" and self.timed:
            ends = [(draw.choice([0, 10, 25]), draw.choice([20, 33, 99])) for _ in range(25)]
            periods = [(draw.choice(items), *each) for each in ends]
            sets = [{i for i, a, b in periods if a <= q.first.time < b} for q in self.queries]
            self.terms["candidates"] = pa.Table.from_pylist(
                [
                    {"item_id": i, "available_from": a or None, "available_until": b % 99 or None}
                    for i, a, b in periods
                ]
            )
        for query, own in zip(self.queries, sets, strict=True):
            query.candidates = own - query.seen if self.terms["exclude_seen"] else own
        given = set().union(*(query.candidates for query in self.queries))
        if kind == "catalogue" and self.timed:
            given = {item for item, opens, closes in periods if opens < closes}
        self.no_items = self.items - self.catalogue - given
        return kind != "catalogue" and "candidates" in self.terms


def accuracy(grades, relevant, k):
    """Of one list's first `grades`, where the query's `relevant` items have these."""
    places = [place for place, grade in enumerate(grades[:k], 1) if grade]
    ideal = sorted(relevant, reverse=True)[:k]
    return {
        "hit_rate": float(bool(places)),
        "precision": len(places) / k,
        "recall": len(places) / len(relevant),
        "ndcg": sum(grades[place - 1] / math.log2(place + 1) for place in places)
        / sum(grade / math.log2(place + 1) for place, grade in enumerate(ideal, 1)),
        "mrr": 1 / places[0] if places else 0,
        "map": sum(n / place for n, place in enumerate(places, 1)) / len(relevant),
    }


def over_all_orders(tied, relevant, k):
    """The mean accuracy over every order of each group of `tied` grades."""
    lists = Counter({(): 1})
    for group in tied:
        room = min(len(group), k - len(next(iter(lists))))
        orders = Counter(itertools.permutations(group, room))
        lists = Counter({a + b: m * n for a, m in lists.items() for b, n in orders.items()})
    each = [(accuracy(grades, relevant, k), n / lists.total()) for grades, n in lists.items()]
    return {name: sum(row[name] * share for row, share in each) for name in each[0][0]}


def drawn(*fields):
    return int(hashlib.md5(":".join(map(str, fields)).encode()).hexdigest()[:15], 16)


def ticket(d, r, k, tickets):
    x = (d + (r * 2**20 + k) * 2654435761) % 2**40
    for multiplier, salt in [(6364137, d >> 20), (7046029, 0), (5210099, 0)]:
        x = ((x ^ x >> 20) * multiplier + salt) % 2**40
    return tickets[(x ^ x >> 20) % len(tickets)]


def mean(values):
    values = [value for value in values if value is not None]
    return sum(values) / len(values) if values else None
