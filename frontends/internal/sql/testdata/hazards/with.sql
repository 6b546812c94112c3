-- WITH queries that PostgreSQL evaluates once.
CREATE TABLE lap (id int, car int, seconds int, fuel float8);
CREATE VIEW fastest AS SELECT id FROM lap ORDER BY seconds LIMIT 5;
INSERT INTO lap SELECT i, i % 5, i % 3, 1.0 / i FROM generate_series(1, 300) i;
CREATE TABLE entry (fee numeric, paid numeric(6, 2));
INSERT INTO entry VALUES (1.0, 1.0), (1.00, 1.00);
-- queries
WITH w AS (SELECT id, car, lag(id) OVER (PARTITION BY car ORDER BY seconds) FROM lap)
SELECT count(*) FROM w a JOIN w b USING (id) WHERE a.lag <> b.lag AND b.car = 2; -- opaque: reach lag()
WITH w AS (SELECT id, sum(id) OVER (ORDER BY seconds ROWS 1 PRECEDING) FROM lap)
SELECT count(*) FROM (TABLE w EXCEPT TABLE w) x; -- opaque: reach sum()
WITH w AS (SELECT car, sum(fuel) FROM lap GROUP BY 1) SELECT car FROM w WHERE sum = (SELECT max(sum) FROM w); -- opaque: reach sum()
WITH w AS (SELECT id FROM lap ORDER BY seconds LIMIT 7) SELECT count(*) FROM w a JOIN w b USING (id); -- opaque: ties
WITH w AS (TABLE fastest) SELECT count(*) FROM w a JOIN w b USING (id); -- opaque: ties
WITH w AS (SELECT DISTINCT ON (car) id FROM lap ORDER BY car, seconds), v AS (TABLE w)
SELECT count(*) FROM v a JOIN v b USING (id); -- opaque: read twice
WITH w AS (SELECT car, sum(id), rank() OVER (ORDER BY sum(id)) FROM lap GROUP BY 1)
SELECT car FROM w WHERE sum = (SELECT max(sum) FROM w); -- shared
WITH w AS (SELECT id, row_number() OVER (ORDER BY id) FROM lap) SELECT max(row_number) FROM w; -- shared
WITH w AS (SELECT DISTINCT fee FROM entry) SELECT count(*) FROM w a JOIN w b USING (fee); -- opaque: equal values
WITH w AS (SELECT DISTINCT paid FROM entry) SELECT count(*) FROM w a JOIN w b USING (paid); -- shared
