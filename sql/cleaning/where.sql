{# Keeps the rows for which the user's `condition` is true, and drops those where it is false or NULL.

       user  item  ts  rating  rating >= 4
       ann   tea   1   5       kept
       ann   mug   2   2       filtered
       ann   pot   3   NULL    filtered
       bob   tea   4   4       kept
       bob   mug   5   3       filtered

   A window in it sees the rows that earlier steps left. The condition has lines of its own, so that a
   comment ends there. #}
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
