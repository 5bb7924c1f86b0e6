"""The calls whose results must stay those of the release a2bdbb2. A call's text is its name.

Each group runs in order, in a folder of its own that holds the logs of `release_logs`. Python calls
see `sqlsplit`'s public names, those logs, and the functions of `release_helpers`; `name := …` keeps
a result for the rest of its group.

Left out on purpose, as the release is wrong or too strict there:

- `drop_cold` and `cold_user_rows` of a time cut's validation rows, if its test window has context;
- spellings that only one of Python and the macros accepts, such as `n=2.0` and `'30 mins'`;
- durations as `time_cut`'s shares, and whole numbers as `holdout_users`' shares.
"""


def calls(text):
    """A call to a line. An indented line goes on with the one before."""
    return text.strip().replace("\n    ", " ").splitlines()


PYTHON = {
    "per_user": calls("""
leave_last_out('ratings.csv')
leave_last_out(ints)
leave_last_out(ints, 2, validation=1)
leave_last_out(texts, n=3, validation=2, short_users='train')
leave_last_out(ints, session='basket', validation=1)
leave_last_out(stamps, session='timestamp')
leave_last_out(ints, ties='hash')
leave_last_out(texts, ties='hash', tie_seed=7)
leave_last_out(ints, ties=['rating', 'item_id'])
leave_last_out(floats)
leave_last_out(days, ties=['item_id'])
leave_last_out(holes)
leave_last_out(renamed, user='who', item='what', time='at')
user_ratio(ints)
user_ratio(texts, 0.3, validation=0.2, ties='hash')
user_ratio(floats, 0.25, rounding='floor')
user_ratio(stamps, 0.25, validation=0.1, rounding='round', short_users='train')
last_window(ints, '2d')
last_window(floats, 86400.25, validation_duration='1d 12h')
last_window(stamps, timedelta(days=3), validation_duration='1w', short_users='train')
last_window(ticks, '48h', time_unit='s')
last_window(days, '2d')
"""),
    "by_time": calls("""
time_cut(ints, 0.2)
time_cut(texts, 0.2, validation=0.15, gap='1d')
time_cut(days, 0.2, validation=0.2, boundary='train')
time_cut(ints, cutoff=1705795200, validation_cutoff='2024-01-15')
time_cut(stamps, cutoff=date(2024, 1, 21), validation_cutoff=datetime(2024, 1, 15, 12))
time_cut(zoned, cutoff='2024-01-21T03:00:00+02:00', gap=timedelta(hours=30))
time_cut(floats, 0.3, target='first')
time_cut(ints, 0.3, validation=0.2, target='last', ties='hash')
time_cut(texts, 0.3, target='random', seed=3)
time_cut(ints, 0.3, validation=0.2, session='basket')
time_cut(holes, 0.3, gap=86400, target='last', session='basket')
rolling(ints, 2, '7d')
rolling(stamps, 2, '5d', step='3d', train_window='14d', gap='1d', target='last')
rolling(floats, 1, 864000, target='random', seed=2)
"""),
    "by_draw": calls("""
holdout_users(ints)
holdout_users(texts, 0.3, validation=0.2, fold_in=0.5, seed=4)
holdout_users(stamps, 0.25, validation=0.1, by='newest', ties='hash')
holdout_users(timeless, fold_in=0)
holdout_items(ints)
holdout_items(texts, 0.3, validation=0.1, seed=4)
holdout_items(floats, validation=0.2, by='newest')
random_split(ints)
random_split(texts, 0.07, validation=0.2, seed=9)
random_split(stamps, 0.3, validation=0.1, per_user=True)
random_split(floats, ties='hash', seed=1)
random_split(timeless)
k_fold(ints)
k_fold(texts, 2, by='user', seed=5)
k_fold(holes, 2, seed=1)
"""),
    "reading": calls("""
read('ratings.csv')
read('bare.dat', names=['user_id', 'item_id', 'rating', 'timestamp', 'basket'])
read('latin.tsv', delimiter='\\t', encoding='latin-1')
read('holes.csv')
read('stamps.csv')
read('british.csv', time_format='%d/%m/%Y %H:%M')
read('texts.jsonl')
read(['ints.parquet', 'ticks.parquet'])
read(ints.to_pydict())
read('log', connection=connected(texts))
read(connected(stamps).table('log'))
read(ints).stats()
read(timeless).stats()
read(zoned).stats()
read(ints).dedup()
read(texts, ties='hash').dedup('last')
read(timeless).dedup(keep='last')
read(ints, ties=['item_id']).drop_repeats()
read(ints).k_core(4)
read(texts).k_core(min_user_rows=7, min_item_rows=2)
read(stamps).sessionize('90min')
(chain := leave_last_out(read(holes).where('rating > 1').drop_repeats().dedup().k_core(2)))
summary(chain)
leave_last_out(read(floats).k_core(3).sessionize(7200).where('rating < 5'), session='session_id')
warns(lambda: leave_last_out(holes).test)
warns(lambda: user_ratio(ints, 0.01, rounding='floor').test)
"""),
    "methods": calls("""
(last := leave_last_out(ints, validation=1))
(cut := time_cut(texts, 0.25, validation=0.2, gap='12h'))
(target := time_cut(stamps, 0.3, target='last'))
(users := holdout_users(ints, 0.2, validation=0.2, fold_in=0.5))
(mixed := random_split(floats, 0.2, validation=0.2))
last.drop_cold()
last.drop_seen()
last.refit()
cut.drop_cold(items=False)
cut.drop_cold(False, True)
(final := cut.drop_cold().drop_seen().refit())
target.drop_cold().drop_seen()
users.drop_cold()
users.refit()
mixed.drop_seen()
time_cut(ints, 0.3, validation=0.2, target='last').refit().drop_cold()
(coded := cut.encode())
coded.user_map
coded.item_map
coded.refit()
last.encode(1)
summary(last)
summary(final)
summary(target)
summary(users)
last.fingerprint()
coded.fingerprint()
target.fingerprint()
mixed.fingerprint()
last.relation('train')
coded.relation('dropped')
target.relation('context')
"""),
    "models": calls("""
(last := leave_last_out(ints, validation=1))
(cut := time_cut(ints, 0.3, validation=0.2, target='last', gap='12h'))
(mixed := random_split(texts, 0.2, validation=0.2))
(ratio := user_ratio(ints, 0.4))
(coded := mixed.encode(start=1)).matrix()
coded.matrix('test', 'rating')
last.history()
cut.history('validation')
mixed.history(part='validation')
cut.sequences()
last.sequences('validation', 2)
mixed.sequences('train', max_length=3)
(drawn := negatives(last.negatives(5)))
negatives(mixed.negatives(4, part='validation', by='popularity', seed=3))
last.evaluate(scores)
ratio.evaluate(scores, 3)
ratio.evaluate(ranks, k=20, exclude_seen=True)
cut.evaluate('scores.parquet', part='validation', exclude_seen=True)
last.evaluate(candidates(drawn), k=3)
ratio.evaluate(scores.slice(0, 400))
last.audit()
mixed.audit()
cut.audit().counts('test')
last.audit(limits={'future_rows': 0}).passed
mixed.audit(limits={'user_leaks': None, 'shared_rows': 99}).passed
audit(mixed.train, mixed.test, mixed.validation)
audit(cut.train, cut.test, context=cut.context, limits={'cold_item_rows': 0})
audit(timeless.slice(0, 150), timeless.slice(150))
"""),
    "storing": calls("""
(cut := time_cut(read(stamps).dedup(), 0.3, validation=0.2, target='last', gap='12h'))
(last := leave_last_out(texts, validation=1, ties='hash'))
written(cut, 'a', fingerprint=True)
verify('a')
load('a')
load('a').refit()
summary(load('a'))
written(last.encode(1), 'b', 'csv')
(again := load('b'))
again.item_map
written(cut, 'a', format='tsv', overwrite=True)
load('a', connection=connected(ints))
written(last, 'c', 'recbole', name='shop')
written(last, 'd', 'recbole', sequential=True, max_length=3, implicit=True)
written(last, 'e', 'elliot', rating='basket')
written(last, 'f', 'sasrec')
written(final := last.refit().drop_cold(), 'g', 'lightgcn')
written(final, 'h', 'ncf', negatives=5, negative_seed=2)
verify('h')
load('h')
last.write('a')
last.write('i', 'xlsx')
last.write('i', 'lightgcn')
last.write('i', 'csv', negatives=5)
cut.write('i', 'elliot')
final.write('i', 'recbole')
verify(damaged('b/test.csv'))
load('b')
"""),
    "scripts": calls("""
script(leave_last_out(read('ratings.csv').where('rating >= 3').k_core(3), validation=1).drop_cold())
script(time_cut(read('holes.parquet').dedup(), 0.3, target='random', gap='1d').drop_seen())
script(holdout_users('texts.parquet', validation=0.2, ties='hash').refit())
script(last_window(read('stamps.parquet').sessionize('3h'), '2d'))
script(random_split(ints, per_user=True), interactions='ints.parquet')
"""),
    "refusals": calls("""
read('absent.csv')
read('bare.dat')
read('latin.tsv')
read(renamed)
read(ints, user='nobody')
read(ints, ties='random')
read(ints, ties=['nothing'])
read(ints, time_unit='days')
read(holes, missing='error')
read(ints).where('nothing > 1').table
read(ints).dedup('middle')
read(ints).k_core()
read(ints).k_core(0)
read(ints).sessionize('-1h')
leave_last_out(timeless)
leave_last_out(ints, 0)
leave_last_out(ints, 1.5)
leave_last_out(ints, validation=-1)
leave_last_out(ints, session='nothing')
leave_last_out(ints, short_users='keep')
user_ratio(ints, 1.5)
user_ratio(ints, 0.6, validation=0.4)
user_ratio(ints, rounding='up')
last_window(ints)
last_window(ints, '1 month')
last_window(ints, '5m')
last_window(ticks, '1d')
time_cut(ints)
time_cut(ints, 0.2, cutoff='2024-01-21')
time_cut(ints, cutoff='2030-01-01')
time_cut(ints, cutoff='2024-01-15', validation_cutoff='2024-01-21')
time_cut(ints, 0.2, boundary='both')
time_cut(ints, 0.2, target='middle')
rolling(ints, 0, '1d')
rolling(ints, 9, '30d')
holdout_users(ints, fold_in=1)
holdout_users(ints, by='oldest')
holdout_items(ints, 0)
random_split(ints, seed=0.5)
k_fold(ints, 1)
k_fold(ints, 99, by='user')
(last := leave_last_out(ints)).matrix()
last.user_map
last.relation('rest')
last.sequences(max_length=0)
last.negatives(999)
last.negatives(1, by='rating')
last.evaluate(scores, k=0)
last.evaluate(scores.drop_columns('score'))
last.audit(limits={'nothing': 0})
load('absent')
verify('.')
"""),
}

