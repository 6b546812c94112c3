SELECT id_bucket, id, avg(age) AS mean_age, count(*) AS n FROM members GROUP BY 1, 2 ORDER BY 1, 2 DESC;
