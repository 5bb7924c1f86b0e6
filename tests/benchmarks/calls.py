"""Every other public call that touches the log, beside RePlay or the same job written by hand."""

import tempfile
from dataclasses import dataclass

import by_hand
import frames
import trials
from contenders import REPLAY_COLUMNS, contender

DAY = by_hand.DAY


@dataclass(frozen=True)
class Call:
    name: str
    # Ours, then its rivals, by their names in CONTENDERS.
    contenders: list[str]
    # The least that the first rival's time divided by ours should be.
    target: float | None


CALLS: list[Call] = []
# What these give remembers no answer, so it is loaded only once.
_UNCHANGED = (frames.arrow, frames.macros, frames.labelled, frames.macro_task, frames.files)


def _listed(name, label, work, load, modules, **options):
    def run(frame):
        return work(frame)

    def parts(result, frame, path):
        return result if isinstance(result, dict) else {}

    run.__name__ = f"{name}: {label}"
    contender(label, load, modules, parts=parts, **options)(run)
    return run.__name__


def call(name, load, work, *rivals, target=None):
    """`work` takes the library and what `load` gives. Parts are compared with a rival's."""

    def ours(frame):
        import sqlsplit

        return work(sqlsplit, frame)

    fresh = load not in _UNCHANGED
    names = [_listed(name, "sqlsplit", ours, load, ["sqlsplit.front", "duckdb"], reload=fresh)]
    names += [rival if isinstance(rival, str) else rival(name) for rival in rivals]
    CALLS.append(Call(name, names, target))


def polars(work, load=frames.polars):
    return lambda name: _listed(name, "Polars by hand", work, load, ["polars"])


def sql(query, load=frames.duckdb_table, label="SQL by hand"):
    return lambda name: _listed(name, label, lambda db: fetched(db, query), load, ["duckdb"])


def trial(query, load=frames.duckdb_split):
    return sql(query, load, "trial")


def replay(work, load=frames.polars):
    def run(frame):
        import replay.preprocessing.filters
        import replay.splitters

        return work(replay, frame)

    modules = ["replay.splitters", "replay.preprocessing.filters", "polars"]
    return lambda name: _listed(name, "RePlay on Polars", run, load, modules, environment="replay")


def fetched(connection, query):
    return connection.sql(query).to_arrow_table()


def both(split):
    """Train and test, built. A draw or an edge rule makes them differ from a rival's."""
    return split.train, split.test


def macro(name, query, rival, target=None, floor=None, load=frames.macros):
    """`floor` reads `numbered`, the rows as every macro must first number and keep them."""
    rivals = [sql(rival, load)]
    if floor:
        numbered = "SELECT *, row_number() OVER () AS pos FROM query_table('log')"
        rivals.append(sql(f"WITH numbered AS MATERIALIZED ({numbered}) {floor}", load, "floor"))
    call(f"macro {name}", load, lambda _, db: fetched(db, query), *rivals, target=target)


def command(arguments):
    """The command in this process, so less its start. OUT is a new folder: see `frames.files`."""

    def work(_, files):
        from sqlsplit.command.main import main

        with tempfile.TemporaryDirectory() as folder:
            paths = {"LOG": files.log, "SPLIT": files.split, "LISTS": files.lists, "OUT": folder}
            assert main([paths.get(word, word) for word in arguments.split()]) == 0

    call(f"sqlsplit {arguments}", frames.files, work)


def _written(split):
    with tempfile.TemporaryDirectory() as folder:
        split.write(folder)


_ARROW, _SPLIT, _LISTS = frames.arrow, frames.split, frames.lists
_USERS = {"query_column": "user_id"}

