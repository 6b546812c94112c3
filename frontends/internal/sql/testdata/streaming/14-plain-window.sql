WITH per_round AS (SELECT town, ts_bucket AS round, count(*) AS n FROM visits GROUP BY 1, 2)
SELECT town, round, sum(n) OVER (ORDER BY round GROUPS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) FROM per_round;
