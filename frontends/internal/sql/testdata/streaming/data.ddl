INSERT INTO visits
SELECT ts, ts / 1000, (ARRAY['Oslo', 'Lima', 'Pune', 'Kyiv', NULL])[1 + i * i % 7 % 5], NULLIF(i * 7 % 90, 0)
FROM generate_series(1, 300) AS i, LATERAL (SELECT 5000 + i / 3 * 90) t (ts);
INSERT INTO members SELECT i / 40, i / 3, NULLIF(i * 13 % 95, 0) FROM generate_series(1, 300) AS i;
