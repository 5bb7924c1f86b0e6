CREATE OR REPLACE TEMP {% if view %}VIEW{% else %}TABLE{% endif %} {{ name }} AS
{{ query | sql }};
