SELECT * FROM {{ step }}
