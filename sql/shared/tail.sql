{# Holds out the end of each user's rows.

   users   per user: size, test_size and validation_size
   Returns the rows that leave train, with their `outcome`. `candidates` is `users` joined to its
   rows, and may omit rows that are sure to stay. #}
{% macro hold_out(candidates, ordering, short_users, columns='pos') -%}
SELECT
    {{ columns | sql }},
    CASE
        WHEN size <= test_size + validation_size THEN 'short_user'
        WHEN turn <= test_size THEN 'test'
        ELSE 'validation'
    END AS outcome
FROM (
    SELECT
        {{ columns | sql }}, size, test_size, validation_size,
        ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY {{ ordering | sql }}) AS turn
    FROM {{ candidates | sql }}
    WHERE size > test_size + validation_size OR {{ short_users }} = 'drop'
    QUALIFY turn <= test_size + validation_size
) AS latest
{%- endmacro %}

{# A condition that stops the query if a row has no session, since it could belong to any. #}
{% macro check_sessions(events, session) -%}
{% set passed %}
{% call check.never(sql('%s IS NOT NULL AND unknown > 0', session)) %}
'session=', {{ session }}, ' is missing in ', unknown, ' rows. Fill it in, or filter those rows out with where.'
{% endcall %}
{% endset %}
{{ check.first(passed, sql('(SELECT count(*) - count(session_id) AS unknown FROM %s) AS counted', events)) }}
{%- endmacro %}
