{# Generated from the templates in sql/ by `python -m sqlsplit.macros`. Do not edit. #}

{% macro _log_sessions(events, session) %}
SELECT concat(
    'session=', {{ session }}, ' is missing in ', count(*), ' rows. Fill it in, or filter those rows out with where.'
) AS problem
FROM {{ events }}
WHERE session_id IS NULL
HAVING count(*) > 0
{%- endmacro %}

{% macro _log_eligible(events, eligible) %}
SELECT concat(
    'eligible=', {{ eligible }}, ' holds ', typeof(is_eligible), ', not true and false. Make such a column with derive, or in a view.'
) AS problem
FROM (SELECT is_eligible FROM {{ events }} LIMIT 1) AS first_row
WHERE upper(typeof(is_eligible)) <> 'BOOLEAN'
{%- endmacro %}

{% macro _sessions_last_rows(events, recency) %}
-- Let each session's last row stand for it.
SELECT *
FROM {{ events }}
QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, session_id ORDER BY {{ recency }} DESC) = 1
{%- endmacro %}

{% macro _eligible_candidates(events, cleaned, recency, session) %}
-- Only these rows can be a user's last ones.
WITH users AS (
    SELECT min_by(pos, {{ recency }}) AS first_pos
    FROM {{ events }}
    GROUP BY user_id
)
SELECT *
FROM {{ events }}
{%- if session == 'NULL' %}
WHERE is_eligible IS TRUE
{%- endif %}
{%- if session != 'NULL' %}
WHERE (user_id, session_id) IN (SELECT user_id, session_id FROM {{ cleaned }} WHERE is_eligible IS TRUE)
{%- endif %}
    OR pos IN (SELECT first_pos FROM users)
{%- endmacro %}

{% macro _leave_last_out(events, n, recency, short_users, validation) %}
-- Hold out each user's last rows.
WITH users AS (
    SELECT user_id, count(*) AS row_count
    FROM {{ events }}
    GROUP BY user_id
),
latest AS (
    SELECT
        pos, user_id,
        ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY {{ recency }} DESC) AS row_rank
    FROM {{ events }}
    QUALIFY row_rank <= {{ n }} + {{ validation }}
)
SELECT
    pos,
    CASE
        WHEN row_count <= {{ n }} + {{ validation }} THEN 'short_user'
{%- if validation not in ['0', 'NULL'] %}
        WHEN row_rank > {{ n }} THEN 'validation'
{%- endif %}
        ELSE 'test'
    END AS outcome
FROM latest INNER JOIN users USING (user_id)
{%- if short_users == "'train'" %}
WHERE row_count > {{ n }} + {{ validation }}
{%- endif %}
{%- endmacro %}

{% macro _sessions_all_rows(cleaned, outcomes) %}
-- Give every row of a session the outcome of the row that stood for it.
WITH sessions AS (
    SELECT user_id, session_id, outcome FROM {{ cleaned }} INNER JOIN {{ outcomes }} USING (pos)
)
SELECT pos, outcome FROM {{ cleaned }} INNER JOIN sessions USING (user_id, session_id)
{%- endmacro %}

{% macro _eligible_from_targets_on(events, cleaned, outcomes, recency, session) %}
-- Hold out all that a user did from their first target on.
WITH starts AS (
    SELECT
        user_id,
        min({{ recency }}) AS held_from,
        min(CASE WHEN outcome = 'test' THEN {{ recency }} END) AS test_from
    FROM {{ events }} INNER JOIN {{ outcomes }} USING (pos)
    WHERE outcome IN ('validation', 'test')
    GROUP BY user_id
),
placed AS (
    SELECT
        pos, user_id,
{%- if session == 'NULL' %}
        {{ recency }} AS place
{%- endif %}
{%- if session != 'NULL' %}
        first_value({{ recency }}) OVER (
            PARTITION BY user_id, session_id ORDER BY {{ recency }} DESC
        ) AS place
{%- endif %}
    FROM {{ cleaned }}
)
SELECT pos, CASE WHEN place >= test_from THEN 'test' ELSE 'validation' END AS outcome
FROM placed INNER JOIN starts USING (user_id)
WHERE place >= held_from
{%- endmacro %}

{% macro _eligible_set_aside(cleaned, outcomes) %}
-- Mark the held-out rows that cannot be scored.
SELECT
    pos,
    CASE WHEN outcome IN ('validation', 'test') AND is_eligible IS NOT TRUE THEN concat(outcome, '_aside') ELSE outcome END AS outcome
FROM {{ cleaned }} INNER JOIN {{ outcomes }} USING (pos)
{%- endmacro %}

{% macro _eligible_place(cleaned, outcomes, recency) %}
-- Such a row is context if a scored row of its user follows, and else it is dropped.
WITH held AS (
    SELECT pos, user_id, outcome, {{ recency }} AS place
    FROM {{ cleaned }} INNER JOIN {{ outcomes }} USING (pos)
),
ends AS (SELECT user_id, max(place) AS last_scored FROM held WHERE outcome IN ('validation', 'test') GROUP BY user_id)
SELECT
    pos,
    CASE outcome
        WHEN 'test_aside' THEN CASE WHEN place < last_scored THEN 'context' ELSE 'after_target' END
        WHEN 'validation_aside' THEN CASE WHEN place < last_scored THEN 'validation_context' ELSE 'validation_after_target' END
        ELSE outcome
    END AS outcome
FROM held LEFT JOIN ends USING (user_id)
{%- endmacro %}

{% macro _arguments_shares(test, validation) %}
SELECT concat(
    'test=', CAST({{ test }} AS DOUBLE), ' and validation=', CAST({{ validation }} AS DOUBLE),
    ' add up to 1 or more, which leaves no train.'
) AS problem
WHERE {{ test }} + {{ validation }} >= 1
{%- endmacro %}

{% macro _user_ratio_sizes(events, test, validation, rounding) %}
-- How many of each user's rows are test, and how many validation.
SELECT
    user_id,
    count(*) AS row_count,
{%- if rounding == "'ceil'" %}
    CAST(ceil(count(*) * {{ test }}) AS BIGINT) AS test_rows,
    CAST(ceil(count(*) * {{ validation }}) AS BIGINT) AS validation_rows
{%- endif %}
{%- if rounding == "'floor'" %}
    CAST(floor(count(*) * {{ test }}) AS BIGINT) AS test_rows,
    CAST(floor(count(*) * {{ validation }}) AS BIGINT) AS validation_rows
{%- endif %}
{%- if rounding == "'round'" %}
    CAST(round(count(*) * {{ test }}) AS BIGINT) AS test_rows,
    CAST(round(count(*) * {{ validation }}) AS BIGINT) AS validation_rows
{%- endif %}
FROM {{ events }}
GROUP BY user_id
{%- endmacro %}

{% macro _user_ratio_outcomes(events, sizes, recency, validation, short_users) %}
-- Hold out that many of each user's last rows.
WITH latest AS (
    SELECT
        pos, row_count, test_rows, validation_rows,
        ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY {{ recency }} DESC) AS row_rank
    FROM {{ events }} INNER JOIN {{ sizes }} USING (user_id)
    QUALIFY row_rank <= test_rows + validation_rows
)
SELECT
    pos,
    CASE
        WHEN row_count <= test_rows + validation_rows THEN 'short_user'
{%- if validation not in ['0', 'NULL'] %}
        WHEN row_rank > test_rows THEN 'validation'
{%- endif %}
        ELSE 'test'
    END AS outcome
FROM latest
{%- if short_users == "'train'" %}
WHERE row_count > test_rows + validation_rows
{%- endif %}
{%- endmacro %}

{% macro _last_window(duration, events, short_users, validation_duration) %}
-- Hold out each user's last stretch of time.
WITH users AS (
    SELECT
        user_id,
        min(ts) AS first_ts,
        max(ts) - {{ duration }} AS test_after,
        max(ts) - {{ duration }} - {{ validation_duration }} AS train_end
    FROM {{ events }}
    GROUP BY user_id
)
SELECT
    pos,
    CASE
        WHEN first_ts > train_end THEN 'short_user'
{%- if validation_duration not in ['0', 'NULL'] %}
        WHEN ts <= test_after THEN 'validation'
{%- endif %}
        ELSE 'test'
    END AS outcome
FROM {{ events }} INNER JOIN users USING (user_id)
WHERE ts > train_end
{%- if short_users == "'train'" %}
    AND first_ts <= train_end
{%- endif %}
{%- endmacro %}

{% macro _arguments_time_cut(
    test, test_duration, cutoff, validation, validation_duration, validation_cutoff,
    validation_min_rows, quantile, session, straddle, target, per_second
) %}
SELECT CASE
    WHEN {{ test }} IS NULL AND {{ test_duration }} IS NULL AND {{ cutoff }} IS NULL THEN 'time_cut needs exactly one of test and cutoff.'
    WHEN ({{ test }} IS NOT NULL OR {{ test_duration }} IS NOT NULL) AND {{ cutoff }} IS NOT NULL THEN concat(
        'time_cut needs exactly one of test and cutoff, not test=', coalesce(CAST(CAST({{ test }} AS DOUBLE) AS STRING), 'a duration'),
        ' and cutoff=', {{ sqlsplit._time_text(cutoff, per_second) }}, '.'
    )
    WHEN ({{ validation }} > 0 OR {{ validation_duration }} IS NOT NULL) AND {{ validation_cutoff }} IS NOT NULL THEN concat(
        'Give validation=', coalesce(CAST(nullif(CAST({{ validation }} AS DOUBLE), 0) AS STRING), 'a duration'),
        ' or validation_cutoff=', {{ sqlsplit._time_text(validation_cutoff, per_second) }}, ', not both.'
    )
    WHEN {{ validation_min_rows }} IS NOT NULL AND {{ validation }} = 0 THEN 'validation_min_rows needs a share as validation.'
    WHEN {{ quantile }} AND {{ test }} IS NULL THEN 'quantile needs a share as test.'
    WHEN {{ session }} IS NULL AND {{ straddle }} = 'cut' THEN 'straddle=cut needs session.'
    WHEN {{ session }} IS NULL AND {{ target }} LIKE '%session' THEN concat('target=', {{ target }}, ' needs session.')
END AS problem
{%- endmacro %}

{% macro _time_cut_span(events) %}
-- How many rows there are, and from when to when.
SELECT count(*) AS row_count, min(ts) AS first_ts, max(ts) AS last_ts
FROM {{ events }}
{%- endmacro %}

{% macro _time_cut_sizes(span, test, validation) %}
-- How many of the latest rows are test, and how many are held out in all.
SELECT ceil(row_count * {{ test }}) AS test_rows, ceil(row_count * ({{ test }} + {{ validation }})) AS held_rows
FROM {{ span }}
{%- endmacro %}

{% macro _time_cut_options_sizes(events, span, test, test_duration, cutoff, validation, boundary) %}
-- How many rows lie after a given cut or a quantile, and how many are held out in all.
{%- if test == 'NULL' %}
WITH later AS (
    SELECT count(*) AS test_rows
    FROM {{ events }} CROSS JOIN {{ span }}
{%- endif %}
{%- if test == 'NULL' and boundary == "'test'" %}
    WHERE ts >= coalesce({{ cutoff }}, last_ts - {{ test_duration }})
{%- endif %}
{%- if test == 'NULL' and boundary == "'train'" %}
    WHERE ts > coalesce({{ cutoff }}, last_ts - {{ test_duration }})
{%- endif %}
{%- if test == 'NULL' %}
)
SELECT test_rows, test_rows + ceil(row_count * {{ validation }}) AS held_rows
FROM later CROSS JOIN {{ span }}
{%- endif %}
{%- if test != 'NULL' %}
SELECT 1 + ceil((row_count - 1) * {{ test }}) AS test_rows, 1 + ceil((row_count - 1) * ({{ test }} + {{ validation }})) AS held_rows
FROM {{ span }}
{%- endif %}
{%- endmacro %}

{% macro _time_cut_ranked(events) %}
-- All times, the latest first.
SELECT ts, ROW_NUMBER() OVER (ORDER BY ts DESC) AS row_rank
FROM {{ events }}
{%- endmacro %}

{% macro _time_cut_test_cut(ranked, sizes) %}
-- The time at which test begins.
SELECT max(ts) AS test_cut
FROM {{ ranked }} CROSS JOIN {{ sizes }}
WHERE row_rank = test_rows
{%- endmacro %}

{% macro _time_cut_options_test_cut(span, test_duration, cutoff) %}
-- The given time at which test begins.
{%- if test_duration == 'NULL' %}
SELECT {{ cutoff }} AS test_cut
{%- endif %}
{%- if test_duration != 'NULL' %}
SELECT last_ts - {{ test_duration }} AS test_cut FROM {{ span }}
{%- endif %}
{%- endmacro %}

{% macro _time_cut_options_validation_cut(
    cuts, ranked, sizes, validation, validation_duration, validation_cutoff
) %}
-- The time at which validation begins.
{%- if validation_duration == 'NULL' and validation_cutoff == 'NULL' %}
SELECT test_cut, validation_cut
FROM {{ cuts }} CROSS JOIN (
    SELECT max(ts) AS validation_cut
    FROM {{ ranked }} CROSS JOIN {{ sizes }}
    WHERE row_rank = held_rows AND {{ validation }} > 0
) AS earlier
{%- endif %}
{%- if validation_duration == 'NULL' and validation_cutoff != 'NULL' %}
SELECT test_cut, {{ validation_cutoff }} AS validation_cut FROM {{ cuts }}
{%- endif %}
{%- if validation_duration != 'NULL' %}
SELECT test_cut, test_cut - {{ validation_duration }} AS validation_cut FROM {{ cuts }}
{%- endif %}
{%- endmacro %}

{% macro _validation_on_train(boundary, cuts, events, quantile, validation, validation_min_rows) %}
-- Move validation's cut.
WITH earlier AS (
    SELECT ts
    FROM {{ events }} CROSS JOIN {{ cuts }}
{%- if boundary == "'test'" %}
    WHERE NOT ts >= test_cut
{%- endif %}
{%- if boundary == "'train'" %}
    WHERE NOT ts > test_cut
{%- endif %}
    QUALIFY count(*) OVER (PARTITION BY user_id) >= {{ validation_min_rows }}
),
ranked AS (
    SELECT *, ROW_NUMBER() OVER (ORDER BY -ts) AS row_rank FROM earlier
),
found AS (
    SELECT max(ts) AS validation_cut
    FROM ranked CROSS JOIN (SELECT count(*) AS row_count FROM earlier) AS counted
{%- if quantile == 'false' %}
    WHERE row_rank = ceil(row_count * {{ validation }})
{%- endif %}
{%- if quantile == 'true' %}
    WHERE row_rank = 1 + ceil((row_count - 1) * {{ validation }})
{%- endif %}
)
SELECT test_cut, found.validation_cut FROM {{ cuts }} CROSS JOIN found
{%- endmacro %}

{% macro _log_cuts_inside(
    span, sizes, cuts, validated, validation, validation_cutoff, gap, boundary, per_second
) %}
{%- if validated == 'false' %}
WITH earliest AS (SELECT test_cut, test_cut AS validation_cut FROM {{ cuts }})
{%- endif %}
{%- if validated == 'true' %}
WITH earliest AS (SELECT test_cut, coalesce(validation_cut, test_cut) AS validation_cut FROM {{ cuts }})
{%- endif %}
SELECT CASE
    WHEN test_cut NOT BETWEEN first_ts AND last_ts
        THEN concat('cutoff=', {{ sqlsplit._time_text('test_cut', per_second) }}, ' is outside the log.')
    WHEN held_rows > row_count THEN concat(
        'validation=', CAST({{ validation }} AS DOUBLE), ' needs ', CAST(held_rows - row_count AS BIGINT),
        ' more rows than lie before the cut, which leaves no train.'
    )
    WHEN {{ validation_cutoff }} >= test_cut THEN concat(
        'validation_cutoff=', {{ sqlsplit._time_text('validation_cut', per_second) }},
        ' is not before the test cut at ', {{ sqlsplit._time_text('test_cut', per_second) }}, '.'
    )
    WHEN first_ts > validation_cut - {{ gap }} OR (first_ts = validation_cut - {{ gap }} AND {{ boundary }} = 'test') THEN concat(
        'A cut at ', {{ sqlsplit._time_text('validation_cut', per_second) }},
        CASE WHEN {{ gap }} > 0 THEN ' with this gap' ELSE '' END, ' leaves no train.'
    )
END || concat(
    ' The log has ', row_count, ' rows from ', {{ sqlsplit._time_text('first_ts', per_second) }},
    ' to ', {{ sqlsplit._time_text('last_ts', per_second) }}, '.'
) AS problem
FROM {{ span }} CROSS JOIN {{ sizes }} CROSS JOIN earliest
WHERE row_count > 0
{%- endmacro %}

{% macro _sessions_ends(events, straddle) %}
-- Each row, with the time that decides its side of a cut.
{%- if straddle == "'later'" %}
SELECT *, max(ts) OVER (PARTITION BY user_id, session_id) AS session_end
{%- endif %}
{%- if straddle == "'cut'" %}
SELECT *, ts AS session_end
{%- endif %}
FROM {{ events }}
{%- endmacro %}

{% macro _time_cut_outcomes(events, cuts, boundary) %}
-- Hold out what lies after the cut.
SELECT pos, 'test' AS outcome
FROM {{ events }} CROSS JOIN {{ cuts }}
{%- if boundary == "'test'" %}
WHERE ts >= test_cut
{%- endif %}
{%- if boundary == "'train'" %}
WHERE ts > test_cut
{%- endif %}
{%- endmacro %}

{% macro _time_cut_options_outcomes(events, cuts, validated, gap, boundary, session) %}
-- Hold out the window after each cut, and drop the gap before it.
SELECT
    pos,
    CASE
{%- if boundary == "'test'" and session == 'NULL' %}
        WHEN ts >= test_cut THEN 'test'
{%- endif %}
{%- if boundary == "'test'" and session != 'NULL' %}
        WHEN session_end >= test_cut THEN 'test'
{%- endif %}
{%- if boundary == "'train'" and session == 'NULL' %}
        WHEN ts > test_cut THEN 'test'
{%- endif %}
{%- if boundary == "'train'" and session != 'NULL' %}
        WHEN session_end > test_cut THEN 'test'
{%- endif %}
{%- if gap not in ['0', 'NULL'] and boundary == "'test'" %}
        WHEN ts >= test_cut - {{ gap }} THEN 'gap'
{%- endif %}
{%- if gap not in ['0', 'NULL'] and boundary == "'train'" %}
        WHEN ts > test_cut - {{ gap }} THEN 'gap'
{%- endif %}
{%- if validated == 'true' and boundary == "'test'" and session == 'NULL' %}
        WHEN ts >= validation_cut THEN 'validation'
{%- endif %}
{%- if validated == 'true' and boundary == "'test'" and session != 'NULL' %}
        WHEN session_end >= validation_cut THEN 'validation'
{%- endif %}
{%- if validated == 'true' and boundary == "'train'" and session == 'NULL' %}
        WHEN ts > validation_cut THEN 'validation'
{%- endif %}
{%- if validated == 'true' and boundary == "'train'" and session != 'NULL' %}
        WHEN session_end > validation_cut THEN 'validation'
{%- endif %}
{%- if validated == 'true' and gap not in ['0', 'NULL'] %}
        ELSE 'validation_gap'
{%- endif %}
    END AS outcome
FROM {{ events }} CROSS JOIN {{ cuts }}
{%- if validated == 'false' and gap in ['0', 'NULL'] and boundary == "'test'" %}
WHERE ts >= test_cut
{%- endif %}
{%- if validated == 'false' and gap not in ['0', 'NULL'] and boundary == "'test'" and session != 'NULL' %}
WHERE ts >= test_cut - {{ gap }}
{%- endif %}
{%- if validated == 'false' and boundary == "'test'" and session != 'NULL' %}
    OR session_end >= test_cut
{%- endif %}
{%- if validated == 'false' and gap in ['0', 'NULL'] and boundary == "'train'" %}
WHERE ts > test_cut
{%- endif %}
{%- if validated == 'false' and gap not in ['0', 'NULL'] and boundary == "'train'" and session != 'NULL' %}
WHERE ts > test_cut - {{ gap }}
{%- endif %}
{%- if validated == 'false' and boundary == "'train'" and session != 'NULL' %}
    OR session_end > test_cut
{%- endif %}
{%- if validated == 'false' and gap not in ['0', 'NULL'] and boundary == "'test'" and session == 'NULL' %}
WHERE ts >= test_cut - {{ gap }}
{%- endif %}
{%- if validated == 'false' and gap not in ['0', 'NULL'] and boundary == "'train'" and session == 'NULL' %}
WHERE ts > test_cut - {{ gap }}
{%- endif %}
{%- if validated == 'true' and gap in ['0', 'NULL'] and boundary == "'test'" %}
WHERE ts >= coalesce(validation_cut, test_cut)
{%- endif %}
{%- if validated == 'true' and gap not in ['0', 'NULL'] and boundary == "'test'" and session != 'NULL' %}
WHERE ts >= coalesce(validation_cut, test_cut) - {{ gap }}
{%- endif %}
{%- if validated == 'true' and boundary == "'test'" and session != 'NULL' %}
    OR session_end >= coalesce(validation_cut, test_cut)
{%- endif %}
{%- if validated == 'true' and gap in ['0', 'NULL'] and boundary == "'train'" %}
WHERE ts > coalesce(validation_cut, test_cut)
{%- endif %}
{%- if validated == 'true' and gap not in ['0', 'NULL'] and boundary == "'train'" and session != 'NULL' %}
WHERE ts > coalesce(validation_cut, test_cut) - {{ gap }}
{%- endif %}
{%- if validated == 'true' and boundary == "'train'" and session != 'NULL' %}
    OR session_end > coalesce(validation_cut, test_cut)
{%- endif %}
{%- if validated == 'true' and gap not in ['0', 'NULL'] and boundary == "'test'" and session == 'NULL' %}
WHERE ts >= coalesce(validation_cut, test_cut) - {{ gap }}
{%- endif %}
{%- if validated == 'true' and gap not in ['0', 'NULL'] and boundary == "'train'" and session == 'NULL' %}
WHERE ts > coalesce(validation_cut, test_cut) - {{ gap }}
{%- endif %}
{%- endmacro %}

{% macro _sessions_cut_short(events, outcomes) %}
-- Drop the rows in a window whose session began before it.
WITH starts AS (
    SELECT pos, outcome, first_value(outcome) OVER (PARTITION BY user_id, session_id ORDER BY ts) AS began_in
    FROM {{ events }} LEFT JOIN {{ outcomes }} USING (pos)
)
SELECT
    pos,
    CASE
        WHEN outcome = began_in OR outcome NOT IN ('validation', 'test') THEN outcome
        WHEN outcome = 'test' THEN 'straddling'
        ELSE 'validation_straddling'
    END AS outcome
FROM starts
WHERE outcome IS NOT NULL
{%- endmacro %}

{% macro _targets_held(cleaned, outcomes, moment) %}
-- The rows in the held-out windows.
SELECT *, {{ moment }} AS moment
FROM {{ cleaned }} INNER JOIN {{ outcomes }} USING (pos)
WHERE outcome IN ('validation', 'test')
{%- endmacro %}

{% macro _targets_sessions(held) %}
-- All rows of a session count as of the moment of its last.
SELECT
    pos, user_id, outcome,
    first_value(moment) OVER (PARTITION BY user_id, outcome, session_id ORDER BY moment DESC) AS moment
