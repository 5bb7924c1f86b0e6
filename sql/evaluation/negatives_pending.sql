SELECT count(*) AS size FROM {{ state }} WHERE len(negatives) < {{ n }}
