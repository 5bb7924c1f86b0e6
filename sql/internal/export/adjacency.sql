{# One line for each user of `part`: the user, then the item of each of their rows, in input order.
   An aggregate that joins text cannot spill, so the users go in ranges of about a million rows. #}
{% set pairs | keep('pairs') %}
SELECT pos, user_id, item_id FROM {{ labelled }} WHERE part = {{ part }}
{% endset %}
{% set ranges = size // 1000000 + 1 %}
{% for number in range(ranges) %}
{% set lines | keep('lines') %}
SELECT user_id, string_agg(CAST(item_id AS STRING), ' ' ORDER BY pos) AS items
FROM {{ pairs }}
WHERE user_id * {{ ranges }} // (SELECT max(user_id) + 1 FROM {{ pairs }}) = {{ number }}
GROUP BY user_id
ORDER BY user_id
{% endset %}
SELECT * FROM {{ lines }}{% if not loop.last %} UNION ALL{% endif +%}
{% endfor %}
