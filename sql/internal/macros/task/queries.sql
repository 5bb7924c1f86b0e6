{# A task's queries and histories: sql/evaluation/, with what evaluation/task.py decides in Python. #}
{% import "checks/evaluation.sql" as checks %}
{% import "evaluation/queries.sql" as rules %}
{% import "evaluation/timelines.sql" as lines %}
{% import "internal/macros/task/offers.sql" as offers %}
{% import "shared/known.sql" as histories %}

{% macro scored(labelled, moment, keys, part, per_kind, graded, sample, seed) %}
{% set grades %}(SELECT pos, TRY_CAST(grade AS DOUBLE) AS derived FROM {{ labelled }}){% endset %}
-- The rows of the part, each with the key of its query.
{# DuckDB 1.4 also binds the branches of later steps that a call does not take, and one reads `draw`. #}
SELECT *{{ ', NULL AS draw' if sample is none else '' }}
FROM (
    {{ rules.scored(labelled, grades if graded else none, moment, keys, '' ~ part, per_kind, sample, seed) | trim | indent(4) }}
)
{% endmacro %}

{% macro has_rows(scored, part) %}
SELECT concat({{ part }}, ' is empty, so there is nothing to score.') AS problem WHERE NOT EXISTS (FROM {{ scored }})
{% endmacro %}

{% macro usable_grades(labelled, relevance) %}
SELECT concat('The column ''', {{ relevance }}, ''' for relevance holds ', type, ', not booleans or numbers.') AS problem
FROM (SELECT typeof(min(grade)) AS type FROM {{ labelled }})
WHERE type <> 'BOOLEAN' AND NOT {{ offers.is_number('type') }}
{% endmacro %}

{% macro usable(scored, per_column) %}{{ checks.scored(scored, per_column) }}{% endmacro %}

{% macro queries(scored, per_kind, sample) %}{{ rules.queries(scored, per_kind, sample) }}{% endmacro %}

{% macro cold(labelled) %}
-- Why each row was dropped.
SELECT pos, reason AS outcome FROM {{ labelled }}
{% endmacro %}

{# Whether a log has a time shows only in its rows, so the steps cannot branch on `drawn`. They all go by time,
   and where that does not say, the next two give the same result. #}
{% macro unordered(labelled, part, drawn_context) %}
-- Whether a history is the train and context rows, whenever they happened.
SELECT {{ part }} <> 'train' AND ({{ drawn_context }} OR coalesce(bool_and(ts = 0), false)) AS drawn FROM {{ labelled }}
{% endmacro %}

{% macro drawn_rows(visible, unordered) %}
-- Then no history holds any other row.
FROM {{ visible }} WHERE {{ histories.known(none, true) }} OR NOT (FROM {{ unordered }})
{% endmacro %}

{% macro drawn_moments(queries, unordered) %}
-- And each query comes after all of them.
SELECT * REPLACE (if((FROM {{ unordered }}), '\xFF'::BLOB, moment) AS moment) FROM {{ queries }}
{% endmacro %}

{% macro timelines(visible, queries) %}{{ lines.timelines(visible, queries, 'item_id', false) }}{% endmacro %}
