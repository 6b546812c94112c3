-- coplan: name per-minute; every 1h
SELECT date_trunc('minute', at) AS minute, page, count(*) FROM clicks GROUP BY 1, 2 ORDER BY 1, 2;

-- coplan: name visitors-5m; every 1m; max-error 5%
SELECT page, count(DISTINCT visitor) FROM clicks WHERE at >= now() - interval '5 minutes' GROUP BY page;

-- coplan: name visitors-1h; every 1m; max-error 5%
SELECT page, count(DISTINCT visitor) FROM clicks WHERE at >= now() - interval '1 hour' GROUP BY page;

-- coplan: name countries-15m; every 1m; max-error 5%
SELECT page, country, count(DISTINCT visitor) FROM clicks WHERE at >= now() - interval '15 minutes' GROUP BY page, country;
