{# An index for every user or item (`role`): train's first, then all others, each group sorted. #}
SELECT id, {{ start }} + row_number() OVER (ORDER BY in_train DESC, id) - 1 AS index
FROM (
    SELECT {{ role | sql }}_id AS id, bool_or(part = 'train') AS in_train
    FROM {{ labelled }}
    WHERE {{ role | sql }}_id IS NOT NULL
    GROUP BY id
) AS ids
