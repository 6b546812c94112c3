WITH per_member AS (SELECT id, id_bucket, avg(age) AS mean_age, count(*) AS n FROM members GROUP BY id, id_bucket),
per_bucket AS (SELECT id_bucket, count(*) FILTER (WHERE mean_age > 65) AS seniors, sum(n) AS n FROM per_member GROUP BY id_bucket)
SELECT id_bucket,
       sum(seniors) OVER (ORDER BY id_bucket GROUPS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS seniors,
       sum(n) OVER (ORDER BY id_bucket GROUPS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS n
FROM per_bucket;
