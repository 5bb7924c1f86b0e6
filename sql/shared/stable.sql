{# What `stable` puts in the place of ranking the draws: whoever draws less than the share is held out,
   so that new data moves nobody. A draw lies between 0 and 2^60. #}

{% macro held(draws, id, test, validation) %}
-- Hold out what draws below the shares.
WITH scaled AS (SELECT {{ id }}, CAST(draw AS DOUBLE) / 1152921504606846976 AS share FROM {{ draws }})

SELECT {{ id }}, CASE WHEN share < CAST({{ test }} AS DOUBLE) THEN 'test' ELSE 'validation' END AS outcome
FROM scaled
WHERE share < CAST({{ test }}{% if validation is used %} + {{ validation }}{% endif %} AS DOUBLE)
{% endmacro %}

{% macro users(draws, test, validation) %}{{ held(draws, 'user_id', test, validation) }}{% endmacro %}

{% macro items(draws, test, validation) %}{{ held(draws, 'item_id', test, validation) }}{% endmacro %}

{% macro rows(draws, test, validation) %}{{ held(draws, 'pos', test, validation) }}{% endmacro %}
