COPY (
{{ query | sql }}
) TO {{ file }} ({{ options }}, USE_TMP_FILE false)
