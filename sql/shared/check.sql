{# A condition that is true, or else stops the query with a message made of the caller's
   comma-separated pieces. Python and the macros report it alike. #}
{% macro never(condition) -%}
CASE
    WHEN {{ condition | sql }}
        THEN {{ dialect.error(sql('concat(%s, %s)', "'sqlsplit: '" | sql, caller() | trim)) }}
    ELSE true
END
{%- endmacro %}

{# Such a condition, on the arguments or on the one row of `source`, as a step of its own. In a
   filter it would run for each row, and so never on an empty log. #}
{% macro first(condition, source=none) -%}
{% set passed | keep('checked') %}
SELECT {{ condition }} AS passed{% if source %} FROM {{ source }}{% endif +%}
{% endset %}
(SELECT passed FROM {{ passed }})
{%- endmacro %}
