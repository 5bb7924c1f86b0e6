{# What stands around a protocol's own steps in sql/scripts/. A script has no validation part and no drop
   reasons, so copies='drop' and drop_cold each come down to a join.

   learns_from   the part in which a scored user needs a row, if the protocol has short users
   cold          the ids that drop_cold asks train for #}
{% macro script(name, summary, numbers, steps, by_order, draws_rows, learns_from, cold) %}
-- {{ name }}: {{ summary }}
-- Reads the table interactions (user_id, item_id, timestamp, ...), and leaves the views {{ 'train, context' if learns_from == 'context' else 'train' }} and test.
-- Generated from sql/protocols/{{ name }}.sql by `python -m sqlsplit.macros`.

{% for setting, meaning in numbers %}
SET VARIABLE {{ setting }};  -- {{ meaning }}
{% endfor %}
{% if cold %}
SET VARIABLE drop_cold = false;  -- Set it to true to keep only the test rows whose {{ 'user and item are' if 'user_id' in cold else 'item is' }} in train.
{% endif %}

{% if by_order %}
-- Number the rows. Of a user's rows at one time, the later in the table counts as the later.
-- If the table runs newest first, write -ROW_NUMBER().
{% else %}
-- Number the rows.
{% endif %}
CREATE OR REPLACE TEMP TABLE numbered AS
SELECT ROW_NUMBER() OVER () AS input_row, *
FROM interactions
WHERE user_id IS NOT NULL AND item_id IS NOT NULL AND timestamp IS NOT NULL;

CREATE OR REPLACE TEMP VIEW event_keys AS
{% if draws_rows %}
SELECT
    input_row AS pos, user_id, item_id, timestamp AS ts,
    -- A draw spells a time as a whole number of billionths, and orders copies by their other columns.
    coalesce(TRY_CAST(timestamp AS HUGEINT) * 1000000000, epoch_ns(TRY_CAST(timestamp AS TIMESTAMP))) AS time_key,
    struct_pack(*COLUMNS(* EXCLUDE (input_row))) AS rest
FROM numbered;
{% else %}
SELECT input_row AS pos, user_id, item_id, timestamp AS ts FROM numbered;
{% endif %}
{% for step, comment, query in steps %}

{{ comment }}CREATE OR REPLACE TEMP TABLE {{ step }} AS
{{ query }};
{% endfor %}

-- The held-out rows, with all their columns.
CREATE OR REPLACE TEMP VIEW held_out AS
SELECT * FROM numbered WHERE input_row IN (SELECT pos FROM outcomes WHERE outcome = 'test');

-- Train is the rest, less any copy of a held-out row, which would give the answer away.
CREATE OR REPLACE TEMP VIEW train AS
SELECT * EXCLUDE (input_row)
FROM numbered ANTI JOIN held_out USING (user_id, item_id, timestamp)
WHERE input_row NOT IN (SELECT pos FROM outcomes);
{% if learns_from == 'context' %}

CREATE OR REPLACE TEMP VIEW context AS
SELECT * EXCLUDE (input_row)
FROM numbered ANTI JOIN held_out USING (user_id, item_id, timestamp)
WHERE input_row IN (SELECT pos FROM outcomes WHERE outcome = 'context');
{% endif %}

-- Test is the held-out rows{% if learns_from %} of the users who have a {{ learns_from }} row{% endif %}.
CREATE OR REPLACE TEMP VIEW test AS
SELECT * EXCLUDE (input_row)
FROM held_out{% if learns_from %} SEMI JOIN {{ learns_from }} USING (user_id){% endif %}
{% if cold | length == 1 %}

WHERE NOT getvariable('drop_cold') OR item_id IN (SELECT item_id FROM train)
{%- elif cold %}

WHERE NOT getvariable('drop_cold')
    OR (user_id IN (SELECT user_id FROM train) AND item_id IN (SELECT item_id FROM train))
{%- endif %};
{% endmacro %}
