{# Which of `order` each row from `start` up to `stop` is in, unless it is train. #}
SELECT pos - {{ start }} AS place, list_position([{{ order }}], {{ parts.part('outcome') }}) - 1 AS code
FROM {{ stored }}
WHERE pos >= {{ start }} AND pos < {{ stop }}