call(
    "last_window(30d)",
    _ARROW,
    lambda s, log: both(s.last_window(log, "30d")),
    polars(by_hand.last_window),
    replay(
        lambda r, log: r.splitters.LastNSplitter(
            30 * DAY, strategy="timedelta", **REPLAY_COLUMNS
        ).split(log)
    ),
)
call(
    "leave_last_out(eligible=)",
    _ARROW,
    lambda s, log: both(s.leave_last_out(s.read(log).derive(top="rating > 4"), eligible="top")),
    trial(trials.LAST_ELIGIBLE, frames.duckdb_table),
    polars(by_hand.last_eligible),
    target=1 / 3,
)
call(
    "time_cut(target=last)",
    _ARROW,
    lambda s, log: both(s.time_cut(log, 0.1, target="last")),
    "sqlsplit_cut",
    polars(by_hand.cut_with_last_targets),
    target=1 / 2,
)
call(
    "where, then time_cut",
    _ARROW,
    lambda s, log: both(s.time_cut(s.read(log).where("rating >= 3"), 0.1)),
    polars(by_hand.cut_of_liked),
)
call(
    "rolling(3, 30d)",
    _ARROW,
    lambda s, log: [both(fold) for fold in s.rolling(log, 3, "30d")],
    polars(by_hand.rolling),
)
call(
    "holdout_users(fold_in=0)",
    _ARROW,
    lambda s, log: both(s.holdout_users(log, fold_in=0)),
    replay(lambda r, log: r.splitters.ColdUserRandomSplitter(0.2, **_USERS).split(log)),
    target=1,
)
call(
    "holdout_users()",
    _ARROW,
    lambda s, log: both(s.holdout_users(log)),
    polars(by_hand.users_with_fold_in),
)
call("holdout_items()", _ARROW, lambda s, log: both(s.holdout_items(log)), polars(by_hand.items))
_MD5 = sql(
    "SELECT max(md5(concat_ws(':', user_id, item_id, timestamp))) FROM log", label="md5 alone"
)
# The draw of docs/randomness.md, if no key repeated.
_DRAW = sql(
    "SELECT max(CAST('0x' || substr(md5(concat_ws(':', 'row', 0, length(user_id::VARCHAR), "
    "user_id, item_id, timestamp * 1000000000, 0)), 1, 15) AS BIGINT)) FROM log",
    label="floor",
)
call(
    "random_split()",
    _ARROW,
    lambda s, log: both(s.random_split(log)),
    replay(lambda r, log: r.splitters.RandomSplitter(0.2, **_USERS).split(log)),
    _MD5,
    _DRAW,
)
call(
    "k_fold(5)",
    _ARROW,
    lambda s, log: [fold.test for fold in s.k_fold(log)],
    replay(
        lambda r, log: [test for _, test in r.splitters.KFolds(5, **_USERS).split(log.to_pandas())]
    ),
    _MD5,
    _DRAW,
)

call(
    "where",
    _ARROW,
    lambda s, log: {"kept": s.read(log).where("rating >= 3").table},
    polars(by_hand.where),
)
call(
    "derive",
    _ARROW,
    lambda s, log: s.read(log).derive(day="timestamp // 86400").table,
    polars(by_hand.derive),
)
call(
    "dedup()",
    _ARROW,
    lambda s, log: {"kept": s.read(log).dedup().table},
    polars(by_hand.dedup),
    target=1,
)
call(
    "drop_repeats()",
    _ARROW,
    lambda s, log: s.read(log).drop_repeats().table,
    replay(
        lambda r, log: r.preprocessing.filters.ConsecutiveDuplicatesFilter(**_USERS).transform(log)
    ),
    target=1,
)
call(
    "sessionize(30min)",
    _ARROW,
    lambda s, log: s.read(log).sessionize("30min").table,
    trial(trials.SESSIONIZE, frames.duckdb_table),
    polars(by_hand.sessionize),
    target=1 / 2.5,
)
call("stats()", _ARROW, lambda s, log: [s.read(log).stats()], polars(by_hand.stats))

