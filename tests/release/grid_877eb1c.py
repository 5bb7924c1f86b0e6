"""Calls of what the release 877eb1c added. They are written as in `grid_a2bdbb2`.

Left out on purpose, as the release is wrong or too strict there:

- `p_value` among more than two models, which lacks Holm's correction over all pairs;
- with `target_id`, `compare`'s baselines and its groups by `repeat` and `history_length`;
- scores of `-inf`, masked or beyond 2**53, and an empty place before an item in a list;
- histories of train or validation after a filter, where held-out rows are mixed in time;
- `tied_users` of parts with no time, instants with a named zone, LaTeX, and all prose.
"""

from grid_a2bdbb2 import calls

_PAPERS = "sasrec s3rec gru4rec tgb"
_TOOLS = "replay recbole rectools lenskit mult-vae"

PYTHON = {
    "protocols": calls("""
leave_last_out(shop, validation=1, eligible='bought')
leave_last_out(shop, session='basket', eligible='bought')
user_ratio(ints, 0.3, validation=0.2, session='basket')
time_cut(ints, '7d', validation='5d')
time_cut(shop, 0.3, validation=0.2, target='last', eligible='bought')
time_cut(ints, 0.3, validation=0.2, session='basket', straddle='cut', target='first_session')
time_cut(stamps, 0.3, session='basket', target='last_session')
time_cut(floats, 0.25, validation=0.2, quantile=True, boundary='train', validation_min_rows=5)
rolling(shop, 2, '5d', end='2024-02-05', validation='3d', gap='6h', eligible='bought')
holdout_users(timeless, 6, validation=3, fold_in=0.5, fold_in_by='random', seed=2)
holdout_users(shop, 0.4, fold_in=0.5, stable=True, session='basket', eligible='bought')
holdout_items(texts, 0.3, validation=0.2, stable=True, seed=1)
random_split(texts, 0.3, validation=0.1, stable=True)
random_split(ints, 0.3, validation=0.1, per_user=True, session='basket')
leave_last_out(shop, eligible='rating')
time_cut(ints, 0.2, target='last_session')
holdout_users(ints, by='newest', stable=True)
"""),
    "reading": calls("""
read('lists.txt', lists=True)
read('noted.csv', skip=2, comment='#', quote="'", escape='\\\\')
read('spaced.txt', delimiter='whitespace', header=False, names=['user_id', 'item_id', 'timestamp'])
read('ints.csv', header=True, names=['user', 'item', 'mark', 'time', 'basket'])
read('texts.json')
read('ints.arrow')
read('logs.duckdb', table='ints')
leave_last_out('clocks.csv', time=['day', 'clock'])
leave_last_out(timeless, ordered=True)
read(ints).k_core(4, rounds=1)
read(ints).k_core(min_user_rows=5, min_item_rows=3, without_repeats=True)
read(renamed, user='who', item='what', time='at').where('user_id > 20 AND input_row % 5 > 0')
(derived := read(holes).where('rating > 1').derive(day='timestamp // 86400',
    place='row_number() OVER (PARTITION BY user_id ORDER BY input_row)'))
(visits := leave_last_out(derived.rekey(user='basket', time='day', ties=['place'])))
summary(visits)
visits.labels
visits.indices('test')
visits.fingerprint(dropped=False)
time_cut(timeless, '1d', ordered=True)
read(ints).rekey(user='nothing').table
"""),
    "filters": calls("""
(cut := time_cut(texts, 0.3, validation=0.2))
cut.drop_cold(history=True)
cut.train_k_core(2)
cut.train_k_core(min_user_rows=4, min_item_rows=2, rounds=1).drop_cold(False, history=True)
cut.pick_targets('first', min_history=3)
cut.pick_targets(share=0.5, seed=3).drop_seen()
(final := cut.train_k_core(2).pick_targets('last').refit())
summary(final)
holdout_users(ints, 0.4, fold_in=0).drop_cold(False, history=True).pick_targets(share=0.4)
(coded := leave_last_out(read(texts).k_core(3)).encode(1, ids='cleaned', order='first_seen'))
coded.user_map
coded.item_map
coded.users()
cut.users('validation')
cut.pick_targets('middle')
cut.encode(ids='train')
"""),
    "storing": calls("""
(cut := time_cut('ints.csv', 0.3, validation=0.2, target='last'))
(theirs := from_parts(cut.train, cut.test, cut.validation, cut.context))
theirs.fingerprint() == cut.fingerprint(dropped=False)
summary(theirs)
theirs.history()
from_parts(cut.train, cut.test, context=cut.context, drawn_context=True).history()
from_parts('lists.txt', 'lists.txt', lists=True).drop_cold()
theirs.recipe()
written(cut.drop_cold().encode(order='first_seen'), 'a', fingerprint=True)
run('a', 'ints.csv')
written(leave_last_out(shop), 'b', 'csv', escape_formulas=True)
load('b')
written(leave_last_out(ints, validation=1, session='basket'), 'c', 'recbole', sequential=True,
    within_session=False)
to_table(cut)
"""),
    "recipes": calls("""
(made := time_cut(read('ints.csv', ties='hash').where('rating > 1').derive(half='basket // 2')
    .k_core(2, rounds=1), '7d', validation=0.2).drop_cold(history=True).refit().encode(1))
recipe(made, 'made.toml')
run('made.toml', ints)
run('made.toml', stamps, check=False)
run('made.toml', stamps)
table_in(made.describe())
recipe(k_fold(texts, 3, by='user')[1], 'fold.toml')
run('fold.toml', texts)
run('stranger.toml', ints)
run('stranger.toml', ints, trusted=True)
run('nothing', ints)
run('gru4rec-2023', stamps, user='user_id', time='timestamp')
run('amazon2023-last-out', dense)
run('time-to-split', dense)
run('next-basket', 'american.csv')
""")
    + [f"run('{paper}', ints)" for paper in _PAPERS.split()],
    "inputs": calls("""
(cut := time_cut(ints, 0.3, validation=0.2, gap='12h'))
(baskets := user_ratio(texts, 0.4, session='basket'))
(drawn := holdout_users(ints, 0.3, validation=0.2, fold_in=0.5, fold_in_by='random'))
(untimed := random_split(timeless, 0.3, validation=0.2))
cut.history(stream=True).read_all()
cut.sequences('validation', 3, stream=True).read_all()
negatives(cut.negatives(3, by='popularity', seed=5, stream=True).read_all())
negatives(baskets.encode(1).negatives(3))
baskets.sequences(within_session=False)
baskets.sequences('train', 2, within_session=False)
leave_last_out(read(stamps).sessionize('3h'), 3).sequences(within_session=False)
cut.drop_cold(history=True).pick_targets(min_history=1).sequences()
cut.drop_seen().history()
drawn.history()
drawn.history('validation')
drawn.sequences()
untimed.encode().history_matrix()
leave_last_out(timeless, 2, ordered=True).sequences()
(coded := cut.encode(1)).history_matrix()
coded.history_matrix('validation', 'rating')
drawn.encode().history_matrix()
cut.history_matrix()
"""),
    "by_user": calls("""
(ratio := user_ratio(ints, 0.4, validation=0.2))
(cut := time_cut(ints, 0.3, validation=0.2, gap='12h'))
(drawn := holdout_users(ints, 0.5, fold_in=0.5, fold_in_by='random'))
ratio.evaluate(scores, [1, 3, 50])
ratio.evaluate(scores, [5], part='validation', exclude_seen=True)
cut.evaluate(ragged, [2, 6], exclude_seen=True)
cut.drop_cold(history=True).evaluate(scores, 5, exclude_seen=True)
drawn.evaluate(scores, 5, exclude_seen=True)
random_split(timeless, 0.3, validation=0.2).evaluate(ranks, 5, exclude_seen=True)
random_split(ints, 0.3, validation=0.2).evaluate(ranks, 5, part='validation', exclude_seen=True)
figures(cut.evaluate_users(ragged, 5))
figures(ratio.evaluate_users(ranks, [2, 4], part='validation', exclude_seen=True, like='lenskit'))
figures(user_ratio(texts, 0.4).evaluate_users(text_scores, 5))
ratio.evaluate(scores.append_column('rank', ranks['rank']), 5)
ratio.evaluate(scores.to_pydict(), 5)
ratio.evaluate(connected(ranks).table('log'), 5)
ratio.evaluate(retyped(scores, user_id='string', item_id='float64'), 5)
ratio.evaluate(ranks.rename_columns(['userId', 'movieId', 'rank']), 5)
ratio.evaluate('ragged.csv', 5)
ratio.evaluate({user: [3, 1, 3, 999, 2, 4] for user in range(0, 150, 7)} | {35: (), 42: (1,)}, 4)
user_ratio(renamed, 0.4, user='who', item='what', time='at')
    .evaluate(scores.rename_columns(['who', 'what', 'score']), 5)
warns(lambda: ratio.evaluate({21: [1, 2]}, 1))
ratio.evaluate({21: [998, 999]})
ratio.evaluate({'user_id': [21, 21], 'item_id': [1, 2], 'score': [1.0, None]})
ratio.evaluate(scores, like='nothing')
ratio.evaluate(scores, part='train')
ratio.evaluate(scores, [])
""")
    + [f"ratio.evaluate(ragged, [2, 6], like='{tool}')" for tool in _TOOLS.split()],
    "by_target": calls("""
(cut := time_cut(ints, 0.3, validation=0.2))
(baskets := user_ratio(ints, 0.4, session='basket'))
cut.evaluate(lists := by_target(cut.test), [1, 5, 50])
cut.evaluate(lists, [1, 5], exclude_seen=True)
cut.evaluate(lists.slice(0, 500), 5, like='recbole')
cut.evaluate(by_target(cut.validation), 5, part='validation', exclude_seen=True, like='rectools')
baskets.evaluate(by_target(baskets.test), 5, exclude_seen=True)
cut.evaluate(candidates(negatives(cut.negatives(5))), [1, 3])
figures(cut.evaluate_users(lists, 5, exclude_seen=True))
compared(cut.compare(two := {'a': lists, 'b': by_target(cut.test, 7)}, 5, baselines=False))
compared(cut.compare(two, 5, baselines=False, metrics=['ndcg'], by='item_popularity'))
compared(cut.compare(two, 5, baselines=False, metrics=['mrr'], by='rating', exclude_seen=True))
"""),
    "arrays": calls("""
(coded := time_cut(ints, 0.3, validation=0.2).encode())
(padded := user_ratio(texts, 0.4).encode(1))
coded.evaluate(array := model(coded)(coded.users()), [1, 5, 99])
coded.evaluate(array.astype('float32'), [1, 5], exclude_seen=True, like='recbole')
coded.evaluate(sparse(array * (array > 4)), 10)
coded.evaluate((-array).argsort(kind='stable'), 5, exclude_seen=True)
coded.evaluate(top := (-array).argsort(kind='stable')[:, :6], [2, 8], like='lenskit')
coded.evaluate((top + 1) * [1, 1, 1, 1, 0, 0] - 1, 6, like='lenskit')
coded.evaluate(model(coded), 5, part='validation', exclude_seen=True)
coded.evaluate(lambda users: (-model(coded)(users)).argsort(kind='stable')[:, :9], 5)
coded.evaluate(dict(zip(coded.users().to_pylist(), top)), 5)
padded.evaluate(model(padded), [1, 5], exclude_seen=True)
figures(padded.evaluate_users(model(padded)(padded.users()), 5))
compared(coded.compare({'a': array, 'b': model(coded, 5)}, 5, baselines=False, exclude_seen=True))
coded.evaluate(array[1:])
coded.evaluate(array * float('nan'))
leave_last_out(ints).evaluate(array)
"""),
    "comparing": calls("""
(cut := time_cut(ints, 0.3, validation=0.2, target='last'))
(ratio := user_ratio(ints, 0.4, validation=0.2))
(untimed := random_split(timeless, 0.3))
cut.baseline('popular', 5)
cut.baseline('popular', 50, part='validation', exclude_seen=True)
cut.baseline('recent', 5)
user_ratio(stamps).baseline('recent', 4, window='7d', exclude_seen=True)
cut.baseline('repeat', 3)
untimed.baseline('repeat', 3)
cut.baseline('next', 3)
user_ratio(texts, validation=0.2).baseline('next', part='validation', exclude_seen=True)
compared(ratio.compare(two := {'a': scores, 'b': ranks}, [2, 5], metrics=['ndcg', 'recall']))
compared(ratio.compare({}, 5, part='validation', exclude_seen=True, metrics=['map']))
compared(untimed.compare({'a': ragged}, 5, like='replay', metrics=['map']))
compared(pair := ratio.compare(two, 5, baselines=False))
table_in(pair.to_markdown())
compared(ratio.compare({'a': scores, 'same': scores}, baselines=False, metrics=['mrr']))
compared(ratio.compare(two, 5, baselines=False, metrics=['recall', 'ndcg'], by='item_popularity'))
compared(ratio.compare(two, 5, baselines=False, metrics=['map'], by='rating', exclude_seen=True))
compared(ratio.compare({'a': scores}, 5, metrics=['recall'], by='repeat'))
compared(cut.compare(two, 20, baselines=False, metrics=['ndcg'], by='history_length'))
compared(leave_last_out(long).compare(two, 40, baselines=False, metrics=['mrr'],
    by='history_length'))
cut.baseline('nothing')
untimed.baseline('next')
ratio.compare(two, by='nothing')
ratio.compare(two, metrics=['nothing'])
"""),
}

