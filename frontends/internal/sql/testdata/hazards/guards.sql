-- Work that raises an error unless its guard stays over it.
CREATE TABLE stock (id int PRIMARY KEY, depot int, units int, worth int, code text);
CREATE TABLE closed (depot int);
CREATE TABLE huge AS SELECT 1e307::float8 * i AS size FROM generate_series(1, 9) i;
CREATE TABLE vast (k int, exact numeric, rough float8);
INSERT INTO vast VALUES (0, 1e400, 1), (1, 2, 1);
CREATE VIEW priced AS SELECT depot, units, worth / units AS each FROM stock;
INSERT INTO stock SELECT i, i % 4, i % 4, i, CASE WHEN i % 4 > 0 THEN i::text ELSE 'none' END FROM generate_series(1, 200) i;
-- queries
SELECT depot, count(*) FROM stock GROUP BY 1; -- shared
SELECT depot, sum(worth / units) FROM stock WHERE units > 0 GROUP BY 1; -- shared
SELECT depot, sum(worth * 2) FROM stock GROUP BY 1 HAVING count(*) > 1 ORDER BY 2 LIMIT 2; -- shared
SELECT coalesce((SELECT max(worth) FROM stock), (SELECT max(worth / units) FROM stock));
SELECT (SELECT min(units) FROM stock) = 0 OR (SELECT sum(code::int) FROM stock) > 5;
SELECT (SELECT sum(worth / units) FROM stock) FROM closed;
SELECT * FROM (SELECT sum(worth / units) FROM stock) s WHERE (SELECT min(units) FROM stock) > 0;
SELECT CASE WHEN 1 > 2 THEN (SELECT sum(worth) FROM stock WHERE units > current_setting('no.such')::int) END;
SELECT CASE WHEN 1 > 2 THEN (SELECT count(*) FROM stock WHERE units > (SELECT id FROM stock)) END;
SELECT EXISTS (SELECT FROM stock WHERE worth / units > 0);
SELECT id FROM stock WHERE id < 4 AND worth / units > 0 ORDER BY id LIMIT 2;
SELECT g.* FROM (SELECT depot, sum(worth / units) FROM stock GROUP BY 1) g JOIN stock s USING (depot) WHERE s.depot = 2;
SELECT * FROM (SELECT depot, worth / units FROM stock UNION ALL SELECT depot, 0 FROM closed) u WHERE depot = 1;
SELECT depot FROM (SELECT depot, sum(worth / units) FROM stock GROUP BY 1 UNION ALL SELECT depot, 0::int8 FROM closed) u;
SELECT count(DISTINCT worth / units) FILTER (WHERE units > 0) FROM stock;
SELECT depot, sum(each) FROM priced WHERE units > 0 GROUP BY 1; -- shared
SELECT depot, count(*) FROM priced GROUP BY 1; -- shared
SELECT CASE WHEN units > 0 THEN each END, count(*) FROM priced GROUP BY 1;
SELECT stddev(each) FILTER (WHERE units > 0) FROM priced;
SELECT CASE WHEN units > 0 THEN share END FROM (SELECT units, (SELECT s.worth / s.units) AS share FROM stock s) x;
WITH numbered AS (SELECT code FROM stock WHERE upper(upper(code)) <> 'NONE')
SELECT count(*) FROM numbered a JOIN numbered b USING (code) WHERE a.code::int > 9; -- opaque: may guard
SELECT CASE WHEN (SELECT max(size) FROM huge) < 1e100 THEN (SELECT avg(size) FROM huge) END;
SELECT depot FROM (SELECT depot, (SELECT stddev(size) FROM huge) FROM stock) s;
SELECT k, count(*) FROM vast GROUP BY 1; -- shared
SELECT count(*) FROM vast WHERE k > 0 AND exact > rough;