_PARTS = frames.polars_split
call(
    "drop_seen()",
    _SPLIT,
    lambda _, split: split.drop_seen().test,
    "sqlsplit_last",
    polars(by_hand.drop_seen, _PARTS),
    target=1 / 2,
)
call(
    "drop_cold()",
    _SPLIT,
    lambda _, split: split.drop_cold().test,
    polars(by_hand.drop_cold, _PARTS),
)
call(
    "train_k_core(10)",
    _SPLIT,
    lambda _, split: split.train_k_core(10).train,
    polars(by_hand.train_k_core, _PARTS),
)
call(
    "pick_targets(min_history=5)",
    _SPLIT,
    lambda _, split: split.pick_targets(min_history=5).test,
    trial(trials.PICK_TARGETS),
    polars(by_hand.pick_targets, _PARTS),
    target=1 / 3,
)
call("summary()", _SPLIT, lambda _, split: [split.summary()], polars(by_hand.summary, _PARTS))
call("fingerprint()", _SPLIT, lambda _, split: split.fingerprint(), _MD5)
call("write()", _SPLIT, lambda _, split: _written(split), polars(by_hand.write, _PARTS))
call(
    "encode().matrix()",
    _SPLIT,
    lambda _, split: split.encode().matrix(),
    polars(by_hand.matrix, _PARTS),
)
call(
    "history()",
    _SPLIT,
    lambda _, split: split.history(),
    trial(trials.HISTORY),
    polars(by_hand.history, _PARTS),
    target=1 / 2.2,
)
call(
    "task().sequences(50)",
    _SPLIT,
    lambda _, split: split.task().sequences(50),
    trial(trials.SEQUENCES),
    polars(by_hand.sequences, _PARTS),
    target=1 / 1.5,
)
call(
    "baseline(popular)",
    _SPLIT,
    lambda _, split: split.baseline("popular"),
    polars(by_hand.popular, _PARTS),
)
call("baseline(recent)", _SPLIT, lambda _, split: split.baseline("recent"))
call("baseline(next)", _SPLIT, lambda _, split: split.baseline("next"))
call("task().fingerprint()", _SPLIT, lambda _, split: split.task().fingerprint())
call("task().write()", _SPLIT, lambda _, split: _written(split.task()))
call("task(negatives=100)", _SPLIT, lambda _, split: split.task(negatives=100).candidates)
call(
    "task(per=target), next",
    frames.cut,
    lambda _, split: [split.task(per="target", sample=5000).evaluate("next")],
)
call("evaluate(), 100 items a user", _LISTS, lambda _, it: [it.split.evaluate(it.recommended)])
call("compare()", _LISTS, lambda _, it: it.split.compare({"model": it.recommended}).table)
call("evaluate(), sparse scores", frames.sparse_scores, lambda _, it: [it.task.evaluate(it.scores)])
call("evaluate(), rmse", frames.predictions, lambda _, it: [it.task.evaluate(it.predicted)])
call(
    "evaluate(), diversity",
    frames.lists_and_features,
    lambda _, it: [it.split.evaluate(it.recommended, features=it.features, metrics=["diversity"])],
)

command("leave-last-out LOG --out OUT")
command("time-cut LOG --test 0.1 --out OUT")
command("audit SPLIT --max shared_rows=none")
command("task SPLIT --out OUT")
command("evaluate SPLIT LISTS")

_LATEST = "PARTITION BY user_id ORDER BY timestamp DESC"
macro(
    "leave_last_out, test rows",
    "FROM leave_last_out('log') WHERE split = 'test'",
    f"FROM log QUALIFY row_number() OVER ({_LATEST}) = 1",
    target=1 / 3,
    floor="FROM numbered SEMI JOIN (SELECT arg_max(pos, timestamp) AS pos FROM numbered "
    "GROUP BY user_id) USING (pos)",
)
macro(
    "time_cut",
    "FROM time_cut('log', 0.1)",
    "SELECT *, CASE WHEN timestamp >= (SELECT quantile_disc(timestamp, 0.9) FROM log) "
    "THEN 'test' ELSE 'train' END AS split FROM log",
    target=1 / 2,
    floor="SELECT * EXCLUDE (pos), CASE WHEN timestamp >= (SELECT quantile_disc(timestamp, 0.9) "
    "FROM numbered) THEN 'test' ELSE 'train' END AS split FROM numbered ORDER BY pos",
)
macro(
    "user_ratio, test rows",
    "FROM user_ratio('log') WHERE split = 'test'",
    f"FROM log QUALIFY row_number() OVER ({_LATEST})"
    " <= ceil(count(*) OVER (PARTITION BY user_id) * 0.2)",
)
macro(
    "dedup",
    "FROM dedup('log')",
    "FROM log QUALIFY row_number() OVER (PARTITION BY user_id, item_id ORDER BY timestamp) = 1",
)
call("macro task", frames.labelled, lambda _, db: fetched(db, "FROM task('labelled')"))
call(
    "macro baseline",
    frames.macro_task,
    lambda _, db: fetched(db, "FROM baseline('labelled', 'requests', 'popular')"),
)
call(
    "macro evaluate",
    frames.macro_task,
    lambda _, db: fetched(db, "FROM evaluate('labelled', 'requests', 'lists')"),
)