MACROS = {
    "options": calls("""
leave_last_out('shop', validation := 1, eligible := 'bought')
user_ratio('ints', 0.3, session := 'basket')
time_cut('shop', '7d', target := 'last_session', session := 'basket', straddle := 'cut',
    eligible := 'bought')
time_cut('floats', 0.25, validation := 0.2, quantile := true, validation_min_rows := 5)
rolling('shop', 2, '5d', "end" := '2024-02-05', validation := '3d', eligible := 'bought')
holdout_users('shop', 0.4, fold_in := 0.5, fold_in_by := 'random', stable := true,
    session := 'basket', eligible := 'bought')
holdout_items('texts', stable := true)
random_split('ints', stable := true, session := 'basket')
dedup('holes', keep_dropped := true)
drop_repeats('cleaned', keep_dropped := true)
k_core('cleaned', 3, rounds := 1, without_repeats := true, keep_dropped := true)
sessionize('cleaned', '3h', keep_dropped := true)
leave_last_out('cleaned')
drop_cold('labelled', history := true)
drop_seen('drawn', drawn_context := true)
train_k_core('labelled', min_user_rows := 4, min_item_rows := 2, rounds := 1)
pick_targets('labelled', 'last', 2)
pick_targets('drawn', share := 0.5, seed := 3, drawn_context := true)
audit('drawn', drawn_context := true)
"""),
    "evaluation": calls("""
history('labelled')
history('mixed', 'validation', ties := 'hash', tie_seed := 2)
history('drawn', drawn_context := true)
sequences('labelled')
sequences('mixed', 'train', 2, false, 'basket')
negatives('labelled', 4)
negatives('mixed', 3, 'validation', 'popularity', 5)
fingerprint('labelled')
fingerprint('mixed', false, time_col := NULL)
evaluate('labelled', 'scores')
evaluate('labelled', 'ranks.parquet', 5, 'validation', true)
evaluate('drawn', 'scores', k := 5, exclude_seen := true, drawn_context := true)
evaluate('mixed', 'text_scores', 5, exclude_seen := true, ties := 'hash')
evaluate('labelled', 'targeted', 5)
evaluate('labelled', 'targeted', 5, exclude_seen := true)
evaluate('labelled', 'scores', 0)
evaluate('labelled', 'ints')
negatives('labelled', 999)
""")
    + [f"""evaluate('labelled', 'ragged', 4, "like" := '{tool}')""" for tool in _TOOLS.split()],
}

