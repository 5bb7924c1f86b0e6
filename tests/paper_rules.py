"""The papers' preparations in plain Python, and seeded raw logs to try them on.

    rows = raw_log("gru4rec", seed=1)
    path = write_raw("gru4rec", rows, folder)
    got = ...  # for each row: train, validation, test, context or dropped
    assert got == expected("gru4rec", rows, got)

A row is a dict of the raw file's columns. Nothing here imports sqlsplit.
"""

import csv
import gzip
import hashlib
import json
import random
from collections import Counter, defaultdict, namedtuple
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from itertools import pairwise

DAY = 86_400
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
AMAZON_CUTS = (1_628_643_414_042, 1_658_002_729_837)
YAMBDA_TEST, YAMBDA_GAP = 25_913_600, 1_800
YAMBDA_VALIDATION = YAMBDA_TEST - YAMBDA_GAP - DAY
HM_DAYS = ("2019-09-07", "2020-09-07", "2020-09-14", "2020-09-21")
HELD_OUT_USERS = 10_000
SCORED = ("validation", "test")

Event = namedtuple("Event", "pos user item time")


# What the rules share.


def events_of(rows, user, item, time, parse=int):
    return [Event(pos, row[user], row[item], parse(row[time])) for pos, row in enumerate(rows)]


def milliseconds(text):
    return (datetime.fromisoformat(text) - EPOCH) // timedelta(milliseconds=1)


def timelines(events, order=lambda event: event.time):
    """Each user's events, oldest first. The file's order settles what `order` leaves tied."""
    users = defaultdict(list)
    for event in sorted(events, key=lambda event: (order(event), event.pos)):
        users[event.user].append(event)
    return list(users.values())


def by_time_and_item(event):
    return event.time, event.item


def frequent(events, users=1, items=1):
    """One round: both counts are taken before anything is removed."""
    of_user = Counter(event.user for event in events)
    of_item = Counter(event.item for event in events)
    return [e for e in events if of_user[e.user] >= users and of_item[e.item] >= items]


def until_stable(step, events):
    while len(fewer := step(events)) < len(events):
        events = fewer
    return events


def core(events, users, items):
    return until_stable(lambda left: frequent(left, users, items), events)


def three_passes(events):
    return frequent(frequent(frequent(events, users=2), items=5), users=2)


def without_repeats(events, order=lambda event: event.time):
    lines = timelines(events, order)
    repeats = {b.pos for line in lines for a, b in pairwise(line) if a.item == b.item}
    return [event for event in events if event.pos not in repeats]


def first_of_each(events, key):
    firsts = {}
    for event in sorted(events, key=lambda event: (event.time, event.pos)):
        firsts.setdefault(key(event), event)
    return list(firsts.values())


def warm(events, train):
    items = {event.item for event in train}
    return [event for event in events if event.item in items]


def quantile(events, share):
    """No row lies between this time and the interpolated quantile, so they cut alike."""
    times = sorted(event.time for event in events)
    return times[int((len(times) - 1) * Fraction(share))]


def labelled(rows, **parts):
    labels = ["dropped"] * len(rows)
    for part, events in parts.items():
        for event in events:
            assert labels[event.pos] == "dropped", f"row {event.pos} is in two parts"
            labels[event.pos] = part
    return labels


def last_two(rows, events):
    train, validation, test = [], [], []
    for line in timelines(events):
        if len(line) < 3:
            train += line
        else:
            train += line[:-2]
            validation.append(line[-2])
            test.append(line[-1])
    return labelled(rows, train=train, validation=validation, test=test)


def next_clicks(rows, train, sessions):
    """A session's first row is context and the others are scored, if it has others."""
    sessions = [session for session in sessions if len(session) > 1]
    context = [session[0] for session in sessions]
    test = [event for session in sessions for event in session[1:]]
    return labelled(rows, train=train, context=context, test=test)


# The rules.


def sasrec(rows):
    return last_two(rows, frequent(events_of(rows, "reviewerID", "asin", "unixReviewTime"), 5, 5))


def s3rec(rows):
    """On Amazon and Yelp, the authors keep a pair that occurs twice."""
    return last_two(rows, core(events_of(rows, "reviewerID", "asin", "unixReviewTime"), 5, 5))


def amazon2023_cleaned(rows):
    events = events_of(rows, "user_id", "parent_asin", "timestamp")
    return core(first_of_each(events, lambda event: (event.user, event.item)), 5, 5)


def amazon2023_last_out(rows):
    return last_two(rows, amazon2023_cleaned(rows))


