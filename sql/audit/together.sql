{# Separate parts as one labelled log. Ids and times of unlike types meet in the form that draws
   use, which loses nothing. #}
{% for part, log in logs.items() %}
SELECT
{% for role in ['user', 'item'] %}
    {%+ if as_text[role] %}CAST({{ role | sql }}_key AS STRING) AS {% endif %}{{ role | sql }}_id,
{% endfor %}
    {%+ if scales %}{{ dialect.quotient('time_key' | sql, scales[part]) }} AS {% endif %}ts,
    {{ part }} AS part
FROM {{ log.events }}
{% if not loop.last %}
UNION ALL
{% endif %}
{% endfor %}
