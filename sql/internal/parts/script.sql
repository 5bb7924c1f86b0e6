{# The end of `Split.sql`: every input row with its part, as a protocol's macro returns it. #}
CREATE OR REPLACE TEMP VIEW split AS
SELECT
    source.* EXCLUDE ({{ rows.position }}),
    {{ parts.part('labels.outcome') }} AS {{ part }},
    {{ parts.reason('labels.outcome') }} AS {{ reason }}
FROM {{ rows.view }} AS source
LEFT JOIN {{ labels }} AS labels ON source.{{ rows.position }} = labels.pos
ORDER BY source.{{ rows.position }};

SELECT * FROM split;
