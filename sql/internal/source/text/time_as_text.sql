{# A typed source's time column as plain text, whatever its string, dictionary or integer type. #}
SELECT CAST({{ column }} AS VARCHAR) AS {{ column }} FROM {{ view }}
