{# Predicted ratings, for the `errors` of metrics.sql. Every scored row counts, whether or not its item was seen. #}

{# In these `entries` of recommendations.sql, the `cost` is the prediction. #}
{% macro predicted(ratings, entries) %}
-- Each scored row's rating, with the model's prediction. `highest` differs from it if the model gave several.
SELECT query_index, pos, rating, prediction, highest
FROM {{ ratings }}
LEFT JOIN (
    SELECT query_index, item_id, CAST(min(cost) AS DOUBLE) AS prediction, CAST(max(cost) AS DOUBLE) AS highest
    FROM {{ entries }} SEMI JOIN {{ ratings }} USING (query_index, item_id)
    GROUP BY query_index, item_id
) AS predictions USING (query_index, item_id)
{% endmacro %}
