SELECT shiftright({{ position }}, {{ bits }}) AS number, count(*) AS size FROM {{ stored }} GROUP BY 1
