{# The lines of the files that frameworks read. #}

{# The options of COPY. Data files hold numbers alone and frameworks split their lines blindly, so
   only the id maps, which hold the user's own text, are ever `quoted`. #}
{% macro csv(delimiter, header, quoted) %}
FORMAT csv, DELIMITER {{ delimiter }}, HEADER {{ header }}{% if not quoted %}, QUOTE '', ESCAPE ''{% endif %}
{% endmacro %}

{# The rows whose ids get an index. Frameworks size their tables by the largest index, so an id that
   only dropped rows have gets none, unless `histories` can hold it. #}
{% macro exported(labelled, histories) %}
SELECT * FROM {{ labelled }}{% if not histories %} WHERE part <> 'dropped'{% endif %}
{% endmacro %}

{# An id map under the two names of `header`. #}
{% macro id_map(map, header) %}
SELECT id AS {{ header[0] }}, index AS {{ header[1] }} FROM {{ map }} ORDER BY {{ map }}.index
{% endmacro %}

{# The rating of each row that was not dropped: that in `column`, or with none 1. #}
{% macro ratings(labelled, rows, column, boolean) %}
SELECT
    entries.pos,
    entries.part,
{% if not column %}
    1 AS rating
{% elif boolean %}
    CAST(source.{{ column }} AS INTEGER) AS rating
{% else %}
    source.{{ column }} AS rating
{% endif %}
FROM {{ labelled }} AS entries
{% if column %}
INNER JOIN {{ rows.view }} AS source ON entries.pos = source.{{ rows.position }}
{% endif %}
WHERE entries.part <> 'dropped'
{% endmacro %}

{# One line for each row of `part`, with its `pos`: user, item, rating and, if the log has one, time.
   The names are RecBole's, since no other framework reads a header.
   A date becomes seconds since 1970, with every digit that it has.

   histories   target_id and history, for a further column. A row with no history gets no line. #}
{% macro interactions(labelled, part, time, ratings, histories) %}
{% set seconds = {
    'decimal': 'ts',
    'micros': 'CAST(ts AS DECIMAL(28, 0)) * 0.000001',
    'nanos': 'CAST(ts AS DECIMAL(28, 0)) * 0.000000001',
} %}
WITH lines AS (
    SELECT pos, user_id, item_id, ts{% if histories %}, row_number() OVER (ORDER BY pos) - 1 AS target_id{% endif +%}
    FROM {{ labelled }}
    WHERE part = {{ part }}
)

SELECT
    pos,
    user_id AS "user_id:token",
    item_id AS "item_id:token",
    rating AS "rating:float"
{%- if time.kind in seconds %},
    rtrim(rtrim(CAST({{ seconds[time.kind] }} AS STRING), '0'), '.') AS "timestamp:float"
{%- elif time.kind != 'none' %},
    ts AS "timestamp:float"
{%- endif %}
{%- if histories %},
    array_to_string(history, ' ') AS "item_id_list:token_seq"
{%- endif +%}
FROM lines
INNER JOIN (SELECT pos, rating FROM {{ ratings }} WHERE part = {{ part }}) AS ratings USING (pos)
{% if histories %}
INNER JOIN {{ histories }} USING (target_id)
WHERE len(history) > 0
{% endif %}
{% endmacro %}

{# The `size` of each row's history, from the `histories` of each part of an encoded split. #}
{% macro lengths(labelled, histories) %}
WITH targets AS (
    SELECT part, original_user, row_number() OVER (PARTITION BY part ORDER BY pos) - 1 AS target_id FROM {{ labelled }}
),

lengths AS (
{% for part, step in histories.items() %}
    SELECT {{ part }} AS part, target_id, len(history) AS size FROM {{ step }}{% if not loop.last %} UNION ALL{% endif +%}
{% endfor %}
)

SELECT part, original_user, size FROM targets INNER JOIN lengths USING (part, target_id)
{% endmacro %}

{% macro measures(lengths) %}
SELECT count(*) FILTER (WHERE part = 'train' AND size > 0) AS train_targets, max(size) AS longest FROM {{ lengths }}
{% endmacro %}

{# One line for each test row, in input order: (user,item), then its negatives in rising order.
   `drawn` holds them under their original ids. #}
{% macro negatives(labelled, drawn, items) %}
WITH targets AS (
    SELECT row_number() OVER (ORDER BY pos) - 1 AS target_id, user_id, item_id
    FROM {{ labelled }}
    WHERE part = 'test'
),

indexed AS (
    SELECT target_id, list_sort(list(index)) AS negatives
    FROM (SELECT query_index AS target_id, unnest(negatives) AS id FROM {{ drawn }}) AS each_one
    INNER JOIN {{ items }} USING (id)
    GROUP BY target_id
)

SELECT concat('(', user_id, ',', item_id, ')') AS target, array_to_string(negatives, chr(9)) AS negatives
FROM targets INNER JOIN indexed USING (target_id)
ORDER BY target_id
{% endmacro %}

{# Every row that was not dropped: by user, then in time order. #}
{% macro timelines(labelled, recency) %}
SELECT user_id, item_id
FROM {{ labelled }}
WHERE part <> 'dropped'
ORDER BY user_id, {{ recency }}
{% endmacro %}

{% macro pairs(labelled, part) %}
SELECT pos, user_id, item_id FROM {{ labelled }} WHERE part = {{ part }}
{% endmacro %}

{# One line for each user: the user, then the item of each of their rows, in input order. An aggregate
   that joins text cannot spill, so it takes one of several `ranges` of users. #}
{% macro adjacency(pairs, ranges, number) %}
SELECT user_id, string_agg(CAST(item_id AS STRING), ' ' ORDER BY pos) AS items
FROM {{ pairs }}
WHERE user_id * {{ ranges }} // (SELECT max(user_id) + 1 FROM {{ pairs }}) = {{ number }}
GROUP BY user_id
ORDER BY user_id
{% endmacro %}
