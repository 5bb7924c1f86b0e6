{# Fold `fold` of `folds` time cuts, oldest first. Test windows are (start, end], `horizon` long and
   `step` apart, and the last ends with the log. Train ends `gap` before the start, and reaches
   back `train_window` from there, or to the beginning. #}
{% set cuts | keep('cuts') %}
WITH span AS (
    SELECT
        min(ts) AS first_ts,
        max(ts) AS last_ts,
        max(ts) - ({{ folds }} - 1 - {{ fold }}) * coalesce({{ step }}, {{ horizon }}) AS test_end
    FROM {{ events }}
),

cuts AS (
    SELECT *, test_end - {{ horizon }} AS test_cut, test_end - {{ horizon }} - coalesce({{ gap }}, 0) AS train_end
    FROM span
)

SELECT test_cut, test_end, train_end
FROM cuts
WHERE {% call check.never('train_end < first_ts') %}
'folds=', {{ folds }}, ' with this horizon, step and gap leaves fold ', {{ fold }}, ' no train: it would end at ', {{ clock.text(time.kind, 'train_end') }},
', and the log runs from ', {{ clock.text(time.kind, 'first_ts') }}, ' to ', {{ clock.text(time.kind, 'last_ts') }}, '.'
{% endcall +%}
{% endset %}

WITH windows AS (
    SELECT
        events.*,
        CASE
            WHEN ts > test_end OR ts <= train_end THEN 'outside_window'
            WHEN ts > test_cut THEN 'test'
            ELSE 'gap'
        END AS period
    FROM {{ events }} AS events CROSS JOIN {{ cuts }}
    WHERE ts > train_end{% if train_window is given %} OR ts <= train_end - {{ train_window }}{% endif +%}
)

{{ targets.choose('windows', target, ties, seed) }}
