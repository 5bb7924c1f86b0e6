SELECT column_type FROM (DESCRIBE SELECT {{ rows.names.values() | list }} FROM {{ rows.view }})
