{# What Python knows from a split's protocol, a macro must read from its rows. A protocol that was given
   `keep_assigned` leaves its own outcome in the column `assigned`. Without it, the labels are all there is. #}
{% import "internal/outcomes.sql" as outcomes %}

{# A log may have a column of that name that means something else. #}
{% macro is_kept() -%}
coalesce({{ outcomes.unmarked('assigned') }}, '')
    IN ('train', 'validation', 'test', 'context', 'after_target', 'straddling', 'gap')
{%- endmacro %}

{% macro held(labelled) %}
-- What the protocol said of each row that it held out.
SELECT pos, CASE WHEN part IN ('validation', 'test') THEN part ELSE assigned END AS outcome
FROM {{ labelled }}
WHERE part IN ('validation', 'test') OR (part <> 'train' AND {{ is_kept() }})
{% endmacro %}

{% macro less_fold_in(assigned, frozen, folds_in, drawn_context) %}
-- Context that new users bring with them is not held out from a frozen model.
SELECT pos, outcome
FROM {{ assigned }}
WHERE NOT ({{ frozen }} AND coalesce({{ folds_in }}, {{ drawn_context }}) AND outcome IN ('context', 'validation_context'))
{% endmacro %}

{% macro validation_context(labelled) %}
-- The rows that are context for validation. Test's context comes later.
SELECT pos
FROM {{ labelled }}
WHERE part = 'context' AND assigned NOT IN ('test', 'context') AND {{ is_kept() }}
UNION ALL
SELECT pos FROM (
    {{ outcomes.likely_validation_context(labelled) | trim | indent(4) }}
) SEMI JOIN (FROM {{ labelled }} WHERE NOT {{ is_kept() }}) USING (pos)
{% endmacro %}

{# The twin of SplitState.need_windows. Only holdout_users has a fold-in, and it gives a user with context no train row. #}
{% macro need_windows(labelled, frozen, folds_in, drawn_context) %}
WITH users AS (
    SELECT
        bool_or(part IN ('validation', 'test')) AS scored,
        bool_or(part = 'train' OR assigned = 'train') IS TRUE AS trained,
        bool_or(assigned IN ('context', 'validation_context')) AS has_context,
        bool_or(assigned IN ('after_target', 'validation_after_target')) AS set_aside,
        min(coalesce(reason, part)) FILTER (NOT {{ is_kept() | indent(8) }} AND CASE part
            WHEN 'context' THEN NOT coalesce({{ folds_in }}, {{ drawn_context }})
            WHEN 'dropped' THEN coalesce(reason, '') NOT IN ('cold_history', 'outside_window', 'short_user', 'train_k_core')
        END) AS unplaced
    FROM {{ labelled }}
    WHERE {{ frozen }}
    GROUP BY user_id
)

SELECT CASE
    WHEN bool_or(scored AND unplaced IS NOT NULL) THEN concat(
        'frozen must know whether a row that is labelled ''', min(unplaced) FILTER (scored), ''' came before or after the cut. ',
        'Give the protocol keep_assigned, and keep its column assigned.'
    )
    WHEN {{ folds_in }} IS NULL AND NOT {{ drawn_context }}
        AND bool_or(scored AND has_context) AND NOT bool_or(scored AND trained) THEN concat(
        'frozen must know whether context is a fold-in, since no scored user has a train row. ',
        'Set folds_in to true after holdout_users, and else to false.'
    )
    WHEN coalesce({{ folds_in }}, {{ drawn_context }}) AND bool_or(set_aside) THEN concat(
        'frozen must tell the fold-in from the context that eligible adds to it. ',
        'Leave out eligible, and give its column to score as relevance.'
    )
END AS problem
FROM users
{% endmacro %}
