{# The protocol's result without its validation: all that it kept out of train returns there. #}
SELECT pos, outcome FROM {{ assigned }} WHERE outcome NOT LIKE 'validation%'
