"""What is measured, and the target beside each result."""

from dataclasses import dataclass, field

from calls import CALLS
from logs import Log

MILLION = 1_000_000
SIZES = [100_000, MILLION, 10 * MILLION]
# There are many calls, each with its rivals, so they get a smaller log.
CALL_ROWS = 3 * MILLION
GROWTH_LIMIT = 13

TITLES = {
    "sizes": "Leave-last-out by size",
    "shapes": "Leave-last-out by shape of log",
    "protocols": "Other protocols",
    "csv": "Reading and splitting a CSV",
    "k_core": "10-core",
    "audit": "Audit",
    "negatives": "100 negatives for each user",
    "scoring": "Scoring 100 items a user, with seen items excluded",
    "scorers": "Scoring beside other libraries",
    "chain": "A chain of filters",
    "calls": "Every other call",
    "growth": "The same calls on a tenth of the rows",
    "skewed": "The same calls on a tenth of the rows, of which one user has a tenth",
    "scripts": "Timed by a script of their own",
    "command": "The command, Parquet to Parquet",
    "spill": "Larger than the memory limit",
    "memory": "The memory of scoring and comparing",
}
_SCRIPTS = {
    "scripts": ["quick_start", "scoring", "macro_score"],
    "memory": ["scoring_memory", "comparing_memory"],
}


@dataclass(frozen=True)
class Target:
    """Bounds on a contender's time divided by that of the case's first contender."""

    rival: str
    least: float = 0
    most: float | None = None


@dataclass(frozen=True)
class InMemory:
    """Contenders by their names in contenders.py; ours is the first."""

    name: str
    log: Log
    contenders: list[str]
    targets: list[Target] = field(default_factory=list)


@dataclass(frozen=True)
class OnFiles:
    """A run of the command. In `arguments`, LOG is the input and OUT a new folder."""

    name: str
    log: Log
    arguments: str
    memory_limit: str
    # A run that fills OUT first, and is not timed.
    before: str = ""
    targets: list[Target] = field(default_factory=list)
    peak_limit: float | None = None


@dataclass(frozen=True)
class Script:
    """A file of this folder that makes its own input, at one size, and prints its figures."""

    name: str


def cases(suite, max_rows):
    """The cases of a suite. Logs shrink to `max_rows`, but for larger sizes, which are left out."""

    def log(shape="shuffled", rows=10 * MILLION):
        return Log(min(rows, max_rows), shape)

    last = ["sqlsplit_last", "replay_last", "polars_tuned"]
    match suite:
        case "sizes":
            return [_size(rows, last) for rows in SIZES if rows <= max(max_rows, SIZES[0])]
        case "shapes":
            return [
                InMemory(name, log(shape), last)
                for name, shape in [
                    ("sorted by user", "sorted"),
                    ("text ids", "text"),
                    ("14 columns", "wide"),
                    ("one user has a tenth", "whale"),
                ]
            ]
        case "protocols":
            return [
                _duel(name, log(), f"sqlsplit_{job}", Target(f"replay_{job}", target))
                for name, job, target in [
                    ("leave_last_out(validation=1)", "validation", 1),
                    ("user_ratio(0.2)", "ratio", 1),
                    ("time_cut(0.1)", "cut", 2),
                ]
            ]
        case "csv":
            return [_duel("CSV", log("csv"), "sqlsplit_csv", Target("duckdb_csv", 1 / 2))]
        case "k_core":
            return [_duel("k_core(10)", log("sparse"), "sqlsplit_core", Target("replay_core", 1))]
        case "audit":
            return [_duel("audit()", log(), "sqlsplit_audit", Target("sqlsplit_last", 1 / 5))]
        case "negatives":
            target = Target("numpy_negatives", 1 / 2)
            return [_duel("negatives(100)", log(), "sqlsplit_negatives", target)]
        case "scoring":
            limits = {"sqlsplit_evaluate": 3, "sqlsplit_fingerprint": 12, "sqlsplit_compare": 20}
            cold = ["sqlsplit_first_evaluate", "sqlsplit_first_compare"]
            targets = [Target(name, most=most) for name, most in limits.items()]
            return [InMemory("lists", log(), ["trial_counting", *limits, *cold], targets)]
        case "scorers":
            peers = ["ranx_evaluate", "trec_evaluate", "replay_evaluate"]
            factors = Target("recometrics_factors", 3)
            return [
                InMemory(
                    "lists", log(), ["sqlsplit_all_items", *peers], [Target(p, 3) for p in peers]
                ),
                _duel("64 factors", log(rows=MILLION), "sqlsplit_factors", factors),
            ]
        case "chain":
            target = Target("sqlsplit_early_filter", 1 / 1.5)
            return [
                _duel("drop_seen()", log(rows=rows), "sqlsplit_late_filter", target)
                for rows in (SIZES[0], 10 * MILLION)
            ]
        case "calls":
            return [
                InMemory(
                    call.name,
                    log(rows=CALL_ROWS),
                    call.contenders,
                    [Target(call.contenders[1], call.target)] if call.target else [],
                )
                for call in CALLS
            ]
        case "growth" | "skewed":
            tenth = Log(
                log(rows=CALL_ROWS).rows // 10, "whale" if suite == "skewed" else "shuffled"
            )
            return [InMemory(call.name, tenth, call.contenders[:1]) for call in CALLS]
        case "command":
            return [
                OnFiles(
                    "leave-last-out under 1GB",
                    log(rows=100 * MILLION),
                    _WRITE,
                    "1GB",
                    targets=[Target("copy", 1 / 3)],
                    peak_limit=1.5 * 2**30,
                )
            ]
        case "spill":
            bulky = log("bulky", 20 * MILLION)
            return [
                *(
                    OnFiles(job, bulky, job.replace(" ", " LOG --out OUT ", 1), "200MB")
                    for job in _SPILLED
                ),
                OnFiles("stats", bulky, "stats LOG", "200MB"),
                OnFiles("audit", bulky, "audit OUT --max shared_rows=none", "200MB", before=_WRITE),
            ]
        case "scripts" | "memory":
            return [Script(f"{name}.py") for name in _SCRIPTS[suite]]
    raise ValueError(suite)


_WRITE = "leave-last-out LOG --out OUT"
_SPILLED = [
    "leave-last-out --validation 1 --drop-cold",
    "user-ratio --test 0.2",
    "last-window --duration 30d",
    "time-cut --test 0.1 --target last",
    "rolling --folds 2 --horizon 30d",
    "holdout-users --test 0.2",
    "holdout-items --test 0.2",
    "random-split --test 0.2",
    "k-fold --k 2",
    "leave-last-out --where rating>=3",
    "leave-last-out --dedup",
    "leave-last-out --drop-repeats",
    "leave-last-out --k-core 10",
    "leave-last-out --sessionize 30min --session session_id",
    "leave-last-out --format csv --fingerprint",
    "leave-last-out --validation 1 --format recbole",
    "leave-last-out --format lightgcn",
]


def _size(rows, everywhere):
    contenders, targets = [*everywhere, "rectools_last"], []
    if rows <= MILLION:
        contenders.append("pandas_loop")
    if rows == SIZES[0]:
        targets = [Target("replay_last", 1)]
    if rows == 10 * MILLION:
        contenders += ["duckdb_window", "duckdb_floor"]
        targets = [
            Target("replay_last", 10),
            Target("polars_tuned", 1.4),
            Target("duckdb_window", 1),
        ]
    return InMemory("shuffled", Log(rows), contenders, targets)


def _duel(name, log, ours, target):
    return InMemory(name, log, [ours, target.rival], [target])