MACRO_TABLES = """
CREATE TABLE labelled AS FROM time_cut('ints', 0.25, validation := 0.2, gap := '12h');
CREATE TABLE mixed AS FROM random_split('texts', 0.2, 0.2);
CREATE TABLE drawn AS FROM holdout_users('ints', 0.5, fold_in := 0.5, fold_in_by := 'random');
CREATE TABLE cleaned AS SELECT *, if(rating = 1, 'filtered', NULL) AS drop_reason FROM ints;
CREATE TABLE targeted AS
SELECT target_id, user_id, item_id, (score * 4 + target_id * item_id) % 17 AS score
FROM (SELECT row_number() OVER (ORDER BY rowid) - 1 AS target_id, user_id
      FROM labelled WHERE split = 'test')
JOIN scores USING (user_id);
"""

_COMMANDS = """leave-last-out user-ratio last-window time-cut rolling holdout-users holdout-items
random-split k-fold from-parts run stats describe audit evaluate macros"""

COMMANDS = {
    "flags": calls("""
time-cut shop.parquet --test 0.3 --validation 0.2 --quantile --validation-min-rows 5
    --session basket --straddle cut --eligible bought --fingerprint --json
rolling ints.parquet --folds 2 --horizon 5d --end 2024-02-05 --validation 3d --fold 0 --json
holdout-users ints.parquet --test 0.4 --fold-in-by random --stable --session basket
    --fingerprint --json
user-ratio ints.parquet --derive 'day=timestamp // 86400' --rekey time=day,ties=rating --k-core 3
    --rounds 1 --without-repeats --session day --fingerprint --json
time-cut texts.parquet --test 0.4 --train-k-core-min-user-rows 3 --train-k-core-min-item-rows 2
    --train-k-core-rounds 1 --drop-cold-history --pick-targets last --pick-targets-min-history 1
    --pick-targets-share 0.6 --pick-targets-seed 2 --encode-ids cleaned --encode-order first_seen
    --fingerprint --json
stats noted.csv --skip 2 --comment '#' --quote "'" --escape '\\' --header --json
stats lists.txt --lists --json
stats logs.duckdb --table timeless --ordered --json
stats clocks.csv --time day,clock --json
user-ratio ints.csv --test 0.4 --validation 0.2 --out a --save-recipe a.toml --describe
run a.toml ints.parquet --fingerprint --json
run a.toml ticks.parquet
run a.toml ticks.parquet --no-check --json
run stranger.toml ints.parquet
run stranger.toml ints.parquet --trusted --json
from-parts a/train.parquet a/test.parquet --context a/validation.parquet --drawn-context
    --fingerprint --json
evaluate a scores.parquet ragged.csv --no-baselines --json
evaluate a ranks.parquet --k 2,5 --metrics ndcg,map --part validation --like replay --exclude-seen
    --json
evaluate a ranks.parquet scores.parquet -k 5 --metrics recall --by repeat --no-baselines --json
evaluate a absent.csv
describe a --format latex
recipes sasrec
recipes nothing
macros --persistent
""")
    + [f"{command} --help" for command in _COMMANDS.split()],
}

PARAMETERS = ("macros", "dbt")
