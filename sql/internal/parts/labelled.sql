{# Each row's keys, with its part. #}
SELECT entries.*, coalesce(labels.part, 'train') AS part
FROM {{ keys }} AS entries
LEFT JOIN (SELECT pos, {{ parts.part('outcome') }} AS part FROM {{ labels }}) AS labels USING (pos)
