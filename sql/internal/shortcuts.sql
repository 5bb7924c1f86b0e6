{# Tricks for speed. None changes a result: each hands a rule fewer rows, or the same rows in a
   cheaper form, and a script leaves them all out. #}

{# `recency` as one number, on which DuckDB finds each user's last row with no sort. #}
{% macro packed_recency(packing) -%}
{% if packing.wide %}CAST(ts AS HUGEINT){% else %}(ts - {{ packing.first_ts }}){% endif %} * {{ packing.size }} + pos
{%- endmacro %}

{# DuckDB's max_by keeps any other integer, such as an id that a hint narrowed, as a slower blob. #}
{% macro as_bigint(value) %}CAST({{ value }} AS BIGINT){% endmacro %}

{% macro stored(events) %}
-- Take the dropped rows out once, and not at each pass.
SELECT * FROM {{ events }}
{% endmacro %}

{# `FROM` a join, with only the rows that meet a `condition` on both its sides. DuckDB would make that part
   of the join, which then takes three times as long. A column, `matches`, that could raise stays outside. #}
{% macro matching(condition) -%}
FROM (
    SELECT *, {% if spark %}{{ condition }}{% else %}coalesce({{ condition }}, error('a value is missing')){% endif %} AS matches
    FROM {{ caller() }}
) AS joined
WHERE matches
{%- endmacro %}

{% macro last_times(events, n, validation) %}
-- Only rows at a user's last few times can be held out. A blank row at their first time stands for the rest.
WITH bounds AS MATERIALIZED (
    SELECT
        user_id,
        min(ts) AS first_ts,
        CASE
            WHEN {{ n }} + {{ validation }} = 1 THEN max(ts)
            WHEN {{ n }} + {{ validation }} > 1000 THEN min(ts)
            ELSE max(ts, CAST(least(greatest({{ n }} + {{ validation }}, 1), 1000) AS BIGINT))[-1]
        END AS since
    FROM {{ events }}
    GROUP BY user_id
)

SELECT * EXCLUDE (since, matches)
{% call matching('ts >= since') %}{{ events }} INNER JOIN (SELECT user_id, since FROM bounds) AS starts USING (user_id){% endcall +%}
UNION ALL BY NAME
SELECT user_id, first_ts AS ts, -1 AS pos FROM bounds WHERE first_ts < since
{% endmacro %}

{% macro from_first_outcome(cleaned, events, outcomes) %}
-- No row before a user's first outcome will get one.
WITH bounds AS MATERIALIZED (
    SELECT user_id, min(ts) AS since FROM {{ events }} SEMI JOIN {{ outcomes }} USING (pos) GROUP BY user_id
)

SELECT * EXCLUDE (since, matches)
{% call matching('ts >= since') %}{{ cleaned }} INNER JOIN bounds USING (user_id){% endcall +%}
{% endmacro %}

{% macro late_rows(events, sizes) %}
-- Rank only a user's rows after the later of two guessed times that a count confirms.
WITH spans AS (
    SELECT user_id, CAST(min(ts) AS DOUBLE) AS first_ts, CAST(max(ts) AS DOUBLE) AS last_ts
    FROM {{ events }}
    GROUP BY user_id
),

guesses AS MATERIALIZED (
    SELECT
        user_id,
        held_rows,
        first_ts,
        last_ts - (last_ts - first_ts) * 1.25 * held_rows / row_count AS near,
        last_ts - (last_ts - first_ts) * 2 * held_rows / row_count AS far
    FROM spans INNER JOIN {{ sizes }} USING (user_id)
),

confirmed AS (
    SELECT user_id, count_if(CAST(ts AS DOUBLE) >= near) AS after_near, count(*) AS after_far
    {% call matching('CAST(ts AS DOUBLE) >= far') %}{{ events }} INNER JOIN guesses USING (user_id){% endcall +%}
    GROUP BY user_id
),

bounds AS MATERIALIZED (
    SELECT user_id, CASE WHEN after_near >= held_rows THEN near WHEN after_far >= held_rows THEN far ELSE first_ts END AS since
    FROM guesses LEFT JOIN confirmed USING (user_id)
)

SELECT * EXCLUDE (since, matches)
{% call matching('CAST(ts AS DOUBLE) >= since') %}{{ events }} INNER JOIN bounds USING (user_id){% endcall +%}
{% endmacro %}

{# Which of 1,024 equal ranges `value` lies in. Infinite values make one range of all. #}
{% macro bucket(value) %}coalesce(TRY_CAST((CAST({{ value }} AS DOUBLE) - origin) / width AS SMALLINT), 0){% endmacro %}

{# CTEs that rank `source` by `value` with no sort in one piece: each of the `ranges` knows its least
   and greatest value, and its `low` and `high` rank. #}
{% macro ranges(source, value) -%}
extent AS (
    SELECT
        CAST(min({{ value }}) AS DOUBLE) AS origin,
        greatest(CAST(max({{ value }}) AS DOUBLE) - CAST(min({{ value }}) AS DOUBLE), 1e-9) / 1023 AS width
    FROM {{ source }}
),

counted AS (
    SELECT
        {{ bucket(value) }} AS bucket,
        count(*) AS size, min({{ value }}) AS smallest, max({{ value }}) AS largest
    FROM {{ source }} CROSS JOIN extent
    GROUP BY 1
),

ranges AS (
    SELECT
        this.bucket, this.smallest, this.largest,
        CAST(sum(earlier.size) - this.size + 1 AS BIGINT) AS low,
        CAST(sum(earlier.size) AS BIGINT) AS high
    FROM counted AS this INNER JOIN counted AS earlier ON earlier.bucket <= this.bucket
    GROUP BY this.bucket, this.smallest, this.largest, this.size
)
{%- endmacro %}

{# `row_rank` by `columns`, of which the first is a number, in as many pieces as there are ranges. #}
{% macro ranked_in_ranges(source, columns) -%}
WITH {{ ranges(source, columns[0]) }}

SELECT bucketed.*, low - 1 + ROW_NUMBER() OVER (PARTITION BY bucket ORDER BY {{ columns }}) AS row_rank
FROM (SELECT entries.*, {{ bucket(columns[0]) }} AS bucket FROM {{ source }} AS entries CROSS JOIN extent) AS bucketed
INNER JOIN ranges USING (bucket)
{%- endmacro %}

{# The running total of dialect.sql, in ranges that span the rows with a `key`, and one more at each end. #}
{% macro total_in_ranges(source, key, value, instant, name) -%}
WITH extent AS (
    SELECT
        CAST(min({{ instant }}) AS DOUBLE) AS origin,
        greatest(CAST(max({{ instant }}) AS DOUBLE) - CAST(min({{ instant }}) AS DOUBLE), 1) / 1023 AS width
    FROM {{ source }}
    WHERE {{ key }} IS NOT NULL
),

bucketed AS (
    SELECT *, floor(least(greatest((CAST({{ instant }} AS DOUBLE) - origin) / width, -1), 1024)) AS bucket
    FROM {{ source }} CROSS JOIN extent
),

sums AS (SELECT bucket, sum({{ value }}) AS total FROM bucketed GROUP BY bucket),

starts AS (
    SELECT this.bucket, sum(earlier.total) - this.total AS carried
    FROM sums AS this INNER JOIN sums AS earlier ON earlier.bucket <= this.bucket
    GROUP BY this.bucket, this.total
)

SELECT {{ key }}, carried + sum({{ value }}) OVER (PARTITION BY bucket ORDER BY {{ instant }}) AS {{ name }}
FROM bucketed INNER JOIN starts USING (bucket)
{%- endmacro %}

{# The LIMIT removes nothing. It tells the planner which side of the next join is small. #}
{% macro ranges_of_cuts(events, span, sizes) %}
-- The one or two short ranges of time in which the cuts lie, each with the rows that come after it.
WITH {{ ranges(events, 'ts') }}

SELECT bucket, smallest, largest, row_count - high AS later_rows
FROM ranges CROSS JOIN {{ span }} CROSS JOIN {{ sizes }}
WHERE row_count + 1 - test_rows BETWEEN low AND high OR row_count + 1 - held_rows BETWEEN low AND high
LIMIT 2
{% endmacro %}

{% macro times_near_cuts(events, ranges) %}
-- Rank only the times in those ranges.
SELECT ts, later_rows + ROW_NUMBER() OVER (PARTITION BY bucket ORDER BY ts DESC) AS row_rank
{% call matching('ts BETWEEN smallest AND largest') %}{{ events }} CROSS JOIN {{ ranges }}{% endcall +%}
{% endmacro %}

{% macro held_by_time(events, cuts, moment, validated, gap, boundary) %}
{% set after = '>=' if boundary == 'test' else '>' %}
{% set in_window -%}
ts {{ after }} test_cut
{%- if validated is used %} OR coalesce(ts {{ after }} validation_cut AND NOT ts {{ after }} test_cut - {{ gap }}, false){% endif %}
{%- endset %}
-- A row's time says which window it is in, so its outcome need not be looked up.
SELECT *, CASE WHEN ts {{ after }} test_cut THEN 'test' ELSE 'validation' END AS outcome, {{ moment }} AS moment
{% call matching(in_window) %}{{ events }} CROSS JOIN {{ cuts }}{% endcall +%}
{% endmacro %}

{# The next three keep the rows among which a boundary can part a tie or a copy. This one follows `last_times`.
   It keeps copies alone once a few counts show that the checks of ties would pass: times rise, and too few rows
   are tied with a test row. #}
{% macro at_shared_times(whole_log, events, outcomes, n, validation, checks_ties) %}
-- Only rows at one time can be tied, or copies.
WITH doubt AS (
    SELECT {{ checks_ties }} AND (
        {{ validation }} > 0
        OR NOT {{ rises_early(whole_log) }}
        OR 3 * ((SELECT count(*) FROM {{ events }} WHERE pos >= 0) - count(*)) > count(*) FILTER (WHERE outcome = 'test') / {{ n }}
    ) AS any_item
    FROM {{ outcomes }}
),

shared AS (
    SELECT user_id, ts, CASE WHEN NOT (FROM doubt) THEN item_id END AS copied
    FROM {{ events }}
    WHERE pos >= 0
    GROUP BY ALL
    HAVING count(*) > 1
)

SELECT entries.*
FROM {{ events }} AS entries INNER JOIN shared USING (user_id, ts)
WHERE copied IS NULL OR copied = item_id
{% endmacro %}

{% macro at_first_times(events, outcomes) %}
-- Only rows at the first time of a user's part can be tied with an earlier part.
WITH times AS MATERIALIZED (
    SELECT user_id, min(ts) AS ts FROM {{ events }} INNER JOIN {{ outcomes }} USING (pos) GROUP BY user_id, outcome
)

SELECT * FROM {{ events }} SEMI JOIN times USING (user_id, ts)
{% endmacro %}

{% macro at_scored_times(cleaned, outcomes) %}
-- Only rows at the time of a scored row can be tied with it.
WITH times AS MATERIALIZED (
    SELECT user_id, ts FROM {{ cleaned }} INNER JOIN {{ outcomes }} USING (pos) WHERE outcome IN ('validation', 'test')
)

SELECT * FROM {{ cleaned }} SEMI JOIN times USING (user_id, ts)
{% endmacro %}

{# The rows of `source`, or none. Unlike a WHERE, this LIMIT keeps DuckDB from reading them. #}
{% macro only_if(source, condition) -%}
(FROM {{ source }} LIMIT (SELECT CASE WHEN NOT ({{ condition }}) THEN 0 END)) AS wanted
{%- endmacro %}

{# Whether the first rows already show a user's time rising, as they do in nearly every log. #}
{% macro rises_early(source) -%}
EXISTS (SELECT 1 FROM (FROM {{ source }} LIMIT 10000) GROUP BY user_id HAVING max_by(ts, pos) > min(ts))
{%- endmacro %}

{# For a step that matters only in a log that runs newest first. #}
{% macro unless_rising(source) %}{{ only_if(source, 'NOT ' ~ rises_early(source)) }}{% endmacro %}

{# DuckDB sorts anew for each window that has an order, and runs one that has none over the rows as they come. #}
{% macro starts_in_one_sort(events, gap) %}
-- The time at which each row's session starts, from one sort.
WITH pauses AS (
    SELECT *, coalesce(user_id <> lag(user_id) OVER () OR ts - lag(ts) OVER () > {{ gap }}, true) AS opens
    FROM (SELECT pos, user_id, ts FROM {{ events }} ORDER BY user_id ASC, ts ASC) AS sorted
)

SELECT pos, user_id, opens, last_value(CASE WHEN opens THEN ts END IGNORE NULLS) OVER (ROWS UNBOUNDED PRECEDING) AS started
FROM pauses
{% endmacro %}

{% macro ranked_users(users) %}
-- A small number sorts faster than text.
SELECT user_id, CAST(ROW_NUMBER() OVER (ORDER BY user_order) AS UINTEGER) AS user_order FROM {{ users }}
{% endmacro %}
