{# What follows from a call's arguments alone, and decides which steps run. Each is a constant expression, which
   DuckDB works out while it binds the call, and dbt while it compiles. A bad argument gives some harmless
   value, so that the call gets as far as the message of `misuse`. #}
{% set USUAL = ["'hit_rate'", "'precision'", "'recall'", "'ndcg'", "'mrr'", "'map'", "'coverage'"] %}
{% set TRAITS = ["'popularity'", "'novelty'", "'tail_share'", "'invalid_share'"] %}
{% set METRICS = USUAL + ["'auc'"] + TRAITS + ["'gini'"] %}

{% macro text(value) %}CAST({{ value }} AS STRING){% endmacro %}

{% macro numbers(k) %}TRY_CAST(string_split(trim({{ text(k) }}, '[]'), ',') AS DECIMAL(28, 9)[]){% endmacro %}

{# `evaluate` may leave it open. Its queries then take the steps of 'target', and scoring.open_per keys them. #}
{% macro per_kind(per) -%}
CASE WHEN {{ per }} IS NULL THEN 'target' WHEN {{ text(per) }} IN ('user', 'target') THEN {{ text(per) }} ELSE 'column' END
{%- endmacro %}

{% macro per_column(per) %}CASE WHEN {{ text(per) }} NOT IN ('user', 'target') THEN {{ text(per) }} END{% endmacro %}

{% macro per_is_open(per) %}{{ per }} IS NULL{% endmacro %}

{# The column that names a query, beside its user. #}
{% macro key_column(per) %}CASE {{ text(per) }} WHEN 'user' THEN NULL WHEN 'target' THEN 'target_id' ELSE {{ text(per) }} END{% endmacro %}

{% macro graded(relevance) %}{{ relevance }} IS NOT NULL{% endmacro %}

{% macro competing(negatives, candidates) -%}
CASE
    WHEN {{ negatives }} IS NOT NULL THEN if(typeof({{ negatives }}) = 'VARCHAR', 'source', 'drawn')
    WHEN {{ candidates }} IS NOT NULL THEN if({{ text(candidates) }} = 'scored', 'scored', 'source')
    ELSE 'all'
END
{%- endmacro %}

{% macro rival_source(negatives, candidates) -%}
CASE
    WHEN {{ negatives }} IS NULL THEN nullif({{ text(candidates) }}, 'scored')
    WHEN typeof({{ negatives }}) = 'VARCHAR' THEN {{ text(negatives) }}
END
{%- endmacro %}

{% macro noun(negatives) %}if({{ negatives }} IS NULL, 'candidates', 'negatives'){% endmacro %}

{% macro n(negatives) %}greatest(TRY_CAST({{ text(negatives) }} AS BIGINT), 1){% endmacro %}

{% macro ks(k) %}list_distinct(CAST({{ numbers(k) }} AS BIGINT[])){% endmacro %}

{% macro greatest_k(k) %}greatest(CAST(list_max({{ numbers(k) }}) AS BIGINT), 1){% endmacro %}

{% macro several_k(k) %}prefix({{ text(k) }}, '['){% endmacro %}

{% macro wanted(metrics) -%}
coalesce(
    string_split(regexp_replace({{ text(metrics) }}, '[]['' ]', '', 'g'), ','),
    [{{ USUAL }}]
)
{%- endmacro %}

{% macro with_coverage(metrics) %}list_contains({{ wanted(metrics) }}, 'coverage'){% endmacro %}

{% macro with_auc(metrics) %}list_contains({{ wanted(metrics) }}, 'auc'){% endmacro %}

{% macro with_traits(metrics) %}list_has_any({{ wanted(metrics) }}, [{{ TRAITS }}]){% endmacro %}

{% macro with_gini(metrics) %}list_contains({{ wanted(metrics) }}, 'gini'){% endmacro %}

{% macro windowed(window) %}{{ window }} IS NOT NULL{% endmacro %}

{# The twins of the checks in evaluation/preparing.py, scoring.py and baselines.py. #}
{% macro misuse_of_task(part, per, relevance, negatives, candidates, user_col, item_col) -%}
CASE
    WHEN {{ text(part) }} = 'train' AND {{ text(per) }} = 'user'
        THEN 'A user''s train rows are no one query. Set per to ''target'', or to a column.'
    WHEN {{ text(per) }} NOT IN ('user', 'target') AND lower({{ text(per) }}) IN (lower({{ user_col }}), lower({{ item_col }}))
        THEN concat('per is ', {{ per }}, ', a key column. Set it to ''user'' or ''target''.')
    WHEN regexp_matches({{ text(relevance) }}, '[=<>(]') THEN concat(
        'relevance must be a column here, not the expression ', {{ relevance }}, '. Add it to the table as a column, or in a view.'
    )
    WHEN {{ negatives }} IS NOT NULL AND {{ candidates }} IS NOT NULL
        THEN 'Give negatives or candidates, not both: each says which items compete.'
    WHEN typeof({{ negatives }}) <> 'VARCHAR' AND NOT regexp_full_match({{ text(negatives) }}, '[1-9][0-9]{0,17}')
        THEN concat('negatives must be a whole number above 0 or a table, not ', {{ text(negatives) }}, '.')
    WHEN {{ text(candidates) }} = 'scored' AND ({{ relevance }} IS NULL OR {{ text(per) }} = 'target') THEN concat(
        'Candidates that are ''scored'' are a query''s own rows, so they need relevance to tell them apart, ',
        'and several rows a query: per ''user'' or a column, not ''target''.'
    )
END
{%- endmacro %}

{% macro misuse_of_measure(k, metrics) -%}
CASE
    WHEN (
        list_min({{ numbers(k) }}) >= 1
        AND list_count({{ numbers(k) }}) = len(string_split({{ text(k) }}, ','))
        AND NOT regexp_matches(CAST({{ numbers(k) }} AS STRING), '[.]0*[1-9]')
    ) IS NOT TRUE THEN concat('k must be a whole number, 1 or more, or a list of such, not ', coalesce({{ text(k) }}, 'NULL'), '.')
    WHEN NOT list_has_all(
        [{{ USUAL }}] || [{{ METRICS[7:] }}],
        {{ wanted(metrics) | indent(8) }}
    ) THEN concat(
        'metrics must be some of ',
        array_to_string([{{ USUAL }}], ', '), ', ',
        array_to_string([{{ METRICS[7:] }}], ', '), ', not ', {{ text(metrics) }}, '.'
    )
END
{%- endmacro %}

{% macro misuse_of_baseline(name, window, exclude_seen) -%}
CASE
    WHEN {{ window }} IS NOT NULL AND {{ text(name) }} <> 'recent'
        THEN concat('window is for the baseline ''recent'', not ''', {{ name }}, '''.')
    WHEN {{ text(exclude_seen) }} = 'true' AND {{ text(name) }} = 'repeat'
        THEN 'The baseline ''repeat'' lists only seen items. Leave out exclude_seen.'
END
{%- endmacro %}

{% macro misuse_of_sessions(within_session, session) -%}
CASE WHEN {{ text(within_session) }} = 'false' AND {{ session }} IS NULL
    THEN 'within_session := false needs session, the column that holds the sessions.'
END
{%- endmacro %}

{% macro misuse_of_per(per) %}CASE WHEN {{ per }} IS NULL THEN 'per must be ''user'', ''target'' or a column, not NULL.' END{% endmacro %}
