{# The twins of `Kind.fits`, core/rules/binding.py and core/rows/columns.py. The tests hold all to one table of cases. #}

{% macro _must(label, value, wanted, fits) %}
    {% if not fits %}{% do sqlsplit._refuse(label ~ ' must be ' ~ wanted ~ ', not ' ~ value | pprint ~ '.') %}{% endif %}
{% endmacro %}

{% macro _column(call, label, name) %}
    {% for column in call.types if column | lower == name | lower %}{{ return(column) }}{% endfor %}
    {% do sqlsplit._refuse(label ~ '=' ~ name | pprint ~ ' is not a column. The columns are ' ~ call.types | join(', ') ~ '.') %}
{% endmacro %}

{# Of the `columns` that are not `named` as keys, the one with the most usual name for this role. #}
{% macro _usual(columns, role, named) %}
    {% for group in sqlsplit._usual_names()[role] %}
        {% set found = [] %}
        {% for column in columns if column | lower not in named | select | map('lower') and modules.re.sub(sqlsplit._punctuation(), '', column | lower) in group %}
            {% do found.append(column) %}
        {% endfor %}
        {% if found[1:] %}{% do sqlsplit._refuse(role ~ '_col could be ' ~ found | map('pprint') | join(' or ') ~ '. Choose one.') %}{% endif %}
        {% if found %}{{ return(found[0]) }}{% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}

{# The column that is named, or in place of an absent default the one with the most usual name. #}
{% macro _key(call, role) %}
    {% set options, label = call.options, role ~ '_col' %}
    {% set name = options[label] %}
    {% if name == sqlsplit._key_defaults()[role] and name not in call.types | map('lower') %}
        {% set usual = sqlsplit._usual(call.types, role, [options.user_col, options.item_col, options.time_col]) %}
        {% if usual or role == 'time' %}{{ return(usual) }}{% endif %}
    {% endif %}
    {{ return(none if role == 'time' and name is none else sqlsplit._column(call, label, name)) }}
{% endmacro %}

{% macro _clock(call) %}
    {% if call.time is none %}{{ return('none') }}{% endif %}
    {% set type = call.types[call.time] %}
    {% for pattern, kind in [
        ('TIMESTAMP.*_NS', 'nanos'), ('TIMESTAMP[^[]*|DATE', 'micros'), ('FLOAT|DOUBLE', 'float'),
        ('DECIMAL[^[]*|UBIGINT|U?HUGEINT', 'decimal'), ('\\w*INT|U?INTEGER|"NULL"', 'integer'),
    ] if modules.re.fullmatch(pattern, type) %}{{ return(kind) }}{% endfor %}
    {% do sqlsplit._refuse(
        'The time column ' ~ call.time | pprint ~ ' holds ' ~ type | replace('VARCHAR', 'text')
        ~ ', which would not sort as times. Make it a number or a timestamp, with CAST or strptime.'
    ) %}
{% endmacro %}

{% macro _need_time(call, step) %}
    {% if call.time is none %}
        {% do sqlsplit._refuse(step ~ ' needs a time. Name it with time_col. The columns are ' ~ call.types | join(', ') ~ '.') %}
    {% endif %}
{% endmacro %}

{% macro _options(call) %}
    {% set options, ties = call.options, call.options.get('ties', 'input') %}
    {% for role in ('user', 'item', 'time') %}{% do call.update({role: sqlsplit._key(call, role)}) %}{% endfor %}
    {% set listed = ties is sequence and ties is not string and ties | length > 0 %}
    {% do sqlsplit._must('ties', ties, "'input', 'hash' or a list of columns", listed or ties in ('input', 'hash')) %}
    {% do call.update({'clock': sqlsplit._clock(call), 'ties': [] if listed else ties}) %}
    {% for name in ties if listed %}{% do call.ties.append(sqlsplit._column(call, 'ties', name)) %}{% endfor %}
    {% for name in ('user_col', 'item_col', 'time_col') %}
        {% do call.sql.update({name: 'NULL' if options[name] is none else sqlsplit._literal(options[name])}) %}
    {% endfor %}
    {% do sqlsplit._must('missing', options.get('missing'), "'drop' or 'error'", options.get('missing', 'drop') in ('drop', 'error')) %}
    {% do sqlsplit._must('time_unit', options.get('time_unit'), "'s', 'ms', 'us' or 'ns'", options.get('time_unit') in (none, 's', 'ms', 'us', 'ns')) %}
    {% do sqlsplit._argument(call, 'tie_seed', options.get('tie_seed', 0), false, 'a whole number', [{'blank': 'tie_seed', 'kind': 'whole', 'least': 1 - 2 ** 63}]) %}
{% endmacro %}

{% macro _digits(number) %}
    {% set text = '{:f}'.format(number.normalize()) %}
    {{ return('(' ~ text ~ ')' if number < 0 else text) }}
{% endmacro %}

{% macro _constant(value) %}
    {% if value is number %}{{ return(value | lower) }}{% endif %}
    {% if value is string or value.render is defined or value is not sequence %}{{ return(sqlsplit._literal(value)) }}{% endif %}
    {{ return('[' ~ value | map('pprint') | join(', ') ~ ']') }}
{% endmacro %}

{# Fills the blanks that follow from the arguments, each from a constant expression. #}
{% macro _switches(call, expressions) %}
    {% set query %}
        {%- for expression in expressions.values() %}
{{ 'UNION ALL ' if not loop.first }}SELECT {{ loop.index0 }} AS place, typeof(x), '=' || CAST(x AS STRING) FROM (SELECT {{ expression }} AS x)
        {%- endfor %}
ORDER BY place
    {% endset %}
    {% for name, (_, type, marked) in zip(expressions | list, run_query(query).rows) %}
        {% set text = marked and marked[1:] %}
        {% if text and name.startswith('misuse') %}{% do sqlsplit._refuse(text) %}{% endif %}
        {% if text and name == 'per_column' %}{% do call.named.update({'per': sqlsplit._column(call, 'per', text)}) %}{% endif %}
        {% do call.sql.update({name:
            'NULL' if text is none else text if type in ('BOOLEAN', 'BIGINT')
            else sqlsplit._literal(text) if type == 'VARCHAR' else 'CAST(' ~ sqlsplit._literal(text) ~ ' AS ' ~ type ~ ')'
        }) %}
    {% endfor %}
{% endmacro %}

{# Fills an argument's blanks: one for each of its `kinds`. A duration or an instant waits for `_settle`. #}
{% macro _argument(call, name, value, optional, wanted, kinds) %}
    {% set text = sqlsplit._literal(value.total_seconds() ~ 's' if value.total_seconds is defined else value) %}
    {% set fitting = [] %}
    {% for each in kinds %}
        {% set kind = each.kind %}
        {% do call.sql.update({each.blank: each.get('unset', 'NULL')}) %}
        {% if value is none %}
        {% elif kind == 'text' %}
            {% do fitting.append({each.blank: sqlsplit._constant(value)}) %}
        {% elif kind == 'flag' %}
            {% if value is boolean %}{% do fitting.append({each.blank: value | lower}) %}{% endif %}
        {% elif kind in ('choice', 'column') %}
            {% if value is string and value in each.get('choices', [value]) %}{% do fitting.append({each.blank: text}) %}{% endif %}
            {% if kind == 'column' %}{% do call.named.update({name: sqlsplit._column(call, name, value)}) %}{% endif %}
        {% else %}
            {% set number, seconds = run_query(
                'SELECT TRY_CAST(given AS ' ~ ('DECIMAL(23, 22)' if kind == 'share' else 'DECIMAL(38, 9)') ~ ') AS number, '
                ~ (sqlsplit._times_duration('given') if kind == 'duration' else sqlsplit._times_instant('given') if kind == 'instant' else 'NULL')
                ~ ' AS seconds FROM (SELECT ' ~ text ~ ' AS given)'
            )[0] %}
            {% set size = seconds if number is none else number %}
            {% if size is none or (number is not none and each.get('needs_unit')) %}
            {% elif kind == 'whole' %}
                {% if size == size | int and each.least <= size < 2 ** 63 %}{% do fitting.append({each.blank: sqlsplit._digits(size)}) %}{% endif %}
            {% elif kind == 'share' %}
                {% if 0 < size < 1 or size == each.least == 0 %}{% do fitting.append({each.blank: sqlsplit._digits(size)}) %}{% endif %}
            {% elif kind == 'instant' or size > 0 or size == each.least == 0 %}
                {% do fitting.append({}) %}
                {% do call.times.append({'blank': each.blank, 'said': name ~ '=' ~ value, 'size': size, 'plain': number is not none, 'kind': kind}) %}
            {% endif %}
        {% endif %}
    {% endfor %}
    {% do sqlsplit._must(name, value, wanted, fitting or (value is none and (optional or kinds[0].kind == 'text'))) %}
    {% for filled in fitting %}{% do call.sql.update(filled) %}{% endfor %}
{% endmacro %}

{# A duration or an instant on the log's clock. The unit of a numeric time is found when the model runs. #}
{% macro _ticks(call, time, per_second) %}
    {% do sqlsplit._need_time(call, time.said) %}
    {% set stated = {'s': 1, 'ms': 10 ** 3, 'us': 10 ** 6, 'ns': 10 ** 9}.get(call.options.get('time_unit')) %}
    {% if time.size == 0 and time.kind == 'duration' %}
        {{ return('0') }}
    {% elif time.plain and per_second and not stated %}
        {% do sqlsplit._refuse(time.said ~ ' is a plain number, but the time column holds dates. Write it as text, or pass time_unit.') %}
    {% elif time.plain %}
        {% set ticks = sqlsplit._digits(time.size * per_second / stated if per_second else time.size) %}
    {% elif per_second or stated %}
        {% set ticks = sqlsplit._digits(time.size * (per_second or stated)) %}
    {% else %}
        {% if 'unit' not in call.sql %}
            {% set query %}
-- How many of the time's units make a second.
SELECT CAST(coalesce({{ sqlsplit._times_per_second('ts') | trim }}, CASE WHEN count(*) = 0 THEN 1 ELSE error({{ sqlsplit._literal(
    'sqlsplit: ' ~ time.said ~ ' needs the unit of the time column, whose values fit no one unit within 1980 to 2100. Pass time_unit, or give a plain number.'
) }}) END) AS BIGINT) AS per_second
FROM {{ call.sql.events }}
            {% endset %}
            {% do sqlsplit._stage(call, 'unit', query) %}
        {% endif %}
        {% set ticks = '(' ~ sqlsplit._digits(time.size) ~ ' * (FROM ' ~ call.sql.unit ~ '))' %}
    {% endif %}
    {{ return('CAST(CAST(' ~ ticks ~ ' AS STRING) AS DOUBLE)' if call.clock == 'float' else ticks) }}
{% endmacro %}

{# The blanks that follow from the arguments and the log together. #}
{% macro _settle(call, zeros, folds) %}
    {% set sql, per_second = call.sql, {'micros': 10 ** 6, 'nanos': 10 ** 9}.get(call.clock) %}
    {% do sql.update({'per_second': per_second or 'NULL', 'validated': 'false'}) %}
    {% for time in call.times %}{% do sql.update({time.blank: sqlsplit._ticks(call, time, per_second)}) %}{% endfor %}
    {% for name in zeros if sql[name] == 'NULL' %}{% do sql.update({name: '0'}) %}{% endfor %}
    {% for name in sql | list if name.startswith('validation') and sql[name] != 'NULL' and (sql[name] != '0' or name == 'validation_cutoff') %}
        {% do sql.update({'validated': 'true'}) %}
    {% endfor %}
    {% if folds %}{% do sqlsplit._must('fold', sql.fold | int, 'below ' ~ sql[folds], sql.fold | int < sql[folds] | int) %}{% endif %}
{% endmacro %}
