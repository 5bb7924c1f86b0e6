{# Computes the user's `expression` for each row, such as a flag for `eligible` or a basket for `session`.

       user  item  ts  ts // 3
       ann   tea   1   0
       ann   mug   2   0
       ann   pot   3   1
       bob   tea   4   1
       bob   mug   5   1

   A window in it sees the rows that earlier steps left. #}
-- Compute a column.
SELECT {{ position }} AS pos, (
{{ expression }}
) AS derived
FROM {{ visible }}
