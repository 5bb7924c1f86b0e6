{# The rows of outcomes.parquet: the input position of each row that is not train, and why. #}
{% call rank.in_input_order('*') %}
SELECT pos, outcome, assigned FROM {{ labels }}
{% endcall %}
