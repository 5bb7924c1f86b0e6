{# The stages of history, sequences and evaluate: sql/evaluation/, with what Python would decide for it.
   A blank in a `set` is an expression, on which the template that gets it does not branch. #}
{% import "macros/old/checks.sql" as checks %}
{% import "macros/old/history.sql" as history %}
{% import "macros/old/lists.sql" as ranking %}
{% import "macros/old/metrics.sql" as metrics %}
{% import "macros/old/recommendations.sql" as recommended %}

{% macro visible(labelled, part) %}
-- The rows that a model may see when it predicts for this part.
FROM {{ labelled }}
WHERE reason IS DISTINCT FROM 'cold_history' AND CASE {{ part }}
{% for each in ['train', 'validation', 'test'] %}
    WHEN '{{ each }}' THEN {{ history.visible(each) }}
{% endfor %}
END
{% endmacro %}

{% macro timelines(visible, part, recency) %}
{% set scored_part %}{{ part }}{% endset %}
{{ history.timelines(visible, scored_part, recency, within_session=false) }}
{% endmacro %}

{% macro before(timelines, part, drawn_context) %}
{% set scored_part %}{{ part }}{% endset %}
{{ history.history(timelines, scored_part, drawn_context) }}
{% endmacro %}

{% macro needs_session(within_session, session) %}
SELECT 'within_session := false needs session, the column that holds the sessions.' AS problem
WHERE NOT {{ within_session }} AND {{ session }} IS NULL
{% endmacro %}

{% macro shape(offered, labelled, part) %}
-- What the recommendations' columns say, and what is wrong with them.
WITH sqlsplit_listed AS NOT MATERIALIZED (FROM {{ offered }})
SELECT
    bool_or(name = 'rank') AS ranked,
    bool_or(name = 'target_id') AS per_target,
    CASE
        WHEN NOT EXISTS (FROM {{ labelled }} WHERE part = {{ part }}) THEN {{ part }} || ' is empty, so there is nothing to score.'
        WHEN NOT bool_or(name IN ('rank', 'score'))
            THEN 'Recommendations need a column score or rank. The columns are ' || string_agg(name, ', ') || '.'
        ELSE min('The column ''' || name || ''' of the recommendations holds ' || type || ', not numbers.') FILTER (
            name IN (CASE WHEN has_rank THEN 'rank' ELSE 'score' END, 'target_id') AND NOT sqlsplit_is_number(type)
        )
    END AS problem
FROM (SELECT lower(column_name) AS name, column_type AS type, bool_or(name = 'rank') OVER () AS has_rank FROM (DESCRIBE sqlsplit_listed))
{% endmacro %}

{# The frame reads them as it does a log. Their other columns come as its tie columns, 0 if absent. #}
{% macro given(offered, shape, user_col, item_col) %}
-- The recommendations, under the names that the rules use.
WITH sqlsplit_listed AS NOT MATERIALIZED (FROM {{ offered }}),
sqlsplit_numbered AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_listed', 'evaluate', false, true, [], {{ user_col }}, {{ item_col }}, NULL, 'input', 0, 'drop', NULL, false, NULL, NULL, NULL
)),
entries AS (
    SELECT
        pos, user_id, item_id,
        TRY_CAST(tie['tie3'] AS BIGINT) AS target_id,
        CASE WHEN ranked THEN TRY_CAST(tie['tie1'] AS DOUBLE) ELSE -TRY_CAST(tie['tie2'] AS DOUBLE) END AS ordering
    FROM sqlsplit_keyed('sqlsplit_numbered', NULL, true, {{ user_col }}, {{ item_col }}, NULL, ['rank', 'score', 'target_id'], 0, NULL, NULL)
    CROSS JOIN {{ shape }}
)
{{ recommended.given('entries', ranked=true, per_target=true) }}
{% endmacro %}

{% macro matches(given, every_row, keys, role) %}
{{ recommended.matches(given, every_row, role, keys[role], keys[role]) }}
{% endmacro %}

{% macro users(given, every_row, keys) %}{{ matches(given, every_row, keys, 'user') }}{% endmacro %}

{% macro items(given, every_row, keys) %}{{ matches(given, every_row, keys, 'item') }}{% endmacro %}

{% macro scored(labelled, shape, part) %}
{% set scored_part %}{{ part }}{% endset %}
SELECT pos, user_id, CASE WHEN per_target THEN target_id ELSE 0 END AS target_id, item_id
FROM (
    {{ ranking.scored(labelled, scored_part, per_target=true) | trim | indent(4) }}
) CROSS JOIN {{ shape }}
{% endmacro %}

{% macro known_ids(matches, role) %}
SELECT concat(
    unknown, ' of the ', ids, ' ', {{ role }}, 's in the recommendations are not in the log, such as ''', example, '''. ',
    CASE WHEN unlike THEN 'The ids of one side are text, and not the other''s. Convert them.'
        ELSE 'Are the ids of one side encoded?' END
) AS problem
FROM (
    {{ checks.unknown(matches) | trim | indent(4) }}
) CROSS JOIN (SELECT (typeof(min(given_id)) = 'VARCHAR') <> (typeof(min(id)) = 'VARCHAR') AS unlike FROM {{ matches }})
WHERE unknown > 0 AND (unlike OR unknown = ids)
{% endmacro %}

{% macro usable(shape, given, users, items, lists, scored, part) %}
{% set scored_part %}{{ part }}{% endset %}
{% set problems = [
    'SELECT problem FROM ' ~ shape,
    checks.complete(given, "'score or rank'"),
    known_ids(users, "'user'"),
    known_ids(items, "'item'"),
    checks.targets('(FROM ' ~ lists ~ ' WHERE user_id IS NOT NULL AND (SELECT per_target FROM ' ~ shape ~ '))', scored, scored_part),
] %}
SELECT coalesce(
{% for query in problems %}
    ({{ query | trim | indent(4) }}){{ ',' if not loop.last else '' }}
{% endfor %}
) AS problem
{% endmacro %}

{% macro unseen(lists, scored, visible, part, recency, drawn_context) %}
{% set scored_part %}{{ part }}{% endset %}
{# Where time does not say, train and context come first, and all other rows at once. With no time, all have 0. #}
{% set moment -%}
CASE
    WHEN NOT drawn THEN {{ recency }}
    WHEN {{ history.known(none, drawn=true) }} THEN '0'::BLOB
    ELSE '1'::BLOB
END
{%- endset %}
WITH judged AS (FROM {{ visible }}
    CROSS JOIN (SELECT {{ drawn_context }} OR bool_and(ts = 0) AS drawn FROM {{ visible }}))
FROM (
    {{ ranking.unseen(lists, scored, 'judged', scored_part, moment) | trim | indent(4) }}
)
{% endmacro %}

{% macro top(lists, scored, k) %}
{{ ranking.top(lists, scored, k, 'given_id') }}
{% endmacro %}

{% macro per_list(top, scored, k, like) %}
{{ metrics.per_list(top, scored, k, none if like is none else like) }}
{% endmacro %}

{% macro means(per_list, top, labelled, like) %}
{{ metrics.means(per_list, top, labelled, none if like is none else like) }}
{% endmacro %}
