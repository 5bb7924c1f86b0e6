{# Every input row that a picture can show, with its part and its `x`: the time, or in a log
   without one the position in the input. A missing or infinite time has no place on an axis. #}
SELECT user_id, user_key, part, {% if timed %}ts{% else %}pos{% endif %} AS x
FROM {{ labelled }}
{% if timed %}
WHERE isfinite(CAST(ts AS DOUBLE))
{% endif %}
