-- Writes that reach a table, directly or not.
CREATE TABLE entry (id int, amount int) PARTITION BY RANGE (id);
CREATE TABLE entry_all PARTITION OF entry DEFAULT;
CREATE TABLE audited (n bigint);
CREATE TABLE summary (id int PRIMARY KEY, total bigint, made date, note text);
CREATE TABLE rate (id int, factor int);
CREATE VIEW entries AS TABLE entry;
CREATE FUNCTION entry_count() RETURNS bigint STABLE LANGUAGE sql BEGIN ATOMIC SELECT CASE WHEN true THEN count(*) END FROM entry; END;
CREATE FUNCTION book() RETURNS int LANGUAGE sql AS 'INSERT INTO entry VALUES (1, 1) RETURNING id';
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM book(); RETURN NEW; END';
CREATE TRIGGER audit BEFORE INSERT ON audited FOR EACH ROW EXECUTE FUNCTION audit();
CREATE TABLE booked (n bigint, booking int DEFAULT book());
INSERT INTO entry SELECT i % 3, i FROM generate_series(1, 50) i;
INSERT INTO rate VALUES (1, 2), (2, 3);
-- session
SET app.least = 0;
-- queries
SELECT id, sum(amount) FROM entry GROUP BY 1; -- shared
INSERT INTO summary (id, total, made, note) SELECT id, sum(amount), '2020-02-02', NULL FROM entry GROUP BY 1
ON CONFLICT (id) DO UPDATE SET total = excluded.total RETURNING *;
WITH t AS (SELECT id, count(*) FROM entry GROUP BY 1) INSERT INTO summary AS s (TABLE t) ON CONFLICT DO NOTHING; -- opaque: only queries
DROP TABLE IF EXISTS totals;
CREATE TABLE totals (k) AS SELECT id, sum(amount) FROM entry GROUP BY 1 WITH DATA;
SELECT k, max(sum) FROM totals GROUP BY 1;
SELECT sum(amount) FROM entries;
SELECT id, sum(factor + entry_count()) FROM rate GROUP BY 1;
INSERT INTO entry_all SELECT id, sum(amount) FROM entry GROUP BY 1;
SELECT id, sum(amount) FROM entry GROUP BY 1;
SELECT sum(amount) FROM entries;
SELECT id, sum(factor + entry_count()) FROM rate GROUP BY 1;
INSERT INTO audited SELECT count(*) FROM rate;
SELECT id, sum(amount) FROM entry GROUP BY 1;
INSERT INTO booked (n) SELECT count(*) FROM rate;
SELECT id, sum(amount) FROM entry GROUP BY 1;
SELECT book(); -- opaque: book()
SELECT id, sum(amount) FROM entry GROUP BY 1;
SELECT sum(amount) FROM entry WHERE id >= current_setting('app.least')::int;
SELECT set_config('app.least', (1 + current_setting('app.least')::int)::text, true); -- opaque: volatile
SELECT sum(amount) FROM entry WHERE id >= current_setting('app.least')::int;
TRUNCATE summary;
INSERT INTO rate VALUES (3, 4);
SELECT stddev(factor) FROM rate;
CREATE TEMPORARY TABLE rate AS SELECT id, 7 AS factor FROM rate;
SELECT stddev(factor) FROM public.rate;
SELECT stddev(factor) + 1 FROM public.rate;
DROP TABLE rate;
