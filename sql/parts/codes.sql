{# The rows from `start` up to `stop` that are not train, each with the index of its outcome. #}
SELECT
    pos - {{ start }} AS place,
    CAST(CASE outcome{% for outcome in outcomes %} WHEN {{ outcome }} THEN {{ loop.index0 }}{% endfor %} END AS TINYINT) AS code
FROM {{ labels }}
WHERE pos >= {{ start }} AND pos < {{ stop }}
