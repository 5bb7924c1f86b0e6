{# Every setting that could change which row goes where, for this session alone. #}
SET SESSION TimeZone = 'UTC';
SET SESSION preserve_insertion_order = true;
SET SESSION default_order = 'ASC';
SET SESSION default_null_order = 'NULLS_LAST';
SET SESSION default_collation = '';
SET SESSION integer_division = false;
{% if private %}
SET SESSION python_enable_replacements = false;
SET SESSION enable_progress_bar = true;
SET SESSION enable_progress_bar_print = false;
{% endif %}
