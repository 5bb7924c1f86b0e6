{# The scored rows whose user or item (`role`) is not in train. #}
SELECT count(*) AS size, min({{ role | sql }}_id) AS example
FROM {{ labelled }} AS entries
ANTI JOIN (SELECT {{ role | sql }}_id FROM {{ labelled }} WHERE part = 'train') AS known USING ({{ role | sql }}_id)
WHERE part IN ('validation', 'test')
