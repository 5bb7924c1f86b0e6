{# Several time cuts, to see whether a result holds over several periods. This is fold `fold` of `folds`,
   oldest first. With folds=2 and horizon=1:

       user  item  ts  fold=0          fold=1  + train_window=2
       ann   tea   1   train           train   outside_window
       bob   tea   2   train           train   outside_window
       ann   mug   3   train           train   train
       bob   pot   4   test            train   train
       ann   pot   5   outside_window  test    test

   Test windows are (start, end], `horizon` long and `step` apart, and the last ends at `end`, or with the
   log. The `validation` before one is validation's window. Rows within `gap` before either are dropped.
   Train reaches back `train_window` from its end, or to the beginning. `eligible` and `target` are in
   shared/.

   With `boundary` 'test', all windows are [start, end), but one that ends with the log keeps its last rows. #}

{% macro cuts(events, folds, fold, horizon, step, end, validation) %}
-- This fold's windows.
WITH ending AS (
    SELECT
        {{ 'max(ts)' if end is none else end }} - ({{ folds }} - 1 - {{ fold }}) * {{ horizon if step is none else step }} AS test_end
{% if end is none %}
    FROM {{ events }}
{% endif %}
)

SELECT
    test_end - {{ horizon }} AS test_cut,
    test_end,
    test_end - {{ horizon }}{% if validation is used %} - {{ validation }}{% endif %} AS validation_cut
FROM ending
{% endmacro %}

{% macro outcomes(events, cuts, folds, fold, end, validation, gap, train_window, boundary) %}
{% set after, before = ('>', '<=') if boundary == 'train' else ('>=', '<') %}
{% set train_end %}{{ 'validation_cut' if validation is used else 'test_cut' }}{% if gap is used %} - {{ gap }}{% endif %}{% endset %}
-- Hold out the windows, and drop what lies outside them and train.
SELECT
    pos,
    CASE
{% if train_window is used %}
        WHEN ts {{ before }} {{ train_end }} THEN 'outside_window'
{% endif %}
        WHEN ts {{ after }} test_end{% if boundary == 'test' and end is none %} AND {{ fold }} < {{ folds }} - 1{% endif %} THEN 'outside_window'
        WHEN ts {{ after }} test_cut THEN 'test'
{% if gap is used %}
        WHEN ts {{ after }} test_cut - {{ gap }} THEN 'gap'
{% endif %}
{% if validation is used %}
        WHEN ts {{ after }} validation_cut THEN 'validation'
{% endif %}
{% if validation is used and gap is used %}
        ELSE 'validation_gap'
{% endif %}
    END AS outcome
FROM {{ events }} CROSS JOIN {{ cuts }}
WHERE ts {{ after }} {{ train_end }}
{% if train_window is used %}
    OR ts {{ before }} {{ train_end }} - {{ train_window }}
{% endif %}
{% endmacro %}
