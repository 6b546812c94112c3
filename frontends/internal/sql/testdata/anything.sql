-- Statements and commands that pass through. It's all \kept.
\restrict key
SELECT count(*) FROM sales; SELECT max(amount) FROM sales;
\unrestrict key
SET work_mem = '8MB'; /* a /* nested */ \comment */ ANALYZE sales;
\set n 3 \echo :n \\ SELECT E'\'\\', '\', $x$ \g $$ $x$, "a\b" FROM (SELECT 1 AS "a\b") t;
SELECT max(day) AS last FROM sales \gset
SELECT 1 \; SELECT 2;
SELECT id FROM stores
\if :{?last}
WHERE id < :n
\endif
ORDER BY 1 \g (format=csv)
BEGIN;
SELECT count(*) FROM sales; SELECT max(amount) FROM sales;
CREATE TEMPORARY TABLE notes (note text);
COPY notes FROM stdin;
it's a row; with \\ and $$
\.
\copy notes FROM STDIN
"another
\.
COMMIT;
\copy (SELECT note FROM notes WHERE note <> '\') TO STDOUT
UPDATE stores SET name = name WHERE id = 1; DELETE FROM notes;
CREATE INDEX ON notes (note); CREATE VIEW pg_temp.noted AS TABLE notes;
WITH gone AS (DELETE FROM notes RETURNING note) SELECT count(*) FROM gone;
SELECT 1 AS a INTO TEMPORARY one;;
\if false
CREATE TABLE newer (a int, b int GENERATED ALWAYS AS (a) VIRTUAL);
SELECT * FROM absent;
\endif
SELECT 'SELECT 4' \gexec
\! echo it\'s the shell
SELECT a FROM one WHERE :{?last}; -- The end.
