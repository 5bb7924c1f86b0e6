{# A table of items by query, as the steps of evaluation/recommendations.sql. This is the twin of
   evaluation/offers.py, and both sources of a call, the recommendations and the `rivals`, go through it.

   The frame gives an `offer`: the source with sqlsplit_pos, sqlsplit_user and sqlsplit_item. Here and there, a
   column that the source lacks is `false`. Types are chosen through struct_extract, as macros/frame.sql explains. #}
{% import "checks/evaluation.sql" as checks %}
{% import "evaluation/recommendations.sql" as rules %}
{% import "internal/keys.sql" as keys %}

{% macro is_number(type) %}regexp_matches({{ type }}, '^(\w*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)|"NULL")$'){% endmacro %}

{# Of the columns that this picks, the first takes the alias. #}
{% macro pick(name) %}COLUMNS(lambda c: lower(c) = lower({{ name }}) OR c = 'sqlsplit_absent'){% endmacro %}

{% macro either(first, second) -%}
struct_extract({'true': {{ second }}, 'false': {{ first }}}, CAST(typeof({{ first }}) = 'BOOLEAN' AS STRING))
{%- endmacro %}

{% macro recommendations(offered) %}
-- The source to read next.
FROM {{ offered }}
{% endmacro %}

{% macro rivals(rivals) %}{{ recommendations(rivals) }}{% endmacro %}

{% macro shape(offer, per_column) %}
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
{% endmacro %}

{% macro entries(offer, per_column, noun) %}
-- Its columns under the names that the rules use. A greater `ordering` is better, and whole numbers stay exact.
WITH picked AS (
    SELECT
        sqlsplit_pos AS pos, sqlsplit_user AS user_id, sqlsplit_item AS item_id,
{% for name in ['rank', 'score', 'query_index', 'target_id', 'available_from', 'available_until'] %}
        {{ pick("'" ~ name ~ "'") }} AS {{ name }}_value,
{% endfor %}
        {{ pick(per_column) }} AS per_value,
        {{ pick('nullif(' ~ noun ~ ", 'candidates')") }} AS nested_value
    FROM (SELECT *, false AS sqlsplit_absent FROM {{ offer }})
),

chosen AS (
    SELECT
        *,
        {{ either('rank_value', 'score_value') }} AS given,
        {{ either('target_id_value', 'per_value') }} AS named_value
    FROM picked
),

typed AS (
    SELECT *, CASE WHEN {{ is_number('typeof(given)') }} THEN cast_to_type(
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
    {{ either('query_index_value', 'named_value') }} AS key_value,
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
{% endmacro %}

{% macro ranked(entries) %}
-- The lists, in which a lower cost is better.
{{ rules.lists(entries, true, 'key', 'score', false) }}
{% endmacro %}

{% macro unranked(entries) %}
-- The lists, in no order.
{{ rules.lists(entries, true, 'key', 'place', true) }}
{% endmacro %}

{# Ids meet as text, where 7.0 is 7. If the log's own are text, a mark at the end keeps v1.0 from being v1. #}
{% macro matches(lists, column, events, id, spelled, further=none) %}
{% set mark %} || if(typeof(id) = 'VARCHAR', '|', ''){% endset %}
WITH marked AS (
    SELECT id, spelled{{ mark }} AS spelled
    FROM (
        {{ rules.known(events, id, id, spelled, further) | trim | indent(8) }}
    )
),

spellings AS (
    SELECT given, {{ keys.any_id_key('given') | indent(4) }} || (SELECT ''{{ mark }} FROM (SELECT min(id) AS id FROM marked)) AS spelling
    FROM (SELECT DISTINCT {{ column }} AS given FROM {{ lists }})
)

SELECT spellings.given, id
FROM spellings
LEFT JOIN (
    {{ rules.matches('spellings', 'spelling', 'marked', 'given') | trim | indent(4) }}
) AS found ON spelling = found.given
{% endmacro %}

{% macro users(extents, every_row, keys) %}
-- The log's id for each user of the source.
{{ matches(extents, 'list_user', every_row, 'user_id', keys.user) }}
{% endmacro %}

{% macro item_matches(lists, every_row, keys, further) %}
-- The log's id for each item of the source.
{{ matches(lists, 'listed', every_row, 'item_id', keys.item, further) }}
{% endmacro %}

{% macro no_further(every_row) %}
-- No item but the log's is known yet.
SELECT item_id FROM {{ every_row }} WHERE false
{% endmacro %}

{% macro items(matches) %}
-- Each listed item's item_id, or NULL.
{{ rules.items(matches, 'none') }}
{% endmacro %}

{% macro names(queries, shape) %}
-- Each query's key, as the source would spell it.
SELECT query_index, user_id, CASE named_by
    WHEN 'query_index' THEN CAST(query_index AS STRING)
    WHEN 'target_id' THEN CAST(target_id AS STRING)
    WHEN 'per' THEN {{ rules.as_text('query_key') }}
    ELSE 'false'
END AS query_key
FROM {{ queries }} CROSS JOIN {{ shape }}
{% endmacro %}

{% macro having_users(extents, shape, has) -%}
(FROM {{ extents }} WHERE {{ '' if has else 'NOT ' }}(SELECT has_user FROM {{ shape }}))
{%- endmacro %}

{% macro asked(extents, users, names, shape) %}
-- Which list each query gets.
{{ rules.asked(having_users(extents, shape, true), users, names, 'query_key') | trim }}
UNION ALL
{{ rules.asked(having_users(extents, shape, false), none, names, 'query_key') | trim }}
{% endmacro %}

{% macro first_problem(queries) -%}
SELECT coalesce(
{% for query in queries %}
    ({{ query | trim | indent(4) }}){{ ',' if not loop.last else '' }}
{% endfor %}
) AS problem
{%- endmacro %}

{% macro usable_columns(shape, noun, per_kind) %}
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
        AND NOT {{ is_number('field.type') }}
    )
END AS problem
FROM (SELECT *, unnest(fields) AS field FROM {{ shape }})
GROUP BY has_user, has_item, named_by, ordered_by, names
{% endmacro %}

{# Unless read `strictly`, a place may hold no item. #}
{% macro complete(lists, noun, strictly) %}
{{ checks.complete(lists, noun, "'user, no key, no item or no score or rank'" if strictly else "'user, no key or no score or rank'", strictly) }}
{% endmacro %}

{# No id that is known is a mistake. If read `strictly`, so is any unknown one where only one side's are text. #}
{% macro strangers(matches, role, noun, strictly) %}
SELECT concat(
    ids - known, ' of the ', ids, ' ', {{ role }}, 's in the ', {{ noun }}, ' are not in the log, such as ''', example, '''. ',
    CASE WHEN unlike THEN 'The ids of one side are text, and not the other''s. Convert them.'
        ELSE 'Are the ids of one side encoded?' END
) AS problem
FROM (
    {{ checks.unknown(matches) | trim | indent(4) }}
) CROSS JOIN (
    SELECT typeof(min(given)) AS type, (type = 'VARCHAR') <> (typeof(min(id)) = 'VARCHAR') AS unlike FROM {{ matches }}
)
WHERE type <> 'BOOLEAN' AND ids > known AND (known = 0 OR (unlike AND {{ strictly }}))
{% endmacro %}

{% macro known_ids(users, matches, noun, strictly) %}
{{ first_problem([strangers(users, "'user'", noun, 'true'), strangers(matches, "'item'", noun, strictly)]) }}
{% endmacro %}

{% macro known_keys(extents, users, names, asked, shape, scored, part, per_column, noun) %}
{% set label %}(SELECT named_by FROM {{ shape }}){% endset %}
{% set what %}if({{ label }} = 'target_id', {{ part }} || ' row', 'query'){% endset %}
WITH numbered AS (FROM {{ extents }} WHERE {{ label }} <> 'per'),

valid AS (
    SELECT user_id, query_key FROM {{ names }}
    UNION ALL
    SELECT user_id, CAST(target_id AS STRING) FROM {{ scored }} WHERE {{ label }} = 'target_id'
),

shared_keys AS (FROM {{ asked }} WHERE (SELECT named_by = 'per' AND NOT has_user FROM {{ shape }}))

{{ first_problem([
    checks.keys(having_users('numbered', shape, true), users, 'valid', 'query_key', '\n    ' ~ label, '\n    ' ~ what),
    checks.keys(having_users('numbered', shape, false), none, 'valid', 'query_key', '\n    ' ~ label, '\n    ' ~ what),
    checks.one_user('shared_keys', per_column, '\n    ' ~ noun),
]) }}
{% endmacro %}
