{# The table or view that `name` means, plain or qualified; a temporary one hides the others. #}
SELECT table_catalog, table_schema, table_name
FROM information_schema.tables
WHERE lower({{ name }}) IN (
    CASE
        WHEN table_catalog = 'temp' OR (table_catalog = current_database() AND table_schema = current_schema())
            THEN lower(table_name)
    END,
    lower(table_schema || '.' || table_name),
    lower(table_catalog || '.' || table_name),
    lower(table_catalog || '.' || table_schema || '.' || table_name)
)
ORDER BY table_catalog = 'temp' DESC, table_catalog = current_database() DESC, table_schema = 'main' DESC
LIMIT 1