FROM {{ held }}
{%- endmacro %}

{% macro _targets_chosen(held, user_key, item_key, time_key, target, seed) %}
-- The moment to score in each user's window.
{%- if target in ["'all'", "'last'", "'last_session'"] %}
SELECT user_id, outcome, max(moment) AS target_moment
{%- endif %}
{%- if target in ["'first'", "'first_session'"] %}
SELECT user_id, outcome, min(moment) AS target_moment
{%- endif %}
{%- if target == "'random'" %}
SELECT user_id, outcome, moment AS target_moment
{%- endif %}
FROM {{ held }}
{%- if target in ["'all'", "'first'", "'last'", "'first_session'", "'last_session'"] %}
GROUP BY user_id, outcome
{%- endif %}
{%- if target == "'random'" %}
QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, outcome ORDER BY moment)
    = 1 + CAST('0x' || substr(md5(concat_ws(
        ':', 'target', {{ seed }}, {{ user_key }}, min({{ time_key }}) OVER (PARTITION BY user_id, outcome)
    )), 1, 15) AS BIGINT) % count(*) OVER (PARTITION BY user_id, outcome)
{%- endif %}
{%- endmacro %}

{% macro _targets_scored(held, chosen, outcomes) %}
-- Score the rows at that moment.
SELECT
    pos,
    CASE
        WHEN moment = target_moment THEN outcome
        WHEN outcome = 'test' AND moment < target_moment THEN 'context'
        WHEN outcome = 'test' THEN 'after_target'
        WHEN moment < target_moment THEN 'validation_context'
        ELSE 'validation_after_target'
    END AS outcome
FROM {{ held }} INNER JOIN {{ chosen }} USING (user_id, outcome)
UNION ALL
SELECT pos, outcome FROM {{ outcomes }} WHERE outcome NOT IN ('validation', 'test')
{%- endmacro %}

{% macro _rolling_cuts(events, folds, fold, horizon, step, end, validation) %}
-- This fold's windows.
WITH ending AS (
    SELECT
{%- if step == 'NULL' and end == 'NULL' %}
        max(ts) - ({{ folds }} - 1 - {{ fold }}) * {{ horizon }} AS test_end
{%- endif %}
{%- if step != 'NULL' and end == 'NULL' %}
        max(ts) - ({{ folds }} - 1 - {{ fold }}) * {{ step }} AS test_end
{%- endif %}
{%- if end == 'NULL' %}
    FROM {{ events }}
{%- endif %}
{%- if step == 'NULL' and end != 'NULL' %}
        {{ end }} - ({{ folds }} - 1 - {{ fold }}) * {{ horizon }} AS test_end
{%- endif %}
{%- if step != 'NULL' and end != 'NULL' %}
        {{ end }} - ({{ folds }} - 1 - {{ fold }}) * {{ step }} AS test_end
{%- endif %}
)
SELECT test_end - {{ horizon }} AS test_cut, test_end, test_end - {{ horizon }} - {{ validation }} AS validation_cut
FROM ending
{%- endmacro %}

{% macro _log_fold_has_train(events, cuts, folds, fold, gap, boundary, per_second) %}
WITH span AS (SELECT min(ts) AS first_ts, max(ts) AS last_ts FROM {{ events }}),
train AS (SELECT validation_cut - {{ gap }} AS train_end FROM {{ cuts }})
SELECT concat(
    'folds=', {{ folds }}, ' with these windows and this gap leaves fold ', {{ fold }},
    ' no train: it would end at ', {{ sqlsplit._time_text('train_end', per_second) }},
    ', and the log runs from ', {{ sqlsplit._time_text('first_ts', per_second) }},
    ' to ', {{ sqlsplit._time_text('last_ts', per_second) }}, '.'
) AS problem
FROM span CROSS JOIN train
WHERE train_end < first_ts OR (train_end = first_ts AND {{ boundary }} = 'test')
{%- endmacro %}

{% macro _rolling_outcomes(
    events, cuts, folds, fold, end, validation, gap, train_window, boundary
) %}
-- Hold out the windows, and drop what lies outside them and train.
SELECT
    pos,
    CASE
{%- if boundary == "'test'" %}
        WHEN ts < validation_cut - {{ gap }} THEN 'outside_window'
{%- endif %}
{%- if end == 'NULL' and boundary == "'test'" %}
        WHEN ts >= test_end AND {{ fold }} < {{ folds }} - 1 THEN 'outside_window'
{%- endif %}
{%- if end != 'NULL' and boundary == "'test'" %}
        WHEN ts >= test_end THEN 'outside_window'
{%- endif %}
{%- if boundary == "'test'" %}
        WHEN ts >= test_cut THEN 'test'
{%- endif %}
{%- if boundary == "'train'" %}
        WHEN ts <= validation_cut - {{ gap }} THEN 'outside_window'
        WHEN ts > test_end THEN 'outside_window'
        WHEN ts > test_cut THEN 'test'
{%- endif %}
{%- if gap not in ['0', 'NULL'] and boundary == "'test'" %}
        WHEN ts >= test_cut - {{ gap }} THEN 'gap'
{%- endif %}
{%- if gap not in ['0', 'NULL'] and boundary == "'train'" %}
        WHEN ts > test_cut - {{ gap }} THEN 'gap'
{%- endif %}
{%- if validation not in ['0', 'NULL'] and boundary == "'test'" %}
        WHEN ts >= validation_cut THEN 'validation'
{%- endif %}
{%- if validation not in ['0', 'NULL'] and boundary == "'train'" %}
        WHEN ts > validation_cut THEN 'validation'
{%- endif %}
{%- if validation not in ['0', 'NULL'] and gap not in ['0', 'NULL'] %}
        ELSE 'validation_gap'
{%- endif %}
    END AS outcome
FROM {{ events }} CROSS JOIN {{ cuts }}
{%- if boundary == "'test'" %}
WHERE ts >= validation_cut - {{ gap }}
{%- endif %}
{%- if boundary == "'train'" %}
WHERE ts > validation_cut - {{ gap }}
{%- endif %}
{%- if train_window not in ['0', 'NULL'] and boundary == "'test'" %}
    OR ts < validation_cut - {{ gap }} - {{ train_window }}
{%- endif %}
{%- if train_window not in ['0', 'NULL'] and boundary == "'train'" %}
    OR ts <= validation_cut - {{ gap }} - {{ train_window }}
{%- endif %}
{%- endmacro %}

{% macro _arguments_stable_ids(by, test_count, validation_count) %}
SELECT 'stable holds out by draws and shares, so it goes with neither by=newest nor a number of users.' AS problem
WHERE {{ by }} = 'newest' OR coalesce({{ test_count }}, {{ validation_count }}) IS NOT NULL
{%- endmacro %}

{% macro _holdout_users_draws(events, user_key, item_key, time_key, seed) %}
-- Each user, with a seeded draw.
SELECT
    user_id,
    min(ts) AS arrival,
    CAST('0x' || substr(md5(concat_ws(
        ':', 'user', {{ seed }}, {{ user_key }}
    )), 1, 15) AS BIGINT) AS draw
FROM {{ events }}
GROUP BY user_id
{%- endmacro %}

{% macro _log_some_stay(draws, noun, test, test_count, validation, validation_count) %}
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
{%- endmacro %}

{% macro _holdout_users_held(draws, test, test_count, validation, validation_count, by) %}
-- The users who are held out.
WITH sizes AS (
    SELECT
{%- if test_count in ['0', 'NULL'] %}
        ceil(count(*) * {{ test }}) AS test_users,
{%- endif %}
{%- if test_count not in ['0', 'NULL'] %}
        coalesce({{ test_count }}, ceil(count(*) * {{ test }})) AS test_users,
{%- endif %}
{%- if validation_count in ['0', 'NULL'] %}
        ceil(count(*) * {{ validation }}) AS validation_users
{%- endif %}
{%- if validation_count not in ['0', 'NULL'] %}
        coalesce({{ validation_count }}, ceil(count(*) * {{ validation }})) AS validation_users
{%- endif %}
    FROM {{ draws }}
),
ranked AS (
{%- if by == "'random'" %}
    SELECT *, ROW_NUMBER() OVER (ORDER BY draw, user_id) AS row_rank FROM {{ draws }}
{%- endif %}
{%- if by == "'newest'" %}
    SELECT *, ROW_NUMBER() OVER (ORDER BY -arrival, draw, user_id) AS row_rank FROM {{ draws }}
{%- endif %}
)
SELECT user_id, CASE WHEN row_rank <= test_users THEN 'test' ELSE 'validation' END AS outcome
FROM ranked CROSS JOIN sizes
WHERE row_rank <= test_users + validation_users
{%- endmacro %}

{% macro _stable_users(draws, test, validation) %}
-- Hold out what draws below the shares.
WITH scaled AS (SELECT user_id, CAST(draw AS DOUBLE) / 1152921504606846976 AS share FROM {{ draws }})
SELECT user_id, CASE WHEN share < CAST({{ test }} AS DOUBLE) THEN 'test' ELSE 'validation' END AS outcome
FROM scaled
WHERE share < CAST({{ test }} + {{ validation }} AS DOUBLE)
{%- endmacro %}

{% macro _holdout_users_all_scored(events, held) %}
-- With no fold-in, all their rows are scored.
SELECT pos, outcome FROM {{ events }} INNER JOIN {{ held }} USING (user_id)
{%- endmacro %}

{% macro _holdout_users_in_time(events, held, recency) %}
-- Their rows, the earliest first.
SELECT
    pos, user_id, outcome AS part,
    ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY {{ recency }}) AS row_rank
FROM {{ events }} INNER JOIN {{ held }} USING (user_id)
{%- endmacro %}

{% macro _sessions_first_rows(events_with_rest) %}
-- Let each session's first row stand for it.
SELECT *
FROM {{ events_with_rest }}
QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, session_id ORDER BY ts, item_id, rest, pos) = 1
{%- endmacro %}

{% macro _holdout_users_by_draw(events_with_rest, held, user_key, item_key, time_key, seed) %}
-- Their rows, in the order of seeded draws.
WITH theirs AS (SELECT * FROM {{ events_with_rest }} SEMI JOIN {{ held }} USING (user_id)),
drawn AS (
    -- Each row, with a seeded draw.
    WITH repeated AS (
        SELECT user_id, item_id
        FROM theirs
        GROUP BY user_id, item_id, {{ time_key }}
        HAVING count(*) > 1
    ),
    numbered AS (
        SELECT pos, ROW_NUMBER() OVER (PARTITION BY user_id, item_id, {{ time_key }} ORDER BY ts, rest, pos) - 1 AS occurrence
        FROM theirs SEMI JOIN repeated USING (user_id, item_id)
    )
    SELECT pos, user_id, CAST('0x' || substr(md5(concat_ws(
        ':', 'row', {{ seed }}, length(CAST({{ user_key }} AS STRING)),
        {{ user_key }}, {{ item_key }}, {{ time_key }}, coalesce(occurrence, 0)
    )), 1, 15) AS BIGINT) AS draw
    FROM theirs LEFT JOIN numbered USING (pos)
)
SELECT pos, user_id, outcome AS part, ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY draw, pos) AS row_rank
FROM drawn INNER JOIN {{ held }} USING (user_id)
{%- endmacro %}

{% macro _holdout_users_outcomes(timelines, fold_in) %}
-- The first of them are context, and the rest are scored.
WITH sized AS (
    SELECT *, floor(count(*) OVER (PARTITION BY user_id) * {{ fold_in }}) AS context_rows FROM {{ timelines }}
)
SELECT
    pos,
    CASE
        WHEN row_rank > context_rows AND context_rows > 0 THEN part
        WHEN part = 'test' AND context_rows > 0 THEN 'context'
        WHEN part = 'test' THEN 'short_user'
        WHEN context_rows > 0 THEN 'validation_context'
        ELSE 'validation_short_user'
    END AS outcome
FROM sized
{%- endmacro %}

{% macro _holdout_items_draws(events, user_key, item_key, time_key, seed) %}
-- Each item, with a seeded draw.
SELECT
    item_id,
    min(ts) AS arrival,
    CAST('0x' || substr(md5(concat_ws(
        ':', 'item', {{ seed }}, {{ item_key }}
    )), 1, 15) AS BIGINT) AS draw
FROM {{ events }}
GROUP BY item_id
{%- endmacro %}

{% macro _holdout_items_held(draws, test, validation, by) %}
-- The items that are held out.
WITH sizes AS (
    SELECT ceil(count(*) * {{ test }}) AS test_items, ceil(count(*) * {{ validation }}) AS validation_items
    FROM {{ draws }}
),
ranked AS (
{%- if by == "'random'" %}
    SELECT *, ROW_NUMBER() OVER (ORDER BY draw, item_id) AS row_rank FROM {{ draws }}
{%- endif %}
{%- if by == "'newest'" %}
    SELECT *, ROW_NUMBER() OVER (ORDER BY -arrival, draw, item_id) AS row_rank FROM {{ draws }}
{%- endif %}
)
SELECT item_id, CASE WHEN row_rank <= test_items THEN 'test' ELSE 'validation' END AS outcome
FROM ranked CROSS JOIN sizes
WHERE row_rank <= test_items + validation_items
{%- endmacro %}

{% macro _stable_items(draws, test, validation) %}
-- Hold out what draws below the shares.
WITH scaled AS (SELECT item_id, CAST(draw AS DOUBLE) / 1152921504606846976 AS share FROM {{ draws }})
SELECT item_id, CASE WHEN share < CAST({{ test }} AS DOUBLE) THEN 'test' ELSE 'validation' END AS outcome
FROM scaled
WHERE share < CAST({{ test }} + {{ validation }} AS DOUBLE)
{%- endmacro %}

{% macro _holdout_items_outcomes(events, held) %}
-- All their rows are scored.
SELECT pos, outcome FROM {{ events }} INNER JOIN {{ held }} USING (item_id)
{%- endmacro %}

{% macro _arguments_stable_rows(per_user) %}
SELECT 'stable does not go with per_user, whose sizes change as the log grows.' AS problem
WHERE {{ per_user }}
{%- endmacro %}

{% macro _draw_rows(events_with_rest, user_key, item_key, time_key, seed) %}
-- Each row, with a seeded draw.
WITH repeated AS (
    SELECT user_id, item_id
    FROM {{ events_with_rest }}
    GROUP BY user_id, item_id, {{ time_key }}
    HAVING count(*) > 1
),
numbered AS (
    SELECT pos, ROW_NUMBER() OVER (PARTITION BY user_id, item_id, {{ time_key }} ORDER BY ts, rest, pos) - 1 AS occurrence
    FROM {{ events_with_rest }} SEMI JOIN repeated USING (user_id, item_id)
)
SELECT pos, user_id, CAST('0x' || substr(md5(concat_ws(
    ':', 'row', {{ seed }}, length(CAST({{ user_key }} AS STRING)),
    {{ user_key }}, {{ item_key }}, {{ time_key }}, coalesce(occurrence, 0)
)), 1, 15) AS BIGINT) AS draw
FROM {{ events_with_rest }} LEFT JOIN numbered USING (pos)
{%- endmacro %}

{% macro _random_split_sizes(draws, test, validation) %}
-- How many of all rows are test, and how many validation.
SELECT
    CAST(ceil(count(*) * {{ test }}) AS BIGINT) AS test_rows,
    CAST(ceil(count(*) * {{ validation }}) AS BIGINT) AS validation_rows
FROM {{ draws }}
{%- endmacro %}

{% macro _random_split_outcomes(draws, sizes) %}
-- Hold out the rows that have the smallest draws.
WITH ranked AS (
    SELECT *, ROW_NUMBER() OVER (ORDER BY draw, pos) AS row_rank FROM {{ draws }}
)
SELECT pos, CASE WHEN row_rank <= test_rows THEN 'test' ELSE 'validation' END AS outcome
FROM ranked CROSS JOIN {{ sizes }}
WHERE row_rank <= test_rows + validation_rows
{%- endmacro %}

{% macro _random_split_per_user(draws, test, validation) %}
-- Hold out the rows of each user that have the smallest draws.
WITH sizes AS (
    SELECT
        user_id,
        count(*) AS row_count,
        CAST(ceil(count(*) * {{ test }}) AS BIGINT) AS test_rows,
        CAST(ceil(count(*) * {{ validation }}) AS BIGINT) AS validation_rows
    FROM {{ draws }}
    GROUP BY user_id
),
drawn AS (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY draw, pos) AS row_rank
    FROM {{ draws }} INNER JOIN sizes USING (user_id)
    QUALIFY row_rank <= test_rows + validation_rows
)
SELECT
    pos,
    CASE
        WHEN row_count <= test_rows + validation_rows THEN 'short_user'
        WHEN row_rank <= test_rows THEN 'test'
        ELSE 'validation'
    END AS outcome
FROM drawn
{%- endmacro %}

{% macro _stable_rows(draws, test, validation) %}
-- Hold out what draws below the shares.
WITH scaled AS (SELECT pos, CAST(draw AS DOUBLE) / 1152921504606846976 AS share FROM {{ draws }})
SELECT pos, CASE WHEN share < CAST({{ test }} AS DOUBLE) THEN 'test' ELSE 'validation' END AS outcome
FROM scaled
WHERE share < CAST({{ test }} + {{ validation }} AS DOUBLE)
{%- endmacro %}

