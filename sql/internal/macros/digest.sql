{# The twin of store/fingerprint.py. #}
-- One digest of the sums of all parts.
SELECT left(sha256(
    string_agg(concat_ws(':', name, coalesce(size, 0), coalesce(total, '0')), chr(10) ORDER BY place ASC)
), 16) AS fingerprint
FROM unnest(['train', 'validation', 'test', 'context', 'dropped']) WITH ORDINALITY AS listed (name, place)
LEFT JOIN (FROM {{ sums }} WHERE part <> 'dropped' OR {{ dropped }}) ON name = part
