SELECT ts_bucket AS ts, town, avg(age) AS mean_age, count(*) AS n FROM visits GROUP BY 1, town ORDER BY 1, town;
