{# Fold `fold` of `folds` time cuts, oldest first. Test windows are (start, end], `horizon` long and
   `step` apart, and the last ends with the log. Train ends `gap` before the start, and reaches back
   `train_window` from there, or to the beginning.

   `target` then picks the scored rows of each user (shared/targets.sql). #}

{% macro cuts(events, folds, fold, horizon, step) %}
-- This fold's test window.
WITH ending AS (
    SELECT max(ts) - ({{ folds }} - 1 - {{ fold }}) * {{ horizon if step is none else step }} AS test_end
    FROM {{ events }}
)

SELECT test_end - {{ horizon }} AS test_cut, test_end FROM ending
{% endmacro %}

{% macro outcomes(events, cuts, gap, train_window) %}
-- Hold out the test window, and drop what lies outside it and train.
SELECT
    pos,
    CASE
        WHEN ts > test_cut AND ts <= test_end THEN 'test'
{% if gap %}
        WHEN ts > test_cut - {{ gap }} AND ts <= test_cut THEN 'gap'
{% endif %}
        ELSE 'outside_window'
    END AS outcome
FROM {{ events }} CROSS JOIN {{ cuts }}
WHERE ts > test_cut - {{ gap }}
{% if train_window %}
    OR ts <= test_cut - {{ gap }} - {{ train_window }}
{% endif %}
{% endmacro %}
