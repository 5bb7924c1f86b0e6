{# Generated from the templates in sql/ by `python -m sqlsplit.macros`. Do not edit. #}

{# Hold out each user's last rows. #}
{% macro leave_last_out(
    relation, n=1, validation=0, session=None, short_users='drop', user_col='user_id',
    item_col='item_id', time_col='timestamp', ties='input', tie_seed=0, missing='drop',
    eligible=None, keep_assigned=False
) %}
{% set options = {
    'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'ties': ties,
    'tie_seed': tie_seed, 'missing': missing
} %}
{% set call = sqlsplit._open(relation, 'leave_last_out', False, ['split'], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'n', n, False, 'a whole number, 1 or more', [{'blank': 'n', 'kind': 'whole', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'validation', validation, False, 'a whole number, 0 or more',
    [{'blank': 'validation', 'kind': 'whole', 'least': 0}]
) %}
{% do sqlsplit._argument(
    call, 'session', session, True, 'the name of a column',
    [{'blank': 'session', 'kind': 'column'}]
) %}
{% do sqlsplit._argument(
    call, 'short_users', short_users, False, "'drop' or 'train'",
    [{'blank': 'short_users', 'kind': 'choice', 'choices': ['drop', 'train']}]
) %}
{% do sqlsplit._argument(
    call, 'eligible', eligible, True, 'the name of a column',
    [{'blank': 'eligible', 'kind': 'column'}]
) %}
{% do sqlsplit._argument(
    call, 'keep_assigned', keep_assigned, False, 'true or false',
    [{'blank': 'keep_assigned', 'kind': 'flag'}]
) %}
{% do sqlsplit._events(call, [], None, ['events', 'cleaned']) %}
{% do sqlsplit._need_time(call, 'leave_last_out') %}
{% if sql['session'] != 'NULL' %}
    {% do sqlsplit._check(call, sqlsplit._log_sessions(sql['events'], sql['session'])) %}
{% endif %}
{% if sql['eligible'] != 'NULL' %}
    {% do sqlsplit._check(call, sqlsplit._log_eligible(sql['events'], sql['eligible'])) %}
{% endif %}
{% if sql['session'] != 'NULL' %}
    {% do sqlsplit._stage(
        call, 'events', sqlsplit._sessions_last_rows(sql['events'], sql['recency'])
    ) %}
{% endif %}
{% if sql['eligible'] != 'NULL' %}
    {% do sqlsplit._stage(
        call, 'events',
        sqlsplit._eligible_candidates(sql['events'], sql['cleaned'], sql['recency'], sql['session'])
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'outcomes',
    sqlsplit._leave_last_out(
        sql['events'], sql['n'], sql['recency'], sql['short_users'], sql['validation']
    )
) %}
{% if sql['session'] != 'NULL' %}
    {% do sqlsplit._stage(
        call, 'outcomes', sqlsplit._sessions_all_rows(sql['cleaned'], sql['outcomes'])
    ) %}
{% endif %}
{% if sql['eligible'] != 'NULL' %}
    {% do sqlsplit._stage(
        call, 'outcomes',
        sqlsplit._eligible_from_targets_on(
            sql['events'], sql['cleaned'], sql['outcomes'], sql['recency'], sql['session']
        )
    ) %}
    {% do sqlsplit._stage(
        call, 'outcomes', sqlsplit._eligible_set_aside(sql['cleaned'], sql['outcomes'])
    ) %}
    {% do sqlsplit._stage(
        call, 'outcomes', sqlsplit._eligible_place(sql['cleaned'], sql['outcomes'], sql['recency'])
    ) %}
{% endif %}
{{ return(sqlsplit._label(call)) }}
{%- endmacro %}

{# Hold out the last share of each user's rows. #}
{% macro user_ratio(
    relation, test=0.2, validation=0, rounding='ceil', short_users='drop', user_col='user_id',
    item_col='item_id', time_col='timestamp', ties='input', tie_seed=0, missing='drop',
    session=None, keep_assigned=False
) %}
{% set options = {
    'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'ties': ties,
    'tie_seed': tie_seed, 'missing': missing
} %}
{% set call = sqlsplit._open(relation, 'user_ratio', False, ['split'], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'test', test, False, 'a share above 0 and below 1',
    [{'blank': 'test', 'kind': 'share', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'validation', validation, False, 'a share, 0 or more and below 1',
    [{'blank': 'validation', 'kind': 'share', 'least': 0}]
) %}
{% do sqlsplit._argument(
    call, 'rounding', rounding, False, "'ceil' or 'floor' or 'round'",
    [{'blank': 'rounding', 'kind': 'choice', 'choices': ['ceil', 'floor', 'round']}]
) %}
{% do sqlsplit._argument(
    call, 'short_users', short_users, False, "'drop' or 'train'",
    [{'blank': 'short_users', 'kind': 'choice', 'choices': ['drop', 'train']}]
) %}
{% do sqlsplit._argument(
    call, 'session', session, True, 'the name of a column',
    [{'blank': 'session', 'kind': 'column'}]
) %}
{% do sqlsplit._argument(
    call, 'keep_assigned', keep_assigned, False, 'true or false',
    [{'blank': 'keep_assigned', 'kind': 'flag'}]
) %}
{% do sqlsplit._events(call, [], None, ['events', 'cleaned']) %}
{% do sqlsplit._need_time(call, 'user_ratio') %}
{% do sqlsplit._check(
    call, sqlsplit._arguments_shares(sql['test'], sql['validation']), at_once=True
) %}
{% if sql['session'] != 'NULL' %}
    {% do sqlsplit._check(call, sqlsplit._log_sessions(sql['events'], sql['session'])) %}
    {% do sqlsplit._stage(
        call, 'events', sqlsplit._sessions_last_rows(sql['events'], sql['recency'])
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'sizes',
    sqlsplit._user_ratio_sizes(sql['events'], sql['test'], sql['validation'], sql['rounding'])
) %}
{% do sqlsplit._stage(
    call, 'outcomes',
    sqlsplit._user_ratio_outcomes(
        sql['events'], sql['sizes'], sql['recency'], sql['validation'], sql['short_users']
    )
) %}
{% if sql['session'] != 'NULL' %}
    {% do sqlsplit._stage(
        call, 'outcomes', sqlsplit._sessions_all_rows(sql['cleaned'], sql['outcomes'])
    ) %}
{% endif %}
{{ return(sqlsplit._label(call)) }}
{%- endmacro %}

{# Hold out each user's last stretch of time. #}
{% macro last_window(
    relation, duration=None, validation_duration=None, short_users='drop', user_col='user_id',
    item_col='item_id', time_col='timestamp', ties='input', time_unit=None, tie_seed=0,
    missing='drop', keep_assigned=False
) %}
{% set options = {
    'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'ties': ties,
    'time_unit': time_unit, 'tie_seed': tie_seed, 'missing': missing
} %}
{% set call = sqlsplit._open(relation, 'last_window', False, ['split'], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'duration', duration, False,
    "a duration above 0, such as '7d', '12h' or '30min' (write months as days)",
    [{'blank': 'duration', 'kind': 'duration', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'validation_duration', validation_duration, True,
    "a duration above 0, such as '7d', '12h' or '30min' (write months as days)",
    [{'blank': 'validation_duration', 'kind': 'duration', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'short_users', short_users, False, "'drop' or 'train'",
    [{'blank': 'short_users', 'kind': 'choice', 'choices': ['drop', 'train']}]
) %}
{% do sqlsplit._argument(
    call, 'keep_assigned', keep_assigned, False, 'true or false',
    [{'blank': 'keep_assigned', 'kind': 'flag'}]
) %}
{% do sqlsplit._events(call, ['validation_duration'], None, ['events']) %}
{% do sqlsplit._need_time(call, 'last_window') %}
{% do sqlsplit._stage(
    call, 'outcomes',
    sqlsplit._last_window(
        sql['duration'], sql['events'], sql['short_users'], sql['validation_duration']
    )
) %}
{{ return(sqlsplit._label(call)) }}
{%- endmacro %}

{# Cut the whole log at one time, so that train holds nobody's future. #}
{% macro time_cut(
    relation, test=None, cutoff=None, validation=0, validation_cutoff=None, gap=None,
    boundary='test', target='all', session=None, seed=0, user_col='user_id', item_col='item_id',
    time_col='timestamp', ties='input', time_unit=None, tie_seed=0, missing='drop', eligible=None,
    straddle='later', quantile=False, validation_min_rows=None, keep_assigned=False
) %}
{% set options = {
    'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'ties': ties,
    'time_unit': time_unit, 'tie_seed': tie_seed, 'missing': missing
} %}
{% set call = sqlsplit._open(relation, 'time_cut', False, ['split'], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'test', test, True,
    "a share above 0 and below 1, or a duration such as '7d', '12h' or '30min' (write months as days)",
    [
        {'blank': 'test', 'kind': 'share', 'least': 1, 'unset': 'NULL'},
        {
            'blank': 'test_duration', 'kind': 'duration', 'least': 1, 'needs_unit': True,
            'unset': 'NULL'
        }
    ]
) %}
{% do sqlsplit._argument(
    call, 'cutoff', cutoff, True,
    "an ISO date or time such as '2021-03-01', or a number (a zone is +01:00 or Europe/Rome)",
    [{'blank': 'cutoff', 'kind': 'instant'}]
) %}
{% do sqlsplit._argument(
    call, 'validation', validation, False,
    "a share, 0 or more and below 1, or a duration such as '7d', '12h' or '30min' (write months as days)",
    [
        {'blank': 'validation', 'kind': 'share', 'least': 0, 'unset': '0'},
        {
            'blank': 'validation_duration', 'kind': 'duration', 'least': 1, 'needs_unit': True,
            'unset': 'NULL'
        }
    ]
) %}
{% do sqlsplit._argument(
    call, 'validation_cutoff', validation_cutoff, True,
    "an ISO date or time such as '2021-03-01', or a number (a zone is +01:00 or Europe/Rome)",
    [{'blank': 'validation_cutoff', 'kind': 'instant'}]
) %}
{% do sqlsplit._argument(
    call, 'gap', gap, True,
    "a duration, 0 or more, such as '7d', '12h' or '30min' (write months as days)",
    [{'blank': 'gap', 'kind': 'duration', 'least': 0}]
) %}
{% do sqlsplit._argument(
    call, 'boundary', boundary, False, "'test' or 'train'",
    [{'blank': 'boundary', 'kind': 'choice', 'choices': ['test', 'train']}]
) %}
{% do sqlsplit._argument(
    call, 'target', target, False,
    "'all' or 'first' or 'last' or 'random' or 'first_session' or 'last_session'",
    [
        {
            'blank': 'target', 'kind': 'choice',
            'choices': ['all', 'first', 'last', 'random', 'first_session', 'last_session']
        }
    ]
) %}
{% do sqlsplit._argument(
    call, 'session', session, True, 'the name of a column',
    [{'blank': 'session', 'kind': 'column'}]
) %}
{% do sqlsplit._argument(
    call, 'seed', seed, False, 'a whole number',
    [{'blank': 'seed', 'kind': 'whole', 'least': -9223372036854775807}]
) %}
{% do sqlsplit._argument(
    call, 'eligible', eligible, True, 'the name of a column',
    [{'blank': 'eligible', 'kind': 'column'}]
) %}
{% do sqlsplit._argument(
    call, 'straddle', straddle, False, "'later' or 'cut'",
    [{'blank': 'straddle', 'kind': 'choice', 'choices': ['later', 'cut']}]
) %}
{% do sqlsplit._argument(
    call, 'quantile', quantile, False, 'True or False', [{'blank': 'quantile', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'validation_min_rows', validation_min_rows, True, 'a whole number, 1 or more',
    [{'blank': 'validation_min_rows', 'kind': 'whole', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'keep_assigned', keep_assigned, False, 'true or false',
    [{'blank': 'keep_assigned', 'kind': 'flag'}]
) %}
{% do sqlsplit._events(call, ['gap'], None, ['events', 'cleaned']) %}
{% do sqlsplit._need_time(call, 'time_cut') %}
{% do sqlsplit._check(
    call,
    sqlsplit._arguments_time_cut(
        sql['test'], sql['test_duration'], sql['cutoff'], sql['validation'],
        sql['validation_duration'], sql['validation_cutoff'], sql['validation_min_rows'],
        sql['quantile'], sql['session'], sql['straddle'], sql['target'], sql['per_second']
    ),
    at_once=True
) %}
{% do sqlsplit._check(
    call, sqlsplit._arguments_shares(sql['test'], sql['validation']), at_once=True
) %}
{% if sql['session'] != 'NULL' %}
    {% do sqlsplit._check(call, sqlsplit._log_sessions(sql['events'], sql['session'])) %}
{% endif %}
{% if sql['eligible'] != 'NULL' %}
    {% do sqlsplit._check(call, sqlsplit._log_eligible(sql['events'], sql['eligible'])) %}
{% endif %}
{% do sqlsplit._stage(call, 'span', sqlsplit._time_cut_span(sql['events'])) %}
{% if sql['test'] != 'NULL' and sql['quantile'] != 'true' %}
    {% do sqlsplit._stage(
        call, 'sizes', sqlsplit._time_cut_sizes(sql['span'], sql['test'], sql['validation'])
    ) %}
{% endif %}
{% if sql['test_duration'] != 'NULL' or sql['cutoff'] != 'NULL' or sql['quantile'] != 'false' %}
    {% do sqlsplit._stage(
        call, 'sizes',
        sqlsplit._time_cut_options_sizes(
            sql['events'], sql['span'], sql['test'], sql['test_duration'], sql['cutoff'],
            sql['validation'], sql['boundary']
        )
    ) %}
{% endif %}
{% do sqlsplit._stage(call, 'ranked', sqlsplit._time_cut_ranked(sql['events'])) %}
{% if sql['test'] != 'NULL' %}
    {% do sqlsplit._stage(call, 'cuts', sqlsplit._time_cut_test_cut(sql['ranked'], sql['sizes'])) %}
{% endif %}
{% if sql['test_duration'] != 'NULL' or sql['cutoff'] != 'NULL' %}
    {% do sqlsplit._stage(
        call, 'cuts',
        sqlsplit._time_cut_options_test_cut(sql['span'], sql['test_duration'], sql['cutoff'])
    ) %}
{% endif %}
{% if sql['validation'] != '0'
    or sql['validation_duration'] != 'NULL'
    or sql['validation_cutoff'] != 'NULL' %}
    {% do sqlsplit._stage(
        call, 'cuts',
        sqlsplit._time_cut_options_validation_cut(
            sql['cuts'], sql['ranked'], sql['sizes'], sql['validation'], sql['validation_duration'],
            sql['validation_cutoff']
        )
    ) %}
{% endif %}
{% if sql['validation_min_rows'] != 'NULL' %}
    {% do sqlsplit._stage(
        call, 'cuts',
        sqlsplit._validation_on_train(
            sql['boundary'], sql['cuts'], sql['events'], sql['quantile'], sql['validation'],
            sql['validation_min_rows']
        )
    ) %}
{% endif %}
{% do sqlsplit._check(
    call,
    sqlsplit._log_cuts_inside(
        sql['span'], sql['sizes'], sql['cuts'], sql['validated'], sql['validation'],
        sql['validation_cutoff'], sql['gap'], sql['boundary'], sql['per_second']
    )
) %}
{% if sql['session'] != 'NULL' %}
    {% do sqlsplit._stage(call, 'events', sqlsplit._sessions_ends(sql['events'], sql['straddle'])) %}
{% endif %}
{% if sql['validation'] == '0'
    and sql['validation_duration'] == 'NULL'
    and sql['validation_cutoff'] == 'NULL'
    and sql['gap'] == '0'
    and sql['session'] == 'NULL' %}
    {% do sqlsplit._stage(
        call, 'outcomes', sqlsplit._time_cut_outcomes(sql['events'], sql['cuts'], sql['boundary'])
    ) %}
{% endif %}
{% if sql['validation'] != '0'
    or sql['validation_duration'] != 'NULL'
    or sql['validation_cutoff'] != 'NULL'
    or sql['gap'] != '0'
    or sql['session'] != 'NULL' %}
    {% do sqlsplit._stage(
        call, 'outcomes',
        sqlsplit._time_cut_options_outcomes(
            sql['events'], sql['cuts'], sql['validated'], sql['gap'], sql['boundary'], sql['session']
        )
    ) %}
{% endif %}
{% if sql['straddle'] != "'later'" and sql['session'] != 'NULL' %}
    {% do sqlsplit._stage(
        call, 'outcomes', sqlsplit._sessions_cut_short(sql['events'], sql['outcomes'])
    ) %}
{% endif %}
{% if sql['eligible'] != 'NULL' %}
    {% do sqlsplit._stage(
        call, 'outcomes', sqlsplit._eligible_set_aside(sql['cleaned'], sql['outcomes'])
    ) %}
{% endif %}
{% if sql['target'] != "'all'" %}
    {% do sqlsplit._stage(
        call, 'held', sqlsplit._targets_held(sql['cleaned'], sql['outcomes'], sql['moment'])
    ) %}
{% endif %}
{% if sql['target'] != "'all'"
    and sql['target'] != "'first'"
    and sql['target'] != "'last'"
    and sql['target'] != "'random'" %}
    {% do sqlsplit._stage(call, 'held', sqlsplit._targets_sessions(sql['held'])) %}
{% endif %}
{% if sql['target'] != "'all'" %}
    {% do sqlsplit._stage(
        call, 'chosen',
        sqlsplit._targets_chosen(
            sql['held'], sql['user_key'], sql['item_key'], sql['time_key'], sql['target'], sql['seed']
        )
    ) %}
    {% do sqlsplit._stage(
        call, 'outcomes', sqlsplit._targets_scored(sql['held'], sql['chosen'], sql['outcomes'])
    ) %}
{% endif %}
{% if sql['eligible'] != 'NULL' %}
    {% do sqlsplit._stage(
        call, 'outcomes', sqlsplit._eligible_place(sql['cleaned'], sql['outcomes'], sql['recency'])
    ) %}
{% endif %}
{{ return(sqlsplit._label(call)) }}
{%- endmacro %}

{# Cut the log at several times, oldest first; the last test window ends with the log. #}
{% macro rolling(
    relation, folds=None, horizon=None, step=None, train_window=None, gap=None, target='all',
    seed=0, fold=0, user_col='user_id', item_col='item_id', time_col='timestamp', ties='input',
    time_unit=None, tie_seed=0, missing='drop', end=None, validation=None, eligible=None,
    boundary='train', keep_assigned=False
) %}
{% set options = {
    'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'ties': ties,
    'time_unit': time_unit, 'tie_seed': tie_seed, 'missing': missing
} %}
{% set call = sqlsplit._open(relation, 'rolling', False, ['split'], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'folds', folds, False, 'a whole number, 1 or more',
    [{'blank': 'folds', 'kind': 'whole', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'horizon', horizon, False,
    "a duration above 0, such as '7d', '12h' or '30min' (write months as days)",
    [{'blank': 'horizon', 'kind': 'duration', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'step', step, True,
    "a duration above 0, such as '7d', '12h' or '30min' (write months as days)",
    [{'blank': 'step', 'kind': 'duration', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'train_window', train_window, True,
    "a duration above 0, such as '7d', '12h' or '30min' (write months as days)",
    [{'blank': 'train_window', 'kind': 'duration', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'gap', gap, True,
    "a duration, 0 or more, such as '7d', '12h' or '30min' (write months as days)",
    [{'blank': 'gap', 'kind': 'duration', 'least': 0}]
) %}
{% do sqlsplit._argument(
    call, 'target', target, False, "'all' or 'first' or 'last' or 'random'",
    [{'blank': 'target', 'kind': 'choice', 'choices': ['all', 'first', 'last', 'random']}]
) %}
{% do sqlsplit._argument(
    call, 'seed', seed, False, 'a whole number',
    [{'blank': 'seed', 'kind': 'whole', 'least': -9223372036854775807}]
) %}
{% do sqlsplit._argument(
    call, 'end', end, True,
    "an ISO date or time such as '2021-03-01', or a number (a zone is +01:00 or Europe/Rome)",
    [{'blank': 'end', 'kind': 'instant'}]
) %}
{% do sqlsplit._argument(
    call, 'validation', validation, True,
    "a duration above 0, such as '7d', '12h' or '30min' (write months as days)",
    [{'blank': 'validation', 'kind': 'duration', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'eligible', eligible, True, 'the name of a column',
    [{'blank': 'eligible', 'kind': 'column'}]
) %}
{% do sqlsplit._argument(
    call, 'boundary', boundary, False, "'test' or 'train'",
    [{'blank': 'boundary', 'kind': 'choice', 'choices': ['test', 'train']}]
) %}
{% do sqlsplit._argument(
    call, 'fold', fold, False, 'a whole number, 0 or more',
    [{'blank': 'fold', 'kind': 'whole', 'least': 0}]
) %}
{% do sqlsplit._argument(
    call, 'keep_assigned', keep_assigned, False, 'true or false',
    [{'blank': 'keep_assigned', 'kind': 'flag'}]
) %}
{% do sqlsplit._events(call, ['gap', 'validation'], 'folds', ['events', 'cleaned']) %}
{% do sqlsplit._need_time(call, 'rolling') %}
{% if sql['eligible'] != 'NULL' %}
    {% do sqlsplit._check(call, sqlsplit._log_eligible(sql['events'], sql['eligible'])) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'cuts',
    sqlsplit._rolling_cuts(
        sql['events'], sql['folds'], sql['fold'], sql['horizon'], sql['step'], sql['end'],
        sql['validation']
    )
) %}
{% do sqlsplit._check(
    call,
    sqlsplit._log_fold_has_train(
        sql['events'], sql['cuts'], sql['folds'], sql['fold'], sql['gap'], sql['boundary'],
        sql['per_second']
    )
) %}
{% do sqlsplit._stage(
    call, 'outcomes',
    sqlsplit._rolling_outcomes(
        sql['events'], sql['cuts'], sql['folds'], sql['fold'], sql['end'], sql['validation'],
        sql['gap'], sql['train_window'], sql['boundary']
    )
) %}
{% if sql['eligible'] != 'NULL' %}
    {% do sqlsplit._stage(
        call, 'outcomes', sqlsplit._eligible_set_aside(sql['cleaned'], sql['outcomes'])
    ) %}
{% endif %}
{% if sql['target'] != "'all'" %}
    {% do sqlsplit._stage(
        call, 'held', sqlsplit._targets_held(sql['cleaned'], sql['outcomes'], sql['moment'])
    ) %}
    {% do sqlsplit._stage(
        call, 'chosen',
        sqlsplit._targets_chosen(
            sql['held'], sql['user_key'], sql['item_key'], sql['time_key'], sql['target'], sql['seed']
        )
    ) %}
    {% do sqlsplit._stage(
        call, 'outcomes', sqlsplit._targets_scored(sql['held'], sql['chosen'], sql['outcomes'])
    ) %}
{% endif %}
{% if sql['eligible'] != 'NULL' %}
    {% do sqlsplit._stage(
        call, 'outcomes', sqlsplit._eligible_place(sql['cleaned'], sql['outcomes'], sql['recency'])
    ) %}
{% endif %}
{{ return(sqlsplit._label(call)) }}
{%- endmacro %}

{# Hold out whole users, with their earliest rows as context. #}
{% macro holdout_users(
    relation, test=0.2, validation=0, fold_in=0.8, by='random', seed=0, user_col='user_id',
    item_col='item_id', time_col='timestamp', ties='input', tie_seed=0, missing='drop',
    fold_in_by='time', stable=False, session=None, eligible=None, keep_assigned=False
) %}
{% set options = {
    'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'ties': ties,
    'tie_seed': tie_seed, 'missing': missing
} %}
{% set call = sqlsplit._open(relation, 'holdout_users', False, ['split'], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'test', test, False, 'a share above 0 and below 1, or a whole number above 1',
    [
        {'blank': 'test', 'kind': 'share', 'least': 1, 'unset': 'NULL'},
        {'blank': 'test_count', 'kind': 'whole', 'least': 2, 'unset': 'NULL'}
    ]
) %}
{% do sqlsplit._argument(
    call, 'validation', validation, False,
    'a share, 0 or more and below 1, or a whole number above 1',
    [
        {'blank': 'validation', 'kind': 'share', 'least': 0, 'unset': '0'},
        {'blank': 'validation_count', 'kind': 'whole', 'least': 2, 'unset': 'NULL'}
    ]
) %}
{% do sqlsplit._argument(
    call, 'fold_in', fold_in, False, 'a share, 0 or more and below 1',
    [{'blank': 'fold_in', 'kind': 'share', 'least': 0}]
) %}
{% do sqlsplit._argument(
    call, 'by', by, False, "'random' or 'newest'",
    [{'blank': 'by', 'kind': 'choice', 'choices': ['random', 'newest']}]
) %}
{% do sqlsplit._argument(
    call, 'seed', seed, False, 'a whole number',
    [{'blank': 'seed', 'kind': 'whole', 'least': -9223372036854775807}]
) %}
{% do sqlsplit._argument(
    call, 'fold_in_by', fold_in_by, False, "'time' or 'random'",
    [{'blank': 'fold_in_by', 'kind': 'choice', 'choices': ['time', 'random']}]
) %}
{% do sqlsplit._argument(
    call, 'stable', stable, False, 'True or False', [{'blank': 'stable', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'session', session, True, 'the name of a column',
    [{'blank': 'session', 'kind': 'column'}]
) %}
{% do sqlsplit._argument(
    call, 'eligible', eligible, True, 'the name of a column',
    [{'blank': 'eligible', 'kind': 'column'}]
) %}
{% do sqlsplit._argument(
    call, 'keep_assigned', keep_assigned, False, 'true or false',
    [{'blank': 'keep_assigned', 'kind': 'flag'}]
) %}
{% do sqlsplit._events(call, [], None, ['events', 'cleaned', 'events_with_rest']) %}
{% if (sql['by'] != "'random'" or sql['fold_in'] != '0')
    and (sql['by'] != "'random'" or sql['fold_in_by'] != "'random'") %}
    {% do sqlsplit._need_time(call, 'holdout_users') %}
{% endif %}
{% do sqlsplit._check(
    call, sqlsplit._arguments_shares(sql['test'], sql['validation']), at_once=True
) %}
{% if sql['stable'] != 'false' %}
    {% do sqlsplit._check(
        call, sqlsplit._arguments_stable_ids(sql['by'], sql['test_count'], sql['validation_count']),
        at_once=True
    ) %}
{% endif %}
{% if sql['session'] != 'NULL' %}
    {% do sqlsplit._check(call, sqlsplit._log_sessions(sql['events'], sql['session'])) %}
{% endif %}
{% if sql['eligible'] != 'NULL' %}
    {% do sqlsplit._check(call, sqlsplit._log_eligible(sql['events'], sql['eligible'])) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'draws',
    sqlsplit._holdout_users_draws(
        sql['events'], sql['user_key'], sql['item_key'], sql['time_key'], sql['seed']
    )
) %}
{% if sql['stable'] != 'true' %}
    {% do sqlsplit._check(
        call,
        sqlsplit._log_some_stay(
            sql['draws'], "'users'", sql['test'], sql['test_count'], sql['validation'],
            sql['validation_count']
        )
    ) %}
    {% do sqlsplit._stage(
        call, 'held',
        sqlsplit._holdout_users_held(
            sql['draws'], sql['test'], sql['test_count'], sql['validation'], sql['validation_count'],
            sql['by']
        )
    ) %}
{% endif %}
{% if sql['stable'] != 'false' %}
    {% do sqlsplit._stage(
        call, 'held', sqlsplit._stable_users(sql['draws'], sql['test'], sql['validation'])
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'outcomes', sqlsplit._holdout_users_all_scored(sql['events'], sql['held'])
) %}
{% if sql['session'] != 'NULL' and sql['fold_in_by'] != "'random'" and sql['fold_in'] != '0' %}
    {% do sqlsplit._stage(
        call, 'events', sqlsplit._sessions_last_rows(sql['events'], sql['recency'])
    ) %}
{% endif %}
{% if sql['fold_in_by'] != "'random'" and sql['fold_in'] != '0' %}
    {% do sqlsplit._stage(
        call, 'timelines', sqlsplit._holdout_users_in_time(sql['events'], sql['held'], sql['recency'])
    ) %}
{% endif %}
{% if sql['session'] != 'NULL' and sql['fold_in_by'] != "'time'" and sql['fold_in'] != '0' %}
    {% do sqlsplit._stage(
        call, 'events_with_rest', sqlsplit._sessions_first_rows(sql['events_with_rest'])
    ) %}
{% endif %}
{% if sql['fold_in_by'] != "'time'" and sql['fold_in'] != '0' %}
    {% do sqlsplit._stage(
        call, 'timelines',
        sqlsplit._holdout_users_by_draw(
            sql['events_with_rest'], sql['held'], sql['user_key'], sql['item_key'], sql['time_key'],
            sql['seed']
        )
    ) %}
{% endif %}
{% if sql['fold_in'] != '0' %}
    {% do sqlsplit._stage(
        call, 'outcomes', sqlsplit._holdout_users_outcomes(sql['timelines'], sql['fold_in'])
    ) %}
{% endif %}
{% if sql['session'] != 'NULL' and sql['fold_in'] != '0' %}
    {% do sqlsplit._stage(
        call, 'outcomes', sqlsplit._sessions_all_rows(sql['cleaned'], sql['outcomes'])
    ) %}
{% endif %}
{% if sql['eligible'] != 'NULL' %}
    {% do sqlsplit._stage(
        call, 'outcomes', sqlsplit._eligible_set_aside(sql['cleaned'], sql['outcomes'])
    ) %}
    {% do sqlsplit._stage(
        call, 'outcomes', sqlsplit._eligible_place(sql['cleaned'], sql['outcomes'], sql['recency'])
    ) %}
{% endif %}
{{ return(sqlsplit._label(call)) }}
{%- endmacro %}

{# Hold out whole items, to evaluate on cold ones. #}
{% macro holdout_items(
    relation, test=0.2, validation=0, by='random', seed=0, user_col='user_id', item_col='item_id',
    time_col='timestamp', ties='input', tie_seed=0, missing='drop', stable=False,
    keep_assigned=False
) %}
{% set options = {
    'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'ties': ties,
    'tie_seed': tie_seed, 'missing': missing
} %}
{% set call = sqlsplit._open(relation, 'holdout_items', False, ['split'], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'test', test, False, 'a share above 0 and below 1',
    [{'blank': 'test', 'kind': 'share', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'validation', validation, False, 'a share, 0 or more and below 1',
    [{'blank': 'validation', 'kind': 'share', 'least': 0}]
) %}
{% do sqlsplit._argument(
    call, 'by', by, False, "'random' or 'newest'",
    [{'blank': 'by', 'kind': 'choice', 'choices': ['random', 'newest']}]
) %}
{% do sqlsplit._argument(
    call, 'seed', seed, False, 'a whole number',
    [{'blank': 'seed', 'kind': 'whole', 'least': -9223372036854775807}]
) %}
{% do sqlsplit._argument(
    call, 'stable', stable, False, 'True or False', [{'blank': 'stable', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'keep_assigned', keep_assigned, False, 'true or false',
    [{'blank': 'keep_assigned', 'kind': 'flag'}]
) %}
{% do sqlsplit._events(call, [], None, ['events']) %}
{% if sql['by'] != "'random'" %}
    {% do sqlsplit._need_time(call, 'holdout_items') %}
{% endif %}
{% do sqlsplit._check(
    call, sqlsplit._arguments_shares(sql['test'], sql['validation']), at_once=True
) %}
{% if sql['stable'] != 'false' %}
    {% do sqlsplit._check(
        call, sqlsplit._arguments_stable_ids(sql['by'], 'NULL', 'NULL'), at_once=True
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'draws',
    sqlsplit._holdout_items_draws(
        sql['events'], sql['user_key'], sql['item_key'], sql['time_key'], sql['seed']
    )
) %}
{% if sql['stable'] != 'true' %}
    {% do sqlsplit._check(
        call,
        sqlsplit._log_some_stay(
            sql['draws'], "'items'", sql['test'], 'NULL', sql['validation'], 'NULL'
        )
    ) %}
    {% do sqlsplit._stage(
        call, 'held',
        sqlsplit._holdout_items_held(sql['draws'], sql['test'], sql['validation'], sql['by'])
    ) %}
{% endif %}
{% if sql['stable'] != 'false' %}
    {% do sqlsplit._stage(
        call, 'held', sqlsplit._stable_items(sql['draws'], sql['test'], sql['validation'])
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'outcomes', sqlsplit._holdout_items_outcomes(sql['events'], sql['held'])
) %}
{{ return(sqlsplit._label(call)) }}
{%- endmacro %}

{# Draw rows at random. It trains on the future: use it to compare, or if there is no time. #}
{% macro random_split(
    relation, test=0.2, validation=0, per_user=False, seed=0, user_col='user_id',
    item_col='item_id', time_col='timestamp', ties='input', tie_seed=0, missing='drop',
    stable=False, session=None, keep_assigned=False
) %}
{% set options = {
    'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'ties': ties,
    'tie_seed': tie_seed, 'missing': missing
} %}
{% set call = sqlsplit._open(relation, 'random_split', False, ['split'], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'test', test, False, 'a share above 0 and below 1',
    [{'blank': 'test', 'kind': 'share', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'validation', validation, False, 'a share, 0 or more and below 1',
    [{'blank': 'validation', 'kind': 'share', 'least': 0}]
) %}
{% do sqlsplit._argument(
    call, 'per_user', per_user, False, 'True or False', [{'blank': 'per_user', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'seed', seed, False, 'a whole number',
    [{'blank': 'seed', 'kind': 'whole', 'least': -9223372036854775807}]
) %}
{% do sqlsplit._argument(
    call, 'stable', stable, False, 'True or False', [{'blank': 'stable', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'session', session, True, 'the name of a column',
    [{'blank': 'session', 'kind': 'column'}]
) %}
{% do sqlsplit._argument(
    call, 'keep_assigned', keep_assigned, False, 'true or false',
    [{'blank': 'keep_assigned', 'kind': 'flag'}]
) %}
{% do sqlsplit._events(call, [], None, ['events', 'cleaned', 'events_with_rest']) %}
{% do sqlsplit._check(
    call, sqlsplit._arguments_shares(sql['test'], sql['validation']), at_once=True
) %}
{% if sql['stable'] != 'false' %}
    {% do sqlsplit._check(call, sqlsplit._arguments_stable_rows(sql['per_user']), at_once=True) %}
{% endif %}
{% if sql['session'] != 'NULL' %}
    {% do sqlsplit._check(call, sqlsplit._log_sessions(sql['events'], sql['session'])) %}
    {% do sqlsplit._stage(
        call, 'events_with_rest', sqlsplit._sessions_first_rows(sql['events_with_rest'])
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'draws',
    sqlsplit._draw_rows(
        sql['events_with_rest'], sql['user_key'], sql['item_key'], sql['time_key'], sql['seed']
    )
) %}
{% if sql['per_user'] != 'true' and sql['stable'] != 'true' %}
    {% do sqlsplit._check(
        call,
        sqlsplit._log_some_stay(
            sql['draws'], "'rows'", sql['test'], 'NULL', sql['validation'], 'NULL'
        )
    ) %}
    {% do sqlsplit._stage(
        call, 'sizes', sqlsplit._random_split_sizes(sql['draws'], sql['test'], sql['validation'])
    ) %}
    {% do sqlsplit._stage(
        call, 'outcomes', sqlsplit._random_split_outcomes(sql['draws'], sql['sizes'])
    ) %}
{% endif %}
{% if sql['per_user'] != 'false' and sql['stable'] != 'true' %}
    {% do sqlsplit._stage(
        call, 'outcomes', sqlsplit._random_split_per_user(sql['draws'], sql['test'], sql['validation'])
    ) %}
{% endif %}
{% if sql['stable'] != 'false' %}
    {% do sqlsplit._stage(
        call, 'outcomes', sqlsplit._stable_rows(sql['draws'], sql['test'], sql['validation'])
    ) %}
{% endif %}
{% if sql['session'] != 'NULL' %}
    {% do sqlsplit._stage(
        call, 'outcomes', sqlsplit._sessions_all_rows(sql['cleaned'], sql['outcomes'])
    ) %}
{% endif %}
{{ return(sqlsplit._label(call)) }}
{%- endmacro %}

{# Deal rows or users into k folds at random; each is test once. It trains on the future. #}
{% macro k_fold(
    relation, k=5, by='row', seed=0, fold=0, user_col='user_id', item_col='item_id',
    time_col='timestamp', ties='input', tie_seed=0, missing='drop', keep_assigned=False
) %}
{% set options = {
    'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'ties': ties,
    'tie_seed': tie_seed, 'missing': missing
} %}
{% set call = sqlsplit._open(relation, 'k_fold', False, ['split'], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'k', k, False, 'a whole number, 2 or more', [{'blank': 'k', 'kind': 'whole', 'least': 2}]
) %}
{% do sqlsplit._argument(
    call, 'by', by, False, "'row' or 'user'",
    [{'blank': 'by', 'kind': 'choice', 'choices': ['row', 'user']}]
) %}
{% do sqlsplit._argument(
    call, 'seed', seed, False, 'a whole number',
    [{'blank': 'seed', 'kind': 'whole', 'least': -9223372036854775807}]
) %}
{% do sqlsplit._argument(
    call, 'fold', fold, False, 'a whole number, 0 or more',
    [{'blank': 'fold', 'kind': 'whole', 'least': 0}]
) %}
{% do sqlsplit._argument(
    call, 'keep_assigned', keep_assigned, False, 'true or false',
    [{'blank': 'keep_assigned', 'kind': 'flag'}]
) %}
{% do sqlsplit._events(call, [], 'k', ['events_with_rest']) %}
{% do sqlsplit._stage(
    call, 'places',
    sqlsplit._k_fold_places(
        sql['events_with_rest'], sql['user_key'], sql['item_key'], sql['time_key'], sql['by'],
        sql['seed']
    )
) %}
{% do sqlsplit._check(call, sqlsplit._log_enough_for_folds(sql['places'], sql['k'], sql['by'])) %}
{% do sqlsplit._stage(
    call, 'outcomes', sqlsplit._k_fold_outcomes(sql['places'], sql['k'], sql['fold'])
) %}
{{ return(sqlsplit._label(call)) }}
{%- endmacro %}

{# Keep one row for each user and item. #}
{% macro dedup(
    relation, keep='first', user_col='user_id', item_col='item_id', time_col='timestamp',
    ties='input', tie_seed=0, missing='drop', keep_dropped=False
) %}
{% set options = {
    'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'ties': ties,
    'tie_seed': tie_seed, 'missing': missing
} %}
{% set call = sqlsplit._open(relation, 'dedup', False, [], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'keep', keep, False, "'first' or 'last'",
    [{'blank': 'keep', 'kind': 'choice', 'choices': ['first', 'last']}]
) %}
{% do sqlsplit._argument(
    call, 'keep_dropped', keep_dropped, False, 'true or false',
    [{'blank': 'keep_dropped', 'kind': 'flag'}]
) %}
{% do sqlsplit._events(call, [], None, ['events']) %}
{% do sqlsplit._stage(
    call, 'outcomes', sqlsplit._dedup(sql['events'], sql['keep'], sql['recency'])
) %}
{{ return(sqlsplit._keep(call)) }}
{%- endmacro %}

{# Remove a row whose item is that of the user's previous row. #}
{% macro drop_repeats(
    relation, user_col='user_id', item_col='item_id', time_col='timestamp', ties='input',
    tie_seed=0, missing='drop', keep_dropped=False
) %}
{% set options = {
    'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'ties': ties,
    'tie_seed': tie_seed, 'missing': missing
} %}
{% set call = sqlsplit._open(relation, 'drop_repeats', False, [], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'keep_dropped', keep_dropped, False, 'true or false',
    [{'blank': 'keep_dropped', 'kind': 'flag'}]
) %}
{% do sqlsplit._events(call, [], None, ['events']) %}
{% do sqlsplit._need_time(call, 'drop_repeats') %}
{% do sqlsplit._stage(call, 'outcomes', sqlsplit._drop_repeats(sql['events'], sql['recency'])) %}
{{ return(sqlsplit._keep(call)) }}
{%- endmacro %}

{# Remove users and items with too few rows, again and again, until none is left. #}
{% macro k_core(
    relation, k=None, min_user_rows=None, min_item_rows=None, user_col='user_id',
    item_col='item_id', time_col='timestamp', ties='input', tie_seed=0, missing='drop', rounds=None,
    without_repeats=False, keep_dropped=False
) %}
{% set options = {
    'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'ties': ties,
    'tie_seed': tie_seed, 'missing': missing
} %}
{% set call = sqlsplit._open(relation, 'k_core', False, [], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'k', k, True, 'a whole number, 1 or more', [{'blank': 'k', 'kind': 'whole', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'min_user_rows', min_user_rows, True, 'a whole number, 1 or more',
    [{'blank': 'min_user_rows', 'kind': 'whole', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'min_item_rows', min_item_rows, True, 'a whole number, 1 or more',
    [{'blank': 'min_item_rows', 'kind': 'whole', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'rounds', rounds, True, 'a whole number, 1 or more',
    [{'blank': 'rounds', 'kind': 'whole', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'without_repeats', without_repeats, False, 'True or False',
    [{'blank': 'without_repeats', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'keep_dropped', keep_dropped, False, 'true or false',
    [{'blank': 'keep_dropped', 'kind': 'flag'}]
) %}
{% do sqlsplit._events(call, [], None, ['events']) %}
{% if sql['without_repeats'] != 'false' %}
    {% do sqlsplit._need_time(call, 'k_core') %}
{% endif %}
{% do sqlsplit._check(
    call, sqlsplit._arguments_a_size(sql['k'], sql['min_user_rows'], sql['min_item_rows']),
    at_once=True
) %}
{% if sql['without_repeats'] != 'true' %}
    {% do sqlsplit._stage(
        call, 'counts',
        sqlsplit._k_core_counts(sql['events'], sql['k'], sql['min_user_rows'], sql['min_item_rows'])
    ) %}
    {% do sqlsplit._stage(
        call, 'recounts', sqlsplit._k_core_recounts(sql['events'], sql['counts'], sql['rounds'])
    ) %}
    {% do sqlsplit._stage(
        call, 'outcomes', sqlsplit._k_core_outcomes(sql['events'], sql['recounts'])
    ) %}
{% endif %}
{% if sql['without_repeats'] != 'false' %}
    {% do sqlsplit._stage(
        call, 'start', sqlsplit._k_core_without_repeats_start(sql['events'], sql['recency'])
    ) %}
    {% do sqlsplit._stage(
        call, 'passes',
        sqlsplit._k_core_without_repeats_passes(
            sql['start'], sql['k'], sql['min_user_rows'], sql['min_item_rows'], sql['rounds']
        )
    ) %}
    {% do sqlsplit._stage(call, 'outcomes', sqlsplit._k_core_without_repeats_outcomes(sql['passes'])) %}
{% endif %}
{{ return(sqlsplit._keep(call)) }}
{%- endmacro %}

{# Add the column session_id, numbered from 0 across the log. #}
{% macro sessionize(
    relation, gap=None, user_col='user_id', item_col='item_id', time_col='timestamp', ties='input',
    time_unit=None, tie_seed=0, missing='drop', keep_dropped=False
) %}
{% set options = {
    'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'ties': ties,
    'time_unit': time_unit, 'tie_seed': tie_seed, 'missing': missing
} %}
{% set call = sqlsplit._open(relation, 'sessionize', False, ['session_id'], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'gap', gap, False,
    "a duration, 0 or more, such as '7d', '12h' or '30min' (write months as days)",
    [{'blank': 'gap', 'kind': 'duration', 'least': 0}]
) %}
{% do sqlsplit._argument(
    call, 'keep_dropped', keep_dropped, False, 'true or false',
    [{'blank': 'keep_dropped', 'kind': 'flag'}]
) %}
{% do sqlsplit._events(call, [], None, ['events']) %}
{% do sqlsplit._need_time(call, 'sessionize') %}
{% do sqlsplit._stage(call, 'starts', sqlsplit._sessionize_starts(sql['events'], sql['gap'])) %}
{% do sqlsplit._stage(
    call, 'users',
    sqlsplit._sessionize_users(sql['starts'], sql['user_key'], sql['item_key'], sql['time_key'])
) %}
{% do sqlsplit._stage(
    call, 'outcomes', sqlsplit._sessionize_outcomes(sql['starts'], sql['users'])
) %}
{{ return(sqlsplit._add_sessions(call)) }}
{%- endmacro %}

{# Drop scored rows whose user, or else whose item, is not in train. #}
{% macro drop_cold(
    relation, users=True, items=True, user_col='user_id', item_col='item_id', time_col='timestamp',
    history=False, drawn_context=False
) %}
{% set options = {'user_col': user_col, 'item_col': item_col, 'time_col': time_col} %}
{% set call = sqlsplit._open(relation, 'drop_cold', True, [], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'users', users, False, 'True or False', [{'blank': 'users', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'items', items, False, 'True or False', [{'blank': 'items', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'history', history, False, 'True or False', [{'blank': 'history', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'drawn_context', drawn_context, False, 'true or false',
    [{'blank': 'drawn_context', 'kind': 'flag'}]
) %}
{% do sqlsplit._events(call, [], None, ['labelled']) %}
{% do sqlsplit._stage(
    call, 'validation_context', sqlsplit._assigned_validation_context(sql['labelled'])
) %}
{% do sqlsplit._stage(
    call, 'outcomes',
    sqlsplit._drop_cold(
        sql['drawn_context'], sql['history'], sql['items'], sql['labelled'], sql['users'],
        sql['validation_context']
    )
) %}
{{ return(sqlsplit._relabel(call)) }}
{%- endmacro %}

{# Drop scored rows whose item the user has in train, or in their history. #}
{% macro drop_seen(
    relation, drawn_context=False, user_col='user_id', item_col='item_id', time_col='timestamp',
    ties='input', tie_seed=0, frozen=False, folds_in=None
) %}
{% set options = {
    'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'ties': ties,
    'tie_seed': tie_seed
} %}
{% set call = sqlsplit._open(relation, 'drop_seen', True, [], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'frozen', frozen, False, 'True or False', [{'blank': 'frozen', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'drawn_context', drawn_context, False, 'true or false',
    [{'blank': 'drawn_context', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'folds_in', folds_in, True, 'true or false', [{'blank': 'folds_in', 'kind': 'flag'}]
) %}
{% do sqlsplit._events(call, [], None, ['labelled']) %}
{% do sqlsplit._need_time(call, 'drop_seen') %}
{% do sqlsplit._stage(call, 'assigned', sqlsplit._assigned_held(sql['labelled'])) %}
{% do sqlsplit._check(
    call,
    sqlsplit._assigned_need_windows(
        sql['labelled'], sql['frozen'], sql['folds_in'], sql['drawn_context']
    )
) %}
{% do sqlsplit._stage(
    call, 'assigned',
    sqlsplit._assigned_less_fold_in(
        sql['assigned'], sql['frozen'], sql['folds_in'], sql['drawn_context']
    )
) %}
{% do sqlsplit._stage(
    call, 'outcomes',
    sqlsplit._drop_seen(
        sql['assigned'], sql['drawn_context'], 'false', sql['frozen'], sql['labelled'],
        sql['recency']
    )
) %}
{{ return(sqlsplit._relabel(call)) }}
{%- endmacro %}

{# Take the k-core of train alone, so that no held-out row decides what is in it. #}
{% macro train_k_core(
    relation, k=None, min_user_rows=None, min_item_rows=None, rounds=None, user_col='user_id',
    item_col='item_id', time_col='timestamp'
) %}
{% set options = {'user_col': user_col, 'item_col': item_col, 'time_col': time_col} %}
{% set call = sqlsplit._open(relation, 'train_k_core', True, [], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'k', k, True, 'a whole number, 1 or more', [{'blank': 'k', 'kind': 'whole', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'min_user_rows', min_user_rows, True, 'a whole number, 1 or more',
    [{'blank': 'min_user_rows', 'kind': 'whole', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'min_item_rows', min_item_rows, True, 'a whole number, 1 or more',
    [{'blank': 'min_item_rows', 'kind': 'whole', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'rounds', rounds, True, 'a whole number, 1 or more',
    [{'blank': 'rounds', 'kind': 'whole', 'least': 1}]
) %}
{% do sqlsplit._events(call, [], None, ['events', 'labelled']) %}
{% do sqlsplit._stage(call, 'events', sqlsplit._train_k_core_train(sql['labelled'])) %}
{% do sqlsplit._check(
    call, sqlsplit._arguments_a_size(sql['k'], sql['min_user_rows'], sql['min_item_rows']),
    at_once=True
) %}
{% do sqlsplit._stage(
    call, 'counts',
    sqlsplit._k_core_counts(sql['events'], sql['k'], sql['min_user_rows'], sql['min_item_rows'])
) %}
{% do sqlsplit._stage(
    call, 'recounts', sqlsplit._k_core_recounts(sql['events'], sql['counts'], sql['rounds'])
) %}
{% do sqlsplit._stage(
    call, 'outcomes', sqlsplit._k_core_outcomes(sql['events'], sql['recounts'])
) %}
{% do sqlsplit._stage(
    call, 'outcomes',
    sqlsplit._train_k_core_outcomes(sql['events'], sql['labelled'], sql['outcomes'])
) %}
{{ return(sqlsplit._relabel(call)) }}
{%- endmacro %}

{# Score fewer of each user's scored rows, chosen after the other filters. #}
{% macro pick_targets(
    relation, target='all', min_history=0, share=None, seed=0, drawn_context=False,
    user_col='user_id', item_col='item_id', time_col='timestamp', ties='input', tie_seed=0
) %}
{% set options = {
    'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'ties': ties,
    'tie_seed': tie_seed
} %}
{% set call = sqlsplit._open(relation, 'pick_targets', True, [], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'target', target, False, "'all' or 'first' or 'last'",
    [{'blank': 'target', 'kind': 'choice', 'choices': ['all', 'first', 'last']}]
) %}
{% do sqlsplit._argument(
    call, 'min_history', min_history, False, 'a whole number, 0 or more',
    [{'blank': 'min_history', 'kind': 'whole', 'least': 0}]
) %}
{% do sqlsplit._argument(
    call, 'share', share, True, 'a share above 0 and below 1',
    [{'blank': 'share', 'kind': 'share', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'seed', seed, False, 'a whole number',
    [{'blank': 'seed', 'kind': 'whole', 'least': -9223372036854775807}]
) %}
{% do sqlsplit._argument(
    call, 'drawn_context', drawn_context, False, 'true or false',
    [{'blank': 'drawn_context', 'kind': 'flag'}]
) %}
{% do sqlsplit._events(call, [], None, ['labelled']) %}
{% if sql['target'] != "'all'" or sql['min_history'] != '0' %}
    {% do sqlsplit._need_time(call, 'pick_targets') %}
{% endif %}
{% do sqlsplit._stage(
    call, 'candidates', sqlsplit._pick_targets_scored(sql['labelled'], sql['moment'])
) %}
{% if sql['min_history'] != '0' %}
    {% do sqlsplit._stage(
        call, 'new_users',
        sqlsplit._pick_targets_new_users(
            sql['candidates'], sql['labelled'], sql['moment'], sql['min_history'], sql['drawn_context']
        )
    ) %}
    {% do sqlsplit._stage(
        call, 'candidates',
        sqlsplit._pick_targets_with_history(
            sql['candidates'], sql['labelled'], sql['new_users'], sql['recency'], sql['min_history'],
            sql['drawn_context']
        )
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'targets',
    sqlsplit._pick_targets_targets(
        sql['candidates'], sql['user_key'], sql['item_key'], sql['time_key'], sql['target'],
        sql['share'], sql['seed']
    )
) %}
{% do sqlsplit._stage(
    call, 'outcomes',
    sqlsplit._pick_targets_outcomes(
        sql['labelled'], sql['targets'], sql['moment'], sql['share'], sql['drawn_context']
    )
) %}
{{ return(sqlsplit._relabel(call)) }}
{%- endmacro %}

{# Count what train gives away about the scored rows. #}
{% macro audit(
    relation, user_col='user_id', item_col='item_id', time_col='timestamp', drawn_context=False
) %}
{% set options = {'user_col': user_col, 'item_col': item_col, 'time_col': time_col} %}
{% set call = sqlsplit._open(relation, 'audit', True, [], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'drawn_context', drawn_context, False, 'true or false',
    [{'blank': 'drawn_context', 'kind': 'flag'}]
) %}
{% do sqlsplit._events(call, [], None, ['labelled']) %}
{% do sqlsplit._need_time(call, 'audit') %}
{% do sqlsplit._stage(
    call, 'validation_context', sqlsplit._assigned_validation_context(sql['labelled'])
) %}
{% do sqlsplit._stage(call, 'scored', sqlsplit._audit_scored(sql['labelled'])) %}
{% do sqlsplit._stage(
    call, 'outcomes',
    sqlsplit._audit_counts(
        sql['labelled'], sql['scored'], sql['validation_context'], sql['drawn_context']
    )
) %}
{{ return(sqlsplit._report(call)) }}
{%- endmacro %}

{# Each scored user's rows before their first scored row: by user, then in time order. #}
{% macro history(
    relation, part='test', drawn_context=False, user_col='user_id', item_col='item_id',
    time_col='timestamp', ties='input', tie_seed=0
) %}
{% set options = {
    'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'ties': ties,
    'tie_seed': tie_seed
} %}
{% set call = sqlsplit._open(relation, 'history', True, [], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'part', part, False, "'test' or 'validation'",
    [{'blank': 'part', 'kind': 'choice', 'choices': ['test', 'validation']}]
) %}
{% do sqlsplit._argument(
    call, 'drawn_context', drawn_context, False, 'true or false',
    [{'blank': 'drawn_context', 'kind': 'flag'}]
) %}
{% do sqlsplit._events(call, [], None, ['labelled', 'input']) %}
{% do sqlsplit._need_time(call, 'history') %}
{% do sqlsplit._stage(call, 'assigned', sqlsplit._assigned_held(sql['labelled'])) %}
{% do sqlsplit._stage(
    call, 'scored',
    sqlsplit._task_queries_scored(
        sql['labelled'], sql['moment'], sql['user_key'], sql['item_key'], sql['time_key'],
        sql['part'], "'user'", 'false', 'NULL', '0'
    )
) %}
{% do sqlsplit._stage(
    call, 'queries', sqlsplit._task_queries_queries(sql['scored'], "'user'", 'NULL')
) %}
{% do sqlsplit._stage(
    call, 'cold', sqlsplit._task_queries_cold(sql['labelled']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'visible',
    sqlsplit._history_visible(
        sql['labelled'], sql['assigned'], sql['cold'], sql['moment'], sql['part'], 'false', 'false',
        'false'
    ),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'unordered',
    sqlsplit._task_queries_unordered(sql['labelled'], sql['part'], sql['drawn_context'])
) %}
{% do sqlsplit._stage(
    call, 'visible', sqlsplit._task_queries_drawn_rows(sql['visible'], sql['unordered']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'queries', sqlsplit._task_queries_drawn_moments(sql['queries'], sql['unordered'])
) %}
{% do sqlsplit._stage(
    call, 'histories', sqlsplit._history_history(sql['visible'], sql['queries'], 'false'),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'outcomes', sqlsplit._task_outputs_history(sql['input'], sql['histories']),
    'NOT MATERIALIZED '
) %}
{{ return(sqlsplit._ordered(call)) }}
{%- endmacro %}

{# The part's rows, each with its `target_id` and the user's earlier items as `history`. #}
{% macro sequences(
    relation, part='test', max_length=None, within_session=True, session=None, user_col='user_id',
    item_col='item_id', time_col='timestamp', ties='input', tie_seed=0
) %}
{% set options = {
    'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'ties': ties,
    'tie_seed': tie_seed
} %}
{% set call = sqlsplit._open(relation, 'sequences', True, ['target_id', 'history'], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'part', part, False, "'train' or 'validation' or 'test'",
    [{'blank': 'part', 'kind': 'choice', 'choices': ['train', 'validation', 'test']}]
) %}
{% do sqlsplit._argument(
    call, 'max_length', max_length, True, 'a whole number, 1 or more',
    [{'blank': 'max_length', 'kind': 'whole', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'within_session', within_session, False, 'True or False',
    [{'blank': 'within_session', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'session', session, True, 'the name of a column',
    [{'blank': 'session', 'kind': 'column'}]
) %}
{% do sqlsplit._switches(
    call,
    {
        'misuse_of_sessions': sqlsplit._task_switches_misuse_of_sessions(sql['within_session'], sql['session'])
    }
) %}
{% do sqlsplit._events(call, [], None, ['labelled', 'every_row', 'input']) %}
{% do sqlsplit._need_time(call, 'sequences') %}
{% do sqlsplit._stage(call, 'assigned', sqlsplit._assigned_held(sql['labelled'])) %}
{% do sqlsplit._stage(
    call, 'scored',
    sqlsplit._task_queries_scored(
        sql['labelled'], sql['moment'], sql['user_key'], sql['item_key'], sql['time_key'],
        sql['part'], "'target'", 'false', 'NULL', '0'
    )
) %}
{% do sqlsplit._stage(
    call, 'queries', sqlsplit._task_queries_queries(sql['scored'], "'target'", 'NULL')
) %}
{% do sqlsplit._stage(
    call, 'cold', sqlsplit._task_queries_cold(sql['labelled']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'visible',
    sqlsplit._history_visible(
        sql['labelled'], sql['assigned'], sql['cold'], sql['moment'], sql['part'], 'false', 'false',
        'false'
    ),
    'NOT MATERIALIZED '
) %}
{% if sql['within_session'] != 'true' %}
    {% do sqlsplit._stage(
        call, 'queries', sqlsplit._queries_from_session_starts(sql['queries'], sql['visible'])
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'timelines', sqlsplit._task_queries_timelines(sql['visible'], sql['queries'])
) %}
{% do sqlsplit._stage(
    call, 'lengths', sqlsplit._timelines_lengths(sql['timelines']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'sequences',
    sqlsplit._timelines_sequences(sql['timelines'], sql['lengths'], sql['max_length'])
) %}
{% do sqlsplit._stage(
    call, 'outcomes',
    sqlsplit._task_outputs_sequences(
        sql['input'], sql['every_row'], sql['part'], sql['sequences']
    ),
    'NOT MATERIALIZED '
) %}
{{ return(sqlsplit._ordered(call)) }}
{%- endmacro %}

{# The part's rows, each with its `target_id` and a list of `negatives`. #}
{% macro negatives(
    relation, n=None, part='test', by='uniform', seed=0, user_col='user_id', item_col='item_id',
    time_col='timestamp'
) %}
{% set options = {'user_col': user_col, 'item_col': item_col, 'time_col': time_col} %}
{% set call = sqlsplit._open(relation, 'negatives', True, ['target_id', 'negatives'], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'n', n, False, 'a whole number, 1 or more', [{'blank': 'n', 'kind': 'whole', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'part', part, False, "'test' or 'validation'",
    [{'blank': 'part', 'kind': 'choice', 'choices': ['test', 'validation']}]
) %}
{% do sqlsplit._argument(
    call, 'by', by, False, "'uniform' or 'popularity'",
    [{'blank': 'by', 'kind': 'choice', 'choices': ['uniform', 'popularity']}]
) %}
{% do sqlsplit._argument(
    call, 'seed', seed, False, 'a whole number',
    [{'blank': 'seed', 'kind': 'whole', 'least': -9223372036854775807}]
) %}
{% do sqlsplit._events(call, [], None, ['every_row', 'input']) %}
{% do sqlsplit._stage(
    call, 'catalogue', sqlsplit._negatives_catalogue(sql['every_row'], sql['by'])
) %}
{% do sqlsplit._stage(call, 'tickets', sqlsplit._negatives_tickets(sql['catalogue'])) %}
{% do sqlsplit._stage(
    call, 'state',
    sqlsplit._negatives_targets(
        sql['every_row'], sql['user_key'], sql['item_key'], sql['time_key'], sql['part'],
        sql['seed']
    )
) %}
{% do sqlsplit._check(
    call, sqlsplit._negatives_enough_in_train(sql['catalogue'], sql['state'], sql['n'])
) %}
{% do sqlsplit._stage(
    call, 'state',
    sqlsplit._negatives_first_rounds(
        sql['state'], sql['catalogue'], sql['tickets'], sql['every_row'], sql['n'], '8'
    )
) %}
{% do sqlsplit._stage(
    call, 'pending', sqlsplit._negatives_pending(sql['state'], sql['n']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'taken', sqlsplit._negatives_taken(sql['pending'], sql['every_row'], sql['catalogue'])
) %}
{% do sqlsplit._check(
    call,
    sqlsplit._evaluation_enough_items(sql['pending'], sql['taken'], sql['catalogue'], sql['n'])
) %}
{% do sqlsplit._stage(
    call, 'drawn_negatives',
    sqlsplit._negatives_later_rounds(
        sql['state'], sql['catalogue'], sql['tickets'], sql['every_row'], sql['n'], '8'
    )
) %}
{% do sqlsplit._stage(
    call, 'outcomes',
    sqlsplit._task_outputs_negatives(
        sql['input'], sql['every_row'], sql['part'], sql['drawn_negatives']
    ),
    'NOT MATERIALIZED '
) %}
{{ return(sqlsplit._ordered(call)) }}
{%- endmacro %}

{# A task's queries, each with its history and any candidates. #}
{% macro queries(
    relation, part='test', per='user', exclude_seen=False, frozen=False, relevance=None,
    negatives=None, candidates=None, sample=None, seed=0, max_length=None, drawn_context=False,
    folds_in=None, user_col='user_id', item_col='item_id', time_col='timestamp', ties='input',
    tie_seed=0
) %}
{% set options = {
    'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'ties': ties,
    'tie_seed': tie_seed
} %}
{% set call = sqlsplit._open(relation, 'queries', True, [], options, [negatives, candidates]) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'part', part, False, "'train' or 'validation' or 'test'",
    [{'blank': 'part', 'kind': 'choice', 'choices': ['train', 'validation', 'test']}]
) %}
{% do sqlsplit._argument(call, 'per', per, False, '', [{'blank': 'per', 'kind': 'text'}]) %}
{% do sqlsplit._argument(
    call, 'exclude_seen', exclude_seen, False, 'True or False',
    [{'blank': 'exclude_seen', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'frozen', frozen, False, 'True or False', [{'blank': 'frozen', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'relevance', relevance, True, 'the name of a column',
    [{'blank': 'relevance', 'kind': 'column'}]
) %}
{% do sqlsplit._argument(
    call, 'negatives', negatives, True, '', [{'blank': 'negatives', 'kind': 'text'}]
) %}
{% do sqlsplit._argument(
    call, 'candidates', candidates, True, '', [{'blank': 'candidates', 'kind': 'text'}]
) %}
{% do sqlsplit._argument(
    call, 'sample', sample, True, 'a whole number, 1 or more',
    [{'blank': 'sample', 'kind': 'whole', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'seed', seed, False, 'a whole number',
    [{'blank': 'seed', 'kind': 'whole', 'least': -9223372036854775807}]
) %}
{% do sqlsplit._argument(
    call, 'max_length', max_length, True, 'a whole number, 1 or more',
    [{'blank': 'max_length', 'kind': 'whole', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'drawn_context', drawn_context, False, 'true or false',
    [{'blank': 'drawn_context', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'folds_in', folds_in, True, 'true or false', [{'blank': 'folds_in', 'kind': 'flag'}]
) %}
{% do sqlsplit._switches(
    call,
    {
        'per_kind': sqlsplit._task_switches_per_kind(sql['per']),
        'competing': sqlsplit._task_switches_competing(sql['negatives'], sql['candidates']),
        'graded': sqlsplit._task_switches_graded(sql['relevance']),
        'per_column': sqlsplit._task_switches_per_column(sql['per']),
        'key_column': sqlsplit._task_switches_key_column(sql['per']),
        'rival_source': sqlsplit._task_switches_rival_source(sql['negatives'], sql['candidates']),
        'noun': sqlsplit._task_switches_noun(sql['negatives']),
        'n': sqlsplit._task_switches_n(sql['negatives']),
        'misuse_of_task': sqlsplit._task_switches_misuse_of_task(
        sql['part'], sql['per'], sql['relevance'], sql['negatives'], sql['candidates'],
        sql['user_col'], sql['item_col']
    ),
        'misuse_of_per': sqlsplit._task_switches_misuse_of_per(sql['per'])
    }
) %}
{% do sqlsplit._rivals(call, negatives, candidates) %}
{% do sqlsplit._events(call, [], None, ['labelled', 'every_row', 'touched', 'input', 'rivals']) %}
{% do sqlsplit._stage(call, 'assigned', sqlsplit._assigned_held(sql['labelled'])) %}
{% do sqlsplit._check(
    call,
    sqlsplit._assigned_need_windows(
        sql['labelled'], sql['frozen'], sql['folds_in'], sql['drawn_context']
    )
) %}
{% do sqlsplit._stage(
    call, 'assigned',
    sqlsplit._assigned_less_fold_in(
        sql['assigned'], sql['frozen'], sql['folds_in'], sql['drawn_context']
    ),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'scored',
    sqlsplit._task_queries_scored(
        sql['labelled'], sql['moment'], sql['user_key'], sql['item_key'], sql['time_key'],
        sql['part'], sql['per_kind'], sql['graded'], sql['sample'], sql['seed']
    )
) %}
{% do sqlsplit._check(call, sqlsplit._task_queries_has_rows(sql['scored'], sql['part'])) %}
{% if sql['graded'] != 'false' %}
    {% do sqlsplit._check(
        call, sqlsplit._task_queries_usable_grades(sql['labelled'], sql['relevance'])
    ) %}
{% endif %}
{% do sqlsplit._check(call, sqlsplit._task_queries_usable(sql['scored'], sql['per_column'])) %}
{% do sqlsplit._stage(
    call, 'queries', sqlsplit._task_queries_queries(sql['scored'], sql['per_kind'], sql['sample'])
) %}
{% do sqlsplit._stage(
    call, 'cold', sqlsplit._task_queries_cold(sql['labelled']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'visible',
    sqlsplit._history_visible(
        sql['labelled'], sql['assigned'], sql['cold'], sql['moment'], sql['part'], sql['frozen'],
        'false', 'false'
    ),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'unordered',
    sqlsplit._task_queries_unordered(sql['labelled'], sql['part'], sql['drawn_context'])
) %}
{% do sqlsplit._stage(
    call, 'visible', sqlsplit._task_queries_drawn_rows(sql['visible'], sql['unordered']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'queries', sqlsplit._task_queries_drawn_moments(sql['queries'], sql['unordered'])
) %}
{% do sqlsplit._stage(
    call, 'answers', sqlsplit._queries_answers(sql['scored'], sql['queries']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(call, 'targets', sqlsplit._queries_targets(sql['answers'], 'false')) %}
{% do sqlsplit._stage(
    call, 'seen', sqlsplit._history_seen(sql['visible'], sql['queries'], sql['part'], 'false')
) %}
{% do sqlsplit._stage(
    call, 'touched', sqlsplit._task_rivals_touched(sql['every_row'], sql['part']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'catalogue', sqlsplit._negatives_catalogue(sql['labelled'], "'uniform'")
) %}
{% do sqlsplit._stage(call, 'tickets', sqlsplit._negatives_tickets(sql['catalogue'])) %}
{% do sqlsplit._stage(
    call, 'state',
    sqlsplit._negatives_targets(
        sql['labelled'], sql['user_key'], sql['item_key'], sql['time_key'], sql['part'],
        sql['seed']
    )
) %}
{% do sqlsplit._stage(
    call, 'state', sqlsplit._negatives_of_queries(sql['state'], sql['queries'])
) %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'scored'" and sql['competing'] != "'source'" %}
    {% do sqlsplit._check(
        call, sqlsplit._negatives_enough_in_train(sql['catalogue'], sql['state'], sql['n'])
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'state',
    sqlsplit._negatives_first_rounds(
        sql['state'], sql['catalogue'], sql['tickets'], sql['touched'], sql['n'], '8'
    )
) %}
{% do sqlsplit._stage(
    call, 'pending', sqlsplit._negatives_pending(sql['state'], sql['n']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'taken', sqlsplit._negatives_taken(sql['pending'], sql['touched'], sql['catalogue'])
) %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'scored'" and sql['competing'] != "'source'" %}
    {% do sqlsplit._check(
        call,
        sqlsplit._evaluation_enough_items(sql['pending'], sql['taken'], sql['catalogue'], sql['n'])
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'drawn_negatives',
    sqlsplit._negatives_later_rounds(
        sql['state'], sql['catalogue'], sql['tickets'], sql['touched'], sql['n'], '8'
    )
) %}
{% do sqlsplit._stage(
    call, 'offer', sqlsplit._task_offers_rivals(sql['rivals']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'shape', sqlsplit._task_offers_shape(sql['offer'], sql['per_column'])
) %}
{% do sqlsplit._stage(
    call, 'entries', sqlsplit._task_offers_entries(sql['offer'], sql['per_column'], sql['noun']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(call, 'lists', sqlsplit._task_offers_unranked(sql['entries'])) %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'drawn'" and sql['competing'] != "'scored'" %}
    {% do sqlsplit._check(
        call, sqlsplit._task_offers_usable_columns(sql['shape'], sql['noun'], sql['per_kind'])
    ) %}
    {% do sqlsplit._check(call, sqlsplit._task_offers_complete(sql['lists'], sql['noun'], 'false')) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'further', sqlsplit._task_offers_no_further(sql['every_row']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'matches',
    sqlsplit._task_offers_item_matches(
        sql['lists'], sql['every_row'], sql['user_key'], sql['item_key'], sql['time_key'],
        sql['further']
    )
) %}
{% do sqlsplit._stage(call, 'items', sqlsplit._task_rivals_items(sql['matches'])) %}
{% do sqlsplit._stage(call, 'extents', sqlsplit._task_ranking_whole_extents(sql['lists'])) %}
{% do sqlsplit._stage(
    call, 'users',
    sqlsplit._task_offers_users(
        sql['extents'], sql['every_row'], sql['user_key'], sql['item_key'], sql['time_key']
    )
) %}
{% do sqlsplit._stage(
    call, 'names', sqlsplit._task_offers_names(sql['queries'], sql['shape']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'asked',
    sqlsplit._task_offers_asked(sql['extents'], sql['users'], sql['names'], sql['shape'])
) %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'drawn'" and sql['competing'] != "'scored'" %}
    {% do sqlsplit._check(
        call, sqlsplit._task_offers_known_ids(sql['users'], sql['matches'], sql['noun'], 'false')
    ) %}
    {% do sqlsplit._check(
        call,
        sqlsplit._task_offers_known_keys(
            sql['extents'], sql['users'], sql['names'], sql['asked'], sql['shape'], sql['scored'],
            sql['part'], sql['per_column'], sql['noun']
        )
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'restricted', sqlsplit._task_rivals_restricted(sql['shape'], sql['competing'])
) %}
{% do sqlsplit._stage(
    call, 'asked', sqlsplit._task_rivals_asked(sql['asked'], sql['restricted']),
    'NOT MATERIALIZED '
) %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'drawn'" and sql['competing'] != "'scored'" %}
    {% do sqlsplit._check(
        call,
        sqlsplit._task_rivals_each_has_some(
            sql['asked'], sql['queries'], sql['restricted'], sql['noun']
        )
    ) %}
    {% do sqlsplit._check(
        call, sqlsplit._task_rivals_usable_bounds(sql['shape'], sql['restricted'], sql['labelled'])
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'candidates',
    sqlsplit._task_rivals_candidates(
        sql['answers'], sql['queries'], sql['targets'], sql['drawn_negatives'], sql['lists'],
        sql['asked'], sql['items'], sql['competing'], sql['noun']
    )
) %}
{% if sql['exclude_seen'] != 'false' %}
    {% do sqlsplit._stage(
        call, 'candidates',
        sqlsplit._task_rivals_unseen(
            sql['candidates'], sql['queries'], sql['seen'], sql['user_key'], sql['item_key'],
            sql['time_key']
        )
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'timelines', sqlsplit._task_queries_timelines(sql['visible'], sql['queries'])
) %}
{% do sqlsplit._stage(
    call, 'lengths', sqlsplit._timelines_lengths(sql['timelines']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'sequences',
    sqlsplit._timelines_sequences(sql['timelines'], sql['lengths'], sql['max_length'])
) %}
{% do sqlsplit._stage(
    call, 'first_rows',
    sqlsplit._task_outputs_first_rows(sql['input'], sql['queries'], sql['labelled']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'outcomes',
    sqlsplit._task_outputs_queries(
        sql['first_rows'], sql['sequences'], sql['candidates'], sql['restricted'], sql['user_col'],
        sql['key_column'], sql['time_col'], sql['competing']
    ),
    'NOT MATERIALIZED '
) %}
{{ return(sqlsplit._ordered(call)) }}
{%- endmacro %}

{# Lists from train and each query's own history. #}
{% macro baseline(
    relation, name=None, k=10, part='test', per='user', exclude_seen=False, frozen=False,
    relevance=None, negatives=None, candidates=None, sample=None, seed=0, window=None,
    drawn_context=False, folds_in=None, user_col='user_id', item_col='item_id',
    time_col='timestamp', ties='input', tie_seed=0, time_unit=None
) %}
{% set options = {
    'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'ties': ties,
    'tie_seed': tie_seed, 'time_unit': time_unit
} %}
{% set call = sqlsplit._open(relation, 'baseline', True, [], options, [negatives, candidates]) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'name', name, False, "'popular' or 'recent' or 'repeat' or 'next'",
    [
        {
            'blank': 'name', 'kind': 'choice', 'choices': ['popular', 'recent', 'repeat', 'next']
        }
    ]
) %}
{% do sqlsplit._argument(
    call, 'k', k, False, 'a whole number, 1 or more', [{'blank': 'k', 'kind': 'whole', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'part', part, False, "'test' or 'validation'",
    [{'blank': 'part', 'kind': 'choice', 'choices': ['test', 'validation']}]
) %}
{% do sqlsplit._argument(call, 'per', per, False, '', [{'blank': 'per', 'kind': 'text'}]) %}
{% do sqlsplit._argument(
    call, 'exclude_seen', exclude_seen, False, 'True or False',
    [{'blank': 'exclude_seen', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'frozen', frozen, False, 'True or False', [{'blank': 'frozen', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'relevance', relevance, True, 'the name of a column',
    [{'blank': 'relevance', 'kind': 'column'}]
) %}
{% do sqlsplit._argument(
    call, 'negatives', negatives, True, '', [{'blank': 'negatives', 'kind': 'text'}]
) %}
{% do sqlsplit._argument(
    call, 'candidates', candidates, True, '', [{'blank': 'candidates', 'kind': 'text'}]
) %}
{% do sqlsplit._argument(
    call, 'sample', sample, True, 'a whole number, 1 or more',
    [{'blank': 'sample', 'kind': 'whole', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'seed', seed, False, 'a whole number',
    [{'blank': 'seed', 'kind': 'whole', 'least': -9223372036854775807}]
) %}
{% do sqlsplit._argument(
    call, 'window', window, True,
    "a duration above 0, such as '7d', '12h' or '30min' (write months as days)",
    [{'blank': 'window', 'kind': 'duration', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'drawn_context', drawn_context, False, 'true or false',
    [{'blank': 'drawn_context', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'folds_in', folds_in, True, 'true or false', [{'blank': 'folds_in', 'kind': 'flag'}]
) %}
{% do sqlsplit._switches(
    call,
    {
        'per_kind': sqlsplit._task_switches_per_kind(sql['per']),
        'competing': sqlsplit._task_switches_competing(sql['negatives'], sql['candidates']),
        'graded': sqlsplit._task_switches_graded(sql['relevance']),
        'windowed': sqlsplit._task_switches_windowed(sql['window']),
        'per_column': sqlsplit._task_switches_per_column(sql['per']),
        'key_column': sqlsplit._task_switches_key_column(sql['per']),
        'rival_source': sqlsplit._task_switches_rival_source(sql['negatives'], sql['candidates']),
        'noun': sqlsplit._task_switches_noun(sql['negatives']),
        'n': sqlsplit._task_switches_n(sql['negatives']),
        'greatest_k': sqlsplit._task_switches_greatest_k(sql['k']),
        'misuse_of_task': sqlsplit._task_switches_misuse_of_task(
        sql['part'], sql['per'], sql['relevance'], sql['negatives'], sql['candidates'],
        sql['user_col'], sql['item_col']
    ),
        'misuse_of_per': sqlsplit._task_switches_misuse_of_per(sql['per']),
        'misuse_of_baseline': sqlsplit._task_switches_misuse_of_baseline(sql['name'], sql['window'], sql['exclude_seen'])
    }
) %}
{% do sqlsplit._rivals(call, negatives, candidates) %}
{% do sqlsplit._events(call, [], None, ['labelled', 'every_row', 'touched', 'input', 'rivals']) %}
{% if sql['name'] != "'popular'" and sql['name'] != "'repeat'" %}
    {% do sqlsplit._need_time(call, 'baseline') %}
{% endif %}
{% do sqlsplit._stage(call, 'assigned', sqlsplit._assigned_held(sql['labelled'])) %}
{% do sqlsplit._check(
    call,
    sqlsplit._assigned_need_windows(
        sql['labelled'], sql['frozen'], sql['folds_in'], sql['drawn_context']
    )
) %}
{% do sqlsplit._stage(
    call, 'assigned',
    sqlsplit._assigned_less_fold_in(
        sql['assigned'], sql['frozen'], sql['folds_in'], sql['drawn_context']
    ),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'scored',
    sqlsplit._task_queries_scored(
        sql['labelled'], sql['moment'], sql['user_key'], sql['item_key'], sql['time_key'],
        sql['part'], sql['per_kind'], sql['graded'], sql['sample'], sql['seed']
    )
) %}
{% do sqlsplit._check(call, sqlsplit._task_queries_has_rows(sql['scored'], sql['part'])) %}
{% if sql['graded'] != 'false' %}
    {% do sqlsplit._check(
        call, sqlsplit._task_queries_usable_grades(sql['labelled'], sql['relevance'])
    ) %}
{% endif %}
{% do sqlsplit._check(call, sqlsplit._task_queries_usable(sql['scored'], sql['per_column'])) %}
{% do sqlsplit._stage(
    call, 'queries', sqlsplit._task_queries_queries(sql['scored'], sql['per_kind'], sql['sample'])
) %}
{% do sqlsplit._stage(
    call, 'cold', sqlsplit._task_queries_cold(sql['labelled']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'visible',
    sqlsplit._history_visible(
        sql['labelled'], sql['assigned'], sql['cold'], sql['moment'], sql['part'], sql['frozen'],
        'false', 'false'
    ),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'unordered',
    sqlsplit._task_queries_unordered(sql['labelled'], sql['part'], sql['drawn_context'])
) %}
{% do sqlsplit._stage(
    call, 'visible', sqlsplit._task_queries_drawn_rows(sql['visible'], sql['unordered']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'queries', sqlsplit._task_queries_drawn_moments(sql['queries'], sql['unordered'])
) %}
{% do sqlsplit._stage(
    call, 'answers', sqlsplit._queries_answers(sql['scored'], sql['queries']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(call, 'targets', sqlsplit._queries_targets(sql['answers'], 'false')) %}
{% do sqlsplit._stage(
    call, 'seen', sqlsplit._history_seen(sql['visible'], sql['queries'], sql['part'], 'false')
) %}
{% do sqlsplit._stage(
    call, 'touched', sqlsplit._task_rivals_touched(sql['every_row'], sql['part']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'catalogue', sqlsplit._negatives_catalogue(sql['labelled'], "'uniform'")
) %}
{% do sqlsplit._stage(call, 'tickets', sqlsplit._negatives_tickets(sql['catalogue'])) %}
{% do sqlsplit._stage(
    call, 'state',
    sqlsplit._negatives_targets(
        sql['labelled'], sql['user_key'], sql['item_key'], sql['time_key'], sql['part'],
        sql['seed']
    )
) %}
{% do sqlsplit._stage(
    call, 'state', sqlsplit._negatives_of_queries(sql['state'], sql['queries'])
) %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'scored'" and sql['competing'] != "'source'" %}
    {% do sqlsplit._check(
        call, sqlsplit._negatives_enough_in_train(sql['catalogue'], sql['state'], sql['n'])
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'state',
    sqlsplit._negatives_first_rounds(
        sql['state'], sql['catalogue'], sql['tickets'], sql['touched'], sql['n'], '8'
    )
) %}
{% do sqlsplit._stage(
    call, 'pending', sqlsplit._negatives_pending(sql['state'], sql['n']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'taken', sqlsplit._negatives_taken(sql['pending'], sql['touched'], sql['catalogue'])
) %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'scored'" and sql['competing'] != "'source'" %}
    {% do sqlsplit._check(
        call,
        sqlsplit._evaluation_enough_items(sql['pending'], sql['taken'], sql['catalogue'], sql['n'])
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'drawn_negatives',
    sqlsplit._negatives_later_rounds(
        sql['state'], sql['catalogue'], sql['tickets'], sql['touched'], sql['n'], '8'
    )
) %}
{% do sqlsplit._stage(
    call, 'offer', sqlsplit._task_offers_rivals(sql['rivals']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'shape', sqlsplit._task_offers_shape(sql['offer'], sql['per_column'])
) %}
{% do sqlsplit._stage(
    call, 'entries', sqlsplit._task_offers_entries(sql['offer'], sql['per_column'], sql['noun']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(call, 'lists', sqlsplit._task_offers_unranked(sql['entries'])) %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'drawn'" and sql['competing'] != "'scored'" %}
    {% do sqlsplit._check(
        call, sqlsplit._task_offers_usable_columns(sql['shape'], sql['noun'], sql['per_kind'])
    ) %}
    {% do sqlsplit._check(call, sqlsplit._task_offers_complete(sql['lists'], sql['noun'], 'false')) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'further', sqlsplit._task_offers_no_further(sql['every_row']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'matches',
    sqlsplit._task_offers_item_matches(
        sql['lists'], sql['every_row'], sql['user_key'], sql['item_key'], sql['time_key'],
        sql['further']
    )
) %}
{% do sqlsplit._stage(call, 'items', sqlsplit._task_rivals_items(sql['matches'])) %}
{% do sqlsplit._stage(call, 'extents', sqlsplit._task_ranking_whole_extents(sql['lists'])) %}
{% do sqlsplit._stage(
    call, 'users',
    sqlsplit._task_offers_users(
        sql['extents'], sql['every_row'], sql['user_key'], sql['item_key'], sql['time_key']
    )
) %}
{% do sqlsplit._stage(
    call, 'names', sqlsplit._task_offers_names(sql['queries'], sql['shape']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'asked',
    sqlsplit._task_offers_asked(sql['extents'], sql['users'], sql['names'], sql['shape'])
) %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'drawn'" and sql['competing'] != "'scored'" %}
    {% do sqlsplit._check(
        call, sqlsplit._task_offers_known_ids(sql['users'], sql['matches'], sql['noun'], 'false')
    ) %}
    {% do sqlsplit._check(
        call,
        sqlsplit._task_offers_known_keys(
            sql['extents'], sql['users'], sql['names'], sql['asked'], sql['shape'], sql['scored'],
            sql['part'], sql['per_column'], sql['noun']
        )
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'restricted', sqlsplit._task_rivals_restricted(sql['shape'], sql['competing'])
) %}
{% do sqlsplit._stage(
    call, 'asked', sqlsplit._task_rivals_asked(sql['asked'], sql['restricted']),
    'NOT MATERIALIZED '
) %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'drawn'" and sql['competing'] != "'scored'" %}
    {% do sqlsplit._check(
        call,
        sqlsplit._task_rivals_each_has_some(
            sql['asked'], sql['queries'], sql['restricted'], sql['noun']
        )
    ) %}
    {% do sqlsplit._check(
        call, sqlsplit._task_rivals_usable_bounds(sql['shape'], sql['restricted'], sql['labelled'])
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'periods',
    sqlsplit._task_rivals_periods(sql['entries'], sql['lists'], sql['items'], sql['restricted'])
) %}
{% do sqlsplit._stage(
    call, 'candidates',
    sqlsplit._task_rivals_candidates(
        sql['answers'], sql['queries'], sql['targets'], sql['drawn_negatives'], sql['lists'],
        sql['asked'], sql['items'], sql['competing'], sql['noun']
    )
) %}
{% if sql['exclude_seen'] != 'false' %}
    {% do sqlsplit._stage(
        call, 'candidates',
        sqlsplit._task_rivals_unseen(
            sql['candidates'], sql['queries'], sql['seen'], sql['user_key'], sql['item_key'],
            sql['time_key']
        )
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'lists',
    sqlsplit._task_ranking_baseline(
        sql['labelled'], sql['visible'], sql['queries'], sql['recency'], sql['name'], sql['window'],
        sql['windowed']
    )
) %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'drawn'" and sql['competing'] != "'scored'" %}
    {% do sqlsplit._stage(
        call, 'lists', sqlsplit._task_ranking_in_stock(sql['lists'], sql['periods'], sql['restricted'])
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'timelines', sqlsplit._task_queries_timelines(sql['visible'], sql['queries'])
) %}
{% do sqlsplit._stage(
    call, 'lengths', sqlsplit._timelines_lengths(sql['timelines']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'latest', sqlsplit._task_ranking_latest(sql['timelines'], sql['lengths']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'asked', sqlsplit._baselines_asked(sql['name'], sql['queries'], sql['latest'])
) %}
{% do sqlsplit._stage(call, 'items', sqlsplit._baselines_items(sql['lists'])) %}
{% do sqlsplit._stage(
    call, 'extents', sqlsplit._task_ranking_baseline_extents(sql['lists'], sql['greatest_k'])
) %}
{% do sqlsplit._stage(
    call, 'pending', sqlsplit._task_ranking_pending(sql['asked'], sql['restricted']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'trying',
    sqlsplit._task_ranking_own_depths(
        sql['pending'], sql['queries'], sql['seen'], sql['greatest_k'], sql['exclude_seen'], '1'
    )
) %}
{% do sqlsplit._stage(
    call, 'tried', sqlsplit._task_ranking_to_depths(sql['lists'], sql['trying'])
) %}
{% do sqlsplit._stage(
    call, 'found',
    sqlsplit._task_ranking_found_dated(
        sql['tried'], sql['items'], sql['trying'], sql['queries'], sql['periods'], sql['seen'],
        sql['user_key'], sql['item_key'], sql['time_key'], sql['competing'], sql['exclude_seen']
    )
) %}
{% do sqlsplit._stage(
    call, 'pending',
    sqlsplit._task_ranking_short(sql['pending'], sql['extents'], sql['found'], sql['greatest_k'])
) %}
{% do sqlsplit._stage(
    call, 'settled', sqlsplit._task_ranking_settled(sql['found'], sql['pending']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'trying',
    sqlsplit._task_ranking_own_depths(
        sql['pending'], sql['queries'], sql['seen'], sql['greatest_k'], sql['exclude_seen'], '16'
    )
) %}
{% do sqlsplit._stage(
    call, 'tried', sqlsplit._task_ranking_to_depths(sql['lists'], sql['trying'])
) %}
{% do sqlsplit._stage(
    call, 'found',
    sqlsplit._task_ranking_found_dated(
        sql['tried'], sql['items'], sql['trying'], sql['queries'], sql['periods'], sql['seen'],
        sql['user_key'], sql['item_key'], sql['time_key'], sql['competing'], sql['exclude_seen']
    )
) %}
{% do sqlsplit._stage(
    call, 'pending',
    sqlsplit._task_ranking_short(sql['pending'], sql['extents'], sql['found'], sql['greatest_k'])
) %}
{% do sqlsplit._stage(
    call, 'settled',
    sqlsplit._task_ranking_also_settled(sql['settled'], sql['found'], sql['pending']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'trying', sqlsplit._task_ranking_same(sql['pending']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'tried', sqlsplit._task_ranking_their_lists(sql['lists'], sql['pending'])
) %}
{% do sqlsplit._stage(
    call, 'found',
    sqlsplit._task_ranking_found_dated(
        sql['tried'], sql['items'], sql['trying'], sql['queries'], sql['periods'], sql['seen'],
        sql['user_key'], sql['item_key'], sql['time_key'], sql['competing'], sql['exclude_seen']
    )
) %}
{% do sqlsplit._stage(
    call, 'contenders',
    sqlsplit._task_ranking_dated(
        sql['settled'], sql['found'], sql['lists'], sql['items'], sql['asked'], sql['queries'],
        sql['candidates'], sql['restricted'], sql['user_key'], sql['item_key'], sql['time_key'],
        sql['competing']
    ),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'top',
    sqlsplit._task_ranking_top(sql['contenders'], sql['targets'], sql['greatest_k'], "'id'")
) %}
{% do sqlsplit._stage(
    call, 'first_rows',
    sqlsplit._task_outputs_first_rows(sql['input'], sql['queries'], sql['labelled']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'outcomes',
    sqlsplit._task_outputs_baseline(
        sql['first_rows'], sql['top'], sql['user_col'], sql['item_col'], sql['key_column']
    ),
    'NOT MATERIALIZED '
) %}
{{ return(sqlsplit._ordered(call)) }}
{%- endmacro %}

{# Each query's metrics, at each k. #}
{% macro score(
    relation, recommendations, k=10, part='test', per='user', exclude_seen=False, frozen=False,
    relevance=None, negatives=None, candidates=None, sample=None, seed=0, equal_scores='id',
    metrics=None, like=None, drawn_context=False, folds_in=None, user_col='user_id',
    item_col='item_id', time_col='timestamp', ties='input', tie_seed=0
) %}
{% set options = {
    'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'ties': ties,
    'tie_seed': tie_seed
} %}
{% set call = sqlsplit._open(relation, 'score', True, [], options, [recommendations, negatives, candidates]) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(call, 'k', k, False, '', [{'blank': 'k', 'kind': 'text'}]) %}
{% do sqlsplit._argument(
    call, 'part', part, False, "'test' or 'validation'",
    [{'blank': 'part', 'kind': 'choice', 'choices': ['test', 'validation']}]
) %}
{% do sqlsplit._argument(call, 'per', per, False, '', [{'blank': 'per', 'kind': 'text'}]) %}
{% do sqlsplit._argument(
    call, 'exclude_seen', exclude_seen, False, 'True or False',
    [{'blank': 'exclude_seen', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'frozen', frozen, False, 'True or False', [{'blank': 'frozen', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'relevance', relevance, True, 'the name of a column',
    [{'blank': 'relevance', 'kind': 'column'}]
) %}
{% do sqlsplit._argument(
    call, 'negatives', negatives, True, '', [{'blank': 'negatives', 'kind': 'text'}]
) %}
{% do sqlsplit._argument(
    call, 'candidates', candidates, True, '', [{'blank': 'candidates', 'kind': 'text'}]
) %}
{% do sqlsplit._argument(
    call, 'sample', sample, True, 'a whole number, 1 or more',
    [{'blank': 'sample', 'kind': 'whole', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'seed', seed, False, 'a whole number',
    [{'blank': 'seed', 'kind': 'whole', 'least': -9223372036854775807}]
) %}
{% do sqlsplit._argument(
    call, 'equal_scores', equal_scores, False, "'id' or 'worst' or 'best'",
    [{'blank': 'equal_scores', 'kind': 'choice', 'choices': ['id', 'worst', 'best']}]
) %}
{% do sqlsplit._argument(
    call, 'metrics', metrics, True, '', [{'blank': 'metrics', 'kind': 'text'}]
) %}
{% do sqlsplit._argument(
    call, 'like', like, True,
    "'recbole' or 'replay' or 'lenskit' or 'rectools' or 'mult-vae' or 'dacrema'",
    [
        {
            'blank': 'like', 'kind': 'choice',
            'choices': ['recbole', 'replay', 'lenskit', 'rectools', 'mult-vae', 'dacrema']
        }
    ]
) %}
{% do sqlsplit._argument(
    call, 'drawn_context', drawn_context, False, 'true or false',
    [{'blank': 'drawn_context', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'folds_in', folds_in, True, 'true or false', [{'blank': 'folds_in', 'kind': 'flag'}]
) %}
{% do sqlsplit._switches(
    call,
    {
        'per_kind': sqlsplit._task_switches_per_kind(sql['per']),
        'competing': sqlsplit._task_switches_competing(sql['negatives'], sql['candidates']),
        'graded': sqlsplit._task_switches_graded(sql['relevance']),
        'with_coverage': sqlsplit._task_switches_with_coverage(sql['metrics']),
        'with_auc': sqlsplit._task_switches_with_auc(sql['metrics']),
        'with_traits': sqlsplit._task_switches_with_traits(sql['metrics']),
        'with_gini': sqlsplit._task_switches_with_gini(sql['metrics']),
        'per_column': sqlsplit._task_switches_per_column(sql['per']),
        'key_column': sqlsplit._task_switches_key_column(sql['per']),
        'rival_source': sqlsplit._task_switches_rival_source(sql['negatives'], sql['candidates']),
        'noun': sqlsplit._task_switches_noun(sql['negatives']),
        'n': sqlsplit._task_switches_n(sql['negatives']),
        'ks': sqlsplit._task_switches_ks(sql['k']),
        'greatest_k': sqlsplit._task_switches_greatest_k(sql['k']),
        'wanted': sqlsplit._task_switches_wanted(sql['metrics']),
        'misuse_of_task': sqlsplit._task_switches_misuse_of_task(
        sql['part'], sql['per'], sql['relevance'], sql['negatives'], sql['candidates'],
        sql['user_col'], sql['item_col']
    ),
        'misuse_of_per': sqlsplit._task_switches_misuse_of_per(sql['per']),
        'misuse_of_measure': sqlsplit._task_switches_misuse_of_measure(sql['k'], sql['metrics'])
    }
) %}
{% do sqlsplit._offer(call, 'offered', recommendations) %}
{% do sqlsplit._rivals(call, negatives, candidates) %}
{% do sqlsplit._events(
    call, [], None, ['labelled', 'every_row', 'touched', 'input', 'offered', 'rivals']
) %}
{% do sqlsplit._stage(call, 'assigned', sqlsplit._assigned_held(sql['labelled'])) %}
{% do sqlsplit._check(
    call,
    sqlsplit._assigned_need_windows(
        sql['labelled'], sql['frozen'], sql['folds_in'], sql['drawn_context']
    )
) %}
{% do sqlsplit._stage(
    call, 'assigned',
    sqlsplit._assigned_less_fold_in(
        sql['assigned'], sql['frozen'], sql['folds_in'], sql['drawn_context']
    ),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'scored',
    sqlsplit._task_queries_scored(
        sql['labelled'], sql['moment'], sql['user_key'], sql['item_key'], sql['time_key'],
        sql['part'], sql['per_kind'], sql['graded'], sql['sample'], sql['seed']
    )
) %}
{% do sqlsplit._check(call, sqlsplit._task_queries_has_rows(sql['scored'], sql['part'])) %}
{% if sql['graded'] != 'false' %}
    {% do sqlsplit._check(
        call, sqlsplit._task_queries_usable_grades(sql['labelled'], sql['relevance'])
    ) %}
{% endif %}
{% do sqlsplit._check(call, sqlsplit._task_queries_usable(sql['scored'], sql['per_column'])) %}
{% do sqlsplit._stage(
    call, 'queries', sqlsplit._task_queries_queries(sql['scored'], sql['per_kind'], sql['sample'])
) %}
{% do sqlsplit._stage(
    call, 'cold', sqlsplit._task_queries_cold(sql['labelled']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'visible',
    sqlsplit._history_visible(
        sql['labelled'], sql['assigned'], sql['cold'], sql['moment'], sql['part'], sql['frozen'],
        'false', 'false'
    ),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'unordered',
    sqlsplit._task_queries_unordered(sql['labelled'], sql['part'], sql['drawn_context'])
) %}
{% do sqlsplit._stage(
    call, 'visible', sqlsplit._task_queries_drawn_rows(sql['visible'], sql['unordered']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'queries', sqlsplit._task_queries_drawn_moments(sql['queries'], sql['unordered'])
) %}
{% do sqlsplit._stage(
    call, 'answers', sqlsplit._queries_answers(sql['scored'], sql['queries']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(call, 'targets', sqlsplit._queries_targets(sql['answers'], 'false')) %}
{% do sqlsplit._stage(
    call, 'seen', sqlsplit._history_seen(sql['visible'], sql['queries'], sql['part'], 'false')
) %}
{% do sqlsplit._stage(
    call, 'touched', sqlsplit._task_rivals_touched(sql['every_row'], sql['part']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'catalogue', sqlsplit._negatives_catalogue(sql['labelled'], "'uniform'")
) %}
{% do sqlsplit._stage(call, 'tickets', sqlsplit._negatives_tickets(sql['catalogue'])) %}
{% do sqlsplit._stage(
    call, 'state',
    sqlsplit._negatives_targets(
        sql['labelled'], sql['user_key'], sql['item_key'], sql['time_key'], sql['part'],
        sql['seed']
    )
) %}
{% do sqlsplit._stage(
    call, 'state', sqlsplit._negatives_of_queries(sql['state'], sql['queries'])
) %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'scored'" and sql['competing'] != "'source'" %}
    {% do sqlsplit._check(
        call, sqlsplit._negatives_enough_in_train(sql['catalogue'], sql['state'], sql['n'])
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'state',
    sqlsplit._negatives_first_rounds(
        sql['state'], sql['catalogue'], sql['tickets'], sql['touched'], sql['n'], '8'
    )
) %}
{% do sqlsplit._stage(
    call, 'pending', sqlsplit._negatives_pending(sql['state'], sql['n']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'taken', sqlsplit._negatives_taken(sql['pending'], sql['touched'], sql['catalogue'])
) %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'scored'" and sql['competing'] != "'source'" %}
    {% do sqlsplit._check(
        call,
        sqlsplit._evaluation_enough_items(sql['pending'], sql['taken'], sql['catalogue'], sql['n'])
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'drawn_negatives',
    sqlsplit._negatives_later_rounds(
        sql['state'], sql['catalogue'], sql['tickets'], sql['touched'], sql['n'], '8'
    )
) %}
{% do sqlsplit._stage(
    call, 'offer', sqlsplit._task_offers_rivals(sql['rivals']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'shape', sqlsplit._task_offers_shape(sql['offer'], sql['per_column'])
) %}
{% do sqlsplit._stage(
    call, 'entries', sqlsplit._task_offers_entries(sql['offer'], sql['per_column'], sql['noun']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(call, 'lists', sqlsplit._task_offers_unranked(sql['entries'])) %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'drawn'" and sql['competing'] != "'scored'" %}
    {% do sqlsplit._check(
        call, sqlsplit._task_offers_usable_columns(sql['shape'], sql['noun'], sql['per_kind'])
    ) %}
    {% do sqlsplit._check(call, sqlsplit._task_offers_complete(sql['lists'], sql['noun'], 'false')) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'further', sqlsplit._task_offers_no_further(sql['every_row']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'matches',
    sqlsplit._task_offers_item_matches(
        sql['lists'], sql['every_row'], sql['user_key'], sql['item_key'], sql['time_key'],
        sql['further']
    )
) %}
{% do sqlsplit._stage(call, 'items', sqlsplit._task_rivals_items(sql['matches'])) %}
{% do sqlsplit._stage(call, 'extents', sqlsplit._task_ranking_whole_extents(sql['lists'])) %}
{% do sqlsplit._stage(
    call, 'users',
    sqlsplit._task_offers_users(
        sql['extents'], sql['every_row'], sql['user_key'], sql['item_key'], sql['time_key']
    )
) %}
{% do sqlsplit._stage(
    call, 'names', sqlsplit._task_offers_names(sql['queries'], sql['shape']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'asked',
    sqlsplit._task_offers_asked(sql['extents'], sql['users'], sql['names'], sql['shape'])
) %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'drawn'" and sql['competing'] != "'scored'" %}
    {% do sqlsplit._check(
        call, sqlsplit._task_offers_known_ids(sql['users'], sql['matches'], sql['noun'], 'false')
    ) %}
    {% do sqlsplit._check(
        call,
        sqlsplit._task_offers_known_keys(
            sql['extents'], sql['users'], sql['names'], sql['asked'], sql['shape'], sql['scored'],
            sql['part'], sql['per_column'], sql['noun']
        )
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'restricted', sqlsplit._task_rivals_restricted(sql['shape'], sql['competing'])
) %}
{% do sqlsplit._stage(
    call, 'asked', sqlsplit._task_rivals_asked(sql['asked'], sql['restricted']),
    'NOT MATERIALIZED '
) %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'drawn'" and sql['competing'] != "'scored'" %}
    {% do sqlsplit._check(
        call,
        sqlsplit._task_rivals_each_has_some(
            sql['asked'], sql['queries'], sql['restricted'], sql['noun']
        )
    ) %}
    {% do sqlsplit._check(
        call, sqlsplit._task_rivals_usable_bounds(sql['shape'], sql['restricted'], sql['labelled'])
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'periods',
    sqlsplit._task_rivals_periods(sql['entries'], sql['lists'], sql['items'], sql['restricted'])
) %}
{% do sqlsplit._stage(
    call, 'candidates',
    sqlsplit._task_rivals_candidates(
        sql['answers'], sql['queries'], sql['targets'], sql['drawn_negatives'], sql['lists'],
        sql['asked'], sql['items'], sql['competing'], sql['noun']
    )
) %}
{% if sql['exclude_seen'] != 'false' %}
    {% do sqlsplit._stage(
        call, 'candidates',
        sqlsplit._task_rivals_unseen(
            sql['candidates'], sql['queries'], sql['seen'], sql['user_key'], sql['item_key'],
            sql['time_key']
        )
    ) %}
{% endif %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'drawn'" and sql['competing'] != "'scored'" %}
    {% do sqlsplit._stage(
        call, 'further', sqlsplit._task_rivals_further(sql['candidates'], sql['periods']),
        'NOT MATERIALIZED '
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'offer', sqlsplit._task_offers_recommendations(sql['offered']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'shape', sqlsplit._task_offers_shape(sql['offer'], sql['per_column'])
) %}
{% do sqlsplit._stage(
    call, 'entries',
    sqlsplit._task_offers_entries(sql['offer'], sql['per_column'], "'recommendations'"),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(call, 'lists', sqlsplit._task_offers_ranked(sql['entries'])) %}
{% do sqlsplit._check(
    call, sqlsplit._task_offers_usable_columns(sql['shape'], "'recommendations'", sql['per_kind'])
) %}
{% do sqlsplit._check(
    call, sqlsplit._task_offers_complete(sql['lists'], "'recommendations'", 'false')
) %}
{% do sqlsplit._stage(
    call, 'matches',
    sqlsplit._task_offers_item_matches(
        sql['lists'], sql['every_row'], sql['user_key'], sql['item_key'], sql['time_key'],
        sql['further']
    )
) %}
{% do sqlsplit._stage(call, 'items', sqlsplit._task_offers_items(sql['matches'])) %}
{% do sqlsplit._stage(
    call, 'lists',
    sqlsplit._task_ranking_without_padding(sql['lists'], sql['matches'], sql['items']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'extents',
    sqlsplit._task_ranking_extents(
        sql['lists'], sql['greatest_k'], sql['exclude_seen'], sql['with_auc']
    )
) %}
{% do sqlsplit._stage(
    call, 'users',
    sqlsplit._task_offers_users(
        sql['extents'], sql['every_row'], sql['user_key'], sql['item_key'], sql['time_key']
    )
) %}
{% do sqlsplit._stage(
    call, 'names', sqlsplit._task_offers_names(sql['queries'], sql['shape']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'asked',
    sqlsplit._task_offers_asked(sql['extents'], sql['users'], sql['names'], sql['shape'])
) %}
{% do sqlsplit._check(
    call,
    sqlsplit._task_offers_known_ids(sql['users'], sql['matches'], "'recommendations'", 'false')
) %}
{% do sqlsplit._check(
    call,
    sqlsplit._task_offers_known_keys(
        sql['extents'], sql['users'], sql['names'], sql['asked'], sql['shape'], sql['scored'],
        sql['part'], sql['per_column'], "'recommendations'"
    )
) %}
{% do sqlsplit._stage(
    call, 'pending', sqlsplit._task_ranking_pending(sql['asked'], sql['restricted']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'trying', sqlsplit._task_ranking_same(sql['pending']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'tried', sqlsplit._task_ranking_near(sql['lists'], sql['extents']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'found',
    sqlsplit._task_ranking_found_undated(
        sql['tried'], sql['items'], sql['trying'], sql['queries'], sql['periods'], sql['seen'],
        sql['user_key'], sql['item_key'], sql['time_key'], sql['competing'], sql['exclude_seen']
    )
) %}
{% do sqlsplit._stage(
    call, 'pending',
    sqlsplit._task_ranking_short(sql['pending'], sql['extents'], sql['found'], sql['greatest_k'])
) %}
{% do sqlsplit._stage(
    call, 'settled', sqlsplit._task_ranking_settled(sql['found'], sql['pending']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'trying', sqlsplit._task_ranking_same(sql['pending']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'tried', sqlsplit._task_ranking_their_lists(sql['lists'], sql['pending'])
) %}
{% do sqlsplit._stage(
    call, 'found',
    sqlsplit._task_ranking_found_undated(
        sql['tried'], sql['items'], sql['trying'], sql['queries'], sql['periods'], sql['seen'],
        sql['user_key'], sql['item_key'], sql['time_key'], sql['competing'], sql['exclude_seen']
    )
) %}
{% do sqlsplit._stage(
    call, 'contenders',
    sqlsplit._task_ranking_undated(
        sql['settled'], sql['found'], sql['lists'], sql['items'], sql['asked'], sql['queries'],
        sql['candidates'], sql['restricted'], sql['user_key'], sql['item_key'], sql['time_key'],
        sql['competing']
    ),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'top',
    sqlsplit._task_ranking_top(
        sql['contenders'], sql['targets'], sql['greatest_k'], sql['equal_scores']
    )
) %}
{% do sqlsplit._stage(call, 'cuts', sqlsplit._task_scoring_cuts(sql['ks'])) %}
{% do sqlsplit._stage(
    call, 'figures',
    sqlsplit._metrics_accuracy(sql['top'], sql['targets'], sql['cuts'], sql['like'], 'false'),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(call, 'train_items', sqlsplit._metrics_train_items(sql['labelled'])) %}
{% if sql['with_coverage'] != 'false' %}
    {% do sqlsplit._stage(
        call, 'figures',
        sqlsplit._task_scoring_coverage(
            sql['figures'], sql['top'], sql['train_items'], sql['labelled'], sql['cuts'], sql['like']
        ),
        'NOT MATERIALIZED '
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'reachable',
    sqlsplit._task_rivals_reachable(
        sql['targets'], sql['queries'], sql['candidates'], sql['periods'], sql['seen'],
        sql['restricted'], sql['user_key'], sql['item_key'], sql['time_key'], sql['competing'],
        sql['exclude_seen']
    ),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'standings', sqlsplit._top_standings(sql['contenders'], sql['reachable']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'seen_lengths', sqlsplit._task_rivals_seen_lengths(sql['seen'], sql['queries']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'sizes',
    sqlsplit._task_rivals_sizes(
        sql['queries'], sql['every_row'], sql['candidates'], sql['periods'], sql['seen'],
        sql['seen_lengths'], sql['restricted'], sql['user_key'], sql['item_key'], sql['time_key'],
        sql['competing'], sql['exclude_seen']
    )
) %}
{% if sql['with_auc'] != 'false' %}
    {% do sqlsplit._stage(
        call, 'figures', sqlsplit._task_scoring_auc(sql['figures'], sql['standings'], sql['sizes']),
        'NOT MATERIALIZED '
    ) %}
{% endif %}
{% do sqlsplit._stage(call, 'audiences', sqlsplit._metrics_audiences(sql['labelled'])) %}
{% if sql['with_traits'] != 'false' %}
    {% do sqlsplit._stage(
        call, 'figures',
        sqlsplit._task_scoring_traits(
            sql['figures'], sql['top'], sql['train_items'], sql['audiences'], sql['cuts']
        ),
        'NOT MATERIALIZED '
    ) %}
{% endif %}
{% if sql['with_gini'] != 'false' %}
    {% do sqlsplit._stage(
        call, 'figures',
        sqlsplit._task_scoring_gini(sql['figures'], sql['top'], sql['train_items'], sql['cuts']),
        'NOT MATERIALIZED '
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'first_rows',
    sqlsplit._task_outputs_first_rows(sql['input'], sql['queries'], sql['labelled']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'outcomes',
    sqlsplit._task_outputs_score(
        sql['first_rows'], sql['figures'], sql['user_col'], sql['key_column'], sql['wanted']
    ),
    'NOT MATERIALIZED '
) %}
{{ return(sqlsplit._ordered(call)) }}
{%- endmacro %}

{# Each metric's mean over the queries. #}
{% macro evaluate(
    relation, recommendations, k=10, part='test', exclude_seen=False, like=None,
    drawn_context=False, user_col='user_id', item_col='item_id', time_col='timestamp', ties='input',
    tie_seed=0, per=None, frozen=False, relevance=None, negatives=None, candidates=None,
    sample=None, seed=0, equal_scores='id', metrics=None, folds_in=None
) %}
{% set options = {
    'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'ties': ties,
    'tie_seed': tie_seed
} %}
{% set call = sqlsplit._open(relation, 'evaluate', True, [], options, [recommendations, negatives, candidates]) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(call, 'k', k, False, '', [{'blank': 'k', 'kind': 'text'}]) %}
{% do sqlsplit._argument(
    call, 'part', part, False, "'test' or 'validation'",
    [{'blank': 'part', 'kind': 'choice', 'choices': ['test', 'validation']}]
) %}
{% do sqlsplit._argument(call, 'per', per, True, '', [{'blank': 'per', 'kind': 'text'}]) %}
{% do sqlsplit._argument(
    call, 'exclude_seen', exclude_seen, False, 'True or False',
    [{'blank': 'exclude_seen', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'frozen', frozen, False, 'True or False', [{'blank': 'frozen', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'relevance', relevance, True, 'the name of a column',
    [{'blank': 'relevance', 'kind': 'column'}]
) %}
{% do sqlsplit._argument(
    call, 'negatives', negatives, True, '', [{'blank': 'negatives', 'kind': 'text'}]
) %}
{% do sqlsplit._argument(
    call, 'candidates', candidates, True, '', [{'blank': 'candidates', 'kind': 'text'}]
) %}
{% do sqlsplit._argument(
    call, 'sample', sample, True, 'a whole number, 1 or more',
    [{'blank': 'sample', 'kind': 'whole', 'least': 1}]
) %}
{% do sqlsplit._argument(
    call, 'seed', seed, False, 'a whole number',
    [{'blank': 'seed', 'kind': 'whole', 'least': -9223372036854775807}]
) %}
{% do sqlsplit._argument(
    call, 'equal_scores', equal_scores, False, "'id' or 'worst' or 'best'",
    [{'blank': 'equal_scores', 'kind': 'choice', 'choices': ['id', 'worst', 'best']}]
) %}
{% do sqlsplit._argument(
    call, 'metrics', metrics, True, '', [{'blank': 'metrics', 'kind': 'text'}]
) %}
{% do sqlsplit._argument(
    call, 'like', like, True,
    "'recbole' or 'replay' or 'lenskit' or 'rectools' or 'mult-vae' or 'dacrema'",
    [
        {
            'blank': 'like', 'kind': 'choice',
            'choices': ['recbole', 'replay', 'lenskit', 'rectools', 'mult-vae', 'dacrema']
        }
    ]
) %}
{% do sqlsplit._argument(
    call, 'drawn_context', drawn_context, False, 'true or false',
    [{'blank': 'drawn_context', 'kind': 'flag'}]
) %}
{% do sqlsplit._argument(
    call, 'folds_in', folds_in, True, 'true or false', [{'blank': 'folds_in', 'kind': 'flag'}]
) %}
{% do sqlsplit._switches(
    call,
    {
        'per_kind': sqlsplit._task_switches_per_kind(sql['per']),
        'competing': sqlsplit._task_switches_competing(sql['negatives'], sql['candidates']),
        'per_is_open': sqlsplit._task_switches_per_is_open(sql['per']),
        'graded': sqlsplit._task_switches_graded(sql['relevance']),
        'several_k': sqlsplit._task_switches_several_k(sql['k']),
        'with_coverage': sqlsplit._task_switches_with_coverage(sql['metrics']),
        'with_auc': sqlsplit._task_switches_with_auc(sql['metrics']),
        'with_traits': sqlsplit._task_switches_with_traits(sql['metrics']),
        'with_gini': sqlsplit._task_switches_with_gini(sql['metrics']),
        'per_column': sqlsplit._task_switches_per_column(sql['per']),
        'rival_source': sqlsplit._task_switches_rival_source(sql['negatives'], sql['candidates']),
        'noun': sqlsplit._task_switches_noun(sql['negatives']),
        'n': sqlsplit._task_switches_n(sql['negatives']),
        'ks': sqlsplit._task_switches_ks(sql['k']),
        'greatest_k': sqlsplit._task_switches_greatest_k(sql['k']),
        'wanted': sqlsplit._task_switches_wanted(sql['metrics']),
        'misuse_of_task': sqlsplit._task_switches_misuse_of_task(
        sql['part'], sql['per'], sql['relevance'], sql['negatives'], sql['candidates'],
        sql['user_col'], sql['item_col']
    ),
        'misuse_of_measure': sqlsplit._task_switches_misuse_of_measure(sql['k'], sql['metrics'])
    }
) %}
{% do sqlsplit._offer(call, 'offered', recommendations) %}
{% do sqlsplit._rivals(call, negatives, candidates) %}
{% do sqlsplit._events(call, [], None, ['labelled', 'every_row', 'touched', 'offered', 'rivals']) %}
{% do sqlsplit._stage(call, 'assigned', sqlsplit._assigned_held(sql['labelled'])) %}
{% do sqlsplit._check(
    call,
    sqlsplit._assigned_need_windows(
        sql['labelled'], sql['frozen'], sql['folds_in'], sql['drawn_context']
    )
) %}
{% do sqlsplit._stage(
    call, 'assigned',
    sqlsplit._assigned_less_fold_in(
        sql['assigned'], sql['frozen'], sql['folds_in'], sql['drawn_context']
    ),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'scored',
    sqlsplit._task_queries_scored(
        sql['labelled'], sql['moment'], sql['user_key'], sql['item_key'], sql['time_key'],
        sql['part'], sql['per_kind'], sql['graded'], sql['sample'], sql['seed']
    )
) %}
{% do sqlsplit._stage(
    call, 'offer', sqlsplit._task_offers_recommendations(sql['offered']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'shape', sqlsplit._task_offers_shape(sql['offer'], sql['per_column'])
) %}
{% if sql['per_is_open'] != 'false' %}
    {% do sqlsplit._stage(
        call, 'scored', sqlsplit._task_scoring_open_per(sql['scored'], sql['shape'])
    ) %}
{% endif %}
{% do sqlsplit._check(call, sqlsplit._task_queries_has_rows(sql['scored'], sql['part'])) %}
{% if sql['graded'] != 'false' %}
    {% do sqlsplit._check(
        call, sqlsplit._task_queries_usable_grades(sql['labelled'], sql['relevance'])
    ) %}
{% endif %}
{% do sqlsplit._check(call, sqlsplit._task_queries_usable(sql['scored'], sql['per_column'])) %}
{% do sqlsplit._stage(
    call, 'queries', sqlsplit._task_queries_queries(sql['scored'], sql['per_kind'], sql['sample'])
) %}
{% do sqlsplit._stage(
    call, 'cold', sqlsplit._task_queries_cold(sql['labelled']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'visible',
    sqlsplit._history_visible(
        sql['labelled'], sql['assigned'], sql['cold'], sql['moment'], sql['part'], sql['frozen'],
        'false', 'false'
    ),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'unordered',
    sqlsplit._task_queries_unordered(sql['labelled'], sql['part'], sql['drawn_context'])
) %}
{% do sqlsplit._stage(
    call, 'visible', sqlsplit._task_queries_drawn_rows(sql['visible'], sql['unordered']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'queries', sqlsplit._task_queries_drawn_moments(sql['queries'], sql['unordered'])
) %}
{% do sqlsplit._stage(
    call, 'answers', sqlsplit._queries_answers(sql['scored'], sql['queries']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(call, 'targets', sqlsplit._queries_targets(sql['answers'], 'false')) %}
{% do sqlsplit._stage(
    call, 'seen', sqlsplit._history_seen(sql['visible'], sql['queries'], sql['part'], 'false')
) %}
{% do sqlsplit._stage(
    call, 'touched', sqlsplit._task_rivals_touched(sql['every_row'], sql['part']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'catalogue', sqlsplit._negatives_catalogue(sql['labelled'], "'uniform'")
) %}
{% do sqlsplit._stage(call, 'tickets', sqlsplit._negatives_tickets(sql['catalogue'])) %}
{% do sqlsplit._stage(
    call, 'state',
    sqlsplit._negatives_targets(
        sql['labelled'], sql['user_key'], sql['item_key'], sql['time_key'], sql['part'],
        sql['seed']
    )
) %}
{% do sqlsplit._stage(
    call, 'state', sqlsplit._negatives_of_queries(sql['state'], sql['queries'])
) %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'scored'" and sql['competing'] != "'source'" %}
    {% do sqlsplit._check(
        call, sqlsplit._negatives_enough_in_train(sql['catalogue'], sql['state'], sql['n'])
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'state',
    sqlsplit._negatives_first_rounds(
        sql['state'], sql['catalogue'], sql['tickets'], sql['touched'], sql['n'], '8'
    )
) %}
{% do sqlsplit._stage(
    call, 'pending', sqlsplit._negatives_pending(sql['state'], sql['n']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'taken', sqlsplit._negatives_taken(sql['pending'], sql['touched'], sql['catalogue'])
) %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'scored'" and sql['competing'] != "'source'" %}
    {% do sqlsplit._check(
        call,
        sqlsplit._evaluation_enough_items(sql['pending'], sql['taken'], sql['catalogue'], sql['n'])
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'drawn_negatives',
    sqlsplit._negatives_later_rounds(
        sql['state'], sql['catalogue'], sql['tickets'], sql['touched'], sql['n'], '8'
    )
) %}
{% do sqlsplit._stage(
    call, 'offer', sqlsplit._task_offers_rivals(sql['rivals']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'shape', sqlsplit._task_offers_shape(sql['offer'], sql['per_column'])
) %}
{% do sqlsplit._stage(
    call, 'entries', sqlsplit._task_offers_entries(sql['offer'], sql['per_column'], sql['noun']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(call, 'lists', sqlsplit._task_offers_unranked(sql['entries'])) %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'drawn'" and sql['competing'] != "'scored'" %}
    {% do sqlsplit._check(
        call, sqlsplit._task_offers_usable_columns(sql['shape'], sql['noun'], sql['per_kind'])
    ) %}
    {% do sqlsplit._check(call, sqlsplit._task_offers_complete(sql['lists'], sql['noun'], 'false')) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'further', sqlsplit._task_offers_no_further(sql['every_row']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'matches',
    sqlsplit._task_offers_item_matches(
        sql['lists'], sql['every_row'], sql['user_key'], sql['item_key'], sql['time_key'],
        sql['further']
    )
) %}
{% do sqlsplit._stage(call, 'items', sqlsplit._task_rivals_items(sql['matches'])) %}
{% do sqlsplit._stage(call, 'extents', sqlsplit._task_ranking_whole_extents(sql['lists'])) %}
{% do sqlsplit._stage(
    call, 'users',
    sqlsplit._task_offers_users(
        sql['extents'], sql['every_row'], sql['user_key'], sql['item_key'], sql['time_key']
    )
) %}
{% do sqlsplit._stage(
    call, 'names', sqlsplit._task_offers_names(sql['queries'], sql['shape']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'asked',
    sqlsplit._task_offers_asked(sql['extents'], sql['users'], sql['names'], sql['shape'])
) %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'drawn'" and sql['competing'] != "'scored'" %}
    {% do sqlsplit._check(
        call, sqlsplit._task_offers_known_ids(sql['users'], sql['matches'], sql['noun'], 'false')
    ) %}
    {% do sqlsplit._check(
        call,
        sqlsplit._task_offers_known_keys(
            sql['extents'], sql['users'], sql['names'], sql['asked'], sql['shape'], sql['scored'],
            sql['part'], sql['per_column'], sql['noun']
        )
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'restricted', sqlsplit._task_rivals_restricted(sql['shape'], sql['competing'])
) %}
{% do sqlsplit._stage(
    call, 'asked', sqlsplit._task_rivals_asked(sql['asked'], sql['restricted']),
    'NOT MATERIALIZED '
) %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'drawn'" and sql['competing'] != "'scored'" %}
    {% do sqlsplit._check(
        call,
        sqlsplit._task_rivals_each_has_some(
            sql['asked'], sql['queries'], sql['restricted'], sql['noun']
        )
    ) %}
    {% do sqlsplit._check(
        call, sqlsplit._task_rivals_usable_bounds(sql['shape'], sql['restricted'], sql['labelled'])
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'periods',
    sqlsplit._task_rivals_periods(sql['entries'], sql['lists'], sql['items'], sql['restricted'])
) %}
{% do sqlsplit._stage(
    call, 'candidates',
    sqlsplit._task_rivals_candidates(
        sql['answers'], sql['queries'], sql['targets'], sql['drawn_negatives'], sql['lists'],
        sql['asked'], sql['items'], sql['competing'], sql['noun']
    )
) %}
{% if sql['exclude_seen'] != 'false' %}
    {% do sqlsplit._stage(
        call, 'candidates',
        sqlsplit._task_rivals_unseen(
            sql['candidates'], sql['queries'], sql['seen'], sql['user_key'], sql['item_key'],
            sql['time_key']
        )
    ) %}
{% endif %}
{% if sql['competing'] != "'all'" and sql['competing'] != "'drawn'" and sql['competing'] != "'scored'" %}
    {% do sqlsplit._stage(
        call, 'further', sqlsplit._task_rivals_further(sql['candidates'], sql['periods']),
        'NOT MATERIALIZED '
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'offer', sqlsplit._task_offers_recommendations(sql['offered']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'shape', sqlsplit._task_offers_shape(sql['offer'], sql['per_column'])
) %}
{% do sqlsplit._stage(
    call, 'entries',
    sqlsplit._task_offers_entries(sql['offer'], sql['per_column'], "'recommendations'"),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(call, 'lists', sqlsplit._task_offers_ranked(sql['entries'])) %}
{% do sqlsplit._check(
    call, sqlsplit._task_offers_usable_columns(sql['shape'], "'recommendations'", sql['per_kind'])
) %}
{% do sqlsplit._check(
    call, sqlsplit._task_offers_complete(sql['lists'], "'recommendations'", 'true')
) %}
{% do sqlsplit._stage(
    call, 'matches',
    sqlsplit._task_offers_item_matches(
        sql['lists'], sql['every_row'], sql['user_key'], sql['item_key'], sql['time_key'],
        sql['further']
    )
) %}
{% do sqlsplit._stage(call, 'items', sqlsplit._task_offers_items(sql['matches'])) %}
{% do sqlsplit._stage(
    call, 'lists',
    sqlsplit._task_ranking_without_padding(sql['lists'], sql['matches'], sql['items']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'extents',
    sqlsplit._task_ranking_extents(
        sql['lists'], sql['greatest_k'], sql['exclude_seen'], sql['with_auc']
    )
) %}
{% do sqlsplit._stage(
    call, 'users',
    sqlsplit._task_offers_users(
        sql['extents'], sql['every_row'], sql['user_key'], sql['item_key'], sql['time_key']
    )
) %}
{% do sqlsplit._stage(
    call, 'names', sqlsplit._task_offers_names(sql['queries'], sql['shape']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'asked',
    sqlsplit._task_offers_asked(sql['extents'], sql['users'], sql['names'], sql['shape'])
) %}
{% do sqlsplit._check(
    call,
    sqlsplit._task_offers_known_ids(sql['users'], sql['matches'], "'recommendations'", 'true')
) %}
{% do sqlsplit._check(
    call,
    sqlsplit._task_offers_known_keys(
        sql['extents'], sql['users'], sql['names'], sql['asked'], sql['shape'], sql['scored'],
        sql['part'], sql['per_column'], "'recommendations'"
    )
) %}
{% do sqlsplit._stage(
    call, 'pending', sqlsplit._task_ranking_pending(sql['asked'], sql['restricted']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'trying', sqlsplit._task_ranking_same(sql['pending']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'tried', sqlsplit._task_ranking_near(sql['lists'], sql['extents']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'found',
    sqlsplit._task_ranking_found_undated(
        sql['tried'], sql['items'], sql['trying'], sql['queries'], sql['periods'], sql['seen'],
        sql['user_key'], sql['item_key'], sql['time_key'], sql['competing'], sql['exclude_seen']
    )
) %}
{% do sqlsplit._stage(
    call, 'pending',
    sqlsplit._task_ranking_short(sql['pending'], sql['extents'], sql['found'], sql['greatest_k'])
) %}
{% do sqlsplit._stage(
    call, 'settled', sqlsplit._task_ranking_settled(sql['found'], sql['pending']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'trying', sqlsplit._task_ranking_same(sql['pending']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'tried', sqlsplit._task_ranking_their_lists(sql['lists'], sql['pending'])
) %}
{% do sqlsplit._stage(
    call, 'found',
    sqlsplit._task_ranking_found_undated(
        sql['tried'], sql['items'], sql['trying'], sql['queries'], sql['periods'], sql['seen'],
        sql['user_key'], sql['item_key'], sql['time_key'], sql['competing'], sql['exclude_seen']
    )
) %}
{% do sqlsplit._stage(
    call, 'contenders',
    sqlsplit._task_ranking_undated(
        sql['settled'], sql['found'], sql['lists'], sql['items'], sql['asked'], sql['queries'],
        sql['candidates'], sql['restricted'], sql['user_key'], sql['item_key'], sql['time_key'],
        sql['competing']
    ),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'top',
    sqlsplit._task_ranking_top(
        sql['contenders'], sql['targets'], sql['greatest_k'], sql['equal_scores']
    )
) %}
{% do sqlsplit._stage(call, 'cuts', sqlsplit._task_scoring_cuts(sql['ks'])) %}
{% do sqlsplit._stage(
    call, 'figures',
    sqlsplit._metrics_accuracy(sql['top'], sql['targets'], sql['cuts'], sql['like'], 'false'),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(call, 'train_items', sqlsplit._metrics_train_items(sql['labelled'])) %}
{% if sql['with_coverage'] != 'false' %}
    {% do sqlsplit._stage(
        call, 'figures',
        sqlsplit._task_scoring_coverage(
            sql['figures'], sql['top'], sql['train_items'], sql['labelled'], sql['cuts'], sql['like']
        ),
        'NOT MATERIALIZED '
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'reachable',
    sqlsplit._task_rivals_reachable(
        sql['targets'], sql['queries'], sql['candidates'], sql['periods'], sql['seen'],
        sql['restricted'], sql['user_key'], sql['item_key'], sql['time_key'], sql['competing'],
        sql['exclude_seen']
    ),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'standings', sqlsplit._top_standings(sql['contenders'], sql['reachable']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'seen_lengths', sqlsplit._task_rivals_seen_lengths(sql['seen'], sql['queries']),
    'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'sizes',
    sqlsplit._task_rivals_sizes(
        sql['queries'], sql['every_row'], sql['candidates'], sql['periods'], sql['seen'],
        sql['seen_lengths'], sql['restricted'], sql['user_key'], sql['item_key'], sql['time_key'],
        sql['competing'], sql['exclude_seen']
    )
) %}
{% if sql['with_auc'] != 'false' %}
    {% do sqlsplit._stage(
        call, 'figures', sqlsplit._task_scoring_auc(sql['figures'], sql['standings'], sql['sizes']),
        'NOT MATERIALIZED '
    ) %}
{% endif %}
{% do sqlsplit._stage(call, 'audiences', sqlsplit._metrics_audiences(sql['labelled'])) %}
{% if sql['with_traits'] != 'false' %}
    {% do sqlsplit._stage(
        call, 'figures',
        sqlsplit._task_scoring_traits(
            sql['figures'], sql['top'], sql['train_items'], sql['audiences'], sql['cuts']
        ),
        'NOT MATERIALIZED '
    ) %}
{% endif %}
{% if sql['with_gini'] != 'false' %}
    {% do sqlsplit._stage(
        call, 'figures',
        sqlsplit._task_scoring_gini(sql['figures'], sql['top'], sql['train_items'], sql['cuts']),
        'NOT MATERIALIZED '
    ) %}
{% endif %}
{% do sqlsplit._stage(
    call, 'means', sqlsplit._task_scoring_means(sql['figures']), 'NOT MATERIALIZED '
) %}
{% do sqlsplit._stage(
    call, 'outcomes',
    sqlsplit._task_outputs_evaluate(sql['means'], sql['wanted'], sql['several_k']),
    'NOT MATERIALIZED '
) %}
{{ return(sqlsplit._ordered(call)) }}
{%- endmacro %}

{# A short digest of each part's users, items and times, whatever their order or format. #}
{% macro fingerprint(
    relation, dropped=True, user_col='user_id', item_col='item_id', time_col='timestamp'
) %}
{% set options = {'user_col': user_col, 'item_col': item_col, 'time_col': time_col} %}
{% set call = sqlsplit._open(relation, 'fingerprint', True, [], options) %}
{% if call is string %}{{ return(call) }}{% endif %}
{% set sql = call['sql'] %}
{% do sqlsplit._argument(
    call, 'dropped', dropped, False, 'True or False', [{'blank': 'dropped', 'kind': 'flag'}]
) %}
{% do sqlsplit._events(call, [], None, ['every_row']) %}
{% do sqlsplit._stage(
    call, 'sums',
    sqlsplit._fingerprint(sql['user_key'], sql['item_key'], sql['time_key'], sql['every_row'])
) %}
{% do sqlsplit._stage(call, 'outcomes', sqlsplit._digest(sql['dropped'], sql['sums'])) %}
{{ return(sqlsplit._as_it_is(call)) }}
{%- endmacro %}
