-- coplan: name by-store
SELECT store, avg(amount), count(DISTINCT channel) FROM sales GROUP BY store;

-- coplan: name web-by-quantity
SELECT quantity, count(*), sum(amount / quantity) FROM sales WHERE channel = 'web' AND quantity > 0 GROUP BY quantity;

-- coplan: name total
SELECT sum(quantity), max(day) FROM sales;
