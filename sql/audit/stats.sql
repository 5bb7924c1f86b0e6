{# How a part's rows are spread over its users and items. #}

{% macro part(labelled, part) %}
SELECT * FROM {{ labelled }} WHERE part = {{ part }}
{% endmacro %}

{# Quantiles are interpolated, as NumPy's are. #}
{% macro rows_per_user(events) %}
SELECT
    min(size) AS min,
{% for name, share in [('p25', '0.25'), ('median', '0.5'), ('p75', '0.75')] %}
    percentile_cont({{ share }}) WITHIN GROUP (ORDER BY size) AS {{ name }},
{% endfor %}
    max(size) AS max
FROM (SELECT count(*) AS size FROM {{ events }} GROUP BY user_id) AS users
{% endmacro %}

{# The Gini index of the rows of the part's own items: the sum of (2i - N - 1) * size over the items in
   ascending order, divided by N and by all rows. Items of one size are added at once. #}
{% macro item_gini(events) %}
WITH sizes AS (
    SELECT size, count(*) AS items
    FROM (SELECT count(*) AS size FROM {{ events }} GROUP BY item_id) AS items
    GROUP BY size
),

placed AS (
    SELECT size, items, sum(items) OVER (ORDER BY size) - items AS smaller, sum(items) OVER () AS total
    FROM sizes
)

SELECT sum((2 * smaller + items - total) * items * size) / (CAST(sum(items) AS DOUBLE) * sum(items * size)) AS item_gini
FROM placed
{% endmacro %}

{# The total variation distance between the items' shares of this part and of train. #}
{% macro item_shift(labelled, part) %}
WITH items AS (
    SELECT count(CASE WHEN part = 'train' THEN 1 END) AS in_train, count(CASE WHEN part = {{ part }} THEN 1 END) AS in_part
    FROM {{ labelled }}
    GROUP BY item_id
),

totals AS (
    SELECT sum(in_train) AS train_rows, sum(in_part) AS part_rows FROM items
)

SELECT
    sum(abs(in_train * part_rows - in_part * train_rows)) / nullif(2 * CAST(min(train_rows) AS DOUBLE) * min(part_rows), 0) AS item_shift
FROM items CROSS JOIN totals
{% endmacro %}
