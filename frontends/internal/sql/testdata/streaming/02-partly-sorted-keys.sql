SELECT ts, town, avg(age) AS mean_age, count(*) AS n FROM visits GROUP BY ts, town ORDER BY ts;
