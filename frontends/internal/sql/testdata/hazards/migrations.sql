-- A schema file that changes what it has made.
CREATE TYPE pair AS (x int, y int);
CREATE TABLE spot OF pair (PRIMARY KEY (x));
ALTER TYPE pair ADD ATTRIBUTE z int CASCADE;
ALTER TYPE pair RENAME ATTRIBUTE y TO height CASCADE;
CREATE TABLE event (id int, kind text, old int) PARTITION BY RANGE (id);
CREATE TABLE event_low PARTITION OF event FOR VALUES FROM (0) TO (10);
CREATE TABLE event_high (kind text, old int, id int);
ALTER TABLE event ATTACH PARTITION event_high FOR VALUES FROM (10) TO (20);
ALTER TABLE event DROP COLUMN old, ADD COLUMN cost int;
CREATE VIEW events AS SELECT * FROM event;
CREATE MATERIALIZED VIEW frozen AS SELECT * FROM event;
CREATE TABLE copied AS SELECT * FROM event;
ALTER TABLE event ADD COLUMN late int;
ALTER TABLE copied ADD COLUMN own int;
CREATE TABLE vehicle (id int PRIMARY KEY, make text);
CREATE TABLE lorry (axles int) INHERITS (vehicle);
ALTER TABLE vehicle ADD COLUMN colour text;
CREATE TABLE patched (a int);
DO $$ BEGIN ALTER TABLE patched ADD COLUMN IF NOT EXISTS b int; END $$;
CREATE TABLE stamped (a int);
CREATE PROCEDURE add_stamp() LANGUAGE sql AS 'ALTER TABLE stamped ADD made date';
CREATE FUNCTION migrate() RETURNS void LANGUAGE plpgsql AS 'BEGIN CALL add_stamp(); END';
SELECT Migrate();
CREATE TYPE grade AS ENUM ('a');
CREATE TABLE graded (a int, grades grade[]);
DROP TYPE grade CASCADE;
CREATE TABLE doubled (a int, b int, twice int GENERATED ALWAYS AS (2 * b) STORED);
ALTER TABLE doubled DROP b CASCADE;
SELECT 1 AS a INTO selected;
CREATE SEQUENCE tickets;
INSERT INTO spot VALUES (1, 2, 3);
INSERT INTO event VALUES (1, 'a', 2, 3), (11, 'b', 4, 5);
REFRESH MATERIALIZED VIEW frozen;
INSERT INTO copied VALUES (1, 'a', 2, 3);
INSERT INTO vehicle VALUES (1, 'x', 'red');
INSERT INTO lorry VALUES (1, 'y', 3, 'blue');
INSERT INTO patched VALUES (1, 2);
-- queries
SELECT * FROM spot;
SELECT last_value FROM tickets; -- opaque: a sequence
SELECT * FROM event_low;
SELECT * FROM event_high;
SELECT * FROM events;
SELECT * FROM frozen;
SELECT * FROM copied;
SELECT colour, axles FROM lorry;
SELECT * FROM lorry; -- opaque in a file: inherits columns
SELECT * FROM patched; -- opaque in a file: DO block
SELECT * FROM stamped; -- opaque in a file: a routine may change it
SELECT * FROM graded; -- opaque in a file: CASCADE
SELECT * FROM doubled; -- opaque in a file: CASCADE
SELECT * FROM selected; -- opaque in a file: SELECT INTO
SELECT id, make IS NULL, count(*) FROM vehicle GROUP BY id; -- opaque: does not cover its children
