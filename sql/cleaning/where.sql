{# A row stays if the user's `condition` is true, and not if it is false or NULL. The condition has
   lines of its own, so that a comment in it ends there. #}
-- Drop the rows that do not match.
SELECT {{ rows.position }} AS pos, 'filtered' AS outcome
FROM {{ rows.view }}
SEMI JOIN (SELECT pos AS {{ rows.position }} FROM {{ events }}) AS kept USING ({{ rows.position }})
WHERE (
{{ condition }}
) IS NOT TRUE