def amazon2023_timestamp(rows):
    events = amazon2023_cleaned(rows)
    first, second = AMAZON_CUTS
    return labelled(
        rows,
        train=[event for event in events if event.time < first],
        validation=[event for event in events if first <= event.time < second],
        test=[event for event in events if event.time >= second],
    )


def time_to_split(rows):
    events = events_of(rows, "reviewerID", "asin", "unixReviewTime")
    events = until_stable(lambda left: frequent(without_repeats(left), 5, 5), events)
    test_cut = quantile(events, "0.9")
    earlier = frequent([event for event in events if event.time <= test_cut], users=2)
    validation_cut = quantile(earlier, "0.9")
    train = frequent([event for event in earlier if event.time <= validation_cut], users=2)

    def targets(pool, cut):
        lines = timelines(warm(pool, train))
        return [line[-1] for line in lines if len(line) > 1 and line[-1].time > cut]

    validation, test = targets(earlier, validation_cut), targets(events, test_cut)
    placed = {*train, *validation, *test}
    last_target = {event.user: (event.time, event.pos) for event in validation + test}
    context = [
        event
        for event in warm(events, train)
        if event not in placed and (event.time, event.pos) < last_target.get(event.user, ())
    ]
    return labelled(rows, train=train, validation=validation, test=test, context=context)


def gru4rec(rows):
    events = three_passes(events_of(rows, "session_id", "item_id", "time", milliseconds))
    cut = max(event.time for event in events) - DAY * 1000
    sessions = timelines(events, by_time_and_item)
    train = [event for session in sessions if session[-1].time < cut for event in session]
    late = [event for session in sessions if session[-1].time >= cut for event in session]
    return next_clicks(rows, train, timelines(warm(late, train), by_time_and_item))


