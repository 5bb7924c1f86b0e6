{# Arguments that do not fit the log. A check returns a `problem` to report; NULL or no row is a pass. #}
{% import "internal/times.sql" as times %}

{# A row with no session could belong to any. #}
{% macro sessions(events, session) %}
SELECT concat(
    'session=', {{ session }}, ' is missing in ', count(*), ' rows. Fill it in, or filter those rows out with where.'
) AS problem
FROM {{ events }}
WHERE session_id IS NULL
HAVING count(*) > 0
{% endmacro %}

{# A user's sessions are in the order of their last rows, so an earlier one may go on after a later one began. #}
{% macro sessions_apart(whole_log, outcomes, session) %}
SELECT concat(
    'The sessions of ', count(*), CASE WHEN count(*) = 1 THEN ' user' ELSE ' users' END, ' overlap in time, as for user ',
    min(CAST(user_id AS STRING)), ', so a model would train on rows that come after a scored one. In place of session=',
    {{ session }}, ', use sessions that sessionize makes, or time_cut. To accept the leak, pass look_ahead=True.'
) AS problem
FROM (
    SELECT user_id
    FROM {{ whole_log }} LEFT JOIN {{ outcomes }} USING (pos)
    GROUP BY user_id
    HAVING max(CASE WHEN outcome IS NULL THEN ts END) > min(CASE WHEN outcome = 'validation' THEN ts END)
        OR max(CASE WHEN outcome IS NULL OR outcome LIKE 'validation%' THEN ts END) > min(CASE WHEN outcome = 'test' THEN ts END)
) AS users
HAVING count(*) > 0
{% endmacro %}

{# `looked_ahead` names a cleaning step that removed rows because of later ones. #}
{% macro looked_ahead(looked_ahead) %}
SELECT concat(
    {{ looked_ahead }}, ' saw the whole log, so rows after the cut decided what is in train. ',
    CASE WHEN {{ looked_ahead }} = 'dedup' THEN 'Let dedup keep the first row. ' ELSE '' END,
    'For a k-core, split first and then call train_k_core. To match papers that looked ahead, pass look_ahead=True.'
) AS problem
WHERE {{ looked_ahead }} IS NOT NULL
{% endmacro %}

{% macro eligible(events, eligible) %}
SELECT concat(
    'eligible=', {{ eligible }}, ' holds ', typeof(is_eligible), ', not true and false. Make such a column with derive, or in a view.'
) AS problem
FROM (SELECT is_eligible FROM {{ events }} LIMIT 1) AS first_row
WHERE upper(typeof(is_eligible)) <> 'BOOLEAN'
{% endmacro %}

{% macro some_stay(draws, noun, test, test_count, validation, validation_count) %}
WITH sizes AS (
    SELECT
        count(*) AS size,
        CAST(coalesce({{ test_count }}, ceil(count(*) * {{ test }})) AS BIGINT) AS test_size,
        CAST(coalesce({{ validation_count }}, ceil(count(*) * {{ validation }})) AS BIGINT) AS validation_size
    FROM {{ draws }}
)

SELECT concat(
    'test=', coalesce(CAST({{ test_count }} AS STRING), CAST(CAST({{ test }} AS DOUBLE) AS STRING)),
    ' and validation=', coalesce(CAST({{ validation_count }} AS STRING), CAST(CAST({{ validation }} AS DOUBLE) AS STRING)),
    ' hold out ', test_size, ' + ', validation_size, ' of ', size, ' ', {{ noun }}, ', which leaves none for train.'
) AS problem
FROM sizes
WHERE size > 0 AND test_size + validation_size >= size
{% endmacro %}

{% macro enough_for_folds(places, k, by) %}
SELECT concat('k=', {{ k }}, ' folds need at least as many ', {{ by }}, 's, and the log has ', max(places), '.') AS problem
FROM {{ places }}
HAVING max(places) < {{ k }}
{% endmacro %}

{% macro cuts_inside(span, sizes, cuts, validated, validation, validation_cutoff, gap, boundary, per_second) %}
WITH earliest AS (SELECT test_cut, {{ 'coalesce(validation_cut, test_cut)' if validated is used else 'test_cut' }} AS validation_cut FROM {{ cuts }})

SELECT CASE
    WHEN test_cut NOT BETWEEN first_ts AND last_ts
        THEN concat('cutoff=', {{ times.text('test_cut', per_second) }}, ' is outside the log.')
    WHEN held_rows > row_count THEN concat(
        'validation=', CAST({{ validation }} AS DOUBLE), ' needs ', CAST(held_rows - row_count AS BIGINT),
        ' more rows than lie before the cut, which leaves no train.'
    )
    WHEN {{ validation_cutoff }} >= test_cut THEN concat(
        'validation_cutoff=', {{ times.text('validation_cut', per_second) }},
        ' is not before the test cut at ', {{ times.text('test_cut', per_second) }}, '.'
    )
    WHEN first_ts > validation_cut - {{ gap }} OR (first_ts = validation_cut - {{ gap }} AND {{ boundary }} = 'test') THEN concat(
        'A cut at ', {{ times.text('validation_cut', per_second) }},
        CASE WHEN {{ gap }} > 0 THEN ' with this gap' ELSE '' END, ' leaves no train.'
    )
END || concat(
    ' The log has ', row_count, ' rows from ', {{ times.text('first_ts', per_second) }},
    ' to ', {{ times.text('last_ts', per_second) }}, '.'
) AS problem
FROM {{ span }} CROSS JOIN {{ sizes }} CROSS JOIN earliest
WHERE row_count > 0
{% endmacro %}

{% macro fold_has_train(events, cuts, folds, fold, gap, boundary, per_second) %}
WITH span AS (SELECT min(ts) AS first_ts, max(ts) AS last_ts FROM {{ events }}),

train AS (SELECT validation_cut - {{ gap }} AS train_end FROM {{ cuts }})

SELECT concat(
    'folds=', {{ folds }}, ' with these windows and this gap leaves fold ', {{ fold }},
    ' no train: it would end at ', {{ times.text('train_end', per_second) }},
    ', and the log runs from ', {{ times.text('first_ts', per_second) }},
    ' to ', {{ times.text('last_ts', per_second) }}, '.'
) AS problem
FROM span CROSS JOIN train
WHERE train_end < first_ts OR (train_end = first_ts AND {{ boundary }} = 'test')
{% endmacro %}

{# A window that `end` has fixed may lie past a log whose feed has stopped. Where windows begin at their cut,
   a plain date stands for the whole day. #}
{% macro reaches_window(events, cuts, fold, boundary, per_second) %}
WITH span AS (SELECT max(ts) AS last_ts, 86400 * CAST({{ per_second }} AS BIGINT) AS whole_day FROM {{ events }})

SELECT concat(
    'The log ends at ', {{ times.text('last_ts', per_second) }}, ', so over half of the test window of fold ', {{ fold }},
    ', which ends at ', {{ times.text('test_end', per_second) }},
    ', lies past it. Check that the log is up to date. Else give an earlier end, or none to end with the log.'
) AS problem
FROM span CROSS JOIN {{ cuts }}
WHERE test_end - last_ts - CASE WHEN {{ boundary }} = 'test' AND last_ts % whole_day = 0 THEN whole_day ELSE 0 END
    > (test_end - test_cut) / 2
{% endmacro %}
