-- Queries whose meaning a rewrite could easily change. None may be opaque.

-- Precedence, literals and the names of outputs.
SELECT (quantity > 2 OR amount > 50) IN (true), (NOT quantity > 2) IS NULL, (-1) ^ 2, - (-quantity), 2 - (3 - quantity), -1::int,
       (quantity = 1) BETWEEN false AND false, quantity NOT BETWEEN SYMMETRIC 4 AND 2, (amount > 1) IS NOT TRUE, 1e2, 5000000000, B'101', NULL
FROM sales;
SELECT id::text, 1::numeric(5, 1), CASE WHEN id > 1 THEN 1 END, CASE id WHEN 1 THEN 0 ELSE id END, nullif(id, 3), greatest(id, 4), coalesce(region, ''),
       ARRAY[id, 2], (ARRAY[id, 2, 3])[2:], name COLLATE "C", EXISTS (SELECT), (SELECT max(id) FROM products), (SELECT 1)::text, current_date IS NULL,
       'abc'::char(2), 'abc'::char, 'abc'::"char", char 'abc', '1 2:03:04.567'::interval day to minute, interval '1.5' year, interval(1) '1.26s'
FROM stores;
SELECT extract(year FROM opened), extract('isodow' FROM opened), substring(name FROM 2 FOR 3), trim(BOTH 's' FROM name), position('o' IN name), left(name, 2),
       opened::timestamp AT TIME ZONE 'Asia/Tokyo', name SIMILAR TO '%(1|2)', name LIKE 's!_%' ESCAPE '!', name ~* 'E 1', id = ANY (ARRAY[1, 2]),
       (id, region) < (4, 'x'), (opened, opened + 9) OVERLAPS (date '2015-03-01', date '2015-09-01'), net(id)
FROM stores;
SELECT *, "Größe" = E'two\nlines\\', "Größe" || ':x -- '';', doc -> 'a' ->> 0, doc ? 'a', tags[1] AS "a very long name, which has no fewer than sixty-three bytes in it" FROM archive."Odd ""Name""";
SELECT a."select", b."select" FROM archive."Odd ""Name""" a, archive."Odd ""Name""" b, archive."Odd ""Name""" c WHERE a."a.b" = b.fixed AND b.fixed = c."a.b";
SELECT FROM stores;
SELECT 1 AS one, 'x';
TABLE stores;
VALUES (1, 'a'), (NULL, NULL), (1, 'a') ORDER BY 1 DESC;

-- Bare literals take their type from where they stand.
SELECT NULL, '7' FROM stores UNION ALL SELECT id, id FROM products;
SELECT d FROM (SELECT '2015-3-3' AS d, opened FROM stores) x WHERE d <> opened::text;
SELECT id FROM stores EXCEPT SELECT store FROM sales UNION ALL (SELECT home FROM customers INTERSECT ALL SELECT store FROM sales) ORDER BY id;

-- A table cannot have columns of these names.
SELECT store, min(amount) AS xmin, stddev(amount) AS xmax FROM sales GROUP BY store ORDER BY 1 LIMIT 9 OFFSET 0;

-- Grouping.
SELECT 'all', count(*) FROM sales GROUP BY 1;
SELECT count(*) FROM (SELECT 1 AS k, count(*) FROM sales WHERE quantity > 99 GROUP BY 1) nothing;
SELECT 1 FROM (SELECT sum(amount) FROM sales) one_row;
SELECT 2 FROM sales HAVING count(*) > 1;
SELECT count(*), sum(quantity), avg(amount) FROM sales WHERE channel = 'post';
SELECT count(*), sum(quantity), avg(amount) FROM sales WHERE channel = 'web';
SELECT s.id, s.name, s.region, count(x.id) FROM stores s LEFT JOIN sales x ON x.store = s.id GROUP BY s.id ORDER BY s.opened;
SELECT quantity % 2 AS quantity, count(*) FROM sales GROUP BY quantity ORDER BY quantity;
SELECT both_hold AND n > 1 FROM (SELECT quantity > 1 AND amount > 9 AS both_hold, count(*) AS n FROM sales GROUP BY 1) x;
SELECT DISTINCT 1, channel FROM sales ORDER BY 2;
SELECT DISTINCT ON (channel, 1) customer, channel, amount FROM sales ORDER BY customer DESC, channel, amount DESC NULLS LAST, id LIMIT 30;
SELECT * FROM (SELECT DISTINCT ON (store) store, channel, count(*), rank() OVER (ORDER BY count(*)) FROM sales GROUP BY 1, 2 ORDER BY 1, 4, 2) x WHERE store > 2 AND channel <> 'web';
SELECT DISTINCT count(*) > 30 FROM sales GROUP BY store;
SELECT store, (SELECT name FROM stores WHERE id = store), count(*) FROM sales GROUP BY store HAVING count(*) > (SELECT count(*) FROM customers WHERE home = store);
SELECT n, (SELECT count(*) FROM stores WHERE id < n) FROM (SELECT count(*) AS n FROM sales GROUP BY customer) x WHERE EXISTS (SELECT FROM stores WHERE id = n OR id > 99);
SELECT channel, string_agg(DISTINCT note, ',' ORDER BY note DESC), percentile_disc(0.5) WITHIN GROUP (ORDER BY amount) FILTER (WHERE quantity > 1), stddev(amount),
       rank(3) WITHIN GROUP (ORDER BY quantity)
