-- Few rows in the small tables too, some of which nothing refers to, and duplicates of all but the key.
UPDATE sales SET store = 1 + store % 12, product = 1 + product % 18, customer = NULLIF(customer % 48, 0);
INSERT INTO sales SELECT id + 1000, day, store, product, customer, channel, quantity, amount, note FROM sales WHERE id % 9 = 0;
DELETE FROM stores WHERE id > 15;
DELETE FROM products WHERE id > 20;
DELETE FROM customers WHERE id > 45;
ANALYZE;
