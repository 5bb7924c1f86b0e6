SELECT {{ columns }} FROM {{ view }} LIMIT 0
