SELECT count(*) AS size FROM {{ step }}
