{# Removes the rows for which the user's condition is false or NULL. The condition sits on lines of
   its own, so that a comment in it ends there. #}
SELECT {{ rows.position }} AS pos, 'filtered' AS outcome
FROM {{ rows.view }}
SEMI JOIN (SELECT pos AS {{ rows.position }} FROM {{ events }}) AS kept USING ({{ rows.position }})
WHERE (
{{ condition | sql }}
) IS NOT TRUE
