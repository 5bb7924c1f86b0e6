{# The positions of each scored user's rows before their first scored row: by user, then in time. #}
SELECT pos
FROM (
    {{ parts.turns(labelled, part, ties) | indent(4) }}
) AS turns
WHERE turn < first_scored
ORDER BY user_id, turn
