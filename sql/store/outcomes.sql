{# The rows of outcomes.parquet: the input position of each row that is not train, and why. #}
SELECT pos, outcome, assigned FROM {{ labels }} ORDER BY pos
