SELECT {{ clock.per_second('ts' | sql) | indent(4) }} AS per_second, min(ts) AS first_ts, max(ts) AS last_ts
FROM {{ events }}
