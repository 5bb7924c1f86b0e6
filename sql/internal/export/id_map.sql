{# An id map under the two names of `header`. #}
SELECT id AS {{ header[0] | name }}, index AS {{ header[1] | name }} FROM {{ map }} ORDER BY {{ map }}.index