{% macro _k_fold_places(events_with_rest, user_key, item_key, time_key, by, seed) %}
-- Each row's place in the order of the draws, and how many places there are.
WITH draws AS (
{%- if by == "'row'" %}
    -- Each row, with a seeded draw.
    WITH repeated AS (
        SELECT user_id, item_id
        FROM {{ events_with_rest }}
        GROUP BY user_id, item_id, {{ time_key }}
        HAVING count(*) > 1
    ),
    numbered AS (
        SELECT pos, ROW_NUMBER() OVER (PARTITION BY user_id, item_id, {{ time_key }} ORDER BY ts, rest, pos) - 1 AS occurrence
        FROM {{ events_with_rest }} SEMI JOIN repeated USING (user_id, item_id)
    )
    SELECT pos, user_id, CAST('0x' || substr(md5(concat_ws(
        ':', 'row', {{ seed }}, length(CAST({{ user_key }} AS STRING)),
        {{ user_key }}, {{ item_key }}, {{ time_key }}, coalesce(occurrence, 0)
{%- endif %}
{%- if by == "'user'" %}
    SELECT user_id, CAST('0x' || substr(md5(concat_ws(
        ':', 'user', {{ seed }}, {{ user_key }}
{%- endif %}
    )), 1, 15) AS BIGINT) AS draw
{%- if by == "'row'" %}
    FROM {{ events_with_rest }} LEFT JOIN numbered USING (pos)
{%- endif %}
{%- if by == "'user'" %}
    FROM {{ events_with_rest }}
    GROUP BY user_id
{%- endif %}
),
ranked AS (
{%- if by == "'row'" %}
    SELECT *, ROW_NUMBER() OVER (ORDER BY draw, pos) AS row_rank FROM draws
{%- endif %}
{%- if by == "'user'" %}
    SELECT *, ROW_NUMBER() OVER (ORDER BY draw, user_id) AS row_rank FROM draws
{%- endif %}
)
{%- if by == "'row'" %}
SELECT pos, row_rank - 1 AS place, (SELECT count(*) FROM draws) AS places FROM ranked
{%- endif %}
{%- if by == "'user'" %}
SELECT pos, row_rank - 1 AS place, (SELECT count(*) FROM draws) AS places
FROM {{ events_with_rest }} INNER JOIN ranked USING (user_id)
{%- endif %}
{%- endmacro %}

{% macro _log_enough_for_folds(places, k, by) %}
SELECT concat('k=', {{ k }}, ' folds need at least as many ', {{ by }}, 's, and the log has ', max(places), '.') AS problem
FROM {{ places }}
HAVING max(places) < {{ k }}
{%- endmacro %}

{% macro _k_fold_outcomes(places, k, fold) %}
-- Hold out this fold's stretch of the places.
SELECT pos, 'test' AS outcome
FROM {{ places }}
WHERE place * {{ k }} >= {{ fold }} * places AND place * {{ k }} < ({{ fold }} + 1) * places
{%- endmacro %}

{% macro _dedup(events, keep, recency) %}
-- Drop all but one row of each user and item.
SELECT pos, 'duplicate' AS outcome
FROM {{ events }}
{%- if keep == "'first'" %}
QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, item_id ORDER BY {{ recency }}) > 1
{%- endif %}
{%- if keep == "'last'" %}
QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, item_id ORDER BY {{ recency }} DESC) > 1
{%- endif %}
{%- endmacro %}

{% macro _drop_repeats(events, recency) %}
-- Drop a row whose item is that of the user's previous row.
SELECT pos, 'repeat' AS outcome
FROM {{ events }}
QUALIFY item_id = lag(item_id) OVER (PARTITION BY user_id ORDER BY {{ recency }})
{%- endmacro %}

{% macro _arguments_a_size(k, min_user_rows, min_item_rows) %}
SELECT 'k_core needs k, min_user_rows or min_item_rows.' AS problem
WHERE coalesce({{ k }}, {{ min_user_rows }}, {{ min_item_rows }}) IS NULL
{%- endmacro %}

{% macro _k_core_counts(events, k, min_user_rows, min_item_rows) %}
-- How many rows each user and each item has to spare.
SELECT user_id, NULL AS item_id, count(*) - coalesce({{ min_user_rows }}, {{ k }}, 1) AS spare, 0 AS rounds_done
FROM {{ events }}
GROUP BY user_id
UNION ALL
SELECT NULL, item_id, count(*) - coalesce({{ min_item_rows }}, {{ k }}, 1), 0
FROM {{ events }}
GROUP BY item_id
{%- endmacro %}

{% macro _k_core_recounts(events, counts, rounds) %}
-- Go round until every user and item that is left has enough rows.
WITH RECURSIVE recounts AS (
    SELECT * FROM {{ counts }}
    UNION ALL (
        WITH item_losses AS (
            SELECT item_id, count(*) AS lost
            FROM {{ events }} SEMI JOIN (SELECT user_id FROM recounts WHERE spare < 0) AS going USING (user_id)
            GROUP BY item_id
        ),
        items AS (
            SELECT
                item_id,
                spare - coalesce(lost, 0) AS spare,
{%- if rounds in ['0', 'NULL'] %}
                spare < coalesce(lost, 0) AS goes,
{%- endif %}
{%- if rounds not in ['0', 'NULL'] %}
                spare < CASE WHEN {{ rounds }} IS NULL THEN coalesce(lost, 0) ELSE 0 END AS goes,
{%- endif %}
                rounds_done
            FROM recounts LEFT JOIN item_losses USING (item_id)
            WHERE item_id IS NOT NULL AND spare IS NOT NULL
        ),
        user_losses AS (
            SELECT user_id, count(*) AS lost
            FROM {{ events }} SEMI JOIN (SELECT item_id FROM items WHERE goes) AS going USING (item_id)
            GROUP BY user_id
        ),
        recounted AS (
            SELECT
                user_id,
                NULL AS item_id,
                CASE WHEN spare >= 0 THEN spare - coalesce(lost, 0) END AS spare,
                rounds_done + 1 AS rounds_done
            FROM recounts LEFT JOIN user_losses USING (user_id)
            WHERE user_id IS NOT NULL AND spare IS NOT NULL
            UNION ALL
            SELECT NULL, item_id, CASE WHEN NOT goes THEN spare END, rounds_done + 1 FROM items
        )
        SELECT * FROM recounted WHERE EXISTS (SELECT 1 FROM recounts WHERE spare < 0)
{%- if rounds not in ['0', 'NULL'] %}
            AND coalesce(rounds_done <= {{ rounds }}, true)
{%- endif %}
    )
)
SELECT * FROM recounts
{%- endmacro %}

{% macro _k_core_outcomes(events, recounts) %}
-- Drop the rows of the users and items that went.
WITH users AS (SELECT user_id FROM {{ recounts }} WHERE spare IS NULL AND user_id IS NOT NULL),
items AS (SELECT item_id FROM {{ recounts }} WHERE spare IS NULL AND item_id IS NOT NULL)
SELECT pos, 'k_core' AS outcome FROM {{ events }} INNER JOIN users USING (user_id)
UNION ALL
SELECT pos, 'k_core' FROM {{ events }} INNER JOIN items USING (item_id) ANTI JOIN users USING (user_id)
{%- endmacro %}

{% macro _k_core_without_repeats_start(events, recency) %}
-- Every row, with its place among the user's.
SELECT
    pos, user_id, item_id,
    ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY {{ recency }}) AS row_rank,
    CAST(NULL AS STRING) AS outcome,
    0 AS rounds_done
FROM {{ events }}
{%- endmacro %}

{% macro _k_core_without_repeats_passes(start, k, min_user_rows, min_item_rows, rounds) %}
-- Go round until no row is a repeat, and every user and item has enough.
WITH RECURSIVE passes AS (
    SELECT * FROM {{ start }}
    UNION ALL (
        SELECT
            pos, user_id, item_id, row_rank,
            CASE
                WHEN item_id = lag(item_id) OVER (PARTITION BY user_id ORDER BY row_rank) THEN 'repeat'
                WHEN count(*) OVER (PARTITION BY user_id) < coalesce({{ min_user_rows }}, {{ k }}, 1) THEN 'k_core'
                WHEN count(*) OVER (PARTITION BY item_id) < coalesce({{ min_item_rows }}, {{ k }}, 1) THEN 'k_core'
            END AS outcome,
            rounds_done + 1 AS rounds_done
        FROM passes
        WHERE outcome IS NULL
            AND EXISTS (SELECT 1 FROM passes WHERE outcome IS NOT NULL OR rounds_done = 0)
{%- if rounds not in ['0', 'NULL'] %}
            AND coalesce(rounds_done < {{ rounds }}, true)
{%- endif %}
    )
)
SELECT * FROM passes WHERE outcome IS NOT NULL
{%- endmacro %}

{% macro _k_core_without_repeats_outcomes(passes) %}
-- Drop what any round picked.
SELECT pos, outcome FROM {{ passes }} WHERE outcome IS NOT NULL
{%- endmacro %}

{% macro _sessionize_starts(events, gap) %}
-- The time at which each row's session starts.
WITH pauses AS (
    SELECT
        pos, user_id, ts,
        coalesce(ts - lag(ts) OVER (PARTITION BY user_id ORDER BY ts) > {{ gap }}, true) AS opens
    FROM {{ events }}
)
SELECT pos, user_id, opens, last_value(CASE WHEN opens THEN ts END IGNORE NULLS) OVER (PARTITION BY user_id ORDER BY ts) AS started
FROM pauses
{%- endmacro %}

{% macro _sessionize_users(starts, user_key, item_key, time_key) %}
-- What puts the users in order.
SELECT user_id, CAST({{ user_key }} AS STRING) AS user_order FROM {{ starts }} GROUP BY user_id
{%- endmacro %}

{% macro _sessionize_outcomes(starts, users) %}
-- Number the sessions.
WITH sessions AS (
    SELECT pos, started, user_order FROM {{ starts }} INNER JOIN {{ users }} USING (user_id) WHERE opens
),
later AS (
    SELECT pos, started, user_order FROM {{ starts }} INNER JOIN {{ users }} USING (user_id) WHERE NOT opens
),
ranked AS (
    SELECT *, ROW_NUMBER() OVER (ORDER BY started, user_order) AS row_rank FROM sessions
)
SELECT pos, CAST(row_rank - 1 AS BIGINT) AS session_id FROM ranked
UNION ALL
SELECT later.pos, CAST(row_rank - 1 AS BIGINT) FROM later INNER JOIN ranked USING (started, user_order)
{%- endmacro %}

{% macro _assigned_validation_context(labelled) %}
-- The rows that are context for validation. Test's context comes later.
SELECT pos
FROM {{ labelled }}
WHERE part = 'context' AND assigned NOT IN ('test', 'context') AND coalesce(replace(assigned, 'validation_', ''), '')
    IN ('train', 'validation', 'test', 'context', 'after_target', 'straddling', 'gap')
UNION ALL
SELECT pos FROM (
    SELECT pos
    FROM {{ labelled }}
    WHERE part = 'context' AND (
        ts <= (SELECT max(ts) FROM {{ labelled }} WHERE part = 'validation')
        OR user_id NOT IN (SELECT user_id FROM {{ labelled }} WHERE part IN ('test', 'dropped') AND user_id IS NOT NULL)
    )
) SEMI JOIN (FROM {{ labelled }} WHERE NOT coalesce(replace(assigned, 'validation_', ''), '')
    IN ('train', 'validation', 'test', 'context', 'after_target', 'straddling', 'gap')) USING (pos)
{%- endmacro %}

{% macro _drop_cold(drawn_context, history, items, labelled, users, validation_context) %}
-- Drop the scored rows of users and items that the model does not know.
WITH known_items AS (
    SELECT item_id FROM {{ labelled }} WHERE part = 'train' GROUP BY item_id
),
known_users AS (
    SELECT
        user_id,
{%- if drawn_context == 'false' %}
        bool_or(part = 'train') OR min(CASE WHEN early.pos IS NOT NULL THEN ts END) <= min(CASE WHEN part = 'validation' THEN ts END)
{%- endif %}
{%- if drawn_context == 'true' %}
        bool_or(part = 'train') OR bool_or(early.pos IS NOT NULL)
{%- endif %}
            AS by_validation,
{%- if drawn_context == 'false' %}
        bool_or(part = 'train') OR min(CASE WHEN part = 'context' THEN ts END) <= min(CASE WHEN part = 'test' THEN ts END)
{%- endif %}
{%- if drawn_context == 'true' %}
        bool_or(part = 'train') OR bool_or(part = 'context')
{%- endif %}
            AS by_test
    FROM {{ labelled }} AS entries
    LEFT JOIN {{ validation_context }} AS early ON entries.pos = early.pos
{%- if history == 'true' %}
    LEFT JOIN known_items ON entries.item_id = known_items.item_id
    WHERE known_items.item_id IS NOT NULL OR (NOT {{ items }} AND part IN ('validation', 'test'))
{%- endif %}
    GROUP BY user_id
),
judged AS (
    SELECT
        pos,
        CASE
{%- if history == 'true' %}
            WHEN known_items.item_id IS NULL AND ({{ items }} OR part NOT IN ('validation', 'test')) THEN 'cold_history'
            WHEN part NOT IN ('validation', 'test') THEN NULL
{%- endif %}
            WHEN {{ users }} AND NOT coalesce(CASE WHEN part = 'test' THEN by_test ELSE by_validation END, false)
                THEN 'cold_user'
            WHEN {{ items }} AND known_items.item_id IS NULL THEN 'cold_item'
        END AS outcome
    FROM {{ labelled }} AS scored
    LEFT JOIN known_users ON scored.user_id = known_users.user_id
    LEFT JOIN known_items ON scored.item_id = known_items.item_id
{%- if history == 'false' %}
    WHERE part IN ('validation', 'test')
{%- endif %}
{%- if history == 'true' %}
    WHERE part <> 'train'
{%- endif %}
)
SELECT pos, outcome FROM judged WHERE outcome IS NOT NULL
{%- endmacro %}

{% macro _assigned_held(labelled) %}
-- What the protocol said of each row that it held out.
SELECT pos, CASE WHEN part IN ('validation', 'test') THEN part ELSE assigned END AS outcome
FROM {{ labelled }}
WHERE part IN ('validation', 'test') OR (part <> 'train' AND coalesce(replace(assigned, 'validation_', ''), '')
    IN ('train', 'validation', 'test', 'context', 'after_target', 'straddling', 'gap'))
{%- endmacro %}

{% macro _assigned_need_windows(labelled, frozen, folds_in, drawn_context) %}
WITH users AS (
    SELECT
        bool_or(part IN ('validation', 'test')) AS scored,
        bool_or(part = 'train' OR assigned = 'train') IS TRUE AS trained,
        bool_or(assigned IN ('context', 'validation_context')) AS has_context,
        bool_or(assigned IN ('after_target', 'validation_after_target')) AS set_aside,
        min(coalesce(reason, part)) FILTER (NOT coalesce(replace(assigned, 'validation_', ''), '')
            IN ('train', 'validation', 'test', 'context', 'after_target', 'straddling', 'gap') AND CASE part
            WHEN 'context' THEN NOT coalesce({{ folds_in }}, {{ drawn_context }})
            WHEN 'dropped' THEN coalesce(reason, '') NOT IN ('cold_history', 'outside_window', 'short_user', 'train_k_core')
        END) AS unplaced
    FROM {{ labelled }}
    WHERE {{ frozen }}
    GROUP BY user_id
)
SELECT CASE
    WHEN bool_or(scored AND unplaced IS NOT NULL) THEN concat(
        'frozen must know whether a row that is labelled ''', min(unplaced) FILTER (scored), ''' came before or after the cut. ',
        'Give the protocol keep_assigned, and keep its column assigned.'
    )
    WHEN {{ folds_in }} IS NULL AND NOT {{ drawn_context }}
        AND bool_or(scored AND has_context) AND NOT bool_or(scored AND trained) THEN concat(
        'frozen must know whether context is a fold-in, since no scored user has a train row. ',
        'Set folds_in to true after holdout_users, and else to false.'
    )
    WHEN coalesce({{ folds_in }}, {{ drawn_context }}) AND bool_or(set_aside) THEN concat(
        'frozen must tell the fold-in from the context that eligible adds to it. ',
        'Leave out eligible, and give its column to score as relevance.'
    )
END AS problem
FROM users
{%- endmacro %}

{% macro _assigned_less_fold_in(assigned, frozen, folds_in, drawn_context) %}
-- Context that new users bring with them is not held out from a frozen model.
SELECT pos, outcome
FROM {{ assigned }}
WHERE NOT ({{ frozen }} AND coalesce({{ folds_in }}, {{ drawn_context }}) AND outcome IN ('context', 'validation_context'))
{%- endmacro %}

{% macro _drop_seen(assigned, drawn_context, folds_in, frozen, labelled, recency) %}
-- Drop the scored rows whose item the user has met before.
WITH scored AS (
    SELECT
        pos, user_id, item_id, part,
        first_value({{ recency }}) OVER (
            PARTITION BY user_id, part ORDER BY {{ recency }}
        ) AS first_scored
    FROM {{ labelled }}
    WHERE part IN ('validation', 'test')
),
met AS (
    SELECT
        user_id,
        item_id,
{%- if frozen == 'false' %}
        min(CASE WHEN (outcome IN ('test', 'context', 'after_target', 'straddling', 'gap')) IS NOT TRUE
{%- endif %}
{%- if frozen == 'true' %}
        min(CASE WHEN ((outcome IN ('test', 'context', 'after_target', 'straddling', 'gap') OR outcome LIKE 'validation%')) IS NOT TRUE
{%- endif %}
            THEN {{ recency }}
        END) AS first_for_validation,
{%- if frozen == 'false' %}
        min(CASE WHEN (false) IS NOT TRUE
{%- endif %}
{%- if frozen == 'true' %}
        min(CASE WHEN ((outcome IN ('test', 'context', 'after_target', 'straddling', 'gap'))) IS NOT TRUE
{%- endif %}
            THEN {{ recency }}
        END) AS first_for_test,
        bool_or(part = 'train') AS in_train
    FROM {{ labelled }}
    SEMI JOIN scored USING (user_id, item_id)
    LEFT JOIN {{ assigned }} USING (pos)
{%- if drawn_context == 'false' %}
    WHERE part <> 'test'
{%- endif %}
{%- if drawn_context == 'true' %}
    WHERE part IN ('train', 'context')
{%- endif %}
    GROUP BY user_id, item_id
)
SELECT pos, 'seen' AS outcome
FROM scored INNER JOIN met USING (user_id, item_id)
{%- if drawn_context == 'false' %}
WHERE in_train OR CASE WHEN part = 'test' THEN first_for_test ELSE first_for_validation END < first_scored
{%- endif %}
{%- if drawn_context == 'true' %}
WHERE in_train OR CASE WHEN part = 'test' THEN first_for_test ELSE first_for_validation END IS NOT NULL
{%- endif %}
{%- endmacro %}

{% macro _train_k_core_train(labelled) %}
-- The rows of train.
SELECT pos, user_id, item_id FROM {{ labelled }} WHERE part = 'train'
{%- endmacro %}

{% macro _train_k_core_outcomes(events, labelled, outcomes) %}
-- Keep as context what a model can use of the removed rows.
WITH items AS (SELECT DISTINCT item_id AS kept_item FROM {{ events }} ANTI JOIN {{ outcomes }} USING (pos)),
users AS (SELECT DISTINCT user_id AS scored_user FROM {{ labelled }} WHERE part IN ('validation', 'test'))
SELECT pos, CASE WHEN kept_item IS NOT NULL AND scored_user IS NOT NULL THEN 'context' ELSE 'train_k_core' END AS outcome
FROM {{ events }}
INNER JOIN {{ outcomes }} USING (pos)
LEFT JOIN items ON item_id = kept_item
LEFT JOIN users ON user_id = scored_user
{%- endmacro %}

{% macro _pick_targets_scored(labelled, moment) %}
-- The scored rows.
SELECT *, {{ moment }} AS moment
FROM {{ labelled }}
WHERE part IN ('validation', 'test')
{%- endmacro %}

{% macro _pick_targets_new_users(candidates, labelled, moment, min_history, drawn_context) %}
-- The users who have too little history at their first scored row. All others have enough at each.
WITH starts AS (SELECT user_id, min(moment) AS first_scored FROM {{ candidates }} GROUP BY user_id)
SELECT user_id
FROM {{ labelled }} INNER JOIN starts USING (user_id)
GROUP BY user_id
HAVING count(
{%- if drawn_context == 'false' %}
    CASE WHEN part <> 'dropped' AND {{ moment }} < first_scored THEN 1 END
{%- endif %}
{%- if drawn_context == 'true' %}
    CASE WHEN part <> 'dropped' AND part IN ('train', 'context') THEN 1 END
{%- endif %}
) < {{ min_history }}
{%- endmacro %}

{% macro _pick_targets_with_history(
    candidates, labelled, new_users, recency, min_history, drawn_context
) %}
-- Leave out the scored rows that come too early for such a user.
WITH timelines AS (
    SELECT
        pos,
        part,
        ROW_NUMBER() OVER (
{%- if drawn_context == 'false' %}
            PARTITION BY user_id ORDER BY {{ recency }}
{%- endif %}
{%- if drawn_context == 'true' %}
            PARTITION BY user_id ORDER BY part IN ('train', 'context') DESC, {{ recency }}
{%- endif %}
        ) AS row_rank,
        count(CASE WHEN part = 'test' THEN 1 END) OVER (
            PARTITION BY user_id ORDER BY {{ recency }}
        ) AS tests_so_far
    FROM {{ labelled }} SEMI JOIN {{ new_users }} USING (user_id)
    WHERE part <> 'dropped'
),
too_early AS (
    SELECT pos
    FROM timelines
    WHERE CASE WHEN part = 'test' THEN row_rank ELSE row_rank - tests_so_far END <= {{ min_history }}
)
SELECT * FROM {{ candidates }} ANTI JOIN too_early USING (pos)
{%- endmacro %}

{% macro _pick_targets_targets(candidates, user_key, item_key, time_key, target, share, seed) %}
-- Those that stay scored.
WITH drawn AS (
    SELECT pos, user_id, part, moment
    FROM {{ candidates }}
{%- if share != 'NULL' %}
    QUALIFY ROW_NUMBER() OVER (
        PARTITION BY user_id, part
        ORDER BY CAST('0x' || substr(md5(concat_ws(
            ':', 'pick', {{ seed }}, length(CAST({{ user_key }} AS STRING)),
            {{ user_key }}, {{ item_key }}, {{ time_key }}
        )), 1, 15) AS BIGINT), moment
    ) <= count(*) OVER (PARTITION BY user_id, part) * {{ share }}
{%- endif %}
)
SELECT pos, user_id, moment
FROM drawn
{%- if target == "'first'" %}
QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, part ORDER BY moment) = 1
{%- endif %}
{%- if target == "'last'" %}
QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, part ORDER BY moment DESC) = 1
{%- endif %}
{%- endmacro %}

{% macro _pick_targets_outcomes(labelled, targets, moment, share, drawn_context) %}
-- What becomes of the other held-out rows.
WITH ends AS (SELECT user_id, max(moment) AS last_target FROM {{ targets }} GROUP BY user_id),
judged AS (
    SELECT
        pos,
        part,
        CASE
            WHEN last_target IS NULL THEN 'no_target'
{%- if share in ['0', 'NULL'] %}
            WHEN {{ moment }} < last_target THEN 'context'
{%- endif %}
{%- if share not in ['0', 'NULL'] and drawn_context == 'true' %}
            WHEN {{ moment }} < last_target OR {{ share }} IS NOT NULL THEN 'context'
{%- endif %}
{%- if drawn_context == 'true' %}
            WHEN part IN ('train', 'context') THEN 'context'
{%- endif %}
{%- if share not in ['0', 'NULL'] and drawn_context == 'false' %}
            WHEN {{ moment }} < last_target OR {{ share }} IS NOT NULL THEN 'context'
{%- endif %}
            ELSE 'after_target'
        END AS outcome
    FROM {{ labelled }}
    LEFT JOIN ends USING (user_id)
    ANTI JOIN {{ targets }} USING (pos)
    WHERE part IN ('validation', 'test', 'context')
)
SELECT pos, outcome FROM judged WHERE outcome <> part
{%- endmacro %}

{% macro _audit_scored(labelled) %}
-- The rows of validation and test.
SELECT part, user_id, item_id, ts FROM {{ labelled }} WHERE part IN ('validation', 'test')
{%- endmacro %}

{% macro _audit_counts(labelled, scored, validation_context, drawn_context) %}
-- Count what train gives away about them.
WITH users AS (
    SELECT
        user_id,
        max(CASE WHEN part = 'train' THEN ts END) AS last_train_ts,
{%- if drawn_context == 'false' %}
        bool_or(part = 'train') OR min(CASE WHEN early.pos IS NOT NULL THEN ts END) <= min(CASE WHEN part = 'validation' THEN ts END)
{%- endif %}
{%- if drawn_context == 'true' %}
        bool_or(part = 'train') OR bool_or(early.pos IS NOT NULL)
{%- endif %}
            AS by_validation,
{%- if drawn_context == 'false' %}
        bool_or(part = 'train') OR min(CASE WHEN part = 'context' THEN ts END) <= min(CASE WHEN part = 'test' THEN ts END)
{%- endif %}
{%- if drawn_context == 'true' %}
        bool_or(part = 'train') OR bool_or(part = 'context')
{%- endif %}
            AS by_test
    FROM {{ labelled }} AS entries
    LEFT JOIN {{ validation_context }} AS early ON entries.pos = early.pos
    GROUP BY user_id
),
items AS (
    SELECT item_id, max(ts) AS last_train_ts FROM {{ labelled }} WHERE part = 'train' GROUP BY item_id
),
met AS (
    SELECT DISTINCT user_id, item_id, ts
    FROM {{ labelled }} SEMI JOIN {{ scored }} USING (user_id, item_id)
    WHERE part = 'train'
),
per_user AS (
    SELECT
        target.part,
        count(*) AS size,
        count(*) FILTER (WHERE users.last_train_ts > target.ts) AS user_leaks,
        count(*) FILTER (WHERE latest.ts > target.ts) AS future_rows,
        count(*) FILTER (WHERE items.last_train_ts >= target.ts) AS item_leaks,
        count(met.user_id) AS shared_rows,
        count(pairs.user_id) AS seen_rows,
        count(*) FILTER (
            WHERE NOT coalesce(CASE WHEN target.part = 'test' THEN by_test ELSE by_validation END, false)
        ) AS cold_user_rows,
        count(*) FILTER (WHERE items.item_id IS NULL) AS cold_item_rows,
        CASE WHEN min(target.ts) = max(users.last_train_ts) THEN 1 ELSE 0 END AS tied_users
    FROM {{ scored }} AS target
    CROSS JOIN (SELECT max(last_train_ts) AS ts FROM items) AS latest
    LEFT JOIN users ON target.user_id = users.user_id
    LEFT JOIN items ON target.item_id = items.item_id
    LEFT JOIN met ON target.user_id = met.user_id AND target.item_id = met.item_id AND target.ts = met.ts
    LEFT JOIN (SELECT DISTINCT user_id, item_id FROM met) AS pairs
        ON target.user_id = pairs.user_id AND target.item_id = pairs.item_id
    GROUP BY target.part, target.user_id
)
SELECT
    part,
    CAST(sum(size) AS BIGINT) AS rows,
    CAST(sum(user_leaks) AS BIGINT) AS user_leaks,
    CAST(sum(future_rows) AS BIGINT) AS future_rows,
    CAST(sum(item_leaks) AS BIGINT) AS item_leaks,
    CAST(sum(shared_rows) AS BIGINT) AS shared_rows,
    CAST(sum(seen_rows) AS BIGINT) AS seen_rows,
    CAST(sum(cold_user_rows) AS BIGINT) AS cold_user_rows,
    CAST(sum(cold_item_rows) AS BIGINT) AS cold_item_rows,
    CAST(sum(tied_users) AS BIGINT) AS tied_users
FROM per_user
GROUP BY part
{%- endmacro %}

{% macro _task_queries_scored(
    labelled, moment, user_key, item_key, time_key, part, per_kind, graded, sample, seed
) %}
-- The rows of the part, each with the key of its query.
{%- if sample == 'NULL' %}
SELECT *, NULL AS draw
{%- endif %}
{%- if sample != 'NULL' %}
SELECT *
{%- endif %}
FROM (
    -- The rows of the part, each with the key of its query.
    WITH numbered AS (
        SELECT *, ROW_NUMBER() OVER (ORDER BY pos) - 1 AS target_id FROM {{ labelled }} WHERE part = {{ part }}
    )
    SELECT
        pos, user_id, item_id, ts, target_id,
        {{ moment }} AS moment,
{%- if per_kind == "'user'" %}
        0 AS query_key,
{%- endif %}
{%- if per_kind == "'target'" and sample != 'NULL'
    or per_kind == "'target'" and graded == 'true' %}
        target_id AS query_key,
{%- endif %}
{%- if per_kind == "'column'" and sample != 'NULL'
    or per_kind == "'column'" and graded == 'true' %}
        per_value AS query_key,
{%- endif %}
{%- if sample != 'NULL' %}
        CAST('0x' || substr(md5(concat_ws(
            ':', 'sample', {{ seed }}, {{ user_key }}
        )), 1, 15) AS BIGINT) AS draw,
{%- endif %}
{%- if per_kind == "'target'" and graded == 'false' and sample == 'NULL' %}
        target_id AS query_key,
{%- endif %}
{%- if per_kind == "'column'" and graded == 'false' and sample == 'NULL' %}
        per_value AS query_key,
{%- endif %}
{%- if graded == 'false' %}
        CAST(1 AS DOUBLE) AS relevance
    FROM numbered
{%- endif %}
{%- if graded == 'true' %}
        coalesce(nullif(CAST(derived AS DOUBLE), CAST('NaN' AS DOUBLE)), 0) AS relevance
    FROM numbered LEFT JOIN (SELECT pos, TRY_CAST(grade AS DOUBLE) AS derived FROM {{ labelled }}) USING (pos)
{%- endif %}
)
{%- endmacro %}

{% macro _task_queries_queries(scored, per_kind, sample) %}
-- One row for each query that has a relevant item.
WITH firsts AS (
    SELECT
        user_id,
        query_key,
        min(moment) AS moment,
        min(ts) AS ts,
        min_by(pos, moment) AS pos,
        min_by(target_id, moment) AS target_id
    FROM {{ scored }}
    GROUP BY user_id, query_key
    HAVING max(relevance) > 0
)
{%- if per_kind in ["'user'", "'column'"] %}
SELECT ROW_NUMBER() OVER (ORDER BY user_id, query_key) - 1 AS query_index, *
{%- endif %}
{%- if per_kind == "'target'" %}
SELECT ROW_NUMBER() OVER (ORDER BY query_key) - 1 AS query_index, *
{%- endif %}
FROM firsts
{%- if sample != 'NULL' %}
SEMI JOIN (
    SELECT user_id
    FROM (SELECT DISTINCT user_id, draw FROM {{ scored }} WHERE relevance > 0) AS users
    QUALIFY ROW_NUMBER() OVER (ORDER BY draw, user_id) <= {{ sample }}
) AS sampled USING (user_id)
{%- endif %}
{%- endmacro %}

{% macro _task_queries_cold(labelled) %}
-- Why each row was dropped.
SELECT pos, reason AS outcome FROM {{ labelled }}
{%- endmacro %}

{% macro _history_visible(labelled, assigned, cold, moment, part, frozen, fold_in, drawn) %}
-- The rows that any history of this part may hold.
SELECT *, {{ moment }} AS moment
FROM {{ labelled }}
{%- if frozen == 'true'
    or part in ["'validation'", "'train'"] %}
ANTI JOIN (
    SELECT pos FROM {{ assigned }}
{%- endif %}
{%- if part == "'test'" and frozen == 'true' %}
    WHERE (outcome IN ('test', 'context', 'after_target', 'straddling', 'gap'))
{%- endif %}
{%- if part == "'validation'" and frozen == 'false' %}
    WHERE outcome IN ('test', 'context', 'after_target', 'straddling', 'gap')
{%- endif %}
{%- if part in ["'validation'", "'train'"] and frozen == 'true'
    or part == "'train'" %}
    WHERE (outcome IN ('test', 'context', 'after_target', 'straddling', 'gap') OR outcome LIKE 'validation%')
{%- endif %}
{%- if frozen == 'true'
    or part in ["'validation'", "'train'"] %}
) AS hidden USING (pos)
{%- endif %}
ANTI JOIN (SELECT pos FROM {{ cold }} WHERE outcome = 'cold_history') AS cold USING (pos)
{%- endmacro %}

{% macro _task_queries_unordered(labelled, part, drawn_context) %}
-- Whether a history is the train and context rows, whenever they happened.
SELECT {{ part }} <> 'train' AND ({{ drawn_context }} OR coalesce(bool_and(ts = 0), false)) AS drawn FROM {{ labelled }}
{%- endmacro %}

{% macro _task_queries_drawn_rows(visible, unordered) %}
-- Then no history holds any other row.
FROM {{ visible }} WHERE part IN ('train', 'context') OR NOT (FROM {{ unordered }})
{%- endmacro %}

{% macro _task_queries_drawn_moments(queries, unordered) %}
-- And each query comes after all of them.
SELECT * REPLACE (if((FROM {{ unordered }}), '\xFF'::BLOB, moment) AS moment) FROM {{ queries }}
{%- endmacro %}

{% macro _history_history(visible, queries, drawn) %}
-- The rows of each query's history.
SELECT query_index, user_id, entries.pos, item_id, entries.moment
FROM {{ visible }} AS entries INNER JOIN {{ queries }} AS queries USING (user_id)
WHERE entries.moment < queries.moment
{%- endmacro %}

{% macro _task_outputs_history(input, histories) %}
-- The rows of the histories: by user, then in time.
SELECT COLUMNS(lambda c: lower(c) NOT IN ('split', 'drop_reason', 'sqlsplit_pos'))
FROM {{ input }}
INNER JOIN (
    SELECT pos AS sqlsplit_pos, query_index AS sqlsplit_first, moment AS sqlsplit_second FROM {{ histories }}
) USING (sqlsplit_pos)
{%- endmacro %}

{% macro _task_switches_misuse_of_sessions(within_session, session) %}
CASE WHEN CAST({{ within_session }} AS STRING) = 'false' AND {{ session }} IS NULL
    THEN 'within_session := false needs session, the column that holds the sessions.'
END
{%- endmacro %}

{% macro _queries_from_session_starts(queries, visible) %}
-- Move each query back to the first row of its session.
WITH starts AS (
    SELECT pos, min(moment) OVER (PARTITION BY user_id, session_id) AS moment FROM {{ visible }}
)
SELECT query_index, user_id, starts.moment FROM {{ queries }} INNER JOIN starts USING (pos)
{%- endmacro %}

{% macro _task_queries_timelines(visible, queries) %}
-- Each user's rows and queries in one order, with the number of rows so far.
WITH mixed AS (
    SELECT user_id, moment, 1 AS is_row, item_id AS value, NULL AS query_index
    FROM {{ visible }} SEMI JOIN {{ queries }} USING (user_id)
    UNION ALL
    SELECT user_id, moment, 0, NULL, query_index FROM {{ queries }}
)
SELECT
    user_id, value, query_index,
    count(nullif(is_row, 0)) OVER (
        PARTITION BY user_id ORDER BY moment NULLS FIRST, is_row ROWS UNBOUNDED PRECEDING
    ) AS row_rank
FROM mixed
{%- endmacro %}

{% macro _timelines_lengths(timelines) %}
-- How many rows come before each query.
SELECT query_index, user_id, row_rank AS earlier FROM {{ timelines }} WHERE query_index IS NOT NULL
{%- endmacro %}

{% macro _timelines_sequences(timelines, lengths, max_length) %}
-- Each history as a list, oldest first.
{%- if max_length == 'NULL' %}
WITH users AS (
    SELECT user_id, list(value ORDER BY row_rank) AS items
    FROM {{ timelines }} SEMI JOIN {{ lengths }} USING (user_id)
    WHERE query_index IS NULL
    GROUP BY user_id
{%- endif %}
{%- if max_length != 'NULL' %}
-- A timeline is cut into overlapping stretches of twice the length, so that no query copies all of it.
WITH wanted AS (
    SELECT *, earlier // {{ max_length }} AS stretch, earlier - greatest(stretch - 1, 0) * {{ max_length }} AS last_place
    FROM {{ lengths }}
),
stretches AS (
    SELECT user_id, stretch, list(value ORDER BY row_rank) AS items
    FROM (
        SELECT user_id, value, row_rank, (row_rank - 1) // {{ max_length }} + unnest([0, 1]) AS stretch
        FROM {{ timelines }}
        WHERE query_index IS NULL
    ) AS twice
    SEMI JOIN wanted USING (user_id, stretch)
    GROUP BY user_id, stretch
{%- endif %}
)
{%- if max_length == 'NULL' %}
SELECT query_index, coalesce(items[1:earlier], []) AS history
FROM {{ lengths }} LEFT JOIN users USING (user_id)
{%- endif %}
{%- if max_length != 'NULL' %}
SELECT query_index, coalesce(items[greatest(last_place - {{ max_length }}, 0) + 1:last_place], []) AS history
FROM wanted LEFT JOIN stretches USING (user_id, stretch)
{%- endif %}
{%- endmacro %}

{% macro _task_outputs_sequences(input, every_row, part, sequences) %}
-- The part's rows, each with its target_id and a list of items.
SELECT COLUMNS(lambda c: lower(c) NOT IN ('split', 'drop_reason', 'sqlsplit_pos')), target_id AS sqlsplit_first, 0 AS sqlsplit_second
FROM {{ input }}
INNER JOIN (
    FROM (SELECT pos AS sqlsplit_pos, row_number() OVER (ORDER BY pos) - 1 AS target_id FROM {{ every_row }} WHERE part = {{ part }})
    LEFT JOIN (SELECT query_index AS target_id, * EXCLUDE (query_index) FROM {{ sequences }}) USING (target_id)
) USING (sqlsplit_pos)
{%- endmacro %}

{% macro _negatives_catalogue(labelled, by) %}
SELECT item_id, weight, CAST(sum(weight) OVER (ORDER BY item_id) - weight AS BIGINT) AS low
FROM (
{%- if by == "'uniform'" %}
    SELECT item_id, 1 AS weight
{%- endif %}
{%- if by == "'popularity'" %}
    SELECT item_id, count(*) AS weight
{%- endif %}
    FROM {{ labelled }}
    WHERE part = 'train'
    GROUP BY item_id
) AS items
{%- endmacro %}

{% macro _negatives_tickets(catalogue) %}
SELECT unnest(range(low, low + weight)) AS ticket, item_id FROM {{ catalogue }}
{%- endmacro %}

{% macro _negatives_targets(labelled, user_key, item_key, time_key, part, seed) %}
SELECT
    target_id,
    user_id,
    CAST('0x' || substr(md5(concat_ws(
    ':', 'negatives', {{ seed }}, length(CAST({{ user_key }} AS STRING)),
    {{ user_key }}, {{ item_key }}, {{ time_key }}, occurrence
)), 1, 15) AS BIGINT) AS draw,
    CAST(0 AS BIGINT) AS round,
    [item_id][:0] AS negatives
FROM (
    SELECT *, row_number() OVER (ORDER BY pos) - 1 AS target_id,
        ROW_NUMBER() OVER (PARTITION BY user_id, item_id, {{ time_key }} ORDER BY ts, rest, pos) - 1 AS occurrence
    FROM {{ labelled }}
    WHERE part = {{ part }}
) AS targets
{%- endmacro %}

{% macro _negatives_enough_in_train(catalogue, state, n) %}
SELECT concat('n=', {{ n }}, ' negatives are ', {{ n }} - count(*), ' more than the ', count(*), ' items in train.') AS problem
FROM {{ catalogue }}
HAVING count(*) < {{ n }} AND EXISTS (FROM {{ state }})
{%- endmacro %}

{% macro _negatives_first_rounds(state, catalogue, tickets, touched, n, plain_rounds) %}
WITH RECURSIVE rounds AS (
    SELECT * FROM {{ state }} WHERE {{ n }} <= (SELECT count(*) FROM {{ catalogue }})
    UNION ALL (
        WITH pending_now AS (SELECT * FROM rounds WHERE len(negatives) < {{ n }} AND round < {{ plain_rounds }}),
        drawn_now AS (
            WITH pools AS (
                -- DISTINCT removes nothing, but spreads these few rows over the threads.
                SELECT DISTINCT target_id, user_id, draw, round, len(negatives) AS has,
                    (SELECT count(*) FROM {{ tickets }}) AS pool FROM pending_now
            ),
            -- A counter, scrambled by three rounds of shift, xor and multiply on 40 bits.
            mixed_0 AS (
                SELECT
                    target_id, user_id, pool, draw,
                    ((draw & 1099511627775) + (round * 1048576 + unnest(range({{ n }} - has))) * 2654435761) & 1099511627775 AS x
                FROM pools
            ),
            mixed_1 AS (
                SELECT * REPLACE ((xor(x, x >> 20) * 6364137 + (draw >> 20)) & 1099511627775 AS x) FROM mixed_0
            ),
            mixed_2 AS (
                SELECT * REPLACE ((xor(x, x >> 20) * 7046029) & 1099511627775 AS x) FROM mixed_1
            ),
            mixed_3 AS (
                SELECT * REPLACE ((xor(x, x >> 20) * 5210099) & 1099511627775 AS x) FROM mixed_2
            )
            SELECT target_id, user_id, xor(x, x >> 20) % pool AS ticket FROM mixed_3
        )
        SELECT * FROM (
            WITH gained AS (
                -- Sorted, since threads fill a list in any order, and so that repeats stand side by side.
                SELECT drawn.target_id, list_sort(list(tickets.item_id)) AS items
                FROM drawn_now AS drawn
                INNER JOIN {{ tickets }} AS tickets USING (ticket)
                ANTI JOIN {{ touched }} AS touched ON drawn.user_id = touched.user_id AND tickets.item_id = touched.item_id
                -- Groups of one small number would come out on one thread.
                GROUP BY drawn.target_id, drawn.user_id
            )
            SELECT
                target_id,
                user_id,
                draw,
                round + 1 AS round,
                list_concat(negatives, list_filter(
                    items, lambda item, place: (place = 1 OR item <> items[place - 1]) AND NOT list_contains(negatives, item)
                )) AS negatives
            FROM pending_now AS pending LEFT JOIN gained USING (target_id)
        )
    )
)
SELECT * FROM rounds WHERE len(negatives) = {{ n }} OR round = {{ plain_rounds }}
{%- endmacro %}

{% macro _negatives_pending(state, n) %}
SELECT * FROM {{ state }} WHERE len(negatives) < {{ n }}
{%- endmacro %}

{% macro _negatives_taken(pending, touched, catalogue) %}
WITH items AS (
    SELECT target_id, unnest(negatives) AS item_id FROM {{ pending }}
    UNION
    SELECT target_id, item_id FROM {{ pending }} INNER JOIN {{ touched }} USING (user_id)
)
SELECT target_id, low + weight - skipped AS free_before, max(skipped) AS skipped, count(*) AS items
FROM (
    SELECT *, CAST(sum(weight) OVER (PARTITION BY target_id ORDER BY low) AS BIGINT) AS skipped
    FROM items INNER JOIN {{ catalogue }} USING (item_id)
) AS runs
GROUP BY target_id, free_before
{%- endmacro %}

{% macro _evaluation_enough_items(pending, taken, catalogue, n) %}
WITH stocks AS (
    SELECT user_id, len(negatives) + (SELECT count(*) FROM {{ catalogue }}) - items AS untouched
    FROM {{ pending }}
    INNER JOIN (SELECT target_id, sum(items) AS items FROM {{ taken }} GROUP BY target_id) AS totals USING (target_id)
)
SELECT concat(
    'User ', user_id, ' has touched all but ', untouched, ' of the items in train, which is ',
    {{ n }} - untouched, ' short of n=', {{ n }}, ' negatives.'
) AS problem
FROM stocks
WHERE untouched < {{ n }}
ORDER BY untouched, user_id
LIMIT 1
{%- endmacro %}

{% macro _negatives_later_rounds(state, catalogue, tickets, touched, n, plain_rounds) %}
WITH RECURSIVE rounds AS (
    SELECT * FROM {{ state }} WHERE {{ n }} <= (SELECT count(*) FROM {{ catalogue }})
    UNION ALL (
        WITH pending_now AS (SELECT * FROM rounds WHERE len(negatives) < {{ n }} AND round < {{ plain_rounds }} + {{ n }}),
        taken_now AS (
            WITH items AS (
                SELECT target_id, unnest(negatives) AS item_id FROM pending_now
                UNION
                SELECT target_id, item_id FROM pending_now INNER JOIN {{ touched }} USING (user_id)
            )
            SELECT target_id, low + weight - skipped AS free_before, max(skipped) AS skipped, count(*) AS items
            FROM (
                SELECT *, CAST(sum(weight) OVER (PARTITION BY target_id ORDER BY low) AS BIGINT) AS skipped
                FROM items INNER JOIN {{ catalogue }} USING (item_id)
            ) AS runs
            GROUP BY target_id, free_before
        ),
        drawn_now AS (
            WITH pools AS (
                SELECT *, len(negatives) AS has, (SELECT count(*) FROM {{ tickets }}) - coalesce(skipped, 0) AS pool
                FROM pending_now
                LEFT JOIN (SELECT target_id, max(skipped) AS skipped FROM taken_now GROUP BY target_id) AS totals USING (target_id)
            ),
            -- A counter, scrambled by three rounds of shift, xor and multiply on 40 bits.
            mixed_0 AS (
                SELECT
                    target_id, user_id, pool, draw,
                    ((draw & 1099511627775) + (round * 1048576 + unnest(range({{ n }} - has))) * 2654435761) & 1099511627775 AS x
                FROM pools
            ),
            mixed_1 AS (
                SELECT * REPLACE ((xor(x, x >> 20) * 6364137 + (draw >> 20)) & 1099511627775 AS x) FROM mixed_0
            ),
            mixed_2 AS (
                SELECT * REPLACE ((xor(x, x >> 20) * 7046029) & 1099511627775 AS x) FROM mixed_1
            ),
            mixed_3 AS (
                SELECT * REPLACE ((xor(x, x >> 20) * 5210099) & 1099511627775 AS x) FROM mixed_2
            )
            SELECT target_id, user_id, xor(x, x >> 20) % nullif(pool, 0) AS ticket FROM mixed_3
        )
        SELECT * FROM (
            WITH gained AS (
                -- Sorted, since threads fill a list in any order, and so that repeats stand side by side.
                SELECT drawn.target_id, list_sort(list(tickets.item_id)) AS items
                FROM (
                    -- A free ticket moves past the taken ones before it. A recursive query cannot have an ASOF join.
                    SELECT target_id, user_id, ticket + max(skipped) OVER (PARTITION BY target_id ORDER BY ticket) AS ticket
                    FROM (
                        SELECT target_id, user_id, ticket, 0 AS skipped FROM drawn_now
                        UNION ALL
                        SELECT target_id, NULL, free_before, skipped FROM taken_now
                    ) AS mixed
                ) AS drawn
                INNER JOIN {{ tickets }} AS tickets USING (ticket)
                WHERE drawn.user_id IS NOT NULL
                -- Groups of one small number would come out on one thread.
                GROUP BY drawn.target_id, drawn.user_id
            )
            SELECT
                target_id,
                user_id,
                draw,
                round + 1 AS round,
                list_concat(negatives, list_filter(
                    items, lambda item, place: (place = 1 OR item <> items[place - 1]) AND NOT list_contains(negatives, item)
                )) AS negatives
            FROM pending_now AS pending LEFT JOIN gained USING (target_id)
        )
    )
)
SELECT target_id, negatives FROM rounds WHERE len(negatives) = {{ n }}
ORDER BY target_id
{%- endmacro %}

{% macro _task_outputs_negatives(input, every_row, part, drawn_negatives) %}
-- The part's rows, each with its target_id and a list of items.
SELECT COLUMNS(lambda c: lower(c) NOT IN ('split', 'drop_reason', 'sqlsplit_pos')), target_id AS sqlsplit_first, 0 AS sqlsplit_second
FROM {{ input }}
INNER JOIN (
    FROM (SELECT pos AS sqlsplit_pos, row_number() OVER (ORDER BY pos) - 1 AS target_id FROM {{ every_row }} WHERE part = {{ part }})
    LEFT JOIN (SELECT target_id AS target_id, * EXCLUDE (target_id) FROM {{ drawn_negatives }}) USING (target_id)
) USING (sqlsplit_pos)
{%- endmacro %}

{% macro _task_switches_per_kind(per) %}
CASE WHEN {{ per }} IS NULL THEN 'target' WHEN CAST({{ per }} AS STRING) IN ('user', 'target') THEN CAST({{ per }}
    AS STRING) ELSE 'column' END
{%- endmacro %}

{% macro _task_switches_competing(negatives, candidates) %}
CASE
    WHEN {{ negatives }} IS NOT NULL THEN if(typeof({{ negatives }}) = 'VARCHAR', 'source', 'drawn')
    WHEN {{ candidates }} IS NOT NULL THEN if(CAST({{ candidates }} AS STRING) = 'scored', 'scored', 'source')
    ELSE 'all'
END
{%- endmacro %}

{% macro _task_switches_graded(relevance) %}
{{ relevance }} IS NOT NULL
{%- endmacro %}

{% macro _task_switches_per_column(per) %}
CASE WHEN CAST({{ per }} AS STRING) NOT IN ('user', 'target') THEN CAST({{ per }} AS STRING) END
{%- endmacro %}

{% macro _task_switches_key_column(per) %}
CASE CAST({{ per }} AS STRING) WHEN 'user' THEN NULL WHEN 'target' THEN 'target_id' ELSE CAST({{ per }} AS STRING) END
{%- endmacro %}

{% macro _task_switches_rival_source(negatives, candidates) %}
CASE
    WHEN {{ negatives }} IS NULL THEN nullif(CAST({{ candidates }} AS STRING), 'scored')
    WHEN typeof({{ negatives }}) = 'VARCHAR' THEN CAST({{ negatives }} AS STRING)
END
{%- endmacro %}

{% macro _task_switches_noun(negatives) %}
if({{ negatives }} IS NULL, 'candidates', 'negatives')
{%- endmacro %}

{% macro _task_switches_n(negatives) %}
greatest(TRY_CAST(CAST({{ negatives }} AS STRING) AS BIGINT), 1)
{%- endmacro %}

{% macro _task_switches_misuse_of_task(
    part, per, relevance, negatives, candidates, user_col, item_col
) %}
CASE
    WHEN CAST({{ part }} AS STRING) = 'train' AND CAST({{ per }} AS STRING) = 'user'
        THEN 'A user''s train rows are no one query. Set per to ''target'', or to a column.'
    WHEN CAST({{ per }} AS STRING) NOT IN ('user', 'target')
        AND lower(CAST({{ per }} AS STRING)) IN (lower({{ user_col }}), lower({{ item_col }}))
        THEN concat('per is ', {{ per }}, ', a key column. Set it to ''user'' or ''target''.')
    WHEN regexp_matches(CAST({{ relevance }} AS STRING), '[=<>(]') THEN concat(
        'relevance must be a column here, not the expression ', {{ relevance }}, '. Add it to the table as a column, or in a view.'
    )
    WHEN {{ negatives }} IS NOT NULL AND {{ candidates }} IS NOT NULL
        THEN 'Give negatives or candidates, not both: each says which items compete.'
    WHEN typeof({{ negatives }}) <> 'VARCHAR' AND NOT regexp_full_match(CAST({{ negatives }} AS STRING), '[1-9][0-9]{0,17}')
        THEN concat('negatives must be a whole number above 0 or a table, not ', CAST({{ negatives }} AS STRING), '.')
    WHEN CAST({{ candidates }} AS STRING) = 'scored' AND ({{ relevance }} IS NULL OR CAST({{ per }} AS STRING) = 'target') THEN concat(
        'Candidates that are ''scored'' are a query''s own rows, so they need relevance to tell them apart, ',
        'and several rows a query: per ''user'' or a column, not ''target''.'
    )
END
{%- endmacro %}

{% macro _task_switches_misuse_of_per(per) %}
CASE WHEN {{ per }} IS NULL THEN 'per must be ''user'', ''target'' or a column, not NULL.' END
{%- endmacro %}

{% macro _task_queries_has_rows(scored, part) %}
SELECT concat({{ part }}, ' is empty, so there is nothing to score.') AS problem WHERE NOT EXISTS (FROM {{ scored }})
{%- endmacro %}

{% macro _task_queries_usable_grades(labelled, relevance) %}
SELECT concat('The column ''', {{ relevance }}, ''' for relevance holds ', type, ', not booleans or numbers.') AS problem
FROM (SELECT typeof(min(grade)) AS type FROM {{ labelled }})
WHERE type <> 'BOOLEAN' AND NOT regexp_matches(type, '^(\w*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)|"NULL")$')
{%- endmacro %}

{% macro _task_queries_usable(scored, per_column) %}
SELECT CASE
    WHEN count(query_key) < count(*)
        THEN concat('per=', {{ per_column }}, ' is missing in ', count(*) - count(query_key),
            ' scored rows. Fill it in, or leave those rows out with where.')
    WHEN max(relevance) = CAST('inf' AS DOUBLE) THEN 'relevance is infinite in a scored row, which no gain can be.'
    WHEN max(relevance) <= 0 THEN concat('relevance is above 0 in none of the ', count(*), ' scored rows, so there is no query.')
END AS problem
FROM {{ scored }}
{%- endmacro %}

{% macro _queries_answers(scored, queries) %}
-- The scored rows of each query.
SELECT query_index, scored.pos, item_id, relevance
FROM {{ scored }} AS scored INNER JOIN {{ queries }} USING (user_id, query_key)
{%- endmacro %}

{% macro _queries_targets(answers, grouped) %}
-- Each query's relevant items, with their places in the best list there is.
SELECT
    query_index,
    item_id,
    max(relevance) AS relevance,
    ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY max(relevance) DESC, item_id) AS ideal_place
FROM {{ answers }}
WHERE relevance > 0
GROUP BY query_index, item_id
{%- endmacro %}

{% macro _history_seen(visible, queries, part, drawn) %}
-- When each user first met each item.
WITH users AS (SELECT user_id, max(moment) AS last_query FROM {{ queries }} GROUP BY user_id),
marked AS (
{%- if part == "'train'" %}
    SELECT user_id, item_id, ts, moment, last_query, false AS always
{%- endif %}
{%- if part in ["'validation'", "'test'"] %}
    SELECT user_id, item_id, ts, moment, last_query, part = 'train' AS always
{%- endif %}
    FROM {{ visible }} INNER JOIN users USING (user_id)
)
SELECT user_id, item_id, CASE WHEN NOT bool_or(always) THEN min(moment) END AS moment, min(ts) AS first_ts
FROM marked
WHERE always OR moment < last_query
GROUP BY user_id, item_id
{%- endmacro %}

{% macro _task_rivals_touched(every_row, part) %}
-- The rows whose items are no negatives. A training example knows only train.
FROM {{ every_row }} WHERE {{ part }} <> 'train' OR part = 'train'
{%- endmacro %}

{% macro _negatives_of_queries(state, queries) %}
SELECT * FROM {{ state }} SEMI JOIN {{ queries }} USING (target_id)
{%- endmacro %}

{% macro _task_offers_rivals(rivals) %}
-- The source to read next.
FROM {{ rivals }}
{%- endmacro %}

{% macro _task_offers_shape(offer, per_column) %}
-- What the source's columns say.
WITH sqlsplit_listed AS NOT MATERIALIZED (FROM {{ offer }})
SELECT
    bool_or(name = 'sqlsplit_user' AND type <> 'BOOLEAN') AS has_user,
    bool_or(name = 'sqlsplit_item' AND type <> 'BOOLEAN') AS has_item,
    bool_or(name = 'target_id') AS has_target,
    CASE
        WHEN bool_or(name = 'query_index') THEN 'query_index'
        WHEN bool_or(name = 'target_id') THEN 'target_id'
        WHEN bool_or(name = lower({{ per_column }})) THEN 'per'
    END AS named_by,
    CASE WHEN bool_or(name = 'rank') THEN 'rank' WHEN bool_or(name = 'score') THEN 'score' END AS ordered_by,
    list({'name': name, 'type': type}) AS fields,
    string_agg(name, ', ') FILTER (NOT prefix(name, 'sqlsplit_')) AS names
FROM (SELECT lower(column_name) AS name, column_type AS type FROM (DESCRIBE sqlsplit_listed))
{%- endmacro %}

{% macro _task_offers_entries(offer, per_column, noun) %}
-- Its columns under the names that the rules use. A greater `ordering` is better, and whole numbers stay exact.
WITH picked AS (
    SELECT
        sqlsplit_pos AS pos, sqlsplit_user AS user_id, sqlsplit_item AS item_id,
        COLUMNS(lambda c: lower(c) = lower('rank') OR c = 'sqlsplit_absent') AS rank_value,
        COLUMNS(lambda c: lower(c) = lower('score') OR c = 'sqlsplit_absent') AS score_value,
        COLUMNS(lambda c: lower(c) = lower('query_index') OR c = 'sqlsplit_absent') AS query_index_value,
        COLUMNS(lambda c: lower(c) = lower('target_id') OR c = 'sqlsplit_absent') AS target_id_value,
        COLUMNS(lambda c: lower(c) = lower('available_from') OR c = 'sqlsplit_absent') AS available_from_value,
        COLUMNS(lambda c: lower(c) = lower('available_until') OR c = 'sqlsplit_absent') AS available_until_value,
        COLUMNS(lambda c: lower(c) = lower({{ per_column }}) OR c = 'sqlsplit_absent') AS per_value,
        COLUMNS(lambda c: lower(c) = lower(nullif({{ noun }}, 'candidates')) OR c = 'sqlsplit_absent') AS nested_value
    FROM (SELECT *, false AS sqlsplit_absent FROM {{ offer }})
),
chosen AS (
    SELECT
        *,
        struct_extract({'true': score_value, 'false': rank_value}, CAST(typeof(rank_value) = 'BOOLEAN' AS STRING)) AS given,
        struct_extract({'true': per_value, 'false': target_id_value}, CAST(typeof(target_id_value) = 'BOOLEAN' AS STRING)) AS named_value
    FROM picked
),
typed AS (
    SELECT *, CASE WHEN regexp_matches(typeof(given), '^(\w*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)|"NULL")$') THEN cast_to_type(
        given,
        struct_extract({'own': given, 'wide': NULL::HUGEINT, 'whole': NULL::BIGINT}, CASE
            WHEN regexp_matches(typeof(given), '^(FLOAT|DOUBLE|DECIMAL\(.*\))$') THEN 'own'
            WHEN typeof(given) IN ('UBIGINT', 'HUGEINT', 'UHUGEINT') THEN 'wide'
            ELSE 'whole'
        END)
    ) END AS amount
    FROM chosen
)
SELECT
    pos, user_id, item_id, available_from_value, available_until_value,
    struct_extract({'true': named_value, 'false': query_index_value}, CAST(typeof(query_index_value) = 'BOOLEAN' AS STRING)) AS key_value,
    struct_extract({'true': nested_value, 'false': [item_id]}, CAST(suffix(typeof(nested_value), ']') AS STRING)) AS negatives,
    CASE
        WHEN typeof(amount) IN ('FLOAT', 'DOUBLE') AND isnan(CAST(amount AS DOUBLE)) THEN NULL
        -- The least BIGINT has no negative.
        WHEN typeof(amount) = 'BIGINT' AND CAST(amount AS BIGINT) < -9223372036854775807
            THEN if(typeof(rank_value) = 'BOOLEAN', amount + 1, -(amount + 1))
        WHEN typeof(rank_value) = 'BOOLEAN' THEN amount
        ELSE -amount
    END AS ordering
FROM typed
{%- endmacro %}

{% macro _task_offers_unranked(entries) %}
-- The lists, in no order.
SELECT
    pos,
    user_id AS list_user,
    key_value AS list_key,
    unnest(negatives) AS listed,
    pos AS cost
FROM {{ entries }}
{%- endmacro %}

{% macro _task_offers_usable_columns(shape, noun, per_kind) %}
SELECT CASE
    WHEN NOT (has_item OR ({{ noun }} = 'negatives' AND bool_or(field.name = 'negatives')))
        THEN concat('''item_id'' is not a column of the ', {{ noun }}, ', nor is the log''s item. The columns are ', names, '.')
    WHEN NOT has_user AND named_by IS NULL AND {{ noun }} <> 'candidates'
        THEN concat('The ', {{ noun }}, ' need a column for the user, or query_index. The columns are ', names, '.')
    WHEN named_by = 'target_id' AND {{ per_kind }} <> 'target' AND {{ noun }} <> 'negatives'
        THEN concat('The ', {{ noun }}, ' have a target_id. Set per to ''target'', or give one list for each query.')
    WHEN ordered_by IS NULL AND {{ noun }} = 'recommendations'
        THEN concat('Recommendations need a column score or rank. The columns are ', names, '.')
    ELSE min('The column ''' || field.name || ''' of the ' || {{ noun }} || ' holds ' || field.type || ', not numbers.') FILTER (
        field.name IN (if({{ noun }} = 'recommendations', ordered_by, NULL), nullif(named_by, 'per'))
        AND NOT regexp_matches(field.type, '^(\w*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)|"NULL")$')
    )
END AS problem
FROM (SELECT *, unnest(fields) AS field FROM {{ shape }})
GROUP BY has_user, has_item, named_by, ordered_by, names
{%- endmacro %}

{% macro _task_offers_complete(lists, noun, strictly) %}
{%- if strictly == 'false' %}
SELECT concat('Row ', min(pos) + 1, ' of the ', {{ noun }}, ' has no ', 'user, no key or no score or rank', '.') AS problem
{%- endif %}
{%- if strictly == 'true' %}
SELECT concat('Row ', min(pos) + 1, ' of the ', {{ noun }}, ' has no ', 'user, no key, no item or no score or rank', '.') AS problem
{%- endif %}
FROM {{ lists }}
{%- if strictly == 'false' %}
WHERE list_user IS NULL OR list_key IS NULL OR cost IS NULL
{%- endif %}
{%- if strictly == 'true' %}
WHERE list_user IS NULL OR list_key IS NULL OR cost IS NULL OR listed IS NULL
{%- endif %}
HAVING count(*) > 0
{%- endmacro %}

{% macro _task_offers_no_further(every_row) %}
-- No item but the log's is known yet.
SELECT item_id FROM {{ every_row }} WHERE false
{%- endmacro %}

{% macro _task_offers_item_matches(lists, every_row, user_key, item_key, time_key, further) %}
-- The log's id for each item of the source.
WITH marked AS (
    SELECT id, spelled || if(typeof(id) = 'VARCHAR', '|', '') AS spelled
    FROM (
        WITH ids AS (SELECT DISTINCT item_id FROM {{ every_row }} WHERE item_id IS NOT NULL)
        SELECT item_id AS id, item_id AS own, CAST({{ item_key }} AS STRING) AS spelled FROM ids
        UNION ALL
        SELECT DISTINCT item_id, item_id, CAST(item_id AS STRING) FROM {{ further }} ANTI JOIN ids USING (item_id)
    )
),
spellings AS (
    SELECT given, CASE
        WHEN typeof(given) = 'FLOAT' THEN CASE
            WHEN abs(TRY_CAST(given AS FLOAT)) < 9e18 AND TRY_CAST(given AS FLOAT) = floor(TRY_CAST(given AS FLOAT))
                THEN CAST(CAST(TRY_CAST(given AS FLOAT) AS BIGINT) AS STRING)
            ELSE CAST(TRY_CAST(given AS FLOAT) AS STRING)
        END
        WHEN typeof(given) = 'DOUBLE' THEN CASE
            WHEN abs(TRY_CAST(given AS DOUBLE)) < 9e18 AND TRY_CAST(given AS DOUBLE) = floor(TRY_CAST(given AS DOUBLE))
                THEN CAST(CAST(TRY_CAST(given AS DOUBLE) AS BIGINT) AS STRING)
            ELSE CAST(TRY_CAST(given AS DOUBLE) AS STRING)
        END
        WHEN regexp_matches(typeof(given), '^TIMESTAMP(TZ_NS| WITH TIME ZONE)$')
            THEN CAST(make_timestamp(TRY_CAST(epoch_us(TRY_CAST(given AS TIMESTAMPTZ)) AS BIGINT)) AS STRING) || '+00'
        WHEN prefix(typeof(given), 'DECIMAL') THEN regexp_replace(CAST(given AS STRING), '[.]0+$', '')
        ELSE CAST(given AS STRING)
    END || (SELECT '' || if(typeof(id) = 'VARCHAR', '|', '') FROM (SELECT min(id) AS id FROM marked)) AS spelling
    FROM (SELECT DISTINCT listed AS given FROM {{ lists }})
)
SELECT spellings.given, id
FROM spellings
LEFT JOIN (
    SELECT given, min(id) AS id
    FROM (SELECT DISTINCT spelling AS given FROM spellings) AS offered
    LEFT JOIN marked AS known
        ON regexp_replace(CAST(given AS STRING), '(?:[.]0+)$', '') = regexp_replace(CAST(known.spelled AS STRING), '(?:[.]0+)$', '')
    GROUP BY given
) AS found ON spelling = found.given
{%- endmacro %}

{% macro _task_rivals_items(matches) %}
-- A candidate need not be an item of the log, if its id is of the log's kind.
WITH kept AS (
    SELECT given, coalesce(id, CASE
        WHEN typeof(id) IN ('VARCHAR', typeof(given)) OR (contains(typeof(id), 'INT') AND contains(typeof(given), 'INT'))
            THEN TRY(cast_to_type(CAST(given AS STRING), id))
    END) AS id
    FROM {{ matches }}
)
SELECT
    given AS listed,
    id AS item_id
FROM kept
{%- endmacro %}

{% macro _task_ranking_whole_extents(lists) %}
-- A row for each list.
SELECT
    list_user, list_key, count(*) AS given, count(cost) AS costed, min(cost) AS least_cost, max(cost) AS greatest_cost,
    max(cost) AS worst
FROM {{ lists }}
GROUP BY list_user, list_key
{%- endmacro %}

{% macro _task_offers_users(extents, every_row, user_key, item_key, time_key) %}
-- The log's id for each user of the source.
WITH marked AS (
    SELECT id, spelled || if(typeof(id) = 'VARCHAR', '|', '') AS spelled
    FROM (
        WITH ids AS (SELECT DISTINCT user_id FROM {{ every_row }} WHERE user_id IS NOT NULL)
        SELECT user_id AS id, user_id AS own, CAST({{ user_key }} AS STRING) AS spelled FROM ids
    )
),
spellings AS (
    SELECT given, CASE
        WHEN typeof(given) = 'FLOAT' THEN CASE
            WHEN abs(TRY_CAST(given AS FLOAT)) < 9e18 AND TRY_CAST(given AS FLOAT) = floor(TRY_CAST(given AS FLOAT))
                THEN CAST(CAST(TRY_CAST(given AS FLOAT) AS BIGINT) AS STRING)
            ELSE CAST(TRY_CAST(given AS FLOAT) AS STRING)
        END
        WHEN typeof(given) = 'DOUBLE' THEN CASE
            WHEN abs(TRY_CAST(given AS DOUBLE)) < 9e18 AND TRY_CAST(given AS DOUBLE) = floor(TRY_CAST(given AS DOUBLE))
                THEN CAST(CAST(TRY_CAST(given AS DOUBLE) AS BIGINT) AS STRING)
            ELSE CAST(TRY_CAST(given AS DOUBLE) AS STRING)
        END
        WHEN regexp_matches(typeof(given), '^TIMESTAMP(TZ_NS| WITH TIME ZONE)$')
            THEN CAST(make_timestamp(TRY_CAST(epoch_us(TRY_CAST(given AS TIMESTAMPTZ)) AS BIGINT)) AS STRING) || '+00'
        WHEN prefix(typeof(given), 'DECIMAL') THEN regexp_replace(CAST(given AS STRING), '[.]0+$', '')
        ELSE CAST(given AS STRING)
    END || (SELECT '' || if(typeof(id) = 'VARCHAR', '|', '') FROM (SELECT min(id) AS id FROM marked)) AS spelling
    FROM (SELECT DISTINCT list_user AS given FROM {{ extents }})
)
SELECT spellings.given, id
FROM spellings
LEFT JOIN (
    SELECT given, min(id) AS id
    FROM (SELECT DISTINCT spelling AS given FROM spellings) AS offered
    LEFT JOIN marked AS known
        ON regexp_replace(CAST(given AS STRING), '(?:[.]0+)$', '') = regexp_replace(CAST(known.spelled AS STRING), '(?:[.]0+)$', '')
    GROUP BY given
) AS found ON spelling = found.given
{%- endmacro %}

{% macro _task_offers_names(queries, shape) %}
-- Each query's key, as the source would spell it.
SELECT query_index, user_id, CASE named_by
    WHEN 'query_index' THEN CAST(query_index AS STRING)
    WHEN 'target_id' THEN CAST(target_id AS STRING)
    WHEN 'per' THEN CASE WHEN lower(typeof(query_key)) IN ('varchar', 'string') THEN CAST(query_key
        AS STRING) ELSE regexp_replace(CAST(query_key AS STRING), '(?:[.]0+)$', '') END
    ELSE 'false'
END AS query_key
FROM {{ queries }} CROSS JOIN {{ shape }}
{%- endmacro %}

{% macro _task_offers_asked(extents, users, names, shape) %}
-- Which list each query gets.
SELECT query_index, list_user, list_key
FROM (FROM {{ extents }} WHERE (SELECT has_user FROM {{ shape }})) AS lists
INNER JOIN {{ users }} AS users ON list_user = users.given
INNER JOIN {{ names }} AS queries
    ON users.id = queries.user_id
        AND CASE WHEN lower(typeof(list_key)) IN ('varchar', 'string') THEN CAST(list_key
            AS STRING) ELSE regexp_replace(CAST(list_key AS STRING), '(?:[.]0+)$', '') END
                = CASE WHEN lower(typeof(query_key)) IN ('varchar', 'string') THEN CAST(query_key
                    AS STRING) ELSE regexp_replace(CAST(query_key AS STRING), '(?:[.]0+)$', '') END
UNION ALL
SELECT query_index, list_user, list_key
FROM (FROM {{ extents }} WHERE NOT (SELECT has_user FROM {{ shape }})) AS lists
INNER JOIN {{ names }} AS queries
    ON CASE WHEN lower(typeof(list_key)) IN ('varchar', 'string') THEN CAST(list_key
        AS STRING) ELSE regexp_replace(CAST(list_key AS STRING), '(?:[.]0+)$', '') END
            = CASE WHEN lower(typeof(query_key)) IN ('varchar', 'string') THEN CAST(query_key
                AS STRING) ELSE regexp_replace(CAST(query_key AS STRING), '(?:[.]0+)$', '') END
{%- endmacro %}

{% macro _task_offers_known_ids(users, matches, noun, strictly) %}
SELECT coalesce(
    (SELECT concat(
        ids - known, ' of the ', ids, ' ', 'user', 's in the ', {{ noun }}, ' are not in the log, such as ''', example, '''. ',
        CASE WHEN unlike THEN 'The ids of one side are text, and not the other''s. Convert them.'
            ELSE 'Are the ids of one side encoded?' END
    ) AS problem
    FROM (
        SELECT
            count(*) FILTER (WHERE NOT (id IS NULL AND coalesce(TRY_CAST(CAST(given AS STRING) AS DOUBLE) < 0, given IS NULL))) AS ids,
            count(*) FILTER (WHERE (id IS NULL AND coalesce(TRY_CAST(CAST(given AS STRING) AS DOUBLE) < 0, given IS NULL))) AS empty,
            count(id) AS known,
            min(CAST(given AS STRING)) FILTER (WHERE id IS NULL
                AND NOT (id IS NULL AND coalesce(TRY_CAST(CAST(given AS STRING) AS DOUBLE) < 0, given IS NULL))) AS example
        FROM {{ users }}
    ) CROSS JOIN (
        SELECT typeof(min(given)) AS type, (type = 'VARCHAR') <> (typeof(min(id)) = 'VARCHAR') AS unlike FROM {{ users }}
    )
    WHERE type <> 'BOOLEAN' AND ids > known AND (known = 0 OR (unlike AND true))),
    (SELECT concat(
        ids - known, ' of the ', ids, ' ', 'item', 's in the ', {{ noun }}, ' are not in the log, such as ''', example, '''. ',
        CASE WHEN unlike THEN 'The ids of one side are text, and not the other''s. Convert them.'
            ELSE 'Are the ids of one side encoded?' END
    ) AS problem
    FROM (
        SELECT
            count(*) FILTER (WHERE NOT (id IS NULL AND coalesce(TRY_CAST(CAST(given AS STRING) AS DOUBLE) < 0, given IS NULL))) AS ids,
            count(*) FILTER (WHERE (id IS NULL AND coalesce(TRY_CAST(CAST(given AS STRING) AS DOUBLE) < 0, given IS NULL))) AS empty,
            count(id) AS known,
            min(CAST(given AS STRING)) FILTER (WHERE id IS NULL
                AND NOT (id IS NULL AND coalesce(TRY_CAST(CAST(given AS STRING) AS DOUBLE) < 0, given IS NULL))) AS example
        FROM {{ matches }}
    ) CROSS JOIN (
        SELECT typeof(min(given)) AS type, (type = 'VARCHAR') <> (typeof(min(id)) = 'VARCHAR') AS unlike FROM {{ matches }}
    )
    WHERE type <> 'BOOLEAN' AND ids > known AND (known = 0 OR (unlike AND {{ strictly }})))
) AS problem
{%- endmacro %}

{% macro _task_offers_known_keys(
    extents, users, names, asked, shape, scored, part, per_column, noun
) %}
WITH numbered AS (FROM {{ extents }} WHERE (SELECT named_by FROM {{ shape }}) <> 'per'),
valid AS (
    SELECT user_id, query_key FROM {{ names }}
    UNION ALL
    SELECT user_id, CAST(target_id AS STRING) FROM {{ scored }} WHERE (SELECT named_by FROM {{ shape }}) = 'target_id'
),
shared_keys AS (FROM {{ asked }} WHERE (SELECT named_by = 'per' AND NOT has_user FROM {{ shape }}))
SELECT coalesce(
    (SELECT concat(
        (SELECT named_by FROM {{ shape }}), ' ', min(list_key), ' is not that of a ',
        if((SELECT named_by FROM {{ shape }}) = 'target_id', {{ part }} || ' row', 'query'),
        ' of user ', min_by(list_user, list_key),
        '. Was it made for another part, fold or encoding?'
    ) AS problem
    FROM (FROM numbered WHERE (SELECT has_user FROM {{ shape }})) AS lists
    INNER JOIN (SELECT * FROM {{ users }} WHERE id IS NOT NULL) AS users ON list_user = users.given
    ANTI JOIN valid AS queries
        ON users.id = queries.user_id
            AND CASE WHEN lower(typeof(list_key)) IN ('varchar', 'string') THEN CAST(list_key
                AS STRING) ELSE regexp_replace(CAST(list_key AS STRING), '(?:[.]0+)$', '') END
                    = CASE WHEN lower(typeof(query_key)) IN ('varchar', 'string') THEN CAST(query_key
                        AS STRING) ELSE regexp_replace(CAST(query_key AS STRING), '(?:[.]0+)$', '') END
    HAVING count(*) > 0),
    (SELECT concat(
        (SELECT named_by FROM {{ shape }}), ' ', min(list_key), ' is not that of a ',
        if((SELECT named_by FROM {{ shape }}) = 'target_id', {{ part }} || ' row', 'query'),
        '',
        '. Was it made for another part, fold or encoding?'
    ) AS problem
    FROM (FROM numbered WHERE NOT (SELECT has_user FROM {{ shape }})) AS lists
    ANTI JOIN valid AS queries
        ON CASE WHEN lower(typeof(list_key)) IN ('varchar', 'string') THEN CAST(list_key
            AS STRING) ELSE regexp_replace(CAST(list_key AS STRING), '(?:[.]0+)$', '') END
                = CASE WHEN lower(typeof(query_key)) IN ('varchar', 'string') THEN CAST(query_key
                    AS STRING) ELSE regexp_replace(CAST(query_key AS STRING), '(?:[.]0+)$', '') END
    HAVING count(*) > 0),
    (SELECT concat('Several users have the ', {{ per_column }}, ' ', min(list_key), ', so the ',
        {{ noun }}, ' need a user column too.') AS problem
    FROM (SELECT list_key FROM shared_keys GROUP BY list_key HAVING count(*) > 1) AS shared
    HAVING count(*) > 0)
) AS problem
{%- endmacro %}

{% macro _task_rivals_restricted(shape, competing) %}
-- Whether each query has candidates of its own.
{%- if competing == "'all'" %}
SELECT 'all' <> 'all' AS restricted
{%- endif %}
{%- if competing == "'drawn'" %}
SELECT 'drawn' <> 'all' AS restricted
{%- endif %}
{%- if competing == "'scored'" %}
SELECT 'scored' <> 'all' AS restricted
{%- endif %}
{%- if competing == "'source'" %}
SELECT has_user OR named_by IS NOT NULL AS restricted FROM {{ shape }}
{%- endif %}
{%- endmacro %}

{% macro _task_rivals_asked(asked, restricted) %}
-- A catalogue is no query's own list.
FROM {{ asked }} WHERE (FROM {{ restricted }})
{%- endmacro %}

{% macro _task_rivals_each_has_some(asked, queries, restricted, noun) %}
SELECT concat(lacking, ' of the ', size, ' queries have no ', {{ noun }}, '. Were they made for this part?') AS problem
FROM (SELECT count(*) AS size, count(*) - (SELECT count(*) FROM {{ asked }}) AS lacking FROM {{ queries }})
WHERE (FROM {{ restricted }}) AND lacking > 0 AND ({{ noun }} = 'negatives' OR lacking = size)
{%- endmacro %}

{% macro _task_rivals_usable_bounds(shape, restricted, labelled) %}
SELECT min(concat(
    field.name, ' holds ', field.type, ', but the log''s time ', if(timed, 'holds ' || type, 'is missing'),
    '. Give both dates, or both numbers in one unit, with CAST or epoch in a view.'
)) AS problem
FROM (SELECT unnest(fields) AS field FROM {{ shape }} WHERE NOT (FROM {{ restricted }}))
CROSS JOIN (SELECT typeof(min(time_value)) AS type, bool_or(ts <> 0) AS timed FROM {{ labelled }})
WHERE field.name IN ('available_from', 'available_until') AND field.type <> '"NULL"' AND NOT (timed AND if(
    (prefix(type, 'TIMESTAMP') OR type = 'DATE'), (prefix(field.type, 'TIMESTAMP') OR field.type = 'DATE'),
    regexp_matches(field.type, '^(\w*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)|"NULL")$')
))
{%- endmacro %}

{% macro _task_rivals_candidates(
    answers, queries, targets, drawn_negatives, lists, asked, items, competing, noun
) %}
{%- if competing in ["'all'", "'scored'"] %}
-- The items of each query's own rows, as for impressions.
SELECT DISTINCT query_index, item_id FROM {{ answers }}
{%- endif %}
{%- if competing == "'drawn'" %}
-- Each query's relevant items, and the negatives of its first scored row.
SELECT query_index, unnest(negatives) AS item_id FROM {{ drawn_negatives }} INNER JOIN {{ queries }} USING (target_id)
UNION ALL
SELECT query_index, item_id FROM {{ targets }}
{%- endif %}
{%- if competing == "'source'" %}
-- The items that a source names for each query.
SELECT DISTINCT query_index, item_id
FROM {{ lists }} INNER JOIN {{ asked }} USING (list_user, list_key) INNER JOIN {{ items }} USING (listed)
WHERE item_id IS NOT NULL
UNION
SELECT query_index, item_id FROM (FROM {{ targets }} WHERE {{ noun }} = 'negatives')
{%- endif %}
{%- endmacro %}

{% macro _task_rivals_unseen(candidates, queries, seen, user_key, item_key, time_key) %}
-- The candidates that the query has not seen.
SELECT offers.*
FROM {{ candidates }} AS offers
INNER JOIN {{ queries }} AS queries ON offers.query_index = queries.query_index
LEFT JOIN {{ seen }} AS seen ON queries.user_id = seen.user_id AND offers.item_id = seen.item_id
WHERE offers.item_id IS NULL OR (
    offers.item_id IS NOT NULL
    AND (seen.item_id IS NULL OR seen.moment >= queries.moment)
)
{%- endmacro %}

{% macro _task_outputs_first_rows(input, queries, labelled) %}
-- Each query's first scored row.
SELECT
    asked.query_index, asked.target_id, source.*,
    keyed.user_id, keyed.item_id, keyed.time_value AS "timestamp", NULL AS sqlsplit_absent
FROM {{ queries }} AS asked
INNER JOIN {{ input }} AS source ON asked.pos = source.sqlsplit_pos
INNER JOIN {{ labelled }} AS keyed ON asked.pos = keyed.pos
{%- endmacro %}

{% macro _task_outputs_queries(
    first_rows, sequences, candidates, restricted, user_col, key_column, time_col, competing
) %}
-- Each query with its history, and any candidates.
{%- if competing == "'all'" %}
SELECT asked.*, histories.history,
{%- endif %}
{%- if competing in ["'drawn'", "'scored'", "'source'"] %}
SELECT asked.*, histories.history, if((FROM {{ restricted }}), coalesce(lists.items, []), NULL) AS candidates,
{%- endif %}
    query_index AS sqlsplit_first, 0 AS sqlsplit_second
FROM (
    SELECT
        query_index,
        COLUMNS(lambda c: lower(c) = lower({{ user_col }}) OR c = 'sqlsplit_absent'),
        COLUMNS(lambda c: lower(c) = lower({{ key_column }}) OR c = 'sqlsplit_absent'),
        COLUMNS(lambda c: lower(c) = lower({{ time_col }}) OR c = 'sqlsplit_absent')
    FROM {{ first_rows }}
) AS asked
INNER JOIN {{ sequences }} AS histories USING (query_index)
{%- if competing in ["'drawn'", "'scored'", "'source'"] %}
LEFT JOIN (SELECT query_index, list_sort(list(item_id)) AS items FROM {{ candidates }} GROUP BY query_index) AS lists USING (query_index)
{%- endif %}
{%- endmacro %}

{% macro _task_switches_windowed(window) %}
{{ window }} IS NOT NULL
{%- endmacro %}

{% macro _task_switches_greatest_k(k) %}
greatest(CAST(list_max(TRY_CAST(string_split(trim(CAST({{ k }} AS STRING), '[]'), ',') AS DECIMAL(28, 9)[])) AS BIGINT), 1)
{%- endmacro %}

{% macro _task_switches_misuse_of_baseline(name, window, exclude_seen) %}
CASE
    WHEN {{ window }} IS NOT NULL AND CAST({{ name }} AS STRING) <> 'recent'
        THEN concat('window is for the baseline ''recent'', not ''', {{ name }}, '''.')
    WHEN CAST({{ exclude_seen }} AS STRING) = 'true' AND CAST({{ name }} AS STRING) = 'repeat'
        THEN 'The baseline ''repeat'' lists only seen items. Leave out exclude_seen.'
END
{%- endmacro %}

{% macro _task_rivals_periods(entries, lists, items, restricted) %}
-- The periods in which each item of a catalogue is available.
WITH opened AS (
    SELECT pos, CASE
        WHEN suffix(typeof(available_from_value), '_NS') THEN epoch_ns(TRY_CAST(available_from_value AS TIMESTAMP_NS))
        WHEN suffix(typeof(available_from_value), 'TIME ZONE')
            THEN CAST(epoch_us(TRY_CAST(available_from_value AS TIMESTAMPTZ)) AS HUGEINT) * 1000
        WHEN (prefix(typeof(available_from_value), 'TIMESTAMP') OR typeof(available_from_value) = 'DATE')
            THEN CAST(epoch_us(TRY_CAST(available_from_value AS TIMESTAMP)) AS HUGEINT) * 1000
        WHEN typeof(available_from_value) IN ('FLOAT', 'DOUBLE')
            THEN CASE WHEN abs(approximate) < 1e29 THEN CAST(floor(approximate) AS HUGEINT) * 1000000000
                + CAST(floor((approximate - floor(approximate)) * 1000000 + 0.5) AS BIGINT) * 1000 END
        WHEN typeof(available_from_value) <> 'BOOLEAN'
            THEN CAST(floor(exact) AS HUGEINT) * 1000000000 + CAST((exact - floor(exact)) * 1000000000 AS HUGEINT)
    END AS instant
    FROM (
        SELECT *, TRY_CAST(available_from_value AS DOUBLE) AS approximate, TRY_CAST(available_from_value AS DECIMAL(28, 9)) AS exact
        FROM {{ entries }}
    )
),
closed AS (
    SELECT pos, CASE
        WHEN suffix(typeof(available_until_value), '_NS') THEN epoch_ns(TRY_CAST(available_until_value AS TIMESTAMP_NS))
        WHEN suffix(typeof(available_until_value), 'TIME ZONE')
            THEN CAST(epoch_us(TRY_CAST(available_until_value AS TIMESTAMPTZ)) AS HUGEINT) * 1000
        WHEN (prefix(typeof(available_until_value), 'TIMESTAMP') OR typeof(available_until_value) = 'DATE')
            THEN CAST(epoch_us(TRY_CAST(available_until_value AS TIMESTAMP)) AS HUGEINT) * 1000
        WHEN typeof(available_until_value) IN ('FLOAT', 'DOUBLE')
            THEN CASE WHEN abs(approximate) < 1e29 THEN CAST(floor(approximate) AS HUGEINT) * 1000000000
                + CAST(floor((approximate - floor(approximate)) * 1000000 + 0.5) AS BIGINT) * 1000 END
        WHEN typeof(available_until_value) <> 'BOOLEAN'
            THEN CAST(floor(exact) AS HUGEINT) * 1000000000 + CAST((exact - floor(exact)) * 1000000000 AS HUGEINT)
    END AS instant
    FROM (
        SELECT *, TRY_CAST(available_until_value AS DOUBLE) AS approximate, TRY_CAST(available_until_value AS DECIMAL(28, 9)) AS exact
        FROM {{ entries }}
    )
),
stock AS (FROM {{ lists }} WHERE NOT (FROM {{ restricted }}))
FROM (
    -- The periods in which each item is available, from `opens` until before `closes`. None overlap.
    WITH periods AS (
        SELECT
            item_id,
            coalesce(opening.instant, -CAST(10000000000000000000000000000000000000 AS HUGEINT)) AS opens,
            coalesce(closing.instant, CAST(10000000000000000000000000000000000000 AS HUGEINT)) AS closes
        FROM stock INNER JOIN {{ items }} USING (listed)
        LEFT JOIN opened AS opening USING (pos)
        LEFT JOIN closed AS closing USING (pos)
        WHERE item_id IS NOT NULL
    ),
    trimmed AS (
        SELECT
            item_id,
            greatest(opens, max(closes) OVER (
                PARTITION BY item_id ORDER BY opens, closes ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
            )) AS opens,
            closes
        FROM periods
        WHERE opens < closes
    )
    SELECT * FROM trimmed WHERE opens < closes
)
{%- endmacro %}

{% macro _task_ranking_baseline(labelled, visible, queries, recency, name, window, windowed) %}
{%- if name in ["'popular'", "'recent'", "'next'"] %}
-- A baseline's lists, which hold at any time.
SELECT *, CAST(NULL AS BLOB) AS since, CAST(NULL AS BLOB) AS until
FROM (
{%- endif %}
{%- if name == "'popular'" %}
    -- The items with the most train rows.
{%- endif %}
{%- if name == "'recent'" %}
    -- The same within train's last window, or else within the latest tenth of its rows.
{%- endif %}
{%- if name in ["'popular'", "'recent'"] %}
    SELECT 0 AS list_user, 0 AS list_key, item_id AS listed, ROW_NUMBER() OVER (ORDER BY count(*) DESC, item_id) AS cost
    FROM {{ labelled }}
    WHERE part = 'train'
{%- endif %}
{%- if name == "'recent'" and windowed == 'false' %}
        AND ts >= (SELECT quantile_disc(ts, 0.1 ORDER BY ts DESC) FROM {{ labelled }} WHERE part = 'train')
{%- endif %}
{%- if name == "'recent'" and windowed == 'true' %}
        AND ts > (SELECT max(ts) FROM {{ labelled }} WHERE part = 'train') - {{ window }}
{%- endif %}
{%- if name in ["'popular'", "'recent'"] %}
    GROUP BY item_id
{%- endif %}
{%- if name == "'repeat'" %}
-- A user's own items: the most frequent first, and of those the latest.
WITH users AS (SELECT user_id, min(moment) AS first_query FROM {{ queries }} GROUP BY user_id),
steps AS (
    SELECT
        user_id,
        item_id,
        CASE WHEN part <> 'train' AND moment >= first_query THEN moment END AS since,
        count(*) AS added,
        max(moment) AS latest
    FROM {{ visible }} INNER JOIN users USING (user_id)
    GROUP BY 1, 2, 3
),
counts AS (
    SELECT
        user_id, item_id, since,
        lead(since) OVER (PARTITION BY user_id, item_id ORDER BY since NULLS FIRST) AS until,
        sum(added) OVER (PARTITION BY user_id, item_id ORDER BY since NULLS FIRST) AS times,
        max(latest) OVER (PARTITION BY user_id, item_id ORDER BY since NULLS FIRST) AS latest
    FROM steps
{%- endif %}
{%- if name == "'next'" %}
    -- For each item, those that most often came right after it in a user's train rows.
    SELECT 0 AS list_user, source AS list_key, item_id AS listed, ROW_NUMBER()
        OVER (PARTITION BY source ORDER BY count(*) DESC, item_id) AS cost
    FROM (
        SELECT item_id, lag(item_id) OVER (PARTITION BY user_id ORDER BY {{ recency }}) AS source
        FROM {{ labelled }}
        WHERE part = 'train'
    ) AS steps
    WHERE source IS NOT NULL
    GROUP BY source, item_id
{%- endif %}
)
{%- if name == "'repeat'" %}
SELECT
    user_id AS list_user, 0 AS list_key, item_id AS listed, since, until,
    ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY times DESC, latest DESC) AS cost
FROM counts
{%- endif %}
{%- endmacro %}

{% macro _task_ranking_in_stock(lists, periods, restricted) %}
-- A baseline's lists less what a catalogue never has, so that a cost is again a place.
SELECT * REPLACE (ROW_NUMBER() OVER (PARTITION BY list_user, list_key ORDER BY cost) AS cost)
FROM {{ lists }}
WHERE (FROM {{ restricted }}) OR listed IN (SELECT item_id FROM {{ periods }})
{%- endmacro %}

{% macro _task_ranking_latest(timelines, lengths) %}
-- Each history as a list, oldest first.
-- A timeline is cut into overlapping stretches of twice the length, so that no query copies all of it.
WITH wanted AS (
    SELECT *, earlier // 1 AS stretch, earlier - greatest(stretch - 1, 0) * 1 AS last_place
    FROM {{ lengths }}
),
stretches AS (
    SELECT user_id, stretch, list(value ORDER BY row_rank) AS items
    FROM (
        SELECT user_id, value, row_rank, (row_rank - 1) // 1 + unnest([0, 1]) AS stretch
        FROM {{ timelines }}
        WHERE query_index IS NULL
    ) AS twice
    SEMI JOIN wanted USING (user_id, stretch)
    GROUP BY user_id, stretch
)
SELECT query_index, coalesce(items[greatest(last_place - 1, 0) + 1:last_place], []) AS history
FROM wanted LEFT JOIN stretches USING (user_id, stretch)
{%- endmacro %}

{% macro _baselines_asked(name, queries, latest) %}
-- The list that each query gets.
{%- if name in ["'popular'", "'recent'"] %}
SELECT query_index, 0 AS list_user, 0 AS list_key FROM {{ queries }}
{%- endif %}
{%- if name == "'repeat'" %}
SELECT query_index, user_id AS list_user, 0 AS list_key FROM {{ queries }}
{%- endif %}
{%- if name == "'next'" %}
SELECT query_index, 0 AS list_user, unnest(history) AS list_key FROM {{ latest }}
{%- endif %}
{%- endmacro %}

{% macro _baselines_items(lists) %}
SELECT DISTINCT listed, listed AS item_id FROM {{ lists }}
{%- endmacro %}

{% macro _task_ranking_baseline_extents(lists, greatest_k) %}
-- A row for each list. No round tries less than its first k places.
SELECT list_user, list_key, {{ greatest_k }} AS worst, max(cost) AS greatest_cost FROM {{ lists }} GROUP BY list_user, list_key
{%- endmacro %}

{% macro _task_ranking_pending(asked, restricted) %}
-- The queries that have no candidates of their own.
FROM {{ asked }} WHERE NOT (FROM {{ restricted }})
{%- endmacro %}

{% macro _task_ranking_own_depths(pending, queries, seen, greatest_k, exclude_seen, slack) %}
-- Each query asks for as much of its list as it may need, up to a power of two.
SELECT query_index, list_user, {
{%- if exclude_seen == 'false' %}
    'key': list_key, 'depth': 2 ** ceil(log2({{ slack }} * (CAST({{ greatest_k }} AS DOUBLE))))
{%- endif %}
{%- if exclude_seen == 'true' %}
    'key': list_key, 'depth': 2 ** ceil(log2({{ slack }} * (CAST({{ greatest_k }} AS DOUBLE) + coalesce(met, 0))))
{%- endif %}
} AS list_key
FROM {{ pending }}
{%- if exclude_seen == 'true' %}
INNER JOIN {{ queries }} USING (query_index)
LEFT JOIN (SELECT user_id, count(*) AS met FROM {{ seen }} GROUP BY user_id) USING (user_id)
{%- endif %}
{%- endmacro %}

{% macro _task_ranking_to_depths(lists, trying) %}
-- Each list once for each depth that is asked for.
SELECT lists.* REPLACE (wanted.list_key AS list_key)
FROM {{ lists }} AS lists
INNER JOIN (SELECT DISTINCT list_user, list_key FROM {{ trying }}) AS wanted
    ON lists.list_user = wanted.list_user AND lists.list_key = wanted.list_key['key'] AND cost <= wanted.list_key['depth']
{%- endmacro %}

{% macro _task_ranking_found_dated(
    tried, items, trying, queries, periods, seen, user_key, item_key, time_key, competing,
    exclude_seen
) %}
-- The entries of each query's list that compete, each item at its best cost.
WITH named AS (SELECT * FROM {{ tried }} LEFT JOIN {{ items }} USING (listed)),
entries AS (SELECT query_index, item_id, listed, cost, since, until FROM {{ trying }} INNER JOIN named USING (list_user, list_key)),
offered AS (
    SELECT query_index, item_id, listed, cost
    FROM entries
    INNER JOIN {{ queries }} USING (query_index)
    WHERE (since IS NULL OR since < moment) AND (until IS NULL OR moment <= until)
),
competing AS (
    SELECT offers.*
    FROM offered AS offers
{%- if exclude_seen == 'true'
    or competing == "'source'" %}
    INNER JOIN {{ queries }} AS queries ON offers.query_index = queries.query_index
{%- endif %}
{%- if competing == "'source'" and exclude_seen == 'true' %}
    LEFT JOIN {{ periods }} AS periods ON offers.item_id = periods.item_id
{%- endif %}
{%- if exclude_seen == 'true' %}
    LEFT JOIN {{ seen }} AS seen ON queries.user_id = seen.user_id AND offers.item_id = seen.item_id
{%- endif %}
{%- if competing == "'source'" and exclude_seen == 'false' %}
    LEFT JOIN {{ periods }} AS periods ON offers.item_id = periods.item_id
{%- endif %}
    WHERE offers.item_id IS NULL OR (
        offers.item_id IS NOT NULL
{%- if competing in ["'all'", "'drawn'", "'scored'"] and exclude_seen == 'true' %}
        AND (seen.item_id IS NULL OR seen.moment >= queries.moment)
{%- endif %}
{%- if competing == "'source'" %}
        AND opens <= {{ time_key }}
        AND {{ time_key }} < closes
{%- endif %}
{%- if competing == "'source'" and exclude_seen == 'true' %}
        AND (seen.item_id IS NULL OR seen.moment >= queries.moment)
{%- endif %}
    )
)
SELECT query_index, item_id, min(listed) AS listed, min(cost) AS cost
FROM competing
WHERE item_id IS NOT NULL
GROUP BY query_index, item_id
UNION ALL
SELECT query_index, item_id, listed, cost FROM competing WHERE item_id IS NULL
{%- endmacro %}

{% macro _task_ranking_short(pending, extents, found, greatest_k) %}
-- The queries that have fewer than k items so far, and more on their list.
SELECT query_index, list_user, list_key
FROM {{ pending }}
INNER JOIN {{ extents }} USING (list_user, list_key)
ANTI JOIN (SELECT query_index FROM {{ found }} GROUP BY query_index HAVING count(*) >= {{ greatest_k }}) AS full_lists USING (query_index)
WHERE worst < greatest_cost
{%- endmacro %}

{% macro _task_ranking_settled(found, pending) %}
-- The contenders of the queries that need no further round.
SELECT * FROM {{ found }} ANTI JOIN {{ pending }} USING (query_index)
{%- endmacro %}

{% macro _task_ranking_also_settled(settled, found, pending) %}
-- The same of both rounds.
FROM {{ settled }}
UNION ALL
SELECT * FROM {{ found }} ANTI JOIN {{ pending }} USING (query_index)
{%- endmacro %}

{% macro _task_ranking_same(pending) %}
-- The queries of this round.
FROM {{ pending }}
{%- endmacro %}

{% macro _task_ranking_their_lists(lists, pending) %}
-- All of the lists that are still needed.
SELECT * FROM {{ lists }} SEMI JOIN {{ pending }} USING (list_user, list_key)
{%- endmacro %}

{% macro _task_ranking_dated(
    settled, found, lists, items, asked, queries, candidates, restricted, user_key, item_key,
    time_key, competing
) %}
-- The contenders of all queries.
{%- if competing == "'all'" %}
FROM {{ settled }} UNION ALL FROM {{ found }}
{%- endif %}
{%- if competing == "'source'" %}
FROM {{ settled }} UNION ALL FROM {{ found }} UNION ALL
{%- endif %}
{%- if competing in ["'drawn'", "'scored'", "'source'"] %}
FROM (
    -- The entries of each query's list that compete, each item at its best cost.
    WITH named AS (SELECT * FROM {{ lists }} LEFT JOIN {{ items }} USING (listed)),
    -- A long list may serve many queries, so it is looked up by their few candidates.
    wanted AS MATERIALIZED (SELECT * FROM {{ candidates }} INNER JOIN
        (FROM {{ asked }} WHERE (FROM {{ restricted }})) USING (query_index)),
    entries AS (
        SELECT query_index, item_id, listed, cost, since, until FROM wanted INNER JOIN named USING (list_user, list_key, item_id)
        UNION ALL
        SELECT query_index, item_id, listed, cost, since, until FROM
        (FROM {{ asked }} WHERE (FROM {{ restricted }})) INNER JOIN named USING (list_user, list_key) WHERE item_id IS NULL
    ),
    offered AS (
        SELECT query_index, item_id, listed, cost
        FROM entries
        INNER JOIN {{ queries }} USING (query_index)
        WHERE (since IS NULL OR since < moment) AND (until IS NULL OR moment <= until)
    ),
    competing AS (
        SELECT offers.*
        FROM offered AS offers
        WHERE offers.item_id IS NULL OR (
            offers.item_id IS NOT NULL
        )
    )
    SELECT query_index, item_id, min(listed) AS listed, min(cost) AS cost
    FROM competing
    WHERE item_id IS NOT NULL
    GROUP BY query_index, item_id
    UNION ALL
    SELECT query_index, item_id, listed, cost FROM competing WHERE item_id IS NULL
)
{%- endif %}
{%- endmacro %}

{% macro _task_ranking_top(contenders, targets, greatest_k, equal_scores) %}
-- The first items of each query.
SELECT
    query_index, item_id, listed, cost, relevance,
{%- if equal_scores == "'id'" %}
    ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY cost, listed NULLS LAST) AS place
{%- endif %}
{%- if equal_scores == "'worst'" %}
    ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY cost, coalesce(relevance, 0), listed NULLS LAST) AS place
{%- endif %}
{%- if equal_scores == "'best'" %}
    ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY cost, coalesce(relevance, 0) DESC, listed NULLS LAST) AS place
{%- endif %}
FROM {{ contenders }} LEFT JOIN {{ targets }} USING (query_index, item_id)
QUALIFY place <= {{ greatest_k }}
{%- endmacro %}

{% macro _task_outputs_baseline(first_rows, top, user_col, item_col, key_column) %}
-- Each query's items. The item's column takes its name from the log's, and its values from the list.
SELECT
    query_index,
    COLUMNS(lambda c: lower(c) = lower({{ user_col }}) OR c = 'sqlsplit_absent'),
    COLUMNS(lambda c: lower(c) = lower({{ key_column }}) OR c = 'sqlsplit_absent'),
    struct_extract({'value': sqlsplit_item, 'name': COLUMNS(lambda c: lower(c) = lower({{ item_col }}) OR c = 'sqlsplit_absent')}, 'value')
        AS '\0',
    sqlsplit_place AS rank, query_index AS sqlsplit_first, sqlsplit_place AS sqlsplit_second
FROM {{ first_rows }}
INNER JOIN (SELECT query_index, item_id AS sqlsplit_item, place AS sqlsplit_place FROM {{ top }}) USING (query_index)
{%- endmacro %}

{% macro _task_switches_with_coverage(metrics) %}
list_contains(coalesce(
    string_split(regexp_replace(CAST({{ metrics }} AS STRING), '[]['' ]', '', 'g'), ','),
    ['hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map', 'coverage']
), 'coverage')
{%- endmacro %}

{% macro _task_switches_with_auc(metrics) %}
list_contains(coalesce(
    string_split(regexp_replace(CAST({{ metrics }} AS STRING), '[]['' ]', '', 'g'), ','),
    ['hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map', 'coverage']
), 'auc')
{%- endmacro %}

{% macro _task_switches_with_traits(metrics) %}
list_has_any(coalesce(
    string_split(regexp_replace(CAST({{ metrics }} AS STRING), '[]['' ]', '', 'g'), ','),
    ['hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map', 'coverage']
), ['popularity', 'novelty', 'tail_share', 'invalid_share'])
{%- endmacro %}

{% macro _task_switches_with_gini(metrics) %}
list_contains(coalesce(
    string_split(regexp_replace(CAST({{ metrics }} AS STRING), '[]['' ]', '', 'g'), ','),
    ['hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map', 'coverage']
), 'gini')
{%- endmacro %}

{% macro _task_switches_ks(k) %}
list_distinct(CAST(TRY_CAST(string_split(trim(CAST({{ k }} AS STRING), '[]'), ',') AS DECIMAL(28, 9)[]) AS BIGINT[]))
{%- endmacro %}

{% macro _task_switches_wanted(metrics) %}
coalesce(
    string_split(regexp_replace(CAST({{ metrics }} AS STRING), '[]['' ]', '', 'g'), ','),
    ['hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map', 'coverage']
)
{%- endmacro %}

{% macro _task_switches_misuse_of_measure(k, metrics) %}
CASE
    WHEN (
        list_min(TRY_CAST(string_split(trim(CAST({{ k }} AS STRING), '[]'), ',') AS DECIMAL(28, 9)[])) >= 1
        AND list_count(TRY_CAST(string_split(trim(CAST({{ k }} AS STRING), '[]'), ',') AS DECIMAL(28, 9)[]))
            = len(string_split(CAST({{ k }} AS STRING), ','))
        AND NOT regexp_matches(CAST(TRY_CAST(string_split(trim(CAST({{ k }} AS STRING), '[]'), ',') AS DECIMAL(28, 9)[]) AS STRING),
            '[.]0*[1-9]')
    ) IS NOT TRUE THEN concat('k must be a whole number, 1 or more, or a list of such, not ', coalesce(CAST({{ k }} AS STRING), 'NULL'),
        '.')
    WHEN NOT list_has_all(
        ['hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map', 'coverage']
            || ['auc', 'popularity', 'novelty', 'tail_share', 'invalid_share', 'gini'],
        coalesce(
            string_split(regexp_replace(CAST({{ metrics }} AS STRING), '[]['' ]', '', 'g'), ','),
            ['hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map', 'coverage']
        )
    ) THEN concat(
        'metrics must be some of ',
        array_to_string(['hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map', 'coverage'], ', '), ', ',
        array_to_string(['auc', 'popularity', 'novelty', 'tail_share', 'invalid_share', 'gini'], ', '), ', not ',
            CAST({{ metrics }} AS STRING), '.'
    )
END
{%- endmacro %}

{% macro _task_rivals_further(candidates, periods) %}
-- The items that compete, which the log may lack.
SELECT item_id FROM {{ candidates }} UNION SELECT item_id FROM {{ periods }}
{%- endmacro %}

{% macro _task_offers_recommendations(offered) %}
-- The source to read next.
FROM {{ offered }}
{%- endmacro %}

{% macro _task_offers_ranked(entries) %}
-- The lists, in which a lower cost is better.
SELECT
    pos,
    user_id AS list_user,
    key_value AS list_key,
    item_id AS listed,
    -ordering AS cost
FROM {{ entries }}
WHERE ordering IS NULL OR ordering > CAST('-inf' AS DOUBLE)
{%- endmacro %}

{% macro _task_offers_items(matches) %}
-- Each listed item's item_id, or NULL.
SELECT
    given AS listed,
    id AS item_id
FROM {{ matches }}
{%- endmacro %}

{% macro _task_ranking_without_padding(lists, matches, items) %}
-- Only if a place is empty must the lists be put in order, to see whether it is at the end.
WITH padded AS (SELECT count(*) > 0 FROM {{ matches }} WHERE (id IS NULL
    AND coalesce(TRY_CAST(CAST(given AS STRING) AS DOUBLE) < 0, given IS NULL)))
FROM {{ lists }} WHERE NOT (FROM padded)
UNION ALL
FROM (
    -- Empty places at the end of a list count nowhere.
    SELECT pos, list_user, list_key, listed, cost
    FROM (FROM {{ lists }} WHERE (FROM padded)) LEFT JOIN {{ items }} USING (listed)
    QUALIFY cost <= max(CASE WHEN NOT (item_id IS NULL
        AND coalesce(TRY_CAST(CAST(listed AS STRING) AS DOUBLE) < 0, listed IS NULL)) THEN cost END) OVER (PARTITION BY list_user, list_key)
)
{%- endmacro %}

{% macro _task_ranking_extents(lists, greatest_k, exclude_seen, with_auc) %}
-- A row for each list, with the cost down to which it is tried first.
SELECT
    list_user, list_key, count(*) AS given, count(cost) AS costed, min(cost) AS least_cost, max(cost) AS greatest_cost,
{%- if with_auc == 'false' %}
    min(cost, least({{ greatest_k }}, 500) * if({{ exclude_seen }}, 2, 1))[-1] AS worst
{%- endif %}
{%- if with_auc == 'true' %}
    max(cost) AS worst
{%- endif %}
FROM {{ lists }}
GROUP BY list_user, list_key
{%- endmacro %}

{% macro _task_ranking_near(lists, extents) %}
-- The entries that are tried first. One with no cost is for a check to report.
SELECT *
FROM (
    SELECT *, coalesce(cost <= worst, error('a value is missing')) AS matches
    FROM (FROM {{ lists }} WHERE cost IS NOT NULL)
        INNER JOIN (SELECT list_user, list_key, worst FROM {{ extents }}) AS ends USING (list_user, list_key)
) AS joined
WHERE matches
{%- endmacro %}

{% macro _task_ranking_found_undated(
    tried, items, trying, queries, periods, seen, user_key, item_key, time_key, competing,
    exclude_seen
) %}
-- The entries of each query's list that compete, each item at its best cost.
WITH named AS (SELECT * FROM {{ tried }} LEFT JOIN {{ items }} USING (listed)),
entries AS (SELECT query_index, item_id, listed, cost FROM {{ trying }} INNER JOIN named USING (list_user, list_key)),
offered AS (
    SELECT query_index, item_id, listed, cost
    FROM entries
),
competing AS (
    SELECT offers.*
    FROM offered AS offers
{%- if exclude_seen == 'true'
    or competing == "'source'" %}
    INNER JOIN {{ queries }} AS queries ON offers.query_index = queries.query_index
{%- endif %}
{%- if competing == "'source'" and exclude_seen == 'true' %}
    LEFT JOIN {{ periods }} AS periods ON offers.item_id = periods.item_id
{%- endif %}
{%- if exclude_seen == 'true' %}
    LEFT JOIN {{ seen }} AS seen ON queries.user_id = seen.user_id AND offers.item_id = seen.item_id
{%- endif %}
{%- if competing == "'source'" and exclude_seen == 'false' %}
    LEFT JOIN {{ periods }} AS periods ON offers.item_id = periods.item_id
{%- endif %}
    WHERE offers.item_id IS NULL OR (
        offers.item_id IS NOT NULL
{%- if competing in ["'all'", "'drawn'", "'scored'"] and exclude_seen == 'true' %}
        AND (seen.item_id IS NULL OR seen.moment >= queries.moment)
{%- endif %}
{%- if competing == "'source'" %}
        AND opens <= {{ time_key }}
        AND {{ time_key }} < closes
{%- endif %}
{%- if competing == "'source'" and exclude_seen == 'true' %}
        AND (seen.item_id IS NULL OR seen.moment >= queries.moment)
{%- endif %}
    )
)
SELECT query_index, item_id, min(listed) AS listed, min(cost) AS cost
FROM competing
WHERE item_id IS NOT NULL
GROUP BY query_index, item_id
UNION ALL
SELECT query_index, item_id, listed, cost FROM competing WHERE item_id IS NULL
{%- endmacro %}

{% macro _task_ranking_undated(
    settled, found, lists, items, asked, queries, candidates, restricted, user_key, item_key,
    time_key, competing
) %}
-- The contenders of all queries.
{%- if competing == "'all'" %}
FROM {{ settled }} UNION ALL FROM {{ found }}
{%- endif %}
{%- if competing == "'source'" %}
FROM {{ settled }} UNION ALL FROM {{ found }} UNION ALL
{%- endif %}
{%- if competing in ["'drawn'", "'scored'", "'source'"] %}
FROM (
    -- The entries of each query's list that compete, each item at its best cost.
    WITH named AS (SELECT * FROM {{ lists }} LEFT JOIN {{ items }} USING (listed)),
    -- A long list may serve many queries, so it is looked up by their few candidates.
    wanted AS MATERIALIZED (SELECT * FROM {{ candidates }} INNER JOIN
        (FROM {{ asked }} WHERE (FROM {{ restricted }})) USING (query_index)),
    entries AS (
        SELECT query_index, item_id, listed, cost FROM wanted INNER JOIN named USING (list_user, list_key, item_id)
        UNION ALL
        SELECT query_index, item_id, listed, cost FROM
        (FROM {{ asked }} WHERE (FROM {{ restricted }})) INNER JOIN named USING (list_user, list_key) WHERE item_id IS NULL
    ),
    offered AS (
        SELECT query_index, item_id, listed, cost
        FROM entries
    ),
    competing AS (
        SELECT offers.*
        FROM offered AS offers
        WHERE offers.item_id IS NULL OR (
            offers.item_id IS NOT NULL
        )
    )
    SELECT query_index, item_id, min(listed) AS listed, min(cost) AS cost
    FROM competing
    WHERE item_id IS NOT NULL
    GROUP BY query_index, item_id
    UNION ALL
    SELECT query_index, item_id, listed, cost FROM competing WHERE item_id IS NULL
)
{%- endif %}
{%- endmacro %}

{% macro _task_scoring_cuts(ks) %}
-- Each k.
SELECT unnest({{ ks }}) AS k
{%- endmacro %}

{% macro _metrics_accuracy(top, targets, cuts, like, grouped) %}
WITH placed AS (
    SELECT
        query_index, targets.relevance, ideal_place, place,
        ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY place NULLS LAST) AS nth
    FROM {{ targets }} AS targets
    LEFT JOIN (SELECT * FROM {{ top }} WHERE relevance > 0) AS hits USING (query_index, item_id)
),
counted AS (
    SELECT
        query_index,
        k,
        count(*) AS relevant,
        least(count(*), k) AS reachable,
        count(*) FILTER (WHERE place <= k) AS hits,
        min(place) FILTER (WHERE place <= k) AS first_hit,
        fsum(nth / place) FILTER (WHERE place <= k) AS precisions,
{%- if like in ['NULL', "'recbole'", "'replay'", "'rectools'", "'mult-vae'", "'dacrema'"] %}
        fsum(relevance / log2(place + 1)) FILTER (WHERE place <= k) AS gain,
{%- endif %}
{%- if like in ['NULL', "'recbole'", "'replay'", "'rectools'", "'mult-vae'"] %}
        fsum(relevance / log2(ideal_place + 1)) FILTER (WHERE ideal_place <= k) AS ideal_gain
{%- endif %}
{%- if like == "'lenskit'" %}
        fsum(relevance / log2(greatest(place, 2))) FILTER (WHERE place <= k) AS gain,
        fsum(relevance / log2(greatest(ideal_place, 2))) FILTER (WHERE ideal_place <= k) AS ideal_gain
{%- endif %}
{%- if like == "'dacrema'" %}
        fsum(relevance / log2(ideal_place + 1)) AS ideal_gain
{%- endif %}
    FROM placed CROSS JOIN {{ cuts }}
    GROUP BY query_index, k
)
SELECT
    query_index,
    k,
    CAST(hits > 0 AS DOUBLE) AS hit_rate,
{%- if like in ['NULL', "'recbole'", "'replay'", "'rectools'", "'mult-vae'", "'dacrema'"] %}
    coalesce(hits / k, 0) AS "precision",
{%- endif %}
{%- if like in ['NULL', "'recbole'", "'replay'", "'rectools'", "'dacrema'"] %}
    hits / relevant AS recall,
{%- endif %}
{%- if like == "'lenskit'" %}
    coalesce(hits / least(shown, k), 0) AS "precision",
{%- endif %}
{%- if like in ["'lenskit'", "'mult-vae'"] %}
    hits / reachable AS recall,
{%- endif %}
{%- if like in ['NULL', "'recbole'", "'replay'", "'lenskit'", "'mult-vae'", "'dacrema'"] %}
    coalesce(gain / ideal_gain, 0) AS ndcg,
{%- endif %}
{%- if like == "'rectools'" %}
    coalesce(gain / greatest(full_gain, ideal_gain), 0) AS ndcg,
{%- endif %}
    coalesce(1 / first_hit, 0) AS mrr,
{%- if like in ['NULL', "'rectools'", "'mult-vae'"] %}
    coalesce(precisions / relevant, 0) AS "map"
{%- endif %}
{%- if like in ["'recbole'", "'replay'"] %}
    coalesce(precisions / reachable, 0) AS "map"
{%- endif %}
{%- if like in ["'lenskit'", "'dacrema'"] %}
    coalesce(precisions / least(shown, reachable), 0) AS "map"
{%- endif %}
FROM counted
{%- if like in ["'lenskit'", "'dacrema'"] %}
LEFT JOIN (SELECT query_index, count(*) AS shown FROM {{ top }} GROUP BY query_index) AS lengths USING (query_index)
{%- endif %}
{%- if like == "'rectools'" %}
INNER JOIN (
    SELECT k, fsum(1 / log2(place + 1)) AS full_gain
    FROM (SELECT k, unnest(range(k)) + 1 AS place FROM {{ cuts }}) AS places
    GROUP BY k
) AS full_lists USING (k)
{%- endif %}
{%- endmacro %}

{% macro _metrics_train_items(labelled) %}
SELECT item_id, count(*) AS train_rows, 5 * (RANK() OVER (ORDER BY count(*) DESC) - 1) < count(*) OVER () AS is_head
FROM {{ labelled }}
WHERE part = 'train'
GROUP BY item_id
{%- endmacro %}

{% macro _task_scoring_coverage(figures, top, train_items, labelled, cuts, like) %}
-- Add coverage.
SELECT figures.*, coalesce(coverage, 0) AS coverage
FROM {{ figures }} AS figures
LEFT JOIN (
    WITH shown AS (
        SELECT min(place) AS place
{%- if like in ['NULL', "'replay'", "'lenskit'", "'mult-vae'", "'dacrema'"] %}
        FROM {{ top }} SEMI JOIN {{ train_items }} USING (item_id) GROUP BY item_id
{%- endif %}
{%- if like in ["'recbole'", "'rectools'"] %}
        FROM {{ top }} WHERE listed IS NOT NULL GROUP BY listed
{%- endif %}
    )
    SELECT k, count(*) FILTER (WHERE place <= k) / (
{%- if like in ['NULL', "'replay'", "'lenskit'", "'rectools'", "'mult-vae'", "'dacrema'"] %}
        SELECT greatest(count(*), 1) FROM {{ train_items }}
{%- endif %}
{%- if like == "'recbole'" %}
        SELECT count(DISTINCT item_id) + 1 FROM {{ labelled }} WHERE part IN ('train', 'validation', 'test')
{%- endif %}
    ) AS coverage
    FROM {{ cuts }} CROSS JOIN shown
    GROUP BY k
) AS added USING (k)
{%- endmacro %}

{% macro _task_rivals_reachable(
    targets, queries, candidates, periods, seen, restricted, user_key, item_key, time_key,
    competing, exclude_seen
) %}
-- The targets that compete.
{%- if competing == "'source'" %}
FROM {{ targets }} SEMI JOIN {{ candidates }} USING (query_index, item_id)
UNION ALL
{%- endif %}
{%- if competing in ["'all'", "'source'"] %}
SELECT offers.*
FROM {{ targets }} AS offers
{%- endif %}
{%- if competing in ["'all'", "'source'"] and exclude_seen == 'true'
    or competing == "'source'" %}
INNER JOIN {{ queries }} AS queries ON offers.query_index = queries.query_index
{%- endif %}
{%- if competing == "'source'" and exclude_seen == 'true' %}
LEFT JOIN {{ periods }} AS periods ON offers.item_id = periods.item_id
{%- endif %}
{%- if competing in ["'all'", "'source'"] and exclude_seen == 'true' %}
LEFT JOIN {{ seen }} AS seen ON queries.user_id = seen.user_id AND offers.item_id = seen.item_id
{%- endif %}
{%- if competing == "'source'" and exclude_seen == 'false' %}
LEFT JOIN {{ periods }} AS periods ON offers.item_id = periods.item_id
{%- endif %}
{%- if competing in ["'all'", "'source'"] %}
WHERE offers.item_id IS NULL OR (
    offers.item_id IS NOT NULL
{%- endif %}
{%- if competing == "'all'" and exclude_seen == 'true' %}
    AND (seen.item_id IS NULL OR seen.moment >= queries.moment)
{%- endif %}
{%- if competing == "'source'" %}
    AND opens <= {{ time_key }}
    AND {{ time_key }} < closes
{%- endif %}
{%- if competing == "'source'" and exclude_seen == 'true' %}
    AND (seen.item_id IS NULL OR seen.moment >= queries.moment)
{%- endif %}
{%- if competing in ["'all'", "'source'"] %}
)
{%- endif %}
{%- if competing in ["'drawn'", "'scored'"] %}
FROM {{ targets }} SEMI JOIN {{ candidates }} USING (query_index, item_id)
{%- endif %}
{%- endmacro %}

{% macro _top_standings(contenders, reachable) %}
-- How many candidates beat each relevant one, and how many have its cost.
WITH ranked AS (
    SELECT
        query_index,
        item_id,
        RANK() OVER (PARTITION BY query_index ORDER BY cost) - 1 AS above,
        count(*) OVER (PARTITION BY query_index, cost) AS equal
    FROM {{ contenders }}
    WHERE item_id IS NOT NULL
)
SELECT query_index, coalesce(above, listed, 0) AS above, equal
FROM {{ reachable }}
LEFT JOIN ranked USING (query_index, item_id)
LEFT JOIN (SELECT query_index, count(item_id) AS listed FROM {{ contenders }} GROUP BY query_index) AS lengths USING (query_index)
{%- endmacro %}

{% macro _task_rivals_seen_lengths(seen, queries) %}
-- How many items each query has seen.
WITH ordered AS (
    -- Each user's rows and queries in one order, with the number of rows so far.
    WITH mixed AS (
        SELECT user_id, moment, 1 AS is_row, item_id AS value, NULL AS query_index
        FROM {{ seen }} SEMI JOIN {{ queries }} USING (user_id)
        UNION ALL
        SELECT user_id, moment, 0, NULL, query_index FROM {{ queries }}
    )
    SELECT
        user_id, value, query_index,
        count(nullif(is_row, 0)) OVER (
            PARTITION BY user_id ORDER BY moment NULLS FIRST, is_row ROWS UNBOUNDED PRECEDING
        ) AS row_rank
    FROM mixed
)
-- How many rows come before each query.
SELECT query_index, user_id, row_rank AS earlier FROM ordered WHERE query_index IS NOT NULL
{%- endmacro %}

{% macro _task_rivals_sizes(
    queries, every_row, candidates, periods, seen, seen_lengths, restricted, user_key, item_key,
    time_key, competing, exclude_seen
) %}
{%- if competing in ["'all'", "'drawn'", "'scored'"] %}
-- How many items compete for each query.
{%- endif %}
{%- if competing == "'all'" %}
SELECT query_index, (SELECT count(*) FROM (SELECT DISTINCT item_id FROM {{ every_row }} WHERE item_id NOTNULL)
{%- endif %}
{%- if competing == "'all'" and exclude_seen == 'false' %}
) AS size
FROM {{ queries }}
{%- endif %}
{%- if competing == "'all'" and exclude_seen == 'true' %}
) - earlier AS size
FROM {{ seen_lengths }}
{%- endif %}
{%- if competing in ["'drawn'", "'scored'"] %}
SELECT query_index, count(item_id) AS size FROM {{ queries }} LEFT JOIN {{ candidates }} USING (query_index) GROUP BY query_index
{%- endif %}
{%- if competing == "'source'" %}
FROM (
    -- How many items compete for each query.
    SELECT query_index, count(item_id) AS size FROM {{ queries }} LEFT JOIN {{ candidates }} USING (query_index) GROUP BY query_index
) WHERE (FROM {{ restricted }})
UNION ALL
FROM (
    -- How many items compete for each query.
    WITH changes AS (
        SELECT opens AS instant, 1 AS change, NULL AS query_index FROM {{ periods }}
        UNION ALL
        SELECT closes, -1, NULL FROM {{ periods }}
        UNION ALL
        SELECT {{ time_key }}, 0, query_index FROM {{ queries }}
    ),
{%- endif %}
{%- if competing == "'source'" and exclude_seen == 'true' %}
    -- An available item is lost to a user from when they meet it until its period closes.
    met AS (
        SELECT user_id, moment, opens, closes, CASE WHEN moment IS NOT NULL THEN {{ time_key }} END AS met_at
        FROM (SELECT *, first_ts AS ts FROM {{ seen }}) AS seen INNER JOIN {{ periods }} USING (item_id)
    ),
    losses AS (
        SELECT
            user_id, greatest(opens, met_at) AS instant, CASE WHEN met_at >= opens THEN moment END AS moment,
            -1 AS change, NULL AS query_index
        FROM met WHERE greatest(opens, met_at) < closes
        UNION ALL
        SELECT user_id, closes, NULL, 1, NULL FROM met WHERE greatest(opens, met_at) < closes
        UNION ALL
        SELECT user_id, {{ time_key }}, moment, 0, query_index FROM {{ queries }}
    ),
{%- endif %}
{%- if competing == "'source'" %}
    sizes AS (
        SELECT query_index, sum(change) OVER (ORDER BY instant) AS size FROM changes
{%- endif %}
{%- if competing == "'source'" and exclude_seen == 'true' %}
        UNION ALL
        SELECT query_index, sum(change) OVER (
            PARTITION BY user_id ORDER BY instant, moment NULLS FIRST, abs(change) ROWS UNBOUNDED PRECEDING
        ) FROM losses
{%- endif %}
{%- if competing == "'source'" %}
    )
    SELECT query_index, CAST(sum(size) AS BIGINT) AS size FROM sizes WHERE query_index IS NOT NULL GROUP BY query_index
) WHERE NOT (FROM {{ restricted }})
{%- endif %}
{%- endmacro %}

{% macro _task_scoring_auc(figures, standings, sizes) %}
-- Add auc.
SELECT figures.*, auc
FROM {{ figures }} AS figures
LEFT JOIN (
    SELECT
        query_index,
        1 - (sum(above + (coalesce(equal, size - above) + 1) / 2) - count(*) * (count(*) + 1) / 2) / (count(*) * (size - count(*))) AS auc
    FROM {{ standings }} INNER JOIN {{ sizes }} USING (query_index)
    GROUP BY query_index, size
    HAVING count(*) < size
) AS added USING (query_index)
{%- endmacro %}

{% macro _metrics_audiences(labelled) %}
WITH pairs AS (SELECT DISTINCT user_id, item_id FROM {{ labelled }} WHERE part = 'train')
SELECT item_id, count(*) AS users, (SELECT count(DISTINCT user_id) FROM pairs) AS train_users FROM pairs GROUP BY item_id
{%- endmacro %}

{% macro _task_scoring_traits(figures, top, train_items, audiences, cuts) %}
-- Add what each list is like.
SELECT figures.*, added.* EXCLUDE (query_index, k)
FROM {{ figures }} AS figures
LEFT JOIN (
    SELECT
        query_index,
        k,
        avg(coalesce(train_rows, 0)) FILTER (WHERE item_id IS NOT NULL) AS popularity,
        fsum(log2(everyone / coalesce(users, 1))) FILTER (WHERE item_id IS NOT NULL) / count(item_id) AS novelty,
        avg(CASE WHEN is_head THEN 0 ELSE 1 END) FILTER (WHERE item_id IS NOT NULL) AS tail_share,
        avg(CASE WHEN item_id IS NULL THEN 1 ELSE 0 END) AS invalid_share
    FROM {{ top }}
    LEFT JOIN {{ train_items }} USING (item_id)
    LEFT JOIN {{ audiences }} USING (item_id)
    CROSS JOIN (SELECT max(train_users) AS everyone FROM {{ audiences }}) AS train
    INNER JOIN {{ cuts }} ON place <= k
    GROUP BY query_index, k
) AS added USING (query_index, k)
{%- endmacro %}

{% macro _task_scoring_gini(figures, top, train_items, cuts) %}
-- Add gini.
SELECT figures.*, gini
FROM {{ figures }} AS figures
LEFT JOIN (
    WITH shown AS (
        SELECT k, count(*) AS times, ROW_NUMBER() OVER (PARTITION BY k ORDER BY count(*) DESC) AS from_top
        FROM {{ top }} SEMI JOIN {{ train_items }} USING (item_id) INNER JOIN {{ cuts }} ON place <= k
        GROUP BY k, item_id
    )
    SELECT k, sum((items + 1 - 2 * from_top) * times) / (items * sum(times)) AS gini
    FROM shown CROSS JOIN (SELECT count(*) AS items FROM {{ train_items }}) AS train
    GROUP BY k, items
) AS added USING (k)
{%- endmacro %}

{% macro _task_outputs_score(first_rows, figures, user_col, key_column, wanted) %}
-- Each query's metrics at each k.
SELECT asked.*, figures.* EXCLUDE (query_index), query_index AS sqlsplit_first, figures.k AS sqlsplit_second
FROM (
    SELECT
        query_index,
        COLUMNS(lambda c: lower(c) = lower({{ user_col }}) OR c = 'sqlsplit_absent'),
        COLUMNS(lambda c: lower(c) = lower({{ key_column }}) OR c = 'sqlsplit_absent')
    FROM {{ first_rows }}
) AS asked
INNER JOIN (
    SELECT COLUMNS(lambda c: c IN ('query_index', 'k') OR list_contains({{ wanted }}, c)) FROM {{ figures }}
) AS figures USING (query_index)
{%- endmacro %}

{% macro _task_switches_per_is_open(per) %}
{{ per }} IS NULL
{%- endmacro %}

{% macro _task_switches_several_k(k) %}
prefix(CAST({{ k }} AS STRING), '[')
{%- endmacro %}

{% macro _task_scoring_open_per(scored, shape) %}
-- A query for each target if the lists have a target_id, and else for each user.
SELECT * REPLACE (if((SELECT has_target FROM {{ shape }}), target_id, DENSE_RANK() OVER (ORDER BY user_id)) AS query_key)
FROM {{ scored }}
{%- endmacro %}

{% macro _task_scoring_means(figures) %}
-- Each metric's mean over the queries. One that is not wanted has no values.
WITH filled AS (
    FROM {{ figures }}
    UNION ALL BY NAME
    SELECT
        CAST(NULL AS DOUBLE) AS coverage,
        CAST(NULL AS DOUBLE) AS auc,
        CAST(NULL AS DOUBLE) AS popularity,
        CAST(NULL AS DOUBLE) AS novelty,
        CAST(NULL AS DOUBLE) AS tail_share,
        CAST(NULL AS DOUBLE) AS invalid_share,
        CAST(NULL AS DOUBLE) AS gini
    WHERE false
)
SELECT
    CAST(sum(CAST(hit_rate AS DECIMAL(18, 15))) AS DOUBLE) / nullif(count(hit_rate), 0) AS hit_rate,
    CAST(sum(CAST("precision" AS DECIMAL(18, 15))) AS DOUBLE) / nullif(count("precision"), 0) AS "precision",
    CAST(sum(CAST(recall AS DECIMAL(18, 15))) AS DOUBLE) / nullif(count(recall), 0) AS recall,
    CAST(sum(CAST(ndcg AS DECIMAL(18, 15))) AS DOUBLE) / nullif(count(ndcg), 0) AS ndcg,
    CAST(sum(CAST(mrr AS DECIMAL(18, 15))) AS DOUBLE) / nullif(count(mrr), 0) AS mrr,
    CAST(sum(CAST("map" AS DECIMAL(18, 15))) AS DOUBLE) / nullif(count("map"), 0) AS "map",
    max(coverage) AS coverage,
    CAST(sum(CAST(auc AS DECIMAL(18, 15))) AS DOUBLE) / nullif(count(auc), 0) AS auc,
    CAST(sum(CAST(popularity AS DECIMAL(30, 15))) AS DOUBLE) / nullif(count(popularity), 0) AS popularity,
    CAST(sum(CAST(novelty AS DECIMAL(18, 15))) AS DOUBLE) / nullif(count(novelty), 0) AS novelty,
    CAST(sum(CAST(tail_share AS DECIMAL(18, 15))) AS DOUBLE) / nullif(count(tail_share), 0) AS tail_share,
    CAST(sum(CAST(invalid_share AS DECIMAL(18, 15))) AS DOUBLE) / nullif(count(invalid_share), 0) AS invalid_share,
    max(gini) AS gini,
    k
FROM filled
GROUP BY k
{%- endmacro %}

{% macro _task_outputs_evaluate(means, wanted, several_k) %}
-- The means, with k if there are several.
SELECT COLUMNS(lambda c: prefix(c, 'sqlsplit_') OR (c = 'k' AND {{ several_k }}) OR list_contains({{ wanted }}, c))
FROM (SELECT k, * EXCLUDE (k), k AS sqlsplit_first, 0 AS sqlsplit_second FROM {{ means }})
{%- endmacro %}

{% macro _fingerprint(user_key, item_key, time_key, labelled) %}
SELECT
    part,
    count(*) AS size,
    CAST(sum(CAST(CAST('0x' || substr(md5(concat_ws(
        ':', 'fingerprint', 0, length(CAST({{ user_key }} AS STRING)),
        {{ user_key }}, {{ item_key }}, {{ time_key }}
    )), 1, 15) AS BIGINT) AS HUGEINT)) AS STRING) AS total
FROM {{ labelled }}
GROUP BY part
{%- endmacro %}

{% macro _digest(dropped, sums) %}
-- One digest of the sums of all parts.
SELECT left(sha256(
    string_agg(concat_ws(':', name, coalesce(size, 0), coalesce(total, '0')), chr(10) ORDER BY place ASC)
), 16) AS fingerprint
FROM unnest(['train', 'validation', 'test', 'context', 'dropped']) WITH ORDINALITY AS listed (name, place)
LEFT JOIN (FROM {{ sums }} WHERE part <> 'dropped' OR {{ dropped }}) ON name = part
{%- endmacro %}

{% macro _keys_ticks(clock, column, position) %}
{%- if clock == 'integer' %}
CAST(source.{{ column }} AS BIGINT)
{%- endif %}
{%- if clock == 'decimal' %}
CAST(source.{{ column }} AS DECIMAL(38, 9))
{%- endif %}
{%- if clock == 'float' %}
CASE WHEN NOT isnan(source.{{ column }}) THEN CAST(source.{{ column }} AS DOUBLE) END
{%- endif %}
{%- if clock == 'micros' %}
epoch_us(source.{{ column }})
{%- endif %}
{%- if clock == 'nanos' %}
epoch_ns(source.{{ column }})
{%- endif %}
{%- if clock == 'none' %}
CAST(0 AS BIGINT)
{%- endif %}
{%- endmacro %}

{% macro _keys_time_key(kind, ts) %}
{%- if kind in ['integer', 'none'] %}
CAST({{ ts }} AS HUGEINT) * 1000000000
{%- endif %}
{%- if kind == 'decimal' %}
CAST({{ ts }} * 1000000000 AS HUGEINT)
{%- endif %}
{%- if kind == 'float' %}
CASE WHEN abs({{ ts }}) < 1e29 THEN CAST(floor({{ ts }}) AS HUGEINT) * 1000000000
    + CAST(floor(({{ ts }} - floor({{ ts }})) * 1000000 + 0.5) AS BIGINT) * 1000 END
{%- endif %}
{%- if kind == 'micros' %}
CAST({{ ts }} AS HUGEINT) * 1000
{%- endif %}
{%- if kind == 'nanos' %}
CAST({{ ts }} AS HUGEINT) * 1
{%- endif %}
{%- endmacro %}

{% macro _keys_any_id_key(id) %}
CASE
    WHEN typeof({{ id }}) = 'FLOAT' THEN CASE
        WHEN abs(TRY_CAST({{ id }} AS FLOAT)) < 9e18 AND TRY_CAST({{ id }} AS FLOAT) = floor(TRY_CAST({{ id }} AS FLOAT))
            THEN CAST(CAST(TRY_CAST({{ id }} AS FLOAT) AS BIGINT) AS STRING)
        ELSE CAST(TRY_CAST({{ id }} AS FLOAT) AS STRING)
    END
    WHEN typeof({{ id }}) = 'DOUBLE' THEN CASE
        WHEN abs(TRY_CAST({{ id }} AS DOUBLE)) < 9e18 AND TRY_CAST({{ id }} AS DOUBLE) = floor(TRY_CAST({{ id }} AS DOUBLE))
            THEN CAST(CAST(TRY_CAST({{ id }} AS DOUBLE) AS BIGINT) AS STRING)
        ELSE CAST(TRY_CAST({{ id }} AS DOUBLE) AS STRING)
    END
    WHEN regexp_matches(typeof({{ id }}), '^TIMESTAMP(TZ_NS| WITH TIME ZONE)$')
        THEN CAST(make_timestamp(TRY_CAST(epoch_us(TRY_CAST({{ id }} AS TIMESTAMPTZ)) AS BIGINT)) AS STRING) || '+00'
    WHEN prefix(typeof({{ id }}), 'DECIMAL') THEN regexp_replace(CAST({{ id }} AS STRING), '[.]0+$', '')
    ELSE CAST({{ id }} AS STRING)
END
{%- endmacro %}

{% macro _keys_missing(events) %}
-- Drop the rows with no user, item or time, under the first that they lack.
SELECT pos, 'missing_user' AS outcome FROM {{ events }} WHERE user_id IS NULL
UNION ALL
SELECT pos, 'missing_item' FROM {{ events }} WHERE item_id IS NULL AND user_id IS NOT NULL
UNION ALL
SELECT pos, 'missing_time' FROM {{ events }} WHERE ts IS NULL AND user_id IS NOT NULL AND item_id IS NOT NULL
{%- endmacro %}

{% macro _order_recency(ties, user_key, item_key, time_key, seed, position) %}
{%- if ties == 'input' %}
(ts, {{ position }})
{%- endif %}
{%- if ties == 'columns' %}
(ts, tie, {{ position }})
{%- endif %}
{%- if ties == 'hash' %}
(ts, CAST('0x' || substr(md5(concat_ws(
    ':', 'tie', {{ seed }}, length(CAST({{ user_key }} AS STRING)),
    {{ user_key }}, {{ item_key }}, {{ time_key }}
)), 1, 15) AS BIGINT), tie, {{ position }})
{%- endif %}
{%- endmacro %}

{% macro _order_moment(recency) %}
create_sort_key({{ recency }}, 'ASC NULLS LAST')
{%- endmacro %}

{% macro _outcomes_part(outcome) %}
CASE
    WHEN {{ outcome }} IS NULL THEN 'train'
    WHEN {{ outcome }} IN ('validation', 'test', 'context') THEN {{ outcome }}
    ELSE 'dropped'
END
{%- endmacro %}

{% macro _outcomes_reason(outcome) %}
CASE WHEN {{ outcome }} NOT IN ('validation', 'test', 'context') THEN {{ outcome }} END
{%- endmacro %}

{% macro _outcomes_unmarked(outcome) %}
replace({{ outcome }}, 'validation_', '')
{%- endmacro %}

{% macro _times_duration(text) %}
0.000000001 * TRY_CAST(coalesce(
    CASE WHEN regexp_full_match({{ text }}, '\s*(\d+(\.\d+)?\s*[A-Za-z]+\s*)+') THEN list_reduce(
        list_transform(regexp_extract_all({{ text }}, '[\d.]+\s*[A-Za-z]+'), lambda amount: CASE
            WHEN regexp_full_match(amount, '[\d.]+\s*(ns)') THEN 1
            WHEN regexp_full_match(amount, '[\d.]+\s*(us|microseconds?)') THEN 1000
            WHEN regexp_full_match(amount, '[\d.]+\s*(ms|milliseconds?)') THEN 1000000
            WHEN regexp_full_match(amount, '[\d.]+\s*(s|sec|seconds?)') THEN 1000000000
            WHEN regexp_full_match(amount, '[\d.]+\s*(min|minutes?)') THEN 60000000000
            WHEN regexp_full_match(amount, '[\d.]+\s*([hH]|hours?)') THEN 3600000000000
            WHEN regexp_full_match(amount, '[\d.]+\s*([dD]|days?)') THEN 86400000000000
            WHEN regexp_full_match(amount, '[\d.]+\s*([wW]|weeks?)') THEN 604800000000000
        END::DECIMAL(15, 0) * TRY_CAST(regexp_extract(amount, '[\d.]+') AS DECIMAL(23, 9))),
        lambda total, amount: total + amount
    ) END,
    CASE WHEN NOT regexp_matches({{ text }}, '(?i)mon|y[er]|\d *y|qua|dec|cen|millen|mils?\b|\d *[mc]\b')
        THEN CAST(epoch_us(TRY_CAST({{ text }} AS INTERVAL)) AS HUGEINT) * 1000
    END
) AS DECIMAL(38, 0))
{%- endmacro %}

{% macro _times_instant(text) %}
list_transform(
    [regexp_extract(
        trim({{ text }}),
        '^(\d{4}-?(?:W\d\d(?:-?\d)??|\d\d-?\d\d))(?:\D([01]\d|2[0-3]):?([0-5]\d)?:?([0-5]\d)?(?:[.,](\d+))?'
            || ' ?(?:Z|([+-])(\d\d):?(\d\d)?:?(\d\d)?)?)?$',
        ['day', 'hour', 'minute', 'second', 'fraction', 'sign', 'zone_hour', 'zone_minute', 'zone_second']
    )],
    lambda iso: coalesce(
        epoch_us(try_strptime(rpad(replace(iso.day, '-', ''), 8, '1'), ['%Y%m%d', '%GW%V%u'])) // 1000000
            * CASE WHEN iso.day <> '' THEN 1 END
            + ('0' || iso.hour)::INT * 3600 + ('0' || iso.minute)::INT * 60 + ('0' || iso.second)::INT
            - CAST(iso.sign || '1' AS INTEGER)
                * (('0' || iso.zone_hour)::INT * 3600 + ('0' || iso.zone_minute)::INT * 60 + ('0' || iso.zone_second)::INT)
            + CAST('0.' || iso.fraction || '0' AS DECIMAL(10, 9)),
        0.000001 * CASE
            WHEN regexp_full_match({{ text }}, '(?i)[^:]*(:[\d:.]+( UTC| GMT| Z)?)?\s*')
                THEN epoch_us(TRY_CAST({{ text }} AS TIMESTAMP))
            WHEN regexp_matches({{ text }}, ':[\d.]+( ?(Z|(UTC|GMT)?[+-]\d\d(:?\d\d){0,2})| \w+/[\w/+-]+)\s*$')
                THEN epoch_us(TRY_CAST({{ text }} AS TIMESTAMPTZ))
        END
    )
)[1]
{%- endmacro %}

{% macro _times_per_second(ts) %}
CASE
    WHEN regexp_replace(
        CAST(min({{ ts }}) AS STRING), '^(19|20)[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])([01][0-9]|2[0-3])([.]0*)?$', ''
    ) = '' AND regexp_replace(
        CAST(max({{ ts }}) AS STRING), '^(19|20)[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])([01][0-9]|2[0-3])([.]0*)?$', ''
    ) = '' THEN NULL
    ELSE CASE
        WHEN min({{ ts }}) >= 315532800 AND max({{ ts }}) < 4133980800 THEN 1
        WHEN min({{ ts }}) >= 315532800000 AND max({{ ts }}) < 4133980800000 THEN 1000
        WHEN min({{ ts }}) >= 315532800000000 AND max({{ ts }}) < 4133980800000000 THEN 1000000
        WHEN min({{ ts }}) >= 315532800000000000 AND max({{ ts }}) < 4133980800000000000 THEN 1000000000
    END
END
{%- endmacro %}

{% macro _where(condition, position, visible, windowed) %}
-- Drop the rows that do not match.
SELECT pos, 'filtered' AS outcome
FROM (
    SELECT {{ position }} AS pos, (
{{ condition }}
    ) AS matches
    FROM {{ visible }}
) AS judged
WHERE matches IS NOT TRUE
{%- endmacro %}

{% macro _derive(expression, position, visible) %}
-- Compute a column.
SELECT {{ position }} AS pos, (
{{ expression }}
) AS derived
FROM {{ visible }}
{%- endmacro %}

{% macro _usual_names() %}
{{ return({
    'user': [
        ['userid'],
        [
            'user', 'uid', 'useridx', 'userindex', 'userkey', 'reviewerid', 'visitorid',
            'customerid', 'clientid', 'memberid'
        ],
        ['customer', 'visitor', 'reviewer', 'username', 'accountid', 'playerid']
    ],
    'item': [
        ['itemid'],
        [
            'item', 'iid', 'itemidx', 'itemindex', 'itemkey', 'movieid', 'productid', 'articleid',
            'asin', 'businessid', 'bookid', 'trackid', 'songid', 'videoid', 'venueid', 'locationid',
            'poiid', 'gameid', 'appid', 'animeid', 'recipeid', 'newsid', 'stockcode', 'isbn', 'sku'
        ],
        [
            'parentasin', 'artistid', 'contentid', 'gmapid', 'movie', 'product', 'article', 'book',
            'track', 'song'
        ]
    ],
    'time': [
        ['timestamp'],
        [
            'unixreviewtime', 'unixtime', 'unixtimestamp', 'eventtime', 'eventtimestamp',
            'datetime', 'time', 'ts', 'tstamp', 'timems', 'timestampms', 'utctime', 'utctimestamp',
            'checkintime'
        ],
        ['date', 'createdat', 'invoicedate', 'orderdate', 'eventdate', 'tdat', 'reviewtime']
    ]
}) }}
{%- endmacro %}

{% macro _key_defaults() %}
{{ return({'user': 'user_id', 'item': 'item_id', 'time': 'timestamp'}) }}
{%- endmacro %}

{% macro _punctuation() %}
{{ return(':(token|float)\\s*$|[\\x00-/:-`{-\\x7f]') }}
{%- endmacro %}

{% macro _key_columns() %}
{{ return({
    'session': 'session_id', 'eligible': 'is_eligible', 'per': 'per_value', 'relevance': 'grade'
}) }}
{%- endmacro %}

{% macro _cleaning_reasons() %}
{{ return([
    'duplicate', 'filtered', 'k_core', 'missing_item', 'missing_time', 'missing_user', 'repeat'
]) }}
{%- endmacro %}

{% macro _parts() %}
{{ return(['train', 'validation', 'test', 'context', 'dropped']) }}
{%- endmacro %}
