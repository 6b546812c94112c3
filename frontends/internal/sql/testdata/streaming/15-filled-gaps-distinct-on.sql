WITH rounds AS (SELECT round FROM generate_series(3, 52) AS t (round)),
arrivals AS (SELECT town, ts_bucket AS round FROM visits),
per_round AS (SELECT town, round, count(*) AS n FROM arrivals GROUP BY town, round),
running AS (SELECT town, round, sum(n) OVER (PARTITION BY town ORDER BY round GROUPS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS total FROM per_round),
carried AS (SELECT x.town, x.round AS seen, x.total, r.round FROM rounds r LEFT JOIN running x ON r.round >= x.round),
latest AS (SELECT DISTINCT ON (town, round) town, round, total FROM carried ORDER BY round, town, seen DESC)
SELECT * FROM latest;
