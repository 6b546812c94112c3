-- Equal values that can be told apart, and collations.
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TABLE whole (k int, short varchar(5), padded char(3), price numeric(6, 2));
CREATE TABLE exact (k numeric, short text, padded char(6), price numeric);
CREATE TABLE big (k bigint, price numeric(6, 2));
CREATE TABLE term (k int, plain text, english text COLLATE "en-x-icu", bytes text COLLATE "C");
CREATE TABLE person (id int PRIMARY KEY, mood mood, name text COLLATE "C", doc json);
CREATE TABLE "two
lines" ("a
  b\" int);
CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE spelled (k int, fee numeric, name text COLLATE caseless, short varchar(9));
INSERT INTO spelled SELECT k, round(1, k), repeat('A', k) || repeat('a', 9 - k), 'a' FROM generate_series(1, 9) k;
CREATE TABLE event (k int, doc jsonb);
INSERT INTO event SELECT k, to_jsonb(round(1, k)) FROM generate_series(1, 9) k;
INSERT INTO whole VALUES (1, 'a', 'a', 1);
INSERT INTO exact VALUES (1.000, 'a', 'a', 1.0);
INSERT INTO big VALUES (1, 1), (2, 2);
INSERT INTO term VALUES (1, 'a', 'B', 'a'), (2, 'a', 'B', 'B');
INSERT INTO person VALUES (1, 'glad', 'x', '{}');
INSERT INTO "two
lines" VALUES (1);
-- queries
SELECT k FROM whole JOIN exact USING (k); -- opaque: USING (k)
SELECT price FROM whole JOIN exact USING (price); -- opaque: USING (price)
SELECT padded FROM whole RIGHT JOIN exact USING (padded); -- opaque: USING (padded)
SELECT k FROM whole LEFT JOIN exact USING (k);
SELECT k FROM exact FULL JOIN whole USING (k);
SELECT short FROM whole RIGHT JOIN exact USING (short);
SELECT short FROM exact RIGHT JOIN whole USING (short);
SELECT * FROM whole NATURAL RIGHT JOIN big;
SELECT k FROM whole JOIN big USING (k);
SELECT k FROM whole LEFT JOIN big USING (k);
SELECT short FROM whole JOIN spelled USING (short);
SELECT short FROM whole JOIN exact USING (short);
SELECT short FROM exact JOIN whole USING (short);
SELECT k, fee, name, count(*) FROM spelled GROUP BY 1, 2, 3;
SELECT fee, count(*) FROM spelled GROUP BY 1;
SELECT name, count(*) FROM spelled GROUP BY 1;
SELECT k, doc, count(*) FROM event GROUP BY 1, 2;
SELECT doc, count(*) FROM event GROUP BY 1;
SELECT min(plain COLLATE "C") < min(english) FROM term; -- opaque: COLLATE
SELECT max(plain COLLATE "C" || '') OVER () < english FROM term; -- opaque: COLLATE
SELECT plain COLLATE "C" FROM term UNION SELECT english FROM term; -- opaque: COLLATE
SELECT english FROM term UNION ALL SELECT bytes FROM term; -- opaque: mixes the collations
SELECT k, max(plain) < min(english), max(plain) COLLATE "C" < min(english) FROM term GROUP BY k; -- shared
SELECT x < english FROM (SELECT plain COLLATE "POSIX" < 'B' AS t, plain AS x, english FROM term) s;
SELECT id, mood, name, count(*) FROM person GROUP BY id;
SELECT id, doc::text FROM person GROUP BY id; -- opaque: json is not known to have an equality
SELECT *, count(*) AS "n
" FROM "two
lines" GROUP BY 1; -- shared
