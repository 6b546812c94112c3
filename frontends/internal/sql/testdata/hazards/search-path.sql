-- One name in two schemas.
CREATE TABLE account (id int);
CREATE SCHEMA tenant CREATE TABLE invoice (total int);
SET search_path = tenant, public;
CREATE TABLE account (id int, name text);
CREATE TABLE public.moved (a int);
ALTER TABLE moved SET SCHEMA tenant;
INSERT INTO public.account VALUES (1), (2);
INSERT INTO tenant.account VALUES (3, 'c');
INSERT INTO invoice VALUES (4);
INSERT INTO moved VALUES (5);
CREATE TABLE tenant.summary (n int);
CREATE TABLE coplan_spool_1 AS SELECT 6 AS own;
-- session
SET search_path = tenant, public;
-- queries
SELECT * FROM account; -- opaque in a file: search_path decides
SELECT count(*) FROM account; -- opaque in a file: search_path decides
SELECT count(*) FROM public.account; -- shared
SELECT count(*) FROM tenant.account; -- shared
SELECT sum(total) FROM invoice UNION ALL SELECT sum(a) FROM tenant.moved; -- shared
SELECT own FROM coplan_spool_1;
SELECT count(*) FROM pg_am, information_schema.sql_parts; -- opaque: catalog of the system
DROP TABLE IF EXISTS summary, fresh;
CREATE TABLE summary AS SELECT 1 AS n, 2 AS m;
CREATE TABLE fresh AS SELECT 3 AS n;
SELECT * FROM tenant.summary; -- opaque in a file: takes its place
SELECT * FROM tenant.fresh; -- opaque in a file: was created in tenant
INSERT INTO tenant.fresh SELECT 4;
