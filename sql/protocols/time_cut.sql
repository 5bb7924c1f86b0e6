{# One cut for everybody: at `cutoff`, or at the time of the row at 0-based position
   floor(rows * (1 - test)); likewise for validation. Rows at a cut go to the side that `boundary`
   names, rows within `gap` before one are dropped, and a session goes where its last row goes. #}
{% macro reaches(ts, cut) -%}
{% if boundary is parameter %}({{ ts | sql }} > {{ cut | sql }} OR ({{ boundary }} = 'test' AND {{ ts | sql }} = {{ cut | sql }}))
{%- else %}{{ ts | sql }} {% if boundary == 'test' %}>={% else %}>{% endif %} {{ cut | sql }}{% endif %}
{%- endmacro %}
{% set pause %}coalesce({{ gap }}, 0){% endset %}

{% set places | keep('places') %}
SELECT
    count(*) AS size,
    min(ts) AS first_ts,
    max(ts) AS last_ts,
    count(*) - {{ share.of('count(*)', test) }} AS test_place,
    CASE
        WHEN {{ validation }} = 0 THEN NULL
        WHEN {{ cutoff }} IS NULL THEN count(*) - {{ share.of('count(*)', sql('(%s + %s)', share.decimal(test), share.decimal(validation))) }}
        ELSE count(*) FILTER (WHERE NOT {{ reaches('ts', sql('%s', cutoff)) }}) - {{ share.of('count(*)', validation) }}
    END AS validation_place
FROM {{ events }}
HAVING {% call check.never(sql('(%s IS NULL) = (%s IS NULL)', test, cutoff)) %}
'time_cut needs exactly one of test and cutoff', CASE WHEN {{ test }} IS NULL THEN '.' ELSE concat(', not test=', {{ test }}, ' and cutoff=', {{ clock.text(time.kind, sql('%s', cutoff)) }}, '.') END
{% endcall +%}
AND {% call check.never(sql('%s > 0 AND %s IS NOT NULL', validation, validation_cutoff)) %}
'Give validation=', {{ validation }}, ' or validation_cutoff=', {{ clock.text(time.kind, sql('%s', validation_cutoff)) }}, ', not both.'
{% endcall +%}
AND {{ share.check_sum(test, validation) }}
{% endset %}

{% set cuts | keep('cuts') %}
WITH cuts AS (
{% if test is given or validation != 0 %}
    SELECT
        coalesce({{ cutoff }}, max(CASE WHEN place = test_place THEN ts END)) AS test_cut,
        coalesce({{ validation_cutoff }}, max(CASE WHEN place = validation_place THEN ts END)) AS validation_cut
    FROM (
        {{ rank.places(events, 'ts', 'ts', places, 'test_place BETWEEN low AND high OR validation_place BETWEEN low AND high') | indent(8) }}
    ) AS placed
    CROSS JOIN {{ places }}
{% else %}
    SELECT {{ cutoff }} AS test_cut, coalesce({{ validation_cutoff }}, nullif({{ cutoff }}, {{ cutoff }})) AS validation_cut
{% endif %}
)

{% set span %}'The log has ', size, ' rows from ', {{ clock.text(time.kind, 'first_ts') }}, ' to ', {{ clock.text(time.kind, 'last_ts') }}, '.'{% endset %}
SELECT test_cut, validation_cut, coalesce(validation_cut, test_cut) - {{ pause }} AS train_end
FROM cuts CROSS JOIN {{ places }}
WHERE CASE WHEN size = 0 THEN true ELSE
    {% call check.never('test_cut NOT BETWEEN first_ts AND last_ts') %}
    'cutoff=', {{ clock.text(time.kind, 'test_cut') }}, ' is outside the log. ', {{ span }}
    {% endcall +%}
    AND {% call check.never('test_cut BETWEEN first_ts AND last_ts AND validation_place < 0') %}
    'validation=', {{ validation }}, ' needs ', -validation_place, ' more rows than lie before the cut, which leaves no train. ', {{ span }}
    {% endcall +%}
    AND {% call check.never(sql('%s >= test_cut', validation_cutoff)) %}
    'validation_cutoff=', {{ clock.text(time.kind, 'validation_cut') }}, ' is not before the test cut at ', {{ clock.text(time.kind, 'test_cut') }}, '.'
    {% endcall +%}
    AND {% call check.never(sql('test_cut >= first_ts AND %s', reaches('first_ts', sql('coalesce(validation_cut, test_cut) - %s', pause)))) %}
    'A cut at ', {{ clock.text(time.kind, 'coalesce(validation_cut, test_cut)') }}, CASE WHEN {{ pause }} > 0 THEN ' with this gap' ELSE '' END, ' leaves no train. ', {{ span }}
    {% endcall +%}
END
{% endset %}

WITH timed AS (
{% if session is given %}
    SELECT
        events.*,
        CASE WHEN {{ session }} IS NULL THEN ts ELSE max(ts) OVER (PARTITION BY user_id, session_id) END AS ends
    FROM {{ events }} AS events
    WHERE {{ tail.check_sessions(events, session) }}
{% else %}
    SELECT *, ts AS ends FROM {{ events }}
{% endif %}
),

sided AS (
    SELECT
        timed.*,
        CASE
            WHEN {{ reaches('ends', 'test_cut') }} THEN 'test'
            WHEN {{ reaches('ts', sql('test_cut - %s', pause)) }} THEN 'gap'
            WHEN {{ reaches('ends', 'validation_cut') }} THEN 'validation'
            WHEN {{ reaches('ts', 'train_end') }} THEN 'validation_gap'
        END AS period
    FROM timed CROSS JOIN {{ cuts }}
    WHERE ends >= train_end
),

windows AS (
    SELECT * FROM sided WHERE period IS NOT NULL
)

{{ targets.choose('windows', target, ties, seed) }}