# What follows FROM. Each log is a table. Some calls give every argument by position.
MACROS = {
    "per_user": calls("""
leave_last_out('ratings.csv')
leave_last_out('ints', 1, 1, 'basket', 'train', 'user_id', 'item_id', 'timestamp', 'hash', 3,
    'error')
leave_last_out('holes', n := 2, validation := 1, short_users := 'train', ties := ['item_id'])
leave_last_out('renamed', session := 'basket', user_col := 'who', item_col := 'what',
    time_col := 'at', ties := 'hash', tie_seed := 2, missing := 'error')
user_ratio('stamps')
user_ratio('texts', 0.25, 0.1, 'round', 'train')
user_ratio('floats', test := 0.3, validation := 0.2, rounding := 'floor', short_users := 'drop')
last_window('ticks', '2d', 86400, 'train', 'user_id', 'item_id', 'timestamp', 'input', 's')
last_window('stamps', duration := INTERVAL 3 DAY, validation_duration := '1d 12h')
leave_last_out('ints', 0)
leave_last_out('renamed')
leave_last_out('holes', missing := 'error')
user_ratio('ints', 0.6, 0.4)
last_window('ints', '1 month')
time_cut('ints', 0.2)
time_cut('stamps', NULL, '2024-01-21', 0, DATE '2024-01-15', '1d', 'train', 'random', 'basket', 3)
time_cut('texts', test := 0.3, validation := 0.2, gap := 3600, boundary := 'train',
    target := 'last', session := 'basket')
time_cut('ticks', cutoff := '1970-01-21', validation_cutoff := 1209600, target := 'random',
    seed := 2, time_unit := 's')
rolling('ints', 2, '7d')
rolling('floats', 2, '5d', '3d', '14d', '1d', 'random', 2, 1)
rolling('zoned', folds := 3, horizon := '5d', step := '2d', train_window := '2w', gap := '6h',
    target := 'first', seed := 1, fold := 2)
time_cut('ints')
time_cut('ints', cutoff := '2030-01-01')
rolling('ints', 2, '7d', fold := 2)
"""),
    "others": calls("""
holdout_users('ints')
holdout_users('stamps', 0.3, 0.1, 0.5, 'newest', 1)
holdout_users('texts', test := 0.3, validation := 0.2, fold_in := 0, "by" := 'random', seed := 4)
holdout_items('floats', 0.2, 0.2, 'newest', 0)
holdout_items('texts', test := 0.3, validation := 0.1, "by" := 'random', seed := 4)
random_split('timeless', time_col := NULL)
random_split('stamps', 0.3, 0.1, true, 2)
random_split('texts', test := 0.07, validation := 0.2, per_user := false, seed := 9)
k_fold('ints', 3, 'user', 5, 2)
k_fold('holes', k := 4, "by" := 'row', seed := 1, fold := 3)
dedup('holes')
dedup('texts', 'last')
dedup('ints', keep := 'last', ties := 'hash')
drop_repeats('renamed', 'who', 'what', 'at')
drop_repeats('ints', ties := ['item_id'])
k_core('ints', 4)
k_core('ints', NULL, 6, 3)
k_core('texts', min_user_rows := 7, min_item_rows := 2)
sessionize('stamps', '90min')
sessionize('ticks', gap := '1d', time_unit := 's')
drop_cold('labelled')
drop_cold('labelled', false, true)
drop_cold('labelled', users := true, items := false)
audit('labelled')
audit('mixed', 'user_id', 'item_id', 'timestamp')
audit('mixed', user_col := 'item_id', item_col := 'user_id', time_col := 'rating')
k_fold('ints', 1)
dedup('ints', 'middle')
k_core('ints')
audit('ints')
random_split('labelled')
"""),
}

