SELECT CAST(ts / 1000 AS int) * 1000 AS ts, town, avg(age) AS mean_age, count(*) AS n FROM visits GROUP BY 1, town ORDER BY 1;
