{% import "macros/rules.sql" as rules %}
-- One digest of which rows are in which part. It is that of Python's Split.fingerprint.
{{ create }} fingerprint(source, dropped := true) AS TABLE
{{ rules.of_split('source', 'fingerprint', false) }}
every_row AS (FROM sqlsplit_every_row('input')),
{{ cte('sums', 'audit/fingerprint', labelled='every_row') }},
result AS (
    SELECT left(sha256(
        string_agg(concat_ws(':', name, coalesce(size, 0), coalesce(total, '0')), chr(10) ORDER BY place ASC)
    ), 16) AS fingerprint
    FROM unnest([{{ parts }}]) WITH ORDINALITY AS listed (name, place)
    LEFT JOIN (FROM sums WHERE part <> 'dropped' OR dropped) ON name = part
    WHERE (SELECT sqlsplit_require(problem) FROM terms)
)
{% call rules.checked('source') %}sqlsplit_must_be_flag('dropped', dropped){% endcall +%}

{% set has_assigned = argument('(SELECT has_assigned FROM columns)', [false, true]) %}
-- Adopt a table that has a column `split`, and perhaps `drop_reason` and `assigned`.
{{ create }} from_column({% filter comma_list(taken=200) %}
    source, drawn_context := false, folds_in := false, session := NULL
{% for name, default in options.items() %}
    {{ name | parameter }} := {{ default }}
{% endfor %}
{% endfilter %}) AS TABLE
WITH {{ rules.source('source', 'sqlsplit_source') }}
input AS MATERIALIZED (FROM sqlsplit_log(
    'sqlsplit_source', source, 'from_column', user_col, item_col, time_col, ties, tie_seed, null_words,
    needs_time := false, session := session
)),
terms AS MATERIALIZED (FROM sqlsplit_log_terms('input', 'from_column', missing, null_words, exact_ids, time_unit, false)),
columns AS (
    SELECT list(lower(column_name)) AS names, list_contains(names, 'assigned') AS has_assigned FROM (DESCRIBE sqlsplit_source)
),
events AS (
    SELECT
        sqlsplit_pos AS pos, sqlsplit_user AS user_id, sqlsplit_ts AS ts, sqlsplit_reason AS reason,
        COLUMNS('(?i)^(split|sqlsplit_no_reason)$') AS label,
        COLUMNS('(?i)^(assigned|sqlsplit_no_reason)$') AS said
    FROM input
    WHERE sqlsplit_user IS NOT NULL AND sqlsplit_item IS NOT NULL AND sqlsplit_ts IS NOT NULL
),
{{ cte('given', 'protocols/from_column.given', events='events', has_reason=true, has_assigned=true) }},
{{ cte('stated', 'protocols/from_column.stated', given='given', has_assigned=has_assigned, cleaning=cleaning_reasons) }},
{{ cte('invalid', 'checks/labels.valid', given='(SELECT * REPLACE (if((SELECT has_assigned FROM columns), said, part) AS said) FROM given)', column="'split'", has_assigned=true, most_reasons=50) }},
{{ cte('late_context', 'checks/parts.late_context', labelled='given', new_users=true) }},
checks AS (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM terms),
    (SELECT if(list_contains(names, 'split'), NULL, 'from_column needs a column split, with each row''s part.') FROM columns),
    (SELECT min(problem) FROM invalid),
    (FROM late_context WHERE NOT drawn_context)
))),
unlabelled AS (SELECT COLUMNS(lambda c: lower(c) <> 'assigned') FROM input),
remembered AS (
    SELECT sqlsplit_with_terms({{ rules.OPTIONS }}, {
        'session': session,
        'looked_ahead': looked_ahead,
        'folds_in': nullif(folds_in OR drawn_context, false),
        'drawn_context': nullif(drawn_context, false),
        'cut_unknown': nullif(NOT (folds_in OR drawn_context OR has_assigned) AND EXISTS (FROM given WHERE part = 'context'), false),
        'warm': nullif(EXISTS (FROM stated WHERE outcome = 'cold_item'), false)
    })
    FROM terms CROSS JOIN columns
    WHERE (FROM checks)
),
result AS (FROM sqlsplit_remember('unlabelled', 'stated', 'remembered'))
{% call rules.checked('source') %}
sqlsplit_must_be_flag('drawn_context', drawn_context),
sqlsplit_must_be_flag('folds_in', folds_in),
sqlsplit_bad_options(ties, tie_seed, missing, null_words, exact_ids, time_unit)
{% endcall %}