# Two more tables for the macros that take a split.
MACRO_TABLES = """
CREATE TABLE labelled AS FROM time_cut('ints', 0.25, validation := 0.2, gap := '12h');
CREATE TABLE mixed AS FROM random_split('texts', 0.2, 0.2);
"""

# What follows `sqlsplit`. The files in `--out` are part of the result.
COMMANDS = {
    "protocols": calls("""
leave-last-out ratings.csv
leave-last-out ints.parquet --n 1 --validation 1 --session basket --short-users train --json
user-ratio renamed.parquet --test 0.25 --validation 0.1 --rounding round --short-users train
    --user who --item what --time at --ties hash --tie-seed 3 --fingerprint --json
last-window ticks.parquet --duration 2d --validation-duration 86400 --short-users train
    --time-unit s --missing error --json
time-cut texts.parquet --test 0.3 --validation 0.2 --gap 1d --boundary train --target random
    --session basket --seed 3 --fingerprint --json
time-cut stamps.parquet --cutoff 2024-01-21 --validation-cutoff 2024-01-15 --refit --drop-cold
    --drop-seen --encode --fingerprint --json
rolling ints.parquet --folds 2 --horizon 5d --step 3d --train-window 14d --gap 1d --target random
    --seed 2 --fold 1 --fingerprint --json
holdout-users ints.parquet --test 0.3 --validation 0.1 --fold-in 0.5 --by newest --seed 1
    --drop-cold items --json
holdout-items texts.parquet --test 0.3 --validation 0.1 --by random --seed 4 --drop-cold users
    --memory-limit 1GB --threads 1 --temp-dir . --json
random-split floats.parquet --test 0.3 --validation 0.1 --per-user --seed 2 --encode 1
    --fingerprint --json
k-fold ints.parquet -k 2 --by user --seed 5 --out folds --format csv
k-fold ints.parquet --k 3 --fold 2 --sql
stats ints.parquet ticks.parquet --where 'rating > 1' --drop-repeats --dedup last --k-core 2 --json
stats bare.dat --names user_id,item_id,rating,timestamp,basket --dedup --min-user-rows 6
    --min-item-rows 2 --json
stats latin.tsv --delimiter tab --encoding latin-1 --json
stats british.csv --time-format '%d/%m/%Y %H:%M' --json
"""),
    "files": calls("""
leave-last-out ints.parquet -n 2 --ties rating,item_id --sessionize 3h --out a --report a.html
random-split ints.parquet --out a
random-split ints.parquet --validation 0.1 --out a --overwrite --format tsv --fingerprint
verify a
audit a --json
audit a --max user_leaks=none --max shared_rows=99
audit ints.parquet ticks.parquet --validation holes.parquet --json
audit ticks.parquet ints.parquet --context holes.parquet --max future_rows=0 --json
leave-last-out ints.parquet --validation 1 --out b --format recbole --name shop --rating basket
    --sequential --max-length 3
leave-last-out ints.parquet --drop-cold --out c --format ncf --implicit --negatives 5
    --negative-seed 2
macros
--version
verify absent
nothing
leave-last-out absent.csv
leave-last-out ints.parquet --n 0
leave-last-out ints.parquet --nothing
leave-last-out ints.parquet --format csv
leave-last-out ints.parquet --sql --json
leave-last-out holes.parquet --missing error
last-window ints.parquet
k-fold ints.parquet --k 2 --fold 2
audit ints.parquet
audit a --max user_leaks
leave-last-out --help
user-ratio --help
last-window --help
time-cut --help
rolling --help
holdout-users --help
holdout-items --help
random-split --help
k-fold --help
stats --help
audit --help
"""),
}

PARAMETERS = ("macros",)
