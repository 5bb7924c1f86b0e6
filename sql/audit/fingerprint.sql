{# For each part, a sum of its rows' hashes, which no order of the rows can change. Users publish
   fingerprints, so the result may never change. #}
{% import "shared/draw.sql" as draw %}
{% import "internal/dialect.sql" as dialect %}
SELECT
    part,
    count(*) AS size,
    CAST(sum({{ dialect.wide(draw.number('fingerprint', 0, draw.row_key(keys))) | indent(4) }}) AS STRING) AS total
FROM {{ labelled }}
GROUP BY part
