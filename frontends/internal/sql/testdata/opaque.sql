-- Queries that run as written.
SELECT count(*) FROM sales WHERE random() < 2;
SELECT undeclared(id) FROM stores;
SELECT DISTINCT ON (store) store FROM sales ORDER BY store;
SELECT channel, store AS s, grouping(channel), count(*) FROM sales GROUP BY ROLLUP (channel, s);
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5) SELECT i FROM n;
WITH w AS MATERIALIZED (SELECT id FROM stores) SELECT * FROM w;
SELECT s.id, x.id FROM stores s JOIN LATERAL (SELECT id FROM sales WHERE store = s.id ORDER BY id LIMIT 1) x ON true;
SELECT key, value FROM archive."Odd ""Name""", jsonb_each(doc);
SELECT unnest(ARRAY[1, 2]) FROM stores;
SELECT s, to_jsonb(s.*), ctid FROM stores s;
SELECT string_agg(name, ',') FROM stores -- A comment before the semicolon.
;
SELECT row_number() OVER () FROM stores;
SELECT id FROM stores LIMIT 2;
SELECT (SELECT sum(s.id)) FROM stores s;
SELECT ARRAY(SELECT id FROM stores ORDER BY id);
SELECT x.max FROM (SELECT (SELECT max(id) FROM stores), random()) x;
SELECT id FROM stores FOR SHARE;
SELECT count(*) FROM stores TABLESAMPLE system (100) WHERE name <> U&'\0041';
SELECT id FROM stores WHERE name <> U&'\0041' LIMIT 1
