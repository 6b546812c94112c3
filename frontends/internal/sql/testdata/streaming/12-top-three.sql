WITH rounds AS (SELECT round FROM generate_series(3, 52) AS t (round)),
arrivals AS (SELECT town, ts_bucket AS round FROM visits),
per_round AS (SELECT town, round, count(*) AS n FROM arrivals GROUP BY town, round),
running AS (SELECT town, round, sum(n) OVER (PARTITION BY town ORDER BY round GROUPS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS total FROM per_round),
ranked AS (SELECT town, round, total, row_number() OVER (PARTITION BY round ORDER BY total DESC, town) AS place FROM running),
leaders AS (SELECT * FROM ranked WHERE place <= 3),
carried AS (SELECT x.town, x.round AS seen, x.total, r.round FROM rounds r LEFT JOIN leaders x ON r.round >= x.round),
latest AS (SELECT town, round, (array_agg(total ORDER BY seen DESC))[1] AS total FROM carried GROUP BY town, round),
reranked AS (SELECT town, round, total, row_number() OVER (PARTITION BY round ORDER BY total DESC, town) AS place FROM latest)
SELECT * FROM reranked WHERE place <= 3;
