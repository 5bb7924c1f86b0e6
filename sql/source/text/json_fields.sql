{# The field names of JSON records. Over a sample: a list for each record, in input order. Over all
   records: each distinct list. A record that is not an object has NULL. #}
{% from "source/text/json_options.sql" import options %}
SELECT {% if not sample %}DISTINCT {% endif %}CASE WHEN starts_with(json, '{') THEN json_keys(json) END AS fields
FROM (
{% for format, compression, files in runs %}
    {% if not loop.first %}UNION ALL {% endif %}SELECT json FROM read_json_objects([{{ files }}], {{ options(format, compression, longest) }})
{% endfor %}
)
{% if sample %}
LIMIT {{ sample }}
{% endif %}
