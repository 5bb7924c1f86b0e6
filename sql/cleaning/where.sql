{# A row stays if the user's `condition` is true, and not if it is false or NULL. A window in it sees
   the rows that earlier steps left. The condition has lines of its own, so that a comment ends there. #}
-- Drop the rows that do not match.
{% if windowed %}
SELECT pos, 'filtered' AS outcome
FROM (
    SELECT {{ position }} AS pos, (
{{ condition }}
    ) AS matches
    FROM {{ visible }}
) AS judged
WHERE matches IS NOT TRUE
{% else %}
SELECT {{ position }} AS pos, 'filtered' AS outcome
FROM {{ visible }}
WHERE (
{{ condition }}
) IS NOT TRUE
{% endif %}
