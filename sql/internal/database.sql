{# Tables of the user's own databases. #}

{# Nothing is downloaded, whatever a view in the file asks for. #}
{% macro attach(file) %}
SET autoinstall_known_extensions = false;
ATTACH {{ file }} AS stored (TYPE duckdb, READ_ONLY);
USE stored;
{% endmacro %}

{% macro tables() %}
SELECT CASE WHEN table_schema = 'main' THEN '' ELSE table_schema || '.' END || table_name AS name
FROM information_schema.tables
WHERE table_catalog = current_database()
ORDER BY name
{% endmacro %}

{% macro create(name, scan, replace) %}
CREATE {{ 'OR REPLACE ' if replace else '' }}TABLE {% for level in name %}{{ level }}{{ '' if loop.last else '.' }}{% endfor %} AS SELECT * FROM {{ scan }}
{% endmacro %}
