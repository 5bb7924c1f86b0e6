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

{% macro some_stay(draws, noun, test, validation) %}
WITH sizes AS (
    SELECT
        count(*) AS size,
        CAST(ceil(count(*) * {{ test }}) AS BIGINT) AS test_size,
        CAST(ceil(count(*) * {{ validation }}) AS BIGINT) AS validation_size
    FROM {{ draws }}
)

SELECT concat(
    'test=', CAST({{ test }} AS DOUBLE), ' and validation=', CAST({{ validation }} AS DOUBLE), ' hold out ',
    test_size, ' + ', validation_size, ' of ', size, ' ', {{ noun }}, ', which leaves none for train.'
) AS problem
FROM sizes
WHERE size > 0 AND test_size + validation_size >= size
{% endmacro %}

{% macro enough_for_folds(places, k, by) %}
SELECT concat('k=', {{ k }}, ' folds need at least as many ', {{ by }}, 's, and the log has ', max(places), '.') AS problem
FROM {{ places }}
HAVING max(places) < {{ k }}
{% endmacro %}

{% macro cuts_inside(events, sizes, cuts, validation, validation_cutoff, gap, boundary, per_second) %}
WITH span AS (SELECT min(ts) AS first_ts, max(ts) AS last_ts FROM {{ events }})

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
FROM span CROSS JOIN {{ sizes }} CROSS JOIN {{ cuts }}
WHERE row_count > 0
{% endmacro %}

{% macro fold_has_train(events, cuts, folds, fold, gap, per_second) %}
WITH span AS (SELECT min(ts) AS first_ts, max(ts) AS last_ts FROM {{ events }}),

train AS (SELECT test_cut - {{ gap }} AS train_end FROM {{ cuts }})

SELECT concat(
    'folds=', {{ folds }}, ' with this horizon, step and gap leaves fold ', {{ fold }},
    ' no train: it would end at ', {{ times.text('train_end', per_second) }},
    ', and the log runs from ', {{ times.text('first_ts', per_second) }},
    ' to ', {{ times.text('last_ts', per_second) }}, '.'
) AS problem
FROM span CROSS JOIN train
WHERE train_end < first_ts
{% endmacro %}
