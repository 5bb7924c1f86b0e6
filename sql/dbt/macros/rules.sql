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
            SELECT target_id, user_id, xor(x, x >> 20) % pool AS ticket FROM mixed_3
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
{{ return({'session': 'session_id', 'eligible': 'is_eligible'}) }}
{%- endmacro %}

{% macro _cleaning_reasons() %}
{{ return([
    'duplicate', 'filtered', 'k_core', 'missing_item', 'missing_time', 'missing_user', 'repeat'
]) }}
{%- endmacro %}

{% macro _parts() %}
{{ return(['train', 'validation', 'test', 'context', 'dropped']) }}
{%- endmacro %}
