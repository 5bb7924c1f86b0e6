{# A condition that is true, or else stops the query with a message made of the caller's
   comma-separated pieces. Python and the macros report it alike. #}
{% macro never(condition) -%}
CASE
    WHEN {{ condition | sql }}
        THEN {{ dialect.error(sql('concat(%s, %s)', "'sqlsplit: '" | sql, caller() | trim)) }}
    ELSE true
END
{%- endmacro %}
