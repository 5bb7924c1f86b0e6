{# The options of COPY. Data files hold numbers alone and frameworks split their lines blindly, so
   only the id maps, which hold the user's own text, are ever `quoted`. #}
FORMAT csv, DELIMITER {{ delimiter }}, HEADER {{ header }}{% if not quoted %}, QUOTE '', ESCAPE ''{% endif %}
