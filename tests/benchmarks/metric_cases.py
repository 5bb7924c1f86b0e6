"""Seeded rankings, each tool's metrics in plain Python, and the figures that the tools gave.

This needs only the standard library, so tests can import it without the peers.
"""

import math
import random
from dataclasses import dataclass, replace
from statistics import fmean

METRICS = ("hit_rate", "precision", "recall", "ndcg", "mrr", "map", "coverage")
TRAITS = ("popularity", "novelty")
TOLERANCE = 1e-9
TRAIN_TIME, TEST_TIME = 1, 2


@dataclass(frozen=True)
class Case:
    k: int
    train: list[tuple[int, int]]
    relevant: dict[int, list[int]]
    # Best first. A user who got no recommendations has an empty list.
    lists: dict[int, list[int]]

    @property
    def test(self) -> list[tuple[int, int]]:
        return [(user, item) for user, items in self.relevant.items() for item in items]

    def log(self) -> dict[str, list[int]]:
        """Columns that `time_cut(log, cutoff=TEST_TIME)` parts into `train` and `test`."""
        rows = [(*row, TRAIN_TIME) for row in self.train] + [(*row, TEST_TIME) for row in self.test]
        return _columns(["user_id", "item_id", "timestamp"], rows)

    def recommendations(self) -> dict[str, list[int]]:
        rows = [
            (user, item, rank)
            for user, items in self.lists.items()
            for rank, item in enumerate(items, 1)
        ]
        return _columns(["user_id", "item_id", "rank"], rows)


def _columns(names: list[str], rows: list[tuple[int, ...]]) -> dict[str, list[int]]:
    return {name: [row[index] for row in rows] for index, name in enumerate(names)}


def make_case(seed: int, k: int, relevant: tuple[int, int], listed: tuple[int, int]) -> Case:
    """23 users, whose numbers of relevant and of listed items lie in the two closed ranges.

    Every fifth item is missing from train. No list holds an item that its user has seen, or that
    the log lacks.
    """
    # Python promises the same numbers in every version only for `random()`.
    draw = random.Random(seed).random

    def between(low: int, high: int) -> int:
        return low + int(draw() * (high - low + 1))

    users, items = range(1, 24), range(1, 151)
    warm = [item for item in items if item % 5]
    train = [(user, 0) for user in users] + [(100 + item % 7, item) for item in warm]
    wanted = {user: sorted(items, key=lambda _: draw())[: between(*relevant)] for user in users}
    known = sorted(set(warm).union(*wanted.values()))
    lists = {}
    for user in users:
        # Relevant items tend to come early, or there would be few hits to measure.
        cost = {item: draw() * (0.15 if item in wanted[user] else 1) for item in known}
        lists[user] = sorted(known, key=cost.__getitem__)[: between(*listed)]
    return Case(k, train, wanted, lists)


CASES = {
    "single": make_case(1, k=10, relevant=(1, 1), listed=(10, 10)),
    "long": make_case(2, k=10, relevant=(1, 8), listed=(20, 30)),
    "many": make_case(3, k=5, relevant=(1, 15), listed=(5, 8)),
    "first": make_case(4, k=1, relevant=(1, 20), listed=(3, 3)),
    "short": make_case(5, k=10, relevant=(1, 15), listed=(1, 12)),
    "unlisted": make_case(6, k=3, relevant=(1, 15), listed=(0, 4)),
}


def with_crowd(case: Case, seed: int) -> Case:
    """The case with 40 more train users, who favour small ids and come back to some items."""
    draw = random.Random(seed).random
    warm = sorted({item for _, item in case.train})
    crowd = [(200 + int(draw() * 40), warm[int(draw() ** 3 * len(warm))]) for _ in range(900)]
    return replace(case, train=case.train + crowd)


# For TRAITS, which say nothing where every item has one train row.
CROWDED = {name: with_crowd(case, seed) for seed, (name, case) in enumerate(CASES.items())}


