SELECT {{ rows.names.values() | list }}
FROM {{ rows.view }}
SEMI JOIN (SELECT pos AS {{ rows.position }} FROM {{ events }}) AS kept USING ({{ rows.position }})
