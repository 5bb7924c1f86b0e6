{# JSON records as text columns, in input order. A value keeps its JSON spelling, so the string "7"
   is no number, but for the time, whose strings are parsed.

   The parser rounds a fraction to a double, so a fractional time is taken from the record's own
   text: it is the number that rounds to that double. #}
{% from "source/text/json_records.sql" import records %}
{% if original %}
-- read_json_objects takes UTF-8 alone: convert the files first.
{% endif %}
SELECT
{% for field, name in names.items() %}
{% set value = sql('source.fields[%s]', loop.index) %}
{% if field == time %}
    coalesce(
        CASE WHEN regexp_full_match({{ value }}, '-?\d+\.\d+') THEN list_filter(
            regexp_extract_all(source.json, {{ time_key }} || '"\s*:\s*(-?\d+\.\d+)\s*[,}]', 1),
            lambda spelled: CAST(spelled AS DOUBLE) = CAST({{ value }} AS DOUBLE)
        )[1] END,
        {{ value }} ->> '$'
    )
{%- else %}
    nullif(CAST({{ value }} AS VARCHAR), 'null')
{%- endif %} AS {{ name }}{% if not loop.last %},{% endif %}

{% endfor %}
FROM (
    SELECT json, json_extract(json, [{{ pointers }}]) AS fields
    FROM (
        {{ records(runs, longest) | indent(8) }}
    )
) AS source
