-- Made-up rows for schema.sql: a million sales, or as many as the setting demo.sales says.
SELECT setseed(0.25);

INSERT INTO stores
SELECT i, 'store ' || i, (ARRAY['north', 'south', 'east', 'west', NULL])[1 + i % 5], date '2015-01-01' + 61 * i
FROM generate_series(1, 40) AS i;

INSERT INTO products
SELECT i, 'product ' || i, (ARRAY['food', 'drink', 'garden', 'tools', 'toys', 'books'])[1 + i % 6],
       CASE WHEN i % 17 > 0 THEN 1 + random() * 20 END
FROM generate_series(1, 300) AS i;

INSERT INTO customers
SELECT i, 'customer ' || i % 900, (ARRAY['retail', 'trade', 'staff', NULL])[1 + i % 4], NULLIF(i % 41, 0)
FROM generate_series(1, 1000) AS i;

INSERT INTO sales
SELECT i, date '2024-01-01' + floor(random() * 731)::int, 1 + floor(random() * 38), 1 + floor(random() * 290),
       NULLIF(floor(random() * 900 * random())::int / 2 * 2, 0), (ARRAY['till', 'web', 'phone'])[1 + floor(random() * 3)],
       floor(random() * 6), CASE WHEN random() < 0.97 THEN floor(random() * 400) / 4 END,
       CASE WHEN random() < 0.3 THEN md5(i::text) END
FROM generate_series(1, coalesce(current_setting('demo.sales', true), '1000000')::int) AS i;

ANALYZE;
