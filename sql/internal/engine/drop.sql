DROP {% if view %}VIEW{% else %}TABLE{% endif %} IF EXISTS temp.{{ name }}