def reference(case: Case, like: str | None = None) -> dict[str, float]:
    """The means over users, and coverage. A metric that `like` lacks keeps our definition."""
    tops = {user: case.lists.get(user, [])[: case.k] for user in case.relevant}
    rows = [user_metrics(tops[user], set(case.relevant[user]), case.k, like) for user in tops]
    means = {metric: fmean(row[metric] for row in rows) for metric in rows[0]}
    return means | {"coverage": _coverage(case, set().union(*tops.values()), like)}


def user_metrics(top: list[int], relevant: set[int], k: int, like: str | None) -> dict[str, float]:
    """One user's metrics, from at most `k` distinct items."""
    places = [place for place, item in enumerate(top, 1) if item in relevant]
    if not places:
        return dict.fromkeys(METRICS[:-1], 0.0)

    def gain(place: int) -> float:
        return 1 / math.log2(max(place, 2) if like == "lenskit" else place + 1)

    reachable = min(k, len(relevant))
    ideal_length = k if like == "rectools" else reachable
    map_divisor = {
        "recbole": reachable,
        "replay": reachable,
        "lenskit": min(len(top), len(relevant)),
    }.get(like, len(relevant))
    return {
        "hit_rate": 1.0,
        "precision": len(places) / (len(top) if like == "lenskit" else k),
        "recall": len(places) / (reachable if like in ("lenskit", "mult-vae") else len(relevant)),
        "ndcg": sum(map(gain, places)) / sum(map(gain, range(1, ideal_length + 1))),
        "mrr": 1 / places[0],
        "map": sum(nth / place for nth, place in enumerate(places, 1)) / map_divisor,
    }


def _coverage(case: Case, shown: set[int], like: str | None) -> float:
    trained = {item for _, item in case.train}
    if like == "recbole":
        # Its count of items includes the index that it keeps for padding.
        return len(shown) / (len(trained.union(*case.relevant.values())) + 1)
    return len(shown if like == "rectools" else shown & trained) / len(trained)


def confirmed(like: str, case: str) -> dict[str, float]:
    """The figures that the real tool gave for one of `CASES`."""
    rows = {name: cells for name, *cells in map(str.split, CONFIRMED[like].strip().splitlines())}
    cells = zip(METRICS, rows[case], strict=True)
    return {metric: float(cell) for metric, cell in cells if cell != "-"}