def gru4rec_2023(rows):
    """Times count in whole seconds, and cold items stay in test."""
    events = events_of(rows, "session_id", "item_id", "time", lambda t: milliseconds(t) // 1000)
    events = core(without_repeats(events, by_time_and_item), 2, 5)
    cut = max(event.time for event in events) - DAY
    train = frequent([event for event in events if event.time < cut], users=2)
    sessions = timelines(events, by_time_and_item)
    return next_clicks(rows, train, [session for session in sessions if session[0].time >= cut])


def srgnn_diginetica(rows):
    """A session is dated before any row is removed."""
    day = {row["session_id"]: datetime.fromisoformat(row["eventdate"]) for row in rows}
    events = three_passes(events_of(rows, "session_id", "item_id", "timeframe"))
    cut = max(day[event.user] for event in events) - timedelta(days=7)
    train = [event for event in events if day[event.user] < cut]
    late = [event for event in events if day[event.user] > cut]
    return next_clicks(rows, train, timelines(warm(late, train)))


def mult_vae(rows, like=None, held_out=HELD_OUT_USERS):
    """With `like`, another tool's labels, the draws are theirs as far as the rule allows."""
    events = events_of(rows, "userId", "movieId", "timestamp")
    events = frequent([e for e in events if float(rows[e.pos]["rating"]) > 3.5], users=5)
    random.Random(0).shuffle(events)
    like = like or [None] * len(rows)
    shown = {e.user: like[e.pos] for e in events if like[e.pos] in ("train", *SCORED)}
    users = list(dict.fromkeys(event.user for event in events))
    # Held-out users with nothing scored show no side, and fill up either one.
    place = {"test": 0, None: 1, "validation": 2, "train": 3}
    users.sort(key=lambda user: place[shown.get(user)])
    side = dict.fromkeys(users[:held_out], "test")
    side |= dict.fromkeys(users[held_out : 2 * held_out], "validation")

    train = [event for event in events if event.user not in side]
    held = warm([event for event in events if event.user in side], train)
    drawn = {event: (like[event.pos] not in SCORED, turn) for turn, event in enumerate(held)}
    parts = {"validation": [], "test": [], "context": []}
    for line in timelines(held, drawn.get):
        if count := len(line) // 5:
            parts[side[line[0].user]] += line[:count]
            parts["context"] += line[count:]
    return labelled(rows, train=train, **parts)


def next_basket(rows):
    """The last basket is fixed before rare items leave, so no other takes its place."""

    def day(text):
        return datetime.strptime(text, "%m/%d/%Y")

    events = events_of(rows, "CUSTOMER_ID", "PRODUCT_ID", "TRANSACTION_DT", day)
    earlier, last = [], []
    for line in timelines(first_of_each(events, lambda e: (e.user, e.item, e.time))):
        if 3 <= len({event.time for event in line}) <= 50:
            earlier += [event for event in line if event.time < line[-1].time]
            last += [event for event in line if event.time == line[-1].time]
    train = frequent(earlier, items=3)
    return labelled(rows, train=train, test=warm(last, train))


def yambda(rows):
    events = events_of(rows, "uid", "item_id", "timestamp")
    train = [event for event in events if event.time < YAMBDA_VALIDATION - YAMBDA_GAP]
    users = {event.user for event in train}
    known = [event for event in events if event.user in users]
    return labelled(
        rows,
        train=train,
        validation=[e for e in known if YAMBDA_VALIDATION <= e.time < YAMBDA_TEST - YAMBDA_GAP],
        test=[event for event in known if event.time >= YAMBDA_TEST],
    )


def tgb(rows):
    events = events_of(rows, "user_id", "item_id", "timestamp", float)
    first, second = quantile(events, "0.7"), quantile(events, "0.85")
    return labelled(
        rows,
        train=[event for event in events if event.time <= first],
        validation=[event for event in events if first < event.time <= second],
        test=[event for event in events if event.time > second],
    )


def bert4rec(rows):
    events = [Event(pos, row["user_id"], row["item_id"], pos) for pos, row in enumerate(rows)]
    return ["train" if part == "validation" else part for part in last_two(rows, events)]


def hstu(rows):
    events = frequent(frequent(events_of(rows, "user_id", "item_id", "timestamp"), 5, 5), users=5)
    lines = timelines(events)
    train = [event for line in lines for event in line[:-1]]
    return labelled(rows, train=train, test=[line[-1] for line in lines])


def relbench_hm(rows):
    events = events_of(rows, "customer_id", "article_id", "t_dat", str)
    return labelled(
        rows,
        train=[event for event in events if "2019-09-07" <= event.time <= "2020-09-07"],
        validation=[event for event in events if "2020-09-07" < event.time <= "2020-09-14"],
        test=[event for event in events if "2020-09-14" < event.time <= "2020-09-21"],
    )


def recbole(rows):
    """The sizes are RecBole's, and the draw is the recipe's own."""
    events = events_of(rows, "user_id:token", "item_id:token", "timestamp:float")
    train, validation, test = [], [], []
    for line in timelines(events, lambda e: hashlib.md5(f"{e.user}:{e.item}".encode()).digest()):
        scored = len(line) // 10 or int(len(line) >= 2)
        tuned = len(line) // 10 or int(len(line) >= 3)
        test += line[1 : 1 + scored]
        validation += line[1 + scored : 1 + scored + tuned]
        train += line[:1] + line[1 + scored + tuned :]
    return labelled(rows, train=train, validation=validation, test=test)


# Raw rows, each from a user, an item, a rating and a time in milliseconds.


def clock(time):
    return EPOCH + timedelta(milliseconds=time)


def amazon2014_row(user, item, rating, time):
    return {
        "reviewerID": f"U{user}",
        "asin": f"B{item}",
        "overall": rating,
        "unixReviewTime": time // 1000,
    }


def amazon2023_row(user, item, rating, time):
    return {
        "rating": rating,
        "asin": f"B{item}V{time % 3}",
        "parent_asin": f"B{item}",
        "user_id": f"U{user}",
        "timestamp": time,
    }


def yoochoose_row(user, item, rating, time):
    text = clock(time).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return {"session_id": user, "time": text, "item_id": item, "category": 0}


def diginetica_row(user, item, rating, time):
    return {
        "session_id": user,
        "user_id": "NA",
        "item_id": item,
        "timeframe": time % (DAY * 1000),
        "eventdate": clock(time).date().isoformat(),
    }


def movielens_row(user, item, rating, time):
    return {"userId": user, "movieId": item, "rating": rating, "timestamp": time // 1000}


def tafeng_row(user, item, rating, time):
    day = clock(time)
    text = f"{day.month}/{day.day}/{day.year}"
    return {"TRANSACTION_DT": text, "CUSTOMER_ID": user, "PRODUCT_ID": item, "AMOUNT": 1}


def yambda_row(user, item, rating, time):
    return {"uid": user, "timestamp": time // 1000, "item_id": item, "is_organic": item % 2}


def jodie_row(user, item, rating, time):
    return {"user_id": user, "item_id": item, "timestamp": time / 1000, "state_label": 0, "f": 0.5}


def pair_row(user, item, rating, time):
    return {"user_id": user, "item_id": item}


def books_row(user, item, rating, time):
    return {
        "user_id": f"U{user}",
        "item_id": f"B{item}",
        "rating": rating,
        "timestamp": time // 1000,
    }


def hm_row(user, item, rating, time):
    day = clock(time).date().isoformat()
    return {"t_dat": day, "customer_id": f"c{user}", "article_id": item, "price": rating}


def atomic_row(user, item, rating, time):
    return {"user_id:token": user, "item_id:token": item, "timestamp:float": time // 1000}


# Seeded logs, as lists of (user, item, rating, time in milliseconds).


def visits(rng, lines):
    """One user for each list of times, in a shuffled file, with repeats and rare items.

    A fifth of the rows take an item that belongs to their stretch of time, so some are cold.
    """
    times = sorted({time for line in lines for time in line})
    stretch = {time: 12 * place // len(times) for place, time in enumerate(times)}
    log = []
    for user, line in enumerate(lines, 1):
        item = None
        for time in sorted(line):
            luck = rng.random()
            if luck < 0.2:
                item = 1000 + stretch[time]
            elif luck < 0.3:
                item = rng.randint(100, 150)
            elif luck < 0.88 or item is None:
                item = rng.randint(1, 25)
            log.append((user, item, rng.choice([1.0, 3.5, 4.0, 4.0, 4.5, 5.0, 5.0, 5.0]), time))
    rng.shuffle(log)
    return log


def spans(rng, times, users=90):
    """Each user's times, from a stretch of `times`: some arrive late, and some leave early."""
    lines = []
    for _ in range(users):
        start = rng.randrange(-len(times) // 3, len(times))
        stretch = times[max(start, 0) : start + rng.randint(len(times) // 2, len(times))]
        lines.append(rng.choices(stretch, k=rng.randint(1, 14)))
    return lines


def days(count):
    return [(16_000 + day) * DAY * 1000 for day in range(count)]


def around(cuts, steps):
    return sorted(cut + step for cut in cuts for step in steps)


def reviews(rng):
    """The last user is left with two rows by one round of the 5-core."""
    times = days(150)
    rare = [(999, item, 5.0, times[9]) for item in (1, 2, 2001, 2002, 2003)]
    return visits(rng, spans(rng, times)) + rare


def late_reviews(rng):
    """With users who have one early row, and late items that train cannot know."""
    times = days(150)
    lines = spans(rng, times, users=200)
    lines += [[rng.choice(times[:130]), *rng.choices(times[146:], k=6)] for _ in range(10)]
    log = visits(rng, lines)
    for user in range(900, 909):
        items = [rng.choice([2, 3000, 3000]), 3001, 3002, 3003, 3004, rng.choice([1, 1, 3000])]
        when = [rng.choice(times[:140]), *[times[-1]] * 5]
        log += [(user, item, 5.0, time) for item, time in zip(items, when, strict=True)]
    return log


def reviews_2023(rng):
    steps = [-(10**10), -(10**9), -(10**8), -1, 0, 1, 10**8]
    return visits(rng, spans(rng, around(AMAZON_CUTS, steps), users=120))


def clicks(rng):
    """Sessions before, on, across and after the cut, which is a day before the last click kept."""
    cut = days(1)[0] + 500
    end = cut + DAY * 1000
    steps = [-9000, -5000, -1000, -501, -500, -1, 0, 1, 499, 500, 4000]
    early = [cut - hours * 3_600_000 for hours in (70, 50, 30, 20, 10)]
    starts = rng.choices([*early, cut, cut, cut, cut + 9000, end - 9000], k=170)
    lines = [[start + step for step in rng.choices(steps, k=rng.randint(1, 5))] for start in starts]
    # The last click kept is sometimes a straddling session's. A lone later one must not count.
    first = rng.choice([cut - 2000, end - 2000])
    last = [(998, 1, 5.0, first), (998, 2, 5.0, end), (999, 1, 5.0, end + 7_200_000)]
    cold = [(user, item, 5.0, end - 2000 + item) for user in range(990, 995) for item in (1, 999)]
    return visits(rng, lines) + last + cold


def views(rng):
    """Sessions on each of 16 days. Some pass midnight, and a lone later row must not count."""
    steps = [0, 0, 1000, 2000, 3000, 4000, DAY * 1000 + 1000]
    starts = rng.choices(days(16), k=170)
    lines = [[start + step for step in rng.choices(steps, k=rng.randint(1, 5))] for start in starts]
    return [*visits(rng, lines), (999, 1, 5.0, days(20)[-1])]


def ratings(rng):
    """Large, because the recipe holds out 20,000 users. Few are left, so many items are cold."""
    log = []
    for user in range(1, 2 * HELD_OUT_USERS + 400):
        count = 4 if user % 100 == 0 else rng.choice([5, 5, 5, 6, 6, 9, 11])
        *liked, other = rng.sample(range(1, 600), count + 1)
        log += [(user, item, rng.choice([4.0, 4.5, 5.0]), days(1)[0]) for item in liked]
        log += [(user, other, 3.5, days(1)[0])] * (user % 10 == 0)
    rng.shuffle(log)
    return log


def purchases(rng):
    """With users of 50 and 51 baskets, and two whose last or earlier baskets are all rare."""
    times = days(60)
    lines = [rng.choices(rng.sample(times, 5), k=rng.randint(1, 12)) for _ in range(60)]
    rare = [(998, 1), (998, 2), (998, 2001), (999, 2002), (999, 2003), (999, 1)]
    log = visits(rng, [*lines, times[:50], times[:51]])
    return log + [(user, item, 5.0, times[day]) for day, (user, item) in enumerate(rare)]


def listens(rng):
    cuts = around([YAMBDA_VALIDATION, YAMBDA_TEST], [-YAMBDA_GAP, 0])
    times = [0, 5, 1_000_000, 20_000_000, *around(cuts, [-5, 0, 5]), 26_000_000]
    return visits(rng, spans(rng, [time * 1000 for time in times]))


def edges(rng):
    """Some seeds give few times and so ties on the cuts, others hardly any ties."""
    times = range(10**9, 10**9 + 1000 * rng.choice([40, 100_000]), 1000)
    return sorted(visits(rng, spans(rng, times)), key=lambda row: row[3])


def long_and_short(rng):
    """Users of every size from 1 to 45 rows."""
    return visits(rng, [rng.choices(days(50), k=size) for size in range(1, 46)])


def fashion(rng):
    """Days on and beside the first day that counts, and each cut."""
    cuts = [milliseconds(f"{day}T00:00Z") for day in HM_DAYS]
    return visits(rng, spans(rng, around(cuts, [-DAY * 1000, 0, DAY * 1000])))


Paper = namedtuple("Paper", "rule log row file delimiter header", defaults=(",", True))

PAPERS = {
    "sasrec": Paper(sasrec, reviews, amazon2014_row, "reviews_Beauty.json.gz"),
    "s3rec": Paper(s3rec, reviews, amazon2014_row, "reviews_Beauty_5.json.gz"),
    "amazon2023-last-out": Paper(amazon2023_last_out, reviews_2023, amazon2023_row, "A.jsonl.gz"),
    "amazon2023-timestamp": Paper(amazon2023_timestamp, reviews_2023, amazon2023_row, "A.jsonl.gz"),
    "time-to-split": Paper(time_to_split, late_reviews, amazon2014_row, "raw.csv"),
    "gru4rec": Paper(gru4rec, clicks, yoochoose_row, "yoochoose-clicks.dat", header=False),
    "gru4rec-2023": Paper(
        gru4rec_2023, clicks, yoochoose_row, "yoochoose-clicks.dat", header=False
    ),
    "srgnn-diginetica": Paper(srgnn_diginetica, views, diginetica_row, "train-item-views.csv", ";"),
    "mult-vae": Paper(mult_vae, ratings, movielens_row, "ratings.csv"),
    "next-basket": Paper(next_basket, purchases, tafeng_row, "ta_feng_all_months_merged.csv"),
    "yambda": Paper(yambda, listens, yambda_row, "likes.csv"),
    "tgb": Paper(tgb, edges, jodie_row, "edgelist.csv"),
    "bert4rec": Paper(bert4rec, long_and_short, pair_row, "beauty.txt", " ", header=False),
    "hstu": Paper(hstu, reviews, books_row, "ratings_Books.csv", header=False),
    "relbench-hm": Paper(relbench_hm, fashion, hm_row, "transactions_train.csv"),
    "recbole": Paper(recbole, long_and_short, atomic_row, "log.inter", "\t"),
}


def raw_log(name, seed=0):
    paper = PAPERS[name]
    return [paper.row(*visit) for visit in paper.log(random.Random(seed))]


def write_raw(name, rows, folder):
    paper = PAPERS[name]
    path = folder / paper.file
    if path.suffix == ".gz":
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        path.write_bytes(gzip.compress(lines.encode(), compresslevel=1, mtime=0))
        return path
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=paper.delimiter, lineterminator="\n")
        if paper.header:
            writer.writeheader()
        writer.writerows(rows)
    return path


def expected(name, rows, got=None):
    """Each row's part, or "dropped". Only mult-vae looks at `got`, for its random draws."""
    return mult_vae(rows, like=got) if name == "mult-vae" else PAPERS[name].rule(rows)
