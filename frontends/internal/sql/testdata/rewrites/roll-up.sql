-- coplan: name by-store
SELECT store, avg(amount), count(DISTINCT channel) FROM sales GROUP BY store;

-- coplan: name unit-prices
SELECT store, count(*), sum(amount / quantity) FROM sales WHERE quantity > 0 GROUP BY store;

-- coplan: name total
SELECT sum(quantity), max(day) FROM sales;