# As `peer_metrics.py` prints them: a column for each of METRICS, and "-" where the tool has none.
# Mult-VAE is no package. Its rows are from its notebook's two functions (dawenl/vae_cf, ad103c5).
# Nor is Ferrari Dacrema's. Its rows are from Base/Evaluation/metrics.py of the repository that
# published.py names, run with 64-bit floats.
CONFIRMED = {
    "replay": """
single   0.5217391304 0.0521739130 0.5217391304 0.2276005310 0.1370082816 0.1370082816 0.8512396694
long     0.8695652174 0.1782608696 0.4212732919 0.3042995663 0.3693581781 0.1758804101 0.7438016529
many     0.7391304348 0.3304347826 0.1817151448 0.3468175142 0.5217391304 0.2365217391 0.5371900826
first    0.3913043478 0.3913043478 0.0285251336 0.3913043478 0.3913043478 0.3913043478 0.1157024793
short    0.7826086957 0.1826086957 0.2695588228 0.2381369864 0.4011387164 0.1181923357 0.7107438017
unlisted 0.4347826087 0.1884057971 0.0648194800 0.2173913043 0.3623188406 0.1642512077 0.2479338843
""",
    "rectools": """
single   0.5217391304 0.0521739130 0.5217391304 0.0500930029 0.1370082816 0.1370082816 0.8925619835
long     0.8695652174 0.1782608696 0.4212732919 0.1823881290 0.3693581781 0.1758804101 0.8512396694
many     0.7391304348 0.3304347826 0.1817151448 0.3391685655 0.5217391304 0.1132412193 0.6694214876
first    0.3913043478 0.3913043478 0.0285251336 0.3913043478 0.3913043478 0.0285251336 0.1570247934
short    0.7826086957 0.1826086957 0.2695588228 0.1916242710 0.4011387164 0.1104526961 0.8099173554
unlisted 0.4347826087 0.1884057971 0.0648194800 0.2173913043 0.3623188406 0.0583379986 0.2644628099
""",
    "lenskit": """
single   0.5217391304 0.0521739130 0.5217391304 0.2856504082 0.1370082816 0.1370082816            -
long     0.8695652174 0.1782608696 0.4212732919 0.2973386619 0.3693581781 0.1758804101            -
many     0.7391304348 0.3304347826 0.3478260870 0.3407727092 0.5217391304 0.2365217391            -
first    0.3913043478 0.3913043478 0.3913043478 0.3913043478 0.3913043478 0.3913043478            -
short    0.7826086957 0.2927191166 0.2853864734 0.2318378941 0.4011387164 0.2051094214            -
unlisted 0.4347826087 0.2391304348 0.1884057971 0.2087364203 0.3623188406 0.2149758454            -
""",
    "recbole": """
single   0.5217391304 0.0521739130 0.5217391304 0.2276005310 0.1370082816 0.1370082816 0.8437500000
long     0.8695652174 0.1782608696 0.4212732919 0.3042995663 0.3693581781 0.1758804101 0.7573529412
many     0.7391304348 0.3304347826 0.1817151448 0.3468175142 0.5217391304 0.2365217391 0.5436241611
first    0.3913043478 0.3913043478 0.0285251336 0.3913043478 0.3913043478 0.3913043478 0.1266666667
short    0.7826086957 0.1826086957 0.2695588228 0.2381369864 0.4011387164 0.1181923357            -
unlisted 0.4347826087 0.1884057971 0.0648194800 0.2173913043 0.3623188406 0.1642512077            -
""",
    "mult-vae": """
single              -            - 0.5217391304 0.2276005310            -            -            -
long                -            - 0.4212732919 0.3042995663            -            -            -
many                -            - 0.3478260870 0.3468175142            -            -            -
first               -            - 0.3913043478 0.3913043478            -            -            -
short               -            - 0.2853864734 0.2381369864            -            -            -
unlisted            -            - 0.1884057971 0.2173913043            -            -            -
""",
    "dacrema": """
single   0.5217391304 0.0521739130 0.5217391304 0.2276005310 0.1370082816 0.1370082816 0.8503937008
long     1.7826086957 0.1782608696 0.4212732919 0.3042995663 0.3693581781 0.1758804101 0.7629629630
many     1.6521739130 0.3304347826 0.1817151448 0.2210721391 0.5217391304 0.2365217391 0.5472972973
first    0.3913043478 0.3913043478 0.0285251336 0.0697863662 0.3913043478 0.3913043478 0.1275167785
short    1.8260869565 0.2927191166 0.2695588228 0.2265174956 0.4011387164 0.2051094214 0.6901408451
unlisted 0.5652173913 0.2391304348 0.0648194800 0.1086294564 0.3623188406 0.2149758454 0.2253521127
""",
}

# TRAITS of each of CROWDED, from RecTools' AvgRecPopularity and MeanInvUserFreq.
CONFIRMED_TRAITS = {
    "single": {"popularity": 6.4521739130, "novelty": 3.9512302975},
    "long": {"popularity": 6.0695652174, "novelty": 4.0865320609},
    "many": {"popularity": 4.9652173913, "novelty": 4.4003516139},
    "first": {"popularity": 4.1739130435, "novelty": 4.6887157621},
    "short": {"popularity": 6.2463250518, "novelty": 4.0362403991},
    "unlisted": {"popularity": 7.3250000000, "novelty": 3.7855384120},
}
