{# The field names of JSON records. Over a sample: a list for each record, in input order. Over all
   records: each distinct list. A record that is not an object has NULL. DuckDB's own limit on size
   depends on where in its buffers a record lies, so the exact one is checked here. #}
{% from "source/text/json_records.sql" import records %}
SELECT {% if not sample %}DISTINCT {% endif %}CASE
    WHEN strlen(json) > {{ longest }} THEN error('maximum_object_size')
    WHEN starts_with(json, '{') THEN json_keys(json)
END AS fields
FROM (
    {{ records(runs, longest) | indent(4) }}
)
{% if sample %}
LIMIT {{ sample }}
{% endif %}
