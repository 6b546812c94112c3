CREATE SCHEMA archive;
CREATE TABLE archive."Odd ""Name""" ("select" int, "Größe" text COLLATE "C", "a.b" varchar(5), fixed char(4), doc jsonb, tags text[]);
INSERT INTO archive."Odd ""Name""" VALUES
    (1, 'it''s', 'ab', 'ab', '{"a": [1, 2]}', '{x,y}'), (2, E'two\nlines\\', 'ab ', 'ab  ', '{"a": null}', '{}'), (NULL, NULL, NULL, NULL, NULL, NULL);
CREATE VIEW web_sales (sale, at_store, paid) AS SELECT id, store, amount FROM sales WHERE channel = 'web';
CREATE MATERIALIZED VIEW store_totals AS SELECT store, sum(amount) AS total FROM sales GROUP BY store;
CREATE FUNCTION net(numeric) RETURNS numeric IMMUTABLE LANGUAGE sql AS 'SELECT $1 * 0.8';
CREATE FUNCTION undeclared(int) RETURNS int LANGUAGE sql AS 'SELECT $1';
CREATE VIEW unit_prices AS SELECT store, quantity, amount / quantity AS price FROM sales;
