{# The stored outcomes that one stage of the split gave. #}
{% if stage == 'cleaning' %}
SELECT pos, outcome FROM {{ stored }} WHERE assigned IS NULL
{% elif stage == 'protocol' %}
SELECT pos, assigned AS outcome FROM {{ stored }} WHERE assigned IS NOT NULL
{% else %}
SELECT pos, outcome FROM {{ stored }} WHERE outcome <> {{ parts.unmarked('assigned') }}
{% endif %}