FROM sales GROUP BY channel;

-- A roll-up must not divide by the zeros that a query filters out.
SELECT channel, sum(amount / quantity), avg(100 / quantity) FROM sales WHERE quantity > 0 GROUP BY channel;
SELECT channel, sum(amount) FROM sales GROUP BY channel;
SELECT 12 / quantity, count(*) FROM sales WHERE quantity > 0 GROUP BY 1;
SELECT store, min(12 / quantity) FROM sales WHERE quantity <> 0 GROUP BY store;

-- Outer joins.
SELECT s.id, x.one, x.region FROM stores s LEFT JOIN (SELECT id, 1 AS one, coalesce(region, '?') AS region FROM stores WHERE id < 7) x ON x.id = s.id;
SELECT s.id FROM stores s LEFT JOIN sales x ON x.store = s.id WHERE x.id IS NULL;
SELECT s.id, c.id FROM stores s LEFT JOIN customers c ON s.region = 'north' AND c.home = s.id AND c.segment = 'trade';
SELECT s.id, c.id FROM stores s LEFT JOIN customers c ON false;
SELECT s.id, c.id, p.id FROM stores s LEFT JOIN (customers c JOIN products p ON p.id = c.id AND p.cost > 5) ON c.home = s.id;
SELECT s.id, c.id, p.id FROM stores s LEFT JOIN customers c ON c.home = s.id LEFT JOIN products p ON p.id = coalesce(c.id, 1) JOIN stores t ON t.id = coalesce(p.id, 2);
SELECT * FROM (SELECT id, region FROM stores WHERE id < 9) a FULL JOIN (SELECT id, amount FROM sales WHERE id BETWEEN 5 AND 12) b USING (id) WHERE id <> 6;
SELECT * FROM stores NATURAL LEFT JOIN (SELECT id::bigint, segment FROM customers) c;
SELECT j.id, j.cost FROM (stores JOIN (SELECT id, cost FROM products) p USING (id)) j;
SELECT a.id, b.id, c.id FROM stores a, products b, customers c WHERE a.id + b.id = c.id AND a.id < 3;

-- Subqueries, with NULLs.
SELECT count(*) FROM stores WHERE id NOT IN (SELECT home FROM customers);
SELECT id FROM customers c WHERE NOT EXISTS (SELECT FROM stores WHERE id = c.home);
SELECT id, home IN (SELECT id FROM stores), home > ALL (SELECT id FROM stores WHERE id < 0), (id, home) IN (SELECT id, id FROM stores) FROM customers;
SELECT id FROM customers c WHERE (SELECT count(*) FROM sales WHERE customer = c.id) = 0;
SELECT id FROM stores s WHERE EXISTS (SELECT max(id) FROM sales WHERE store = s.id);
SELECT id FROM stores s WHERE id IN (SELECT home FROM customers c WHERE EXISTS (SELECT FROM sales WHERE customer = c.id AND store <> s.id));
SELECT id, (SELECT amount FROM sales WHERE store = s.id ORDER BY day, id LIMIT 1) FROM stores s;
SELECT s.id, c.id FROM stores s LEFT JOIN customers c ON c.home = s.id AND c.id IN (SELECT customer FROM sales) AND s.id < (SELECT count(*) FROM sales WHERE customer = c.id);
WITH t AS (SELECT store, channel, sum(amount) AS total FROM sales GROUP BY 1, 2)
SELECT * FROM t a WHERE total > (SELECT avg(total) FROM t b WHERE b.store = a.store);

-- Conditions must stay above a limit, and above a window that does not partition by them.
SELECT * FROM (SELECT id, amount FROM sales ORDER BY amount DESC NULLS LAST, id LIMIT 20) x WHERE id % 2 = 0 ORDER BY id;
SELECT * FROM (SELECT id, channel, quantity, count(*) OVER (PARTITION BY channel) FROM sales) x WHERE quantity = 1 AND channel = 'web';
SELECT id, lag(amount, 2, 0) OVER w, sum(amount) OVER (w ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW), row_number() OVER w,
       count(*) FILTER (WHERE quantity > 2) OVER (ORDER BY day RANGE interval '9 days' PRECEDING)
FROM sales WINDOW w AS (PARTITION BY store ORDER BY id);
SELECT sum(r) OVER (ORDER BY r), r FROM (SELECT rank() OVER (ORDER BY sum(amount)) AS r FROM sales GROUP BY store) x ORDER BY 2;
(SELECT id FROM stores ORDER BY id DESC LIMIT 3) UNION ALL (SELECT id FROM products ORDER BY id OFFSET 17) ORDER BY 1 LIMIT 5;

-- Names that hide others, views and functions in FROM.
WITH sales AS (SELECT store, amount FROM sales WHERE quantity = 5), stores (id) AS (SELECT store FROM sales) SELECT count(*), sum(id) FROM stores, public.stores s (n) WHERE n = id;
SELECT at_store, sum(paid), min(total) FROM web_sales JOIN store_totals ON store = at_store GROUP BY 1;
SELECT g, u.n, v.b FROM generate_series(1, 4) g JOIN unnest(ARRAY[1, 1, 3]) u (n) ON n = g LEFT JOIN (VALUES (1, 'one')) v (a, b) ON a = n;
